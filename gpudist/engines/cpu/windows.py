"""Runs the CPU's kernels on the windows of a long series. `gpudist.engines.windows` says what they do."""

import numpy as np

from gpudist.core.jit import call
from gpudist.core.values import FLOAT64
from gpudist.engines.cpu.codegen.machine import this_machine
from gpudist.engines.cpu.codegen.simd import compiled
from gpudist.engines.cpu.kernels import scores, sliding
from gpudist.engines.cpu.kernels.ranges import ranges
from gpudist.engines.sliding import SlidingQuery

_BLOCK = 1024  # windows whose sums stay in the nearest caches


def standard_scores(values: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    assert starts.dtype == np.int64
    out, scratch = (
        np.empty((len(starts), length, values.shape[1])),
        np.zeros(2 * (length + this_machine().lanes(FLOAT64))),
    )
    kernel = compiled(scores.standard_scores, FLOAT64, strided=values.shape[1] > 1)
    call(kernel, (values, values.shape[1], starts, len(starts), length, scratch, out))
    return out


def add_sliding_bounds(
    query: SlidingQuery, points: np.ndarray, limit: float, totals: np.ndarray, stop: np.ndarray
) -> None:
    block = min(len(totals), max(_BLOCK, 4 * len(query.points)))
    steps, address = np.arange(block + len(query.points)), compiled(ranges, FLOAT64, in_runs=False, with_points=False)
    spans, places = (np.maximum(steps - query.radius, 0), steps + query.radius), (steps[:1], np.empty(2, np.int32))
    envelopes = sliding.Envelopes(address, *spans, *places, *np.empty((2, 2 * len(steps))))
    sliding.add_bounds(query, envelopes, block, points, limit, totals, stop)
