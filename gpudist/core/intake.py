"""Turns whatever holds the caller's series into a Collection, or says what is wrong with its shape or type."""

import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

import numpy as np

from gpudist.core import frames, ieee
from gpudist.core.arrays import Array, device_of, frozen, module_of, move, on_gpu
from gpudist.core.collection import Collection
from gpudist.core.columns import matching_order
from gpudist.core.limits import MAX_CHANNELS, MAX_LENGTH

_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))
_UNLABELLED = frames.Axes()


def one_series(name: str, data: Any, channels_first: bool | None, most_points: float = MAX_LENGTH) -> Collection:
    if isinstance(data, Collection):
        return data
    if type(data) is np.ndarray and data.ndim == 1 and data.dtype in _FLOATS and 0 < len(data) <= most_points:
        # The most common input needs no other check, and in a small call every microsecond counts.
        values, n = np.ascontiguousarray(data)[:, None], len(data)
        values.setflags(write=False)
        return Collection(name, values, np.array((0, n), np.int64), n, n, True)
    axes = _UNLABELLED if type(data) in (list, np.ndarray) else frames.axes_of(name, data, channels_first, single=True)
    array = _numbers(name, data)
    if array.ndim not in (1, 2):
        hint = " For collections, use cdist or paired." if array.ndim > 2 else ""
        raise ValueError(f"{name} must be one series, (time,) or (time, channels), not shape {array.shape}.{hint}")
    if isinstance(array, np.ndarray):
        return _from_array(name, array[None], channels_first, axes, single=True, most_points=most_points)
    with array.device:  # CuPy would copy to the current GPU, which need not be the array's.
        return _from_array(name, array[None], channels_first, axes, single=True, most_points=most_points)


def many_series(name: str, data: Any, channels_first: bool | None) -> Collection:
    if isinstance(data, Collection):
        return data
    if holds_series_apart(data):
        items = series_apart(data)
        if not items:
            raise ValueError(f"{name} holds no series")
        if hasattr(items[0], "__len__") and getattr(items[0], "ndim", None) != 0 and not isinstance(items[0], str):
            return _from_list(name, items, channels_first)
        data = items
    axes = _UNLABELLED if type(data) is np.ndarray else frames.axes_of(name, data, channels_first, single=False)
    array = _numbers(name, data)
    if array.ndim == 1 and len(array):
        raise ValueError(
            f"{name} is a single series, where a collection belongs. "
            f"Pass [{name}] for a collection of one, or call distance(x, y) for one pair."
        )
    if array.ndim and not len(array):
        raise ValueError(f"{name} holds no series")
    if array.ndim not in (2, 3):
        raise ValueError(f"{name} must be (n, time), (n, time, channels) or a list of series, not shape {array.shape}")
    with device_of(array):
        return _from_array(name, array, channels_first, axes, single=False)


def one_matrix(name: str, data: Any) -> tuple[Collection, np.ndarray]:
    """`cost_matrices` for a single (n, m) matrix."""
    if not (array := _numbers(name, data)).size:
        raise ValueError(f"{name} is empty: its shape is {array.shape}")
    costs, shapes = cost_matrices(name, array[None])
    return replace(costs, single=True), shapes


def cost_matrices(name: str, data: Any) -> tuple[Collection, np.ndarray]:
    """A batch of matrices, each row by row as one series, and their (n, m) shapes. The values are not checked."""
    wanted = "a batch of matrices of costs, (batch, n, m) or a list of (n, m), that are not empty"
    if not holds_series_apart(data):
        array = _numbers(name, data)
        if array.ndim != 3 or not array.size:
            raise ValueError(f"{name} must be {wanted}, not shape {array.shape}")
        with device_of(array):
            flat = module_of(array).ascontiguousarray(array).reshape(len(array), -1, 1)
        return Collection.of_array(name, flat), np.tile(array.shape[1:], (len(array), 1))
    matrices = [_numbers(f"matrix {index} of {name}", item) for index, item in enumerate(series_apart(data))]
    for index, matrix in enumerate(matrices):
        if matrix.ndim != 2 or not matrix.size:
            raise ValueError(f"{name} must be {wanted}, but item {index} has shape {matrix.shape}")
    if not matrices:
        raise ValueError(f"{name} holds no matrices")
    with device_of(matrices[0]):
        return _joined(name, [matrix.reshape(-1, 1) for matrix in matrices]), np.array(
            [each.shape for each in matrices]
        )


