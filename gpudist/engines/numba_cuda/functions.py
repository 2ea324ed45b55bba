"""A rule's expressions as Numba CUDA device functions."""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from gpudist.engines.numba_cuda.library import cuda, libdevice
from gpudist.rules.expressions import LINEAR_SHIFTS, Expression
from gpudist.rules.rule import Rule
from gpudist.rules.steps import NEIGHBOURS, START, Offset

# x and y are flat arrays of features, and a point is a position in them.
POINTS = "x, x_at, y, y_at, p"


def device_function(function: Callable[..., Any]) -> Any:
    return cuda.jit(function, device=True)


def cell_function(rule: Rule, expression: Expression, dtype: np.dtype) -> Any:
    """A cell or a border, as a function of (x, x_at, y, y_at, p, diag, up, left, the longer of x and y)."""
    names, lines = _totals(rule, dtype) if expression.reads("total") else (_operations(dtype), [])
    if expression.reads("lag"):
        lines.append(f"lag = longer[unsigned(abs(x_at - y_at) + {rule.y_features - 1})]")
    return _compile(f"{POINTS}, diag, up, left, longer", lines + _lines(expression), names)


def layers_function(rule: Rule, dtype: np.dtype, place: Any) -> Any:
    """For a rule with `ends`: all layers of one cell, as a function of (x, x_at, y, y_at, p, may_start, slots, at).

    They are read from, and stored in, slots[place(at, layer, rows back, columns back)]. If the rule reads costs, the
    function gives the cell's move: the number of the first step whose offer is least, or START.
    """
    assert rule.ends
    names, lines = _totals(rule, dtype)

    def slot(layer: int, offset: Offset = (0, 0)) -> str:
        return f"slots[place(at, {layer}, {offset[0]}, {offset[1]})]"

    def assigned(name: str, expression: Expression) -> list[str]:
        *steps, last = _lines(expression)
        return [*steps, last.replace("return", f"{name} =")]

    lines += [f"{name} = {slot(0, at)}" for name, at in NEIGHBOURS.items() if (0, at) in rule.reads]
    lines += [f"earlier = ({''.join(f'{slot(*source)}, ' for source in rule.sources)})"] if rule.sources else []
    for layer, formula in enumerate(rule.layers, 1):
        lines += assigned(slot(layer), formula)
    lines += [*assigned("cell", rule.cell), *assigned("first", rule.ends.first)]
    lines.append(f"{slot(0)} = min2(first, cell) if may_start else cell")
    if rule.reads_costs:
        for number, step in enumerate(rule.steps):
            assert step.offer
            wins = f"if offer < best: move, best = {number}, offer" if number else "move, best = 0, offer"
            lines += [*assigned("offer", step.offer), wins]
        lines.append(f"return {START} if may_start and first <= cell else move")
    return _compile(f"{POINTS}, may_start, slots, at", lines, names | {"place": place})


def _totals(rule: Rule, dtype: np.dtype) -> tuple[dict[str, Any], list[str]]:
    """The names that a formula may call, and the lines that loop over its channels."""
    names, lines = _operations(dtype), []
    if rule.fold:
        names = names | {"fold": _compile(f"{POINTS}, total", _lines(rule.fold), names)}
        for total, features in rule.folds.items():
            lines += [
                f"{total} = real(0)",
                f"for k in {features}:",
                f"    {total} = fold(x, x_at + k, y, y_at + k, p, {total})",
            ]
    return names, lines


def finish_function(formula: Expression, dtype: np.dtype) -> Any:
    """A rule's `finish`, or the score of its ends."""
    return _compile("value, n, m, p", _lines(formula), _operations(dtype))


def _lines(expression: Expression) -> list[str]:
    lines = []
    for instruction, (name, formula) in zip(expression.instructions, expression.assignments(), strict=True):
        if instruction.opcode in ("x", "y"):  # Numba tests a signed index for being negative
            formula = f"{instruction.opcode}[unsigned({instruction.opcode}_at + {instruction.literal})]"
        lines.append(f"{name} = {formula}")
    return [*lines, f"return {name}"]


def _compile(parameters: str, lines: list[str], names: dict[str, Any]) -> Any:
    scope: dict[str, Any] = names | {"__name__": __name__}
    exec("\n    ".join([f"def formula({parameters}):", *lines]), scope)
    return device_function(scope["formula"])


@cache
def _operations(dtype: np.dtype) -> dict[str, Any]:
    """Numba has no switch for contraction, but it never fuses libdevice's *_rn products into a sum."""
    single, real = dtype == np.float32, dtype.type
    least = libdevice.fminf if single else libdevice.fmin
    word = np.uint32 if single else np.uint64
    shift, two = word(LINEAR_SHIFTS[dtype.itemsize]), real(2).view(word)
    return {
        "add": operator.add,
        "sub": operator.sub,
        "mul": libdevice.fmul_rn if single else libdevice.dmul_rn,
        "div": libdevice.fdiv_rn if single else libdevice.ddiv_rn,
        "fma": libdevice.fmaf if single else libdevice.fma,
        "fabs": abs,
        "sqrt": libdevice.fsqrt_rn if single else libdevice.dsqrt_rn,
        "floor": libdevice.floorf if single else libdevice.floor,
        "linear_exp2": device_function(lambda t: word(real(t).view(word) << shift).view(real)),
        "linear_log2": device_function(lambda w: word(real(w).view(word) >> shift | two).view(real)),
        "min2": least,
        "min3": device_function(lambda a, b, c: least(least(a, b), c)),
        "max2": libdevice.fmaxf if single else libdevice.fmax,
        "le": operator.le,
        "pick": device_function(lambda test, yes, no: yes if test else no),
        "real": real,
        "infinity": device_function(lambda: real(np.inf)),
        "unsigned": np.uint64,
    }
