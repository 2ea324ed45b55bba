"""The vocabulary that rules are written in. Calling a rule on Terms records its formula instead of computing it."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NoReturn, TypeAlias

# More channels than this are looped over: spelt out, they would exhaust a GPU's registers and slow compilation.
MOST_UNROLLED_CHANNELS = 16

_NOT_A_NUMBER = "a point is not a number: take a channel, as in x[0], or a cost, as in absolute(x, y)"


class Term:
    """A number that is known only when a kernel runs. Supports + - * /, abs, and <= or >= inside `select`."""

    __slots__ = ("literal", "opcode", "operands")

    def __init__(self, opcode: str, *operands: "Number", literal: float | None = None) -> None:
        self.opcode, self.operands, self.literal = opcode, tuple(map(as_term, operands)), literal
        if any(operand.opcode == "le" for operand in self.operands[opcode == "pick" :]):
            raise TypeError("a comparison is not a number: use select(test, yes, no)")

    def equals(self, number: float) -> bool:
        return self.opcode == "constant" and self.literal == number

    # A border's formula is the cell rule with two infinite neighbours. Simplifying 0 and infinity here keeps it short.
    def __add__(self, other: "Number") -> "Term":
        other = as_term(other)
        if self.equals(0) or other.equals(math.inf):
            return other
        if other.equals(0) or self.equals(math.inf):
            return self
        return Term("add", self, other)

    def __sub__(self, other: "Number") -> "Term":
        return self if as_term(other).equals(0) else Term("sub", self, other)

    def __rsub__(self, other: float) -> "Term":
        return Term("sub", other, self)

    def __mul__(self, other: "Number") -> "Term":
        return Term("mul", self, other)

    def __truediv__(self, other: "Number") -> "Term":
        return Term("div", self, other)

    def __rtruediv__(self, other: float) -> "Term":
        return Term("div", other, self)

    def __neg__(self) -> "Term":
        return Term("sub", 0, self)

    def __abs__(self) -> "Term":
        return Term("fabs", self)

    def __le__(self, other: "Number") -> "Term":
        return Term("le", self, other)

    def __ge__(self, other: "Number") -> "Term":
        return Term("le", other, self)

    def __lt__(self, other: object) -> NoReturn:
        raise TypeError("a rule compares with <= or >= inside select, and takes minimum and maximum for min and max")

    def __float__(self) -> NoReturn:
        raise TypeError("a rule cannot call math or NumPy on its values: use the functions of gpudist.vocabulary")

    def __pow__(self, power: int) -> "Term":
        if not isinstance(power, int) or power < 1:
            raise TypeError("a rule can raise only to a fixed whole power, such as 2; for 0.5, use sqrt")
        return self if power == 1 else square(self ** (power // 2)) if power % 2 == 0 else self ** (power - 1) * self

    def __bool__(self) -> NoReturn:
        raise TypeError("a rule cannot branch: use select, minimum and maximum")

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("a rule cannot test equality: use <= or >= inside select")

    __gt__ = __lt__
    __radd__ = __add__
    __rmul__ = __mul__
    __hash__ = object.__hash__


Number: TypeAlias = Term | float


def as_term(number: Number) -> Term:
    if isinstance(number, Sequence):
        raise TypeError(_NOT_A_NUMBER)
    return number if isinstance(number, Term) else Term("constant", literal=float(number))


# A value that depends only on |i - j| and max(n, m). A record supplies it as the last of its extras: point k of a
# series of length n holds the value for |i - j| = k and max(n, m) = n.
LAG = Term("lag")


def parameter(number: float) -> Term:
    """An option's value, read at run time, so that one compiled kernel serves every value."""
    return Term("p", literal=float(number))


def minimum(*numbers: Number) -> Term:
    finite = list({id(term): term for term in map(as_term, numbers) if not term.equals(math.inf)}.values())
    if len(finite) > 3:
        return minimum(minimum(*finite[:3]), *finite[3:])
    if len(finite) > 1:
        return Term(f"min{len(finite)}", *finite)
    if finite and finite[0].opcode == "mul" and len(numbers) > 1:
        # In the full cell, the minimum keeps this product from being fused into a later sum. A border must round alike.
        return Term("rounded", finite[0])
    return finite[0] if finite else as_term(math.inf)


def maximum(first: Number, second: Number) -> Term:
    """If only the first is NaN, every engine gives the second."""
    first, second = as_term(first), as_term(second)
    if first.equals(math.inf) or second.equals(math.inf):
        return as_term(math.inf)
    if first.equals(0) and second.opcode == "fabs":
        return second
    return Term("max2", first, second)


def select(test: Term, yes: Number, no: Number) -> Term:
    if not isinstance(test, Term) or test.opcode != "le":
        raise TypeError("select takes a comparison first, made with <= or >=")
    yes, no = as_term(yes), as_term(no)
    return yes if yes.equals(math.inf) and no.equals(math.inf) else Term("pick", test, yes, no)


def sqrt(number: Number) -> Term:
    return Term("sqrt", number)


def floor(number: Number) -> Term:
    return Term("floor", number)


def square(number: Term) -> Term:
    return number * number


class Point(Sequence[Term]):
    """One sample of a series: a Term for each channel."""

    pointwise: Term  # the value of the record's `pointwise` function here
    extras: Sequence[Term]  # the record's `extras` here

    def __init__(self, channels: Sequence[Term], side: str | None = None) -> None:
        self._channels, self.side = channels, side

    @classmethod
    def input(cls, side: str, channels: int) -> "Point":
        return cls([Term(side, literal=channel) for channel in range(channels)], side)

    def __len__(self) -> int:
        return len(self._channels)

    def __getitem__(self, channel: int) -> Term:  # type: ignore[override]
        return self._channels[channel]

    def __iter__(self) -> Iterator[Term]:
        return iter(self._channels)

    def __eq__(self, other: object) -> NoReturn:  # by default it would be False, whatever the data
        raise TypeError(_NOT_A_NUMBER)

    __add__ = __sub__ = __mul__ = __le__ = __ge__ = __eq__
    __hash__ = object.__hash__


def fold(step: Callable[[Term, Term, Term], Term], x: Point, y: Point) -> Term:
    """Starts from 0 and applies step(total, x[k], y[k]) to the channels, first to last."""
    is_looped = len(x) > MOST_UNROLLED_CHANNELS and (x.side, y.side) == ("x", "y")
    if is_looped and x[0].literal == 0:
        return Term("fold", step(Term("total"), x[0], y[0]), literal=len(x))
    total = as_term(0)
    for a, b in zip(x, y, strict=True):
        total = step(total, a, b)
    if is_looped and x[0].literal == len(x):  # a second point, in the features after the first
        looped = step(Term("total"), Term("x", literal=0), Term("y", literal=0))
        return Term("second_fold", looped, total, literal=2 * len(x))
    return total
