"""The exponential and the logarithm as polynomials, which round alike on every device. The devices' own do not."""

from collections.abc import Callable, Sequence
from decimal import Decimal, localcontext
from functools import cache, reduce

import numpy as np

from gpudist.rules.terms import Term, as_term

# By the size of a float in bytes. The error is then a few roundings of 1.
_HALVING_DEGREES = {4: 5, 8: 10}
_LOG_DEGREES = {4: 8, 8: 20}


def halved(number: float, times: Term, dtype: np.dtype) -> Term:
    """number * 2 ** -times, for times from 0 to 1. At 0 it is exactly the number."""
    return _polynomial([number * each for each in _halving_coefficients(_HALVING_DEGREES[dtype.itemsize])], times)


def log1p(fraction: Term, dtype: np.dtype) -> Term:
    """log(1 + fraction), for a fraction from 0 to 1. At 0 it is exactly 0."""
    return fraction * _polynomial(_log_coefficients(_LOG_DEGREES[dtype.itemsize]), fraction - 0.5)


def _polynomial(coefficients: Sequence[float], t: Term) -> Term:
    """By Horner's scheme, from coefficients with the lowest power first."""
    return reduce(lambda higher, coefficient: higher * t + coefficient, map(as_term, coefficients[::-1]))


@cache
def _halving_coefficients(degree: int) -> list[float]:
    nodes = (1 + np.polynomial.chebyshev.chebpts1(degree + 1)) / 2
    return _interpolated(lambda times: 2**-times, [0, *nodes[1:]])


@cache
def _log_coefficients(degree: int) -> list[float]:
    half, nodes = Decimal("0.5"), np.polynomial.chebyshev.chebpts1(degree + 1) / 2
    return _interpolated(lambda t: (1 + half + t).ln() / (half + t), list(nodes))


def _interpolated(function: Callable[[Decimal], Decimal], near: Sequence[float]) -> list[float]:
    """The polynomial that meets a function at some nodes. In decimals, so that every machine finds the same one."""
    with localcontext(prec=60):
        nodes = [Decimal(f"{node:.5f}") for node in near]
        differences = [function(node) for node in nodes]  # Newton's divided differences
        for order in range(1, len(nodes)):
            for k in range(len(nodes) - 1, order - 1, -1):
                differences[k] = (differences[k] - differences[k - 1]) / (nodes[k] - nodes[k - order])
        coefficients: list[Decimal] = []
        for node, difference in zip(nodes[::-1], differences[::-1], strict=True):
            shifted = zip([difference, *coefficients], [*coefficients, Decimal(0)], strict=True)
            coefficients = [lower - node * same for lower, same in shifted]
        return [float(coefficient) for coefficient in coefficients]
