"""Writes the SIMD code that sweeps a slab of rows of one pair. Each lane holds a row, one column behind the row above.

The cells of a step then lie on an anti-diagonal, and none waits for another. With V vectors to a slab, row r is in
lane r // V of vector r % V, so a step shifts only one vector across lanes. That place is the row's *slot*.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from llvmlite import ir

from gpudist.engines.cpu.codegen.rule_code import RuleCode
from gpudist.engines.cpu.codegen.simd import Int32s, Reals
from gpudist.engines.cpu.codegen.values import INT32, Integer, Memory, Operand
from gpudist.rules.steps import CLOSED

SHORT_SLAB = 16  # rows; a slab wastes as many steps as it has rows, and the moves of 16 fill a uint32


class PairArguments(NamedTuple):
    """A `paths.Pair` as generated code receives it."""

    p: Reals
    x: Reals
    y: Reals
    lo: Int32s
    hi: Int32s
    border: Integer
    n: Integer
    m: Integer


class SkewedScratch(NamedTuple):
    """Arrays of vectors, with a lane for each slot."""

    cells: Memory  # each row's latest cell: the one left of the slab before a sweep, and its last one after
    x: Memory  # each row's point
    y: Memory  # the point of the column that each row has reached
    # int32: the step at which each row starts, then its count of cells, then the step at which its cell turns infinite.
    # Outside its steps, a row keeps its cell.
    limits: Memory


class SkewedSlab(NamedTuple):
    """Rows first..first + last, in columns begin..end - 1. In step t, row first + r is in column t - r."""

    first: Integer
    last: Integer
    begin: Integer
    end: Integer
    whole_begin: Integer  # in the steps from this one up to `whole_end`, every row computes a cell
    whole_end: Integer
    corner: ir.Value  # the cell above and left of the slab
    moves: Memory | None  # a uint32 for each step: each part of `RuleCode.move`, with a bit for each slot
    table: Memory | None  # of n by m cells, in which to store the slab's


def slot_of(r: Integer, height: int, lanes: int) -> Integer:
    vectors = height // lanes
    return r % vectors * lanes + r // vectors


class SlabSweep:
    def __init__(
        self, formulas: RuleCode, pair: PairArguments, scratch: SkewedScratch, slab: SkewedSlab, height: int
    ) -> None:
        self.formulas, self.code, self.rule = formulas, formulas.code, formulas.rule
        self.pair, self.scratch, self.slab = pair, scratch, slab
        self.vectors, self.last_slot = height // self.code.lanes, slot_of(slab.last, height, self.code.lanes)

    def write(self, row: Memory) -> None:
        """Moves `row`, which is indexed by column, from above the slab to its last row."""
        code, rule, scratch, slab, vectors = self.code, self.rule, self.scratch, self.slab, range(self.vectors)
        self.row = row
        self.cells = code.variables([scratch.cells[k] for k in vectors])
        self.diags = code.variables([code.spread(slab.corner)] * self.vectors)
        self.x: list[Any] = [scratch.x.after(k * rule.x_features) for k in vectors]
        # Each step hands the points of y on to the next row. Points of one feature are held in registers. Larger ones
        # stay in memory, and only their addresses are handed on.
        self.in_registers = rule.x_features == rule.y_features == 1
        if self.in_registers:
            self.x = [[point[0]] for point in self.x]
            self.y = code.variables([code.constant(0)] * self.vectors)
        else:
            self.y = code.variables([scratch.y.after(k * rule.y_features).pointer for k in vectors])
        if rule.lagged:
            self.lags = code.variables([self._gathered_lags(k, slab.begin - ago) for ago in (2, 1) for k in vectors])

        # In the first and last steps, some rows are idle and need masks. A loop of two turns writes that code once.
        with code.loop(0, 2) as turn:
            opening = turn == 0
            start = opening.select(slab.begin, slab.whole_end)
            stop = opening.select(slab.whole_begin, slab.end + slab.last)
            with code.loop(start, stop) as t:
                self._step(t, partial=True)
            with code.loop(slab.whole_begin, opening.select(slab.whole_end, slab.whole_begin)) as t:
                self._step(t, partial=False)
        for k in vectors:
            scratch.cells[k] = self.cells[k]

    def _step(self, t: Integer, *, partial: bool) -> None:
        code, slab, vectors = self.code, self.slab, range(self.vectors)
        column = t.at_most(slab.end - 1) if partial else t
        x = self._costs(t) if self.rule.reads_costs else self.x
        y = self._next_points(column)
        lefts = [self.cells[k] for k in vectors]
        ups = [self._shifted(lefts[-1], self.row[column]), *lefts[:-1]]
        inputs = [
            {"x": x[k], "y": y[k], "diag": self.diags[k], "up": ups[k], "left": lefts[k], **totals}
            for k, totals in enumerate(self.formulas.totals(self.x, y))
        ]
        if self.rule.lagged:
            inputs = [others | {"lag": lag} for others, lag in zip(inputs, self._next_lags(t), strict=True)]
        cells = [self.formulas.evaluate(self.rule.cell, **cell_inputs) for cell_inputs in inputs]
        starts = [self._start(k, t, cells, inputs[k]) if partial else None for k in vectors]
        if slab.moves:
            slab.moves[t - slab.begin] = self._moves(t, inputs, starts)
        if slab.table:
            self._store(t, cells, slab.table, partial=partial)
        if partial:
            cells = [self._within_limits(k, t, cells[k], lefts[k]) for k in vectors]
            self.row[(t - slab.last).at_least(slab.begin)] = code.variables(cells).after(0, code.real)[self.last_slot]
        else:
            self.row[t - slab.last] = code.builder.extract_element(cells[-1], INT32(code.lanes - 1))
        for k in vectors:
            self.cells[k], self.diags[k] = cells[k], ups[k]

    def _start(self, k: int, t: Integer, cells: list[ir.Value], inputs: dict[str, Any]) -> Integer | None:
        """Starts a path in those cells of vector k where that is allowed and no worse, and says which they are."""
        code, ends = self.code, self.rule.ends
        if ends is None or (k > 0 and ends.begin.x == 0):
            return None
        r = code.lane_numbers * self.vectors + k
        i, j, first = r + self.slab.first, t - r, self.formulas.evaluate(ends.first, **inputs)
        starts = (i | j) == 0
        if ends.begin != CLOSED:
            may_start = ((i == 0) & (j <= ends.begin.y)) | ((j == 0) & (i <= ends.begin.x))
            starts |= may_start & code.compare(first, "<=", cells[k])
        cells[k] = starts.select(first, cells[k])
        return starts

    def _store(self, t: Integer, cells: list[ir.Value], table: Memory, *, partial: bool) -> None:
        code, slab, height = self.code, self.slab, self.vectors * self.code.lanes
        of_first_row, stride = table.after(slab.first * self.pair.m + t), self.pair.m - 1
        if not partial:
            for row in range(height):
                lane, k = divmod(row, self.vectors)
                of_first_row[stride * row] = code.builder.extract_element(cells[k], INT32(lane))
            return
        by_slot, limits = code.variables(cells).after(0, code.real), self.scratch.limits.after(0, INT32)
        with code.loop(0, slab.last + 1) as r:
            slot = slot_of(r, height, code.lanes)
            with code.when((t - limits[slot]).in_range(limits[height + slot])):
                of_first_row[stride * r] = by_slot[slot]

    def _costs(self, t: Integer) -> list[list[ir.Value]]:
        """Each row's entry of a matrix of costs. Outside its steps, a row reads another entry of the slab."""
        code, slab, m = self.code, self.slab, self.pair.m
        rows = ((code.lane_numbers * self.vectors + k).at_most(slab.last) for k in range(self.vectors))
        return [[self.pair.x.after(slab.first * m + t).gather(r * (m - 1))] for r in rows]

    def _lag(self, r: Operand, t: Integer) -> ir.Value:
        pair, i, j = self.pair, self.slab.first + r, t - r
        longer = (pair.n > pair.m).select(pair.x, pair.y)
        return longer[(abs(j - i) + 1).at_most(pair.n.at_least(pair.m)) * self.rule.y_features - 1]

    def _gathered_lags(self, k: int, t: Integer) -> ir.Value:
        code = self.code
        lags = code.variables([code.constant(0)])
        with code.loop(0, code.lanes) as lane:
            lags[0] = code.builder.insert_element(lags[0], self._lag(lane * self.vectors + k, t), lane.value)
        return lags[0]

    def _next_lags(self, t: Integer) -> list[ir.Value]:
        """A row is on the diagonal that the row above was on two steps ago, so only the first row loads its lag."""
        older, newer = ([self.lags[age * self.vectors + k] for k in range(self.vectors)] for age in range(2))
        lags = [self._shifted(older[-1], self._lag(0, t)), *older[:-1]]
        for position, vector in enumerate([*newer, *lags]):
            self.lags[position] = vector
        return lags

    def _shifted(self, vector: ir.Value, entering: ir.Value) -> ir.Value:
        code = self.code
        order = code.integers([code.lanes, *range(code.lanes - 1)])
        return code.builder.shuffle_vector(vector, code.spread(entering), order)

    def _next_points(self, column: Integer) -> list[Any]:
        code, features = self.code, self.rule.y_features
        *older, oldest = (self.y[k] for k in range(self.vectors))
        if self.in_registers:
            oldest = self._shifted(oldest, self.pair.y[column])
        else:
            point = Memory(code.builder, oldest, code.reals)
            with code.loop(0, features) as feature:
                point[feature] = self._shifted(point[feature], self.pair.y[column * features + feature])
        points = [oldest, *older]
        for k, value in enumerate(points):
            self.y[k] = value
        return [[value] if self.in_registers else Memory(code.builder, value, code.reals) for value in points]

    def _moves(self, t: Integer, inputs: Sequence[dict[str, Any]], starts: Sequence[Integer | None]) -> Integer:
        """A path's first cell gets the diagonal move, which takes the walk back out of the table."""
        code, word = self.code, self.code.integer(0)
        for k, (cell_inputs, is_start) in enumerate(zip(inputs, starts, strict=True)):
            r = code.lane_numbers * self.vectors + k
            off_diagonal, from_left = self.formulas.move(2 * r <= t - self.slab.first, **cell_inputs)
            for part, bits in enumerate([off_diagonal if is_start is None else off_diagonal & ~is_start, from_left]):
                word |= bits.lane_bits() << part * SHORT_SLAB + k * code.lanes
        return word

    def _within_limits(self, k: int, t: Integer, cell: ir.Value, before: ir.Value) -> ir.Value:
        start, count, turns_infinite = (self.scratch.limits[field * self.vectors + k] for field in range(3))
        return (t - start).in_range(count).select(cell, (t == turns_infinite).select(self.code.infinity, before))
