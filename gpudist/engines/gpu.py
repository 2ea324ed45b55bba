"""What the GPU engines share: finding the card, sizing tiles, pacing launches, and turning failures into errors."""

import os
import sys
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import ModuleType

import numpy as np

from gpudist.core.arrays import Array, to_host
from gpudist.engines.base import (
    Batch,
    DeviceError,
    Engine,
    GpuFault,
    Gradients,
    GradientSpec,
    Paths,
    Spec,
    TableSpec,
    TileBudget,
    partial_progress,
)
from gpudist.engines.card import WARP, Card
from gpudist.engines.checks import WAY_ON, Checker, History
from gpudist.engines.cpu import CpuEngine

INSTALL_HINT = (
    'Install gpudist with the extra for your driver\'s CUDA version, which nvidia-smi shows: pip install ".[cuda12]" '
    'or pip install ".[cuda13]" in the project\'s folder.'
)
OLDEST_FOR_CUDA_12 = (5, 0)
OLD_CARD_HINT = (
    'CUDA 12 compiles for it: run pip uninstall cupy-cuda13x and then pip install ".[cuda12]" in the project\'s '
    "folder, even if nvidia-smi shows CUDA 13."
)
FORK_HINT = 'CUDA does not survive a fork: start worker processes with the "spawn" method.'
# By the CUDA runtime's error number.
CAUSES = {
    3: f"CUDA could not start, as happens when a parent process has used it. {FORK_HINT}",
    35: "there is no NVIDIA driver, or it is older than this CuPy needs. Install or update the driver; "
    "a CUDA 12 driver needs the cuda12 extra.",
    100: "the driver found no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES.",
}

SHORTEST_TILE_SECONDS = 0.01  # a tile's launches and bookkeeping take some hundreds of microseconds
LONGEST_TILE_SECONDS = 0.25  # fills the card many times over, and Ctrl-C still feels prompt
MOST_PAIRS = 2**24  # bounds the pinned buffers, which are slow to allocate
MOST_KEPT_PAIRS = 2**26  # a pruned tile takes some hundreds of small launches, whatever its size
MOST_VALUES = 2**28
# To compile one of CuPy's own kernels, or one of ours that has no rule. A reduction by CUB takes as long as 17.
SMALL_KERNEL_SECONDS = 0.1
# Device memory to allow for: results in flight and their ranking; a tile's series and their padded copies.
BYTES_PER_PAIR = 256
BYTES_PER_VALUE = 64

_cards: dict[tuple[int, int], History] = {}  # by process id and ordinal, so that a forked child probes again


def started() -> bool:
    """Whether this process has already paid for importing CuPy and starting CUDA."""
    return any(process == os.getpid() for process, _ in list(_cards))


def failed_cards() -> frozenset[int]:
    return frozenset(history.ordinal for history in list(_cards.values()) if history.fault)


def history_of(ordinal: int, read_card: Callable[[], Card]) -> History:
    key = os.getpid(), ordinal
    return _cards[key] if key in _cards else _cards.setdefault(key, History(read_card(), ordinal))


def check_ordinal(ordinal: int, count: int) -> None:
    if not 0 <= ordinal < count:
        raise DeviceError(f"there is no GPU {ordinal}: this process sees {count}, numbered from 0.")


def import_cupy() -> ModuleType:
    try:
        import cupy
    except ImportError as error:
        cause = "is not installed" if error.name == "cupy" else f"does not load ({str(error).strip()})"
        raise DeviceError(f"CuPy {cause}. {INSTALL_HINT}") from error
    except OSError as error:
        raise DeviceError(f"CuPy cannot start ({error}). Point HOME or CUPY_CACHE_DIR at a writable folder.") from error
    return cupy


def cupy_errors() -> tuple[type[Exception], ...]:
    """What any of CuPy's operations may raise on a card that has failed, or that it cannot compile for."""
    if (cuda := sys.modules.get("cupy.cuda")) is None:
        return ()
    return cuda.runtime.CUDARuntimeError, cuda.driver.CUDADriverError, cuda.compiler.CompileException


def explain(error: Exception) -> str:
    """For one of `cupy_errors` that came before any engine had looked at the card."""
    try:
        probe(import_cupy(), None)
    except DeviceError as cause:
        return str(cause)
    return f"CuPy failed on the GPU: {str(error).rstrip('. ')}. {WAY_ON}"


def probe(cupy: ModuleType, ordinal: int | None) -> History:
    if _cards and not started():
        raise DeviceError(f"a parent of this process has used the GPU. {FORK_HINT}")
    runtime = cupy.cuda.runtime
    try:
        count = runtime.getDeviceCount()
        chosen = runtime.getDevice() if ordinal is None else ordinal
        check_ordinal(chosen, count)
        oldest = _oldest_target(cupy)
        history = history_of(chosen, lambda: _read_card(cupy, chosen))
    except runtime.CUDARuntimeError as error:
        raise DeviceError(f"{CAUSES.get(error.status, 'CUDA could not start.')} ({error})") from error
    if (capability := history.card.capability) < oldest:
        advice = OLD_CARD_HINT if capability >= OLDEST_FOR_CUDA_12 else "No supported CUDA compiles for it."
        raise history.failure(
            "has compute capability {}.{}, and the installed NVRTC compiles only for {}.{} and later. ".format(
                *capability, *oldest
            )
            + advice
        )
    return history


def _oldest_target(cupy: ModuleType) -> tuple[int, int]:
    try:
        return divmod(min(cupy.cuda.nvrtc.getSupportedArchs()), 10)
    except (ImportError, OSError, RuntimeError) as error:
        raise DeviceError(f"CuPy cannot load NVRTC, which compiles the kernels ({error}). {INSTALL_HINT}") from error


