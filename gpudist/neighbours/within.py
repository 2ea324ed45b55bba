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
from gpudist.runtime.job import Job
from gpudist.runtime.output import refuse_beyond_memory
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import reads_tensors

_SELECTION_KERNELS = 2  # one masks each series' own column, and one lists the pairs
_BYTES_PER_PAIR = 64  # while the pieces are joined and sorted


class Radius(Goal):
    """Every candidate that is at most a radius away. They are kept on the host."""

    k = 0

    def __init__(self, engine: Engine, radii: np.ndarray) -> None:
        """There is a radius for each query, in the working dtype."""
        self._radii, self._kernels, self.cutoffs = radii, engine.search_kernels(), engine.xp.asarray(radii)
        self._pieces = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, radii.dtype))]
        self._none = engine.xp.asarray(np.full_like(radii, -np.inf))
        self._size, self._lock = 0, threading.Lock()

    def offer(self, queries: slice, candidates: Array, distances: Scores, *, by_column: bool = False) -> None:
        own = self.cutoffs[queries]
        cutoffs = Cutoffs(self._none[: distances.height], own) if by_column else Cutoffs(own)
        values, pairs = self._kernels.survivors(distances, cutoffs)
        if not pairs or not pairs.size:
            return
        rows, columns, values = map(to_host, (pairs.rows, pairs.columns, values))
        own, others = (columns, rows) if by_column else (rows, columns)
        own = own.astype(np.int64) + queries.start
        inside = values <= self._radii[own]  # on a GPU, subnormals may survive beyond it
        with self._lock:
            self._pieces.append((own[inside], to_host(candidates)[others[inside]], values[inside]))
            self._size += len(own)
        refuse_beyond_memory(self._size * _BYTES_PER_PAIR, "Lower the radius, or search for part of X at a time.")

    def result(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pair's query, candidate and distance, in no order."""
        queries, candidates, distances = map(np.concatenate, zip(*self._pieces, strict=True))
        return queries, candidates, distances


def pairs_within(job: Job, radii: np.ndarray, prune: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`Radius.result`, in the caller's indices, for a radius around each series of x. The engine must be running."""
    scan = Scan(job, 0, prune)
    order = scan.tiling.x.order
    scan.run(goal := Radius(job.engine, radii if order is None else radii[order]))
    rows, columns, distances = goal.result()
    return rows if order is None else order[rows], columns, distances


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
    largest = float(np.finfo(job.dtype).max)
    with job.engine.running():
        rows, columns, distances = pairs_within(
            job, np.full(len(job.x), np.clip(radius, -largest, largest), job.dtype), prune
        )
    order, ends = np.lexsort((columns, distances, rows)), np.bincount(rows, minlength=len(job.x)).cumsum()
    index = np.int32 if max(len(order), len(job.x), len(job.y)) < 2**31 else np.int64  # some of SciPy takes no other
    parts = distances[order], columns[order].astype(index), np.r_[0, ends].astype(index)
    return sparse.csr_array(parts, shape=(len(job.x), len(job.y)))
