"""Checks a GPU's results: the CPU computes a few of them again, on a thread of its own, while the card works."""

import math
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gpudist.core import spans
from gpudist.core.arrays import Array, module_of, to_host
from gpudist.core.window import Window
from gpudist.engines.base import (
    Batch,
    DeviceError,
    GpuFault,
    Gradients,
    GradientSpec,
    Paths,
    RoutineSpec,
    Scanned,
    Spec,
    TableSpec,
    partial_progress,
    work_of,
)
from gpudist.engines.card import Card
from gpudist.engines.cpu import CpuEngine

FIRST_PAIRS = 4  # in the first check of a kernel variant; later checks take one
MOST_WORK = 2e7  # of a pair that is checked as it is: about half a millisecond of one core
MOST_VALUES = 2**17  # of such a pair, which must be copied to the host
# Times are in cycles of the card's clock, as in its plans.
PERIOD_CYCLES = 1e9  # between two checks: about half a second of work
SMALL_CALL_CYCLES = 2e7  # a call of under about 10 ms is checked only for its new kernel variants
LONG_CALL_CYCLES = 2e8  # a call of over about 0.1 s ends with a trial of the card
WORK_PER_CHECKING = 200  # after a slow check, the card works this many times as long before the next
# band.cu is compiled for a band of up to 1,024 diagonals, so a pair that is cut short keeps this much of its band's
# width and of the difference between its lengths.
KEPT_DIAGONALS = 1024
FEWEST_POINTS = 64
MOST_GRADIENT_POINTS = 300  # of each series of a checked gradient: several blocks, and about MOST_WORK
CORNER_SIDE = 1024  # of the part of a large matrix of costs that is checked
ROUTINE_TOLERANCE = 1e-6  # relative; docs/measures.md says why these measures' last bits depend on the device

WAY_ON = 'device="cpu" gives the right result without this GPU. `gpudist check` on your data shows how far off it is.'


@dataclass
class History:
    """What this process has seen of one card."""

    card: Card
    ordinal: int
    proven: set[Hashable] = field(default_factory=set)  # the kernel variants that have given right results
    unchecked_cycles: float = 0  # of work since the last check
    fault: str | None = None  # once there is one, device="auto" leaves the card alone
    savings: dict[Hashable, float] = field(default_factory=dict)  # the seconds it would have saved each kind of call
    random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def failure(self, what: str) -> GpuFault:
        """Records that the card has failed, and gives the error to raise."""
        self.proven.clear()
        self.fault = f"GPU {self.ordinal} ({self.card.name}) {what.rstrip('. ')}. {WAY_ON}"
        return GpuFault(self.fault)


class Kernel(NamedTuple):
    """One compiled variant of a kernel."""

    name: str  # for people
    variant: Hashable
    run: Callable[..., Any]  # a kernel for pairs takes (spec, x, y); a check may pass fewer and shorter series


class WrongResultError(Exception):
    def __init__(self, found: object, expected: object) -> None:
        super().__init__(f"{found}, where the CPU gives {expected}")


