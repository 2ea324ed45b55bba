"""Two ways to feed the general kernel: from CuPy's arrays, and from NumPy's where there is no CuPy."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np

from gpudist.core.arrays import Array
from gpudist.engines.base import Batch, DeviceError, Engine, Table, Task, TileBudget
from gpudist.engines.gpu import INSTALL_HINT, Card, CupyEngine, check_ordinal, tile_budget

# Instruction slots that a cell takes beside its arithmetic: loads, indices, barriers and idle lanes.
CELL_OVERHEAD = 60


def numba_cuda_engine(ordinal: int | None = None) -> Engine:
    """The engine on CuPy's arrays where CuPy works, and otherwise the one that needs no CuPy."""
    try:
        return NumbaCudaEngine(ordinal)
    except DeviceError as with_cupy:
        try:
            return StandaloneEngine(ordinal)
        except DeviceError as without_cupy:
            # Where CuPy loads, its diagnosis is the more exact.
            raise (with_cupy if sys.modules.get("cupy") else without_cupy) from None


def _load_numba_cuda() -> Any:
    # Without this package, `numba.cuda` would be the deprecated target that is built into Numba.
    if find_spec("numba_cuda") is None:
        raise DeviceError(f"numba-cuda is not installed. {INSTALL_HINT}")
    try:
        from gpudist.engines.numba_cuda.library import cuda
    except ImportError as error:
        raise DeviceError(f"numba-cuda does not load ({error}). {INSTALL_HINT}") from error
    if not cuda.is_available():
        if error_of_driver := cuda.cuda_error():
            cause = " ".join(str(error_of_driver).split())
            raise DeviceError(f"Numba CUDA found no GPU with a working NVIDIA driver. Check nvidia-smi. ({cause})")
        raise DeviceError(f"Numba CUDA cannot load NVVM, which compiles its kernels. {INSTALL_HINT}")
    return cuda


def _rate(card: Card, table: Table) -> float:
    operations = table.rule.operations
    seconds_per_cell = CELL_OVERHEAD / card.peak_rate(np.float32) + operations / card.peak_rate(table.parameters.dtype)
    return operations / seconds_per_cell


class NumbaCudaEngine(CupyEngine):
    """`cross` and `paired` also work inside the `running` of another CupyEngine on the same device."""

    name = "numba-cuda"

    def __init__(self, ordinal: int | None = None) -> None:
        super().__init__(ordinal)
        self._cuda = _load_numba_cuda()

    def rate(self, table: Table) -> float:
        return _rate(self.card, table)

    def cross(self, table: Table, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        return self._tile(table, x, y, paired=False).reshape(x.size, y.size)

    def paired(self, table: Table, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        return self._tile(table, x, y, paired=True)

    def _tile(self, table: Table, x: Batch, y: Batch, *, paired: bool) -> Array:
        from gpudist.engines.numba_cuda.launch import launch

        dtype = table.parameters.dtype
        out = self.xp.empty(x.size if paired else x.size * y.size, dtype)
        with self._cuda.gpus[self.ordinal]:
            launch(
                self,
                table,
                self._view_batch(x),
                self._view_batch(y),
                self._view(out),
                paired=paired,
                stream=self._cuda.external_stream(self.xp.cuda.get_current_stream().ptr),
                allocate=lambda size: self._view(self.xp.empty(size, dtype)),
            )
        return out

    def _view(self, array: Array) -> Any:
        # The kernel runs on the stream that made the array, so there is nothing to wait for.
        return self._cuda.as_cuda_array(array.reshape(-1), sync=False)

    def _view_batch(self, batch: Batch) -> Batch:
        view = self._view
        return batch._replace(values=view(batch.values), starts=view(batch.starts), lengths=view(batch.lengths))


class StandaloneEngine(Engine):
    """Keeps series and results on the host, and copies each tile in and out."""

    name = "numba-cuda"
    xp = np

    def __init__(self, ordinal: int | None = None) -> None:
        self._cuda = cuda = _load_numba_cuda()
        try:
            self.ordinal = cuda.get_current_device().id if ordinal is None else ordinal
            check_ordinal(self.ordinal, len(cuda.gpus))
            with self.running():
                self.card = _read_card(cuda.current_context())
        except DeviceError:
            raise
        except Exception as error:  # Numba's and the CUDA bindings' errors share no narrower base
            raise DeviceError(f"Numba CUDA cannot start on the GPU: {error}") from error

    def describe(self) -> str:
        return self.card.describe()

    def rate(self, table: Table) -> float:
        return _rate(self.card, table)

    def budget(self, table: Table) -> TileBudget:
        return tile_budget(self.rate(table), self.free_bytes())

    @contextmanager
    def running(self) -> Iterator[None]:
        with self._cuda.gpus[self.ordinal]:
            yield

    def each(self, work: Callable[[Task], None], tasks: Iterable[Task]) -> None:
        for task in tasks:
            work(task)
            self._cuda.synchronize()  # or a long pair's launches would all be queued, beyond the reach of Ctrl-C

    def cross(self, table: Table, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        return self._tile(table, x, y, paired=False).reshape(x.size, y.size)

    def paired(self, table: Table, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        return self._tile(table, x, y, paired=True)

    def _tile(self, table: Table, x: Batch, y: Batch, *, paired: bool) -> np.ndarray:
        from gpudist.engines.numba_cuda.launch import launch

        def allocate(size: int) -> Any:
            return self._cuda.device_array(size, table.parameters.dtype)

        out = allocate(x.size if paired else x.size * y.size)
        x, y = self._upload(x), self._upload(y)
        launch(self, table, x, y, out, paired=paired, stream=0, allocate=allocate)
        return out.copy_to_host()

    def _upload(self, batch: Batch) -> Batch:
        """Only the tile's own series: `values` may be a whole collection, larger than the card."""
        first, stop = batch.starts.min(), (batch.starts + batch.lengths).max()
        ends = np.cumsum(batch.lengths, dtype=np.int64)
        if stop - first <= ends[-1]:
            values, starts = batch.values[first:stop], batch.starts - first
        else:
            starts = ends - batch.lengths
            values = batch.values[np.arange(ends[-1]) + np.repeat(batch.starts - starts, batch.lengths)]
        upload = self._cuda.to_device
        return batch._replace(values=upload(np.ravel(values)), starts=upload(starts), lengths=upload(batch.lengths))

    def free_bytes(self) -> int:
        with self.running():
            return self._cuda.current_context().get_memory_info().free


def _read_card(context: Any) -> Card:
    device = context.device
    return Card(
        name=device.name,
        capability=tuple(device.compute_capability),
        multiprocessors=device.MULTIPROCESSOR_COUNT,
        kilohertz=device.CLOCK_RATE,
        float64_slowdown=device.SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO,
        memory=context.get_memory_info().total,
    )
