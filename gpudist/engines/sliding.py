"""What the kernels for sliding bounds share.

A window's scores are (point - mean) * scale, so sums and envelopes of the series itself serve every window.
"""

from typing import NamedTuple

import numpy as np

SCORE_ERROR = 2.0**-15  # of the scores in a bound, as a share of their norm
LEAST_SQUARES = 1e-280  # below this, squares lose digits to underflow


class SlidingQuery(NamedTuple):
    """One channel of a normalised query, in float64 on the host."""

    points: np.ndarray
    low: np.ndarray  # its envelope
    high: np.ndarray
    highest_low: np.ndarray  # the upper envelope of `low`
    lowest_high: np.ndarray
    radius: int  # no point is matched with one further away
    width: int  # of a segment, a power of two
    offsets: np.ndarray  # where the segments start; they hold neither end
    segment_low: np.ndarray  # the envelope's means over them
    segment_high: np.ndarray
