"""Plans for lockstep.cu, which takes every x against every y where the band is one diagonal."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gpudist.core.arrays import Array
from gpudist.engines.base import Batch, TableSpec
from gpudist.engines.card import WARP
from gpudist.engines.cuda.costs import Load, Plan, TileShape, ceil_div, equal_share, over_shares, resident_blocks
from gpudist.engines.cuda.interleave import interleave, interleave_cycles
from gpudist.engines.cuda.launch import launch
from gpudist.engines.cuda.source import THREADS, Variant, by_value

SIDES = (2, 4, 8)  # each divides a group of interleaved series
BLOCK_COLUMNS = 8  # a warp is then 4 by 8 threads, as near a square as it can be
BLOCK_ROWS = THREADS // BLOCK_COLUMNS
MOST_TILE_REGISTERS = 96
OTHER_REGISTERS = 24
UNROLLED_INSTRUCTIONS = 256  # enough to hide the loop's own, and to start loads early


def plans(tile: TileShape) -> Iterator["Lockstep"]:
    is_diagonal = not tile.ragged and tile.window.diagonals(tile.x.longest, tile.y.longest) == (0, 0)
    if tile.paired or not is_diagonal or tile.rule.is_general:
        return
    for side in SIDES:
        if side == SIDES[0] or _held_registers(tile, side) <= MOST_TILE_REGISTERS:
            yield Lockstep(tile, side)


def _held_registers(tile: TileShape, side: int) -> int:
    rule = tile.rule
    loaded = side + 2 if rule.fold else rule.x_features + rule.y_features
    return side * (side + loaded) * tile.words


@dataclass(frozen=True)
class Lockstep(Plan):
    side: int  # of a thread's square of pairs

    def __str__(self) -> str:
        return f"lockstep {self.side} x {self.side}"

    @property
    def _point_instructions(self) -> float:
        return self.side**2 * self.tile.instructions(self.tile.rule.diagonal)

    @property
    def _points_per_turn(self) -> int:
        return max(1, min(4, int(UNROLLED_INSTRUCTIONS / self._point_instructions)))

    @property
    def variant(self) -> Variant:
        settings = {
            "SIDE": self.side,
            "POINTS": self._points_per_turn,
            "BLOCK_ROWS": BLOCK_ROWS,
            "BLOCK_COLUMNS": BLOCK_COLUMNS,
            "X_INTERLEAVED": True,
            "Y_INTERLEAVED": True,
            "RESIDENT_BLOCKS": resident_blocks(_held_registers(self.tile, self.side) + OTHER_REGISTERS),
        }
        return Variant("lockstep", self.tile.itemsize, self.tile.rule, tuple(settings.items()))

    @property
    def cells_per_turn(self) -> int:
        return self.side**2 * self._points_per_turn

    @property
    def computed_cells(self) -> float:
        return self.tile.x.longest

    @property
    def _load(self) -> Load:
        tile, rule = self.tile, self.tile.rule
        # The cache returns one register to each lane in a cycle, however wide the load.
        loaded = self.side * (rule.x_features + rule.y_features) * tile.words
        point = Load(self._point_instructions + loaded / 4 + 2, self.side**2 * tile.arithmetic(rule.diagonal), loaded)
        return point.times(tile.x.longest)

    @property
    def _column_blocks(self) -> int:
        return ceil_div(self.tile.y.size, self.side * BLOCK_COLUMNS)

    @property
    def _blocks(self) -> int:
        return ceil_div(self.tile.x.size, self.side * BLOCK_ROWS) * self._column_blocks

    @property
    def blocks_per_launch(self) -> int:
        return equal_share(self._blocks, self.tile.blocks_in_time(self._load), self.tile.card.multiprocessors)

    def launch_cycles(self) -> float:
        return self._cycles(self.blocks_per_launch)

    def _cycles(self, blocks: int) -> float:
        warps_in_block = min(THREADS // WARP, ceil_div(self.tile.x.size, self.side * WARP // BLOCK_COLUMNS))
        return self.tile.cycles(blocks * warps_in_block, self._load, warps_in_block * WARP)

    def cycles(self) -> float:
        tile, rule, length = self.tile, self.tile.rule, self.tile.x.longest
        return (
            over_shares(self._blocks, self.blocks_per_launch, self._cycles)
            + interleave_cycles(tile, tile.x.size, length * rule.x_features)
            + interleave_cycles(tile, tile.y.size, length * rule.y_features)
        )

    def launches(self, spec: TableSpec, x: Batch, y: Batch, out: Array) -> Iterator[float]:
        x, y = interleave(x), interleave(y)
        for first, blocks in self.shares_of(self._blocks):
            launch(
                self.variant,
                blocks,
                *(x.values, x.starts, y.values, y.starts, out),
                *(np.int64(x.size), np.int64(y.size), by_value(spec.rule, spec.parameters)),
                *np.array([x.longest, first, self._column_blocks], np.int32),
            )
            yield blocks / self._blocks
