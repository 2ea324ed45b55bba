"""Lower bounds on the squared DTW of every normalised window of a series, without forming the windows."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numba.extending import overload, register_jitable

from gpudist.core.jit import call, helper, kernel
from gpudist.engines.sliding import LEAST_SQUARES, SlidingQuery
from gpudist.rules.excess import improved_excesses, outside
from gpudist.rules.terms import maximum, minimum

Array = np.ndarray

# A window's variance is a difference of two sums, each right to 2^-46 of the greater. It is trusted while it keeps
# this share of them, which leaves the scores right to SCORE_ERROR.
_LEAST_SHARE = 2.0**-28

# The caller's margin allows for sums in any order, and LLVM vectorises them only when told so.
_any_order = register_jitable(_nrt=False, error_model="numpy", fastmath={"reassoc", "contract"})


class Envelopes(NamedTuple):
    """The compiled `ranges`, and its arguments for one series of up to a block's points."""

    address: int
    first: Array
    last: Array
    starts: Array
    lengths: Array  # of the series, and of its envelope
    tails: Array
    sides: Array


@helper
def _higher(a: float, b: float) -> float:
    return a if a > b else b  # one instruction, where `max` also handles NaN


# With these, Numba compiles the formulas that the bounds trace.
overload(maximum, jit_options={"forceinline": True})(lambda a, b: lambda a, b: _higher(a, b))
overload(minimum, jit_options={"forceinline": True})(lambda a, b: lambda a, b: a if a < b else b)
_outside, _improved_excesses = helper(outside), helper(improved_excesses)


@helper
def _sliding_sums(values: Array, width: int, sums: Array, runs: Array) -> None:
    """Adds runs of powers of two. Unlike a running total, a sum then carries no rounding from outside its window."""
    for i in range(len(sums)):
        sums[i] = 0
    current, run, covered, turn = values, 1, 0, 0
    while True:
        if width & run:
            part = current[covered:]
            for i in range(len(sums)):
                sums[i] += part[i]
            covered += run
        if covered == width:
            return
        later, doubled = current[run:], runs[turn, : len(current) - run]
        for i in range(len(doubled)):
            doubled[i] = current[i] + later[i]
        current, run, turn = doubled, 2 * run, 1 - turn


@helper
def _add_segment(bounds: Array, sums: Array, width: int, means: Array, scales: Array, low: float, high: float) -> None:
    share = 1 / width
    for i in range(len(bounds)):
        bounds[i] += width * _outside((sums[i] * share - means[i]) * scales[i], low, high) ** 2


@_any_order
def _fine_bound(query: SlidingQuery, window: Array, low: Array, high: Array, mean: float, scale: float) -> float:
    """The greater of LB_Improved, and LB_Keogh with the envelope on the window's side."""
    improved = swapped = 0.0
    for i in range(len(query.points)):
        x = query.points[i], query.low[i], query.high[i], query.highest_low[i], query.lowest_high[i]
        y = (window[i] - mean) * scale, (low[i] - mean) * scale, (high[i] - mean) * scale
        first, second = _improved_excesses(x, y)
        improved += first**2 + second**2
        swapped += _outside(x[0], y[1], y[2]) ** 2
    return _higher(improved, swapped)


@helper
def _coarse_bounds(
    query: SlidingQuery, centred: Array, means: Array, scales: Array, bounds: Array, runs: Array
) -> None:
    """LB_PAA, with the two ends apart. A window whose variance cannot be trusted gets a scale of 0."""
    length, count = len(query.points), len(bounds)
    squares, sums = runs[2, : len(centred)], runs[2, : len(centred) - query.width + 1]
    for i in range(len(centred)):
        squares[i] = centred[i] * centred[i]
    _sliding_sums(centred, length, means, runs)
    _sliding_sums(squares, length, scales, runs)
    for i in range(count):
        spread = scales[i] - means[i] * means[i] * (1 / length)  # the variance, times the length
        trusted = (spread > scales[i] * _LEAST_SHARE) & (scales[i] > LEAST_SQUARES)
        means[i], scales[i], bounds[i] = means[i] * (1 / length), np.sqrt(length / spread) if trusted else 0.0, 0.0
    for end in range(0, length, max(1, length - 1)):
        _add_segment(bounds, centred[end:], 1, means, scales, query.points[end], query.points[end])
    _sliding_sums(centred, query.width, sums, runs)
    for k in range(len(query.offsets)):
        part = sums[query.offsets[k] :]
        _add_segment(bounds, part, query.width, means, scales, query.segment_low[k], query.segment_high[k])


