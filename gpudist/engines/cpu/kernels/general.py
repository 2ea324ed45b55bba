"""Writes the general sweep, for a rule with `ends`: any steps, any layers, and any start and end of a path.

As in sweep.py, each lane holds another pair, and a slab of rows moves across the table one column at a time. Most
columns need no tests. In the others, each cell is tested against the window, and for being a start or an end.
"""

from collections.abc import Callable
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from llvmlite import ir

from gpudist.engines.cpu.codegen.machine import Machine
from gpudist.engines.cpu.codegen.rule_code import RuleCode
from gpudist.engines.cpu.codegen.simd import Function, RealVectors
from gpudist.engines.cpu.codegen.values import INT8, Integer, Memory
from gpudist.engines.cpu.kernels.group import ALL_HIGHEST, ALL_LOWEST, ANY_HIGHEST, ANY_LOWEST, Group
from gpudist.rules.rule import Rule
from gpudist.rules.steps import NEIGHBOURS, START, Source

BEST_VECTORS = 3  # at the start of the scratch memory: the best end so far, as its score, its row and its column
_MOST_SLAB_OPERATIONS = 200  # in one column; a costlier cell hides its own latency, and is slow to compile

Keep = Callable[[Integer, Integer, ir.Value, Callable[[], Integer]], None]  # of i, j, D(i, j), and its move's writer


