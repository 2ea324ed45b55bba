"""The library's options as flags. Those of the measures come from the registry."""

import argparse
import inspect
from collections.abc import Iterable
from typing import Any

from gpudist.core.window import WINDOW_OPTIONS
from gpudist.measures import METRICS, OPTIONS
from gpudist.measures.registry import takers

ENGINE_OPTIONS = ("device", "dtype", "threads")
LIBRARY_OPTIONS = (*OPTIONS, *WINDOW_OPTIONS, *ENGINE_OPTIONS, "channels_first")


def flag_of(name: str) -> str:
    return "-k" if name == "k" else "--" + name.replace("_", "-")


def add_options(
    parser: argparse.ArgumentParser,
    default_dtype: str = "float64, or float32 for float32 files",
    metrics: Iterable[str] = METRICS,
    options: Iterable[str] = OPTIONS,
) -> None:
    summaries = "\n".join(f"  {name:19} {METRICS[name].summary}" for name in metrics)
    group = parser.add_argument_group("measure", summaries.replace("%", "%%"))
    group.add_argument("--metric", choices=list(metrics), default="dtw", help="default: dtw")
    for name in options:
        option = OPTIONS[name]
        kind: dict[str, Any] = (
            {"action": argparse.BooleanOptionalAction} if option.parse is bool else {"type": option.parse}
        )
        group.add_argument(
            flag_of(name), help=f"{option.help}. For {takers(name, metrics, _shown)}".replace("%", "%%"), **kind
        )

    window = parser.add_argument_group("warping window (one at most; default: none)").add_mutually_exclusive_group()
    window.add_argument("--band", type=radius, metavar="RADIUS", help="Sakoe-Chiba radius in samples; 0 is no warping")
    window.add_argument("--band-fraction", type=float, metavar="SHARE", help="the radius as a share of the length: 0.1")
    window.add_argument("--itakura", type=float, metavar="SLOPE", help="Itakura's parallelogram; 2 is usual")
    add_hardware_options(parser, default_dtype)


def add_hardware_options(parser: argparse.ArgumentParser, default_dtype: str) -> None:
    group = parser.add_argument_group("hardware")
    group.add_argument("--device", help="auto (default), cpu, cuda, cuda:N or numba-cuda")
    group.add_argument("--dtype", choices=("float32", "float64"), help=f"default: {default_dtype}")
    group.add_argument("--threads", type=int, metavar="N", help="CPU threads; default: all")


def radius(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a whole number of samples; for a share of the length, use --band-fraction 0.1 or the like"
        ) from None


def options_of(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keyword options for a library call. Those of the wrong measure are refused before any file is read."""
    defaults = METRICS[arguments.metric].defaults
    for name, option in OPTIONS.items():
        if getattr(arguments, name, None) is None:
            if defaults.get(name) is inspect.Parameter.empty:
                raise ValueError(f"--metric {arguments.metric} needs {flag_of(name)}: {option.help}")
        elif name not in defaults:
            takes = ", ".join(map(flag_of, defaults))
            raise ValueError(f"{flag_of(name)} does not apply to --metric {arguments.metric}, which takes {takes}")
    return given(arguments, LIBRARY_OPTIONS)


def given(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}


def describe_measure(arguments: argparse.Namespace) -> str:
    settings = given(arguments, (*OPTIONS, *WINDOW_OPTIONS))
    return ", ".join([arguments.metric, *(f"{name.replace('_', ' ')} {value}" for name, value in settings.items())])


def _shown(default: Any) -> str:
    return ("on" if default else "off") if isinstance(default, bool) else str(default)
