"""Device and pinned memory: counted, limited, poisoned, and fenced against stray writes."""

import math
import weakref

import numpy as np

from tests.host_gpu.state import card, current
from tests.host_gpu.streams import get_current_stream

POISON = 0xFE  # huge and negative as any signed type, so that it wins a minimum and shows in the result
FENCE = 256  # bytes on each side; also CUDA's alignment

_allocations = {}  # by the id of the NumPy array that owns the bytes


class OutOfMemoryError(MemoryError):
    pass


class Allocation:
    def __init__(self, owner, start, size):
        self.owner, self.start, self.size = weakref.ref(owner), start, size
        self.device = current.device
        self.mark_written()

    def mark_written(self):
        self.last_write = get_current_stream()._enqueue()

    def fences_stand(self):
        owner = self.owner()
        return (owner[: self.start] == POISON).all() and (owner[self.start + self.size :] == POISON).all()


def allocate(shape, dtype, order="C"):
    """A poisoned NumPy array that counts as device memory."""
    dtype = np.dtype(dtype)
    if dtype.kind not in "biufcV" or dtype.char in "gG":
        raise ValueError(f"Unsupported dtype {dtype}")
    shape = np.broadcast_shapes(shape)
    size = math.prod(shape) * dtype.itemsize
    if card.used_bytes + size > card.memory_limit:
        raise OutOfMemoryError(f"Out of memory allocating {size:,} bytes (allocated so far: {card.used_bytes:,} bytes)")
    owner = np.full(size + 3 * FENCE, POISON, np.uint8)
    start = FENCE + -owner.ctypes.data % FENCE
    _allocations[id(owner)] = Allocation(owner, start, size)
    card.used_bytes += size
    card.peak_bytes = max(card.peak_bytes, card.used_bytes)
    weakref.finalize(owner, _free, id(owner))
    return np.ndarray(shape, dtype.newbyteorder("="), owner, start, order=order)


def _free(key):
    card.used_bytes -= _allocations.pop(key).size


def allocation_of(values):
    """The allocation that a NumPy array is a view of, or None for host memory."""
    while isinstance(values.base, np.ndarray):
        values = values.base
    return _allocations.get(id(values))


class MemoryPool:
    """Holds nothing back: freed memory returns to the card at once."""

    def used_bytes(self):
        return card.used_bytes

    total_bytes = used_bytes

    def free_bytes(self):
        return 0

    def get_limit(self):
        return 0

    def free_all_blocks(self, stream=None):
        pass


class PinnedMemoryPointer(bytearray):
    pass


def alloc_pinned_memory(size):
    return PinnedMemoryPointer(bytes([POISON]) * size)


def empty_pinned(shape, dtype=float, order="C"):
    shape = np.broadcast_shapes(shape)
    return np.ndarray(shape, dtype, alloc_pinned_memory(math.prod(shape) * np.dtype(dtype).itemsize), order=order)


def is_pinned(values):
    while isinstance(values, np.ndarray | memoryview):
        values = values.base if isinstance(values, np.ndarray) else values.obj
    return isinstance(values, PinnedMemoryPointer)
