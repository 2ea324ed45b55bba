"""Runs the CPU's kernels on the windows of a long series. `gpudist.engines.windows` says what they do."""

import numpy as np

from gpudist.core.jit import call
from gpudist.core.values import FLOAT64
from gpudist.engines.cpu.codegen.machine import this_machine
from gpudist.engines.cpu.codegen.simd import compiled
from gpudist.engines.cpu.kernels import scores, sliding
from gpudist.engines.sliding import SlidingQuery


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
    sliding.add_bounds(query, points, limit, totals, stop)
