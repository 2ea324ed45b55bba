"""The derivatives of the costs and of the measures that have a gradient, traced for the engines."""

import math
from collections.abc import Hashable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gpudist.core import ieee
from gpudist.core.arrays import Array, module_of
from gpudist.measures.record import Space
from gpudist.measures.registry import lookup
from gpudist.measures.soft import LocalKernel
from gpudist.measures.soft_minimum import SoftMinimum, Weight, carried
from gpudist.rules.gradient import CHUNK, GradientRule
from gpudist.rules.rule import Rule
from gpudist.rules.steps import NEIGHBOURS, Step
from gpudist.rules.terms import Number, Term, as_term, minimum, select, sqrt, square
from gpudist.rules.tracer import Tracer

# Fewer visits count as none. Most of a long table then needs no second pass, and nothing becomes subnormal, which is
# slow. Even over 2 ** 16 rows, what is dropped stays below one rounding of 1.
_FEWEST_VISITS = {np.dtype(np.float32): 2.0**-42, np.dtype(np.float64): 2.0**-72}

COSTS_WITH_GRADIENTS = ("squared", "absolute", "euclidean", "cosine")

_TOTAL, _VALUE, _GIVEN = Term("total"), Term("value"), Term("diag")
_DIFFERENCE = Term("x", literal=0) - Term("y", literal=0)
_SIGN = select(_DIFFERENCE <= 0, select(_DIFFERENCE >= 0, 0, -1), 1)


class CostParts(NamedTuple):
    """A cost as a function of a sum over features. Its derivative by a feature of x is slope * direction."""

    fold: Term | None  # adds a feature to the total
    cost: Term  # from the total
    slope: Number = 1.0  # from the total
    direction: Term = _DIFFERENCE
    more_features: int = 0  # than channels
    per_total: float | None = None  # the cost is the total times this power of 2


class CellParts(NamedTuple):
    cell: Term
    remainder: Term
    shares: tuple[Term, ...]
    visits: Term
    last: Term = _GIVEN  # the total that the last cell stands for, with its remainder as `total`


class Parts(NamedTuple):
    """What a measure's gradient is made of."""

    cost: CostParts
    soft: SoftMinimum | None  # None for DTW's plain minimum
    rooted: bool = False
    weight: Weight | None = None  # from the total, if it is not the soft minimum's weight of the cost


def _dtw(space: Space, options: dict[str, Any]) -> Parts:
    return Parts(
        _cost_parts(options["cost"], space), None, options["cost"] == "squared" and options["root"] is not False
    )


def _soft_dtw(space: Space, options: dict[str, Any]) -> Parts:
    return Parts(_cost_parts(options["cost"], space), SoftMinimum(options["gamma"], options["penalty"], space.dtype))


def _gak(space: Space, options: dict[str, Any]) -> Parts:
    kernel = LocalKernel(options["sigma"], space.dtype)
    cost = CostParts(_TOTAL + square(_DIFFERENCE), _TOTAL, kernel.slope(_TOTAL))
    return Parts(cost, kernel.soft, weight=kernel.weight(_TOTAL))


# An engine's `Divergence` takes the divergences, as it does for distances.
_PARTS = {"dtw": _dtw, "soft_dtw": _soft_dtw, "soft_dtw_divergence": _soft_dtw, "gak": _gak}


