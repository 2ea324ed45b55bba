"""`cdist` on the CPU, one thread unless stated, in 10^9 cells a second (GCUPS). Peers run in float64."""

import numpy as np

import gpudist as gd
from bench.harness import Row, cells, seconds, versus, walks
from bench.peers import matrix_calls, norm_calls

OUR_CELLS, PEER_CELLS = 2e9, 6e7
EPSILON = {"epsilon": 0.25}


def side(total_cells, length, band):
    return max(2, round((total_cells / cells(length, band)) ** 0.5))


def our_rate(metric, length, dtype=np.float64, channels=None, threads=1, scale=1, **options):
    count = max(40, side(scale * OUR_CELLS / (channels or 1), length, options.get("band")))
    X, Y = (walks(count, length, seed, dtype, channels) for seed in (1, 2))
    taken = seconds(lambda: gd.cdist(X, Y, metric, device="cpu", threads=threads, **options))
    return count**2 * cells(length, options.get("band")) / taken / 1e9


def peer_rates(metric, length, channels=None, **options):
    count = side(PEER_CELLS, length, options.get("band"))
    X, Y = (walks(count, length, seed, channels=channels) for seed in (1, 2))
    total = count**2 * cells(length, options.get("band"))
    return {peer: total / seconds(call, 3) / 1e9 for peer, call in matrix_calls(metric, X, Y, **options).items()}


def compare(metric, length, targets, **options):
    """A row for each {dtype: target}."""
    peers = peer_rates(metric, length, **options)
    best = max(peers, key=peers.get, default=None)
    details = "".join(f", {name} {options[name]}" for name in ("band", "channels") if name in options)
    for dtype, target in targets.items():
        rate = our_rate(metric, length, dtype, **options)
        beside = (f"{best} {peers[best]:.2f}", f"{rate / peers[best]:.0f}x") if best else ("no peer installed", "")
        yield Row(f"{metric}, length {length:,}{details}, {dtype}", f"{rate:.1f} GCUPS", *beside, target)


def beside_scipy(metric, length, target="", **options):
    X, Y = (walks(1500, length, seed) for seed in (1, 2))
    ours = seconds(lambda: gd.cdist(X, Y, metric, device="cpu", threads=1, **options))
    peers = {peer: seconds(call, 3) for peer, call in norm_calls(metric, X, Y, **options).items()}
    return versus(
        f"{metric}{''.join(f', p {p}' for p in options.values())}, 1,500 x 1,500 x {length:,}", ours, peers, target
    )


def rows():
    for length in (100, 317, 512, 1999):
        yield from compare("dtw", length, {"float64": "20x", "float32": "40x"})
    yield from compare("dtw", 23, {"float64": "", "float32": ""})
    yield from compare("dtw", 503, {"float64": "35x"}, band=51)
    yield from compare("dtw", 128, {"float64": ""}, band=12)
    yield from compare("erp", 503, {"float64": "15x"})
    yield from compare("lcss", 503, {"float64": "15x"}, **EPSILON)
    yield from compare("edr", 503, {"float64": "25x"}, **EPSILON)
    for metric in ("lcss", "edr"):
        for length in (100, 1999):
            yield from compare(metric, length, {"float64": "", "float32": ""}, **EPSILON)
        yield from compare(metric, 503, {"float64": ""}, band=51, **EPSILON)
    for metric, target in {"msm": "15x", "twe": "15x", "wdtw": "", "adtw": "", "ddtw": ""}.items():
        yield from compare(metric, 503, {"float64": target})
    yield Row("frechet, length 503, float64", f"{our_rate('frechet', 503):.1f} GCUPS")
    for metric in ("euclidean", "manhattan", "chebyshev"):
        yield from (beside_scipy(metric, length, "2x") for length in (24, 128))
    yield from (beside_scipy("minkowski", 128, p=p) for p in (3, 2.3))
    yield from compare("dtw", 128, {"float64": "12x aeon"}, channels=6)
    yield from compare("dtw", 200, {"float64": ""}, channels=40)
    one, two = (our_rate("dtw", 503, threads=threads, scale=4) for threads in (1, 2))
    yield Row("dtw, length 503, two threads", f"{two:.1f} GCUPS", f"one thread {one:.1f}", f"{two / one:.2f}x", "1.8x")
