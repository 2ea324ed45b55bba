"""Soft-DTW and its gradient on one thread. Run it with NUMBA_NUM_THREADS=1, which holds the peers to one too."""

import time
import tracemalloc
from functools import partial

import numpy as np

import gpudist as gd
from bench.harness import Row, duration, installed, seconds, versus, walks

ONE_THREAD = {"device": "cpu", "threads": 1}
PEERS_SHARE = 16  # the peers compute one part in so many of a matrix, and their time is scaled up


def peer_matrices(X, Y):
    if installed("tslearn"):
        from tslearn.metrics import cdist_soft_dtw

        yield "tslearn", partial(cdist_soft_dtw, X[:, :, None], Y[:, :, None])
    if installed("aeon"):
        from aeon.distances import soft_dtw_pairwise_distance

        yield "aeon", partial(soft_dtw_pairwise_distance, X, Y)
    if installed("pysdtw"):
        import pysdtw
        import torch

        pairs = (torch.from_numpy(side[:, :, None]) for side in (X.repeat(len(Y), axis=0), np.tile(Y, (len(X), 1))))
        yield "pysdtw", partial(pysdtw.SoftDTW(use_cuda=False), *pairs)


def peer_losses():
    if installed("tslearn"):
        from tslearn.metrics import SoftDTWLossPyTorch

        yield "tslearn", SoftDTWLossPyTorch()
    if installed("pysdtw"):
        import pysdtw

        yield "pysdtw", pysdtw.SoftDTW(use_cuda=False)


def backward(loss, X, Y):
    import torch

    loss(torch.tensor(X, requires_grad=True), torch.tensor(Y, requires_grad=True)).sum().backward()


def long_pair(length, dtype):
    X, Y = walks(2, length, 1, dtype)[:, None]
    gd.gradient(X[:, :2000], Y[:, :2000], **ONE_THREAD)
    tracemalloc.start()
    start = time.perf_counter()
    gd.gradient(X, Y, **ONE_THREAD)
    taken, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    work = f"gradient, one pair of {length:,} points, {np.dtype(dtype)}"
    return Row(work, f"{duration(taken)}, {peak / 1e6:.0f} MB", target="500 MB")


def accuracy(length, channels, gamma):
    X, Y = np.random.default_rng(0).standard_normal((2, 256, length, channels), np.float32)
    single, double = (gd.gradient(X, Y, gamma=gamma, dtype=dtype, device="cpu").x for dtype in ("float32", "float64"))
    errors = np.linalg.norm(single - double, axis=(1, 2)) / np.linalg.norm(double, axis=(1, 2))
    work = f"float32 gradient's error, 256 of {length:,} x {channels}, gamma {gamma}"
    overall = np.linalg.norm(single - double) / np.linalg.norm(double)
    return Row(work, f"{overall:.1e}", f"worst pair {errors.max():.1e}", target="1e-4")


def rows():
    if installed("torch"):
        import torch

        torch.set_num_threads(1)
    X, Y = walks(64, 300, 1), walks(64, 300, 2)
    peers = {name: PEERS_SHARE * seconds(call, 2) for name, call in peer_matrices(X[: len(X) // PEERS_SHARE], Y)}
    for dtype, target in ("float64", "50x"), ("float32", "150x"):
        ours = seconds(partial(gd.cdist, X.astype(dtype), Y.astype(dtype), "soft_dtw", **ONE_THREAD))
        yield versus(f"cdist, 64 x 64 of length 300, {dtype}", ours, peers, target)
    for channels, target in (1, "100x"), (80, "20x"):
        X, Y = (walks(32, 256, seed, np.float32, channels) for seed in (1, 2))
        size = f"32 pairs of 256 x {channels}, float32"
        yield Row(f"gradient, {size}", duration(seconds(partial(gd.gradient, X, Y, **ONE_THREAD), 20)))
        if not installed("torch"):
            continue
        from gpudist.torch import SoftDTWLoss

        ours = seconds(partial(backward, SoftDTWLoss(divergence=False, threads=1), X, Y), 20)
        peers = {name: seconds(partial(backward, loss, X, Y), 2) for name, loss in peer_losses()}
        yield versus(f"loss and gradient through torch, {size}", ours, peers, target)
    for dtype in np.float64, np.float32:
        yield long_pair(50_000, dtype)
    for case in (256, 1, 1), (1024, 1, 0.01), (512, 80, 0.1), (512, 80, 0.01):
        yield accuracy(*case)
