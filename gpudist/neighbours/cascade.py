"""The pruned search: a cascade of ever tighter bounds, which offers to a goal every pair that may be of use to it.

A pair is dropped only when a bound is strictly beyond its cutoff, so all ties are seen, and the goal ends as it would
under brute force.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gpudist.core.arrays import Array, to_host
from gpudist.engines.base import Batch
from gpudist.engines.searching import Cutoffs, Goal, Pairs, Scores
from gpudist.neighbours.planner import Planner
from gpudist.neighbours.shortlist import Places, Shortlist
from gpudist.neighbours.stages import SCREEN, Stage, Stages
from gpudist.runtime.job import Job

_USUAL_SAVING = 0.7  # of the time for brute force
_KERNELS = 22  # the time that a GPU takes to compile for it, in small kernels: six of those, and four for tables
_MOST_FOR_GUESS, _MOST_FOR_SAMPLE = 0.12, 0.2  # the most that each may take, of a tile's time by brute force
_CROWDED = 0.5  # if a bound keeps a larger share of a tile, those after it are in doubt
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 12, 32
_WIDE_ROW = 48  # cells in a row of the window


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
        self.greatest, self.planner = greatest, Planner()
        self._visited: WeakKeyDictionary[Goal, set[int]] = WeakKeyDictionary()  # the first row of each tile

    def visit(
        self,
        goal: Goal,
        x: Side,
        y: Side,
        excluded: np.ndarray | None = None,
        *,
        mirrored: bool = False,
        bounds: Array | None = None,
    ) -> float:
        """Offers the series of y to the queries of x, and if the tile is `mirrored`, those of x to the queries of y.

        Row r leaves out the tile's columns excluded[r, 0] to excluded[r, 1] - 1, which may reach beyond the tile.
        `bounds` are lower bounds of the caller's own on the whole tile, which come before any stage.
        It gives the share of pairs whose distance was not computed.
        """
        shortlist = Shortlist(self.job.engine, goal, x.places, y.places, excluded, mirrored)
        search, visited = _TileSearch(self, shortlist, x.series, y.series), self._visited.setdefault(goal, set())
        # Asking the goal itself would make a GPU wait.
        has_cutoffs = not goal.k or x.places.span.start in visited
        visited.add(x.places.span.start)
        if bounds is not None:
            search.start_from(bounds, has_cutoffs)
        if self.prunes:
            search.prune(has_cutoffs or bounds is not None)
        search.finish()
        return shortlist.pruned_share


class _TileSearch:
    def __init__(self, cascade: Cascade, shortlist: Shortlist, x: Batch, y: Batch) -> None:
        self._cascade, self._job, self._kernels, self._shortlist = cascade, cascade.job, cascade.kernels, shortlist
        self._stages, self._shape = Stages(cascade.job, x, y), (x.size, y.size)
        self._lengths = x.longest, y.longest
        self._exact, self._leaders = self._stages.exact, x.size * shortlist.leaders
        self._abandons = cascade.prunes

    def start_from(self, bounds: Array, has_cutoffs: bool) -> None:
        if has_cutoffs:  # So few pairs will remain that leaders would not repay their cost.
            self._shortlist.leaders = self._leaders = 0
        self._shortlist.prune(self._shortlist.masked(bounds), self._distances_of)

    def prune(self, has_cutoffs: bool) -> None:
        planner, shortlist, overheads = self._cascade.planner, self._shortlist, self._kernels.overheads
        bounds, sample_is_due = self._stages.bounds(self._cascade.greatest), planner.starts_tile()
        if overheads.are_low:
            # Another thread may still be at work on the first tile of these rows.
            has_cutoffs = bool(np.isfinite(shortlist.cutoffs.rows).all()) or (not shortlist.pairs and self._guess())
            sample_is_due = sample_is_due and not self._sample(bounds, has_cutoffs)
        plan = self._plan(bounds)
        while plan and shortlist.size and not self._job.engine.stopping:
            stage, *plan = plan
            if shortlist.pairs and shortlist.size * (self._exact.listed - stage.listed) < stage.fixed:
                continue  # the bounds before it did better than expected
            has_leaders = overheads.are_low or not shortlist.pairs or not plan
            shortlist.prune(self._scores(stage, self._listed(stage)), self._distances_of if has_leaders else None)
            planner.observe(stage, kept := shortlist.size / shortlist.tile_pairs)
            if kept > _CROWDED and sample_is_due:
                later, sample_is_due = bounds[[each.kind for each in bounds].index(stage.kind) + 1 :], False
                if not self._sample(later, True):
                    for each in bounds:
                        if each.kind != SCREEN:  # which fails for other reasons than the rest
                            planner.doubt(each)
                plan = self._plan(later)
        if bounds and shortlist.size > _CROWDED * shortlist.tile_pairs:
            # Where no bound prunes, few tables end early, and only a wide window has many cells to leave out.
            self._abandons = self._job.spec.window.cells(*self._lengths) > _WIDE_ROW * max(self._lengths)

    def finish(self) -> None:
        if self._shortlist.size and not self._job.engine.stopping:
            self._shortlist.offer(self._distances_of(self._listed(self._exact)))

    def _plan(self, bounds: list[Stage]) -> list[Stage]:
        pairs = self._shortlist.tile_pairs
        return self._cascade.planner.plan(bounds, self._exact, pairs, self._shortlist.size / pairs, self._leaders)

    def _guess(self) -> bool:
        """Finds first cutoffs, from the pairs that are nearest without warping. False if that would take too long."""
        stage, pairs = self._stages.guess(), self._shortlist.tile_pairs
        if stage.dense * pairs + self._leaders * self._exact.listed > _MOST_FOR_GUESS * pairs * self._exact.dense:
            return False
        self._shortlist.guess(self._stages.compute(stage, None, None), self._distances_of)
        return True

    def _sample(self, bounds: list[Stage], has_cutoffs: bool) -> bool:
        """Shows the planner what each bound keeps of an evenly spread sample, if that takes little enough time."""
        sides = zip(self._shape, (_SAMPLE_ROWS, _SAMPLE_COLUMNS), strict=True)
        rows, columns = ((2 * np.arange(n := min(size, count)) + 1) * size // (2 * n) for size, count in sides)
        time = sum(len(rows) * len(columns) * stage.dense + self._kernels.overheads.stage / 2 for stage in bounds)
        if not bounds or time > _MOST_FOR_SAMPLE * self._shortlist.tile_pairs * self._exact.dense:
            return False
        part = self._stages.of_part(rows, columns, bounds[-1].spec.parameters.dtype)
        of_rows, of_columns = self._shortlist.cutoffs
        of_rows = to_host(of_rows)[rows] if has_cutoffs else self._trial_cutoffs(rows)
        of_columns = to_host(of_columns)[columns] if has_cutoffs and of_columns is not None else None
        if of_columns is not None and np.isinf(of_columns).any():
            of_columns = None  # they will soon be like the rows'
        cutoffs = of_rows[:, None] if of_columns is None else np.maximum(of_rows[:, None], of_columns)
        for_engine = self._kernels.pair_cutoffs(Cutoffs(of_rows, of_columns), None)
        coarse_kept = 0.0
        for stage in reversed(bounds):
            if stage.kind > SCREEN and coarse_kept > _CROWDED:  # A coarser table would keep even more.
                self._cascade.planner.observe(stage, 1, weight=1)
                continue
            tile = to_host(part.compute(stage, None, for_engine))
            kept = (np.count_nonzero(tile <= cutoffs) + 0.5) / (tile.size + 0.5)
            coarse_kept = kept if stage.kind > SCREEN else coarse_kept
            # The screen will keep far less than these cutoffs let it, since its own leaders bring them near their final
            # values. Where its margin is so wide that it keeps everything, the power changes nothing.
            self._cascade.planner.observe(stage, kept**4 if stage.kind == SCREEN and self._leaders else kept, weight=1)
        self._cascade.planner.saw_sample()
        return True

    def _trial_cutoffs(self, rows: np.ndarray) -> np.ndarray:
        """Those that a guess would give these rows."""
        trial, stages = self._shortlist.trial(rows), self._stages.of_rows(rows)
        guess = stages.compute(stages.guess(), None, None)
        trial.guess(guess, lambda pairs: Scores(stages.compute(stages.exact, pairs, None), pairs))
        return to_host(trial.cutoffs.rows)

    def _listed(self, stage: Stage) -> Pairs | None:
        """The pairs that are alive, or None where the whole tile is faster."""
        shortlist = self._shortlist
        is_faster_whole = stage.dense * shortlist.tile_pairs <= stage.listed * shortlist.size
        return None if is_faster_whole and shortlist.takes_whole_tile else shortlist.pairs

    def _distances_of(self, pairs: Pairs | None) -> Scores:
        return self._scores(self._exact, pairs)

    def _scores(self, stage: Stage, pairs: Pairs | None) -> Scores:
        """Of some pairs, or of the whole tile."""
        shortlist = self._shortlist
        cutoffs = self._kernels.pair_cutoffs(shortlist.cutoffs, pairs) if self._abandons else None
        values = self._stages.compute(stage, pairs, cutoffs)
        if pairs:
            return Scores(values, pairs)
        self._job.refuse_overflow(values, lambda: shortlist.rows.indices, lambda: shortlist.columns.indices)
        return shortlist.masked(values)
