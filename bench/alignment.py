"""Exact paths, lists of short pairs, subsequence DTW and matrices of costs."""

from functools import partial

import numpy as np

import gpudist as gd
from bench.harness import Row, duration, has_gpu, installed, seconds, versus, walks
from bench.long_paths import one_call


def peer_paths():
    if installed("aeon"):
        from aeon.distances import dtw_alignment_path

        yield "aeon", dtw_alignment_path
    if installed("tslearn"):
        from tslearn.metrics import dtw_path

        yield "tslearn", dtw_path
    if installed("dtaidistance"):
        from dtaidistance.dtw import warping_path_fast

        yield "dtaidistance", warping_path_fast


def cpu_rows():
    x, y = walks(2, 10_000, 1)
    ours = seconds(partial(gd.align, x, y, device="cpu", threads=1))
    peers = {name: seconds(partial(path, x, y), 2) for name, path in peer_paths()}
    yield versus("Path, 10,000 points, one thread", ours, peers, "10x")
    yield Row("Path, 10,000 points, memory", f"{one_call(10_000, 1)[1]:.0f} MB", target="50 MB")
    yield batch_row("cpu")
    for length in (48, 143, 400):
        X, Y = walks(10**8 // length**2, length, 1), walks(10**8 // length**2, length, 2)
        one_thread = partial(gd.paired, X, Y, device="cpu", threads=1)
        alone = seconds(one_thread)
        for name, call, target in (
            ("align_paired", partial(gd.align_paired, X, Y, device="cpu", threads=1), "2.5"),
            ("paired under LCSS", partial(one_thread, "lcss", epsilon=0.5), "1"),
            ("paired under EDR", partial(one_thread, "edr", epsilon=0.5), "1"),
        ):
            taken, work = seconds(call), f"{name}, {len(X):,} of length {length}, one thread"
            yield Row(work, duration(taken), f"paired {duration(alone)}", f"{taken / alone:.2f}", target)


def batch_row(device):
    X, Y = walks(300_000, 48, 1), walks(300_000, 48, 2)
    paths, alone = (seconds(partial(call, X, Y, device=device)) for call in (gd.align_paired, gd.paired))
    return Row(f"300,000 paths of 48 points, {device}", duration(paths), f"paired {duration(alone)}")


def subsequence_rows():
    """tslearn keeps the whole table, so at ten million points its time is scaled from one million."""
    search, random = partial(gd.search, any_length=True, device="cpu", threads=1, paths=True), np.random.default_rng(0)
    query = random.standard_normal(100).cumsum()
    for length in (100_000, 10_000_000):
        series, peers = random.standard_normal(length).cumsum(), {}
        if installed("tslearn"):
            from tslearn.metrics import dtw_subsequence_path

            part = series[:1_000_000]
            peers["tslearn"] = seconds(partial(dtw_subsequence_path, query, part), 2) * length / len(part)
        taken = seconds(partial(search, query, series), 30)
        yield versus(f"Subsequence DTW, 100 points in {length:,}, one thread", taken, peers, "60x, AVX2 30x")
        # Scaled to one range, the series moves far more slowly than the query, and the match is long.
        slow = partial(search, walks(1, 100, 1)[0], walks(1, length, 2)[0])
        yield versus(f"The same, with a match of {len(slow().paths[0]):,} steps", seconds(slow, 30), peers)
    yield Row("100 points in 10,000,000, k = 10", duration(seconds(partial(search, query, series, k=10))))
    reads, reference = random.standard_normal((64, 2000)), random.standard_normal(60_000)
    yield Row("64 queries of 2,000 points in 60,000, white noise", duration(seconds(partial(search, reads, reference))))


def cost_rows():
    costs = np.random.default_rng(0).random((400, 1500))
    ours, peers = seconds(partial(gd.align_costs, costs, device="cpu", threads=1), 50), {}
    if installed("tslearn"):
        from tslearn.metrics import dtw_path_from_metric

        peers["tslearn"] = seconds(partial(dtw_path_from_metric, costs, metric="precomputed"))
    yield versus("align_costs, 400 x 1,500, one thread", ours, peers, "8x")
    peers = {}
    if installed("torchdtw"):
        import torch
        import torchdtw

        peers["torchdtw"] = seconds(partial(torchdtw.dtw_path, torch.from_numpy(costs)), 50)
    yield versus("The same", ours, peers, "2x torchdtw")
    for steps in "monotonic", "symmetricP1":
        taken = seconds(partial(gd.align_costs, costs[:, :700].copy(), steps=steps, device="cpu", threads=1), 50)
        yield Row(f"align_costs, 400 x 700, {steps}", duration(taken))
    yield Row("table, 3,000 x 3,000", duration(seconds(partial(gd.table, *walks(2, 3000, 1)))))


def rows():
    yield from cpu_rows()
    yield from subsequence_rows()
    yield from cost_rows()
    if has_gpu():
        yield batch_row("cuda")
