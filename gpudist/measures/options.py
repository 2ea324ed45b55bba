"""The options of the calls and of the measures. A name means the same wherever it is taken."""

import math
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gpudist.core.arrays import to_host
from gpudist.core.scalars import flag, one_of, real_number, whole_number
from gpudist.measures.costs import COSTS
from gpudist.rules.patterns import NAMED, checked_slack, checked_steps

MOST_SCALE_STEPS = 4
PATTERN_OPTIONS = ("steps", "open_begin", "open_end", "per_length")  # for calls that take only plain DTW to refuse
INTEGRALS = ("exact", "trapezoid", "error_bound")  # in the order of gpudist.measures.routines


class Keyword(NamedTuple):
    """What a signature and a docstring say about an option."""

    annotation: str
    help: str
    choices: tuple[str, ...] = ()  # for an editor to offer


# The calls take these whatever the measure, so no measure may use their names.
RUNNING_OPTIONS = {
    "device": Keyword(
        "str", "auto (the default), cpu, cuda, cuda:N or numba-cuda", ("auto", "cpu", "cuda", "numba-cuda")
    ),
    "dtype": Keyword("DTypeLike", "float32 or float64. By default float32 if all the input is, and otherwise float64"),
    "channels_first": Keyword("bool", "whether a series is (channels, time), and not (time, channels)"),
    "threads": Keyword("int", "how many CPU threads to use; by default, all that the process may"),
    "progress": Keyword("bool", "whether long work shows a bar; by default, on a terminal or in a notebook"),
}
SHARED_OPTIONS = {
    "band": Keyword("int", "a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping"),
    "band_fraction": Keyword("float", "in place of `band`, the radius as a share of the longer length"),
    "itakura": Keyword("float", "in place of `band`, Itakura's parallelogram with this steepest slope, usually 2"),
    **RUNNING_OPTIONS,
}


class Option(NamedTuple):
    """An option of some measures."""

    check: Callable[[str, Any], Hashable]  # from the name and the caller's value to a plain value
    parse: Callable[[str], Any]  # from the command line; `bool` marks a switch
    help: str
    annotation: str = ""  # in signatures, where it is not the type that `parse` is
    choices: tuple[str, ...] = ()


def _choice(choices: Iterable[str], help: str) -> Option:
    names = tuple(choices)
    return Option(partial(one_of, choices=names), str, f"{help}: {', '.join(names)}", choices=names)


def _point(name: str, value: Any) -> float | tuple[float, ...]:
    if np.ndim(value) == 0:
        return real_number(name, value)
    if len(value) == 0:
        raise ValueError(f"{name} is empty; give one number, or one for each channel")
    return tuple(real_number(name, number) for number in value)


def _each_point(name: str, value: Any, *, least: float = -math.inf) -> tuple[float, ...]:
    array = np.asarray(to_host(value))
    if array.ndim != 1 or not array.size or array.dtype.kind not in "fiub":
        raise TypeError(f"{name} must be a flat list of numbers, one for each point of a series")
    for extreme in (array.min(), array.max()):
        real_number(name, float(extreme), least=least)
    return tuple(array.astype(np.float64).tolist())


def _positive(name: str, value: Any) -> float:
    if real_number(name, value) <= 0:
        raise ValueError(f"{name} must be above 0, not {value}")
    return float(value)


def _power(name: str, value: Any) -> float:
    return math.inf if isinstance(value, float | np.floating) and value == math.inf else _positive(name, value)


def _scale_steps(name: str, value: Any) -> int:
    if whole_number(name, value, least=0) > MOST_SCALE_STEPS:
        raise ValueError(f"{name} must be at most {MOST_SCALE_STEPS}, not {value}")
    return int(value)


def numbers(text: str) -> float | tuple[float, ...]:
    return tuple(map(float, text.split(","))) if "," in text else float(text)


def slack(text: str) -> bool | int | tuple[int, ...]:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    return tuple(map(int, text.split(","))) if "," in text else int(text)


def _open(verb: str) -> Option:
    meaning = (
        f"True lets a path {verb} at any point of y; a number lets that many points of x or y go unmatched there; "
        "a pair has one number for x and one for y"
    )
    return Option(checked_slack, slack, meaning, "bool | int | tuple[int, int]")


_not_negative = partial(real_number, least=0)

OPTIONS = {
    "cost": _choice(COSTS, "the distance between two points"),
    "root": Option(flag, bool, "take the square root of the summed squares; on by default under the squared cost"),
    "epsilon": Option(_not_negative, float, "points at most this far apart match"),
    "steps": Option(
        checked_steps,
        str,
        f"the moves of a path: {', '.join(NAMED)}, or in Python a Steps",
        "str | Steps",
        tuple(NAMED),
    ),
    "open_begin": _open("start"),
    "open_end": _open("end"),
    "per_length": Option(flag, bool, "divide by the step pattern's divisor, usually n + m, or in edr by max(n, m)"),
    "gap": Option(
        _point,
        numbers,
        "the value that a skipped point is measured against; one, or one for each channel",
        "float | SeriesLike",
    ),
    "p": Option(_power, float, "the power of the norm"),
    "weights": Option(partial(_each_point, least=0), numbers, "a weight for each point of a series", "SeriesLike"),
    "reward": Option(_positive, float, "the score of a match"),
    "penalty": Option(_not_negative, float, "the price of a step off the diagonal"),
    "gamma": Option(_positive, float, "how soft the minimum over paths is, in units of the cost; near 0 it is DTW's"),
    "sigma": Option(_positive, float, "the width of the Gaussian kernel between two points"),
    "c": Option(_not_negative, float, "the price of a split or a merge"),
    "nu": Option(_not_negative, float, "stiffness: the price of each sample by which matched points lie apart"),
    "g": Option(_not_negative, float, "how steeply a cost's weight rises away from the diagonal"),
    "method": _choice(INTEGRALS, "what to give of the integral"),
    "times": Option(_each_point, numbers, "the times of the points, where all series share them", "SeriesLike"),
    "time_channel": Option(partial(whole_number, least=0), int, "the channel that holds each series' own times"),
    "threshold": Option(real_number, float, "the level that a run of points stays above"),
    "absolute": Option(flag, bool, "a run is of magnitudes at or above the threshold"),
    "plength": Option(partial(whole_number, least=4), int, "the points in a pattern, a multiple of 4"),
    "ascale": Option(_scale_steps, int, "the tenths by which a pattern's amplitude may be scaled, up to 4"),
    "tscale": Option(_scale_steps, int, "the tenths by which a pattern's duration may be scaled, up to 4"),
    "slidestep": Option(partial(whole_number, least=1), int, "the points from one pattern of the query to the next"),
}
