"""The array that a call fills, on the host or on a GPU."""

import math
from collections.abc import Callable
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gpudist.core import ieee, mapped
from gpudist.core.arrays import Array, module_of, move, on_gpu
from gpudist.runtime.job import Job

ALTERNATIVES = "use dtype='float32', pdist for one triangle, knn for the nearest alone, or blocks to keep what you need"

_SMALL_BYTES = 2**27  # not worth asking the system about


class Output:
    def __init__(self, job: Job, shape: tuple[int, ...], out: Any = None) -> None:
        self._job = job
        self.array: Array = _new(job, shape) if out is None else _checked(job, shape, out)
        self.xp = module_of(self.array)

    def deliver(self, results: Array, write: Callable[[Array], None]) -> None:
        """Calls `write` with the results in this array's memory, perhaps later."""
        if self.xp is np:
            self._job.engine.download(results, write)
        else:
            with self.array.device:
                write(ieee.cast(move(results, self.xp), self.array.dtype))


def gigabytes(size: float) -> str:
    return f"{size / 1e9:,.2f} GB"


def input_mapped_from(job: Job, path: str | Path | None) -> str | None:
    """The name of the input that is a view of this file, if one is.

    The job may hold only a copy of a strided view or of a list of views, so what the caller gave is looked at too.
    """
    for series, given in zip((job.x, job.y), job.given, strict=True):
        is_list = isinstance(given, list | tuple) or (isinstance(given, np.ndarray) and given.dtype == object)
        files = mapped.files_of([series.values, *(given if is_list else [given])])
        if any(mapped.is_same_file(file, path) for file in files):
            return series.name
    return None


def refuse_beyond_memory(size: int, cure: str) -> None:
    """Linux grants more memory than it has, and would kill the process hours later, when the result fills it."""
    if size > _SMALL_BYTES and size > (free := _free_memory()):
        raise MemoryError(f"the result needs {gigabytes(size)}, and {gigabytes(free)} of memory is free. {cure}")


def refuse_path_as_out(call: str, out: Any) -> None:
    if isinstance(out, str | PathLike):
        raise TypeError(f"out must be an array for {call}, since only cdist and pdist write files. Use np.save.")


def _free_memory() -> int:
    import psutil

    free: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # a container's limit, if there is one
        return min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return free


def _new(job: Job, shape: tuple[int, ...]) -> Array:
    size, cure = math.prod(shape) * job.dtype.itemsize, f"Pass out='result.npy' to write a file, or {ALTERNATIVES}."
    if job.result_xp is np:
        refuse_beyond_memory(size, cure)
        return np.empty(shape, job.dtype)
    try:
        with job.on_input_gpu():
            return job.result_xp.empty(shape, job.dtype)
    except MemoryError as error:
        raise MemoryError(f"the result needs {gigabytes(size)}, more than the GPU has free. {cure}") from error


def _checked(job: Job, shape: tuple[int, ...], out: Any) -> Array:
    if not (isinstance(out, np.ndarray) or on_gpu(out)):
        raise TypeError(f"out must be a NumPy or CuPy array, or for cdist and pdist a path, not {type(out).__name__}")
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
    if out.dtype.kind != "f" or out.dtype.itemsize < job.dtype.itemsize:
        cure = "; pass dtype='float32' to compute in that" if out.dtype == np.float32 else ""
        raise TypeError(f"out holds {out.dtype}, but the result is {job.dtype}{cure}")
    if not on_gpu(out) and not out.flags.writeable:
        raise ValueError("out is read-only")
    for series in (job.x, job.y):
        if on_gpu(out) == on_gpu(series.values) and module_of(out).may_share_memory(out, series.values):
            raise ValueError(f"out shares memory with {series.name}, which it would overwrite")
    if getattr(out, "mode", None) != "c" and (file := mapped.file_of(out)) and (name := input_mapped_from(job, file)):
        raise ValueError(f"out is mapped from the file that holds {name}; give the result a file of its own")
    return out
