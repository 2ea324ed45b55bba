"""A search's kernels for arrays in a GPU's memory."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gpudist.core.arrays import Array
from gpudist.engines.batch import Batch
from gpudist.engines.checks import Kernel, WrongResultError
from gpudist.engines.cpu.searching import HostSearchKernels
from gpudist.engines.cuda.costs import ceil_div
from gpudist.engines.cuda.launch import launch
from gpudist.engines.cuda.search_trials import Trials
from gpudist.engines.cuda.selection import DeviceNearest
from gpudist.engines.cuda.source import THREADS, Variant
from gpudist.engines.gpu import GpuEngine
from gpudist.engines.searching import Cutoffs, Nearest, Overheads, Pairs, Scores, SearchKernels, Spans, ranged_lengths


class DeviceSearchKernels(SearchKernels):
    # Estimates for a card with a terabyte a second of memory. Each stage has a wait and about a dozen launches.
    overheads = Overheads(
        stage=1e-3,
        pair=5e-11,
        listed_pair=1e-10,
        listed_byte=1e-12,
        prepared_value=2e-11,
        listed_slowdown=1.3,
        are_low=False,
    )

    def __init__(self, engine: GpuEngine, *, is_on_trial: bool = False) -> None:
        self._engine, self._xp, self._is_on_trial = engine, engine.xp, is_on_trial

    def nearest(self, queries: int, k: int, dtype: np.dtype, cutoff: float | np.ndarray = np.inf) -> Nearest:
        return DeviceNearest(self._engine, k, np.full(queries, cutoff, dtype), self._spread)

    def ranges(self, series: Batch, width: int, spans: Spans | int, *, with_points: bool = False) -> Batch:
        xp, values, (shortest, count) = self._xp, series.values, ranged_lengths(series, spans)
        if isinstance(spans, int):
            tables, groups, run = [None] * 3, count, spans
        else:
            all_three = xp.asarray(np.concatenate([*spans, _groups(spans)]).astype(np.int32))
            tables, run = [all_three[:count], all_three[count : 2 * count], all_three[2 * count :]], 0
            groups = len(all_three) - 2 * count - 1
        places = xp.empty(series.size, np.int64), xp.empty(series.size, np.int32)
        out = Batch(xp.empty((series.size * count, (2 + with_points) * width), values.dtype), *places, shortest, count)
        source = *series[:3], np.int64(series.size), np.int32(values.shape[1]), np.int32(width)
        arguments = *source, *tables, *np.array([groups, run, count, with_points], np.int32), *out[:3]
        self._launch("ranges", values, ceil_div(series.size * groups * width, THREADS), *arguments)
        return out

    def exclude(self, tile: Array, columns: Array) -> None:
        self._launch("spread", tile, len(tile), *_arguments(Scores(tile)), *_arguments(Scores(tile))[:3], columns)

    def leaders(self, scores: Scores, cutoffs: Array, count: int) -> Pairs:
        pairs = Pairs.empty(scores.height * count, scores.height, self._xp)
        arguments = *_arguments(scores), cutoffs, _is_double(cutoffs), np.int32(count), *pairs
        self._launch("leaders", cutoffs, scores.height, *arguments)
        return pairs

    def survivors(self, scores: Scores, cutoffs: Cutoffs) -> Scores:
        xp, total = self._xp, self._xp.asarray(np.zeros(1, np.int32))
        inputs = *_arguments(scores), *cutoffs, _is_double(cutoffs.rows), total
        segments = xp.empty((scores.height, 2), np.int32)
        self._launch("survivors", cutoffs.rows, scores.height, *inputs, None, None, segments, None)
        size = int(total.get()[0])
        pairs, values = Pairs.empty(size, 0, xp)._replace(segments=segments), xp.empty(size, scores.values.dtype)
        if size:
            self._launch("survivors", cutoffs.rows, scores.height, *inputs, *pairs, values)
        return Scores(values, pairs)

    def gather(self, pairs: Pairs, x: Batch, y: Batch) -> tuple[Batch, Batch]:
        starts, lengths = (self._xp.empty((2, pairs.size), dtype) for dtype in (np.int64, np.int32))
        arguments = *pairs[:2], np.int64(pairs.size), *x[1:3], *y[1:3], starts, lengths
        self._launch("gather", x.values, ceil_div(pairs.size, THREADS), *arguments)
        return x._replace(starts=starts[0], lengths=lengths[0]), y._replace(starts=starts[1], lengths=lengths[1])

    def _spread(self, scores: Scores, width: int) -> Array:
        tile = self._xp.empty((scores.height, width), scores.values.dtype)
        self._launch("spread", tile, len(tile), *_arguments(scores, width), *_arguments(Scores(tile))[:3], None)
        return tile

    def _launch(self, name: str, floats: Array, blocks: int, *arguments: Any) -> None:
        """A new kernel first has its trial, in the dtype of `floats`."""
        which = Variant(name, floats.itemsize if name == "ranges" else 8)  # the others take floats of either width
        checker, kernel = self._engine.checker, Kernel(name, which, launch)
        if checker.is_new(kernel) and not self._is_on_trial:
            dtype, on_trial = floats.dtype, DeviceSearchKernels(self._engine, is_on_trial=True)
            found = Trials(on_trial, self._xp, dtype).of(name)()
            checker.submit(kernel, _same, found, Trials(HostSearchKernels(), np, dtype).of(name))
        checker.run(kernel, which, blocks, *arguments)


def _same(found: list[np.ndarray], on_cpu: Callable[[], list[np.ndarray]]) -> bool:
    for own, expected in zip(found, on_cpu(), strict=True):
        if not np.array_equal(own, expected, equal_nan=True):
            raise WrongResultError("one result of a trial", "another")
    return True


def _arguments(scores: Scores, width: int = 0) -> tuple[Any, ...]:
    """The values of `SCORES` in scores.cuh. A list does not know its tile's `width`."""
    values, *steps = scores.flat()
    where = (np.int32(width), *scores.pairs[1:]) if scores.pairs else (np.int32(scores.values.shape[1]), None, None)
    return values, *np.array(steps, np.int64), _is_double(values), *where


def _is_double(values: Array) -> np.int32:
    return np.int32(values.itemsize == 8)


def _groups(spans: Spans) -> list[int]:
    """Where each of the groups of ranges.cu starts, and where the last ends."""
    after, starts = np.searchsorted(spans.first, spans.last, side="right").tolist(), [0]
    while starts[-1] < len(after):
        starts.append(after[starts[-1]])
    return starts
