"""Warping windows: the columns that a path may visit in each row of a table, as tables.py lays it out."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np


class Window(NamedTuple):
    band: int | None = None
    band_fraction: float | None = None
    itakura: float | None = None

    def columns(self, n: int, m: int) -> tuple[np.ndarray, np.ndarray]:
        """The first and last column of each of the n + 1 rows."""
        if self.itakura is not None:
            return itakura_columns(n, m, str(self.itakura))
        if self.band_fraction is not None:
            return band_columns(n, m, band_radius(str(self.band_fraction), max(n, m)))
        return band_columns(n, m, n + m if self.band is None else min(int(self.band), n + m))


@lru_cache
def band_radius(fraction: str, length: int) -> int:
    """That fraction of the length, rounded up. It is read as a decimal: in binary, 0.07 of 100 would round up to 8."""
    radius = math.ceil(Fraction(fraction).limit_denominator(10**9) * length)
    return max(radius, 1) if Fraction(fraction) > 0 else 0


@lru_cache(maxsize=16)
def band_columns(n: int, m: int, radius: int) -> tuple[np.ndarray, np.ndarray]:
    """Sakoe and Chiba's band, widened by the difference in lengths."""
    i = np.arange(n + 1)
    return np.maximum(i + min(0, m - n) - radius, 0), np.minimum(i + max(0, m - n) + radius, m)


@lru_cache(maxsize=16)
def itakura_columns(n: int, m: int, slope: str) -> tuple[np.ndarray, np.ndarray]:
    """Itakura's parallelogram, joined with the line from corner to corner. Of the borders, only (0, 0) is inside."""
    first, last = _parallelogram(n, m, Fraction(slope).limit_denominator(10**6))
    empty = first > last
    first[empty], last[empty] = m, -1  # so that the line alone decides these rows

    # The line's cells keep a path open where the parallelogram is too thin for one.
    steps = max(n - 1, m - 1, 1)
    k = np.arange(steps + 1)
    line_i, line_j = ((2 * k * extent + steps) // (2 * steps) for extent in (n - 1, m - 1))  # halves round up
    np.minimum.at(first, line_i, line_j)
    np.maximum.at(last, line_i, line_j)
    return np.append(0, first + 1), np.append(0, last + 1)  # from points to cells, which count the border too


def _parallelogram(n: int, m: int, slope: Fraction) -> tuple[np.ndarray, np.ndarray]:
    """For each point i of x, the least and greatest point j of y with

    b <= s a,  a <= s b,  T - b <= s (T - a)  and  T - a <= s (T - b),

    where a = i (m - 1), b = j (n - 1), T = (n - 1)(m - 1) and s = p / q is the slope.
    """
    if n == 1:
        return np.array([0]), np.array([m - 1])
    p, q = slope.as_integer_ratio()
    T = (n - 1) * (m - 1)
    a = np.arange(n, dtype=object) * (m - 1)  # Python's integers cannot overflow.
    # The four inequalities solved for b, times p q.
    least = np.maximum(q * q * a, p * q * T - p * p * (T - a))
    greatest = np.minimum(p * p * a, p * q * T - q * q * (T - a))
    scale = p * q * (n - 1)
    return (-(-least // scale)).astype(np.int64), (greatest // scale).astype(np.int64)  # rounded up, and down
