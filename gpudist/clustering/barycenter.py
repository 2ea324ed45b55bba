"""The average of some series, and the checks that k-means shares with it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpudist.clustering.averaging import Averager, Criterion, laid_out
from gpudist.clustering.soft import SoftAverager
from gpudist.core import intake
from gpudist.core.annotations import CollectionLike, Floats, SeriesLike
from gpudist.core.arrays import device_of, move, to_host
from gpudist.core.collection import Collection
from gpudist.core.limits import MAX_LENGTH
from gpudist.core.scalars import one_of, optional_flag, real_number, whole_number
from gpudist.measures import METRICS
from gpudist.measures.options import OPTIONS, SHARED_OPTIONS
from gpudist.measures.registry import AVERAGEABLE, SOFT
from gpudist.runtime.checking import check_option_names
from gpudist.runtime.progress import progress_bar
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import takes_tensors

# A mean minimises only plain sums of squares, along paths from corner to corner.
CRITERION_OPTIONS = (*SHARED_OPTIONS, "gamma", "penalty")
REFUSED_OPTIONS = [name for name in OPTIONS if name not in CRITERION_OPTIONS]
_MEDOID_CANDIDATES = 32  # trying these takes about as long as two steps of DBA


@takes_tensors
@takes_options(AVERAGEABLE, without=REFUSED_OPTIONS, own_measures=False)
def barycenter(
    X: CollectionLike,
    metric: str = "dtw",
    *,
    weights: ArrayLike | None = None,
    length: int | None = None,
    init: SeriesLike | None = None,
    max_iter: int = 30,
    tol: float = 1e-5,
    seed: int = 0,
    **options: Any,
) -> Floats:
    """A series whose summed distance to those of X, with no root, is a local minimum, as (time,) or (time, channels).

    Parameters:
        weights: how much each series counts.
        length: the result's length, to which the start is resampled.
        init: the series to start from, whose length the result keeps. The default is the medoid, or in a large X the
            best of a sample, resampled to the median length if it is far from that.
        max_iter: the most steps to take.
        tol: it stops when a step lowers the sum by less than this share.
        seed: draws the sample for the start.

    >>> barycenter([[0, 2, 0, 0], [0, 0, 4, 0]])
    array([0., 3., 0., 0.])
    """
    max_iter, tol = whole_number("max_iter", max_iter, least=1), real_number("tol", tol, least=0)
    random = np.random.default_rng(whole_number("seed", seed, least=0))
    criterion = checked_criterion("barycenter", metric, length, options)
    channels_first = optional_flag("channels_first", options.get("channels_first"))
    series = intake.many_series("X", X, channels_first)
    start = None if init is None else intake.one_series("init", init, bool(channels_first))
    weights = checked_weights("weights", weights, len(series))
    averager = averager_for(series, start, 1, criterion._replace(weights=weights))
    if start is None:
        candidates = averager.members(random.permutation(np.flatnonzero(averager.weights))[:_MEDOID_CANDIDATES])
        medoid = candidates[(averager.distances(candidates) * averager.weights[:, None]).sum(axis=0).argmin()]
        centres = averager.shortened([medoid])
    else:
        centres = averager.given()
    with progress_bar(averager.progress, max_iter, "steps") as advance:
        (centre,) = averager.settled(centres, np.zeros(len(series), np.int64), max_iter, tol, advance)
    with averager.job.on_input_gpu():
        return move(laid_out(centre, channels_first), averager.job.result_xp)


def averager_for(series: Collection, start: Collection | None, count: int, criterion: Criterion) -> Averager:
    return (SoftAverager if criterion.metric in SOFT else Averager)(series, start, count, criterion)


def checked_criterion(subject: str, metric: Any, length: Any, options: dict[str, Any]) -> Criterion:
    metric = one_of("metric", metric, AVERAGEABLE)
    check_option_names(subject, options, CRITERION_OPTIONS)
    if length is not None and (length := whole_number("length", length, least=1)) > MAX_LENGTH:
        raise ValueError(f"length is {length:,}; the limit is {MAX_LENGTH:,}")
    no_root = {"root": False} if "root" in METRICS[metric].defaults else {}
    return Criterion(metric, options | no_root, length=length)


def checked_weights(name: str, weights: Any, count: int) -> np.ndarray | None:
    if weights is None:
        return None
    with device_of(weights):
        found = np.asarray(to_host(weights), np.float64)
    if found.shape != (count,):
        raise ValueError(f"{name} must have one number for each of the {count:,} series, not shape {found.shape}")
    if not (np.isfinite(found).all() and (found >= 0).all() and found.any()):
        raise ValueError(f"{name} must be finite and not negative, and not all zero")
    if float(found.max()) * count == np.inf:
        raise ValueError(f"{name} as large as {found.max():.3g} would overflow their sum; rescale them")
    return found
