"""Runs gradients.cu: a launch for each wave of blocks, down the tables and back."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from gpudist.core import ieee
from gpudist.engines.base import Batch, Gradients, GradientSpec
from gpudist.engines.card import WARP
from gpudist.engines.cpu.kernels.blocks import Blocks, blocks_of
from gpudist.engines.cuda.launch import launcher
from gpudist.engines.cuda.source import Formulas, Variant, by_value
from gpudist.engines.gpu import GpuEngine
from gpudist.rules.expressions import Expression
from gpudist.rules.gradient import CHUNK, GradientRule

LEAST_SIDE = 2 * WARP  # with two rows for each thread, a fifth of the steps are ramps; with one, half are
RECORDS_PER_SQUARED_THREAD = 5  # a block takes at most 5 * THREADS steps
THREADS_PER_MULTIPROCESSOR = 512  # that have room for their records; most blocks are not reached, and end at once
WORK_BETWEEN_WAITS = 1e11  # some milliseconds, so that the host stays ahead of the card and Ctrl-C is still prompt


def blocks_for(spec: GradientSpec, shapes: np.ndarray) -> Blocks:
    return blocks_of(spec.window, shapes, spec.parameters.itemsize, LEAST_SIDE)


def threads_for(blocks: Blocks) -> int:
    return max(WARP, blocks.side // 2)


def _formulas(rule: GradientRule) -> Formulas:
    return tuple((name, formula) for name, formula in rule._asdict().items() if isinstance(formula, Expression))


def variant(rule: GradientRule, itemsize: int, threads: int, *, backward: bool) -> Variant:
    settings = ("THREADS", threads), ("BACKWARD", backward), ("X_INTERLEAVED", False), ("Y_INTERLEAVED", False)
    chunk = "CHUNK", CHUNK if rule.carry else 0
    return Variant("gradients", itemsize, rule.table, (*settings, chunk), _formulas(rule))


def gradients(
    engine: GpuEngine, threads: int, spare_bytes: int, spec: GradientSpec, shapes: np.ndarray, x: Batch, y: Batch
) -> Gradients:
    xp, dtype, blocks = engine.xp, spec.parameters.dtype, blocks_for(spec, shapes)
    x_values, y_values = (xp.ascontiguousarray(side.values.T) for side in (x, y))
    x_sums = xp.zeros(x_values.shape, dtype)
    y_sums = x_sums if spec.rule.reads_costs else xp.zeros(y_values.shape, dtype)
    distances, (by_diagonal, by_line) = xp.empty(len(shapes), dtype), xp.zeros((2, blocks.diagonals), dtype)
    waves, record_values = list(pairwise(blocks.waves)), 4 * RECORDS_PER_SQUARED_THREAD * threads**2
    resident = engine.card.multiprocessors * THREADS_PER_MULTIPROCESSOR // threads + 1
    slots = max(1, min(int(np.diff(blocks.waves).max()), resident, spare_bytes // (record_values * dtype.itemsize)))
    tables, places, lo, hi = _uploaded(xp, blocks.tables, blocks.places, blocks.lo, blocks.hi)
    arguments = (
        *(x_values, x.starts, np.int64(len(x.values)), y_values, y.starts, np.int64(len(y.values))),
        *(by_value(spec.rule.table, spec.parameters, _formulas(spec.rule)), np.int32(blocks.side)),
        *(places, tables, lo, hi),
        xp.full(2 * blocks.diagonals, np.inf, dtype),
        xp.empty(len(blocks.places) * 2 * (2 * blocks.side + 1), dtype),
        *(by_diagonal, by_line, xp.empty(slots * record_values, dtype), distances, x_sums, y_sums),
    )

    def launches() -> Iterator[float]:
        queued, most_queued = 0, WORK_BETWEEN_WAITS / (blocks.side**2 * spec.rule.table.operations)
        for backward in False, True:
            launch = launcher(variant(spec.rule, dtype.itemsize, threads, backward=backward), xp)
            for first, end in reversed(waves) if backward else waves:
                if count := int(end - first):
                    launch(min(count, slots) if backward else count, *arguments, first, end)
                if (queued := queued + count) > most_queued:
                    yield queued / len(blocks.places) / 2
                    queued = 0

    engine.pace(launches(), reported_pairs=0)
    y_sums = y_sums if spec.rule.reads_costs else ieee.subtract(dtype.type(0), y_sums)
    return Gradients(distances, xp.ascontiguousarray(x_sums.T), xp.ascontiguousarray(y_sums.T))


def _uploaded(xp: Any, tables: np.ndarray, *narrow: np.ndarray) -> list[Any]:
    """Flat copies of one array of int64 and several of int32, by one upload."""
    parts = [tables.ravel().view(np.int32), *(array.ravel() for array in narrow)]
    ends = list(accumulate(map(len, parts), initial=0))
    words = xp.asarray(np.concatenate([*parts, np.zeros(ends[-1] % 2, np.int32)]).view(np.int64))
    return [words[: tables.size], *(words.view(np.int32)[start:stop] for start, stop in pairwise(ends[1:]))]
