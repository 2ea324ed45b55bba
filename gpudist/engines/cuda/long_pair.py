"""Runs long_pair.cu, and serves its checkpoints to the walk back, which runs on the CPU."""

import math
from typing import NamedTuple

import numpy as np

from cpu_ref.kernels import regions
from cpu_ref.kernels.paths import Region
from cpu_ref.kernels.rule import Rule
from gpudist.core.arrays import Array, to_host
from gpudist.engines.base import Table, partial_progress
from gpudist.engines.cpu.long_pair import LongPair
from gpudist.engines.cuda.choice import choose
from gpudist.engines.cuda.costs import SCHEDULERS, Side, Tile, ceil_div
from gpudist.engines.cuda.launch import launch
from gpudist.engines.cuda.source import Variant, by_value
from gpudist.engines.cuda.wavefront import FOLDED_COLUMNS, FOLDED_ROWS
from gpudist.engines.gpu import WARP, CupyEngine

NARROW_STRIP = 8 * WARP  # columns
HELD_REGISTERS = 64  # for a lane's points of y and their cells
TRAILING_STEPS = 68  # of a strip behind the one before it: two of the kernel's chunks
GENERAL_SLOWDOWN = 8  # of a block of the general kernel, against a lone warp here
NO_LINES = 2**30  # a spacing beyond every table


class Geometry(NamedTuple):
    least_cells: int = 2**24  # a smaller pair takes a lone warp a millisecond or two
    pair_cycles: float = 1.5e9  # a second, for which one pair may hold up Ctrl-C and the display
    launch_seconds: float = 0.5
    lane_work: float = (
        5e7  # done in turn in one launch, both down a strip and across strips: a tenth of a second or two
    )
    least_spacing: int = 1024  # of checkpoints; at less, the walk would wait for copies rather than compute
    checkpoint_bytes: int = 2**31
    few_pairs: int = 4  # so many slow pairs in turn are as quick as a block of the general kernel for each


GEOMETRY = Geometry()


def warps_at_work(table: Table, n: int, m: int) -> float:
    """About how many strips of one pair run at once, over the whole of its sweep."""
    cells = table.window.cells(n, m)
    return cells / max(n, m) / NARROW_STRIP / 2 if cells >= GEOMETRY.least_cells else 0


def outlasts_a_launch(table: Table, n: int, m: int, multiprocessors: int) -> bool:
    """Whether one such pair is too slow for the kernels that take whole tiles, which cannot pause."""
    if not _is_long(table, n, m):
        return False
    sides = Side(1, n, n), Side(1, m, m)
    alone = Tile(table.rule, table.window, table.parameters.itemsize, *sides, True, multiprocessors)
    return choose(alone)[0].cycles() > GEOMETRY.pair_cycles


def is_better(table: Table, n: int, m: int, pairs: int, multiprocessors: int) -> bool:
    """Whether to take pairs one after another, rather than with a warp or a block for each."""
    if not _is_long(table, n, m):
        return False
    warps = warps_at_work(table, n, m)
    if outlasts_a_launch(table, n, m, multiprocessors):
        # The general kernel is the other that can pause. It runs about two pairs on each multiprocessor.
        return min(pairs, 2 * multiprocessors) <= max(GENERAL_SLOWDOWN * warps, GEOMETRY.few_pairs)
    return pairs < warps / (8 if table.rule.edits else 1)  # a warp of the bit-parallel kernel does the work of several


def _is_long(table: Table, n: int, m: int) -> bool:
    return n * m >= GEOMETRY.least_cells and not table.rule.routine and table.rule.cell.reads("up")


