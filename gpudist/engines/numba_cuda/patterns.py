"""The general kernel for a step pattern. As in kernel.py, a block takes one pair at a time, by anti-diagonals.

Each layer of the table has a few slots for each diagonal j - i, which hold that diagonal's latest cells: row i uses the
slot i % depth. There are enough that no cell is overwritten while a step can still come from it. All start infinite, so
a step from outside the table or the band finds infinity. In the end, each diagonal's last cell is in the last row or
column, and so every cell in which a path may end is still there.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy import int32, int64, uint32

from gpudist.core.arrays import Array
from gpudist.engines.numba_cuda.functions import device_function, finish_function, layers_function
from gpudist.engines.numba_cuda.kernel import itakura_span, kernel_around
from gpudist.engines.numba_cuda.library import cuda
from gpudist.rules.rule import Rule

ITAKURA_SLOWDOWN = 20  # each cell works out its row's span


def _depth(rule: Rule) -> int:
    """A power of two above the number of cells that a diagonal gains while a step is under way."""
    return 1 << (max(sum(source.offset) for source in rule.reads) // 2).bit_length()


def _margin(rule: Rule) -> int:
    """The diagonals on either side of the band that a step can come from."""
    return max(abs(down - across) for _, (down, across) in rule.reads)


def pattern_slots(rule: Rule, diagonals: Any) -> Any:
    return (diagonals + 2 * _margin(rule)) * _depth(rule) * (1 + len(rule.layers))


def _cell_function(rule: Rule, fill_cell: Any) -> Any:
    """Fills cell (i, j). Where the rule reads costs, x is their matrix, and y takes a move for each cell."""
    x_features, y_features = rule.x_features, rule.y_features

    def from_series(x: Array, y: Array, i: Any, j: Any, m: Any, p: Any, may_start: Any, slots: Array, at: Any) -> None:
        fill_cell(x, i * x_features, y, j * y_features, p, may_start, slots, at)

    def from_costs(x: Array, y: Array, i: Any, j: Any, m: Any, p: Any, may_start: Any, slots: Array, at: Any) -> None:
        y[i * m + j] = fill_cell(x, i * m + j, x, 0, p, may_start, slots, at)

    return device_function(from_costs if rule.reads_costs else from_series)


def pattern_sweep(rule: Rule, dtype: np.dtype, itakura: bool) -> tuple[Any, Any, Any]:
    """The device functions `sweep`, `best_end` and `layout`."""
    assert rule.ends
    real = dtype.type
    depth, margin, layers = _depth(rule), _margin(rule), 1 + len(rule.layers)
    (begin_x, begin_y), (end_x, end_y) = rule.ends.begin, rule.ends.end

    @device_function
    def place(at: Any, layer: int, down: int, across: int) -> Any:
        """`at` is a cell's row, its diagonal counted from the first that has slots, and the number of those."""
        i, diagonal, width = at
        return uint32((layer * depth + ((i - down) & (depth - 1))) * width + diagonal + down - across)

    fill_cell, score = (
        _cell_function(rule, layers_function(rule, dtype, place)),
        finish_function(rule.ends.score, dtype),
    )

    @device_function
    def sweep(
        slots: Array, x: Array, y: Array, p: Any, window: Any, shape: Any, first_step: Any, end_step: Any
    ) -> None:
        n, m, lowest, highest, width = shape
        for d in range(first_step, end_step):
            top, bottom = max(0, d - m + 1, (d - highest + 1) >> 1), min(n - 1, d, (d - lowest) >> 1)
            for i in range(top + cuda.threadIdx.x, bottom + 1, cuda.blockDim.x):
                j = d - i
                at, is_inside = (int32(i), int32(j - i - lowest + margin), width), True
                if itakura:
                    first, last = itakura_span(window[1], window[2], n, m, i)
                    is_inside = first <= j <= last
                if is_inside:
                    may_start = (i == 0 and j <= begin_y) or (j == 0 and i <= begin_x)
                    fill_cell(x, y, i, j, m, p, may_start, slots, at)
                else:
                    for layer in range(layers):
                        slots[place(at, layer, 0, 0)] = real(np.inf)
            cuda.syncthreads()

    @device_function
    def best_end(slots: Array, p: Any, shape: Any) -> Any:
        """Its score, row and column. Of equal ends, the earliest row wins, and then the earliest column."""
        n, m, lowest, highest, width = shape
        best, row, column = real(np.inf), int64(0), int64(0)
        for diagonal in range(max(lowest, 1 - n, m - n - end_y), min(highest, m - 1, m - n + end_x) + 1):
            i = min(n - 1, m - 1 - diagonal)
            cell = slots[place((int32(i), int32(diagonal - lowest + margin), width), 0, 0, 0)]
            found = score(cell, real(i + 1), real(i + diagonal + 1), p)
            if found < best or (found == best and i < row):
                best, row, column = found, i, i + diagonal
        return best, row, column

    @device_function
    def layout(n: Any, m: Any, lowest: Any, highest: Any) -> Any:
        """A table's `shape`, and its count of slots."""
        width = int32(highest - lowest + 1 + 2 * margin)
        return (n, m, lowest, highest, width), int64(width) * depth * layers

    return sweep, best_end, layout


@cache
def pattern_kernel(rule: Rule, dtype: np.dtype, itakura: bool, in_shared_memory: bool) -> Any:
    return kernel_around(rule, dtype, in_shared_memory, *pattern_sweep(rule, dtype, itakura))
