"""Exact paths, and what to do with one."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import index
from typing import Any, Generic, NamedTuple, overload

import numpy as np

from gpudist.core import frames, intake
from gpudist.core.annotations import CollectionLike, FloatArray, Floats, IntegerArray, Integers, SeriesLike, Tensor
from gpudist.core.arrays import Array, device_of, module_of, move, on_gpu, to_host
from gpudist.core.scalars import one_of, optional_flag
from gpudist.engines.base import Paths, TableSpec
from gpudist.measures.registry import WITH_PATHS
from gpudist.rules.steps import GAP
from gpudist.runtime.checking import checked_job, refuse_metric_as_y
from gpudist.runtime.job import Job
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import takes_tensors
from gpudist.runtime.tiles import PairedTiling, Run

_KERNELS = 6  # the time that a GPU takes to compile for it, in small kernels


class Alignment(NamedTuple, Generic[IntegerArray]):
    """`path` is (steps, 2), int64: an index into x and an index into y, or -1 for the partner of a skipped point."""

    distance: float
    path: IntegerArray


@dataclass(frozen=True, eq=False)
class Alignments(Generic[FloatArray, IntegerArray]):
    """The alignments of many pairs. Index it for one of them; path k is cells[offsets[k] : offsets[k + 1]]."""

    distances: FloatArray
    cells: IntegerArray
    offsets: IntegerArray

    def __len__(self) -> int:
        return len(self.distances)

    def __getitem__(self, pair: int) -> Alignment[IntegerArray]:
        if not -len(self) <= index(pair) < len(self):
            raise IndexError(f"there is no pair {pair} among {len(self)}")
        pair %= len(self)
        with device_of(self.cells):
            path = self.cells[int(self.offsets[pair]) : int(self.offsets[pair + 1])]
            return Alignment(float(self.distances[pair]), path)

    def __iter__(self) -> Iterator[Alignment[IntegerArray]]:
        return (self[pair] for pair in range(len(self)))


@takes_tensors
@takes_options(WITH_PATHS)
def align(x: SeriesLike, y: SeriesLike, metric: str = "dtw", **options: Any) -> Alignment:
    """The distance between two series and the best path, exactly, in memory close to linear.

    >>> distance, path = align([0, 2, 4], [0, 4], root=False)
    >>> distance, path.tolist()
    (4.0, [[0, 0], [1, 0], [2, 1]])
    >>> align([9, 1, 2], [1, 2], "edr", epsilon=0.5).path.tolist()
    [[0, -1], [1, 0], [2, 1]]
    """
    return _alignments(checked_job(x, y, metric, options, single=True, paired=True), metric)[0]


@takes_tensors
@takes_options(WITH_PATHS)
def align_paired(X: CollectionLike, Y: CollectionLike, metric: str = "dtw", **options: Any) -> Alignments:
    """`align` of X[i] with Y[i] for each i.

    Parameters:
        Y: a collection of as many series.

    >>> found = align_paired([[0, 1], [5]], [[0, 1], [5, 7]])
    >>> found.distances, found[1].path.tolist()
    (array([0., 2.]), [[0, 0], [0, 1]])
    """
    refuse_metric_as_y("pdist", Y)
    return _alignments(checked_job(X, Y, metric, options, paired=True, small_kernels=_KERNELS), metric)


def _alignments(job: Job, metric: str) -> Alignments:
    _refuse_pathless(job, metric)
    tiling = PairedTiling(job)
    with job.on_input_gpu():
        collector = _Collector(job)

    def work(run: Run) -> None:
        found = job.engine.paths(
            job.table_spec, *(job.load(side.series.part(run.span)) for side in (tiling.x, tiling.y))
        )
        if not job.engine.stopping:
            job.refuse_overflow(found.distances, lambda: tiling.x.indices(run.span), lambda: tiling.y.indices(run.span))
            _refuse_unreachable(job, found.distances, lambda: tiling.x.indices(run.span))
            with job.on_input_gpu():
                collector.add(run.span.start, Paths(*(move(part, job.result_xp) for part in found)))

    with job.engine.running():
        job.run(work, tiling.runs())
    with job.on_input_gpu():
        paths = collector.paths()
        if tiling.x.order is not None:
            paths = _in_order(paths, job.result_xp.asarray(np.argsort(tiling.x.order)))
        return Alignments(*paths)


class _Collector:
    """Copies each run's paths to the result as soon as the runs before it are there. Any thread may add one.

    Writing short paths takes as long as finding them, so this is done by the workers, while a run is in their cache.
    """

    def __init__(self, job: Job) -> None:
        xp, most_cells = job.result_xp, len(job.x.values) + len(job.y.values)
        self._all = Paths(
            xp.empty(len(job.x), job.dtype), xp.empty((most_cells, 2), np.int64), xp.zeros(len(job.x) + 1, np.int64)
        )
        self._early: dict[int, Paths] = {}
        self._pairs = self._cells = 0  # that have been given their places
        self._lock = threading.Lock()

    def add(self, first_pair: int, run: Paths) -> None:
        placed = []
        with self._lock:
            self._early[first_pair] = run
            while piece := self._early.pop(self._pairs, None):
                placed.append((piece, self._pairs, self._cells))
                self._pairs, self._cells = self._pairs + len(piece.distances), self._cells + len(piece.cells)
        for (distances, cells, offsets), pair, cell in placed:
            self._all.distances[pair : pair + len(distances)] = distances
            self._all.cells[cell : cell + len(cells)] = cells
            self._all.offsets[pair + 1 : pair + len(offsets)] = offsets[1:] + cell

    def paths(self) -> Paths:
        return self._all._replace(cells=self._all.cells[: self._cells])


def _refuse_pathless(job: Job, metric: str) -> None:
    if not isinstance(job.spec, TableSpec) or not job.spec.rule.warps:
        raise ValueError(f"{metric} has no path to give; align takes an elastic measure, such as dtw")
    if not job.spec.rule.offers and not job.spec.rule.ends:
        raise ValueError(f"{metric} has no path: its cell is not a minimum over one step from each neighbour")
    recurrence = job.traced.recurrence
    if recurrence.transform:
        raise ValueError(f"{metric} compares series derived from x and y; derive them first, and align those")
    if recurrence.per_channel and job.x.channels > 1:
        raise ValueError(f"{metric} aligns each channel on a path of its own; pass one channel at a time")


def _refuse_unreachable(job: Job, distances: Array, pairs: Callable[[], np.ndarray]) -> None:
    """`pairs` gives the caller's index of each distance."""
    if job.table_spec.rule.ends and not (finite := np.isfinite(to_host(distances))).all():
        pair = pairs()[finite.argmin()]
        x, y = (f"{side.describe(pair)} ({side.lengths[pair]:,} points)" for side in (job.x, job.y))
        raise ValueError(f"the steps, ends and window allow no path between {x} and {y}")


