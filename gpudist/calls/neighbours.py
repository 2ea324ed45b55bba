"""Exact nearest neighbours."""

from typing import Any

import numpy as np

from gpudist.calls.job import Job, refuse_metric_as_y
from gpudist.calls.nearest import with_infinite_neighbours
from gpudist.calls.scan import BruteScan, PrunedScan, pruning_can_pay
from gpudist.core.arrays import Array, move
from gpudist.core.scalars import flag, whole_number


class Neighbours(tuple[Array, Array]):
    """(distances, indices), each (n, k), nearest first."""

    pruned: float  # the share of pairs that a lower bound ruled out
    device: str  # the engine that did the work

    @property
    def distances(self) -> Array:
        return self[0]

    @property
    def indices(self) -> Array:
        return self[1]


def knn(X: Any, Y: Any = None, metric: str = "dtw", *, k: int = 1, prune: bool = True, **options: Any) -> Neighbours:
    """The k series of Y nearest to each series of X. Without Y, those of X other than the query itself.

    The result is what sorting `cdist` gives, with ties to the lowest index. `prune=False` only makes it slower.

    >>> distances, indices = knn([[0, 0], [9, 9]], [[9, 8], [3, 4]])
    >>> indices.tolist(), distances.tolist()
    ([[1], [0]], [[5.0], [1.0]])
    """
    refuse_metric_as_y("knn", Y)
    k, prune = whole_number("k", k, least=1), flag("prune", prune)
    job = Job(X, Y, metric, options)
    candidates = len(job.y) - (Y is None)
    if k > candidates:
        source = "X has" if Y is None else "Y has"
        besides = " besides the query" if Y is None else ""
        swapped = " X holds the queries: did you mean knn(Y, X)?" if Y is not None and k <= len(job.x) else ""
        raise ValueError(f"k={k}, but {source} only {candidates} series{besides}.{swapped or ' Lower k.'}")

    with job.engine.running():
        scan = PrunedScan(job, k) if prune and pruning_can_pay(job, k) else BruteScan(job, k)
        job.run(scan.visit, scan.plan.tiles())
        found = scan.nearest.distances, scan.nearest.indices
        if (order := scan.plan.x.order) is not None:
            back = np.argsort(order)
            found = found[0][back], found[1][back]
        if job.traced.recurrence.infinite:
            found = found[0], with_infinite_neighbours(job.engine.xp, *found, leave_one_out=job.y is job.x)
        with job.at_home():
            neighbours = Neighbours(move(array, job.home) for array in found)
    neighbours.pruned, neighbours.device = scan.pruned_pairs / job.pairs, job.engine.name
    return neighbours
