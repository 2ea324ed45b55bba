"""Makes a NaN anywhere in a user's rule reach the result, so that the call can refuse it.

Devices disagree about the minimum or maximum of a NaN, and may drop it. So a formula that can meet one is rewritten to
give minus infinity instead, and so does each later cell. Formulas that cannot meet one are left alone, at full speed.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gpudist.core.limits import MAX_LENGTH
from gpudist.rules import on_arrays
from gpudist.rules.expressions import Expression, Instruction
from gpudist.rules.rule import Rule

_NEIGHBOURS = ("diag", "up", "left")


class _Range(NamedTuple):
    """The values that an instruction of a formula can take."""

    least: float
    greatest: float
    nan: bool = False


_ANY_NUMBER = _Range(-math.inf, math.inf)


def with_nan_checks(rule: Rule, parameters: np.ndarray) -> Rule:
    # By induction, no cell is negative if neighbours that are not negative always give a cell that is not.
    cells = _Range(0, math.inf)
    if _ranges(rule.cell, parameters, cells)[-1].least < 0:
        cells = _ANY_NUMBER
    marks_cells = any(instruction.nan for instruction in _ranges(rule.cell, parameters, cells))
    if not marks_cells and not any(instruction.nan for instruction in _ranges(rule.finish, parameters, cells)):
        return rule
    names = ("cell", "diagonal", "top_border", "left_border", "finish") if marks_cells else ("finish",)
    checked: dict[str, Any] = {}
    for name in names:
        formula = getattr(rule, name)
        checked[name] = _checked(formula, _ranges(formula, parameters, cells), rule.leading_gaps)
    return replace(rule, **checked, as_written=rule)


def undefined_distance(metric: str, x: str, y: str) -> ValueError:
    return ValueError(
        f"{metric} meets NaN between {x} and {y}, as 0 / 0 or the root of a negative number gives, or minus infinity. "
        "Guard that operation in the rule, as in select(size <= 0, 0, difference / size)."
    )


def _ranges(formula: Expression, parameters: np.ndarray, cells: _Range) -> list[_Range]:
    """Interval arithmetic: each operation takes its extremes, and any NaN, at its operands' extremes or at 0."""
    dtype, operations = parameters.dtype, on_arrays.operations(np, parameters.dtype)
    largest = math.sqrt(np.finfo(dtype).max) / 2  # A job refuses larger values.
    inputs = dict.fromkeys((*_NEIGHBOURS, "value"), cells) | dict.fromkeys("xy", _Range(-largest, largest))
    inputs |= dict.fromkeys("nm", _Range(1, MAX_LENGTH)) | {"total": _Range(0, math.inf)}

    def outcome(opcode: str, operands: tuple[int, ...]) -> _Range:
        distinct = list(dict.fromkeys(operands))  # In `a * a`, both factors take the same value.
        samples = [[*ranges[at][:2], *[-0.0, 0.0] * (ranges[at].least <= 0 <= ranges[at].greatest)] for at in distinct]
        with np.errstate(all="ignore"):
            grid = dict(zip(distinct, np.meshgrid(*(np.array(each, dtype) for each in samples)), strict=True))
            results = operations[opcode](*(grid[at] for at in operands))
        if np.isnan(results).any():
            return _ANY_NUMBER._replace(nan=True)
        inherits = opcode != "le" and any(ranges[at].nan for at in operands)  # Comparing with NaN is false everywhere.
        return _Range(float(results.min()), float(results.max()), inherits)

    operations["fma"] = lambda a, b, c: a * b + c
    ranges: list[_Range] = []
    for opcode, operands, literal in formula.instructions:
        if operands:
            ranges.append(outcome(opcode, operands))
        elif opcode in inputs:
            ranges.append(inputs[opcode])
        else:
            assert literal is not None
            number = float(parameters[int(literal)]) if opcode == "p" else literal
            ranges.append(_Range(number, number))
    return ranges


def _checked(formula: Expression, ranges: list[_Range], leading_gaps: bool) -> Expression:
    """The formula, rewritten to give minus infinity (the mark) where it meets a NaN or a neighbour is marked."""
    instructions: dict[Instruction, int] = {}

    def add(opcode: str, *operands: int, literal: float | None = None) -> int:
        return instructions.setdefault(Instruction(opcode, operands, literal), len(instructions))

    def select(low: int, high: int, yes: int, no: int) -> int:
        """`yes` where low <= high. That is false where either is NaN."""
        return add("pick", add("le", low, high), yes, no)

    infinity = add("constant", literal=math.inf)
    mark = add("sub", add("constant", literal=0.0), infinity)
    places: list[int] = []  # of each of the formula's instructions among the new ones
    reads_neighbour: list[bool] = []
    for (opcode, operands, literal), outcome in zip(formula.instructions, ranges, strict=True):
        value = add(opcode, *(places[at] for at in operands), literal=literal)
        if opcode in ("min2", "min3", "max2"):
            for place in (places[at] for at in operands if ranges[at].nan):
                value = select(place, place, value, place)
        if leading_gaps and outcome.nan and opcode in ("add", "fma", "max2"):
            # A kernel may run the rule across a border, with a made-up point, for a step that comes from infinity.
            for at in (at for at in operands[-1 if opcode == "fma" else 0 :] if reads_neighbour[at]):
                value = select(infinity, places[at], infinity, value)
        places.append(value)
        reads_neighbour.append(opcode in _NEIGHBOURS or any(reads_neighbour[at] for at in operands))

    earlier = [add(opcode) for opcode in (*_NEIGHBOURS, "value") if formula.reads(opcode)]
    if not earlier:
        return formula
    least = earlier[0] if len(earlier) == 1 else add(f"min{len(earlier)}", *earlier)
    # A cell that no path reaches is infinite whatever its points are, since they may be a kernel's padding.
    instead_of_nan = mark if formula.reads("value") else select(infinity, least, infinity, mark)
    select(least, mark, mark, select(places[-1], places[-1], places[-1], instead_of_nan))
    return Expression(tuple(instructions))
