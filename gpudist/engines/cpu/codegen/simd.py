"""A thin layer over llvmlite for writing functions on SIMD vectors.

A *writer* is a Python function that takes a `Function`, then that function's arguments, and writes its body. The
annotations say what the arguments are. Each is passed as 64 bits, so that `gpudist.core.jit.call` fits them all.
"""

import inspect
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial, reduce
from typing import Annotated, Any, TypeAlias

import numpy as np
from llvmlite import ir

from gpudist.engines.cpu.codegen.machine import Machine, compiled_once, this_machine
from gpudist.engines.cpu.codegen.values import (
    INT8,
    INT32,
    INT64,
    Integer,
    Memory,
    Operand,
    Variable,
    call_intrinsic,
    converted,
    mangled,
    repeated,
)
from gpudist.rules.expressions import LINEAR_SHIFTS, Expression

Writer: TypeAlias = Callable[..., Integer | None]

# Arrays among a writer's arguments, each with the type of its elements.
Reals = Annotated[Memory, lambda code: code.real]
RealVectors = Annotated[Memory, lambda code: code.reals]
Int32Vectors = Annotated[Memory, lambda code: code.integers]
Bytes = Annotated[Memory, lambda code: INT8]
Int32s = Annotated[Memory, lambda code: INT32]
Int64s = Annotated[Memory, lambda code: INT64]


@compiled_once
def compiled(write: Writer, dtype: np.dtype, doubled: int = False, **settings: Hashable) -> int:
    """The address of the function that a writer writes for this processor. `settings` are the writer's keywords."""
    machine = this_machine(doubled)
    return machine.load(write_module(write, machine, dtype, **settings), write.__name__)


def write_module(write: Writer, machine: Machine, dtype: np.dtype, **settings: Hashable) -> ir.Module:
    """A module with one function, which returns the writer's result or 0."""
    _, *parameters = inspect.signature(write).parameters.values()
    kinds, module = [each.annotation for each in parameters if each.kind is not each.KEYWORD_ONLY], ir.Module()
    function = ir.Function(module, ir.FunctionType(INT64, [INT64] * sum(map(_words, kinds))), write.__name__)
    code, words = Function(function, machine, dtype), iter(function.args)
    result = write(code, *[_argument(code, kind, words) for kind in kinds], **settings)
    code.give(0 if result is None else result)
    return module


def _words(kind: Any) -> int:
    return sum(map(_words, kind.__annotations__.values())) if hasattr(kind, "_fields") else 1


def _argument(code: "Function", kind: Any, words: Iterator[ir.Value]) -> Any:
    """A NamedTuple stands for its fields, one after another."""
    if hasattr(kind, "_fields"):
        return kind(*[_argument(code, field, words) for field in kind.__annotations__.values()])
    word = Integer(code.builder, next(words))
    return word if kind is Integer else code.memory(word, kind.__metadata__[0](code))


