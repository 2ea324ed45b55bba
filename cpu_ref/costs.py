"""The cost of two points, x[i] and y[j]."""

import math

import numpy as np
from numba import njit

SQUARED, ABSOLUTE, EUCLIDEAN, COSINE, HAVERSINE, LARGEST = range(6)
COSTS = {"squared": SQUARED, "absolute": ABSOLUTE, "euclidean": EUCLIDEAN, "cosine": COSINE, "haversine": HAVERSINE}
EARTH_RADIUS = 6_371_008.8  # the mean radius, in metres


def prepared(kind: int, series: np.ndarray) -> np.ndarray:
    """The series as `cost` reads it: under the cosine cost, frames have length 1 unless they are zero."""
    if kind == HAVERSINE and series.shape[1] != 2:
        raise ValueError("the haversine cost needs two channels: latitude and longitude")
    if kind != COSINE:
        return series
    largest = np.abs(series).max(axis=1, keepdims=True)
    scaled = series / np.where(largest > 0, largest, 1)  # so that no square overflows or vanishes
    return scaled / np.where(largest > 0, np.linalg.norm(scaled, axis=1, keepdims=True), 1)


@njit(forceinline=True)
def cost(kind: int, x: np.ndarray, i: int, y: np.ndarray, j: int, single: bool) -> float:
    """With `single`, every step is rounded to float32; the cosine and haversine costs are rounded once, at the end."""
    if kind == COSINE:
        return _rounded(_cosine(x, i, y, j), single)
    if kind == HAVERSINE:
        return _rounded(_haversine(x[i, 0], x[i, 1], y[j, 0], y[j, 1]), single)
    total = 0.0
    for channel in range(x.shape[1]):
        difference = abs(_rounded(x[i, channel] - y[j, channel], single))
        if kind == LARGEST:
            total = max(total, difference)
        elif kind == ABSOLUTE:
            total = _rounded(total + difference, single)
        else:
            total = _rounded(total + _rounded(difference * difference, single), single)
    return _rounded(math.sqrt(total), single) if kind == EUCLIDEAN else total


@njit
def _rounded(value: float, single: bool) -> float:
    # float64 has over twice the digits, so rounding its +, -, * or root gives exactly what float32 would.
    return np.float64(np.float32(value)) if single else value


@njit(forceinline=True)
def _cosine(x: np.ndarray, i: int, y: np.ndarray, j: int) -> float:
    """For unit vectors 1 - a.b is |a - b|^2 / 2, which does not cancel when they are nearly parallel."""
    total, x_is_zero, y_is_zero = 0.0, True, True
    for channel in range(x.shape[1]):
        a, b = x[i, channel], y[j, channel]
        total += (a - b) * (a - b)
        x_is_zero &= a == 0
        y_is_zero &= b == 0
    return 1.0 if x_is_zero != y_is_zero else total / 2


@njit
def _haversine(latitude_a: float, longitude_a: float, latitude_b: float, longitude_b: float) -> float:
    """`far` is 1 - `near`: the haversine from a to b's antipode. Neither subtracts, so no distance loses digits."""
    narrowing = math.cos(math.radians(latitude_a)) * math.cos(math.radians(latitude_b))
    half_east = math.radians(longitude_a - longitude_b) / 2
    near = math.sin(math.radians(latitude_a - latitude_b) / 2) ** 2.0 + narrowing * math.sin(half_east) ** 2.0
    far = math.sin(math.radians(latitude_a + latitude_b) / 2) ** 2.0 + narrowing * math.cos(half_east) ** 2.0
    return 2 * EARTH_RADIUS * math.atan2(math.sqrt(near), math.sqrt(far))
