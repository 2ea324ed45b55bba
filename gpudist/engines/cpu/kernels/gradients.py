"""Gradients on the CPU: deals each wave's blocks out to SIMD lanes, down the tables and back."""

from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from gpudist.core.arrays import frozen
from gpudist.core.jit import call, helper, kernel
from gpudist.engines.base import Batch, Gradients, GradientSpec
from gpudist.engines.cpu.codegen.machine import this_machine
from gpudist.engines.cpu.codegen.simd import compiled
from gpudist.engines.cpu.kernels import block_sweep
from gpudist.engines.cpu.kernels.block_sweep import SLAB
from gpudist.engines.cpu.kernels.blocks import Blocks, blocks_of
from gpudist.engines.cpu.kernels.group import SQUARE, pack, unpack

LEAST_SIDE = 32  # with less, moving a block's edges takes too large a share of its time
_MOST_DOUBLED_FEATURES = 8
_ALIGNMENT = 64


class _Vectors(NamedTuple):
    """The addresses of a `block_sweep.BlockGroup`'s arrays of floats."""

    x: int
    y: int
    state: int
    totals: int
    total_remainders: int
    shares: int
    by_diagonal: int
    by_column: int
    by_row: int
    x_sums: int
    y_sums: int


class _Lanes(NamedTuple):
    """The code and the memory for one pass."""

    sweep: int
    pack: int
    unpack: int
    vector_bytes: int
    vectors: _Vectors
    memory: np.ndarray  # that they point into
    blocks: np.ndarray  # the number of each lane's block
    starts: np.ndarray  # with `lengths`, the pieces of an array that are to be moved into the lanes, or out
    lengths: np.ndarray
    columns: np.ndarray
    spans: np.ndarray
    corners: np.ndarray


class _Side(NamedTuple):
    values: np.ndarray
    starts: np.ndarray
    sums: np.ndarray


def gradients(spec: GradientSpec, shapes: np.ndarray, x: Batch, y: Batch, stop: np.ndarray) -> Gradients:
    dtype, reads_costs = spec.parameters.dtype, spec.rule.reads_costs
    blocks = blocks_of(spec.window, shapes, dtype.itemsize, LEAST_SIDE)
    (n, m, _, origins), lanes = blocks.tables.T, this_machine().lanes(dtype)
    x_sums = np.zeros(x.values.shape, dtype)
    y_sums = x_sums if reads_costs else np.zeros(y.values.shape, dtype)
    sides = _Side(frozen(x.values), x.starts, x_sums), _Side(frozen(y.values), y.starts, y_sums)
    checkpoints = np.empty((len(blocks.places), 2 * (2 * blocks.side + 1)), dtype)
    shared = spec.parameters, blocks, *sides, reads_costs, checkpoints, stop

    state = np.zeros((blocks.diagonals, 2), dtype)
    state[:, 0], state[origins, 0] = np.inf, 0
    # Twice the lanes hide a cell's latency, unless they are idle or their points overflow the cache.
    doubles = spec.rule.table.x_features <= _MOST_DOUBLED_FEATURES and len(blocks.places) > lanes * len(blocks.waves)
    _down(_lanes(spec, blocks, doubled=doubles, backward=False), *shared, state.ravel())

    distances, seeds = np.zeros((2, len(shapes) + lanes), dtype)
    distances[: len(shapes)], seeds[: len(shapes)] = state[origins + m - n].T
    call(compiled(block_sweep.finish, dtype, rule=spec.rule), (spec.parameters, distances, seeds, len(shapes)))
    by_diagonal, by_line = np.zeros((2, blocks.diagonals), dtype)
    by_diagonal[origins + m - n] = seeds[: len(shapes)]
    _back(_lanes(spec, blocks, doubled=0, backward=True), *shared, by_diagonal, by_line)
    return Gradients(distances[: len(shapes)], x_sums, y_sums if reads_costs else np.subtract(0, y_sums, out=y_sums))


