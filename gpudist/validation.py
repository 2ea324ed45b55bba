"""Checks the engines on the caller's own data against the textbook reference."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from gpudist.core.annotations import CollectionLike
from gpudist.core.arrays import to_host
from gpudist.core.window import WINDOW_OPTIONS
from gpudist.engines.base import DeviceError, TableSpec
from gpudist.engines.choice import CPU_ONLY, Device, list_devices
from gpudist.measures.own import OwnMeasure, reference_vocabulary
from gpudist.measures.record import RoutineRecord
from gpudist.measures.registry import checked_options, lookup
from gpudist.runtime.checking import checked_job
from gpudist.runtime.dense import compute
from gpudist.runtime.job import Job
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import takes_tensors
from gpudist.runtime.tiles import Run, Tile, Tiling, split_list

_TILES = 6  # from the shortest series to the longest, since lengths decide which kernel runs
_MOST_PAIRS_PER_TILE = 40
# A few seconds of the reference: cells where it is compiled, and a rule's operations where it runs in Python.
_REFERENCE_CELLS = 5e8
_SLOWER_UNDER_A_PATTERN = 8
_PYTHON_OPERATIONS = 5e6
_PYTHON_OPERATIONS_FOR_THE_LOOP = 6  # in each cell, besides the rule's own


class EngineCheck(NamedTuple):
    """One engine against the reference."""

    name: str
    hardware: str
    largest_error: float  # relative
    ok: bool


class Report(NamedTuple):
    """What `crosscheck` found. It is true if every engine agrees with the reference; print it for the details."""

    engines: tuple[EngineCheck, ...]
    unavailable: dict[str, str]  # each engine that could not run, and why
    pairs: int
    tolerance: float
    same_bits: bool
    cut_to: int | None = None  # the longest series' length, where the series were shortened for the check

    @property
    def ok(self) -> bool:
        return all(engine.ok for engine in self.engines)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        lines = [f"{self.pairs} pairs against cpu_ref, relative tolerance {self.tolerance:.1e}"]
        if self.cut_to:
            lines.append(f"Only the series' beginnings were checked, up to {self.cut_to:,} points.")
        lines += [
            f"{name}: {'ok' if ok else 'MISMATCH'}, largest error {error:.1e} ({hardware})"
            for name, hardware, error, ok in self.engines
        ]
        lines += [f"{name}: not checked: {reason}" for name, reason in self.unavailable.items()]
        if len(self.engines) > 1:
            lines.append(f"The engines give {'the same' if self.same_bits else 'different'} bits.")
        return "\n".join(lines)


@takes_tensors
@takes_options()
def crosscheck(X: CollectionLike, metric: str = "dtw", **options: Any) -> Report:
    """Compares every working engine with `cpu_ref` on a seeded sample of the pairs of X. See `.ok`.

    Each engine computes whole tiles of `cdist(X)`, so the kernels checked are those that the job would use, and then
    the same pairs as a list, as `paired` and a pruned `knn` would. A `device` that is named must work; the other
    engines are checked all the same.

    For a measure from `define`, the reference is the rule itself, run on numbers in a Python loop. So that this takes
    only seconds, long series are cut to their beginnings; `.cut_to` then gives the longest length that was checked.
    They are cut under a step pattern or open ends too, since that reference holds the whole table.
    """
    whole = checked_job(X, None, metric, options)
    job = _shortened(whole) if isinstance(lookup(metric), OwnMeasure) or _has_pattern(whole) else whole
    options = job.options
    found = list_devices()  # with no trial, since a card that fails one must count as a mismatch here
    if job.spec.rule.cpu_only:
        found = [device if device.name == "cpu" else Device(device.name, False, CPU_ONLY) for device in found]
    names = [job.engine.name] if job.engine.name not in {device.name for device in found if device.usable} else []
    names += [device.name for device in found if device.usable]
    ordinal = str(options.get("device")).partition(":")[2]
    rows, columns = _sample(job)
    x, y = ([to_host(job.x.series(index)) for index in side] for side in (rows, columns))
    lowest, highest = _expected(job, x, y)

    tolerance, checks, results = _tolerance(job), [], []
    rounding = _absolute_rounding(job, lowest, x, y)
    scale = np.maximum(abs(lowest) + rounding / tolerance, np.finfo(job.dtype).tiny)
    for name in names:
        device = f"{name}:{ordinal}" if ordinal and name != "cpu" else name
        on_device = checked_job(job.x, None, metric, {**options, "device": device})
        try:
            results.append(np.stack([run(on_device, rows, columns) for run in (_in_tiles, _as_a_list)]))
        except DeviceError as failure:
            results.append(np.full((2, len(rows)), np.nan))
            checks.append(EngineCheck(name, str(failure), np.inf, False))
            continue
        expected = results[-1].clip(lowest, highest)
        with np.errstate(invalid="ignore", over="ignore"):  # equal infinities agree
            error = float(np.where(results[-1] == expected, 0, abs(results[-1] - expected) / scale).max())
        checks.append(EngineCheck(name, on_device.engine.describe(), error, error <= tolerance))
    unavailable = {device.name: device.detail for device in found if device.name not in names}
    same_bits = all(np.array_equal(result, results[0]) for result in results)
    return Report(tuple(checks), unavailable, len(rows), tolerance, same_bits, None if job is whole else job.x.longest)


def _affordable_pairs(job: Job, longest: int, shortest: int) -> float:
    """How many pairs of series of these lengths the reference can compute for each tile."""
    # A band widens with the difference in lengths, and then has the most cells where one series is half as long.
    cells = max(job.spec.window.cells(longest, length) for length in (longest, max(shortest, longest // 2)))
    if _has_pattern(job):
        cells = _SLOWER_UNDER_A_PATTERN * longest**2  # its reference holds the whole table, whatever the window
    if not isinstance(lookup(job.metric), OwnMeasure):
        return _REFERENCE_CELLS / _TILES / (cells * job.x.channels)
    orders = 2 if job.symmetric else 1
    return _PYTHON_OPERATIONS / _TILES / (orders * cells * (job.spec.rule.operations + _PYTHON_OPERATIONS_FOR_THE_LOOP))


def _has_pattern(job: Job) -> bool:
    return isinstance(job.spec, TableSpec) and job.spec.rule.ends is not None


def _shortened(job: Job) -> Job:
    """The job on as much of its series as the reference can afford. All keep the same share of their length."""
    x, longest = job.x, job.x.longest
    while longest > 1 and _affordable_pairs(job, longest, math.ceil(x.shortest * longest / x.longest)) < 1:
        longest = int(longest * 0.9)
    if longest == x.longest:
        return job
    beginnings = [x.series(index)[: math.ceil(x.length(index) * longest / x.longest)] for index in range(len(x))]
    return checked_job(beginnings, None, job.metric, {**job.options, "channels_first": False, "dtype": job.dtype})


def _sample(job: Job) -> tuple[np.ndarray, np.ndarray]:
    """Pairs in a few small clusters, spread over the range of lengths."""
    count, random = len(job.x), np.random.default_rng(0)
    order = np.argsort(job.x.lengths, kind="stable")
    per_tile = int(np.clip(_affordable_pairs(job, job.x.longest, job.x.shortest), 1, _MOST_PAIRS_PER_TILE))
    corners = [(0, 0), (0, 1), (1, 1), (0.5, 0.5), (0, 0.5), (0.5, 1)][:_TILES]
    side = min(count, 8)
    pairs = np.concatenate(
        [
            random.integers(side, size=(per_tile, 2)) + (np.array(corner) * (count - side)).astype(int)
            for corner in corners
        ]
    )
    if job.symmetric:  # only the upper triangle is computed
        pairs.sort(axis=1)
    else:  # a directed measure is checked with the longer series on either side
        pairs[::2] = pairs[::2, ::-1].copy()
    pairs = np.unique(pairs, axis=0)
    apart = pairs[pairs[:, 0] != pairs[:, 1]]
    rows, columns = (apart if len(apart) else np.array([[0, count - 1]])).T
    return order[rows], order[columns]


def _expected(job: Job, x: list[np.ndarray], y: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest right answers. They differ only where rounding decides a comparison."""
    import cpu_ref  # on first use, to keep `import gpudist` quick

    options = {name: value for name, value in job.options.items() if name != "device"}
    options |= {"channels_first": False, "dtype": job.dtype}
    if isinstance(measure := lookup(job.metric), OwnMeasure):
        # An engine may exchange the series of a symmetric rule, which can change how it rounds.
        answers = _by_own_rule(job, measure, x + y, y + x) if job.symmetric else _by_own_rule(job, measure, x, y)
        return answers.reshape(-1, len(x)).min(axis=0), answers.reshape(-1, len(x)).max(axis=0)
    if isinstance(job.traced.record, RoutineRecord) and not job.symmetric:
        # It may be fitted on all the series, not only the sample.
        options["references"] = [to_host(job.x.series(index)) for index in range(len(job.x))]
    if not (job.traced.counts and (rounding := job.traced.recurrence.cost.rounding)):
        return (cpu_ref.paired(x, y, job.metric, **options),) * 2
    epsilon = float(options.pop("epsilon"))
    doubt = rounding(epsilon, 1) + (job.x.channels + 16) * np.finfo(job.dtype).eps * epsilon
    lowest, highest = (
        cpu_ref.paired(x, y, job.metric, epsilon=float(threshold), **options)
        for threshold in (epsilon + doubt, max(0, epsilon - doubt))
    )
    return lowest, highest


