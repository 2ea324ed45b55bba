"""Takes a job's matrix through the cascade, tile by tile."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpudist.bounds import tables
from gpudist.bounds.envelope import has_envelope_bound
from gpudist.core.arrays import Array, move
from gpudist.core.collection import Sorted
from gpudist.core.values import FLOAT32
from gpudist.engines.searching import Goal
from gpudist.neighbours.cascade import Cascade, Side
from gpudist.neighbours.shortlist import Places
from gpudist.runtime.job import Job
from gpudist.runtime.tiles import Tile, Tiling

_MANY_NEIGHBOURS = 512  # a GPU then takes long to merge a tile in, so fewer and wider tiles pay


class Found(NamedTuple):
    """In the caller's order. The arrays are on the host, unless both the caller's and the engine's are on a GPU."""

    distances: Array
    indices: Array
    pruned: float
    device: str


class Scan:
    """The goal's queries are the series of x in the tiling's order. A series is no candidate for itself."""

    def __init__(self, job: Job, k: int, prune: bool) -> None:
        """`k` is that of the goal."""
        self.job, self._k, self.cascade = job, k, Cascade(job, job.greatest, prune=prune)
        self.tiling = self._tiling()

    def run(self, goal: Goal) -> float:
        """Gives the share of pairs whose distance was not computed."""
        pruned: list[float] = []
        self.job.run(lambda tile: pruned.append(self.visit(goal, tile) * tile.pairs), self.tiling.tiles())
        return sum(pruned) / self.job.pairs

    def visit(self, goal: Goal, tile: Tile) -> float:
        """Gives the same of one tile."""
        excluded = self.selves(tile)
        if excluded is not None and tile.shape == (1, 1):  # one long series against itself can outweigh all the rest
            return 0
        x, y = self.side(self.tiling.x, tile.rows), self.side(self.tiling.y, tile.columns)
        return self.cascade.visit(goal, x, y, excluded, mirrored=tile.mirrored)

    def side(self, ordered: Sorted, span: slice) -> Side:
        return Side(self.job.load(ordered.series.part(span)), Places(span, ordered.indices(span)))

    def selves(self, tile: Tile) -> np.ndarray | None:
        """Each row's own column, as a range, if the tile has any such pair."""
        rows, columns = tile.rows, tile.columns
        if self.job.y is not self.job.x or rows.stop <= columns.start or columns.stop <= rows.start:
            return None
        return np.arange(rows.start, rows.stop)[:, None] + np.array([0, 1]) - columns.start

    def _tiling(self) -> Tiling:
        traced = self.job.traced
        # With no bound, only the cutoffs from a query's earlier tiles save work, so narrow tiles are better.
        has_bound = has_envelope_bound(traced) or tables.has_coarse_tables(traced) or tables.has_screen(traced, FLOAT32)
        return Tiling(self.job, wide=(self.cascade.prunes and has_bound) or self._k > _MANY_NEIGHBOURS)


def scan_all(job: Job, k: int, prune: bool, scan_with: Callable[[Job, int, bool], Scan] = Scan) -> Found:
    """The k nearest series of y for each of x."""
    with job.engine.running():
        nearest = job.engine.search_kernels().nearest(len(job.x), k, job.dtype)
        pruned = (scan := scan_with(job, k, prune)).run(nearest)
        back = slice(None) if scan.tiling.x.order is None else np.argsort(scan.tiling.x.order)
        xp = np if job.result_xp is np else job.engine.xp
        distances, indices = (move(array, xp)[back] for array in nearest.result())
    return Found(distances, indices, pruned, job.engine.name)
