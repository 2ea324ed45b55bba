"""One pair on the general sweep, in code with a single lane, so that the series need no copies.

The table is swept a block of rows at a time. A path needs each block's moves, so where there are too many to keep, the
forward pass saves the state that each block starts from, and the walk back sweeps the blocks again, last to first.
"""

import math
from collections.abc import Hashable
from dataclasses import astuple

import numpy as np

from gpudist.core import spans
from gpudist.core.arrays import frozen
from gpudist.core.jit import call
from gpudist.engines.base import TableSpec, partial_progress
from gpudist.engines.cpu.codegen.machine import Machine, compiled_once, this_machine
from gpudist.engines.cpu.codegen.simd import Bytes, Function, Int32s, Reals, RealVectors, Writer, write_module
from gpudist.engines.cpu.codegen.values import Integer
from gpudist.engines.cpu.kernels import general, general_walks
from gpudist.engines.cpu.kernels.group import LANE_LIMITS, Group
from gpudist.engines.cpu.kernels.windows import WindowArguments, set_limits, window_arguments
from gpudist.rules.rule import Rule

BLOCK_CELLS = 2**25  # their moves take a byte each, and they take a small part of a second
_LIMITS_RECORD = LANE_LIMITS + 2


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
    scratch: RealVectors,
    out: RealVectors,
    stop: Bytes,
    top: Integer,
    bottom: Integer,
    moves: Bytes,
    stride: Integer,
    *,
    rule: Rule,
    records_moves: bool,
    keeps_cells: bool = False,
) -> None:
    """Sweeps rows top..bottom - 1, and gives the result of the best end so far.

    With `keeps_cells`, `moves` is the whole table instead, in which it stores the cells.
    """
    lengths, no, yes = code.variables([n.to(code.integers), m.to(code.integers)]), code.integer(0), code.integer(1)
    limits_stride = window.varies_by_row.select(_LIMITS_RECORD, 0)
    group = Group(p, x, no, y, lengths, limits, limits_stride, no, scratch, moves, stride, out, yes, stop)
    keep = general.move_keeper(code, moves, stride, top) if records_moves else None
    if keeps_cells:
        keep = general.cell_keeper(code, moves, stride)
    sweep = general.GeneralSweep(code, rule, group, keep, every_cell=keeps_cells)
    with code.when(top == 0):
        set_limits(code, window, lengths, limits)
        sweep.begin()
    sweep.write(top, bottom)
    out[0] = sweep.result()


class GeneralPair:
    """`stop[0]`, set by another thread, makes it return early with a meaningless result."""

    def __init__(self, spec: TableSpec, x: np.ndarray, y: np.ndarray, stop: np.ndarray) -> None:
        (self._rule, parameters, window), n, m = spec, len(x), len(y)
        self._n, self._m, self._stop, self._report = n, m, stop, partial_progress.get()
        self._scratch = np.empty(general.scratch_size(self._rule, this_machine().rows, m), x.dtype)
        self._out = np.empty(1, x.dtype)
        limits = np.empty((n if window.kind == spans.ITAKURA else 1) * _LIMITS_RECORD, np.int32)
        tables = parameters, frozen(x), frozen(y), n, m, window_arguments(window), limits
        self._arguments = *tables, self._scratch, self._out, stop
        lowest, highest = window.diagonals(n, m)
        self._stride = min(m, highest - lowest)  # with it, i * stride + j differs for all cells of the window

    def distance(self) -> float:
        blocks = self._blocks(BLOCK_CELLS // (self._stride + 1))
        for block in blocks:
            self._sweep(block, share=(len(blocks) > 1) / self._n)
        return self._out[0]

    def align(self) -> tuple[float, np.ndarray]:
        """The distance and the path, which is empty where the distance is infinite."""
        n, m, state = self._n, self._m, self._scratch[: general.state_size(self._rule, self._m)]
        # At the square root's height, all saved states take as much memory as one block's moves, which is the least.
        blocks = self._blocks(
            max(BLOCK_CELLS // (self._stride + 1), math.isqrt(n * state.nbytes // (self._stride + 1)))
        )
        moves, share = np.empty(len(blocks[0]) * self._stride + m, np.int8), (len(blocks) > 1) / (2 * n)
        saved = []
        for block in blocks:
            saved.append(state.copy() if block is not blocks[-1] else state)
            self._sweep(block, moves, share=share)
        distance, end = self._out[0], state[1 : general.BEST_VECTORS].view(f"i{state.itemsize}")
        path, cursor = np.empty((n + m, 2), np.int32), np.array([*end, n + m], np.int64)
        walk = compiled_for_one_lane(general_walks.walk_rows, state.dtype, rule=self._rule)
        for block in reversed(blocks):
            start = saved.pop()
            if cursor[0] >= block.start and block is not blocks[-1]:
                state[:] = start
                self._sweep(block, moves, share=share)
            if not self._stop[0]:
                call(walk, (moves, self._stride, block.start, path, cursor))
        return distance, path[cursor[2] :]

    def table(self) -> np.ndarray:
        cells = np.full((self._n, self._m), np.inf, self._out.dtype)
        address = compiled_for_one_lane(
            _sweep_rows, cells.dtype, rule=self._rule, records_moves=False, keeps_cells=True
        )
        call(address, (self._arguments, 0, self._n, cells, self._m))
        return cells

    def _blocks(self, rows: int) -> list[range]:
        slab = general.slab_height(self._rule, this_machine())
        rows = max(slab, rows - rows % slab)
        return [range(top, min(top + rows, self._n)) for top in range(0, self._n, rows)]

    def _sweep(self, rows: range, moves: np.ndarray | None = None, *, share: float) -> None:
        """`share` is the progress that a row makes."""
        address = compiled_for_one_lane(_sweep_rows, self._out.dtype, rule=self._rule, records_moves=moves is not None)
        call(address, (self._arguments, rows.start, rows.stop, 0 if moves is None else moves, self._stride))
        if share:
            self._report(share * len(rows))
