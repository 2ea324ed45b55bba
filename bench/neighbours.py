"""`knn` and `within`: DTW unless stated, float64, one thread. The rows for UCR sets need GPUDIST_DATA."""

import os
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import gpudist as gd
from bench.harness import Row, duration, installed, seconds, versus, walks
from bench.peers import matrix_calls
from gpudist import datasets
from gpudist.study.sets import find_sets

ONE_THREAD = {"device": "cpu", "threads": 1}
QUERIES, FEWEST_SERIES, FEWEST_POINTS = 100, 500, 80


def against_brute_force(work, X, Y, target="", *, timed_queries=None, **options):
    """With `timed_queries`, the time for brute force is scaled from that of so many."""
    search, part = partial(gd.knn, **ONE_THREAD, **options), X[:timed_queries]
    share = search(X, Y).pruned
    warm_up = partial(search, X[:32], X if Y is None else Y, prune=False)
    pruned = seconds(partial(search, X, Y), 3, warm_up)
    brute = seconds(partial(search, part, Y, prune=False), 3, warm_up) * len(X) / len(part)
    ours = f"{duration(pruned)}, {share:.0%} pruned"
    return Row(work, ours, f"brute force {duration(brute)}", f"{brute / pruned:.2f}x", target)


def ucr_sets():
    for name, load in find_sets(Path(os.environ["GPUDIST_DATA"]) / "ucr").items():
        series = load().series
        if isinstance(series, np.ndarray) and len(series) >= FEWEST_SERIES and series.shape[1] >= FEWEST_POINTS:
            yield name, series[np.random.default_rng(0).permutation(len(series))]


def generated_sets():
    """None of these was used to choose the cascade's constants."""
    random, time = np.random.default_rng(7), np.linspace(0, 1, 200)
    waves = np.sin(2 * np.pi * (random.uniform(1, 6, (1100, 1)) * time + random.random((1100, 1))))
    centres, widths = random.random((2, 1100, 3, 1))
    peaks = np.exp(-(((time - centres) / (0.02 + 0.05 * widths)) ** 2)).sum(axis=1)
    yield "noisy sines", gd.znormalize(waves + 0.2 * random.standard_normal(waves.shape))
    yield "three peaks", gd.znormalize(peaks + 0.02 * random.standard_normal(peaks.shape))
    yield "steps", gd.znormalize(random.standard_normal((1100, 10)).repeat(15, axis=1))
    yield "smooth walks", gd.znormalize(walks(1100, 300, 7).cumsum(axis=1))


def on_sets(title, sets):
    """The first series of each set are the queries, and the rest are searched."""
    for window, options, target in ("no band", {}, "5x"), ("10% band", {"band_fraction": 0.1}, "4x"):
        gains = []
        for name, series in sets.items():
            row = against_brute_force(f"{name}, {window}", series[:QUERIES], series[QUERIES:], "0.9x", **options)
            gains.append(float(row.ratio.rstrip("x")))
            yield row
        yield Row(f"geometric mean of the {title} sets, {window}", "", "", f"{geometric_mean(gains):.2f}x", target)
    for name, series in sets.items():
        yield within_beside_knn(name, series[:QUERIES], series[QUERIES:])


def within_beside_knn(name, X, Y, k=5):
    radius = float(np.sort(gd.knn(X, Y, k=10 * k, **ONE_THREAD).distances, axis=None)[k * len(X)])
    ours = seconds(lambda: gd.within(X, Y, radius=radius, **ONE_THREAD), 3)
    nearest = seconds(lambda: gd.knn(X, Y, k=k, **ONE_THREAD), 3)
    beside, ratio = f"knn {duration(nearest)}", f"{ours / nearest:.2f}"
    return Row(f"{name}, within a radius of about {k} neighbours", duration(ours), beside, ratio, "at most 1.2")


def rows():
    if os.environ.get("GPUDIST_DATA"):
        yield from on_sets("UCR", dict(ucr_sets()))
    yield from on_sets("generated", dict(generated_sets()))

    train, test = datasets.cbf(500, 1, length=256).series, datasets.cbf(100, 2, length=256).series
    peers = {peer: seconds(call, 1) for peer, call in matrix_calls("dtw", test, train, band=25).items()}
    if installed("wildboar"):
        from wildboar.distance import argmin_distance

        peers["wildboar"] = seconds(lambda: argmin_distance(test, train, metric="dtw", metric_params={"r": 26.5 / 256}))
    ours = seconds(lambda: gd.knn(test, train, band=25, **ONE_THREAD))
    yield versus("100 queries, 500 CBF series of length 256, band 25", ours, peers, "30x wildboar")

    train, test = datasets.two_patterns(6400, 1).series, datasets.two_patterns(10_000, 2).series
    noise = np.random.default_rng(3).standard_normal((2, 1000, 128))
    yield against_brute_force("Two-Patterns, 10,000 x 6,400, band 12", test, train, "3x", timed_queries=256, band=12)
    yield against_brute_force("white noise, 1,000 x 1,000, band 12", *noise, "0.9x", band=12)
    yield against_brute_force("white noise, leave one out, band 3", noise[0], None, "0.9x", band=3)
    yield against_brute_force("white noise, 100 x 500, no band", noise[0, :100], noise[1, :500], "0.9x")
    yield against_brute_force("the same, band 12", noise[0, :100], noise[1, :500], "0.9x", band=12)
    X, Y = walks(300, 211, 1), walks(3000, 211, 2)
    yield against_brute_force("walks, 300 x 3,000 of length 211, band 21", X, Y, band=21)
    yield against_brute_force("the same, k = 10", X, Y, band=21, k=10)
    yield against_brute_force("the same, no band", X, Y, timed_queries=32)
    yield against_brute_force("the same, ERP", X, Y, band=21, metric="erp", timed_queries=64)
    yield against_brute_force("the same, LCSS", X, Y, band=21, metric="lcss", epsilon=0.25)
    yield against_brute_force("walks, leave one out of 1,500, band 21", Y[:1500], None, band=21)
    yield against_brute_force("walks, 1 x 100,000 of length 211, band 21", X[:1], walks(100_000, 211, 3), band=21)
