"""Turns a measure's record into the plain Rule or Routine that engines compile."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gpudist.core.arrays import Array, module_of
from gpudist.core.collection import Collection
from gpudist.measures.record import Recurrence, RoutineRecord, Space
from gpudist.rules import on_arrays
from gpudist.rules.nan_checks import with_nan_checks
from gpudist.rules.pattern_rule import pattern_rule
from gpudist.rules.routine import Routine
from gpudist.rules.rule import Rule
from gpudist.rules.steps import Step, steps_of
from gpudist.rules.terms import Point, Term, as_term
from gpudist.rules.tracer import Tracer


@dataclass(frozen=True, eq=False)
class Traced:
    """A measure ready to run."""

    record: Recurrence | RoutineRecord
    code: Rule | Routine
    parameters: np.ndarray
    space: Space
    width: int = 0  # the features that a recurrence's cost reads
    stored: Callable[[Array], Array] | None = None  # computes `pointwise` where it is kept as a feature

    @property
    def recurrence(self) -> Recurrence:
        """`record`, for callers that take only measures with a table."""
        assert isinstance(self.record, Recurrence)
        return self.record

    @property
    def rule(self) -> Rule:
        """`code`, for callers that take only measures with a table."""
        assert isinstance(self.code, Rule)
        return self.code

    @property
    def is_monotone(self) -> bool:
        return isinstance(self.record, Recurrence) and self.record.monotone

    @property
    def counts(self) -> bool:
        return isinstance(self.record, Recurrence) and self.record.counts

    @property
    def sums_squares(self) -> bool:
        """Whether the last cell is the sum of the squared differences on a path."""
        record = self.record
        return isinstance(record, Recurrence) and record.sums_costs and record.cost.additive and record.cost.squares

    @cached_property
    def embed(self) -> Callable[[Array], Array] | None:
        return self.record.cost.embed if isinstance(self.record, Recurrence) else None

    @cached_property
    def largest_parameter(self) -> float:
        return float(abs(self.parameters).max())

    def point(self, features: Point) -> Point:
        """What the record's cell takes, from all the features of a point."""
        return _point(features, self.recurrence, self.width)

    @cached_property
    def pointwise_only(self) -> bool:
        """Whether the features of a point depend on nothing else, so that `features` is all that it needs."""
        record = self.record
        return not (record.extras or record.transform or record.per_channel)

    @cached_property
    def has_features(self) -> bool:
        """Whether the rule reads anything but the series' own values."""
        return not self.pointwise_only or bool(self.stored or self.embed)

    def fitted(self, x: Collection, y: Collection) -> "Traced":
        """Raises unless the measure can compare these series, and gives the form of it that does."""
        record = self.record
        if record.check:
            record.check(x, y)
        return trace(record.fit(y), self.space) if record.fit else self

    def prepared(self, series: Collection) -> Collection:
        """What the rule reads, from series in the working dtype: `features`, then any extras."""
        record, parts = self.record, []
        if record.transform:
            series = record.transform(series)
        channels = (
            [series.values[:, k : k + 1] for k in range(series.channels)] if record.per_channel else [series.values]
        )
        for values in channels:
            parts.append(self.features(values))
            if record.extras:
                parts.append(record.extras.compute(replace(series, values=values)))
        xp = module_of(series.values)
        return replace(series, values=xp.ascontiguousarray(xp.concatenate(parts, axis=1) if parts[1:] else parts[0]))

    def features(self, values: Array) -> Array:
        """The features of single points, (points, features), from (points, channels) in the working dtype."""
        if self.embed:
            values = self.embed(values)
        if self.stored:
            values = module_of(values).concatenate([values, self.stored(values)[:, None]], axis=1)
        return values


def trace(recurrence: Recurrence | RoutineRecord, space: Space, *, loops_twice: bool = True) -> Traced:
    """Without `loops_twice`, a second loop over channels is unrolled, as the digests of format 1 need."""
    if isinstance(recurrence, RoutineRecord):
        return Traced(recurrence, recurrence.routine, np.zeros(1, space.dtype), space)
    embed, pointwise = recurrence.cost.embed, recurrence.pointwise
    channels = 1 if recurrence.per_channel else space.channels
    width = embed(np.zeros((1, channels), space.dtype)).shape[1] if embed else channels
    # With one channel, computing `pointwise` again in the kernel is cheaper than holding it in a register.
    stored = _on_arrays(pointwise(Point.input("x", width)), space.dtype) if pointwise and width > 1 else None
    features = width + bool(stored) + (recurrence.extras.width if recurrence.extras else 0)
    x, y = (_point(Point.input(side, features), recurrence, width) for side in "xy")

    # A fused product could flip a match that sits exactly on epsilon, against what the user computes by hand.
    tracer = Tracer(fuse=not recurrence.counts, loops_twice=loops_twice)
    if pattern := recurrence.pattern:
        rule = pattern_rule(pattern, recurrence.cost(x, y), tracer, features, finish=recurrence.finish)
        return Traced(recurrence, rule, tracer.parameters(space.dtype), space, width, stored)
    diag, up, left, infinity = Term("diag"), Term("up"), Term("left"), as_term(math.inf)
    cell = tracer.expression(recurrence.cell(x, y, diag, up, left))
    gaps = recurrence.leading_gaps
    rule = Rule(
        cell=cell,
        steps=tuple(map(Step, recurrence.steps)) if recurrence.blends_paths else steps_of(cell, recurrence.steps),
        diagonal=tracer.expression(recurrence.cell(x, y, diag, infinity, infinity)),
        top_border=tracer.expression(recurrence.cell(x, y, infinity, infinity, left) if gaps else infinity),
        left_border=tracer.expression(recurrence.cell(x, y, infinity, up, infinity) if gaps else infinity),
        finish=tracer.expression(recurrence.finish(Term("value"), Term("n"), Term("m"))),
        x_features=features,
        y_features=features,
        fold=tracer.fold,
        folded=tracer.folded,
        leading_gaps=gaps,
        nonnegative=recurrence.nonnegative,
        symmetric=recurrence.symmetric,
        edits=recurrence.edits,
    )
    parameters = tracer.parameters(space.dtype)
    if recurrence.may_be_undefined:
        rule = with_nan_checks(rule, parameters)
    return Traced(recurrence, rule, parameters, space, width, stored)


def _point(features: Point, recurrence: Recurrence, width: int) -> Point:
    point = Point(list(features)[:width], features.side)
    extras = len(features) - (recurrence.extras.width if recurrence.extras else 0)
    point.extras = list(features)[extras:]
    if recurrence.pointwise:
        point.pointwise = features[width] if extras > width else recurrence.pointwise(point)
    return point


def _on_arrays(term: Term, dtype: np.dtype) -> Callable[[Array], Array]:
    """A formula of one point, as a function of many."""
    tracer = Tracer(fuse=False)
    expression = tracer.expression(term)
    parameters = tracer.parameters(dtype)
    return lambda values: on_arrays.evaluate(expression, module_of(values), parameters, x=values.T)
