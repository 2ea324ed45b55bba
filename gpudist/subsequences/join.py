"""How `profile` takes all pairs of windows through the cascade, forming only those of one tile at a time."""

from functools import lru_cache

import numpy as np

from gpudist.bounds.envelope import has_envelope_bound
from gpudist.core.arrays import move, to_host
from gpudist.core.collection import Collection
from gpudist.engines.base import Batch, work_of
from gpudist.engines.searching import NOBODY
from gpudist.neighbours.cascade import Cascade, Side
from gpudist.neighbours.shortlist import Places
from gpudist.runtime.job import Job
from gpudist.runtime.tiles import Tile, shared_out, split_rectangle
from gpudist.subsequences.segments import SegmentBounds
from gpudist.subsequences.windows import Windows

# With less work in a pair, or fewer pairs for a window, the bound from segments would not repay its cost.
_LEAST_WORK_FOR_SEGMENTS, _LEAST_PAIRS_PER_WINDOW = 1000, 300
_LARGER_TILES = 16  # where most pairs are skipped, so that forming a tile's windows takes a small share of its time
_MOST_PAIRS = 2**22  # in such a tile, unless the engine has room for more
_TILES_ALONG_DIAGONAL = 8  # a tile on the diagonal computes its pairs twice
_KEPT_SUMMARIES = 64  # each of one side of a tile; tiles that follow each other share their sides


class _Series:
    """The windows of one series that hold no gap."""

    def __init__(self, job: Job, series: Collection, starts: np.ndarray, *, normalize: bool) -> None:
        self.starts, self._on_device = starts, job.engine.xp.asarray(starts)
        self._windows = Windows(job, move(series.values, job.engine.xp), job.x.longest, normalize=normalize)

    def formed(self, span: slice) -> Batch:
        return self._windows.take(self._on_device[span])

    def places(self, span: slice) -> Places:
        return Places(span, self.starts[span])


class Join:
    """The nearest windows of `job.y` for those of `job.x`. Use it inside `job.engine.running()`."""

    def __init__(
        self, job: Job, starts: tuple[np.ndarray, np.ndarray], k: int, exclusion: int, *, normalize: bool
    ) -> None:
        self._job, self._exclusion, self._cascade = job, exclusion, Cascade(job, job.greatest)
        self._x = _Series(job, job.x, starts[0], normalize=normalize)
        self._y = self._x if job.y is job.x else _Series(job, job.y, starts[1], normalize=normalize)
        self._nearest = self._cascade.kernels.nearest(len(starts[0]), k, job.dtype)
        self._work = work_of(job.spec, job.x.longest, job.x.longest)

        budget, factor = job.engine.budget(job.spec), _LARGER_TILES if self._cascade.prunes else 1
        self._most_pairs = max(budget.most_kept_pairs, min(budget.most_pairs * factor, _MOST_PAIRS))
        budget = budget._replace(least_work=budget.least_work * factor, most_work=budget.most_work * factor)
        self._budget = shared_out(job.engine, budget, job.work)

        self._bounds = None
        pays = self._work >= _LEAST_WORK_FOR_SEGMENTS and min(map(len, starts)) >= _LEAST_PAIRS_PER_WINDOW
        if pays and self._cascade.prunes and job.traced.sums_squares and has_envelope_bound(job.traced):
            self._bounds = bounds = SegmentBounds(job, normalize=normalize)
            self._summaries = lru_cache(_KEPT_SUMMARIES)(
                lambda side, *span: bounds.summaries(side.formed(slice(*span)))
            )

    def run(self) -> tuple[np.ndarray, np.ndarray]:
        """The distances, and the neighbours' starts."""
        whole = Tile(slice(0, len(self._x.starts)), slice(0, len(self._y.starts)), self._job.symmetric)
        self._job.run(self._visit, split_rectangle(whole, self._pieces))
        distances, starts = map(to_host, self._nearest.result())
        return distances, np.where(starts == NOBODY, -1, starts)

    def _pieces(self, tile: Tile) -> list[Tile]:
        budget, (height, width) = self._budget, tile.shape
        work, values = height * width * self._work, (height + width) * self._job.x.longest * self._job.x.channels
        fits = height * width <= self._most_pairs and 2 * values <= budget.most_values and work <= budget.most_work
        if tile.is_triangle and work > budget.least_work:
            fits &= height * _TILES_ALONG_DIAGONAL <= len(self._x.starts)
        return [] if fits or max(height, width) <= budget.grain else tile.cut(budget.grain)

    def _visit(self, tile: Tile) -> None:
        x, y = self._x, self._y
        rows, columns = x.places(tile.rows), y.places(tile.columns)
        # The columns from the first to before the second of these start too near to each row.
        excluded = np.searchsorted(columns.indices, rows.indices[:, None] + [1 - self._exclusion, self._exclusion])
        excluded = excluded if (excluded[:, 0] < excluded[:, 1]).any() else None
        bounds = self._bounds and self._bounds.between(
            self._summaries(x, tile.rows.start, tile.rows.stop),
            self._summaries(y, tile.columns.start, tile.columns.stop),
        )
        sides = Side(x.formed(tile.rows), rows), Side(y.formed(tile.columns), columns)
        self._cascade.visit(self._nearest, *sides, excluded, mirrored=tile.mirrored, bounds=bounds)
