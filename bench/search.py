"""`search` in 10,000,000 points, and `profile`: length 128, DTW in a 5% band unless stated, float64, one thread."""

import time
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import gpudist as gd
from bench.harness import Row, duration, has_gpu, installed, seconds, versus

POINTS, LENGTH, BAND = 10_000_000, 128, 7
PROFILE_POINTS, SAMPLED_WINDOWS = 100_000, 4000


def query_and_walk(seed):
    random = np.random.default_rng(seed)
    series = random.standard_normal(POINTS).cumsum()
    return random.standard_normal(LENGTH).cumsum(), series


def profile_row():
    """Brute force would take minutes, so its time is that of a part, scaled to one triangle of the matrix."""
    series, options = query_and_walk(0)[1][:PROFILE_POINTS], {"band": BAND, "device": "cpu", "threads": 1}
    windows = sliding_window_view(series, LENGTH)
    sample = gd.znormalize(windows[:SAMPLED_WINDOWS])
    brute = seconds(partial(gd.cdist, sample, sample.copy(), **options)) * (len(windows) / SAMPLED_WINDOWS) ** 2 / 2
    gd.profile(series[:10_000], LENGTH, **options)  # compiles
    start = time.perf_counter()
    gd.profile(series, LENGTH, **options)
    ours = time.perf_counter() - start
    work = f"profile of a random walk of {PROFILE_POINTS:,} points"
    return Row(work, duration(ours), f"brute force {duration(brute)}", f"{brute / ours:.1f}x", "15x")


def rows():
    search = partial(gd.search, device="cpu", threads=1)
    for seed in range(3):  # how much is pruned depends on the query
        query, series = query_and_walk(seed)
        peers = {}
        if installed("_ucrdtw"):
            from _ucrdtw import ucrdtw

            peer = partial(ucrdtw, series, query, (BAND + 0.5) / LENGTH, False)
            if peer()[0] != search(query, series, band=BAND).starts[0]:
                raise AssertionError("the UCR Suite finds another match")
            peers["ucrdtw"] = seconds(peer)
        yield versus(f"Random walk, query {seed + 1}", seconds(partial(search, query, series, band=BAND)), peers, "2x")

    variants = {
        "k = 10": {"band": BAND, "k": 10},
        "Euclidean": {"metric": "euclidean"},
        "windows not normalised": {"band": BAND, "normalize_windows": False},
    }
    if has_gpu():
        variants["on the GPU, from host memory"] = {"band": BAND, "device": "cuda"}
    for name, options in variants.items():
        yield Row(f"The last, {name}", duration(seconds(partial(search, query, series, **options))))
    noise = np.random.default_rng(3).standard_normal(POINTS // 10)
    taken = seconds(partial(search, np.diff(query, prepend=0), noise, band=BAND))
    yield Row("White noise, where little prunes, 1,000,000 points", duration(taken))
    yield profile_row()
