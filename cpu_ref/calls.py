"""The public calls. They take the same arguments as gpudist's."""

from collections.abc import Callable, Iterable
from inspect import cleandoc
from itertools import combinations
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike, DTypeLike

from cpu_ref.windows import Window

if TYPE_CHECKING:
    from cpu_ref.job import Job

Collection = Iterable[ArrayLike]  # an array with a series in each row, or a list of series of any lengths
Call = TypeVar("Call", bound=Callable[..., Any])

_SHARED_PARAMETERS = """

A series is (time,) or (time, channels). Give at most one of the three windows, and only to a measure that warps.

metric: the name of one of gpudist's built-in measures.
band: a Sakoe-Chiba window of this radius in points, widened by the difference between the two lengths.
band_fraction: the same, with the radius as a share of the longer length.
itakura: an Itakura parallelogram of this slope.
dtype: the precision that the input is rounded to. By default it is float32 if all the input is, and else float64.
channels_first: whether a series is (channels, time).
**options: the measure's own, such as `epsilon`. gpudist's `device`, `threads` and the like are accepted and ignored.
"""


class Alignment(NamedTuple):
    distance: float
    path: ndarray  # (steps, 2): an index into x and an index into y, or -1 for the partner of a skipped point


class Gradient(NamedTuple):
    distances: ndarray
    x: list[ndarray]  # each shaped like its series, or like its matrix of costs
    y: list[ndarray] | None


class Neighbours(NamedTuple):
    distances: ndarray
    indices: ndarray


class Matches(NamedTuple):
    distances: ndarray
    starts: ndarray
    stops: ndarray
    paths: list[ndarray]


def _describe_shared_parameters(call: Call) -> Call:
    call.__doc__ = cleandoc(call.__doc__ or "") + _SHARED_PARAMETERS
    return call


@_describe_shared_parameters
def distance(
    x: ArrayLike,
    y: ArrayLike,
    metric: str = "dtw",
    *,
    band: int | None = None,
    band_fraction: float | None = None,
    itakura: float | None = None,
    dtype: DTypeLike | None = None,
    channels_first: bool = False,
    **options: Any,
) -> float:
    """The distance between the series x and y."""
    job = _job([x], [y], metric, Window(band, band_fraction, itakura), dtype, channels_first, options)
    return float(job.distance(job.X[0], job.Y[0]))


@_describe_shared_parameters
def align(
    x: ArrayLike,
    y: ArrayLike,
    metric: str = "dtw",
    *,
    band: int | None = None,
    band_fraction: float | None = None,
    itakura: float | None = None,
    dtype: DTypeLike | None = None,
    channels_first: bool = False,
    **options: Any,
) -> Alignment:
    """The distance between the series x and y, and the best path. It needs memory for the whole table."""
    job = _job([x], [y], metric, Window(band, band_fraction, itakura), dtype, channels_first, options)
    total, path = job.alignment(job.X[0], job.Y[0])
    return Alignment(float(total), path)


@_describe_shared_parameters
def align_costs(
    C: ArrayLike | Collection,
    *,
    band: int | None = None,
    band_fraction: float | None = None,
    itakura: float | None = None,
    dtype: DTypeLike | None = None,
    **options: Any,
) -> Alignment | list[Alignment]:
    """The least sum of a path through the matrix of costs C, and that path. A batch of matrices gives a list."""
    rows: Any = np.asarray(C) if hasattr(C, "__array__") else C
    is_batch = np.ndim(rows[0]) == 2
    job = _job(
        rows if is_batch else [rows], None, "dtw", Window(band, band_fraction, itakura), dtype, False, options, True
    )
    found = [Alignment(*job.with_costs(costs).alignment(job.window)) for costs in job.X]
    return found if is_batch else found[0]


@_describe_shared_parameters
def table(
    x: ArrayLike,
    y: ArrayLike | None = None,
    metric: str = "dtw",
    *,
    band: int | None = None,
    band_fraction: float | None = None,
    itakura: float | None = None,
    dtype: DTypeLike | None = None,
    channels_first: bool = False,
    **options: Any,
) -> ndarray:
    """The accumulated table of x and y, before any root or division. Without y, x is a matrix of costs."""
    job = _job(
        [x], None if y is None else [y], metric, Window(band, band_fraction, itakura), dtype, channels_first, options
    )
    return job.with_costs(job.X[0]).table(job.window)[0] if y is None else job.cells(job.X[0], job.Y[0])


@_describe_shared_parameters
def paired(
    X: Collection,
    Y: Collection,
    metric: str = "dtw",
    *,
    out: ndarray | None = None,
    band: int | None = None,
    band_fraction: float | None = None,
    itakura: float | None = None,
    dtype: DTypeLike | None = None,
    channels_first: bool = False,
    **options: Any,
) -> ndarray:
    """The distance of X[i] from Y[i] for each i, written into `out` if that is given."""
    job = _job(X, Y, metric, Window(band, band_fraction, itakura), dtype, channels_first, options)
    return _into(out, np.array([job.distance(x, y) for x, y in zip(job.X, job.Y, strict=True)]))


