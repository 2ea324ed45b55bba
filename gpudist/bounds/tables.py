"""Lower bounds that a search computes in float32: coarse tables, the whole table, and LB_Improved.

Each is a rule whose final step takes off all that rounding can have added, so that its result never exceeds the
distance *as computed*.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from gpudist.bounds.envelope import finish_reads_lengths
from gpudist.bounds.improved import X_FEATURES, Y_FEATURES, improved_terms
from gpudist.core import spans
from gpudist.core.values import FLOAT32
from gpudist.core.window import LOCKSTEP, WHOLE_TABLE, Window
from gpudist.engines.base import Batch, TableSpec
from gpudist.measures import Traced
from gpudist.measures.record import Cost, Recurrence, Space
from gpudist.measures.tracing import trace
from gpudist.rules.terms import Point, Term, as_term, maximum, minimum, parameter, sqrt, square
from gpudist.rules.tracer import trace_lockstep

_LEAST_IN_FLOAT32 = 1e-12  # the differences of smaller values, squared, would be lost in the margin for underflow
_MOST_IN_FLOAT32 = 1e18  # of a value times the terms of a path, so that no sum of squares overflows


def has_coarse_tables(traced: Traced) -> bool:
    # A rule that loops over its channels has too many to spell out their ranges.
    return _has_margin(traced) and bool(traced.recurrence.at_least) and not traced.rule.fold


def has_improved(traced: Traced) -> bool:
    """For series of one length."""
    return has_coarse_tables(traced) and traced.recurrence.at_least == "sum" and traced.recurrence.cost.additive


def has_screen(traced: Traced, dtype: np.dtype) -> bool:
    """Whether the whole table in `dtype`, from `bound_dtype`, is a cheaper bound."""
    return _has_margin(traced) and traced.recurrence.continuous and dtype != traced.space.dtype


def _has_margin(traced: Traced) -> bool:
    return traced.is_monotone and traced.recurrence.cost.power is not None and not finish_reads_lengths(traced)


def bound_dtype(traced: Traced, greatest: float, x: Batch, y: Batch) -> np.dtype:
    """float32, unless the magnitude of the values, at most `greatest`, is out of its range."""
    least, most = _feature_size(traced, greatest), max(1, _feature_size(traced, greatest), traced.largest_parameter)
    fits = least > _LEAST_IN_FLOAT32 and most * (x.longest + y.longest) * traced.space.channels < _MOST_IN_FLOAT32
    return FLOAT32 if fits else traced.space.dtype


def table_spec(
    traced: Traced, window: Window, run: int, dtype: np.dtype, greatest: float, x: Batch, y: Batch
) -> TableSpec:
    """For the `ranges` of runs of so many points, or with a run of 1 for the series themselves, in `dtype`.

    No series may be shorter than a run.
    """
    size = max(_feature_size(traced, greatest), traced.largest_parameter if run == 1 else 0)
    bound = _traced_bound(traced, run, dtype, _rounded_size(traced, dtype, size), _power_of_two(x.longest + y.longest))
    return TableSpec(bound.rule, bound.parameters, window if run == 1 else _coarse_window(window, run, x, y))


def improved_spec(traced: Traced, dtype: np.dtype, greatest: float, x: Batch) -> TableSpec:
    """For `improved_sides` in `dtype`."""
    size = _rounded_size(traced, dtype, _feature_size(traced, greatest))
    return _improved_spec(traced, dtype, size, _power_of_two(2 * x.longest * traced.width))


def _rounded_size(traced: Traced, dtype: np.dtype, size: float) -> float:
    return 0 if dtype == traced.space.dtype else _power_of_two(size)


def _feature_size(traced: Traced, greatest: float) -> float:
    return 1 if traced.embed else 2 * greatest


def _power_of_two(least: float) -> float:
    """Rounding up lets similar tiles share a trace."""
    return math.ldexp(1, math.frexp(least)[1])


def _coarse_window(window: Window, run: int, x: Batch, y: Batch) -> Window:
    """It holds every pair of runs that has a cell in the window."""
    if not window.is_band:
        return WHOLE_TABLE
    longest = max(x.longest, y.longest)
    # Two series may differ in length by almost a run more than their numbers of runs say.
    reach = window.diagonals(longest, longest)[1] + min(run - 1, longest - min(x.shortest, y.shortest))
    return Window(spans.BAND, -(-reach // run))


@lru_cache(maxsize=256)
def _traced_bound(traced: Traced, run: int, dtype: np.dtype, rounded_size: float, terms: float) -> Traced:
    record = traced.recurrence
    finish = _lowered_finish(traced, dtype, rounded_size, terms, run if record.at_least == "sum" else 1)
    if run == 1:
        return trace(replace(record, finish=finish), Space(traced.space.channels, dtype))
    return trace(replace(_on_ranges(record), finish=finish), Space(2 * traced.width, dtype))


@lru_cache(maxsize=256)
def _improved_spec(traced: Traced, dtype: np.dtype, rounded_size: float, terms: float) -> TableSpec:
    finish = _lowered_finish(traced, dtype, rounded_size, terms, 1)
    step = partial(improved_terms, square if traced.recurrence.cost.squares else Term.__abs__)
    features = X_FEATURES * traced.width, Y_FEATURES * traced.width
    return TableSpec(
        *trace_lockstep(step, *features, dtype, finish=lambda total: finish(total, total, total)), LOCKSTEP
    )


def _lowered_finish(
    traced: Traced, dtype: np.dtype, rounded_size: float, terms: float, times: int
) -> Callable[[Term, Term, Term], Term]:
    """The measure's final step for so many `times` the last cell, less the margin.

    `rounded_size` bounds the features that are rounded to `dtype`, and `terms` the steps of a path.

    Arithmetic: each term of a path's sum is rounded once for each feature and each later step, and a few times more.
    Each rounding, here and in the distance, is by at most half of `eps`, as a share.

    Input: rounding two features moves their difference by at most `eps` times their size. A step reads at most two
    norms of such differences. Where it squares them, the root of a path's sum is itself a norm. So by the triangle
    inequality, that root moves by no more than the norm of the errors.
    """
    record, limits, width = traced.recurrence, np.finfo(dtype), max(traced.width, traced.space.channels)
    share = math.exp(-float(limits.eps) * (terms + width + 32))
    error = 2 * width * (float(limits.eps) * rounded_size + math.sqrt(limits.tiny))  # of one step, with underflow
    factor = parameter(share * times)

    def finish(value: Term, n: Term, m: Term) -> Term:
        if record.cost.power == 1:
            return record.finish(maximum(value * factor - parameter(terms * error), 0), n, m)
        return record.finish(square(maximum(sqrt(value * factor) - parameter(math.sqrt(terms) * error), 0)), n, m)

    return finish


def _on_ranges(record: Recurrence) -> Recurrence:
    """DTW or Fréchet, where a cell costs the gap between two boxes.

    Take every `run`-th cell of a path. The runs that those cells lie in form a path of this table, since no run is
    shorter. There are `run` such choices, which share no cell, so the path's sum is at least `run` times this table's.
    """

    def between(x: Point, y: Point) -> Term:
        width = len(x) // 2
        gaps = [maximum(maximum(x[k] - y[width + k], y[k] - x[width + k]), 0) for k in range(width)]
        return record.cost(Point(gaps), Point([as_term(0)] * width))

    def cell(x: Point, y: Point, diag: Term, up: Term, left: Term) -> Term:
        best = minimum(diag, up, left)
        return between(x, y) + best if record.at_least == "sum" else maximum(between(x, y), best)

    return Recurrence(Cost(between), cell, nonnegative=True, symmetric=True, monotone=True)
