"""Euclidean `knn` with an index as its filter: 1,000,000 memory-mapped random walks of length 256, one thread."""

import tempfile
import time
from pathlib import Path

import numpy as np

import gpudist as gd
from bench.harness import Row, duration, seconds, walks

COUNT, LENGTH, WRITTEN_AT_A_TIME = 1_000_000, 256, 10_000
SINGLE_QUERIES, BATCH = 10, 100  # queries differ much in how many series they rule out


def mapped_walks(path):
    Y = np.lib.format.open_memmap(path, "w+", np.float64, (COUNT, LENGTH))
    for start in range(0, COUNT, WRITTEN_AT_A_TIME):
        Y[start : start + WRITTEN_AT_A_TIME] = walks(WRITTEN_AT_A_TIME, LENGTH, start + 1)
    Y.flush()
    return np.load(path, mmap_mode="r")


def timed_searches(batches, Y, index=None):
    """The mean time of a call, and the results."""
    found = []

    def search():
        found[:] = [gd.knn(X, Y, "euclidean", filter=index, device="cpu", threads=1) for X in batches]

    return seconds(search) / len(batches), found


def rows():
    X = walks(BATCH, LENGTH, 0)
    cases = {"one query": X[:SINGLE_QUERIES, None], f"{BATCH} queries": [X]}
    with tempfile.TemporaryDirectory() as folder:
        Y = mapped_walks(Path(folder) / "walks.npy")
        full_scans = {case: timed_searches(batches, Y) for case, batches in cases.items()}
        for name, coefficients, target in ("dct", 32, "5x"), ("dct", 16, "5x"), ("dct", 8, ""), ("sax", 8, ""):
            start = time.perf_counter()
            index = gd.representation(name, coefficients).fit(Y).index(Y)
            yield Row(f"{name}, {coefficients} coefficients: building the index", duration(time.perf_counter() - start))
            for case, batches in cases.items():
                (ours, found), (full, expected) = timed_searches(batches, Y, index), full_scans[case]
                np.testing.assert_array_equal(found, expected)
                work = f"{name}, {coefficients} coefficients: {case}, {np.mean([f.pruned for f in found]):.2%} pruned"
                yield Row(work, duration(ours), f"full scan {duration(full)}", f"{full / ours:.1f}x", target)
