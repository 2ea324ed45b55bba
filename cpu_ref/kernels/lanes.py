"""Deals pairs of series out to SIMD lanes, and runs a compiled rule on each group of them.

A batch is (values, starts, lengths): the points of all series as (points, features), and where each series lies.
`stop[0]`, set by another thread, makes a kernel return early with its output unfinished.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from cpu_ref.kernels import spans
from cpu_ref.kernels.jit import call, helper, kernel
from cpu_ref.kernels.sweep import (
    ALL_HIGHEST,
    ALL_LOWEST,
    ANY_HIGHEST,
    ANY_LOWEST,
    BORDERS,
    FINISH,
    LANE_LIMITS,
    LANES,
    LEAST,
    LOCKSTEP,
    ROWS,
    SWEEP,
)

diagonals, itakura_span = helper(spans.diagonals), helper(spans.itakura_span)

Array = np.ndarray
Window = tuple[int, int, int]

_ALIGNMENT = 64  # a vector that straddles two cache lines costs two loads
_CELLS_BETWEEN_STOP_CHECKS = 2**20
_CELLS_BETWEEN_CUTOFF_CHECKS = 1200  # a check costs a row and about 50 cells more
_ROWS_AT_A_TIME = 24  # whole blocks on every machine


class Group(NamedTuple):
    """The scratch memory of one group of lanes; sweep.py gives the layouts."""

    x: Array
    y: Array
    row: Array
    column: Array
    stage: Array
    results: Array
    lengths: Array  # (2, lanes): each lane's n and m
    reach: Array
    limits: Array  # (1 or rows, record)


@register_jitable
def aligned(count: int, like: Array) -> Array:
    spare = np.empty(count + _ALIGNMENT // like.itemsize, like.dtype)
    skip = -np.int64(spare.ctypes.data) % _ALIGNMENT // like.itemsize
    return spare[skip : skip + count]


@register_jitable
def new_group(program: Array, window: Window, x: Array, y: Array, n: int, m: int, x_in_lanes: bool) -> Group:
    lanes, rows = program[LANES], program[ROWS]
    stage = aligned(rows * x.shape[1] * lanes, x)
    for position in range(len(stage)):  # a short last block folds rows that it has not staged
        stage[position] = 0
    return Group(
        aligned(n * x.shape[1] * lanes * x_in_lanes, x),
        aligned(m * y.shape[1] * lanes, x),
        aligned((m + 1) * lanes, x),
        aligned(n * lanes, x),
        stage,
        aligned(rows * lanes, x),
        np.empty((2, lanes), np.int32),
        np.empty((2, lanes), np.int32),
        np.empty((n if window[0] == spans.ITAKURA else 1, LANE_LIMITS + 2 * lanes), np.int32),
    )


@helper
def greatest(lengths: Array) -> int:
    result = 0
    for length in lengths:
        result = max(result, length)
    return result


@helper
def pack(values: Array, starts: Array, lengths: Array, first: int, packed: Array, lane_lengths: Array) -> None:
    """Interleaves the series from `first` on. Spare lanes repeat the last one, and short series end in zeros."""
    lanes, features = len(lane_lengths), values.shape[1]
    for lane in range(lanes):
        lane_lengths[lane] = lengths[min(first + lane, len(starts) - 1)]
    flat, end, step = values.reshape(-1), greatest(lane_lengths) * features, np.uint64(lanes)
    for lane in range(lanes):
        source, count = np.uint64(starts[min(first + lane, len(starts) - 1)] * features), lane_lengths[lane] * features
        target = np.uint64(lane)  # unsigned indices skip Numba's test for negative ones
        for position in range(np.uint64(count)):
            packed[target] = flat[source + position]
            target += step
        for _ in range(count, end):
            packed[target] = 0
            target += step


@helper
def set_window(group: Group, window: Window) -> bool:
    """Fills `limits` and `reach` for the lanes' lengths, and says whether lanes need masks of their own."""
    kind, numerator, denominator = window
    lengths, limits, lanes = group.lengths, group.limits, group.lengths.shape[1]
    lanes_differ = False
    for i in range(min(len(limits), greatest(lengths[0]))):
        record = limits[i]
        lowest = highest = 0
        for lane in range(lanes):
            n, m = lengths[0, lane], lengths[1, lane]
            if kind == spans.FULL:  # cells beyond a lane's own table do it no harm
                lowest, highest = -len(group.column), len(group.row)
            elif lane == 0 or n != lengths[0, lane - 1] or m != lengths[1, lane - 1]:
                lanes_differ |= lane > 0
                if kind == spans.ITAKURA:
                    first, last = itakura_span(numerator, denominator, n, m, min(i, n - 1))
                    lowest, highest = first - i, last - i
                else:
                    lowest, highest = diagonals(kind, numerator, denominator, n, m)
            record[LANE_LIMITS + lane], record[LANE_LIMITS + lanes + lane] = lowest, highest
            record[ANY_LOWEST] = min(record[ANY_LOWEST], lowest) if lane else lowest
            record[ANY_HIGHEST] = max(record[ANY_HIGHEST], highest) if lane else highest
            record[ALL_LOWEST] = max(record[ALL_LOWEST], lowest) if lane else lowest
            record[ALL_HIGHEST] = min(record[ALL_HIGHEST], highest) if lane else highest
            group.reach[0, lane], group.reach[1, lane] = (0, 0) if kind == spans.ITAKURA else (lowest, highest)
    return lanes_differ


