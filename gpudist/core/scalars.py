"""Checks on the single values that options take."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np


def whole_number(name: str, value: Any, *, least: int, hint: str = "") -> int:
    if isinstance(value, bool) or not isinstance(value, int | Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}. {hint}".strip())
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}. {hint}".strip())
    return int(value)


def real_number(name: str, value: Any, *, least: float = -math.inf, most: float = math.inf, hint: str = "") -> float:
    if isinstance(value, bool) or not isinstance(value, float | Real):
        raise TypeError(f"{name} must be a number, not {value!r}. {hint}".strip())
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}")
    if not least <= float(value) <= most:
        bounds = f"at least {least}" if most == math.inf else f"between {least} and {most}"
        raise ValueError(f"{name} must be {bounds}, not {value}. {hint}".strip())
    return float(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, (bool, np.bool_)):  # The compiler of torch 2.8 cannot follow a union.
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def optional_flag(name: str, value: Any) -> bool | None:
    return None if value is None else flag(name, value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")
    return value
