"""Sizes and starts the general kernel for one tile."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from cpu_ref.kernels import spans
from gpudist.core.arrays import Array
from gpudist.engines.base import Batch, Table, partial_progress
from gpudist.engines.gpu import WARP
from gpudist.engines.numba_cuda.kernel import STATIC_SHARED_BYTES, general_kernel, slot_count
from gpudist.engines.numba_cuda.routine import routine_kernel

if TYPE_CHECKING:
    from gpudist.engines.numba_cuda.engines import NumbaCudaEngine, StandaloneEngine

SHARED_BYTES = 48 * 1024 - STATIC_SHARED_BYTES  # every card allows a block 48 KiB without being asked
MOST_THREADS = 256  # a block of this size can be launched however many registers a rule needs
# On the longest anti-diagonal. With plenty of pairs, fewer threads share the cost of each step and barrier.
CELLS_PER_THREAD = 8
PLENTY_OF_PAIRS = 2048
LEAST_BLOCKS = 128  # Numba warns of a smaller grid, and idle blocks cost nothing
MOST_BLOCKS = 2**20
ROUTINE_THREADS = 64  # small blocks spread even a few thousand pairs over the card
MOST_SCRATCH_BLOCKS = 2048  # more than any card runs at once
LAUNCH_SECONDS = 0.4  # Ctrl-C waits for two launches, and a display's watchdog allows one about two seconds
WAIT_SECONDS = 4e-7  # of a thread for a cell's loads, where too few warps are at work to hide it


class Share(NamedTuple):
    """The pairs of one launch, and their anti-diagonals. Unless it has them all, each pair needs its own block."""

    first_pair: int
    end_pair: int
    blocks: int  # any more are idle
    first_step: int
    end_step: int


def launch(
    engine: "NumbaCudaEngine | StandaloneEngine",
    table: Table,
    x: Batch,
    y: Batch,
    out: Array,
    *,
    paired: bool,
    stream: Any,
    allocate: Callable[[int], Array],
) -> None:
    """All arrays are Numba's, with `values` and `out` flat. `allocate` makes one of so many values like `out`."""
    pairs, dtype = len(out), table.parameters.dtype
    if routine := table.rule.routine:
        blocks = min(max(-(-pairs // ROUTINE_THREADS), LEAST_BLOCKS), MOST_BLOCKS)
        kernel = routine_kernel(routine.of_pair, routine.features)
        kernel[blocks, ROUTINE_THREADS, stream](x[:3], y[:3], routine.settings, 0 if paired else y.size, out)
        return
    slots, steps = _most_slots(table, x, y), x.longest + y.longest - 1
    widest = min(x.longest, y.longest, slots // 2)
    cells_per_warp = WARP * (CELLS_PER_THREAD if pairs >= PLENTY_OF_PAIRS else 1)
    threads = min(MOST_THREADS, WARP * -(-widest // cells_per_warp))

    def step_seconds(blocks: int) -> float:
        sharing = max(blocks, engine.card.multiprocessors)
        return -(-widest // threads) * (WAIT_SECONDS + sharing * threads * table.rule.operations / engine.rate(table))

    slot_bytes, in_one_launch = slots * dtype.itemsize, steps * step_seconds(1) <= LAUNCH_SECONDS
    in_shared_memory = in_one_launch and slot_bytes <= SHARED_BYTES
    if in_shared_memory:
        blocks, scratch = min(pairs, MOST_BLOCKS), out
    else:
        blocks = max(1, min(pairs, MOST_SCRATCH_BLOCKS, engine.free_bytes() // 4 // slot_bytes))
        scratch = allocate(blocks * slots)
    kernel = general_kernel(table.rule, dtype, table.window.kind == spans.ITAKURA, in_shared_memory)
    start = kernel[max(blocks, LEAST_BLOCKS), threads, stream, slot_bytes if in_shared_memory else 0]
    arguments = x[:3], y[:3], tuple(table.parameters), tuple(table.window), 0 if paired else y.size
    if in_one_launch:
        start(*arguments, tuple(Share(0, pairs, blocks, 0, steps)), scratch, out)
        return

    def sweep(share: Share) -> None:
        start(*arguments, tuple(share), scratch, out)
        report((share.end_pair - share.first_pair) * (share.end_step - share.first_step) / steps)

    stride, report = max(1, int(LAUNCH_SECONDS / step_seconds(blocks))), partial_progress.get()
    shares = (
        Share(pair, min(pair + blocks, pairs), blocks, step, min(step + stride, steps))
        for pair in range(0, pairs, blocks)
        for step in range(0, steps, stride)
    )
    engine.each(sweep, shares)


def _most_slots(table: Table, x: Batch, y: Batch) -> int:
    """A bound for every pair: each edge of a band is furthest out when the lengths differ most, or are longest."""
    shapes = [(x.longest, y.longest), (x.longest, y.shortest), (x.shortest, y.longest)]
    lowest, highest = zip(*(table.window.diagonals(n, m) for n, m in shapes), strict=True)
    return slot_count(min(lowest), max(highest))
