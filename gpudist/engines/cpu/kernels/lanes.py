"""Packs a tile's pairs into SIMD lanes, and calls a rule's `solve` function on each group of them.

These loops do not depend on the rule. They are generated all the same, since Numba would take seconds to compile them.
"""

from enum import StrEnum
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from gpudist.core import spans
from gpudist.core.jit import call, kernel
from gpudist.core.window import Window
from gpudist.engines.base import Batch, Paths, TableSpec
from gpudist.engines.cpu.codegen.machine import this_machine
from gpudist.engines.cpu.codegen.simd import Bytes, Function, Int64s, Reals, RealVectors, Writer, compiled
from gpudist.engines.cpu.codegen.values import INT32, Integer, Memory, Operand
from gpudist.engines.cpu.kernels import bit_sweep, general, general_walks, lockstep, tables, walks
from gpudist.engines.cpu.kernels.group import LANE_LIMITS, SQUARE, BatchArguments, Group, pack
from gpudist.engines.cpu.kernels.windows import WindowArguments, set_limits, window_arguments
from gpudist.rules.rule import Rule

FEWEST_PRUNED_CELLS = 1000  # a smaller table takes less time than looking for cells to leave out


class Method(StrEnum):
    """How a group's tables are computed."""

    FLOATS = "by the rule's cells"
    PRUNED = "by those of the rule's cells that may lead to a result within the cutoff"
    RECORDING = "by the rule's cells, keeping two bits of each for the paths"
    BITS = "bit-parallel, for a rule with `edits`"
    LOCKSTEP = "only their diagonals, for a band of 0 and series of one length"


class Setup(NamedTuple):
    """What `_setup` works out for a tile: the addresses of functions, and where each buffer starts in its memory."""

    solve: Integer
    pack: Integer
    walk: Integer
    x: Integer
    y: Integer
    scratch: Integer
    limits: Integer


class Recording(NamedTuple):
    """Path k goes to cells[offsets[k] : offsets[k + 1]]. `group.Group` explains the moves."""

    moves: Bytes
    moves_stride: Integer
    cells: Int64s
    offsets: Int64s


class TileArguments(NamedTuple):
    """What each loop over a tile receives."""

    p: Reals
    x: BatchArguments
    y: BatchArguments
    out: Reals
    memory: RealVectors
    stop: Bytes
    window: WindowArguments
    setup: Setup
    recording: Recording


class _Packer:
    """Packs series into lanes and calls `solve`, for each of the loops below. Side 0 is x, and side 1 is y."""

    def __init__(self, code: Function, tile: TileArguments) -> None:
        self.code, self.tile, memory = code, tile, code.aligned(tile.memory)
        self.packed = memory.after(tile.setup.x), memory.after(tile.setup.y)
        self.scratch, self.limits = memory.after(tile.setup.scratch), memory.after(tile.setup.limits, INT32)
        self.lengths = code.variables([code.integer(0, code.integers)] * 2)
        self._lengths_of_limits = code.variables([code.integer(0, code.integers)] * 2)
        self._lanes_differ = code.variable(0)

    def pack(self, side: int, first: Integer) -> None:
        batch = (self.tile.x, self.tile.y)[side]
        self.code.call(self.tile.setup.pack, *batch, first, self.packed[side], self.lengths.after(side))

    def solve(self, x: Memory, x_is_shared: Operand, out: Memory, count: Integer) -> None:
        code, tile, lengths, before = self.code, self.tile, self.lengths, self._lengths_of_limits
        with code.when(((lengths[0] != before[0]) | (lengths[1] != before[1])).any()):
            self._lanes_differ.set(set_limits(code, tile.window, lengths, self.limits))
            before[0], before[1] = lengths[0], lengths[1]
        group = Group(
            p=tile.p,
            x=x,
            x_is_shared=code.integer(x_is_shared),
            y=self.packed[1],
            lengths=lengths,
            limits=self.limits,
            limits_stride=tile.window.varies_by_row.select(LANE_LIMITS + 2 * code.lanes, 0),
            lanes_differ=self._lanes_differ,
            scratch=self.scratch,
            moves=tile.recording.moves,
            moves_stride=tile.recording.moves_stride,
            out=out,
            size=count,
            stop=tile.stop,
        )
        code.call(tile.setup.solve, *group)
        with code.when(tile.stop[0] != 0):
            code.give()


