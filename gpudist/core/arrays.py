"""The few things that differ between NumPy and CuPy arrays. Nothing here imports CuPy."""

import sys
from contextlib import AbstractContextManager, nullcontext
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # a NumPy or a CuPy array


def on_gpu(array: object) -> bool:
    cupy = sys.modules.get("cupy")
    return cupy is not None and isinstance(array, cupy.ndarray)


def module_of(array: Array) -> ModuleType:
    return sys.modules["cupy"] if on_gpu(array) else np


def device_of(array: Array) -> AbstractContextManager[Any]:
    """Makes the GPU that holds an array the current one."""
    return array.device if on_gpu(array) else nullcontext()


def to_host(array: Array) -> np.ndarray:
    return array.get() if on_gpu(array) else array


def move(array: Array, xp: ModuleType) -> Array:
    """The array in the memory of `xp`, copied only if it is elsewhere."""
    return to_host(array) if xp is np else xp.asarray(array)


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view. Numba compiles again for read-only arrays, so callers' data is always passed as one."""
    if not array.flags.writeable:
        return array
    view = array.view()
    view.setflags(write=False)
    return view
