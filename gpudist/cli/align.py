"""Align two series, and write or draw the path.

Each file holds one series: a column, a row, a column for each channel (with or without a header), or a .npy array.
Each row of the path is a position in A and one in B, counted from 0; -1 stands for the partner of a skipped point.

example:
  gpudist align first.csv second.csv -o path.csv --plot alignment.png
"""

import argparse
import time
from pathlib import Path

import gpudist
from gpudist.cli.inputs import add_one_series_options, read_pair
from gpudist.cli.options import add_options, describe_measure, options_of
from gpudist.cli.result import Result, aligned
from gpudist.core.scalars import whole_number
from gpudist.core.window import WINDOW_OPTIONS
from gpudist.files.output import check_destination, write_matrix
from gpudist.plots import check_figure_path
from gpudist.plots.alignment import plot_alignment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("X", metavar="A", type=Path, help="the first series")
    parser.add_argument("Y", metavar="B", type=Path, help="the second series")
    parser.add_argument("-o", "--output", type=Path, help="write the path to this .csv, .tsv or .npy file")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the alignment in this .png, .pdf or .svg file")
    parser.add_argument("--fast", type=int, metavar="RADIUS", help="use FastDTW, which is approximate; 1 is usual")
    add_options(parser)
    add_one_series_options(parser)


def run(arguments: argparse.Namespace) -> Result:
    options, paths, output = options_of(arguments), (arguments.X, arguments.Y), arguments.output
    _check(arguments)
    (x, _, first), (y, _, second) = read_pair(arguments)

    start = time.perf_counter()
    if arguments.fast is None:
        found = gpudist.align(x, y, arguments.metric, **options)
    else:
        found = gpudist.fastdtw(x, y, radius=arguments.fast, **options)
    seconds = time.perf_counter() - start

    measure = describe_measure(arguments)
    if arguments.fast is not None:
        measure += f", approximated by FastDTW with radius {arguments.fast}"
    lines = {"A": first, "B": second, "measure": measure}
    lines |= {"distance": f"{found.distance:.10g}", "time": f"{seconds:.2f} s", "path": f"{len(found.path):,} steps"}
    if output:
        write_matrix(output, found.path)
    lines["path"] += f", written to {output}" if output else "; -o FILE writes them"
    if arguments.plot:
        title, names = f"{measure}: distance {found.distance:.6g}", [path.name for path in paths]
        plot_alignment(x.values, y.values, found.path, names, title).savefig(arguments.plot)
        lines["plot"] = str(arguments.plot)
    fields = {"metric": arguments.metric, "options": options, "fast": arguments.fast, "distance": found.distance}
    written = {"output": output and str(output), "plot": lines.get("plot"), "read": [lines["A"], lines["B"]]}
    return Result(aligned(lines), fields | {"steps": len(found.path), "seconds": seconds} | written)


def _check(arguments: argparse.Namespace) -> None:
    """What can be refused before any file is read."""
    if arguments.fast is not None:
        whole_number("--fast", arguments.fast, least=0)
        if arguments.metric != "dtw" or any(getattr(arguments, name) is not None for name in WINDOW_OPTIONS):
            raise ValueError("--fast applies only to --metric dtw with no band or other window")
    if arguments.plot:
        check_figure_path(arguments.plot)
    if arguments.output:
        check_destination(arguments.output, inputs=(arguments.X, arguments.Y))
