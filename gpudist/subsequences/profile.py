"""Each window's nearest other windows, and the motifs and discords that they show."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Generic, NamedTuple

import numpy as np

from gpudist.core import intake
from gpudist.core.annotations import FloatArray, IntegerArray, SeriesLike
from gpudist.core.arrays import Array, device_of, module_of, move, to_host
from gpudist.core.collection import Collection
from gpudist.core.limits import MAX_LENGTH
from gpudist.core.scalars import flag, whole_number
from gpudist.measures.registry import SEARCHABLE
from gpudist.runtime.job import matrix_pairs
from gpudist.runtime.output import refuse_beyond_memory
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import takes_tensors
from gpudist.subsequences.join import Join
from gpudist.subsequences.matches import Matches, greedy
from gpudist.subsequences.windows import check_names, long_series, only_gaps, windows_job, without_gaps


class _Profile(NamedTuple, Generic[FloatArray, IntegerArray]):
    distances: FloatArray
    indices: IntegerArray


class Profile(_Profile[FloatArray, IntegerArray]):
    """(distances, indices), each (windows, k), nearest first. A missing neighbour has infinity and -1."""

    length: int  # of a window
    of_other: bool  # whether the neighbours are windows of another series

    def motifs(self, count: int = 1) -> Matches[FloatArray, IntegerArray]:
        """The windows that are nearest to their nearest neighbours. No two motifs share a point.

        `starts` and `stops` have two columns: the window, and its neighbour.
        """
        return _extremes(self.distances, self.indices, self.length, count, self.of_other, nearest=True)

    def discords(self, count: int = 1) -> Matches[FloatArray, IntegerArray]:
        """The windows that are farthest from their nearest neighbours, farthest first. No two share a point."""
        return _extremes(self.distances, self.indices, self.length, count, self.of_other, nearest=False)


@takes_tensors
@takes_options(SEARCHABLE, without=["time_channel"])
def profile(
    series: SeriesLike,
    length: int,
    metric: str = "dtw",
    *,
    other: SeriesLike | None = None,
    k: int = 1,
    exclusion: int | None = None,
    normalize_windows: bool = True,
    **options: Any,
) -> Profile:
    """The matrix profile: for each window of a series, the nearest other windows, with ties to the lowest start.

    A window that holds a gap (NaN) has no neighbour, and is none.

    Parameters:
        series: a long series, (time,) or (time, channels).
        length: the points in a window.
        other: the series in which to look for the neighbours. By default it is `series` itself.
        k: how many neighbours to find for each window.
        exclusion: within one series, the least distance from a window's start to its neighbour's. By default it is
            `length`, so that they share no point.
        normalize_windows: whether each window goes through `znormalize`.

    >>> found = profile([0, 1, 3, 9, 0, 1, 3, 2], 3)
    >>> found.motifs().starts.tolist(), found.discords().starts.tolist()
    ([[0, 4]], [3])
    """
    length = whole_number("length", length, least=1, hint="It is the number of points in a window.")
    k, normalize = whole_number("k", k, least=1), flag("normalize_windows", normalize_windows)
    if other is not None and exclusion is not None:
        raise ValueError("exclusion applies within one series; drop it or other")
    exclusion = length if exclusion is None else whole_number("exclusion", exclusion, least=1)
    check_names("profile", ("other", "k", "exclusion", "normalize_windows"), metric, options)
    x = long_series("series", series, options)
    y = intake.matched(x, x if other is None else long_series("other", other, options), has_time_channel=False)
    _check_sizes(x, y, length, k)
    exclusion = min(exclusion, x.longest) if other is None else 0
    x, x_starts = _filled(x, length)
    y, y_starts = (x, x_starts) if other is None else _filled(y, length)

    pairs = len(x_starts) * len(y_starts)
    job = windows_job(x, y, metric, options, lengths=np.array([length]), pairs=pairs, normalize=normalize)
    job.symmetric = other is None and job.spec.rule.symmetric
    job.pairs = matrix_pairs(len(x_starts), len(y_starts), job.symmetric)
    with job.engine.running():
        nearest = Join(job, (x_starts, y_starts), k, exclusion, normalize=normalize).run()
    distances = np.full((len(x.values) - length + 1, k), np.inf, job.dtype)
    indices = np.full(distances.shape, -1, np.int64)
    distances[x_starts], indices[x_starts] = nearest
    with job.on_input_gpu():
        found: Profile = Profile(move(distances, job.result_xp), move(indices, job.result_xp))
    found.length, found.of_other = length, other is not None
    return found


def _check_sizes(x: Collection, y: Collection, length: int, k: int) -> None:
    for side in (x, y):
        if length > side.longest:
            raise ValueError(f"length={length:,}, but {side.name} has only {side.longest:,} points")
        if side.longest > MAX_LENGTH:
            raise ValueError(f"{side.name} has {side.longest:,} points; the limit is {MAX_LENGTH:,}")
    if k > (windows := y.longest - length + 1):
        raise ValueError(f"k={k}, but {y.name} has only {windows:,} windows. Lower k.")
    refuse_beyond_memory(3 * 16 * k * (x.longest - length + 1), "Lower k.")  # the lists, their ranking and the result


def _filled(series: Collection, length: int) -> tuple[Collection, np.ndarray]:
    with device_of(series.values):
        values, starts = without_gaps(series.values, length)
        if not len(starts):
            raise only_gaps(series, length)
        return replace(series, values=values), to_host(starts)


@takes_tensors
def _extremes(
    distances: Array, indices: Array, length: int, count: int, of_other: bool, *, nearest: bool
) -> Matches[Any, Any]:
    count, xp = whole_number("count", count, least=1), module_of(distances)
    with device_of(distances):
        values, neighbours = to_host(distances)[:, 0], to_host(indices)[:, 0]
        (starts,) = np.nonzero(neighbours >= 0)
        starts = starts[np.argsort(values[starts] if nearest else -values[starts], kind="stable")]
        if nearest:
            starts = starts[_disjoint_pairs(starts, neighbours[starts], length, count, of_other)]
            places = np.stack([starts, neighbours[starts]], axis=1)
        else:
            places = starts = starts[greedy(starts, length, count)]
        found: Matches[Any, Any] = Matches(move(values[starts], xp), move(places, xp))
        found.stops = move(places + length, xp)
    return found


def _disjoint_pairs(starts: np.ndarray, neighbours: np.ndarray, length: int, count: int, of_other: bool) -> list[int]:
    """Goes through the pairs, and takes each that shares no point with those taken. Gives their positions."""
    chosen: list[int] = []
    overlapped = np.zeros(max(starts.max(initial=0), neighbours.max(initial=0)) + 1, bool)  # windows, by their starts
    sides = overlapped, overlapped.copy() if of_other else overlapped
    for position, pair in enumerate(zip(starts.tolist(), neighbours.tolist(), strict=True)):
        if not (sides[0][pair[0]] or sides[1][pair[1]]):
            for side, start in zip(sides, pair, strict=True):
                side[max(0, start - length + 1) : start + length] = True
            chosen.append(position)
            if len(chosen) == count:
                break
    return chosen
