"""The elastic measures. Each recurrence is written here and nowhere else."""

from dataclasses import replace
from typing import Any

import numpy as np

from gpudist.measures.costs import COSTS, largest_difference
from gpudist.measures.record import Cost, FinalOptions, Recurrence, Space
from gpudist.rules.patterns import Pattern, Steps
from gpudist.rules.terms import Point, Term, as_term, maximum, minimum, parameter, select, sqrt

WELL_BEHAVED: dict[str, Any] = {"nonnegative": True, "symmetric": True, "reflexive": True, "monotone": True}


def dtw(
    space: Space,
    *,
    cost: str = "squared",
    root: bool | None = None,
    steps: str | Steps = "symmetric1",
    open_begin: bool | tuple[int, int] = False,
    open_end: bool | tuple[int, int] = False,
    per_length: bool = False,
) -> Recurrence:
    """Dynamic time warping: the root of the summed squares along the best path."""
    if root and cost != "squared":
        raise ValueError(f"root=True applies only to cost='squared', not to cost={cost!r}")
    between = COSTS[cost](space)
    rooted = cost == "squared" and root is not False

    def cell(x: Point, y: Point, diag: Term, up: Term, left: Term) -> Term:
        return between(x, y) + minimum(diag, up, left)

    def finish(value: Term, n: Term, m: Term) -> Term:
        return sqrt(value) if rooted else value

    pattern = Pattern.of(steps, open_begin, open_end, per_length)
    if not pattern.has_plain_paths:  # It is not declared monotone, so no search prunes it.
        flags: dict[str, Any] = {"nonnegative": True, "symmetric": pattern.symmetric, "reflexive": pattern.reflexive}
        return Recurrence(between, cell, finish, pattern=pattern, gain=pattern.largest_weight, **flags)

    def divided_finish(value: Term, n: Term, m: Term) -> Term:
        return finish(pattern.divided(value, n, m), n, m)

    plain = Recurrence(between, cell, divided_finish, at_least="sum", continuous=True, **WELL_BEHAVED)
    return replace(plain, sums_costs=not per_length, symmetric=pattern.symmetric)


def erp(space: Space, *, gap: float | tuple[float, ...] | None = None, cost: str = "euclidean") -> Recurrence:
    """Edit distance with real penalty: a skipped point costs its distance to `gap`."""
    if gap is None and cost == "haversine":
        raise TypeError("erp with cost='haversine' needs gap=(latitude, longitude)")
    between = COSTS[cost](space)
    origin = _gap_point(gap or 0.0, between, space)

    def cell(x: Point, y: Point, diag: Term, up: Term, left: Term) -> Term:
        return minimum(diag + between(x, y), up + x.pointwise, left + y.pointwise)

    def to_gap(point: Point) -> Term:
        return between(point, origin)

    return Recurrence(between, cell, pointwise=to_gap, leading_gaps=True, continuous=True, **WELL_BEHAVED)


def edr(space: Space, *, epsilon: float, cost: str | None = None, per_length: bool = False) -> Recurrence:
    """Edit distance on real sequences: the count of edits, where points within `epsilon` are equal."""
    between, threshold = _match_cost(cost, space), parameter(epsilon)

    def cell(x: Point, y: Point, diag: Term, up: Term, left: Term) -> Term:
        return minimum(select(between(x, y) <= threshold, diag, diag + 1), up + 1, left + 1)

    def finish(edits: Term, n: Term, m: Term) -> Term:
        return edits / maximum(n, m) if per_length else edits

    return _edit_distance("edr", Recurrence(between, cell, finish), cost, space)


def lcss(space: Space, *, epsilon: float, cost: str | None = None) -> Recurrence:
    """Longest common subsequence L of points within `epsilon`, as the distance 1 - L / min(n, m)."""
    between, threshold = _match_cost(cost, space), parameter(epsilon)

    # A cell counts the points of x left unmatched. Unlike L itself, that is right with infinity outside a window.
    def cell(x: Point, y: Point, diag: Term, up: Term, left: Term) -> Term:
        return minimum(select(between(x, y) <= threshold, diag, diag + 1), up + 1, left)

    def finish(unmatched: Term, n: Term, m: Term) -> Term:
        shorter = minimum(n, m)
        return (shorter - (n - unmatched)) / shorter

    return _edit_distance("lcss", Recurrence(between, cell, finish), cost, space)


def swale(
    space: Space, *, epsilon: float, reward: float = 50.0, penalty: float = 8.0, cost: str | None = None
) -> Recurrence:
    """Swale's score, negated: `penalty` for each point left unmatched, less `reward` for each match."""

    # The score rises with the matches whatever the two weights are, so the best alignment is that of LCSS.
    def finish(unmatched: Term, n: Term, m: Term) -> Term:
        matches = n - unmatched
        return (unmatched + (m - matches)) * parameter(penalty) - matches * parameter(reward)

    weights = FinalOptions({"reward": 1, "penalty": 0}, last_cell=lambda minus_matches, n: n + minus_matches)
    return replace(lcss(space, epsilon=epsilon, cost=cost), finish=finish, reflexive=False, final_options=weights)


def _match_cost(cost: str | None, space: Space) -> Cost:
    return COSTS[cost](space) if cost else largest_difference(space)


def _edit_distance(name: str, recurrence: Recurrence, cost: str | None, space: Space) -> Recurrence:
    plain_difference = space.channels == 1 and cost in (None, "absolute", "euclidean")
    edits = name if plain_difference else None
    return replace(recurrence, leading_gaps=True, **WELL_BEHAVED, counts=True, edits=edits)


def _gap_point(gap: float | tuple[float, ...], cost: Cost, space: Space) -> Point:
    if isinstance(gap, tuple) and len(gap) != space.channels:
        raise ValueError(f"gap has {len(gap)} values, but the series have {space.channels} channels")
    values = np.full((1, space.channels), gap, space.dtype)
    if cost.check:
        invalid, problem = cost.check(values)
        if invalid.any():
            raise ValueError(f"gap has {problem}")
    features = (cost.embed(values) if cost.embed else values)[0]
    # As a constant, the usual gap of 0 saves the kernels a subtraction.
    return Point([parameter(value) if features.any() else as_term(0) for value in features])
