"""One pass over the data for everything that the input checks need."""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from gpudist.core.jit import kernel


@intrinsic
def _reinterpreted(_typing: Any, number: Any, kind: Any) -> Any:
    """A number's bits as another type of the same width. Views of arrays take far longer to compile."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(signature.return_type))

    return kind.dtype(number, kind), emit


@kernel
def magnitudes(values: np.ndarray, bits_type: np.ndarray) -> tuple[float, float]:
    """The least magnitude that is not 0 (or else 0), and the greatest; NaN counts as above infinity.

    Magnitudes order like their bits, and an integer reduction is vectorised where a float one is not.
    `bits_type` is any array of unsigned integers as wide as the values.
    """
    flat, unsigned = values.flat, bits_type.dtype.type
    least, greatest = unsigned(-1), unsigned(0)
    for position in range(values.size):
        magnitude = _reinterpreted(abs(flat[position]), bits_type.dtype)
        below = unsigned(magnitude - unsigned(1))  # 0 wraps around to the largest, and so is never the least
        least = below if below < least else least
        greatest = magnitude if magnitude > greatest else greatest
    return _reinterpreted(unsigned(least + unsigned(1)), values.dtype), _reinterpreted(greatest, values.dtype)
