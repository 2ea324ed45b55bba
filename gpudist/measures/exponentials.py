"""The exponential and the logarithm as polynomials, which round alike on every device. The devices' own do not.

Their error is a few roundings of 1, however small the result is. That suits a soft minimum, which adds them to 1.
"""

from collections.abc import Callable, Sequence
from decimal import Decimal, localcontext
from functools import cache
from typing import NamedTuple

import numpy as np

from gpudist.rules.terms import Number, Term, as_term, minimum, square


class Precision(NamedTuple):
    squarings: int  # exp(-t) is a polynomial for exp(-t / 2 ** squarings), squared this many times
    exp_degree: int
    log_degree: int
    vanishes_at: float  # from this t on, exp(-t) is under half the spacing of the floats just below 1


PRECISIONS = {np.dtype(np.float32): Precision(3, 6, 11, 18.0), np.dtype(np.float64): Precision(4, 11, 26, 38.5)}


def decay(t: Term, dtype: np.dtype) -> Term:
    """exp(-t) for t >= 0, infinity included."""
    result = _polynomial(_decay_coefficients(dtype), minimum(t, PRECISIONS[dtype].vanishes_at))
    for _ in range(PRECISIONS[dtype].squarings):
        result = square(result)
    return result


def scaled_log(scale: Number, w: Term, dtype: np.dtype) -> Term:
    """scale * log(2 + w) for w from -1 to 1. At -1 it is exactly 0."""
    return (w * scale + scale) * _polynomial(_log_coefficients(dtype), w)


def _polynomial(coefficients: Sequence[float], t: Term) -> Term:
    """By Estrin's scheme, lowest power first. In Horner's, each operation would wait for the one before it."""
    terms = [as_term(coefficient) for coefficient in coefficients]
    while len(terms) > 1:
        terms = [terms[k] + terms[k + 1] * t if k + 1 < len(terms) else terms[k] for k in range(0, len(terms), 2)]
        t = square(t)
    return terms[0]


@cache
def _decay_coefficients(dtype: np.dtype) -> list[float]:
    """Squaring damps the polynomial's error as t grows, and Laguerre's nodes spread such an error evenly."""
    squarings, degree, *_ = PRECISIONS[dtype]
    nodes = np.polynomial.laguerre.laggauss(degree + 1)[0] / (2 - 2 / 2**squarings)
    return _interpolated(lambda t: (-t / 2**squarings).exp(), [0, *nodes[1:]])


@cache
def _log_coefficients(dtype: np.dtype) -> list[float]:
    nodes = np.polynomial.chebyshev.chebpts1(PRECISIONS[dtype].log_degree + 1)
    return _interpolated(lambda w: (2 + w).ln() / (1 + w), list(nodes))


def _interpolated(function: Callable[[Decimal], Decimal], near: Sequence[float]) -> list[float]:
    """The polynomial that meets a function at some nodes. In decimals, so that every machine finds the same one."""
    with localcontext(prec=60):
        nodes = [Decimal(f"{node:.3f}") for node in near]
        differences = [function(node) for node in nodes]  # Newton's divided differences
        for order in range(1, len(nodes)):
            for k in range(len(nodes) - 1, order - 1, -1):
                differences[k] = (differences[k] - differences[k - 1]) / (nodes[k] - nodes[k - order])
        coefficients: list[Decimal] = []
        for node, difference in zip(nodes[::-1], differences[::-1], strict=True):
            shifted = zip([difference, *coefficients], [*coefficients, Decimal(0)], strict=True)
            coefficients = [lower - node * same for lower, same in shifted]
        return [float(coefficient) for coefficient in coefficients]
