"""One pair's table inside any window, and its path, for any rule. These functions run in Python and inside kernels.

`stop[0]`, set by another thread, makes a sweep return early with its output unfinished.
"""

from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from gpudist.core.jit import call, kernel
from gpudist.engines.cpu.codegen.machine import this_machine
from gpudist.engines.cpu.codegen.simd import compiled
from gpudist.engines.cpu.kernels import regions, walks
from gpudist.engines.cpu.kernels.skewed import SHORT_SLAB
from gpudist.engines.cpu.kernels.windows import set_spans
from gpudist.rules.rule import Rule

Array = np.ndarray
Program = tuple[int, ...]  # the addresses of a rule's functions, and the size of their scratch memory
SET_SPANS, BORDERS, SWEEP, FINISH, COUNT_MOVES, WALK, SCRATCH_SIZE = range(7)
Cursor = tuple[int, int, int]  # of a walk back: its cell, and the place in the int32 path below which it writes


class SweepKind(StrEnum):
    TALL = "has tall slabs, which hide the latency of a cell and suit wide windows"
    SHORT = "has short slabs, which suit narrow windows"
    RECORDING = "has short slabs, and records two bits for each cell"
    FILLING = "has short slabs, and stores every cell"


class Pair(NamedTuple):
    """Two series as C-contiguous (points, features), and the window of their table."""

    p: Array  # the rule's parameters
    x: Array
    y: Array
    lo: Array  # int32: row i has columns lo[i]..hi[i]. Neither ever falls. lo[i] is -1 where the border is inside.
    hi: Array
    border: int  # how many cells of the top border are inside


class Region(NamedTuple):
    """Rows top..bottom - 1 and columns left..right - 1 of a table, with the cells that they start from."""

    top: int
    bottom: int
    left: int
    right: int
    corner: Any
    row: Array  # above the region; a sweep leaves the last row here
    column: Array  # left of the region; a sweep leaves the last column here


@cache
def program_for(rule: Rule, dtype: np.dtype, kind: SweepKind) -> Program:
    machine, records_moves = this_machine(), kind is SweepKind.RECORDING
    tall = (6 if machine.has("avx512f") else 4) * machine.lanes(dtype)  # each vector of a slab takes four registers
    height = tall if kind is SweepKind.TALL else SHORT_SLAB
    keeps = {"records_moves": records_moves, "fills_table": kind is SweepKind.FILLING}
    borders = {"marks_gaps": rule.leading_gaps, "follows_border": rule.ends is None}
    return (
        compiled(set_spans, dtype),
        compiled(regions.fill_borders, dtype, rule=rule),
        compiled(regions.sweep, dtype, rule=rule, height=height, **keeps),
        compiled(regions.finish, dtype, rule=rule),
        compiled(regions.count_moves, dtype) if records_moves else 0,
        compiled(walks.walk_region, dtype, **borders) if records_moves else 0,
        regions.scratch_size(rule, height),
    )


@register_jitable
def whole_table(program: Program, pair: Pair) -> Region:
    p, x, y, lo, hi, border = pair
    row, column = np.empty(len(y), x.dtype), np.empty(len(x), x.dtype)
    call(program[BORDERS], (p, x, y, lo, hi, border, len(x), len(y), row, column))
    return Region(0, len(x), 0, len(y), 0.0, row, column)


@register_jitable
def sweep(program: Program, pair: Pair, region: Region, stop: Array, keeping: tuple[Any, ...]) -> None:
    """`keeping` is (moves, origins, edges, side, table), as `regions.sweep` takes them, with 0 for those not kept."""
    (p, x, y, lo, hi, border), (top, bottom, left, right, corner, row, column) = pair, region
    scratch = np.empty(program[SCRATCH_SIZE], x.dtype)
    scratch[0] = corner
    call(
        program[SWEEP],
        (p, x, y, lo, hi, border, len(x), len(y), top, bottom, left, right, row, column, scratch, stop, keeping),
    )


