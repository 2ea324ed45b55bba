"""The best matches of a query inside a long series."""

from __future__ import annotations

import math
import threading
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gpudist.core import intake
from gpudist.core.annotations import CollectionLike, SeriesLike
from gpudist.core.arrays import device_of, move
from gpudist.core.collection import Collection
from gpudist.core.scalars import flag, real_number, whole_number
from gpudist.core.values import RANGES, working_dtype
from gpudist.engines.magnitudes import finite_magnitudes
from gpudist.measures.registry import SEARCHABLE
from gpudist.neighbours.cascade import Cascade
from gpudist.preprocessing.normalize import normalized
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import takes_tensors
from gpudist.subsequences.any_length import search_any_length
from gpudist.subsequences.matches import BestMatches, Matches
from gpudist.subsequences.scan import Stretch, WindowScan
from gpudist.subsequences.windows import check_names, long_series, only_gaps, windows_job


@takes_tensors
@takes_options(SEARCHABLE, without=["time_channel"])
def search(
    query: SeriesLike | CollectionLike,
    series: SeriesLike,
    metric: str = "dtw",
    *,
    k: int | None = None,
    radius: float | None = None,
    normalize_windows: bool | None = None,
    any_length: bool = False,
    paths: bool = False,
    **options: Any,
) -> Matches | list[Matches]:
    """The windows of a series, each as long as the query, that are nearest to it and share no point.

    Windows are taken best first, with ties to the lowest start. Those that hold a gap (NaN) are skipped.

    Parameters:
        query: the series to look for, (time,) or (time, channels). A collection of them gives a list of results.
        series: the series to look in, of any length.
        k: the most windows to find. By default it is 1, or with a radius, all that are within it.
        radius: the greatest distance of a match. To limit warping, use `band`.
        normalize_windows: whether the query and each window go through `znormalize`. They do by default.
        any_length: whether a match may be shorter or longer than the query. This is subsequence DTW, under dtw or
            adtw. It compares the values as they are, and takes no window.
        paths: with `any_length`, whether the result has `.paths`, each of indices into the query and the series.

    >>> search([0, 1, 0], [5, 5, 5, 7, 5, 5], band=1)
    Matches(distances=array([0.]), starts=array([2]))
    >>> found = search([1, 3, 2], [5, 1, 3, 3, 3, 2, 6], any_length=True)
    >>> found.starts, found.stops
    (array([1]), array([6]))
    """
    k = whole_number("k", k, least=1) if k is not None else 1 if radius is None else None
    radius = math.inf if radius is None else real_number("radius", radius)
    any_length, paths = flag("any_length", any_length), flag("paths", paths)
    normalize = not any_length if normalize_windows is None else flag("normalize_windows", normalize_windows)
    if any_length and normalize:
        raise ValueError("any_length=True compares the values as they are; normalise the query and the series first")
    if paths and not any_length:
        raise ValueError("paths=True needs any_length=True; for a window's path, pass the window to align")
    check_names("search", ("k", "radius", "normalize_windows", "any_length", "paths"), metric, options)
    series = long_series("series", series, options)
    read = intake.many_series if _is_collection(query, series, options.get("channels_first")) else intake.one_series
    queries = read("query", query, options.get("channels_first"))
    series = intake.matched(queries, series, has_time_channel=False)
    if radius < math.inf:  # It is rounded as in `distances <= radius`.
        dtype = working_dtype(options.get("dtype"), queries, series)
        radius = float(dtype.type(np.clip(radius, -RANGES[dtype].largest, RANGES[dtype].largest)))
    if any_length:
        of_queries = search_any_length(queries, series, metric, options, k=k, radius=radius, paths=paths)
        return of_queries[0] if queries.single else of_queries
    _check_room(queries, series, k if radius == math.inf else None)

    has_gaps, lengths = threading.Event(), queries.lengths
    job = windows_job(
        queries,
        series,
        metric,
        options,
        lengths=lengths,
        pairs=int((series.longest - lengths + 1).sum()),
        normalize=normalize,
        y_magnitudes=partial(finite_magnitudes, on_gap=has_gaps.set),
    )
    if normalize:
        with device_of(queries.values):
            job.x = replace(queries, values=normalized(queries, job.dtype))
    best = [BestMatches(k or series.longest // length, length, job.dtype, radius) for length in lengths.tolist()]
    with job.engine.running():
        scan = partial(WindowScan, Cascade(job, job.greatest), normalize=normalize, has_gaps=has_gaps.is_set())
        scans = [scan(index, each) for index, each in enumerate(best)]
        job.run(Stretch.visit, (stretch for scan in scans for stretch in scan.stretches()))
    for each in scans:
        if not each.saw_a_window:
            raise only_gaps(series, each.length)
    with job.on_input_gpu():
        found: list[Matches] = [Matches(*(move(array, job.result_xp) for array in each.result())) for each in best]
        for matches, length in zip(found, lengths.tolist(), strict=True):
            matches.stops = matches.starts + length
    return found[0] if queries.single else found


def _is_collection(query: Any, series: Collection, channels_first: bool | None) -> bool:
    """Two axes are one query, unless neither a frame's headings nor the series' channels can explain the second."""
    if isinstance(query, Collection):
        return not query.single
    if hasattr(type(query), "columns"):
        return False
    if intake.holds_series_apart(query):
        items = intake.series_apart(query)
        shape: tuple[int, ...] = (len(items), *_shape(items[0])) if items else ()
        if len(shape) == 2 and any(_shape(item) != shape[1:] for item in items):
            return series.channels == 1
    else:
        shape = _shape(query)
    return len(shape) > 2 or (len(shape) == 2 and series.channels == 1 != shape[0 if channels_first else 1])


def _shape(data: Any) -> tuple[int, ...]:
    return tuple(data.shape) if hasattr(data, "shape") else np.shape(data)


def _check_room(queries: Collection, series: Collection, k: int | None) -> None:
    length, points = queries.longest, series.longest
    if length > points:
        query = "the query" if queries.single else queries.describe(int(queries.lengths.argmax()))
        raise ValueError(f"{query} has {length:,} points and the series only {points:,}; are they swapped?")
    if k and k * length > points:
        raise ValueError(
            f"k={k}, but {points:,} points hold only {points // length:,} windows of {length:,} "
            "that share no point. Lower k."
        )
