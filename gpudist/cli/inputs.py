"""The files that commands read. Their arguments are named X and Y, as in the library calls that they feed."""

import argparse
from pathlib import Path

from gpudist.datasets import Dataset
from gpudist.files import load


def add_file_options(parser: argparse.ArgumentParser, *, needs_labels: bool = False) -> None:
    group = parser.add_argument_group("files")
    group.add_argument("--skip-rows", type=int, metavar="N", help="ignore the first N lines of text files")
    parser.set_defaults(labelled=True)
    if not needs_labels:
        group.add_argument(
            "--no-labels", dest="labelled", action="store_false", help="the first column of text files is a sample"
        )
        group.add_argument(
            "--channels-first",
            action=argparse.BooleanOptionalAction,
            help="a 3-D .npy file is (series, channels, time) rather than (series, time, channels)",
        )


def read(path: Path, arguments: argparse.Namespace) -> Dataset:
    return load(path, labelled=arguments.labelled, skip_rows=arguments.skip_rows)


def describe_data(data: Dataset, channels_first: bool | None = None) -> str:
    """Enough for a reader to see that the file was understood."""
    lengths = {series.shape[-1 if channels_first else 0] for series in data.series}
    length = f"{min(lengths):,}" + (f" to {max(lengths):,}" if len(lengths) > 1 else "")
    text = f"{len(data.series):,} series of length {length}"
    if data.labels is None:
        return text
    classes = len(set(data.labels))
    return f"{text}, {classes:,} {'class' if classes == 1 else 'classes'}"
