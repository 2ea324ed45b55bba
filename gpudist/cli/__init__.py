"""The `gpudist` command.

Each subcommand is a module with `add_arguments(parser)` and `run(arguments)`, or a group with `COMMANDS` of its own.
"""

import argparse
import io
import json
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any, NoReturn

from gpudist.cli import align, check, classify, cluster, demo, info, knn, matrix, search, study
from gpudist.cli.errors import explain
from gpudist.engines.base import DeviceError

COMMANDS = {
    "demo": demo,
    "info": info,
    "classify": classify,
    "matrix": matrix,
    "knn": knn,
    "cluster": cluster,
    "align": align,
    "search": search,
    "check": check,
    "study": study,
}
MISMATCH, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141  # The last two are what a shell gives for the signal.


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: {message}. See '{self.prog} --help'.\n")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A label may hold letters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _parser()
    arguments = parser.parse_args(argv)
    if arguments.command is None:
        parser.print_help(sys.stderr)
        return BAD_INPUT
    try:
        with _termination_as_interrupt(), _warnings_in_one_line(arguments):
            result = arguments.run(arguments)
        print(json.dumps(result.fields, allow_nan=False) if arguments.json else result.text, flush=True)
    except KeyboardInterrupt:
        print(f"gpudist {arguments.command}: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits.
        return PIPE_CLOSED
    except (ValueError, TypeError, OverflowError, MemoryError, OSError, ModuleNotFoundError, DeviceError) as error:
        print(f"gpudist {arguments.command}: {explain(error, arguments)}", file=sys.stderr)
        return BAD_INPUT
    return 0 if result.ok else MISMATCH


def _parser() -> Parser:
    parser = Parser(
        prog="gpudist",
        description="Exact distances between time series, on GPUs and CPUs.",
        epilog="Start with 'gpudist demo'. 'gpudist COMMAND --help' lists a command's options.",
    )
    _add_commands(parser.add_subparsers(dest="command", title="commands", metavar="COMMAND"), COMMANDS)
    return parser


def _add_commands(commands: Any, modules: Mapping[str, ModuleType]) -> None:
    for name, module in modules.items():
        command = commands.add_parser(
            name,
            help=(module.__doc__ or name).splitlines()[0],
            description=module.__doc__,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # A new option must not change what a script means.
        )
        if hasattr(module, "COMMANDS"):
            group = command.add_subparsers(title="commands", metavar="COMMAND", required=True)
            _add_commands(group, module.COMMANDS)
        else:
            command.add_argument("--json", action="store_true", help="print the result as one JSON object")
            command.set_defaults(run=module.run)
            module.add_arguments(command)


@contextmanager
def _warnings_in_one_line(arguments: argparse.Namespace) -> Iterator[None]:
    """Like errors, in the command's terms, and with no line of source."""

    def show(message: Any, *_: Any, **__: Any) -> None:
        print(f"gpudist {arguments.command}: warning: {explain(message, arguments)}", file=sys.stderr)

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """Job schedulers stop programs with SIGTERM, which would otherwise leave an unfinished output's draft behind."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
