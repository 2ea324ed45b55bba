"""Paths through matrices of costs. A block takes one matrix through patterns.py's sweep, and then walks back."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy import int64, uint32

from gpudist.core import spans
from gpudist.core.arrays import Array
from gpudist.engines.base import Batch, Paths, TableSpec
from gpudist.engines.gpu import GpuEngine
from gpudist.engines.numba_cuda.functions import finish_function
from gpudist.engines.numba_cuda.kernel import diagonals
from gpudist.engines.numba_cuda.launch import LAUNCH_SECONDS, LEAST_BLOCKS, Lend, SweepSize
from gpudist.engines.numba_cuda.library import cuda
from gpudist.engines.numba_cuda.patterns import pattern_slots, pattern_sweep
from gpudist.rules.rule import Rule
from gpudist.rules.steps import GAP, START

FIELDS = 5  # of a matrix: its n and m, and where its costs, its slots and the room for its path begin


def run(engine: GpuEngine, lent: Lend, spec: TableSpec, shapes: np.ndarray, costs: Array) -> Paths:
    xp, (n, m), count = engine.xp, shapes.T, len(shapes)
    sizes = np.stack([n * m, pattern_slots(spec.rule, n + m + 1), n + m], axis=1)
    places = np.concatenate([shapes, sizes.cumsum(axis=0) - sizes], axis=1)
    _, slots, room = sizes.sum(axis=0).tolist()
    inputs = [costs, xp.asarray(places), xp.asarray(_legs(spec.rule))]
    scratch = [xp.empty(slots, costs.dtype), xp.empty(len(costs), np.int8)]
    distances, offsets = xp.empty(count, costs.dtype), xp.zeros(count + 1, np.int64)
    cells = xp.full((room, 2), GAP, np.int32)

    x, y = (Batch(None, None, None, int(side.min()), int(side.max())) for side in (n, m))
    size = SweepSize(engine, spec, x, y, count)
    stride = max(1, int(LAUNCH_SECONDS / size.step_seconds(count)))
    with lent(inputs + scratch, [distances, offsets, cells]) as (arrays, stream):
        kernel = cost_paths_kernel(spec.rule, costs.dtype, spec.window.kind == spans.ITAKURA)
        start = kernel[max(count, LEAST_BLOCKS), size.threads, stream]

        def launches() -> Iterator[float]:
            for first in range(0, size.steps, stride):
                start(tuple(spec.parameters), tuple(spec.window), first, first + stride, *arrays)
                yield min(stride, size.steps - first) / size.steps

        engine.pace(launches(), reported_pairs=count if stride < size.steps else 0)
    return Paths(distances, cells[cells[:, 0] != GAP], xp.cumsum(offsets))


def _legs(rule: Rule) -> np.ndarray:
    """For each step, how far back each cell that it passes lies, and then the one that it comes from. Zeros follow."""
    legs = np.zeros((len(rule.steps), _most_legs(rule), 2), np.int64)
    for number, step in enumerate(rule.steps):
        legs[number, : len(step.through) + 1] = *step.through, step.offset
    return legs


def _most_legs(rule: Rule) -> int:
    return 1 + max(len(step.through) for step in rule.steps)


@cache
def cost_paths_kernel(rule: Rule, dtype: np.dtype, itakura: bool) -> Any:
    real, most_legs, finish = dtype.type, _most_legs(rule), finish_function(rule.finish, dtype)
    sweep, best_end, layout = pattern_sweep(rule, dtype, itakura)

    def cost_paths(
        p: Any,
        window: Any,
        first_step: int,
        end_step: int,
        costs: Array,
        places: Array,
        legs: Array,
        all_slots: Array,
        all_moves: Array,
        distances: Array,
        offsets: Array,
        cells: Array,
    ) -> None:
        """Sweeps the anti-diagonals first_step..end_step - 1. A path ends where its room does."""
        k = int64(cuda.blockIdx.x)
        if k >= len(distances):
            return
        n, m, start = places[FIELDS * k], places[FIELDS * k + 1], places[FIELDS * k + 2]
        slots, moves, steps = all_slots[places[FIELDS * k + 3] :], all_moves[start:], n + m - 1
        if first_step >= steps:
            return
        lowest, highest = diagonals(window[0], window[1], window[2], n, m)
        shape, slot_count = layout(n, m, lowest, highest)
        if first_step == 0:
            for slot in range(cuda.threadIdx.x, slot_count, cuda.blockDim.x):
                slots[uint32(slot)] = real(np.inf)
        cuda.syncthreads()
        sweep(slots, costs[start:], moves, p, window, shape, first_step, min(end_step, steps))
        if cuda.threadIdx.x > 0 or end_step < steps:
            return

        score, i, j = best_end(slots, p, shape)
        distances[k] = finish(score, real(n), real(m), p)
        if not score < real(np.inf):
            return
        end = places[FIELDS * k + 4] + n + m
        at = end - 1
        cells[2 * at], cells[2 * at + 1] = i, j
        while moves[i * m + j] != START:
            first_leg, row, column = int64(moves[i * m + j]) * most_legs, i, j
            for leg in range(first_leg, first_leg + most_legs):
                if legs[2 * leg] + legs[2 * leg + 1]:
                    at, i, j = at - 1, row - legs[2 * leg], column - legs[2 * leg + 1]
                    cells[2 * at], cells[2 * at + 1] = i, j
        offsets[k + 1] = end - at

    return cuda.jit(cost_paths)
