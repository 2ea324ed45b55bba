"""Small calls and start-up, with the default device and threads."""

import os
import tempfile

import gpudist as gd
from bench.harness import Row, duration, in_new_process, installed, seconds, versus, walks
from bench.peers import matrix_calls

CALLS = 1000
START_UP = """
import time
start = time.perf_counter()
import gpudist
gpudist.distance([0.0, 1.0, 2.0], [1.0, 2.0])
print(time.perf_counter() - start)
"""


def each(call, count=CALLS):
    return seconds(lambda: [call() for _ in range(count)]) / count


def rows():
    for length, target in ((10, ""), (100, "1x aeon"), (1500, "")):
        x, y = walks(2, length, 1)
        peers, count = {}, CALLS * 10 // length
        if installed("aeon"):
            from aeon.distances import dtw_distance

            peers["aeon"] = each(lambda x=x, y=y: dtw_distance(x, y), count)
        yield versus(f"distance, length {length:,}", each(lambda x=x, y=y: gd.distance(x, y), count), peers, target)
    X, Y = walks(10, 50, 1), walks(10, 50, 2)
    peers = {peer: each(call, 20) for peer, call in matrix_calls("dtw", X, Y).items()}
    yield versus("cdist, 10 x 10 of length 50", each(lambda: gd.cdist(X, Y)), peers)

    with tempfile.TemporaryDirectory() as cache:
        cold, *warm = (in_new_process(START_UP, os.environ | {"NUMBA_CACHE_DIR": cache})[0] for _ in range(4))
    yield Row("import and first call, empty cache", duration(cold), target="5 s")
    yield Row("import and first call, warm cache", duration(min(warm)), target="1 s")
