"""The whole accumulated table of one pair."""

from __future__ import annotations

from typing import Any

import numpy as np

from gpudist.alignment.costs import Matrices, axes_of, costs_job
from gpudist.alignment.exact import refuse_pathless
from gpudist.core.annotations import Floats, SeriesLike
from gpudist.core.arrays import Array, move, to_host
from gpudist.engines.per_channel import channels_apart
from gpudist.measures.registry import OF_COST_MATRICES, WITH_PATHS
from gpudist.rules.steps import CLOSED
from gpudist.runtime.checking import checked_job
from gpudist.runtime.job import Job
from gpudist.runtime.output import gigabytes, refuse_beyond_memory
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import takes_tensors
from gpudist.runtime.tiles import Run

_CURE = "align gives the path in far less memory."


@takes_tensors
@takes_options(WITH_PATHS)
def table(x: SeriesLike, y: SeriesLike | None = None, metric: str = "dtw", **options: Any) -> Floats:
    """The (n, m) accumulated table, before any root or division. Cells that no path reaches are infinite.

    Parameters:
        y: another series. Without it, x is an (n, m) matrix of costs, as for `align_costs`.

    >>> table([0, 2, 4], [0, 4])
    array([[ 0., 16.],
           [ 4.,  4.],
           [20.,  4.]])
    """
    if options.get("device") in (None, "auto"):  # every engine leaves tables to the CPU
        options["device"] = "cpu"
    if y is None:
        return _of_costs(x, metric, options)
    job = checked_job(x, y, metric, options, single=True, paired=True)
    refuse_pathless(job, metric)
    record = job.traced.recurrence
    _refuse_beyond_memory(job, 2 * job.x.channels if record.per_channel else 1 + record.drops_ends)
    with job.engine.running():
        sides = channels_apart(job.table_spec, job.load(job.x), job.load(job.y))
        tables = [_filled(job, rows.values, columns.values) for rows, columns in sides]
    with job.on_input_gpu():
        found = job.result_xp.stack(tables, axis=2) if record.per_channel else tables[0]
        return _with_ends(job, found) if record.drops_ends else found


def _of_costs(data: Any, metric: str, options: dict[str, Any]) -> Array:
    if metric not in OF_COST_MATRICES or axes_of(data) != 2:
        raise ValueError("table takes two series, or under dtw one (n, m) matrix of costs")
    matrices = Matrices.of("x", data)
    job = costs_job("the table of a matrix of costs", matrices, options)
    _refuse_beyond_memory(job, 1)
    with job.engine.running():
        costs = matrices.load(job, slice(0, 1)).reshape(job.x.longest, job.y.longest)
        return _filled(job, costs, costs[0, :, None])


def _refuse_beyond_memory(job: Job, tables: int) -> None:
    refuse_beyond_memory(size := tables * job.x.longest * job.y.longest * job.dtype.itemsize, _CURE)
    if job.resident is not None and size > job.resident.device.mem_info[1]:
        raise MemoryError(f"the result needs {gigabytes(size)}, more than the GPU has. {_CURE}")


def _filled(job: Job, x: Array, y: Array) -> Array:
    found, ends = [], job.table_spec.rule.ends
    job.run(lambda run: found.append(job.engine.table(job.table_spec, x, y)), [Run(slice(0, 1))])
    if job.may_overflow:
        of_x, of_y = ends.end if ends else CLOSED
        last_cells = np.append(to_host(found[0][-1 - of_x :, -1]), to_host(found[0][-1, -1 - of_y :]))
        job.refuse_overflow(job.engine.xp.asarray(last_cells.min(keepdims=True)))
    with job.on_input_gpu():
        return move(found[0], job.result_xp)


def _with_ends(job: Job, inner: Array) -> Array:
    """With rows and columns for the first and last points, which a path pairs at no cost."""
    whole = job.result_xp.full((job.x.longest, job.y.longest), np.inf, job.dtype)
    whole[0, 0], whole[1:-1, 1:-1], whole[-1, -1] = 0, inner, inner[-1, -1]
    return whole
