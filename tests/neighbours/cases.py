"""Strategies for the tests of pruned searches."""

import numpy as np
from hypothesis import strategies as st

from gpudist.neighbours import stages

KINDS = ["walks", "duplicates", "near-identical", "constant", "offset", "negative", "steps", "tiny", "huge", "rounding"]
windows = st.sampled_from([{}, {"band": 2}, {"band": 5}, {"band_fraction": 0.2}, {"itakura": 2}])
left_out = st.sets(st.sampled_from([stages.GUESS, stages.ENVELOPE, stages.IMPROVED, stages.SCREEN, 2, 4, 8]))


@st.composite
def collections(draw):
    """Queries and candidates of one awkward kind."""
    random, kind = np.random.default_rng(draw(st.integers(0, 999))), draw(st.sampled_from(KINDS))
    dtype, channels = draw(st.sampled_from([np.float32, np.float64])), draw(st.sampled_from([1, 1, 2]))
    series = random.standard_normal((70, 24, channels)).cumsum(axis=1)
    if kind == "duplicates":
        series = series[random.integers(6, size=70)]
    elif kind == "near-identical":
        series = series[0] * (1 + np.finfo(dtype).eps * random.integers(-2, 3, series.shape))
    elif kind == "constant":
        series = np.round(series[:, :1] * 3) / 10 + 0 * series
    elif kind in ("offset", "negative"):
        series += 0.03 / np.finfo(dtype).eps if kind == "offset" else -50
    elif kind == "steps":  # the ranges of runs are then points, where coarse tables are tightest
        series = series[:, ::4].round().repeat(4, axis=1) * 0.1
    elif kind in ("tiny", "huge"):
        exponent = draw(st.sampled_from([0.037, 0.045, 0.07, 0.25]))  # around the ends of float32's range, and beyond
        series *= float(np.finfo(dtype).max) ** (exponent if kind == "huge" else -exponent)
    elif kind == "rounding":  # differences of about one step of float32
        series = 1000 + series * 3e-5
    lengths = draw(st.sampled_from([[24] * 70, [24] * 20 + [19] * 50, random.integers(17, 25, 70)]))
    cut = [one[:length].astype(dtype) for one, length in zip(series, lengths, strict=True)]
    return cut[:20], cut[20:]