def _cross(code: Function, tile: TileArguments) -> None:
    """The lanes hold different y, and share one x at a time."""
    packer, x, y = _Packer(code, tile), tile.x, tile.y
    with code.loop(0, y.size, code.lanes) as first:
        packer.pack(1, first)
        with code.loop(0, x.size) as a:
            packer.lengths[0] = x.lengths[a]
            packer.solve(x.series(a), 1, tile.out.after(a * y.size + first), (y.size - first).at_most(code.lanes))


def _cross_lockstep(code: Function, tile: TileArguments) -> None:
    packer, y = _Packer(code, tile), tile.y
    with code.loop(0, y.size, code.lanes) as first:
        packer.pack(1, first)
        code.call(
            tile.setup.solve,
            tile.p,
            *tile.x,
            packer.packed[1],
            y.size - first,
            y.lengths[0],
            tile.out.after(first),
            y.size,
        )


def _paired(code: Function, tile: TileArguments) -> None:
    packer, x, (moves, moves_stride, cells, offsets) = _Packer(code, tile), tile.x, tile.recording
    with code.loop(0, x.size, code.lanes) as first:
        count, pairs = (x.size - first).at_most(code.lanes), x.in_lanes(code, first)
        # In a search, all the lanes often have the same x, which then needs no packing.
        x_differs = ((x.starts.gather(pairs) != x.starts[first]) | (x.lengths.gather(pairs) != x.lengths[first])).any()
        packer.lengths[0] = x.lengths[first]
        with code.when(x_differs):
            packer.pack(0, first)
        packer.pack(1, first)
        own_x = x_differs.select(packer.packed[0].after(0, code.real), x.series(first))
        packer.solve(own_x, ~x_differs, tile.out.after(first), count)
        with code.when(tile.setup.walk != 0):
            code.call(
                tile.setup.walk, moves, moves_stride, packer.lengths, count, packer.scratch, cells, offsets.after(first)
            )


def _paired_lockstep(code: Function, tile: TileArguments) -> None:
    code.call(tile.setup.solve, tile.p, *tile.x, *tile.y, tile.out)


def cross(
    spec: TableSpec, x: Batch, y: Batch, method: Method, doubled: int, stop: np.ndarray, cutoffs: np.ndarray | None
) -> np.ndarray:
    """Every x against every y. A group whose lanes must all exceed their cutoffs may give infinities.

    `stop[0]`, set by another thread, makes it return early with its output unfinished.
    """
    out = np.empty((x.size, y.size), x.values.dtype)
    _run(_cross_lockstep if method is Method.LOCKSTEP else _cross, spec, x, y, method, doubled, stop, cutoffs, out)
    return out


def paired(
    spec: TableSpec, x: Batch, y: Batch, method: Method, doubled: int, stop: np.ndarray, cutoffs: np.ndarray | None
) -> np.ndarray:
    """x[k] against y[k], in the same way."""
    out = np.empty(x.size, x.values.dtype)
    _run(_paired_lockstep if method is Method.LOCKSTEP else _paired, spec, x, y, method, doubled, stop, cutoffs, out)
    return out


def paths(spec: TableSpec, x: Batch, y: Batch, doubled: int, stop: np.ndarray) -> Paths:
    """`paired`, with each pair's path."""
    out, moves = np.empty(x.size, x.values.dtype), np.empty(moves_bytes(spec, x, y, doubled), np.uint8)
    cells, offsets = np.empty((int(x.lengths.sum() + y.lengths.sum()), 2), np.int32), np.zeros(x.size + 1, np.int64)
    recording = moves.ctypes.data, _moves_stride(spec.window, x, y), cells.ctypes.data, offsets.ctypes.data
    _run(_paired, spec, x, y, Method.RECORDING, doubled, stop, None, out, recording)
    return Paths(out, cells[: offsets[-1]], offsets)


