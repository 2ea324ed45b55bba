"""DTW's step patterns and open ends on the CPU, one thread unless stated, float64.

Rates count all the cells of a table, also those that a pattern's slopes rule out.
"""

from functools import partial

import gpudist as gd
from bench.harness import Row, duration, installed, seconds, walks
from bench.matrices import our_rate

LENGTH, LONG = 500, 10_000
BOTH_OPEN = {"open_begin": True, "open_end": True}


def _described(options):
    return ", ".join(f"{name} {value}" for name, value in options.items())


def beside_plain(options, target=""):
    rate, plain = our_rate("dtw", LENGTH, **options), our_rate("dtw", LENGTH)
    work = f"cdist, length {LENGTH}, {_described(options)}"
    return Row(work, f"{rate:.1f} GCUPS", f"plain DTW {plain:.1f}", f"{rate / plain:.0%}", target)


def beside_dtw_python(steps, target=""):
    rate, beside = our_rate("dtw", LENGTH, steps=steps, cost="euclidean"), ("no peer installed", "")
    if installed("dtw"):
        from dtw import dtw

        x, y = walks(2, LENGTH, 1)
        peer = LENGTH**2 / seconds(lambda: dtw(x, y, step_pattern=steps, distance_only=True)) / 1e9
        beside = f"dtw-python {peer:.3f}", f"{rate / peer:.0f}x"
    return Row(f"cdist, length {LENGTH}, steps {steps}, cost euclidean", f"{rate:.1f} GCUPS", *beside, target)


def one_pair(call, options):
    x, y = walks(2, LONG, 1)
    taken, plain = (seconds(lambda o=given: call(x, y, device="cpu", threads=1, **o)) for given in (options, {}))
    rates = f"{LONG**2 / taken / 1e9:.1f} GCUPS", f"plain DTW {LONG**2 / plain / 1e9:.1f}", f"{plain / taken:.0%}"
    return Row(f"{call.__name__}, length {LONG:,}, {_described(options)}", *rates)


def two_recordings(options):
    x, y = walks(2, LONG, 1, channels=12)
    align = partial(gd.align, x, y, cost="cosine", device="cpu", **options)
    one, two = (seconds(partial(align, threads=threads), 3) for threads in (1, 2))
    work = f"align, {LONG:,} x 12 channels, two threads, {_described(options)}"
    return Row(work, duration(two), f"one thread {duration(one)}", f"{one / two:.2f}x")


def rows():
    for options in {"steps": "symmetric2"}, BOTH_OPEN, {"open_begin": 20, "open_end": 20}:
        yield beside_plain(options, "70%")
    yield beside_dtw_python("symmetricP1", "200x, AVX2 100x")
    yield from map(beside_dtw_python, ("symmetric2", "asymmetric", "symmetricP05", "symmetricP2"))
    for options in {"steps": "symmetric2"}, BOTH_OPEN, {"steps": "symmetricP1"}:
        yield from (one_pair(call, options) for call in (gd.distance, gd.align))
    yield from map(two_recordings, (BOTH_OPEN, {"steps": "symmetricP1"}))
