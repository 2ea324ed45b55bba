"""Measures that fill no table, as plain Python functions of one pair. Numba compiles each for the CPU and for CUDA.

Each takes (x, n, y, m, features, settings): two flat arrays that begin with n and m points of `features` numbers each,
and a tuple of floats. They work in float64, and call nothing of their own, which would need compiling twice.
"""

import math
from collections.abc import Callable, Sequence

from numpy import float64, ndarray

from gpudist.rules.routine import Routine

Settings = tuple[float, ...]

EXACT, TRAPEZOID, ERROR_BOUND = range(3)


def minkowski(x: ndarray, n: int, y: ndarray, m: int, features: int, settings: Settings) -> float:
    """Settings: p, and the channels. A further feature is the point's weight."""
    p, channels = settings[0], 1 if features == 1 else int(settings[1])
    largest = total = 0.0
    for at in range(0, n * features, features):
        if features == channels or x[at + channels] > 0:
            for k in range(at, at + channels):
                largest = max(largest, abs(float64(x[k]) - float64(y[k])))
    if largest == 0:
        return 0.0
    whole = int(p) if p <= 8 and 2 * p == int(2 * p) else -1  # a few products and a root are faster than a power
    binary_p = min(p, 1e300) / math.log(2)
    for at in range(0, n * features, features):
        weight = float64(x[at + channels]) if features > channels else 1.0
        for k in range(at, at + channels if weight > 0 else at):
            share = abs(float64(x[k]) - float64(y[k])) / largest
            if whole < 0:  # faster than `share**p`, and only terms too small to matter lose digits
                total += weight * 2.0 ** (binary_p * math.log(share)) if share > 0 else 0.0
                continue
            power = math.sqrt(share) if p > whole else 1.0
            if whole > 0:
                square = share * share
                power *= (share if whole & 1 else 1.0) * (square if whole & 2 else 1.0)
                power *= square * square if whole & 4 else (square * square) * (square * square) if whole & 8 else 1.0
            total += weight * power
    return largest * total ** (1 / p)


def dissim(x: ndarray, n: int, y: ndarray, m: int, features: int, settings: Settings) -> float:
    """Settings: what to integrate, and the channels. A further feature is the point's time.

    Without times, both series are spread over the longer one's indices, counted here in whole ticks.
    """
    method, channels = int(settings[0]), 1 if features == 1 else int(settings[1])
    timed, total = features > channels, 0.0
    in_step, i, j = n == m and not timed, 0, 0  # then no step waits for a comparison of times
    x_from = y_from = now = float64(x[channels]) if timed else 0.0
    x0 = y0 = 0.0  # how far along the segments from points i and j the piece begins; x1 and y1 say where it ends
    while i < n - 1 and j < m - 1:
        a, b = i * features, j * features
        x_to = float64(x[a + features + channels]) if timed else float64(i + 1) * (m - 1)
        y_to = float64(y[b + features + channels]) if timed else float64(j + 1) * (n - 1)
        then = min(x_to, y_to)
        x_ends, y_ends = in_step or then == x_to, in_step or then == y_to
        x1 = 1.0 if x_ends else (then - x_from) / (x_to - x_from)
        y1 = 1.0 if y_ends else (then - y_from) / (y_to - y_from)
        e0 = e1 = uu = vv = moved = along = middle = 0.0
        for k in range(channels):
            xa, xb = float64(x[a + k]), float64(x[a + features + k])
            ya, yb = float64(y[b + k]), float64(y[b + features + k])
            # The points are subtracted before anything is added to them, so a shared offset costs no digits.
            e0 = (xa - ya) + (x0 * (xb - xa) - y0 * (yb - ya))
            x_point, x_beyond = (xb, 0.0) if x1 == 1 else (xa, x1 * (xb - xa))
            y_point, y_beyond = (yb, 0.0) if y1 == 1 else (ya, y1 * (yb - ya))
            e1 = (x_point - y_point) + (x_beyond - y_beyond)
            if channels > 1:
                uu, vv, middle = uu + e0 * e0, vv + e1 * e1, middle + (e0 + e1) * (e0 + e1)
                moved, along = moved + (e1 - e0) * (e1 - e0), along + e0 * (e1 - e0)
        u, v = (abs(e0), abs(e1)) if channels == 1 else (math.sqrt(uu), math.sqrt(vv))
        mean, excess = (u + v) / 2, 0.0  # the trapezoid's mean height, and how far that is above the true one
        if channels == 1:
            if method != TRAPEZOID and (e0 < 0) != (e1 < 0):
                excess = u * (v / (u + v))
        elif method == EXACT and moved > 0:
            # The closed form, arranged so that nothing cancels when the difference barely moves.
            rho, slant = min(1.0, math.sqrt(moved) / (u + v)), min(1.0, (v - u) * (v - u) / moved)
            curve = (1 - rho * rho) * math.atanh(rho) / rho if rho < 1 else 0.0
            excess = mean * (1 - slant) * (1 - curve) / 2
        elif method == ERROR_BOUND and moved > 0:
            excess = max(0.0, mean - math.sqrt(middle) / 2)  # the height is convex, so its midpoint is too low
            across = max(0.0, uu - along / moved * along)
            least = math.sqrt(uu if along >= 0 else vv if along <= -moved else across)
            if least * least > 1e-6 * moved:  # otherwise the curvature is unbounded, or lost in rounding
                excess = min(excess, moved / least * (across / least / least) / 12)
        total += (then - now) * (excess if method == ERROR_BOUND else mean - excess)
        now, x0, y0 = then, x1, y1
        if x_ends:
            i, x_from, x0 = i + 1, then, 0.0
        if y_ends:
            j, y_from, y0 = j + 1, then, 0.0
    return total if timed else total / (min(n, m) - 1)


def tquest(x: ndarray, n: int, y: ndarray, m: int, features: int, settings: Settings) -> float:
    """The points are runs in order, each its first and last time. There may be none."""
    if n == 0 or m == 0:
        return 0.0 if n == m else math.inf
    total = 0.0
    for _ in range(2):
        side, later = 0.0, 0
        for i in range(n):
            first, last = float64(x[2 * i]), float64(x[2 * i + 1])
            while later < m and y[2 * later] < first:
                later += 1
            least = math.inf
            for step in (1, -1):  # outwards, until the first times alone are too far apart
                j = later if step > 0 else later - 1
                while 0 <= j < m and (float64(y[2 * j]) - first) ** 2 < least:
                    least = min(least, (float64(y[2 * j]) - first) ** 2 + (float64(y[2 * j + 1]) - last) ** 2)
                    j += step
            side += math.sqrt(least)
        total += side / n
        x, n, y, m = y, m, x, n
    return total


def of_pair(function: Callable[..., float], settings: Sequence[float], features: int, operations: int) -> Routine:
    return Routine(tuple(map(float, settings)) or (0.0,), features, operations, symmetric=True, of_pair=function)