def _in_order(paths: Paths, order: Array) -> Paths:
    xp = module_of(paths.cells)
    steps = xp.diff(paths.offsets)[order]
    offsets = xp.concatenate([paths.offsets[:1], xp.cumsum(steps)])
    # Each cell's source is one past the last one's, except where a new path starts.
    sources, starts = xp.ones(len(paths.cells), np.int64), paths.offsets[order]
    sources[offsets[:-1]] = starts - xp.concatenate([offsets[:1], (starts + steps - 1)[:-1]])
    return Paths(paths.distances[order], paths.cells.take(xp.cumsum(sources), axis=0), offsets)


@overload
def warp(series: Tensor, path: SeriesLike, *, onto: str = "x", channels_first: bool | None = None) -> Tensor: ...
@overload
def warp(
    series: Floats | Integers | Sequence[float],
    path: SeriesLike,
    *,
    onto: str = "x",
    channels_first: bool | None = None,
) -> Floats: ...
@overload  # It may hold dates.
def warp(
    series: SeriesLike | Sequence[object], path: SeriesLike, *, onto: str = "x", channels_first: bool | None = None
) -> Any: ...
@takes_tensors
def warp(
    series: SeriesLike | Sequence[object] | Tensor,
    path: SeriesLike,
    *,
    onto: str = "x",
    channels_first: bool | None = None,
) -> Array:
    """Puts y on the time axis of x, or with onto="y", x on that of y.

    Each point of the result is the mean of the points of `series` that the path pairs with it, or NaN at a gap.

    Parameters:
        series: the series to move, or any other of its length. Dates and durations give dates and durations, with NaT
            at a gap: a NumPy array, or a pandas DatetimeIndex if they have a time zone.
        path: the `.path` of an alignment.
        onto: "x" or "y", the series whose time axis the result has.
        channels_first: whether `series` and the result are (channels, time).

    >>> warp([10, 20, 40], [[0, 0], [1, 1], [1, 2], [2, 2]])
    array([10., 30., 40.])
    """
    target = "xy".index(one_of("onto", onto, ("x", "y")))
    channels_first = optional_flag("channels_first", channels_first)
    if dates := frames.times_of(series):
        return _warped_dates(*dates, path, target)
    # The path gives the length, so no shape is ambiguous.
    source = intake.one_series("series", series, bool(channels_first)).values
    with device_of(source):
        values = to_host(source)
    times, points, length = _matched_points(path, target, len(values))
    means = np.stack([_means(times, channel[points], length) for channel in values.T], axis=1)
    means = means.astype(np.float32 if values.dtype == np.float32 else np.float64)
    given: Array = series
    if (given.ndim if on_gpu(given) else np.ndim(given)) == 1:
        means = means[:, 0]
    elif channels_first:
        means = means.T
    with device_of(source):
        return move(means, module_of(source))


