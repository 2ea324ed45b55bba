"""The distance of two short NumPy series, for callers in a loop.

Checking a call takes several times as long as such a pair does. So whatever depends only on the options is checked
once, and a pair that is at all unusual is left to the usual checks, which give every error about the series.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from gpudist.core.collection import Collection
from gpudist.core.limits import MAX_CHANNELS
from gpudist.core.values import RANGES, Magnitudes, working_dtype
from gpudist.engines.base import TableSpec
from gpudist.engines.choice import engine_for_brief_pair
from gpudist.engines.magnitudes import magnitudes
from gpudist.measures import lookup
from gpudist.measures.record import Measure, Recurrence
from gpudist.runtime.checking import are_immutable, check_values, settings_of

_LONGEST = 4096  # points
_ORDINARY = Magnitudes(1e-12, 1e12)  # the range for a pair's greatest magnitude; no square underflows even in float32


def brief_distance(x: Any, y: Any, metric: Any, options: dict[str, Any]) -> float | None:
    """None if the pair needs the usual checks."""
    if not (type(x) is type(y) is np.ndarray and x.dtype is y.dtype and 0 < x.ndim == y.ndim < 3):
        return None
    n, m, channels = len(x), len(y), 1 if x.ndim == 1 else x.shape[1]
    if not (0 < channels <= n <= _LONGEST and channels <= m <= _LONGEST and y.size == m * channels):
        return None
    spec = are_immutable(options) and _spec(lookup(metric), metric, x.dtype, channels, **options)
    if not spec or not (engine := engine_for_brief_pair(options.get("device"), spec, n, m)):
        return None
    x, y = x.ravel().reshape(n, channels), y.ravel().reshape(m, channels)
    x.setflags(False)  # as `frozen` does, but these are views already
    y.setflags(False)
    if not _ORDINARY.least <= magnitudes(x)[1] + magnitudes(y)[1] <= _ORDINARY.greatest:  # also where one is NaN
        return None
    return float(engine.distance_alone(spec, x, y))


@lru_cache(maxsize=256, typed=True)
def _spec(measure: Measure, metric: str, dtype: np.dtype, channels: int, /, **options: Any) -> TableSpec | None:
    """Only for a measure that reads the values as they are, and that takes any pair of ordinary magnitudes."""
    settings = settings_of(measure, metric, **options)
    if dtype not in RANGES or channels > MAX_CHANNELS or settings.progress or settings.channels_first:
        return None
    worst = Collection("x", np.empty((0, channels), dtype), np.zeros(2, np.int64), _LONGEST, _LONGEST)
    if working_dtype(options.get("dtype"), worst) != dtype:
        return None
    traced = settings.configured(metric, channels, dtype, options)
    record = traced.record
    if not isinstance(record, Recurrence) or traced.has_features or record.divergence:
        return None
    if record.check or record.fit or record.cost.check or record.edits:  # The last have a faster kernel.
        return None
    may_overflow = check_values(worst, worst, traced, lambda _: _ORDINARY)[1]
    return None if may_overflow else TableSpec(traced.rule, traced.parameters, settings.window)
