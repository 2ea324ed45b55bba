"""`profile` of a random walk: length 128, DTW in a 5% band, float64, one thread."""

import time
from functools import partial

from numpy.lib.stride_tricks import sliding_window_view

import gpudist as gd
from bench.harness import Row, duration, seconds
from bench.search import BAND, LENGTH, query_and_walk

POINTS, SAMPLED_WINDOWS = 100_000, 1024


def rows():
    """Brute force would take many minutes, so its time is that of a part, scaled to one triangle of the matrix."""
    series, options = query_and_walk(0)[1][:POINTS], {"band": BAND, "device": "cpu", "threads": 1}
    windows = sliding_window_view(series, LENGTH)
    sample = gd.znormalize(windows[:SAMPLED_WINDOWS])
    brute = seconds(partial(gd.cdist, sample, sample.copy(), **options)) * (len(windows) / SAMPLED_WINDOWS) ** 2 / 2
    gd.profile(series[:5000], LENGTH, **options)  # compiles
    start = time.perf_counter()
    gd.profile(series, LENGTH, **options)
    ours = time.perf_counter() - start
    yield Row(f"{POINTS:,} points", duration(ours), f"brute force {duration(brute)}", f"{brute / ours:.1f}x", "15x")
