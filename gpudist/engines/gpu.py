"""What the GPU engines share: sizing tiles, pacing launches, and turning failures into errors."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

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
from gpudist.engines.card import WARP
from gpudist.engines.checks import Checker, History
from gpudist.engines.cpu import CpuEngine
from gpudist.engines.probing import cupy_errors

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

# Set while another library's pool serves CuPy's allocations. It gives the unused bytes that this pool holds.
borrowed_pool_bytes: ContextVar[Callable[[], int] | None] = ContextVar("borrowed_pool_bytes", default=None)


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
