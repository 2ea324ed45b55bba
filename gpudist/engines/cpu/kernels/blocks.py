"""Cuts the tables of a gradient into square blocks, and orders those so that many can be computed at once.

A table's state is one cell on each diagonal j - i: the latest that has been computed. A block of side s reads 2 s + 1
of them, which hold the row above it and the column to its left, and replaces all but the outer two. Blocks whose rows
and columns add up to the same number, a *wave*, therefore never write what another of them reads.

The pass down keeps what each block read, as its checkpoint. The pass back computes a block again from that, unless no
visits reach it. Results do not depend on the side, so each engine may choose its own.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gpudist.core import spans
from gpudist.core.window import Window
from gpudist.engines.cpu.kernels.windows import spans_of

SIDE_STEP = 8  # every side is a multiple of this
MOST_SIDE = 1024
_BLOCKS_ACROSS = 16  # of a window, at least, so that a wave of one pair has blocks enough


class Blocks(NamedTuple):
    side: int
    places: np.ndarray  # (blocks, 3) int32, wave by wave: each block's pair, first row and first column
    waves: np.ndarray  # int64: wave k is places[waves[k] : waves[k + 1]]
    # (pairs, 4) int64: n, m, the position of row 0 in `lo` and `hi`, and that of diagonal 0 in the state. There is room
    # in the state for every diagonal of a pair's blocks, and so also for each row i at -1 - i and each column j at j.
    tables: np.ndarray
    lo: np.ndarray  # int32: each row's first column in the window, which may be -1, and its last
    hi: np.ndarray
    diagonals: int  # in the state of all the tables


def blocks_of(window: Window, shapes: np.ndarray, itemsize: int, least_side: int) -> Blocks:
    """For tables of the (n, m) `shapes`. Training repeats its shapes, so the last few results are kept."""
    return _blocks(window, np.ascontiguousarray(shapes, np.int64).tobytes(), itemsize, least_side)


@lru_cache(maxsize=4)
def _blocks(window: Window, packed_shapes: bytes, itemsize: int, least_side: int) -> Blocks:
    shapes = np.frombuffer(packed_shapes, np.int64).reshape(-1, 2)
    (n, m), is_uniform = shapes.T, bool((shapes == shapes[0]).all())
    lo, hi, _ = spans_of(window, shapes[:1] if is_uniform else shapes)
    side = _side(int(shapes.max()), int(n.max()), int((hi - lo).max()), itemsize, least_side)
    down, across = -(-n // side), -(-m // side)
    span_starts, sizes = (np.cumsum(n) - n) * (not is_uniform), (down + across) * side + 1

    pair, row = _numbered(down)
    by_row = np.argsort(row, kind="stable")  # so that neighbours in a wave have the same part of their windows
    pair, row = pair[by_row], row[by_row]
    # Diagonals leave Itakura's window, so the cells beside it must be set to infinity. A band's stay so by themselves.
    margin, top = int(window.kind == spans.ITAKURA), span_starts[pair] + row * side
    first = (lo[top] - margin).clip(0) // side
    last = hi[np.minimum(top + side - 1 + margin, (span_starts + n - 1)[pair])] // side
    strip, column = _numbered(last - first + 1)
    places = np.stack([pair[strip], row[strip], first[strip] + column], axis=1, dtype=np.int32)
    wave = places[:, 1] + places[:, 2]
    order = np.argsort(wave.astype(np.min_scalar_type(wave.max())), kind="stable")  # NumPy sorts 16 bits by radix
    places = places.take(order, axis=0) * np.array([1, side, side], np.int32)
    tables = np.stack([n, m, span_starts, np.cumsum(sizes) - sizes + down * side], axis=1)
    return Blocks(side, places, np.append(0, np.cumsum(np.bincount(wave))), tables, lo, hi, int(sizes.sum()))


def _side(longest: int, rows: int, width: int, itemsize: int, least_side: int) -> int:
    """Checkpoints take 4 / side values for each cell, and the blocks in hand about 1,024 side² bytes.

    A side that balances the two makes memory grow with the cells to the power 2/3.
    """
    side = least_side
    while side < MOST_SIDE and 256 * side**3 < rows * width * itemsize and 2 * side * _BLOCKS_ACROSS <= width:
        side *= 2
    return min(side, -(-longest // SIDE_STEP) * SIDE_STEP)


def _numbered(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs of these lengths, end to end: each element's run, and its position in that run."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]
