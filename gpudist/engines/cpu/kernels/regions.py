"""Writes the code that takes a region of one pair's table through skewed.py's sweep, a slab of rows at a time."""

from typing import NamedTuple

from llvmlite import ir

from gpudist.engines.cpu.codegen.rule_code import RuleCode
from gpudist.engines.cpu.codegen.simd import Bytes, Function, Int32s, Int64s, Reals
from gpudist.engines.cpu.codegen.values import INT32, Integer, Memory
from gpudist.engines.cpu.kernels.skewed import SHORT_SLAB, PairArguments, SkewedScratch, SkewedSlab, SlabSweep, slot_of
from gpudist.rules.rule import Rule
from gpudist.rules.steps import CLOSED


class RegionArguments(NamedTuple):
    """A `paths.Region` as generated code receives it. Its corner is the first number in the scratch memory."""

    top: Integer
    bottom: Integer
    left: Integer
    right: Integer
    row: Reals
    column: Reals


def scratch_size(rule: Rule, height: int) -> int:
    """In floats: the corner and room to align, then a `SkewedScratch`."""
    return 1 + 16 + height * _values_per_row(rule)


def _values_per_row(rule: Rule) -> int:
    return 1 + rule.x_features + rule.y_features + 3


def fill_borders(code: Function, pair: PairArguments, row: Reals, column: Reals, *, rule: Rule) -> None:
    formulas = RuleCode(code, rule, pair.p)
    borders = (
        (row, pair.m, lambda j: j < pair.border, rule.top_border, pair.y, rule.y_features),
        (column, pair.n, lambda i: pair.lo[i] < 0, rule.left_border, pair.x, rule.x_features),
    )
    for cells, count, is_inside, formula, series, features in borders:
        before = code.variables([code.constant(0)])
        with code.loop(0, count) as position:
            with code.branches(is_inside(position)) as (inside, outside):
                with inside:
                    before[0] = formulas.border(
                        formula, formulas.shared_point(series.after(position * features)), before[0]
                    )
                with outside:
                    before[0] = code.infinity
            cells[position] = code.first_lane(before[0])


def finish(code: Function, pair: PairArguments, row: Reals, column: Reals, *, rule: Rule) -> Integer:
    """From the last row and column, puts the result in row[m - 1], and gives i * m + j for the path's last cell."""
    n, m = pair.n, pair.m
    best, end = code.variables([code.spread(row[m - 1])]), code.variable(n * m - 1)
    if (ends := rule.ends) and ends.end != CLOSED:
        best[0] = code.infinity

        def offer(i: Integer, j: Integer, cell: ir.Value) -> None:
            score = code.evaluate(ends.score, value=code.spread(cell), n=code.as_reals(i + 1), m=code.as_reals(j + 1))
            with code.when(_has_column(pair, i, j) & code.compare(score, "<", best[0]).any()):
                best[0] = score
                end.set(i * m + j)

        # In this order, the earliest of equal ends wins.
        with code.loop((n - 1 - ends.end.x).at_least(0), n - 1) as i:
            offer(i, m - 1, column[i])
        with code.loop((m - 1 - ends.end.y).at_least(0), m) as j:
            offer(n - 1, j, row[j])
    row[m - 1] = code.first_lane(RuleCode(code, rule, pair.p).finish(best[0], n, m))
    return end


def count_moves(
    code: Function, lo: Int32s, hi: Int32s, top: Integer, bottom: Integer, left: Integer, right: Integer
) -> Integer:
    """An upper bound on the words of moves that `sweep` records for a region."""
    count = code.variable(0)
    with code.loop(top, bottom, SHORT_SLAB) as first:
        begin, end = _clipped(lo[first], hi[(first + SHORT_SLAB).at_most(bottom) - 1], left, right)
        count.set(count + end - begin + SHORT_SLAB)
    return count


def _clipped(lo: Integer, hi: Integer, left: Integer, right: Integer) -> tuple[Integer, Integer]:
    """The part of the columns lo..hi that is in a region, as a half-open range."""
    begin = lo.at_least(left).at_most(right)
    return begin, (hi + 1).at_least(begin).at_most(right)


