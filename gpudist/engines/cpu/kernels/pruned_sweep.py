"""A sweep that leaves out the cells which are beyond the cutoff in every lane, as in Herrmann and Webb's EAPrunedDTW.

A cell is *live* if a path through it might still end within the cutoff, and otherwise *dead*. Under a monotone rule no
step lowers a cell, so a live cell takes its value from a live neighbour. Any dead value can therefore stand in for any
other, and cells that are left out need not even be cleared. Live cells come out with the bits of the whole table.
"""

from collections.abc import Callable

import numpy as np
from llvmlite import ir

from gpudist.engines.cpu.codegen.rule_code import RuleCode
from gpudist.engines.cpu.codegen.values import Integer
from gpudist.engines.cpu.kernels.group import Group
from gpudist.engines.cpu.kernels.sweep import Columns, Scratch, Slab, Sweep

_THRESHOLD_DIGITS = 4  # of the mantissa; with more, finding the threshold takes longer than it saves
_MORE_COLUMNS = 4  # swept at a time, while a slab's last column is live
_ROWS_BETWEEN_TRIMS = 8


class PrunedSweep(Sweep):
    def __init__(self, formulas: RuleCode, group: Group, scratch: Scratch, m: Integer, end: Callable[[], None]) -> None:
        """`end` writes the code that stores the results so far, for when no cell is live any more."""
        super().__init__(formulas, group, scratch, records_moves=False)
        code, self._end = self.code, end
        self._least_dead = code.variables([self._threshold()])
        # The live cells of the last row swept are among row[first : stop].
        self._first, self._stop = code.variable(0), code.variable(m + 1 if self.rule.leading_gaps else 1)

    def retire(self, lanes: Integer, last_cells: ir.Value) -> ir.Value:
        """Gives the last cells with infinity for the dead. These lanes' tables have ended, so all their cells die."""
        exact = self._is_dead(last_cells).select(self.code.infinity, last_cells)
        self._least_dead[0] = lanes.select(self.code.constant(0), self._least_dead[0])
        return exact

    def _threshold(self) -> ir.Value:
        """For each lane, a cell whose result would be above the cutoff, and nearly the least such.

        It is a bisection on the bits, which works for any `finish` that never falls.
        """
        code, group, builder = self.code, self.group, self.code.builder
        limits, cutoffs = np.finfo(f"f{code.words.element.width // 8}"), group.out.load_first(group.size)
        digits = limits.nexp + _THRESHOLD_DIGITS
        # It starts as a NaN, and stays one if no cell is too large. No comparison with that holds, so no cell is dead.
        dead = code.variable(code.integer(((1 << digits) - 1) << (limits.bits - 1 - digits), code.words))
        with code.loop(0, digits) as step:
            lower = dead ^ (code.integer(1 << (limits.bits - 2)) >> step)
            result = self.formulas.finish(builder.bitcast(lower.value, code.reals), group.lengths[0], group.lengths[1])
            dead.set(code.compare(result, ">", cutoffs).select(lower, dead))
        return builder.bitcast(dead.value, code.reals)

    def _is_dead(self, cells: ir.Value) -> Integer:
        return self.code.compare(cells, ">=", self._least_dead[0])

    def _is_live(self, cells: ir.Value) -> Integer:
        return (~self._is_dead(cells)).any()

    def _columns(self, i: Integer, height: Integer, m: Integer) -> Columns:
        code, row, first, stop = self.code, self.scratch.row, self._first, self._stop
        with code.when(i % _ROWS_BETWEEN_TRIMS < self.rows):
            with code.loop_while(lambda: (first < stop) & ~self._is_live(row[first])):
                first.set(first + 1)
            with code.loop_while(lambda: (first < stop) & ~self._is_live(row[(stop - 1).at_least(0)])):
                stop.set(stop - 1)
            with code.when(first >= stop):
                self._end()
                code.give()
        begin, whole_begin, whole_end, end = super()._columns(i, height, m)
        begin = (first > whole_begin).select((first - 1).at_most(end), begin)
        whole_begin = whole_begin.at_least(begin)
        return Columns(begin, whole_begin, whole_end.at_least(whole_begin), end)

    def _whole_columns(self, slab: Slab, columns: Columns) -> Integer:
        code, (_, begin, whole_end, end) = self.code, columns
        done, goes_on = code.variable(begin), code.variable(1)
        # Live cells mostly move on by a column in each row.
        until = code.variable((self._stop + self.rows).at_least(begin))
        with code.loop_while(lambda: (goes_on > 0) & (done < whole_end)):
            with code.loop(done, until.at_most(whole_end)) as j:
                self._known_column(slab, j, range(self.rows))
            done.set(until.at_most(whole_end))
            least = code.least(*(slab.cells[r + 1] for r in range(self.rows)))
            goes_on.set((until > whole_end) | self._is_live(least))
            until.set(until + _MORE_COLUMNS)
        self._stop.set((goes_on > 0).select(end + 1, done))
        return goes_on > 0
