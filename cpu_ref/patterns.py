"""DTW under a step pattern, with open ends, on a whole matrix of costs.

g(i, j) is the least total of a path that ends by matching x[i] with y[j]. A move is a list of legs, each of which
advances by some rows and columns, and adds its weight times the cost of the cell that it reaches.
"""

from collections.abc import Callable
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy import ndarray

from cpu_ref.windows import Window

Leg = tuple[int, int, float]  # rows, columns, weight
START = -1  # in place of a move's number, where a path starts

# Each pattern's moves, in the order that decides ties, and its divisor.
NAMED: dict[str, tuple[list[list[Leg]], str]] = {
    "symmetric1": ([[(1, 1, 1)], [(0, 1, 1)], [(1, 0, 1)]], "n+m"),
    "symmetric2": ([[(1, 1, 2)], [(0, 1, 1)], [(1, 0, 1)]], "n+m"),
    "asymmetric": ([[(1, 0, 1)], [(1, 1, 1)], [(1, 2, 1)]], "n"),
    "symmetricP05": (
        [
            [(1, 1, 2), (0, 1, 1), (0, 1, 1)],
            [(1, 1, 2), (0, 1, 1)],
            [(1, 1, 2)],
            [(1, 1, 2), (1, 0, 1)],
            [(1, 1, 2), (1, 0, 1), (1, 0, 1)],
        ],
        "n+m",
    ),
    "symmetricP1": ([[(1, 1, 2), (0, 1, 1)], [(1, 1, 2)], [(1, 1, 2), (1, 0, 1)]], "n+m"),
    "symmetricP2": ([[(1, 1, 2), (1, 1, 2), (0, 1, 1)], [(1, 1, 2)], [(1, 1, 2), (1, 1, 2), (1, 0, 1)]], "n+m"),
    "asymmetricP1": ([[(1, 1, 0.5), (0, 1, 0.5)], [(1, 1, 1)], [(1, 1, 1), (1, 0, 1)]], "n"),
    "monotonic": ([[(1, 1, 1)], [(0, 1, 1)]], "n+m"),
}


class Pattern(NamedTuple):
    moves: list[list[Leg]]
    penalties: list[float]
    divisor: str | None  # None without `per_length`
    begin: tuple[float, float]  # how many points of x, and of y, may go unmatched there
    end: tuple[float, float]

    @classmethod
    def of(
        cls, steps: Any = "symmetric1", open_begin: Any = False, open_end: Any = False, per_length: bool = False
    ) -> "Pattern":
        """`steps` is a name, or has the attributes of a gpudist.Steps."""
        if isinstance(steps, str):
            if steps not in NAMED:
                raise ValueError(f"unknown steps {steps!r}; choose from {', '.join(NAMED)}")
            moves, divisor = NAMED[steps]
            penalties = [0.0] * len(moves)
        else:
            weighted = (zip(*move, strict=True) for move in zip(steps.moves, steps.weights, strict=True))
            moves = [[(down, across, weight) for (down, across), weight in legs] for legs in weighted]
            penalties, divisor = list(steps.penalties), steps.divisor
        return cls(moves, penalties, divisor if per_length else None, _unmatched(open_begin), _unmatched(open_end))

    @property
    def is_plain(self) -> bool:
        return self.moves == NAMED["symmetric1"][0] and not any([*self.penalties, *self.begin, *self.end])

    @property
    def symmetric(self) -> bool:
        priced = list(zip(self.moves, self.penalties, strict=True))
        has_mirrors = all(([(b, a, weight) for a, b, weight in move], penalty) in priced for move, penalty in priced)
        has_even_ends = self.begin[0] == self.begin[1] and self.end[0] == self.end[1]
        return has_mirrors and has_even_ends and self.divisor in (None, "n+m")

    def divisor_at(self, n: int, m: int) -> int:
        """For a path that ends at the n-th point of x and the m-th of y."""
        return {None: 1, "n+m": n + m, "n": n, "m": m}[self.divisor]


def _unmatched(option: Any) -> tuple[float, float]:
    if isinstance(option, bool | np.bool_):
        return 0, inf if option else 0
    of_x, of_y = np.broadcast_to(option, 2).tolist()
    return of_x, of_y


class Patterned(NamedTuple):
    """One pair's problem. A cost may be negative, and an infinite one forbids its cell."""

    pattern: Pattern
    costs: ndarray
    finish: Callable[[float], float] = float

    def table(self, window: Window) -> tuple[ndarray, ndarray]:
        """g, and the number of the move that won each cell."""
        (n, m), pattern = self.costs.shape, self.pattern
        first, last = (ends[1:, None] - 1 for ends in window.columns(n, m))  # a window counts the borders too
        costs = np.where((first <= np.arange(m)) & (np.arange(m) <= last), self.costs, inf)
        legs = np.array([leg for move in pattern.moves for leg in move], np.float64)
        offsets = np.cumsum([0, *map(len, pattern.moves)])
        return _fill(
            costs, legs, offsets, np.array(pattern.penalties), float(pattern.begin[0]), float(pattern.begin[1])
        )

    def distance(self, window: Window) -> float:
        return self.finish(self._best_end(self.table(window)[0])[0])

    def alignment(self, window: Window) -> tuple[float, ndarray]:
        g, winners = self.table(window)
        total, i, j = self._best_end(g)
        if total == inf:
            raise ValueError(f"there is no path between series of {len(g)} and {len(g[0])} points")
        path = [(i, j)]
        while winners[i, j] != START:
            for down, across, _ in reversed(self.pattern.moves[winners[i, j]]):
                i, j = i - down, j - across
                path.append((i, j))
        return self.finish(total), np.array(path[::-1], np.int64)

    def _best_end(self, g: ndarray) -> tuple[float, int, int]:
        """The least total after division, and its cell. A tie goes to the earliest row, and then column."""
        (n, m), (of_x, of_y) = g.shape, self.pattern.end
        ends = [(i, m - 1) for i in range(n) if n - 1 - i <= of_x] + [(n - 1, j) for j in range(m) if m - 1 - j <= of_y]
        return min((g[i, j] / self.pattern.divisor_at(i + 1, j + 1), i, j) for i, j in ends)


@njit
def _fill(
    costs: ndarray, legs: ndarray, offsets: ndarray, penalties: ndarray, begin_x: float, begin_y: float
) -> tuple[ndarray, ndarray]:
    """Move k has the legs offsets[k] to offsets[k + 1] - 1. Starting wins a tie, and otherwise the earliest move."""
    g, winners = np.full(costs.shape, inf), np.full(costs.shape, START)
    for i in range(costs.shape[0]):
        for j in range(costs.shape[1]):
            if (i == 0 and j <= begin_y) or (j == 0 and i <= begin_x):
                g[i, j] = costs[i, j]
            for k in range(len(penalties)):
                total = _total_by_move(g, costs, i, j, legs[offsets[k] : offsets[k + 1]]) + penalties[k]
                if total < g[i, j]:
                    g[i, j], winners[i, j] = total, k
    return g, winners


@njit
def _total_by_move(g: ndarray, costs: ndarray, i: int, j: int, legs: ndarray) -> float:
    for leg in range(len(legs)):  # back to where the move comes from
        i, j = i - int(legs[leg, 0]), j - int(legs[leg, 1])
    if i < 0 or j < 0:
        return inf
    total = g[i, j]
    for leg in range(len(legs)):
        i, j = i + int(legs[leg, 0]), j + int(legs[leg, 1])
        total += inf if costs[i, j] == inf else legs[leg, 2] * costs[i, j]
    return total
