"""Branch-free formulas, as lists of instructions that every engine can compile."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

INDEXED_INPUTS = ("x", "y", "p", "earlier")  # a feature of either point, a run-time parameter, or an earlier cell
TOTALS = ("total", "second_total")
NAMED_INPUTS = ("diag", "up", "left", *TOTALS, "lag", "value", "n", "m")

# By the size of a float in bytes. In the floats from 2 ** s to 2 ** (s + 1), the first s bits of the mantissa are the
# whole part. Shifted left by s, those become the exponent, and the fraction the mantissa. So linear_exp2(t) is
# proportional to 2 ** t at whole numbers, and a straight line between them. Above and below that range it still rises
# with t, from 2 ** (s - 3) to 2 ** (s + 3). linear_log2 shifts back, and gives a finite number for any bits, even NaN.
LINEAR_SHIFTS = {4: 5, 8: 6}


class Instruction(NamedTuple):
    """One input, constant or operation.

    The operations are add, sub, mul, div, fma, fabs, sqrt, floor, min2, min3, max2, le (a <= b), pick (a ? b : c),
    linear_exp2 and linear_log2.
    Each rounds once, and no back end may fuse or reorder them: that is what makes all engines give the same bits.
    A formula of a gradient may end in `results`, whose value is all of its operands.
    """

    opcode: str
    operands: tuple[int, ...] = ()  # positions of earlier instructions
    literal: float | None = None  # the index of an indexed input, or the number of a `constant`


@dataclass(frozen=True)
class Expression:
    """A branch-free formula. Its value is that of its last instruction."""

    instructions: tuple[Instruction, ...]

    def reads(self, opcode: str) -> bool:
        return any(instruction.opcode == opcode for instruction in self.instructions)

    @property
    def operations(self) -> int:
        return sum(bool(instruction.operands) for instruction in self.instructions)

    def evaluate(self, operations: Mapping[str, Callable[..., Any]], **inputs: Any) -> Any:
        """Runs the formula on a back end: `operations` holds a function for each operation and for `constant`."""
        values: list[Any] = []
        for opcode, operands, literal in self.instructions:
            if opcode in INDEXED_INPUTS:
                values.append(inputs[opcode][literal])
            elif opcode in NAMED_INPUTS:
                values.append(inputs[opcode])
            elif opcode == "constant":
                values.append(operations[opcode](literal))
            else:
                values.append(operations[opcode](*(values[position] for position in operands)))
        return values[-1]

    def assignments(self) -> list[tuple[str, str]]:
        """(name, formula) lines that are valid C and valid Python; the last name holds the value.

        They call the operations by name, and also `real(number)` and `infinity()`.
        """
        lines = []
        for position, (opcode, operands, literal) in enumerate(self.instructions):
            if opcode in INDEXED_INPUTS:
                formula = f"{opcode}[{literal}]"
            elif opcode in NAMED_INPUTS:
                formula = opcode
            elif opcode == "constant":
                formula = "infinity()" if literal == float("inf") else f"real({literal!r})"
            else:
                formula = f"{opcode}({', '.join(f't{operand}' for operand in operands)})"
            lines.append((f"t{position}", formula))
        return lines
