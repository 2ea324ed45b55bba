"""One pass over the data for everything that the input checks need."""

import numpy as np

from cpu_ref.kernels.jit import kernel


@kernel
def magnitudes(bits: np.ndarray, extremes: np.ndarray) -> None:
    """Stores the bits of the least magnitude that is not 0, then of the greatest; NaN counts as above infinity.

    Magnitudes order like their bits, and an integer reduction is vectorised where a float one is not.
    """
    unsigned = bits.dtype.type
    without_sign, one = unsigned(np.iinfo(bits.dtype).max >> 1), unsigned(1)
    least, greatest = unsigned(np.iinfo(bits.dtype).max), unsigned(0)
    for position in range(len(bits)):
        magnitude = unsigned(bits[position] & without_sign)
        least = min(least, unsigned(magnitude - one))  # 0 wraps around, out of the way
        greatest = max(greatest, magnitude)
    extremes[0], extremes[1] = least + one, greatest