def variant(rule: Rule, itemsize: int, width: float, multiprocessors: int) -> Variant:
    """Wide strips cost fewer instructions a cell, but there must be enough of them for every scheduler."""
    words = itemsize // 4
    enough = min(width / WARP / (1.5 * SCHEDULERS * multiprocessors), HELD_REGISTERS)
    fitting = HELD_REGISTERS / (rule.y_features + 1) / words
    columns = 2 ** int(math.log2(max(2, min(fitting, max(enough, NARROW_STRIP // WARP)))))
    settings = {
        "THREADS": WARP,
        "COLUMNS": FOLDED_COLUMNS if rule.fold else columns,
        "ROWS": FOLDED_ROWS[itemsize] if rule.fold else 4 if rule.x_features == 1 else 2,
        "MULTIPASS": True,
        "STAGED": 0,
        "PREFETCH": rule.x_features == 1,
        "X_INTERLEAVED": False,
        "Y_INTERLEAVED": False,
    }
    return Variant("long_pair", itemsize, rule, tuple(settings.items()))


class Pass:
    """The forward pass over one pair in the device's memory. It may keep every so many rows and columns there."""

    def __init__(self, engine: CupyEngine, table: Table, x: Array, y: Array, *, keeps_lines: bool) -> None:
        self._engine, self._table, self._x, self._y = engine, table, x, y
        n, m, itemsize = len(x), len(y), x.dtype.itemsize
        self._cells = table.window.cells(n, m)
        self._variant = variant(table.rule, itemsize, self._cells / n, engine.multiprocessors)
        settings = dict(self._variant.settings)
        self._width, self._step = WARP * settings["COLUMNS"], settings["ROWS"]
        self._origin = self._step_start(-1)
        self._spacing = NO_LINES
        if keeps_lines:
            self._host_series = to_host(x), to_host(y)
            affordable = min(GEOMETRY.checkpoint_bytes, engine.free_bytes() // 4)
            spacing = max(GEOMETRY.least_spacing, ceil_div(2 * self._cells * itemsize, affordable))
            self._spacing = ceil_div(spacing, self._width) * self._width
        self._lo, self._hi, (self._border,) = regions.spans_of(table.window, np.array([[n, m]]))
        self._lay_out_strips()
        self._lay_out_lines()

    def _step_start(self, row: Array) -> Array:
        """Steps are laid out so that one ends with the last row."""
        return row - (row - len(self._x)) % self._step

    def _lay_out_strips(self) -> None:
        lo, hi, n, m = self._lo, self._hi, len(self._x), len(self._y)
        lefts = np.arange(0, m, self._width, dtype=np.int32)
        lasts = np.minimum(lefts + self._width, m) - 1
        # A strip starts where the window reaches the column before it, which its first diagonal move comes from.
        self._first_rows = self._step_start(np.where(lefts <= self._border, -1, hi.searchsorted(lefts - 1)))
        self._end_rows = self._step_start(lo.searchsorted(lasts, "right") + self._step - 1)
        # Strips that keep no checkpoint share one column, in which each overwrites what it has read.
        kept = ((lefts + self._width) % self._spacing == 0) * (self._end_rows - self._first_rows)
        ends = n - self._origin + np.cumsum(kept)
        self._column_offsets, self._column_values = np.where(kept, ends - self._end_rows, -self._origin), ends[-1]
        whole = hi.searchsorted(lasts), lo.searchsorted(lefts)
        self._records = np.stack(
            [self._first_rows, self._end_rows, *whole, self._column_offsets], axis=1, dtype=np.int64
        )

    def _lay_out_lines(self) -> None:
        """Line k has the columns of the strips that sweep the row above row origin + k * spacing."""
        rows = np.arange(self._origin, len(self._x) + 1, self._spacing)
        self._line_firsts = self._end_rows.searchsorted(rows) * self._width
        self._line_ends = np.maximum(self._first_rows.searchsorted(rows) * self._width, self._line_firsts)
        ends = np.cumsum(self._line_ends - self._line_firsts)
        self._line_offsets, self._line_values = (ends - self._line_ends).astype(np.int64), max(1, ends[-1])

    def run(self, rate: float, out: Array) -> None:
        """Leaves the distance in out[0]. `rate` is the work that the whole device does in a second."""
        xp, table, n, dtype = self._engine.xp, self._table, len(self._x), self._x.dtype
        self._columns, self._lines = xp.empty(int(self._column_values), dtype), xp.empty(int(self._line_values), dtype)
        lo, hi, records, line_offsets = map(xp.asarray, (self._lo, self._hi, self._records, self._line_offsets))
        row_work = max(rate * GEOMETRY.launch_seconds * n / self._cells, 1)
        lane_rows = GEOMETRY.lane_work * WARP / self._width / table.rule.operations
        rows = self._step * math.ceil(min(row_work / table.rule.operations, lane_rows) / self._step)
        most_strips = math.ceil(lane_rows / self._step / TRAILING_STEPS)
        edges, report = [xp.full(len(self._records) * self._width + 1, np.inf, dtype)], partial_progress.get()

        def sweep(top: int) -> None:
            bottom = min(top + rows, n)
            first, end = int(self._end_rows.searchsorted(top, "right")), int(self._first_rows.searchsorted(bottom))
            edges[:] = edges[-1], xp.full_like(edges[-1], np.inf)
            arguments = (
                *(self._x, self._y, *np.array([n, len(self._y)], np.int32), lo, hi, self._border),
                *(by_value(table.rule, table.parameters), records, *np.array([first, top, bottom], np.int32), *edges),
                *(self._columns, self._lines, line_offsets, *np.array([self._origin, self._spacing], np.int32)),
                *(xp.zeros(end - first + 1, np.int32), out),
            )
            # These share their counters, so each goes on with the strip after the last one's.
            counts = (min(most_strips, end - strip) for strip in range(first, end, most_strips))
            self._engine.each(lambda strips: launch(self._variant, strips, *arguments), counts)
            report((bottom - top) / (n - self._origin))

        self._engine.each(sweep, range(self._origin, n, rows))

    def path(self, distance: Array) -> np.ndarray:
        """From what `run` left. The CPU gets ready while the device is still at work."""
        on_host = LongPair(self._table, *self._host_series, np.zeros(1, np.bool_))
        self._borders = on_host.whole_table()
        return on_host.path_through(self, float(distance[0]))

    def region_ending_at(self, i: int, j: int) -> Region:
        line, left, borders = (i - self._origin) // self._spacing, j - j % self._spacing, self._borders
        top = max(0, self._origin + line * self._spacing)
        if top:
            stored = self._line_offsets[line], self._line_firsts[line], self._line_ends[line]
            corner, row = np.split(_fetch(self._lines, *stored, left - 1, j + 1), [1])
        else:
            corner, row = borders.row[left - 1 : left], borders.row[left : j + 1].copy()
        if left:
            strip = left // self._width - 1
            stored = self._column_offsets[strip], self._first_rows[strip], self._end_rows[strip]
            column = _fetch(self._columns, *stored, top, i + 1)
        else:
            corner, column = borders.column[top - 1 : top], borders.column[top : i + 1].copy()
        return Region(top, i + 1, left, j + 1, float(corner[0]) if top or left else borders.corner, row, column)


def _fetch(values: Array, offset: int, first_stored: int, end_stored: int, first: int, end: int) -> np.ndarray:
    """Cells first..end - 1 of a checkpoint. Those that were not stored are outside the window."""
    cells = np.full(end - first, np.inf, values.dtype)
    begin, stop = max(first, first_stored), min(end, end_stored)
    if begin < stop:
        cells[begin - first : stop - first] = values[int(offset + begin) : int(offset + stop)].get()
    return cells