@lru_cache(maxsize=64)
def gradient_rule(
    metric: str, space: Space, given: tuple[tuple[str, Hashable], ...], *, reads_costs: bool = False
) -> tuple[GradientRule, np.ndarray]:
    """The rule and its parameters, from a measure's checked options."""
    options = lookup(metric).defaults | dict(given)
    parts, soft, rooted, weight = _PARTS[metric](space, options)
    if reads_costs:
        parts, rooted = CostParts(None, _TOTAL), False
    # The costs of many channels are large, and float32 rounds them by too large a share of a small gamma.
    is_single = soft is not None and space.dtype == np.float32
    carries = is_single and parts.per_total is not None and space.channels > CHUNK
    cost_remainder = Term("x", literal=3) * (parts.per_total or 1) if carries else as_term(0)
    if soft:
        is_exact = carries or (is_single and reads_costs)
        cell = _soft_cell(weight or soft.weight(parts.cost, cost_remainder if is_exact else None), soft)
    else:
        cell = _hard_cell(parts.cost)

    tracer, largest = Tracer(fuse=True), float(np.finfo(space.dtype).max)
    trace, steps = tracer.expression, tuple(map(Step, NEIGHBOURS.values()))
    features = space.channels + parts.more_features
    formula, border, finish = trace(cell.cell), trace(as_term(math.inf)), trace(_VALUE)
    fold = None if parts.fold is None else trace(parts.fold)
    rule = GradientRule(
        table=Rule(formula, steps, border, border, border, finish, features, features, fold, features * bool(fold)),
        step=trace(Term("results", cell.cell, cell.remainder, *cell.shares)),
        carry=trace(Term("results", *carried(_TOTAL, Term("diag"), Term("up")))) if carries else None,
        distance=trace(sqrt(cell.last) if rooted else cell.last),
        seed=trace(_slope_of_root(_GIVEN, 0.5) if rooted else select(Term("diag") <= largest, 1, 0)),
        visits=trace(cell.visits),
        weight=trace(_GIVEN * parts.slope),
        pull=trace(_TOTAL + _GIVEN * parts.direction),
    )
    return rule, tracer.parameters(space.dtype)


def _cost_parts(cost: str, space: Space) -> CostParts:
    squares = _TOTAL + square(_DIFFERENCE)
    if cost == "squared":  # With one channel, the square is fused into the cell as it is in the measure's own rule.
        return (
            CostParts(_DIFFERENCE, square(_TOTAL), 2.0)
            if space.channels == 1
            else CostParts(squares, _TOTAL, 2.0, per_total=1)
        )
    if cost == "absolute" or (cost == "euclidean" and space.channels == 1):
        return CostParts(_TOTAL + abs(_DIFFERENCE), _TOTAL, direction=_SIGN, per_total=1)
    if cost == "euclidean":
        return CostParts(squares, sqrt(_TOTAL), _slope_of_root(_TOTAL, 1.0))
    if cost == "cosine":
        return CostParts(squares, _TOTAL * 0.5, more_features=1, per_total=0.5)
    raise ValueError(f"cost={cost!r} has no gradient here; choose from {', '.join(COSTS_WITH_GRADIENTS)}")


def _slope_of_root(number: Term, factor: float) -> Term:
    """A root has a corner at 0, where 0 is the least of its subgradients."""
    return select(number <= 0, 0, factor / sqrt(select(number <= 0, 1, number)))


def _hard_cell(cost: Term) -> CellParts:
    """All visits go to the step that `align` takes: the diagonal in a tie, or else towards the table's diagonal."""
    diag, up, left = map(Term, NEIGHBOURS)
    least = minimum(diag, up, left)
    sideways = select(diag <= least, 0, 1)
    by_left = sideways * select(Term("lag") >= 0, select(left <= up, 1, 0), select(up <= left, 0, 1))
    return CellParts(cost + least, as_term(0), (1 - sideways, sideways - by_left, by_left), diag + up + left)


def _soft_cell(weight: Weight, soft: SoftMinimum) -> CellParts:
    diag, up, left = neighbours = [Term(name) for name in NEIGHBOURS]
    step, visits = soft.step(weight, neighbours, [Term("x", literal=k) for k in range(3)]), diag + up + left
    return CellParts(*step, select(visits <= _FEWEST_VISITS[soft.dtype], 0, visits), soft.total(_GIVEN, _TOTAL))


def through_directions(frames: Array, directions: Array, gradient: Array) -> Array:
    """Turns a gradient in the cosine cost's unit vectors into one in the frames. A silent frame gets 0."""
    xp, channels = module_of(frames), frames.shape[1]
    frames, unit, along = (ieee.cast(array, np.float64)[:, :channels] for array in (frames, directions, gradient))

    def dot_with_unit(vectors: Array) -> Array:
        return ieee.sum_in_pairs(xp.ascontiguousarray((vectors * unit).T))[:, None]

    norms = dot_with_unit(frames)
    across = (along - unit * dot_with_unit(along)) / xp.where(norms > 0, norms, math.inf)
    return ieee.cast(across, gradient.dtype)
