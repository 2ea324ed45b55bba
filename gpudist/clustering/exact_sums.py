"""Means of groups of points that do not depend on the order of adding, which threads and a GPU's atomics leave open."""

import math
import threading

import numpy as np

from gpudist.core.values import Magnitudes
from gpudist.engines.sums import Digits, DigitSums

_LOWEST_EXPONENT = -940  # so that no scale overflows; only values below 1e-283 can lose bits to this


class ExactSums:
    """Splits values into digits in a base of many bits, few enough that float64 adds `most_terms` digits exactly.

    Each value gives a few digits, starting at the place of its own first bit. So a huge value takes no precision from
    a small one.
    """

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype, magnitudes: Magnitudes, most_terms: int) -> None:
        """`shape` is (groups, channels), and `magnitudes` bounds the values that are not 0."""
        bits = 52 - most_terms.bit_length()
        count = 1 + math.ceil(np.finfo(dtype).nmant / bits)  # The first digit may hold only one bit.
        bottom, top = (max(math.frexp(size)[1], _LOWEST_EXPONENT) for size in magnitudes)
        places = max(0, top - bottom) // bits + 1  # at which a value can start
        self._exponents = top - bits * np.arange(1, places + count)  # Place k counts 2 ** exponents[k].
        self.digits = Digits(bits, count, self._exponents[:places])
        self._counts = np.zeros(shape[0])
        self._sums = np.zeros((shape[1], len(self._exponents), shape[0]))
        self._lock = threading.Lock()

    def add(self, found: DigitSums) -> None:
        with self._lock:
            self._counts += found.counts
            for later in range(self.digits.each):
                self._sums[:, later : later + len(self.digits.starts)] += found.sums[:, later]

    def means(self, defaults: np.ndarray) -> np.ndarray:
        """The means, as (groups, channels). A group with no points keeps its row of `defaults`."""
        # Going from the highest place down, whatever cancels has cancelled before the small digits are added.
        totals = sum(np.ldexp(self._sums[:, place], exponent) for place, exponent in enumerate(self._exponents))
        counts = self._counts[:, None]
        return np.where(counts > 0, np.transpose(totals) / np.maximum(counts, 1), defaults).astype(defaults.dtype)


class WeightedSums(ExactSums):
    """As `ExactSums`, for points that count as much as their series' weight, if there are any weights."""

    def __init__(
        self,
        shape: tuple[int, ...],
        dtype: np.dtype,
        magnitudes: Magnitudes,
        most_terms: int,
        weights: np.ndarray | None,
    ) -> None:
        self.weights = weights if weights is None else weights / weights.max()  # so that no product overflows
        if self.weights is not None:
            # The sums are of each point times its weight, and in one more channel, of the weights.
            least = min(1.0, magnitudes[0]) * self.weights[self.weights > 0].min()
            magnitudes = Magnitudes(max(least, math.ulp(0)), max(1.0, magnitudes[1]))
            shape, dtype = (shape[0], shape[1] + 1), np.dtype(np.float64)
        super().__init__(shape, dtype, magnitudes, most_terms)

    def means(self, defaults: np.ndarray) -> np.ndarray:
        if self.weights is None:
            return super().means(defaults)
        products, weights = np.hsplit(super().means(np.zeros((len(defaults), defaults.shape[1] + 1))), [-1])
        return np.divide(products, weights, out=defaults.astype(np.float64), where=weights > 0).astype(defaults.dtype)