def holds_series_apart(data: Any) -> bool:
    if hasattr(data, "ndim"):
        return data.ndim == 1 and getattr(data.dtype, "kind", None) == "O"
    if hasattr(data, "__array__"):
        return frames.is_list_column(data)
    return isinstance(data, Iterable) and not isinstance(data, str | bytes | Mapping | Set)


def series_apart(data: Any) -> list[Any]:
    """The items of a collection that `holds_series_apart`."""
    if not frames.is_list_column(data):
        return list(data)
    rows = data.to_numpy(zero_copy_only=False) if hasattr(data, "type") else data.to_numpy()
    # A series with channels is a list of lists, which arrives as an array of arrays.
    return [row.tolist() if getattr(row, "dtype", None) == np.dtype(object) else row for row in rows]


def matched(x: Collection, y: Collection, *, has_time_channel: bool) -> Collection:
    """`y`, with its channels matched to those of `x` by their headings."""
    if not has_time_channel:
        refuse_keys_as_channels(x)
        refuse_keys_as_channels(y)
    return with_headings(y, x.name, x.headings)


def with_headings(series: Collection, other: str, headings: Sequence[object] | None) -> Collection:
    """The collection with its channels in the order of the headings that `other` has, if it has the same ones."""
    order = series.headings and headings and matching_order(series.name, series.headings, other, headings)
    if not order:
        return series
    with device_of(series.values):
        values = series.values.take(module_of(series.values).asarray(order), axis=1)
    return replace(series, values=values, headings=tuple(headings or ()))


def refuse_keys_as_channels(series: Collection) -> None:
    """Raises if a DataFrame's column of times, ids or labels would be compared as a channel."""
    if found := frames.first_key_column(series.headings or ()):
        raise ValueError(
            f"column {found[0]!r} of {series.name} is headed like {found[1]}, but would be a channel. Drop it or make "
            "it the index; if it is a channel, pass the frame's to_numpy()"
        )


def _from_array(
    name: str,
    array: Array,
    channels_first: bool | None,
    axes: frames.Axes,
    *,
    single: bool,
    most_points: float = MAX_LENGTH,
) -> Collection:
    if array.ndim == 2:
        array = array[:, :, None]
    elif channels_first:
        array = array.transpose(0, 2, 1)
    if array.size == 0:
        raise ValueError(f"{name if single else f'series 0 of {name}'} is empty")
    _check_size(name, array.shape[1], array.shape[2], axes.time_is_known or channels_first, most_points)
    array = (
        frozen(np.ascontiguousarray(array))
        if isinstance(array, np.ndarray)
        else module_of(array).ascontiguousarray(array)
    )
    series = Collection.of_array(name, array, single=single)
    series.headings = axes.channels
    return series


def _from_list(name: str, items: list[Any], channels_first: bool | None) -> Collection:
    series, headings, time_is_known = [], None, False
    for index, item in enumerate(items):
        array, axes = item, _UNLABELLED
        if type(item) is not np.ndarray or item.dtype not in _FLOATS:
            if type(item) is not list:
                axes = frames.axes_of(f"series {index} of {name}", item, channels_first, single=True)
            array = _numbers(f"series {index} of {name}", item)
        if array.ndim not in (1, 2):
            raise ValueError(f"series {index} of {name} must be (time,) or (time, channels), not shape {array.shape}")
        if array.size == 0:
            raise ValueError(f"series {index} of {name} is empty")
        array = array[:, None] if array.ndim == 1 else array.T if channels_first else array
        if axes.channels:
            headings = headings or axes.channels
            order = matching_order(f"series {index} of {name}", axes.channels, "an earlier series", headings)
            array = array[:, order] if order else array
        time_is_known |= axes.time_is_known
        series.append(array)
        if series[-1].shape[1] != series[0].shape[1]:
            swapped = channels_first is None and len(series[-1]) == len(series[0])
            raise ValueError(
                f"series {index} of {name} has {series[-1].shape[1]} channels, but series 0 has {series[0].shape[1]}"
                + (". For series laid out as (channels, time), pass channels_first=True." if swapped else "")
            )
    _check_size(name, max(map(len, series)), series[0].shape[1], time_is_known or channels_first)
    collection = _joined(name, series)
    collection.headings = headings
    return collection


