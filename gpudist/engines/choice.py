"""From the `device` option to an engine."""

import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from gpudist.core.window import WHOLE_TABLE
from gpudist.engines import probing
from gpudist.engines.base import Batch, DeviceError, Engine, GpuFault, Spec, TableSpec
from gpudist.engines.cpu import CpuEngine
from gpudist.engines.gpu import SMALL_KERNEL_SECONDS, GpuEngine
from gpudist.measures import configure

# What using a GPU costs besides running the kernels.
_START_SECONDS = 0.6  # importing CuPy, creating a context and trying out the card
_CALL_SECONDS = 3e-4
_BYTES_PER_SECOND = 8e9  # through the bus and into fresh host memory
_BRIEF_WORK = 1e7  # any CPU does this much in about the time of _CALL_SECONDS

CPU_ONLY = "this measure has no GPU kernel, and runs on the CPU alone."

_ONE_THREAD = CpuEngine(1)

_avoids_gpus = ContextVar("avoids_gpus", default=False)
_warned_of: set[frozenset[int]] = set()  # the cards that had failed at each warning


class Demand(NamedTuple):
    """The size of a job, and where its data is."""

    spec: Spec
    work: float
    pairs: int
    moved_bytes: int
    ordinal: int | None  # the GPU that holds the caller's arrays
    shape: tuple[int, int] = (1, 1)  # of a typical table
    paired: bool = False
    small_kernels: int = 0  # the kernels that the call would compile on a GPU, besides the one for its tables


class Device(NamedTuple):
    """A value of `device`, as `devices` found it."""

    name: str
    usable: bool
    detail: str  # the hardware, or why it cannot be used


def _cuda(ordinal: int | None) -> GpuEngine:
    from gpudist.engines.cuda import CudaEngine

    return CudaEngine(ordinal)


def numba_cuda_engine(ordinal: int | None = None) -> GpuEngine:
    """The engine on CuPy's arrays where CuPy works, and otherwise the one that needs no CuPy."""
    from gpudist.engines.cuda.general import NumbaCudaEngine
    from gpudist.engines.numba_cuda.engines import StandaloneEngine

    try:
        return NumbaCudaEngine(ordinal)
    except GpuFault:
        raise
    except DeviceError as with_cupy:
        try:
            return StandaloneEngine(ordinal)
        except DeviceError as without_cupy:
            # Where CuPy loads, its diagnosis is the more exact.
            raise (with_cupy if sys.modules.get("cupy") else without_cupy) from None


# Fastest first.
GPU_ENGINES: dict[str, Callable[[int | None], GpuEngine]] = {"cuda": _cuda, "numba-cuda": numba_cuda_engine}


def devices() -> list[Device]:
    """Each value of `device`, with its hardware or the reason that it cannot be used.

    A GPU counts as usable only once a kernel has compiled for it and given the CPU's results.
    """
    return list_devices(_try_out)


def list_devices(trial: Callable[[GpuEngine], None] = lambda engine: None, threads: int | None = None) -> list[Device]:
    found = [Device("cpu", True, CpuEngine(threads).describe())]
    for name, start in GPU_ENGINES.items():
        try:
            trial(engine := start(None))
            found.append(Device(name, True, engine.describe()))
        except (DeviceError, MemoryError) as error:
            found.append(Device(name, False, str(error)))
    return found


def _try_out(engine: GpuEngine) -> None:
    dtw, values = configure("dtw", 1, np.float32, {}), np.random.default_rng(0).random((32, 1), np.float32)
    with engine.running():
        upload = engine.xp.asarray
        series = Batch(upload(values), upload(np.arange(0, 32, 8)), upload(np.full(4, 8, np.int32)), 8, 8)
        engine.always_check()
        engine.cross(TableSpec(dtw.rule, dtw.parameters, WHOLE_TABLE), series.take(slice(2)), series.take(slice(2, 4)))


