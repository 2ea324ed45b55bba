"""How `search` goes through a long series: sliding bounds first, and the cascade for the windows that remain."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpudist.core import ieee
from gpudist.core.arrays import Array, module_of, move, to_host
from gpudist.engines.base import work_of
from gpudist.engines.searching import Goal, Scores
from gpudist.neighbours.cascade import Cascade, Side
from gpudist.neighbours.shortlist import Places
from gpudist.subsequences.matches import BestMatches
from gpudist.subsequences.sieve import Sieve
from gpudist.subsequences.windows import Windows, without_gaps

_MOST_SIEVED_POINTS = 2**30  # of all the windows in a stretch on the CPU, which is sieved with one cutoff
_MANY_SURVIVORS = 0.02  # a share of windows that takes longer to normalise than all take to test for flatness


class Pace(NamedTuple):
    """The windows of a stretch are sieved together. Those that remain are compared in waves, lowest bounds first."""

    first_stretch: int  # a short one gives the next a cutoff
    longest_stretch: int  # bounds the memory of the windows' bounds
    first_wave: int  # its distances may rule out the rest
    wave_growth: int
    most_formed: int  # values of a wave's windows


ON_CPU = Pace(2**14, 2**18, 128, 8, 2**17)
ON_GPU = Pace(2**22, 2**22, 2**12, 16, 2**26)  # every wave waits for the card


class Stretch(NamedTuple):
    """Consecutive windows."""

    scan: "WindowScan"
    first: int
    pairs: int

    def visit(self) -> None:
        self.scan.visit(self)


class _Offers(Goal):
    """Hands the distances of one wave to the best matches, on the host."""

    k = 0  # the sieve has put the lowest bounds first already

    def __init__(self, best: BestMatches, cutoffs: Array, starts: np.ndarray) -> None:
        self._best, self.cutoffs, self._starts = best, cutoffs, starts

    def offer(self, queries: slice, candidates: Array, distances: Scores, *, by_column: bool = False) -> None:
        starts = self._starts[to_host(distances.pairs.columns)] if distances.pairs else self._starts
        self._best.offer(to_host(distances.values).ravel(), starts)


class WindowScan:
    """Skips a window only when a bound is strictly beyond the cutoff, so ties are all seen."""

    def __init__(self, cascade: Cascade, index: int, best: BestMatches, *, normalize: bool, has_gaps: bool) -> None:
        """Looks for series `index` of the job's `x`, in its `y`."""
        job, query = cascade.job, cascade.job.x.part(slice(index, index + 1))
        self._job, self._cascade, self._best, self._normalize, self._has_gaps = job, cascade, best, normalize, has_gaps
        self._query = Side(job.load(query), Places(slice(0, 1), np.array([index])))
        self._sieve = Sieve(job, query) if normalize and job.traced.sums_squares else None
        self.length, self.saw_a_window = query.longest, False
        self._pace, budget = ON_CPU if job.engine.xp is np else ON_GPU, job.engine.budget(job.spec)
        self._largest_wave = max(budget.grain, int(budget.most_work / work_of(job.spec, self.length, self.length)))
        self._most_formed = max(1, min(self._pace.most_formed, budget.most_values) // query.values.size)

    def stretches(self) -> Iterator[Stretch]:
        series, (size, longest, *_) = self._job.y, self._pace
        longest = min(longest, _MOST_SIEVED_POINTS // self.length) if self._job.engine.xp is np else longest
        first, longest = 0, max(longest // series.channels, self.length)
        while remaining := len(series.values) - self.length + 1 - first:
            size = min(size, longest, remaining)
            yield Stretch(self, first, size)
            first, size = first + size, 2 * size

    def visit(self, stretch: Stretch) -> None:
        job, xp = self._job, self._job.engine.xp
        values = move(job.y.values[stretch.first : stretch.first + stretch.pairs + self.length - 1], xp)
        values, whole = without_gaps(values, self.length) if self._has_gaps else (values, None)
        if whole is not None and not len(whole):
            return
        self.saw_a_window, windows = True, Windows(job, values, self.length, normalize=self._normalize)
        starts, bounds = self._candidates(values, whole)
        most = min(self._largest_wave, self._most_formed) if windows.are_copied else self._largest_wave
        # With a cutoff, and no order among the windows, a small wave would gain nothing.
        size = most if bounds is None and self._best.cutoff < math.inf else min(most, self._pace.first_wave)
        first = 0
        while first < len(starts) and not job.engine.stopping:
            wave = starts[first : first + size]
            if self._sieve and bounds is not None:
                limit = self._sieve.limit(self._best.cutoff)
                if not len(wave := wave[: np.searchsorted(to_host(bounds[first : first + size]), limit, "right")]):
                    return
            self._compare(windows, wave, to_host(wave) + stretch.first)
            first, size = first + size, min(most, self._pace.wave_growth * size)

    def _candidates(self, values: Array, whole: Array | None) -> tuple[Array, Array | None]:
        """The starts of the windows that may be matches, in order of their bounds if they have any, and those bounds.

        `whole` has the starts of those without a gap, unless that is all of them.
        """
        xp, count, bounds = module_of(values), len(values) - self.length + 1, None
        if self._sieve:
            bounds, limit = self._sieve.bounds(values, self._best.cutoff), self._sieve.limit(self._best.cutoff)
            starts = xp.nonzero(bounds <= limit)[0] if whole is None else whole[bounds[whole] <= limit]
        else:
            starts = xp.arange(count) if whole is None else whole
        useful_copies = 2 * self._best.k * self.length  # of one window: k matches cannot overlap that many
        if self._normalize and len(starts) > max(useful_copies, count * _MANY_SURVIVORS):
            # Flat windows all tie, so no bound parts them, but only the first ones can be matches.
            is_flat = _are_flat(values, starts, self.length)
            starts = starts[~is_flat | (is_flat.cumsum() <= useful_copies)]
        if bounds is None:
            return starts, None
        order = xp.argsort(bounds := bounds[starts])
        return starts[order], bounds[order]

    def _compare(self, windows: Windows, wave: Array, starts: np.ndarray) -> None:
        """`wave` has the starts in the stretch, and `starts` those in the series."""
        goal = _Offers(self._best, self._job.engine.xp.asarray(np.full(1, self._best.cutoff, self._job.dtype)), starts)
        self._cascade.visit(goal, self._query, Side(windows.take(wave), Places(slice(0), starts)))


def _are_flat(values: Array, starts: Array, length: int) -> Array:
    changes, values = module_of(values).zeros(len(values), np.int64), ieee.unflushed(values)
    changes[1:] = (values[1:] != values[:-1]).any(axis=1).cumsum()
    return changes[length - 1 :][starts] == changes[starts]
