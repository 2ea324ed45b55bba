"""The distances between two points that `cost=` names."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache

import numpy as np

from gpudist.core import ieee
from gpudist.core.arrays import Array, module_of
from gpudist.measures.record import Cost, Space
from gpudist.rules.terms import Point, Term, as_term, fold, maximum, minimum, select, sqrt, square

EARTH_RADIUS_METRES = 6_371_008.8

# Taylor's series of (sin(t) - t) / t³ in t², highest power first. Up to a right angle, the next term is below 2e-18.
_SINE_SERIES = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(10, 0, -1))


def summed_differences(x: Point, y: Point) -> Term:
    """The sum over channels of the absolute differences of two points."""
    return fold(lambda total, a, b: total + abs(a - b), x, y)


def summed_squares(x: Point, y: Point) -> Term:
    """The sum over channels of the squared differences of two points."""
    return fold(lambda total, a, b: total + square(a - b), x, y)


def squared(space: Space) -> Cost:
    return Cost(summed_squares, squares=True, additive=True, power=2)


def absolute(space: Space) -> Cost:
    return Cost(summed_differences, additive=True, is_norm=True, power=1)


def euclidean(space: Space) -> Cost:
    if space.channels == 1:
        return absolute(space)
    return Cost(lambda x, y: sqrt(summed_squares(x, y)), squares=True, is_norm=True, power=1)


def largest_difference(space: Space) -> Cost:
    return Cost(lambda x, y: fold(lambda total, a, b: maximum(total, abs(a - b)), x, y), power=1)


def cosine(space: Space) -> Cost:
    """Half the squared distance between directions. It equals 1 - cos, but does not cancel for similar frames."""
    eps = float(np.finfo(space.dtype).eps)

    # A chord d that is off by e changes its cost, d² / 2, by d e + e² / 2.
    def rounding(total: Array, terms: int) -> Array:
        return 2 * eps * (np.sqrt(2 * terms * total) + terms * eps)

    return Cost(lambda x, y: summed_squares(x, y) * 0.5, embed=_directions, power=2, rounding=rounding)


def _directions(frames: Array) -> Array:
    """Unit vectors. A silent frame points along an extra axis, at right angles to every other frame."""
    xp = module_of(frames)
    wide = ieee.cast(frames, np.float64)
    largest = abs(wide).max(axis=1, keepdims=True)
    silent = largest == 0
    scaled = xp.concatenate([wide / xp.where(silent, 1.0, largest), silent.astype(np.float64)], axis=1)
    # Python's sum adds the channels in order, which an array reduction on a GPU does not.
    norms = xp.sqrt(sum(xp.ascontiguousarray((scaled * scaled).T)))
    return ieee.cast(scaled / norms[:, None], frames.dtype)


def haversine(space: Space) -> Cost:
    """The great-circle distance, from the chord between unit vectors, so that no cell needs a sine."""
    if space.channels != 2:
        raise ValueError(f"cost='haversine' needs 2 channels, latitude and longitude in degrees, not {space.channels}")

    def between(x: Point, y: Point) -> Term:
        def squared_chord(combine: Callable[[Term, Term], Term]) -> Term:
            parts = [combine(a, b) for a, b in zip(x, y, strict=True)]
            return sum((square(sum(parts[axis::3], as_term(0))) for axis in range(3)), as_term(0))

        # The squared sine and cosine of half the angle. The arcsine of the smaller one is well conditioned.
        sine, cosine = squared_chord(Term.__sub__) * 0.25, squared_chord(Term.__add__) * 0.25
        smaller = minimum(sine, cosine)
        ratio = as_term(0)
        for coefficient in _arcsine_ratio(space.dtype):
            ratio = as_term(coefficient) if ratio.equals(0) else ratio * smaller + coefficient
        angle = sqrt(smaller) * ratio
        return select(sine <= cosine, angle, math.pi / 2 - angle) * (2 * EARTH_RADIUS_METRES)

    def check(points: Array) -> tuple[Array, str]:
        return (points[:, 0] > 90) | (points[:, 0] < -90.0), "a latitude beyond 90 degrees; latitude comes first"

    # In float32, two numbers hold each coordinate.
    metres = EARTH_RADIUS_METRES * max(float(np.finfo(space.dtype).eps) ** 2, 4 * float(np.finfo(np.float64).eps))
    return Cost(between, _unit_vectors, check, by_channel=False, rounding=lambda total, terms: terms * metres)


def _unit_vectors(degrees: Array) -> Array:
    xp = module_of(degrees)
    (height, east), (ring, ahead) = _sines_and_cosines(ieee.cast(xp.ascontiguousarray(degrees.T), np.float64))
    exact = xp.stack([ring * ahead, ring * east, height], axis=1)
    if degrees.dtype == np.float64:
        return exact
    # One float32 resolves only 0.4 m of the Earth's radius, so a second one carries what the first rounds off.
    rounded = ieee.cast(exact, degrees.dtype)
    return xp.concatenate([rounded, ieee.cast(exact - ieee.cast(rounded, np.float64), degrees.dtype)], axis=1)


def _sines_and_cosines(degrees: Array) -> tuple[Array, Array]:
    """In plain arithmetic, which rounds alike on every device. NumPy's and CuPy's own sines do not."""
    xp = module_of(degrees)
    degrees = xp.fmod(degrees, 360.0)
    halves = xp.rint(degrees / 180)
    rest, sign = degrees - 180 * halves, 1 - 2 * abs(xp.fmod(halves, 2.0))  # all exact
    angles = xp.stack([rest, 90 - abs(rest)]) * (math.pi / 180)
    squares, series = angles * angles, xp.zeros_like(angles)
    for coefficient in _SINE_SERIES:
        series += coefficient
        series *= squares
    sines, cosines = (angles + angles * series) * sign
    return sines, cosines


@cache
def _arcsine_ratio(dtype: np.dtype) -> tuple[float, ...]:
    """asin(t) / t as a polynomial in t² on [0, 1/2], highest power first. Each degree gains a factor of 5.8.

    This is its Taylor series, economised in exact arithmetic, so that every machine finds the same coefficients.
    """
    degree = 8 if dtype == np.float32 else 19
    series = [Fraction(math.comb(2 * k, k), 4**k * (2 * k + 1)) for k in range(56)]
    while (n := len(series) - 1) > degree:
        # Chebyshev's polynomial on [0, 1/2] takes out the highest power at the least cost in error.
        chebyshev = [Fraction((-1) ** (n - k) * n * math.comb(n + k, 2 * k) * 8**k, n + k) for k in range(n + 1)]
        series = [term - series[n] / chebyshev[n] * part for term, part in zip(series[:n], chebyshev, strict=False)]
    return tuple(map(float, reversed(series)))


COSTS = {cost.__name__: cost for cost in (squared, absolute, euclidean, cosine, haversine)}
