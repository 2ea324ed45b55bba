"""Plans for wavefront.cu, which takes any tile."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

import numpy as np

from gpudist.core.arrays import Array, module_of
from gpudist.engines.base import Batch, TableSpec
from gpudist.engines.card import WARP
from gpudist.engines.cuda.costs import (
    LANE_COUNTS,
    LINE_BYTES,
    Load,
    Plan,
    TileShape,
    ceil_div,
    equal_share,
    over_shares,
    resident_blocks,
)
from gpudist.engines.cuda.interleave import interleave, interleave_cycles
from gpudist.engines.cuda.launch import launch
from gpudist.engines.cuda.layers import by_neighbours
from gpudist.engines.cuda.source import THREADS, Variant, by_value, radius_by_value
from gpudist.engines.cuda.stage import staging
from gpudist.rules.expressions import Expression

COLUMN_COUNTS = range(2, 41, 2)  # with more, too few warps are resident
MOST_BANDED_COLUMNS = 32  # the bits of a row's mask
# Light cells have little independent work to fill their waits, so they leave four blocks resident, and others three.
MOST_LIGHT_REGISTERS, MOST_REGISTERS = 128, 168
WARPS_PER_LAUNCH = 256  # for each multiprocessor, if they need scratch: 16 waves keep the last one's idle time small
FOLDED_COLUMNS = 4  # each has a total for every row of a step
FOLDED_ROWS = {4: 8, 8: 4}  # by the size of a value: the totals take 32 registers
MORE_REGISTERS_FROM = (12, 0)  # from this capability on, float64 cells and loops over channels take more registers
STAGED_POINTS = (16, 32)
RAGGED_SAMPLES = 8  # lengths at which a ragged tile's cost is estimated


def folded_rows(tile: TileShape) -> int:
    return FOLDED_ROWS[tile.itemsize] // len(tile.rule.folds)


def plans(tile: TileShape) -> Iterator["Wavefront"]:
    for lanes in LANE_COUNTS:
        for plan in _strips(tile, lanes):
            yield plan
            # Interleaving pays where y is read often: at every step, or by a thread that has few steps to make.
            if tile.rule.fold or (lanes == 1 and not tile.paired):
                yield replace(plan, interleaved=True)
            # For short pairs, reading a cache line for each lane and point takes longer than the arithmetic.
            elif lanes == 1 and plan.prefetches and tile.rule.y_features == 1 and not plan.multipass:
                points = max(tile.x.longest, plan.columns)
                yield from [replace(plan, staged=size) for size in STAGED_POINTS if size >= points][:1]


def _strips(tile: TileShape, lanes: int) -> list["Wavefront"]:
    if tile.rule.fold:
        return [Wavefront(tile, lanes, FOLDED_COLUMNS)]
    counts: Iterable[int] = COLUMN_COUNTS
    if not tile.ragged:  # of the strips that need the same number of passes, the narrowest wastes least
        counts = sorted(
            {ceil_div(tile.y.longest, lanes * columns): columns for columns in COLUMN_COUNTS[::-1]}.values()
        )
    narrowest, *wider = (Wavefront(tile, lanes, columns) for columns in counts)
    strips = [narrowest, *(strip for strip in wider if strip.fits)]
    # A ragged job's tiles all differ. Offer few widths, or compiling each one's best would take longer than the job.
    return [*strips[3:-1:4], strips[-1]] if tile.ragged else strips


@lru_cache(maxsize=512)
def _has_one_gap_cost(cell: Expression) -> bool:
    """Whether `left + cost` is also the next row's `up + cost`. The compiler keeps that sum for every column."""
    sums = [
        {cell.instructions[at].opcode for at in instruction.operands}
        for instruction in cell.instructions
        if instruction.opcode == "add"
    ]
    return all({gap, "p"} in sums or {gap, "constant"} in sums for gap in ("up", "left"))


