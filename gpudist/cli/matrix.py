"""Write all distances within one file, or between two.

Entry (i, j) is the distance from series i of FILE to series j of OTHER.
The output appears only once it is complete. After an interruption,
the same command goes on with a .npy output from where it was.

example:
  gpudist matrix GunPoint_TRAIN.tsv -o distances.npy --metric erp
"""

import argparse
import time
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

import gpudist
from gpudist.cli.inputs import FORMATS, InputFile, add_file_options, read_sides
from gpudist.cli.options import add_options, describe_measure, options_of
from gpudist.cli.result import Result, aligned
from gpudist.cli.scheduler import add_scheduler_option, connected
from gpudist.files.output import check_destination, inert, write_matrix, write_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("X", metavar="FILE", type=Path, help=f"the rows' series: {FORMATS}")
    parser.add_argument("Y", metavar="OTHER", type=Path, nargs="?", help="the columns' series; default: FILE")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="a .npy, .csv or .tsv file; .npy may be larger than memory"
    )
    parser.add_argument("--condensed", action="store_true", help="only the pairs i < j of FILE, in SciPy's order")
    parser.add_argument(
        "--ids",
        action=argparse.BooleanOptionalAction,
        help="head the rows and columns of a .csv or .tsv output with the series' ids; default: if the series have ids",
    )
    add_scheduler_option(parser)
    add_options(parser)
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> Result:
    options, output = options_of(arguments), arguments.output
    paths = [path for path in (arguments.X, arguments.Y) if path is not None]
    if arguments.condensed and arguments.Y:
        raise ValueError("--condensed takes one file")
    check_destination(output, inputs=paths)
    direct = output.suffix.lower() == ".npy"
    if direct and arguments.ids:
        raise ValueError("--ids needs a .csv or .tsv output")
    sides = read_sides(arguments, mapped=True)
    collections, understood = [side.series for side in sides], [side.description for side in sides]
    call: Callable[..., Any] = gpudist.pdist if arguments.condensed else gpudist.cdist
    has_ids = any(side.data.ids is not None for side in sides) if arguments.ids is None else arguments.ids

    start = time.perf_counter()
    with connected(arguments) as client:
        result = call(*collections, metric=arguments.metric, out=output if direct else None, client=client, **options)
    if not direct and has_ids:
        write_table(output, _with_ids(result, sides))
    elif not direct:
        write_matrix(output, result[:, None] if arguments.condensed else result)
    shape, dtype = result.shape, str(result.dtype)
    seconds = time.perf_counter() - start

    lines = {
        "rows": understood[0],
        "columns": understood[-1],
        "measure": describe_measure(arguments),
        "time": f"{seconds:.2f} s",
        "wrote": f"{output} ({' by '.join(f'{side:,}' for side in shape)}, {dtype})",
    }
    fields = {"metric": arguments.metric, "options": options, "output": str(output), "shape": shape, "dtype": dtype}
    return Result(aligned(lines), fields | {"seconds": seconds, "read": understood})


def _with_ids(result: np.ndarray, sides: list[InputFile]) -> Iterator[list[Any]]:
    """A matrix under a header, with an id before each row. A condensed one becomes a list of pairs."""
    rows, columns = ([inert(str(name)) for name in side.names()] for side in (sides[0], sides[-1]))
    if result.ndim == 2:
        yield ["id", *columns]
        yield from ([name, *row.tolist()] for name, row in zip(rows, result, strict=True))
    else:
        yield ["first", "second", "distance"]
        yield from ([*pair, float(distance)] for pair, distance in zip(combinations(rows, 2), result, strict=True))
