"""Filling missing values."""

from typing import Any

import numpy as np

from gpudist.calls.normalize import each_series
from gpudist.calls.tensors import takes_tensors
from gpudist.core.arrays import Array, module_of, move, to_host
from gpudist.core.collection import Collection
from gpudist.core.values import working_dtype


@takes_tensors
def fill_gaps(X: Any, *, channels_first: bool | None = None) -> Array | list[Array]:
    """A copy in which each run of NaN is a straight line between its neighbours, or at an end, the nearest value.

    X is a collection, or one series of shape (time,), as for `znormalize`. Remove padding first, with `from_padded`.

    >>> fill_gaps([np.nan, 1, np.nan, 3, np.nan])
    array([1., 1., 2., 3., 3.])
    """
    return each_series(filled, X, channels_first)


def filled(series: Collection) -> Array:
    """The collection's `values`, with no gaps."""
    values = to_host(series.values).astype(working_dtype(None, series))
    (points,) = np.nonzero(np.isnan(values).any(axis=1))
    for index in np.unique(np.searchsorted(series.offsets, points, side="right") - 1):
        for number, channel in enumerate(values[series.offsets[index] : series.offsets[index + 1]].T):
            missing = np.isnan(channel)
            if missing.all():
                where = f" in channel {number}" * (series.channels > 1)
                raise ValueError(f"{series.describe(index)} is all NaN{where}, so there is nothing to fill it from")
            channel[missing] = np.interp(np.flatnonzero(missing), np.flatnonzero(~missing), channel[~missing])
    return move(values, module_of(series.values))
