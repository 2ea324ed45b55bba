"""What a measure must say about itself."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gpudist.core.arrays import Array
from gpudist.measures.terms import Point, Term


class Space(NamedTuple):
    """The kind of point that a job compares."""

    channels: int
    dtype: np.dtype


@dataclass(frozen=True)
class Cost:
    """How far apart two points are."""

    between: Callable[[Point, Point], Term]
    embed: Callable[[Array], Array] | None = None  # turns (points, channels) into what `between` reads
    check: Callable[[Array], tuple[Array, str]] | None = None  # marks the points that it cannot take, and says why
    squares: bool = False  # it squares differences of the data, which halves the usable range of exponents
    by_channel: bool = True  # as computed, it never falls when one feature of y moves away from x's

    def __call__(self, x: Point, y: Point) -> Term:
        return self.between(x, y)


@dataclass(frozen=True)
class Recurrence:
    """A measure with its options filled in. `cpu_ref.kernels.rule.Rule` explains the table and the flags."""

    cost: Cost
    cell: Callable[[Point, Point, Term, Term, Term], Term]  # from x, y, diag, up and left
    finish: Callable[[Term, Term, Term], Term] = lambda value, n, m: value
    pointwise: Callable[[Point], Term] | None = None  # a value of one point alone, read as `x.pointwise`
    leading_gaps: bool = False
    nonnegative: bool = False
    symmetric: bool = False
    monotone: bool = False  # cell and finish never fall as a neighbour or the cost grows, and no step lowers a cell
    counts: bool = False  # its cells count matches, so they must stay whole numbers
    edits: str | None = None


@dataclass(frozen=True)
class Measure:
    """An entry of the registry: a function from a Space and keyword options to a Recurrence."""

    build: Callable[..., Recurrence]

    @property
    def name(self) -> str:
        return self.build.__name__

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.build) or self.name).splitlines()[0]

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """Its options, each with its default or `inspect.Parameter.empty`."""
        parameters = inspect.signature(self.build).parameters.values()
        return {option.name: option.default for option in parameters if option.kind is option.KEYWORD_ONLY}
