"""The files that commands read. Their arguments are named X and Y, as in the library calls that they feed."""

import argparse
from pathlib import Path
from typing import Any

from gpudist.calls.gaps import fill_gaps
from gpudist.cli.options import given
from gpudist.core.scalars import whole_number
from gpudist.datasets import Dataset
from gpudist.files import READERS, load
from gpudist.files.npy import read_npy

FORMATS = "a .csv, .tsv or UCR text file, wide or long; .ts; .arff; or .npy"
TABLE_OPTIONS = ("labelled", "label_column", "id_column", "time_column", "columns", "by_column", "skip_rows")
FILE_OPTIONS = (*TABLE_OPTIONS, "padded")


def add_file_options(parser: argparse.ArgumentParser, *, needs_labels: bool = False) -> None:
    group = parser.add_argument_group("files (a COLUMN of a text file is a heading, a number from 1, or last)")
    group.add_argument("--fill-gaps", action="store_true", help="fill missing values with straight lines")
    group.add_argument(
        "--padded", action=argparse.BooleanOptionalAction, help="NaN at the end of a series is padding, not a gap"
    )
    group.add_argument("--skip-rows", type=int, metavar="N", help="ignore the first N lines of text files")
    group.add_argument(
        "--labels", dest="labelled", action="store_const", const=True, help="the first column of text files is a label"
    )
    if not needs_labels:
        group.add_argument(
            "--no-labels", dest="labelled", action="store_const", const=False, help="that column is a sample"
        )
        group.add_argument(
            "--channels-first",
            action=argparse.BooleanOptionalAction,
            help="a 3-D .npy file is (series, channels, time) rather than (series, time, channels)",
        )
    group.add_argument("--by-column", action=argparse.BooleanOptionalAction, help="each column is a series")
    group.add_argument("--label-column", metavar="COLUMN", help="the labels")
    group.add_argument("--id-column", metavar="COLUMN", help="in a long table, the series that a row belongs to")
    group.add_argument("--time-column", metavar="COLUMN", help="in a long table, the times")
    group.add_argument("--columns", type=lambda text: text.split(","), metavar="COLUMN,...", help="the values")


def read(path: Path, arguments: argparse.Namespace, *, mapped: bool = False) -> Dataset:
    """With `mapped`, a .npy file stays on the disk."""
    channels_first = getattr(arguments, "channels_first", None)
    options = _options_for(path, arguments)
    if mapped and path.suffix.lower() == ".npy" and not options:
        data = read_npy(path, mapped=True).loaded(path, arguments.padded)
    else:
        data = load(path, padded=arguments.padded, **options)
    if not arguments.fill_gaps:
        return data
    try:
        return Dataset(fill_gaps(data.series, channels_first=channels_first), data.labels)
    except ValueError as error:
        raise ValueError(f"{path}: {str(error).replace(' of X', '')}") from None


def _options_for(path: Path, arguments: argparse.Namespace) -> dict[str, Any]:
    """One command may read a table and another format, which takes no notice of the flags that describe the table."""
    if arguments.skip_rows is not None:
        whole_number("skip_rows", arguments.skip_rows, least=0)
    if path.suffix.lower() not in READERS:
        return given(arguments, TABLE_OPTIONS)
    # These two would change what is compared, so they go on to be refused.
    return {name: value for name in ("columns", "by_column") if (value := getattr(arguments, name))}


def describe_data(data: Dataset, channels_first: bool | None = None) -> str:
    """Enough for a reader to see that the file was understood."""
    unlike = data.series if isinstance(data.series, list) else data.series[:1]
    lengths = {series.shape[-1 if channels_first else 0] for series in unlike}
    length = f"{min(lengths):,}" + (f" to {max(lengths):,}" if len(lengths) > 1 else "")
    text = f"{len(data.series):,} series of length {length}"
    if data.labels is None:
        return text
    classes = len(set(data.labels))
    return f"{text}, {classes:,} {'class' if classes == 1 else 'classes'}"
