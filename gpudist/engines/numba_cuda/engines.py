"""What the engines on the general kernel share, and the one that feeds it from NumPy's arrays, with no CuPy."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from gpudist.core import spans
from gpudist.core.arrays import Array
from gpudist.engines.base import Batch, DeviceError, Paths, RoutineSpec, Scanned, Spec, TableSpec, Task
from gpudist.engines.card import WARP, Card
from gpudist.engines.checks import Kernel
from gpudist.engines.cpu.searching import HostSearchKernels
from gpudist.engines.gpu import GpuEngine
from gpudist.engines.probing import INSTALL_HINT, check_ordinal, history_of
from gpudist.engines.searching import SearchKernels

# Instruction slots that a cell takes beside its arithmetic: loads, indices, barriers and idle lanes.
CELL_OVERHEAD = 60
COMPILE_SECONDS = 4.0  # in every process, since these kernels are not cached on disk


def load_numba_cuda() -> Any:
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


class GeneralEngine(GpuEngine):
    name = "numba-cuda"

    def rate(self, spec: Spec) -> float:
        operations, peak_rate = spec.rule.operations, self.card.peak_rate
        return operations / (CELL_OVERHEAD / peak_rate(np.float32) + operations / peak_rate(spec.parameters.dtype))

    def pairs_to_fill(self, spec: Spec, n: int, m: int, *, paired: bool) -> float:
        warps = self.card.warps_to_fill(4)  # loads and indices set the pace, whatever the dtype
        return warps * WARP if isinstance(spec, RoutineSpec) else warps

    def compile_seconds(self, spec: Spec) -> float:
        return COMPILE_SECONDS

    def cross(self, spec: Spec, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        return self._compute(spec, x, y, paired=False)

    def paired(self, spec: Spec, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        return self._compute(spec, x, y, paired=True)

    def _compute(self, spec: Spec, x: Batch, y: Batch, *, paired: bool) -> Array:
        from gpudist.engines.numba_cuda.launch import variant_for

        variant = variant_for(self, spec, x, y, paired=paired)

        def run(spec: Spec, x: Batch, y: Batch) -> Array:
            out = self._tile(variant, spec, x, y, paired=paired)
            return out if paired else out.reshape(x.size, y.size)

        kernel = Kernel("Numba CUDA's " + ("routine" if isinstance(spec, RoutineSpec) else "general"), variant, run)
        return self.checker.distances(kernel, spec, x, y, paired=paired, rate=self.rate(spec))

    def scan(self, spec: TableSpec, x: Batch, y: Batch, columns: Array, *, finds_starts: bool = False) -> Scanned:
        from gpudist.engines.numba_cuda import scan

        variant = "scan", spec.rule, spec.parameters.dtype, finds_starts
        kernel = Kernel("Numba CUDA's scan", variant, partial(scan.run, self, self.lent, finds_starts))
        return self.checker.scan(kernel, spec, x, y, columns, finds_starts, rate=self.rate(spec))

    def cost_paths(self, spec: TableSpec, shapes: np.ndarray, costs: Array) -> Paths:
        from gpudist.engines.numba_cuda import cost_paths

        variant = "cost paths", spec.rule, costs.dtype, spec.window.kind == spans.ITAKURA
        kernel = Kernel("Numba CUDA's cost paths", variant, partial(cost_paths.run, self, self.lent))
        return self.checker.cost_paths(kernel, spec, shapes, costs, rate=self.rate(spec))

    def scans_to_fill(self, spec: TableSpec) -> int:
        return self.card.warps_to_fill(4) * WARP

    @abstractmethod
    def lent(self, inputs: list[Array], outputs: list[Array]) -> AbstractContextManager[tuple[list[Any], Any]]:
        """Gives these C-contiguous arrays as flat Numba arrays, and a stream. Writes to the outputs are kept."""

    @abstractmethod
    def _tile(self, variant: Any, spec: Spec, x: Batch, y: Batch, *, paired: bool) -> Array:
        """The results as a flat array."""


class StandaloneEngine(GeneralEngine):
    """Keeps series and results on the host, and copies each tile in and out."""

    xp = np

    def __init__(self, ordinal: int | None = None) -> None:
        self._cuda = cuda = load_numba_cuda()
        try:
            ordinal = cuda.get_current_device().id if ordinal is None else ordinal
            check_ordinal(ordinal, len(cuda.gpus))
            with cuda.gpus[ordinal]:
                super().__init__(history_of(ordinal, lambda: _read_card(cuda.current_context())))
        except DeviceError:
            raise
        except Exception as error:  # Numba's and the CUDA bindings' errors share no narrower base
            raise DeviceError(f"Numba CUDA cannot start on the GPU: {error}") from error

    @contextmanager
    def _on_device(self) -> Iterator[None]:
        with self._cuda.gpus[self.ordinal]:
            yield

    def each(self, work: Callable[[Task], None], tasks: Iterable[Task]) -> None:
        for task in tasks:
            work(task)
            self._cuda.synchronize()  # or a long pair's launches would all be queued, beyond the reach of Ctrl-C

    def _tile(self, variant: Any, spec: Spec, x: Batch, y: Batch, *, paired: bool) -> np.ndarray:
        from gpudist.engines.numba_cuda.launch import launch

        def allocate(size: int) -> Any:
            return self._cuda.device_array(size, spec.parameters.dtype)

        out = allocate(x.size if paired else x.size * y.size)
        x, y = self._upload(x), self._upload(y)
        launch(self, variant, spec, x, y, out, paired=paired, stream=0, allocate=allocate)
        return out.copy_to_host()

    @contextmanager
    def lent(self, inputs: list[Array], outputs: list[Array]) -> Iterator[tuple[list[Any], Any]]:
        copies = [self._cuda.to_device(np.ravel(array)) for array in (*inputs, *outputs)]
        yield copies, 0
        for array, copy in zip(outputs, copies[len(inputs) :], strict=True):
            array[...] = copy.copy_to_host().reshape(array.shape)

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

    def search_kernels(self) -> SearchKernels:
        return HostSearchKernels()

    def free_bytes(self) -> int:
        with self._on_device():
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
