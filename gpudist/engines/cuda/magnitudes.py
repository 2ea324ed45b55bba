"""Runs magnitudes.cu, which checks arrays that are already on a GPU. It is also the trial of a card."""

import numpy as np

from gpudist.core.arrays import Array, module_of
from gpudist.engines.checks import Kernel, WrongResultError
from gpudist.engines.cuda.costs import ceil_div
from gpudist.engines.cuda.launch import launch
from gpudist.engines.cuda.source import THREADS, Variant
from gpudist.engines.gpu import GpuEngine

MOST_BLOCKS = 1024  # fill any card, and leave the host little to finish
LEAST_VALUES_PER_THREAD = 16
TRIAL_VALUES = 5000  # enough for several blocks


def magnitudes(engine: GpuEngine, values: Array) -> tuple[float, float]:
    """The least magnitude that is not 0 (or else 0), and the greatest; NaN counts as above infinity."""
    kernel = _kernel(values.dtype)
    with engine.running():
        if engine.checker.is_new(kernel):
            try_out(engine, values.dtype)
        return engine.checker.run(kernel, kernel.variant, values)


def try_out(engine: GpuEngine, dtype: np.dtype) -> None:
    """Runs the kernel on subnormals. They differ each time, since memory may still hold the last trial's answer."""
    checker, kernel = engine.checker, _kernel(dtype)
    least = int(checker.history.random.integers(1, 2**22))
    values = np.arange(least, least + TRIAL_VALUES, dtype=f"i{dtype.itemsize}").view(dtype)
    found = checker.run(kernel, kernel.variant, engine.xp.asarray(-values))
    checker.submit(kernel, _same, found, (float(values[0]), float(values[-1])))


def _kernel(dtype: np.dtype) -> Kernel:
    return Kernel("magnitudes", Variant("magnitudes", dtype.itemsize), _run)


def _run(variant: Variant, values: Array) -> tuple[float, float]:
    blocks = min(MOST_BLOCKS, ceil_div(values.size, THREADS * LEAST_VALUES_PER_THREAD))
    found = module_of(values).empty((blocks, 2), f"i{values.itemsize}")
    launch(variant, blocks, values, np.int64(values.size), found)
    bits = found.get()
    least, greatest = bits.T
    ends = np.array([least[least != 0].min() if least.any() else 0, greatest.max()], bits.dtype).view(values.dtype)
    return float(ends[0]), float(ends[1])


def _same(found: tuple[float, float], expected: tuple[float, float]) -> bool:
    if found != expected:
        raise WrongResultError(found, expected)
    return True
