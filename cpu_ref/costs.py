"""The cost of pairing two points, x[i] and y[j]."""

import math

import numpy as np
from numba import njit
from numpy import ndarray

# Compiled code knows a kind of cost by its number. Where no cost is named, the channel that differs most counts.
SQUARED, ABSOLUTE, EUCLIDEAN, COSINE, HAVERSINE, CHEBYSHEV = range(6)
COSTS = {"squared": SQUARED, "absolute": ABSOLUTE, "euclidean": EUCLIDEAN, "cosine": COSINE, "haversine": HAVERSINE}
EARTH_RADIUS = 6_371_008.8  # the mean radius, in metres


def prepare(cost: str | None, *series: ndarray) -> tuple[int, list[ndarray]]:
    """The number of the named cost, and each series in the form that `point_cost` reads."""
    if cost is not None and cost not in COSTS:
        raise ValueError(f"unknown cost {cost!r}; choose from {', '.join(COSTS)}")
    kind, channels = CHEBYSHEV if cost is None else COSTS[cost], series[0].shape[1]
    if kind == HAVERSINE and channels != 2:
        raise ValueError("the haversine cost needs two channels: latitude and longitude")
    if kind == EUCLIDEAN and channels == 1:
        kind = ABSOLUTE  # the same value, with no square that could overflow
    return kind, [_unit_vectors(each) if kind == COSINE else each for each in series]


def _unit_vectors(series: ndarray) -> ndarray:
    """Each point scaled to length 1. A point of zeros stays as it is."""
    largest = np.abs(series).max(axis=1, keepdims=True)
    scaled = series / np.where(largest > 0, largest, 1)  # so that no square overflows or underflows
    return scaled / np.where(largest > 0, np.linalg.norm(scaled, axis=1, keepdims=True), 1)


@njit(forceinline=True)
def point_cost(kind: int, x: ndarray, i: int, y: ndarray, j: int, in_float32: bool = False) -> float:
    """`in_float32` rounds every operation to float32, or only the result of a cosine or haversine cost."""
    if kind == COSINE:
        return _rounded(_cosine(x, i, y, j), in_float32)
    if kind == HAVERSINE:
        return _rounded(_haversine(x[i, 0], x[i, 1], y[j, 0], y[j, 1]), in_float32)
    total = 0.0
    for channel in range(x.shape[1]):
        difference = abs(_rounded(x[i, channel] - y[j, channel], in_float32))
        if kind == CHEBYSHEV:
            total = max(total, difference)
        elif kind == ABSOLUTE:
            total = _rounded(total + difference, in_float32)
        else:
            total = _rounded(total + _rounded(difference * difference, in_float32), in_float32)
    return _rounded(math.sqrt(total), in_float32) if kind == EUCLIDEAN else total


@njit
def cost_matrix(kind: int, x: ndarray, y: ndarray) -> ndarray:
    costs = np.empty((len(x), len(y)))
    for i in range(len(x)):
        for j in range(len(y)):
            costs[i, j] = point_cost(kind, x, i, y, j)
    return costs


@njit
def _rounded(value: float, in_float32: bool) -> float:
    # float64 has over twice the digits, so rounding its +, -, * or root gives exactly what float32 would.
    return np.float64(np.float32(value)) if in_float32 else value


@njit(forceinline=True)
def _cosine(x: ndarray, i: int, y: ndarray, j: int) -> float:
    """1 - a·b for unit vectors a and b, computed as |a - b|² / 2, which loses no digits when they nearly agree."""
    total, x_is_zero, y_is_zero = 0.0, True, True
    for channel in range(x.shape[1]):
        a, b = x[i, channel], y[j, channel]
        total += (a - b) * (a - b)
        x_is_zero &= a == 0
        y_is_zero &= b == 0
    return 1.0 if x_is_zero != y_is_zero else total / 2


@njit
def _haversine(latitude_a: float, longitude_a: float, latitude_b: float, longitude_b: float) -> float:
    """The distance along the Earth's surface, 2 R atan(sqrt(h / (1 - h))), where h is the haversine of the angle."""
    cosines = math.cos(math.radians(latitude_a)) * math.cos(math.radians(latitude_b))
    half_longitude = math.radians(longitude_a - longitude_b) / 2
    h = math.sin(math.radians(latitude_a - latitude_b) / 2) ** 2.0 + cosines * math.sin(half_longitude) ** 2.0
    # 1 - h has a formula of its own, because subtracting would lose digits for points on opposite sides of the Earth.
    rest = math.sin(math.radians(latitude_a + latitude_b) / 2) ** 2.0 + cosines * math.cos(half_longitude) ** 2.0
    return 2 * EARTH_RADIUS * math.atan2(math.sqrt(h), math.sqrt(rest))
