"""Finds the best of a list of widening bands by bisection.

No distance grows as the band widens, so those at two bands bound it at every band between. That settles some
distances, rules out most neighbours, and shows many series to be classified rightly, or wrongly, throughout.
"""

import numpy as np

from gpudist.core.arrays import to_host
from gpudist.core.window import window_from
from gpudist.engines.base import bit_parallel_gain, work_of
from gpudist.matrices import cdist
from gpudist.neighbours.within import pairs_within
from gpudist.runtime.checking import checked_job
from gpudist.runtime.tiles import Run, split_list
from gpudist.tuning.state import BestPoint, GridLine
from gpudist.tuning.verdicts import UNDECIDED, WRONG, judge

_LISTING_COST = 1.5  # a pair on a list takes so many times as long as one in a full matrix


class BandSearch:
    """A band is known by its position in the line. `pairs` is (count, 2), and holds those that may still matter."""

    def __init__(self, line: GridLine, best: BestPoint) -> None:
        self._line, self._best, self._last = line, best, len(line.values) - 1
        repeats = max(1, self._last.bit_length())
        self._job = checked_job(line.sample.X, None, line.metric, line.at(self._last), repeats=repeats)
        self._job.progress = False  # a bar belongs to the whole search

    def run(self) -> None:
        count, last = len(self._line.sample), self._last
        pairs = np.stack(np.triu_indices(count, 1), axis=1).astype(np.int32)
        verdicts = np.full(count, UNDECIDED, np.int8)
        with self._job.engine.running():
            self._batch = self._job.load(self._job.x)
            upper = self._from_matrix(0, pairs)
            self._offer(0, pairs, upper, verdicts)
            if last and self._best.would_lose_to(0, self._line.indices[1]):
                lower = self._at_widest(pairs, upper)
                self._offer(last, pairs, lower, verdicts)
                self._between(0, last, pairs, lower, upper, verdicts)

    def _between(
        self, narrow: int, wide: int, pairs: np.ndarray, lower: np.ndarray, upper: np.ndarray, verdicts: np.ndarray
    ) -> None:
        """Offers each band strictly between two that might win. `lower` and `upper` are the distances at those two."""
        if wide - narrow < 2:
            return
        verdicts, kept = judge(pairs, lower, upper, self._line.sample.classes, verdicts)
        at_best = int(np.count_nonzero(verdicts == WRONG)), self._line.indices[narrow + 1]
        if not len(kept):  # all these bands make the same mistakes
            self._best.offer(*at_best)
        if not self._best.would_lose_to(*at_best):
            self._best.advance(wide - narrow - 1 - (not len(kept)))
            return
        pairs, lower, upper = (array.take(kept, axis=0) for array in (pairs, lower, upper))
        middle, distances, (unsettled,) = (narrow + wide) // 2, lower.copy(), np.nonzero(lower < upper)
        distances[unsettled] = self._distances(middle, pairs.take(unsettled, axis=0))
        self._offer(middle, pairs, distances, verdicts)
        self._between(narrow, middle, pairs, distances, upper, verdicts)
        self._between(middle, wide, pairs, lower, distances, verdicts)

    def _offer(self, position: int, pairs: np.ndarray, distances: np.ndarray, verdicts: np.ndarray) -> None:
        verdicts, _ = judge(pairs, distances, distances, self._line.sample.classes, verdicts)
        self._best.offer(int(np.count_nonzero(verdicts == WRONG)), self._line.indices[position])

    def _from_matrix(self, position: int, pairs: np.ndarray) -> np.ndarray:
        return to_host(cdist(self._line.sample.X, None, self._line.metric, **self._line.at(position)))[*pairs.T]

    def _at_widest(self, pairs: np.ndarray, upper: np.ndarray) -> np.ndarray:
        """A pair that is beyond both its series' nearest at the narrowest band never matters, and keeps `upper`."""
        count = len(self._line.sample)
        matrix = np.full((count, count), np.inf, upper.dtype)
        matrix[*pairs.T] = upper
        radii = np.minimum(matrix.min(axis=0), matrix.min(axis=1))
        rows, columns, distances = pairs_within(self._job, radii, prune=True)
        matrix[rows, columns] = matrix[columns, rows] = distances
        return matrix[*pairs.T]

    def _distances(self, position: int, pairs: np.ndarray) -> np.ndarray:
        """From a list or from the whole matrix, whichever is faster."""
        job, batch, engine = self._job, self._batch, self._job.engine
        spec, count = job.spec._replace(window=window_from(self._line.values[position])), batch.size
        table = spec, batch.longest, batch.longest
        gain = _LISTING_COST * bit_parallel_gain(*table) * engine.whole_tile_gain(*table)
        if len(pairs) * gain > count * (count - 1) / 2:
            return self._from_matrix(position, pairs)
        distances, length = np.empty(len(pairs), job.dtype), batch.longest

        def compute(run: Run) -> None:
            x, y = (batch.take(engine.xp.asarray(side.astype(np.int64))) for side in pairs[run.span].T)
            distances[run.span] = to_host(engine.paired(spec, x, y))

        if 0 < len(pairs) * work_of(spec, length, length, paired=True) <= engine.budget(spec).most_work:
            compute(Run(slice(0, len(pairs))))  # not worth a thread
        else:
            engine.each(compute, split_list(engine, spec, len(pairs), length, length))
        return distances
