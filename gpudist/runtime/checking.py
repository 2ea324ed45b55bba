"""Checks a call's series and options, before any work, and makes its Job."""

import math
import sys
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gpudist.core import intake
from gpudist.core.arrays import Array, device_of, module_of, on_gpu
from gpudist.core.collection import Collection
from gpudist.core.scalars import optional_flag, whole_number
from gpudist.core.values import RANGES, Magnitudes, refuse_vanishing, working_dtype
from gpudist.core.window import Window, window_from
from gpudist.engines.base import Spec, spec_of, work_of
from gpudist.engines.choice import Demand
from gpudist.engines.magnitudes import finite_magnitudes
from gpudist.measures import METRICS, Traced, configure, lookup
from gpudist.measures.options import RUNNING_OPTIONS, SHARED_OPTIONS
from gpudist.measures.record import Measure, Recurrence
from gpudist.runtime.job import Job, matrix_pairs

_PLAIN_TYPES = frozenset({int, float, bool, str, type, type(None), np.int64, np.float64, np.float32})
_ON_HOST = nullcontext()
_LARGEST_FLOAT32_COUNT = 2**24
_FEATURE_KERNELS = 8  # roughly the count of CuPy's own kernels that it takes to derive a rule's features
_RAGGED_KERNELS = 12  # a ragged job compiles about three more variants, which take as long as this many small kernels


class Settings(NamedTuple):
    """A call's options, as far as they can be checked without its series."""

    measure: Measure
    window: Window
    progress: bool | None
    threads: int | None
    channels_first: bool | None
    traced: dict[tuple[int, np.dtype], Traced]  # the measure with these options, by channels and dtype, once known

    def configured(self, metric: str, channels: int, dtype: np.dtype, options: dict[str, Any]) -> Traced:
        if (traced := self.traced.get((channels, dtype))) is None:
            own = {name: options[name] for name in self.measure.defaults if name in options}
            traced = self.traced[channels, dtype] = configure(metric, channels, dtype, own)
        return traced


@dataclass(slots=True)
class Checked:
    """A call's series and measure, after every check."""

    x: Collection
    y: Collection
    given: tuple[Any, Any]
    metric: str
    options: dict[str, Any]
    settings: Settings
    traced: Traced
    spec: Spec
    greatest: float
    may_overflow: bool
    resident: Array | None  # one of the caller's arrays that is on a GPU


def checked_job(
    X: Any,
    Y: Any,
    metric: Any,
    options: dict[str, Any],
    *,
    single: bool = False,
    paired: bool = False,
    repeats: int = 1,
    small_kernels: int = 0,
    client: Any = None,
    y_magnitudes: Callable[[Collection], Magnitudes] = finite_magnitudes,
) -> Job:
    """Checks a call's input with `checked_input`, and then chooses its engine with `job_for`."""
    client = client if client is None else _dask_client(client)
    checked = checked_input(X, Y, metric, options, single=single, paired=paired, y_magnitudes=y_magnitudes)
    return job_for(checked, paired=paired, repeats=repeats, small_kernels=small_kernels, client=client)


def checked_input(
    X: Any,
    Y: Any,
    metric: Any,
    options: dict[str, Any],
    *,
    single: bool = False,
    paired: bool = False,
    y_magnitudes: Callable[[Collection], Magnitudes] = finite_magnitudes,
) -> Checked:
    """With `single`, X and Y are one series each. With `paired`, X[i] is compared with Y[i] alone.

    A caller that has already checked y's values passes a `y_magnitudes` that gives their range without reading them.
    """
    check = _remembered_settings if are_immutable(options) else settings_of
    settings = check(lookup(metric), metric, **options)
    read, names = (intake.one_series, "xy") if single else (intake.many_series, "XY")
    x = read(names[0], X, settings.channels_first)
    y = x if Y is None and not paired else read(names[1], Y, settings.channels_first)
    if x.headings or y.headings:
        y = intake.matched(x, y, has_time_channel=options.get("time_channel") is not None)
    if (channels := x.channels) != y.channels:
        raise ValueError(f"{x.name} has {x.channels} channels and {y.name} has {y.channels}; they must be equal")
    if paired and len(x.offsets) != len(y.offsets):
        raise ValueError(f"X has {len(x)} series and Y has {len(y)}. To compare all with all, use cdist.")

    dtype = working_dtype(options.get("dtype"), x, y)
    traced = settings.configured(metric, channels, dtype, options)
    resident = None if type(x.values) is type(y.values) is np.ndarray else _resident_array(x, y)
    with _ON_HOST if resident is None else device_of(resident):
        greatest, may_overflow = check_values(x, y, traced, y_magnitudes)
        traced = traced.fitted(x, y)
    spec = spec_of(traced.code, traced.parameters, settings.window)
    return Checked(x, y, (X, Y), metric, options, settings, traced, spec, greatest, may_overflow, resident)