def choose_engine(device: Any, threads: int | None, demand: Demand) -> Engine:
    if device is None or device == "auto":
        return _fastest(CpuEngine(threads), demand)
    if device == "cpu":
        return CpuEngine(threads)
    named = re.fullmatch(r"(cuda|numba-cuda)(?::([0-9]{1,4}))?", device) if isinstance(device, str) else None
    if not named:
        raise ValueError(f"unknown device {device!r}; choose from auto, cpu, cuda, cuda:N, numba-cuda")
    ordinal = demand.ordinal if named[2] is None else int(named[2])
    if demand.ordinal not in (None, ordinal):
        raise ValueError(f"device={device!r}, but the arrays are on GPU {demand.ordinal}; copy them over first")
    if demand.spec.rule.cpu_only:
        raise DeviceError(f"device {device!r} cannot be used: {CPU_ONLY}")
    try:
        engine = GPU_ENGINES[named[1]](ordinal)
    except DeviceError as error:
        raise DeviceError(f"device {device!r} cannot be used: {error}") from error.__cause__
    engine.is_required = True
    return engine


def engine_for_brief_pair(device: Any, spec: Spec, n: int, m: int) -> CpuEngine | None:
    """The CPU, if `device` allows it and it would finish this pair before a GPU could begin.

    Such a pair needs no threads, no progress bar and no way to stop it, so all calls share one engine.
    """
    allows_cpu = device is None or (type(device) is str and device in ("auto", "cpu"))
    work = spec.window.cells(n, m) * spec.rule.operations
    return _ONE_THREAD if allows_cpu and work <= _BRIEF_WORK else None


def _fastest(cpu: CpuEngine, demand: Demand) -> Engine:
    spec = demand.spec
    if spec.rule.cpu_only or _avoids_gpus.get():
        return cpu
    if demand.ordinal is not None:
        return _holding_the_arrays(demand.ordinal, spec)
    # A job that the CPU finishes before a GPU could begin never imports CuPy.
    cpu_seconds = demand.work / cpu.rate(spec)
    overhead = _CALL_SECONDS + demand.moved_bytes / _BYTES_PER_SECOND
    if cpu_seconds <= overhead or (not probing.started() and cpu_seconds <= overhead + _first_call_seconds(demand)):
        return cpu
    for start in GPU_ENGINES.values():
        try:
            engine = _unless_failed(start(None))
            filled = min(1, demand.pairs / engine.pairs_to_fill(spec, *demand.shape, paired=demand.paired))
            saving = cpu_seconds - overhead - demand.work / (engine.rate(spec) * filled)
            seconds = engine.compile_seconds(spec) + demand.small_kernels * SMALL_KERNEL_SECONDS
        except GpuFault as fault:
            _warn_once(str(fault))
            return cpu
        except DeviceError:
            continue
        kind = spec.rule, spec.parameters.dtype, spec.window.kind, demand.small_kernels
        return engine if engine.repays_compiling(kind, seconds, saving) else cpu
    return cpu


def _first_call_seconds(demand: Demand) -> float:
    return _START_SECONDS + (1 + demand.small_kernels) * SMALL_KERNEL_SECONDS


def _holding_the_arrays(ordinal: int, spec: Spec) -> Engine:
    """Raises GpuFault if that GPU cannot do the job, since the arrays must then move before the CPU can."""
    try:
        engine = _unless_failed(_cuda(ordinal))
        engine.rate(spec)  # which loads whatever the table's kernel needs
    except DeviceError as error:
        raise GpuFault(str(error)) from error
    return engine


def _unless_failed(engine: GpuEngine) -> GpuEngine:
    if fault := engine.checker.history.fault:
        raise GpuFault(fault)
    return engine


@contextmanager
def avoiding_gpus(reason: str) -> Iterator[None]:
    """Inside, device="auto" takes the CPU."""
    _warn_once(reason)
    token = _avoids_gpus.set(True)
    try:
        yield
    finally:
        _avoids_gpus.reset(token)


def _warn_once(reason: str) -> None:
    """Warns once for each set of failed cards, so an earlier warning about memory does not hide a later failure."""
    if (failed := probing.failed_cards()) not in _warned_of:
        _warned_of.add(failed)
        warnings.warn(f"computing on the CPU instead: {reason}", RuntimeWarning, stacklevel=2)
