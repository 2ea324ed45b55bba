"""The pruned search: a cascade of ever tighter bounds, which offers to a goal every pair that may be of use to it.

A pair is dropped only when a bound is strictly beyond its cutoff, so all ties are seen, and the goal ends as it would
under brute force.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from gpudist.bounds.envelope import envelope_bounds
from gpudist.core import ieee
from gpudist.engines.base import Batch
from gpudist.engines.searching import Goal, Pairs, Scores
from gpudist.neighbours.shortlist import Places, Shortlist
from gpudist.neighbours.stages import ENVELOPE, EXACT, SCREEN, Planner, Stage
from gpudist.runtime.job import Job

_USUAL_SAVING = 0.7  # of the time for brute force
_KERNELS = 25  # the time that a GPU takes to compile for it, in small kernels
_CROWDED = 0.5  # while a larger share of a tile is alive, a costly stage is tried on a sample first
_COSTLY = 8  # times the fixed cost of a stage
_SAMPLED_PAIRS = 128


class Side(NamedTuple):
    """The rows or the columns of a tile."""

    series: Batch  # they may overlap, as the windows of one long series do
    places: Places


def pruning_can_pay(job: Job) -> bool:
    # Brute force would report an overflow, whichever pair it is in.
    if not job.traced.is_monotone or job.may_overflow or job.work < job.engine.budget(job.spec).least_pruned_work:
        return False
    saving = _USUAL_SAVING * job.work / job.engine.rate(job.spec)
    return job.engine.repays_extra_kernels(("pruning", job.spec.rule, job.dtype), _KERNELS, saving)


class Cascade:
    """One search. Its tiles may be visited in any order and on several threads, inside `job.engine.running()`."""

    def __init__(self, job: Job, greatest: float, *, prune: bool = True) -> None:
        """`greatest` bounds the magnitudes of the values that are compared: `job.greatest`, unless they are rescaled.

        Without `prune`, or where `pruning_can_pay` says no, each tile is computed whole.
        """
        self.job, self.kernels = job, job.engine.search_kernels()
        self.prunes = prune and pruning_can_pay(job)
        self.planner = Planner(job, self.kernels.overheads, greatest)

    def visit(
        self, goal: Goal, x: Side, y: Side, excluded: np.ndarray | None = None, *, mirrored: bool = False
    ) -> float:
        """Offers the series of y to the queries of x, and if the tile is `mirrored`, those of x to the queries of y.

        Row r leaves out the tile's columns excluded[r, 0] to excluded[r, 1] - 1, which may reach beyond the tile.
        It gives the share of pairs whose distance was not computed.
        """
        shortlist = Shortlist(self.job.engine, goal, x.places, y.places, excluded, mirrored)
        sides = x.series, y.series
        stages = self.planner.stages(*sides, shortlist.leaders) if self.prunes else [self.planner.exact(*sides)]
        _TileSearch(self, shortlist, *sides).run(stages)
        return shortlist.pruned_share


class _TileSearch:
    def __init__(self, cascade: Cascade, shortlist: Shortlist, x: Batch, y: Batch) -> None:
        self._cascade, self._job, self._kernels, self._shortlist = cascade, cascade.job, cascade.kernels, shortlist
        self._series = {EXACT: (x, y), ENVELOPE: (x, y)}  # what each stage reads, by its run

    def run(self, stages: list[Stage]) -> None:
        """The last stage is the distance."""
        planner, shortlist, sampled = self._cascade.planner, self._shortlist, None
        distances_of = partial(self._scores, stages[-1])
        while (alive := shortlist.size) and not self._job.engine.stopping:
            dense_pairs = shortlist.tile_pairs if shortlist.takes_whole_tile else np.inf
            stage, *later = stages = planner.worthwhile(stages, alive, dense_pairs)
            listed = shortlist.pairs if stage.listed * alive < stage.dense * dense_pairs else None
            if stage.run == EXACT:
                shortlist.offer(distances_of(listed))
                return
            if shortlist.pairs and stage is not sampled and self._is_risky(stage, alive):
                planner.observe(sampled := stage, self._kept_of_sample(stage, shortlist.pairs))
            else:
                shortlist.prune(self._scores(stage, listed), distances_of)
                planner.observe(stage, shortlist.size / alive)
                stages = later

    def _is_risky(self, stage: Stage, alive: int) -> bool:
        is_crowded = alive > _CROWDED * self._shortlist.tile_pairs
        return is_crowded and stage.listed * alive > _COSTLY * self._kernels.overheads.stage

    def _kept_of_sample(self, stage: Stage, alive: Pairs) -> float:
        sample = alive.sample(alive.size // _SAMPLED_PAIRS | 1)  # an odd step seldom keeps to a few columns
        kept = self._kernels.survivors(self._scores(stage, sample), self._shortlist.cutoffs).values.size / sample.size
        return kept * kept if self._shortlist.leaders else kept  # the stage's own leaders will lower the cutoffs

    def _scores(self, stage: Stage, pairs: Pairs | None) -> Scores:
        """Of some pairs, or of the whole tile."""
        job, shortlist, (x, y) = self._job, self._shortlist, self._series_for(stage.run, stage.spec.parameters.dtype)
        if stage.run == ENVELOPE:
            return shortlist.masked(envelope_bounds(job.engine, job.traced, job.spec.window, x, y))
        cutoffs = self._kernels.pair_cutoffs(shortlist.cutoffs, pairs) if self._cascade.prunes else None
        if pairs:
            return Scores(job.engine.paired(stage.spec, *self._kernels.gather(pairs, x, y), cutoffs), pairs)
        tile = job.engine.cross(stage.spec, x, y, cutoffs)
        job.refuse_overflow(tile, lambda: shortlist.rows.indices, lambda: shortlist.columns.indices)
        return shortlist.masked(tile)

    def _series_for(self, run: int, dtype: np.dtype) -> tuple[Batch, Batch]:
        if run not in self._series:
            if run == SCREEN:
                x, y = (side._replace(values=ieee.cast(side.values, dtype)) for side in self._series[EXACT])
            else:
                x, y = (self._kernels.ranges(side, self._job.traced.width, run) for side in self._series_for(1, dtype))
            self._series[run] = x, y
        return self._series[run]
