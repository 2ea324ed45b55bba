"""The speed targets for an H100: float32, data and result on the device, unless stated.

A TCUPS is 10^12 cells a second, counting only cells inside the window. To add a target, add a trial to TRIALS.
"""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

import gpudist as gd
from bench.harness import duration, walks
from bench.trials import Outcome, Trial, describe, table_rows
from gpudist import datasets
from gpudist.core.window import window_from
from gpudist.engines.checks import Checker
from gpudist.engines.cuda import CudaEngine

CALL_SECONDS = 0.15  # at the target's rate: long enough to hide a call's overhead
FEWEST_SERIES, MOST_SERIES = 128, 16_384  # on each side: enough to fill the card; a result of 1 GB


def _series_for(tcups, length, band=None):
    pairs = tcups * 1e12 * CALL_SECONDS / window_from(band).cells(length, length)
    return int(np.clip(pairs**0.5, FEWEST_SERIES, MOST_SERIES))


def _square_rate(gpu, length, metric="dtw", tcups=7, dtype="float32", channels=None, device="cuda", **options):
    count = _series_for(tcups, length, options.get("band"))
    X, Y = (gpu.walks(count, length, seed, dtype, channels) for seed in (1, 2))
    taken = gpu.seconds(lambda: gd.cdist(X, Y, metric, device=device, channels_first=False, **options))
    return count**2 * window_from(options.get("band")).cells(length, length) / taken / 1e12


def matrix(tcups, length, metric="dtw", **options):
    def run(gpu):
        rate = _square_rate(gpu, length, metric, tcups, **options)
        return Outcome(f"{rate:.2f} TCUPS", rate >= tcups)

    return Trial(describe(metric, length, **options), f"{tcups} TCUPS", run)


def without_bit_parallel_kernel(tcups, length, metric):
    def run(gpu):
        count, engine = _series_for(tcups, length), CudaEngine()
        table, x, y = gpu.tile(metric, (count, count), length)
        table = table._replace(rule=replace(table.rule, edits=None))
        with engine.running():
            rate = (count * length) ** 2 / gpu.seconds(lambda: engine.cross(table, x, y)) / 1e12
        return Outcome(f"{rate:.2f} TCUPS", rate >= tcups)

    return Trial(f"{describe(metric, length)}, by the wavefront", f"{tcups} TCUPS", run)


def beside_square(work, least_share, length, call, collections, repeats=3):
    """`collections(gpu)` gives the call's two arguments."""

    def run(gpu):
        X, Y = collections(gpu)
        n, m = (
            np.array([len(series) for series in side]) if isinstance(side, list) else np.full(*side.shape)
            for side in (X, Y)
        )
        cells = float(n @ m if call is gd.paired else n.sum() * m.sum())
        rate = cells / gpu.seconds(lambda: call(X, Y, device="cuda"), repeats) / 1e12
        share = rate / _square_rate(gpu, length)
        return Outcome(f"{rate:.2f} TCUPS, {share:.0%}", share >= least_share)

    return Trial(work, f"{least_share:.0%} of a square matrix's rate", run)


def _ragged(gpu):
    sides = gpu.walks(4800, 500, 1), gpu.walks(4800, 500, 2)
    random = np.random.default_rng(0)
    return [[series[: random.integers(50, 501)] for series in side] for side in sides]


def _on_host(gpu):
    return [gpu.walks(10_000, 512, seed).get() for seed in (1, 2)]


def shape(call, counts, length):
    size = f"{counts[0]:,} pairs" if call is gd.paired else f"{counts[0]:,} x {counts[1]:,}"
    work = f"{call.__name__}, {size} of length {length}"
    return beside_square(work, 0.5, length, call, lambda gpu: [gpu.walks(counts[k], length, k) for k in (0, 1)])


def triangle(count, length):
    def run(gpu):
        X = gpu.walks(count, length, 1)
        half = gpu.seconds(lambda: gd.pdist(X, device="cuda"))
        whole = gpu.seconds(lambda: gd.cdist(X, X, device="cuda"))
        return Outcome(f"{duration(half)}, {half / whole:.2f}x", half <= 0.6 * whole)

    return Trial(f"pdist, {count:,} of length {length}", "at most 0.6x cdist(X, X)", run)


def pruning(work, most_time, draw):
    """`draw(count, seed)` gives series on the host, in float64."""

    def run(gpu):
        X, Y = (gpu.xp.asarray(draw(gpu.size(count), count)) for count in (10_000, 6400))
        pruned = gpu.seconds(lambda: gd.knn(X, Y, band=12, device="cuda"))
        brute = gpu.seconds(lambda: gd.knn(X, Y, band=12, device="cuda", prune=False))
        return Outcome(f"{duration(pruned)}, {pruned / brute:.2f}x", pruned <= most_time * brute)

    return Trial(f"1NN, {work}, 10,000 x 6,400, band 12, float64", f"at most {most_time:.2f}x brute force", run)


def pruned_walks(count, length, least_gain):
    def run(gpu):
        # `gpu.walks` repeats itself, and copies would all tie.
        X, Y = (gpu.xp.asarray(walks(gpu.size(count), gpu.size(length), seed, np.float32)) for seed in (1, 2))
        pruned = gpu.seconds(lambda: gd.knn(X, Y, device="cuda"))
        brute = gpu.seconds(lambda: gd.knn(X, Y, device="cuda", prune=False), 1)
        return Outcome(f"{duration(pruned)}, {brute / pruned:.1f}x", brute >= least_gain * pruned)

    return Trial(f"1NN, {count:,} x {count:,} of length {length}, no band", f"{least_gain}x brute force", run)


