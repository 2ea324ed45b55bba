"""Runs paths.cu."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from gpudist.core.arrays import Array, module_of, to_host
from gpudist.engines.base import Batch, Paths, TableSpec
from gpudist.engines.card import WARP
from gpudist.engines.cpu.kernels.windows import spans_of
from gpudist.engines.cuda.costs import Load, TileShape, ceil_div
from gpudist.engines.cuda.launch import launch
from gpudist.engines.cuda.source import Variant, by_value
from gpudist.engines.gpu import GpuEngine
from gpudist.rules.rule import Rule

MOVES_PER_WORD = 16
MOST_WORK = 2**24  # of a pair: a lone thread takes about a second over it
WORK_FOR_EACH_PAIR = 2**15  # a lone thread does this much in the millisecond that it takes to handle a pair alone
OTHER_INSTRUCTIONS = 30  # of a cell, for its addresses and its move
LATENCY_CYCLES = 500  # of a load from memory: each cell waits for the one above it


class PaddedPaths(NamedTuple):
    """Paths as the kernel leaves them. Each pair has `capacity` cells, and its path fills the last of those."""

    distances: Array
    cells: Array
    steps: Array  # 0, then the length of each path

    @property
    def capacity(self) -> int:
        return len(self.cells) // len(self.distances)

    def first(self, count: int) -> "PaddedPaths":
        return PaddedPaths(self.distances[:count], self.cells[: count * self.capacity], self.steps[: count + 1])

    def packed(self) -> Paths:
        """The paths without padding. This waits for the card, to learn their total length."""
        xp = module_of(self.cells)
        used = xp.arange(self.capacity, 0, -1)[None, :] <= self.steps[1:, None]
        return Paths(self.distances, self.cells[used.ravel()], xp.cumsum(self.steps))


def suits(spec: TableSpec, x: Batch, y: Batch) -> bool:
    """Whether a thread for each pair beats taking the pairs in turn."""
    shapes = product({x.shortest, x.longest}, {y.shortest, y.longest})
    work = max(spec.window.cells(n, m) for n, m in shapes) * spec.rule.operations
    return work <= min(MOST_WORK, WORK_FOR_EACH_PAIR * x.size)


def variant(rule: Rule, itemsize: int) -> Variant:
    offers = {f"offer_of_{name}": offer for name, offer in rule.offers.items()}
    ties = ("FIXED_TIES", rule.tie_goes_left is not None), ("TIE_GOES_LEFT", bool(rule.tie_goes_left))
    settings = ("X_INTERLEAVED", False), ("Y_INTERLEAVED", False), *ties
    return Variant("paths", itemsize, rule, settings, (*offers.items(), ("top_border", rule.top_border)))


def rows_per_launch(tile: TileShape, width: int) -> int:
    """How many rows of `width` cells one launch has time for."""
    rule = tile.rule
    loads = rule.x_features + rule.y_features  # each lane reads its own series, and so its own cache line
    # The offers of a cell's three steps about double its arithmetic.
    instructions = 2 * tile.instructions(rule.cell) + loads + OTHER_INSTRUCTIONS
    cell = Load(instructions, 2 * tile.arithmetic(rule.cell), WARP * loads)
    return max(1, int(tile.most_cycles / width / (tile.cycles(ceil_div(tile.pairs, WARP), cell) + LATENCY_CYCLES)))


def short_paths(engine: GpuEngine, tile: TileShape, spec: TableSpec, x: Batch, y: Batch) -> Paths:
    return Paths.joined([piece.packed() for piece in padded_paths(engine, tile, spec, x, y)])


def padded_paths(engine: GpuEngine, tile: TileShape, spec: TableSpec, x: Batch, y: Batch) -> Iterator[PaddedPaths]:
    """The pairs' paths, in pieces whose scratch fits the spare memory."""
    xp, dtype = engine.xp, x.values.dtype
    if x.ragged or y.ragged:
        keys = to_host(x.lengths).astype(np.int64) * (y.longest + 1) + to_host(y.lengths)
        keys, inverse = np.unique(keys, return_inverse=True)
        shapes, shape_of_pair = np.stack(divmod(keys, y.longest + 1), axis=1), xp.asarray(inverse, np.int64)
    else:
        shapes, shape_of_pair = np.array([[x.longest, y.longest]]), xp.zeros(x.size, np.int64)
    lo, hi, borders = spans_of(spec.window, shapes)
    spans = [xp.asarray(part) for part in (np.cumsum(shapes[:, 0]) - shapes[:, 0], lo, hi, borders)]

    width, capacity = int((hi - lo.clip(0)).max()) + 1, x.longest + y.longest
    row_values, row_words = y.longest + 1, ceil_div(width, MOVES_PER_WORD)
    pair_bytes = row_values * dtype.itemsize + 4 * x.longest * row_words + 8 * capacity
    at_a_time = min(x.size, max(1, tile.spare_bytes // pair_bytes))
    rows = rows_per_launch(tile._replace(x=tile.x._replace(size=at_a_time)), width)
    kernel = variant(spec.rule, dtype.itemsize)

    def launches(span: slice, pairs: int, out: PaddedPaths) -> Iterator[float]:
        scratch = xp.empty(pairs * row_values, dtype), xp.empty(pairs * x.longest * row_words, np.uint32)
        for first_row in range(0, x.longest, rows):
            end_row = min(first_row + rows, x.longest)
            launch(
                kernel,
                ceil_div(pairs, kernel.threads),
                *(*x.take(span)[:3], *y.take(span)[:3], np.int32(pairs), by_value(spec.rule, spec.parameters)),
                *(shape_of_pair[span], *spans, *scratch),
                *(*np.array([row_words, capacity, first_row, end_row], np.int32), *out[:2], out.steps[1:]),
            )
            yield (end_row - first_row) / x.longest

    for first in range(0, x.size, at_a_time):
        pairs = min(at_a_time, x.size - first)
        piece = PaddedPaths(
            xp.empty(pairs, dtype), xp.empty((pairs * capacity, 2), np.int32), xp.zeros(pairs + 1, np.int64)
        )
        engine.pace(launches(slice(first, first + pairs), pairs, piece), reported_pairs=pairs)
        yield piece