@register_jitable
def _record(program: Program, pair: Pair, region: Region, stop: Array) -> tuple[Array, Array]:
    """Sweeps a region, and gives its moves and their origins."""
    top, bottom, left, right = region.top, region.bottom, region.left, region.right
    moves = np.empty(call(program[COUNT_MOVES], (pair.lo, pair.hi, top, bottom, left, right)), np.int32)
    origins = np.empty((bottom - top) // SHORT_SLAB + 1, np.int64)
    sweep(program, pair, region, stop, (moves, origins, 0, 0, 0))
    return moves, origins


@register_jitable
def _walk(
    program: Program, region: Region, recorded: tuple[Array, Array], path: Array, cursor: Cursor, stop: Array
) -> Cursor:
    """Walks back to the first cell outside the region."""
    (moves, origins), moving = recorded, np.empty(3, np.int64)
    moving[0], moving[1], moving[2] = cursor
    if not stop[0]:
        call(program[WALK], (region.top, region.left, moves, len(moves), origins, path, moving))
    return moving[0], moving[1], moving[2]


@kernel
def walk_square(program: Program, pair: tuple, square: tuple, path: Array, start: int, stop: Array) -> Cursor:
    """Sweeps a region, and walks back from its last cell. Numba takes plain tuples much faster than named ones."""
    region = Region(*square)
    recorded = _record(program, Pair(*pair), region, stop)
    return _walk(program, region, recorded, path, (region.bottom - 1, region.right - 1, start), stop)


@register_jitable
def finish(program: Program, pair: Pair, table: Region) -> tuple[Any, int, int]:
    """The result of a whole table that has been swept, and the cell in which its path ends."""
    p, x, y, lo, hi, border = pair
    end = call(program[FINISH], (p, x, y, lo, hi, border, len(x), len(y), table.row, table.column))
    return table.row[len(y) - 1], end // len(y), end % len(y)


@register_jitable
def trace(program: Program, pair: Pair, path: Array, stop: Array) -> tuple[Any, int]:
    """The distance, and the start of its path, which is written at the end of `path`. It needs a recording program."""
    table = whole_table(program, pair)
    recorded = _record(program, pair, table, stop)
    distance, i, j = finish(program, pair, table)
    return distance, _walk(program, table, recorded, path, (i, j, len(path)), stop)[2]


@register_jitable
def _pair_inside(program: Program, window: tuple[int, ...], p: Array, x: Array, y: Array) -> Pair:
    lo, hi = np.empty(len(x), np.int32), np.empty(len(x), np.int32)
    return Pair(p, x, y, lo, hi, call(program[SET_SPANS], (window, len(x), len(y), lo, hi)))


@kernel
def distance_of_pair(program: Program, window: tuple[int, ...], p: Array, x: Array, y: Array, stop: Array) -> Any:
    """In one call, for a pair that needs neither threads nor a progress bar. `window` is from `window_arguments`."""
    pair = _pair_inside(program, window, p, x, y)
    table = whole_table(program, pair)
    sweep(program, pair, table, stop, (0, 0, 0, 0, 0))
    return finish(program, pair, table)[0]


@kernel
def trace_pair(
    program: Program, window: tuple[int, ...], p: Array, x: Array, y: Array, path: Array, stop: Array
) -> tuple[Any, int]:
    """Likewise, `trace` for a pair that needs no checkpoints."""
    return trace(program, _pair_inside(program, window, p, x, y), path, stop)


def table_of_pair(program: Program, window: tuple[int, ...], p: Array, x: Array, y: Array, stop: Array) -> Array:
    """All the cells. It needs a filling program."""
    pair, out = _pair_inside(program, window, p, x, y), np.full((len(x), len(y)), np.inf, x.dtype)
    sweep(program, pair, whole_table(program, pair), stop, (0, 0, 0, 0, out))
    return out
