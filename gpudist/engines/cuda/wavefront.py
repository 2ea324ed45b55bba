"""Plans for wavefront.cu, which takes any tile."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cpu_ref.kernels import spans
from gpudist.core.arrays import Array, module_of
from gpudist.engines.base import Batch, Table
from gpudist.engines.cuda.costs import LANE_COUNTS, LINE_BYTES, Tile, ceil_div, resident_blocks
from gpudist.engines.cuda.interleave import interleave, interleave_cycles
from gpudist.engines.cuda.launch import launch
from gpudist.engines.cuda.source import THREADS, WARP, Variant, by_value

COLUMN_COUNTS = range(2, 41, 2)  # with more, too few warps are resident
MOST_BANDED_COLUMNS = 32  # the bits of a row's mask
# Registers for a lane's columns and points of x. They leave three blocks resident, or four for one float32 feature,
# whose cells have the least independent work to fill the waits.
STRIP_REGISTERS = 140
OTHER_REGISTERS = 28
FOLDED_COLUMNS = 4  # each has a total for every row of a step
FOLDED_ROWS = {4: 8, 8: 4}  # by the size of a value: the totals take 32 registers
RAGGED_SAMPLES = 8  # lengths at which a ragged tile's cost is estimated


def plans(tile: Tile) -> Iterator["Wavefront"]:
    for columns in _column_counts(tile):
        for lanes in LANE_COUNTS:
            yield Wavefront(tile, lanes, columns)
            # Interleaving pays where y is read often: at every step, or by a thread that has few steps to make.
            if not tile.paired and (tile.rule.fold or lanes == 1):
                yield Wavefront(tile, lanes, columns, interleaved=True)
            if lanes * columns >= tile.y.longest:
                break


def _column_counts(tile: Tile) -> list[int]:
    rule = tile.rule
    if rule.fold:
        return [FOLDED_COLUMNS]
    most = (STRIP_REGISTERS // tile.words - 2 * rule.x_features) // (rule.y_features + 1)
    if _is_banded(tile):
        most = min(most, MOST_BANDED_COLUMNS)
    counts = [count for count in COLUMN_COUNTS if count <= max(most, COLUMN_COUNTS[0])]
    # The tiles of a ragged job all differ. Were each to get its best fit, compiling would outlast computing.
    return sorted({*counts[3::4], counts[-1]}) if tile.ragged else counts


def _radius(tile: Tile) -> int:
    longest = max(tile.x.longest, tile.y.longest)
    return tile.window.diagonals(longest, longest)[1]


def _is_banded(tile: Tile) -> bool:
    """Whether the band leaves out any cell or border cell of any pair."""
    return _radius(tile) < max(tile.x.longest, tile.y.longest)


@dataclass(frozen=True)
class Wavefront:
    tile: Tile
    lanes: int
    columns: int
    interleaved: bool = False

    def __str__(self) -> str:
        passes = ceil_div(self.tile.y.longest, self.lanes * self.columns)
        return f"wavefront {self.lanes} x {self.columns}" + f", {passes} passes" * (passes > 1)

    @cached_property
    def banded(self) -> bool:
        return _is_banded(self.tile)

    @property
    def multipass(self) -> bool:
        return self.banded or self.lanes * self.columns < self.tile.y.longest

    @cached_property
    def rows(self) -> int:
        """A row's results land one register over, so steps have an even number. Four halve the cost of scratch."""
        tile = self.tile
        if tile.rule.fold:
            return FOLDED_ROWS[tile.itemsize]
        return 4 if self.multipass and tile.rule.x_features == 1 else 2

    @property
    def prefetches(self) -> bool:
        """Whether x is read a step early. Heavier cells give other warps enough work to hide the loads."""
        return self.tile.rule.x_features * self.tile.words == 1

    @property
    def variant(self) -> Variant:
        tile, rule = self.tile, self.tile.rule
        held = 0 if rule.fold else self.columns * (rule.y_features + 1) + 2 * rule.x_features
        settings = {
            "COLUMNS": self.columns,
            "ROWS": self.rows,
            "MULTIPASS": self.multipass,
            "BANDED": self.banded,
            "INTERLEAVED": self.interleaved,
            "PREFETCH": self.prefetches,
            "RESIDENT_BLOCKS": resident_blocks(held * tile.words + OTHER_REGISTERS),
        }
        return Variant("wavefront", tile.itemsize, rule, tuple(settings.items()))

    @property
    def cells_per_turn(self) -> int:
        return self.rows * self.columns * (1 + self.prefetches)

    @property
    def computed_cells(self) -> float:
        return self._sweeps[1] * self.rows * self.columns * self.lanes

    @cached_property
    def _sweeps(self) -> tuple[float, float, float]:
        """A typical pair's passes, steps and masked steps."""
        x, y = self.tile.x, self.tile.y
        # Batches come sorted by length, so a warp's pairs are alike unless it spans much of the batch.
        shortest = y.shortest if y.size >= RAGGED_SAMPLES * WARP // self.lanes else y.longest
        n = x.longest if self.tile.paired else (x.shortest + x.longest) // 2
        widths = {shortest + (y.longest - shortest) * (k + 1) // RAGGED_SAMPLES for k in range(RAGGED_SAMPLES)}
        passes, steps, masked = (
            sum(part) / len(widths) for part in zip(*(self._sweep(n, m) for m in widths), strict=True)
        )
        return passes, steps, masked

    def _sweep(self, n: int, m: int) -> tuple[float, float, float]:
        width = self.lanes * self.columns
        passes = ceil_div(m, width)
        ramps = ceil_div(m, self.columns) - passes
        height = n + self.tile.rule.leading_gaps
        if not self.banded:
            odd_steps = passes * self.prefetches / 2
            return passes, passes * ceil_div(height, self.rows) + ramps + odd_steps, 0
        steps = passes * ceil_div(min(height, self.tile.window.cells(n, m) // m + width), self.rows) + ramps
        return passes, steps, min(steps, 2 * (passes * width / self.rows + ramps))

    @property
    def scratch_rows(self) -> int:
        """The most rows in which a column meets the band, in whole steps, with one more for the top border."""
        x, y = self.tile.x, self.tile.y
        if self.lanes * self.columns >= y.longest:
            return 0
        diagonals = max(x.longest - y.shortest, y.longest - x.shortest) + 2 * _radius(self.tile) + 1
        return (ceil_div(min(x.longest, diagonals), self.rows) + 1) * self.rows

    @property
    def warps(self) -> int:
        """The size of the grid. If scratch is short, its warps take equal numbers of turns at the pairs."""
        wanted = ceil_div(self.tile.pairs * self.lanes, WARP)
        bytes_each = self.scratch_rows * self.tile.itemsize * WARP // self.lanes
        most = max(1, self.tile.spare_bytes // bytes_each) if bytes_each else wanted
        return ceil_div(wanted, ceil_div(wanted, most))

    def cycles(self) -> float:
        tile, rule, lanes, columns, rows = self.tile, self.tile.rule, self.lanes, self.columns, self.rows
        passes, steps, masked = self._sweeps
        x_loads, y_loads = rows * rule.x_features, columns * rule.y_features
        x_span = lanes * x_loads * tile.itemsize / LINE_BYTES
        y_span = lanes * y_loads * tile.itemsize / LINE_BYTES
        x_lines = x_loads * tile.x_series_per_warp(lanes) * min(lanes, 1 + x_span)
        y_lines = y_loads * (lanes if self.interleaved else tile.y_series_per_warp(lanes) * min(lanes, 1 + y_span))
        y_reads = steps if rule.fold else passes

        step = rows * columns * tile.instructions(tile.rule.cell) + x_loads + rows * (3 + 4 * tile.words) + 3
        step += 8 * self.multipass
        masking = rows * (columns * (tile.words + 0.25) + 10)
        set_up = 60 + columns * (2 + tile.words)
        instructions = steps * step + masked * masking + passes * set_up + y_reads * y_loads
        warps = ceil_div(tile.pairs * lanes, WARP)
        lines = steps * (x_lines + self.multipass * 2 * WARP // lanes) + y_reads * y_lines
        cycles = tile.cycles(warps, instructions, lines, self.warps)
        # Scratch mostly stays in the L2 cache and overlaps with arithmetic, so it is charged one way only.
        cycles += tile.memory_cycles(tile.pairs * steps * (1 - 1 / passes) * rows * tile.itemsize)
        if self.interleaved:
            cycles += interleave_cycles(tile, tile.y.size, tile.y.longest * rule.y_features)
        return cycles

    def run(self, table: Table, x: Batch, y: Batch, out: Array) -> None:
        tile, window = self.tile, table.window
        threads = min(THREADS, self.warps * WARP)
        blocks = ceil_div(self.warps * WARP, threads)
        scratch = module_of(out).empty(blocks * threads // self.lanes * self.scratch_rows, out.dtype)
        if self.interleaved:
            y = interleave(y)
        radius = window.numerator if window.kind == spans.BAND else 0
        share = (window.numerator, window.denominator) if window.kind == spans.BAND_FRACTION else (0, 1)
        launch(
            self.variant,
            blocks,
            *(x.values, x.starts, x.lengths, y.values, y.starts, y.lengths, out),
            *(np.int64(tile.pairs), np.int64(0 if tile.paired else y.size), by_value(table.rule, table.parameters)),
            *(np.int32(self.lanes.bit_length() - 1), np.int32(radius), *np.array(share, np.int64)),
            *(scratch, np.int32(self.scratch_rows)),
            threads=threads,
        )
