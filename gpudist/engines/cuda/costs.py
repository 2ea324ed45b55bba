"""What is known about a tile before it runs, and the estimates by which kernels compete for it.

Costs are in cycles of one warp scheduler, which issues one instruction a cycle. They only rank the candidates, all of
which give the same bits.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from cpu_ref.kernels.rule import Expression, Rule
from gpudist.core.arrays import Array
from gpudist.core.window import Window
from gpudist.engines.base import Batch, Table
from gpudist.engines.cuda.source import THREADS, Variant
from gpudist.engines.gpu import WARP

LANE_COUNTS = (1, 2, 4, 8, 16, 32)  # shuffles split a warp into powers of two
LINE_BYTES = 128
SCHEDULERS = 4  # in a multiprocessor. They share one L1 cache, which serves one line a cycle.
LONE_WARP_CYCLES = 3  # an instruction takes about this long when no other warp fills the waits between them
MEMORY_BYTES_PER_CYCLE = 3  # a scheduler's share of the memory bandwidth; an H100 has 3.2
LAUNCH_CYCLES = 20_000  # about 10 microseconds, with the allocations around it
REGISTERS = 65_536  # in a multiprocessor
MOST_SPARE_BYTES = 2**30  # enough scratch to fill an H100 with pairs of 100,000 points


class Side(NamedTuple):
    size: int
    shortest: int
    longest: int

    @classmethod
    def of(cls, batch: Batch) -> "Side":
        return cls(batch.size, batch.shortest, batch.longest)

    @property
    def ragged(self) -> bool:
        return self.shortest < self.longest


class Tile(NamedTuple):
    """A tile of pairs on a device, without its data."""

    rule: Rule
    window: Window
    itemsize: int
    x: Side
    y: Side
    paired: bool
    multiprocessors: int
    spare_bytes: int = MOST_SPARE_BYTES  # what a kernel may take for scratch, and again for each interleaved copy

    @property
    def pairs(self) -> int:
        return self.x.size if self.paired else self.x.size * self.y.size

    @property
    def ragged(self) -> bool:
        return self.x.ragged or self.y.ragged

    @property
    def radius(self) -> int:
        """The band's greatest, or the greatest length if there is no band."""
        longest = max(self.x.longest, self.y.longest)
        return self.window.diagonals(longest, longest)[1]

    @property
    def banded(self) -> bool:
        """Whether the band leaves out any cell or border cell of any pair."""
        return self.radius < max(self.x.longest, self.y.longest)

    @property
    def words(self) -> int:
        """The registers that one value takes."""
        return self.itemsize // 4

    def instructions(self, cell: Expression) -> float:
        """For one cell, with its loop over channels."""
        rule = self.rule
        folding = rule.folded * _instructions(rule.fold, self.words) if rule.fold else 0
        return _instructions(cell, self.words) + folding

    def swapped(self) -> "Tile":
        return self._replace(x=self.y, y=self.x)

    def x_series_per_warp(self, lanes: int) -> float:
        pairs = WARP // lanes
        return pairs if self.paired else max(1, pairs / self.y.size)

    def y_series_per_warp(self, lanes: int) -> int:
        return min(WARP // lanes, self.y.size)

    def cycles(self, warps: float, instructions: float, lines: float, most_warps: float = float("inf")) -> float:
        """The time for warps that each issue so many instructions and touch so many cache lines."""
        at_once = min(warps, most_warps)
        sharing = max(1, at_once / (SCHEDULERS * self.multiprocessors))
        busy = max(instructions, SCHEDULERS * lines)
        return max(busy * sharing, instructions * LONE_WARP_CYCLES) * warps / at_once

    def memory_cycles(self, traffic_bytes: float) -> float:
        return traffic_bytes / (MEMORY_BYTES_PER_CYCLE * SCHEDULERS * self.multiprocessors)


@dataclass(frozen=True)
class Plan(ABC):
    """A way to compute a tile. It stays valid for fewer series, and for a ragged side's lengths spread less."""

    tile: Tile

    @property
    @abstractmethod
    def variant(self) -> Variant: ...

    @property
    @abstractmethod
    def cells_per_turn(self) -> int:
        """The cells that a lane computes in one turn of the kernel's hot loop."""

    @property
    @abstractmethod
    def computed_cells(self) -> float:
        """The cells computed for a typical pair, with padding and ramps."""

    @abstractmethod
    def cycles(self) -> float: ...

    @abstractmethod
    def run(self, table: Table, x: Batch, y: Batch, out: Array) -> None:
        """Fills `out`, which is C-contiguous."""


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def resident_blocks(registers: float) -> int:
    """The blocks that the compiler must leave room for. Four hide latency; fewer keep large rules from spilling."""
    return max(2, min(4, int(REGISTERS / THREADS / registers)))


@lru_cache(maxsize=512)
def _instructions(formula: Expression, words: int) -> float:
    # An absolute value is an operand modifier. In float64 a minimum is a comparison and two selects.
    special = {"fabs": 0, "sqrt": 8, "div": 8, "pick": words}
    if words == 2:
        special |= {"min2": 3, "max2": 3, "min3": 6, "sqrt": 20, "div": 20}
    return sum(special.get(step.word, 1) for step in formula.steps if step.operands)
