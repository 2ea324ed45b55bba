"""The kernel of `Engine.scan`: a thread takes one pair, column by column."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy import int32, int64

from gpudist.core.arrays import Array
from gpudist.engines.base import Batch, Scanned, TableSpec
from gpudist.engines.gpu import GpuEngine
from gpudist.engines.numba_cuda.functions import cell_function
from gpudist.engines.numba_cuda.launch import LAUNCH_SECONDS, LEAST_BLOCKS, ROUTINE_THREADS, WAIT_SECONDS, Lend
from gpudist.engines.numba_cuda.library import cuda
from gpudist.rules.rule import Rule


def run(
    engine: GpuEngine, lent: Lend, finds_starts: bool, spec: TableSpec, x: Batch, y: Batch, columns: Array
) -> Scanned:
    xp, pairs = engine.xp, x.size
    cells = columns.T.copy(order="C")  # so that neighbouring threads read neighbouring cells
    least = xp.asarray(np.full(pairs, np.inf, columns.dtype))
    ends, starts = xp.zeros(pairs, np.int32), xp.zeros(pairs, np.int32)
    cell_starts = xp.zeros(cells.size if finds_starts else 1, np.int32)
    column_seconds = x.longest * (WAIT_SECONDS + pairs * spec.rule.operations / engine.rate(spec))
    at_a_time, blocks = max(1, int(LAUNCH_SECONDS / column_seconds)), max(-(-pairs // ROUTINE_THREADS), LEAST_BLOCKS)

    with lent([*x[:3], *y[:3], cell_starts], [cells, least, ends, starts]) as (arrays, stream):
        start = scan_kernel(spec.rule, columns.dtype, finds_starts)[blocks, ROUTINE_THREADS, stream]

        def launches() -> Iterator[float]:
            for first in range(0, y.longest, at_a_time):
                end = min(first + at_a_time, y.longest)
                start(tuple(arrays[:3]), tuple(arrays[3:6]), tuple(spec.parameters), first, end, *arrays[6:])
                yield (end - first) / y.longest

        engine.pace(launches(), reported_pairs=0)
    return Scanned(least, ends, starts, xp.ascontiguousarray(cells.T))


@cache
def scan_kernel(rule: Rule, dtype: np.dtype, finds_starts: bool) -> Any:
    real, x_features, y_features = dtype.type, rule.x_features, rule.y_features
    cell, of_diag, of_up, of_left = (cell_function(rule, each, dtype) for each in (rule.cell, *rule.offers.values()))

    def scan(
        xs: Any,
        ys: Any,
        p: Any,
        first: int,
        end: int,
        cell_starts: Array,
        cells: Array,
        least: Array,
        ends: Array,
        starts: Array,
    ) -> None:
        """Moves `cells` through the columns first..end - 1. xs and ys are (values, starts, lengths)."""
        k, pairs = int64(cuda.blockIdx.x) * cuda.blockDim.x + cuda.threadIdx.x, len(least)
        if k >= pairs:
            return
        x, y = xs[0][xs[1][k] * x_features :], ys[0][ys[1][k] * y_features :]
        for j in range(first, min(end, ys[2][k])):
            diag, up, diag_start, up_start = real(0), real(0), int32(j), int32(j)
            for i in range(xs[2][k]):
                at, x_at, y_at = i * pairs + k, i * x_features, j * y_features
                left = cells[at]
                if finds_starts:
                    by_diag = of_diag(x, x_at, y, y_at, p, diag, up, left, y)
                    by_up = of_up(x, x_at, y, y_at, p, diag, up, left, y)
                    by_left = of_left(x, x_at, y, y_at, p, diag, up, left, y)
                    best, left_start = min(by_diag, by_up, by_left), cell_starts[at]
                    latest = max(diag_start * (by_diag <= best), up_start * (by_up <= best))
                    diag_start, up_start = left_start, int32(max(latest, left_start * (by_left <= best)))
                    cell_starts[at] = up_start
                diag, up = left, cell(x, x_at, y, y_at, p, diag, up, left, y)
                cells[at] = up
            if up < least[k]:
                least[k], ends[k], starts[k] = up, j, up_start if finds_starts else 0

    return cuda.jit(scan)
