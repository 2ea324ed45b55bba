"""The CPU engine: SIMD lanes on a pool of threads."""

import os
import platform
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from itertools import chain, islice, product

import numpy as np

from gpudist.core.arrays import Array, frozen
from gpudist.core.window import LOCKSTEP
from gpudist.engines.base import (
    APPROXIMATIONS,
    Batch,
    Engine,
    Gradients,
    GradientSpec,
    Paths,
    RoutineSpec,
    Scanned,
    Spec,
    TableSpec,
    Task,
    TileBudget,
)
from gpudist.engines.cpu import edits, long_pair
from gpudist.engines.cpu.codegen.machine import this_machine
from gpudist.engines.cpu.general_pair import GeneralPair
from gpudist.engines.cpu.kernels import approximate, gradients, lanes, paths, scans
from gpudist.engines.cpu.kernels.lanes import Method
from gpudist.engines.cpu.kernels.paths import SweepKind
from gpudist.engines.cpu.kernels.routine import on_pairs
from gpudist.engines.cpu.kernels.windows import window_arguments
from gpudist.engines.cpu.searching import HostSearchKernels
from gpudist.engines.searching import SearchKernels
from gpudist.rules.routine import Routine

_LANE_OPERATIONS_PER_SECOND = 8e9  # of one lane on one core; an order of magnitude is enough
_DOUBLED_GAIN = 1.15  # the speed of a sweep with twice the lanes, when all are busy
_HEAVY_GAINS = (1, 1.4, 1.6)  # the same for heavy cells, doubled up to twice
_LEAST_PRUNED_SECONDS = 2.4e-3  # of one core; a shorter search does not repay the fixed costs of pruning
_PRUNED_GROWTH = 100  # kernels poll for Ctrl-C, so a tile can be large enough for its stages' fixed costs not to show
_FEWEST_PATHS_IN_LANES = 4  # a group takes about as long as this many pairs do one by one
_MOST_MOVES_BYTES = 2**24  # for a group; larger pairs go one by one, with checkpoints


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class CpuEngine(Engine):
    name = "cpu"
    xp = np

    def __init__(self, threads: int | None = None) -> None:
        self.workers = threads or usable_cores()
        self.stop_flag = np.zeros(1, np.bool_)
        self._all_threads = threading.Lock()

    def describe(self) -> str:
        machine = this_machine()
        simd = "AVX-512" if machine.has("avx512f") else "AVX2" if machine.has("avx2") else platform.machine()
        return f"{machine.cpu}, {simd}, {self.workers} thread{'s' * (self.workers > 1)}"

    def rate(self, spec: Spec) -> float:
        return self.workers * _core_rate(spec)

    def whole_tile_gain(self, spec: Spec, n: int, m: int) -> float:
        return edits.gain_of_sorting(spec, n, m) if isinstance(spec, TableSpec) else 1

    def budget(self, spec: Spec) -> TileBudget:
        # Python spends about 50 microseconds on a tile, holding the GIL, so many threads need longer tiles.
        least_seconds = 1e-4 * self.workers
        rate = _core_rate(spec)
        least, most = least_seconds * rate, max(0.02, least_seconds) * rate
        grain = _lanes(spec) << (len(_gains_of_doubling(spec)) - 1)
        # A pruned tile costs over a millisecond of Python, so pruning pays only if every thread gets a much longer one.
        least_pruned = (5e-3 + 1.2e-3 * self.workers) * rate
        least_job = _LEAST_PRUNED_SECONDS * rate + 2 * least_pruned * (self.workers - 1)
        growth = least_pruned / least, _PRUNED_GROWTH
        return TileBudget(least, most, 2**18, 2**21, grain, least_job, 2**20, growth, pruned_grains=24)

    def cross(self, spec: Spec, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        if isinstance(spec, RoutineSpec):
            return self._by_routine(spec.rule, x, y, y.size).reshape(x.size, y.size)
        if (results := edits.by_sorting(spec, x, y, self.stop_flag)) is not None:
            return results
        if long_pair.lanes_waste_memory(spec, x, y, _lanes(spec)):
            return self._cross_with_long_series(spec, x, y)
        if spec.rule.symmetric and _busy_share(x, _lanes(spec)) > 1.05 * _busy_share(y, _lanes(spec)):
            return self.cross(spec, y, x, None if cutoffs is None else cutoffs.T).T
        if spec.rule.is_general and _busy_share(x, _lanes(spec)) > 2 * _busy_share(y, _lanes(spec)):
            # The sides of a directed pattern cannot be exchanged, but a list of its pairs fills the lanes too.
            columns, rows = np.divmod(np.arange(x.size * y.size), x.size)
            return self.paired(spec, x.take(rows), y.take(columns)).reshape(y.size, x.size).T
        if long_pair.is_faster_alone(spec, x, y, _lanes(spec), cutoffs is not None):
            return self._one_by_one(spec, product(x.series(), y.series())).reshape(x.size, y.size)
        one_length = x.shortest == x.longest == y.shortest == y.longest
        is_lockstep = one_length and not spec.rule.is_general and spec.window.diagonals(x.longest, y.longest) == (0, 0)
        method = Method.LOCKSTEP if is_lockstep else edits.method_in_lanes(spec)
        return lanes.cross(spec, x, y, method, _doubles(spec, y), self.stop_flag, cutoffs)

    def paired(self, spec: Spec, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        if isinstance(spec, RoutineSpec):
            return self._by_routine(spec.rule, x, y, 0)
        if spec.window == LOCKSTEP and x.shortest == x.longest == y.shortest == y.longest and not spec.rule.is_general:
            return lanes.paired(spec, x, y, Method.LOCKSTEP, False, self.stop_flag, None)
        if x.size == 1:
            if (results := edits.by_sorting(spec, x, y, self.stop_flag)) is not None:
                return results[0]
            if cutoffs is None and max(x.longest, y.longest) <= long_pair.longest_in_lanes(spec):
                return np.array([self.distance_alone(spec, _only_series(x), _only_series(y))], x.values.dtype)
        if long_pair.lanes_waste_memory(spec, x, y, _lanes(spec)):
            return self._paired_with_long_series(spec, x, y)
        if long_pair.is_faster_alone(spec, x, y, _lanes(spec), cutoffs is not None):
            return self._one_by_one(spec, zip(x.series(), y.series(), strict=True))
        return lanes.paired(spec, x, y, edits.method_in_lanes(spec), _doubles(spec, y), self.stop_flag, cutoffs)

    def paths(self, spec: TableSpec, x: Batch, y: Batch) -> Paths:
        return Paths.joined(list(self._path_pieces(spec, x, y)))

    def _path_pieces(self, spec: TableSpec, x: Batch, y: Batch) -> Iterator[Paths]:
        if x.size >= _FEWEST_PATHS_IN_LANES:
            doubled = _doubles(spec, y) and lanes.moves_bytes(spec, x, y, True) <= _MOST_MOVES_BYTES
            fits = lanes.moves_bytes(spec, x, y, doubled) <= _MOST_MOVES_BYTES
            if fits and not long_pair.lanes_waste_memory(spec, x, y, _lanes(spec)):
                yield lanes.paths(spec, x, y, doubled, self.stop_flag)
                return
            if x.ragged or y.ragged:  # one of the halves may have only short pairs
                for half in slice(x.size // 2), slice(x.size // 2, None):
                    yield from self._path_pieces(spec, x.take(half).tight(), y.take(half).tight())
                return
        for pair in zip(x.series(), y.series(), strict=True):
            yield self._path_alone(spec, *pair)

    def _path_alone(self, spec: TableSpec, x: np.ndarray, y: np.ndarray) -> Paths:
        if not spec.rule.has_usual_steps:
            distance, path = GeneralPair(spec, x, y, self.stop_flag, self._threads(spec)).align()
        elif long_pair.needs_checkpoints(spec, len(x), len(y)):
            distance, path = long_pair.LongPair(spec, x, y, self.stop_flag, self._threads(spec)).align()
        else:
            program = paths.program_for(spec.rule, x.dtype, SweepKind.RECORDING)
            path = np.empty((len(x) + len(y), 2), np.int32)
            distance, start = paths.trace_pair(
                program, window_arguments(spec.window), spec.parameters, frozen(x), frozen(y), path, self.stop_flag
            )
            path = path[start:]
        return Paths.of_pair(np.array([distance], x.dtype), path)

    def gradients(self, spec: GradientSpec, shapes: np.ndarray, x: Batch, y: Batch) -> Gradients:
        return gradients.gradients(spec, shapes, x, y, self.stop_flag)

    def cost_paths(self, spec: TableSpec, shapes: np.ndarray, costs: Array) -> Paths:
        found, start = [], 0
        for n, m in shapes.tolist():
            matrix, start = costs[start : start + n * m].reshape(n, m), start + n * m
            found.append(self._path_alone(spec, matrix, matrix[0, :, None]))
        return Paths.joined(found)

    def table(self, spec: TableSpec, x: Array, y: Array) -> Array:
        if not spec.rule.has_usual_steps:
            return GeneralPair(spec, x, y, self.stop_flag, self._threads(spec)).table()
        program = paths.program_for(spec.rule, x.dtype, SweepKind.FILLING)
        window = window_arguments(spec.window)
        return paths.table_of_pair(program, window, spec.parameters, frozen(x), frozen(y), self.stop_flag)

    def scan(self, spec: TableSpec, x: Batch, y: Batch, columns: Array, *, finds_starts: bool = False) -> Scanned:
        return scans.scan(spec, x, y, columns, finds_starts, self.stop_flag)

    def search_kernels(self) -> SearchKernels:
        return HostSearchKernels()

    def approximate_paths(self, spec: TableSpec, x: Batch, y: Batch, method: str, radius: int) -> tuple[Array, Array]:
        if method == "fastdtw" and x.size == 1 and radius + 2 >= min(x.longest, y.longest):
            # FastDTW's window is then the whole table, whose moves may be too many to keep.
            return self.paths(spec, x, y)[:2]
        program = paths.program_for(spec.rule, x.values.dtype, SweepKind.RECORDING)
        distances = np.empty(x.size, x.values.dtype)
        settings = spec.parameters, APPROXIMATIONS.index(method), radius
        return distances, approximate.approximate_pairs(
            program, *settings, x.arrays(), y.arrays(), distances, self.stop_flag
        )

    def _cross_with_long_series(self, spec: TableSpec, x: Batch, y: Batch) -> np.ndarray:
        """Pairs of short series go to the lanes together, and each of the others is computed alone."""
        out = np.empty((x.size, y.size), x.values.dtype)
        short_x, short_y = (side.lengths <= long_pair.longest_in_lanes(spec) for side in (x, y))
        if short_x.any() and short_y.any():
            out[np.ix_(short_x, short_y)] = self.cross(spec, x.take(short_x).tight(), y.take(short_y).tight())
        for i, j in np.argwhere(~np.outer(short_x, short_y)):
            out[i, j] = self.paired(spec, x.take([i]).tight(), y.take([j]).tight())[0]
        return out

    def _paired_with_long_series(self, spec: TableSpec, x: Batch, y: Batch) -> np.ndarray:
        out = np.empty(x.size, x.values.dtype)
        short = np.maximum(x.lengths, y.lengths) <= long_pair.longest_in_lanes(spec)
        if short.any():
            out[short] = self.paired(spec, x.take(short).tight(), y.take(short).tight())
        pairs = list(zip(x.take(~short).series(), y.take(~short).series(), strict=True))
        if spec.rule.symmetric:  # A table of a few long rows is faster and smaller than one of many short rows.
            pairs = [(a, b) if len(a) <= len(b) else (b, a) for a, b in pairs]
        out[~short] = self._one_by_one(spec, pairs)
        return out

    def _one_by_one(self, spec: TableSpec, pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        distances = [np.inf if self.stopping else self.distance_alone(spec, *pair) for pair in pairs]
        return np.array(distances, spec.parameters.dtype)

    def distance_alone(self, spec: TableSpec, x: np.ndarray, y: np.ndarray) -> float:
        rule, parameters, window = spec
        if not rule.has_usual_steps:
            return GeneralPair(spec, x, y, self.stop_flag, self._threads(spec)).distance()
        if not long_pair.is_brief(spec, cells := window.cells(len(x), len(y))):
            return long_pair.LongPair(spec, x, y, self.stop_flag, self._threads(spec)).distance()
        program = paths.program_for(rule, x.dtype, long_pair.sweep_kind(cells / len(x)))
        return paths.distance_of_pair(
            program, window_arguments(window), parameters, frozen(x), frozen(y), self.stop_flag
        )

    def _threads(self, spec: TableSpec) -> long_pair.Threads:
        return long_pair.Threads(self.workers, self.each, self.budget(spec).least_work, self._all_threads)

    def _by_routine(self, routine: Routine, x: Batch, y: Batch, columns: int) -> np.ndarray:
        out = np.empty(x.size * (columns or 1), x.values.dtype)
        (routine.on_pairs or on_pairs(routine.of_pair))(
            x.arrays(), y.arrays(), routine.settings, columns, out, self.stop_flag
        )
        return out

    def each(self, work: Callable[[Task], None], tasks: Iterable[Task]) -> None:
        """The caller's thread only waits, so it sees Ctrl-C at once and can tell the kernels to stop.

        A pool for each call costs a tenth of a millisecond, and leaves nothing behind for a fork to inherit.
        """
        remaining = iter(tasks)
        first = list(islice(remaining, self.workers))
        remaining, drawing = chain(first, remaining), threading.Lock()

        def serve() -> None:
            while not self.stop_flag[0]:
                with drawing:
                    drawn = list(islice(remaining, 1))
                if not drawn:
                    return
                work(*drawn)

        with ThreadPoolExecutor(self.workers, "gpudist") as pool:
            try:
                pending = {pool.submit(serve) for _ in first}
                while pending:  # on Windows, only a wait with a timeout can be interrupted
                    finished, pending = wait(pending, timeout=0.2, return_when=FIRST_EXCEPTION)
                    for future in finished:
                        future.result()
            except BaseException:
                self.stop_flag[0] = True
                raise


def _only_series(batch: Batch) -> np.ndarray:
    start = batch.starts.item()
    return batch.values[start : start + batch.lengths.item()]


def _lanes(spec: Spec) -> int:
    return this_machine().vector_bytes // spec.parameters.itemsize


def _doubles(spec: TableSpec, in_lanes: Batch) -> int:
    """How many times to double the lanes, for the fastest sweep of this batch."""
    count, gains = _lanes(spec), _gains_of_doubling(spec)
    speeds = [_busy_share(in_lanes, count << times) * gain for times, gain in enumerate(gains)]
    return speeds.index(max(speeds)) if in_lanes.size > count else 0


def _gains_of_doubling(spec: Spec) -> tuple[float, ...]:
    if isinstance(spec, RoutineSpec) or not spec.rule.is_heavy:
        return 1, _DOUBLED_GAIN
    return _HEAVY_GAINS if this_machine().has("avx512f") else _HEAVY_GAINS[:2]  # AVX2 has too few registers for more


def _core_rate(spec: Spec) -> float:
    return _LANE_OPERATIONS_PER_SECOND * _lanes(spec)


def _busy_share(batch: Batch, lanes: int) -> float:
    """The share of lanes that do useful work when each lane takes one series of this batch."""
    groups = -(-batch.size // lanes)
    # Series are in order of length, so each group covers an equal share of the range of lengths. On average, a series
    # is padded by half of that share.
    padding = (batch.longest - batch.shortest) / groups / 2
    return batch.size / (groups * lanes) * (1 - padding / batch.longest)
