"""Results that are a table: its first rows are printed, and all of them go to a file or into the JSON."""

import argparse
import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from gpudist.cli.options import describe_measure
from gpudist.cli.result import Result, aligned, tabulated
from gpudist.files.output import DELIMITERS, check_destination, inert, write_table

_PRINTED_ROWS = 20


def add_output_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, help="write all the rows to this .csv or .tsv file")


def check_output(arguments: argparse.Namespace) -> None:
    if arguments.output:
        inputs = filter(None, (arguments.X, getattr(arguments, "Y", None)))
        check_destination(arguments.output, inputs, DELIMITERS)


def listing(
    arguments: argparse.Namespace, read: dict[str, str], columns: dict[str, list[Any]], seconds: float, **fields: Any
) -> Result:
    """`read` describes each input, by its role."""

    def rows() -> Iterator[tuple[Any, ...]]:
        return zip(*columns.values(), strict=True)

    output, count = arguments.output, len(next(iter(columns.values())))
    lines = read | {"measure": describe_measure(arguments), "time": f"{seconds:.2f} s", "rows": f"{count:,}"}
    fields |= {"metric": arguments.metric, "read": list(read.values()), "seconds": seconds}
    if output:
        cells = ([inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows())
        write_table(output, (row for part in ([columns], cells) for row in part))
        lines["rows"] += f", written to {output}"
        return Result(aligned(lines), fields | {"output": str(output)})
    if count > _PRINTED_ROWS:
        lines["rows"] += f", of which the first {_PRINTED_ROWS} follow; -o FILE writes them all"
    table = tabulated([list(columns), *(list(map(_shown, row)) for row in islice(rows(), _PRINTED_ROWS))])
    # JSON has no infinity.
    columns = {name: [None if cell == math.inf else cell for cell in cells] for name, cells in columns.items()}
    return Result(f"{aligned(lines)}\n\n{table}", fields | {"output": None, "columns": columns})


def _shown(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.6g}"
    return text if (text := str(cell)).isprintable() else repr(text)
