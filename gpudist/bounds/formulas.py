"""The published lower bounds. Each works out features of single series, then sums or compares them along pairs."""

import math
from collections.abc import Callable
from functools import cache, reduce
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from gpudist.bounds.envelope import batch_of, envelope, envelope_bounds, padded, reach
from gpudist.bounds.improved import X_FEATURES, Y_FEATURES, improved_sides, improved_terms
from gpudist.core import ieee
from gpudist.core.arrays import Array
from gpudist.core.segments import cuts
from gpudist.core.values import FLOAT64
from gpudist.core.window import LOCKSTEP, Window
from gpudist.engines.base import Batch, Engine, TableSpec
from gpudist.engines.searching import Spans
from gpudist.measures import Traced
from gpudist.measures.costs import COSTS
from gpudist.measures.record import Cost, Space
from gpudist.rules import on_arrays
from gpudist.rules.terms import Point, Term, maximum, minimum, select, square
from gpudist.rules.tracer import trace_lockstep

Power = Callable[[Term], Term]  # the cost of a difference in one channel: its square or its absolute value
Step = Callable[[Power, Point, Point, Term], Term]  # from the features at one position, and the result so far


class TileInputs(NamedTuple):
    """What a bound is computed from: a tile's series, and the measure and window of the distance."""

    engine: Engine
    traced: Traced
    window: Window
    x: Batch
    y: Batch
    gap: Any  # ERP's option

    @property
    def dtype(self) -> np.dtype:
        return self.traced.parameters.dtype

    @property
    def spans(self) -> Spans:
        """The first and last position that each one can be matched with, where all series have one length."""
        return reach(self.window, *[self.x.longest] * 4)

    def along(self, step: Step, x: list[Array], y: list[Array]) -> Array:
        """Runs a step along every pair. Each feature broadcasts to (series, positions, 1)."""
        xp, positions = self.engine.xp, max(feature.shape[1] for feature in (*x, *y))
        batches = []
        for features, side in ((x, self.x), (y, self.y)):
            stacked = xp.empty((side.size, positions, len(features)), self.dtype)
            for index, feature in enumerate(features):
                stacked[:, :, index : index + 1] = ieee.cast(feature, self.dtype)
            batches.append(batch_of(stacked))
        spec = _spec(step, self.traced.recurrence.cost.squares, len(x), len(y), self.dtype)
        return self.engine.cross(spec, *batches)

    def by_channel(self, one_channel: Callable[[Array, Array], Array]) -> Array:
        """Adds the bounds of single channels. A path that all channels share costs no less than their own best."""
        x, y = padded(self.x), padded(self.y)
        total = reduce(ieee.add, (one_channel(x[:, :, [channel]], y[:, :, [channel]]) for channel in range(x.shape[2])))
        return self.finish(self.less_margin(total, float(np.finfo(self.dtype).tiny)))

    def less_margin(self, bounds: Array, underflow: float) -> Array:
        """Lowers the bounds by all that they and their distances can round, since the two add in different orders."""
        roundings = 2 * (self.x.longest + self.y.longest + self.traced.width + 4)
        share, real = math.exp(-roundings * float(np.finfo(self.dtype).eps)), self.dtype.type
        margin = real(roundings * self.traced.width * underflow)
        return ieee.maximum(ieee.subtract(ieee.multiply(bounds, real(share)), margin), real(0))

    def finish(self, totals: Array) -> Array:
        return on_arrays.evaluate(self.traced.rule.finish, self.engine.xp, self.traced.parameters, value=totals)


@cache
def _spec(step: Step, squares: bool, x_features: int, y_features: int, dtype: np.dtype) -> TableSpec:
    cost: Power = square if squares else Term.__abs__
    rule = trace_lockstep(lambda x, y, so_far: step(cost, x, y, so_far), x_features, y_features, dtype)
    return TableSpec(*rule, LOCKSTEP)


def _largest_cost(cost: Power, x: Point, y: Point, so_far: Term) -> Term:
    return maximum(so_far, cost(x[0] - y[0]))


