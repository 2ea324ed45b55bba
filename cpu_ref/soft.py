"""Soft-DTW (Cuturi and Blondel 2017), and the measures made from it."""

import math

import numpy as np
from numba import njit
from numpy import ndarray

from cpu_ref.costs import SQUARED, point_cost, prepare
from cpu_ref.tables import DIAG, LEFT, UP, Recurrence

# Of these measures, the distance is value(x, y) - value(x, x) / 2 - value(y, y) / 2 (Blondel, Mensch and Vert 2021).
DIVERGENCES = ("soft_dtw_divergence", "gak")


def soft_dtw(
    x: ndarray, y: ndarray, dtype: np.dtype, *, gamma: float = 1, cost: str = "squared", penalty: float = 0
) -> Recurrence:
    """DTW with a soft minimum in place of the minimum."""
    kind, (x, y) = prepare(cost, x, y)
    return Recurrence(_soft_dtw, x, y, (kind, float(gamma), float(penalty)))


soft_dtw_divergence = soft_dtw


@njit(forceinline=True)
def _soft_dtw(
    x: ndarray, i: int, y: ndarray, j: int, totals: ndarray, kind: int, gamma: float, penalty: float
) -> tuple[float, int]:
    least = soft_minimum(totals[DIAG], totals[UP] + penalty, totals[LEFT] + penalty, gamma)
    return point_cost(kind, x, i, y, j) + least, DIAG  # no step wins


def gak(x: ndarray, y: ndarray, dtype: np.dtype, *, sigma: float) -> Recurrence:
    """Minus the logarithm of the global alignment kernel (Cuturi 2011), which is soft-DTW under a cost of its own."""
    return Recurrence(_gak, x, y, (float(sigma),))


@njit(forceinline=True)
def _gak(x: ndarray, i: int, y: ndarray, j: int, totals: ndarray, sigma: float) -> tuple[float, int]:
    u = point_cost(SQUARED, x, i, y, j) / (2 * sigma * sigma)
    return u + math.log(2 - math.exp(-u)) + soft_minimum(totals[DIAG], totals[UP], totals[LEFT], 1.0), DIAG


@njit(forceinline=True)
def soft_minimum(a: float, b: float, c: float, gamma: float) -> float:
    """-gamma log(exp(-a / gamma) + ...), with the least taken out first so that no exponential overflows."""
    least = min(a, b, c)
    if least == math.inf:
        return least
    weights = math.exp((least - a) / gamma) + math.exp((least - b) / gamma) + math.exp((least - c) / gamma)
    return least - gamma * math.log(weights)
