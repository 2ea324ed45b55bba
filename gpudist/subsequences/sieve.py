"""Bounds the DTW of normalised windows from sliding sums, so that most windows are never normalised."""

import math

import numpy as np

from gpudist.bounds.envelope import envelope, reach
from gpudist.core.arrays import Array, module_of, to_host
from gpudist.core.collection import Collection
from gpudist.engines.base import Engine
from gpudist.engines.choice import choose_engine
from gpudist.engines.searching import Spans
from gpudist.engines.sliding import SCORE_ERROR, SlidingQuery
from gpudist.engines.windows import add_sliding_bounds
from gpudist.runtime.job import Job
from gpudist.subsequences.segments import segment_means, segments

_SEGMENTS = 16  # each costs every window the same, and spares fewer of them from the next step


class Sieve:
    """For the squared cost. Its bounds are on the summed squares, and each channel adds its own."""

    def __init__(self, job: Job, series: Collection) -> None:
        query = to_host(series.values).astype(np.float64)
        spans = reach(job.spec.window, *[len(query)] * 4)
        on_cpu = choose_engine("cpu", 1, job.demand)  # a GPU would take a dozen launches for so few points
        self._channels = [_prepared(on_cpu, channel, spans) for channel in query.T]
        self._stop = job.engine.stop_flag
        self._rooted = job.traced.rule.finish.reads("sqrt")
        # What rounding can do to a window's scores, and to the sums of its bound and its distance.
        self._slack = 2 * math.sqrt(query.size) * SCORE_ERROR
        roundings = 4 * len(query) + query.shape[1]
        self._growth = math.exp(roundings * float(np.finfo(job.dtype).eps) + SCORE_ERROR)

    def limit(self, cutoff: float) -> float:
        """The bound above which a window's distance, as computed, is above the cutoff."""
        root = (cutoff if self._rooted else math.sqrt(max(cutoff, 0))) * self._growth + self._slack
        return root * root

    def bounds(self, values: Array, cutoff: float) -> Array:
        """Of every window in (points, channels)."""
        xp = module_of(values)
        totals = xp.zeros(len(values) - len(self._channels[0].points) + 1)
        for channel, query in enumerate(self._channels):
            add_sliding_bounds(query, values[:, channel], self.limit(cutoff), totals, self._stop)
        return totals


def _prepared(on_cpu: Engine, points: np.ndarray, spans: Spans) -> SlidingQuery:
    def sides(series: np.ndarray) -> list[np.ndarray]:
        return [side.flatten() for side in envelope(on_cpu, series[None, :, None], spans)]

    length, (low, high) = len(points), sides(points)
    width, offsets = segments(length, _SEGMENTS)
    means = (segment_means(side[None, :, None], _SEGMENTS).flatten() for side in (low, high))
    radius = int((spans.last - np.arange(length)).max())
    return SlidingQuery(points.copy(), low, high, sides(low)[1], sides(high)[0], radius, width, offsets, *means)
