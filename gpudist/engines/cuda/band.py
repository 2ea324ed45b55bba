"""Plans for band.cu, which takes narrow bands where neither side is ragged."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpudist.core.arrays import Array
from gpudist.engines.base import Batch, TableSpec
from gpudist.engines.card import WARP
from gpudist.engines.cuda.costs import (
    LANE_COUNTS,
    Load,
    Plan,
    TileShape,
    ceil_div,
    equal_share,
    over_shares,
    resident_blocks,
)
from gpudist.engines.cuda.interleave import interleave, interleave_cycles
from gpudist.engines.cuda.launch import launch
from gpudist.engines.cuda.source import THREADS, Variant, by_value
from gpudist.engines.cuda.stage import Traffic, staging

MOST_DIAGONALS = 32
FEWEST_SHARED_DIAGONALS = 3  # with fewer, a lane's first cell could be its last, and lanes would wait on each other
MOST_UNROLLED_INSTRUCTIONS = 5_000  # 80 KB: the loop must stay in the instruction cache, which holds 128
MOST_UNROLLED_BEFORE_AMPERE = 1_600  # a T4's has been measured at 46 KB
MOST_RING_REGISTERS = 96
OTHER_REGISTERS = 32
STAGE_BYTES = 64  # for each lane and side: a block then takes 22 KiB, and several fit on any card


def plans(tile: TileShape) -> Iterator["Band"]:
    if not tile.window.is_band or tile.ragged or tile.rule.fold:
        return
    lowest, highest = tile.window.diagonals(tile.x.longest, tile.y.longest)
    for lanes in LANE_COUNTS:
        diagonals = ceil_div(highest - lowest + 1, lanes)
        if lanes > 1 and diagonals < FEWEST_SHARED_DIAGONALS:
            return
        if diagonals == 1 or _fits(tile, diagonals):
            yield Band(tile, lanes, diagonals, lowest, highest)
            if 2 * max(tile.rule.x_features, tile.rule.y_features) * tile.itemsize <= STAGE_BYTES:
                yield Band(tile, lanes, diagonals, lowest, highest, staged=True)
            if not tile.paired:
                yield Band(tile, lanes, diagonals, lowest, highest, interleaved=True)


def _fits(tile: TileShape, diagonals: int) -> bool:
    most_unrolled = MOST_UNROLLED_INSTRUCTIONS if tile.card.capability >= (8, 0) else MOST_UNROLLED_BEFORE_AMPERE
    return (
        diagonals <= MOST_DIAGONALS
        and _held_registers(tile, diagonals) <= MOST_RING_REGISTERS
        and diagonals**2 * tile.instructions(tile.rule.cell) <= most_unrolled
    )


def _held_registers(tile: TileShape, diagonals: int) -> int:
    return (diagonals * (tile.rule.y_features + 1) + tile.rule.x_features) * tile.words


@dataclass(frozen=True)
class Band(Plan):
    lanes: int
    diagonals: int  # in a lane
    lowest: int
    highest: int
    interleaved: bool = False
    staged: bool = False  # y, and in a paired tile x too

    def __str__(self) -> str:
        reading = "" if self.interleaved else ", staged" if self.staged else ", in place"
        return f"band {self.lanes} x {self.diagonals}{reading}"

    @property
    def _staged_points(self) -> tuple[int, int]:
        """The points of x and of y that a stage holds. The loads in one turn of the hot loop are made equally large."""
        if not self.staged:
            return 0, 0
        tile = self.tile
        x_points, y_points = (
            ceil_div(self.diagonals, ceil_div(self.diagonals, STAGE_BYTES // (features * tile.itemsize)))
            for features in (tile.rule.x_features, tile.rule.y_features)
        )
        return x_points * tile.paired, y_points

    @property
    def variant(self) -> Variant:
        registers = _held_registers(self.tile, self.diagonals) + OTHER_REGISTERS + self.staged * STAGE_BYTES // 4
        settings = {
            "DIAGONALS": self.diagonals,
            "SOLO": self.lanes == 1,
            "X_INTERLEAVED": False,
            "Y_INTERLEAVED": self.interleaved,
            "X_STAGED": self._staged_points[0],
            "Y_STAGED": self._staged_points[1],
            "RESIDENT_BLOCKS": resident_blocks(registers),
        }
        return Variant("band", self.tile.itemsize, self.tile.rule, tuple(settings.items()))

    @property
    def cells_per_turn(self) -> int:
        return self.diagonals**2

    @property
    def computed_cells(self) -> float:
        return self._rows * self.diagonals * self.lanes

    @property
    def _rows(self) -> int:
        return self.tile.x.longest + 1 + self.lanes // 2

    @property
    def _padding(self) -> tuple[int, int]:
        """How far lanes read before and after y: from row -1 on, and up to a row past the end for each lane."""
        return 1 - self.lowest, self.tile.x.longest + self.highest + self.lanes - self.tile.y.longest

    def _reading(self, features: int, staged_points: int, lines_per_load: float) -> Traffic:
        """The cost of reading one side's point for one row."""
        if not staged_points:
            return Traffic(features, features * lines_per_load)
        load, share = (
            staging(self.tile, features * staged_points),
            ceil_div(self.diagonals, staged_points) / self.diagonals,
        )
        return Traffic(features + share * load.instructions, features * self.tile.words + share * load.lines)

    @cached_property
    def _load(self) -> Load:
        tile, rule, lanes = self.tile, self.tile.rule, self.lanes
        near_origin = (lanes + 1) * self.diagonals * (3 + (rule.y_features + 1) * tile.words)
        y_lines = (
            lanes * (tile.words if lanes == 1 else 1) if self.interleaved else lanes * tile.y_series_per_warp(lanes)
        )
        x = self._reading(rule.x_features, self._staged_points[0], tile.x_series_per_warp(lanes))
        y = self._reading(rule.y_features, self._staged_points[1], y_lines)
        row = self.diagonals * tile.instructions(rule.cell) + x.instructions + y.instructions + 2
        row += (0 if lanes == 1 else 2 + 6 * tile.words) + (0 if self.interleaved or self.staged else 2)
        lines = self._rows * (x.lines + y.lines) + self.diagonals * y.lines
        arithmetic = self._rows * self.diagonals * tile.arithmetic(rule.cell)
        return Load(self._rows * row + near_origin, arithmetic, lines)

    @property
    def _warps(self) -> int:
        return ceil_div(self.tile.pairs * self.lanes, WARP)

    @property
    def _blocks(self) -> int:
        return ceil_div(self.tile.pairs * self.lanes, THREADS)

    @cached_property
    def blocks_per_launch(self) -> int:
        return equal_share(self._blocks, self.tile.blocks_in_time(self._load), self.tile.card.multiprocessors)

    def _cycles(self, blocks: int) -> float:
        return self.tile.cycles(min(self._warps, blocks * THREADS // WARP), self._load)

    def launch_cycles(self) -> float:
        return self._cycles(self.blocks_per_launch)

    def cycles(self) -> float:
        tile, cycles = self.tile, over_shares(self._blocks, self.blocks_per_launch, self._cycles)
        if self.interleaved:
            values = (tile.y.longest + sum(self._padding)) * tile.rule.y_features
            cycles += interleave_cycles(tile, tile.y.size, values)
        return cycles

    def launches(self, spec: TableSpec, x: Batch, y: Batch, out: Array) -> Iterator[float]:
        tile = self.tile
        if self.interleaved:
            y = interleave(y, *self._padding)
        width = self.highest - self.lowest + 1
        for first, blocks in self.shares_of(self._blocks):
            launch(
                self.variant,
                blocks,
                *(x.values, x.starts, y.values, y.starts, out),
                *np.array([first, tile.pairs, 0 if tile.paired else y.size], np.int64),
                by_value(spec.rule, spec.parameters),
                *np.array([self.lanes.bit_length() - 1, x.longest, y.longest, self.lowest, width], np.int32),
            )
            yield blocks / self._blocks
