"""The rule of a step pattern, for any local cost.

A move of several legs charges cells behind the one that it lands on. So that no cell's cost is computed twice, the
table has a further *layer* for each unfinished beginning of a move, with the totals of paths that have got that far.
Every layer of a cell then follows from that cell's own cost and from earlier cells. Moves that begin alike share one.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, reduce

import numpy as np

from gpudist.rules.patterns import Pattern
from gpudist.rules.rule import Rule
from gpudist.rules.steps import CLOSED, DIAG, NEIGHBOURS, Ends, Offset, Source, Step
from gpudist.rules.terms import Term, as_term, minimum, parameter, select
from gpudist.rules.tracer import Tracer

Charged = tuple[tuple[Offset, float], ...]  # legs, each with its weight


def pattern_rule(
    pattern: Pattern,
    cost: Term,
    tracer: Tracer,
    features: int,
    *,
    finish: Callable[[Term, Term, Term], Term] = lambda value, n, m: value,
    any_costs: bool = False,
) -> Rule:
    """`cost` is a formula of two points of `features` numbers each. With `any_costs`, it may be negative or infinite.

    `finish` takes the best path's total after any division by the length.
    """
    steps, table = pattern.steps, _Layers(cost, any_costs)
    moves = [tuple(zip(*move, strict=True)) for move in zip(steps.moves, steps.weights, strict=True)]
    # Every move adds at least this weight of the landing cell's cost, so that part is added once, after the minimum.
    shared = min(weights[-1] for weights in steps.weights)
    prices = [parameter(penalty) if penalty else 0 for penalty in steps.penalties]
    offers = [table.arrival(move, less=shared) + price for move, price in zip(moves, prices, strict=True)]
    cell = table.charged(_least(offers, moves), shared)

    value, n, m = Term("value"), Term("n"), Term("m")
    divided, is_closed = pattern.divided(value, n, m), pattern.end == CLOSED
    # Plain kernels enter the first cell diagonally from D(-1, -1) = 0. That is right only if it adds just that cost.
    diagonals = [(move, price) for move, price in zip(moves, steps.penalties, strict=True) if move[0][0] == DIAG]
    by_corners = not table.sources and diagonals == [(((DIAG, 1),), 0)] and shared == 1
    infinity = tracer.expression(as_term(math.inf))
    return Rule(
        cell=tracer.expression(cell),
        steps=tuple(_step(legs, tracer, offer) for legs, offer in zip(steps.moves, offers, strict=True)),
        diagonal=tracer.expression(Term("diag") + cost),
        top_border=infinity,
        left_border=infinity,
        finish=tracer.expression(finish(divided if is_closed else value, n, m)),
        x_features=features,
        y_features=features,
        fold=tracer.fold,
        folded=tracer.folded,
        nonnegative=not any_costs,
        symmetric=pattern.symmetric,
        layers=tuple(map(tracer.expression, table.formulas)),
        sources=tuple(table.sources),
        ends=Ends(
            first=tracer.expression(cost),
            begin=pattern.begin,
            end=pattern.end,
            score=tracer.expression(value if is_closed else divided),
            by_corners=by_corners and is_closed and pattern.begin == CLOSED,
        ),
    )


@lru_cache(maxsize=64)
def rule_of_costs(pattern: Pattern, dtype: np.dtype) -> tuple[Rule, np.ndarray]:
    """The rule and its parameters, for a matrix of costs."""
    tracer = Tracer(fuse=True)
    rule = pattern_rule(pattern, Term("x", literal=0), tracer, features=1, any_costs=True)
    return replace(rule, reads_costs=True, symmetric=False), tracer.parameters(dtype)


class _Layers:
    """Collects the layers and the earlier cells that a pattern's moves need."""

    def __init__(self, cost: Term, any_costs: bool) -> None:
        self._cost, self._any_costs = cost, any_costs
        self._numbers: dict[Charged, int] = {(): 0}  # of each layer, by the legs that lead to it
        self.formulas: list[Term] = []  # from layer 1 on
        self.sources: list[Source] = []

    def arrival(self, legs: Charged, less: float = 0) -> Term:
        """The total of a path that has just made these legs, with `less` taken off the last leg's weight."""
        before, (offset, weight) = legs[:-1], legs[-1]
        if before not in self._numbers:
            self.formulas.append(self.arrival(before))
            self._numbers[before] = len(self.formulas)
        earlier = self._earlier(Source(self._numbers[before], offset))
        return earlier if less and weight == less else self.charged(earlier, weight - less)

    def charged(self, total: Term, weight: float) -> Term:
        cost = self._cost
        if weight == 0:  # an infinite cost forbids its cell under any weight
            return select(cost >= math.inf, math.inf, total) if self._any_costs else total
        if weight == 2:  # `total + cost` is often another move's offer too, and is then computed once
            return total + cost + cost
        return total + (cost if weight == 1 else cost * weight)

    def _earlier(self, source: Source) -> Term:
        for name, offset in NEIGHBOURS.items():
            if source == (0, offset):
                return Term(name)
        if source not in self.sources:
            self.sources.append(source)
        return Term("earlier", literal=self.sources.index(source))


def _least(offers: list[Term], moves: list[Charged]) -> Term:
    """The minimum of the offers. The cell above is ready last in a kernel, so its offer is compared last."""
    *early, late = (offers[k] for k in sorted(range(len(moves)), key=lambda k: moves[k][-1][0][1] == 0))
    return minimum(reduce(minimum, early[:-1]), late, early[-1]) if early[1:] else minimum(*early, late)


def _step(legs: tuple[Offset, ...], tracer: Tracer, offer: Term) -> Step:
    behind = [(sum(a for a, _ in legs[k:]), sum(b for _, b in legs[k:])) for k in range(len(legs))]
    return Step(behind[0], tracer.expression(offer), tuple(behind[:0:-1]))
