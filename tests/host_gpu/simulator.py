"""Numba's CUDA simulator, made exact, quick, and able to take the stand-in's arrays."""

import ctypes
import ctypes.util
import os
import threading
from importlib.util import find_spec

import numpy as np

from tests.host_gpu.arrays import ndarray, unwrap
from tests.host_gpu.state import card
from tests.host_gpu.streams import get_current_stream

# Each simulated thread is a Python thread, so larger blocks are cut down. Tests may change this.
most_threads = 2


def missing_numba_cuda():
    """Why Numba CUDA kernels cannot run here, or None."""
    return None if find_spec("numba_cuda") else "numba-cuda is not installed"


def install():
    os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
    from numba import cuda
    from numba.cuda import libdevice
    from numba.cuda.simulator import kernel

    # The simulator's libdevice returns None.
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    libdevice.fmaf = _fused(libm.fmaf, ctypes.c_float, np.float32)
    libdevice.fma = _fused(libm.fma, ctypes.c_double, np.float64)
    libdevice.fmul_rn = libdevice.dmul_rn = lambda a, b: a * b
    libdevice.fdiv_rn = libdevice.ddiv_rn = lambda a, b: a / b
    libdevice.fsqrt_rn = libdevice.dsqrt_rn = np.sqrt
    libdevice.fminf = libdevice.fmin = min
    libdevice.fmaxf = libdevice.fmax = max

    cuda.as_cuda_array = _as_cuda_array
    cuda.external_stream = _ExternalStream
    kernel.FakeCUDAKernel.__getitem__ = _configure
    kernel.BlockManager.run = _run_block


def _fused(function, c_type, real):
    function.argtypes, function.restype = [c_type] * 3, c_type
    return lambda a, b, c: real(function(a, b, c))


class _ExternalStream:
    def __init__(self, ptr):
        self.ptr = ptr


class _DeviceView:
    def __init__(self, array):
        self.array = array


def _as_cuda_array(array, sync=True):
    if not isinstance(array, ndarray):
        raise TypeError("*obj* doesn't implement the cuda array interface.")
    return _DeviceView(array)


def _configure(kernel, configuration):
    """Unlike the simulator's own, this checks the launch, and leaves alone memory that is already on the device."""
    blocks, threads, stream, shared_bytes = (*configuration, 0, 0)[:4]
    limits = card.attributes
    assert 1 <= blocks <= limits["MaxGridDimX"]
    assert 1 <= threads <= limits["MaxThreadsPerBlock"]
    assert shared_bytes <= limits["MaxSharedMemoryPerBlock"]

    def launch(*args):
        assert not any(isinstance(arg, np.ndarray) for arg in args), "Numba would copy a host array at each launch"
        if any(isinstance(arg, _DeviceView) for arg in args):
            assert getattr(stream, "ptr", 0) == get_current_stream().ptr, "the kernel is not on CuPy's stream"
        with _one_at_a_time:
            kernel.grid_dim, kernel.block_dim = [blocks], [min(threads, most_threads)]
            kernel.dynshared_size = shared_bytes
            kernel(*(_Memory(unwrap(arg.array)) if isinstance(arg, _DeviceView) else arg for arg in args))
        card.launches.append(kernel.__name__)

    return launch


class _Memory:
    """Hides a NumPy array from the simulator, which would copy it in and out."""

    def __init__(self, values):
        self.values = values


_one_at_a_time = threading.Lock()


def _run_block(manager, block, *args):
    """The simulator's own scheduler polls while it holds the interpreter lock, which costs 5 ms a barrier."""
    from numba.cuda.simulator.kernel import BlockThread

    args = [arg.values if isinstance(arg, _Memory) else getattr(arg, "_item", arg) for arg in args]
    args = [getattr(arg, "_ary", arg) for arg in args]
    points = list(np.ndindex(*manager._block_dim))
    barrier, errors = threading.Barrier(len(points)), []

    def run():
        try:
            with np.errstate(all="ignore"):
                manager._f(*args)
            barrier.wait()  # so that a thread which skips a barrier leaves another waiting, and is found out
        except Exception as error:
            errors.append(error)
            barrier.abort()

    threads = [BlockThread(run, manager, block, point, False) for point in points]
    for thread in threads:
        thread.syncthreads = lambda: barrier.wait(timeout=60)
        thread.start()
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]
