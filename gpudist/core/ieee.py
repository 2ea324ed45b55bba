"""Arithmetic on whole arrays that gives the same bits on a GPU as on the CPU.

CuPy compiles its kernels with -ftz=true. In its arithmetic, comparisons, minima and maxima, and conversions to and from
float64, a float32 subnormal therefore counts as 0. Copies, indexing, `where`, sorts and all of float64 are not
affected. The option does not reach inline PTX, so wherever float32 values lead to a result, use these functions.
"""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpudist.core.arrays import Array, module_of, on_gpu

_CONVERSIONS = {("float32", "float64"): "cvt.f64.f32", ("float64", "float32"): "cvt.rn.f32.f64"}
_REGISTERS = {"float32": "f", "float64": "d"}  # inline PTX's constraints


def cast(array: Array, dtype: DTypeLike) -> Array:
    """The array in another dtype, or itself if it has that one."""
    if on_gpu(array) and (types := (array.dtype.name, np.dtype(dtype).name)) in _CONVERSIONS:
        return _kernel(module_of(array), _CONVERSIONS[types], *types)(array)
    return array.astype(dtype, copy=False)


def unflushed(values: Array) -> Array:
    """The same values, safe to compare or to use in float64 arithmetic: float32 on a GPU becomes float64."""
    return cast(values, np.float64) if _would_flush(values) else values


def sum_in_pairs(terms: Array) -> Array:
    """Adds float64 terms along the first axis, overwriting them. `sum` would pick its order by shape and device."""
    count = len(terms)
    while count > 1:
        half = count // 2
        count -= half
        terms[:half] += terms[count : count + half]
    return terms[0]


def _operation(name: str, instruction: str) -> Callable[..., Array]:
    """NumPy's function of that name, for scalars and for arrays of one dtype."""

    def operation(*operands: Array) -> Array:
        xp = next((module_of(operand) for operand in operands if on_gpu(operand)), np)
        if any(map(_would_flush, operands)):
            return _kernel(xp, instruction, *["float32"] * (len(operands) + 1))(*operands)
        return getattr(xp, name)(*operands)

    return operation


add = _operation("add", "add.rn.f32")
subtract = _operation("subtract", "sub.rn.f32")
multiply = _operation("multiply", "mul.rn.f32")
divide = _operation("divide", "div.rn.f32")
sqrt = _operation("sqrt", "sqrt.rn.f32")
absolute = _operation("absolute", "abs.f32")
minimum = _operation("minimum", "min.f32")  # for operands that are not NaN, as is `maximum`
maximum = _operation("maximum", "max.f32")


def _would_flush(values: Array) -> bool:
    return on_gpu(values) and values.dtype == np.float32


@cache
def _kernel(cupy: ModuleType, instruction: str, *types: str) -> Any:
    """One PTX instruction on each element. `types` are those of its operands and, last, of its result."""
    *operand_types, result_type = types
    operands = dict(zip("ab", operand_types, strict=False))
    places = ", ".join(f"%{place}" for place in range(len(types)))
    reads = ", ".join(f'"{_REGISTERS[dtype]}"({name})' for name, dtype in operands.items())
    return cupy.ElementwiseKernel(
        ", ".join(f"{dtype} {name}" for name, dtype in operands.items()),
        f"{result_type} result",
        f'asm("{instruction} {places};" : "={_REGISTERS[result_type]}"(result) : {reads})',
        f"gpudist_{instruction.replace('.', '_')}",
    )
