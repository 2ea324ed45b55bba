"""Cuts a matrix into blocks. Series keep the caller's order, so a block is a rectangle of the result."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpudist.runtime.job import Job
from gpudist.runtime.large.cluster import thread_count
from gpudist.runtime.tiles import Tile, least_pairs

_MOST_PAIRS = 2**22  # a few blocks are in memory at a time
MOST_WORK = 1e12  # a quarter of a minute of one core, which is what an interruption can lose
_MOST_VALUES = 2**24  # of one side, which is copied if it has to be sorted
GRAIN = 32  # fills the lanes of every engine
_BLOCKS_PER_THREAD = 12  # of a cluster, so that its workers finish together


class Block(NamedTuple):
    """A piece of the matrix, as `blocks` gives it. distances[a, b] is the distance of X[rows][a] to Y[columns][b]."""

    rows: slice
    columns: slice
    distances: np.ndarray


@dataclass(frozen=True)
class BlockGrid:
    """Blocks of one height and width. Checkpoints store these two, and know each block by its `number`."""

    shape: tuple[int, int]
    height: int
    width: int
    symmetric: bool  # only the blocks on and above the diagonal are computed

    @classmethod
    def of(cls, job: Job) -> "BlockGrid":
        rows, columns = len(job.x), len(job.y)
        by_work = max(MOST_WORK * job.pairs / job.work, least_pairs(job.engine, job.spec, *job.demand.shape))
        pairs = min(_MOST_PAIRS, by_work, job.pairs / least_blocks(job))
        most_rows, most_columns = (_MOST_VALUES * len(side) / side.values.size for side in (job.x, job.y))
        # Square, unless one side is short: then the other takes up the slack.
        side = _rounded_side(min(math.sqrt(pairs), most_rows, most_columns))
        if job.symmetric or min(rows, columns) > side:
            return cls((rows, columns), side, side, job.symmetric)
        if rows < columns:
            return cls((rows, columns), rows, _rounded_side(min(pairs / rows, most_columns)), False)
        return cls((rows, columns), _rounded_side(min(pairs / columns, most_rows)), columns, False)

    def __len__(self) -> int:
        return self._blocks_above(-(-self.shape[0] // self.height))

    def number(self, tile: Tile) -> int:
        """The place among `tiles()` of a block, or of the block that holds a part."""
        down, across = tile.rows.start // self.height, tile.columns.start // self.width
        return self._blocks_above(down) + across - down * self.symmetric

    def _blocks_above(self, down: int) -> int:
        across = -(-self.shape[1] // self.width)
        return down * across - down * (down - 1) // 2 * self.symmetric

    def tiles(self) -> Iterator[Tile]:
        """Row by row. Checkpoints number them in this order."""
        rows, columns = self.shape
        for top in range(0, rows, self.height):
            for left in range(top if self.symmetric else 0, columns, self.width):
                yield self._block_at(top, left)

    def block_around(self, part: Tile) -> Tile:
        top, left = part.rows.start, part.columns.start
        return self._block_at(top - top % self.height, left - left % self.width)

    def _block_at(self, top: int, left: int) -> Tile:
        bottom, right = min(top + self.height, self.shape[0]), min(left + self.width, self.shape[1])
        return Tile(slice(top, bottom), slice(left, right), self.symmetric)


def least_blocks(job: Job) -> int:
    return _BLOCKS_PER_THREAD * thread_count(job.client) if job.client else 1


def _rounded_side(side: float) -> int:
    return max(1, round(side)) if side < GRAIN else int(side) // GRAIN * GRAIN
