"""A collection against centres that move, and the step of Petitjean, Ketterlin and Gançarski's DBA that moves them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gpudist.clustering.exact_sums import WeightedSums
from gpudist.core import ieee, intake
from gpudist.core.arrays import Array, device_of, to_host
from gpudist.core.collection import Collection
from gpudist.engines.base import Batch, work_of
from gpudist.engines.magnitudes import finite_magnitudes
from gpudist.neighbours.cascade import Cascade, Side
from gpudist.neighbours.shortlist import Places
from gpudist.runtime.checking import checked_job
from gpudist.runtime.tiles import Run, shared_out, split_list

Centres = list[np.ndarray]  # each (time, channels), on the host

_LENGTH_TOLERANCE = 4 / 3  # A start within this factor of the typical length is left as it is.
_PATH_COST = 8  # a path and its share of the sums take about as long as this many distances
_VALUES_PER_POINT = 16  # each step of a path needs this many numbers of temporary memory
_PARTS_PER_WORKER = 4  # so that the workers finish together
_FEWEST_PRUNED_CENTRES = 10  # with fewer, the one distance that each series needs leaves little to save
_KERNELS = 20  # the time that a GPU takes to compile for it, in small kernels
_PASSES = 30  # a guess at how often the data is swept, which serves only to choose the device


def laid_out(centre: np.ndarray, channels_first: bool | None) -> np.ndarray:
    return centre[:, 0] if centre.shape[1] == 1 else centre.T if channels_first else centre


def _resampled(series: np.ndarray, length: int) -> np.ndarray:
    """Repeats or drops points, following the straight line from corner to corner of the table.

    Every window holds that line, so a series that is stretched stays at a DTW of 0 from itself.
    """
    return series[(2 * np.arange(length) * (len(series) - 1) + length - 1) // max(1, 2 * (length - 1))]


class Criterion(NamedTuple):
    """What the centres should minimise: the weighted sum of each series' distance to its own, with no root."""

    metric: str
    options: dict[str, Any]
    weights: np.ndarray | None = None  # of the series
    length: int | None = None  # of every centre


class Part(NamedTuple):
    """Some of the series, of similar lengths, in the engine's memory."""

    indices: np.ndarray  # the caller's
    series: Batch

    @property
    def pairs(self) -> int:
        return len(self.indices)


