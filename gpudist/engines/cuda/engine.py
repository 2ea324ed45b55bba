"""Runs each tile on the kernel that suits it."""

from collections.abc import Iterable
from functools import cached_property
from itertools import product

from cpu_ref.kernels import spans
from gpudist.core.arrays import Array
from gpudist.engines.base import Batch, Engine, Paths, Table, bit_parallel_gain
from gpudist.engines.cuda import long_pair, paths
from gpudist.engines.cuda.choice import choose
from gpudist.engines.cuda.costs import MOST_SPARE_BYTES, SCHEDULERS, Side, Tile
from gpudist.engines.gpu import CupyEngine

SHARE_OF_PEAK = 0.6  # ramps, loads and shuffles take the rest, and minima issue at half rate
FEWEST_PAIRS_IN_RUN = 1024  # fewer leave too much of the card idle
SHARE_OF_FREE_MEMORY = 8  # a kernel's scratch and copies may each take one part in so many


class CudaEngine(CupyEngine):
    name = "cuda"

    def rate(self, table: Table) -> float:
        if _needs_general_kernel(table):
            return self._general.rate(table)
        return self._wavefront_rate(table) * bit_parallel_gain(table)

    def _wavefront_rate(self, table: Table) -> float:
        return SHARE_OF_PEAK * self.peak_rate(table.parameters.dtype)

    def filled_share(self, table: Table, pairs: int, n: int, m: int) -> float:
        if not long_pair.is_better(table, n, m, pairs, self.multiprocessors):
            return super().filled_share(table, pairs, n, m)
        busy = min(1, long_pair.warps_at_work(table, n, m) / (2 * SCHEDULERS * self.multiprocessors))
        return busy * self._wavefront_rate(table) / self.rate(table)

    def cross(self, table: Table, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        if long_pair.is_better(table, x.longest, y.longest, x.size * y.size, self.multiprocessors):
            return self._one_by_one(table, product(x.series(), y.series()), x.size * y.size).reshape(x.size, y.size)
        if _needs_general_kernel(table) or self._is_too_slow(table, x, y):
            return self._general.cross(table, x, y)
        return self._compute(table, x, y, paired=False)

    def paired(self, table: Table, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        if long_pair.is_better(table, x.longest, y.longest, x.size, self.multiprocessors):
            return self._one_by_one(table, zip(x.series(), y.series(), strict=True), x.size)
        if _needs_general_kernel(table) or self._is_too_slow(table, x, y):
            return self._general.paired(table, x, y)
        if table.rule.fold and FEWEST_PAIRS_IN_RUN <= (most := self._pairs_to_interleave(table, x, y)) < x.size:
            # With many channels, reading in place is several times slower than copying the series a run at a time.
            runs = (slice(first, first + most) for first in range(0, x.size, most))
            return self.xp.concatenate([self._compute(table, x.take(run), y.take(run), paired=True) for run in runs])
        return self._compute(table, x, y, paired=True)

    def paths(self, table: Table, x: Batch, y: Batch) -> Paths:
        if paths.suits(table, x, y):
            return paths.short_paths(table, x, y, self._spare_bytes)
        if x.shortest < x.longest or y.shortest < y.longest:  # a few long pairs must not hold up many short ones
            halves = (slice(x.size // 2), slice(x.size // 2, None)) if x.size > 1 else (slice(1),)
            return Paths.joined([self.paths(table, x.take(half).tight(), y.take(half).tight()) for half in halves])
        return Paths.joined([self._long_path(table, *pair) for pair in zip(x.series(), y.series(), strict=True)])

    def _long_path(self, table: Table, x: Array, y: Array) -> Paths:
        forward, distance = long_pair.Pass(self, table, x, y, keeps_lines=True), self.xp.empty(1, x.dtype)
        forward.run(self._wavefront_rate(table), distance)
        return Paths.of_pair(distance, self.xp.asarray(forward.path(distance)))

    def _one_by_one(self, table: Table, pairs: Iterable[tuple[Array, Array]], count: int) -> Array:
        out = self.xp.empty(count, table.parameters.dtype)

        def sweep(task: tuple[int, tuple[Array, Array]]) -> None:
            k, (x, y) = task
            long_pair.Pass(self, table, x, y, keeps_lines=False).run(self._wavefront_rate(table), out[k : k + 1])

        self.each(sweep, enumerate(pairs))
        return out

    def _is_too_slow(self, table: Table, x: Batch, y: Batch) -> bool:
        return long_pair.outlasts_a_launch(table, x.longest, y.longest, self.multiprocessors)

    def _pairs_to_interleave(self, table: Table, x: Batch, y: Batch) -> int:
        """A power of two whose copies fit in spare memory, even at the lengths that the choice of plan rounds to."""
        values = max(x.longest * table.rule.x_features, y.longest * table.rule.y_features)
        return 1 << (self._spare_bytes // (values * table.parameters.itemsize * 9 // 8) // 2).bit_length()

    def _compute(self, table: Table, x: Batch, y: Batch, *, paired: bool) -> Array:
        dtype = table.parameters.dtype
        if x.size == 0:
            return self.xp.empty(0, dtype)
        sides = Side.of(x), Side.of(y)
        tile = Tile(table.rule, table.window, dtype.itemsize, *sides, paired, self.multiprocessors, self._spare_bytes)
        plan, swapped = choose(tile)
        if swapped:
            x, y = y, x
        out = self.xp.empty(x.size if paired else (x.size, y.size), dtype)
        plan.run(table, x, y, out)
        return out.T if swapped else out

    @cached_property
    def _spare_bytes(self) -> int:
        # A power of two, so that calls see the same tile, and reuse its plan, while free memory drifts.
        return min(MOST_SPARE_BYTES, 1 << (self.free_bytes() // SHARE_OF_FREE_MEMORY // 2).bit_length())

    @cached_property
    def _general(self) -> Engine:
        # Imported late: Numba CUDA is slow to load, and most calls never need it.
        from gpudist.engines.numba_cuda import NumbaCudaEngine

        return NumbaCudaEngine(self.ordinal)


def _needs_general_kernel(table: Table) -> bool:
    return table.window.kind == spans.ITAKURA or table.rule.routine is not None
