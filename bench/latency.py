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
import numpy as np, gpudist as gd
X = np.random.default_rng(0).standard_normal((500, 100)).cumsum(axis=1)
gd.{call}
print(time.perf_counter() - start)
"""
FIRST_CALLS = ("distance(X[0], X[1])", "knn(X)", "align(X[0], X[1])", "barycenter(X)")


def each(call, count=CALLS):
    return seconds(lambda: [call() for _ in range(count)]) / count


def rows():
    for length, target in ((10, ""), (100, "1.5x aeon"), (1500, "")):
        x, y = walks(2, length, 1)
        peers, count = {}, CALLS * 10 // length
        if installed("aeon"):
            from aeon.distances import dtw_distance

            peers["aeon"] = each(lambda x=x, y=y: dtw_distance(x, y), count)
        yield versus(f"distance, length {length:,}", each(lambda x=x, y=y: gd.distance(x, y), count), peers, target)
    X, Y = walks(10, 50, 1), walks(10, 50, 2)
    peers = {peer: each(call, 20) for peer, call in matrix_calls("dtw", X, Y).items()}
    yield versus("cdist, 10 x 10 of length 50", each(lambda: gd.cdist(X, Y)), peers)

    for call in FIRST_CALLS:
        with tempfile.TemporaryDirectory() as cache:
            script, environment = START_UP.format(call=call), os.environ | {"NUMBA_CACHE_DIR": cache}
            cold, *warm = (in_new_process(script, environment)[0] for _ in range(3))
        work = f"import and first {call.partition('(')[0]}, new install"
        yield Row(work, duration(cold), f"with Numba's cache {duration(min(warm))}")
