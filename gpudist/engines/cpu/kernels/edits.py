"""One-channel LCSS and EDR for every x against every y, with 64 cells to a word. bit_sweep.py has the recurrences.

The points of all x are sorted once. Each value of y matches a *stretch* of consecutive sorted points. The ends of a
strip's stretches cut the sorted points into *pieces*, and all points of a piece match the same columns. Finding a row's
matches is then one look-up.
"""

from typing import NamedTuple

import numpy as np

from gpudist.core import spans
from gpudist.core.jit import call, helper, kernel
from gpudist.engines.cpu.codegen.machine import this_machine
from gpudist.engines.cpu.codegen.simd import compiled
from gpudist.engines.cpu.kernels.bit_sweep import RISES, sweep_by_lookup
from gpudist.engines.cpu.kernels.windows import diagonals

Array = np.ndarray
BatchArrays = tuple[Array, Array, Array]  # values, starts and lengths
Window = tuple[int, int, int]

BITS, _WORD = 64, np.dtype(np.int64)
MOST_SORTED_POINTS = 2**16  # their ranks, pieces and edges then stay in a core's second-level cache


class MatchTable(NamedTuple):
    """Which columns of a strip each point of x matches."""

    values: Array  # (lanes * BITS,): the strip's, lane by lane
    ends: Array  # (2, lanes * BITS): the ranks at which each value's stretch begins and ends
    pieces: Array  # the piece of each sorted point
    columns: Array  # (pieces, lanes), flat: a bit for each column that the piece matches


def lane_count() -> int:
    return this_machine(doubled=True).lanes(_WORD)


def last_cells(edits: str, epsilon: np.floating, window: Window, x: BatchArrays, y: BatchArrays, stop: Array) -> Array:
    """The last cell of each pair's table, as the rule counts it. Setting `stop[0]` leaves them unfinished."""
    # Each operation of a row waits for the one before, so two vectors take little longer than one.
    program = compiled(sweep_by_lookup, _WORD, True, edits=edits, banded=window[0] != spans.FULL), lane_count()
    values, starts, lengths = x
    cells = np.empty((len(starts), len(y[1])), np.int32)
    count = max(1, MOST_SORTED_POINTS // int(lengths.max()))
    for first in range(0, len(starts), count):
        if stop[0]:
            break
        part = slice(first, first + count)
        offsets = np.concatenate([[0], np.cumsum(lengths[part])])
        points = values[np.repeat(starts[part] - offsets[:-1], lengths[part]) + np.arange(offsets[-1]), 0]
        _cross(program, epsilon, window, points, np.argsort(points), offsets, *y, cells[part], stop)
    return cells


@helper
def _find_stretches(ascending: Array, epsilon: float, values: Array, ends: Array) -> None:
    """Bisects on the rule's own tests, a - b <= epsilon and b - a <= epsilon. Rounding keeps both monotone."""
    begins, stops = ends[0], ends[1]
    for k in range(len(values)):
        begins[k] = stops[k] = 0
    # All the searches take each step together and without branches, so that their loads overlap.
    size = len(ascending)
    while size:
        step, size = np.uint64((size + 1) // 2), size // 2
        probes = ascending[step - np.uint64(1) :]
        for k in range(len(values)):
            begins[k] += step * np.uint64(values[k] - probes[begins[k]] > epsilon)
            stops[k] += step * np.uint64(probes[stops[k]] - values[k] <= epsilon)


@helper
def _tabulate(matches: MatchTable, ascending: Array, epsilon: float, count: int, lanes: int) -> None:
    """Fills `pieces` and `columns` from the first `count` values."""
    values, ends, pieces, columns = matches
    _find_stretches(ascending, epsilon, values[:count], ends)
    for rank in range(len(pieces)):
        pieces[rank] = 0
    for k in range(count):
        pieces[ends[0, k]] = pieces[ends[1, k]] = 1
    piece = 0
    for rank in range(len(pieces)):
        piece += pieces[rank]
        pieces[rank] = piece

    used = columns[: (piece + 1) * lanes]
    for position in range(len(used)):
        used[position] = 0
    for k in range(count):
        for side in range(2):
            used[pieces[ends[side, k]] * lanes + k // BITS] ^= 1 << k % BITS
    later = used[lanes:]
    for position in range(len(later)):
        later[position] ^= used[position]


@helper
def _set_limits(limits: Array, window: Window, n: int, y_lengths: Array, column: int) -> tuple[int, int]:
    """Fills the sweep's `limits` for a strip, and gives the rows in which any lane's band meets it."""
    first, end = n, 0
    for lane in range(len(y_lengths)):
        lowest, highest = diagonals(window[0], window[1], window[2], n, y_lengths[lane])
        limits[0, lane], limits[1, lane] = lowest - column, highest + 1 - column
        limits[2, lane] = y_lengths[lane] - column
        first, end = min(first, column - highest), max(end, column + BITS - lowest)
    return max(0, first), min(n, end)


@kernel
def _cross(
    program: tuple[int, int],
    epsilon: float,
    window: Window,
    points: Array,
    order: Array,
    offsets: Array,
    y: Array,
    y_starts: Array,
    y_lengths: Array,
    cells: Array,
    stop: Array,
) -> None:
    """The series of x lie between `offsets` in `points`, which `order` sorts. The lanes hold different y."""
    (sweep, lanes), size = program, len(points)
    ascending, ranks = np.empty(size, points.dtype), np.empty(size, np.int32)
    for rank in range(size):
        ascending[rank], ranks[order[rank]] = points[order[rank]], rank
    columns = np.empty((2 * lanes * BITS + 2) * lanes, np.int64)
    matches = MatchTable(
        np.empty(lanes * BITS, y.dtype),
        np.empty((2, lanes * BITS), np.uint64),
        np.empty(size + 1, np.int32),
        columns[-np.int64(columns.ctypes.data) % 64 // 8 :],  # a vector that straddles two cache lines costs two loads
    )
    edges, limits, gains = np.empty(size * lanes, np.uint8), np.zeros((3, lanes), np.int64), np.empty(lanes, np.int64)

    for b in range(0, len(y_starts), lanes):
        lengths = y_lengths[b : b + lanes]
        edges.fill(RISES)
        for column in range(0, lengths.max(), BITS):
            for lane in range(len(lengths)):
                for bit in range(BITS):
                    matches.values[lane * BITS + bit] = y[y_starts[b + lane] + min(column + bit, lengths[lane] - 1), 0]
            _tabulate(matches, ascending, epsilon, len(lengths) * BITS, lanes)
            n = first = end = 0
            for a in range(len(cells)):
                if stop[0]:
                    return
                start = offsets[a]
                if offsets[a + 1] - start != n:
                    n = offsets[a + 1] - start
                    first, end = _set_limits(limits, window, n, lengths, column)
                look_up = (ranks[start:], matches.pieces, matches.columns)
                call(sweep, (*look_up, edges[start * lanes :], first, end, limits, gains))
                for lane in range(len(lengths)):
                    cells[a, b + lane] = (cells[a, b + lane] if column else n) + gains[lane]
