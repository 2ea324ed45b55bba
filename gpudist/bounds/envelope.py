"""Envelopes, and the lower bound from them that every monotone measure has."""

from functools import lru_cache

import numpy as np

from gpudist.core import spans
from gpudist.core.arrays import Array, module_of
from gpudist.core.window import LOCKSTEP, Window
from gpudist.engines.base import Batch, Engine, TableSpec
from gpudist.engines.searching import Spans
from gpudist.measures import Traced
from gpudist.rules import on_arrays
from gpudist.rules.terms import Point, Term, as_term, maximum, minimum
from gpudist.rules.tracer import trace_lockstep


def envelope(engine: Engine, series: Array, spans: Spans) -> tuple[Array, Array]:
    """The least and the greatest value in each span, of series as (count, time, features) in the engine's memory."""
    count, _, width = series.shape
    both = engine.search_kernels().ranges(batch_of(series), width, spans).values.reshape(count, -1, 2 * width)
    return both[:, :, :width], both[:, :, width:]


def padded(batch: Batch) -> Array:
    """A batch as (count, longest, features). A short series repeats its last point, which widens no envelope."""
    xp = module_of(batch.values)
    steps = xp.arange(batch.longest)
    if batch.ragged:
        steps = xp.minimum(steps, batch.lengths[:, None] - 1)
    return batch.values.take(batch.starts[:, None] + steps, axis=0)


def batch_of(series: Array) -> Batch:
    """A batch from an array of (count, time, features)."""
    xp, (count, length, features) = module_of(series), series.shape
    values = xp.ascontiguousarray(series).reshape(count * length, features)
    return Batch(values, xp.arange(count, dtype=np.int64) * length, xp.full(count, length, np.int32), length, length)


def beginnings(batch: Batch, length: int) -> Batch:
    """The first points of each series. None may be shorter."""
    if batch.longest == length:
        return batch
    lengths = module_of(batch.lengths).full(batch.size, length, np.int32)
    return batch._replace(lengths=lengths, shortest=length, longest=length)


def has_envelope_bound(traced: Traced) -> bool:
    if not traced.is_monotone:
        return False
    recurrence = traced.recurrence
    # The envelope bounds the cost between two points, so the cell must read the points through that cost alone.
    through_cost = recurrence.cost.by_channel and not recurrence.extras
    return recurrence.symmetric and through_cost and traced.rule.fold is None


def envelope_bounds(engine: Engine, traced: Traced, window: Window, queries: Batch, candidates: Batch) -> Array:
    """A lower bound on every pair's result: LB_Keogh for DTW, and its like for the other measures.

    Every path steps into each point of the candidate once, diagonally or by a gap. The bound takes those steps with
    the measure's own cell rule, against the nearest point of the query's envelope. Rounding keeps order, so it never
    exceeds the result *as computed*, and needs no margin. Ragged candidates are cut to the shortest.
    """
    xp, rows = engine.xp, candidates.shortest
    reaches = reach(window, rows, candidates.longest, queries.shortest, queries.longest)
    envelopes = engine.search_kernels().ranges(queries, traced.width, reaches)
    bounds = engine.cross(bound_spec(traced), envelopes, beginnings(candidates, rows))
    if not finish_reads_lengths(traced):
        return bounds
    n, m = candidates.lengths.astype(bounds.dtype)[None, :], queries.lengths.astype(bounds.dtype)[:, None]
    return on_arrays.evaluate(traced.rule.finish, xp, traced.parameters, value=bounds, n=n, m=m)


def finish_reads_lengths(traced: Traced) -> bool:
    return traced.rule.finish.reads("n") or traced.rule.finish.reads("m")


@lru_cache(maxsize=64)
def bound_spec(traced: Traced) -> TableSpec:
    recurrence, width = traced.recurrence, traced.width

    def step(box: Point, features: Point, so_far: Term) -> Term:
        point = traced.point(features)
        nearest = traced.point(Point([minimum(maximum(point[k], box[k]), box[width + k]) for k in range(width)]))
        return recurrence.cell(point, nearest, so_far, so_far, as_term(np.inf))

    def finish(value: Term) -> Term:
        return value if finish_reads_lengths(traced) else recurrence.finish(value, value, value)

    shape = (2 * width, traced.rule.y_features, traced.parameters.dtype)
    return TableSpec(*trace_lockstep(step, *shape, finish=finish, fuse=not recurrence.counts), LOCKSTEP)


@lru_cache(maxsize=64)
def reach(window: Window, rows: int, most_rows: int, least_columns: int, columns: int) -> Spans:
    """The columns that each of the first `rows` rows can touch, in any table with sides in these ranges."""
    if window.kind == spans.ITAKURA and (rows, least_columns) == (most_rows, columns):
        return Spans(*np.array([spans.itakura_span(*window[1:], rows, columns, i) for i in range(rows)]).T.copy())
    longest = max(most_rows, columns)
    radius = window.diagonals(longest, longest)[1]
    first = np.arange(rows) - radius - max(0, most_rows - least_columns)
    last = np.arange(rows) + radius + max(0, columns - rows)
    return Spans(first.clip(0, columns - 1), last.clip(0, columns - 1))
