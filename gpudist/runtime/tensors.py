"""torch tensors into and out of the public calls, as NumPy or CuPy views. Nothing here imports torch."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial, wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from gpudist.core.arrays import on_gpu
from gpudist.engines.gpu import borrowed_pool_bytes
from gpudist.engines.probing import import_cupy
from gpudist.runtime.fallback import map_arrays, survives_gpu_faults

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_NEVER_TENSORS = frozenset({np.ndarray, str, int, float, bool, type(None)})


def takes_tensors(call: Callable[Parameters, Result], *, gives_tensors: bool = True) -> Callable[Parameters, Result]:
    """Lets any argument be a tensor or a list of them. The arrays in the result are then tensors too.

    Every public call goes through here, so this is also where the CPU takes over from a GPU that fails.
    """
    call = survives_gpu_faults(call, gives_gpu_arrays=gives_tensors)

    @wraps(call)
    def with_tensors(*args: Any, **keywords: Any) -> Any:
        torch = sys.modules.get("torch")
        if not hasattr(torch, "Tensor") or _NEVER_TENSORS.issuperset(map(type, (*args, *keywords.values()))):
            return call(*args, **keywords)
        with ExitStack() as stack:
            exchange = _Exchange(torch, stack)
            arrays = {name: exchange.lend(value, is_output=name == "out") for name, value in keywords.items()}
            result = call(*map(exchange.lend, args), **arrays)
            if "out" in arrays and result is arrays["out"]:
                return keywords["out"]
            return exchange.as_tensors(result) if exchange.used and gives_tensors else result

    with_tensors.__dict__["_gives_tensors"] = gives_tensors  # for the stubs
    return with_tensors


def reads_tensors(call: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """As `takes_tensors`, but the result stays as it is."""
    return takes_tensors(call, gives_tensors=False)


class _ForeignStream(NamedTuple):
    """A torch stream as CuPy takes it. Only recent releases of torch implement the CUDA stream protocol."""

    pointer: int

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.pointer


class _TorchPool(NamedTuple):
    """Serves CuPy's allocations from torch's pool.

    Neither library gives back the memory that it has freed, so with a pool each, a model that fills the card would
    leave none for CuPy, and what CuPy kept would be lost to the model.
    """

    torch: Any
    cupy: Any

    def allocate(self, size: int) -> Any:
        cuda = self.cupy.cuda
        ordinal = cuda.get_device_id()
        try:
            owner = self.torch.empty(size, dtype=self.torch.uint8, device=f"cuda:{ordinal}")
        except self.torch.OutOfMemoryError as error:  # which is no MemoryError, and would count as a fault of the card
            free, total = cuda.Device().mem_info
            raise cuda.memory.OutOfMemoryError(size, total - free) from error
        return cuda.MemoryPointer(cuda.UnownedMemory(owner.data_ptr(), size, owner, ordinal), 0)

    def free_bytes(self, ordinal: int) -> int:
        try:
            counts = self.torch.cuda.memory_stats_as_nested_dict(ordinal)
        except RuntimeError:  # A plugged-in allocator keeps none.
            return 0
        return counts["reserved_bytes"]["all"]["current"] - counts["allocated_bytes"]["all"]["current"]


class _Exchange:
    """Converts one call's tensors. The first one on a GPU sets CuPy's device, stream and pool until the call ends."""

    def __init__(self, torch: Any, stack: ExitStack) -> None:
        self._torch, self._stack = torch, stack
        self._ordinal: int | None = None
        self.used = False

    def lend(self, value: Any, *, is_output: bool = False) -> Any:
        tensor = self._torch.Tensor
        if isinstance(value, list | tuple) and any(issubclass(kind, tensor) for kind in set(map(type, value))):
            return [self.lend(item) for item in value]
        if not isinstance(value, tensor):
            return value
        if value.requires_grad:
            raise ValueError(
                "a tensor requires gradients, which this call would lose without notice. "
                "Use gpudist.torch, whose calls keep them, or pass tensor.detach()."
            )
        if value.layout != self._torch.strided or value.is_nested:
            raise TypeError("sparse and nested tensors are not supported; pass a dense tensor or a list of them")
        if value.device.type not in ("cpu", "cuda"):
            raise TypeError(f"a tensor is on {value.device}, but gpudist runs on CPUs and CUDA; pass tensor.cpu()")
        if value.ndim == 0:
            return value.item()
        if value.dtype == self._torch.bfloat16:  # which NumPy lacks
            if is_output:
                raise TypeError("out holds bfloat16, but results are float32 or float64")
            value = value.double()
        self.used = True
        # DLPack gives pinned memory a device type of its own, and drops the sign of a lazily negated view.
        value = value.resolve_conj().resolve_neg()
        return value.numpy() if value.device.type == "cpu" else self._cupy_on(value.device.index).from_dlpack(value)

    def _cupy_on(self, ordinal: int) -> Any:
        cupy, cuda = import_cupy(), self._torch.cuda
        if self._ordinal is None:
            self._ordinal = ordinal
            self._stack.enter_context(cuda.device(ordinal))  # torch exports only from its current device
            self._stack.enter_context(cupy.cuda.Device(ordinal))
            stream = _ForeignStream(cuda.current_stream(ordinal).cuda_stream)
            self._stack.enter_context(cupy.cuda.Stream.from_external(stream))
            pool = _TorchPool(self._torch, cupy)
            self._stack.enter_context(cupy.cuda.using_allocator(pool.allocate))
            self._stack.callback(borrowed_pool_bytes.reset, borrowed_pool_bytes.set(partial(pool.free_bytes, ordinal)))
        if ordinal != self._ordinal:
            raise ValueError(f"the tensors are on GPUs {self._ordinal} and {ordinal}; copy them to one")
        return cupy

    def as_tensors(self, result: Any) -> Any:
        torch = self._torch
        return map_arrays(lambda array: torch.from_dlpack(array) if on_gpu(array) else torch.from_numpy(array), result)