def _least_cost(cost: Power, x: Point, y: Point, so_far: Term) -> Term:
    value, position = x
    return select(position <= 0, cost(value - y[0]), minimum(so_far, cost(value - y[0])))


def _between_ranges(cost: Power, x: Point, y: Point, so_far: Term) -> Term:
    (x_low, x_high, weight), (y_low, y_high) = x, y
    return so_far + weight * cost(maximum(maximum(y_low - x_high, x_low - y_high), 0))


def kim(tile: TileInputs) -> Array:
    """LB_Kim. Some cell of the best path costs at least this much, so it needs no margin for rounding."""
    xp, ends, extremes = tile.engine.xp, [], []
    for batch in (tile.x, tile.y):
        series = padded(batch)
        ends.append(series[:, [0, -1]])
        series = ieee.unflushed(series)
        extremes.append([xp.concatenate([series.min(axis=1), series.max(axis=1)], axis=1)[:, :, None]])
    spec = tile.traced.rule, tile.traced.parameters, LOCKSTEP
    first, last = (tile.engine.cross(TableSpec(*spec), *(batch_of(side[:, [end]]) for side in ends)) for end in (0, 1))
    return ieee.maximum(ieee.maximum(first, last), tile.finish(tile.along(_largest_cost, *extremes)))


def yi(tile: TileInputs) -> Array:
    xp = tile.engine.xp
    x_real, y_real = ((xp.arange(side.longest) < side.lengths[:, None])[:, :, None] for side in (tile.x, tile.y))

    def one_channel(x: Array, y: Array) -> Array:
        x_low, x_high, y_low, y_high = (
            extreme(series, axis=1, keepdims=True)
            for series in map(ieee.unflushed, (x, y))
            for extreme in (xp.min, xp.max)
        )
        of_x = tile.along(_between_ranges, [x, x, x_real], [y_low, y_high])
        of_y = tile._replace(x=tile.y, y=tile.x).along(_between_ranges, [y, y, y_real], [x_low, x_high]).T
        meet = (x_low[:, 0] <= y_high[:, 0].T) & (x_high[:, 0] >= y_low[:, 0].T)
        return xp.where(meet, ieee.add(of_x, of_y), ieee.maximum(of_x, of_y))

    return tile.by_channel(one_channel)


def keogh(tile: TileInputs) -> Array:
    record = tile.traced.recurrence
    if tile.traced.rule.fold and record.sums_costs and record.cost.additive:
        # The same sum a channel at a time, since one rule for this many would take seconds to compile.
        return enhanced(tile, end_points=0)
    return envelope_bounds(tile.engine, tile.traced, tile.window, tile.x, tile.y)


def improved(tile: TileInputs) -> Array:
    spec = _spec(improved_terms, tile.traced.recurrence.cost.squares, X_FEATURES, Y_FEATURES, tile.dtype)

    def one_channel(x: Array, y: Array) -> Array:
        return tile.engine.cross(spec, *improved_sides(tile.engine, tile.window, 1, batch_of(x), batch_of(y)))

    return tile.by_channel(one_channel)


