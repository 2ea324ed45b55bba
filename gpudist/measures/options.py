"""The options that measures take. A name means the same for every measure that has it."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gpudist.core.scalars import flag, one_of, real_number
from gpudist.measures.costs import COSTS


class Option(NamedTuple):
    check: Callable[[str, Any], Hashable]  # from the name and the caller's value to a plain value
    parse: Callable[[str], Any]  # from the command line; `bool` marks a switch
    help: str


def _point(name: str, value: Any) -> float | tuple[float, ...]:
    if np.ndim(value) == 0:
        return real_number(name, value)
    if len(value) == 0:
        raise ValueError(f"{name} is empty; give one number, or one for each channel")
    return tuple(real_number(name, number) for number in value)


def numbers(text: str) -> float | tuple[float, ...]:
    return tuple(map(float, text.split(","))) if "," in text else float(text)


OPTIONS = {
    "cost": Option(partial(one_of, choices=COSTS), str, f"the distance between two points: {', '.join(COSTS)}"),
    "root": Option(flag, bool, "take the square root of the summed squares"),
    "epsilon": Option(partial(real_number, least=0), float, "points at most this far apart match"),
    "per_length": Option(flag, bool, "divide by the longer length"),
    "gap": Option(_point, numbers, "the value that a skipped point is measured against; one, or one for each channel"),
}