def _joined(name: str, series: list[Array]) -> Collection:
    lengths = np.fromiter(map(len, series), np.int64, len(series))
    dtype = np.float32 if all(array.dtype == np.float32 for array in series) else np.float64
    xp = module_of(series[0])
    with device_of(series[0]):
        if "cupy" in sys.modules:
            series = [ieee.cast(move(array, xp), dtype) for array in series]
        return Collection.of_lengths(name, xp.ascontiguousarray(xp.concatenate(series, dtype=dtype)), lengths)


def _check_size(
    name: str, longest: int, channels: int, channels_first: bool | None, most_points: float = MAX_LENGTH
) -> None:
    if channels_first is None and channels > longest:
        raise ValueError(
            f"{name} reads as {channels} channels of only {longest} time step{'s' * (longest > 1)}. Pass "
            "channels_first=True if its order is (channels, time), or channels_first=False if this reading is right."
        )
    if longest > most_points:
        raise ValueError(f"{name} has a series of {longest:,} points; the limit is {most_points:,}")
    if channels > MAX_CHANNELS:
        raise ValueError(f"{name} has {channels:,} channels; the limit is {MAX_CHANNELS:,}")


def _numbers(name: str, data: Any) -> Array:
    """An array of float32, float64, integers or booleans. It is the caller's own where that is one already."""
    if type(data) is not np.ndarray and not on_gpu(data):
        data = _foreign_array(name, data)
    if data.dtype in _FLOATS or data.dtype.kind in "iub":
        return data
    if data.dtype.kind == "O":
        return _from_objects(name, data)
    if data.dtype.kind != "f":
        raise TypeError(f"{name} must hold real numbers, not {'text' if data.dtype.kind in 'SUT' else data.dtype}")
    with device_of(data):
        return data.astype(np.float32 if data.dtype.itemsize == 4 else np.float64)


def _foreign_array(name: str, data: Any) -> np.ndarray:
    if type(data) is not list and frames.is_instance(data, "pandas", "DataFrame", "Series"):
        dtypes = set(data.dtypes) if data.ndim == 2 else {data.dtype}
        if all(dtype.kind in "fiub" for dtype in dtypes):
            single = all(dtype.kind == "f" and dtype.itemsize == 4 for dtype in dtypes)
            return data.to_numpy(np.float32 if single else np.float64, na_value=np.nan)
    if _holds_masks(data) and np.ma.is_masked(masked := np.ma.asarray(data)):
        position = ", ".join(map(str, np.argwhere(masked.mask)[0]))
        raise ValueError(f"{name} has a masked value at position {position}; drop it, or fill it with fill_gaps")
    if isinstance(data, str | bytes | Mapping | Set) or not hasattr(data, "__len__"):
        raise TypeError(f"{name} must be an array or a list of numbers, not {type(data).__name__}")
    if hasattr(data, "toarray"):
        raise TypeError(f"{name} is a sparse matrix; pass {name}.toarray()")
    try:
        return np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{name} is not a regular array: its rows differ in length") from error


def _holds_masks(data: Any) -> bool:
    """Whether this is a masked array, or a list with masked arrays for rows, whose masks NumPy would drop."""
    if isinstance(data, list | tuple) and data and hasattr(data[0], "__len__"):
        return any(isinstance(row, np.ma.MaskedArray) for row in data)
    return isinstance(data, np.ma.MaskedArray)


def _from_objects(name: str, objects: np.ndarray) -> np.ndarray:
    numbers = np.empty(objects.shape)
    for position, item in np.ndenumerate(objects):
        if item is not None and (
            isinstance(item, str | complex) or hasattr(item, "__len__") or not hasattr(item, "__float__")
        ):
            where = ", ".join(map(str, position))
            raise TypeError(f"{name} must hold real numbers, but has a {type(item).__name__} at position {where}")
        numbers[position] = item  # None becomes NaN, which is reported like any other
    return numbers