def _read_card(cupy: ModuleType, ordinal: int) -> Card:
    with cupy.cuda.Device(ordinal) as device:
        attributes = device.attributes
        return Card(
            name=cupy.cuda.runtime.getDeviceProperties(ordinal)["name"].decode(),
            capability=divmod(int(device.compute_capability), 10),
            multiprocessors=attributes["MultiProcessorCount"],
            kilohertz=attributes["ClockRate"],
            float64_slowdown=attributes["SingleToDoublePrecisionPerfRatio"],
            memory=device.mem_info[1],  # this creates the context, so a card that is full or reserved fails here
        )


class GpuEngine(Engine):
    """An engine on one GPU. It runs every kernel through `checker`."""

    def __init__(self, history: History) -> None:
        self.ordinal, self.card, self.checker = history.ordinal, history.card, Checker(history)
        self.is_required = False  # the caller named it, so the CPU may not take its place

    @abstractmethod
    def free_bytes(self) -> int: ...

    @abstractmethod
    def compile_seconds(self, spec: Spec) -> float:
        """For the kernel that computes such tables."""

    @abstractmethod
    def _on_device(self) -> AbstractContextManager[None]:
        """`running`, without the checks."""

    @property
    def _memory_errors(self) -> tuple[type[Exception], ...]:
        return ()

    def describe(self) -> str:
        return self.card.describe()

    def paths(self, spec: TableSpec, x: Batch, y: Batch) -> Paths:
        """An engine with no kernel for paths leaves them to the CPU, whose bits are the same."""
        return Paths(*map(self.xp.asarray, CpuEngine().paths(spec, x.on_host(), y.on_host())))

    def gradients(self, spec: GradientSpec, shapes: np.ndarray, x: Batch, y: Batch) -> Gradients:
        """Likewise for an engine with no kernel for gradients."""
        return Gradients(*map(self.xp.asarray, CpuEngine().gradients(spec, shapes, x.on_host(), y.on_host())))

    def table(self, spec: TableSpec, x: Array, y: Array) -> Array:
        """One table is too little work for a card, so the CPU fills it."""
        return self.xp.asarray(CpuEngine().table(spec, to_host(x), to_host(y)))

    def approximate_paths(self, spec: TableSpec, x: Batch, y: Batch, method: str, radius: int) -> tuple[Array, Array]:
        raise DeviceError("FastDTW runs only on the CPU")

    def always_check(self) -> None:
        self.checker.always_check()

    def _try_card(self) -> None:
        """Gives the card a small task with a known answer.

        The other checks read the series back from the card. A dead card could give zeros for both the series and the
        distances, and the CPU would agree. An engine that prepares series on the host need not do this.
        """

    def repays_compiling(self, kind: Hashable, seconds: float, saving: float) -> bool:
        """Whether calls of one kind, each with this saving, would by now have repaid the time to compile for them.

        So a loop of short calls moves to the GPU in the end, and the delay costs it at most one more compile time.
        """
        savings = self.checker.history.savings
        savings[kind] = savings.get(kind, 0) + max(0, saving)
        return saving > 0 and savings[kind] >= seconds

    def repays_extra_kernels(self, kind: Hashable, kernels: int, saving: float) -> bool:
        return self.is_required or self.repays_compiling(kind, kernels * SMALL_KERNEL_SECONDS, saving)

    def budget(self, spec: Spec) -> TileBudget:
        rate, free_bytes = self.rate(spec), self.free_bytes()
        return TileBudget(
            least_work=rate * SHORTEST_TILE_SECONDS,
            most_work=rate * LONGEST_TILE_SECONDS,
            most_pairs=max(1, min(MOST_PAIRS, free_bytes // BYTES_PER_PAIR)),
            most_values=max(1, min(MOST_VALUES, free_bytes // BYTES_PER_VALUE)),
            grain=WARP,
            least_pruned_work=rate * SHORTEST_TILE_SECONDS,
            most_kept_pairs=min(MOST_KEPT_PAIRS, free_bytes // BYTES_PER_PAIR),
        )

    @contextmanager
    def running(self) -> Iterator[None]:
        """Raises GpuFault where the CPU may take over from a card that has failed, and otherwise DeviceError."""
        try:
            with self._checked():
                yield
        except GpuFault as fault:
            if self.is_required:
                raise DeviceError(str(fault)) from fault.__cause__
            raise
        except self._memory_errors as error:
            if self.is_required:
                raise
            raise GpuFault(f"GPU {self.ordinal} ({self.card.name}) has too little free memory for this job.") from error

    @contextmanager
    def _checked(self) -> Iterator[None]:
        checker = self.checker
        try:
            with self._on_device():
                if not checker.history.proven:
                    self._try_card()
                    checker.finish()
                yield
                if checker.needs_final_trial:
                    self._try_card()
            checker.finish()
        except cupy_errors() as error:
            after = f" during or after the kernel {checker.last_kernel}" if checker.last_kernel else ""
            raise checker.history.failure(f"failed{after}: {error}") from error
        except Exception:
            checker.finish()  # a wrong result may be what caused this
            raise
        finally:
            checker.close()

    def pace(self, launches: Iterator[float], reported_pairs: int) -> None:
        """Runs one tile's launches, staying open to Ctrl-C. Each yields its fraction of the work, for the bar."""
        report = partial_progress.get() if reported_pairs else lambda pairs: None
        self.each(lambda share: report(share * reported_pairs), launches)
