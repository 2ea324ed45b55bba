"""One long pair on the CPU: its distance, and its exact path in memory close to linear.

The table is cut into horizontal stripes, and each stripe into squares. Threads take a stripe each, and stay behind the
stripe above. For a path, the forward pass keeps the edges that each square starts from. The walk back then needs only
the squares that the path crosses, and cuts each of them up in the same way until its moves are few enough to keep.
"""

import math
import threading
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

import numpy as np

from gpudist.core.arrays import frozen
from gpudist.engines.base import Batch, TableSpec, partial_progress
from gpudist.engines.cpu.kernels import paths
from gpudist.engines.cpu.kernels.paths import Pair, Program, Region, SweepKind
from gpudist.engines.cpu.kernels.skewed import SHORT_SLAB
from gpudist.engines.cpu.kernels.windows import spans_of
from gpudist.rules.rule import Rule


class Geometry(NamedTuple):
    """The sizes at which a long pair is treated differently. Tests shrink them."""

    least_cells: int = 2**18  # smaller pairs share lanes: a call for each would cost more than idle lanes do
    lone_work: float = 3e9  # larger pairs never share lanes: a group would take seconds, and outgrow the cache
    grain: int = 96  # a square's side is a multiple of this, which is whole slabs on every machine
    least_side: int = 576  # a smaller square spends much of its time in the partial steps at both ends of a slab
    tall_width: int = 400  # in narrower windows, short slabs waste fewer steps
    cuts: int = 64  # squares along a side; as many values are kept a point, and the walk redoes 2 / cuts of the cells
    kept_cells: int = 3 * 2**20  # a region keeps all its moves if it has no more cells than this,
    kept_width: int = 128  # or no more than this for each point
    threaded_work: float = 4e8  # a few milliseconds; less does not repay starting threads
    most_run_work: float = 2e9  # of one call to the kernel, so that the progress bar keeps moving
    most_lane_values: int = 2**20  # of a series and its row of cells; a longer series is too big to copy for each lane


GEOMETRY = Geometry()
_SPEED_ALONE = 0.7  # the rate of one pair in a wide window, as a share of the rate of full lanes


def is_faster_alone(spec: TableSpec, x: Batch, y: Batch, lanes: int, has_cutoffs: bool) -> bool:
    """Whether to take a tile's pairs one at a time, rather than deal the series of y out to the lanes."""
    if not spec.rule.has_usual_steps:  # alone, such a pair uses only one lane
        return y.size == 1 and x.longest * y.longest >= GEOMETRY.least_cells
    if x.longest * y.longest < GEOMETRY.least_cells:
        return False
    cells = spec.window.cells(x.longest, y.longest)
    if cells < GEOMETRY.least_cells:
        return False
    # A slab wastes twice as many steps as it has rows.
    busy_alone = cells / (cells + 2 * SHORT_SLAB * x.longest)
    if y.size / lanes < busy_alone * _SPEED_ALONE:
        return True
    return cells * spec.rule.operations > GEOMETRY.lone_work and busy_alone > _SPEED_ALONE and not has_cutoffs


def is_brief(spec: TableSpec, cells: int) -> bool:
    """Whether a pair is done too soon to need threads or a progress bar."""
    return cells * spec.rule.operations < GEOMETRY.threaded_work


def repays_threads(rule: Rule, cells: int, width: float) -> bool:
    """`width` is the count of cells that could be swept side by side."""
    return cells * rule.operations >= GEOMETRY.threaded_work and width >= 4 * GEOMETRY.least_side


def sweep_kind(width: float) -> SweepKind:
    return SweepKind.TALL if width >= GEOMETRY.tall_width else SweepKind.SHORT


def longest_in_lanes(spec: TableSpec) -> int:
    return GEOMETRY.most_lane_values // (spec.rule.x_features + (sum(spec.rule.rows_back) if spec.rule.ends else 1))


def lanes_waste_memory(spec: TableSpec, x: Batch, y: Batch, lanes: int) -> bool:
    """Whether a few very long series would take many times their size, as every lane is as long as the longest."""
    if max(x.longest, y.longest) <= longest_in_lanes(spec):
        return False
    n, m = int(x.lengths.max()), int(y.lengths.max())
    return max(n, m) > longest_in_lanes(spec) and lanes * (n + m) > 2 * (x.lengths.sum() + y.lengths.sum())


def needs_checkpoints(spec: TableSpec, n: int, m: int) -> bool:
    """Whether a pair is too large to keep all its moves."""
    return not _keeps_moves(n, m, spec.window.cells(n, m))


