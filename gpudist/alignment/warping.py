"""Moves a series onto the time axis of another, along a path."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import Any, overload

import numpy as np

from gpudist.core import frames, intake
from gpudist.core.annotations import Floats, Integers, SeriesLike, Tensor
from gpudist.core.arrays import Array, device_of, module_of, move, on_gpu, to_host
from gpudist.core.scalars import one_of, optional_flag
from gpudist.rules.steps import GAP
from gpudist.runtime.tensors import takes_tensors

# The result's index and the series' index of each matched pair, and the result's length.
_Matched = tuple[np.ndarray, np.ndarray, int]


@overload
def warp(
    series: Tensor, path: SeriesLike, *, onto: str = "x", open_end: bool = False, channels_first: bool | None = None
) -> Tensor: ...
@overload
def warp(
    series: Floats | Integers | Sequence[float],
    path: SeriesLike,
    *,
    onto: str = "x",
    open_end: bool = False,
    channels_first: bool | None = None,
) -> Floats: ...
@overload  # It may hold dates.
def warp(
    series: SeriesLike | Sequence[object],
    path: SeriesLike,
    *,
    onto: str = "x",
    open_end: bool = False,
    channels_first: bool | None = None,
) -> Any: ...
@takes_tensors
def warp(
    series: SeriesLike | Sequence[object] | Tensor,
    path: SeriesLike,
    *,
    onto: str = "x",
    open_end: bool = False,
    channels_first: bool | None = None,
) -> Array:
    """Puts y on the time axis of x, or with onto="y", x on that of y.

    Each point of the result is the mean of the points of `series` that the path pairs with it, or NaN at a gap.

    Parameters:
        series: the series to move, or any other of its length. Dates and durations give dates and durations, with NaT
            at a gap: a NumPy array, or a pandas DatetimeIndex if they have a time zone.
        path: the `.path` of an alignment.
        onto: "x" or "y", the series whose time axis the result has.
        open_end: whether the path may stop before the last point of `series`, as under `open_end` or from `search`.
        channels_first: whether `series` and the result are (channels, time).

    >>> warp([10, 20, 40], [[0, 0], [1, 1], [1, 2], [2, 2]])
    array([10., 30., 40.])
    """
    target = "xy".index(one_of("onto", onto, ("x", "y")))
    channels_first = optional_flag("channels_first", channels_first)
    is_open = bool(optional_flag("open_end", open_end))
    if dates := frames.times_of(series):
        return _warped_dates(*dates, *_matched_points(path, target, len(dates[0]), 1, is_open))
    # The path gives the length, so no shape is ambiguous.
    source = intake.one_series("series", series, bool(channels_first)).values
    with device_of(source):
        values = to_host(source)
    matched = _matched_points(path, target, len(values), values.shape[1], is_open)
    columns = zip(values.T, cycle(matched))
    means = np.stack([_means(times, channel[points], length) for channel, (times, points, length) in columns], axis=1)
    means = means.astype(np.float32 if values.dtype == np.float32 else np.float64)
    given: Array = series
    if (given.ndim if on_gpu(given) else np.ndim(given)) == 1:
        means = means[:, 0]
    elif channels_first:
        means = means.T
    with device_of(source):
        return move(means, module_of(source))


def _matched_points(path: Any, target: int, count: int, channels: int, is_open: bool) -> list[_Matched]:
    """`_matched_on` of the path that all channels share, or of each channel's own."""
    with device_of(path):
        try:
            cells = np.asarray(to_host(path))
        except ValueError:  # ragged, as a whole Alignment is
            cells = np.empty(0)
    if cells.shape[1:] not in ((2,), (3,)) or cells.dtype.kind not in "iu" or not cells.size or cells.min() < GAP:
        raise ValueError("path must be a (steps, 2) array of indices, such as align(x, y).path")
    if cells.shape[1] == 2:
        return [_matched_on(cells, target, count, is_open)]
    if not np.array_equal(np.unique(cells[:, 2]), np.arange(channels)):
        raise ValueError(
            f"path must be a (steps, 2) array, or have in a third column each of the series' {channels} channels. "
            "For the path of channel c alone, pass path[path[:, 2] == c, :2]."
        )
    return [_matched_on(cells[cells[:, 2] == channel], target, count, is_open) for channel in range(channels)]


def _matched_on(cells: np.ndarray, target: int, count: int, is_open: bool) -> _Matched:
    times, points = cells[:, target].astype(np.int64), cells[:, 1 - target].astype(np.int64)
    if (reached := points.max() + 1) > count or (reached < count and not is_open):
        raise ValueError(
            f"series has {count} points, but the path's {'yx'[target]} has {reached}. "
            "To warp y pass onto='x', and to warp x pass onto='y'."
            + (" If the path stops before the series does, pass open_end=True." if reached < count else "")
        )
    paired = (times != GAP) & (points != GAP)
    return times[paired], points[paired], int(times.max()) + 1


def _means(times: np.ndarray, values: np.ndarray, length: int) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.bincount(times, values, length) / np.bincount(times, minlength=length)


def _warped_dates(dates: np.ndarray, zone: Any, matched: _Matched) -> Any:
    times, points, length = matched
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
