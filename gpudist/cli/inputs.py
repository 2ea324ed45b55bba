"""The files that commands read. Their arguments are named X and Y, as in the library calls that they feed."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gpudist.cli.options import given
from gpudist.core import intake
from gpudist.core.collection import Collection
from gpudist.files import READERS, Loaded
from gpudist.files import read as read_file
from gpudist.files.choices import Choices
from gpudist.files.npy import read_array, read_npy
from gpudist.preprocessing.gaps import fill_gaps, filled
from gpudist.preprocessing.normalize import checked_and_normalized

FORMATS = "a .csv, .tsv, UCR text or .parquet table, wide or long; .ts; .tsf; .arff; or .npy"
COLUMN_OPTIONS = ("labelled", "label_column", "id_column", "time_column", "columns", "by_column")
FILE_OPTIONS = (*COLUMN_OPTIONS, "skip_rows", "decimal", "day_first", "calendar", "padded")
_SWITCH = argparse.BooleanOptionalAction


class InputFile(NamedTuple):
    """The series of one file."""

    series: Collection  # as the calls take them
    data: Loaded
    description: str

    def names(self) -> list[str] | list[int]:
        """The series' ids, or else their positions from 0."""
        return list(range(len(self.series))) if self.data.ids is None else list(map(str, self.data.ids))


def add_table_options(parser: argparse.ArgumentParser, *, normalizes: bool = True) -> Any:
    """The flags for any file, whether it holds one series or many. Gives their group."""
    group = parser.add_argument_group("files (a COLUMN of a table is a heading, a number from 1, or last)")
    add = group.add_argument
    add("--fill-gaps", action="store_true", help="fill missing values with straight lines")
    if normalizes:
        add("--znormalize", action="store_true", help="give each series' channels a mean of 0 and a deviation of 1")
    add("--skip-rows", type=int, metavar="N", help="ignore the first N lines of text files")
    add("--columns", type=_list, metavar="COLUMN,...", help="the values: x,y or 2,3 or 3-20")
    add("--time-column", metavar="COLUMN", help="the times that order the rows")
    add("--no-time-column", dest="time_column", action="store_const", const=False, help="keep the order of the rows")
    add("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma; the other separates thousands")
    add("--day-first", action=_SWITCH, help="01/02/2024 is the first of February")
    return group


def add_file_options(parser: argparse.ArgumentParser, *, needs_labels: bool = False, normalizes: bool = True) -> None:
    parser.set_defaults(expects="labelled" if needs_labels else "any")
    add = add_table_options(parser, normalizes=normalizes).add_argument
    add("--padded", action=_SWITCH, help="NaN at the end of a series is padding, not a gap")
    add("--labels", dest="labelled", action="store_const", const=True, help="the first column of a table is a label")
    add("--no-labels", dest="labelled", action="store_const", const=False, help="that column is a sample")
    if not needs_labels:
        add("--channels-first", action=_SWITCH, help="a 3-D .npy file is (series, channels, time)")
    add("--by-column", action=_SWITCH, help="each column is a series")
    add("--label-column", metavar="COLUMN", help="the labels")
    add("--id-column", type=_list, metavar="COLUMN,...", help="in a long table, the series that a row belongs to")
    add("--calendar", action=_SWITCH, help="in a long table, a time that only other series have is a gap")


def _list(text: str) -> list[str]:
    return text.split(",")


def add_one_series_options(parser: argparse.ArgumentParser, *, normalizes: bool = True) -> None:
    add = add_table_options(parser, normalizes=normalizes).add_argument
    add("--channels-first", action=_SWITCH, help="each row is a channel rather than a time step")


def read_sides(arguments: argparse.Namespace, names: str = "XY", *, mapped: bool = False) -> list[InputFile]:
    """The files among `names` that were given. The first one settles the order of the channels.

    With `mapped`, a .npy file stays on the disk.
    """
    sides: list[InputFile] = []
    for name in names:
        if path := getattr(arguments, name):
            data, channels_first = read(path, arguments, mapped=mapped), _channels_first(path, arguments)
            series = intake.many_series(name, data.series, channels_first)
            sides.append(_side(series, data, data.describe(channels_first), sides, arguments))
    return sides