@dataclass(frozen=True)
class Wavefront(Plan):
    lanes: int
    columns: int
    interleaved: bool = False  # y, and in a paired tile x too
    staged: int = 0  # the points of each series that go through shared memory

    def __str__(self) -> str:
        return (
            f"wavefront {self.lanes} x {self.columns}"
            + f", {self.passes} passes" * (self.passes > 1)
            + ", staged" * (self.staged > 0)
        )

    @property
    def passes(self) -> int:
        """The passes that the longest y needs."""
        return ceil_div(self.tile.y.longest, self.lanes * self.columns)

    @cached_property
    def _depth(self) -> int:
        """The values in a cell: its own, and those of a step pattern's further layers."""
        return 1 + len(by_neighbours(self.tile.rule).layers)

    @cached_property
    def banded(self) -> bool:
        return self.tile.banded

    @property
    def multipass(self) -> bool:
        return self.banded or self.lanes * self.columns < self.tile.y.longest

    @cached_property
    def rows(self) -> int:
        """The rows of one step. An odd number would need copies between registers. Four halve the use of scratch."""
        tile = self.tile
        if tile.rule.fold:
            return folded_rows(tile)
        return 4 if self.multipass and tile.rule.x_features == self._depth == 1 else 2

    @property
    def prefetches(self) -> bool:
        """Whether x is read a step early. Heavier cells give other warps enough work to hide the loads."""
        return self.tile.rule.x_features * self.tile.words == 1

    @property
    def _registers(self) -> float:
        """An estimate, fitted to what the compiler needs for sm_90 in order not to spill."""
        tile, rule = self.tile, self.tile.rule
        if rule.fold:
            return MOST_REGISTERS if tile.card.capability >= MORE_REGISTERS_FROM else MOST_LIGHT_REGISTERS
        each_row = rule.x_features + self.prefetches + (1 + 2 * self.multipass) * self._depth
        layers_above = sum(by_neighbours(rule).rows_back[1:]) if rule.sources else 0
        values = self.columns * (rule.y_features + 1 + layers_above) + self.rows * each_row
        # A light cell with more than DTW's three instructions keeps some results in registers for its neighbours.
        shared = self.prefetches * self.columns * (tile.instructions(rule.cell) - 3) / 8
        if not self.prefetches and _has_one_gap_cost(rule.cell):
            values += self.columns
        calls = 16 * rule.cell.reads("sqrt")  # a root calls a subroutine for its rare cases
        calls += 24 * tile.words * rule.is_heavy  # for the coefficients and powers of its polynomials
        other_card = 8 * (tile.card.capability != (9, 0) and not self.prefetches)
        ends = (16 if rule.ends.end.x else 6) if rule.ends and rule.is_general else 0
        return values * tile.words + shared + calls + ends + (32 if self.multipass else 26) + other_card

    @property
    def fits(self) -> bool:
        if self.banded and self.columns > MOST_BANDED_COLUMNS:
            return False
        return self._registers <= (MOST_LIGHT_REGISTERS if self.prefetches else MOST_REGISTERS)

    @property
    def _resident_blocks(self) -> int:
        if self.tile.card.capability >= MORE_REGISTERS_FROM and self.tile.words == 2:
            return 2
        return resident_blocks(self._registers)

    @property
    def variant(self) -> Variant:
        settings = {
            "COLUMNS": self.columns,
            "ROWS": self.rows,
            "MULTIPASS": self.multipass,
            "BANDED": self.banded,
            "X_INTERLEAVED": self.interleaved and self.tile.paired,
            "Y_INTERLEAVED": self.interleaved,
            "STAGED": self.staged,
            "PREFETCH": self.prefetches,
            "RESIDENT_BLOCKS": self._resident_blocks,
        }
        return Variant("wavefront", self.tile.itemsize, by_neighbours(self.tile.rule), tuple(settings.items()))

    @property
    def cells_per_turn(self) -> int:
        return self.rows * self.columns * (1 + self.prefetches)

    @property
    def computed_cells(self) -> float:
        return self._sweeps[1] * self.rows * self.columns * self.lanes

    @cached_property
    def _sweeps(self) -> tuple[float, float, float]:
        """A typical pair's passes, steps and masked steps."""
        x, y = self.tile.x, self.tile.y
        n = x.longest if self.tile.paired else (x.shortest + x.longest) // 2
        # Batches come sorted by length, so a warp's pairs are alike unless it spans much of the batch.
        if y.size < RAGGED_SAMPLES * WARP // self.lanes:
            return max((self._sweep(n, m) for m in {y.shortest, y.longest}), key=lambda sweep: sweep[1])
        widths = {y.shortest + (y.longest - y.shortest) * (k + 1) // RAGGED_SAMPLES for k in range(RAGGED_SAMPLES)}
        passes, steps, masked = (
            sum(part) / len(widths) for part in zip(*(self._sweep(n, m) for m in widths), strict=True)
        )
        return passes, steps, masked

    def _sweep(self, n: int, m: int) -> tuple[float, float, float]:
        width = self.lanes * self.columns
        passes = ceil_div(m, width)
        ramps = ceil_div(m, self.columns) - passes
        height = n + self.tile.rule.leading_gaps
        if not self.banded:
            odd_steps = passes * self.prefetches / 2
            return passes, passes * ceil_div(height, self.rows) + ramps + odd_steps, 0
        steps = passes * ceil_div(min(height, self.tile.window.cells(n, m) // m + width), self.rows) + ramps
        return passes, steps, min(steps, 2 * (passes * width / self.rows + ramps))

    @property
    def scratch_rows(self) -> int:
        """The most rows in which a column meets the band, in whole steps, with one more for the top border.

        Each counts once for every layer.
        """
        if self.passes == 1:
            return 0
        return (ceil_div(self.tile.tallest_column, self.rows) + 1) * self.rows * self._depth

    @cached_property
    def _heaviest_pass(self) -> Load:
        width = self.lanes * self.columns
        steps = ceil_div(self.tile.tallest_strip(width), self.rows) + self.lanes
        return self._load(1, steps, self.banded * min(steps, 2 * (width / self.rows + self.lanes)))

    @cached_property
    def pairs_per_launch(self) -> int:
        tile = self.tile
        most = tile.blocks_in_time(self._heaviest_pass) * THREADS // self.lanes
        if self.scratch_rows:
            affordable = max(1, tile.spare_bytes // (self.scratch_rows * tile.itemsize))
            most = min(most, affordable, tile.card.multiprocessors * WARPS_PER_LAUNCH * WARP // self.lanes)
        return equal_share(tile.pairs, most, tile.card.multiprocessors * THREADS // self.lanes)

    @property
    def blocks_per_launch(self) -> int:
        return ceil_div(self.pairs_per_launch * self.lanes, THREADS)

    def _cycles(self, load: Load, pairs: int) -> float:
        return self.tile.cycles(ceil_div(pairs * self.lanes, WARP), load)

    @cached_property
    def _pass_cycles(self) -> float:
        return self._cycles(self._heaviest_pass, self.pairs_per_launch)

    @cached_property
    def passes_per_launch(self) -> int:
        """All that a pair keeps between passes is in its scratch, so a long one can take several launches."""
        return equal_share(self.passes, max(1, int(self.tile.most_cycles / self._pass_cycles)))

    def launch_cycles(self) -> float:
        return self._pass_cycles * self.passes_per_launch

    def _load(self, passes: float, steps: float, masked: float) -> Load:
        tile, rule, lanes, columns, rows = self.tile, self.tile.rule, self.lanes, self.columns, self.rows
        x_loads, y_loads = rows * rule.x_features, columns * rule.y_features
        x_span = lanes * x_loads * tile.itemsize / LINE_BYTES
        y_span = lanes * y_loads * tile.itemsize / LINE_BYTES
        x_lines = x_loads * tile.x_series_per_warp(lanes) * min(lanes, 1 + x_span)
        y_lines = y_loads * (lanes if self.interleaved else tile.y_series_per_warp(lanes) * min(lanes, 1 + y_span))
        if self.interleaved and tile.paired:
            x_lines = x_loads * lanes
        y_reads = steps if rule.fold else passes

        cell = tile.instructions(rule.cell) + len(rule.layers)
        step = rows * columns * cell + x_loads + rows * (3 + 4 * tile.words * self._depth) + 3
        step += 8 * self.multipass
        masking = rows * (columns * (tile.words * self._depth + 0.25) + 10)
        set_up = 60 + columns * (2 + tile.words)
        instructions = steps * step + masked * masking + passes * set_up + y_reads * y_loads
        # Pairs of unlike lengths are at different steps of their scratch, and so in different lines.
        scratch_lines = 2 * (1 + WARP // lanes * rows * tile.itemsize / LINE_BYTES) * (1 + tile.ragged)
        lines = steps * (x_lines + self.multipass * scratch_lines) + y_reads * y_lines
        if self.staged:
            load = staging(tile, self.staged)
            instructions, lines = instructions + 2 * load.instructions, steps * rows + columns + 2 * load.lines
        return Load(instructions, steps * rows * columns * tile.arithmetic(rule.cell), lines)

    def cycles(self) -> float:
        tile, rule, (passes, steps, _) = self.tile, self.tile.rule, self._sweeps
        cycles = over_shares(tile.pairs, self.pairs_per_launch, partial(self._cycles, self._load(*self._sweeps)))
        # Scratch mostly stays in the L2 cache and overlaps with arithmetic, so it is charged one way only.
        cycles += tile.memory_cycles(tile.pairs * steps * (1 - 1 / passes) * self.rows * tile.itemsize)
        if self.interleaved:
            cycles += interleave_cycles(tile, tile.y.size, tile.y.longest * rule.y_features)
        if self.interleaved and tile.paired:
            cycles += interleave_cycles(tile, tile.x.size, tile.x.longest * rule.x_features)
        return cycles

    def launches(self, spec: TableSpec, x: Batch, y: Batch, out: Array) -> Iterator[float]:
        tile, passes = self.tile, ceil_div(y.longest, self.lanes * self.columns)
        scratch = module_of(out).empty(self.pairs_per_launch * self.scratch_rows, out.dtype)
        if self.interleaved:
            x, y = interleave(x) if tile.paired else x, interleave(y)
        for first in range(0, tile.pairs, self.pairs_per_launch):
            end = min(first + self.pairs_per_launch, tile.pairs)
            for before in range(passes, 0, -self.passes_per_launch):
                after = max(0, before - self.passes_per_launch)
                launch(
                    self.variant,
                    ceil_div((end - first) * self.lanes, THREADS),
                    *(x.values, x.starts, x.lengths, y.values, y.starts, y.lengths, out),
                    *np.array([first, end, 0 if tile.paired else y.size], np.int64),
                    by_value(spec.rule, spec.parameters),
                    *(np.int32(self.lanes.bit_length() - 1), radius_by_value(spec.window)),
                    *(scratch, *np.array([self.scratch_rows, before, after], np.int32)),
                )
                yield (end - first) / tile.pairs * (before - after) / passes
