"""Checks the engines on the caller's own data against the textbook reference."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

import cpu_ref
from gpudist.calls.dense import compute
from gpudist.calls.job import Job
from gpudist.calls.tensors import takes_tensors
from gpudist.calls.tiles import Plan, Tile
from gpudist.core.arrays import to_host
from gpudist.engines.choice import CPU_ONLY, Device, devices

_TILES = 6  # from the shortest series to the longest, since lengths decide which kernel runs
_MOST_PAIRS_PER_TILE = 40
_REFERENCE_CELLS = 5e8  # a few seconds of the reference


class EngineCheck(NamedTuple):
    name: str
    hardware: str
    largest_error: float  # relative
    ok: bool


@dataclass(frozen=True)
class Report:
    engines: tuple[EngineCheck, ...]
    unavailable: dict[str, str]  # each engine that could not run, and why
    pairs: int
    tolerance: float
    same_bits: bool

    @property
    def ok(self) -> bool:
        return all(engine.ok for engine in self.engines)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        lines = [f"{self.pairs} pairs against cpu_ref, relative tolerance {self.tolerance:.1e}"]
        lines += [
            f"{name}: {'ok' if ok else 'MISMATCH'}, largest error {error:.1e} ({hardware})"
            for name, hardware, error, ok in self.engines
        ]
        lines += [f"{name}: not checked: {reason}" for name, reason in self.unavailable.items()]
        if len(self.engines) > 1:
            lines.append(f"The engines give {'the same' if self.same_bits else 'different'} bits.")
        return "\n".join(lines)


@takes_tensors
def crosscheck(X: Any, metric: str = "dtw", **options: Any) -> Report:
    """Compares every working engine with `cpu_ref` on a seeded sample of the pairs of X. See `.ok`.

    Each engine computes whole tiles of `cdist(X)`, so the kernels checked are those that the job would use. A
    `device` that is named must work; the other engines are checked all the same.
    """
    from cpu_ref.measures import MEASURES as REFERENCE_MEASURES  # slow to import

    job = Job(X, None, metric, options)
    if metric not in REFERENCE_MEASURES:
        raise ValueError(f"cpu_ref has no reference for {metric}, since it is not a built-in measure")
    found = devices()
    if job.table.rule.cpu_only:
        found = [device if device.name == "cpu" else Device(device.name, False, CPU_ONLY) for device in found]
    names = [job.engine.name] if job.engine.name not in {device.name for device in found if device.usable} else []
    names += [device.name for device in found if device.usable]
    ordinal = str(options.get("device")).partition(":")[2]
    rows, columns = _sample(job)
    reference_options = {name: value for name, value in options.items() if name != "device"}
    reference_options |= {"channels_first": False, "dtype": job.dtype}
    x, y = ([to_host(job.x.series(index)) for index in side] for side in (rows, columns))
    if not job.halved:  # it may be fitted on all the series, not only the sample
        reference_options["references"] = [to_host(job.x.series(index)) for index in range(len(job.x))]
    expected = cpu_ref.paired(x, y, metric, **reference_options)

    tolerance, checks, results = _tolerance(job), [], []
    for name in names:
        device = f"{name}:{ordinal}" if ordinal and name != "cpu" else name
        on_device = Job(X, None, metric, {**options, "device": device})
        results.append(_as_the_job_would(on_device, rows, columns))
        # Near 0, the rounding of the inputs' own features outweighs any share of the result.
        scale = np.maximum(abs(expected), max(np.finfo(job.dtype).tiny, _cost_resolution(job, expected)))
        differ = results[-1] != expected  # equal infinities agree
        with np.errstate(invalid="ignore"):
            error = float(np.max(abs(results[-1] - expected)[differ] / scale[differ], initial=0))
        checks.append(EngineCheck(name, on_device.engine.describe(), error, error <= tolerance))
    unavailable = {device.name: device.detail for device in found if device.name not in names}
    same_bits = all(np.array_equal(result, results[0]) for result in results)
    return Report(tuple(checks), unavailable, len(rows), tolerance, same_bits)


def _sample(job: Job) -> tuple[np.ndarray, np.ndarray]:
    """Pairs in a few small clusters, spread over the range of lengths."""
    count, random = len(job.x), np.random.default_rng(0)
    order = np.argsort(job.x.lengths, kind="stable")
    cells = job.table.window.cells(job.x.longest, job.x.longest) * job.x.channels
    per_tile = int(np.clip(_REFERENCE_CELLS / _TILES / cells, 1, _MOST_PAIRS_PER_TILE))
    corners = [(0, 0), (0, 1), (1, 1), (0.5, 0.5), (0, 0.5), (0.5, 1)][:_TILES]
    side = min(count, 8)
    pairs = np.concatenate(
        [
            random.integers(side, size=(per_tile, 2)) + (np.array(corner) * (count - side)).astype(int)
            for corner in corners
        ]
    )
    pairs = np.unique(np.sort(pairs, axis=1), axis=0)
    apart = pairs[pairs[:, 0] != pairs[:, 1]]
    rows, columns = (apart if len(apart) else np.array([[0, count - 1]])).T
    return order[rows], order[columns]


def _as_the_job_would(job: Job, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    plan, results = Plan(job), np.full(len(rows), np.nan)
    if plan.x.order is not None:
        position = np.argsort(plan.x.order)
        rows, columns = position[rows], position[columns]

    def wanted(tile: Tile) -> np.ndarray:
        in_rows = (tile.rows.start <= rows) & (rows < tile.rows.stop)
        return in_rows & (tile.columns.start <= columns) & (columns < tile.columns.stop)

    def work(tile: Tile) -> None:
        inside = wanted(tile)
        values = compute(job, plan, tile)[rows[inside] - tile.rows.start, columns[inside] - tile.columns.start]
        results[inside] = to_host(values)

    with job.engine.running():
        job.engine.each(work, plan.tiles(lambda tile: bool(wanted(tile).any())))
    return results


def _tolerance(job: Job) -> float:
    """Each of a path's additions and each channel of a cost may round once, in the engine and in the reference."""
    steps = 0 if job.traced.recurrence.counts else 2 * job.x.longest + job.x.channels
    return float((steps + 16) * np.finfo(job.dtype).eps)


def _cost_resolution(job: Job, expected: np.ndarray) -> float:
    cancels = job.traced.recurrence.cost.embed or job.table.rule.routine or expected.min() < 0
    return float(abs(expected[np.isfinite(expected)]).max(initial=0)) if cancels else 0.0
