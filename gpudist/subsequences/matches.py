"""The best windows found so far, under the rule that matches share no point."""

import math
import threading
from typing import Generic, NamedTuple

import numpy as np

from gpudist.core.annotations import FloatArray, IntegerArray


class _Matches(NamedTuple, Generic[FloatArray, IntegerArray]):
    distances: FloatArray
    starts: IntegerArray


class Matches(_Matches[FloatArray, IntegerArray]):
    """(distances, starts), best first. Match i is series[starts[i] : stops[i]]."""

    stops: IntegerArray
    paths: list[IntegerArray]  # only if they were asked for


def greedy(starts: np.ndarray, separation: int, count: int) -> list[int]:
    """Goes through the starts, and takes each that is `separation` or more from those taken. Gives their positions."""
    chosen: list[int] = []
    taken: dict[int, int] = {}  # by the stretch of that length it lies in, which has room for only one
    for position, start in enumerate(starts.tolist()):
        stretch = start // separation
        if (
            stretch not in taken
            and start - taken.get(stretch - 1, -separation) >= separation
            and taken.get(stretch + 1, math.inf) - start >= separation
        ):
            taken[stretch] = start
            chosen.append(position)
            if len(chosen) == count:
                break
    return chosen


class BestMatches:
    """Windows rank by distance, then by start, so the order of offers is of no consequence.

    The k-th match so far is no safe cutoff: one better window can overlap two matches and remove both. So the cutoff
    comes from k windows so far apart that no window overlaps two. Any k - 1 matches leave one of those free, and so
    the k-th match ranks no lower than the last of them.
    """

    def __init__(self, k: int, length: int, dtype: np.dtype, radius: float = math.inf) -> None:
        self.k, self._length = k, length
        self.cutoff = radius  # no window beyond it can be a match
        self._distances, self._starts = [np.empty(0, dtype)], [np.empty(0, np.int64)]
        self._unranked = 0
        self._lock = threading.Lock()

    def offer(self, distances: np.ndarray, starts: np.ndarray) -> None:
        with self._lock:
            useful = distances <= self.cutoff
            self._distances.append(distances[useful])
            self._starts.append(starts[useful])
            self._unranked += len(self._starts[-1])
            if 4 * self._unranked > len(self._starts[0]):  # any sooner, and ranking could take quadratic time
                self._rank()

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        self._rank()
        chosen = greedy(self._starts[0], self._length, self.k)
        return self._distances[0][chosen], self._starts[0][chosen]

    def _rank(self) -> None:
        distances, starts = np.concatenate(self._distances), np.concatenate(self._starts)
        order = np.lexsort((starts, distances))
        far_apart = greedy(starts[order], 2 * self._length - 1, self.k)
        if len(far_apart) == self.k:
            order = order[: far_apart[-1] + 1]
            self.cutoff = min(self.cutoff, float(distances[order[-1]]))
        self._distances, self._starts, self._unranked = [distances[order]], [starts[order]], 0
