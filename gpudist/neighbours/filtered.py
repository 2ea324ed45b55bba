"""Euclidean `knn` with a representation's index as the filter, reading only the series that it cannot rule out."""

from typing import Any

import numpy as np

from gpudist.core.arrays import to_host
from gpudist.core.collection import Collection
from gpudist.core.values import FLOAT32, Magnitudes
from gpudist.engines.base import TileBudget
from gpudist.engines.searching import Goal, Pairs, Scores
from gpudist.neighbours.scan import Scan
from gpudist.neighbours.shortlist import Places, Shortlist
from gpudist.representations.index import Index
from gpudist.representations.rows import as_rows
from gpudist.runtime.checking import checked_job
from gpudist.runtime.job import Job
from gpudist.runtime.tiles import Tile, Tiling

# A tile's bounds stay in the last-level cache, and its series take 64 MB at most if none can be ruled out.
_BUDGET = TileBudget(least_work=1, most_work=np.inf, most_pairs=2**21, most_values=2**23, grain=32)
_FEW_SURVIVORS = 0.005  # a larger share of a tile is worth taking in the order of its bounds
_MOST_LISTED = 0.1  # of a tile; more pairs take longer than the whole of it
_WAVE_GROWTH = 4  # the lowest bounds go first, in waves, and their distances may rule out the rest


def filtered_job(X: Any, Y: Any, metric: Any, index: Any, options: dict[str, Any]) -> Job:
    if not isinstance(index, Index):
        raise TypeError(f"filter must be an index, as from representation('dct').fit(Y).index(Y), not {index!r}")
    if options.get("device") in (None, "auto"):  # the bounds are most of the work, and they are the CPU's
        options = options | {"device": "cpu"}

    def checked_before(series: Collection) -> Magnitudes:
        index.fingerprint.check(X if Y is None else Y, series)
        return index.magnitudes

    job = checked_job(X, Y, metric, options, y_magnitudes=checked_before)
    if not job.traced.sums_squares or job.traced.rule.warps or not job.traced.rule.finish.reads("sqrt"):
        raise ValueError("a filter bounds only the plain Euclidean distance; pass metric='euclidean' and no weights")
    return job


class FilteredScan(Scan):
    """The candidates stay where they are, perhaps on a disk, until their distance is needed."""

    def __init__(self, job: Job, k: int, prune: bool, index: Index) -> None:
        super().__init__(job, k, prune=False)
        self._index, self._filters = index, prune and not job.may_overflow
        self._narrowed = job.dtype == FLOAT32 and not job.x.values.dtype == job.y.values.dtype == FLOAT32

    def _tiling(self) -> Tiling:
        return Tiling(self.job, wide=True, budget=_BUDGET)

    def visit(self, goal: Goal, tile: Tile) -> float:
        if not self._filters:
            return super().visit(goal, tile)
        job, xp, keys, filter_ = self.job, self.job.engine.xp, self._index.keys, self._index.representation
        (x, rows), y = self.side(self.tiling.x, tile.rows), job.y.part(tile.columns)
        columns = Places(tile.columns, self.tiling.y.indices(tile.columns))
        shortlist = Shortlist(job.engine, goal, rows, columns, self.selves(tile), tile.mirrored)

        def distances_of(pairs: Pairs) -> Scores:
            wanted, places = np.unique(to_host(pairs.columns), return_inverse=True)
            read = job.load(y.take(wanted)).take(xp.asarray(places))
            return Scores(job.engine.paired(job.spec, x.take(pairs.rows), read), pairs)

        queries = as_rows(job.x.part(tile.rows))
        margin = filter_.margin(queries, job.dtype, narrowed=self._narrowed)
        if job.y is not job.x:  # else a pair's cutoff would depend on both series
            cutoffs, most = to_host(shortlist.cutoffs.rows).copy(), int(_FEW_SURVIVORS * tile.pairs)
            if (few := filter_.pairs_within(queries, keys, tile.columns, margin, cutoffs, most)) is not None:
                if few.size:
                    shortlist.offer(distances_of(Pairs.of(few[0], few[1], x.size, xp)))
                return shortlist.pruned_share
        whole = np.empty(tile.shape)
        filter_.fill_bounds(queries, keys, tile.columns.start, margin, whole)
        bounds = shortlist.prune(shortlist.masked(xp.asarray(whole)), distances_of)
        if shortlist.size > max(len(y), _MOST_LISTED * shortlist.tile_pairs):
            shortlist.offer(shortlist.masked(job.engine.cross(job.spec, x, job.load(y))))
            return 0
        while shortlist.size > _WAVE_GROWTH * shortlist.leaders * x.size:
            shortlist.leaders *= _WAVE_GROWTH
            bounds = shortlist.prune(bounds, distances_of)
        if shortlist.pairs and shortlist.size:
            shortlist.offer(distances_of(shortlist.pairs))
        return shortlist.pruned_share
