"""Runs selection.cu, which keeps each query's nearest candidates in a GPU's memory."""

from collections.abc import Callable

import numpy as np

from gpudist.core.arrays import Array
from gpudist.engines.checks import Kernel, WrongResultError
from gpudist.engines.cuda.launch import launch
from gpudist.engines.cuda.source import THREADS, Variant
from gpudist.engines.gpu import GpuEngine
from gpudist.engines.searching import NOBODY, Nearest, Scores

READS = 4  # by each thread in a round
ROOM = 1024  # for candidates in shared memory: 20 KiB at most, so that several blocks fit on any multiprocessor
BLOCKS_PER_MULTIPROCESSOR = 16
MOST_SPARE_CANDIDATES = 2**24  # in all blocks together, where they do not fit in shared memory
MOST_SORTED = 2**16  # by a block in one launch, in about a tenth of a second
MOST_CHECKED_ROWS, MOST_CHECKED_VALUES = 4, 2**16


def variant(itemsize: int) -> Variant:
    return Variant("selection", itemsize, settings=(("READS", READS), ("ROOM", ROOM)))


class DeviceNearest(Nearest):
    def __init__(self, engine: GpuEngine, k: int, cutoffs: np.ndarray, spread: Callable[[Scores, int], Array]) -> None:
        """`spread` makes a whole tile of some width from the distances on a list."""
        self.k, self._engine, self._variant, self._spread = k, engine, variant(cutoffs.itemsize), spread
        # Uploads need no kernel to be compiled, and take no longer than the download of the result.
        self.cutoffs, self._distances = engine.xp.asarray(cutoffs), engine.xp.asarray(cutoffs[:, None].repeat(k, 1))
        self._indices = engine.xp.asarray(np.full((len(cutoffs), k), NOBODY, np.int64))

    @property
    def _kernel(self) -> Kernel:
        return Kernel("selection", (self._variant, self._fits_in_shared_memory), self._merge)

    @property
    def _fits_in_shared_memory(self) -> bool:
        return self.k + THREADS * READS <= ROOM

    def offer(self, queries: slice, candidates: Array, distances: Scores, *, by_column: bool = False) -> None:
        width = queries.stop - queries.start if by_column else len(candidates)
        tile = self._spread(distances, width) if distances.pairs else distances.values
        tile = tile.T if by_column else tile
        checker, arguments = self._engine.checker, (self._kernel, queries, candidates, tile)
        if not (checker.checked_last_tile or checker.is_new(self._kernel)):
            checker.run(*arguments)
            return
        count = min(len(tile), MOST_CHECKED_ROWS, max(1, MOST_CHECKED_VALUES // (self.k + len(candidates))))
        rows = slice(queries.stop - count, queries.stop)
        before = self._distances[rows].get(), self._indices[rows].get()
        checker.run(*arguments)
        after = self._distances[rows].get(), self._indices[rows].get()
        checker.submit(self._kernel, _same_lists, before, tile[-count:].get(), candidates.get(), after)

    def _merge(self, queries: slice, candidates: Array, tile: Array) -> None:
        xp, (rows, columns) = self._engine.xp, tile.shape
        # A kernel ignores strides, so it gets the memory of a transposed tile, and the steps to take in it.
        values, *steps = Scores(tile).flat()
        blocks, spare = min(rows, self._engine.card.multiprocessors * BLOCKS_PER_MULTIPROCESSOR), [None] * 3
        if not self._fits_in_shared_memory:
            each = self.k + THREADS * READS
            blocks = min(blocks, max(1, min(MOST_SPARE_CANDIDATES, self._engine.free_bytes() // 64) // each))
            spare = [xp.empty(blocks * each, dtype) for dtype in (tile.dtype, np.int64, np.int32)]
        # One block sorts a query's newcomers alone, which would take it seconds if there were a million.
        share = MOST_SORTED if self.k > MOST_SORTED else columns
        lists = self.cutoffs[queries], self._distances[queries], self._indices[queries]
        for first in range(0, columns, share):
            launch(
                self._variant,
                blocks,
                values[first * steps[1] :],
                *(np.int32(rows), np.int32(min(share, columns - first)), *np.array(steps, np.int64)),
                *(candidates[first:], *lists, np.int32(self.k), *spare),
            )

    def result(self) -> tuple[Array, Array]:
        return self._distances, self._indices


Lists = tuple[np.ndarray, np.ndarray]


def _same_lists(before: Lists, tile: np.ndarray, candidates: np.ndarray, after: Lists) -> bool:
    for row, offered in enumerate(tile):
        others, k = ~np.isnan(offered), before[0].shape[1]
        distances, indices = np.r_[before[0][row], tile[row, others]], np.r_[before[1][row], candidates[others]]
        (near,) = np.nonzero(~(distances > np.partition(distances, k - 1)[k - 1]))
        best = near[np.lexsort((indices[near], distances[near]))][:k]
        wrong = (after[0][row] != distances[best]) | (after[1][row] != indices[best])
        if wrong.any():
            place = wrong.argmax()
            found = f"candidate {after[1][row, place]} at {after[0][row, place]}"
            raise WrongResultError(found, f"candidate {indices[best[place]]} at {distances[best[place]]}")
    return not np.array_equal(before[1], after[1])
