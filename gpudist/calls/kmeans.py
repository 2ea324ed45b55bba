"""k-means under DTW: Lloyd's iteration, with DBA for the means."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpudist.calls.averaging import Averager, Centres


class Clustering(NamedTuple):
    centres: Centres
    labels: np.ndarray
    inertia: float
    iterations: int = 0


def spread_centres(averager: Averager, count: int, random: np.random.RandomState) -> Centres:
    """Arthur and Vassilvitskii's k-means++, keeping the best of a few draws for each centre."""
    size, draws = len(averager.job.x), 2 + int(math.log(count))
    centres = averager.members(random.randint(size, size=1))
    _, nearest = averager.nearest(centres)
    while len(centres) < count:
        total = nearest.sum()
        candidates = averager.members(random.choice(size, draws, p=nearest / total if total else None))
        outcomes = np.minimum(averager.distances(candidates), nearest[:, None])
        best = outcomes.sum(axis=0).argmin()
        centres.append(candidates[best])
        nearest = outcomes[:, best]
    return centres


def cluster(
    averager: Averager, centres: Centres, max_iter: int, steps: int, tol: float, advance: Callable[[float], None]
) -> Clustering:
    """Each iteration takes `steps` of DBA and assigns the series again. None raises the inertia."""
    found = _assigned(averager, centres)
    for iteration in range(1, max_iter + 1):
        before = found.inertia
        found = _assigned(averager, averager.refined(found.centres, found.labels, steps, tol))
        found = found._replace(iterations=iteration)
        advance(1)
        if before - found.inertia <= tol * before:
            break
    return found


def _assigned(averager: Averager, centres: Centres) -> Clustering:
    """A centre with no series moves onto the one that is served worst, which lowers the inertia, so this ends."""
    centres = list(centres)
    while True:
        labels, distances = averager.nearest(centres)
        empty = np.flatnonzero(np.bincount(labels, minlength=len(centres)) == 0)
        if not len(empty) or not distances.any():
            return Clustering(centres, labels, float(distances.sum()))
        farthest = np.argsort(-distances, kind="stable")[: len(empty)]
        for index, centre in zip(empty, averager.members(farthest), strict=True):
            centres[index] = centre
