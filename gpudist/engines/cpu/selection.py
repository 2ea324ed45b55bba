"""Each query's nearest candidates, in the host's memory."""

import threading

import numpy as np

from gpudist.core.arrays import Array
from gpudist.engines.cpu.kernels import heaps
from gpudist.engines.selection import NOBODY, Nearest


class HostNearest(Nearest):
    """Any thread may offer candidates."""

    def __init__(self, queries: int, k: int, dtype: np.dtype) -> None:
        self.k = k
        self._distances, self._indices = np.full((queries, k), np.inf, dtype), np.full((queries, k), NOBODY, np.int64)
        self._lock = threading.Lock()

    def to_beat(self, queries: slice) -> np.ndarray:
        with self._lock:
            return self._distances[queries, 0].copy()

    def offer(self, queries: slice, candidates: np.ndarray, tile: Array, selves: np.ndarray | None = None) -> None:
        """On the CPU, `candidates` may also give an index for each entry of the tile."""
        self._offer(np.arange(queries.start, queries.stop), candidates, tile, selves)

    def offer_pairs(self, queries: slice, candidates: np.ndarray, rows: Array, columns: Array, found: Array) -> None:
        self._offer(rows + queries.start, candidates[columns, None], found[:, None], None)

    def _offer(self, queries: np.ndarray, candidates: np.ndarray, tile: np.ndarray, selves: np.ndarray | None) -> None:
        selves = np.full(len(queries), -1) if selves is None else selves
        (rows, columns), by_column = tile.shape, tile.flags.f_contiguous
        steps = (*((1, rows) if by_column else (columns, 1)), columns * (candidates.ndim - 1))
        flat = candidates.ravel(), tile.ravel("F" if by_column else "C")
        with self._lock:
            heaps.offer(self._distances, self._indices, queries, selves, *flat, tile.shape, steps)

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        if self.k == 1:
            return self._distances, self._indices
        order = np.argsort(self._distances, axis=1)  # many times faster than a sort by two keys, which only ties need
        distances = np.take_along_axis(self._distances, order, 1)
        tied = (distances[:, 1:] == distances[:, :-1]).any(axis=1)
        order[tied] = np.lexsort((self._indices[tied], self._distances[tied]))
        return np.take_along_axis(self._distances, order, 1), np.take_along_axis(self._indices, order, 1)
