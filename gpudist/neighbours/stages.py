"""The stages that a tile's pairs can go through, what each would cost, and which of them are worth it."""

from typing import NamedTuple

import numpy as np

from gpudist.bounds import tables
from gpudist.bounds.envelope import bound_spec, has_envelope_bound
from gpudist.engines.base import Batch, Spec, work_of
from gpudist.engines.searching import Overheads, ranged_lengths
from gpudist.runtime.job import Job

# A stage is known by its run: the number of points that a point of its table stands for. These have no such table.
ENVELOPE, SCREEN, EXACT = 0, 1, -1

_FEWEST_RUNS = 6  # in a series; a coarser table takes little less time, since most of that goes to starting it
_WIDE_WINDOW = 0.5  # with a larger share of the table, an envelope is looser than a coarse table of the same cost
_USUALLY_KEPT, _KEPT_BY_SCREEN = 0.35, 0.01  # the share of its pairs that a stage is expected to keep, until it is seen
_FORGETTING = 0.06  # in each tile, so that a stage which has failed is tried again after some


class Stage(NamedTuple):
    """With its times on one worker, in seconds."""

    run: int
    spec: Spec
    fixed: float  # for a tile
    dense: float  # for a pair, where the whole tile is computed
    listed: float  # for a pair on a list


class Planner:
    """Learns from each tile of a search. Threads may share it: a lost update costs only time."""

    def __init__(self, job: Job, overheads: Overheads, greatest: float) -> None:
        self._job, self._overheads, self._greatest = job, overheads, greatest
        self._kept: dict[int, float] = {}

    def stages(self, x: Batch, y: Batch, leaders: int) -> list[Stage]:
        """The bounds that hold for a tile, cheapest first, then the distance. Each bound has `leaders` computed."""
        traced, window, overheads = self._job.traced, self._job.spec.window, self._overheads
        exact = self.exact(x, y)
        dtype, values = tables.bound_dtype(traced, self._greatest, x, y), _values(x) + _values(y)
        runs = [SCREEN] if tables.has_screen(traced, dtype) else []
        run, shortest = overheads.coarsening, min(x.shortest, y.shortest)
        while tables.has_coarse_tables(traced) and run <= shortest and run * _FEWEST_RUNS <= min(x.longest, y.longest):
            runs.insert(0, run)
            run *= overheads.coarsening

        fixed, found = overheads.stage + x.size * leaders * exact.listed, []
        is_wide = window.cells(x.longest, y.longest) > _WIDE_WINDOW * x.longest * y.longest
        if has_envelope_bound(traced) and not (is_wide and max(runs, default=0) > SCREEN):
            stage = self._stage(ENVELOPE, bound_spec(traced), y.shortest, y.shortest)
            # An envelope takes several passes. The bound has no form for lists, so it comes first or not at all.
            found.append(stage._replace(fixed=fixed + 4 * _values(x) * overheads.prepared_value, listed=np.inf))
        for run in runs:
            spec = tables.table_spec(traced, window, run, dtype, self._greatest, x, y)
            stage = self._stage(run, spec, *(sum(ranged_lengths(side, run)) // 2 for side in (x, y)))
            found.append(stage._replace(fixed=fixed + values * overheads.prepared_value))
        for stage in found:
            self.observe(stage, _KEPT_BY_SCREEN if stage.run == SCREEN else _USUALLY_KEPT, _FORGETTING)
        return [*found, exact]

    def exact(self, x: Batch, y: Batch) -> Stage:
        return self._stage(EXACT, self._job.spec, *((side.shortest + side.longest) // 2 for side in (x, y)))

    def observe(self, stage: Stage, kept: float, weight: float = 1) -> None:
        """Takes note of the share of its pairs that a stage has kept."""
        self._kept[stage.run] = weight * kept + (1 - weight) * self._kept.get(stage.run, kept)

    def worthwhile(self, stages: list[Stage], alive: int, dense_pairs: float) -> list[Stage]:
        """The stages from the first that is expected to save time on.

        `dense_pairs` is the size of the tile while it can still be computed whole, and infinity after that.
        """
        first = len(stages) - 1
        # The time for the stages from `first` on: of each pair that is alive, and of the tile if it stays whole.
        listed, dense = stages[first].listed, stages[first].dense * dense_pairs
        for position in reversed(range(first)):
            stage, before = stages[position], min(listed * alive, dense)
            kept = self._kept[stage.run]
            after = stage.fixed + min(kept * alive * listed, dense)
            if min(stage.listed * alive, stage.dense * dense_pairs) + after < before:
                first, dense = position, min(dense, stage.dense * dense_pairs + after)
                listed = min(listed, stage.listed + stage.fixed / alive + kept * listed)
        return stages[first:]

    def _stage(self, run: int, spec: Spec, n: int, m: int) -> Stage:
        engine, overheads = self._job.engine, self._overheads
        rate = engine.rate(spec) / engine.workers
        listed = overheads.listed_slowdown * work_of(spec, n, m, paired=True) / rate + overheads.listed_pair
        listed += overheads.listed_byte * m * spec.rule.y_features * spec.parameters.itemsize
        return Stage(run, spec, 0, work_of(spec, n, m) / rate + overheads.pair, listed + overheads.pair)


def _values(series: Batch) -> int:
    return series.size * series.longest * series.values.shape[1]
