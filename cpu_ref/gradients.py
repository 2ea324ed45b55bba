"""Gradients by the chain rule, from whole tables: the result by each cost, and each cost by its two points."""

import math

import numpy as np
from numba import njit
from numpy import ndarray

from cpu_ref.soft import soft_minimum
from cpu_ref.tables import DIAG, LEFT, THREE_STEPS, UP, best_step
from cpu_ref.windows import Window


def in_series(x: ndarray, y: ndarray, metric: str, window: Window, options: dict) -> tuple[float, ndarray, ndarray]:
    """The value of one table, with no divergence taken, and its gradients in x and in y."""
    options, sigma = dict(options), options.get("sigma")
    cost, root = options.pop("cost", "squared"), options.pop("root", True)
    costs, by_x, by_y = _costs(x[:, None], y[None], cost) if sigma is None else _kernel_costs(x[:, None] - y, sigma)
    value, visits = in_costs(costs, metric, window, options)
    if metric == "dtw" and cost == "squared" and root:
        value = math.sqrt(value)
        visits = visits / (2 * value) if value else visits * 0
    return value, (visits[:, :, None] * by_x).sum(axis=1), (visits[:, :, None] * by_y).sum(axis=0)


def in_costs(costs: ndarray, metric: str, window: Window, options: dict) -> tuple[float, ndarray]:
    """The value of a table of costs, and its derivative by each of them."""
    gamma = 0.0 if metric == "dtw" else float(options.get("gamma", 1))
    return _visits(costs, *window.columns(*costs.shape), gamma, float(options.get("penalty", 0)))


def _costs(a: ndarray, b: ndarray, cost: str) -> tuple[ndarray, ndarray, ndarray]:
    """Each pair of points' cost, and its derivatives by both. At a corner of the cost, those are 0."""
    if cost == "squared":
        return ((a - b) ** 2).sum(axis=2), 2 * (a - b), 2 * (b - a)
    if cost == "absolute":
        return abs(a - b).sum(axis=2), np.sign(a - b), np.sign(b - a)
    if cost == "euclidean":
        return np.linalg.norm(a - b, axis=2), _over_norm(a - b, a - b), _over_norm(b - a, a - b)
    if cost != "cosine":
        raise ValueError(f"cost={cost!r} has no gradient here")
    u, v = _over_norm(a, a), _over_norm(b, b)
    cosines = (u * v).sum(axis=2, keepdims=True)
    costs = np.where(a.any(axis=2) | b.any(axis=2), 1 - cosines[:, :, 0], 0)
    return costs, _over_norm(cosines * u - v, a), _over_norm(cosines * v - u, b)


def _over_norm(values: ndarray, points: ndarray) -> ndarray:
    norms = np.linalg.norm(points, axis=2, keepdims=True)
    return values / np.where(norms > 0, norms, math.inf)


def _kernel_costs(differences: ndarray, sigma: float) -> tuple[ndarray, ndarray, ndarray]:
    u = (differences**2).sum(axis=2) / (2 * sigma**2)
    by_x = (1 + np.exp(-u) / (2 - np.exp(-u)))[:, :, None] * differences / sigma**2
    return u + np.log(2 - np.exp(-u)), by_x, -by_x


@njit
def _visits(costs: ndarray, first: ndarray, last: ndarray, gamma: float, penalty: float) -> tuple[float, ndarray]:
    """The table is laid out as in tables.py. A gamma of 0 stands for DTW, whose one path takes all the visits."""
    n, m = costs.shape
    table, shares = np.full((n + 1, m + 1), math.inf), np.zeros((n + 1, m + 1, 3))
    table[0, 0] = 0
    for i in range(1, n + 1):
        for j in range(max(1, first[i]), last[i] + 1):
            totals = table[i - 1, j - 1], table[i - 1, j] + penalty, table[i, j - 1] + penalty
            least, best = best_step(i, j, totals[DIAG], totals[UP], totals[LEFT])
            if gamma == 0 or least == math.inf:
                shares[i, j, best] = 1
            else:
                for step in range(3):
                    shares[i, j, step] = math.exp((least - totals[step]) / gamma)
                least = soft_minimum(totals[DIAG], totals[UP], totals[LEFT], gamma)
            table[i, j] = costs[i - 1, j - 1] + least

    visits = np.zeros((n + 1, m + 1))
    visits[n, m] = table[n, m] < math.inf
    for i in range(n, 0, -1):
        for j in range(last[i], max(1, first[i]) - 1, -1):
            total = shares[i, j, DIAG] + shares[i, j, UP] + shares[i, j, LEFT]
            for step, (down, across) in enumerate(THREE_STEPS):
                visits[i - down, j - across] += visits[i, j] * shares[i, j, step] / total
    return float(table[n, m]), visits[1:, 1:]
