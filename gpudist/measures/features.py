"""Features that need a whole series, and checks on whole series. They work on NumPy's arrays and on CuPy's."""

from collections.abc import Callable

import numpy as np

from gpudist.core.arrays import Array, module_of
from gpudist.core.collection import Collection
from gpudist.measures.record import Check

LAST_FLOAT32_POSITION = 2**24


def previous(series: Collection) -> Array:
    """The point before each one. Zeros stand before a series."""
    xp, before = module_of(series.values), module_of(series.values).empty_like(series.values)
    before[1:] = series.values[:-1]
    before[xp.asarray(series.offsets[:-1])] = 0
    return before


def by_position(series: Collection, of_length: Callable[[int], np.ndarray]) -> Array:
    """One feature, which depends only on a point's position and its series' length. The host works it out."""
    xp, dtype = module_of(series.values), series.values.dtype
    if not series.ragged:
        return xp.tile(xp.asarray(of_length(series.longest).astype(dtype)), len(series))[:, None]
    lengths = series.lengths.tolist()
    tables = {length: of_length(length).astype(dtype) for length in set(lengths)}
    return xp.asarray(np.concatenate([tables[length] for length in lengths]))[:, None]


def without_ends(series: Collection, values: Array) -> Collection:
    """`values`, which has a row for each point, less the first and last of each series."""
    inner = np.ones(len(values), bool)
    inner[series.offsets[:-1]] = inner[series.offsets[1:] - 1] = False
    kept = values.take(module_of(values).asarray(np.flatnonzero(inner)), axis=0)
    return Collection.of_lengths(series.name, kept, series.lengths - 2)


def at_least(points: int, metric: str) -> Check:
    def check(x: Collection, y: Collection) -> None:
        for series in (x, y):
            if series.shortest < points:
                short = series.describe(int(series.lengths.argmin()))
                raise ValueError(f"{metric} needs at least {points} points, but {short} has {series.shortest}")

    return check


def of_length(length: int, reason: str) -> Check:
    def check(x: Collection, y: Collection) -> None:
        for series in (x, y):
            if not series.shortest == series.longest == length:
                index = int((series.lengths != length).argmax())
                raise ValueError(f"{series.describe(index)} has {series.length(index)} points, but {reason}")

    return check


def exact_positions(dtype: np.dtype) -> Check:
    def check(x: Collection, y: Collection) -> None:
        if dtype == np.float32 and (longest := max(x.longest, y.longest)) > LAST_FLOAT32_POSITION:
            raise OverflowError(f"float32 cannot tell {longest:,} positions apart; pass dtype='float64'")

    return check
