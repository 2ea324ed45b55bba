"""Integers and arrays of generated code, with Python's operators. Using one writes the LLVM IR that computes it."""

from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir

INT8, INT32, INT64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)

Operand: TypeAlias = "Integer | int"


def _binary(instruction: Callable[..., ir.Value]) -> Callable[["Integer", Any], "Integer"]:
    def apply(self: "Integer", other: Operand) -> "Integer":
        return Integer(self.builder, instruction(self.builder, *alike(self.builder, self, other)))

    return apply


def _comparison(relation: str, instruction: Any = ir.IRBuilder.icmp_signed) -> Callable[["Integer", Any], "Integer"]:
    return _binary(lambda builder, a, b: instruction(builder, relation, a, b))


class Integer:
    """A signed integer, or a vector of them. A comparison gives 1-bit integers, which combine with &, | and ~.

    A scalar that meets a vector is repeated in every lane.
    """

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self._value = builder, value

    @property
    def value(self) -> ir.Value:
        return self._value

    __add__ = __radd__ = _binary(ir.IRBuilder.add)
    __mul__ = __rmul__ = _binary(ir.IRBuilder.mul)
    __sub__, __rsub__ = _binary(ir.IRBuilder.sub), _binary(lambda builder, a, b: builder.sub(b, a))
    __and__, __or__, __xor__ = _binary(ir.IRBuilder.and_), _binary(ir.IRBuilder.or_), _binary(ir.IRBuilder.xor)
    __lt__, __le__, __gt__, __ge__ = _comparison("<"), _comparison("<="), _comparison(">"), _comparison(">=")
    __eq__, __ne__ = _comparison("=="), _comparison("!=")  # type: ignore[assignment]
    # These treat the integer as unsigned.
    __floordiv__, __mod__ = _binary(ir.IRBuilder.udiv), _binary(ir.IRBuilder.urem)
    __lshift__, __rshift__ = _binary(ir.IRBuilder.shl), _binary(ir.IRBuilder.lshr)
    in_range = _comparison("<", ir.IRBuilder.icmp_unsigned)  # 0 <= self < other, in one comparison

    def __invert__(self) -> "Integer":
        return self ^ -1

    def __bool__(self) -> bool:
        raise TypeError("a generated value is unknown while the code is written; use `when` or `select`")

    def select(self, if_true: Any, if_false: Any) -> Any:
        """Chooses by this 1-bit value, between two floats, two arrays or two integers."""
        if isinstance(if_true, Memory):
            return Memory(self.builder, self.select(if_true.pointer, if_false.pointer), if_true.element)
        if isinstance(if_true, ir.Value):
            return self.builder.select(self.value, if_true, if_false)
        return Integer(self.builder, self.builder.select(self.value, *alike(self.builder, if_true, if_false)))

    def at_most(self, limit: Operand) -> "Integer":
        return (self < limit).select(self, limit)

    def at_least(self, limit: Operand) -> "Integer":
        return (self > limit).select(self, limit)

    def __abs__(self) -> "Integer":
        return self.at_least(0 - self)

    def to(self, kind: ir.Type) -> "Integer":
        """As integers of another width, or repeated in the lanes of a vector. A 1-bit value becomes 0 or 1."""
        return Integer(self.builder, converted(self.builder, self, kind))

    def lane_bits(self) -> "Integer":
        """A vector of 1-bit values as one integer, with lane 0 in its lowest bit."""
        bits = self.builder.bitcast(self.value, ir.IntType(self.value.type.count))
        return Integer(self.builder, self.builder.zext(bits, INT64))

    def any(self) -> "Integer":
        return self.lane_bits() != 0

    def lane(self, position: int) -> "Integer":
        return Integer(self.builder, self.builder.extract_element(self.value, INT32(position))).to(INT64)

    def least_lane(self) -> "Integer":
        return self._reduced("smin")

    def greatest_lane(self) -> "Integer":
        return self._reduced("smax")

    def _reduced(self, operation: str) -> "Integer":
        kind = self.value.type
        reduced = call_intrinsic(self.builder, f"vector.reduce.{operation}.{mangled(kind)}", kind.element, self.value)
        return Integer(self.builder, reduced).to(INT64)


class Variable(Integer):
    """An integer that can be assigned to. Each use reads its value at that point of the code."""

    def __init__(self, builder: ir.IRBuilder, place: "Memory") -> None:
        self.builder, self._place = builder, place

    @property
    def value(self) -> ir.Value:
        return self._place[0].value

    def now(self) -> Integer:
        """Its present value, which later assignments leave alone."""
        return Integer(self.builder, self.value)

    def set(self, value: Operand) -> None:
        self._place[0] = value


