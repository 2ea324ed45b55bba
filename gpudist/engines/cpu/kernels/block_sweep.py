"""Writes the SIMD code for blocks of a gradient's tables. Each lane holds another block, of one pair or of several.

`gpudist.rules.gradient` explains the formulas, and `gpudist.engines.cpu.kernels.blocks` the blocks.
"""

from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from llvmlite import ir

from gpudist.engines.cpu.codegen.rule_code import RuleCode
from gpudist.engines.cpu.codegen.simd import Function, Int32s, Int32Vectors, Reals, RealVectors
from gpudist.engines.cpu.codegen.values import Integer
from gpudist.engines.cpu.kernels.blocks import SIDE_STEP
from gpudist.rules.gradient import CHUNK, GradientRule

SLAB = SIDE_STEP  # rows that are swept together


class BlockGroup(NamedTuple):
    """Blocks in lanes. Rows and columns count from a block's corner, and cell (i, j) is stored at i * side + j."""

    p: Reals
    side: Integer
    height: Integer  # the most in any lane
    columns: Int32s  # for each slab, the first column that any lane needs, and one past the last
    spans: Int32Vectors  # each row's first and last column in the window; a row below the table has a first of `side`
    corners: Int32Vectors  # j - i of the blocks' corners in their tables
    x: RealVectors
    y: RealVectors
    state: RealVectors  # the cell and the remainder on each diagonal, from -side on
    totals: RealVectors  # of each cell; the pass back replaces them with weights
    total_remainders: RealVectors  # of one slab's cells, if the rule carries them
    shares: RealVectors  # three for each cell
    by_diagonal: RealVectors  # visits on their way to the next cell of each diagonal, from 1 - side on,
    by_column: RealVectors  # of each column,
    by_row: RealVectors  # and of each row, from the last to the first
    x_sums: RealVectors
    y_sums: RealVectors


def forward(code: Function, group: BlockGroup, *, rule: GradientRule) -> None:
    """Moves the state past the blocks."""
    _Sweep(code, group, rule).down(records=False)


def backward(code: Function, group: BlockGroup, *, rule: GradientRule) -> None:
    """From the blocks' checkpoints in `state`, moves the visits back past them and adds their part to the sums."""
    sweep = _Sweep(code, group, rule)
    sweep.down(records=True)
    sweep.up()
    if not rule.reads_costs:
        sweep.pull()