def _matched_points(path: Any, target: int, count: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The result's index and the series' index of each matched pair, and the result's length."""
    with device_of(path):
        try:
            cells = np.asarray(to_host(path))
        except ValueError:  # ragged, as a whole Alignment is
            cells = np.empty(0)
    if cells.ndim != 2 or cells.shape[1] != 2 or cells.dtype.kind not in "iu" or not cells.size or cells.min() < GAP:
        raise ValueError("path must be a (steps, 2) array of indices, such as align(x, y).path")
    times, points = cells[:, target].astype(np.int64), cells[:, 1 - target].astype(np.int64)
    if points.max() + 1 != count:
        raise ValueError(
            f"series has {count} points, but the path's {'yx'[target]} has {points.max() + 1}. "
            "To warp y pass onto='x', and to warp x pass onto='y'."
        )
    paired = (times != GAP) & (points != GAP)
    return times[paired], points[paired], int(times.max()) + 1


def _means(times: np.ndarray, values: np.ndarray, length: int) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.bincount(times, values, length) / np.bincount(times, minlength=length)


def _warped_dates(dates: np.ndarray, zone: Any, path: Any, target: int) -> Any:
    times, points, length = _matched_points(path, target, len(dates))
    for position in np.flatnonzero(np.isnat(dates))[:1]:
        raise ValueError(f"series at position {position} is NaT")
    # The mean of two days is no whole day, so the unit is a microsecond at most.
    dates = dates.astype(np.promote_types(dates.dtype, f"{dates.dtype.kind}8[us]"))
    # float64 cannot hold a date to the nanosecond, so each mean is taken from one of its own dates.
    result = np.full(length, "NaT", dates.dtype)
    result[times] = dates[points]
    offsets = dates[points] - result[times]
    result += _means(times, offsets.astype(np.float64), length).round().astype(offsets.dtype)
    if zone is None:
        return result
    import pandas as pd

    return pd.DatetimeIndex(result, tz="UTC").tz_convert(zone)
