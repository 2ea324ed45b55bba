"""Exact paths of very long pairs, beside their distance. It takes minutes."""

import time
import tracemalloc
from functools import partial

import gpudist as gd
from bench.harness import Row, duration, seconds, walks


def one_call(length, threads):
    """Its seconds, and the most megabytes that it held at once."""
    x, y = walks(2, length, 1)
    gd.align(x[:2000], y[:2000], device="cpu")
    tracemalloc.start()
    start = time.perf_counter()
    gd.align(x, y, device="cpu", threads=threads)
    taken, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return taken, peak / 1e6


def rows():
    for length, target in ((180_000, "10 s, 500 MB"), (1_000_000, "5 min, 4 GB")):
        taken, megabytes = one_call(length, 2)
        yield Row(f"Path, {length:,} points, two threads", f"{duration(taken)}, {megabytes:.0f} MB", target=target)

    for length, window in ((180_000, {}), (1_000_000, {"band": 100}), (1_000_000, {"band": 5000})):
        x, y = walks(2, length, 1)
        work = f"{length:,} points" + "".join(f", {name} {value:,}" for name, value in window.items())
        path, alone = (seconds(partial(call, x, y, device="cpu", **window)) for call in (gd.align, gd.distance))
        yield Row(f"Path, {work}", duration(path), f"distance {duration(alone)}", f"{path / alone:.2f}")
