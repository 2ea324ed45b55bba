"""Plans for long_pair.cu, which spreads each of a few long pairs over many warps."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gpudist.core.arrays import Array, module_of, to_host
from gpudist.engines.base import Batch, TableSpec
from gpudist.engines.card import WARP
from gpudist.engines.cuda.costs import LAUNCH_CYCLES, Load, Plan, TileShape, ceil_div, equal_share
from gpudist.engines.cuda.launch import launch
from gpudist.engines.cuda.source import Variant, by_value
from gpudist.engines.cuda.strips import Strips
from gpudist.engines.cuda.wavefront import FOLDED_COLUMNS, folded_rows
from gpudist.rules.rule import Rule

LEAST_CELLS = 2**24  # a smaller table takes a lone warp a millisecond or two
COLUMN_COUNTS = (8, 16, 32)  # wide strips cost fewer instructions a cell, and narrow ones put more warps to work
HEAVY_CELLS = 16  # a heavy cell takes up to as long as this many of DTW's
HEAVY_COLUMN_COUNTS = (2, 4)  # narrow strips spread heavy cells over more warps
HELD_REGISTERS = 64  # for a lane's points of y and their cells
TRAILING_STEPS = 64  # of a strip behind the one before it: two of the kernel's chunks
WAITING = 1.1  # warps hold their places on a multiprocessor while they wait for one another
SET_UP_LAUNCHES = 10  # the uploads and fills before a group of pairs starts
SHAPE_CYCLES, SHAPE_CYCLES_PER_ROW = 150_000, 8  # the host's time for laying out the strips of one shape
_NEVER = 2**30  # a spacing beyond every table


class Kept(NamedTuple):
    """Where the kernel leaves some of one pair's columns and rows, from which its path can be found."""

    columns: Array = None
    rows: Array = None
    row_offsets: Array = None
    spacing: int = _NEVER
    column_offsets: np.ndarray | int = -1  # on the host: where each strip's last column goes, or -1


def takes(rule: Rule, n: int, m: int) -> bool:
    return n * m * (HEAVY_CELLS if rule.is_heavy else 1) >= LEAST_CELLS and rule.warps and rule.joins_corners


def plans(tile: TileShape) -> Iterator["LongPairs"]:
    if takes(tile.rule, tile.x.longest, tile.y.longest):
        yield from all_widths(tile)


def all_widths(tile: TileShape) -> list["LongPairs"]:
    if tile.rule.fold:
        return [LongPairs(tile, FOLDED_COLUMNS)]
    if tile.rule.is_heavy:
        return [LongPairs(tile, columns) for columns in HEAVY_COLUMN_COUNTS]
    fitting = 2 ** int(math.log2(max(2, HELD_REGISTERS / (tile.rule.y_features + 1) / tile.words)))
    return [LongPairs(tile, columns) for columns in sorted({min(columns, fitting) for columns in COLUMN_COUNTS})]


def warps_at_work(n: int, m: int, cells: int) -> float:
    """About how many of one pair's narrow strips run at once, over the whole of its sweep."""
    return max(1, cells / max(n, m) / (COLUMN_COUNTS[0] * WARP) / 2)


