"""Runs scores.cu and sliding.cu. `gpudist.engines.windows` says what they do. Each is first tried against the CPU."""

import numpy as np

from gpudist.core.arrays import Array, frozen, module_of
from gpudist.engines.checks import Kernel, WrongResultError
from gpudist.engines.cpu import windows as on_cpu
from gpudist.engines.cuda.costs import ceil_div
from gpudist.engines.cuda.launch import launch
from gpudist.engines.cuda.source import THREADS, Variant
from gpudist.engines.gpu import GpuEngine
from gpudist.engines.sliding import LEAST_SQUARES, SlidingQuery

SHORT_SCORES, LONG_SCORES = (Variant("scores", 8, settings=(("THREADS", threads),)) for threads in (32, 512))
SLIDING = Variant("sliding", 8)
LONGEST_FOR_A_WARP = 2048
MOST_BLOCKS = 2**16
MOST_POINTS_IN_LAUNCH = 2**32  # of all its windows; a card with few float64 lanes takes a quarter of a second
# A sum in order is right to 2^-53 for each term, so a variance that keeps this share for each is right to 2^-16.
LEAST_SHARE_PER_POINT = 2.0**-35
TRIAL_WINDOWS = 3


def standard_scores(engine: GpuEngine, values: Array, starts: Array, length: int) -> Array:
    variant = SHORT_SCORES if length <= LONGEST_FOR_A_WARP else LONG_SCORES
    checker, kernel = engine.checker, Kernel("scores", variant, _scores)
    with engine.running():
        if checker.is_new(kernel):
            size = 2 * variant.threads + 1
            points, firsts = checker.history.random.standard_normal((size + TRIAL_WINDOWS, 2)), np.arange(TRIAL_WINDOWS)
            found = checker.run(kernel, variant, engine.xp.asarray(points), engine.xp.asarray(firsts), size)
            checker.submit(kernel, _agree, found.get(), on_cpu.standard_scores(points, firsts, size), 0)
        return checker.run(kernel, variant, values, starts, length)


def add_sliding_bounds(engine: GpuEngine, query: SlidingQuery, points: Array, totals: Array) -> None:
    checker, kernel = engine.checker, Kernel("sliding", SLIDING, _sliding)
    with engine.running():
        if checker.is_new(kernel):
            walk = checker.history.random.standard_normal(len(query.points) + TRIAL_WINDOWS - 1).cumsum()
            expected, found = np.zeros(TRIAL_WINDOWS), engine.xp.asarray(np.zeros(TRIAL_WINDOWS))
            # With a limit below 0, the CPU stops at the same bound.
            on_cpu.add_sliding_bounds(query, frozen(walk), -1.0, expected, np.zeros(1, np.bool_))
            checker.run(kernel, query, engine.xp.asarray(walk), found)
            checker.submit(kernel, _agree, found.get(), expected, 1e-6 * len(walk))
        checker.run(kernel, query, points, totals)


def _scores(variant: Variant, values: Array, starts: Array, length: int) -> Array:
    count, channels = len(starts), values.shape[1]
    out = module_of(values).empty((count, length, channels))
    if count:
        blocks = min(count * channels, MOST_BLOCKS)
        launch(variant, blocks, values, np.int64(channels), starts, np.int64(count), np.int32(length), out)
    return out


def _sliding(query: SlidingQuery, points: Array, totals: Array) -> None:
    length = len(query.points)
    ends = [(end, 1, query.points[end], query.points[end]) for end in {0, length - 1}]
    widths = np.full(len(query.offsets), query.width)
    table = np.concatenate([ends, np.stack([query.offsets, widths, query.segment_low, query.segment_high], axis=1)])
    settings = np.int32(length), module_of(points).asarray(table), np.int32(len(table))
    trust = np.float64(LEAST_SHARE_PER_POINT * (length + 4)), np.float64(LEAST_SQUARES)
    for first in range(0, len(totals), most := MOST_POINTS_IN_LAUNCH // length):
        count = min(most, len(totals) - first)
        launch(SLIDING, ceil_div(count, THREADS), points[first:], np.int64(count), *settings, *trust, totals[first:])


def _agree(found: np.ndarray, expected: np.ndarray, tolerance: float) -> bool:
    if (wrong := ~(abs(found - expected) <= tolerance)).any():
        raise WrongResultError(found[wrong][0], expected[wrong][0])
    return bool(expected.any())
