"""Writes the code that follows the general sweep's moves from the end of a path back to its start."""

from collections.abc import Callable

from gpudist.engines.cpu.codegen.simd import Bytes, Function, Int32s, Int32Vectors, Int64s, RealVectors
from gpudist.engines.cpu.codegen.values import INT32, Integer, Memory, Variable
from gpudist.rules.rule import Rule
from gpudist.rules.steps import START


def walk_back(
    code: Function,
    rule: Rule,
    move_at: Callable[[Integer, Integer], Integer],
    top: Integer | int,
    cursor: tuple[Variable, Variable, Variable],
    path: Memory,
) -> None:
    """`cursor` is (i, j, start). Cells go into the int32 `path` below `start`, until i is above `top`.

    After the path's first cell, i is -1.
    """
    i, j, start = cursor

    def visit(row: Integer, column: Integer) -> None:
        start.set(start - 1)
        path[2 * start], path[2 * start + 1] = row, column

    with code.loop_while(lambda: i >= top):
        row, column = i.now(), j.now()
        move = move_at(row, column)
        visit(row, column)
        for number, step in enumerate(rule.steps):
            i.set((move == number).select(row - step.offset[0], i))
            j.set((move == number).select(column - step.offset[1], j))
            if step.through:
                with code.when(move == number):
                    for down, across in step.through:
                        visit(row - down, column - across)
        i.set((move == START).select(-1, i))


def walk_group(
    code: Function,
    moves: Bytes,
    moves_stride: Integer,
    lengths: Int32Vectors,
    count: Integer,
    scratch: RealVectors,
    cells: Int64s,
    offsets: Int64s,
    *,
    rule: Rule,
) -> None:
    """As `walks.walk_group`, a lane at a time. A pair with no path gets no cells."""
    ends, sizes = scratch.after(1, code.words.element), lengths.after(0, INT32)
    with code.loop(0, count) as lane:
        # A path has at most n + m cells. It is written backwards from there, and then moved to the front.
        first = offsets[lane]
        stop = first + sizes[lane] + sizes[lane + code.lanes]
        i, j, start = (code.variable(each) for each in (ends[lane], ends[lane + code.lanes], stop))

        def move_at(row: Integer, column: Integer) -> Integer:
            return moves[(row * moves_stride + column) * code.lanes + lane]

        walk_back(code, rule, move_at, 0, (i, j, start), cells.after(0, INT32))
        with code.loop(0, stop - start) as step:
            cells[first + step] = cells[start + step]
        offsets[lane + 1] = first + stop - start


def walk_rows(
    code: Function, moves: Bytes, stride: Integer, top: Integer, path: Int32s, cursor: Int64s, *, rule: Rule
) -> None:
    """Through one pair's moves from row `top` on. `cursor` is as in `walk_back`, and is updated."""
    i, j, start = (code.variable(cursor[position]) for position in range(3))
    walk_back(code, rule, lambda row, column: moves[(row - top) * stride + column], top, (i, j, start), path)
    cursor[0], cursor[1], cursor[2] = i, j, start
