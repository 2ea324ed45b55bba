"""More elastic measures, all with the borders of DTW."""

import math
from dataclasses import replace
from functools import reduce

import numpy as np

from gpudist.core import ieee
from gpudist.core.arrays import Array, module_of
from gpudist.core.collection import Collection
from gpudist.core.values import RANGES, refuse_vanishing
from gpudist.measures import costs, features
from gpudist.measures.elastic import WELL_BEHAVED, dtw
from gpudist.measures.record import Extras, Recurrence, Space
from gpudist.rules.terms import LAG, Point, Term, maximum, minimum, parameter, sqrt

_SMALL_WEIGHT = 1e-3  # the job's own check for underflow has margin enough for any larger weight


def adtw(space: Space, *, penalty: float = 1.0, root: bool = True) -> Recurrence:
    """Amerced DTW: each step off the diagonal costs `penalty` more."""
    plain, price = dtw(space, root=root), parameter(penalty)

    def cell(x: Point, y: Point, diag: Term, up: Term, left: Term) -> Term:
        return plain.cost(x, y) + minimum(diag, up + price, left + price)

    return replace(plain, cell=cell, sums_costs=False)


def wdtw(space: Space, *, g: float = 0.05, root: bool = True) -> Recurrence:
    """Weighted DTW: a cost counts for more, on a logistic curve, the further it lies from the diagonal."""
    plain = dtw(space, root=root)

    def weights(length: int, lags: np.ndarray | None = None) -> np.ndarray:
        return np.exp(-np.logaddexp(0, g * (length / 2 - (np.arange(length) if lags is None else lags))))

    def cell(x: Point, y: Point, diag: Term, up: Term, left: Term) -> Term:
        return plain.cost(x, y) * LAG + minimum(diag, up, left)

    def check(x: Collection, y: Collection) -> None:
        longest, limits = max(x.longest, y.longest), RANGES[space.dtype]
        least = float(weights(longest, np.zeros(1))[0])
        problem = f"with g={g}, wdtw weighs the diagonal of {longest:,} points by only 1e{-g * longest / 4.6:.0f}"
        if least < limits.smallest:
            cure = "pass dtype='float64' or a lower g" if space.dtype == np.float32 else "pass a lower g"
            raise ValueError(f"{problem}, so distances would underflow {space.dtype}; {cure}")
        if least < _SMALL_WEIGHT:
            try:
                refuse_vanishing(x, y, math.sqrt(limits.smallest / least), space.dtype)
            except ValueError as error:
                raise ValueError(f"{problem}, and {error}") from None

    table = Extras(1, lambda series: features.by_position(series, weights))
    return replace(plain, cell=cell, extras=table, check=check, sums_costs=False, at_least=None)


def ddtw(space: Space, *, root: bool = True) -> Recurrence:
    """Derivative DTW: DTW of the slopes at all points but the first and last."""

    def slopes(series: Collection) -> Collection:
        values = ieee.cast(series.values, np.float64)
        estimates, before = module_of(values).empty_like(series.values), values[:-2]
        estimates[1:-1] = ieee.cast(((values[1:-1] - before) + (values[2:] - before) / 2) / 2, estimates.dtype)
        return features.without_ends(series, estimates)

    check, gain = features.at_least(3, "ddtw"), 1.5**2  # A slope can be 1.5 times the largest value.
    return replace(dtw(space, root=root), transform=slopes, drops_ends=True, check=check, gain=gain, sums_costs=False)


def frechet(space: Space, *, cost: str = "euclidean") -> Recurrence:
    """Discrete Fréchet distance: the largest cost on the path where that is least."""
    rooted = cost == "euclidean" and space.channels > 1  # a root keeps order, so one at the end does for all cells
    between = costs.COSTS["squared" if rooted else cost](space)

    def cell(x: Point, y: Point, diag: Term, up: Term, left: Term) -> Term:
        return maximum(between(x, y), minimum(diag, up, left))

    def finish(value: Term, n: Term, m: Term) -> Term:
        return sqrt(value) if rooted else value

    return Recurrence(between, cell, finish, at_least="maximum", continuous=True, **WELL_BEHAVED)


def msm(space: Space, *, c: float = 1.0) -> Recurrence:
    """Move-split-merge: a split or merge costs `c`, plus how far its point lies outside its two neighbours."""
    price = parameter(c)

    def steps(series: Collection) -> Array:
        xp, step = module_of(series.values), ieee.subtract(series.values, features.previous(series))
        direction = ieee.cast(xp.sign(ieee.unflushed(step)), step.dtype)
        return xp.concatenate([direction, ieee.add(ieee.absolute(step), space.dtype.type(c))], axis=1)

    # A point lies outside its predecessor and its partner by as much as it overshoots the partner in the direction of
    # its own step. That is never more than the step, so `most` is c plus the step's size.
    def split(overshoot: Term, most: Term) -> Term:
        return minimum(maximum(overshoot + price, price), most)

    def cell(x: Point, y: Point, diag: Term, up: Term, left: Term) -> Term:
        (x_direction, x_most), (y_direction, y_most), apart = x.extras, y.extras, x[0] - y[0]
        by_up, by_left = split(x_direction * apart, x_most), split(y_direction * (y[0] - x[0]), y_most)
        return minimum(diag + abs(apart), up + by_up, left + by_left)

    between, extras, several = costs.absolute(space), Extras(2, steps), space.channels > 1
    return Recurrence(between, cell, extras=extras, per_channel=several, gain=2, continuous=True, **WELL_BEHAVED)


def twe(space: Space, *, nu: float = 0.001, penalty: float = 1.0) -> Recurrence:
    """Time warp edit distance: segments are matched at a price `nu` for their lag, or skipped at `penalty`."""
    between, channels, stiffness = costs.euclidean(space), space.channels, parameter(2 * nu)

    def segments(series: Collection) -> Array:
        xp, before = module_of(series.values), features.previous(series)
        steps = xp.ascontiguousarray(ieee.subtract(series.values, before).T)
        # `reduce` adds the channels in order, which an array reduction on a GPU does not.
        length = ieee.absolute(steps[0]) if channels == 1 else ieee.sqrt(reduce(ieee.add, ieee.multiply(steps, steps)))
        skip = ieee.add(length[:, None], space.dtype.type(nu + penalty))
        return xp.concatenate([before, skip, features.by_position(series, np.arange)], axis=1)

    def cell(x: Point, y: Point, diag: Term, up: Term, left: Term) -> Term:
        (*x_before, x_skip, i), (*y_before, y_skip, j) = x.extras, y.extras
        match = abs(i - j) * stiffness + (between(x, y) + between(Point(x_before, x.side), Point(y_before, y.side)))
        return minimum(diag + match, up + x_skip, left + y_skip)

    # The check for overflow sees neither the lags nor the price of a skip, but with modest options they cannot matter.
    gain = math.inf if max(nu, penalty) > 1e6 else 2
    extras, check = Extras(channels + 2, segments), features.exact_positions(space.dtype)
    return Recurrence(between, cell, extras=extras, check=check, gain=gain, continuous=True, **WELL_BEHAVED)
