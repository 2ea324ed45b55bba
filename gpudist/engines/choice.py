"""From the `device` option to an engine."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from gpudist.engines import gpu
from gpudist.engines.base import DeviceError, Engine, Table
from gpudist.engines.cpu import CpuEngine

# What using a GPU costs besides the kernels.
_START_SECONDS = 1.0  # importing CuPy, creating a context and compiling a first kernel
_CALL_SECONDS = 3e-4
_BYTES_PER_SECOND = 8e9  # through the bus and into fresh host memory

CPU_ONLY = "this measure has no GPU kernel, and runs on the CPU alone."


class Demand(NamedTuple):
    """The size of a job, and where its data is."""

    table: Table
    work: float
    pairs: int
    moved_bytes: int
    ordinal: int | None  # the GPU that holds the caller's arrays
    shape: tuple[int, int] = (1, 1)  # of a typical table


class Device(NamedTuple):
    name: str
    usable: bool
    detail: str  # the hardware, or why it cannot be used


def _cuda(ordinal: int | None) -> Engine:
    from gpudist.engines.cuda import CudaEngine

    return CudaEngine(ordinal)


def _numba_cuda(ordinal: int | None) -> Engine:
    from gpudist.engines.numba_cuda import numba_cuda_engine

    return numba_cuda_engine(ordinal)


GPU_ENGINES: dict[str, Callable[[int | None], Engine]] = {"cuda": _cuda, "numba-cuda": _numba_cuda}  # fastest first


def devices() -> list[Device]:
    """Each value of `device`, with its hardware or the reason that it cannot be used."""
    found = [Device("cpu", True, CpuEngine().describe())]
    for name, start in GPU_ENGINES.items():
        try:
            found.append(Device(name, True, start(None).describe()))
        except DeviceError as error:
            found.append(Device(name, False, str(error)))
    return found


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
    if demand.table.rule.cpu_only:
        raise DeviceError(f"device {device!r} cannot be used: {CPU_ONLY}")
    try:
        return GPU_ENGINES[named[1]](ordinal)
    except DeviceError as error:
        raise DeviceError(f"device {device!r} cannot be used: {error}") from error.__cause__


def _fastest(cpu: CpuEngine, demand: Demand) -> Engine:
    if demand.table.rule.cpu_only:
        return cpu
    if demand.ordinal is not None:
        return _cuda(demand.ordinal)
    # A job that the CPU ends before a GPU could begin never imports CuPy.
    cpu_seconds = demand.work / cpu.rate(demand.table)
    overhead = _CALL_SECONDS + demand.moved_bytes / _BYTES_PER_SECOND
    if cpu_seconds <= overhead or cpu_seconds <= (overhead := overhead + _START_SECONDS * (not gpu.started())):
        return cpu
    for start in GPU_ENGINES.values():
        try:
            engine = start(None)
        except DeviceError:
            continue
        rate = engine.rate(demand.table) * engine.filled_share(demand.table, demand.pairs, *demand.shape)
        return engine if overhead + demand.work / rate < cpu_seconds else cpu
    return cpu
