"""Ding et al.'s effect of the training set's size on 1NN error, and on the share of DTWs that can be skipped."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gpudist import datasets
from gpudist.bounds.lower_bound import lower_bound
from gpudist.matrices import cdist
from gpudist.neighbours.knn import knn

GENERATORS: dict[str, Callable[[int, int], datasets.Dataset]] = {
    "CBF": datasets.cbf,
    "Two-Patterns": datasets.two_patterns,
}
SIZES, TESTS, BAND = (50, 100, 200, 400, 800, 1600, 3200, 6400), 10_000, 12
SCANNED_QUERIES = 1000  # the scan's rate needs every DTW, and this many queries fix it to about 0.003
_PAIRS_AT_A_TIME = 2**22


class SizeEffect(NamedTuple):
    size: int
    euclidean_error: float
    dtw_error: float
    scan_pruned: float
    knn_pruned: float


def effect_of_size(
    name: str, sizes: Sequence[int] = SIZES, tests: int = TESTS, band: int = BAND, seed: int = 0, **options: Any
) -> Iterator[SizeEffect]:
    """One test set, and a fresh training set of each size."""
    queries, truth = GENERATORS[name](tests, seed)
    for size in sizes:
        series, labels = GENERATORS[name](size, seed + size)
        by_dtw = knn(queries, series, band=band, **options)
        found = knn(queries, series, "euclidean", **options), by_dtw
        euclidean_error, dtw_error = (float(np.mean(np.asarray(labels)[f.indices[:, 0]] != truth)) for f in found)
        scan_pruned = sequential_pruning(queries[:SCANNED_QUERIES], series, band=band, **options)
        yield SizeEffect(size, euclidean_error, dtw_error, scan_pruned, by_dtw.pruned)


def sequential_pruning(queries: Any, series: Any, **options: Any) -> float:
    """The share of pairs that a scan in order skips because LB_Keogh is no less than the best DTW so far."""
    skipped, step = 0, max(1, _PAIRS_AT_A_TIME // len(series))
    for start in range(0, len(queries), step):
        part = queries[start : start + step]
        # A skipped pair could not have lowered the best, so the running minimum of all pairs is the scan's.
        best = np.minimum.accumulate(cdist(part, series, **options), axis=1)
        skipped += int(np.count_nonzero(lower_bound(part, series, "keogh", **options)[:, 1:] >= best[:, :-1]))
    return skipped / (len(queries) * len(series))
