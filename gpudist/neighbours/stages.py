"""The stages that a tile's pairs can go through, and how each is computed."""

from typing import NamedTuple

import numpy as np

from gpudist.bounds import tables
from gpudist.bounds.envelope import beginnings, bound_spec, envelope_bounds, has_envelope_bound
from gpudist.bounds.improved import improved_sides
from gpudist.core import ieee
from gpudist.core.arrays import Array
from gpudist.core.window import LOCKSTEP
from gpudist.engines.base import Batch, Spec, work_of
from gpudist.engines.searching import Pairs, ranged_lengths
from gpudist.runtime.job import Job

# A coarse table is known by the number of points in its runs, and the other stages by these.
SCREEN, EXACT, ENVELOPE, IMPROVED = 1, 0, -1, -2
GUESS = -3  # no bound: the measure without warping, which is a good guide to the nearest candidates

_FEWEST_RUNS = 8  # in a series; a coarser table takes little less time, since most of that goes to starting it
_WIDE_WINDOW = 0.5  # with a larger share of the table, an envelope is looser than a coarse table of the same cost
_ENVELOPE_PASSES = 3  # it takes as long as so many passes that make runs


class Stage(NamedTuple):
    """With its times on one worker, in seconds."""

    kind: int
    spec: Spec
    fixed: float  # for a tile
    dense: float  # for a pair, where the whole tile is computed
    listed: float  # for a pair on a list; infinity for a bound that has no form for lists, and so can only come first


class Stages:
    """Those of one tile. Each prepares its series when it is first computed."""

    def __init__(self, job: Job, x: Batch, y: Batch) -> None:
        self._job, self._kernels, self._x, self._y = job, job.engine.search_kernels(), x, y
        self._series = {EXACT: (x, y), ENVELOPE: (x, y)}
        self.exact = self._timed(EXACT, job.spec, x.typical_length, y.typical_length)

    def guess(self) -> Stage:
        length = min(self._x.shortest, self._y.shortest)
        return self._timed(GUESS, self._job.table_spec._replace(window=LOCKSTEP), length, length)

    def bounds(self, greatest: float) -> list[Stage]:
        """Those that hold, in the order in which they can run. No value is of a greater magnitude than `greatest`."""
        traced, window, x, y = self._job.traced, self._job.spec.window, self._x, self._y
        dtype, are_cheap = tables.bound_dtype(traced, greatest, x, y), self._kernels.overheads.are_low
        runs, run = [SCREEN] if tables.has_screen(traced, dtype) else [], 2 if are_cheap else 4
        longest_run = min(x.shortest, y.shortest, min(x.longest, y.longest) // _FEWEST_RUNS)
        while tables.has_coarse_tables(traced) and run <= longest_run:
            runs.append(run)
            run *= 2 if are_cheap else 4

        found = []
        for run in reversed(runs):
            spec = tables.table_spec(traced, window, run, dtype, greatest, x, y)
            n, m = (sum(ranged_lengths(side, run)) // 2 for side in (x, y))
            found.append(self._timed(run, spec, n, m, (1, 1)))
        if are_cheap and tables.has_improved(traced) and x.shortest == x.longest == y.shortest == y.longest:
            spec, passes = tables.improved_spec(traced, dtype, greatest, x), (4 * _ENVELOPE_PASSES, _ENVELOPE_PASSES)
            found.insert(0, self._timed(IMPROVED, spec, x.longest, x.longest, passes))
        is_wide = window.cells(x.longest, y.longest) > _WIDE_WINDOW * x.longest * y.longest
        if has_envelope_bound(traced) and not (is_wide and max(runs, default=0) > SCREEN):
            found.insert(0, self._timed(ENVELOPE, bound_spec(traced), y.shortest, y.shortest, (_ENVELOPE_PASSES, 0)))
        return found

    def compute(self, stage: Stage, pairs: Pairs | None, cutoffs: Array | None) -> Array:
        """For some pairs, or for the whole tile."""
        job, (x, y) = self._job, self._series_for(stage.kind, stage.spec.parameters.dtype)
        if stage.kind == ENVELOPE:
            return envelope_bounds(job.engine, job.traced, job.spec.window, x, y)
        if pairs:
            return job.engine.paired(stage.spec, *self._kernels.gather(pairs, x, y), cutoffs)
        return job.engine.cross(stage.spec, x, y, cutoffs)

    def of_rows(self, rows: np.ndarray) -> "Stages":
        return Stages(self._job, self._x.take(self._job.engine.xp.asarray(rows)), self._y)

    def of_part(self, rows: np.ndarray, columns: np.ndarray, dtype: np.dtype) -> "Stages":
        """The same for some of the tile's rows and columns. The two share their series' copies in `dtype`."""
        chosen = [self._job.engine.xp.asarray(indices) for indices in (rows, columns)]
        part = Stages(self._job, self._x.take(chosen[0]), self._y.take(chosen[1]))
        x, y = self._series_for(SCREEN, dtype)
        part._series[SCREEN] = part._x._replace(values=x.values), part._y._replace(values=y.values)
        return part

    def _series_for(self, kind: int, dtype: np.dtype) -> tuple[Batch, Batch]:
        if kind not in self._series:
            self._series[kind] = self._prepared(kind, dtype)
        return self._series[kind]

    def _prepared(self, kind: int, dtype: np.dtype) -> tuple[Batch, Batch]:
        x, y, job = self._x, self._y, self._job
        if kind == GUESS:
            return beginnings(x, min(x.shortest, y.shortest)), beginnings(y, min(x.shortest, y.shortest))
        if kind == SCREEN:
            return x._replace(values=ieee.cast(x.values, dtype)), y._replace(values=ieee.cast(y.values, dtype))
        x, y = self._series_for(SCREEN, dtype)
        if kind == IMPROVED:
            return improved_sides(job.engine, job.spec.window, job.traced.width, x, y)
        return self._kernels.ranges(x, job.traced.width, kind), self._kernels.ranges(y, job.traced.width, kind)

    def _timed(self, kind: int, spec: Spec, n: int, m: int, passes: tuple[int, int] = (0, 0)) -> Stage:
        """Its tables are n by m, and it makes so many passes over x and over y to prepare them."""
        engine, overheads, x, y = self._job.engine, self._kernels.overheads, self._x, self._y
        rate = engine.rate(spec) / engine.workers
        values = (passes[0] * x.size * x.longest + passes[1] * y.size * y.longest) * x.values.shape[1]
        listed = overheads.listed_slowdown * work_of(spec, n, m, paired=True) / rate + overheads.listed_pair
        reading = overheads.listed_byte * m * y.values.shape[1] * spec.parameters.itemsize * (1 + (kind > SCREEN))
        dense = work_of(spec, n, m) / engine.whole_tile_gain(spec, n, m) / rate + reading / x.size + overheads.pair
        listed = np.inf if kind in (ENVELOPE, IMPROVED) else listed + reading + overheads.pair
        return Stage(kind, spec, overheads.stage + values * overheads.prepared_value, dense, listed)