def enhanced(tile: TileInputs, end_points: int) -> Array:
    xp, (first, last), length = tile.engine.xp, tile.spans, tile.x.longest
    end_points = min(end_points, length // 2)
    # Every path has a cell in each of these L-shaped bands around the table's first and last corner.
    corner_bands = [(i, np.arange(first[i], i + 1)) for i in range(end_points)]
    corner_bands += [(i, np.arange(i, last[i] + 1)) for i in range(length - end_points, length)]
    in_middle = xp.zeros((1, length, 1), tile.dtype)
    in_middle[:, end_points : length - end_points] = 1

    def one_channel(x: Array, y: Array) -> Array:
        total = tile.along(_between_ranges, [*envelope(tile.engine, x, tile.spans), in_middle], [y, y])
        for corner, others in corner_bands:
            rows = np.concatenate([np.full(len(others), corner), others])
            columns = np.roll(rows, len(others))
            least = tile.along(_least_cost, [x[:, rows], xp.arange(len(rows))[None, :, None]], [y[:, columns]])
            total = ieee.add(total, least)
        return total

    return tile.by_channel(one_channel)


def keogh_paa(tile: TileInputs, segments: int) -> Array:
    xp, length, spans = tile.engine.xp, tile.x.longest, tile.spans
    edges = cuts(length, min(segments, length))
    sizes = np.diff(edges)
    members = edges[:-1, None] + np.arange(sizes.max())
    shares = xp.asarray((members < edges[1:, None]) / sizes[:, None])[:, :, None]

    def means(series: Array) -> tuple[Array, Array]:
        return _sum_range(ieee.cast(series, np.float64)[:, members.clip(max=length - 1)] * shares, tile.dtype)

    def one_channel(x: Array, y: Array) -> Array:
        low, high = envelope(tile.engine, x, spans)
        ranges = [means(low)[0], means(high)[1], xp.asarray(sizes)[None, :, None]]
        return tile.along(_between_ranges, ranges, list(means(y)))

    return tile.by_channel(one_channel)


def erp_sum(tile: TileInputs) -> Array:
    xp, limits, channels = tile.engine.xp, np.finfo(tile.dtype), tile.traced.width
    squares = tile.traced.recurrence.cost.squares
    gap = xp.asarray(np.full(channels, 0 if tile.gap is None else tile.gap, tile.dtype).astype(np.float64))
    # Sums can overflow where no distance does. Clipping them only brings them closer together.
    largest = float(limits.max) ** (0.5 if squares else 1) / (4 * channels)

    def sums(batch: Batch) -> list[Array]:
        real = (xp.arange(batch.longest) < batch.lengths[:, None])[:, :, None]
        ends = _sum_range((ieee.cast(padded(batch)[:, :, :channels], np.float64) - gap) * real, tile.dtype)
        return [end.clip(-largest, largest)[:, :, None] for end in ends]

    total = tile.along(_between_ranges, [*sums(tile.x), xp.ones((1, 1, 1))], sums(tile.y))
    if squares:
        return tile.less_margin(ieee.sqrt(total), math.sqrt(limits.tiny))
    return tile.less_margin(total, float(limits.tiny))


def _sum_range(terms: Array, dtype: np.dtype) -> tuple[Array, Array]:
    """A lower and an upper bound on the exact sum along axis -2, which still hold once rounded to `dtype`.

    Sums of similar series cancel, so no margin relative to their difference would do.
    """
    total = terms.sum(axis=-2)
    error = abs(terms).sum(axis=-2) * ((terms.shape[-2] + 2) * np.finfo(np.float64).eps)
    error += abs(total) * float(np.finfo(dtype).eps)
    return total - error, total + error


class Bound(NamedTuple):
    formula: Callable[..., Array]
    metric: str  # of the distance that it bounds, whose options it takes
    holds_for: Callable[[Cost], bool]
    any_lengths: bool = False
    sizes: dict[str, int] = {}  # noqa: RUF012 (its own options, with their defaults)

    @property
    def costs(self) -> list[str]:
        """The names of those that it holds for, whatever the channels."""
        return [name for name, cost in COSTS.items() if self.holds_for(cost(Space(2, FLOAT64)))]


_ADDITIVE, _BY_CHANNEL, _NORM = map(attrgetter, ("additive", "by_channel", "is_norm"))

BOUNDS = {
    "kim": Bound(kim, "dtw", _ADDITIVE, any_lengths=True),
    "yi": Bound(yi, "dtw", _ADDITIVE, any_lengths=True),
    "keogh": Bound(keogh, "dtw", _BY_CHANNEL),
    "improved": Bound(improved, "dtw", _ADDITIVE),
    "enhanced": Bound(enhanced, "dtw", _ADDITIVE, sizes={"end_points": 5}),
    "keogh_paa": Bound(keogh_paa, "dtw", _ADDITIVE, sizes={"segments": 8}),
    "lcss_envelope": Bound(keogh, "lcss", _BY_CHANNEL),
    "erp_sum": Bound(erp_sum, "erp", _NORM, any_lengths=True),
}
