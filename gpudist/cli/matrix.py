"""Write all distances within one file, or between two.

Entry (i, j) is the distance from series i of FILE to series j of OTHER.
The output appears only once it is complete.

example:
  gpudist matrix GunPoint_TRAIN.tsv -o distances.npy --metric erp
"""

import argparse
import time
from pathlib import Path

import numpy as np

import gpudist
from gpudist.cli.inputs import FORMATS, add_file_options, describe_data, read
from gpudist.cli.options import add_options, describe_measure, options_of
from gpudist.cli.result import Result, aligned
from gpudist.files.output import check_destination, matrix_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("X", metavar="FILE", type=Path, help=f"the rows' series: {FORMATS}")
    parser.add_argument("Y", metavar="OTHER", type=Path, nargs="?", help="the columns' series; default: FILE")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="a .npy, .csv or .tsv file; .npy may be larger than memory"
    )
    add_options(parser)
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> Result:
    options, output = options_of(arguments), arguments.output
    paths = [path for path in (arguments.X, arguments.Y) if path is not None]
    check_destination(output, inputs=paths)
    sides = [read(path, arguments) for path in paths]
    rows, columns = sides[0].series, sides[-1].series
    shape = len(rows), len(columns)
    # The file is laid out before the call, so the library's default has to be known here.
    dtype = options.get("dtype", "float32" if rows[0].dtype == columns[0].dtype == np.float32 else "float64")

    start = time.perf_counter()
    with matrix_file(output, shape, np.dtype(dtype)) as out:
        gpudist.cdist(rows, columns if arguments.Y else None, arguments.metric, out=out, **options)
    seconds = time.perf_counter() - start

    lines = {
        "rows": describe_data(sides[0], arguments.channels_first),
        "columns": describe_data(sides[-1], arguments.channels_first),
        "measure": describe_measure(arguments),
        "time": f"{seconds:.2f} s",
        "wrote": f"{output} ({shape[0]:,} by {shape[1]:,}, {dtype})",
    }
    fields = {"metric": arguments.metric, "options": options, "output": str(output), "shape": shape, "dtype": dtype}
    return Result(aligned(lines), fields | {"seconds": seconds})
