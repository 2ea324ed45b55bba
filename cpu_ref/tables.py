"""The dynamic programs, one cell at a time.

Row i of a table covers the first i points of x and may visit columns first[i] to last[i]. Both bounds only grow.
`above` and `row` hold rows i - 1 and i, and arrive full of infinity, which is what cells outside the window are worth.
"""

from math import inf

import numpy as np
from numba import njit
from numpy import ndarray

from cpu_ref.costs import cost


def blank_rows(y: ndarray) -> tuple[ndarray, ndarray]:
    """`above` and `row`. They are made here because NumPy's constructors are slow to compile."""
    return np.full(len(y) + 1, inf), np.full(len(y) + 1, inf)


@njit(nogil=True)
def dtw(x: ndarray, y: ndarray, first: ndarray, last: ndarray, above: ndarray, row: ndarray, kind: int) -> float:
    """The least summed cost of a warping path (Sakoe and Chiba 1978)."""
    row[0] = 0.0
    for i in range(1, len(x) + 1):
        above, row = row, above
        start = max(first[i], 1)
        row[start - 1] = inf  # left over from two rows ago
        for j in range(start, last[i] + 1):
            row[j] = cost(kind, x, i - 1, y, j - 1, False) + min(above[j - 1], above[j], row[j - 1])
    return row[len(y)]


@njit(nogil=True)
def erp(
    x: ndarray, y: ndarray, first: ndarray, last: ndarray, above: ndarray, row: ndarray, kind: int, gap: ndarray
) -> float:
    """Edit distance with real penalty (Chen and Ng 2004): skipping a point costs its distance from gap[0]."""
    row[0] = 0.0
    for j in range(1, last[0] + 1):
        row[j] = row[j - 1] + cost(kind, y, j - 1, gap, 0, False)
    for i in range(1, len(x) + 1):
        above, row = row, above
        start = max(first[i], 1)
        skip_x = cost(kind, x, i - 1, gap, 0, False)
        row[start - 1] = above[0] + skip_x if first[i] == 0 else inf
        for j in range(start, last[i] + 1):
            pair = cost(kind, x, i - 1, y, j - 1, False)
            skip_y = cost(kind, y, j - 1, gap, 0, False)
            row[j] = min(above[j - 1] + pair, above[j] + skip_x, row[j - 1] + skip_y)
    return row[len(y)]


@njit(nogil=True)
def edits(
    x: ndarray,
    y: ndarray,
    first: ndarray,
    last: ndarray,
    above: ndarray,
    row: ndarray,
    kind: int,
    epsilon: float,
    single: bool,
    mismatch: float,
) -> float:
    """Edit distance on real sequences (Chen, Özsu and Oria 2005), where a mismatch costs 1."""
    for j in range(last[0] + 1):
        row[j] = j
    for i in range(1, len(x) + 1):
        above, row = row, above
        start = max(first[i], 1)
        row[start - 1] = i if first[i] == 0 else inf
        for j in range(start, last[i] + 1):
            pair = 0.0 if cost(kind, x, i - 1, y, j - 1, single) <= epsilon else mismatch
            row[j] = min(above[j - 1] + pair, above[j] + 1, row[j - 1] + 1)
    return row[len(y)]


@njit(nogil=True)
def longest_common(
    x: ndarray, y: ndarray, first: ndarray, last: ndarray, row: ndarray, kind: int, epsilon: float, single: bool
) -> float:
    """The longest common subsequence whose matches lie in a band (Vlachos, Gunopulos and Kollios 2002).

    `row` arrives as zeros and is updated in place. Left of the band nothing can match, so a cell keeps the value of
    the one above. Right of it a cell would repeat its left neighbour, which the maximum below takes anyway.
    """
    for i in range(1, len(x) + 1):
        start = max(first[i], 1)
        diagonal = row[start - 1]
        for j in range(start, last[i] + 1):
            above = row[j]
            row[j] = diagonal + 1 if cost(kind, x, i - 1, y, j - 1, single) <= epsilon else max(above, row[j - 1])
            diagonal = above
    return row[len(y)]