class Checker:
    """Runs one engine's kernels. It checks the first use of each variant on the card, and a tile now and then."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.checked_last_tile = False
        self.last_kernel = ""
        self._checks_next_tile = self._always_checks = False
        self._call_cycles = 0.0
        self._last_tile_start = math.inf
        self._thread: ThreadPoolExecutor | None = None
        self._pending: deque[tuple[Kernel, Future[bool]]] = deque()

    def always_check(self) -> None:
        """Checks the next tile and ends with a trial of the card, however little work there is."""
        self._checks_next_tile = self._always_checks = True

    @property
    def needs_final_trial(self) -> bool:
        """Without one, a card that stopped computing after the last check would go unnoticed."""
        return self._always_checks or self._call_cycles >= LONG_CALL_CYCLES

    def run(self, kernel: Kernel, *arguments: Any) -> Any:
        while self._pending and self._pending[0][1].done():
            self._conclude_oldest()
        self.last_kernel = kernel.name
        try:
            return kernel.run(*arguments)
        except (DeviceError, MemoryError):
            raise
        except Exception as error:  # the compilers and the driver have many kinds, with no narrower base
            raise self.history.failure(f"cannot compile or launch the kernel {kernel.name}: {error}") from error

    def is_new(self, kernel: Kernel) -> bool:
        is_pending = any(other.variant == kernel.variant for other, _ in self._pending)
        return kernel.variant not in self.history.proven and not is_pending

    def distances(self, kernel: Kernel, spec: Spec, x: Batch, y: Batch, *, paired: bool, rate: float) -> Array:
        """What the kernel gives for these pairs. `rate` is the work that the card does in a second."""
        return self._tile(kernel, spec, x, y, partial(self._checked_distances, paired=paired), rate, paired=paired)

    def paths(self, kernel: Kernel, spec: TableSpec, x: Batch, y: Batch, *, rate: float) -> Paths:
        return self._tile(kernel, spec, x, y, self._checked_paths, rate, paired=True)

    def scan(
        self, kernel: Kernel, spec: TableSpec, x: Batch, y: Batch, columns: Array, finds_starts: bool, *, rate: float
    ) -> Scanned:
        """A check scans the beginnings of the last few pairs again, since whole pieces can be long."""
        if self._is_due(kernel, x.size * work_of(spec, x.longest, y.longest, paired=True) / rate):
            _, few_x, few_y = _cut_short(spec, x, y, FIRST_PAIRS)
            edges = to_host(columns[-few_x.size :])
            sample = [self._fetch(kernel, side, np.arange(side.size)) for side in (few_x, few_y)]
            found = [to_host(part) for part in self.run(kernel, spec, few_x, few_y, columns[-few_x.size :])]
            self.submit(kernel, _same_scans, Scanned(*found), spec, *sample, edges, finds_starts)
        return self.run(kernel, spec, x, y, columns)

    def gradients(
        self, kernel: Kernel, spec: GradientSpec, shapes: np.ndarray, x: Batch, y: Batch, *, rate: float
    ) -> Gradients:
        """A check takes the last pair. If that is too long, it runs the kernel on its beginnings too."""
        results: Gradients = self.run(kernel, spec, shapes, x, y)
        work = len(shapes) * spec.window.cells(*shapes.max(axis=0).tolist()) * spec.rule.table.operations
        if self._is_due(kernel, work / rate):
            xp, shape, checked = module_of(x.values), shapes[-1:].clip(max=MOST_GRADIENT_POINTS), results
            pair = [_last_points(spec, side.values, shapes[-1], shape[0], k) for k, side in enumerate((x, y))]
            batches = [Batch(points, np.zeros(1, np.int64), None, 0, 0) for points in pair]
            expected = self._on_cpu(CpuEngine(1).gradients, spec, shape, *batches)
            if (shape != shapes[-1]).any():
                copies = (Batch(xp.asarray(each.values), xp.asarray(each.starts), None, 0, 0) for each in batches)
                checked = self.run(kernel, spec, shape, *copies)
            found = [to_host(part[-count:]) for part, count in zip(checked, (1, *map(len, pair)), strict=True)]
            self.submit(kernel, lambda: _same_gradients(found, expected.result()))
        return results

    def cost_paths(self, kernel: Kernel, spec: TableSpec, shapes: np.ndarray, costs: Array, *, rate: float) -> Paths:
        """A check aligns the last matrix again, or a corner of it."""
        if self._is_due(kernel, len(costs) * spec.rule.operations / rate):
            n, m = shapes[-1].tolist()
            rows, columns = (n, m) if n * m <= CORNER_SIDE**2 else (min(n, CORNER_SIDE), min(m, CORNER_SIDE))
            corner = to_host(costs[len(costs) - n * m :][: rows * m]).reshape(rows, m)[:, :columns].ravel()
            sample = spec, np.array([[rows, columns]])
            distances, cells, _ = self.run(kernel, *sample, module_of(costs).asarray(corner))
            found = [(float(distances[0]), to_host(cells))]
            self.submit(kernel, lambda: _same_paths(found, CpuEngine(1).cost_paths(*sample, corner)))
        return self.run(kernel, spec, shapes, costs)

    def submit(self, kernel: Kernel, compare: Callable[..., bool], *host_data: Any) -> None:
        """`compare` raises WrongResultError, or returns whether the match proves anything. All zeros would not."""
        self._pending.append((kernel, self._on_cpu(compare, *host_data)))

    def finish(self) -> None:
        """Waits for the checks under way, and raises GpuFault if one has failed."""
        while self._pending:
            self._conclude_oldest()

    def close(self) -> None:
        thread, self._thread = self._thread, None
        self._pending.clear()
        self._call_cycles, self._last_tile_start = 0, math.inf
        if thread:
            thread.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for Numba's compiler

    def _tile(
        self, kernel: Kernel, spec: Spec, x: Batch, y: Batch, checked: Callable[..., Any], rate: float, *, paired: bool
    ) -> Any:
        """Runs the kernel, through `checked` if a check is due. Pairs too long for the CPU are checked cut short."""
        work = (x.size if paired else x.size * y.size) * work_of(spec, x.longest, y.longest, paired=paired)
        if not (x.size and self._is_due(kernel, work / rate)):
            return self.run(kernel, spec, x, y)
        # A routine takes linear time, and may need its series whole.
        if isinstance(spec, RoutineSpec) or not _is_too_long(spec, x, y):
            return checked(kernel, spec, x, y)
        is_compiled, short_pairs = not self.is_new(kernel), _cut_short(spec, x, y, FIRST_PAIRS if paired else 2)
        start, token = time.perf_counter(), partial_progress.set(lambda share: None)
        try:
            checked(kernel, *short_pairs)
        finally:
            partial_progress.reset(token)
        if is_compiled:  # So few pairs leave most of the card idle, and can take it tens of milliseconds.
            self.history.unchecked_cycles -= WORK_PER_CHECKING * (time.perf_counter() - start) * self.history.card.hertz
        return self.run(kernel, spec, x, y)

    def _is_due(self, kernel: Kernel, estimated_seconds: float) -> bool:
        history, now = self.history, time.perf_counter()
        # The estimate covers only the kernel, which is a small part of a job of many quick tiles.
        cycles = max(estimated_seconds, now - self._last_tile_start) * history.card.hertz
        self._last_tile_start = now
        self._call_cycles += cycles
        history.unchecked_cycles += cycles
        is_time = history.unchecked_cycles >= PERIOD_CYCLES and self._call_cycles >= SMALL_CALL_CYCLES
        self.checked_last_tile = is_time or self._checks_next_tile or self.is_new(kernel)
        if self.checked_last_tile:
            history.unchecked_cycles, self._checks_next_tile = 0, False
        return self.checked_last_tile

    def _checked_distances(self, kernel: Kernel, spec: Spec, x: Batch, y: Batch, *, paired: bool) -> Array:
        positions = self._sample(kernel, x.size if paired else x.size * y.size)
        rows, columns = (positions, positions) if paired else divmod(positions, y.size)
        sample = spec, self._fetch(kernel, x, rows), self._fetch(kernel, y, columns)
        # The CPU starts first, so that it loads its kernel while the card's is compiled and run.
        expected = self._on_cpu(CpuEngine(1).paired, *sample)
        results = self.run(kernel, spec, x, y)
        cells = zip(rows.tolist(), columns.tolist(), strict=True)
        found = np.array([to_host(results[i] if paired else results[i, j]) for i, j in cells])
        self.submit(kernel, lambda: _same_distances(found, expected.result(), *sample))
        return results

    def _checked_paths(self, kernel: Kernel, spec: TableSpec, x: Batch, y: Batch) -> Paths:
        pairs = self._sample(kernel, x.size)
        expected = self._on_cpu(CpuEngine(1).paths, spec, self._fetch(kernel, x, pairs), self._fetch(kernel, y, pairs))
        results: Paths = self.run(kernel, spec, x, y)
        found = [
            (float(results.distances[k]), to_host(results.cells[slice(*to_host(results.offsets[k : k + 2]).tolist())]))
            for k in pairs.tolist()
        ]
        self.submit(kernel, lambda: _same_paths(found, expected.result()))
        return results

    def _on_cpu(self, work: Callable[..., Any], *host_data: Any) -> Future[Any]:
        self._thread = self._thread or ThreadPoolExecutor(1, "gpudist-check")
        return self._thread.submit(work, *host_data)

    def _conclude_oldest(self) -> None:
        kernel, outcome = self._pending.popleft()
        try:
            if outcome.result():
                self.history.proven.add(kernel.variant)
        except WrongResultError as error:
            raise self.history.failure(f"gave a wrong result in the kernel {kernel.name}: {error}") from None

    def _sample(self, kernel: Kernel, pairs: int) -> np.ndarray:
        """The positions to check. A new kernel's include the last, which a launch that is too small misses first."""
        if not self.is_new(kernel):
            return self.history.random.integers(pairs, size=1)
        return np.unique([*self.history.random.choice(pairs, min(pairs, FIRST_PAIRS - 1), replace=False), pairs - 1])

    def _fetch(self, kernel: Kernel, batch: Batch, indices: np.ndarray) -> Batch:
        """A copy of some series on the host. It launches nothing, so there is nothing more to compile or to trust."""
        series = [batch.take(slice(index, index + 1)).series()[0] for index in indices.tolist()]
        if (copy := Batch.of(series)).shortest < batch.shortest or copy.longest > batch.longest:
            raise self.history.failure(f"gave a wrong result while preparing series for the kernel {kernel.name}")
        return copy