def _lanes(spec: GradientSpec, blocks: Blocks, *, doubled: int, backward: bool) -> _Lanes:
    dtype, side, machine = spec.parameters.dtype, blocks.side, this_machine(doubled)
    points, cells, lanes = side * spec.rule.table.x_features, side * side, machine.lanes(dtype)
    totals = cells if backward or spec.rule.reads_costs else SLAB * side
    sizes = _Vectors(
        points, points, 4 * side + 2, totals, SLAB * side, 3 * cells * backward, 2 * side, side, side, points, points
    )
    *offsets, size = accumulate(((size + SQUARE) * machine.vector_bytes for size in sizes), initial=0)
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    first = -memory.ctypes.data % _ALIGNMENT
    # Lanes also compute on the padding of x and y, which must be finite. Costs are padded in the same way.
    memory[: first + offsets[2]] = 0
    if spec.rule.reads_costs:
        memory[first + offsets[3] : first + offsets[4]] = 0
    return _Lanes(
        compiled(block_sweep.backward if backward else block_sweep.forward, dtype, doubled, rule=spec.rule),
        compiled(pack, dtype, doubled),
        compiled(unpack, dtype, doubled),
        machine.vector_bytes,
        _Vectors(*np.add(offsets, memory.ctypes.data + first).tolist()),
        memory,
        np.empty(lanes, np.int64),
        np.empty(lanes, np.int64),
        np.empty(lanes, np.int32),
        np.empty((side // SLAB, 2), np.int32),
        np.empty((2 * side, lanes), np.int32),
        np.empty(lanes, np.int32),
    )


@kernel
def _down(
    lanes: _Lanes,
    p: np.ndarray,
    blocks: Blocks,
    x: _Side,
    y: _Side,
    reads_costs: bool,
    checkpoints: np.ndarray,
    stop: np.ndarray,
    state: np.ndarray,
) -> None:
    side = blocks.side
    for wave in range(len(blocks.waves) - 1):
        for first in range(blocks.waves[wave], blocks.waves[wave + 1], len(lanes.blocks)):
            if stop[0]:
                return
            count = min(len(lanes.blocks), blocks.waves[wave + 1] - first)
            for lane in range(count):
                lanes.blocks[lane], start = first + lane, 2 * (_diagonal(blocks, first + lane) - side)
                read, kept = state[start:], checkpoints[first + lane]
                for k in range(len(kept)):
                    kept[k] = read[k]
            height = _load(lanes, count, blocks, x, y, reads_costs, checkpoints)
            call(lanes.sweep, (p, side, height, lanes.columns, lanes.spans, lanes.corners, lanes.vectors))
            for lane in range(count):
                lanes.starts[lane], lanes.lengths[lane] = _diagonal(blocks, first + lane) + 1 - side, 2 * side - 1
            _move(lanes, lanes.unpack, count, state, 2, lanes.vectors.state + 2 * lanes.vector_bytes)


@kernel
def _back(
    lanes: _Lanes,
    p: np.ndarray,
    blocks: Blocks,
    x: _Side,
    y: _Side,
    reads_costs: bool,
    checkpoints: np.ndarray,
    stop: np.ndarray,
    by_diagonal: np.ndarray,
    by_line: np.ndarray,
) -> None:
    side = blocks.side
    for wave in range(len(blocks.waves) - 2, -1, -1):
        block, end = blocks.waves[wave], blocks.waves[wave + 1]
        while block < end and not stop[0]:
            count = 0
            while block < end and count < len(lanes.blocks):
                on_diagonals, in_columns, in_rows = _visits_at(blocks, block)
                reached = _any(by_diagonal[on_diagonals:], 2 * side - 1) or _any(by_line[in_columns:], side)
                lanes.blocks[count] = block
                count, block = count + (reached or _any(by_line[in_rows:], side)), block + 1
            if count:
                height = _load(lanes, count, blocks, x, y, reads_costs, checkpoints)
                _move_visits(lanes, lanes.pack, count, blocks, by_diagonal, by_line)
                if not reads_costs:
                    _move_points(lanes, lanes.pack, count, blocks, 0, x.sums, x.starts, lanes.vectors.x_sums)
                    _move_points(lanes, lanes.pack, count, blocks, 1, y.sums, y.starts, lanes.vectors.y_sums)
                call(lanes.sweep, (p, side, height, lanes.columns, lanes.spans, lanes.corners, lanes.vectors))
                _move_visits(lanes, lanes.unpack, count, blocks, by_diagonal, by_line)
                if reads_costs:
                    _move_cells(lanes, lanes.unpack, count, blocks, x.sums, x.starts, height)
                else:
                    _move_points(lanes, lanes.unpack, count, blocks, 0, x.sums, x.starts, lanes.vectors.x_sums)
                    _move_points(lanes, lanes.unpack, count, blocks, 1, y.sums, y.starts, lanes.vectors.y_sums)


@helper
def _load(
    lanes: _Lanes, count: int, blocks: Blocks, x: _Side, y: _Side, reads_costs: bool, checkpoints: np.ndarray
) -> int:
    """Fills the lanes with all that the pass down reads, and gives the most rows of their blocks."""
    side, height, columns = blocks.side, 0, lanes.columns
    for slab in range(len(columns)):
        columns[slab, 0], columns[slab, 1] = side, 0
    for lane in range(len(lanes.blocks)):
        block = lanes.blocks[min(lane, count - 1)]
        pair, row, column = blocks.places[block, 0], blocks.places[block, 1], blocks.places[block, 2]
        rows, top = _extent(blocks, block, 0), blocks.tables[pair, 2] + row
        lo, hi = blocks.lo[top:], blocks.hi[top:]
        height, width, last_row = max(height, rows), _extent(blocks, block, 1), blocks.tables[pair, 0] - 1 - row
        for slab in range((rows + SLAB - 1) // SLAB):
            # The cells beside the window are included, as blocks.py explains. Every cost is replaced by its visits.
            begin, end = lo[slab * SLAB] - 1 - column, hi[min((slab + 1) * SLAB, last_row)] + 1 - column
            begin, end = (0, width) if reads_costs else (max(begin, 0), min(end, width))
            if begin < end:
                columns[slab, 0], columns[slab, 1] = min(columns[slab, 0], begin), max(columns[slab, 1], end)
        for i in range(rows):
            first, last = lo[i] - column, hi[i] - column
            lanes.spans[2 * i, lane], lanes.spans[2 * i + 1, lane] = (first, last) if first < side else (0, -1)
        for i in range(rows, side):
            lanes.spans[2 * i, lane] = side
        lanes.corners[lane], lanes.starts[lane], lanes.lengths[lane] = column - row, block, 1
    _move(lanes, lanes.pack, count, checkpoints, checkpoints.shape[1], lanes.vectors.state)
    if reads_costs:
        _move_cells(lanes, lanes.pack, count, blocks, x.values, x.starts, height)
    else:
        _move_points(lanes, lanes.pack, count, blocks, 0, x.values, x.starts, lanes.vectors.x)
        _move_points(lanes, lanes.pack, count, blocks, 1, y.values, y.starts, lanes.vectors.y)
    return height


@helper
def _move(lanes: _Lanes, mover: int, count: int, array: np.ndarray, features: int, vectors: int) -> None:
    """`mover` is `pack` or `unpack`. Both are given the pieces as a batch, whose lengths `pack` writes out again."""
    call(mover, (array, lanes.starts, lanes.lengths, count, features, 0, vectors, lanes.lengths))


@helper
def _move_points(
    lanes: _Lanes, mover: int, count: int, blocks: Blocks, axis: int, array: np.ndarray, starts: Any, vectors: int
) -> None:
    for lane in range(count):
        block = lanes.blocks[lane]
        lanes.starts[lane] = starts[blocks.places[block, 0]] + blocks.places[block, 1 + axis]
        lanes.lengths[lane] = _extent(blocks, block, axis)
    _move(lanes, mover, count, array, array.shape[1], vectors)


@helper
def _move_cells(lanes: _Lanes, mover: int, count: int, blocks: Blocks, array: Any, starts: Any, height: int) -> None:
    for i in range(height):
        for lane in range(count):
            block = lanes.blocks[lane]
            pair, row, column = blocks.places[block, 0], blocks.places[block, 1], blocks.places[block, 2]
            lanes.starts[lane] = starts[pair] + (row + i) * blocks.tables[pair, 1] + column
            lanes.lengths[lane] = _extent(blocks, block, 1) * (i < _extent(blocks, block, 0))
        _move(lanes, mover, count, array, 1, lanes.vectors.totals + i * blocks.side * lanes.vector_bytes)


@helper
def _move_visits(lanes: _Lanes, mover: int, count: int, blocks: Blocks, by_diagonal: Any, by_line: Any) -> None:
    for kind, vectors in enumerate((lanes.vectors.by_diagonal, lanes.vectors.by_column, lanes.vectors.by_row)):
        for lane in range(count):
            lanes.starts[lane] = _visits_at(blocks, lanes.blocks[lane])[kind]
            lanes.lengths[lane] = blocks.side if kind else 2 * blocks.side - 1
        _move(lanes, mover, count, by_line if kind else by_diagonal, 1, vectors)


@helper
def _visits_at(blocks: Blocks, block: int) -> tuple[int, int, int]:
    """Where those of a block start: on its diagonals, in its columns and in its rows."""
    origin, row, column = blocks.tables[blocks.places[block, 0], 3], blocks.places[block, 1], blocks.places[block, 2]
    return origin + column - row + 1 - blocks.side, origin + column, origin - row - blocks.side


@helper
def _diagonal(blocks: Blocks, block: int) -> int:
    """The position of a block's corner in the state."""
    return blocks.tables[blocks.places[block, 0], 3] + blocks.places[block, 2] - blocks.places[block, 1]


@helper
def _extent(blocks: Blocks, block: int, axis: int) -> int:
    """How many of a block's rows, or columns, are in its table."""
    return min(blocks.side, blocks.tables[blocks.places[block, 0], axis] - blocks.places[block, 1 + axis])


@helper
def _any(visits: np.ndarray, count: int) -> bool:
    found = False
    for k in range(count):
        found |= visits[k] != 0
    return found