def job_for(
    checked: Checked,
    *,
    paired: bool = False,
    repeats: int = 1,
    small_kernels: int = 0,
    client: Any = None,
    other_values: int = 0,
) -> Job:
    """Sizes the work and chooses its engine.

    The call will do `repeats` times the work of this input. On a GPU, it would compile `small_kernels` kernels besides
    the one for its tables, and copy `other_values` values besides its series and results.
    """
    x, y, traced, spec, resident = checked.x, checked.y, checked.traced, checked.spec, checked.resident
    rows, columns, dtype, symmetric = len(x), len(y), traced.space.dtype, y is x and traced.code.symmetric
    pairs = repeats * (rows if paired else matrix_pairs(rows, columns, symmetric))
    shape, paired = (len(x.values) // rows, len(y.values) // columns), paired and rows > 1
    work = float(pairs * work_of(spec, *shape, paired=paired))
    moved_bytes = (x.values.size + y.values.size + other_values + pairs) * dtype.itemsize
    small_kernels += _FEATURE_KERNELS * traced.has_features + _RAGGED_KERNELS * (x.ragged or y.ragged)
    ordinal = None if resident is None else resident.device.id
    return Job(
        x=x,
        y=y,
        given=checked.given,
        metric=checked.metric,
        options=checked.options,
        traced=traced,
        demand=Demand(spec, work, pairs, moved_bytes, ordinal, shape, paired, small_kernels),
        dtype=dtype,
        symmetric=symmetric,
        pairs=pairs,
        work=work,
        greatest=checked.greatest,
        may_overflow=checked.may_overflow,
        resident=resident,
        result_xp=module_of(resident),
        progress=checked.settings.progress,
        client=client,
        threads=checked.settings.threads,
    )


def are_immutable(options: dict[str, Any]) -> bool:
    """So that what follows from them may be remembered."""
    return _PLAIN_TYPES.issuperset(map(type, options.values()))


def settings_of(measure: Measure, metric: str, /, **options: Any) -> Settings:
    get, window = options.get, measure.window
    check_option_names(metric, options, (*measure.defaults, *(RUNNING_OPTIONS if window else SHARED_OPTIONS)))
    return Settings(
        measure=measure,
        window=window or window_from(get("band"), get("band_fraction"), get("itakura")),
        progress=optional_flag("progress", get("progress")),
        threads=None if get("threads") is None else whole_number("threads", get("threads"), least=1),
        channels_first=optional_flag("channels_first", get("channels_first")),
        traced={},
    )


# Calls in a loop repeat their options. The cache tells types apart, since band=1 is valid and band=True is not.
_remembered_settings = lru_cache(maxsize=256, typed=True)(settings_of)


def check_values(
    x: Collection, y: Collection, traced: Traced, y_magnitudes: Callable[[Collection], Magnitudes] = finite_magnitudes
) -> tuple[float, bool]:
    """Raises unless the dtype can hold each cell's arithmetic. Gives a Job's `greatest` and `may_overflow`."""
    if x.skips_checks and y.skips_checks:
        return math.inf, False
    record, (channels, dtype) = traced.record, traced.space
    limits, least, greatest = RANGES[dtype], math.inf, 0.0
    for series in (x,) if y is x else (x, y):
        low, high = (y_magnitudes if series is y else finite_magnitudes)(series)
        least, greatest = low if low < least else least, high if high > greatest else greatest
        if isinstance(record, Recurrence) and record.cost.check:
            invalid, problem = record.cost.check(series.values)
            if invalid.any():
                raise ValueError(f"{series.describe_point(int(invalid.argmax()))} has {problem}")

    squares, difference = record.squares, greatest + max(greatest, traced.largest_parameter)
    largest_cost = channels * (difference * difference if squares else difference)
    if greatest > limits.largest or (squares and greatest * greatest * 4 * channels > limits.largest):
        raise OverflowError(f"values as large as {greatest:.3g} overflow {dtype} here; {limits.cure}")
    floor = math.sqrt(limits.smallest) if squares else limits.smallest
    if least < floor:
        refuse_vanishing(x, y, floor, dtype)
    longest = max(x.longest, y.longest)
    if longest >= _LARGEST_FLOAT32_COUNT // 2 and traced.counts and dtype == np.float32:
        raise OverflowError(f"float32 cannot count the edits of {longest:,} points; pass dtype='float64'")
    may_overflow = not record.infinite and largest_cost * record.gain * 4 * longest > limits.largest
    return greatest, may_overflow or (isinstance(record, Recurrence) and record.may_be_undefined)


def check_option_names(subject: str, options: Iterable[str], valid: Iterable[str]) -> None:
    valid = tuple(valid)
    for name in options:
        if name not in valid:
            import difflib  # on first use, to keep `import gpudist` quick

            owners = [metric for metric, measure in METRICS.items() if name in measure.defaults]
            warps = name in ("window", "radius") and "band" in valid
            guesses = ["band"] if warps else difflib.get_close_matches(name, valid, 1)
            hint = (
                f" It belongs to {', '.join(owners)}." if owners else f" Did you mean {guesses[0]}?" if guesses else ""
            )
            raise TypeError(f"{subject} has no option {name!r}.{hint} Its options are {', '.join(valid)}.")


def refuse_metric_as_y(call: str, Y: Any, keyword: str = "metric") -> None:
    if isinstance(Y, str):
        raise TypeError(f"Y must be a collection of series, not text. Did you mean {call}(X, {keyword}={Y!r})?")


def _resident_array(x: Collection, y: Collection) -> Array | None:
    arrays = [series.values for series in (x, y) if on_gpu(series.values)]
    if len({array.device.id for array in arrays}) > 1:
        raise ValueError(f"{x.name} and {y.name} are on different GPUs; copy one to the other's")
    return arrays[0] if arrays else None


def _dask_client(client: Any) -> Any:
    distributed = sys.modules.get("distributed")
    if distributed is None or not isinstance(client, distributed.Client):
        raise TypeError(f"client must be a dask.distributed.Client, not {type(client).__name__}")
    return client