def moves_bytes(spec: TableSpec, x: Batch, y: Batch, doubled: int) -> int:
    """The memory that `paths` takes for the moves of a group."""
    lanes = this_machine(doubled).lanes(x.values.dtype)
    cell_bytes = lanes if spec.rule.ends else 2 * max(1, lanes // 8)
    return (x.longest * _moves_stride(spec.window, x, y) + y.longest) * cell_bytes


def _moves_stride(window: Window, x: Batch, y: Batch) -> int:
    """With this stride, i * stride + j differs for all cells that are inside any of the pairs' windows."""
    longest = max(x.longest, y.longest)
    radius = window.diagonals(longest, longest)[1]
    return min(y.longest, 2 * radius + max(0, x.longest - y.shortest) + max(0, y.longest - x.shortest))


def _run(
    loop: Writer,
    spec: TableSpec,
    x: Batch,
    y: Batch,
    method: Method,
    doubled: int,
    stop: np.ndarray,
    cutoffs: np.ndarray | None,
    out: np.ndarray,
    recording: tuple[int, ...] = (0, 0, 0, 0),
) -> None:
    if (
        cutoffs is not None
        and method is Method.FLOATS
        and spec.window.cells(x.longest, y.longest) >= FEWEST_PRUNED_CELLS
    ):
        with np.errstate(over="ignore"):  # a cutoff of float64 may round to infinity
            out[:], method = cutoffs, Method.PRUNED
    n, m = int(x.lengths.max()) if x.ragged else x.longest, int(y.lengths.max()) if y.ragged else y.longest
    address, size, setup = _setup(loop, spec.rule, spec.window, out.dtype, method, doubled, n, m)
    memory, settings = np.empty(size, np.uint8), (*setup, *recording)
    _launch(address, spec.parameters, x.arrays(), y.arrays(), out.ravel(), memory, stop, settings)


@kernel
def _launch(
    address: int,
    p: np.ndarray,
    x: tuple,
    y: tuple,
    out: np.ndarray,
    memory: np.ndarray,
    stop: np.ndarray,
    settings: tuple,
) -> None:
    """Passes a `TileArguments`. Numba finds the addresses of arrays several times faster than Python does."""
    assert x[0].itemsize == y[0].itemsize == p.itemsize == out.itemsize
    assert x[1].itemsize == y[1].itemsize == 8
    assert x[2].itemsize == y[2].itemsize == 4
    call(address, (p, x, len(x[1]), x[0].shape[1], y, len(y[1]), y[0].shape[1], out, memory, stop, settings))


@lru_cache(maxsize=256)
def _setup(
    loop: Writer, rule: Rule, window: Window, dtype: np.dtype, method: Method, doubled: int, n: int, m: int
) -> tuple[int, int, tuple[int, ...]]:
    """For tables of up to n by m cells: the loop's address, its bytes of memory, and its window and `Setup`."""
    machine, walk = this_machine(doubled), 0
    is_general = rule.ends is not None if method is Method.RECORDING else rule.is_general
    scratch = general.scratch_size(rule, machine.rows, m) if is_general else tables.scratch_size(rule, machine, n, m)
    if method is Method.LOCKSTEP:
        window = Window()  # these loops read none, so none is compiled
        solve = compiled(lockstep.cross if loop is _cross_lockstep else lockstep.paired, dtype, doubled, rule=rule)
    elif method is Method.BITS:
        solve = compiled(bit_sweep.solve, dtype, doubled, rule=rule, banded=window.is_band)
    elif is_general:
        solve = compiled(general.solve, dtype, doubled, rule=rule, records_moves=method is Method.RECORDING)
    else:
        kind = {"records_moves": method is Method.RECORDING, "has_cutoffs": method is Method.PRUNED}
        solve = compiled(tables.solve, dtype, doubled, rule=rule, **kind)
    if method is Method.RECORDING and is_general:
        walk = compiled(general_walks.walk_group, dtype, doubled, rule=rule)
    elif method is Method.RECORDING:
        walk = compiled(walks.walk_group, dtype, doubled, marks_gaps=rule.leading_gaps)
    vectors = (
        (n * rule.x_features + SQUARE) * (loop is _paired),
        (m * rule.y_features + SQUARE) * (loop is not _paired_lockstep),
        scratch * (method is not Method.LOCKSTEP),
        3 * (n if window.kind == spans.ITAKURA else 1),  # a record of limits fits in three
    )
    *starts, size = accumulate(vectors, initial=0)
    setup = *window_arguments(window), solve, compiled(pack, dtype, doubled), walk, *starts
    return compiled(loop, dtype, doubled), (size + 2) * machine.vector_bytes, setup  # two more leave room to align
