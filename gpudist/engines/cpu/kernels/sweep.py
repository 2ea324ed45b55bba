"""Writes the SIMD code that sweeps rows of a group's tables. Each lane holds another pair, so lanes never interact.

Several rows, a *slab*, move across the table together, one column at a time. Their cells stay in registers, and only
the slab's last row is stored.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from llvmlite import ir

from gpudist.engines.cpu.codegen.rule_code import RuleCode
from gpudist.engines.cpu.codegen.values import Integer, Memory
from gpudist.engines.cpu.kernels.group import ALL_HIGHEST, ALL_LOWEST, ANY_HIGHEST, ANY_LOWEST, Group, move_bits

# Beside a costlier cell, the tests at a window's edge cost little, so unrolling them away would only slow compilation.
_MOST_UNROLLED_OPERATIONS = 12


class Scratch(NamedTuple):
    """Arrays of vectors."""

    slab_points: Memory  # the points of x that the slab's rows belong to
    row: Memory  # row[j + 1] is D(i - 1, j) for the next row i to sweep, from j = -1 on
    column: Memory  # column[i] is D(i, -1)
    lags: Memory  # lags[|i - j|] is the rule's `lag`, if it reads that


class Slab(NamedTuple):
    first: Integer
    height: Integer  # only a table's last slab can be short of rows
    points: Sequence[Any]  # each row's point, as a rule indexes it
    cells: Memory  # cells[r + 1] is row r's cell in the column before; cells[0] is the one above them


class Columns(NamedTuple):
    """The columns that a slab crosses. From `whole_begin` to `whole_end`, all its cells are inside every window."""

    begin: Integer
    whole_begin: Integer
    whole_end: Integer
    end: Integer


class Sweep:
    def __init__(self, formulas: RuleCode, group: Group, scratch: Scratch, *, records_moves: bool) -> None:
        self.formulas, self.code, self.rule = formulas, formulas.code, formulas.rule
        machine = self.code.machine
        self.rows = machine.heavy_rows if self.rule.is_heavy and not self.rule.fold else machine.rows
        self.group, self.scratch, self.records_moves = group, scratch, records_moves

    def write(self, first: Integer, stop: Integer, m: Integer) -> None:
        """Moves `row` down through rows first..stop - 1 of tables with at most m columns."""
        code, group, row = self.code, self.group, self.scratch.row
        with code.loop(first, stop, self.rows) as i:
            height = (stop - i).at_most(self.rows)
            last = i + height - 1
            begin, whole_begin, whole_end, end = columns = self._columns(i, height, m)
            borders = [self.scratch.column[(i + r).at_most(last)] for r in range(self.rows)]
            lefts = [(begin > 0).select(code.infinity, border) for border in borders]
            slab = Slab(i, height, self._points(i, height), code.variables([row[begin], *lefts]))
            row[begin] = lefts[-1]
            is_one_band = ((group.limits_stride | group.lanes_differ) == 0) & (whole_begin < whole_end)
            self._window_edge(slab, begin, whole_begin, is_one_band, lambda step: range(step + 1))
            with code.when(self._whole_columns(slab, columns)):
                self._window_edge(slab, whole_end, end, is_one_band, lambda step: range(step + 1, self.rows))

    def _columns(self, i: Integer, height: Integer, m: Integer) -> Columns:
        group, last = self.group, i + height - 1
        # Both ends of a row grow with i, so the slab's first and last row bound it.
        begin = group.column_at(i, ANY_LOWEST).at_least(0).at_most(m)
        end = (group.column_at(last, ANY_HIGHEST) + 1).at_most(m).at_least(begin)
        whole_begin = group.column_at(last, ALL_LOWEST).at_least(begin).at_most(end)
        whole_end = (group.column_at(i, ALL_HIGHEST) + 1).at_most(end).at_least(whole_begin)
        return Columns(begin, whole_begin, (height >= self.rows).select(whole_end, whole_begin), end)

    def _whole_columns(self, slab: Slab, columns: Columns) -> Integer:
        """Sweeps the columns that need no tests, and says whether those after them are needed."""
        for start, end, tie_goes_left in self._parts(slab, columns.whole_begin, columns.whole_end):
            with self.code.loop(start, end) as j:  # the hot loop
                self._known_column(slab, j, range(self.rows), tie_goes_left)
        return columns.whole_end < columns.end

    def _parts(self, slab: Slab, begin: Integer, end: Integer) -> list[tuple[Integer, Integer, bool | None]]:
        """Ranges of columns, each with whether i <= j in all its cells. Only moves depend on that."""
        if not self.records_moves:
            return [(begin, end, None)]
        meets, leaves = ((slab.first + r).at_least(begin).at_most(end) for r in (0, self.rows - 1))
        return [(begin, meets, False), (meets, leaves, None), (leaves, end, True)]

    def _points(self, i: Integer, height: Integer) -> Sequence[Any]:
        features, staged = self.rule.x_features, self.scratch.slab_points
        self.group.copy_x(self.code, i * features, height * features, staged, self.rows * features)
        return self.formulas.held([staged.after(r * features) for r in range(self.rows)])

    def _column_inputs(self, slab: Slab, j: Integer) -> list[dict[str, Any]]:
        y = self.group.y.after(j * self.rule.y_features)
        x = [self.scratch.slab_points.after(r * self.rule.x_features) for r in range(self.rows)]
        return self.formulas.column_inputs(x, slab.points, y)

    def _cell(self, i: Integer, j: Integer, tie_goes_left: bool | None = None, **inputs: Any) -> ir.Value:
        if self.rule.lagged:
            inputs["lag"] = self.scratch.lags[abs(j - i)]
        if self.records_moves:
            moves = self.group.moves.after(0, move_bits(self.code)).after(2 * (i * self.group.moves_stride + j))
            move = self.formulas.move(i <= j if tie_goes_left is None else tie_goes_left, **inputs)
            moves[0], moves[1] = (part.lane_bits() for part in move)
        return self.formulas.evaluate(self.rule.cell, **inputs)

    def _known_column(self, slab: Slab, j: Integer, inside: range, tie_goes_left: bool | None = None) -> None:
        """A column in which the rows `inside`, and no others, are inside the window in every lane."""
        cells, row, inputs = slab.cells, self.scratch.row, self._column_inputs(slab, j)
        up = row[j + 1]
        for r in range(self.rows):
            diag, cells[r] = cells[r], up
            neighbours = {"diag": diag, "up": up, "left": cells[r + 1]}
            if r in inside:
                up = self._cell(slab.first + r, j, tie_goes_left, **neighbours, **inputs[r])
            else:
                up = self.code.infinity
        cells[self.rows] = row[j + 1] = up

    def _window_edge(
        self, slab: Slab, begin: Integer, end: Integer, is_one_band: Integer, inside: Callable[[int], range]
    ) -> None:
        """The columns at one edge of the window. A band's edge cuts off a known triangle, which needs no tests."""
        if self.rule.operations > _MOST_UNROLLED_OPERATIONS:
            self._tested_columns(slab, begin, end)
            return
        with self.code.branches(is_one_band & (end - begin >= self.rows - 1)) as (triangle, other):
            with triangle:
                for step in range(self.rows - 1):
                    self._known_column(slab, begin + step, inside(step))
            with other:
                self._tested_columns(slab, begin, end)

    def _tested_columns(self, slab: Slab, begin: Integer, end: Integer) -> None:
        """Columns in which each cell is tested against the window. A short slab has no other kind."""
        code, group, cells, row = self.code, self.group, slab.cells, self.scratch.row
        rows = [(slab.first + r).at_most(slab.first + slab.height - 1) for r in range(self.rows)]
        firsts = [group.column_at(i, ANY_LOWEST) for i in rows]
        # A row that a short slab lacks has no columns, and hands the cell above it on to the store below.
        widths = [
            (slab.height > r).select(group.column_at(i, ANY_HIGHEST) - firsts[r] + 1, 0) for r, i in enumerate(rows)
        ]
        with code.loop(begin, end) as j:
            inputs, up = self._column_inputs(slab, j), row[j + 1]
            for r, i in enumerate(rows):
                diag, cells[r] = cells[r], up
                cell = code.variables([up])
                with code.branches((j - firsts[r]).in_range(widths[r])) as (inside, outside):
                    with inside:
                        cell[0] = self._cell(i, j, diag=diag, up=up, left=cells[r + 1], **inputs[r])
                        with code.when(group.lanes_differ > 0):
                            lowest, highest = group.lane_limits(code, i)
                            cell[0] = ((lowest <= j - i) & (highest >= j - i)).select(cell[0], code.infinity)
                    with outside:
                        cell[0] = (slab.height > r).select(code.infinity, up)
                up = cell[0]
            cells[self.rows] = row[j + 1] = up