def slab_height(rule: Rule, machine: Machine) -> int:
    operations = sum(formula.operations for formula in (rule.cell, *rule.layers))
    return max(1, min(machine.rows, _MOST_SLAB_OPERATIONS // max(1, operations)))


def scratch_size(rule: Rule, rows: int, m: int) -> int:
    """In vectors: the best end, a slab's points of x, and for each of m columns its cells above the slab."""
    return BEST_VECTORS + rows * rule.x_features + m * sum(rule.rows_back)


def edge_size(rule: Rule, height: int) -> int:
    """The vectors that take one slab from a column to the next."""
    return sum(rows + height for rows in rule.rows_back) * _columns_back(rule)


def _columns_back(rule: Rule) -> int:
    return max(source.offset[1] for source in rule.reads)


class Columns(NamedTuple):
    """Columns left..right - 1, for a sweep that takes some rows across the table in several calls."""

    left: Integer
    right: Integer
    edges: RealVectors  # `edge_size` vectors for each slab, infinite at first. A sweep of all columns needs none.


class _Slab(NamedTuple):
    rows: list[Integer]  # the number of each row, or the last one's in place of those that a short slab lacks
    height: Integer
    inputs: Callable[[Integer], list[dict[str, Any]]]
    # recent[layer, r][b - 1] is the cell of row r, b columns back. Rows above the slab have negative r.
    recent: dict[tuple[int, int], Memory]


class GeneralSweep:
    """`keep` writes the code that stores a cell or its move, once for each swept cell inside any lane's window.

    Without `every_cell`, it leaves out most cells that the slopes of the steps keep every path out of. `stored` takes
    the place of the last part of the scratch memory, so that threads can share it.
    """

    def __init__(
        self, code: Function, rule: Rule, group: Group, keep: Keep | None, *, every_cell: bool, stored: Memory | None
    ) -> None:
        assert rule.ends
        self._every_cell = every_cell
        self.code, self.rule, self.ends, self.group, self.keep = code, rule, rule.ends, group, keep
        self.formulas = RuleCode(code, rule, group.p)
        self.n, self.m = group.lengths[0], group.lengths[1]
        self.most_n, self.most_m = self.n.greatest_lane(), self.m.greatest_lane()
        self.height = slab_height(rule, code.machine)
        self.best_score, self.best_cell = group.scratch, group.scratch.after(1, code.words)
        # The rows above the slab that its steps reach, as (layer, r). A column's cells in them are stored together.
        self._above = [(layer, -back) for layer, rows in enumerate(rule.rows_back) for back in range(1, rows + 1)]
        self._reach = _columns_back(rule)
        self._stored = stored or group.scratch.after(scratch_size(rule, self.height, 0))

    def begin(self) -> None:
        """Sets the scratch memory up for row 0."""
        self.best_score[0] = self.code.infinity
        self.best_cell[0] = self.best_cell[1] = -1
        with self.code.loop(0, self.most_m * len(self._above)) as position:
            self._stored[position] = self.code.infinity

    def result(self) -> ir.Value:
        return self.formulas.finish(self.best_score[0], self.n, self.m)

    def inputs(self, rows: list[Integer]) -> Callable[[Integer], list[dict[str, Any]]]:
        """Begins a slab. The function that it gives says, for a column, what each row's cost is computed from.

        This is the only code that reads x and y. A matrix of costs needs code with a single lane.
        """
        if self.rule.reads_costs:
            return lambda j: [{"x": [self.group.x[i * self.most_m + j]]} for i in rows]
        features, y_features = self.rule.x_features, self.rule.y_features
        staged = self.group.scratch.after(BEST_VECTORS)
        self.group.copy_x(
            self.code, rows[0] * features, (rows[-1] + 1 - rows[0]) * features, staged, len(rows) * features
        )
        x = [staged.after(r * features) for r in range(len(rows))]
        held = self.formulas.held(x)
        return lambda j: self.formulas.column_inputs(x, held, self.group.y.after(j * y_features))

    def write(self, first: Integer | int, stop: Integer, columns: Columns | None = None) -> None:
        """Sweeps rows first..stop - 1. Unless `stop` ends the table, they must be whole slabs."""
        code, group, top = self.code, self.group, self.code.variable(first)
        with code.loop_while(lambda: (top < stop) & (group.stop[0] == 0)):
            i, height = top.now(), (stop - top).at_most(self.height)
            rows = [i + (height - 1).at_most(r) for r in range(self.height)]
            layers = range(len(self.rule.rows_back))
            places = [*self._above, *((layer, r) for layer in layers for r in range(self.height))]
            recent = {place: code.variables([code.infinity] * (self._reach or 1)) for place in places}
            slab = _Slab(rows, height, self.inputs(rows), recent)

            # Start left of the window: that loads the cells which steps come from, and clears those now outside it.
            begin, end = group.column_at(i, ANY_LOWEST) - self._reach, group.column_at(rows[-1], ANY_HIGHEST) + 1
            if not self._every_cell:
                begin, end = self._within_slopes(i, rows[-1], begin, end)
            begin = begin.at_least(0).at_most(self.most_m)
            end = end.at_most(self.most_m).at_least(begin)
            if columns:
                begin, end = (each.at_least(columns.left).at_most(columns.right) for each in (begin, end))
                edge = columns.edges.after((i - first) // self.height * edge_size(self.rule, self.height))
                latest = list(enumerate(product(recent.values(), range(self._reach))))
                with code.when(columns.left > 0):
                    for position, (cells, back) in latest:
                        cells[back] = edge[position]
            plain_begin, plain_end = self._plain_columns(slab, begin, end)
            with code.loop(0, 2) as side:  # a loop, so that the code for tested columns exists once
                is_first = side == 0
                with code.loop(is_first.select(begin, plain_end), is_first.select(plain_begin, end)) as j:
                    self._column(slab, j, self._tested_cell)
                with code.loop(plain_begin, is_first.select(plain_end, plain_begin)) as j:  # the hot loop
                    self._column(slab, j, self._plain_cell)
            if columns:
                with code.when(columns.right < self.most_m):
                    for position, (cells, back) in latest:
                        edge[position] = cells[back]
            top.set(i + self.height)

    def _within_slopes(self, top: Integer, bottom: Integer, begin: Integer, end: Integer) -> tuple[Integer, Integer]:
        """Narrows the columns begin..end - 1 to those of all steps on a whole path that touch rows top..bottom.

        The least and the greatest slope of a step bound a path's column, both from its start and from its end.
        """
        offsets, start, finish = [step.offset for step in self.rule.steps], self.ends.begin, self.ends.end
        slopes, rows_in_step = [Fraction(b, a) for a, b in offsets if a], max(a for a, _ in offsets)
        if not slopes:
            return begin, end
        top, bottom = top - rows_in_step, bottom + rows_in_step

        def columns(rows: Integer, slope: Fraction) -> Integer:
            return rows.at_least(0) * slope.numerator // slope.denominator

        begin = begin.at_least(columns(top - start.x, min(slopes)))
        end = end.at_most(self.most_m - columns(self.n.least_lane() - 1 - finish.x - bottom, min(slopes)))
        if len(slopes) == len(offsets):  # no step stays in its row
            begin = begin.at_least(self.m.least_lane() - 1 - finish.y - columns(self.most_n - 1 - top, max(slopes)))
            end = end.at_most(columns(bottom, max(slopes)) + start.y + 1)
        return begin, end

    def _plain_columns(self, slab: _Slab, begin: Integer, end: Integer) -> tuple[Integer, Integer]:
        """The columns in which every cell is inside the window in every lane, and neither starts nor ends a path."""
        group, ends, i, last = self.group, self.ends, slab.rows[0], slab.rows[-1]
        starts = (i == 0).select(ends.begin.y + 1, (i <= ends.begin.x).select(1, 0))
        first_end = self._first_end(self.n.at_least(i + 1).at_most(last + 1) - 1).least_lane()
        first = group.column_at(last, ALL_LOWEST).at_least(starts).at_least(begin).at_most(end)
        stop = (group.column_at(i, ALL_HIGHEST) + 1).at_most(first_end).at_most(end).at_least(first)
        # A short slab repeats its last row in place of the missing ones. That is harmless unless cells are stored.
        return first, (slab.height < self.height).select(first, stop) if self.keep else stop

    def _first_end(self, i: Integer) -> Integer:
        """For each lane, the first column of row i in which a path may end, or one beyond all tables."""
        n, m, slack = self.n, self.m, self.ends.end
        in_last_column = ((n > i) & (n - 1 - slack.x <= i)).select(m - 1, self.most_m)
        return (n - 1 == i).select(m - 1 - slack.y, in_last_column)

    def _column(self, slab: _Slab, j: Integer, cell: Callable[..., list[ir.Value]]) -> None:
        stored = self._stored.after(j * len(self._above))
        now = {place: stored[position] for position, place in enumerate(self._above)}

        def earlier(r: int, source: Source) -> ir.Value:
            place, across = (source.layer, r - source.offset[0]), source.offset[1]
            return slab.recent[place][across - 1] if across else now[place]

        for r, points in enumerate(slab.inputs(j)):
            named = {name: earlier(r, Source(0, at)) for name, at in NEIGHBOURS.items() if (0, at) in self.rule.reads}
            inputs = points | named | {"earlier": [earlier(r, source) for source in self.rule.sources]}
            now |= {(layer, r): value for layer, value in enumerate(cell(slab, r, j, inputs))}
        for position, (layer, r) in enumerate(self._above):
            stored[position] = now[layer, r + self.height]
        for place, recent in slab.recent.items():
            for back in reversed(range(self._reach)):
                recent[back] = recent[back - 1] if back else now[place]

    def _layers(self, inputs: dict[str, Any]) -> list[ir.Value]:
        return [self.formulas.evaluate(formula, **inputs) for formula in (self.rule.cell, *self.rule.layers)]

    def _plain_cell(self, slab: _Slab, r: int, j: Integer, inputs: dict[str, Any]) -> list[ir.Value]:
        values = self._layers(inputs)
        if self.keep:
            self.keep(slab.rows[r], j, values[0], lambda: self._move(inputs))
        return values

    def _tested_cell(self, slab: _Slab, r: int, j: Integer, inputs: dict[str, Any]) -> list[ir.Value]:
        code, group, ends, i = self.code, self.group, self.ends, slab.rows[r]
        values = code.variables([code.infinity] * len(self.rule.rows_back))
        in_some_window = (j >= group.column_at(i, ANY_LOWEST)) & (j <= group.column_at(i, ANY_HIGHEST))
        with code.when(in_some_window & (slab.height > r)):
            for layer, value in enumerate(self._layers(inputs)):
                values[layer] = value
            starts_here = code.variable(code.integer(0, code.integers))
            with code.when(((i == 0) & (j <= ends.begin.y)) | ((j == 0) & (i <= ends.begin.x))):
                first = self.formulas.evaluate(ends.first, **inputs)
                is_better = code.compare(first, "<=", values[0])
                values[0] = is_better.select(first, values[0])
                starts_here.set(is_better)
            with code.when(group.lanes_differ > 0):
                lowest, highest = group.lane_limits(code, i)
                for layer in range(len(self.rule.rows_back)):
                    values[layer] = ((lowest <= j - i) & (highest >= j - i)).select(values[layer], code.infinity)
            if self.keep:
                self.keep(i, j, values[0], lambda: (starts_here != 0).select(START, self._move(inputs)))
            ends_here = (self._first_end(i) <= j) & (self.m > j)
            with code.when(ends_here.any()):
                self._offer_end(i, j, values[0], ends_here)
        return [values[layer] for layer in range(len(self.rule.rows_back))]

    def _offer_end(self, i: Integer, j: Integer, value: ir.Value, ends_here: Integer) -> None:
        """Of equal ends, the one in the earliest row wins, and then the one in the earliest column."""
        code, best, cell = self.code, self.best_score[0], self.best_cell
        score = code.evaluate(self.ends.score, value=value, n=code.as_reals(i + 1), m=code.as_reals(j + 1))
        wins = code.compare(score, "<", best)
        if self.keep:
            wins = ends_here & (wins | (code.compare(score, "==", best) & (cell[0] > i)))
            cell[0], cell[1] = wins.select(i, cell[0]), wins.select(j, cell[1])
        self.best_score[0] = (ends_here & wins).select(score, best)

    def _move(self, inputs: dict[str, Any]) -> Integer:
        """The number of the first step whose offer is least."""
        best, *offers = (self.formulas.evaluate(step.offer, **inputs) for step in self.rule.steps if step.offer)
        code, move = self.code, self.code.integer(0, ir.VectorType(INT8, self.code.lanes))
        for number, offer in enumerate(offers, 1):
            move, best = code.compare(offer, "<", best).select(number, move), code.least(offer, best)
        return move


def move_keeper(code: Function, moves: Memory, stride: Integer, top: Integer | int = 0) -> Keep:
    """Keeps a byte for each lane of cell (i, j), at (i - top) * stride + j."""
    vectors = moves.after(0, ir.VectorType(INT8, code.lanes))

    def keep(i: Integer, j: Integer, value: ir.Value, move: Callable[[], Integer]) -> None:
        vectors[(i - top) * stride + j] = move()

    return keep


def cell_keeper(code: Function, cells: Memory, stride: Integer, top: Integer) -> Keep:
    """Keeps a vector for cell (i, j), in the same order."""

    def keep(i: Integer, j: Integer, value: ir.Value, move: Callable[[], Integer]) -> None:
        cells.after(0, code.reals)[(i - top) * stride + j] = value

    return keep


def solve(code: Function, group: Group, *, rule: Rule, records_moves: bool) -> None:
    """Gives each lane's result, and leaves the cell in which its path ends in the scratch memory."""
    keep = move_keeper(code, group.moves, group.moves_stride) if records_moves else None
    sweep = GeneralSweep(code, rule, group, keep, every_cell=False, stored=None)
    sweep.begin()
    sweep.write(0, sweep.most_n)
    group.out.store_first(group.size, sweep.result())
