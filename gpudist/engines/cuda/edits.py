"""Plans for edits.cu, which takes every x against every y for one-channel LCSS and EDR."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from gpudist.core.arrays import Array, module_of
from gpudist.engines.base import Batch, TableSpec
from gpudist.engines.card import WARP
from gpudist.engines.cuda.costs import Load, Plan, TileShape, ceil_div, equal_share, over_shares
from gpudist.engines.cuda.interleave import interleave, interleave_cycles
from gpudist.engines.cuda.launch import launch
from gpudist.engines.cuda.source import Variant, by_value, radius_by_value

BITS = 32
WORD_COUNTS = (1, 2, 4, 8, 16)  # the table for 16 takes 46 KiB, and every card gives a block 48
THREADS = 256  # they share a table, so that even a card with room for one table has warps to hide its latency
RESIDENT_BLOCKS = 3  # leaves a thread 80 registers
EDGE_BYTES = 8  # for 32 rows
BLOCKS_PER_LAUNCH = 64  # for each multiprocessor, if they need scratch: 16 waves keep the last one's idle time small
# Instructions, from the compiled code.
WORD_INSTRUCTIONS = {"lcss": 5, "edr": 12}
MASK_INSTRUCTIONS, LEVEL_INSTRUCTIONS, ROW_INSTRUCTIONS = 5, 13, 28


def plans(tile: TileShape) -> Iterator["Edits"]:
    if not tile.rule.edits or tile.paired:
        return
    for words in WORD_COUNTS:
        plan = Edits(tile, words)
        if plan.block_scratch_bytes <= tile.spare_bytes:
            yield plan
        if not plan.multipass:
            return


@dataclass(frozen=True)
class Edits(Plan):
    words: int

    def __str__(self) -> str:
        return f"edits 1 x {self.columns}" + f", {self.passes} passes" * self.multipass

    @property
    def columns(self) -> int:
        return self.words * BITS

    @property
    def multipass(self) -> bool:
        return self.columns < self.tile.y.longest

    @property
    def variant(self) -> Variant:
        settings = {
            "WORDS": self.words,
            "EDR": self.tile.rule.edits == "edr",
            "MULTIPASS": self.multipass,
            "BANDED": self.tile.banded,
            "X_INTERLEAVED": True,
            "Y_INTERLEAVED": False,
            "THREADS": THREADS,
            "RESIDENT_BLOCKS": RESIDENT_BLOCKS,
        }
        return Variant("edits", self.tile.itemsize, self.tile.rule, tuple(settings.items()))

    @property
    def cells_per_turn(self) -> int:
        return self.columns

    @property
    def computed_cells(self) -> float:
        return self._typical_passes * self._typical_rows * self.columns

    @property
    def passes(self) -> int:
        """The passes that the longest y needs."""
        return ceil_div(self.tile.y.longest, self.columns)

    @property
    def _typical_passes(self) -> float:
        return (ceil_div(self.tile.y.shortest, self.columns) + self.passes) / 2

    @property
    def _typical_rows(self) -> float:
        """The rows of one pass. A band widens with the difference in lengths, so it averages a short and a long y."""
        x, y, quarter = self.tile.x, self.tile.y, (self.tile.y.longest - self.tile.y.shortest) // 4
        n, widths = (x.shortest + x.longest) // 2, (y.shortest + quarter, y.longest - quarter)
        return sum(min(n, self.tile.window.cells(n, m) // m + self.columns + BITS) for m in widths) / 2

    @property
    def _scratch_edges(self) -> int:
        """The edges in one thread's scratch. Between launches, the last holds its total so far."""
        return (ceil_div(self.tile.x.longest, BITS) + 1) * self.multipass

    @property
    def block_scratch_bytes(self) -> int:
        return self._scratch_edges * EDGE_BYTES * THREADS

    @property
    def _blocks(self) -> int:
        return ceil_div(self.tile.x.size, THREADS) * self.tile.y.size

    @property
    def _warps_in_block(self) -> int:
        """The average number of a block's warps that have an x."""
        return ceil_div(ceil_div(self.tile.x.size, WARP), ceil_div(self.tile.x.size, THREADS))

    def _pass_load(self, rows: float) -> Load:
        tile, levels = self.tile, self.columns.bit_length() - 1
        word = WORD_INSTRUCTIONS[str(tile.rule.edits)] + MASK_INSTRUCTIONS * tile.banded
        row = self.words * word + levels * LEVEL_INSTRUCTIONS + ROW_INSTRUCTIONS
        # Shared memory serves a warp one word a cycle, and threads that read different sets often collide.
        row_lines = 2 * (levels * tile.words + 2.5 * self.words)
        # Every block tabulates, however few of its warps have an x.
        comparisons = self.words * self.columns / self._warps_in_block
        tabulating = 3 * comparisons + 1000 / self._warps_in_block
        arithmetic = rows * 4 * (levels + 1) + comparisons  # two searches, which subtract and compare
        return Load(rows * row + tabulating, arithmetic, rows * row_lines)

    @cached_property
    def _heaviest_pass(self) -> Load:
        return self._pass_load(self.tile.tallest_strip(self.columns + BITS))

    @cached_property
    def blocks_per_launch(self) -> int:
        tile = self.tile
        most = tile.blocks_in_time(self._heaviest_pass, self._warps_in_block * WARP)
        if self.multipass:
            affordable = tile.spare_bytes // self.block_scratch_bytes
            most = min(most, affordable, tile.card.multiprocessors * BLOCKS_PER_LAUNCH)
        return equal_share(self._blocks, most, tile.card.multiprocessors)

    def _cycles(self, load: Load, blocks: int) -> float:
        return self.tile.cycles(blocks * self._warps_in_block, load, self._warps_in_block * WARP)

    @cached_property
    def _pass_cycles(self) -> float:
        return self._cycles(self._heaviest_pass, self.blocks_per_launch)

    @cached_property
    def passes_per_launch(self) -> int:
        return equal_share(self.passes, max(1, int(self.tile.most_cycles / self._pass_cycles)))

    def launch_cycles(self) -> float:
        return self._pass_cycles * self.passes_per_launch

    def cycles(self) -> float:
        copying = interleave_cycles(self.tile, self.tile.x.size, self.tile.x.longest + 1)
        load = self._pass_load(self._typical_rows).times(self._typical_passes)
        return over_shares(self._blocks, self.blocks_per_launch, partial(self._cycles, load)) + copying

    def launches(self, spec: TableSpec, x: Batch, y: Batch, out: Array) -> Iterator[float]:
        scratch = module_of(out).empty(self.blocks_per_launch * self.block_scratch_bytes // EDGE_BYTES, np.uint64)
        x, columns = interleave(x, after=1), self.passes_per_launch * self.columns
        for first, blocks in self.shares_of(self._blocks):
            for first_column in range(0, y.longest, columns):
                end_column = min(first_column + columns, y.longest)
                launch(
                    self.variant,
                    blocks,
                    *(x.values, x.starts, x.lengths, y.values, y.starts, y.lengths, out),
                    *np.array([first, x.size, y.size], np.int64),
                    *(by_value(spec.rule, spec.parameters), spec.parameters[0], radius_by_value(spec.window)),
                    *(scratch, *np.array([self._scratch_edges, first_column, end_column], np.int32)),
                )
                yield blocks / self._blocks * (end_column - first_column) / y.longest