def _is_too_long(spec: TableSpec, x: Batch, y: Batch) -> bool:
    values = x.longest * spec.rule.x_features + y.longest * spec.rule.y_features
    return work_of(spec, x.longest, y.longest, paired=True) > MOST_WORK or values > MOST_VALUES


def _cut_short(spec: TableSpec, x: Batch, y: Batch, count: int) -> tuple[TableSpec, Batch, Batch]:
    """The beginnings of each side's last `count` series, cut so that they still suit the same kernel variant."""
    longest, shorter = max(x.longest, y.longest), min(x.longest, y.longest)
    radius = spec.window.diagonals(longest, longest)[1]
    if spec.window.is_band:
        narrower = Window(spans.BAND, min(radius, KEPT_DIAGONALS // 2))
        spec = spec._replace(window=narrower if radius < longest else Window())
    points = min(shorter, max(FEWEST_POINTS, int(math.sqrt(MOST_WORK / spec.rule.operations))))

    def beginnings(batch: Batch) -> Batch:
        most, last = points + min(batch.longest - shorter, KEPT_DIAGONALS), batch.take(slice(-count, None))
        lengths = module_of(batch.lengths).asarray(np.minimum(to_host(last.lengths), most))
        return last._replace(lengths=lengths, shortest=min(batch.shortest, most), longest=most)

    return spec, beginnings(x), beginnings(y)


def same_arrays(found: Iterable[np.ndarray], expected: Iterable[np.ndarray]) -> bool:
    """Raises WrongResultError unless each array equals its counterpart, with NaN equal to NaN."""
    for ours, theirs in zip(found, expected, strict=True):
        if (differs := (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))).any():
            raise WrongResultError(ours[differs][0], theirs[differs][0])
    return True


def _same_distances(found: np.ndarray, expected: np.ndarray, spec: Spec, x: Batch, y: Batch) -> bool:
    agrees = (found == expected) | ~np.isfinite(found) & ~np.isfinite(expected)  # the call reports an overflow itself
    floor = 0.0
    if isinstance(spec, RoutineSpec):
        floor = min(_rounding_near_zero(x, y), float(np.finfo(found.dtype).max))
        agrees |= np.isclose(found, expected, rtol=ROUTINE_TOLERANCE, atol=floor)
    if not agrees.all():
        raise WrongResultError(found[agrees.argmin()], expected[agrees.argmin()])
    return bool((np.isfinite(expected) & (abs(expected) > floor)).any())  # a card that computes nothing may give 0


def _rounding_near_zero(x: Batch, y: Batch) -> float:
    """An absolute tolerance for DISSIM, whose rounding error grows with the series' bounding box, not with its result.

    The box is the range of the values times the span of time, which is a time channel's range or the number of points.
    """
    points = np.concatenate([x.values, y.values], dtype=np.float64)
    *_, second, widest = sorted([0.0, 0.0, *(np.ptp(points, axis=0).tolist() if len(points) else ())])
    return 64 * float(np.finfo(np.float64).eps) * widest * max(second, x.longest + y.longest)


def _last_points(spec: GradientSpec, values: Array, shape: np.ndarray, kept: np.ndarray, side: int) -> np.ndarray:
    """A copy of the beginning of a batch's last series, or of the first rows and columns of its last matrix."""
    (n, m), (rows, columns) = shape.tolist(), kept.tolist()
    if spec.rule.reads_costs:
        return to_host(values[-n * m :][: rows * m]).reshape(rows, m)[:, :columns].reshape(-1, 1).copy()
    return to_host(values[-(n, m)[side] :][: (rows, columns)[side]])


def _same_gradients(found: list[np.ndarray], on_cpu: Gradients) -> bool:
    if not np.isfinite(found[0]).any() and not np.isfinite(on_cpu.distances).any():
        return False
    return same_arrays(found, on_cpu) and bool(on_cpu.x.any())


def _same_paths(found: list[tuple[float, np.ndarray]], on_cpu: Paths) -> bool:
    distances, cells, offsets = on_cpu
    for (distance, path), expected, start, end in zip(found, distances, offsets[:-1], offsets[1:], strict=True):
        if not math.isfinite(distance) and not math.isfinite(expected):
            continue
        if distance != expected:
            raise WrongResultError(distance, expected)
        if not np.array_equal(path, cells[start:end]):
            raise WrongResultError(f"a path of {len(path)} steps", f"another of {end - start}")
    return bool(np.isfinite(distances).any())


def _same_scans(found: Scanned, spec: TableSpec, x: Batch, y: Batch, columns: np.ndarray, finds_starts: bool) -> bool:
    expected = CpuEngine(1).scan(spec, x, y, columns, finds_starts=finds_starts)
    return same_arrays(found, expected) and bool(expected.columns.any())
