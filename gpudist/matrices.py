"""Distances of one pair, of matched pairs, and of all pairs."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gpudist.core.annotations import Client, CollectionLike, FilePath, Floats, SeriesLike, SupportsArray
from gpudist.core.arrays import Array
from gpudist.engines.choice import engine_for_brief_pair
from gpudist.measures.registry import SYMMETRIC
from gpudist.runtime.brief import brief_distance
from gpudist.runtime.checking import checked_input, checked_job, job_for, refuse_metric_as_y
from gpudist.runtime.dense import Condensed, Layout, Rectangle, compute, fill_matrix
from gpudist.runtime.job import Job, load
from gpudist.runtime.large import blocks as large
from gpudist.runtime.large.grid import Block
from gpudist.runtime.output import Output, refuse_path_as_out
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import reads_tensors, takes_tensors
from gpudist.runtime.tiles import PairedTiling, Run

_ONE_PAIR = Run(slice(0, 1))


@takes_tensors
@takes_options()
def distance(x: SeriesLike, y: SeriesLike, metric: str = "dtw", **options: Any) -> float:
    """The distance between two series.

    >>> distance([0, 2, 4], [1, 5, 7], root=False)
    12.0
    """
    if (quick := brief_distance(x, y, metric, options)) is not None:
        return quick
    checked = checked_input(x, y, metric, options, single=True, paired=True)
    traced, spec = checked.traced, checked.spec
    # Making a job takes longer than a short pair does, so it is skipped where it can be.
    needs_job = (
        checked.may_overflow or checked.settings.progress or traced.record.per_channel or traced.record.divergence
    )
    if not needs_job and checked.resident is None:
        engine = engine_for_brief_pair(options.get("device"), spec, checked.x.longest, checked.y.longest)
        if engine:
            return engine.paired(spec, load(checked.x, traced, np), load(checked.y, traced, np)).item()
    job = job_for(checked, paired=True)
    results: list[Array] = []
    with job.engine.running():
        job.run(lambda _: results.append(job.engine.paired(job.spec, job.load(job.x), job.load(job.y))), [_ONE_PAIR])
        job.refuse_overflow(results[0])
        return float(results[0][0])


@takes_tensors
@takes_options()
def paired(
    X: CollectionLike, Y: CollectionLike, metric: str = "dtw", *, out: SupportsArray | None = None, **options: Any
) -> Floats:
    """The distance of X[i] to Y[i] for each i, as an (n,) array.

    Parameters:
        Y: a collection of as many series.

    >>> paired([[0, 0], [1, 2, 3]], [[3, 4], [1, 3]])
    array([5., 1.])
    """
    refuse_metric_as_y("pdist", Y)
    refuse_path_as_out("paired", out)
    job = checked_job(X, Y, metric, options, paired=True)
    output, tiling = Output(job, (len(job.x),), out), PairedTiling(job)

    def work(run: Run) -> None:
        x, y = (job.load(side.series.part(run.span)) for side in (tiling.x, tiling.y))
        results = job.engine.paired(job.spec, x, y)
        job.refuse_overflow(results, lambda: tiling.x.indices(run.span), lambda: tiling.y.indices(run.span))
        output.deliver(results, lambda values: output.array.__setitem__(tiling.x.where(run.span), values))

    with job.engine.running():
        job.run(work, tiling.runs())
    return output.array


@takes_tensors
@takes_options()
def cdist(
    X: CollectionLike,
    Y: CollectionLike | None = None,
    metric: str = "dtw",
    *,
    out: SupportsArray | FilePath | None = None,
    client: Client | None = None,
    **options: Any,
) -> Floats:
    """The distance of every series in X to every series in Y, as an (n, m) array.

    Parameters:
        Y: another collection. Without it, X is compared with itself, for half the work.
        out: an array to fill and return, or the path of a .npy file. A file is written in bounded memory, goes on
            after an interruption, and is returned memory-mapped.

    >>> cdist([[0, 0], [3, 4]])
    array([[0., 5.],
           [5., 0.]])
    """
    refuse_metric_as_y("cdist", Y)
    job = checked_job(X, Y, metric, options, client=client)
    return _matrix(job, Rectangle((len(job.x), len(job.y))), out)


@takes_tensors
@takes_options(SYMMETRIC)
def pdist(
    X: CollectionLike,
    metric: str = "dtw",
    *,
    out: SupportsArray | FilePath | None = None,
    client: Client | None = None,
    **options: Any,
) -> Floats:
    """The distances of the pairs i < j in SciPy's condensed form: (0, 1), (0, 2), ..., (1, 2), ...

    Parameters:
        out: an array to fill and return, or the path of a .npy file, as for `cdist`.

    >>> pdist([[0, 0, 0], [1, 2, 3], [5, 5, 5]], root=False)
    array([14., 75., 29.])
    """
    if not isinstance(metric, str) and hasattr(metric, "__len__"):
        raise TypeError("pdist takes one collection and a metric's name. For two collections, use cdist(X, Y).")
    job = checked_job(X, None, metric, options, client=client)
    if not job.symmetric:
        raise ValueError(f"pdist needs a symmetric measure, and {metric} is directed. cdist(X) gives both triangles.")
    job.needs_selves = False
    return _matrix(job, Condensed(len(job.x)), out)


@reads_tensors
@takes_options()
def blocks(
    X: CollectionLike,
    Y: CollectionLike | None = None,
    metric: str = "dtw",
    *,
    client: Client | None = None,
    **options: Any,
) -> Iterator[Block]:
    """`cdist` piece by piece: NumPy blocks of a few million pairs that cover the matrix once, in no fixed order.

    Parameters:
        Y: another collection. Without it, X is compared with itself, for half the work.

    >>> for rows, columns, distances in blocks([[0, 0]], [[3, 4], [0, 1]]):
    ...     print(rows, columns, distances)
    slice(0, 1, None) slice(0, 2, None) [[5. 1.]]
    """
    refuse_metric_as_y("blocks", Y)
    return large.iterate(checked_job(X, Y, metric, options, client=client))


def _matrix(job: Job, layout: Layout, out: Any) -> Array:
    if isinstance(out, str | os.PathLike):
        return large.to_file(job, layout, Path(out))
    return large.to_array(job, layout, out) if large.needs_blocks(job) else fill_matrix(job, compute, out, layout)
