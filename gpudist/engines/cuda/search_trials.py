"""A small task for each of a search's kernels, which a card must do as the CPU does.

A wrong list of pairs would lose neighbours, and no check of their distances could show that.
"""

from collections.abc import Callable
from types import ModuleType

import numpy as np

from gpudist.core.arrays import to_host
from gpudist.engines.batch import Batch
from gpudist.engines.searching import Cutoffs, Pairs, Scores, SearchKernels, Spans

ROWS, COLUMNS = 3, 300  # more columns than a block has threads


class Trials:
    """Each gives arrays on the host, in an order that does not depend on the engine."""

    def __init__(self, kernels: SearchKernels, xp: ModuleType, dtype: np.dtype) -> None:
        self._kernels, self._xp, self._dtype = kernels, xp, dtype
        self._tile = np.random.default_rng(0).permutation(ROWS * COLUMNS).reshape(ROWS, COLUMNS).astype(dtype) - 9
        self._pairs = np.array([2, 0, 2, 0]), np.array([1, 1, 0, 2]), ROWS

    def of(self, kernel: str) -> Callable[[], list[np.ndarray]]:
        trials = self.gather, self.leaders, self.ranges, self.spread, self.survivors
        return next(trial for trial in trials if trial.__name__ == kernel)

    def gather(self) -> list[np.ndarray]:
        x, y = self._kernels.gather(Pairs.of(*self._pairs, self._xp), self._series(), self._series())
        return [to_host(array) for array in (x.starts, x.lengths, y.starts, y.lengths)]

    def leaders(self) -> list[np.ndarray]:
        scores = Scores(self._xp.asarray(self._tile.copy()))
        pairs = self._kernels.leaders(scores, self._xp.asarray(np.array([-20, 0, 900], self._dtype)), 5)
        return [_listed(pairs, pairs.columns), to_host(scores.values)]

    def ranges(self) -> list[np.ndarray]:
        spans = Spans((np.arange(11) - 2).clip(0), (np.arange(11) + 3).clip(max=10))
        found = [self._kernels.ranges(self._series(), 2, each) for each in (spans, 3)]
        return [to_host(series) for batch in found for series in batch.series()]

    def spread(self) -> list[np.ndarray]:
        tile, upload = self._xp.asarray(self._tile.copy()), self._xp.asarray
        self._kernels.exclude(tile, upload(np.array([[0, 0], [5, 290], [299, 300]], np.int32)))
        nearest = self._kernels.nearest(ROWS, 2, self._dtype)
        distances = Scores(upload(self._tile[0, :4]), Pairs.of(*self._pairs, self._xp))
        nearest.offer(slice(0, ROWS), upload(np.arange(3)), distances)
        return [to_host(array) for array in (tile, *nearest.result())]

    def survivors(self) -> list[np.ndarray]:
        sides = np.array([-20, 30, 800], self._dtype), np.arange(COLUMNS, dtype=self._dtype)
        values, pairs = self._kernels.survivors(
            Scores(self._xp.asarray(self._tile)), Cutoffs(*map(self._xp.asarray, sides))
        )
        assert pairs
        return [_listed(pairs, values)]

    def _series(self) -> Batch:
        arrays = self._tile.reshape(-1, 3), np.array([40, 0, 5]), np.array([11, 7, 2], np.int32)
        values, starts, lengths = map(self._xp.asarray, arrays)
        return Batch(values, starts, lengths, 2, 11)


def _listed(pairs: Pairs, values: np.ndarray) -> np.ndarray:
    """The row, the column and the value of each pair that is no padding, in order."""
    table = np.stack([to_host(array) for array in (pairs.rows, pairs.columns, values)], axis=1)
    return np.unique(np.concatenate([table[start:stop] for start, stop in to_host(pairs.segments)]), axis=0)