@helper
def _settle_untrusted(query: SlidingQuery, values: Array, scales: Array, bounds: Array) -> None:
    """A flat window normalises to zeros. Nothing is known of any other whose variance cannot be trusted."""
    length, to_zeros, flat_until = len(query.points), 0.0, 0
    for point in query.points:
        to_zeros += point * point
    for i in range(len(bounds)):
        if scales[i] == 0:
            flat_until = max(flat_until, i + 1)
            while flat_until < i + length and values[flat_until] == values[i]:
                flat_until += 1
            bounds[i] = to_zeros if flat_until == i + length else 0.0


@helper
def _envelope(envelopes: Envelopes, values: Array, runs: Array) -> None:
    """Leaves its lower side in runs[0], and its upper side in runs[1]."""
    address, first, last, starts, lengths, tails, sides = envelopes
    lengths[0] = len(values)
    call(address, ((values, starts, lengths, 1, 1), 1, first, last, 0, len(values), tails, sides, lengths[1:]))
    low, high = runs[0], runs[1]
    for i in range(len(values)):
        low[i], high[i] = sides[2 * i], sides[2 * i + 1]


@helper
def _refine(
    query: SlidingQuery,
    envelopes: Envelopes,
    centred: Array,
    moments: tuple[Array, Array],
    bounds: Array,
    room: Array,
    runs: Array,
    stop: Array,
) -> None:
    """Takes the windows that are still hopeful in clusters, each of which shares an envelope."""
    (means, scales), length, first = moments, len(query.points), 0
    while first < len(bounds):
        if bounds[first] <= room[first]:
            last = after = first
            while after < min(len(bounds), last + length):
                last, after = after if bounds[after] <= room[after] else last, after + 1
            _envelope(envelopes, centred[first : last + length], runs)
            for i in range(first, last + 1):
                if bounds[i] <= room[i] and scales[i] > 0 and not stop[0]:
                    low, high = runs[0, i - first :], runs[1, i - first :]
                    bounds[i] = _higher(_fine_bound(query, centred[i:], low, high, means[i], scales[i]), bounds[i])
            first = after - 1
        first += 1


@partial(kernel, calls=outside)
def add_bounds(
    query: SlidingQuery, envelopes: Envelopes, block: int, values: Array, limit: float, totals: Array, stop: Array
) -> None:
    """Adds one channel's bound to each window's total. Only totals still within `limit` get the finer bound,
    and none once `stop[0]` is set."""
    length = len(query.points)
    scratch = np.empty((8, block + length))
    for first in range(0, len(totals), block):
        count = min(block, len(totals) - first)
        part, own = values[first : first + count + length - 1], totals[first : first + count]
        centred, means, scales = scratch[0, : len(part)], scratch[1, :count], scratch[2, :count]
        bounds, room, runs, anchor = scratch[3, :count], scratch[4, :count], scratch[5:], part[len(part) // 2]
        for i in range(len(part)):
            centred[i] = part[i] - anchor
        _coarse_bounds(query, centred, means, scales, bounds, runs)
        untrusted = hopeful = 0
        for i in range(count):
            room[i] = limit - own[i]
            untrusted += scales[i] == 0
            hopeful += bounds[i] <= room[i]
        if untrusted:
            _settle_untrusted(query, part, scales, bounds)
        if hopeful:
            _refine(query, envelopes, centred, (means, scales), bounds, room, runs, stop)
        for i in range(count):
            own[i] += bounds[i]
