"""The k best candidates found so far for each query, kept in the engine's memory."""

import threading
from types import ModuleType

import numpy as np

from gpudist.core.arrays import Array

_NOBODY = 2**53  # above every index, and exact as a float64
_MOST_ARGMIN_PASSES = 24  # beyond this, selecting or sorting is faster


def lowest(xp: ModuleType, tile: Array, count: int) -> tuple[Array, Array]:
    """The `count` least values of each row and their columns, in order, leftmost first among equals."""
    rows = xp.arange(len(tile))
    if count > _MOST_ARGMIN_PASSES:
        if xp is np and tile.shape[1] > 2 * count:
            kept = _lowest_columns(tile, count)
            kept = kept[rows[:, None], np.argsort(tile[rows[:, None], kept], axis=1, kind="stable")]
        else:
            kept = xp.argsort(tile, axis=1, kind="stable")[:, :count]
        return tile[rows[:, None], kept], kept
    remaining = tile.copy(order="C") if count > 1 else tile
    values: list[Array] = []
    columns: list[Array] = []
    for turn in range(min(count, tile.shape[1])):
        if turn:
            remaining[rows, columns[-1]] = np.inf
        columns.append(remaining.argmin(axis=1))
        values.append(remaining[rows, columns[-1]])
    return xp.stack(values, axis=1), xp.stack(columns, axis=1)


def _lowest_columns(tile: np.ndarray, count: int) -> np.ndarray:
    """Those that `lowest` gives, from left to right. `argpartition` would break ties at random."""
    last = np.partition(tile, count - 1, axis=1)[:, count - 1, None]
    kept = tile <= last
    surplus = kept.sum(axis=1) - count
    if len(tied := np.flatnonzero(surplus)):
        equal = tile[tied] == last[tied]
        kept[tied] &= ~equal | (equal[:, ::-1].cumsum(axis=1)[:, ::-1] > surplus[tied, None])
    return np.flatnonzero(kept).reshape(-1, count) % tile.shape[1]


def _ranked(xp: ModuleType, distances: Array, indices: Array) -> Array:
    """Each row's columns by distance, then by index."""
    if xp is np:  # complex numbers sort by both parts, and the stable sort merges two sorted runs in linear time
        keys = distances.astype(np.complex128)
        keys.imag = indices
        return np.argsort(keys, axis=1, kind="stable")
    rows, order = xp.arange(len(indices))[:, None], xp.argsort(indices, axis=1, kind="stable")
    return order[rows, xp.argsort(distances[rows, order], axis=1, kind="stable")]


def with_infinite_neighbours(xp: ModuleType, distances: Array, indices: Array, *, leave_one_out: bool) -> Array:
    """The indices where infinity is a value. All that are infinitely far tie, so the lowest unused ones follow."""
    (queries, k), finite = distances.shape, distances < np.inf
    rows = xp.arange(queries)[:, None]
    used = xp.zeros((queries, k + 2), np.int64)  # k + 1 indices are enough; the last column takes the rest
    used[rows, xp.where(finite, xp.minimum(indices, k + 1), k + 1)] = 1
    if leave_one_out:
        used[rows, xp.minimum(rows, k + 1)] = 1
    unused = xp.argsort(used[:, :-1], axis=1, kind="stable")
    return xp.where(finite, indices, unused[rows, xp.maximum(xp.arange(k) - finite.sum(axis=1)[:, None], 0)])


class Nearest:
    """Candidates rank by distance, then by index, so the order of offers is of no consequence.

    A pair is offered once at most with a finite distance. An infinite one means "not a candidate".
    """

    def __init__(self, xp: ModuleType, queries: int, k: int, dtype: np.dtype) -> None:
        self.xp, self.k = xp, k
        self.distances = xp.full((queries, k), np.inf, dtype)
        self.indices = xp.full((queries, k), _NOBODY, np.int64)
        self._lock = threading.Lock()

    def to_beat(self, queries: slice | Array) -> Array:
        """Each query's k-th distance. No candidate beyond it can be in the result."""
        with self._lock:
            return self.distances[queries, -1].copy()

    def offer_tile(self, queries: slice, candidates: np.ndarray, tile: Array) -> None:
        """`candidates` holds the caller's index of each column."""
        if (candidates[1:] < candidates[:-1]).any():
            by_index = np.argsort(candidates)
            candidates, tile = candidates[by_index], tile[:, by_index]
        distances, columns = lowest(self.xp, tile, self.k)
        self.merge(queries, distances, self.xp.asarray(candidates)[columns])

    def offer_pairs(self, queries: Array, candidates: Array, distances: Array) -> None:
        xp = self.xp
        (useful,) = xp.nonzero(distances <= self.to_beat(queries))
        if not len(useful):
            return
        keys = xp.stack([key[useful].astype(np.float64) for key in (candidates, distances, queries)])
        useful = useful[xp.lexsort(keys)]
        queries, candidates, distances = queries[useful], candidates[useful], distances[useful]
        (firsts,) = xp.nonzero(xp.concatenate([xp.ones(1, bool), queries[1:] != queries[:-1]]))
        touched = queries[firsts]
        if self.k == 1:
            self.merge(touched, distances[firsts][:, None], candidates[firsts][:, None])
            return
        wanted = firsts[:, None] + xp.arange(self.k)
        found = xp.minimum(wanted, len(queries) - 1)
        own = (found == wanted) & (queries[found] == touched[:, None])
        self.merge(touched, xp.where(own, distances[found], distances.dtype.type(np.inf)), candidates[found])

    def merge(self, queries: slice | Array, distances: Array, indices: Array) -> None:
        """Takes in up to k candidates for each of these queries."""
        xp = self.xp
        with self._lock:
            held, held_indices = self.distances[queries], self.indices[queries]
            if self.k == 1:
                better = (distances < held) | ((distances == held) & (indices < held_indices))
                distances, indices = xp.where(better, distances, held), xp.where(better, indices, held_indices)
            else:
                rows = xp.arange(len(held))[:, None]
                distances = xp.concatenate([held, distances], axis=1)
                indices = xp.concatenate([held_indices, indices], axis=1)
                order = _ranked(xp, distances, indices)[:, : self.k]
                distances, indices = distances[rows, order], indices[rows, order]
            self.distances[queries], self.indices[queries] = distances, indices