def sweep(
    code: Function,
    pair: PairArguments,
    region: RegionArguments,
    memory: Reals,
    stop: Bytes,
    moves: Int32s,
    origins: Int64s,
    edges: Reals,
    side: Integer,
    table: Reals,
    *,
    rule: Rule,
    height: int,
    records_moves: bool,
    fills_table: bool,
) -> None:
    """Cells of `row` left of the window may be left stale; none of them is ever used.

    With `records_moves`, step t of the region's slab k is recorded at moves[origins[k] + t]. If `side` is not 0, the
    region is a row of squares of that side, and `edges` keeps what each starts from: corner, row above and left column.
    With `fills_table`, each cell inside the window is stored in the (n, m) `table`.
    """
    formulas, vectors = RuleCode(code, rule, pair.p), height // code.lanes
    cells = code.aligned(memory.after(1, code.reals))
    x, y = cells.after(vectors), cells.after(vectors * (1 + rule.x_features))
    scratch = SkewedScratch(cells, x, y, y.after(vectors * rule.y_features, code.integers))
    with code.loop(0, vectors * _values_per_row(rule)) as position:
        cells[position] = code.constant(0)  # idle lanes compute too, and stray subnormals would slow them

    corner, width = code.variables([memory[0]]), (side > 0).select(side, region.right - region.left)
    with code.loop(0, region.right - region.left, width) as offset:
        left, row = region.left + offset, region.row.after(offset)
        part = region._replace(left=left, right=(left + width).at_most(region.right), row=row)
        with code.when(side > 0):
            kept = edges.after(offset // side * (2 * side + 1))
            kept[0] = corner[0]
            for start, edge, count in ((1, row, part.right - left), (1 + side, part.column, part.bottom - part.top)):
                with code.loop(0, count) as k:
                    kept[k + start] = edge[k]
        own_corner, corner[0] = corner[0], row[part.right - left - 1]
        recording = (moves, origins) if records_moves else None
        _sweep_slabs(formulas, pair, part, own_corner, scratch, stop, recording, table if fills_table else None, height)


def _sweep_slabs(
    formulas: RuleCode,
    pair: PairArguments,
    region: RegionArguments,
    region_corner: ir.Value,
    scratch: SkewedScratch,
    stop: Memory,
    recording: tuple[Memory, Memory] | None,
    table: Memory | None,
    height: int,
) -> None:
    code, (top, bottom, left, right) = formulas.code, region[:4]
    row, column = region.row.after(0 - left), region.column.after(0 - top)  # indexed as the table is
    left_corner, recorded = code.variables([region_corner]), code.variable(0)
    with code.loop(top, bottom, height) as first:
        with code.when(stop[0] != 0):
            code.give()
        last = (bottom - first).at_most(height) - 1
        begin, first_end = _clipped(pair.lo[first], pair.hi[first], left, right)
        last_begin, end = _clipped(pair.lo[first + last], pair.hi[first + last], left, right)
        with code.when(begin < end):
            _load_rows(formulas, pair, region, scratch, first, last, height)
            corner = (begin == left).select(left_corner[0], row[(begin - 1).at_least(left)])
            is_outside = (first > 0) & (pair.lo[(first - 1).at_least(0)] >= begin)
            corner = is_outside.select(_infinity(code), corner)
            whole_begin = last_begin + last
            if (ends := formulas.rule.ends) and ends.begin != CLOSED:  # only partial steps start paths
                starting_steps = (first == 0).select(ends.begin.y, 0).at_least(last) + 1
                whole_begin = whole_begin.at_least(starting_steps.at_most(end + last))
            whole_end = (last == height - 1).select(first_end, 0).at_least(whole_begin)
            moves = recording[0].after(recorded) if recording else None
            slab = SkewedSlab(first, last, begin, end, whole_begin, whole_end, corner, moves, table)
            SlabSweep(formulas, pair, scratch, slab, height).write(row)
        if recording:
            recording[1][(first - top) // height] = recorded - begin
            recorded.set(recorded + end - begin + last)
        left_corner[0] = column[first + last]
        with code.loop(0, last + 1) as r:
            cell = scratch.cells.after(0, code.real)[slot_of(r, height, code.lanes)]
            column[first + r] = _has_column(pair, first + r, right - 1).select(cell, _infinity(code))


def _load_rows(
    formulas: RuleCode,
    pair: PairArguments,
    region: RegionArguments,
    scratch: SkewedScratch,
    first: Integer,
    last: Integer,
    height: int,
) -> None:
    """Puts each row's first cell, limits and point in its slot."""
    code, features = formulas.code, formulas.rule.x_features
    cells, x, limits = scratch.cells.after(0, code.real), scratch.x.after(0, code.real), scratch.limits.after(0, INT32)
    with code.loop(0, last + 1) as r:
        i, slot = first + r, slot_of(r, height, code.lanes)
        begin, end = _clipped(pair.lo[i], pair.hi[i], region.left, region.right)
        limits[slot], limits[height + slot] = begin + r, end - begin
        limits[2 * height + slot] = (end < region.right).select(end + r, -1)
        cells[slot] = _has_column(pair, i, region.left - 1).select(region.column[i - region.top], _infinity(code))
        lane = slot % code.lanes
        with code.loop(0, features) as feature:
            x[(slot - lane) * features + feature * code.lanes + lane] = pair.x[i * features + feature]


def _has_column(pair: PairArguments, i: Integer, j: Integer) -> Integer:
    return (pair.lo[i] <= j) & (j <= pair.hi[i])


def _infinity(code: Function) -> ir.Value:
    return code.first_lane(code.infinity)
