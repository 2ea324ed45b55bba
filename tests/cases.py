"""Inputs shared by the suites."""

import numpy as np

from gpudist.measures import METRICS
from gpudist.measures.registry import SOFT

REQUIRED = {name: {"epsilon": 0.5} for name in ("edr", "lcss", "swale")} | {"tquest": {"threshold": 0.5}}
REQUIRED["gak"] = {"sigma": 1.5}
ALL_MEASURES = [(metric, REQUIRED.get(metric, {})) for metric in METRICS]
# Those that take a window and series of any length. Derivative DTW, which needs three points, runs DTW's rule.
# The terms of the soft measures cancel, so they have tests of their own, with an absolute tolerance.
MEASURES = [case for case in ALL_MEASURES if not METRICS[case[0]].window and case[0] not in ("ddtw", *SOFT)]
WINDOWS = [{}, {"band": 0}, {"band": 2}, {"band_fraction": 0.3}, {"itakura": 2}]


def label(value):
    return ",".join(f"{name}={option}" for name, option in value.items()) or "-" if isinstance(value, dict) else None


def walks(seed, lengths, channels=None, dtype=np.float64):
    """Random walks on a grid of quarters plus a third, so that ties and differences equal to epsilon are common."""
    random = np.random.default_rng(seed)
    shapes = [(length,) if channels is None else (length, channels) for length in lengths]
    return [(np.round(random.standard_normal(shape).cumsum(axis=0) * 2) / 4 + 1 / 3).astype(dtype) for shape in shapes]


def assert_close(got, expected):
    tolerance = 200 * np.finfo(got.dtype).eps
    np.testing.assert_allclose(got, expected, rtol=tolerance, atol=0)


def on_the_threshold(dtype):
    """Sets of values, each with an epsilon at which ties, rounding, subnormals or overflow decide the matches."""
    steps, limits = np.arange(-6, 7).astype(dtype), np.finfo(dtype)
    tenth, tiny, huge = limits.dtype.type(0.1), limits.smallest_subnormal, limits.max / 6.5
    zeros = np.array([-0.0, 0.0, tiny, -tiny, 1], dtype)
    rounded = np.array([1, -1, 0, limits.eps / 4, -limits.eps / 2, -limits.eps], dtype)
    return [(steps * tenth, 3 * tenth), (steps * tiny, 2 * tiny), (steps * huge, limits.max), (zeros, 0), (rounded, 1)]


def assert_same_neighbours(pruned, brute):
    np.testing.assert_array_equal(pruned.indices, brute.indices)
    np.testing.assert_array_equal(pruned.distances, brute.distances)
