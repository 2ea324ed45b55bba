"""The Lp norms of the difference of two series of one length, as in SciPy."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gpudist.core.collection import Collection
from gpudist.measures import costs, features, routines
from gpudist.measures.record import Cost, Extras, Recurrence, RoutineRecord, Space
from gpudist.rules.steps import DIAG
from gpudist.rules.terms import Point, Term, maximum, sqrt

Weights = tuple[float, ...] | None

_POWER_OPERATIONS = 400  # one scalar power takes as long as this many operations of a full vector


def euclidean(space: Space, *, weights: Weights = None, root: bool = True) -> Recurrence:
    """The root of the summed squared differences."""
    summed = _lockstep("euclidean", costs.squared(space), Term.__add__, weights)
    return replace(summed, finish=lambda value, n, m: sqrt(value)) if root else summed


def manhattan(space: Space, *, weights: Weights = None) -> Recurrence:
    """The sum of the absolute differences."""
    return _lockstep("manhattan", costs.absolute(space), Term.__add__, weights)


def chebyshev(space: Space, *, weights: Weights = None) -> Recurrence:
    """The largest absolute difference."""
    counted = weights and tuple(float(weight > 0) for weight in weights)
    return _lockstep("chebyshev", costs.largest_difference(space), maximum, counted)


def minkowski(space: Space, *, p: float = 2.0, weights: Weights = None) -> Recurrence | RoutineRecord:
    """The p-th root of the summed p-th powers of the absolute differences."""
    checked = _weighted("minkowski", weights)
    if p in (1, 2, math.inf):
        special = manhattan if p == 1 else euclidean if p == 2 else chebyshev
        return replace(special(space, weights=weights), check=checked["check"])
    # A high power soon overflows or vanishes, unless a first pass finds the largest difference to scale by.
    channels = space.channels
    routine = routines.of_pair(
        routines.minkowski, (p, channels), channels + bool(weights), _POWER_OPERATIONS * channels
    )
    gain = max(1, *weights or (1,)) if p > 1 else math.inf
    return RoutineRecord(routine, gain=gain, **checked)


def _lockstep(metric: str, cost: Cost, combine: Callable[[Term, Term], Term], weights: Weights) -> Recurrence:
    def cell(x: Point, y: Point, diag: Term, up: Term, left: Term) -> Term:
        return combine(cost(x, y) * x.extras[0] if weights else cost(x, y), diag)

    gain = max(1, *weights or (1,))
    plain = Recurrence(cost, cell, steps=(DIAG,), nonnegative=True, symmetric=True, gain=gain)
    return replace(plain, sums_costs=combine is Term.__add__ and not weights, **_weighted(metric, weights))


def _weighted(metric: str, weights: Weights) -> dict:
    if weights:
        table = np.array(weights)
        return {
            "extras": Extras(1, lambda series: features.by_position(series, lambda _: table)),
            "check": features.of_length(len(weights), f"weights has {len(weights)}; it needs one for each"),
        }

    def check(x: Collection, y: Collection) -> None:
        if not x.shortest == x.longest == y.shortest == y.longest:
            reason = f"{x.describe(0)} has {x.length(0)}. {metric} needs equal lengths; dtw and dissim do not"
            features.of_length(x.length(0), reason)(x, y)

    return {"check": check}
