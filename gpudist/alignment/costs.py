"""Alignment from matrices of costs that the caller has computed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gpudist.alignment.exact import Alignment, Alignments, PathCollector
from gpudist.core import ieee, intake
from gpudist.core.annotations import CollectionLike, SeriesLike
from gpudist.core.arrays import Array, device_of, move, on_gpu, to_host
from gpudist.core.collection import Collection
from gpudist.core.limits import MAX_LENGTH
from gpudist.core.values import RANGES, check_costs, working_dtype
from gpudist.engines.base import Paths, TableSpec
from gpudist.measures import checked_options
from gpudist.measures.options import PATTERN_OPTIONS, SHARED_OPTIONS
from gpudist.measures.registry import OF_COST_MATRICES
from gpudist.rules.pattern_rule import rule_of_costs
from gpudist.rules.patterns import Pattern
from gpudist.runtime.checking import check_option_names, checked_input, job_for
from gpudist.runtime.job import Job
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import takes_tensors
from gpudist.runtime.tiles import Run, shared_out, split_by_shares

_OF_SERIES = ("cost", "root", "channels_first")
_OPTIONS = (*PATTERN_OPTIONS, *(name for name in SHARED_OPTIONS if name not in _OF_SERIES))


@takes_tensors
@takes_options(OF_COST_MATRICES, without=_OF_SERIES)
def align_costs(C: SeriesLike | CollectionLike, **options: Any) -> Alignment | Alignments:
    """The path through a matrix of costs whose sum is least, and that sum, with no root.

    Parameters:
        C: an (n, m) matrix, in which C[i, j] is the cost of pairing x[i] with y[j]. A cost may be negative, and
            infinity forbids its cell. A batch, (batch, n, m) or a list of matrices of any shapes, gives `Alignments`.

    >>> distance, path = align_costs([[1, 0, 4], [2, 2, -1]])
    >>> distance, path.tolist()
    (0.0, [[0, 0], [0, 1], [1, 2]])
    """
    matrices = Matrices.of("C", C)
    job = costs_job("align_costs", matrices, options)
    with job.on_input_gpu():
        collector = PathCollector(job)

    def work(run: Run) -> None:
        found = job.engine.cost_paths(job.table_spec, matrices.shapes[run.span], matrices.load(job, run.span))
        if job.engine.stopping:
            return
        for index in np.flatnonzero(~np.isfinite(to_host(found.distances)))[:1] + run.span.start:
            (n, m), matrix = matrices.shapes[index], matrices.describe(index)
            raise ValueError(
                f"there is no path through {matrix} ({n:,} by {m:,}): each that the steps, ends and window allow "
                f"has an infinite cost, or a sum too large for {job.dtype}"
            )
        with job.on_input_gpu():
            collector.add(run.span.start, Paths(*(move(part, job.result_xp) for part in found)))

    with job.engine.running():
        job.run(work, _runs(job, matrices.costs.lengths))
    with job.on_input_gpu():
        found: Alignments = Alignments(*collector.paths())
    return found[0] if matrices.costs.single else found


class Matrices(NamedTuple):
    costs: Collection  # each matrix row by row, as one series
    shapes: np.ndarray

    @classmethod
    def of(cls, name: str, data: Any) -> Matrices:
        """From one matrix or from a batch."""
        if intake.holds_series_apart(data):
            data = intake.series_apart(data)
        axes = axes_of(data)
        if axes not in (2, 3):
            raise ValueError(f"{name} must be an (n, m) matrix of costs or a batch of them, not {axes}-dimensional")
        costs, shapes = (intake.cost_matrices if axes == 3 else intake.one_matrix)(name, data)
        if shapes.max() > MAX_LENGTH:
            raise ValueError(f"a side of {name} has {shapes.max():,} points, and the limit is {MAX_LENGTH:,}")
        return cls(costs, shapes)

    def describe(self, index: int) -> str:
        return self.costs.name if self.costs.single else f"matrix {index} of {self.costs.name}"

    def load(self, job: Job, span: slice) -> Array:
        """Some of them as a flat array in the engine's memory."""
        return ieee.cast(move(self.costs.part(span).values, job.engine.xp), job.dtype).reshape(-1)


def axes_of(data: Any) -> int:
    """Lists are judged by their first items, since the matrices of a batch may differ in shape."""
    if isinstance(data, list | tuple):
        return 1 + (axes_of(data[0]) if data else 0)
    return data.ndim if on_gpu(data) else np.ndim(data)


def costs_job(call: str, matrices: Matrices, options: dict[str, Any]) -> Job:
    """Its series are zeros, which give the tables their shapes."""
    check_option_names(call, options, _OPTIONS)
    costs, shapes = matrices
    dtype = working_dtype(options.get("dtype"), costs)
    x, y = (Collection.of_lengths(costs.name, np.zeros((lengths.sum(), 1), dtype), lengths) for lengths in shapes.T)
    checked = checked_input(x, y, "dtw", options, paired=True)
    given: dict[str, Any] = dict(checked_options("dtw", {name: options.get(name) for name in PATTERN_OPTIONS}))
    pattern = Pattern.of(*(given.get(name, checked.settings.measure.defaults[name]) for name in PATTERN_OPTIONS))
    with device_of(costs.values):
        least = check_costs(costs, shapes, dtype)
    # A sum that overflows upwards only forbids its cell, but minus infinity would win, or make a NaN.
    if -least * pattern.largest_weight * (x.longest + y.longest) > RANGES[dtype].largest:
        raise OverflowError(f"costs as low as {least:.3g} overflow {dtype} along a path; {RANGES[dtype].cure}")
    spec = TableSpec(*rule_of_costs(pattern, dtype), checked.spec.window)
    checked = replace(checked, spec=spec, resident=costs.values if on_gpu(costs.values) else None)
    return job_for(checked, paired=True, other_values=costs.values.size)


def _runs(job: Job, cells: np.ndarray) -> Iterator[Run]:
    """Each has about as many cells as fit the engine's budget, or one matrix."""
    budget = shared_out(job.engine, job.engine.budget(job.spec), job.work)
    return split_by_shares(cells / min(budget.most_values, budget.most_work / job.spec.rule.operations))