@_describe_shared_parameters
def cdist(
    X: Collection,
    Y: Collection | None = None,
    metric: str = "dtw",
    *,
    out: ndarray | None = None,
    band: int | None = None,
    band_fraction: float | None = None,
    itakura: float | None = None,
    dtype: DTypeLike | None = None,
    channels_first: bool = False,
    **options: Any,
) -> ndarray:
    """The distance of each series in X from each in Y, which defaults to X, written into `out` if that is given."""
    job = _job(X, Y, metric, Window(band, band_fraction, itakura), dtype, channels_first, options)
    return _into(out, job.matrix())


@_describe_shared_parameters
def pdist(
    X: Collection,
    metric: str = "dtw",
    *,
    out: ndarray | None = None,
    band: int | None = None,
    band_fraction: float | None = None,
    itakura: float | None = None,
    dtype: DTypeLike | None = None,
    channels_first: bool = False,
    **options: Any,
) -> ndarray:
    """The distances within X in SciPy's condensed order, written into `out` if that is given."""
    job = _job(X, None, metric, Window(band, band_fraction, itakura), dtype, channels_first, options)
    if not job.symmetric:
        raise ValueError(f"pdist needs a symmetric measure, and {metric} is directed")
    return _into(out, np.array([job.distance(x, y) for x, y in combinations(job.X, 2)]))


@_describe_shared_parameters
def knn(
    X: Collection,
    Y: Collection | None = None,
    metric: str = "dtw",
    *,
    k: int = 1,
    band: int | None = None,
    band_fraction: float | None = None,
    itakura: float | None = None,
    dtype: DTypeLike | None = None,
    channels_first: bool = False,
    **options: Any,
) -> Neighbours:
    """The distances and indices of each X[i]'s k nearest series in Y, or without Y, among the others in X.

    Distances that round to the same value in the working dtype tie, and the lowest index wins.
    """
    job = _job(X, Y, metric, Window(band, band_fraction, itakura), dtype, channels_first, options)
    candidates = len(job.Y) - (Y is None)
    if not 1 <= k <= candidates:
        raise ValueError(f"k must be from 1 to the {candidates} candidates, not {k}")
    matrix = job.matrix()
    order = np.argsort(matrix.astype(job.dtype), axis=1, kind="stable")
    if Y is None:
        order = np.array([row[row != query] for query, row in enumerate(order)])
    indices = order[:, :k].astype(np.int64)
    return Neighbours(np.take_along_axis(matrix, indices, axis=1), indices)


@_describe_shared_parameters
def gradient(
    X: Collection,
    Y: Collection | None = None,
    metric: str = "soft_dtw",
    *,
    band: int | None = None,
    band_fraction: float | None = None,
    itakura: float | None = None,
    dtype: DTypeLike | None = None,
    channels_first: bool = False,
    **options: Any,
) -> Gradient:
    """The distance of X[i] from Y[i] and its gradients in both. Without Y, X holds matrices of costs."""
    X, Y = list(X), None if Y is None else list(Y)
    job = _job(X, Y, metric, Window(band, band_fraction, itakura), dtype, channels_first, options, Y is None)
    if Y is None:
        distances, visits = zip(*map(job.gradient_in_costs, job.X), strict=True)
        return Gradient(np.array(distances), list(visits), None)

    def shaped(points: ndarray, like: ArrayLike) -> ndarray:
        return (points.T if channels_first else points).reshape(np.shape(like))

    distances, by_x, by_y = zip(*(job.gradient(x, y) for x, y in zip(job.X, job.Y, strict=True)), strict=True)
    return Gradient(np.array(distances), list(map(shaped, by_x, X)), list(map(shaped, by_y, Y)))


@_describe_shared_parameters
def search(
    query: ArrayLike,
    series: ArrayLike,
    metric: str = "dtw",
    *,
    any_length: bool,
    k: int | None = None,
    radius: float | None = None,
    dtype: DTypeLike | None = None,
    channels_first: bool = False,
    **options: Any,
) -> Matches:
    """The k best matches of one query in a series, or those within the radius, that share no point and hold no NaN.

    It needs any_length=True, takes no window, and always gives the paths.
    """
    from cpu_ref import subsequences
    from cpu_ref.job import MEASURES

    if not any_length or metric not in ("dtw", "adtw"):
        raise ValueError("the reference searches only with any_length=True, under dtw or adtw")
    job = _job([query], [series], metric, Window(None, None, None), dtype, channels_first, options)
    recurrence = MEASURES[metric](job.X[0], job.Y[0], job.dtype, **job.options)
    count, reach = k or (1 if radius is None else inf), inf if radius is None else radius
    found = subsequences.best_matches(recurrence, np.isnan(job.Y[0]).any(axis=1), count, reach)
    return Matches(
        np.array([recurrence.finish(match.total) for match in found]),
        np.array([match.start for match in found], np.int64),
        np.array([match.stop for match in found], np.int64),
        [subsequences.path_of(recurrence, match) for match in found],
    )


def _job(*arguments: Any) -> "Job":
    from cpu_ref.job import Job  # It imports Numba, which is slow, so that waits for the first call.

    return Job(*arguments)


def _into(out: ndarray | None, result: ndarray) -> ndarray:
    if out is None:
        return result
    if out.shape != result.shape:
        raise ValueError(f"out must have shape {result.shape}, not {out.shape}")
    out[...] = result
    return out
