"""FastDTW, and the two baselines that it was published with."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gpudist.alignment.exact import Alignment
from gpudist.core.annotations import SeriesLike
from gpudist.core.arrays import move
from gpudist.core.limits import MAX_LENGTH
from gpudist.core.scalars import one_of, whole_number
from gpudist.core.window import WINDOW_OPTIONS
from gpudist.engines.base import APPROXIMATIONS, Batch, work_of
from gpudist.measures import lookup
from gpudist.measures.options import PATTERN_OPTIONS, RUNNING_OPTIONS
from gpudist.measures.registry import WITH_FASTDTW
from gpudist.runtime.checking import check_option_names, checked_job
from gpudist.runtime.job import Job
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import takes_tensors
from gpudist.runtime.tiles import Run, split_list

_OVERHEAD_CELLS = 800  # a point's means, windows and path take about as long as this many cells


@takes_tensors
@takes_options(WITH_FASTDTW, without=(*WINDOW_OPTIONS, *PATTERN_OPTIONS), method=APPROXIMATIONS)
def fastdtw(x: SeriesLike, y: SeriesLike, *, radius: int = 1, method: str = "fastdtw", **options: Any) -> Alignment:
    """An approximate DTW alignment in linear time and space. Its distance is never below that of `align`.

    It aligns the series at half their resolution, and then looks only near that path.

    Parameters:
        radius: how many cells from the coarser path it looks.
        method: FastDTW itself, or a baseline that Salvador and Chan compared it with.
        device: auto or cpu, since it runs on the CPU alone.
        threads: changes nothing, since it runs on one thread.

    >>> fastdtw([3, 5, 1, 3, 4, 2, 0], [2, 3, 4, 1, 0, 5], radius=0, cost="absolute").distance
    12.0
    """
    job, approximate = _approximation(x, y, radius, method, options, single=True)
    found: list[tuple[np.ndarray, np.ndarray]] = []
    job.run(lambda _: found.append(approximate(job.load(job.x), job.load(job.y))), [Run(slice(0, 1))])
    distances, path = found[0]
    job.refuse_overflow(distances)
    with job.on_input_gpu():
        return Alignment(float(distances[0]), move(path.astype(np.int64), job.result_xp))


def approximate_pdist(X: Any, *, radius: int = 1, method: str = "fastdtw", **options: Any) -> np.ndarray:
    """The distances of `fastdtw(X[i], X[j])` for i < j, in the order of `pdist`."""
    job, approximate = _approximation(X, None, radius, method, options, single=False)
    batch, length, (rows, columns) = job.load(job.x), job.x.longest, np.triu_indices(len(job.x), 1)
    distances = np.empty(len(rows), job.dtype)

    def work(run: Run) -> None:
        distances[run.span] = approximate(batch.take(rows[run.span]), batch.take(columns[run.span]))[0]
        job.refuse_overflow(distances[run.span], lambda: rows[run.span], lambda: columns[run.span])

    share_of_table = job.work / job.pairs / work_of(job.spec, length, length, paired=True)
    job.run(work, split_list(job.engine, job.spec, len(rows), length, length, weight=share_of_table), len(rows))
    return distances


def _approximation(
    X: Any, Y: Any, radius: int, method: str, options: dict[str, Any], *, single: bool
) -> tuple[Job, Callable[[Batch, Batch], tuple[np.ndarray, np.ndarray]]]:
    """The job, and the function that gives the distances of some of its pairs, with the last one's path."""
    radius, method = min(whole_number("radius", radius, least=0), MAX_LENGTH), one_of("method", method, APPROXIMATIONS)
    if "dist" in options:
        raise TypeError("fastdtw has no option 'dist'. Name the cost instead, such as cost='euclidean'.")
    if options:
        own = [name for name in lookup("dtw").defaults if name not in PATTERN_OPTIONS]
        check_option_names("fastdtw", options, ("radius", "method", *own, *RUNNING_OPTIONS))
    if options.get("device") not in (None, "auto", "cpu"):
        raise ValueError(
            f"FastDTW runs only on the CPU, not on device={options['device']!r}; exact alignment runs on a GPU"
        )
    job = checked_job(X, Y, "dtw", options | {"device": "cpu"}, single=single, paired=single)
    cells = (job.x.longest + job.y.longest) * (4 * min(radius, job.x.longest) + _OVERHEAD_CELLS)
    job.work = float(job.pairs * cells * job.spec.rule.operations)
    return job, partial(job.engine.approximate_paths, job.table_spec, method=method, radius=radius)
