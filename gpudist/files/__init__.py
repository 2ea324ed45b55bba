"""Reading collections of series from files, and writing matrices to them."""

from collections.abc import Sequence
from itertools import chain, islice
from os import PathLike
from pathlib import Path

from gpudist.core.scalars import optional_flag, whole_number
from gpudist.datasets import Dataset
from gpudist.files.arff import read_arff
from gpudist.files.contents import Contents, Loaded
from gpudist.files.layout import (
    Choices,
    Column,
    could_be_column_numbers,
    doubt_about,
    is_header,
    is_header_of_steps,
    layout_of,
)
from gpudist.files.long import from_long, read_by_column, read_long
from gpudist.files.npy import read_npy
from gpudist.files.padding import from_padded
from gpudist.files.table import Row, rows_of, split_header
from gpudist.files.ts import read_ts
from gpudist.files.wide import read_wide

__all__ = ["Dataset", "from_long", "from_padded", "load"]

# By suffix. UCR files come with any suffix or none, so tables are the default.
READERS = {".arff": read_arff, ".npy": read_npy, ".ts": read_ts}
UNSUPPORTED = (".gz", ".json", ".mat", ".npz", ".parquet", ".pkl", ".xls", ".xlsx", ".zip")
_TELLING_ROWS = 20  # enough to see how a file writes its numbers


def load(
    path: str | PathLike[str],
    *,
    labelled: bool | None = None,
    label_column: Column | None = None,
    id_column: Column | None = None,
    time_column: Column | None = None,
    columns: Sequence[Column] | None = None,
    by_column: bool | None = None,
    skip_rows: int | None = None,
    padded: bool | None = None,
) -> Loaded:
    """Reads a .ts, .arff or .npy file, or a text table: wide (a series a line, as in the UCR archive) or long.

    `.series` is an (n, time) or (n, time, channels) array, or a list of arrays if the lengths differ. `.labels` and
    `.ids` are None where the file has none. NaN padding is removed, and a gap stays NaN; `padded` says whether NaN
    at the end of a series is padding.

    The other options are for text tables whose header does not tell enough, and other formats refuse them. `labelled`
    says whether the first column holds labels. A column is given by its heading, its number from 1, or "last";
    `columns` are those of the values. `by_column` says whether each column is a series.

    Raises ValueError, naming the file and line, for anything that could be misread.
    """
    path = Path(path)
    labelled = optional_flag("labelled", labelled)
    by_column = optional_flag("by_column", by_column)
    padded = optional_flag("padded", padded)
    skip_rows = None if skip_rows is None else whole_number("skip_rows", skip_rows, least=0)
    if labelled is False and label_column is not None:
        raise ValueError(f"label_column={label_column!r} contradicts labelled=False")
    columns = [columns] if isinstance(columns, str | int) else columns
    check_supported(path)
    choices = Choices(labelled, label_column, id_column, time_column, columns, by_column)
    if reader := READERS.get(path.suffix.lower()):
        for name, value in (*choices._asdict().items(), ("skip_rows", skip_rows)):
            if value is not None:
                raise ValueError(f"{path}: {name} must be left out, since it applies only to text tables")
        return reader(path).loaded(path, padded)
    return _read_table(path, choices, skip_rows).loaded(path, padded)


def check_supported(path: Path) -> None:
    if (suffix := path.suffix.lower()) in UNSUPPORTED:
        raise ValueError(f"{path}: {suffix} files are not supported; use text (.csv, .tsv, .txt), .ts, .arff or .npy")


def _read_table(path: Path, choices: Choices, skip_rows: int | None) -> Contents:
    # A file in which the caller names a column has a header, whatever it looks like.
    named = [column for column in (*choices[1:4], *(choices.columns or ())) if isinstance(column, str)]
    headings = {name for name in named if not name.isdecimal() and name != "last"}

    def heads_the_table(row: Row) -> bool:
        if choices.by_column and is_header_of_steps(row):
            return True
        return is_header(row) or not headings.isdisjoint(map(str.strip, row.cells))

    header, rows = split_header(rows_of(path, skip_rows or 0), heads_the_table)
    if not (top := list(islice(rows, _TELLING_ROWS))):
        raise ValueError(f"{path}: holds no series")
    top_is_settled = skip_rows is not None or header is not None
    if not top_is_settled and could_be_column_numbers(top[0], top[1:]):
        raise doubt_about(top[0])
    layout, rows = layout_of(header, top[0], choices), chain(top, rows)
    if layout.kind == "wide":
        return read_wide(header, rows, layout, choices, top_is_settled=top_is_settled)
    if layout.kind == "long":
        return read_long(header, rows, layout, choices)
    return read_by_column(header, rows, layout, choices, top_is_settled=top_is_settled)
