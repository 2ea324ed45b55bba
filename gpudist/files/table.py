"""A table as typed columns, whether it came from text, from Parquet or from a DataFrame."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gpudist.core import frames
from gpudist.core.columns import Content, content_of
from gpudist.files.cells import number_in
from gpudist.files.padding import collected


@dataclass
class Layout:
    """The positions of the columns that have each role. `others` are those that have none yet."""

    label: list[int]
    ids: list[int]
    time: list[int]
    values: list[int]
    others: list[int]
    index: list[int]  # pandas' row index


@dataclass
class Table:
    """A column is known by its position from 0, and so is a row."""

    source: object
    headings: list[Any]  # empty if there is no header
    columns: list[pd.Series]
    levels: int = 0  # how many of the first columns were the index of a DataFrame
    tails: list[np.ndarray] | None = None  # the numbers after the last column, where rows do not make columns

    @cached_property
    def contents(self) -> list[Content]:
        return list(map(content_of, self.columns))

    def holds_words(self, at: int) -> bool:
        """Whether a column holds times or words. Words under no heading do not count: they may be a damaged series."""
        return self.contents[at] == "times" or (self.contents[at] == "words" and bool(self.headings))

    def error(self, cause: str, row: Any = None) -> ValueError:
        return ValueError(f"{self.source}{'' if row is None else f', row {row}'}: {cause}")

    def error_at(self, codes: np.ndarray, code: int, cause: str) -> ValueError:
        """An error that names the first row whose entry in `codes` is `code`."""
        return self.error(cause, np.argmax(codes == code))

    def refuse_shifted_cells(self, *, rows_have_keys: bool) -> None:
        """Does nothing here, since only a text file can lack a cell or a row."""

    def heading(self, at: int) -> Any:
        """The column's heading, or its number from 1 if it has none."""
        return self.headings[at] if self.headings and self.headings[at] != "" else at + 1

    def name(self, at: int) -> str:
        """The column as the caller would write it in an option."""
        return repr(self.heading(at) if self.headings.count(self.heading(at)) == 1 else at + 1)

    def names(self, columns: Sequence[int]) -> str:
        """As `name`, for a list of columns. In a file's long list, each run is written like "3-20"."""
        if len(columns) <= 6 or not isinstance(self.source, Path):
            return f"[{', '.join(map(self.name, columns))}]"
        runs = np.split(np.add(columns, 1), np.flatnonzero(np.diff(columns) != 1) + 1)
        return repr([f"{run[0]}-{run[-1]}" if len(run) > 1 else int(run[0]) for run in runs])

    def id_advice(self, ids: list[int], candidates: list[int]) -> str:
        """Words for a message, naming the candidate column that is likeliest to hold ids. Floats are never ids."""
        likely = [at for at in candidates if self.columns[at].dtype.kind != "f"]
        for at in sorted(likely, key=self.holds_words, reverse=True):
            return f", or id_column={self.names([*ids, at]) if ids else self.name(at)} if that tells series apart"
        return ""

    def keys(self, at: int, *, as_labels: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """A code for each row, and the value of each code in order of first appearance. No row may be empty."""
        codes, cells = pd.factorize(self.columns[at])
        if codes.min() < 0:
            raise self.error_at(codes, -1, f"column {self.name(at)} has no value")
        return codes, np.asarray(cells)

    def number_in(self, cell: str) -> float:
        """The number in a cell of text. The error that it raises says what is wrong with the cell."""
        if (number := number_in(cell)) is None:
            raise ValueError("is not a number")
        return number

    def numbers(self, columns: Sequence[int]) -> Any:
        """A (rows, columns) array, or a list of rows if there are `tails` of different lengths."""
        parts = [self.columns[at] if self.columns[at].dtype.kind in "fiub" else self._parsed(at) for at in columns]
        dtype = np.float32 if all(part.dtype.kind == "f" and part.dtype.itemsize == 4 for part in parts) else np.float64
        array = np.stack([part.to_numpy(dtype, na_value=np.nan) for part in parts], axis=1)
        return array if self.tails is None else collected(list(map(np.append, array, self.tails)))

    def _parsed(self, at: int) -> pd.Series:
        """The numbers of a column that pandas left as text."""
        if self.contents[at] == "lists":
            raise self.error(f"column {self.name(at)} holds lists; pass that column itself as a collection")
        codes, cells = pd.factorize(self.columns[at])
        numbers = np.full(len(cells) + 1, np.nan)  # The code of a null is -1.
        for code, cell in enumerate(cells):
            try:
                numbers[code] = cell if isinstance(cell, Real) else self.number_in(str(cell))
            except ValueError as error:
                cause = f"{str(cell)[:40]!r} in column {self.name(at)} {error}"
                if code == 0 and not self.headings and self.contents[at] == "words":
                    cause += f". Pass label_column={at + 1} if it holds the labels, or name the columns of values"
                raise self.error_at(codes, code, cause) from None
        return pd.Series(numbers[codes])


def table_of(frame: Any, source: object) -> Table:
    """From a pandas, polars or pyarrow frame, or a dict of columns."""
    if (named := frames.columns_of(frame)) is None:
        raise TypeError(f"from_long takes a DataFrame or a dict of columns, not {type(frame).__name__}")
    index = []
    if isinstance(frame, pd.DataFrame) and not (isinstance(frame.index, pd.RangeIndex) and frame.index.name is None):
        levels = map(frame.index.get_level_values, range(frame.index.nlevels))
        index = [("" if level.name is None else level.name, level) for level in levels if level.name not in frame]
    columns = [pd.Series(column) for _, column in index + named]  # A Series turns masked values into nulls.
    if len(lengths := set(map(len, columns))) != 1 or 0 in lengths:
        raise ValueError(f"{source}: needs the same number of rows, above 0, in each column")
    return Table(source, [heading for heading, _ in index + named], columns, len(index))


def read_parquet(path: Path) -> Table:
    try:
        with path.open("rb") as file:
            return table_of(pd.read_parquet(file), path)
    except ImportError as error:
        raise ModuleNotFoundError(f'{path}: Parquet needs the parquet extra: pip install ".[parquet]"') from error
    except ValueError as error:
        raise ValueError(f"{path}: cannot be read as Parquet ({error})") from None
