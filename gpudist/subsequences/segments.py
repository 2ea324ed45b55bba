"""LB_PAA of windows: the means of a few segments, against the means of the other window's envelope there."""

import math
from functools import lru_cache

import numpy as np

from gpudist.bounds.envelope import batch_of, reach
from gpudist.core import ieee
from gpudist.core.arrays import Array
from gpudist.core.values import FLOAT32
from gpudist.core.window import LOCKSTEP
from gpudist.engines.base import Batch, TableSpec
from gpudist.measures import Traced
from gpudist.rules.excess import outside
from gpudist.rules.terms import Point, Term, maximum, parameter, sqrt, square
from gpudist.rules.tracer import trace_lockstep
from gpudist.runtime.job import Job

_PAIRS_IN_CACHE = 2**18  # the two sides of a whole tile would each be in fresh memory, which is slow
_SEGMENTS_OF_PAIRS = (
    24  # on random walks, twice as many halve the survivors, and half as many save less than that costs
)


def segments(length: int, least: int) -> tuple[int, np.ndarray]:
    """The width, a power of two, and the starts of about `least` or up to twice as many. They hold neither end."""
    width = 1 << (max(1, length // least).bit_length() - 1)
    return width, np.arange(1 + (length - 2) % width // 2, length - width, width)


def segment_means(windows: Array, least: int) -> Array:
    """(count, segments, features), from (count, length, features) of float64."""
    count, length, features = windows.shape
    width, offsets = segments(length, least)
    inside = windows[:, offsets[0] : offsets[-1] + width] if len(offsets) else windows[:, :0]
    return inside.reshape(count, len(offsets), width, features).sum(axis=2) / width


class SegmentBounds:
    """For pairs of windows under a measure that `sums_squares`, with the envelope on each side in turn."""

    def __init__(self, job: Job, *, normalize: bool) -> None:
        self._job, self._length, self._channels = job, job.x.longest, job.x.channels
        self._dtype = FLOAT32 if normalize else job.dtype  # float32 could not tell values apart at a large offset
        own, working, values = np.finfo(self._dtype), np.finfo(job.dtype), self._length * self._channels
        # The error of a term of a summary, as a share of the greatest value, then the norm of all such errors.
        error = 2 * float(own.eps) + self._length * float(np.finfo(np.float64).eps)
        slack = math.sqrt(values) * (error * job.greatest + 2 * math.sqrt(own.tiny))
        roundings = 2 * values * float(working.eps) + 4 * _SEGMENTS_OF_PAIRS * self._channels * float(own.eps)
        self._specs = _specs(job.traced, self._dtype, math.exp(-roundings), slack)

    def summaries(self, windows: Batch) -> Array:
        """(count, terms, 3). For each channel of each end and segment: its mean, and the two of the envelope."""
        job, xp, length, count = self._job, self._job.engine.xp, self._length, windows.size
        envelopes = job.engine.search_kernels().ranges(windows, self._channels, reach(job.spec.window, *[length] * 4))
        points = windows.values.take(windows.starts[:, None] + xp.arange(length), axis=0)
        parts = [ieee.cast(part, np.float64).reshape(count, length, -1) for part in (points, envelopes.values)]
        means = xp.concatenate([segment_means(part, _SEGMENTS_OF_PAIRS) for part in parts], axis=2)
        means *= math.sqrt(segments(length, _SEGMENTS_OF_PAIRS)[0])  # so that a term counts for each of its points
        ends = xp.concatenate([parts[0][:, :: max(1, length - 1)]] * 3, axis=2)  # which every path matches
        terms = xp.concatenate([ends, means], axis=1).reshape(count, -1, 3, self._channels).transpose(0, 1, 3, 2)
        return ieee.cast(xp.ascontiguousarray(terms).reshape(count, -1, 3), self._dtype)

    def between(self, x: Array, y: Array) -> Array:
        """The bounds of a tile, from the summaries of its rows and its columns."""
        engine, rows = self._job.engine, batch_of(x)
        tile, columns = engine.xp.empty((len(x), len(y)), self._dtype), batch_of(y)
        height = max(1, _PAIRS_IN_CACHE // len(y)) if engine.xp is np else len(x)
        for strip in (slice(first, first + height) for first in range(0, len(x), height)):
            engine.xp.maximum(*(engine.cross(spec, rows.take(strip), columns) for spec in self._specs), out=tile[strip])
        return tile


@lru_cache(maxsize=64)
def _specs(traced: Traced, dtype: np.dtype, share: float, slack: float) -> list[TableSpec]:
    """The root of a sum is a norm, so rounding the terms moves it by no more than the norm of their errors."""

    def finish(value: Term) -> Term:
        return traced.recurrence.finish(
            square(maximum(sqrt(value) * parameter(share) - parameter(slack), 0)), value, value
        )

    def y_outside(x: Point, y: Point, so_far: Term) -> Term:
        return so_far + square(outside(y[0], x[1], x[2]))

    steps = y_outside, lambda x, y, so_far: y_outside(y, x, so_far)
    return [TableSpec(*trace_lockstep(step, 3, 3, dtype, finish=finish), LOCKSTEP) for step in steps]
