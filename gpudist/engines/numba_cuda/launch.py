"""Sizes and starts the general kernel for one tile."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np

from gpudist.core import spans
from gpudist.core.arrays import Array
from gpudist.engines.base import Batch, RoutineSpec, Spec, TableSpec, work_of
from gpudist.engines.card import WARP
from gpudist.engines.gpu import GpuEngine
from gpudist.engines.numba_cuda.kernel import STATIC_SHARED_BYTES, general_kernel, slot_count
from gpudist.engines.numba_cuda.patterns import ITAKURA_SLOWDOWN, pattern_kernel, pattern_slots
from gpudist.engines.numba_cuda.routine import routine_kernel
from gpudist.rules.routine import Routine
from gpudist.rules.rule import Rule

SHARED_BYTES = 48 * 1024 - STATIC_SHARED_BYTES  # every card allows a block 48 KiB without being asked
MOST_THREADS = 256  # a block of this size can be launched however many registers a rule needs
# With plenty of pairs, a thread takes this many cells of the longest anti-diagonal, which spreads a barrier's cost.
CELLS_PER_THREAD = 8
PLENTY_OF_PAIRS = 2048
LEAST_BLOCKS = 128  # Numba warns of a smaller grid, and idle blocks cost nothing
MOST_BLOCKS = 2**20
ROUTINE_THREADS = 64  # small blocks spread even a few thousand pairs over the card
MOST_SCRATCH_BLOCKS = 2048  # more than any card runs at once
LAUNCH_SECONDS = 0.4  # Ctrl-C may wait for three launches, and a display's watchdog allows one about two seconds
WAIT_SECONDS = 4e-7  # a thread's wait for a cell's loads, when too few warps are running to hide it

Lend = Callable[[list[Array], list[Array]], AbstractContextManager[tuple[list[Any], Any]]]  # an engine's `lent`


class Share(NamedTuple):
    """The pairs and anti-diagonals of one launch. If it sweeps only part of each table, each pair has its own block."""

    first_pair: int
    end_pair: int
    blocks: int  # any more are idle
    first_step: int
    end_step: int


class GeneralVariant(NamedTuple):
    """Everything that is fixed when a kernel is compiled."""

    rule: Rule | Routine
    dtype: np.dtype
    itakura: bool
    in_shared_memory: bool


class SweepSize:
    """The size of a block that takes a tile's pairs, and the time that it needs."""

    def __init__(self, engine: GpuEngine, spec: TableSpec, x: Batch, y: Batch, pairs: int) -> None:
        self.slots, self.steps = _most_slots(spec, x, y), x.longest + y.longest - 1
        widest, operations = min(x.longest, y.longest, self.slots // 2), spec.rule.operations
        if spec.rule.is_general:
            self.slots = pattern_slots(spec.rule, self.slots)
            operations *= ITAKURA_SLOWDOWN if spec.window.kind == spans.ITAKURA else 1
        cells_per_warp = WARP * (CELLS_PER_THREAD if pairs >= PLENTY_OF_PAIRS else 1)
        self.threads = min(MOST_THREADS, WARP * -(-widest // cells_per_warp))
        self._multiprocessors, self._turns = engine.card.multiprocessors, -(-widest // self.threads)
        self._block_seconds = self.threads * operations / engine.rate(spec)

    def step_seconds(self, blocks: int) -> float:
        return self._turns * (WAIT_SECONDS + max(blocks, self._multiprocessors) * self._block_seconds)

    @property
    def in_one_launch(self) -> bool:
        return self.steps * self.step_seconds(1) <= LAUNCH_SECONDS

    @property
    def pairs_in_time(self) -> int:
        return max(self._multiprocessors, int(LAUNCH_SECONDS / (self.steps * self._turns * self._block_seconds)))


def variant_for(engine: GpuEngine, spec: Spec, x: Batch, y: Batch, *, paired: bool) -> GeneralVariant:
    dtype, in_shared_memory = spec.parameters.dtype, False
    if isinstance(spec, TableSpec):
        sweep = SweepSize(engine, spec, x, y, x.size if paired else x.size * y.size)
        in_shared_memory = sweep.in_one_launch and sweep.slots * dtype.itemsize <= SHARED_BYTES
    return GeneralVariant(spec.rule, dtype, spec.window.kind == spans.ITAKURA, in_shared_memory)


def launch(
    engine: GpuEngine,
    variant: GeneralVariant,
    spec: Spec,
    x: Batch,
    y: Batch,
    out: Array,
    *,
    paired: bool,
    stream: Any,
    allocate: Callable[[int], Array],
) -> None:
    """All arrays are Numba's, with `values` and `out` flat. `allocate(size)` makes an array of `out`'s dtype."""
    pairs, columns = len(out), 0 if paired else y.size
    if isinstance(spec, RoutineSpec):
        _launch_routine(engine, spec, x, y, out, columns, stream)
        return
    sweep = SweepSize(engine, spec, x, y, pairs)
    slot_bytes, steps = sweep.slots * variant.dtype.itemsize, sweep.steps
    if variant.in_shared_memory:
        blocks, scratch = min(pairs, MOST_BLOCKS, sweep.pairs_in_time), out
    else:
        blocks = max(1, min(pairs, MOST_SCRATCH_BLOCKS, engine.free_bytes() // 4 // slot_bytes))
        scratch = allocate(blocks * sweep.slots)
    if variant.in_shared_memory or sweep.in_one_launch:
        group, stride = sweep.pairs_in_time, steps
    else:
        group, stride = blocks, max(1, int(LAUNCH_SECONDS / sweep.step_seconds(blocks)))
    shared_bytes = slot_bytes if variant.in_shared_memory else 0
    kernel = pattern_kernel if spec.rule.is_general else general_kernel
    start = kernel(*variant)[max(blocks, LEAST_BLOCKS), sweep.threads, stream, shared_bytes]
    arguments = x[:3], y[:3], tuple(spec.parameters), tuple(spec.window), columns

    def launches() -> Iterator[float]:
        for pair in range(0, pairs, group):
            for step in range(0, steps, stride):
                share = Share(pair, min(pair + group, pairs), blocks, step, min(step + stride, steps))
                start(*arguments, tuple(share), scratch, out)
                yield (share.end_pair - pair) / pairs * (share.end_step - step) / steps

    engine.pace(launches(), reported_pairs=pairs if group < pairs or stride < steps else 0)


def _launch_routine(
    engine: GpuEngine, spec: RoutineSpec, x: Batch, y: Batch, out: Array, columns: int, stream: Any
) -> None:
    routine, pairs = spec.rule, len(out)
    work = max(1, work_of(spec, x.longest, y.longest))
    group = max(engine.card.multiprocessors * WARP, int(LAUNCH_SECONDS * engine.rate(spec) / work))
    blocks = min(max(-(-min(pairs, group) // ROUTINE_THREADS), LEAST_BLOCKS), MOST_BLOCKS)
    start = routine_kernel(routine.of_pair, routine.features)[blocks, ROUTINE_THREADS, stream]

    def launches() -> Iterator[float]:
        for first in range(0, pairs, group):
            start(x[:3], y[:3], routine.settings, columns, first, min(first + group, pairs), out)
            yield min(group, pairs - first) / pairs

    engine.pace(launches(), reported_pairs=pairs if group < pairs else 0)


def _most_slots(spec: TableSpec, x: Batch, y: Batch) -> int:
    """A bound for every pair: each edge of a band is furthest out when the lengths differ most, or are longest."""
    shapes = [(x.longest, y.longest), (x.longest, y.shortest), (x.shortest, y.longest)]
    lowest, highest = zip(*(spec.window.diagonals(n, m) for n, m in shapes), strict=True)
    return slot_count(min(lowest), max(highest))