def read_pair(arguments: argparse.Namespace, *, keeps_gaps: bool = False) -> list[InputFile]:
    """The files X and Y, which hold one series each. With `keeps_gaps`, Y may have missing values."""
    sides: list[InputFile] = []
    for name in "XY":
        refuse_gaps = not (arguments.fill_gaps or (keeps_gaps and name == "Y"))
        series, data = _read_one(name, getattr(arguments, name), arguments, refuse_gaps=refuse_gaps)
        series = replace(series, values=filled(series)) if arguments.fill_gaps else series
        sides.append(_side(series, data, data.describe(), sides, arguments))
    return sides


def read_costs(arguments: argparse.Namespace) -> np.ndarray:
    """The matrix in the file X. Every column of numbers is part of it."""
    path = arguments.X
    if _is_npy(path):
        costs = read_array(path)
    else:
        choices = replace(_choices(path, arguments), labelled=False, padded=False, by_column=False)
        costs = np.asarray(read_file(path, choices).series)
    if costs.ndim != 2:
        raise ValueError(f"{path}: has shape {costs.shape}, where a matrix of costs has two axes")
    for row, column in np.argwhere(np.isnan(costs))[:1] + 1:
        raise ValueError(f"{path}: row {row} of the matrix has no cost in column {column}; inf forbids a cell")
    return costs


def _side(series: Collection, data: Loaded, description: str, earlier: list[InputFile], arguments: Any) -> InputFile:
    if earlier and not arguments.columns:  # With --columns, the user has chosen the order of the channels.
        first, headed = earlier[0], replace(series, headings=tuple(data.channels or ()))
        series = replace(intake.with_headings(headed, first.series.name, first.data.channels), headings=None)
    if getattr(arguments, "znormalize", False):
        if getattr(arguments, "time_channel", None) is not None or getattr(arguments, "cost", None) == "haversine":
            raise ValueError("--znormalize would change the times or the degrees that this measure reads; drop it")
        series = replace(series, values=checked_and_normalized(series))
        description += "; z-normalised"
    return InputFile(series, data, description)


def read(path: Path, arguments: argparse.Namespace, *, mapped: bool = False) -> Loaded:
    choices = _choices(path, arguments)
    if mapped and _is_npy(path) and not choices.for_tables():
        data = read_npy(path, choices.padded, mapped=True)
    else:
        data = read_file(path, choices)
    if not arguments.fill_gaps:
        return data
    try:
        whole = Loaded(fill_gaps(data.series, channels_first=_channels_first(path, arguments)), data.labels)
    except ValueError as error:
        raise ValueError(f"{path}: {str(error).replace(' of X', '')}") from None
    vars(whole).update(vars(data))
    return whole


def _read_one(name: str, path: Path, arguments: argparse.Namespace, *, refuse_gaps: bool) -> tuple[Collection, Loaded]:
    """The one series of a file, and that file as it was understood. `name` is X or Y."""
    choices = replace(_choices(path, arguments), expects="one series", refuse_gaps=refuse_gaps)
    if _is_npy(path) and not choices.for_tables():
        array = read_array(path)
        data = Loaded(array if array.ndim == 3 else array[None], None)
    else:
        data = read_file(path, choices)
    if len(data.series) != 1:
        raise ValueError(f"{path}: holds {len(data.series):,} series, where one belongs")
    values, channels, channels_first = data.series[0], data.channels, arguments.channels_first
    if values.ndim < 3 and 1 in values.shape and data.times is None:  # One row is a series too.
        values, channels = values.reshape(-1), None if values.shape[1:] else channels
    if data.times is not None or (path.suffix.lower() in READERS and not _is_npy(path)):
        channels_first = False  # The times or the format have settled the layout.
    series = intake.one_series(name, values, channels_first)
    understood = Loaded(series.values[None], None)
    understood.channels, understood.ignored = None if channels_first else channels, data.ignored
    return series, understood


def _is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def _channels_first(path: Path, arguments: argparse.Namespace) -> bool | None:
    """Only a .npy file leaves the order of its axes open."""
    return getattr(arguments, "channels_first", None) if _is_npy(path) else False


def _choices(path: Path, arguments: argparse.Namespace) -> Choices:
    """One command may read a table and another format, which takes no notice of the flags that describe the table."""
    choices = Choices(**given(arguments, (*FILE_OPTIONS, "expects")))
    if path.suffix.lower() not in READERS:
        return choices
    # These two would change what is compared, so they go on to be refused.
    return Choices(columns=choices.columns, by_column=choices.by_column or None, padded=choices.padded)
