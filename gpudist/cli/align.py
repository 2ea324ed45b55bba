"""Align two series, and write or draw the path.

Each file holds one series: a column, a row, a column for each channel (with or without a header), or a .npy array.
Each row of the path is a position in A and one in B, counted from 0; -1 stands for the partner of a skipped point.
With --costs, one file holds a matrix of costs instead, with a row for each point of A and a column for each of B.

examples:
  gpudist align first.csv second.csv -o path.csv --plot alignment.png --table
  gpudist align --costs costs.npy --steps monotonic -o path.csv
"""

import argparse
import time
from pathlib import Path
from typing import Any

import gpudist
from gpudist.cli.inputs import add_one_series_options, read_costs, read_pair
from gpudist.cli.options import add_options, describe_measure, flag_of, given, options_of
from gpudist.cli.result import Result, aligned
from gpudist.core.scalars import whole_number
from gpudist.core.window import WINDOW_OPTIONS
from gpudist.files.output import check_destination, write_matrix
from gpudist.measures.registry import OF_COST_MATRICES, WITH_FASTDTW
from gpudist.plots import check_figure_path
from gpudist.plots.alignment import plot_alignment, plot_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("X", metavar="A", type=Path, help="the first series, or with --costs the matrix")
    parser.add_argument("Y", metavar="B", type=Path, nargs="?", help="the second series")
    parser.add_argument("--costs", action="store_true", help="A is a matrix of costs, and there is no B")
    parser.add_argument("-o", "--output", type=Path, help="write the path to this .csv, .tsv or .npy file")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the alignment in this .png, .pdf or .svg file")
    parser.add_argument("--table", action="store_true", help="with --plot, draw the accumulated table under the path")
    parser.add_argument("--fast", type=int, metavar="RADIUS", help="use FastDTW, which is approximate; 1 is usual")
    add_options(parser)
    add_one_series_options(parser)


def run(arguments: argparse.Namespace) -> Result:
    options, output = options_of(arguments), arguments.output
    _check(arguments)
    if arguments.costs:
        costs = read_costs(arguments)
        inputs: list[Any] = [costs, None]
        read = {"costs": f"{arguments.X}: {costs.shape[0]:,} by {costs.shape[1]:,}"}
    else:
        (x, _, first), (y, _, second) = read_pair(arguments)
        inputs, read = [x, y], {"A": first, "B": second}
    # A table too large to hold is refused before the path is sought.
    table = gpudist.table(inputs[0], inputs[1], arguments.metric, **options) if arguments.table else None

    start = time.perf_counter()
    found = _alignment(arguments, inputs, options)
    seconds = time.perf_counter() - start

    measure = describe_measure(arguments)
    if arguments.fast is not None:
        measure += f", approximated by FastDTW with radius {arguments.fast}"
    lines = read | {"measure": measure}
    lines |= {"distance": f"{found.distance:.10g}", "time": f"{seconds:.2f} s", "path": f"{len(found.path):,} steps"}
    if output:
        write_matrix(output, found.path)
    lines["path"] += f", written to {output}" if output else "; -o FILE writes them"
    if arguments.plot:
        title = f"{measure}: distance {found.distance:.6g}"
        if arguments.costs:
            figure = plot_table(costs if table is None else table, found.path, "AB", title)
        else:
            figure = plot_alignment(x.values, y.values, found.path, [arguments.X.name, arguments.Y.name], title, table)
        figure.savefig(arguments.plot)
        lines["plot"] = str(arguments.plot)
    fields = {"metric": arguments.metric, "options": options, "fast": arguments.fast, "distance": found.distance}
    written = {"output": output and str(output), "plot": lines.get("plot"), "read": list(read.values())}
    return Result(aligned(lines), fields | {"steps": len(found.path), "seconds": seconds} | written)


def _alignment(arguments: argparse.Namespace, inputs: list[Any], options: dict[str, Any]) -> Any:
    if arguments.costs:
        return gpudist.align_costs(inputs[0], **options)
    if arguments.fast is None:
        return gpudist.align(inputs[0], inputs[1], arguments.metric, **options)
    return gpudist.fastdtw(inputs[0], inputs[1], radius=arguments.fast, **options)


def _check(arguments: argparse.Namespace) -> None:
    """What can be refused before any file is read."""
    if arguments.costs == (arguments.Y is not None):
        raise ValueError("give two series, A and B, or one matrix with --costs")
    if arguments.costs:
        if arguments.metric not in OF_COST_MATRICES:
            raise ValueError(f"--costs sums the costs as dtw does, and takes no --metric {arguments.metric}")
        switches = [name for name in ("znormalize", "fill_gaps") if getattr(arguments, name)]
        for name in (*switches, *given(arguments, ("fast", "cost", "root", "channels_first"))):
            raise ValueError(f"{flag_of(name)} applies to series, and not to --costs")
    if arguments.table and not arguments.plot:
        raise ValueError("--table needs --plot FILE to draw it in")
    if arguments.fast is not None:
        whole_number("--fast", arguments.fast, least=0)
        if arguments.metric not in WITH_FASTDTW or given(arguments, WINDOW_OPTIONS):
            raise ValueError("--fast applies only to --metric dtw with no band or other window")
    if arguments.plot:
        check_figure_path(arguments.plot)
    if arguments.output:
        check_destination(arguments.output, inputs=[path for path in (arguments.X, arguments.Y) if path])
