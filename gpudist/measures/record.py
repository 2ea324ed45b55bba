"""What a measure must say about itself."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from gpudist.core.arrays import Array
from gpudist.core.collection import Collection
from gpudist.core.window import Window
from gpudist.rules.patterns import Pattern
from gpudist.rules.routine import Routine
from gpudist.rules.steps import DIAG, LEFT, UP, Offset
from gpudist.rules.terms import Point, Term

Check = Callable[[Collection, Collection], None]  # raises unless a measure can compare these series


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
    by_channel: bool = True  # even with rounding, it never falls when one feature of y moves away from x's
    additive: bool = False  # it is the sum over channels of the absolute differences, or of their squares
    is_norm: bool = False  # it is the L1 norm of the difference, or with `squares` the L2 norm
    # It is this power of a norm of the features' differences, which is at most their L1 norm. Any `embed` gives
    # features of at most 1.
    power: Literal[1, 2] | None = None
    # How far the rounding of `embed` can move a sum of costs, from that sum and the number of its terms.
    rounding: Callable[[Any, int], Any] | None = None

    def __call__(self, x: Point, y: Point) -> Term:
        return self.between(x, y)


class Extras(NamedTuple):
    """Features of a point that take its whole series to work out, such as the point before it."""

    width: int
    compute: Callable[[Collection], Array]  # gives (points, width)
    name: str = ""  # what they are, where the measure's name does not say; checkpoints' digests cover it


class FinalOptions(NamedTuple):
    """Options that only the final step reads, so that tuning them fills each table once.

    For given lengths, they must not change the order of results.
    """

    neutral: dict[str, Any]  # each of them, at a value that lets `last_cell` undo the final step exactly
    last_cell: Callable[[Array, Array], Array]  # from the results at those values, and the lengths n


class NearestKernel(NamedTuple):
    """A CPU kernel that finds each query's nearest reference, faster than computing all the distances."""

    option: str  # the option whose values it tries at once, sharing their work
    # From the queries (None for leave-one-out), the references, the option's values (None for its default) and the
    # engine's `stop_flag`, to the indices that `knn` gives, as (values, queries). It works on the calling thread.
    search: Callable[[Collection | None, Collection, Sequence[Any], np.ndarray], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Record:
    """A measure with its options filled in."""

    extras: Extras | None = None  # read as `x.extras`
    transform: Callable[[Collection], Collection] | None = None  # gives the series that are compared instead
    drops_ends: bool = False  # the transform gives one point for each but the first and the last
    per_channel: bool = False  # the record is for one channel; each is measured with it, and the results are summed
    divergence: bool = False  # half of each series' result against itself is subtracted
    check: Check | None = None
    fit: Callable[[Collection], "RoutineRecord"] | None = None  # gives the record to use against these references
    reflexive: bool = False  # a series is at distance 0 from itself
    gain: float = 1.0  # the result is at most this times a path's summed costs; infinity if that is unknown
    infinite: bool = False  # infinity is among its values, and nothing overflows
    # How far rounding can move the result for two series, however small that result is.
    rounding: Callable[[np.ndarray, np.ndarray], float] | None = None
    final_options: FinalOptions | None = None
    nearest: NearestKernel | None = None


@dataclass(frozen=True)
class Recurrence(Record):
    """The record of a measure that fills a table. `gpudist.rules.rule.Rule` explains the table and the flags."""

    cost: Cost
    cell: Callable[[Point, Point, Term, Term, Term], Term]  # from x, y, diag, up and left
    finish: Callable[[Term, Term, Term], Term] = lambda value, n, m: value
    steps: tuple[Offset, ...] = (DIAG, UP, LEFT)
    pattern: Pattern | None = None  # its moves and ends over `cost` then take the place of `cell` and `steps`
    pointwise: Callable[[Point], Term] | None = None  # a value of one point alone, read as `x.pointwise`
    leading_gaps: bool = False
    nonnegative: bool = False
    symmetric: bool = False
    # Cell and finish never fall as a neighbour or the cost grows, and no step lowers a cell. Every path runs from the
    # table's first corner to its last, by the three usual steps. No search prunes without this.
    monotone: bool = False
    # The last cell is at least the sum, or the maximum, of the costs on some path from the first pair to the last.
    at_least: Literal["sum", "maximum"] | None = None
    # A step's price is made of constants and at most two costs, with no weight above 1 and no test that can jump. The
    # features that those costs read are at most twice as large as the series' values.
    continuous: bool = False
    sums_costs: bool = False  # the last cell is the plain sum of the costs on a path between the series as given
    blends_paths: bool = False  # its cells weigh all their steps, so that no path is the best
    counts: bool = False  # its cells count matches, so they must stay whole numbers
    edits: str | None = None
    may_be_undefined: bool = False  # nothing is known of the rule, which may for instance divide 0 by 0

    @property
    def squares(self) -> bool:
        return self.cost.squares


@dataclass(frozen=True)
class RoutineRecord(Record):
    """The record of a measure that fills no table."""

    routine: Routine
    squares: bool = False  # as for a Cost


@dataclass(frozen=True, eq=False)
class Measure:
    """An entry of the registry: a function from a Space and keyword options to a Record."""

    build: Callable[..., Recurrence | RoutineRecord]
    window: Window | None = None  # for a measure that does not warp, which takes no window options
    own_grids: tuple[str, ...] = ()  # the options whose standard grid for tuning is meant for this measure alone
    options: Mapping[str, Any] | None = None  # a user's own; the built-in measures share OPTIONS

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
