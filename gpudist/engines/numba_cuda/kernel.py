"""The general kernel: a block takes one pair at a time and walks the anti-diagonals of its window.

The block keeps one slot for each diagonal j - i, holding that diagonal's latest cell. Cell (i, j) finds `diag` in its
own slot, and `left` and `up` in the slots on either side. The cells of one anti-diagonal are two slots apart, so they
can all be replaced at once. A slot starts as its diagonal's border cell, and stays infinite if it is outside a band.
The slots are all that a sweep needs in order to go on, so a long pair may take many launches.

Numba widens every integer to 64 bits and tests signed indices for being negative; the casts undo both.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy import int32, int64, uint32

from gpudist.core import spans
from gpudist.core.arrays import Array
from gpudist.engines.numba_cuda.functions import cell_function, device_function, finish_function
from gpudist.engines.numba_cuda.library import cuda
from gpudist.rules.rule import Rule

# A row's Itakura span takes a dozen 64-bit divisions, so the block works out this many rows' spans in parallel.
ROWS_AHEAD = 64
LIMITS = 2 * ROWS_AHEAD
STATIC_SHARED_BYTES = LIMITS * np.dtype(np.int32).itemsize

diagonals = device_function(spans.diagonals)
itakura_span = device_function(spans.itakura_span)


def slot_count(lowest: int, highest: int) -> int:
    """One for each diagonal and a spare at each end, rounded up to an even number."""
    return (highest - lowest + 4) // 2 * 2


count_slots = device_function(slot_count)


@device_function
def place(diagonal: Any, lowest: Any, half: Any) -> Any:
    """Odd and even diagonals are stored apart, so that neighbouring threads use neighbouring banks."""
    slot = int32(diagonal - lowest + 1)
    return int32((slot & 1) * half + (slot >> 1))


@device_function
def look_ahead(limits: Array, window: Any, n: Any, m: Any, top: Any, bottom: Any) -> None:
    """Fills `limits`: the last anti-diagonal of each row from `top` on, then the first of each row after `bottom`."""
    for at in range(cuda.threadIdx.x, LIMITS, cuda.blockDim.x):
        leaving = at < ROWS_AHEAD
        i = top + at if leaving else bottom + 1 + at - ROWS_AHEAD
        limit = int64(n + m)
        if i < n:
            first, last = itakura_span(window[1], window[2], int64(n), int64(m), int64(i))
            limit = i + (last if leaving else first)
        limits[at] = limit


@device_function
def rows_before(d: Any, window: Any, n: Any, m: Any, wholly: bool) -> Any:
    """How many rows of the parallelogram lie wholly, or in part, before an anti-diagonal."""
    low, high = int64(0), int64(min(n, d))
    while low < high:
        i = (low + high) >> 1
        first, last = itakura_span(window[1], window[2], int64(n), int64(m), i)
        if i + (last if wholly else first) < d:
            low = i + 1
        else:
            high = i
    return int32(low)


@device_function
def _layout(n: Any, m: Any, lowest: Any, highest: Any) -> Any:
    count = count_slots(lowest, highest)
    return (int32(n), int32(m), int32(lowest), int32(highest), int32(count >> 1)), int32(count)


@device_function
def _last_cell(slots: Array, p: Any, shape: Any) -> Any:
    n, m, lowest, _, half = shape
    return slots[place(m - n, lowest, half)], n - 1, m - 1


@cache
def general_kernel(rule: Rule, dtype: np.dtype, itakura: bool, in_shared_memory: bool) -> Any:
    sweep = _itakura_sweep(rule, dtype) if itakura else _band_sweep(rule, dtype)
    return kernel_around(rule, dtype, in_shared_memory, sweep, _last_cell, _layout)


def kernel_around(rule: Rule, dtype: np.dtype, in_shared_memory: bool, sweep: Any, best_end: Any, layout: Any) -> Any:
    """The kernel that takes a tile's pairs through three device functions, such as those of `pattern_sweep`."""
    real, x_features, y_features = dtype.type, rule.x_features, rule.y_features
    finish, has_corner = finish_function(rule.finish, dtype), not rule.is_general

    def general(xs: Any, ys: Any, p: Any, window: Any, columns: int, share: Any, scratch: Array, out: Array) -> None:
        """xs and ys are (values, starts, lengths). No columns means paired. `share` is a Share of launch.py."""
        first_pair, end_pair, blocks, first_step, end_step = share
        block = cuda.blockIdx.x
        if block >= blocks:
            return
        slots = cuda.shared.array(0, dtype) if in_shared_memory else scratch[block * (len(scratch) // blocks) :]
        for pair in range(first_pair + block, end_pair, blocks):
            a, b = (pair // columns, pair % columns) if columns else (pair, pair)
            x, n = xs[0][xs[1][a] * x_features :], xs[2][a]
            y, m = ys[0][ys[1][b] * y_features :], ys[2][b]
            lowest, highest = diagonals(window[0], window[1], window[2], int64(n), int64(m))
            (shape, count), steps = layout(int64(n), int64(m), lowest, highest), n + m - 1
            if first_step >= steps:
                continue
            if first_step == 0:
                corner = place(0, lowest, count >> 1) if has_corner else -1  # the slot of D(-1, -1)
                for at in range(cuda.threadIdx.x, count, cuda.blockDim.x):
                    slots[uint32(at)] = real(0) if at == corner else real(np.inf)
            cuda.syncthreads()
            sweep(slots, x, y, p, window, shape, int32(first_step), int32(min(end_step, steps)))
            if cuda.threadIdx.x == 0 and end_step >= steps:
                out[pair] = finish(best_end(slots, p, shape)[0], real(n), real(m), p)
            cuda.syncthreads()

    return cuda.jit(general)


def _antidiagonal(rule: Rule, dtype: np.dtype) -> Any:
    cell, x_features, y_features = cell_function(rule, rule.cell, dtype), rule.x_features, rule.y_features

    @device_function
    def fill(
        slots: Array, x: Array, y: Array, longer: Array, p: Any, d: Any, top: Any, bottom: Any, lowest: Any, half: Any
    ) -> None:
        """The cells (i, d - i) for i from top to bottom."""
        own, before = place(d, lowest, half), place(d - 1, lowest, half)
        i = int32(top + cuda.threadIdx.x)
        while i <= bottom:
            diag, left, up = slots[uint32(own - i)], slots[uint32(before - i)], slots[uint32(before - i + 1)]
            x_at, y_at = int64(uint32(i)) * x_features, int64(uint32(d - i)) * y_features
            slots[uint32(own - i)] = cell(x, x_at, y, y_at, p, diag, up, left, longer)
            i = int32(i + cuda.blockDim.x)

    return fill


def _band_sweep(rule: Rule, dtype: np.dtype) -> Any:
    """For bands and the full table."""
    fill, real, leading_gaps = _antidiagonal(rule, dtype), dtype.type, rule.leading_gaps
    top_border, left_border = (cell_function(rule, border, dtype) for border in (rule.top_border, rule.left_border))
    x_features, y_features = rule.x_features, rule.y_features

    @device_function
    def sweep(slots: Array, x: Array, y: Array, p: Any, window: Any, shape: Any, d: Any, end: Any) -> None:
        n, m, lowest, highest, half = shape
        if leading_gaps:  # running sums, which must be added in order
            far = real(np.inf)
            if cuda.threadIdx.x == 0 and d < highest:
                left = slots[uint32(place(d, lowest, half))]
                for j in range(d, min(end, highest)):
                    left = top_border(x, 0, y, j * y_features, p, far, far, left, y)
                    slots[uint32(place(j + 1, lowest, half))] = left
            if cuda.threadIdx.x == cuda.blockDim.x - 1 and d < -lowest:
                up = slots[uint32(place(-d, lowest, half))]
                for i in range(d, min(end, -lowest)):
                    up = left_border(x, i * x_features, y, 0, p, far, up, far, y)
                    slots[uint32(place(-i - 1, lowest, half))] = up
            cuda.syncthreads()
        while d < end:
            top = max(int32(0), int32(d - m + 1), int32(int32(d - highest + 1) >> 1))
            bottom = min(int32(n - 1), d, int32(int32(d - lowest) >> 1))
            fill(slots, x, y, x if n > m else y, p, d, top, bottom, lowest, half)
            cuda.syncthreads()
            d = int32(d + 1)

    return sweep


def _itakura_sweep(rule: Rule, dtype: np.dtype) -> Any:
    """From one anti-diagonal to the next, the top and bottom rows each move down by one at most."""
    fill, real = _antidiagonal(rule, dtype), dtype.type

    @device_function
    def sweep(slots: Array, x: Array, y: Array, p: Any, window: Any, shape: Any, d: Any, end: Any) -> None:
        n, m, lowest, _, half = shape
        limits = cuda.shared.array(LIMITS, int32)
        # The rows of the anti-diagonal before d.
        top, bottom = rows_before(d - 1, window, n, m, True), int32(rows_before(d, window, n, m, False) - 1)
        while d < end:
            look_ahead(limits, window, n, m, top, bottom)
            cuda.syncthreads()
            leaving, entering, stop = int32(0), int32(ROWS_AHEAD), int32(min(d + ROWS_AHEAD, end))
            while d < stop:
                if d > limits[uint32(leaving)]:
                    top, leaving = int32(top + 1), int32(leaving + 1)
                if d >= limits[uint32(entering)]:
                    bottom, entering = int32(bottom + 1), int32(entering + 1)
                fill(slots, x, y, x if n > m else y, p, d, top, bottom, lowest, half)
                if cuda.threadIdx.x == 0:  # the cells just outside, whose slots may hold earlier cells
                    own = place(d, lowest, half)
                    slots[uint32(own - top + 1)] = slots[uint32(own - bottom - 1)] = real(np.inf)
                cuda.syncthreads()
                d = int32(d + 1)

    return sweep