class Memory:
    """An array. Indexing loads, and assigning stores. A scalar integer is loaded as 64 bits, however it is stored."""

    def __init__(self, builder: ir.IRBuilder, pointer: ir.Value, element: ir.Type) -> None:
        self._builder, self.element = builder, element
        self.pointer = builder.bitcast(pointer, element.as_pointer())

    @property
    def address(self) -> Integer:
        return Integer(self._builder, self._builder.ptrtoint(self.pointer, INT64))

    def after(self, count: Operand, element: ir.Type | None = None) -> "Memory":
        """The array from `count` elements on, perhaps read as another type."""
        pointer = self._builder.gep(self.pointer, [converted(self._builder, count, INT64)], source_etype=self.element)
        return Memory(self._builder, pointer, element or self.element)

    def __getitem__(self, position: Operand) -> Any:
        value = self._builder.load(self.after(position).pointer, align=self._alignment, typ=self.element)
        if isinstance(self.element, ir.IntType):
            return Integer(self._builder, value).to(INT64)
        return self._wrapped(value)

    def __setitem__(self, position: Operand, value: "ir.Value | Operand") -> None:
        value = value if isinstance(value, ir.Value) else converted(self._builder, value, self.element)
        self._builder.store(value, self.after(position).pointer, align=self._alignment)

    def gather(self, positions: Integer) -> Any:
        """A vector of the scalars at a vector of positions."""
        lanes = positions.value.type.count
        vector = ir.VectorType(self.element, lanes)(ir.Undefined)
        for lane in range(lanes):
            scalar = self._builder.load(self.after(positions.lane(lane)).pointer, align=1, typ=self.element)
            vector = self._builder.insert_element(vector, scalar, INT32(lane))
        return self._wrapped(vector)

    def load_first(self, count: Integer) -> ir.Value:
        """The first vector, with zeros in place of the lanes from `count` on. Their memory need not exist."""
        zeros, name = self.element(None), f"masked.load.{mangled(self.element)}.p0"
        return call_intrinsic(self._builder, name, self.element, self.pointer, INT32(1), self._below(count), zeros)

    def store_first(self, count: Integer, vector: ir.Value) -> None:
        """Stores the first `count` lanes of a vector."""
        with self._builder.if_else((count >= self.element.count).value) as (whole, part):
            with whole:  # some processors are slow to store under a mask
                self[0] = vector
            with part:
                name = f"masked.store.{mangled(self.element)}.p0"
                call_intrinsic(self._builder, name, ir.VoidType(), vector, self.pointer, INT32(1), self._below(count))

    def _below(self, count: Integer) -> ir.Value:
        lanes = self.element.count
        return (Integer(self._builder, ir.VectorType(INT32, lanes)(list(range(lanes)))) < count.at_most(lanes)).value

    @property
    def _alignment(self) -> int:
        return min(4, getattr(scalar_of(self.element), "width", 32) // 8)

    def _wrapped(self, value: ir.Value) -> Any:
        return Integer(self._builder, value) if isinstance(scalar_of(value.type), ir.IntType) else value


def scalar_of(kind: ir.Type) -> ir.Type:
    return kind.element if isinstance(kind, ir.VectorType) else kind


def mangled(vector: ir.VectorType) -> str:
    """The type's part in the name of an intrinsic, such as v8f64."""
    return f"v{vector.count}{vector.element.intrinsic_name}"


def call_intrinsic(builder: ir.IRBuilder, name: str, result: ir.Type, *values: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [value.type for value in values])
    function = builder.module.globals.get(f"llvm.{name}") or ir.Function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, values)


def repeated(builder: ir.IRBuilder, scalar: ir.Value, lanes: int) -> ir.Value:
    first = builder.insert_element(ir.VectorType(scalar.type, lanes)(ir.Undefined), scalar, INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT32, lanes)(None))


def converted(builder: ir.IRBuilder, number: Operand, kind: ir.Type) -> ir.Value:
    if not isinstance(number, Integer):
        return kind([int(number)] * kind.count if isinstance(kind, ir.VectorType) else int(number))
    value = number.value
    if isinstance(kind, ir.VectorType) and not isinstance(value.type, ir.VectorType):
        return repeated(builder, converted(builder, Integer(builder, value), kind.element), kind.count)
    width = scalar_of(value.type).width
    resize = builder.zext if width == 1 else builder.sext if width < scalar_of(kind).width else builder.trunc
    return resize(value, kind)


def alike(builder: ir.IRBuilder, *numbers: Operand) -> list[ir.Value]:
    """In one type: that of the vector among them, if there is one."""
    numbers = tuple(each.now() if isinstance(each, Variable) else each for each in numbers)
    kinds = [number.value.type for number in numbers if isinstance(number, Integer)] or [INT64]
    kind = next((kind for kind in kinds if isinstance(kind, ir.VectorType)), kinds[0])
    return [converted(builder, number, kind) for number in numbers]