def _keeps_moves(rows: int, columns: int, cells: int) -> bool:
    is_one_square = max(rows, columns) < GEOMETRY.least_side + GEOMETRY.grain
    return is_one_square or cells <= max(GEOMETRY.kept_cells, GEOMETRY.kept_width * (rows + columns))


class Checkpoints(Protocol):
    def region_ending_at(self, i: int, j: int) -> Region:
        """The part of a square above and left of one of its cells, with edges that may be overwritten."""


class Threads(NamedTuple):
    """The engine's threads, for sweeping one long pair."""

    workers: int
    each: Callable[[Callable[[int], None], Iterable[int]], None]
    least_work: float  # for one call to a kernel, or the threads would queue for the GIL
    lock: threading.Lock  # held by the one pair that is using all the threads


class Pipeline:
    """Keeps each stripe of a table behind the one above."""

    def __init__(self, stripes: int, stop: np.ndarray) -> None:
        self._ready = [math.inf] + [0] * stripes  # how far the row above each stripe has been swept
        self._changed, self._stop = threading.Condition(), stop

    def wait(self, stripe: int, position: int) -> None:
        with self._changed:
            while self._ready[stripe] < position and not self._stop[0]:
                self._changed.wait(0.05)  # with a timeout, since setting the stop flag wakes no one

    def announce(self, stripe: int, position: float) -> None:
        with self._changed:
            self._ready[stripe + 1] = position
            self._changed.notify_all()


