"""Runs each tile on the kernel that suits it."""

from functools import cached_property, partial

import numpy as np

from gpudist.core import spans
from gpudist.core.arrays import Array
from gpudist.engines.base import (
    Batch,
    Gradients,
    GradientSpec,
    Paths,
    RoutineSpec,
    Scanned,
    Spec,
    TableSpec,
    bit_parallel_gain,
)
from gpudist.engines.card import WARP
from gpudist.engines.checks import Kernel
from gpudist.engines.cuda import gradients, layers, lockstep, long_pair, paths, scan
from gpudist.engines.cuda.choice import choose, rank
from gpudist.engines.cuda.costs import MOST_LAUNCH_CYCLES, MOST_SPARE_BYTES, BatchShape, TileShape
from gpudist.engines.cuda.cupy_engine import CupyEngine
from gpudist.engines.cuda.general import NumbaCudaEngine
from gpudist.engines.cuda.long_path import LongPath
from gpudist.engines.cuda.path_sums import path_sums
from gpudist.engines.gpu import GpuEngine
from gpudist.engines.sums import Digits, DigitSums

SHARE_OF_PEAK = 0.6  # ramps, loads and shuffles take the rest, and minima issue at half rate
FEWEST_PAIRS_IN_RUN = 1024  # fewer leave too much of the card idle
SHARE_OF_FREE_MEMORY = 8  # a kernel's scratch and copies may each take the free memory divided by this
CELLS_PER_LANE = 24  # of a row; with fewer, a lane spends too long on its neighbours and loads
WIDE_WARPS = 8  # at work on one long pair; with fewer, most of its strips lie along the window's edges
COMPILE_SECONDS = 0.4  # for one variant, until CuPy has it on disk


