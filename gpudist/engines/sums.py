"""For averaging: the sums of the points that paths align with each point of a centre.

Each value is split into whole-number digits, whose sums are exact, so the order of adding cannot change the result.
"""

from typing import NamedTuple

import numpy as np

from gpudist.core import ieee
from gpudist.core.arrays import Array, module_of, to_host
from gpudist.engines.batch import Batch


class Digits(NamedTuple):
    """A value is split into `each` digits of `bits` bits, from the entry of `starts` that holds its leading bit."""

    bits: int
    each: int
    starts: np.ndarray  # the places at which a value can start, highest first, as the exponents of their units


class DigitSums(NamedTuple):
    """On the host."""

    sums: np.ndarray  # (channels, digits, starting places, groups)
    counts: np.ndarray  # of each group's points


def sums_along(cells: Array, offsets: Array, x: Batch, y: Batch, digits: Digits, weights: Array | None) -> DigitSums:
    """Sums the points of x on some `Paths`, grouped by their partner's position in `y.values`.

    `weights` has a float64 for each pair, which multiplies its points. One more channel then sums the weights.
    """
    xp = module_of(cells)
    pair = xp.zeros(len(cells), np.int64)
    pair[offsets[1:-1]] = 1
    xp.cumsum(pair, out=pair)
    points = x.values.take(x.starts.take(pair) + cells[:, 0], axis=0)
    if weights is not None:
        shares = weights.take(pair)[:, None]
        points = xp.concatenate([ieee.cast(points, np.float64) * shares, shares], axis=1)
    return digit_sums(points, y.starts.take(pair) + cells[:, 1], len(y.values), digits)


def digit_sums(points: Array, groups: Array, size: int, digits: Digits) -> DigitSums:
    """Sums an array of (points, channels) by `groups`, which gives each point a number below `size`."""
    xp, starts = module_of(points), digits.starts
    scales, rising_units = xp.asarray(np.ldexp(1.0, -starts)), xp.asarray(np.ldexp(1.0, starts[-2::-1]))
    found = []
    for channel in range(points.shape[1]):
        rest, bins = ieee.cast(points[:, channel], np.float64), groups
        if len(starts) == 1:  # This is the usual case, and saves looking up each value's place.
            rest = rest * scales[0]
        else:
            place = len(rising_units) - xp.searchsorted(rising_units, abs(rest), side="right")
            rest = rest * scales.take(place)
            bins = place * size + groups
        for later in range(digits.each):
            digit = xp.rint(rest)
            found.append(xp.bincount(bins, weights=digit, minlength=len(starts) * size))
            if later < digits.each - 1:
                rest -= digit
                rest *= 2.0**digits.bits
    sums = to_host(xp.stack(found)).reshape(points.shape[1], digits.each, len(starts), size)
    return DigitSums(sums, to_host(xp.bincount(groups, minlength=size)))
