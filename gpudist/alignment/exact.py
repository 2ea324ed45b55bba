"""Exact paths."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from operator import index
from typing import Any, Generic, NamedTuple

import numpy as np

from gpudist.core import ieee
from gpudist.core.annotations import CollectionLike, FloatArray, IntegerArray, SeriesLike
from gpudist.core.arrays import Array, device_of, module_of, move, to_host
from gpudist.engines.base import Paths, TableSpec
from gpudist.engines.per_channel import channels_apart
from gpudist.measures.registry import WITH_PATHS
from gpudist.runtime.checking import checked_job, refuse_metric_as_y
from gpudist.runtime.job import Job
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import takes_tensors
from gpudist.runtime.tiles import PairedTiling, Run

_KERNELS = 6  # the time that a GPU takes to compile for it, in small kernels


class Alignment(NamedTuple, Generic[IntegerArray]):
    """`path` is (steps, 2), int64: an index into x and an index into y, or -1 for the partner of a skipped point.

    Where each channel has a path of its own, as under msm, a third column holds the channel.
    """

    distance: float
    path: IntegerArray


@dataclass(frozen=True, eq=False)
class Alignments(Generic[FloatArray, IntegerArray]):
    """The alignments of many pairs. Index it for one of them; path k is cells[offsets[k] : offsets[k + 1]]."""

    distances: FloatArray
    cells: IntegerArray
    offsets: IntegerArray

    def __len__(self) -> int:
        return len(self.distances)

    def __getitem__(self, pair: int) -> Alignment[IntegerArray]:
        if not -len(self) <= index(pair) < len(self):
            raise IndexError(f"there is no pair {pair} among {len(self)}")
        pair %= len(self)
        with device_of(self.cells):
            path = self.cells[int(self.offsets[pair]) : int(self.offsets[pair + 1])]
            return Alignment(float(self.distances[pair]), path)

    def __iter__(self) -> Iterator[Alignment[IntegerArray]]:
        return (self[pair] for pair in range(len(self)))


@takes_tensors
@takes_options(WITH_PATHS)
def align(x: SeriesLike, y: SeriesLike, metric: str = "dtw", **options: Any) -> Alignment:
    """The distance between two series and the best path, exactly, in memory close to linear.

    >>> distance, path = align([0, 2, 4], [0, 4], root=False)
    >>> distance, path.tolist()
    (4.0, [[0, 0], [1, 0], [2, 1]])
    >>> align([9, 1, 2], [1, 2], "edr", epsilon=0.5).path.tolist()
    [[0, -1], [1, 0], [2, 1]]
    """
    return _alignments(checked_job(x, y, metric, options, single=True, paired=True), metric)[0]


@takes_tensors
@takes_options(WITH_PATHS)
def align_paired(X: CollectionLike, Y: CollectionLike, metric: str = "dtw", **options: Any) -> Alignments:
    """`align` of X[i] with Y[i] for each i.

    Parameters:
        Y: a collection of as many series.

    >>> found = align_paired([[0, 1], [5]], [[0, 1], [5, 7]])
    >>> found.distances, found[1].path.tolist()
    (array([0., 2.]), [[0, 0], [0, 1]])
    """
    refuse_metric_as_y("pdist", Y)
    return _alignments(checked_job(X, Y, metric, options, paired=True, small_kernels=_KERNELS), metric)


def _alignments(job: Job, metric: str) -> Alignments:
    refuse_pathless(job, metric)
    tiling, record = PairedTiling(job), job.traced.recurrence
    with job.on_input_gpu():
        collectors = [PathCollector(job) for _ in range(job.x.channels if record.per_channel else 1)]

    def work(run: Run) -> None:
        x, y = (job.load(side.series.part(run.span)) for side in (tiling.x, tiling.y))
        for collector, pairs in zip(collectors, channels_apart(job.table_spec, x, y), strict=True):
            found = job.engine.paths(job.table_spec, *pairs)
            if job.engine.stopping:
                return
            job.refuse_overflow(found.distances, lambda: tiling.x.indices(run.span), lambda: tiling.y.indices(run.span))
            _refuse_unreachable(job, found.distances, lambda: tiling.x.indices(run.span))
            with job.on_input_gpu():
                collector.add(run.span.start, Paths(*(move(part, job.result_xp) for part in found)))

    with job.engine.running():
        job.run(work, tiling.runs())
    with job.on_input_gpu():
        paths = _by_channel(job, collectors) if record.per_channel else collectors[0].paths()
        if tiling.x.order is not None:
            paths = _in_order(paths, job.result_xp.asarray(np.argsort(tiling.x.order)))
        if record.per_channel and job.may_overflow:  # the sum may, where no channel does
            job.refuse_overflow(move(paths.distances, job.engine.xp), *[partial(np.arange, len(job.x))] * 2)
        return Alignments(*(_with_ends(paths) if record.drops_ends else paths))


class PathCollector:
    """Copies each run's paths to the result as soon as the runs before it are there. Any thread may add one.

    Writing short paths takes as long as finding them, so this is done by the workers, while a run is in their cache.
    """

    def __init__(self, job: Job) -> None:
        xp, most_cells = job.result_xp, len(job.x.values) + len(job.y.values)
        self._all = Paths(
            xp.empty(len(job.x), job.dtype), xp.empty((most_cells, 2), np.int64), xp.zeros(len(job.x) + 1, np.int64)
        )
        self._early: dict[int, Paths] = {}
        self._pairs = self._cells = 0  # that have been given their places
        self._lock = threading.Lock()

    def add(self, first_pair: int, run: Paths) -> None:
        placed = []
        with self._lock:
            self._early[first_pair] = run
            while piece := self._early.pop(self._pairs, None):
                placed.append((piece, self._pairs, self._cells))
                self._pairs, self._cells = self._pairs + len(piece.distances), self._cells + len(piece.cells)
        for (distances, cells, offsets), pair, cell in placed:
            self._all.distances[pair : pair + len(distances)] = distances
            self._all.cells[cell : cell + len(cells)] = cells
            self._all.offsets[pair + 1 : pair + len(offsets)] = offsets[1:] + cell

    def paths(self) -> Paths:
        return self._all._replace(cells=self._all.cells[: self._cells])


def refuse_pathless(job: Job, metric: str) -> None:
    if not isinstance(job.spec, TableSpec) or not job.spec.rule.warps:
        raise ValueError(f"{metric} has no path to give; align takes an elastic measure, such as dtw")
    if not job.spec.rule.offers and not job.spec.rule.ends:
        raise ValueError(f"{metric} has no path: its cell is not a minimum over one step from each neighbour")


def _refuse_unreachable(job: Job, distances: Array, pairs: Callable[[], np.ndarray]) -> None:
    """`pairs` gives the caller's index of each distance."""
    if job.table_spec.rule.ends and not (finite := np.isfinite(to_host(distances))).all():
        pair = pairs()[finite.argmin()]
        x, y = (f"{side.describe(pair)} ({side.lengths[pair]:,} points)" for side in (job.x, job.y))
        raise ValueError(f"the steps, ends and window allow no path between {x} and {y}")


