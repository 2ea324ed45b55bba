"""The one list of measures. It drives dispatch, error messages, the command line and the tests."""

import inspect
import math
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from gpudist.core.scalars import one_of
from gpudist.core.window import LOCKSTEP, Window
from gpudist.measures import elastic, norms, spade, timed
from gpudist.measures.options import OPTIONS
from gpudist.measures.record import Measure, Space
from gpudist.measures.tracing import Traced, trace

_WARPING = (elastic.dtw, elastic.edr, elastic.erp, elastic.lcss, elastic.swale)
_RIGID = (norms.euclidean, norms.manhattan, norms.chebyshev, norms.minkowski, timed.dissim, timed.tquest)
_BUILT_IN = (*map(Measure, _WARPING), *(Measure(build, LOCKSTEP) for build in _RIGID), Measure(spade.spade, Window()))
METRICS = {measure.name: measure for measure in _BUILT_IN}


def lookup(metric: Any) -> Measure:
    return METRICS[one_of("metric", metric, METRICS)]


def configure(metric: str, channels: int, dtype: Any, options: Mapping[str, Any]) -> Traced:
    """Checks the values of a measure's own options and traces it. An option set to None takes its default."""
    checked = tuple((name, OPTIONS[name].check(name, value)) for name, value in options.items() if value is not None)
    return _traced(lookup(metric), Space(channels, np.dtype(dtype)), checked)


@lru_cache(maxsize=256)
def _traced(measure: Measure, space: Space, checked: tuple[tuple[str, Hashable], ...]) -> Traced:
    options = dict(checked)
    for name, default in measure.defaults.items():
        if default is inspect.Parameter.empty and name not in options:
            raise TypeError(f"{measure.name} needs the option {name} ({OPTIONS[name].help}); no default suits all data")
    for name, value in checked:
        if isinstance(value, float | tuple) and math.inf > np.abs(value).max() > float(np.finfo(space.dtype).max):
            raise OverflowError(f"{name}={value} does not fit {space.dtype}; pass dtype='float64'")
    return trace(measure.build(space, **options), space)
