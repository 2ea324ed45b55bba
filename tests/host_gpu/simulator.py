"""Numba's CUDA simulator, made exact, quick and strict, and joined to the stand-in's card and arrays."""

import ctypes
import ctypes.util
import os
import threading
import warnings
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np

from tests.host_gpu.arrays import ndarray, unwrap
from tests.host_gpu.functions import asarray, empty
from tests.host_gpu.memory import POISON
from tests.host_gpu.nvrtc import check_architecture
from tests.host_gpu.runtime import Device, memory_info
from tests.host_gpu.state import card, current
from tests.host_gpu.streams import get_current_stream

# Each simulated thread is a Python thread, so larger blocks are cut down to this. Tests may change it.
most_threads = 2

_one_at_a_time = threading.Lock()


def missing_numba_cuda():
    """Why Numba CUDA kernels cannot run here, or None."""
    return None if find_spec("numba_cuda") else "numba-cuda is not installed"


def install():
    os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
    from numba import cuda
    from numba.cuda import libdevice
    from numba.cuda.simulator.kernel import FakeCUDAKernel

    # The simulator's libdevice returns None.
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    libdevice.fmaf = _fused(libm.fmaf, ctypes.c_float, np.float32)
    libdevice.fma = _fused(libm.fma, ctypes.c_double, np.float64)
    libdevice.fmul_rn = libdevice.dmul_rn = np.multiply
    libdevice.fdiv_rn = libdevice.ddiv_rn = np.divide
    libdevice.fsqrt_rn = libdevice.dsqrt_rn = np.sqrt
    libdevice.floorf = libdevice.floor = np.floor
    libdevice.fminf = libdevice.fmin = min
    libdevice.fmaxf = libdevice.fmax = np.fmax

    cuda.is_available = lambda: card.devices > 0
    cuda.cuda_error = lambda: None if card.devices else "CUDA_ERROR_NO_DEVICE"
    cuda.gpus = _Gpus()
    cuda.current_context = _Context
    cuda.get_current_device = lambda: _Context().device
    cuda.external_stream = lambda ptr: SimpleNamespace(ptr=ptr)
    cuda.as_cuda_array = _DeviceArray
    cuda.to_device = lambda values: _DeviceArray(asarray(values))
    cuda.device_array = lambda shape, dtype: _DeviceArray(empty(shape, dtype))
    FakeCUDAKernel.__getitem__ = _configure


def _fused(function, c_type, real):
    function.argtypes, function.restype = [c_type] * 3, c_type
    return lambda a, b, c: real(function(a, b, c))


class _Gpus:
    def __len__(self):
        return card.devices

    def __getitem__(self, ordinal):
        return Device(range(card.devices)[ordinal])


class _Context:
    def __init__(self):
        attributes = card.attributes
        self.device = SimpleNamespace(
            id=current.device,
            name=card.name,
            compute_capability=card.capability,
            MULTIPROCESSOR_COUNT=attributes["MultiProcessorCount"],
            CLOCK_RATE=attributes["ClockRate"],
            SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO=attributes["SingleToDoublePrecisionPerfRatio"],
        )

    def get_memory_info(self):
        free, total = memory_info()
        return SimpleNamespace(free=free, total=total)


class _DeviceArray:
    def __init__(self, array, sync=True):
        if not isinstance(array, ndarray):
            raise TypeError("*obj* doesn't implement the cuda array interface.")
        self.array = array

    def __len__(self):
        return len(self.array)

    def copy_to_host(self):
        return self.array.get()


def _inside_kernel(argument, stream):
    if isinstance(argument, tuple):
        return tuple(_inside_kernel(part, stream) for part in argument)
    if isinstance(argument, np.ndarray | ndarray):
        raise AssertionError("Numba would copy or synchronize this array at each launch")
    if not isinstance(argument, _DeviceArray):
        return argument
    assert getattr(stream, "ptr", 0) == get_current_stream().ptr, "the kernel is not on CuPy's current stream"
    argument.array._allocation.mark_written()
    return unwrap(argument.array)


def _configure(kernel, configuration):
    from numba.cuda.core.errors import NumbaPerformanceWarning

    blocks, threads, stream, shared_bytes = (*configuration, 0, 0)[:4]
    assert 1 <= blocks <= card.attributes["MaxGridDimX"]
    assert 1 <= threads <= card.attributes["MaxThreadsPerBlock"]
    assert shared_bytes <= card.attributes["MaxSharedMemoryPerBlock"]
    if blocks < 128:
        warnings.warn(NumbaPerformanceWarning(f"Grid size {blocks} will under-utilize the GPU"), stacklevel=2)

    def launch(*args):
        check_architecture()
        args = _inside_kernel(args, stream)
        card.launches.append(kernel.__name__)
        if card.computes:
            with _one_at_a_time:
                _run_grid(kernel.fn, blocks, min(threads, most_threads), shared_bytes, args)

    return launch


def _run_grid(function, blocks, threads, shared_bytes, args):
    """The simulator's own scheduler polls while it holds the interpreter lock, which costs 5 ms a barrier."""
    from numba.cuda.simulator.kernel import _push_kernel_context
    from numba.cuda.simulator.kernelapi import Dim3, FakeCUDAModule, swapped_cuda_module

    module = FakeCUDAModule((blocks, 1, 1), (threads, 1, 1), shared_bytes)
    module.shared._dynshared.view(np.uint8).fill(POISON)
    barrier, errors = threading.Barrier(threads, timeout=60), []

    def run(position):
        thread = threading.current_thread()
        thread.threadIdx, thread.syncthreads = Dim3(position, 0, 0), barrier.wait
        try:
            with np.errstate(all="ignore"):
                for block in range(blocks):
                    thread.blockIdx = Dim3(block, 0, 0)
                    function(*args)
                    barrier.wait()
        except Exception as error:
            errors.append(error)
            barrier.abort()

    workers = [threading.Thread(target=run, args=(position,), daemon=True) for position in range(threads)]
    with _push_kernel_context(module), swapped_cuda_module(function, module):
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    if errors:
        raise errors[0]