def _by_channel(job: Job, collectors: list[PathCollector]) -> Paths:
    """Each pair's paths one after another, with the channel as a third column."""
    xp, pairs, channels = job.result_xp, len(job.x), []
    for channel, (distances, cells, offsets) in enumerate(collector.paths() for collector in collectors):
        numbers = xp.full((len(cells), 1), channel, np.int64)
        channels.append(Paths(distances, xp.concatenate([cells, numbers], axis=1), offsets))
    by_pair = np.arange(pairs * len(channels)).reshape(-1, pairs).T.ravel()
    _, cells, offsets = _in_order(Paths.joined(channels), xp.asarray(by_pair))
    with np.errstate(over="ignore"):
        sums = reduce(ieee.add, (paths.distances for paths in channels))
    return Paths(sums, cells, offsets[:: len(channels)].copy())


def _with_ends(paths: Paths) -> Paths:
    """Paths through the inner points of series, as paths that also pair their first points and their last."""
    xp = module_of(paths.cells)
    offsets, shifts = paths.offsets + 2 * xp.arange(len(paths.offsets)), xp.ones(len(paths.cells), np.int64)
    shifts[paths.offsets[1:-1]] = 3
    cells = xp.zeros((len(paths.cells) + 2 * len(paths.distances), 2), np.int64)
    cells[xp.cumsum(shifts)] = paths.cells + 1
    cells[offsets[1:] - 1] = cells[offsets[1:] - 2] + 1
    return Paths(paths.distances, cells, offsets)


def _in_order(paths: Paths, order: Array) -> Paths:
    xp = module_of(paths.cells)
    steps = xp.diff(paths.offsets)[order]
    offsets = xp.concatenate([paths.offsets[:1], xp.cumsum(steps)])
    # Each cell's source is one past the last one's, except where a new path starts.
    sources, starts = xp.ones(len(paths.cells), np.int64), paths.offsets[order]
    sources[offsets[:-1]] = starts - xp.concatenate([offsets[:1], (starts + steps - 1)[:-1]])
    return Paths(paths.distances[order], paths.cells.take(xp.cumsum(sources), axis=0), offsets)
