"""The one pass over a call's input, on the device that holds it, which finds NaN and the range of the values."""

import math
from collections.abc import Callable

import numpy as np

from gpudist.core.arrays import Array, frozen, module_of
from gpudist.core.collection import Collection
from gpudist.core.mapped import in_parts
from gpudist.core.values import Magnitudes
from gpudist.engines.cpu.kernels import magnitudes as on_cpu

_BITS: dict[int, np.ndarray] = {4: np.empty(0, np.uint32), 8: np.empty(0, np.uint64)}


def finite_magnitudes(series: Collection, on_gap: Callable[[], None] | None = None) -> Magnitudes:
    """Raises on the first NaN or infinity. With `on_gap`, it calls that for NaN instead, and goes on."""
    if series.values.dtype.kind != "f":
        parts = in_parts(series.values)
        return Magnitudes(1.0, max(max(float(part.max()), -float(part.min())) for _, part in parts))
    least, greatest = math.inf, 0.0
    for start, part in in_parts(series.values):
        low, high = magnitudes(part)
        if on_gap and math.isnan(high):
            on_gap()
            part = module_of(part).where(module_of(part).isnan(part), part.dtype.type(0), part)
            low, high = magnitudes(part)
        if not high < math.inf:
            point, channel = divmod(int(module_of(part).isfinite(part).argmin()), series.channels)
            where = series.describe_point(start + point) + (f", channel {channel}," if series.channels > 1 else "")
            value = float(part[point, channel])
            cure = "; fill gaps with fill_gaps, and drop padding with from_padded" if math.isnan(value) else ""
            raise ValueError(f"{where} is {'NaN' if cure else value}{cure}")
        least, greatest = low if 0 < low < least else least, high if high > greatest else greatest
    return Magnitudes(least, greatest)


def magnitudes(values: Array) -> tuple[float, float]:
    """The least that is not 0, and the greatest, which is NaN if any value is."""
    if isinstance(values, np.ndarray):
        return on_cpu.magnitudes(frozen(values), _BITS[values.itemsize])
    from gpudist.engines.cuda import CudaEngine  # late, so that calls on the CPU load no GPU code
    from gpudist.engines.cuda import magnitudes as on_gpu

    return on_gpu.magnitudes(CudaEngine(values.device.id), values)
