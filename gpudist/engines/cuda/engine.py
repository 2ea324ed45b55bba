"""Runs each tile on the kernel that suits it."""

from functools import cached_property

from cpu_ref.kernels import spans
from gpudist.core.arrays import Array
from gpudist.engines.base import Batch, Engine, Table, bit_parallel_gain
from gpudist.engines.cuda.choice import choose
from gpudist.engines.cuda.costs import MOST_SPARE_BYTES, Side, Tile
from gpudist.engines.gpu import CupyEngine

SHARE_OF_PEAK = 0.6  # ramps, loads and shuffles take the rest, and minima issue at half rate
FEWEST_PAIRS_IN_RUN = 1024  # fewer leave too much of the card idle
SHARE_OF_FREE_MEMORY = 8  # a kernel's scratch and copies may each take one part in so many


class CudaEngine(CupyEngine):
    name = "cuda"

    def rate(self, table: Table) -> float:
        if _needs_general_kernel(table):
            return self._general.rate(table)
        return SHARE_OF_PEAK * self.peak_rate(table.parameters.dtype) * bit_parallel_gain(table)

    def cross(self, table: Table, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        if _needs_general_kernel(table):
            return self._general.cross(table, x, y)
        return self._compute(table, x, y, paired=False)

    def paired(self, table: Table, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        if _needs_general_kernel(table):
            return self._general.paired(table, x, y)
        most = self._pairs_to_interleave(table, x, y)
        if table.rule.fold and FEWEST_PAIRS_IN_RUN <= most < x.size:
            # With many channels, reading in place is several times slower than copying the series a run at a time.
            runs = (slice(first, first + most) for first in range(0, x.size, most))
            return self.xp.concatenate([self._compute(table, x.take(run), y.take(run), paired=True) for run in runs])
        return self._compute(table, x, y, paired=True)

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
