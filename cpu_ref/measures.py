"""Each measure's options and final step."""

import math
from collections.abc import Callable
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
from numpy import ndarray

from cpu_ref import costs, rigid, tables, variants
from cpu_ref.spade import spade
from cpu_ref.windows import Window


def dtw(x: ndarray, y: ndarray, window: Window, dtype: np.dtype, *, cost: str = "squared", root: bool = True) -> float:
    kind, x, y = under_cost(cost, x, y)
    total = tables.dtw(x, y, *window.columns(len(x), len(y)), *tables.blank_rows(y), kind)
    return math.sqrt(total) if root and cost == "squared" else total


def erp(x: ndarray, y: ndarray, window: Window, dtype: np.dtype, *, cost: str = "euclidean", gap: Any = None) -> float:
    if gap is None and cost == "haversine":
        raise ValueError("erp under the haversine cost needs gap=(latitude, longitude)")
    point = np.full((1, x.shape[1]), 0 if gap is None else gap, dtype).astype(np.float64)
    kind, x, y = under_cost(cost, x, y)
    columns = window.columns(len(x), len(y))
    return tables.erp(x, y, *columns, *tables.blank_rows(y), kind, costs.prepared(kind, point))


def edr(
    x: ndarray,
    y: ndarray,
    window: Window,
    dtype: np.dtype,
    *,
    epsilon: float,
    cost: str | None = None,
    per_length: bool = False,
) -> float:
    kind, x, y = under_cost(cost, x, y)
    columns = window.columns(len(x), len(y))
    count = tables.edits(x, y, *columns, *tables.blank_rows(y), kind, *match_threshold(epsilon, dtype), 1.0)
    return count / max(len(x), len(y)) if per_length else count


def lcss(x: ndarray, y: ndarray, window: Window, dtype: np.dtype, *, epsilon: float, cost: str | None = None) -> float:
    return 1 - _common(x, y, window, dtype, epsilon, cost) / min(len(x), len(y))


def swale(
    x: ndarray,
    y: ndarray,
    window: Window,
    dtype: np.dtype,
    *,
    epsilon: float,
    reward: float = 50,
    penalty: float = 8,
    cost: str | None = None,
) -> float:
    """The negated score of the alignment with the most matches, which is the best (Morse and Patel 2007)."""
    matches = _common(x, y, window, dtype, epsilon, cost)
    return penalty * (len(x) + len(y) - 2 * matches) - reward * matches


def adtw(x: ndarray, y: ndarray, window: Window, dtype: np.dtype, *, penalty: float = 1, root: bool = True) -> float:
    total = _variant(variants.amerced, x, y, window, float(penalty))
    return math.sqrt(total) if root else total


def wdtw(x: ndarray, y: ndarray, window: Window, dtype: np.dtype, *, g: float = 0.05, root: bool = True) -> float:
    total = _variant(variants.weighted, x, y, window, float(g))
    return math.sqrt(total) if root else total


def ddtw(x: ndarray, y: ndarray, window: Window, dtype: np.dtype, *, root: bool = True) -> float:
    """DTW of the slopes (Keogh and Pazzani 2001), which are series in the working dtype like any other."""
    if min(len(x), len(y)) < 3:
        raise ValueError("ddtw needs at least 3 points")
    slopes = (((s[1:-1] - s[:-2]) + (s[2:] - s[:-2]) / 2) / 2 for s in (x, y))
    x, y = (series.astype(dtype).astype(np.float64) for series in slopes)
    return dtw(x, y, window, dtype, root=root)


def frechet(x: ndarray, y: ndarray, window: Window, dtype: np.dtype, *, cost: str = "euclidean") -> float:
    kind, x, y = under_cost(cost, x, y)
    return _variant(variants.frechet, x, y, window, kind)


def msm(x: ndarray, y: ndarray, window: Window, dtype: np.dtype, *, c: float = 1) -> float:
    return sum(_variant(variants.msm, a.copy(), b.copy(), window, float(c)) for a, b in zip(x.T, y.T, strict=True))


def twe(x: ndarray, y: ndarray, window: Window, dtype: np.dtype, *, nu: float = 0.001, penalty: float = 1) -> float:
    kind, x, y = under_cost("euclidean", x, y)
    from_zero = tuple(np.concatenate([np.zeros_like(series[:1]), series]) for series in (x, y))
    return _variant(variants.twe, x, y, window, (*from_zero, kind, float(nu), float(penalty)))


def _variant(cell: Callable[..., float], x: ndarray, y: ndarray, window: Window, settings: Any) -> float:
    return variants.table(cell, x, y, *window.columns(len(x), len(y)), *tables.blank_rows(y), settings)


def _common(x: ndarray, y: ndarray, window: Window, dtype: np.dtype, epsilon: float, cost: str | None) -> float:
    kind, x, y = under_cost(cost, x, y)
    n, m = len(x), len(y)
    columns = window.columns(n, m)
    if window.itakura is None:
        common = tables.longest_common(x, y, *columns, np.zeros(m + 1), kind, *match_threshold(epsilon, dtype))
    else:
        # The whole path stays inside the parallelogram. When a mismatch costs 2, the edits count the unmatched points.
        common = (
            n + m - tables.edits(x, y, *columns, *tables.blank_rows(y), kind, *match_threshold(epsilon, dtype), 2.0)
        ) / 2
    return common


WARPING = (dtw, edr, erp, lcss, swale, adtw, wdtw, ddtw, frechet, msm, twe)
OTHERS = (rigid.euclidean, rigid.manhattan, rigid.chebyshev, rigid.minkowski, rigid.dissim, rigid.tquest, spade)
MEASURES: dict[str, Callable[..., float]] = {function.__name__: function for function in (*WARPING, *OTHERS)}
DIRECTED = ("spade",)  # each is fitted on the references, which default to Y


def measure(metric: str, dtype: np.dtype, **options: Any) -> Callable[[ndarray, ndarray], float]:
    """The function of two (time, channels) series that the metric and its options describe."""
    if metric not in MEASURES:
        raise ValueError(f"unknown metric {metric!r}; choose from {', '.join(MEASURES)}")
    if MEASURES[metric] in WARPING and "window" in options:
        raise TypeError(f"{metric} has no option 'window'; did you mean band?")
    if MEASURES[metric] in WARPING:
        options["window"] = window = Window(*(options.pop(name, None) for name in Window._fields))
        if sum(value is not None for value in window) > 1:
            raise ValueError(f"give at most one of {', '.join(Window._fields)}")
    signature(MEASURES[metric]).bind(None, None, dtype=dtype, **options)  # raises even where there are no pairs
    return partial(MEASURES[metric], dtype=dtype, **options)


def under_cost(cost: str | None, x: ndarray, y: ndarray) -> tuple[int, ndarray, ndarray]:
    """A cost's code, and the series as it reads them. With no cost, the largest difference of any channel counts."""
    if cost is not None and cost not in costs.COSTS:
        raise ValueError(f"unknown cost {cost!r}; choose from {', '.join(costs.COSTS)}")
    kind = costs.LARGEST if cost is None else costs.COSTS[cost]
    if kind == costs.EUCLIDEAN and x.shape[1] == 1:
        kind = costs.ABSOLUTE  # the same, with no square to overflow
    return kind, costs.prepared(kind, x), costs.prepared(kind, y)


def match_threshold(epsilon: float, dtype: np.dtype) -> tuple[float, bool]:
    """Rounded data often sits right on epsilon, so matches are decided in the working dtype."""
    return float(dtype.type(epsilon)), dtype == np.float32
