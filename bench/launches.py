"""What a search and k-means ask of a GPU, as the tests' stand-in for CuPy counts it. It needs g++, and no GPU."""

from unittest.mock import patch

import numpy as np

import gpudist as gd
from bench.harness import Row, in_new_process, walks

LENGTH, CANDIDATES, K = 511, 400, 5


def _card(*, slow):
    """On a slow card, a job that the host can run in seconds is worth pruning. It is still one tile and one launch."""
    from gpudist.engines import checks, gpu
    from gpudist.engines.cuda import engine
    from tests import host_gpu

    host_gpu.install()
    host_gpu.card.attributes |= {"ClockRate": 1000, "MultiProcessorCount": 1} if slow else {"ClockRate": 1_980_000}
    if slow:
        patch.object(gpu, "LONGEST_TILE_SECONDS", 1e6).start()
        patch.object(engine, "MOST_LAUNCH_CYCLES", 1e18).start()
        patch.multiple(checks, PERIOD_CYCLES=1e18, LONG_CALL_CYCLES=1e18).start()
    return host_gpu.card


def _counts(card, call):
    """Of its second run, since the first also tries each new kernel."""
    call()
    card.reset_counters()
    call()
    return np.array([len(card.launches + card.library_launches), card.waits])


def knn(dtype, band):
    from gpudist.engines.cuda import launch

    card, X, Y = _card(slow=True), walks(2, LENGTH, 1, dtype), walks(CANDIDATES, LENGTH, 2, dtype)
    gd.knn(X, Y, k=K, band=band, device="cuda")
    kernels = launch._kernel.cache_info().currsize + len(set(card.library_launches))
    return *_counts(card, lambda: gd.knn(X, Y, k=K, band=band, device="cuda")), kernels


def search():
    card, random = _card(slow=False), np.random.default_rng(0)
    query, series = (random.standard_normal(length).cumsum() for length in (128, 1_000_000))
    return _counts(card, lambda: gd.search(query, series, band=7, device="cuda"))


def k_means(clusters):
    from gpudist.estimators import KMeans

    card, X = _card(slow=True), walks(100, 48, 1)

    def counts(iterations):
        model = KMeans(clusters, max_iter=iterations, tol=0, n_init=1, random_state=0, device="cuda")
        return _counts(card, lambda: model.fit(X))

    return counts(4) - counts(3)


def _row(work, call, target):
    """Each has a process of its own, in which nothing has been compiled and the stand-in can be `cupy`."""
    counts = in_new_process(f"from bench import launches; print(*launches.{call})")
    return Row(work, " / ".join(f"{count:.0f}" for count in counts), target=target)


def rows():
    for dtype in "float32", "float64":
        for band in None, 51:
            work = f"knn, k = {K}, {dtype}, {'10%' if band else 'no'} band: launches / waits / kernels"
            yield _row(work, f"knn({dtype!r}, {band})", "30 / 4 / 15")
    yield _row("search in 1,000,000 points: launches / waits", "search()", "60 launches")
    for clusters in 3, 10:
        yield _row(f"an iteration of k-means, k = {clusters}: launches / waits", f"k_means({clusters})", "40 / 4")
