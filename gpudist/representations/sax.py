"""Symbolic aggregate approximation."""

import numpy as np

from gpudist.core.collection import Collection
from gpudist.core.scalars import whole_number
from gpudist.preprocessing.normalize import scores_of
from gpudist.representations import filters
from gpudist.representations.base import Margin, Representation
from gpudist.representations.index import Keys
from gpudist.representations.piecewise import Segments

_ALPHABET = 256
_SYMBOLS_PER_COEFFICIENT = 4  # the published budgets count four bytes for a coefficient


class Symbols(Representation):
    """A byte for each segment of the z-normalised series: the normal quantile in which its mean falls.

    The published bound holds only between z-normalised series. This one also counts each series' mean and standard
    deviation, so that it holds for any; on z-normalised series the two are the same.
    """

    name = "sax"

    def __init__(self, coefficients: int, *, symbols: int | None = None) -> None:
        super().__init__(coefficients)
        self._symbols = None if symbols is None else whole_number("symbols", symbols, least=1)

    def _fit(self, series: Collection) -> None:
        from scipy.special import ndtri

        count = self._symbols or min(_SYMBOLS_PER_COEFFICIENT * self.coefficients, series.longest)
        if count > series.longest:
            raise ValueError(f"symbols={count}, but Y's series have only {series.longest} points")
        self._segments = Segments(series.longest, count)
        self._edges = ndtri(np.arange(_ALPHABET + 1) / _ALPHABET)
        self._medians = ndtri((np.arange(_ALPHABET) + 0.5) / _ALPHABET)

    def _encode(self, rows: np.ndarray) -> np.ndarray:
        means = self._segments.means(scores_of(rows[:, :, None])[:, :, 0])
        return np.searchsorted(self._edges[1:-1], means, side="right").astype(np.uint8)

    def _keys(self, rows: np.ndarray) -> tuple[np.ndarray, ...]:
        return self._encode(rows), np.stack([rows.mean(axis=1), rows.std(axis=1)], axis=1)

    def _approximate(self, rows: np.ndarray) -> np.ndarray:
        words, moments = self._keys(rows)
        return moments[:, :1] + moments[:, 1:] * self._segments.spread(self._medians[words])

    def fill_bounds(self, queries: np.ndarray, keys: Keys, first: int, margin: Margin, out: np.ndarray) -> None:
        query_keys = tuple(np.ascontiguousarray(key.T) for key in self._keys(queries))
        lengths = self._segments.lengths.astype(np.float64)
        filters.between_words(query_keys, keys, self._edges, lengths, first, *margin, out)
