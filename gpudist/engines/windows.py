"""Kernels on the windows of a long series, which run on the device that holds its points."""

import numpy as np

from gpudist.core import ieee
from gpudist.core.arrays import Array, frozen, module_of, on_gpu
from gpudist.engines.cpu import windows as on_cpu
from gpudist.engines.sliding import SlidingQuery


def standard_scores(values: Array, starts: Array, length: int) -> Array:
    """The windows of (points, channels) at some int64 starts, z-normalised, as (windows, length, channels) of float64.

    Every device takes these steps, so that a window has the same bits wherever and with whichever others it is formed:

    1. Halve the values, so that no difference overflows, and subtract the first. That is exact at a large offset, and
       gives 0 where the window is flat.
    2. Divide by the largest magnitude, so that no square overflows or vanishes.
    3. Subtract the mean, and divide by the root of the mean square. A sum adds the last half of its terms to the first,
       until one term is left.
    """
    xp = module_of(values)
    values, starts = xp.ascontiguousarray(ieee.cast(values, np.float64)), xp.ascontiguousarray(starts)
    if not on_gpu(values):
        return on_cpu.standard_scores(values, starts, length)
    from gpudist.engines.cuda import CudaEngine, windows  # late, so that calls on the CPU load no GPU code

    return windows.standard_scores(CudaEngine(values.device.id), values, starts, length)


def add_sliding_bounds(query: SlidingQuery, points: Array, limit: float, totals: Array, stop: np.ndarray) -> None:
    """Adds to each window's total a lower bound on the squared DTW of its scores, in one channel.

    The scores that it uses are right to `SCORE_ERROR`. It takes less trouble over a total that is beyond `limit`.
    """
    points = module_of(points).ascontiguousarray(ieee.cast(points, np.float64))
    if not on_gpu(points):
        on_cpu.add_sliding_bounds(query, frozen(points), limit, totals, stop)
        return
    from gpudist.engines.cuda import CudaEngine, windows

    windows.add_sliding_bounds(CudaEngine(points.device.id), query, points, totals)
