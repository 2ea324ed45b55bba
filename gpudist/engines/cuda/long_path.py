"""The path of one long pair. The GPU sweeps its table and keeps a grid of rows and columns; the CPU walks back."""

from collections.abc import Iterator

import numpy as np

from gpudist.core.arrays import Array, module_of
from gpudist.engines.base import Batch, Paths, TableSpec
from gpudist.engines.cpu.kernels.paths import Region
from gpudist.engines.cpu.long_pair import LongPair
from gpudist.engines.cuda.costs import ceil_div
from gpudist.engines.cuda.long_pair import Kept, LongPairs

LEAST_SPACING = 1024  # of the grid; at less, the walk would wait for copies rather than compute
MOST_KEPT_BYTES = 2**31


class LongPath:
    def __init__(self, plan: LongPairs, spec: TableSpec, x: Batch, y: Batch, free_bytes: int) -> None:
        """Each batch holds one series."""
        self._plan, self._spec, self._x, self._y = plan, spec, x, y
        self._host_series = x.series()[0].get(), y.series()[0].get()
        self._strips = strips = plan.strips_of(spec, x.longest, y.longest)
        xp, dtype = module_of(x.values), x.values.dtype
        cells, affordable = spec.window.cells(strips.n, strips.m), min(MOST_KEPT_BYTES, free_bytes // 4)
        spacing = max(LEAST_SPACING, ceil_div(2 * cells * dtype.itemsize, affordable))
        self._spacing = spacing = ceil_div(spacing, strips.width) * strips.width

        ends_on_grid = np.arange(1, len(strips) + 1) * strips.width % spacing == 0
        heights = ends_on_grid * (strips.end_rows - strips.first_rows)
        self._column_offsets = np.where(ends_on_grid, np.cumsum(heights) - heights, -1)

        # Kept row k lies above row origin + k * spacing, and has the columns of the strips that sweep it.
        rows = np.arange(strips.origin, strips.n + 1, spacing)
        self._row_firsts = strips.end_rows.searchsorted(rows) * strips.width
        self._row_ends = np.maximum(strips.first_rows.searchsorted(rows) * strips.width, self._row_firsts)
        widths = self._row_ends - self._row_firsts
        self._row_offsets = (np.cumsum(widths) - self._row_ends).astype(np.int64)

        columns, rows = (xp.empty(max(1, int(sizes.sum())), dtype) for sizes in (heights, widths))
        self._kept = Kept(columns, rows, xp.asarray(self._row_offsets), spacing, self._column_offsets)
        self._distance = xp.empty(1, dtype)

    def launches(self) -> Iterator[float]:
        only_shape = np.zeros(1, np.int32), [self._strips]
        return self._plan.sweep(self._spec, self._x, self._y, self._distance, 0, *only_shape, self._kept)

    def walk_back(self) -> Paths:
        """Follows `launches`. The CPU gets ready while the device is still at work."""
        on_host = LongPair(self._spec, *self._host_series, np.zeros(1, np.bool_))
        self._borders = on_host.whole_table()
        path = on_host.path_through(self, float(self._distance[0]), (self._strips.n - 1, self._strips.m - 1))
        return Paths.of_pair(self._distance, module_of(self._distance).asarray(path))

    def region_ending_at(self, i: int, j: int) -> Region:
        strips, borders, origin = self._strips, self._borders, self._strips.origin
        k, left = (i - origin) // self._spacing, j - j % self._spacing
        top = max(0, origin + k * self._spacing)
        if top:
            stored = self._row_offsets[k], self._row_firsts[k], self._row_ends[k]
            corner, row = np.split(_fetch(self._kept.rows, *stored, left - 1, j + 1), [1])
        else:
            corner, row = borders.row[left - 1 : left], borders.row[left : j + 1].copy()
        if left:
            strip = left // strips.width - 1
            first, end = strips.first_rows[strip], strips.end_rows[strip]
            column = _fetch(self._kept.columns, self._column_offsets[strip] - first, first, end, top, i + 1)
        else:
            corner, column = borders.column[top - 1 : top], borders.column[top : i + 1].copy()
        return Region(top, i + 1, left, j + 1, float(corner[0]) if top or left else borders.corner, row, column)


def _fetch(values: Array, offset: int, first_stored: int, end_stored: int, first: int, end: int) -> np.ndarray:
    """Cells first..end - 1 of a kept row or column. Those that were not stored are outside the window."""
    cells = np.full(end - first, np.inf, values.dtype)
    begin, stop = max(first, first_stored), min(end, end_stored)
    if begin < stop:
        cells[begin - first : stop - first] = values[int(offset + begin) : int(offset + stop)].get()
    return cells
