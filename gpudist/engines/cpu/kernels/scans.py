"""Writes the SIMD code of `Engine.scan`. Each lane holds another query and piece of a series.

The tables are swept a block of columns at a time, so that the row between two slabs stays in the cache.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from gpudist.core.jit import call
from gpudist.engines.base import Batch, Scanned, TableSpec
from gpudist.engines.cpu.codegen.machine import this_machine
from gpudist.engines.cpu.codegen.rule_code import RuleCode
from gpudist.engines.cpu.codegen.simd import Bytes, Function, Int32s, Reals, RealVectors, compiled
from gpudist.engines.cpu.codegen.values import INT32, INT64, Integer, Memory
from gpudist.engines.cpu.kernels.group import SQUARE, BatchArguments, pack
from gpudist.rules.rule import Rule

_BLOCK_VECTORS = 256  # of a block's points and its row: 32 KB at most, which is a core's first cache
_FEWEST_BLOCK_COLUMNS = 16


class ScanArguments(NamedTuple):
    """A `Scanned` as generated code receives it. `columns` arrives holding those left of the tables."""

    least: Reals
    ends: Int32s
    starts: Int32s
    columns: Reals


class Cells(NamedTuple):
    """Vectors of cells, each with the column in which its best path starts."""

    values: Memory
    starts: Memory


def scan(spec: TableSpec, x: Batch, y: Batch, columns: np.ndarray, finds_starts: bool, stop: np.ndarray) -> Scanned:
    rule, dtype, height = spec.rule, columns.dtype, columns.shape[1]
    doubled = not finds_starts and x.size > this_machine().lanes(dtype)  # starts would not fit in the registers
    machine = this_machine(doubled)
    vectors = (height + SQUARE) * (rule.x_features + 2) + _block_columns(rule) * (rule.y_features + 2) + 3 * SQUARE
    scratch = np.zeros(vectors * machine.lanes(dtype), dtype)
    found = Scanned(np.empty(x.size, dtype), np.empty(x.size, np.int32), np.empty(x.size, np.int32), columns.copy())
    batches = [(*side.arrays(), side.size, side.values.shape[1]) for side in (x, y)]
    address = compiled(scan_groups, dtype, doubled, rule=rule, finds_starts=finds_starts)
    call(address, (spec.parameters, *batches, found, height, scratch, stop))
    return found


def _block_columns(rule: Rule) -> int:
    return max(_FEWEST_BLOCK_COLUMNS, _BLOCK_VECTORS // (rule.y_features + 1) // SQUARE * SQUARE)


def scan_groups(
    code: Function,
    p: Reals,
    x: BatchArguments,
    y: BatchArguments,
    found: ScanArguments,
    height: Integer,
    scratch: RealVectors,
    stop: Bytes,
    *,
    rule: Rule,
    finds_starts: bool,
) -> None:
    formulas, width = RuleCode(code, rule, p), _block_columns(rule)
    group = _Group(formulas, code.aligned(scratch), height + SQUARE, width, finds_starts)
    with code.loop(0, x.size, code.lanes) as first:
        count, pairs = (x.size - first).at_most(code.lanes), x.in_lanes(code, first)
        pack(code, x, first, group.x.after(0, code.real), group.n)
        m = y.lengths.gather(pairs)
        with code.loop(0, group.n[0].greatest_lane()) as i:
            group.column.values[i], group.column.starts[i] = found.columns.gather(pairs.to(_wide(code)) * height + i), 0
        best = Cells(code.variables([code.infinity]), code.variables([code.integer(0, code.integers)]))
        ends, done = code.variable(code.integer(0, code.integers)), code.variable(0)

        with code.loop_while(lambda: (m > done).any() & (stop[0] == 0)):
            # A block also ends wherever a lane's table does, since the next one overwrites that lane's last column.
            end = (m > done).select(m, done + width).least_lane().at_most(done + width)
            group.load_block(y, pairs, m.at_most(done), m.at_most(end))
            group.sweep_block(done.now(), end - done)
            with code.loop(done.now(), end) as j:
                cell = group.row.values[j - done]
                is_better = code.compare(cell, "<", best.values[0]) & (m > j)
                best.values[0] = is_better.select(cell, best.values[0])
                ends.set(is_better.select(j, ends))
                if finds_starts:
                    best.starts[0] = is_better.select(group.row.starts[j - done], best.starts[0])
            with code.loop(0, count) as lane, code.when(y.lengths[first + lane] == end):  # noqa: SIM117
                with code.loop(0, x.lengths[first + lane]) as i:
                    found.columns[(first + lane) * height + i] = group.column.values.after(i, code.real)[lane]
            done.set(end)

        found.least.after(first, code.reals).store_first(count, best.values[0])
        found.ends.after(first, code.integers).store_first(count, ends.value)
        found.starts.after(first, code.integers).store_first(count, best.starts[0].value)


def _wide(code: Function) -> ir.VectorType:
    return ir.VectorType(INT64, code.lanes)


class _Group:
    """The queries in the lanes, one block of their series, and the cells left of the block and above a slab."""

    def __init__(self, formulas: RuleCode, scratch: Memory, height: Integer, width: int, finds_starts: bool) -> None:
        self.formulas, self.code, self.rule, self.finds_starts = formulas, formulas.code, formulas.rule, finds_starts
        code, rule = self.code, self.rule
        self.n = code.variables([code.integer(0, code.integers)])
        self.row = Cells(scratch, scratch.after(width, code.integers))
        self.y = scratch.after(2 * width)
        column = self.y.after(width * rule.y_features + SQUARE)
        self.column = Cells(column, column.after(height, code.integers))
        self.x = column.after(2 * height)

    def load_block(self, y: BatchArguments, pairs: Integer, begin: Integer, end: Integer) -> None:
        code = self.code
        starts = code.variables([y.starts.gather(pairs) + begin.to(_wide(code))]).after(0, INT64)
        lengths = code.variables([end - begin]).after(0, INT32)
        block = y._replace(starts=starts, lengths=lengths, size=code.integer(code.lanes))
        pack(code, block, code.integer(0), self.y.after(0, code.real), code.variables([begin]))

    def sweep_block(self, first_column: Integer, width: Integer) -> None:
        """Leaves each lane's last row in `row`, and the block's last column in `column`."""
        code, rows = self.code, self.code.machine.rows
        with code.loop(0, width) as j:  # row -1, from which a path may start anywhere
            self.row.values[j] = code.constant(0)
            if self.finds_starts:
                self.row.starts[j] = first_column + j + 1
        corner = Cells(code.variables([code.constant(0)]), code.variables([first_column.to(code.integers)]))
        whole = self.n[0].least_lane() // rows * rows
        for begin, end in ((0, whole), (whole, self.n[0].greatest_lane())):
            with code.loop(begin, end, rows) as i:
                self._sweep_slab(i, corner, first_column, width, is_whole=end is whole)

    def _sweep_slab(self, i: Integer, corner: Cells, first_column: Integer, width: Integer, *, is_whole: bool) -> None:
        """A row that a lane's query lacks hands on the cell above it."""
        code, rule, rows = self.code, self.rule, range(self.code.machine.rows)
        parts = range(1 + self.finds_starts)
        # cells[part][r + 1] is row r's cell in the column before, and cells[part][0] is the one above them.
        cells = [code.variables([corner[part][0], *(self.column[part][i + r] for r in rows)]) for part in parts]
        for part in parts:
            corner[part][0] = cells[part][len(rows)]
        x = [self.x.after((i + r) * rule.x_features) for r in rows]
        points: Sequence[Any] = [[point[0]] for point in x] if rule.x_features == 1 else x
        with code.loop(0, width) as j:  # the hot loop
            column_inputs = self.formulas.column_inputs(x, points, self.y.after(j * rule.y_features))
            up = [self.row[part][j] for part in parts]
            for r, inputs in enumerate(column_inputs):
                neighbours = {"diag": [cells[part][r] for part in parts], "up": up}
                neighbours["left"] = [cells[part][r + 1] for part in parts]
                cell = self._cell(neighbours, first_column + j, inputs)
                for part in parts:
                    cells[part][r] = up[part]
                up = cell if is_whole else [(self.n[0] > i + r).select(cell[part], up[part]) for part in parts]
            for part in parts:
                cells[part][len(rows)] = self.row[part][j] = up[part]
        for part in parts:
            for r in rows:
                self.column[part][i + r] = cells[part][r + 1]

    def _cell(self, neighbours: dict[str, list[Any]], j: Integer, inputs: dict[str, Any]) -> list[Any]:
        code, formulas = self.code, self.formulas
        inputs = inputs | {name: cell[0] for name, cell in neighbours.items()}
        cell = formulas.evaluate(self.rule.cell, **inputs)
        if not self.finds_starts:
            return [cell]
        offers = {name: formulas.evaluate(offer, **inputs) for name, offer in self.rule.offers.items()}
        best = code.minima(self.rule.cell, self.rule.nonnegative)["min3"](*offers.values())
        diag, up, left = (code.compare(offers[name], "<=", best).select(neighbours[name][1], 0) for name in offers)
        return [cell, diag.at_least(left).at_least(up).at_most(j)]
