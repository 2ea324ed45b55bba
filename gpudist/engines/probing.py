"""Finds a GPU, or says why there is none to use, and remembers each card that this process has seen."""

import os
import sys
from collections.abc import Callable
from types import ModuleType

from gpudist.engines.base import DeviceError
from gpudist.engines.card import Card
from gpudist.engines.checks import WAY_ON, History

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
