"""Inner products with the first vectors of an orthonormal basis."""

import math
from collections import deque
from typing import Any

import numpy as np

from gpudist.core.collection import Collection
from gpudist.core.scalars import flag
from gpudist.representations.base import Projection
from gpudist.representations.rows import chunks


class FixedBasis(Projection):
    """A basis that depends on the length alone, and begins with the constant vector."""

    def __init__(self, coefficients: int, *, skip_mean: bool = False) -> None:
        super().__init__(coefficients)
        first = int(flag("skip_mean", skip_mean))
        self._kept = slice(first, first + self.coefficients)

    def _fit(self, series: Collection) -> None:
        if self._kept.stop > series.longest:
            raise ValueError(f"with skip_mean, coefficients must be below the series' length of {series.longest}")


class Fourier(FixedBasis):
    """The mean, then the real and the imaginary part of each frequency, weighted to stand for its conjugate too."""

    name = "dft"

    def _fit(self, series: Collection) -> None:
        super()._fit(series)
        ranks = np.arange(self._kept.start, self._kept.stop)
        self._parts = ranks + (ranks > 0)  # of a spectrum seen as real numbers; the mean has no imaginary part
        own_conjugate = (ranks == 0) | (self._parts // 2 * 2 == series.longest)
        self._weights = np.where(own_conjugate, 1, math.sqrt(2))

    def _encode(self, rows: np.ndarray) -> np.ndarray:
        from scipy.fft import rfft

        return rfft(rows, norm="ortho").view(np.float64)[:, self._parts] * self._weights

    def _approximate(self, rows: np.ndarray) -> np.ndarray:
        from scipy.fft import irfft

        spectrum = np.zeros((len(rows), self.length // 2 + 1), np.complex128)
        spectrum.view(np.float64)[:, self._parts] = self._encode(rows) / self._weights
        return irfft(spectrum, self.length, norm="ortho")


class Cosine(FixedBasis):
    """The orthonormal cosine transform of type II."""

    name = "dct"

    def _encode(self, rows: np.ndarray) -> np.ndarray:
        from scipy.fft import dct

        return dct(rows, norm="ortho")[:, self._kept]

    def _approximate(self, rows: np.ndarray) -> np.ndarray:
        from scipy.fft import idct

        return idct(np.pad(self._encode(rows), ((0, 0), (self._kept.start, 0))), n=self.length, norm="ortho")


class StoredBasis(Projection):
    _basis: Any  # (coefficients, time), dense or sparse

    def _encode(self, rows: np.ndarray) -> np.ndarray:
        return rows @ self._basis.T

    def _approximate(self, rows: np.ndarray) -> np.ndarray:
        return self._encode(rows) @ self._basis


class Haar(FixedBasis, StoredBasis):
    """Haar wavelets for any length: intervals are split breadth first, and the left part takes an odd point."""

    name = "dwt"

    def _fit(self, series: Collection) -> None:
        from scipy.sparse import csr_array

        super()._fit(series)
        length = series.longest
        vectors, positions = [np.full(length, length**-0.5)], [np.arange(length)]
        intervals = deque([(0, length)])
        while len(vectors) < self._kept.stop:
            start, size = intervals.popleft()
            left, right = size - size // 2, size // 2
            if right:
                heights = math.sqrt(right / (left * size)), -math.sqrt(left / (right * size))
                vectors.append(np.repeat(heights, (left, right)))
                positions.append(np.arange(start, start + size))
                intervals += (start, left), (start + left, right)
        starts = np.cumsum([0, *map(len, vectors)])
        self._basis = csr_array((np.concatenate(vectors), np.concatenate(positions), starts))[self._kept]


class Chebyshev(FixedBasis, StoredBasis):
    """Chebyshev polynomials made orthonormal over the sample times: the least-squares polynomial."""

    name = "chebyshev"

    def _fit(self, series: Collection) -> None:
        super()._fit(series)
        # Raising the last vector's degree gives a QR factorisation's basis, and stays accurate at high degrees.
        times = np.linspace(-1, 1, series.longest)
        basis = np.full((self._kept.stop, series.longest), series.longest**-0.5)
        for degree in range(1, len(basis)):
            vector, lower = times * basis[degree - 1], basis[:degree]
            for _ in range(2):  # the second pass removes the first one's rounding
                vector -= (lower @ vector) @ lower
            basis[degree] = vector / np.linalg.norm(vector)
        self._basis = basis[self._kept]


class Singular(StoredBasis):
    """The leading right singular vectors of the series that `fit` saw."""

    name = "svd"

    def _fit(self, series: Collection) -> None:
        if self.coefficients > len(series):
            raise ValueError(f"svd with {self.coefficients} coefficients needs as many series, but Y has {len(series)}")
        # A QR factorisation's triangle has the right singular vectors of all the rows so far, in a bounded size.
        triangle = np.empty((0, series.longest))
        for _, rows in chunks(series, least=4 * series.longest):
            triangle = np.linalg.qr(np.concatenate([triangle, rows]), mode="r")
        self._basis = np.linalg.svd(triangle, full_matrices=False).Vh[: self.coefficients].copy()
