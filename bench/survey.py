"""Every call for every metric on tiny, usual and ten-times-usual inputs: float64, one thread, with peak memory.

Usual is 70 x 190 series of length 143. Ten times has ten times the pairs, or for one pair ten times the length. The
ratio is the time of a pair at that size against the same metric's `cdist`, or of a cell for the calls on one pair.
"""

import tracemalloc

import gpudist as gd
from bench.harness import Row, duration, seconds, walks
from gpudist.measures import METRICS

REQUIRED = {name: {"epsilon": 0.3} for name in ("edr", "lcss", "swale")} | {"tquest": {"threshold": 0.4}}
REQUIRED["gak"] = {"sigma": 10}
SIZES = {"tiny": (2, 3, 17), "usual": (70, 190, 143), "large": (230, 590, 143)}


def calls(metric, size):
    """{name: (the call, its pairs at the usual length)}"""
    rows, columns, length = SIZES[size]
    options = {"metric": metric, "device": "cpu", "threads": 1, **REQUIRED.get(metric, {})}
    X, Y = walks(rows, length, 1), walks(columns, length, 2)
    A, B = (walks(rows * columns // 6, length, seed) for seed in (3, 4))
    stretch = 10 if size == "large" else 1
    x, y = walks(2, length * stretch, 5)
    one_pair = stretch if METRICS[metric].window else stretch**2
    return {
        "cdist": (lambda: gd.cdist(X, Y, **options), rows * columns),
        "pdist": (lambda: gd.pdist(Y, **options), columns * (columns - 1) / 2),
        "knn": (lambda: gd.knn(X, Y, k=3, **options), rows * columns),
        "paired": (lambda: gd.paired(A, B, **options), len(A)),
        "align_paired": (lambda: gd.align_paired(A, B, **options), len(A)),
        "distance": (lambda: gd.distance(x, y, **options), one_pair),
        "align": (lambda: gd.align(x, y, **options), one_pair),
    }


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def rows():
    for metric in METRICS:
        by_size, matrix_pair = {size: calls(metric, size) for size in SIZES}, None
        for name, (large, pairs) in by_size["large"].items():
            try:
                by_size["tiny"][name][0]()
            except ValueError:  # it has no path, or is directed
                continue
            times = [seconds(sized[name][0], 2) for sized in by_size.values()]
            matrix_pair = matrix_pair or times[-1] / pairs
            ratio, memory = f"{times[-1] / pairs / matrix_pair:.1f}x", f"peak {peak_megabytes(large):.1f} MB"
            yield Row(
                f"{metric}, {name}: {duration(times[0])}, {duration(times[1])}", duration(times[2]), memory, ratio
            )
