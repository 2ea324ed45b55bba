"""Writes the code that follows recorded moves from a table's last cell back to its first, which gives the path."""

from llvmlite import ir

from gpudist.engines.cpu.codegen.simd import Bytes, Function, Int32s, Int32Vectors, Int64s
from gpudist.engines.cpu.codegen.values import INT32, Integer, Variable
from gpudist.engines.cpu.kernels.group import move_bits
from gpudist.engines.cpu.kernels.skewed import SHORT_SLAB, slot_of
from gpudist.rules.steps import GAP


def _step_back(i: Variable, j: Variable, off_diagonal: Integer, from_left: Integer, marks_gaps: bool) -> list[Integer]:
    """Takes (i, j) back along a recorded `RuleCode.move`, and gives the path's entry for the cell that it leaves.

    On a border, a diagonal step gives the right entry too, since any negative index is written as GAP.
    """
    goes_left, goes_up = off_diagonal & from_left, off_diagonal & ~from_left
    row, column = (goes_left.select(GAP, i), goes_up.select(GAP, j)) if marks_gaps else (i, j)
    entry = [row.at_least(GAP), column.at_least(GAP)]
    i.set(goes_left.select(i, i - 1))
    j.set(goes_up.select(j, j - 1))
    return entry


def walk_group(
    code: Function,
    moves: Bytes,
    moves_stride: Integer,
    lengths: Int32Vectors,
    count: Integer,
    scratch: Int32Vectors,
    cells: Int64s,
    offsets: Int64s,
    *,
    marks_gaps: bool,
) -> None:
    """Walks all lanes at once. Lane k's path goes to `cells` from offsets[k] on, and its end to offsets[k + 1]."""
    bits = move_bits(code).width
    both_parts = moves.after(0, ir.IntType(2 * bits))
    own_bit = code.integer(1, kind := ir.VectorType(both_parts.element, code.lanes)) << code.lane_numbers.to(kind)
    i, j = code.variable(lengths[0] - 1), code.variable(lengths[1] - 1)
    taken, path_lengths = code.variable(0), code.variable(code.integer(0, code.integers))
    # An entry is two int32, which are stored together so that one int64 moves it.
    entries = scratch.after(0, ir.VectorType(INT32, 2 * code.lanes))
    zipped = entries.element([lane + side * code.lanes for lane in range(code.lanes) for side in range(2)])

    with code.loop_while(lambda: ((i & j) >= 0).any()):
        path_lengths.set(((i & j) >= 0).select(path_lengths + 1, path_lengths))
        inside = (i | j) >= 0
        move = inside.select(both_parts.gather(inside.select(i * moves_stride + j, 0)), 0)
        row, column = _step_back(i, j, (move & own_bit) != 0, (move & (own_bit << bits)) != 0, marks_gaps)
        entries[taken] = code.builder.shuffle_vector(row.value, column.value, zipped)
        taken.set(taken + 1)

    backwards, lane_lengths = scratch.after(0, cells.element), code.variables([path_lengths]).after(0, INT32)
    with code.loop(0, count) as lane:
        steps = lane_lengths[lane]
        end = offsets[lane + 1] = offsets[lane] + steps
        with code.loop(0, steps) as step:
            cells[end - 1 - step] = backwards[step * code.lanes + lane]


def walk_region(
    code: Function,
    top: Integer,
    left: Integer,
    moves: Int32s,
    size: Integer,
    origins: Int64s,
    path: Int32s,
    cursor: Int64s,
    *,
    marks_gaps: bool,
    follows_border: bool,
) -> None:
    """Walks through the `size` moves that skewed.py recorded for a region, and with `follows_border` on to (-1, -1).

    `cursor` is (i, j, start): the walk's cell, and the position in `path` below which it writes. All three are updated.
    """
    i, j, start = (code.variable(cursor[position]) for position in range(3))

    def step(off_diagonal: Integer, from_left: Integer) -> None:
        start.set(start - 1)
        path[2 * start], path[2 * start + 1] = _step_back(i, j, off_diagonal, from_left, marks_gaps)

    with code.loop_while(lambda: (i >= top) & (j >= left)):
        slab, r = (i - top) // SHORT_SLAB, (i - top) % SHORT_SLAB
        position = origins[slab] + j + r
        # Only a table that has overflowed leads out of its window.
        move = moves[position.in_range(size).select(position, 0)] >> slot_of(r, SHORT_SLAB, code.lanes)
        step((move & 1) != 0, (move & (1 << SHORT_SLAB)) != 0)
    if follows_border:
        with code.loop_while(lambda: (i < 0) != (j < 0)):
            step(*[code.integer(0) != 0] * 2)
    cursor[0], cursor[1], cursor[2] = i, j, start
