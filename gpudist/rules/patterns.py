"""Step patterns: the moves that a warping path may make, and where it may start and end."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gpudist.core.limits import MAX_LENGTH, MAX_MOVES, MAX_REACH, MAX_WEIGHT
from gpudist.core.scalars import one_of, real_number, whole_number
from gpudist.rules.steps import CLOSED, DIAG, LEFT, UP, Offset, Slack
from gpudist.rules.terms import Term

DIVISORS = ("n+m", "n", "m")

Legs: TypeAlias = tuple[Offset, ...]


@dataclass(frozen=True, init=False)
class Steps:
    """A step pattern of one's own, for the option `steps`.

    A move (a, b) advances a points in x and b in y, and adds its weight times the cost of the cell that it lands on.
    A list of such pairs is one move that visits and charges each of those cells in turn, its *legs*.
    Where moves tie, a path takes the one listed first.

    Parameters:
        moves: each a pair (a, b), or a list of them.
        weights: for each move, a number, or a list with one for each leg. By default all are 1.
        penalties: for each move, a number that it adds. By default all are 0.
        divisor: what `per_length` divides by: "n+m", or the length of x, "n", or that of y, "m".

    >>> Steps([(1, 1), [(1, 1), (0, 1)]], weights=[2, [2, 1]]).weights
    ((2.0,), (2.0, 1.0))
    """

    moves: tuple[Legs, ...]
    weights: tuple[tuple[float, ...], ...]
    penalties: tuple[float, ...]
    divisor: str

    def __init__(
        self,
        moves: Sequence[Sequence[int] | Sequence[Sequence[int]]] | np.ndarray,
        weights: Sequence[float | Sequence[float]] | np.ndarray | None = None,
        penalties: Sequence[float] | np.ndarray | None = None,
        divisor: str = "n+m",
    ) -> None:
        if not _is_list(moves) or not 1 <= len(moves) <= MAX_MOVES:
            raise ValueError(f"moves must be a list of 1 to {MAX_MOVES} moves, such as [(1, 1), (0, 1), (1, 0)]")
        legs = tuple(_legs(f"moves[{k}]", move) for k, move in enumerate(moves))
        of_moves = enumerate(zip(_for_each("weights", weights, 1, len(legs), "move"), legs, strict=True))
        prices = enumerate(_for_each("penalties", penalties, 0, len(legs), "move"))
        vars(self).update(
            moves=legs,
            weights=tuple(_weights(f"weights[{k}]", weight, len(move)) for k, (weight, move) in of_moves),
            penalties=tuple(real_number(f"penalties[{k}]", price, least=0) for k, price in prices),
            divisor=one_of("divisor", divisor, DIVISORS),
        )


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _for_each(name: str, values: Any, default: float, count: int, owner: str) -> Sequence[Any]:
    if values is None:
        return [default] * count
    if not _is_list(values) or len(values) != count:
        raise ValueError(f"{name} must be a list with an entry for each {owner}, {count} in all, not {values!r}")
    return values


def _legs(name: str, move: Any) -> Legs:
    legs = move if _is_list(move) and len(move) and _is_list(move[0]) else [move]
    if not all(_is_list(leg) and len(leg) == 2 for leg in legs):
        raise ValueError(f"{name} must be a pair (points of x, points of y), or a list of such pairs, not {move!r}")
    checked = tuple((whole_number(name, a, least=0), whole_number(name, b, least=0)) for a, b in legs)
    if (0, 0) in checked:
        raise ValueError(f"{name} must advance in x or in y, and (0, 0) does neither")
    if max(map(sum, zip(*checked, strict=True))) > MAX_REACH:
        raise ValueError(f"{name} may advance at most {MAX_REACH} points in either series")
    return checked


def _weights(name: str, weight: Any, legs: int) -> tuple[float, ...]:
    weights = _for_each(name, weight, 1, legs, "leg") if _is_list(weight) else [weight] * legs
    return tuple(real_number(name, each, least=0, most=MAX_WEIGHT) for each in weights)


# Sakoe and Chiba (1978) define those with a P. The order of the moves, which decides ties, is dtw-python's.
NAMED = {
    "symmetric1": Steps([DIAG, LEFT, UP]),
    "symmetric2": Steps([DIAG, LEFT, UP], [2, 1, 1]),
    "asymmetric": Steps([UP, DIAG, (1, 2)], divisor="n"),
    "symmetricP05": Steps(
        [[DIAG, LEFT, LEFT], [DIAG, LEFT], DIAG, [DIAG, UP], [DIAG, UP, UP]], [[2, 1, 1], [2, 1], 2, [2, 1], [2, 1, 1]]
    ),
    "symmetricP1": Steps([[DIAG, LEFT], DIAG, [DIAG, UP]], [[2, 1], 2, [2, 1]]),
    "symmetricP2": Steps([[DIAG, DIAG, LEFT], DIAG, [DIAG, DIAG, UP]], [[2, 2, 1], 2, [2, 2, 1]]),
    "asymmetricP1": Steps([[DIAG, LEFT], DIAG, [DIAG, UP]], [0.5, 1, 1], divisor="n"),
    "monotonic": Steps([DIAG, LEFT]),
}


def checked_steps(name: str, value: Any) -> str | Steps:
    if not isinstance(value, str | Steps):
        raise TypeError(f"{name} must be the name of a pattern or a gpudist.Steps, not {value!r}")
    return value if isinstance(value, Steps) else one_of(name, value, NAMED)


def checked_slack(name: str, value: Any) -> bool | tuple[int, int]:
    """False for a closed end, and otherwise a pair. True becomes a pair too, since a cache would confuse it with 1."""
    if isinstance(value, bool | np.bool_):
        value = (0, MAX_LENGTH * int(value))
    hint = "It is True, a number of points, or a number for x and one for y."
    pair = value if _is_list(value) and len(value) == 2 else (value, value)
    of_x, of_y = (min(whole_number(name, points, least=0, hint=hint), MAX_LENGTH) for points in pair)
    return (of_x, of_y) if of_x or of_y else False


class Pattern(NamedTuple):
    """The paths that are allowed, and how they are scored. The default is plain DTW."""

    steps: Steps = NAMED["symmetric1"]
    begin: Slack = CLOSED
    end: Slack = CLOSED
    per_length: bool = False

    @classmethod
    def of(cls, steps: str | Steps, open_begin: Any, open_end: Any, per_length: bool) -> "Pattern":
        """From the options as `checked_steps` and `checked_slack` give them."""
        begin, end = (Slack(*slack) if slack else CLOSED for slack in (open_begin, open_end))
        return cls(steps if isinstance(steps, Steps) else NAMED[steps], begin, end, per_length)

    def divided(self, total: Term, n: Term, m: Term) -> Term:
        """The total of a path that ends at (n - 1, m - 1), after `per_length`."""
        return total / {"n+m": n + m, "n": n, "m": m}[self.steps.divisor] if self.per_length else total

    @property
    def has_plain_paths(self) -> bool:
        steps, plain = self.steps, NAMED["symmetric1"]
        same_moves = (steps.moves, steps.weights, steps.penalties) == (plain.moves, plain.weights, plain.penalties)
        return same_moves and self.begin == self.end == CLOSED

    @property
    def symmetric(self) -> bool:
        """Whether exchanging the two series changes nothing."""
        moves = set(zip(self.steps.moves, self.steps.weights, self.steps.penalties, strict=True))
        mirrored = {(tuple((b, a) for a, b in legs), *rest) for legs, *rest in moves}
        even_ends = self.begin.x == self.begin.y and self.end.x == self.end.y
        return moves == mirrored and even_ends and (self.steps.divisor == "n+m" or not self.per_length)

    @property
    def reflexive(self) -> bool:
        """Whether a series is at distance 0 from itself, as a free move along the diagonal ensures."""
        return ((DIAG,), 0) in zip(self.steps.moves, self.steps.penalties, strict=True)

    @property
    def largest_weight(self) -> float:
        return max(1, *map(max, self.steps.weights))
