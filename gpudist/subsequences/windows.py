"""The windows of a long series: reading it, the job that compares them, and forming them when they are needed."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from gpudist.bounds.envelope import batch_of
from gpudist.core import ieee, intake
from gpudist.core.arrays import Array, device_of, module_of
from gpudist.core.collection import Collection
from gpudist.core.scalars import optional_flag
from gpudist.core.values import Magnitudes, working_dtype
from gpudist.engines.base import Batch
from gpudist.engines.magnitudes import finite_magnitudes
from gpudist.engines.windows import standard_scores
from gpudist.measures import lookup
from gpudist.measures.options import RUNNING_OPTIONS, SHARED_OPTIONS
from gpudist.runtime.checking import check_option_names, check_values, checked_input, job_for
from gpudist.runtime.job import Job

_KERNELS = 60  # the time that a GPU takes to compile for a search, in small kernels
_PAIRS_PER_DISTANCE = 16  # bounds rule out most pairs; this guess serves only to choose the device


def check_names(call: str, own: Iterable[str], metric: str, options: dict[str, Any]) -> None:
    measure = lookup(metric)
    shared = RUNNING_OPTIONS if measure.window else SHARED_OPTIONS
    check_option_names(f"{call} under {metric}", options, (*own, *measure.defaults, *shared))


def long_series(name: str, data: Any, options: dict[str, Any]) -> Collection:
    """It may have any length, and gaps, which are NaN in the result."""
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data) and data.dtype.kind in "fiub":
        data = np.where(data.mask, np.nan, data.data)
    channels_first = optional_flag("channels_first", options.get("channels_first"))
    return intake.one_series(name, data, channels_first, most_points=math.inf)


def without_gaps(values: Array, length: int) -> tuple[Array, Array]:
    """The points with a harmless one in each gap, and the starts of the windows that hold no gap."""
    xp = module_of(values)
    in_gap, gaps_before = xp.isnan(values).any(axis=1), xp.zeros(len(values) + 1, np.int64)
    gaps_before[1:] = in_gap.cumsum()
    (starts,) = xp.nonzero(gaps_before[length:] == gaps_before[:-length])
    if len(starts) in (0, len(values) - length + 1):
        return values, starts
    return xp.where(in_gap[:, None], values.take(starts[:1], axis=0), values), starts


def only_gaps(series: Collection, length: int) -> ValueError:
    return ValueError(f"every window of {length:,} points in {series.name} holds a gap (NaN); fill gaps with fill_gaps")


def windows_job(
    x: Collection,
    y: Collection,
    metric: str,
    options: dict[str, Any],
    *,
    lengths: np.ndarray,
    pairs: int,
    normalize: bool,
    y_magnitudes: Callable[[Collection], Magnitudes] = finite_magnitudes,
) -> Job:
    """A job of so many pairs of windows, which have these lengths. Its `x` and `y` hold all the values."""
    if normalize and options.get("cost") == "haversine":
        raise ValueError("cost='haversine' needs normalize_windows=False: scores are not degrees")
    refusal = ValueError(f"{metric} compares whole series here, not windows; cut them out and call knn")
    if options.get("time_channel") is not None:
        raise refusal
    options = options | {"dtype": working_dtype(options.get("dtype"), x, y)}
    for length in np.unique(lengths).tolist():
        greatest = math.sqrt(length) if normalize else 1.0  # no score can be greater
        samples = _stand_in(x, length, greatest), _stand_in(y, length, greatest)
        checked = checked_input(*samples, metric, options, single=True, paired=True)
    job = job_for(checked, paired=True, repeats=-(-pairs // _PAIRS_PER_DISTANCE), small_kernels=_KERNELS)
    if job.traced.record.infinite or job.spec.rule.cpu_only:
        raise refusal

    job.work *= _PAIRS_PER_DISTANCE
    job.of_windows = True
    job.pairs, job.x = pairs, replace(x, shortest=int(lengths.min()), longest=length)  # no table is longer
    job.y = job.x if y is x else replace(y, shortest=job.x.shortest, longest=length)
    with job.on_input_gpu():
        if not normalize:
            job.greatest, job.may_overflow = check_values(job.x, job.y, job.traced, y_magnitudes)
        else:
            if y is not x:
                finite_magnitudes(x)
            y_magnitudes(y)
    return job


def _stand_in(series: Collection, length: int, value: float) -> Collection:
    """A window on the series' device, for the checks that depend only on its shape and size."""
    with device_of(series.values):
        values = module_of(series.values).asarray(np.full((1, length, series.channels), value))
    return Collection.of_array(series.name, values, single=True)


class Windows:
    """Those of one length in some points, which are in the engine's memory."""

    def __init__(self, job: Job, values: Array, length: int, *, normalize: bool) -> None:
        self._job, self._length, self._normalize = job, length, normalize
        self.are_copied = normalize or not job.traced.pointwise_only  # otherwise they overlap in memory
        values = ieee.cast(values, np.float64 if normalize else job.dtype)
        self._values = values if self.are_copied else job.traced.features(values)

    def take(self, starts: Array) -> Batch:
        job, xp, length, values = self._job, self._job.engine.xp, self._length, self._values
        if not self.are_copied:
            return Batch(values, starts, xp.full(len(starts), length, np.int32), length, length)
        if self._normalize:
            formed = standard_scores(values, starts, length)
        else:
            formed = values.take(starts[:, None] + xp.arange(length), axis=0)
        windows = batch_of(ieee.cast(formed, job.dtype))
        if job.traced.pointwise_only:
            return windows._replace(values=job.traced.features(windows.values))
        return job.load(Collection.of_array(job.y.name, windows.values.reshape(len(starts), length, -1)))
