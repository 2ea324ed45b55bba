"""Soft-DTW's cell as a sum of weights, which takes one polynomial where a sum of logarithms takes three.

A path weighs exp(-its cost / gamma), so the paths to a cell weigh exp(-the cell's cost / gamma) times the sum of its
three neighbours' weights. No float has an exponent wide enough for that. A weight of (1 + fraction) * 2 ** whole is
therefore stored as -(whole + fraction), its count of *halvings*, and a shift of that number's bits gives the weight
back. A cell that no path reaches is infinite, and D(-1, -1) = 0 is the weight 1.
"""

import math
from typing import NamedTuple

import numpy as np

from gpudist.measures.exponentials import halved, log1p
from gpudist.rules.expressions import LINEAR_SHIFTS
from gpudist.rules.terms import Number, Term, as_term, floor, maximum, minimum, parameter, select


class Weight(NamedTuple):
    """A factor from 1/4 to 1, halved a whole number of times."""

    factor: Term
    whole: Term
    more: Number = 0  # further whole halvings, too few to be added to `whole` without rounding


class SoftCell(NamedTuple):
    """A cell of a gradient's table, which is the sum of two numbers, and its derivative by diag, up and left."""

    cell: Term
    remainder: Term
    shares: tuple[Term, ...]


class SoftMinimum:
    """A cost plus -gamma log(sum of exp(-total / gamma)) over three steps, two of which cost `penalty` more."""

    def __init__(self, gamma: float, penalty: float, dtype: np.dtype) -> None:
        limits = np.finfo(dtype)
        gamma = max(gamma, float(limits.tiny))  # A smaller one has no inverse, and no total could tell the difference.
        self._gamma, self.dtype, self.largest = gamma, dtype, float(limits.max)
        # Under a tiny gamma, ordinary costs would be too many halvings for a float. Each then counts less than 1.
        unit = 1.0 if gamma >= limits.eps else math.ldexp(0.5, math.frexp(gamma)[1])
        self._units = None if unit == 1 else (parameter(unit), parameter(1 / unit))
        self.gain = unit / gamma / math.log(2)  # what a cost of 1 adds to a cell
        self._per_cost, self._cost_per_unit = parameter(self.gain), parameter(1 / self.gain)
        self._minus_gamma = parameter(-gamma)
        whole, part = divmod(min(penalty * self.gain, self.largest), unit)
        whole = min(whole * unit, penalty * self.gain, self.largest)  # the quotient may be infinite
        self._penalty = Weight(parameter(2 ** -(part / unit)), parameter(whole)) if penalty else None
        # linear_exp2 is exact from `_span` to twice that. The heaviest neighbour is put at the top of this range, with
        # room for the sum of three. Below the range, a weight is too small to change that sum.
        self._span = 2 ** LINEAR_SHIFTS[dtype.itemsize]
        self._top = 2 * self._span - 2
        # linear_log2 cuts off a weight's last bits. This factor gives back what that takes on average.
        self._bias = 1 + self._span * float(limits.eps) / (4 * math.log(2))

    def weight(self, cost: Term, remainder: Number | None = None) -> Weight:
        """exp(-cost / gamma). Given the cost's remainder, even one of 0, it loses none of the cost's digits."""
        count = cost * self._per_cost
        whole = self._floor(count)
        if remainder is None:
            return Weight(self._halved(count - whole), whole)
        rest = -whole + cost * self._per_cost  # one fused operation, unlike `count`
        if not as_term(remainder).equals(0):
            rest += remainder * self._per_cost
        rest = select(count <= self.largest, rest, 0)
        more = self._floor(rest)
        return Weight(self._halved(rest - more), whole, more)

    def two_less(self, weight: Weight) -> Term:
        """2 minus a weight of at most 1."""
        at_top = np.array(self._top, self.dtype).view(f"u{self.dtype.itemsize}") << LINEAR_SHIFTS[self.dtype.itemsize]
        scale = -1 / self._bias / float(at_top.view(self.dtype))
        return 2 + self._unpacked(self._top - self._count(weight.whole)) * scale * maximum(weight.factor, 0)

    def cell(self, own: Weight, diag: Term, up: Term, left: Term) -> Term:
        """Exchanging up and left leaves its bits as they are.

        Under an infinite cost, or three infinite neighbours, the sum is NaN. Its linear_log2 is finite all the same.
        """
        offers = self._offers(diag, up, left)
        origin = self._floor(minimum(*offers)) + self._in_units(self._top)
        weights = [self._unpacked(self._count(origin - offer)) for offer in offers]
        return origin + own.whole - self._in_units(Term("linear_log2", self._sum(*weights) * own.factor))

    def total(self, cell: Term, remainder: Term | None = None) -> Term:
        """The soft-DTW total that a cell stands for, from `cell` or from `step`."""
        whole, rest = (as_term(0), cell) if remainder is None else (cell, remainder)
        exponent = self._floor(-rest)
        logarithm = log1p(self._count(-rest - exponent), self.dtype)
        total = (whole - exponent) * self._cost_per_unit + logarithm * self._minus_gamma
        return select(cell <= self.largest, total, math.inf)

    def step(self, own: Weight, neighbours: list[Term], remainders: list[Term]) -> SoftCell:
        """`cell` for a gradient, where each cell is a whole number of halvings and a small remainder.

        The differences between neighbours then keep their digits, however large the totals are.
        """
        base = minimum(minimum(*neighbours), self.largest)  # so that infinity is never subtracted from itself
        offers = self._offers(*((each - base) + rest for each, rest in zip(neighbours, remainders, strict=True)))
        least = self._floor(minimum(*offers))
        exponents = [self._count(least - offer) + self._top for offer in offers]
        weights = [self._unpacked(exponent) for exponent in exponents]
        weight, addend = self._sum(*weights), least + own.whole
        if not as_term(own.more).equals(0):
            base, lost = _two_sum(base, own.whole)
            addend = maximum(lost, -self.largest) + (least + own.more)  # `lost` is NaN under an infinite cost
        cell, lost = carried(base, as_term(0), addend)
        remainder = lost + self._in_units(self._top - Term("linear_log2", weight * own.factor))

        of_diag = 1 / weight
        of_others = of_diag * self._penalty.factor if self._penalty else of_diag
        parts = zip(exponents, weights, (of_diag, of_others, of_others), strict=True)
        shares = tuple(select(exponent >= self._span, each * scale, 0) for exponent, each, scale in parts)
        return SoftCell(cell, select(cell <= self.largest, remainder, 0), shares)

    def rounding(self, steps: int) -> float:
        """Costs and soft minima cancel, and each step of a path rounds at the size that its cell can reach."""
        return (steps + 2 * self._span) * float(np.finfo(self.dtype).eps) * steps * self._gamma

    def _offers(self, diag: Term, up: Term, left: Term) -> tuple[Term, Term, Term]:
        more = self._penalty.whole if self._penalty else 0
        return diag, up + more, left + more

    def _sum(self, diag: Term, up: Term, left: Term) -> Term:
        return diag + ((up + left) * self._penalty.factor if self._penalty else up + left)

    def _unpacked(self, exponent: Term) -> Term:
        return Term("linear_exp2", maximum(exponent, self._span / 2))

    def _halved(self, fraction: Term) -> Term:
        return halved(self._bias, self._count(fraction), self.dtype)

    def _count(self, units: Term) -> Term:
        return units * self._units[1] if self._units else units

    def _in_units(self, count: Number) -> Number:
        return count * self._units[0] if self._units else count

    def _floor(self, units: Term) -> Term:
        """Rounds down to whole halvings. Where there are too many to count, they are whole already."""
        count = self._count(units)
        return select(abs(count) <= self.largest, self._in_units(floor(count)), units) if self._units else floor(count)


def _two_sum(a: Term, b: Term) -> tuple[Term, Term]:
    """Knuth's: the sum and what rounding took from it. Unlike Dekker's, it is exact whichever number is the larger."""
    rounded = a + b
    b_part = rounded - a
    return rounded, (a - (rounded - b_part)) + (b - b_part)


def carried(total: Term, remainder: Term, addend: Term) -> tuple[Term, Term]:
    """Dekker's sum: the new total, and the remainder with what rounding took from it."""
    rounded = total + addend
    return rounded, remainder + (addend - (rounded - total))