class Function:
    """One function being written. Floats are llvmlite's own values, and integers and arrays those of values.py."""

    def __init__(self, function: ir.Function, machine: Machine, dtype: np.dtype) -> None:
        self._entry = function.append_basic_block()
        self.builder = ir.IRBuilder(function.append_basic_block())
        ir.IRBuilder(self._entry).branch(self.builder.block)
        self.machine, self.lanes = machine, machine.lanes(dtype)
        self.real = ir.FloatType() if dtype.itemsize == 4 else ir.DoubleType()
        self.reals, self.integers = ir.VectorType(self.real, self.lanes), ir.VectorType(INT32, self.lanes)
        self.words = ir.VectorType(ir.IntType(8 * dtype.itemsize), self.lanes)  # integers as wide as the floats
        self.infinity = self.constant(math.inf)
        self.lane_numbers = Integer(self.builder, self.integers(list(range(self.lanes))))
        self._linear_shift = LINEAR_SHIFTS[dtype.itemsize]
        self._has_integer_minimum = machine.has("avx512f") or (machine.has("avx2") and dtype.itemsize == 4)

    def integer(self, number: Operand, kind: ir.Type = INT64) -> Integer:
        return Integer(self.builder, converted(self.builder, number, kind))

    def memory(self, address: Integer, element: ir.Type) -> Memory:
        return Memory(self.builder, self.builder.inttoptr(address.value, element.as_pointer()), element)

    def aligned(self, memory: Memory) -> Memory:
        """The array from its next cache line on. A vector that straddles two lines costs two loads."""
        return memory.after(0, INT8).after((0 - memory.address) & 63, memory.element)

    def variables(self, values: Sequence[ir.Value | Integer]) -> Memory:
        """Local variables, which stay in registers as long as they are indexed by constants."""
        plain = [value.value if isinstance(value, Integer) else value for value in values]
        entry = ir.IRBuilder()
        entry.position_at_start(self._entry)
        variables = Memory(self.builder, entry.alloca(ir.ArrayType(plain[0].type, len(plain))), plain[0].type)
        for position, value in enumerate(plain):
            variables[position] = value
        return variables

    def variable(self, start: Operand) -> Variable:
        return Variable(self.builder, self.variables([start if isinstance(start, Integer) else self.integer(start)]))

    def constant(self, number: float) -> ir.Value:
        return self.reals([number] * self.lanes)

    def spread(self, scalar: ir.Value) -> ir.Value:
        """The same float in every lane."""
        return repeated(self.builder, scalar, self.lanes)

    def first_lane(self, vector: ir.Value) -> ir.Value:
        return self.builder.extract_element(vector, INT32(0))

    def as_reals(self, counts: Integer) -> ir.Value:
        return self.builder.sitofp(counts.to(self.integers).value, self.reals)

    def compare(self, a: ir.Value, relation: str, b: ir.Value) -> Integer:
        return Integer(self.builder, self.builder.fcmp_ordered(relation, a, b))

    def when(self, test: Integer) -> AbstractContextManager[Any]:
        return self.builder.if_then(test.value)

    def branches(self, test: Integer) -> AbstractContextManager[Any]:
        """Gives two contexts: for the code to run if the test holds, and if it does not."""
        return self.builder.if_else(test.value)

    @contextmanager
    def loop_while(self, test: Callable[[], Integer]) -> Iterator[None]:
        start, body, done = (self.builder.append_basic_block() for _ in range(3))
        self.builder.branch(start)
        self.builder.position_at_end(start)
        self.builder.cbranch(test().value, body, done)
        self.builder.position_at_end(body)
        yield
        self.builder.branch(start)
        self.builder.position_at_end(done)

    @contextmanager
    def loop(self, start: Operand, stop: Operand, step: Operand = 1) -> Iterator[Integer]:
        counter = self.variable(start)
        with self.loop_while(lambda: counter < stop):
            position = counter.now()
            yield position
            counter.set(position + step)

    def call(self, address: Integer, *arguments: Memory | Integer | int) -> None:
        words = [self.integer(each.address if isinstance(each, Memory) else each).value for each in arguments]
        signature = ir.FunctionType(ir.VoidType(), [INT64] * len(words))
        self.builder.call(self.builder.inttoptr(address.value, signature.as_pointer()), words)

    def give(self, result: Operand = 0) -> None:
        self.builder.ret(self.integer(result).value)

    def minima(self, expression: Expression, nonnegative: bool) -> dict[str, Callable[..., ir.Value]]:
        """The fastest min2 and min3 for a formula."""
        least = self._least_bits if nonnegative and self._has_integer_minimum else self.least
        # A core compares floats in the units that add. An fma runs in others, so its formula can afford one there.
        last = self.least if expression.reads("fma") else least
        return {"min2": least, "min3": lambda a, b, c: last(least(a, c), b)}  # b is usually `up`, which is ready last

    def evaluate(self, expression: Expression, *, nonnegative: bool = False, **inputs: Any) -> ir.Value:
        builder = self.builder
        operations = {
            "add": builder.fadd,
            "sub": builder.fsub,
            "mul": builder.fmul,
            "div": builder.fdiv,
            "fma": partial(self.intrinsic, "fma"),
            "fabs": partial(self.intrinsic, "fabs"),
            "sqrt": partial(self.intrinsic, "sqrt"),
            "floor": partial(self.intrinsic, "floor"),
            "linear_exp2": lambda t: self._from_bits(self._bits(t) << self._linear_shift),
            "linear_log2": self._linear_log2,
            "max2": lambda a, b: self.compare(a, ">", b).select(a, b),
            "le": lambda a, b: builder.fcmp_ordered("<=", a, b),
            "pick": builder.select,
            "constant": self.constant,
            "results": lambda *values: values,
        }
        return expression.evaluate(operations | self.minima(expression, nonnegative), **inputs)

    def least(self, *values: ir.Value) -> ir.Value:
        return reduce(lambda a, b: self.compare(a, "<", b).select(a, b), values)

    def _least_bits(self, *values: ir.Value) -> ir.Value:
        """Floats that are not negative order like their bits, and more of a core's units can compare integers."""
        return self._from_bits(reduce(Integer.at_most, map(self._bits, values)))

    def _linear_log2(self, value: ir.Value) -> ir.Value:
        return self._from_bits(self._bits(value) >> self._linear_shift | self._bits(self.constant(2)))

    def _bits(self, value: ir.Value) -> Integer:
        return Integer(self.builder, self.builder.bitcast(value, self.words))

    def _from_bits(self, bits: Integer) -> ir.Value:
        return self.builder.bitcast(bits.value, self.reals)

    def intrinsic(self, name: str, *vectors: ir.Value) -> ir.Value:
        """One of LLVM's functions whose operands and result are vectors of one type."""
        return call_intrinsic(self.builder, f"{name}.{mangled(vectors[0].type)}", vectors[0].type, *vectors)
