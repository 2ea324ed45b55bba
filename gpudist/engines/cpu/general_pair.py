"""One pair on the general sweep, in code with a single lane, so that the series need no copies.

The table is swept a block of rows at a time. A path needs each block's moves, so where there are too many to keep, the
forward pass saves the state that each block starts from, and the walk back sweeps the blocks again, last to first.
Threads take a stripe of a block each, and stay behind the stripe above.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from gpudist.core import spans
from gpudist.core.arrays import frozen
from gpudist.core.jit import call
from gpudist.core.limits import MAX_REACH
from gpudist.engines.base import TableSpec, partial_progress
from gpudist.engines.cpu import long_pair
from gpudist.engines.cpu.codegen.machine import Machine, compiled_once, this_machine
from gpudist.engines.cpu.codegen.simd import Bytes, Function, Int32s, Reals, RealVectors, Writer, write_module
from gpudist.engines.cpu.codegen.values import Integer, Memory
from gpudist.engines.cpu.kernels import general, general_walks
from gpudist.engines.cpu.kernels.group import LANE_LIMITS, Group
from gpudist.engines.cpu.kernels.windows import WindowArguments, set_limits, window_arguments
from gpudist.engines.cpu.long_pair import Pipeline, Threads
from gpudist.rules.rule import Rule

BLOCK_CELLS = 2**25  # their moves take a byte each, and they take a small part of a second
_LIMITS_RECORD = LANE_LIMITS + 2
_LEAST_STRIPE = 24  # rows; with fewer, threads spend their time handing the row between them on
_SLOWDOWN_OF_ONE_LANE = 4  # beside the full lanes by which an engine measures work

Keeper = Callable[[Function, Memory, Integer, Integer], general.Keep]


class _OneLane(Machine):
    def lanes(self, dtype: np.dtype) -> int:
        return 1


@compiled_once
def compiled_for_one_lane(write: Writer, dtype: np.dtype, **settings: Hashable) -> int:
    machine = _OneLane(*astuple(this_machine()))
    return machine.load(write_module(write, machine, dtype, **settings), write.__name__)


def _sweep_rows(
    code: Function,
    p: Reals,
    x: RealVectors,
    y: RealVectors,
    n: Integer,
    m: Integer,
    window: WindowArguments,
    limits: Int32s,
    stored: RealVectors,
    stop: Bytes,
    scratch: RealVectors,
    out: RealVectors,
    top: Integer,
    bottom: Integer,
    kept: Bytes,
    stride: Integer,
    columns: general.Columns,
    *,
    rule: Rule,
    keeper: Keeper | None,
) -> None:
    """Sweeps part of rows top..bottom - 1, and gives the result of the best end that the scratch memory has seen."""
    lengths, no, yes = code.variables([n.to(code.integers), m.to(code.integers)]), code.integer(0), code.integer(1)
    limits_stride = window.varies_by_row.select(_LIMITS_RECORD, 0)
    group = Group(p, x, no, y, lengths, limits, limits_stride, no, scratch, kept, stride, out, yes, stop)
    keep = keeper(code, kept, stride, top) if keeper else None
    sweep = general.GeneralSweep(code, rule, group, keep, every_cell=keeper is general.cell_keeper, stored=stored)
    with code.when((top | columns.left) == 0):
        set_limits(code, window, lengths, limits)
    sweep.write(top, bottom, columns)
    out[0] = sweep.result()


class _End(NamedTuple):
    """Of several, the least is the best."""

    score: float
    i: int
    j: int
    distance: float


class _Kept(NamedTuple):
    """What a sweep keeps of each cell, and where."""

    keeper: Keeper | None = None
    array: np.ndarray = np.empty(0)
    stride: int = 0


class GeneralPair:
    """`stop[0]`, set by another thread, makes it return early with a meaningless result."""

    def __init__(self, spec: TableSpec, x: np.ndarray, y: np.ndarray, stop: np.ndarray, threads: Threads) -> None:
        (self._rule, parameters, window), n, m = spec, len(x), len(y)
        self._n, self._m, self._stop, self._report = n, m, stop, partial_progress.get()
        self._slab = general.slab_height(self._rule, this_machine())
        self._stored = np.full(m * sum(self._rule.rows_back), np.inf, x.dtype)  # all that a block starts from
        limits = np.empty((n if window.kind == spans.ITAKURA else 1) * _LIMITS_RECORD, np.int32)
        self._arguments = parameters, frozen(x), frozen(y), n, m, window_arguments(window), limits, self._stored, stop
        self._lowest, self._highest = window.diagonals(n, m)
        self._stride = min(m, self._highest - self._lowest)  # with it, i * stride + j differs for all cells inside
        is_shared = long_pair.repays_threads(self._rule, n * self._stride, self._stride)
        self._threads = threads if is_shared else threads._replace(workers=1)

    def distance(self) -> float:
        blocks = self._cut(range(self._n), self._threads.workers * BLOCK_CELLS // (self._stride + 1))
        return min(self._sweep(block, _Kept(), share=(len(blocks) > 1) / self._n) for block in blocks).distance

    def align(self) -> tuple[float, np.ndarray]:
        """The distance and the path, which is empty where the distance is infinite."""
        n, m, state, width = self._n, self._m, self._stored, self._stride + 1
        # With the root, the saved states take as much memory as one block's moves.
        blocks = self._cut(range(n), max(BLOCK_CELLS // width, math.isqrt(n * state.nbytes // width)))
        moves = _Kept(general.move_keeper, np.empty(len(blocks[0]) * self._stride + m, np.int8), self._stride)
        saved, ends, share = [], [], (len(blocks) > 1) / (2 * n)
        for block in blocks:
            saved.append(state.copy() if block is not blocks[-1] else state)
            ends.append(self._sweep(block, moves, share=share))
            if self._stop[0]:
                return math.inf, np.empty((0, 2), np.int32)
        _, i, j, distance = min(ends)
        path, cursor = np.empty((n + m, 2), np.int32), np.array([i, j, n + m], np.int64)
        walk = compiled_for_one_lane(general_walks.walk_rows, state.dtype, rule=self._rule)
        for block in reversed(blocks):
            start = saved.pop()
            if cursor[0] >= block.start and block is not blocks[-1]:
                state[:] = start
                self._sweep(block, moves, self._leading_to(cursor[0] - block.start, cursor[1]), share=share)
            if not self._stop[0]:
                call(walk, (moves.array, self._stride, block.start, path, cursor))
        return distance, path[cursor[2] :]

    def table(self) -> np.ndarray:
        cells = np.full((self._n, self._m), np.inf, self._stored.dtype)
        self._sweep(range(self._n), _Kept(general.cell_keeper, cells.ravel(), self._m), share=0)
        return cells

    def _leading_to(self, rows: int, column: int) -> range:
        """The columns in which a path may lie during so many rows, if it then reaches this column."""
        slope = max(across / down if down else math.inf for down, across in (step.offset for step in self._rule.steps))
        return range(int(max(0, column - slope * (rows + MAX_REACH) - 1)), column + 1)

    def _cut(self, rows: range, height: int) -> list[range]:
        """Into parts of whole slabs."""
        height = max(self._slab, height - height % self._slab)
        return [rows[first : first + height] for first in range(0, len(rows), height)]

    def _sweep(self, block: range, kept: _Kept, columns: range | None = None, *, share: float) -> _End:
        """Gives the block's best end. `share` is the progress that a row makes."""
        (workers, each, least_work, lock), columns = self._threads, columns or range(self._m)
        if workers == 1 or self._stop[0]:  # after a stop, the kernel returns at once
            ends = [self._sweep_stripe(block, kept, [columns], has_edges=len(columns) < self._m)]
        else:
            height = max(_LEAST_STRIPE, min(len(block), self._stride // 2) // workers)
            width = max(height, int(least_work / _SLOWDOWN_OF_ONE_LANE / self._rule.operations / height))
            stripes, ends = self._cut(block, height), []
            pipeline = Pipeline(len(stripes), self._stop)

            def sweep(number: int) -> None:
                rows = stripes[number]
                own = kept._replace(array=kept.array[(rows.start - block.start) * kept.stride :])
                left, right = rows.start + self._lowest - MAX_REACH, rows.stop + self._highest
                inside = range(max(left, columns.start), min(right, columns.stop))
                ends.append(self._sweep_stripe(rows, own, _when_ready(pipeline, number, inside, width), has_edges=True))

            with lock:
                each(sweep, range(len(stripes)))
        if share:
            self._report(share * len(block))
        return min(ends, default=_End(math.inf, -1, -1, math.inf))

    def _sweep_stripe(self, rows: range, kept: _Kept, parts: Iterable[range], *, has_edges: bool) -> _End:
        rule, dtype = self._rule, self._stored.dtype
        address = compiled_for_one_lane(_sweep_rows, dtype, rule=rule, keeper=kept.keeper)
        scratch, out = np.full(general.scratch_size(rule, self._slab, 0), np.inf, dtype), np.empty(1, dtype)
        cell = scratch[1 : general.BEST_VECTORS].view(f"i{dtype.itemsize}")
        cell[:] = -1
        slabs = len(rows) // self._slab + 1 if has_edges else 0
        edges = np.full(slabs * general.edge_size(rule, self._slab), np.inf, dtype)
        arguments = *self._arguments, scratch, out, rows.start, rows.stop, kept.array, kept.stride
        for part in parts:
            call(address, (arguments, part.start, part.stop, edges))
        return _End(scratch[0], cell[0], cell[1], out[0])


def _when_ready(pipeline: Pipeline, stripe: int, columns: range, width: int) -> Iterator[range]:
    """A stripe's columns, so many at a time, each as soon as the stripes above have swept them."""
    for first in range(0, len(columns), width):
        part = columns[first : first + width]
        pipeline.wait(stripe, part.stop)
        yield part
        pipeline.announce(stripe, part.stop)
    pipeline.announce(stripe, math.inf)
