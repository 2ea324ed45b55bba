"""Writes the SIMD code for series of one length at a band of 0, where the table is only its diagonal.

Each cell waits for the one before, so several tables are computed side by side.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir

from gpudist.engines.cpu.codegen.rule_code import RuleCode
from gpudist.engines.cpu.codegen.simd import Function, Reals, RealVectors
from gpudist.engines.cpu.codegen.values import Integer
from gpudist.engines.cpu.kernels.group import BatchArguments
from gpudist.rules.rule import Rule

_PAIRS_SIDE_BY_SIDE = 4


def cross(
    code: Function,
    p: Reals,
    x: BatchArguments,
    y: RealVectors,
    count: Integer,
    n: Integer,
    out: Reals,
    out_stride: Integer,
    *,
    rule: Rule,
) -> None:
    """Every series of x against the `count` series that are packed in the lanes of y."""
    formulas, together, size = RuleCode(code, rule, p), code.machine.rows, x.size
    with code.loop(0, size, together) as first:
        series = [x.series((first + r).at_most(size - 1)) for r in range(together)]

        def points(i: Integer) -> tuple[list[Any], list[Any]]:
            of_x = [formulas.shared_point(values.after(i * rule.x_features)) for values in series]
            return of_x, [y.after(i * rule.y_features)] * together

        results = code.variables(_results(formulas, n, together, points))
        with code.loop(0, (size - first).at_most(together)) as r:
            out.after((first + r) * out_stride, code.reals).store_first(count, results[r])


def paired(code: Function, p: Reals, x: BatchArguments, y: BatchArguments, out: Reals, *, rule: Rule) -> None:
    """x[k] against y[k], straight from the caller's memory: packing lanes would cost more than these few operations."""
    formulas, n = RuleCode(code, rule, p), x.lengths[0]
    with code.loop(0, x.size, _PAIRS_SIDE_BY_SIDE) as first:
        indices = [(first + r).at_most(x.size - 1) for r in range(_PAIRS_SIDE_BY_SIDE)]
        sides = [([x.series(k) for k in indices], rule.x_features), ([y.series(k) for k in indices], rule.y_features)]

        def points(i: Integer) -> list[list[Any]]:
            return [[formulas.shared_point(each.after(i * features)) for each in side] for side, features in sides]

        for index, result in zip(indices, _results(formulas, n, len(indices), points), strict=True):
            out[index] = code.first_lane(result)


def _results(formulas: RuleCode, n: Integer, tables: int, points: Callable[[Integer], Sequence[Any]]) -> list[ir.Value]:
    """`points(i)` gives point i of each table's x, and point i of each table's y."""
    code, rule = formulas.code, formulas.rule
    lags = [y[rule.y_features - 1] for y in points(code.integer(0))[1]]
    cells = code.variables([code.constant(0)] * tables)
    with code.loop(0, n) as i:
        x, y = points(i)
        for r, totals in enumerate(formulas.totals(x, y)):
            cells[r] = formulas.evaluate(rule.diagonal, x=x[r], y=y[r], diag=cells[r], lag=lags[r], **totals)
    return [formulas.finish(cells[r], n, n) for r in range(tables)]
