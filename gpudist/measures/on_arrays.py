"""Runs a traced formula on whole arrays. Without fma, NumPy and CuPy round it as the kernels do."""

import operator
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from cpu_ref.kernels.rule import Expression
from gpudist.core.arrays import Array


def evaluate(expression: Expression, xp: ModuleType, parameters: np.ndarray, **inputs: Array) -> Array:
    words: dict[str, Callable[..., Any]] = {
        "add": operator.add,
        "sub": operator.sub,
        "mul": operator.mul,
        "div": operator.truediv,
        "le": operator.le,
        "fabs": abs,
        "sqrt": xp.sqrt,
        "min2": xp.minimum,
        "min3": lambda a, b, c: xp.minimum(xp.minimum(a, b), c),
        "max2": xp.maximum,
        "pick": xp.where,
        "constant": parameters.dtype.type,
    }
    with np.errstate(over="ignore"):  # an infinite result is reported later, with its pair
        return expression.evaluate(words, p=parameters, **inputs)