@dataclass(frozen=True)
class LongPairs(Plan):
    columns: int  # in a lane

    def __str__(self) -> str:
        return f"long pair {WARP} x {self.columns}"

    @property
    def width(self) -> int:
        return WARP * self.columns

    @property
    def rows(self) -> int:
        """The rows of one step."""
        rule = self.tile.rule
        return folded_rows(self.tile) if rule.fold else 4 if rule.x_features == 1 else 2

    @property
    def _prefetches(self) -> bool:
        return self.tile.rule.x_features == 1

    @property
    def variant(self) -> Variant:
        settings = {
            "THREADS": WARP,
            "COLUMNS": self.columns,
            "ROWS": self.rows,
            "MULTIPASS": True,
            "STAGED": 0,
            "PREFETCH": self._prefetches,
            "X_INTERLEAVED": False,
            "Y_INTERLEAVED": False,
        }
        return Variant("long_pair", self.tile.itemsize, self.tile.rule, tuple(settings.items()))

    @property
    def cells_per_turn(self) -> int:
        return self.rows * self.columns * (1 + self._prefetches)

    @property
    def computed_cells(self) -> float:
        return self._strips * self._steps(self._height) * self.rows * self.width

    @property
    def _strips(self) -> int:
        return ceil_div(self.tile.y.longest, self.width)

    @cached_property
    def _height(self) -> int:
        """The most rows in which a strip meets the window."""
        x, y, cells = self.tile.x, self.tile.y, self.tile.window.cells
        widest = max(cells(x.longest, m) // m for m in (y.shortest, y.longest))
        return min(x.longest, widest + self.width)

    def _steps(self, rows: int) -> int:
        return ceil_div(rows, self.rows) + WARP

    @cached_property
    def _step(self) -> Load:
        tile, rule, cells = self.tile, self.tile.rule, self.rows * self.columns
        loads = self.rows * rule.x_features + (self.columns * rule.y_features if rule.fold else 0)
        # The share of steps that need masks: those in which an edge of the window crosses the strip.
        masked = min(1, (WARP + tile.cuts_corners * 2 * (self.width / self.rows + WARP)) / self._steps(self._height))
        instructions = cells * tile.instructions(rule.cell) + loads + self.rows * (4 + 4 * tile.words) + 10
        instructions += masked * (cells * (tile.words + 0.25) + 15 * self.rows + 20)
        lines = loads * min(WARP, 1 + self.rows * rule.x_features * tile.words)
        return Load(instructions, cells * tile.arithmetic(rule.cell), lines)

    def _chain_cycles(self, rows: int, strips: int) -> float:
        """The critical path: the time of the steps that must follow one another, down `rows` and across `strips`."""
        return (rows / self.rows + strips * TRAILING_STEPS) * self.tile.cycles(1, self._step, WARP)

    @property
    def _handover_words(self) -> int:
        return (self.tile.x.longest + 2 * self.rows) * self.tile.words

    @property
    def _row_values(self) -> int:
        return self._strips * self.width + 1

    @cached_property
    def pairs_at_once(self) -> int:
        each = 8 * self._handover_words + 2 * self._row_values * self.tile.itemsize + 8 * self.tile.x.longest
        return equal_share(self.tile.pairs, max(1, self.tile.spare_bytes // each))

    @cached_property
    def _most_strips_in_launch(self) -> int:
        """Over all pairs. Each strip starts after the one before it, and those delays may take half of a launch."""
        return self.pairs_at_once * max(1, int(self.tile.most_cycles / 2 / self._chain_cycles(0, 1)))

    @cached_property
    def rows_per_launch(self) -> int:
        """Few enough that sweeping them takes at most the other half of a launch's time."""
        tile = self.tile
        at_once = min(tile.card.warps_to_fill(tile.itemsize), self._most_strips_in_launch)
        step_cycles = tile.cycles(min(at_once, self.pairs_at_once * self._strips), self._step, WARP) * WAITING
        steps = ceil_div(tile.x.longest + 1, self.rows)
        return self.rows * equal_share(steps, max(1, int(tile.most_cycles / 2 / step_cycles)))

    @property
    def _strip_in_launch(self) -> Load:
        return self._step.times(self._steps(min(self._height, self.rows_per_launch)) * WAITING)

    @property
    def _strips_in_launch(self) -> int:
        """The strips of one pair that meet the window in a launch's rows."""
        across = (self.rows_per_launch + self._height) * self.tile.y.longest // self.tile.x.longest
        return min(self._strips, ceil_div(across, self.width) + 1)

    @cached_property
    def blocks_per_launch(self) -> int:
        most = min(self.tile.blocks_in_time(self._strip_in_launch, WARP), self._most_strips_in_launch)
        return equal_share(self.pairs_at_once * self._strips_in_launch, most, self.tile.card.multiprocessors)

    def launch_cycles(self) -> float:
        strips = ceil_div(self.blocks_per_launch, self.pairs_at_once)
        rows = min(self.rows_per_launch, self._height + strips * self.width)
        return max(
            self.tile.cycles(self.blocks_per_launch, self._strip_in_launch, WARP), self._chain_cycles(rows, strips)
        )

    def cycles(self) -> float:
        tile, row_ranges = self.tile, ceil_div(self.tile.x.longest + 1, self.rows_per_launch)
        strip = self._step.times((self._steps(self._height) + WARP * (row_ranges - 1)) * WAITING)
        throughput = tile.cycles(self.pairs_at_once * self._strips, strip, WARP)
        # Each launch for a range of rows goes down them again, though no further than its strips meet the window.
        more_launches = ceil_div(self.pairs_at_once * self._strips_in_launch, self.blocks_per_launch) - 1
        rows = self.rows_per_launch + more_launches * min(self.rows_per_launch, self._height)
        chain = row_ranges * self._chain_cycles(rows, self._strips_in_launch)
        laying_out = (self.pairs_at_once if tile.ragged else 1) * (SHAPE_CYCLES + SHAPE_CYCLES_PER_ROW * tile.x.longest)
        # The greater of the two sets the time. Where they are alike it takes longer, since both compete for the card.
        group = math.hypot(throughput, chain) + laying_out + SET_UP_LAUNCHES * LAUNCH_CYCLES
        return group * ceil_div(tile.pairs, self.pairs_at_once)

    def strips_of(self, spec: TableSpec, n: int, m: int) -> Strips:
        return Strips(spec.window, n, m, self.width, self.rows)

    def launches(self, spec: TableSpec, x: Batch, y: Batch, out: Array) -> Iterator[float]:
        pairs = self.tile.pairs
        n, m = (to_host(side.lengths) if side.ragged else np.full(side.size, side.longest) for side in (x, y))
        for first in range(0, pairs, self.pairs_at_once):
            group = np.arange(first, min(first + self.pairs_at_once, pairs))
            a, b = (group, group) if self.tile.paired else divmod(group, y.size)
            shapes, shape_of_pair = np.unique(np.stack([n[a], m[b]], axis=1), axis=0, return_inverse=True)
            layouts = [self.strips_of(spec, *shape) for shape in shapes.tolist()]
            for share in self.sweep(spec, x, y, out, first, shape_of_pair.ravel(), layouts, Kept()):
                yield share * len(group) / pairs

    def sweep(
        self,
        spec: TableSpec,
        x: Batch,
        y: Batch,
        out: Array,
        first_pair: int,
        shape_of_pair: np.ndarray,
        layouts: Sequence[Strips],
        kept: Kept,
    ) -> Iterator[float]:
        """`launches`, for the pairs that run at once."""
        xp, pairs = module_of(out), len(shape_of_pair)
        height = max(strips.n - strips.origin for strips in layouts)
        words, row_values = height * self.tile.words, max(map(len, layouts)) * self.width + 1
        fixed = (
            *(x.values, x.starts, y.values, y.starts, out),
            *(np.int64(first_pair), np.int32(pairs), np.int64(0 if self.tile.paired else y.size)),
            by_value(spec.rule, spec.parameters),
            xp.asarray(shape_of_pair.astype(np.int32)) if len(layouts) > 1 else None,
            *map(xp.asarray, _records(layouts, kept)),
        )
        handovers, below = xp.zeros(pairs * words, np.uint64), None
        for top in range(0, height, self.rows_per_launch):
            bottom = min(top + self.rows_per_launch, height)
            firsts, ends = zip(*(strips.meeting(top, bottom) for strips in layouts), strict=True)
            above, below = below, xp.full(pairs * row_values, np.inf, out.dtype) if bottom < height else None
            arguments = (
                *(*fixed, *np.array([min(firsts), top, bottom], np.int32), xp.zeros(1, np.int32)),
                *(handovers, np.int64(words), above, below, np.int64(row_values)),
                *(kept.columns, kept.rows, kept.row_offsets, np.int32(kept.spacing)),
            )
            # These launches share their counter, so each goes on with the strip after the last one's.
            total = pairs * (max(ends) - min(firsts))
            for _, blocks in self.shares_of(total):
                launch(self.variant, blocks, *arguments)
                yield blocks / total * (bottom - top) / height


def _records(layouts: Sequence[Strips], kept: Kept) -> tuple[np.ndarray, ...]:
    """The kernel's `shapes`, `strips`, `lo` and `hi`."""
    sizes = np.array([(strips.n, len(strips)) for strips in layouts])
    shapes = np.array([(strips.n, strips.m, strips.border, strips.origin) for strips in layouts])
    return (
        np.concatenate([shapes, sizes.cumsum(axis=0) - sizes], axis=1, dtype=np.int64),
        np.concatenate([strips.records(kept.column_offsets) for strips in layouts]),
        np.concatenate([strips.lo for strips in layouts]),
        np.concatenate([strips.hi for strips in layouts]),
    )