def one_pair(call, length, most_seconds):
    def run(gpu):
        x, y = walks(2, gpu.size(length), 1, np.float32)
        taken = gpu.seconds(lambda: call(x, y, device="cuda"))
        return Outcome(duration(taken), taken <= most_seconds)

    return Trial(f"{call.__name__}, {length:,} points, from NumPy", duration(most_seconds), run)


def soft_pairs(call, gcups):
    def run(gpu):
        X, Y = gpu.walks(256, 1024, 1), gpu.walks(256, 1024, 2)
        rate = 256 * 1024**2 / gpu.seconds(lambda: call(X, Y, "soft_dtw", device="cuda"), repeats=10) / 1e9
        return Outcome(f"{rate:.0f} GCUPS", rate >= gcups)

    return Trial(f"{call.__name__} of soft_dtw, 256 pairs of length 1,024", f"{gcups} GCUPS", run)


def _cost_matrices(gpu):
    costs = gpu.walks(64 * 400, 1500, 1).reshape(gpu.size(64 * 400) // gpu.size(400), gpu.size(400), -1)
    on_gpu, on_cpu = (gpu.seconds(lambda name=name: gd.align_costs(costs, device=name)) for name in ("cuda", "cpu"))
    return Outcome(f"{duration(on_gpu)}, and {duration(on_cpu)} through the CPU", on_gpu <= on_cpu)


def _subsequences(gpu):
    query, series = gpu.walks(1, 128, 1)[0], gpu.walks(100, 1_000_000, 2).ravel()
    taken = gpu.seconds(lambda: gd.search(query, series, any_length=True, device="cuda"))
    return Outcome(f"{len(query) * len(series) / taken / 1e12:.2f} TCUPS")


def _checking(work, call, count, length):
    """The call with its checks, the first among them, beside the same call with none."""

    def run(gpu):
        X, Y, history = gpu.walks(count, length, 1), gpu.walks(count, length, 2), CudaEngine().checker.history
        checked = gpu.seconds(lambda: (history.proven.clear(), call(X, Y, device="cuda")))
        with patch.object(Checker, "_is_due", return_value=False), patch.object(CudaEngine, "_try_card"):
            unchecked = gpu.seconds(lambda: call(X, Y, device="cuda"))
        return Outcome(f"{duration(checked)}, {checked / unchecked - 1:+.1%}", checked < 1.02 * unchecked)

    return Trial(f"checking {work}, {count:,} x {count:,} of length {length}", "under 2% of its time", run)


def _read_blocks(X, Y, device):
    for _ in gd.blocks(X, Y, device=device):
        pass


def _checking_small_calls(gpu):
    X, Y = gpu.walks(10, 512, 1), gpu.walks(10, 512, 2)
    gd.cdist(X, Y, device="cuda")
    with patch.object(Checker, "submit") as submit:
        for _ in range(gpu.size(1000)):
            gd.cdist(X, Y, device="cuda")
    return Outcome(f"{submit.call_count} checks", not submit.called)


# Most important first.
TRIALS = [
    *(matrix(7, length) for length in (127, 255, 511, 1023, 2047)),
    _checking("cdist", gd.cdist, 5600, 512),
    _checking("blocks", _read_blocks, 20_000, 128),
    Trial("checking 1,000 small calls, after the first", "no check", _checking_small_calls),
    matrix(2.3, 512, dtype="float64"),
    *(matrix(5.5, length, band=band) for length, band in ((128, 6), (301, 30), (512, 25), (1024, 102), (9001, 900))),
    *(matrix(5.5, length) for length in (24, 37, 150, 701, 1301, 5003, 20_000)),
    pruned_walks(10_000, 511, 4),
    pruning("Two-Patterns", 1 / 3, lambda count, seed: datasets.two_patterns(count, seed).series),
    pruning("white noise", 1.15, lambda count, seed: np.random.default_rng(seed).standard_normal((count, 128))),
    soft_pairs(gd.paired, 400),
    soft_pairs(gd.gradient, 100),
    matrix(4.6, 512, "erp"),
    matrix(5, 511, steps="symmetric2"),
    matrix(6, 511, open_begin=True, open_end=True),
    matrix(3.5, 511, steps="symmetricP1"),
    matrix(35, 512, "lcss", epsilon=0.25),
    matrix(25, 512, "edr", epsilon=0.25),
    matrix(3, 512, channels=3),
    matrix(1.6, 512, channels=6),
    one_pair(gd.distance, 180_000, 0.03),
    one_pair(gd.distance, 1_000_000, 0.3),
    one_pair(gd.align, 180_000, 0.15),
    one_pair(gd.align, 1_000_000, 2),
    Trial("align_costs, 64 matrices of 400 x 1,500", "faster than through the CPU", _cost_matrices),
    Trial("subsequence DTW, 128 points in 100,000,000", "", _subsequences),
    beside_square("cdist, 4,800 x 4,800 of lengths from 50 to 500", 0.5, 275, gd.cdist, _ragged),
    shape(gd.cdist, (1, 100_000), 128),
    shape(gd.cdist, (1_000_000, 5), 24),
    shape(gd.paired, (1_600_000, 1_600_000), 24),
    shape(gd.paired, (1_600_000, 1_600_000), 128),
    *(triangle(count, length) for count, length in ((16_000, 24), (9600, 128), (1600, 512))),
    beside_square("cdist, 10,000 x 10,000 of length 512, NumPy to NumPy", 0.9, 512, gd.cdist, _on_host, repeats=1),
    *(without_bit_parallel_kernel(4, 512, metric) for metric in ("edr", "lcss")),
    matrix(0.3, 512, device="numba-cuda"),
]


def rows():
    return table_rows(TRIALS)
