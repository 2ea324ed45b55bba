"""Sizes and starts the general kernel for one tile."""

from collections.abc import Callable
from typing import Any

from cpu_ref.kernels import spans
from gpudist.core.arrays import Array
from gpudist.engines.base import Batch, Table
from gpudist.engines.gpu import WARP
from gpudist.engines.numba_cuda.kernel import STATIC_SHARED_BYTES, general_kernel, slot_count
from gpudist.engines.numba_cuda.routine import routine_kernel

SHARED_BYTES = 48 * 1024 - STATIC_SHARED_BYTES  # every card allows a block 48 KiB without being asked
MOST_THREADS = 256  # a block of this size can be launched however many registers a rule needs
# On the longest anti-diagonal. With plenty of pairs, fewer threads share the cost of each step and barrier.
CELLS_PER_THREAD = 8
PLENTY_OF_PAIRS = 2048
LEAST_BLOCKS = 128  # Numba warns of a smaller grid, and idle blocks cost nothing
MOST_BLOCKS = 2**20
ROUTINE_THREADS = 64  # small blocks spread even a few thousand pairs over the card
MOST_SCRATCH_BLOCKS = 2048  # more than any card runs at once


def launch(
    table: Table,
    x: Batch,
    y: Batch,
    out: Array,
    *,
    paired: bool,
    stream: Any,
    allocate: Callable[[int], Array],
    free_bytes: Callable[[], int],
) -> None:
    """All arrays are Numba's, with `values` and `out` flat. `allocate` makes one of so many values like `out`."""
    pairs, dtype = len(out), table.parameters.dtype
    if routine := table.rule.routine:
        blocks = min(max(-(-pairs // ROUTINE_THREADS), LEAST_BLOCKS), MOST_BLOCKS)
        kernel = routine_kernel(routine.of_pair, routine.features)
        kernel[blocks, ROUTINE_THREADS, stream](x[:3], y[:3], routine.settings, 0 if paired else y.size, out)
        return
    slots = _most_slots(table, x, y)
    slot_bytes = slots * dtype.itemsize
    in_shared_memory = slot_bytes <= SHARED_BYTES
    if in_shared_memory:
        blocks, scratch = min(pairs, MOST_BLOCKS), out
    else:
        blocks = max(1, min(pairs, MOST_SCRATCH_BLOCKS, free_bytes() // 4 // slot_bytes))
        scratch = allocate(blocks * slots)

    widest = min(x.longest, y.longest, slots // 2)
    cells_per_warp = WARP * (CELLS_PER_THREAD if pairs >= PLENTY_OF_PAIRS else 1)
    threads = min(MOST_THREADS, WARP * -(-widest // cells_per_warp))
    kernel = general_kernel(table.rule, dtype, table.window.kind == spans.ITAKURA, in_shared_memory)
    kernel[max(blocks, LEAST_BLOCKS), threads, stream, slot_bytes if in_shared_memory else 0](
        (x.values, x.starts, x.lengths),
        (y.values, y.starts, y.lengths),
        tuple(table.parameters),
        tuple(table.window),
        0 if paired else y.size,
        blocks,
        scratch,
        out,
    )


def _most_slots(table: Table, x: Batch, y: Batch) -> int:
    """A bound for every pair: each edge of a band is furthest out when the lengths differ most, or are longest."""
    shapes = [(x.longest, y.longest), (x.longest, y.shortest), (x.shortest, y.longest)]
    lowest, highest = zip(*(table.window.diagonals(n, m) for n, m in shapes), strict=True)
    return slot_count(min(lowest), max(highest))
