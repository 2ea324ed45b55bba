"""The one list of measures. It drives dispatch, error messages, the command line and the tests."""

import inspect
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, cast

import numpy as np

from gpudist.core.scalars import one_of
from gpudist.core.window import LOCKSTEP, WINDOW_OPTIONS, Window
from gpudist.measures import elastic, norms, soft, spade, timed, variants
from gpudist.measures.options import OPTIONS, SHARED_OPTIONS
from gpudist.measures.record import Measure, Space
from gpudist.measures.tracing import Traced, trace
from gpudist.rules.patterns import Steps

_WARPING = (elastic.dtw, elastic.edr, elastic.erp, elastic.lcss)
_VARIANTS = (variants.msm, variants.twe, variants.wdtw, variants.adtw, variants.ddtw, variants.frechet)
_SOFT = (soft.soft_dtw, soft.soft_dtw_divergence, soft.gak)
_RIGID = (norms.euclidean, norms.manhattan, norms.chebyshev, norms.minkowski, timed.dissim)
_BUILT_IN = (
    *(Measure(cast(Any, build)) for build in _WARPING),
    Measure(elastic.swale, own_grids=("penalty",)),
    *(Measure(cast(Any, build)) for build in (*_VARIANTS, *_SOFT)),
    *(Measure(build, LOCKSTEP) for build in _RIGID),
    Measure(timed.tquest, LOCKSTEP, own_grids=("threshold",)),
    Measure(spade.spade, Window(), own_grids=("plength", "ascale", "tscale", "slidestep")),
)
BUILT_IN = {measure.name: measure for measure in _BUILT_IN}
METRICS = dict(BUILT_IN)  # `define` adds to it

# The measures that some calls are limited to, for those calls' signatures. A test holds each list to its call.
TAKING_WINDOWS = [name for name, measure in BUILT_IN.items() if measure.window is None]
SOFT = [build.__name__ for build in _SOFT]
DIVERGENCES = ["soft_dtw_divergence", "gak"]
DIVERGENCE_OF = {"soft_dtw_divergence": "soft_dtw"}  # for callers that can compute a series' own term just once
WITH_GRADIENTS = ["dtw", *SOFT]
WITH_PATHS = [name for name in TAKING_WINDOWS if name not in SOFT]
WITH_FASTDTW = ["dtw"]
OF_COST_MATRICES = ["dtw"]  # for paths and tables from given costs
OF_ANY_LENGTH = ["dtw", "adtw"]  # for subsequence search: a cell adds its cost, wherever in the table it lies
SYMMETRIC = [name for name in BUILT_IN if name != "spade"]
AVERAGEABLE = ["dtw", "soft_dtw", "soft_dtw_divergence", "euclidean"]
SEARCHABLE = [name for name in BUILT_IN if name not in ("spade", "tquest")]


class Metric(NamedTuple):
    """What `metrics` says about a measure."""

    summary: str
    options: dict[str, str]  # each with its meaning, the windows included
    defaults: dict[str, Any]  # An option that has none is required. With None, the measure decides.


def metrics() -> dict[str, Metric]:
    """Each value of `metric`, with its summary and options. Measures from `define` are included.

    >>> lcss = metrics()["lcss"]
    >>> list(lcss.options)
    ['epsilon', 'cost', 'band', 'band_fraction', 'itakura']
    >>> lcss.options["epsilon"], "epsilon" in lcss.defaults
    ('points at most this far apart match', False)
    """
    found = {}
    for name, measure in METRICS.items():
        defaults = measure.defaults | dict.fromkeys(() if measure.window else WINDOW_OPTIONS)
        known = {**SHARED_OPTIONS, **(measure.options or OPTIONS)}
        optional = {option: value for option, value in defaults.items() if value is not inspect.Parameter.empty}
        found[name] = Metric(measure.summary, {option: known[option].help for option in defaults}, optional)
    return found


def takers(option: str, among: Iterable[str], show: Callable[[Any], str] = repr) -> str:
    """The measures that take an option, grouped by its default as `show` writes it.

    >>> takers("penalty", ["dtw", "adtw", "swale", "twe"]), takers("epsilon", ["edr"])
    ('adtw, twe (default 1.0); swale (default 8.0)', 'edr (required)')
    """
    by_note: dict[str, list[str]] = {}
    for name in among:
        if option in METRICS[name].defaults:
            default = METRICS[name].defaults[option]
            note = "required" if default is inspect.Parameter.empty else f"default {show(default)}"
            by_note.setdefault("" if default is None else f" ({note})", []).append(name)
    return "; ".join(", ".join(names) + note for note, names in by_note.items())


def lookup(metric: Any) -> Measure:
    return METRICS[one_of("metric", metric, METRICS)]


def checked_options(metric: str, options: Mapping[str, Any]) -> tuple[tuple[str, Hashable], ...]:
    """A measure's own options as plain values. One that is set to None takes its default."""
    known = lookup(metric).options or OPTIONS
    return tuple((name, known[name].check(name, value)) for name, value in options.items() if value is not None)


def configure(metric: str, channels: int, dtype: Any, options: Mapping[str, Any]) -> Traced:
    return _traced(
        lookup(metric), Space(channels, np.dtype(dtype)), checked_options(metric, options) if options else ()
    )


@lru_cache(maxsize=256)
def _traced(measure: Measure, space: Space, checked: tuple[tuple[str, Hashable], ...]) -> Traced:
    options = dict(checked)
    for name, default in measure.defaults.items():
        if default is inspect.Parameter.empty and name not in options:
            meaning = (measure.options or OPTIONS)[name].help
            raise TypeError(f"{measure.name} needs the option {name} ({meaning}); no default suits all data")
    for name, value in checked:
        numbers = value.penalties if isinstance(value, Steps) else value
        if isinstance(numbers, float | tuple) and math.inf > np.abs(numbers).max() > float(np.finfo(space.dtype).max):
            raise OverflowError(f"{name}={value} does not fit {space.dtype}; pass dtype='float64'")
    return trace(measure.build(space, **options), space)
