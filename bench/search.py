"""`search` in 10,000,000 points: length 128, DTW in a 5% band unless stated, float64, one thread."""

from functools import partial

import numpy as np

import gpudist as gd
from bench.harness import Row, duration, has_gpu, installed, seconds, versus

POINTS, LENGTH, BAND = 10_000_000, 128, 7


def query_and_walk(seed):
    random = np.random.default_rng(seed)
    series = random.standard_normal(POINTS).cumsum()
    return random.standard_normal(LENGTH).cumsum(), series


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