class CudaEngine(CupyEngine):
    name = "cuda"

    def rate(self, spec: Spec) -> float:
        if _mostly_needs_general_kernel(spec):
            return self._general.rate(spec)
        return self._tuned_rate(spec)

    def _tuned_rate(self, spec: Spec) -> float:
        return SHARE_OF_PEAK * self.card.peak_rate(spec.parameters.dtype)

    def pairs_to_fill(self, spec: Spec, n: int, m: int, *, paired: bool) -> float:
        if isinstance(spec, RoutineSpec) or _needs_general_kernel(spec, n, m):
            return self._general.pairs_to_fill(spec, n, m, paired=paired)
        # As many warps for float64 as for float32: that is more than a card with few float64 lanes needs.
        gain = 1 if paired else bit_parallel_gain(spec, n, m)
        cells, warps = spec.window.cells(n, m), self.card.warps_to_fill(4)
        if long_pair.takes(spec.rule, n, m) and (at_work := long_pair.warps_at_work(n, m, cells)) > WIDE_WARPS:
            return warps / at_work * gain
        if spec.window.diagonals(n, m) == (0, 0) and not paired and not spec.rule.is_general:
            return warps * WARP * lockstep.SIDES[1] ** 2
        lanes = 1 if gain > 1 else min(WARP, max(1, cells / max(n, m) / CELLS_PER_LANE))
        return warps * WARP / lanes

    def compile_seconds(self, spec: Spec) -> float:
        return self._general.compile_seconds(spec) if _mostly_needs_general_kernel(spec) else COMPILE_SECONDS

    def cross(self, spec: Spec, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        if isinstance(spec, RoutineSpec) or _needs_general_kernel(spec, x.longest, y.longest):
            return self._general.cross(spec, x, y)
        return self._compute(spec, x, y, paired=False)

    def paired(self, spec: Spec, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        if isinstance(spec, RoutineSpec) or _needs_general_kernel(spec, x.longest, y.longest):
            return self._general.paired(spec, x, y)
        if spec.rule.fold and FEWEST_PAIRS_IN_RUN <= (most := self._pairs_to_interleave(spec, x, y)) < x.size:
            # With many channels, reading in place is several times slower than copying the series a run at a time.
            runs = (slice(first, first + most) for first in range(0, x.size, most))
            return self.xp.concatenate([self._compute(spec, x.take(run), y.take(run), paired=True) for run in runs])
        return self._compute(spec, x, y, paired=True)

    def paths(self, spec: TableSpec, x: Batch, y: Batch) -> Paths:
        if not spec.rule.joins_corners:
            return super().paths(spec, x, y)
        if paths.suits(spec, x, y):
            variant = paths.variant(spec.rule, spec.parameters.itemsize)
            tile = self.tile(spec, BatchShape.of(x), BatchShape.of(y), paired=True)
            kernel = Kernel("paths", variant, partial(paths.short_paths, self, tile))
            return self.checker.paths(kernel, spec, x, y, rate=self._tuned_rate(spec))
        if x.ragged or y.ragged:  # a few long pairs must not hold up many short ones
            halves = (slice(x.size // 2), slice(x.size // 2, None)) if x.size > 1 else (slice(1),)
            return Paths.joined([self.paths(spec, x.take(half).tight(), y.take(half).tight()) for half in halves])
        pairs = (slice(k, k + 1) for k in range(x.size))
        return Paths.joined([self._long_path(spec, x.take(pair), y.take(pair)) for pair in pairs])

    def cost_paths(self, spec: TableSpec, shapes: np.ndarray, costs: Array) -> Paths:
        return self._general.cost_paths(spec, shapes, costs)

    def path_sums(
        self, spec: TableSpec, x: Batch, y: Batch, digits: Digits, weights: Array | None
    ) -> tuple[np.ndarray, DigitSums | None]:
        if not (spec.rule.warps and spec.rule.joins_corners and paths.suits(spec, x, y)):
            return super().path_sums(spec, x, y, digits, weights)
        tile, pieces = self.tile(spec, BatchShape.of(x), BatchShape.of(y), paired=True), list[paths.PaddedPaths]()

        def run(spec: TableSpec, x: Batch, y: Batch) -> Paths | None:
            pieces[:] = paths.padded_paths(self, tile, spec, x, y)
            return Paths.joined([piece.packed() for piece in pieces]) if self.checker.checked_last_tile else None

        kernel = Kernel("paths", paths.variant(spec.rule, spec.parameters.itemsize), run)
        self.checker.paths(kernel, spec, x, y, rate=self._tuned_rate(spec))
        return path_sums(self, pieces, x, y, digits, weights)

    def scan(self, spec: TableSpec, x: Batch, y: Batch, columns: Array, *, finds_starts: bool = False) -> Scanned:
        variant = scan.variant(spec.rule, spec.parameters.itemsize, x.longest, finds_starts)
        kernel = Kernel("scan", variant, partial(scan.run, self, variant))
        return self.checker.scan(kernel, spec, x, y, columns, finds_starts, rate=self._tuned_rate(spec))

    def scans_to_fill(self, spec: TableSpec) -> int:
        return scan.FILLS * self.card.warps_to_fill(spec.parameters.itemsize)

    def gradients(self, spec: GradientSpec, shapes: np.ndarray, x: Batch, y: Batch) -> Gradients:
        threads = gradients.threads_for(gradients.blocks_for(spec, shapes))
        variant = "gradients", spec.rule.table, spec.parameters.itemsize, threads
        kernel = Kernel("gradients", variant, partial(gradients.gradients, self, threads, self._spare_bytes))
        rate = SHARE_OF_PEAK * self.card.peak_rate(spec.parameters.dtype)
        return self.checker.gradients(kernel, spec, shapes, x, y, rate=rate)

    def tile(self, spec: TableSpec, x: BatchShape, y: BatchShape, *, paired: bool) -> TileShape:
        limits = self._spare_bytes, MOST_LAUNCH_CYCLES
        return TileShape(spec.rule, spec.window, spec.parameters.itemsize, x, y, paired, self.card, *limits)

    def _long_path(self, spec: TableSpec, x: Batch, y: Batch) -> Paths:
        plan = min(long_pair.all_widths(self.tile(spec, BatchShape.of(x), BatchShape.of(y), paired=True)), key=rank)

        def run(spec: TableSpec, x: Batch, y: Batch) -> Paths:
            path = LongPath(plan, spec, x, y, self.free_bytes())
            self.pace(path.launches(), reported_pairs=1)
            return path.walk_back()

        kernel = Kernel(f"{plan}, for a path", ("path", plan.variant), run)
        return self.checker.paths(kernel, spec, x, y, rate=self._tuned_rate(spec))

    def _pairs_to_interleave(self, spec: TableSpec, x: Batch, y: Batch) -> int:
        """A power of two whose copies fit in spare memory, even at the lengths that the choice of plan rounds to."""
        values = max(x.longest * spec.rule.x_features, y.longest * spec.rule.y_features)
        return 1 << (self._spare_bytes // (values * spec.parameters.itemsize * 9 // 8) // 2).bit_length()

    def _compute(self, spec: TableSpec, x: Batch, y: Batch, *, paired: bool) -> Array:
        dtype = spec.parameters.dtype
        if x.size == 0:
            return self.xp.empty(0, dtype)
        plan, swapped, is_slow = choose(self.tile(spec, BatchShape.of(x), BatchShape.of(y), paired=paired))
        if swapped:
            x, y = y, x

        def run(spec: TableSpec, x: Batch, y: Batch) -> Array:
            out = self.xp.empty(x.size if paired else (x.size, y.size), dtype)
            self.pace(plan.for_batches(x, y).launches(spec, x, y, out), reported_pairs=out.size * is_slow)
            return out

        kernel, rate = Kernel(str(plan), plan.variant, run), self._tuned_rate(spec)
        out = self.checker.distances(kernel, spec, x, y, paired=paired, rate=rate)
        return out.T if swapped else out

    @cached_property
    def _spare_bytes(self) -> int:
        # A power of two, so that calls see the same tile, and reuse its plan, while free memory drifts.
        return min(MOST_SPARE_BYTES, 1 << (self.free_bytes() // SHARE_OF_FREE_MEMORY // 2).bit_length())

    @cached_property
    def _general(self) -> GpuEngine:
        """Made only when needed, since Numba CUDA is slow to load."""
        engine = NumbaCudaEngine(self.ordinal)
        engine.checker = self.checker  # so that this engine's `running` waits for its checks too
        return engine


def _mostly_needs_general_kernel(spec: Spec) -> bool:
    return spec.window.kind == spans.ITAKURA or isinstance(spec, RoutineSpec) or _has_no_tuned_kernel(spec)


def _needs_general_kernel(spec: TableSpec, n: int, m: int) -> bool:
    return _has_no_tuned_kernel(spec) or (spec.window.kind == spans.ITAKURA and not long_pair.takes(spec.rule, n, m))


def _has_no_tuned_kernel(spec: TableSpec) -> bool:
    return spec.rule.reads_costs or layers.are_too_many(spec.rule)
