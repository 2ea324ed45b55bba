"""All pairs within a radius."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np

from gpudist.core.annotations import CollectionLike, csr_array
from gpudist.core.arrays import Array, to_host
from gpudist.core.scalars import flag, real_number
from gpudist.engines.base import Engine
from gpudist.engines.searching import Cutoffs, Goal, Scores
from gpudist.neighbours.scan import Scan
from gpudist.runtime.checking import checked_job, refuse_metric_as_y
from gpudist.runtime.output import refuse_beyond_memory
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import reads_tensors

_SELECTION_KERNELS = 2  # one masks each series' own column, and one lists the pairs
_BYTES_PER_PAIR = 64  # while the pieces are joined and sorted


class Radius(Goal):
    """Every candidate that is at most a radius away. They are kept on the host."""

    k = 0

    def __init__(self, engine: Engine, queries: int, radius: float, dtype: np.dtype) -> None:
        self._radius = dtype.type(np.clip(radius, np.finfo(dtype).min.item(), np.finfo(dtype).max.item()))
        self._kernels, self.cutoffs = engine.search_kernels(), engine.xp.asarray(np.full(queries, self._radius))
        self._pieces = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, dtype))]
        self._size, self._lock = 0, threading.Lock()

    def offer(self, queries: slice, candidates: Array, distances: Scores, *, by_column: bool = False) -> None:
        values, pairs = self._kernels.survivors(distances, Cutoffs(self.cutoffs[: distances.height]))
        if not pairs or not pairs.size:
            return
        rows, columns, values = map(to_host, (pairs.rows, pairs.columns, values))
        inside = values <= self._radius  # on a GPU, subnormals may survive beyond it
        own, others = (columns[inside], rows[inside]) if by_column else (rows[inside], columns[inside])
        with self._lock:
            self._pieces.append((own.astype(np.int64) + queries.start, to_host(candidates)[others], values[inside]))
            self._size += len(own)
        refuse_beyond_memory(self._size * _BYTES_PER_PAIR, "Lower the radius, or search for part of X at a time.")

    def result(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pair's query, candidate and distance, in no order."""
        queries, candidates, distances = map(np.concatenate, zip(*self._pieces, strict=True))
        return queries, candidates, distances


@reads_tensors
@takes_options()
def within(
    X: CollectionLike,
    Y: CollectionLike | None = None,
    metric: str = "dtw",
    *,
    radius: float,
    prune: bool = True,
    **options: Any,
) -> csr_array:
    """The entries of `cdist` that are at most `radius`, as a SciPy sparse matrix on the host.

    A distance of 0 is stored like any other. Each row is in order of distance, with ties to the lowest index, which
    is how scikit-learn wants a precomputed graph.

    Parameters:
        Y: the collection to search. Without it, X is compared with itself, and the diagonal is left out.
        radius: the greatest distance to keep.
        prune: whether lower bounds may rule pairs out. It changes only the speed.

    >>> graph = within([[0, 0], [9, 9]], [[9, 8], [3, 4], [0, 1]], radius=5)
    >>> graph.indptr.tolist(), graph.indices.tolist(), graph.data.tolist()
    ([0, 2, 3], [2, 1, 0], [1.0, 5.0, 1.0])
    """
    from scipy import sparse  # on first use, to keep `import gpudist` quick

    refuse_metric_as_y("within", Y)
    radius, prune = real_number("radius", radius), flag("prune", prune)
    job = checked_job(X, Y, metric, options, small_kernels=_SELECTION_KERNELS)
    with job.engine.running():
        goal = Radius(job.engine, len(job.x), radius, job.dtype)
        (scan := Scan(job, goal, prune)).run()
    rows, columns, distances = goal.result()
    if scan.tiling.x.order is not None:
        rows = scan.tiling.x.order[rows]
    order, ends = np.lexsort((columns, distances, rows)), np.bincount(rows, minlength=len(job.x)).cumsum()
    index = np.int32 if max(len(order), len(job.x), len(job.y)) < 2**31 else np.int64  # some of SciPy takes no other
    parts = distances[order], columns[order].astype(index), np.r_[0, ends].astype(index)
    return sparse.csr_array(parts, shape=(len(job.x), len(job.y)))
