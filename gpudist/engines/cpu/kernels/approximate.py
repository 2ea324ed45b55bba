"""Salvador and Chan's FastDTW, and their two baselines. Each picks a window, and paths.py finds the best path in it.

A window is two int32 arrays: row i has the columns lo[i]..hi[i].
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from gpudist.core.jit import helper, kernel
from gpudist.core.segments import cuts
from gpudist.engines.cpu.kernels.paths import Pair, Program, trace

Array = np.ndarray

FASTDTW, ABSTRACTION, BAND = range(3)  # in the order of the engines' APPROXIMATIONS

_cuts = register_jitable(cuts)


@register_jitable
def _means(series: Array, edges: Array) -> Array:
    means = np.empty((len(edges) - 1, series.shape[1]), series.dtype)
    for feature in range(series.shape[1]):
        for segment in range(len(means)):
            total = 0.0
            for i in range(edges[segment], edges[segment + 1]):
                total += series[np.uint64(i), feature]
            means[segment, feature] = total / (edges[segment + 1] - edges[segment])
    return means


@register_jitable
def _uniform_window(n: int, first: int, last: int) -> tuple[Array, Array]:
    lo, hi = np.empty(n, np.int32), np.empty(n, np.int32)
    for i in range(n):
        lo[i], hi[i] = first, last
    return lo, hi


@helper
def _mark(lo: Array, hi: Array, i: int, first: int, last: int) -> None:
    row = np.uint64(i)
    lo[row], hi[row] = min(lo[row], first), max(hi[row], last)


@helper
def _mark_projection(lo: Array, hi: Array, path: Array, rows: Array, columns: Array) -> None:
    """The fine cells under each coarse cell of the path, and two more at each corner that it crosses diagonally."""
    for step in range(len(path)):
        row, column = np.int64(path[step, 0]), np.int64(path[step, 1])
        top, left = rows[row], columns[column]
        for i in range(top, rows[row + 1]):
            _mark(lo, hi, i, left, columns[column + 1] - 1)
        if step and path[step - 1, 0] != row and path[step - 1, 1] != column:
            _mark(lo, hi, top - 1, left, left)
            _mark(lo, hi, top, left - 1, left - 1)


@helper
def _mark_lines(lo: Array, hi: Array, path: Array, rows: Array, columns: Array) -> None:
    """Straight lines from corner to corner, through the middle of each coarse cell of the path."""
    from_i = from_j = 0
    for step in range(len(path) + 1):
        to_i, to_j = rows[-1] - 1, columns[-1] - 1
        if step < len(path):
            to_i = (rows[path[step, 0]] + rows[path[step, 0] + 1] - 1) // 2
            to_j = (columns[path[step, 1]] + columns[path[step, 1] + 1] - 1) // 2
        count = max(to_i - from_i, to_j - from_j, 1)
        for k in range(count + 1):
            j = from_j + (2 * k * (to_j - from_j) + count) // (2 * count)
            _mark(lo, hi, from_i + (2 * k * (to_i - from_i) + count) // (2 * count), j, j)
        from_i, from_j = to_i, to_j


@helper
def _mark_diagonal(lo: Array, hi: Array, columns: Array) -> None:
    for i in range(len(lo)):
        first = min(columns[i], columns[-1] - 1)
        _mark(lo, hi, i, first, max(first, columns[i + 1] - 1))


@helper
def _expand(lo: Array, hi: Array, m: int, radius: int) -> None:
    n = len(lo)
    for i in range(n):
        back = n - 1 - i  # `lo` is filled from the end, so that no entry is overwritten before its last use
        lo[back] = max(0, lo[max(0, back - radius)] - radius)
        hi[i] = min(m - 1, hi[min(n - 1, i + radius)] + radius)


@register_jitable
def _approximate(
    program: Program, p: Array, x: Array, y: Array, method: int, radius: int, stop: Array
) -> tuple[Any, Array]:
    xs, ys = [x.copy()], [y.copy()]  # from fine to coarse; a list cannot mix read-only arrays with others
    while (method == FASTDTW and min(len(xs[-1]), len(ys[-1])) > radius + 2) or (method == ABSTRACTION and len(xs) < 2):
        for levels in (xs, ys):
            length = len(levels[-1])
            coarse = length // 2 if method == FASTDTW else int(np.sqrt(length) + 0.5)
            levels.append(_means(levels[-1], _cuts(length, coarse)))

    coarse_n = coarse_m = 0
    path = np.empty((0, 2), np.int32)
    while True:
        x, y = xs.pop(), ys.pop()
        n, m = len(x), len(y)
        if method != BAND and not coarse_n:
            lo, hi = _uniform_window(n, 0, m - 1)
        else:
            lo, hi = _uniform_window(n, m, -1)
            if method == FASTDTW:
                _mark_projection(lo, hi, path, _cuts(n, coarse_n), _cuts(m, coarse_m))
            elif method == ABSTRACTION:
                _mark_lines(lo, hi, path, _cuts(n, coarse_n), _cuts(m, coarse_m))
            else:
                _mark_diagonal(lo, hi, _cuts(m, n))
            _expand(lo, hi, m, radius)
        path = np.empty((n + m, 2), np.int32)
        distance, start = trace(program, Pair(p, x, y, lo, hi, 0), path, stop)
        path = path[start:]
        if not xs or stop[0] or not distance < np.inf:  # a table that has overflowed has no path to follow
            return distance, path
        coarse_n, coarse_m = n, m


@kernel
def approximate_pairs(
    program: Program,
    p: Array,
    method: int,
    radius: int,
    xs: tuple[Array, Array, Array],
    ys: tuple[Array, Array, Array],
    distances: Array,
    stop: Array,
) -> Array:
    """x[k] against y[k], where a batch is (values, starts, lengths). Gives the last pair's path."""
    (x, x_starts, x_lengths), (y, y_starts, y_lengths) = xs, ys
    path = np.empty((0, 2), np.int32)
    for k in range(len(distances)):
        a, b = x[x_starts[k] : x_starts[k] + x_lengths[k]], y[y_starts[k] : y_starts[k] + y_lengths[k]]
        distances[k], path = _approximate(program, p, a, b, method, radius, stop)
    return path