def finish(
    code: Function, p: Reals, cells: RealVectors, remainders: RealVectors, count: Integer, *, rule: GradientRule
) -> None:
    """Turns so many last cells into distances, and their remainders into visits. Both are padded to whole vectors."""
    evaluate = RuleCode(code, replace(rule.table, cell=rule.distance), p).evaluate
    with code.loop(0, (count + code.lanes - 1) // code.lanes) as k:
        last = {"diag": cells[k], "total": remainders[k]}
        cells[k], remainders[k] = evaluate(rule.distance, **last), evaluate(rule.seed, **last)


class _Sweep:
    def __init__(self, code: Function, group: BlockGroup, rule: GradientRule) -> None:
        self.code, self.group, self.rule = code, group, rule
        self.evaluate = RuleCode(code, replace(rule.table, cell=rule.step), group.p).evaluate
        self.features, self.height = rule.table.x_features, (group.height + SLAB - 1) // SLAB * SLAB
        self.rows = 4 if code.machine.has("avx512f") else 2  # of the sums that are held in registers together

    def _columns(self, i: Integer) -> tuple[Integer, Integer]:
        return self.group.columns[i // SLAB * 2], self.group.columns[i // SLAB * 2 + 1]

    def down(self, *, records: bool) -> None:
        code, group = self.code, self.group
        with code.loop(0, self.height, SLAB) as top:
            # Where the totals are needed only once, each slab reuses the memory of the first.
            origin = 0 if records or self.rule.reads_costs else top * group.side
            if not self.rule.reads_costs:
                self._fold(top, group.totals.after(top * group.side - origin))
            begin, end = self._columns(top)
            # A cell takes long to compute, so go along anti-diagonals, whose cells do not wait for each other.
            with (
                code.loop(begin, end + SLAB - 1) as step,
                code.loop((step + 1 - end).at_least(0), (step + 1 - begin).at_most(SLAB)) as r,
            ):
                place = (top + r) * group.side + step - r
                self._cell(top + r, step - r, group.totals[place - origin], place if records else None)

    def _fold(self, top: Integer, totals: Any) -> None:
        code, group, features, fold = self.code, self.group, self.features, self.rule.table.fold
        assert fold
        columns, (begin, end) = 4 >> code.machine.doubled, self._columns(top)
        tile = list(product(range(self.rows), range(columns)))
        with code.loop(0, SLAB, self.rows) as i, code.loop(begin // columns * columns, end, columns) as j:
            places, carry = [(i + r) * group.side + j + c for r, c in tile], self.rule.carry
            for place in places if carry else ():
                totals[place] = group.total_remainders[place] = code.constant(0)
            chunk = CHUNK if carry else features
            with code.loop(0, features, chunk) as first:
                sums = code.variables([code.constant(0)] * len(tile))
                with code.loop(first, (first + chunk).at_most(features)) as feature:
                    x = [group.x[(top + i + r) * features + feature] for r in range(self.rows)]
                    y = [group.y[(j + c) * features + feature] for c in range(columns)]
                    for k, (r, c) in enumerate(tile):
                        sums[k] = self.evaluate(fold, total=sums[k], x=[x[r]], y=[y[c]])
                for k, place in enumerate(places):
                    if carry:
                        inputs = {"total": totals[place], "diag": group.total_remainders[place], "up": sums[k]}
                        totals[place], group.total_remainders[place] = self.evaluate(carry, **inputs)
                    else:
                        totals[place] = sums[k]

    def _cell(self, i: Integer, j: Integer, total: ir.Value, place: Integer | None) -> None:
        code, group, rule = self.code, self.group, self.rule
        state = group.state.after(2 * (group.side + j - i))
        diag, first = state[0], group.spans[2 * i]
        remainders = [state[1], state[3], state[-1], group.total_remainders[i % SLAB * group.side + j]]
        inputs = {"diag": diag, "up": state[2], "left": state[-2], "x": remainders}
        inputs |= {"total": total, "lag": code.as_reals(group.corners[0] + (j - i))}
        cell, remainder, *shares = self.evaluate(rule.step, **inputs)
        if place is not None:
            for k, share in enumerate(shares):
                group.shares[3 * place + k] = share
        # The rows below a table leave its last cell in the state.
        in_table, in_window = first < group.side, (first <= j) & (group.spans[2 * i + 1] >= j)
        state[0] = in_window.select(cell, in_table.select(code.infinity, diag))
        state[1] = in_window.select(remainder, remainders[0])

    def up(self) -> None:
        code, group = self.code, self.group
        with code.loop(0, self.height) as rows_done:
            i = self.height - 1 - rows_done
            in_table, from_right = group.spans[2 * i] < group.side, code.variables([group.by_row[group.side - 1 - i]])
            begin, end = self._columns(i)
            with code.loop(0, end - begin) as columns_done:
                j = end - 1 - columns_done
                place, diagonal = i * group.side + j, group.by_diagonal.after(group.side - 1 + j - i)
                visits = self.evaluate(self.rule.visits, diag=diagonal[0], up=group.by_column[j], left=from_right[0])
                visits = in_table.select(visits, code.constant(0))
                diag, up, left = (code.builder.fmul(visits, group.shares[3 * place + k]) for k in range(3))
                diagonal[0], group.by_column[j], from_right[0] = in_table.select(diag, diagonal[0]), up, left
                group.totals[place] = self.evaluate(self.rule.weight, diag=visits, total=group.totals[place])
            group.by_row[group.side - 1 - i] = from_right[0]

    def pull(self) -> None:
        code, group, features = self.code, self.group, self.features
        with code.loop(0, self.height, self.rows) as rows_done, code.loop(0, features) as feature:
            rows = [self.height - 1 - r - rows_done for r in range(self.rows)]
            x = [group.x[i * features + feature] for i in rows]
            x_sums = code.variables([group.x_sums[i * features + feature] for i in rows])
            begin, end = self._columns(rows[0])
            with code.loop(0, end - begin) as columns_done:
                j = end - 1 - columns_done
                y, y_sum = group.y[j * features + feature], group.y_sums[j * features + feature]
                for r, i in enumerate(rows):
                    inputs = {"diag": group.totals[i * group.side + j], "x": [x[r]], "y": [y]}
                    x_sums[r] = self.evaluate(self.rule.pull, total=x_sums[r], **inputs)
                    y_sum = self.evaluate(self.rule.pull, total=y_sum, **inputs)
                group.y_sums[j * features + feature] = y_sum
            for r, i in enumerate(rows):
                group.x_sums[i * features + feature] = x_sums[r]
