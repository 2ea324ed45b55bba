"""Gradients of distances, in the two series or in a matrix of costs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, Generic, NamedTuple

import numpy as np

from gpudist.core import ieee, intake
from gpudist.core.annotations import CollectionLike, FloatArray
from gpudist.core.arrays import Array, device_of, move, on_gpu, to_host
from gpudist.core.collection import Collection
from gpudist.core.values import RANGES, check_costs, working_dtype
from gpudist.engines.base import Batch, Gradients, GradientSpec
from gpudist.measures import checked_options, lookup
from gpudist.measures.derivatives import gradient_rule, through_directions
from gpudist.measures.options import PATTERN_OPTIONS
from gpudist.measures.registry import WITH_GRADIENTS
from gpudist.runtime.checking import checked_input, checked_job, job_for
from gpudist.runtime.job import Job
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import takes_tensors
from gpudist.runtime.tiles import Run, shared_out, split_by_shares

_OPTIONS_OF_SERIES = ("cost", "root", "channels_first")
_KERNELS = 10  # on a GPU, the way back and the copies around it take as long to compile as so many small kernels
_CELLS_PER_KEPT_VALUE = 8  # in an engine's checkpoints, at the least
_VALUES_PER_POINT = 6  # of an engine's state, besides the features and their gradients


class Gradient(NamedTuple, Generic[FloatArray]):
    """What `gradient` gives. `x` and `y` are arrays where arrays were given, and otherwise lists of arrays."""

    distances: FloatArray
    x: FloatArray
    y: FloatArray  # None for matrices of costs


@takes_tensors
@takes_options(WITH_GRADIENTS, without=PATTERN_OPTIONS)
def gradient(X: CollectionLike, Y: CollectionLike | None = None, metric: str = "soft_dtw", **options: Any) -> Gradient:
    """The distance of X[i] to Y[i] for each i, and its gradients in X[i] and in Y[i], which are shaped like them.

    Parameters:
        Y: a collection of as many series. Without it, X is a batch of matrices of costs, (batch, n, m) or a list, and
            `.x` is the gradient in those costs: the chance that a path visits each cell.
        metric: one of the metrics below.

    >>> found = gradient([[0, 1, 2]], [[0, 2, 2, 1]])
    >>> found.distances.round(4), found.x[0].round(4)
    (array([0.3177]), array([-0.0866, -1.3864,  2.0136]))
    >>> gradient([[[0, 5], [2, 1], [9, 0]]], metric="dtw").x[0].tolist()
    [[1.0, 0.0], [0.0, 1.0], [0.0, 1.0]]
    """
    if isinstance(Y, str):
        raise TypeError(f"Y must be a collection of series, not text. Did you mean gradient(C, metric={Y!r})?")
    if lookup(metric).name not in WITH_GRADIENTS:
        raise ValueError(f"{metric} has no gradient here; choose from {', '.join(WITH_GRADIENTS)}")
    for name in PATTERN_OPTIONS:
        if options.get(name) is not None:
            raise TypeError(f"gradient has no option {name!r}: it takes the usual three steps, from corner to corner")
    if Y is not None:
        return _in_series(X, Y, metric, options)
    costs, shapes = intake.cost_matrices("X", X)
    distances, visits = in_costs(costs, shapes, metric, options)
    if intake.holds_series_apart(X):
        matrices: Any = [visits.series(k).reshape(shape) for k, shape in enumerate(shapes.tolist())]
    else:
        matrices = visits.values.reshape(len(shapes), *shapes[0].tolist())
    return Gradient(distances, matrices, None)  # type: ignore[arg-type]


def _in_series(X: Any, Y: Any, metric: str, options: dict[str, Any]) -> Gradient:
    job = checked_job(X, Y, metric, options, paired=True, small_kernels=_KERNELS)
    spec, shapes = _spec(job, reads_costs=False), np.stack([job.x.lengths, job.y.lengths], axis=1)

    def compute(span: slice) -> Gradients:
        parts = job.x.part(span), job.y.part(span)
        batches = [job.load(part) for part in parts]
        distances, *found = job.engine.gradients(spec, shapes[span], *batches)
        if job.traced.embed:
            frames = (ieee.cast(move(part.values, job.engine.xp), job.dtype) for part in parts)
            found = list(map(through_directions, frames, (batch.values for batch in batches), found))
        return Gradients(distances, *found)

    distances, x, y = _collected(job, shapes, (job.x, job.y), compute)
    channels_first = bool(options.get("channels_first"))
    with job.on_input_gpu():
        return Gradient(distances, _shaped(x, job.x, X, channels_first), _shaped(y, job.y, Y, channels_first))


def in_costs(costs: Collection, shapes: np.ndarray, metric: str, options: dict[str, Any]) -> tuple[Array, Collection]:
    """The distances of what `intake.cost_matrices` gives, and their gradients, laid out like the costs."""
    for name in _OPTIONS_OF_SERIES:
        if options.get(name) is not None:
            raise TypeError(f"{name} applies to series, but without Y, X is read as matrices of costs")
    # Series of zeros give the job the shapes of the tables.
    dtype = working_dtype(options.get("dtype"), costs)
    zeros = (Collection.of_lengths("X", np.zeros((lengths.sum(), 1), dtype), lengths) for lengths in shapes.T)
    checked = checked_input(next(zeros), next(zeros), metric, options, paired=True)
    if checked.traced.record.divergence:
        raise ValueError(f"{metric} compares each series with itself too, so it needs the series: pass X and Y")
    if not costs.skips_checks:
        with device_of(costs.values):
            check_costs(costs, shapes, dtype)
    resident = costs.values if on_gpu(costs.values) else None
    job = job_for(replace(checked, resident=resident, may_overflow=False), paired=True, small_kernels=_KERNELS)
    spec, xp = _spec(job, reads_costs=True), job.engine.xp

    def compute(span: slice) -> Gradients:
        part = costs.part(span)
        batch = Batch(ieee.cast(move(part.values, xp), dtype), xp.asarray(part.offsets[:-1]), None, 0, 0)
        return job.engine.gradients(spec, shapes[span], batch, batch)

    distances, visits = _collected(job, shapes, (costs,), compute)
    if not costs.skips_checks:
        _refuse_overflow(to_host(distances), costs, shapes, dtype, checked.traced.record.gain)
    return distances, replace(costs, values=visits)


def _refuse_overflow(
    distances: np.ndarray, costs: Collection, shapes: np.ndarray, dtype: np.dtype, gain: float
) -> None:
    """Infinity is right only where infinite costs bar every path, and the others are too small to add up to it."""
    for k in np.flatnonzero(~np.isfinite(distances)).tolist():
        sizes = abs(to_host(costs.series(k)))
        most = float(sizes[sizes < np.inf].max(initial=0)) * int(shapes[k].sum()) * gain
        if not (distances[k] == sizes.max() == np.inf and most < RANGES[dtype].largest):
            raise OverflowError(f"the distance of matrix {k} of X overflows {dtype}; {RANGES[dtype].cure}")


def _spec(job: Job, *, reads_costs: bool) -> GradientSpec:
    own = {name: value for name, value in job.options.items() if name in lookup(job.metric).defaults}
    rule, parameters = gradient_rule(
        job.metric, job.traced.space, checked_options(job.metric, own), reads_costs=reads_costs
    )
    return GradientSpec(rule, parameters, job.spec.window)


def _collected(
    job: Job, shapes: np.ndarray, inputs: tuple[Collection, ...], compute: Callable[[slice], Gradients]
) -> list[Array]:
    """The distances, and for each input its gradient, laid out like its values."""
    values = np.sum([series.lengths * series.channels for series in inputs], axis=0)
    runs, xp = list(_runs(job, shapes, values)), job.result_xp
    with job.on_input_gpu():
        sizes = [(len(shapes),), *(series.values.shape for series in inputs)]
        results = [xp.empty(size, job.dtype) for size in sizes] if runs[1:] else []

    def work(run: Run) -> None:
        found, (start, stop) = compute(run.span), (run.span.start, run.span.stop)
        if job.engine.stopping:
            return
        job.refuse_overflow(found.distances, *[lambda: np.arange(start, stop)] * 2)
        parts = [move(part, xp) for part in found[: len(sizes)]]
        if len(runs) == 1:
            results.extend(parts)
            return
        places = [run.span, *(slice(int(series.offsets[start]), int(series.offsets[stop])) for series in inputs)]
        for result, place, part in zip(results, places, parts, strict=True):
            result[place] = part

    with job.engine.running():
        job.run(work, runs)
    return results


def _runs(job: Job, shapes: np.ndarray, values: np.ndarray) -> Iterator[Run]:
    """Runs that fit the engine's budget. Engines cut tables into equal blocks, so pairs need no sorting."""
    budget, window = shared_out(job.engine, job.engine.budget(job.spec), job.work), job.spec.window
    distinct = shapes if job.x.ragged or job.y.ragged else shapes[:1]
    cells = np.array([window.cells(n, m) for n, m in distinct.tolist()], float)
    memory = values + _VALUES_PER_POINT * shapes.sum(axis=1) + cells / _CELLS_PER_KEPT_VALUE
    return split_by_shares(np.maximum(memory / budget.most_values, cells * job.spec.rule.operations / budget.most_work))


def _shaped(values: Array, series: Collection, given: Any, channels_first: bool) -> Any:
    """(points, channels), in the form that the caller gave the series in."""
    if isinstance(given, Collection):
        return replace(series, values=values)
    if not intake.holds_series_apart(given):
        array = values.reshape(len(series), series.longest, series.channels)
        return array[:, :, 0] if _axes(given) == 2 else array.transpose(0, 2, 1) if channels_first else array
    parts = (values[start:stop] for start, stop in pairwise(series.offsets.tolist()))
    items = zip(parts, intake.series_apart(given), strict=True)
    return [part[:, 0] if _axes(item) == 1 else part.T if channels_first else part for part, item in items]


def _axes(data: Any) -> int:
    return len(data.shape) if hasattr(data, "shape") else np.ndim(data)
