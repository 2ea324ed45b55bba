"""z-normalisation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, overload

import numpy as np

from gpudist.core import ieee, intake
from gpudist.core.annotations import CollectionLike, Floats, SeriesLike, SupportsArray, Tensor
from gpudist.core.arrays import Array, device_of, module_of, on_gpu
from gpudist.core.collection import Collection
from gpudist.core.scalars import optional_flag
from gpudist.core.values import working_dtype
from gpudist.engines.magnitudes import finite_magnitudes
from gpudist.engines.windows import standard_scores
from gpudist.runtime.tensors import takes_tensors


@overload
def znormalize(X: Tensor, *, channels_first: bool | None = None) -> Tensor: ...
@overload
def znormalize(X: SupportsArray | Sequence[float], *, channels_first: bool | None = None) -> Floats: ...
@overload
def znormalize(X: CollectionLike, *, channels_first: bool | None = None) -> Floats | list[Floats]: ...
@takes_tensors
def znormalize(X: CollectionLike | SeriesLike | Tensor, *, channels_first: bool | None = None) -> Array:
    """Gives each channel of each series a mean of 0 and a standard deviation of 1. A constant one becomes zeros.

    The result has X's shape, and is a list if the lengths differ.

    Parameters:
        X: a collection, or one series of shape (time,). Pass [x] for one series with channels.
        channels_first: whether series with channels are (channels, time).

    >>> znormalize([[1, 3], [2, 2]])
    array([[-1.,  1.],
           [ 0.,  0.]])
    """
    return each_series(checked_and_normalized, X, channels_first)


def checked_and_normalized(series: Collection) -> Array:
    if series.longest == 1 and len(series) > 1:
        raise ValueError(
            f"X reads as {len(series):,} series of one point, which would all become 0. "
            "If it is one series in a column, pass np.ravel(X)"
        )
    finite_magnitudes(series)
    return normalized(series, working_dtype(None, series))


def each_series(change: Callable[[Collection], Array], X: Any, channels_first: bool | None) -> Array | list[Array]:
    """The new `values` that `change` gives for a collection or one flat series, laid out like X."""
    channels_first = optional_flag("channels_first", channels_first)
    X = intake.series_apart(X) if intake.holds_series_apart(X) else X
    axes = _axes(X)
    series = (intake.one_series if axes == 1 else intake.many_series)("X", X, channels_first)
    intake.refuse_keys_as_channels(series)  # The result has no headings that could still tell.

    def laid_out(values: Array) -> Array:
        return values[..., 0] if axes < 3 else values.swapaxes(-1, -2) if channels_first else values

    with device_of(series.values):
        values = change(series)
        if series.ragged:
            return [laid_out(values[start:end]) for start, end in zip(series.offsets, series.offsets[1:], strict=False)]
        regular = laid_out(values.reshape(len(series), series.longest, series.channels))
        return regular[0] if series.single else regular


def _axes(data: Any) -> int:
    if isinstance(data, list) and data:
        return 1 + _axes(data[0])
    return data.ndim if hasattr(data, "ndim") else np.ndim(data)


def normalized(series: Collection, dtype: np.dtype) -> Array:
    """The collection's `values`, normalised."""
    xp, lengths = module_of(series.values), series.lengths
    result = xp.empty(series.values.shape, dtype)
    order = np.argsort(lengths, kind="stable")
    for equals in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        length = int(lengths[equals[0]])
        count = windows_at_a_time(series.values, length)
        for first in range(0, len(equals), count):
            points = xp.asarray(series.offsets[equals[first : first + count], None]) + xp.arange(length)
            result[points] = ieee.cast(scores_of(series.values.take(points, axis=0)), dtype)
    return result


def scores_of(series: Array) -> Array:
    """Normalises (count, time, channels), in float64."""
    count, length, channels = series.shape
    starts = module_of(series).asarray(np.arange(count) * length)
    return standard_scores(series.reshape(count * length, channels), starts, length)


def windows_at_a_time(values: Array, length: int) -> int:
    """Few enough to stay in a CPU's cache, or enough to keep a GPU busy."""
    return max(1, (2**23 if on_gpu(values) else 2**16) // (length * values.shape[1]))
