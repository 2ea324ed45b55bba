"""Soft-DTW, which weighs all paths instead of choosing one, and the measures made from it."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gpudist.measures.costs import COSTS, squared
from gpudist.measures.exponentials import PRECISIONS, decay, scaled_log
from gpudist.measures.record import Cost, Recurrence, Space
from gpudist.rules.terms import Point, Term, maximum, minimum, parameter, select


class SoftMinimum:
    """-gamma log(sum of exp(-total / gamma)) over a cell's three steps, two of which cost `penalty` more."""

    def __init__(self, gamma: float, penalty: float, dtype: np.dtype) -> None:
        limits = np.finfo(dtype)
        gamma = max(gamma, float(limits.tiny))  # A smaller one has no inverse, and no total could tell the difference.
        self.dtype, self.largest = dtype, float(limits.max)
        self.minus_gamma, self.sharpness = parameter(-gamma), parameter(1 / gamma)
        self.penalty = parameter(penalty) if penalty else 0.0

    def blend(self, cost: Term, diag: Term, up: Term, left: Term) -> tuple[Term, tuple[Term, Term, Term]]:
        """A cell from its cost and its neighbours, any of which may be infinite, and its derivative by each neighbour.

        Exchanging up and left leaves the cell's bits as they are.
        """
        lesser, greater = minimum(up, left) + self.penalty, maximum(up, left) + self.penalty
        least, second = minimum(lesser, diag), maximum(lesser, diag)
        finite = minimum(least, self.largest)  # so that infinity is never subtracted from itself
        excesses = [(total - finite) * self.sharpness for total in (second, greater)]
        weights = [decay(excess, self.dtype) for excess in excesses]
        rest = weights[1] - 1 + weights[0]  # The least total has the weight 1, so the three add up to 2 + rest.
        cell = (cost + least) + scaled_log(self.minus_gamma, rest, self.dtype)

        of_least, vanishing = 1 / (rest + 2), PRECISIONS[self.dtype].vanishes_at
        of_second, of_greater = (select(excesses[k] >= vanishing, 0, weights[k] * of_least) for k in range(2))
        of_diag, of_lesser = select(diag <= lesser, of_least, of_second), select(diag <= lesser, of_second, of_least)
        return cell, (of_diag, select(up <= left, of_lesser, of_greater), select(up <= left, of_greater, of_lesser))


def soft_dtw(space: Space, *, gamma: float = 1.0, cost: str = "squared", penalty: float = 0.0) -> Recurrence:
    """Soft-DTW: a smooth minimum over all paths of the summed costs. It has no root, and may be negative."""
    between = COSTS[cost](space)
    return _soft(between, between, gamma, penalty, space)


def soft_dtw_divergence(space: Space, *, gamma: float = 1.0, cost: str = "squared", penalty: float = 0.0) -> Recurrence:
    """The soft-DTW divergence: soft-DTW less the mean of each series' soft-DTW with itself."""
    return replace(soft_dtw(space, gamma=gamma, cost=cost, penalty=penalty), divergence=True, reflexive=True)


def gak(space: Space, *, sigma: float) -> Recurrence:
    """Minus the logarithm of the normalised global alignment kernel, so that exp(-d) is the kernel."""
    scale = kernel_scale(sigma, space.dtype)
    squares, per_square = squared(space), parameter(scale)
    plain = _soft(squares, lambda x, y: kernel_cost(squares(x, y) * per_square, space.dtype), 1.0, 0.0, space)
    return replace(plain, divergence=True, reflexive=True, gain=max(1.0, scale))


def kernel_scale(sigma: float, dtype: np.dtype) -> float:
    if 4 * (scale := 0.5 / sigma / sigma) > float(np.finfo(dtype).max):  # the cost's slope reaches 4 times the scale
        raise OverflowError(f"sigma={sigma} is too small for {dtype}; rescale the data and sigma alike")
    return scale


def kernel_cost(u: Term, dtype: np.dtype) -> Term:
    """Minus the logarithm of Cuturi's local kernel, which is k / (2 - k) for the Gaussian k = exp(-u)."""
    return u + scaled_log(1.0, -decay(u, dtype), dtype)


def _soft(
    cost: Cost, between: Callable[[Point, Point], Term], gamma: float, penalty: float, space: Space
) -> Recurrence:
    soft = SoftMinimum(gamma, penalty, space.dtype)

    def cell(x: Point, y: Point, diag: Term, up: Term, left: Term) -> Term:
        if up.equals(math.inf) and left.equals(math.inf):  # a band of 0
            return between(x, y) + diag
        return soft.blend(between(x, y), diag, up, left)[0]

    # Costs and soft minima cancel, and each step of a path rounds at the size that their running total can reach.
    def rounding(x: np.ndarray, y: np.ndarray) -> float:
        steps = len(x) + len(y)
        return (steps + 16) * float(np.finfo(space.dtype).eps) * steps * gamma

    return Recurrence(cost, cell, symmetric=True, blends_paths=True, rounding=rounding)
