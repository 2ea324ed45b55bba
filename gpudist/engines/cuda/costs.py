"""What is known about a tile before it runs, and the estimates by which kernels compete for it.

Times are in cycles of the card's clock. They rank the plans, all of which give the same bits, and keep launches short.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple, Self

from gpudist.core import spans
from gpudist.core.arrays import Array
from gpudist.core.window import Window
from gpudist.engines.base import Batch, TableSpec
from gpudist.engines.card import LONE_WARP_CYCLES, SCHEDULERS, WARP, Card
from gpudist.engines.cuda.source import THREADS, Variant
from gpudist.rules.expressions import Expression
from gpudist.rules.rule import Rule

LANE_COUNTS = (1, 2, 4, 8, 16, 32)  # shuffles split a warp into powers of two
LINE_BYTES = 128  # a multiprocessor's L1 cache serves one line a cycle
MEMORY_BYTES_PER_CYCLE = 3  # a scheduler's share of the memory bandwidth; an H100 has 3.2
LAUNCH_CYCLES = 20_000  # about 10 microseconds, with the allocations around it
FEW_FLOAT64_LANES = 4  # where float64 is slower than this many times float32, operations.cuh compares it as integers
REGISTERS = 65_536  # in a multiprocessor
MOST_SPARE_BYTES = 2**30  # enough scratch to fill an H100 with pairs of 100,000 points
# About half a second. Ctrl-C may wait for three launches, and a display's watchdog ends one that takes two seconds.
MOST_LAUNCH_CYCLES = 1e9


class Load(NamedTuple):
    """What one warp asks of its multiprocessor."""

    instructions: float
    arithmetic: float  # the instructions that need the floating-point lanes
    lines: float  # lines read from the L1 cache

    def times(self, factor: float) -> "Load":
        return Load(*(part * factor for part in self))


class BatchShape(NamedTuple):
    """One side of a tile, without its data."""

    size: int
    shortest: int
    longest: int

    @classmethod
    def of(cls, batch: Batch) -> "BatchShape":
        return cls(batch.size, batch.shortest, batch.longest)

    @property
    def ragged(self) -> bool:
        return self.shortest < self.longest


class TileShape(NamedTuple):
    """A tile of pairs on a device, without its data."""

    rule: Rule
    window: Window
    itemsize: int
    x: BatchShape
    y: BatchShape
    paired: bool
    card: Card
    spare_bytes: int = MOST_SPARE_BYTES  # what a kernel may take for scratch, and again for each interleaved copy
    most_cycles: float = MOST_LAUNCH_CYCLES  # of one launch

    @property
    def pairs(self) -> int:
        return self.x.size if self.paired else self.x.size * self.y.size

    @property
    def ragged(self) -> bool:
        return self.x.ragged or self.y.ragged

    @property
    def tallest_column(self) -> int:
        """The most rows in which a column of any pair meets the band."""
        x, y = self.x, self.y
        return min(x.longest, max(x.longest - y.shortest, y.longest - x.shortest) + 2 * self.radius + 1)

    def tallest_strip(self, width: int) -> int:
        """The most rows in which a strip of `width` columns meets the band."""
        return min(self.x.longest, self.tallest_column + width)

    @property
    def radius(self) -> int:
        """The band's greatest radius, or the greatest length if there is no band."""
        longest = max(self.x.longest, self.y.longest)
        return self.window.diagonals(longest, longest)[1]

    @property
    def banded(self) -> bool:
        """Whether the band leaves out any cell or border cell of any pair."""
        return self.radius < max(self.x.longest, self.y.longest)

    @property
    def cuts_corners(self) -> bool:
        """Whether the window, of any kind, leaves anything out."""
        return self.banded or self.window.kind == spans.ITAKURA

    @property
    def words(self) -> int:
        """The registers that one value takes."""
        return self.itemsize // 4

    def instructions(self, cell: Expression) -> float:
        """The instructions of one cell, with its loop over channels."""
        rule = self.rule
        folding = rule.folded * _instructions(rule.fold, self.words) if rule.fold else 0
        return _instructions(cell, self.words) + folding

    def arithmetic(self, cell: Expression) -> float:
        """Those of a cell's instructions that need the floating-point lanes."""
        rule, has_few_lanes = self.rule, self.card.float64_slowdown > FEW_FLOAT64_LANES
        count = partial(_arithmetic, words=self.words, integer_minima=rule.nonnegative and has_few_lanes)
        return count(cell) + (rule.folded * count(rule.fold) if rule.fold else 0)

    def swapped(self) -> "TileShape":
        return self._replace(x=self.y, y=self.x)

    def x_series_per_warp(self, lanes: int) -> float:
        pairs = WARP // lanes
        return pairs if self.paired else max(1, pairs / self.y.size)

    def y_series_per_warp(self, lanes: int) -> int:
        return min(WARP // lanes, self.y.size)

    def cycles(self, warps: int, load: Load, threads: int = THREADS) -> float:
        """The time for one launch of `warps` warps, in blocks of `threads` threads."""
        in_block = min(warps, threads // WARP)
        on_busiest = ceil_div(ceil_div(warps, in_block), self.card.multiprocessors) * in_block
        return max(on_busiest * self._cycles_per_warp(load), load.instructions * LONE_WARP_CYCLES)

    def blocks_in_time(self, load: Load, threads: int = THREADS) -> int:
        """The most blocks that a launch may have. It is never less than one for each multiprocessor."""
        each = self.most_cycles / self._cycles_per_warp(load) / (threads // WARP)
        return max(1, int(each)) * self.card.multiprocessors

    def _cycles_per_warp(self, load: Load) -> float:
        """On a multiprocessor that has many warps, the scarcest resource sets the pace."""
        on_lanes = load.arithmetic * WARP / self.card.arithmetic_lanes(self.itemsize)
        return max(load.instructions / SCHEDULERS, load.lines, on_lanes)

    def memory_cycles(self, traffic_bytes: float) -> float:
        return traffic_bytes / (MEMORY_BYTES_PER_CYCLE * SCHEDULERS * self.card.multiprocessors)


@dataclass(frozen=True)
class Plan(ABC):
    """A way to compute a tile. It stays valid for fewer series, and for a narrower range of ragged lengths.

    Its kernel also takes shorter series, if their lengths differ as much as before or the kernel takes ragged tiles.
    """

    tile: TileShape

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

    @property
    @abstractmethod
    def blocks_per_launch(self) -> int: ...

    @abstractmethod
    def cycles(self) -> float:
        """The time for the whole tile."""

    @abstractmethod
    def launch_cycles(self) -> float:
        """The time for the longest launch."""

    @abstractmethod
    def launches(self, spec: TableSpec, x: Batch, y: Batch, out: Array) -> Iterator[float]:
        """Fills `out`, which is C-contiguous. After starting each launch, it yields that launch's share of the work."""

    def for_batches(self, x: Batch, y: Batch) -> Self:
        """The same kernel variant, for as many series as these have."""
        tile = self.tile
        if (tile.x.size, tile.y.size) == (x.size, y.size):
            return self
        return replace(self, tile=tile._replace(x=tile.x._replace(size=x.size), y=tile.y._replace(size=y.size)))

    def shares_of(self, blocks: int) -> Iterator[tuple[int, int]]:
        """Each launch's first block and its number of blocks."""
        for first in range(0, blocks, self.blocks_per_launch):
            yield first, min(self.blocks_per_launch, blocks - first)


def equal_share(total: int, most: int, wave: int = 1) -> int:
    """The size that cuts `total` into the fewest parts of up to `most`: about equal, and in multiples of `wave`."""
    return min(total, most, ceil_div(ceil_div(total, ceil_div(total, most)), wave) * wave)


def over_shares(total: int, share: int, cycles: Callable[[int], float]) -> float:
    """The time for `total` in parts of `share`, where `cycles(size)` is the time for one part."""
    return total // share * cycles(share) + (cycles(total % share) if total % share else 0)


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
        special |= {"linear_exp2": 2, "linear_log2": 2, "min2": 3, "max2": 3, "min3": 6, "sqrt": 20, "div": 20}
    return sum(special.get(instruction.opcode, 1) for instruction in formula.instructions if instruction.operands)


@lru_cache(maxsize=512)
def _arithmetic(formula: Expression, words: int, integer_minima: bool) -> float:
    # In float32, minima and comparisons run on the integer lanes.
    counts = {"add": 1, "sub": 1, "mul": 1, "fma": 1, "sqrt": 6, "div": 6}
    if words == 2:
        counts |= {"le": 1, "max2": 1, "sqrt": 10, "div": 10} | ({} if integer_minima else {"min2": 1, "min3": 2})
    return sum(counts.get(instruction.opcode, 0) for instruction in formula.instructions)
