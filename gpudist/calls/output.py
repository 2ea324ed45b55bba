"""The array that a call fills, on the host or on a GPU."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gpudist.calls.job import Job
from gpudist.core.arrays import Array, module_of, move, on_gpu


class Output:
    def __init__(self, job: Job, shape: tuple[int, ...], out: Any = None) -> None:
        self._job = job
        with job.at_home():
            self.array: Array = job.home.empty(shape, job.dtype) if out is None else _checked(job, shape, out)
        self.xp = module_of(self.array)

    def deliver(self, results: Array, write: Callable[[Array], None]) -> None:
        """Calls `write` with the results in this array's memory, perhaps later."""
        if self.xp is np:
            self._job.engine.download(results, write)
        else:
            with self.array.device:
                write(move(results, self.xp))


def _checked(job: Job, shape: tuple[int, ...], out: Any) -> Array:
    if not (isinstance(out, np.ndarray) or on_gpu(out)):
        raise TypeError(f"out must be a NumPy or CuPy array, not {type(out).__name__}")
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
    return out