class Squares:
    """The squares of a region that meet the window, and the edges that they started from."""

    def __init__(self, pair: Pair, region: Region, side: int, *, keeps_edges: bool) -> None:
        self.region, self.side = region, side
        self.tops = np.arange(region.top, region.bottom, side)
        lo, hi = pair.lo[self.tops], pair.hi[np.minimum(self.tops + side, region.bottom) - 1]
        # Stripe k has squares firsts[k]..ends[k] - 1.
        self.firsts = (lo.clip(region.left, region.right) - region.left) // side
        self.ends = np.maximum((hi.clip(None, region.right - 1) - region.left) // side + 1, self.firsts)
        self.count_before = np.concatenate([[0], np.cumsum(self.ends - self.firsts)])
        self._edges = np.empty((self.count_before[-1] * keeps_edges, 2 * side + 1), region.row.dtype)

    def edges(self, stripe: int, first: int, end: int) -> np.ndarray:
        offset = self.count_before[stripe] - self.firsts[stripe]
        return self._edges[offset + first : offset + end]

    def region_ending_at(self, i: int, j: int) -> Region:
        (stripe, down), (square, across) = (
            divmod(i - self.region.top, self.side),
            divmod(j - self.region.left, self.side),
        )
        (edges,) = self.edges(stripe, square, square + 1)
        row, column = edges[1 : 2 + across], edges[1 + self.side : 2 + self.side + down]
        return Region(i - down, i + 1, j - across, j + 1, float(edges[0]), row, column)


class LongPair:
    """Gives one distance or one path. After `stop[0]` is set, what it gives is meaningless."""

    def __init__(
        self, spec: TableSpec, x: np.ndarray, y: np.ndarray, stop: np.ndarray, threads: Threads | None = None
    ) -> None:
        self._rule, self._stop, self._threads, self._geometry = spec.rule, stop, threads, GEOMETRY
        lo, hi, borders = spans_of(spec.window, np.array([[len(x), len(y)]]))
        self.pair = Pair(spec.parameters, frozen(x), frozen(y), lo, hi, int(borders[0]))
        self._cells = spec.window.cells(len(x), len(y))

    def distance(self) -> float:
        kind = sweep_kind(self._cells / len(self.pair.x))
        table = self.whole_table(kind)
        self._forward(table, self._cells, keeps_edges=False)
        return paths.finish(self._program(kind), self.pair, table)[0]

    def align(self) -> tuple[float, np.ndarray]:
        """For a pair that `needs_checkpoints`."""
        table = self.whole_table()
        grid = self._forward(table, self._cells, keeps_edges=True)
        distance, i, j = paths.finish(self._program(SweepKind.RECORDING), self.pair, table)
        return distance, self.path_through(grid, distance, (i, j))

    def path_through(self, checkpoints: Checkpoints, distance: float, end: tuple[int, int]) -> np.ndarray:
        """The path, from a forward pass over the whole table. One that overflowed has none."""
        path = np.empty((len(self.pair.x) + len(self.pair.y), 2), np.int32)
        if not math.isfinite(distance):
            return path[:0]
        _, _, start = self._walk_squares(checkpoints, 0, 0, *end, path, len(path))
        return path[start:]

    def whole_table(self, kind: SweepKind = SweepKind.RECORDING) -> Region:
        return paths.whole_table(self._program(kind), self.pair)

    def _program(self, kind: SweepKind) -> Program:
        return paths.program_for(self._rule, self.pair.x.dtype, kind)

    def _walk(self, region: Region, path: np.ndarray, start: int) -> tuple[int, int, int]:
        """Walks from the region's last cell to the first cell outside. Gives that, and the path's new start."""
        top, bottom, left, right = region[:4]
        rows, columns = bottom - top, right - left
        cells = rows * columns
        if not _keeps_moves(rows, columns, cells):
            lo, hi = self.pair.lo[top:bottom], self.pair.hi[top:bottom]
            cells = int((hi.clip(left - 1, right - 1) - lo.clip(left, right)).sum(dtype=np.int64)) + rows
        if _keeps_moves(rows, columns, cells):
            program = self._program(SweepKind.RECORDING)
            return paths.walk_square(program, self.pair[:], region[:], path, start, self._stop)
        grid = self._forward(region, cells, keeps_edges=True, reports=False)
        return self._walk_squares(grid, top, left, bottom - 1, right - 1, path, start)

    def _walk_squares(
        self, checkpoints: Checkpoints, top: int, left: int, i: int, j: int, path: np.ndarray, start: int
    ) -> tuple[int, int, int]:
        while i >= top and j >= left and not self._stop[0]:
            i, j, start = self._walk(checkpoints.region_ending_at(i, j), path, start)
        return i, j, start

    def _forward(self, region: Region, cells: int, *, keeps_edges: bool, reports: bool = True) -> Squares:
        geometry, threads, operations = self._geometry, self._threads, self._rule.operations
        rows, columns = region.bottom - region.top, region.right - region.left
        width = cells / rows
        shared = repays_threads(self._rule, cells, min(width, rows))
        threads = threads if shared and threads and threads.workers > 1 else None
        if keeps_edges:
            side = 2 * cells / (rows + columns) / geometry.cuts
        elif threads:
            side = min(math.sqrt(geometry.most_run_work / operations), min(width, rows) / (4 * threads.workers))
        else:
            side = min(rows, geometry.most_run_work / operations / width)
        side = geometry.grain * math.ceil(max(side, geometry.least_side) / geometry.grain)
        # How many squares a thread sweeps before the stripe below may follow.
        square_work = side * min(side, width) * operations
        run = geometry.most_run_work / square_work
        if threads:
            run = max(min(run, width / side / (2 * threads.workers)), threads.least_work / square_work)

        grid = Squares(self.pair, region, side, keeps_edges=keeps_edges)
        report = partial_progress.get() if reports else lambda share: None
        stripes = _Stripes(self._program(sweep_kind(width)), self.pair, grid, math.ceil(run), self._stop, report)
        if threads:
            with threads.lock:
                threads.each(stripes.sweep, range(len(grid.tops)))
        else:
            for stripe in range(len(grid.tops)):
                stripes.sweep(stripe)
        return grid


class _Stripes:
    """One forward pass. Stripes must be started in order."""

    def __init__(
        self,
        program: Program,
        pair: Pair,
        grid: Squares,
        run: int,
        stop: np.ndarray,
        report: Callable[[float], None],
    ) -> None:
        self._program, self._pair, self._grid = program, pair, grid
        self._run, self._stop, self._report = run, stop, report
        region = grid.region
        self._left_corners = [region.corner, *region.column[grid.side - 1 :: grid.side].tolist()]
        self._pipeline = Pipeline(len(grid.tops), stop)  # its positions are squares

    def sweep(self, stripe: int) -> None:
        grid, region, side = self._grid, self._grid.region, self._grid.side
        top, first_square, end_square = int(grid.tops[stripe]), int(grid.firsts[stripe]), int(grid.ends[stripe])
        column = region.column[top - region.top :][:side]
        corner = self._left_corners[stripe]
        for first in range(first_square, end_square, self._run):
            end = min(first + self._run, end_square)
            self._pipeline.wait(stripe, end)
            if self._stop[0]:
                return
            if first == first_square > 0:
                corner = float(region.row[first * side - 1])
            left, row = region.left + first * side, region.row[first * side : end * side]
            if not len(row):
                break
            part, corner = Region(top, top + len(column), left, left + len(row), corner, row, column), float(row[-1])
            edges = grid.edges(stripe, first, end)
            paths.sweep(self._program, self._pair, part, self._stop, (0, 0, edges, side if len(edges) else 0, 0))
            self._pipeline.announce(stripe, end)
            self._report((end - first) / grid.count_before[-1])
        self._pipeline.announce(stripe, math.inf)
