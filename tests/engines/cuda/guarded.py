"""Runs seam tests on the host with every array against an unreadable page, so that a stray read ends the process.

Usage: python -m tests.engines.cuda.guarded before|after [stray]
"""

import ctypes
import math
import mmap
import sys

import numpy as np

from tests import host_gpu
from tests.engines.cuda import test_edits, test_gradients, test_seams
from tests.host_gpu import arrays, functions, memory

PAGE = mmap.PAGESIZE
PROT_NONE = 0


def guard_arrays(side):
    mprotect = ctypes.CDLL(None).mprotect
    kept = []

    def allocate(shape, dtype, order="C"):
        shape = np.broadcast_shapes(shape)
        size = math.prod(shape) * np.dtype(dtype).itemsize
        room = -(-size // PAGE) * PAGE
        pages = np.frombuffer(mmap.mmap(-1, room + 2 * PAGE), np.uint8)
        for guard in (0, PAGE + room):
            assert mprotect(ctypes.c_void_p(pages.ctypes.data + guard), ctypes.c_size_t(PAGE), PROT_NONE) == 0
        owner = np.frombuffer(pages.data, np.uint8, size, PAGE + (room - size) * (side == "after"))
        owner[:] = memory.POISON
        kept.append(owner)
        memory._allocations[id(owner)] = memory.Allocation(owner, 0, size)
        return np.ndarray(shape, dtype, owner, order=order)

    arrays.allocate = functions.allocate = allocate


def read_outside(cupy, side):
    source = 'extern "C" __global__ void stray(int* values, int at) { values[0] = values[at]; }'
    cupy.RawKernel(source, "stray")((1,), (1,), (cupy.empty(1, np.int32), np.int32(1 if side == "after" else -1)))


def cross_seams(cupy):
    for metric in ("dtw", "erp"):
        test_seams.test_wavefront_at_the_ends_of_steps_lanes_and_passes(cupy, metric, 2)
        test_seams.test_wavefront_in_bands_from_one_diagonal_to_the_whole_table(cupy, metric, 2)
        for interleaved in (False, True):
            test_seams.test_band_in_one_lane_stops_at_every_row_of_its_loop(cupy, metric, interleaved)
            test_seams.test_band_with_every_mix_of_wide_and_narrow_lanes(cupy, metric, interleaved, 4)
        test_seams.test_band_stages_series_and_stops_at_every_row_of_a_load(cupy, metric, 4, 5, True)
    test_seams.test_wavefront_stages_short_pairs(cupy, "dtw", 16)
    for window in test_seams.WINDOWS:
        test_seams.test_wavefront_with_unlike_pairs_in_one_warp(cupy, "erp", True, window)
    test_edits.test_bands_from_one_diagonal_to_nearly_the_whole_table(cupy, "edr", 1)
    test_edits.test_ends_of_words_strips_and_edges(cupy, "lcss", 1)
    test_gradients.test_series_of_every_shape(cupy, {"band": 9})
    test_gradients.test_matrices_of_every_shape(cupy)
    test_seams.test_wavefront_reads_interleaved_groups(cupy, 17)
    test_seams.test_wavefront_interleaves_both_sides_of_pairs(cupy)
    test_seams.test_lockstep_at_the_edges_of_threads_groups_and_blocks(cupy)


if __name__ == "__main__":
    guard_arrays(sys.argv[1])
    if sys.argv[2:] == ["stray"]:
        read_outside(host_gpu.install(), sys.argv[1])
    else:
        cross_seams(host_gpu.install())
