"""k-means: Lloyd's iteration, with an averager's steps for the means."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpudist.clustering.averaging import Averager, Centres

# Steps of DBA in an iteration. The first few take more, since centres start as single series.
_STEPS, _FIRST_STEPS = 2, 8
_MOMENTUM = 0.97  # on random walks, 0.9 ends in worse minima


class Clustering(NamedTuple):
    centres: Centres
    labels: np.ndarray
    inertia: float
    iterations: int = 0


def spread_centres(averager: Averager, count: int, random: np.random.RandomState) -> Centres:
    """Arthur and Vassilvitskii's k-means++, keeping the best of a few draws for each centre."""
    weights, draws = averager.weights, 2 + int(math.log(count))
    centres = averager.members(random.choice(len(weights), 1, p=_shares(averager.criterion.weights)))
    _, nearest = averager.nearest(centres)
    while len(centres) < count:
        chances = (nearest - min(0, nearest.min())) * weights  # soft-DTW can be negative
        candidates = averager.members(random.choice(len(weights), draws, p=_shares(chances)))
        outcomes = np.minimum(averager.distances(candidates), nearest[:, None])
        best = (outcomes * weights[:, None]).sum(axis=0).argmin()
        centres.append(candidates[best])
        nearest = outcomes[:, best]
    return centres


def random_centres(averager: Averager, count: int, random: np.random.RandomState) -> Centres:
    chances = _shares(averager.criterion.weights)
    return averager.members(random.choice(len(averager.weights), count, replace=False, p=chances))


def _shares(amounts: np.ndarray | None) -> np.ndarray | None:
    """Probabilities in proportion to the amounts. None stands for equal ones."""
    return amounts / amounts.sum() if amounts is not None and amounts.any() else None


def cluster(
    averager: Averager, centres: Centres, max_iter: int, tol: float, advance: Callable[[float], None]
) -> Clustering:
    """Each iteration takes a few steps of DBA and assigns the series again. None raises the inertia.

    Plain DBA creeps, and stops at the first of many shallow minima, so each step starts some way further along the
    last one (Nesterov's momentum). An iteration that gains too little is followed by a plain one, which decides
    whether the run has ended.
    """
    best = _assigned(averager, averager.shortened(centres))
    earlier, plain = best.centres, not averager.creeps
    for iteration in range(1, max_iter + 1):
        centres = best.centres
        for _ in range(max(_STEPS, _FIRST_STEPS // iteration) if averager.creeps else 1):
            start = centres if plain else _extrapolated(centres, earlier, averager.largest)
            earlier, centres = centres, averager.step(start, best.labels)
        found = _assigned(averager, centres)
        stalled = best.inertia - found.inertia <= tol * abs(best.inertia)
        best = min(found, best, key=lambda clustering: clustering.inertia)._replace(iterations=iteration)
        if any(kept is not mean for kept, mean in zip(best.centres, centres, strict=True)):
            earlier = best.centres  # the step was undone or a centre was replaced, so drop the momentum
        advance(1)
        if stalled and plain:
            break
        plain = stalled or not averager.creeps
    return best


def _extrapolated(centres: Centres, earlier: Centres, largest: np.ndarray) -> Centres:
    """The centres, moved on along their last step. They stay within `largest`, which is known not to overflow."""
    moved = (now + _MOMENTUM * (now - before) for now, before in zip(centres, earlier, strict=True))
    return [centre.clip(-largest, largest).astype(centre.dtype) for centre in moved]


def _assigned(averager: Averager, centres: Centres) -> Clustering:
    """Gives each series its nearest centre.

    A centre that gets none moves onto the series furthest from its own. That goes on while it lowers the inertia.
    """
    centres, weights, before = list(centres), averager.weights, math.inf
    while True:
        labels, distances = averager.nearest(centres)
        empty = np.flatnonzero(np.bincount(labels, weights, len(centres)) == 0)
        inertia = averager.total(distances)
        if not len(empty) or inertia == 0 or inertia >= before:
            return Clustering(centres, labels, inertia)
        before = inertia
        # Each new centre lowers the distances before the next is chosen, or they might all be copies of one series.
        for index in empty:
            (centres[index],) = averager.members(np.where(weights > 0, distances, -np.inf).argmax(keepdims=True))
            if index != empty[-1]:
                distances = np.minimum(distances, averager.distances([centres[index]])[:, 0])
            if not distances.any():
                break
