"""How `search` goes through a long series: cheap bounds first, and exact distances for the windows that remain."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpudist.bounds.envelope import envelope_bounds, has_envelope_bound
from gpudist.core import ieee
from gpudist.core.arrays import Array, move, to_host
from gpudist.core.values import RANGES
from gpudist.engines.base import Batch
from gpudist.preprocessing.normalize import windows_at_a_time
from gpudist.runtime.job import Job
from gpudist.subsequences.matches import BestMatches
from gpudist.subsequences.sieve import Sieve
from gpudist.subsequences.windows import Windows, without_gaps

_FIRST_STRETCH = 2**14  # of windows; a short one gives the next a cutoff
_LONGEST_CPU_STRETCH, _LONGEST_GPU_STRETCH = 2**18, 2**22  # bound the memory of the windows' bounds
_MOST_SIEVED_POINTS = 2**30  # of all the windows in a stretch, which is sieved with one cutoff
_FIRST_WAVE = 128  # windows; the lowest bounds go first, and their distances may rule out the rest
_MANY_SURVIVORS = 0.02  # a share of windows that takes longer to normalise than all take to test for flatness
_LEAST_CELLS_PER_POINT = 4  # in a narrower window, the envelope bound costs as much as the distance


class Stretch(NamedTuple):
    """Consecutive windows."""

    scan: "WindowScan"
    first: int
    pairs: int

    def visit(self) -> None:
        self.scan.visit(self)


class WindowScan:
    """Skips a window only when a bound is strictly beyond the cutoff, so ties are all seen."""

    def __init__(self, job: Job, index: int, best: BestMatches, *, normalize: bool, has_gaps: bool) -> None:
        """Looks for series `index` of `job.x`."""
        query = job.x.part(slice(index, index + 1))
        self._job, self._index, self._series, self._normalize = job, index, job.y, normalize
        self._sieve = Sieve(job, query) if normalize and job.traced.sums_squares else None
        self.length = length = query.longest
        self._query, self._has_gaps, self.saw_a_window = job.load(query), has_gaps, False
        self._prunes = job.traced.is_monotone and not job.may_overflow
        cells = job.spec.window.cells(length, length)
        self._has_envelope = has_envelope_bound(job.traced) and cells >= _LEAST_CELLS_PER_POINT * length
        budget = job.engine.budget(job.spec)
        self._most_distances = max(budget.grain, int(budget.most_work / (cells * job.spec.rule.operations)))
        self._useful_copies = 2 * best.k * length  # of one window: k matches cannot overlap that many
        self.best = best

    def stretches(self) -> Iterator[Stretch]:
        first, size, windows = 0, _FIRST_STRETCH, len(self._series.values) - self.length + 1
        on_cpu = min(_LONGEST_CPU_STRETCH, _MOST_SIEVED_POINTS // self.length)
        longest = (on_cpu if self._job.engine.xp is np else _LONGEST_GPU_STRETCH) // self._series.channels
        longest = max(longest, self.length)
        while first < windows:
            size = min(size, longest, windows - first)
            yield Stretch(self, first, size)
            first, size = first + size, 2 * size

    def visit(self, stretch: Stretch) -> None:
        job, xp = self._job, self._job.engine.xp
        values = move(self._series.values[stretch.first : stretch.first + stretch.pairs + self.length - 1], xp)
        values, starts = without_gaps(values, self.length) if self._has_gaps else (values, None)
        if starts is not None and not len(starts):
            return
        self.saw_a_window, windows = True, Windows(job, values, self.length, normalize=self._normalize)
        most = self._most_distances
        most = min(most, windows_at_a_time(values, self.length)) if windows.are_copied else most

        bounds = self._sieve.bounds(values, self.best.cutoff) if self._sieve else xp.zeros(stretch.pairs)
        starts = xp.nonzero(bounds <= self._limit())[0] if starts is None else starts[bounds[starts] <= self._limit()]
        if len(starts) > max(self._useful_copies, stretch.pairs * _MANY_SURVIVORS) and self._normalize:
            starts = self._without_spare_flats(values, starts)
        if self._sieve:
            starts = starts[xp.argsort(bounds[starts])]
        wave = min(most, _FIRST_WAVE)
        while len(starts) and float(bounds[starts[0]]) <= self._limit() and not job.engine.stopping:
            self._compare(windows.take(starts[:wave]), starts[:wave] + stretch.first)
            starts, wave = starts[wave:], min(most, 4 * wave)

    def _without_spare_flats(self, values: Array, starts: Array) -> Array:
        """Flat windows all tie, so no bound parts them, but only the first ones can be matches."""
        xp = self._job.engine.xp
        changes, values = xp.zeros(len(values), np.int64), ieee.unflushed(values)
        changes[1:] = (values[1:] != values[:-1]).any(axis=1).cumsum()
        flat = changes[starts + (self.length - 1)] == changes[starts]
        return starts[~flat | (flat.cumsum() <= self._useful_copies)]

    def _limit(self) -> float:
        return self._sieve.limit(self.best.cutoff) if self._sieve else math.inf

    def _compare(self, windows: Batch, starts: Array) -> None:
        job, xp, cutoffs = self._job, self._job.engine.xp, None
        if self._prunes and (cutoff := self.best.cutoff) < math.inf:
            cutoffs = xp.full((1, 1), job.dtype.type(min(cutoff, RANGES[job.dtype].largest)))
            if self._has_envelope:
                bounds = envelope_bounds(job.engine, job.traced, job.spec.window, self._query, windows)
                (alive,) = xp.nonzero(bounds[0] <= cutoffs[0])
                windows, starts = windows.take(alive), starts[alive]
        if not windows.size:
            return
        distances = job.engine.cross(job.spec, self._query, windows, cutoffs)
        job.refuse_overflow(distances, lambda: np.array([self._index]), lambda: np.zeros(windows.size, int))
        self.best.offer(to_host(distances[0]), to_host(starts))
