"""Soft-DTW, which weighs all paths instead of choosing one, and the measures made from it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gpudist.measures.costs import COSTS, squared
from gpudist.measures.record import Cost, Recurrence, Space
from gpudist.measures.soft_minimum import SoftMinimum, Weight
from gpudist.rules.terms import Point, Term, parameter


def soft_dtw(space: Space, *, gamma: float = 1.0, cost: str = "squared", penalty: float = 0.0) -> Recurrence:
    """Soft-DTW: a smooth minimum over all paths of the summed costs. It has no root, and may be negative."""
    between, soft = COSTS[cost](space), SoftMinimum(gamma, penalty, space.dtype)
    return _soft(between, lambda x, y: soft.weight(between(x, y)), soft)


def soft_dtw_divergence(space: Space, *, gamma: float = 1.0, cost: str = "squared", penalty: float = 0.0) -> Recurrence:
    """The soft-DTW divergence: soft-DTW less the mean of each series' soft-DTW with itself."""
    return replace(soft_dtw(space, gamma=gamma, cost=cost, penalty=penalty), divergence=True, reflexive=True)


def gak(space: Space, *, sigma: float) -> Recurrence:
    """Minus the logarithm of the normalised global alignment kernel, so that exp(-d) is the kernel."""
    squares, kernel = squared(space), LocalKernel(sigma, space.dtype)
    plain = _soft(squares, lambda x, y: kernel.weight(squares(x, y)), kernel.soft)
    return replace(plain, divergence=True, reflexive=True, gain=max(1.0, 4 * kernel.scale))


class LocalKernel:
    """Cuturi's k / (2 - k), for the Gaussian k = exp(-squares / (2 sigma²)). It is a cell's weight at gamma = 1."""

    def __init__(self, sigma: float, dtype: np.dtype) -> None:
        self.scale = 0.5 / sigma / sigma
        if 4 * self.scale > float(np.finfo(dtype).max):  # `slope` reaches that
            raise OverflowError(f"sigma={sigma} is too small for {dtype}; rescale the data and sigma alike")
        self.soft, self._per_square = SoftMinimum(1.0, 0.0, dtype), parameter(self.scale)

    def weight(self, squares: Term) -> Weight:
        gaussian = self.soft.weight(squares * self._per_square)
        return Weight(gaussian.factor / self.soft.two_less(gaussian), gaussian.whole)

    def slope(self, squares: Term) -> Term:
        """Twice the derivative by `squares` of the cost, which is minus the logarithm of the weight."""
        return 4 / self.soft.two_less(self.soft.weight(squares * self._per_square)) * self._per_square


def _soft(cost: Cost, weight: Callable[[Point, Point], Weight], soft: SoftMinimum) -> Recurrence:
    return Recurrence(
        cost,
        lambda x, y, diag, up, left: soft.cell(weight(x, y), diag, up, left),
        lambda value, n, m: soft.total(value),
        symmetric=True,
        blends_paths=True,
        gain=max(1.0, soft.gain),
        rounding=lambda x, y: soft.rounding(len(x) + len(y)),
    )