@helper
def all_hopeless(program: Array, p: Array, group: Group, i: int, m: int, cutoffs: Array) -> bool:
    """Whether row i alone puts every lane above its cutoff. Every path crosses it, and cells never fall."""
    record, lanes = group.limits[min(i, len(group.limits) - 1)], program[LANES]
    begin, end = max(-1, i + record[ANY_LOWEST]) + 1, min(m - 1, i + record[ANY_HIGHEST]) + 2
    call(program[LEAST], (p, group.row[begin * lanes :], end - begin, group.results[lanes:]))
    call(program[FINISH], (p, group.results[lanes:], 1, group.lengths))
    hopeless = True
    for lane in range(len(cutoffs)):
        hopeless &= group.lengths[0, lane] > i and group.results[lanes + lane] > cutoffs[lane]
    return hopeless


@helper
def run_group(
    program: Array, p: Array, group: Group, x: Any, x_is_shared: bool, lanes_differ: bool, cutoffs: Array, stop: Array
) -> None:
    """Leaves each lane's result at the start of group.results."""
    lanes, lengths, row, limits = program[LANES], group.lengths, group.row, group.limits
    n, m = greatest(lengths[0]), greatest(lengths[1])
    stride = limits.shape[1] if len(limits) > 1 else 0
    width = m if stride else min(m, limits[0, ANY_HIGHEST] - limits[0, ANY_LOWEST] + 1)
    cells = _CELLS_BETWEEN_CUTOFF_CHECKS if len(cutoffs) else _CELLS_BETWEEN_STOP_CHECKS
    most_rows = _ROWS_AT_A_TIME * (1 + (cells // _ROWS_AT_A_TIME - 1) // width)
    call(program[BORDERS], (p, x, x_is_shared, group.y, n, m, row, group.column, group.reach))
    done = 0
    while done < n and not stop[0]:
        end = min(n, done + most_rows)
        for lane in range(lanes):
            end = min(end, lengths[0, lane] if lengths[0, lane] > done else n)
        arguments = (p, x, x_is_shared, group.y, done, end, m, row, group.column, limits, stride, lanes_differ)
        call(program[SWEEP], (*arguments, group.stage))
        for lane in range(lanes):
            if lengths[0, lane] == end:
                group.results[lane] = row[lengths[1, lane] * lanes + lane]
        done = end
        if len(cutoffs) and done < n and all_hopeless(program, p, group, done - 1, m, cutoffs):
            for lane in range(lanes):
                group.results[lane] = np.inf
            return
    call(program[FINISH], (p, group.results, 1, lengths))


@kernel
def cross(
    program: Array,
    p: Array,
    window: Window,
    x: Array,
    x_starts: Array,
    x_lengths: Array,
    y: Array,
    y_starts: Array,
    y_lengths: Array,
    out: Array,
    holds_cutoffs: bool,
    stop: Array,
) -> None:
    """Every x against every y. The lanes hold different y, and share one x at a time.

    `out` may arrive holding each pair's cutoff; a group whose lanes must all exceed theirs gives infinities.
    """
    lanes = program[LANES]
    group = new_group(program, window, x, y, greatest(x_lengths), greatest(y_lengths), False)
    for first in range(0, len(y_starts), lanes):
        pack(y, y_starts, y_lengths, first, group.y, group.lengths[1])
        count, lanes_differ = min(lanes, len(y_starts) - first), False
        for a in range(len(x_starts)):
            if a == 0 or x_lengths[a] != x_lengths[a - 1]:
                for lane in range(lanes):
                    group.lengths[0, lane] = x_lengths[a]
                lanes_differ = set_window(group, window)
            address = np.int64(x.ctypes.data) + x_starts[a] * x.strides[0]
            run_group(
                program, p, group, address, True, lanes_differ, out[a, first : first + count * holds_cutoffs], stop
            )
            for lane in range(count):
                out[a, first + lane] = group.results[lane]


@kernel
def paired(
    program: Array,
    p: Array,
    window: Window,
    x: Array,
    x_starts: Array,
    x_lengths: Array,
    y: Array,
    y_starts: Array,
    y_lengths: Array,
    cutoffs: Array,
    out: Array,
    stop: Array,
) -> None:
    """x[i] against y[i]. `cutoffs` is empty, or acts as in `cross`."""
    lanes = program[LANES]
    group = new_group(program, window, x, y, greatest(x_lengths), greatest(y_lengths), True)
    for first in range(0, len(y_starts), lanes):
        count = min(lanes, len(y_starts) - first)
        x_is_shared = True
        for lane in range(count):
            x_is_shared &= x_starts[first + lane] == x_starts[first] and x_lengths[first + lane] == x_lengths[first]
        if x_is_shared:
            address = np.int64(x.ctypes.data) + x_starts[first] * x.strides[0]
            for lane in range(lanes):
                group.lengths[0, lane] = x_lengths[first]
        else:
            address = np.int64(group.x.ctypes.data)
            pack(x, x_starts, x_lengths, first, group.x, group.lengths[0])
        pack(y, y_starts, y_lengths, first, group.y, group.lengths[1])
        lanes_differ = set_window(group, window)
        run_group(program, p, group, address, x_is_shared, lanes_differ, cutoffs[first : first + count], stop)
        for lane in range(count):
            out[first + lane] = group.results[lane]


@kernel
def lockstep(
    program: Array, p: Array, x: Array, x_starts: Array, y: Array, y_starts: Array, y_lengths: Array, out: Array
) -> None:
    """`cross` for a band of 0 and one length, where several x at a time take the place of several rows."""
    lanes, rows, n = program[LANES], program[ROWS], y_lengths[0]
    packed, results = aligned(n * y.shape[1] * lanes, y), aligned(rows * lanes, y)
    lengths, addresses = np.empty((2, lanes), np.int32), np.empty(rows, np.int64)
    for lane in range(lanes):
        lengths[0, lane] = n
    for first in range(0, len(y_starts), lanes):
        pack(y, y_starts, y_lengths, first, packed, lengths[1])
        for a in range(0, len(x_starts), rows):
            for r in range(rows):
                addresses[r] = np.int64(x.ctypes.data) + x_starts[min(a + r, len(x_starts) - 1)] * x.strides[0]
            call(program[LOCKSTEP], (p, addresses, packed, n, results))
            call(program[FINISH], (p, results, rows, lengths))
            for r in range(min(rows, len(x_starts) - a)):
                for lane in range(min(lanes, len(y_starts) - first)):
                    out[a + r, first + lane] = results[r * lanes + lane]