def _by_own_rule(job: Job, measure: OwnMeasure, X: list[np.ndarray], Y: list[np.ndarray]) -> np.ndarray:
    from cpu_ref import arithmetic, own, windows  # slow to import

    given = checked_options(job.metric, {name: job.options.get(name) for name in measure.defaults})
    rule = own.Rule(measure.cell, measure.defaults | dict(given), measure.finish, measure.leading_gaps)
    window = windows.Window(**{name: job.options.get(name) for name in WINDOW_OPTIONS})
    token = reference_vocabulary.set(arithmetic.Vocabulary(job.dtype))
    try:
        return np.array([own.distance(x, y, rule, window, job.dtype) for x, y in zip(X, Y, strict=True)])
    except TypeError as error:  # It ran on symbols, so it must hold one that was made outside the rule.
        raise TypeError(
            f"crosscheck cannot run {job.metric} on numbers. Call the functions of gpudist.vocabulary only inside the "
            "rule, and make a constant outside it with math, as in math.sqrt(2)."
        ) from error
    finally:
        reference_vocabulary.reset(token)


def _as_a_list(job: Job, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The pairs' distances, computed as `paired` would."""
    results, n, m = np.full(len(rows), np.nan), job.x.lengths[rows], job.x.lengths[columns]
    order, budget = np.lexsort((m, n)), job.engine.budget(job.spec)._replace(most_pairs=_MOST_PAIRS_PER_TILE)

    def work(run: Run) -> None:
        x, y = (job.load(job.x.take(side[order[run.span]])) for side in (rows, columns))
        results[order[run.span]] = to_host(job.engine.paired(job.spec, x, y))

    with job.engine.running():
        job.engine.each(work, split_list(job.engine, job.spec, len(order), n[order], m[order], budget))
    return results


def _in_tiles(job: Job, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The pairs' distances, taken from the tiles of `cdist` that hold them."""
    tiling, results = Tiling(job), np.full(len(rows), np.nan)
    if tiling.x.order is not None:
        position = np.argsort(tiling.x.order)
        rows, columns = position[rows], position[columns]

    def wanted(tile: Tile) -> np.ndarray:
        in_rows = (tile.rows.start <= rows) & (rows < tile.rows.stop)
        return in_rows & (tile.columns.start <= columns) & (columns < tile.columns.stop)

    def work(tile: Tile) -> None:
        inside = wanted(tile)
        values = compute(job, tiling, tile)[rows[inside] - tile.rows.start, columns[inside] - tile.columns.start]
        results[inside] = to_host(values)

    with job.engine.running():
        job.engine.each(work, tiling.tiles(lambda tile: bool(wanted(tile).any())))
    return results


def _tolerance(job: Job) -> float:
    """Each of a path's additions and each channel of a cost may round once, in the engine and in the reference."""
    steps = 0 if job.traced.counts else 2 * job.x.longest + job.x.channels
    return float((steps + 16) * np.finfo(job.dtype).eps)


def _absolute_rounding(job: Job, expected: np.ndarray, x: list[np.ndarray], y: list[np.ndarray]) -> np.ndarray | float:
    """The part of a result's error that does not shrink with the result."""
    record, sizes = job.traced.record, np.where(np.isfinite(expected), abs(expected), 0).astype(np.float64)
    if isinstance(record, RoutineRecord) or expected.min() < 0:  # terms cancel
        error = float(sizes.max()) * _tolerance(job)
    else:
        error = record.cost.rounding(sizes, 2 * job.x.longest) if record.cost.rounding and not record.counts else 0.0
    return error + np.array(list(map(record.rounding, x, y))) if record.rounding else error
