"""Writes the SIMD code that takes a group's tables from their borders to their results."""

from collections.abc import Callable

from llvmlite import ir

from gpudist.engines.cpu.codegen.machine import Machine
from gpudist.engines.cpu.codegen.rule_code import Lookup, RuleCode
from gpudist.engines.cpu.codegen.simd import Function
from gpudist.engines.cpu.codegen.values import Integer, Memory
from gpudist.engines.cpu.kernels.group import ANY_HIGHEST, ANY_LOWEST, Group
from gpudist.engines.cpu.kernels.pruned_sweep import PrunedSweep
from gpudist.engines.cpu.kernels.sweep import Scratch, Sweep
from gpudist.rules.expressions import Expression
from gpudist.rules.rule import Rule

_CELLS_BETWEEN_STOP_CHECKS = 2**20
_ROWS_AT_A_TIME = 24  # a multiple of every machine's slab height


def scratch_size(rule: Rule, machine: Machine, n: int, m: int) -> int:
    """In vectors, for tables of up to n by m cells. The bit-parallel `solve` and the walk back fit in it too."""
    return machine.rows * rule.x_features + 2 * (n + m) + 1


def solve(code: Function, group: Group, *, rule: Rule, records_moves: bool, has_cutoffs: bool = False) -> None:
    """Gives each lane's result. With cutoffs, a lane that exceeds its own may get infinity."""
    formulas, n, m = RuleCode(code, rule, group.p), group.lengths[0], group.lengths[1]
    most_n, most_m = n.greatest_lane(), m.greatest_lane()
    row = group.scratch.after(code.machine.rows * rule.x_features)
    scratch = Scratch(group.scratch, row, row.after(most_m + 1), row.after(most_m + 1 + most_n))
    _fill_borders(formulas, group, scratch, most_n, most_m)
    if rule.lagged:
        _fill_lags(formulas, group, scratch.lags, most_n, most_m)

    done, last_cells = code.variable(0), code.variables([code.infinity])

    def store_results() -> None:
        results = formulas.finish(last_cells[0], n, m)
        if has_cutoffs:
            results = code.compare(last_cells[0], "==", code.infinity).select(code.infinity, results)
        group.out.store_first(group.size, results)

    pruned = PrunedSweep(formulas, group, scratch, most_m, store_results) if has_cutoffs else None
    sweep = pruned or Sweep(formulas, group, scratch, records_moves=records_moves)
    most_rows = _rows_between_checks(code, group, most_m)
    with code.loop_while(lambda: (done < most_n) & (group.stop[0] == 0)):
        # The sweep pauses wherever a lane's table ends, since the next row overwrites that lane's last cell.
        end = (n > done).select(n, most_n).least_lane().at_most(done + most_rows)
        sweep.write(done.now(), end, most_m)
        last_column = row.after(0, code.real).gather(m * code.lanes + code.lane_numbers)
        if pruned:
            last_column = pruned.retire(n == end, last_column)
        last_cells[0] = (n == end).select(last_column, last_cells[0])
        done.set(end)
    store_results()


def _fill_borders(formulas: RuleCode, group: Group, scratch: Scratch, n: Integer, m: Integer) -> None:
    code, rule = formulas.code, formulas.rule
    # Only Itakura's window has a record for each row, and no border cell is inside it.
    lowest, highest = ((group.limits_stride > 0).select(0, limit) for limit in group.lane_limits(code, 0))

    def fill(cells: Memory, count: Integer, inside: Integer, formula: Expression, point: Callable[..., object]) -> None:
        before = code.variables([code.constant(0)])
        with code.loop(0, count) as position:
            before[0] = formulas.border(formula, point(position), before[0])
            cells[position] = (inside > position).select(before[0], code.infinity)

    def fill_column(load: Callable[[Integer], ir.Value]) -> None:
        def point(i: Integer) -> Lookup:
            return Lookup(lambda feature: load(i * rule.x_features + feature))

        fill(scratch.column, n, 0 - lowest, rule.left_border, point)

    scratch.row[0] = code.constant(0)
    fill(scratch.row.after(1), m, highest, rule.top_border, lambda j: group.y.after(j * rule.y_features))
    group.with_x(code, fill_column)


def _fill_lags(formulas: RuleCode, group: Group, lags: Memory, n: Integer, m: Integer) -> None:
    """Each lane copies its lags from the last feature of its longer series."""
    code, rule, x_is_longer = formulas.code, formulas.rule, group.lengths[0] > group.lengths[1]

    def fill(load: Callable[[Integer], ir.Value]) -> None:
        with code.loop(0, n.at_least(m)) as k:
            of_x = load((k + 1).at_most(n) * rule.x_features - 1)
            of_y = group.y[(k + 1).at_most(m) * rule.y_features - 1]
            lags[k] = x_is_longer.select(of_x, of_y)

    group.with_x(code, fill)


def _rows_between_checks(code: Function, group: Group, m: Integer) -> Integer:
    band = group.limits[ANY_HIGHEST] - group.limits[ANY_LOWEST] + 1
    width = (group.limits_stride > 0).select(m, band.at_most(m))
    return (code.integer(_CELLS_BETWEEN_STOP_CHECKS // _ROWS_AT_A_TIME - 1) // width + 1) * _ROWS_AT_A_TIME
