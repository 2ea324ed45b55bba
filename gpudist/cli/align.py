"""Align two series, and write or draw the path.

Each file holds one series: a column, a row, a column for each channel (with or without a header), or a .npy array.
Each row of the path is a position in A and one in B, counted from 0; -1 stands for the partner of a skipped point.

example:
  gpudist align first.csv second.csv -o path.csv --plot alignment.png
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import gpudist
from gpudist.calls.gaps import filled
from gpudist.cli.options import add_options, describe_measure, options_of
from gpudist.cli.result import Result, aligned
from gpudist.core import intake
from gpudist.core.collection import Collection
from gpudist.core.scalars import whole_number
from gpudist.core.window import WINDOW_OPTIONS
from gpudist.files.output import check_destination, write_matrix
from gpudist.files.single import Single, read_single
from gpudist.plots import check_figure_path
from gpudist.plots.alignment import plot_alignment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("X", metavar="A", type=Path, help="the first series")
    parser.add_argument("Y", metavar="B", type=Path, help="the second series")
    parser.add_argument("-o", "--output", type=Path, help="write the path to this .csv, .tsv or .npy file")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the alignment in this .png, .pdf or .svg file")
    parser.add_argument("--fast", type=int, metavar="RADIUS", help="use FastDTW, which is approximate; 1 is usual")
    add_options(parser)
    group = parser.add_argument_group("files")
    group.add_argument("--fill-gaps", action="store_true", help="fill missing values with straight lines")
    group.add_argument("--skip-rows", type=int, metavar="N", help="ignore the first N lines of text files")
    group.add_argument(
        "--columns", type=lambda text: text.split(","), help="the channels, by heading or by number from 1: x,y or 2,3"
    )
    group.add_argument(
        "--channels-first", action=argparse.BooleanOptionalAction, help="each row is a channel rather than a time step"
    )


def run(arguments: argparse.Namespace) -> Result:
    options, paths, output = options_of(arguments), (arguments.X, arguments.Y), arguments.output
    _check(arguments)
    files = [read_single(path, arguments.skip_rows, arguments.columns, keep_gaps=arguments.fill_gaps) for path in paths]
    files[1] = files[1].ordered_like(files[0])
    x, y = (
        intake.one_series(name, file.values, arguments.channels_first) for name, file in zip("XY", files, strict=True)
    )
    if arguments.fill_gaps:
        x, y = (replace(series, values=filled(series)) for series in (x, y))

    start = time.perf_counter()
    if arguments.fast is None:
        found = gpudist.align(x, y, arguments.metric, **options)
    else:
        found = gpudist.fastdtw(x, y, radius=arguments.fast, **options)
    seconds = time.perf_counter() - start

    measure = describe_measure(arguments)
    if arguments.fast is not None:
        measure += f", approximated by FastDTW with radius {arguments.fast}"
    lines = {"A": _described(x, files[0]), "B": _described(y, files[1]), "measure": measure}
    lines |= {"distance": f"{found.distance:.10g}", "time": f"{seconds:.2f} s", "path": f"{len(found.path):,} steps"}
    if output:
        write_matrix(output, found.path)
    lines["path"] += f", written to {output}" if output else "; -o FILE writes them"
    if arguments.plot:
        title, names = f"{measure}: distance {found.distance:.6g}", [path.name for path in paths]
        plot_alignment(x.values, y.values, found.path, names, title).savefig(arguments.plot)
        lines["plot"] = str(arguments.plot)
    fields = {"metric": arguments.metric, "options": options, "fast": arguments.fast, "distance": found.distance}
    written = {"output": output and str(output), "plot": lines.get("plot")}
    return Result(aligned(lines), fields | {"steps": len(found.path), "seconds": seconds} | written)


def _check(arguments: argparse.Namespace) -> None:
    """What can be refused before any file is read."""
    if arguments.skip_rows is not None:
        whole_number("skip_rows", arguments.skip_rows, least=0)
    if arguments.fast is not None:
        whole_number("--fast", arguments.fast, least=0)
        if arguments.metric != "dtw" or any(getattr(arguments, name) is not None for name in WINDOW_OPTIONS):
            raise ValueError("--fast applies only to --metric dtw with no band or other window")
    if arguments.plot:
        check_figure_path(arguments.plot)
    if arguments.output:
        check_destination(arguments.output, inputs=(arguments.X, arguments.Y))


def _described(series: Collection, file: Single) -> str:
    """Enough for a reader to see that the file was understood."""
    text = f"{series.longest:,} points" + (f" of {series.channels:,} channels" if series.channels > 1 else "")
    return text + "".join(f"; column {heading!r} is not compared" for heading in file.ignored)
