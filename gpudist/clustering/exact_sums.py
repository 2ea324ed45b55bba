"""Means of groups of points that do not depend on the order of adding, which threads and a GPU's atomics leave open."""

import math
import threading
from collections.abc import Callable

import numpy as np

from gpudist.core import ieee
from gpudist.core.arrays import Array, module_of, to_host
from gpudist.core.values import Magnitudes

_LOWEST_EXPONENT = -940  # so that no scale overflows; only values below 1e-283 can lose bits to this


class ExactSums:
    """Splits values into digits in a base of many bits, few enough that float64 adds `most_terms` digits exactly.

    Each value gives a few digits, starting at the place of its own first bit. So a huge value takes no precision from
    a small one.
    """

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype, magnitudes: Magnitudes, most_terms: int) -> None:
        """`shape` is (groups, channels), and `magnitudes` bounds the values that are not 0."""
        self._bits = bits = 52 - most_terms.bit_length()
        self._digits = 1 + math.ceil(np.finfo(dtype).nmant / bits)  # The first digit may hold only one bit.
        bottom, top = (max(math.frexp(size)[1], _LOWEST_EXPONENT) for size in magnitudes)
        places = max(0, top - bottom) // bits + 1  # at which a value can start
        self._exponents = top - bits * np.arange(1, places + self._digits)  # Place k counts 2 ** exponents[k].
        self._counts = np.zeros(shape[0])
        self._sums = np.zeros((shape[1], len(self._exponents), shape[0]))
        self._lock = threading.Lock()

    def add(self, groups: Array, points: Array) -> None:
        xp, (channels, _, size) = module_of(points), self._sums.shape
        starts = self._exponents[: 1 - self._digits]
        scales, rising_units = xp.asarray(np.ldexp(1.0, -starts)), xp.asarray(np.ldexp(1.0, starts[-2::-1]))
        found = []
        for channel in range(channels):
            rest, bins = ieee.cast(points[:, channel], np.float64), groups
            if len(starts) == 1:  # This is the usual case, and saves looking up each value's place.
                rest = rest * scales[0]
            else:
                place = len(rising_units) - xp.searchsorted(rising_units, abs(rest), side="right")
                rest = rest * scales.take(place)
                bins = place * size + groups
            for later in range(self._digits):
                digit = xp.rint(rest)
                found.append(xp.bincount(bins, weights=digit, minlength=len(starts) * size))
                if later < self._digits - 1:
                    rest -= digit
                    rest *= 2.0**self._bits
        sums = to_host(xp.stack(found)).reshape(channels, self._digits, len(starts), size)
        counts = to_host(xp.bincount(groups, minlength=size))
        with self._lock:
            self._counts += counts
            for later in range(self._digits):
                self._sums[:, later : later + len(starts)] += sums[:, later]

    def means(self, defaults: np.ndarray) -> np.ndarray:
        """The means, as (groups, channels). A group with no points keeps its row of `defaults`."""
        # Going from the highest place down, whatever cancels has cancelled before the small digits are added.
        totals = sum(np.ldexp(self._sums[:, place], exponent) for place, exponent in enumerate(self._exponents))
        counts = self._counts[:, None]
        return np.where(counts > 0, np.transpose(totals) / np.maximum(counts, 1), defaults).astype(defaults.dtype)


class WeightedSums:
    """As `ExactSums`, for points that count as much as their series' weight, if there are any weights."""

    def __init__(
        self,
        shape: tuple[int, ...],
        dtype: np.dtype,
        magnitudes: Magnitudes,
        most_terms: int,
        weights: np.ndarray | None,
    ) -> None:
        self._weights = weights if weights is None else weights / weights.max()  # so that no product overflows
        if self._weights is not None:
            # The sums are of each point times its weight, and in one more channel, of the weights.
            least = min(1.0, magnitudes[0]) * self._weights[self._weights > 0].min()
            magnitudes = Magnitudes(max(least, math.ulp(0)), max(1.0, magnitudes[1]))
            shape, dtype = (shape[0], shape[1] + 1), np.dtype(np.float64)
        self._sums = ExactSums(shape, dtype, magnitudes, most_terms)

    def add(self, groups: Array, points: Array, series_of_points: Callable[[], Array]) -> None:
        if self._weights is not None:
            xp = module_of(points)
            weights = xp.asarray(self._weights).take(series_of_points())[:, None]
            points = xp.concatenate([ieee.cast(points, np.float64) * weights, weights], axis=1)
        self._sums.add(groups, points)

    def means(self, defaults: np.ndarray) -> np.ndarray:
        if self._weights is None:
            return self._sums.means(defaults)
        products, weights = np.hsplit(self._sums.means(np.zeros((len(defaults), defaults.shape[1] + 1))), [-1])
        return np.divide(products, weights, out=defaults.astype(np.float64), where=weights > 0).astype(defaults.dtype)
