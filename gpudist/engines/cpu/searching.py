"""A search's kernels for arrays in the host's memory. Any thread may call them."""

import threading

import numpy as np

from gpudist.core.arrays import Array
from gpudist.core.jit import call
from gpudist.engines.batch import Batch
from gpudist.engines.cpu.codegen.simd import compiled
from gpudist.engines.cpu.kernels import selection
from gpudist.engines.cpu.kernels.ranges import ranges
from gpudist.engines.searching import (
    NOBODY,
    Cutoffs,
    Nearest,
    Overheads,
    Pairs,
    Scores,
    SearchKernels,
    Spans,
    ranged_lengths,
)


class HostNearest(Nearest):
    def __init__(self, queries: int, k: int, dtype: np.dtype, cutoff: float | np.ndarray) -> None:
        self.k, self.cutoffs = k, np.full(queries, cutoff, dtype)
        self._distances, self._indices = self.cutoffs[:, None].repeat(k, 1), np.full((queries, k), NOBODY, np.int64)
        self._lock = threading.Lock()

    def offer(self, queries: slice, candidates: Array, distances: Scores, *, by_column: bool = False) -> None:
        assert (distances.values.dtype, candidates.dtype) == (self.cutoffs.dtype, np.int64)
        heaps = self._distances[queries], self._indices[queries], self.k
        offer = compiled(selection.offer, self.cutoffs.dtype, by_column=by_column)
        with self._lock:
            call(offer, (_arguments(distances), candidates, heaps, self.cutoffs[queries]))

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        if self.k == 1:
            return self._distances, self._indices
        order = np.argsort(self._distances, axis=1)  # many times faster than a sort by two keys, which only ties need
        distances = np.take_along_axis(self._distances, order, 1)
        tied = (distances[:, 1:] == distances[:, :-1]).any(axis=1)
        order[tied] = np.lexsort((self._indices[tied], self._distances[tied]))
        return np.take_along_axis(self._distances, order, 1), np.take_along_axis(self._indices, order, 1)


class HostSearchKernels(SearchKernels):
    overheads = Overheads(
        stage=1.5e-4,
        pair=4e-9,
        listed_pair=1e-8,
        listed_byte=4e-11,
        prepared_value=1.2e-9,
        listed_slowdown=1,
        are_low=True,
    )

    def nearest(self, queries: int, k: int, dtype: np.dtype, cutoff: float | np.ndarray = np.inf) -> Nearest:
        return HostNearest(queries, k, dtype, cutoff)

    def ranges(self, series: Batch, width: int, spans: Spans | int, *, with_points: bool = False) -> Batch:
        dtype, (shortest, count) = series.values.dtype, ranged_lengths(series, spans)
        values, lengths = (
            np.empty((series.size * count, (2 + with_points) * width), dtype),
            np.empty(series.size, np.int32),
        )
        where = (0, 0, spans) if isinstance(spans, int) else (*spans, 0)
        source, tails = (*series[:3], series.size, series.values.shape[1]), np.empty((series.longest, 2), dtype)
        kernel = compiled(ranges, dtype, in_runs=isinstance(spans, int), with_points=with_points)
        call(kernel, (source, width, where, count, tails, values, lengths))
        return Batch(values, np.arange(0, len(values), count), lengths, shortest, count)

    def exclude(self, tile: Array, columns: Array) -> None:
        call(compiled(selection.exclude, tile.dtype), (Scores(tile).flat(), len(tile), columns))

    def leaders(self, scores: Scores, cutoffs: Array, count: int) -> Pairs:
        dtype, pairs = scores.values.dtype, Pairs.empty(scores.height * count, scores.height, np)
        heap = np.empty(count, dtype), np.empty(count, np.int64), count
        size = call(compiled(selection.leaders, dtype), (_arguments(scores), _rounded(cutoffs, dtype), heap, pairs))
        return Pairs(pairs.rows[:size], pairs.columns[:size], pairs.segments)

    def survivors(self, scores: Scores, cutoffs: Cutoffs) -> Scores:
        dtype, room = scores.values.dtype, scores.values.size
        pairs, values = Pairs.empty(room, scores.height, np), np.empty(room, dtype)
        kernel = compiled(selection.survivors, dtype, mirrored=cutoffs.columns is not None)
        size = call(kernel, (_arguments(scores), *(_rounded(side, dtype) for side in cutoffs), pairs, values))
        return Scores(values[:size], Pairs(pairs.rows[:size], pairs.columns[:size], pairs.segments))

    def gather(self, pairs: Pairs, x: Batch, y: Batch) -> tuple[Batch, Batch]:
        return x.take(pairs.rows.astype(np.intp)), y.take(pairs.columns.astype(np.intp))

    def pair_cutoffs(self, cutoffs: Cutoffs, pairs: Pairs | None) -> Array | None:
        # A list takes even infinite cutoffs, since the sweep without them would be one more to compile.
        if not pairs and cutoffs.rows.min() == np.inf:
            return None
        own = cutoffs.rows.take(pairs.rows) if pairs else cutoffs.rows[:, None]
        if cutoffs.columns is None:
            return own
        return np.maximum(own, cutoffs.columns.take(pairs.columns) if pairs else cutoffs.columns)


def _arguments(scores: Scores) -> tuple:
    """The values of a `ScoresArguments`."""
    if scores.pairs:
        return *scores.flat(), scores.height, scores.pairs.columns, scores.pairs.segments, 2
    width = scores.values.shape[1]
    return *scores.flat(), scores.height, np.arange(width, dtype=np.int32), np.array([0, width], np.int32), 0


def _rounded(cutoffs: np.ndarray | None, dtype: np.dtype) -> np.ndarray | int:
    with np.errstate(over="ignore"):
        return 0 if cutoffs is None else cutoffs.astype(dtype, copy=False)
