"""Exact nearest neighbours."""

from __future__ import annotations

from functools import partial
from typing import Any, Generic, NamedTuple

from gpudist.core.annotations import Client, CollectionLike, FloatArray, IntegerArray
from gpudist.core.arrays import move
from gpudist.core.scalars import flag, whole_number
from gpudist.neighbours.cluster import nearest_on_cluster
from gpudist.neighbours.filtered import FilteredScan, filtered_job
from gpudist.neighbours.scan import Scan, scan_all
from gpudist.representations.base import Representation
from gpudist.representations.index import Index
from gpudist.runtime.checking import checked_job, refuse_metric_as_y
from gpudist.runtime.output import refuse_beyond_memory
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import takes_tensors

_SELECTION_KERNELS = 2  # one masks each series' own column, and one merges into the lists of neighbours


class _Neighbours(NamedTuple, Generic[FloatArray, IntegerArray]):
    distances: FloatArray
    indices: IntegerArray


class Neighbours(_Neighbours[FloatArray, IntegerArray]):
    """(distances, indices), each (n, k), nearest first."""

    pruned: float  # the share of pairs that a lower bound ruled out
    device: str  # the engine that did the work


@takes_tensors
@takes_options()
def knn(
    X: CollectionLike,
    Y: CollectionLike | None = None,
    metric: str = "dtw",
    *,
    k: int = 1,
    prune: bool = True,
    filter: Index[Representation] | None = None,
    client: Client | None = None,
    **options: Any,
) -> Neighbours:
    """The k series of Y nearest to each series of X: what sorting `cdist` gives, with ties to the lowest index.

    Parameters:
        Y: the collection to search. Without it, each series of X is a query among the others.
        k: how many neighbours to find for each query.
        prune: whether lower bounds may rule pairs out. It changes only the speed.
        filter: a representation's index of Y, with which a Euclidean search reads only what it cannot rule out.

    >>> distances, indices = knn([[0, 0], [9, 9]], [[9, 8], [3, 4]])
    >>> indices.tolist(), distances.tolist()
    ([[1], [0]], [[5.0], [1.0]])
    """
    refuse_metric_as_y("knn", Y)
    k, prune = whole_number("k", k, least=1), flag("prune", prune)
    if filter is not None and client is not None:
        raise ValueError("a search with a filter runs in this process; drop client or filter")
    if filter is None:
        job = checked_job(X, Y, metric, options, client=client, small_kernels=_SELECTION_KERNELS)
    else:
        job = filtered_job(X, Y, metric, filter, options)
    candidates = len(job.y) - (Y is None)
    if not candidates:
        raise ValueError("X has one series, so it has no neighbour but itself. To search a collection, pass it as Y.")
    if k > candidates:
        source = "X has" if Y is None else "Y has"
        besides = " besides the query" if Y is None else ""
        swapped = " X holds the queries: did you mean knn(Y, X)?" if Y is not None and k <= len(job.x) else ""
        raise ValueError(f"k={k}, but {source} only {candidates} series{besides}.{swapped or ' Lower k.'}")
    refuse_beyond_memory(2 * len(job.x) * k * (job.dtype.itemsize + 8), "Lower k, or search for part of X at a time.")

    scan = Scan if filter is None else partial(FilteredScan, index=filter)
    found = nearest_on_cluster(job, k, prune) if job.client else scan_all(job, k, prune, scan)
    distances, indices, pruned, device = found
    with job.on_input_gpu():
        neighbours = Neighbours(move(distances, job.result_xp), move(indices, job.result_xp))
    neighbours.pruned, neighbours.device = pruned, device
    return neighbours