class Averager:
    """A collection, checked and put in the engine's memory once, against centres that keep changing.

    No result depends on the device or on the number of threads.
    """

    def __init__(self, series: Collection, start: Collection | None, count: int, criterion: Criterion) -> None:
        """`count` is the number of centres, and `start` holds them if the caller has chosen them."""
        with device_of(series.values):
            against = replace(series.part(slice(0, 1))) if start is None else start
        if criterion.length:
            with device_of(against.values):
                starts = [_resampled(to_host(against.series(index)), criterion.length) for index in range(len(against))]
            against = intake.many_series("the centres", starts, False)
        repeats = _PASSES * (count + _PATH_COST) // len(against)
        self.job = job = checked_job(
            series, against, criterion.metric, criterion.options, repeats=repeats, small_kernels=_KERNELS
        )
        self.criterion = criterion
        self.weights = np.ones(len(series)) if criterion.weights is None else criterion.weights
        # Whether its steps are DBA's, which leave the centres well short of the best ones for their series.
        self.creeps = job.table_spec.rule.warps and bool(job.table_spec.rule.offers)
        self.progress, job.progress = job.progress, False  # a bar belongs to the whole fit, not to each pass
        with job.on_input_gpu():
            ordered = series.by_length()
            values = ieee.unflushed(series.values)
            bounds = [to_host(bound(values, axis=0)).astype(np.float64) for bound in (np.min, np.max)]
            self._magnitudes = finite_magnitudes(series)
        self.largest = np.abs(bounds).max(axis=0)
        self._median_length = int(np.median(series.lengths))
        self._keeps_lengths = start is not None or criterion.length is not None
        with job.engine.running():
            self._cascade = Cascade(job, job.greatest, prune=count >= _FEWEST_PRUNED_CENTRES)
            spans = [run.span for run in self._runs(ordered.series, count)]
            self._parts = [Part(ordered.indices(span), job.load(ordered.series.part(span))) for span in spans]

    def _runs(self, ordered: Collection, count: int) -> list[Run]:
        """Each series meets `count` centres, or has one path. The longest come first, so that no worker ends late."""
        engine, spec, weight = self.job.engine, self.job.spec, max(count, _PATH_COST)
        longest_centre, budget = max(ordered.longest, self.job.y.longest), engine.budget(spec)
        work = len(ordered) * weight * work_of(spec, self._median_length, longest_centre, paired=True)
        budget = shared_out(engine, budget, work, _PARTS_PER_WORKER)._replace(
            most_pairs=budget.most_pairs // count, most_values=budget.most_values // _VALUES_PER_POINT
        )
        return list(split_list(engine, spec, len(ordered), ordered.lengths, longest_centre, budget, weight))[::-1]

    def members(self, indices: np.ndarray) -> Centres:
        """Some of the series as starts for centres. A short one is stretched to the collection's median length.

        A centre keeps its length, so one of a few points could never follow the shape of its series.
        """
        shortest = self._median_length / _LENGTH_TOLERANCE
        starts = self._on_host(self.job.x, indices)
        if self.criterion.length:
            return [_resampled(start, self.criterion.length) for start in starts]
        return [start if len(start) >= shortest else _resampled(start, self._median_length) for start in starts]

    def shortened(self, starts: Centres) -> Centres:
        """Cuts each start down to the median length of the series nearest to it, or of all series if that is more.

        Starts or a length that the caller gave stay as they are.
        """
        if self._keeps_lengths or max(map(len, starts)) <= _LENGTH_TOLERANCE * self._median_length:
            return starts
        labels, lengths, result = self.nearest(starts)[0], self.job.x.lengths, list(starts)
        for index in np.unique(labels):
            typical = max(self._median_length, int(np.median(lengths[labels == index])))
            if len(starts[index]) > _LENGTH_TOLERANCE * typical:
                result[index] = _resampled(starts[index], typical)
        return result

    def given(self) -> Centres:
        """The starts that the caller chose."""
        return self._on_host(self.job.y, np.arange(len(self.job.y)))

    def _on_host(self, series: Collection, indices: np.ndarray) -> Centres:
        with self.job.on_input_gpu():
            return [to_host(series.series(index)).astype(self.job.dtype) for index in indices]

    def distances(self, centres: Centres) -> np.ndarray:
        """The distance of every series to every centre."""
        matrix = np.empty((len(self.job.x), len(centres)), self.job.dtype)

        def work(part: Part, batch: Batch) -> None:
            matrix[part.indices] = to_host(self._cross(part, batch))

        self._for_each_part(work, centres)
        return matrix

    def nearest(self, centres: Centres) -> tuple[np.ndarray, np.ndarray]:
        """Each series' nearest centre, the first of equals, and the distance to it."""
        labels, distances = np.empty(len(self.job.x), np.int64), np.empty(len(self.job.x))
        cascade = self._cascade  # A centre can lie beyond the series' values.
        cascade.greatest = max(self.job.greatest, *(float(abs(centre).max()) for centre in centres))

        def work(part: Part, batch: Batch) -> None:
            nearest = cascade.kernels.nearest(part.pairs, 1, self.job.dtype)
            series = Side(part.series, Places(slice(0, part.pairs), part.indices))
            cascade.visit(nearest, series, Side(batch, Places(slice(0), np.arange(batch.size))))
            least, columns = nearest.result()
            distances[part.indices], labels[part.indices] = to_host(least)[:, 0], to_host(columns)[:, 0]

        self._for_each_part(work, centres)
        return labels, distances

    def step(self, centres: Centres, labels: np.ndarray) -> Centres:
        """Moves each centre so that its series' summed distance does not rise."""
        return self._dba_step(centres, labels)[0]

    def _dba_step(self, centres: Centres, labels: np.ndarray) -> tuple[Centres, float]:
        """Moves each point of a centre to the mean of those that its series align with it.

        Also gives the series' summed distance before the move, which the move cannot raise.
        """
        job, xp, current = self.job, self.job.engine.xp, np.concatenate(centres)
        distances = np.empty(len(job.x))
        sums = WeightedSums(current.shape, job.dtype, self._magnitudes, len(job.x.values), self.criterion.weights)

        def work(part: Part, batch: Batch) -> None:
            own = batch.take(xp.asarray(labels[part.indices]))
            weights = None if sums.weights is None else xp.asarray(sums.weights[part.indices])
            distances[part.indices], found = job.engine.path_sums(
                job.table_spec, part.series, own, sums.digits, weights
            )
            if job.may_overflow and not job.engine.stopping:
                own_distances = xp.asarray(distances[part.indices])
                job.refuse_overflow(own_distances, lambda: part.indices, lambda: np.zeros(part.pairs, int))
            if found:
                sums.add(found)

        self._for_each_part(work, centres)
        ends = np.cumsum([len(centre) for centre in centres])
        return np.split(sums.means(current), ends[:-1]), self.total(distances)

    def settled(
        self, centres: Centres, labels: np.ndarray, max_iter: int, tol: float, advance: Callable[[float], None]
    ) -> Centres:
        """The centres, once a step lowers the summed distance by less than the share `tol`."""
        before = np.inf
        for _ in range(max_iter if self.creeps else 1):
            centres, total = self._dba_step(centres, labels)
            advance(1)
            if before - total <= tol * total:
                break
            before = total
        return centres

    def total(self, distances: np.ndarray) -> float:
        return float((distances * self.weights).sum())

    def _cross(self, part: Part, centres: Batch) -> Array:
        tile = self.job.engine.cross(self.job.spec, part.series, centres)
        self.job.refuse_overflow(tile, lambda: part.indices, lambda: np.zeros(centres.size, int))
        return tile

    def _for_each_part(self, work: Callable[[Part, Batch], None], centres: Centres) -> None:
        lengths = np.array([len(centre) for centre in centres])
        with self.job.engine.running():
            batch = self.job.load(Collection.of_lengths("centres", np.concatenate(centres), lengths))
            self.job.run(lambda part: work(part, batch), self._parts)
