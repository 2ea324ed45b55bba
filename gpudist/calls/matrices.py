"""Distances of one pair, of matched pairs, and of all pairs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gpudist.calls.job import Job, refuse_metric_as_y
from gpudist.calls.output import Output
from gpudist.calls.tiles import PairedPlan, Plan, Run, Tile
from gpudist.core.arrays import Array

_ONE_PAIR = Run(slice(0, 1))

TileValues = Callable[[Job, Plan, Tile], Array]


def distance(x: Any, y: Any, metric: str = "dtw", **options: Any) -> float:
    """The distance between two series, each (time,) or (time, channels).

    >>> distance([0, 2, 4], [1, 5, 7], root=False)
    12.0
    """
    job = Job(x, y, metric, options, single=True, paired=True)
    results: list[Array] = []
    with job.engine.running():
        job.run(lambda _: results.append(job.engine.paired(job.table, job.load(job.x), job.load(job.y))), [_ONE_PAIR])
        job.refuse_overflow(results[0], lambda: np.zeros(1, int), lambda: np.zeros(1, int))
        return float(results[0][0])


def paired(X: Any, Y: Any, metric: str = "dtw", **options: Any) -> Array:
    """The distance of X[i] to Y[i] for each i, as an (n,) array.

    >>> paired([[0, 0], [1, 2, 3]], [[3, 4], [1, 3]])
    array([5., 1.])
    """
    refuse_metric_as_y("pdist", Y)
    job = Job(X, Y, metric, options, paired=True)
    output, plan = Output(job, (len(job.x),)), PairedPlan(job)

    def work(run: Run) -> None:
        x, y = (job.load(side.series.part(run.span)) for side in (plan.x, plan.y))
        results = job.engine.paired(job.table, x, y)
        job.refuse_overflow(results, lambda: plan.x.indices(run.span), lambda: plan.y.indices(run.span))
        output.deliver(results, lambda values: output.array.__setitem__(plan.x.where(run.span), values))

    with job.engine.running():
        job.run(work, plan.runs())
    return output.array


def cdist(X: Any, Y: Any = None, metric: str = "dtw", *, out: Any = None, **options: Any) -> Array:
    """The distance of every series in X to every series in Y, as an (n, m) array.

    Without Y, it is X against itself, for half the work. `out` is an array to fill and return.

    >>> cdist([[0, 0], [3, 4]])
    array([[0., 5.],
           [5., 0.]])
    """
    refuse_metric_as_y("cdist", Y)
    return fill_matrix(Job(X, Y, metric, options), compute, out)


def fill_matrix(job: Job, values_of: TileValues, out: Any = None) -> Array:
    output, plan = Output(job, (len(job.x), len(job.y)), out), Plan(job)

    def write(tile: Tile, values: Array) -> None:
        rows, columns = plan.x.where(tile.rows), plan.y.where(tile.columns)
        _put(output, rows, columns, values)
        if tile.mirrored:
            _put(output, columns, rows, values.T)

    return _fill(job, plan, output, values_of, write)


def pdist(X: Any, metric: str = "dtw", *, out: Any = None, **options: Any) -> Array:
    """The distances of the pairs i < j in SciPy's condensed form: (0, 1), (0, 2), ..., (1, 2), ...

    >>> pdist([[0, 0, 0], [1, 2, 3], [5, 5, 5]], root=False)
    array([14., 75., 29.])
    """
    if not isinstance(metric, str) and hasattr(metric, "__len__"):
        raise TypeError("pdist takes one collection and a metric's name. For two collections, use cdist(X, Y).")
    job = Job(X, None, metric, options)
    if not job.halved:
        raise ValueError(f"pdist needs a symmetric measure, and {metric} is directed. cdist(X) gives both triangles.")
    count = len(job.x)
    output, plan = Output(job, (count * (count - 1) // 2,), out), Plan(job)

    def write(tile: Tile, values: Array) -> None:
        xp = output.xp
        i, j = xp.asarray(plan.x.indices(tile.rows))[:, None], xp.asarray(plan.y.indices(tile.columns))[None, :]
        if not tile.mirrored:  # on the diagonal, where each pair comes twice
            rows, columns = xp.nonzero(i < j)
            i, j, values = i[rows, 0], j[0, columns], values[rows, columns]
        elif plan.x.order is not None:
            i, j = xp.minimum(i, j), xp.maximum(i, j)
        output.array[condensed_position(count, i, j)] = values

    return _fill(job, plan, output, compute, write)


def condensed_position(count: int, i: Array, j: Array) -> Array:
    """Where pdist puts the pair i < j."""
    return i * (2 * count - i - 3) // 2 - 1 + j


def compute(job: Job, plan: Plan, tile: Tile) -> Array:
    x, y = job.load(plan.x.series.part(tile.rows)), job.load(plan.y.series.part(tile.columns))
    results = job.engine.cross(job.table, x, y)
    job.refuse_overflow(results, lambda: plan.x.indices(tile.rows), lambda: plan.y.indices(tile.columns))
    return results


def _fill(job: Job, plan: Plan, output: Output, values_of: TileValues, write: Callable[[Tile, Array], None]) -> Array:
    def work(tile: Tile) -> None:
        output.deliver(values_of(job, plan, tile), lambda values: write(tile, values))

    with job.engine.running():
        job.run(work, plan.tiles())
    return output.array


def _put(output: Output, rows: slice | np.ndarray, columns: slice | np.ndarray, values: Array) -> None:
    if isinstance(rows, slice) or isinstance(columns, slice):
        output.array[rows, columns] = values
    else:
        output.array[rows[:, None], columns] = values
