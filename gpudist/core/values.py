"""The working dtype, and the range of values that it can hold."""

from typing import Any, NamedTuple

import numpy as np

from gpudist.core.arrays import module_of, to_host
from gpudist.core.collection import Collection

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


class Magnitudes(NamedTuple):
    least: float  # of those that are not 0
    greatest: float


class Range(NamedTuple):
    """What a working dtype can hold."""

    largest: float
    smallest: float  # below this, rounding errors are subnormal, so digits are lost
    cure: str


RANGES = {
    info.dtype: Range(float(info.max), float(info.tiny / info.eps), cure)
    for info, cure in (
        (np.finfo(np.float32), "pass dtype='float64' or rescale the data"),
        (np.finfo(np.float64), "rescale the data"),
    )
}


def working_dtype(requested: Any, *collections: Collection) -> np.dtype:
    if requested is None:
        for series in collections:
            if series.values.dtype != FLOAT32:
                return FLOAT64
        return FLOAT32
    try:
        dtype = np.dtype(requested)
    except (TypeError, ValueError, SyntaxError):  # NumPy parses text with commas as Python
        dtype = None
    if dtype is None or dtype not in RANGES:
        raise ValueError(f"dtype must be float32 or float64, not {requested!r}")
    return dtype


def refuse_vanishing(x: Collection, y: Collection, floor: float, dtype: np.dtype) -> None:
    """Raises if some pair lies wholly below `floor` without being all zeros, since its distance would be lost."""
    peaks = {x.name: _peaks(x)}
    if not (peaks[x.name] < floor).any():  # then y, which may be on a disk, need not be read
        return
    peaks[y.name] = _peaks(y)
    for series, other in ((x, y), (y, x)):
        tiny = np.flatnonzero((peaks[series.name] > 0) & (peaks[series.name] < floor))
        if len(tiny) and np.count_nonzero(peaks[other.name] < floor) > (other is series):
            raise ValueError(
                f"{series.describe(tiny[0])} is so small (at most {peaks[series.name][tiny[0]]:.3g}) that its "
                f"distances would underflow {dtype}; {RANGES[dtype].cure}"
            )


def check_costs(costs: Collection, shapes: np.ndarray, dtype: np.dtype) -> float:
    """Raises on a cost that no path can take, and gives the least. Infinity is allowed, and forbids its cell."""
    values = costs.values.ravel()
    if not (least := float(values.min())) > -np.inf:
        place = int((values > -np.inf).argmin())
        index = int(np.searchsorted(costs.offsets, place, side="right")) - 1
        cell = divmod(place - int(costs.offsets[index]), int(shapes[index, 1]))
        matrix = costs.name if costs.single else f"matrix {index} of {costs.name}"
        raise ValueError(f"{matrix} has the cost {float(values[place])} at {cell}")
    if values.dtype.itemsize > dtype.itemsize and values.dtype.kind == "f":
        sizes = abs(values)
        if (largest := float(module_of(values).where(sizes < np.inf, sizes, 0).max())) > RANGES[dtype].largest:
            raise OverflowError(f"costs as large as {largest:.3g} overflow {dtype}; pass dtype='float64'")
    return least


def _peaks(series: Collection) -> np.ndarray:
    flat, starts = to_host(series.values).reshape(-1), series.offsets[:-1] * series.channels
    highest, lowest = (reduce.reduceat(flat, starts).astype(np.float64) for reduce in (np.maximum, np.minimum))
    return np.maximum(highest, -lowest)
