"""Bounds the DTW of normalised windows from sliding sums, so that most windows are never normalised."""

import math

import numpy as np

from gpudist.bounds.envelope import envelope, reach
from gpudist.core import ieee
from gpudist.core.arrays import Array, frozen, module_of, on_gpu, to_host
from gpudist.core.collection import Collection
from gpudist.runtime.job import Job
from gpudist.subsequences import sieve_kernels as sieve

_SEGMENTS = 16  # each costs every window the same, and spares fewer of them from the next step


class Sieve:
    """For the squared cost. Its bounds are on the summed squares, and each channel adds its own."""

    def __init__(self, job: Job, series: Collection) -> None:
        query = to_host(series.values).astype(np.float64)
        spans = reach(job.spec.window, *[len(query)] * 4)
        self._channels = [_prepared(channel, *spans) for channel in query.T]
        self._stop = job.engine.stop_flag
        self._rooted = job.traced.rule.finish.reads("sqrt")
        # What rounding can do to a window's scores, and to the sums of its bound and its distance.
        self._slack = 2 * math.sqrt(query.size) * sieve.SCORE_ERROR
        roundings = 4 * len(query) + query.shape[1]
        self._growth = math.exp(roundings * float(np.finfo(job.dtype).eps) + sieve.SCORE_ERROR)

    def limit(self, cutoff: float) -> float:
        """The bound above which a window's distance, as computed, is above the cutoff."""
        root = (cutoff if self._rooted else math.sqrt(max(cutoff, 0))) * self._growth + self._slack
        return root * root

    def bounds(self, values: Array, cutoff: float) -> Array:
        """Of every window in (points, channels)."""
        xp = module_of(values)
        totals = xp.zeros(len(values) - len(self._channels[0].points) + 1)
        for channel, query in enumerate(self._channels):
            points = xp.ascontiguousarray(ieee.cast(values[:, channel], np.float64))
            if on_gpu(values):
                totals += _coarse_bounds(query, points)
            else:
                sieve.add_bounds(query, frozen(points), self.limit(cutoff), totals, self._stop)
        return totals


def _prepared(points: np.ndarray, first: np.ndarray, last: np.ndarray) -> sieve.Query:
    def sides(series: np.ndarray) -> list[np.ndarray]:
        return [side.flatten() for side in envelope(series[None, :, None], first, last)]

    length, (low, high) = len(points), sides(points)
    width = 1 << (max(1, length // _SEGMENTS).bit_length() - 1)
    offsets = np.arange(1 + (length - 2) % width // 2, length - width, width)
    means = (side[offsets[:, None] + np.arange(width)].mean(axis=1) for side in (low, high))
    radius = int((last - np.arange(length)).max())
    return sieve.Query(points.copy(), low, high, sides(low)[1], sides(high)[0], radius, width, offsets, *means)


def _coarse_bounds(query: sieve.Query, values: Array) -> Array:
    """The first step of the CPU's cascade, on whole arrays."""
    xp, length = module_of(values), len(query.points)
    centred = values - values[len(values) // 2]
    sums = _sliding_sums(centred, length)
    spreads, trusted = sieve.scaled_variance(sums, _sliding_sums(centred * centred, length), length)
    means, scales = sums / length, xp.sqrt(length / spreads)

    def excess(series: Array, offset: int, low: float, high: float) -> Array:
        scores = (series[offset : offset + len(means)] - means) * scales
        return xp.square(scores - scores.clip(low, high))

    averages = _sliding_sums(centred, query.width) / query.width
    segments = zip(query.offsets.tolist(), query.segment_low, query.segment_high, strict=True)
    ends = sum(excess(centred, end, query.points[end], query.points[end]) for end in {0, length - 1})
    return xp.where(trusted, ends + query.width * sum(excess(averages, *segment) for segment in segments), 0.0)


def _sliding_sums(values: Array, width: int) -> Array:
    if width == 1:
        return values
    half = width // 2
    halves = _sliding_sums(values, half)
    doubled = halves[:-half] + halves[half:]
    return doubled[:-1] + values[width - 1 :] if width % 2 else doubled
