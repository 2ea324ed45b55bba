"""Makes a call again on the CPU when the GPU that device="auto" chose has failed."""

import dataclasses
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

from gpudist.core.arrays import Array, module_of, on_gpu
from gpudist.engines.base import DeviceError, GpuFault
from gpudist.engines.choice import avoiding_gpus
from gpudist.engines.probing import cupy_errors, explain

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def survives_gpu_faults(
    call: Callable[Parameters, Result], *, gives_gpu_arrays: bool = True
) -> Callable[Parameters, Result]:
    """The whole call starts over, since a card that fails one check may have been wrong before."""

    @wraps(call)
    def with_fallback(*args: Any, **keywords: Any) -> Any:
        # An iterator could not be read a second time.
        args = tuple([list(value) if hasattr(value, "__next__") else value for value in args])
        keywords = {name: list(value) if hasattr(value, "__next__") else value for name, value in keywords.items()}
        try:
            return call(*args, **keywords)
        except Exception as fault:
            if not isinstance(fault, (GpuFault, *cupy_errors())):
                raise
            reason = str(fault) if isinstance(fault, GpuFault) else explain(fault)
            if (device := keywords.get("device")) not in (None, "auto", "cpu"):
                raise DeviceError(f"device {device!r} cannot be used: {reason}") from fault
        with avoiding_gpus(reason):
            return _on_host(call, args, keywords, gives_gpu_arrays)

    return with_fallback


def _on_host(call: Callable[..., Any], args: tuple[Any, ...], keywords: dict[str, Any], gives_gpu_arrays: bool) -> Any:
    """Arrays that are on the GPU go to the host, and results go back."""
    devices = []

    def download(array: Any) -> Any:
        if not on_gpu(array):
            return array
        devices.append(array.device)
        return plain_download(array)

    copies = {name: map_arrays(download, value) for name, value in keywords.items()}
    result = call(*map_arrays(download, args), **copies)
    if not devices or not gives_gpu_arrays:
        return result
    cupy, out = sys.modules["cupy"], keywords.get("out")
    if out is not None and on_gpu(out):
        with out.device:
            _plain_upload(result, out)
        return out
    with devices[0]:
        return result if out is not None else map_arrays(cupy.asarray, result)


def plain_download(array: Array) -> np.ndarray:
    """A copy on the host. CuPy's `get` would first reorder a strided array with a kernel, which this card may fail."""
    with array.device:
        if array.flags.c_contiguous or not array.size:
            return array.get()
        reaches = [(size - 1) * stride for size, stride in zip(array.shape, array.strides, strict=True)]
        first, size = sum(min(0, reach) for reach in reaches), sum(map(abs, reaches)) + array.itemsize
        memory = module_of(array).ndarray((size,), np.uint8, array.data + first).get()
    return np.ndarray(array.shape, array.dtype, memory, -first, array.strides)


def _plain_upload(values: np.ndarray, out: Array) -> None:
    """Like `plain_download`, it launches no kernel. It makes one copy for each contiguous part of `out`."""
    if out.flags.c_contiguous or out.flags.f_contiguous:
        out.set(values)
        return
    axis = int(np.abs(out.strides).argmax())
    for part, place in zip(values.swapaxes(0, axis), out.swapaxes(0, axis), strict=True):
        _plain_upload(np.asarray(part), place)


def map_arrays(change: Callable[[Any], Any], value: Any) -> Any:
    """The value with each array of numbers changed, also inside lists, tuples and dataclasses."""
    if on_gpu(value) or (isinstance(value, np.ndarray) and value.dtype.kind in "fiub"):
        return change(value)
    if isinstance(value, list):
        return [map_arrays(change, item) for item in value]
    if isinstance(value, tuple):
        rebuilt = tuple.__new__(type(value), (map_arrays(change, item) for item in value))
        for name, attribute in getattr(value, "__dict__", {}).items():
            setattr(rebuilt, name, map_arrays(change, attribute))
        return rebuilt
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        arrays = {
            name: field for name, field in fields.items() if isinstance(field, np.ndarray | list) or on_gpu(field)
        }
        return dataclasses.replace(value, **{name: map_arrays(change, field) for name, field in arrays.items()})
    return value
