"""Delimited text into typed columns. The top rows show how a file is written, and pandas then reads all of it."""

import csv
import io
import mimetypes
import re
import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from statistics import mode
from typing import IO, Any

import numpy as np
import pandas as pd

from gpudist.core.columns import DATE, is_summary, role_of
from gpudist.files.cells import MISSING, failing_at, is_number, label_in, number_in, numbers_in, tidy
from gpudist.files.choices import Choices
from gpudist.files.contents import array_of
from gpudist.files.header import Row, split_header
from gpudist.files.table import Table

_NOT_TABLES = (".gz", ".json", ".mat", ".npz", ".pkl", ".xls", ".xlsx", ".zip")
_TOP_ROWS = 25  # Titles, the header and the first data are looked for among these.
_MOST_COLUMNS = 10_000  # pandas spends 10 µs or more on a column, which tells in a file of a few very long rows.
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_ASK_DECIMAL = "could have decimals or thousands. Pass decimal='.' or decimal=',' to name the decimal mark"
_TIME_STAMP = re.compile(r"\d{4}-\d\d-\d\d[ T]\d")
# Before 3.1, pandas got the last digit of many numbers wrong by default, and overlooked some mixes of time zones.
_IS_OLD_PANDAS = [*map(int, pd.__version__.split(".")[:2])] < [3, 1]


def read_text(path: Path, choices: Choices) -> Table:
    try:
        return _TextTable(path, choices)
    except UnicodeDecodeError:
        raise ValueError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except pd.errors.ParserError as error:
        raise ValueError(f"{path}: cannot be split into columns ({error})") from None


class _TextTable(Table):
    """The columns' index counts every row below the header, blank or not."""

    def __init__(self, path: Path, choices: Choices) -> None:
        self.source = self.path = path
        self.choices, skipped = choices, choices.skip_rows or 0
        self.piped = None if path.is_file() else path.read_bytes()  # A pipe can be read only once.
        with self.open(0) as file:
            start = file.buffer.read(4096)  # type: ignore[attr-defined]
        suffix = path.suffix.lower() if path.suffix.lower() in _NOT_TABLES else None
        if suffix or (b"\0" in start and start[:2] not in (b"\xff\xfe", b"\xfe\xff")):
            kind = re.match("audio|image|video", mimetypes.guess_type(path)[0] or "") or [suffix or "binary"]
            raise ValueError(f"{path}: holds {kind[0]} data, not a table. Read it with a library for that format")
        with self.open(skipped) as file:
            comments = [line.strip("# \n") for line in takewhile(re.compile(r"# |#?\s*$").match, file)]
        with self.open(skipped := skipped + len(comments)) as file:
            self.separator = _separator(list(islice(filter(str.strip, file), _TOP_ROWS)), choices)
            self.is_plain_file = self.piped is None and file.newlines in ("\n", "\r\n")  # type: ignore[attr-defined]
        comment: list[str] = next(self.split(filter(None, reversed(comments)), strict=False), [])
        top = list(islice((row for row in self.rows(skipped) if row.cells), _TOP_ROWS))
        self.headings, self.top = split_header(path, comment, top, choices)
        self.above = self.top[0].line - 1  # the number of lines above the data
        self.decimal = choices.decimal or _decimal_mark(cell for row in self.top for cell in row.cells[:100])
        self.columns = self.read_uneven_rows() if self.has_uneven_rows() else self.read_columns()
        unread = (column for column, cell in zip(self.columns, self.top[0].cells, strict=False) if is_number(cell))
        cells = (str(cell) for column in unread if column.dtype.kind == "O" for cell in column.unique())
        if not choices.decimal and self.decimal == "." and _decimal_mark(cells) == ",":  # It lay below the top rows.
            self.decimal = ","
            self.columns = self.read_uneven_rows() if self.tails else self.read_columns()
        self.check_rows()
        if self.separator == ";" and self.decimal == "." and not choices.decimal:
            self.refuse_points_for_thousands()

    def open(self, skipped: int) -> IO[str]:
        file = io.TextIOWrapper(self.path.open("rb") if self.piped is None else io.BytesIO(self.piped), "utf-8-sig")
        next(islice(file, skipped, skipped), None)
        return file

    def split(self, lines: Iterable[str], *, strict: bool = True) -> Any:
        lines = map(str.strip, lines) if self.separator == " " else lines
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def rows(self, skipped: int) -> Iterator[Row]:
        """Every row after the `skipped` lines. It is slower than pandas, but knows each row's line and width."""
        with self.open(skipped) as file:
            reader, line = self.split(file), skipped + 1
            try:
                for cells in reader:
                    filled = list(map(str.strip, cells))
                    while filled and not filled[-1]:
                        filled.pop()
                    yield Row(line, filled, len(cells))
                    line = skipped + reader.line_num + 1
            except csv.Error as error:
                raise failing_at(self.path, line)(f"cannot be split into columns; check its quotes ({error})") from None

    def has_uneven_rows(self) -> bool:
        """Whether each row is a series with no headings, and the rows are too unlike or too long to make columns."""
        if self.headings or set(self.choices.for_tables()) - {"labelled", "skip_rows", "decimal"}:
            return False
        with self.open(self.above) as file:
            lines = filter(str.strip, file)
            counts = {len(line.split()) if self.separator == " " else line.count(self.separator) for line in lines}
        return max(counts) > _MOST_COLUMNS or (len(counts) > 1 and not self.choices.one_row_per_time)

    def read_uneven_rows(self) -> list[pd.Series]:
        """Two columns, for any label and the first sample, and the numbers that follow them in each row."""
        heads, tails, widths = {}, [], []
        for index, (line, cells, width) in enumerate(self.rows(self.above)):
            if cells:
                heads[index] = [cell or None for cell in [*cells, ""][:2]]
                tails.append(numbers_in(cells[2:], failing_at(self.path, line), self.decimal))
                widths.append(width - 2)
        most = max(map(len, tails))  # In a row of full width, the empty cells at the end are missing values.
        self.tails = [
            np.append(tail, [np.nan] * (most - len(tail))) if width >= most else tail
            for tail, width in zip(tails, widths, strict=True)
        ]
        return [column for _, column in pd.DataFrame(heads.values(), list(heads)).items()]

    def read_columns(self) -> list[pd.Series]:
        first = self.top[0].cells
        words = [at for at, cell in enumerate(first) if not is_number(cell)]
        ids = self.choices.positions(self.path, self.headings, len(self.headings or first))[1]
        ids += [at for at, heading in enumerate(self.headings) if role_of(heading) == "id"]
        # These stay text, so that the ids 007 and 7 differ and long integers keep every digit.
        texts = [
            at for at, cell in enumerate(first) if at not in words and (at in ids or re.fullmatch(r"\d{16,}", cell))
        ]
        stamps = [at for at in words if at not in ids and _TIME_STAMP.match(first[at]) and not _IS_OLD_PANDAS]

        def read(width: int, texts: list[int]) -> pd.DataFrame:
            # NA can be an id. It also stays in the first column, to tell a row of missing values from a blank one.
            missing: dict[int, Any] = dict.fromkeys(range(width), MISSING) | dict.fromkeys([0, *ids], ("", "\t"))
            missing |= dict.fromkeys(stamps, ("", "\t", "now", "today"))  # pandas would take these for dates.
            options = {"na_values": missing, "keep_default_na": False, "dtype": dict.fromkeys(texts, str)}
            options |= {"sep": self.separator, "decimal": self.decimal, "skipinitialspace": True}
            options |= {"float_precision": "round_trip"} if _IS_OLD_PANDAS else {}
            options |= {"parse_dates": stamps, "date_format": "ISO8601"} if stamps else {}
            with self.open(0) as file, warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                # pandas reads a path on several threads, but miscounts lines at a stray quote or a lone CR.
                is_plain = not sum(line.count('"') % 2 for line in islice(file, self.above)) and self.is_plain_file
                source, skipped = (self.path.absolute(), self.above) if is_plain else (file, 0)
                return pd.read_csv(
                    source, names=range(width), skiprows=skipped, compression=None, skip_blank_lines=False, **options
                )

        # A spare column takes trailing blanks, and the surplus cells that old pandas would drop in some rows.
        spare = int(self.separator == " " or _IS_OLD_PANDAS)
        try:
            frame = read(max(len(self.headings), *(row.width for row in self.top)) + spare, texts)
        except pd.errors.ParserError:
            frame = read(max(len(self.headings), *(row.width for row in self.rows(self.above))) + spare, texts)
        if any(pd.api.types.infer_dtype(frame[at]) != "string" for at in words if frame[at].dtype.kind != "M"):
            frame = read(frame.shape[1], texts + words)  # pandas has taken some words for truth values or numbers.
        while frame.shape[1] > len(self.headings or first) and frame.iloc[:, -1].isna().all():
            del frame[frame.shape[1] - 1]  # Only trailing separators made this column.
        if not frame[0].hasnans:
            return [column for _, column in frame.items()]
        index = frame.index[filled := frame.notna().any(axis=1).to_numpy()]  # frame[filled] takes longer on text.
        return [pd.Series(column.array[filled], index, copy=False) for _, column in frame.items()]

    def check_rows(self) -> None:
        """Refuses rows that are no data."""
        columns, headings = self.columns, self.headings
        if headings and len(columns) > len(headings):
            raise self.error(f"has more columns than the header's {len(headings)}", columns[-1].notna().argmax())
        worded = [at for at, heading in enumerate(headings) if not is_number(heading)]
        if worded and all(columns[at].dtype.kind == "O" for at in worded):
            for row in np.flatnonzero(np.all([columns[at] == headings[at] for at in worded], axis=0))[:1]:
                raise self.error("the header is repeated; delete this line", row)
        for column in columns:
            if is_summary(last := column.iloc[-1]) and (column == last).sum() == 1:
                raise self.error(f"{last!r} looks like a summary; delete this line or rename it", -1)

    def refuse_points_for_thousands(self) -> None:
        """Where the separator is a semicolon, spreadsheets write 987 and 1234 as 987 and 1.234."""
        pointed = [
            (at, cell) for row in self.top for at, cell in enumerate(row.cells) if "." in cell and is_number(cell)
        ]
        for at, cell in pointed if all(_EITHER_MARK.fullmatch(cell) for _, cell in pointed) else ():
            if any(re.fullmatch(r"-?\d{3}", "".join(row.cells[at : at + 1])) for row in self.top):
                raise self.error(f"{cell!r} in column {self.name(at)} {_ASK_DECIMAL}")

    def refuse_shifted_cells(self, *, rows_have_keys: bool) -> None:
        """An absent cell may shift those after it, and an empty line shifts the steps that have no times or ids."""
        spacing = () if rows_have_keys else np.diff(self.columns[0].index)
        for row in np.flatnonzero(spacing != np.min(spacing, initial=2**62))[:1]:
            raise self.error("follows an empty line, which may be a missing sample; fill it or delete it", row + 1)
        if not self.columns[-1].hasnans:
            return
        with self.open(self.above) as file:  # Counting the separators spares most files the slow look at each row.
            count = sum(block.count(self.separator) for block in iter(partial(file.read, 2**20), ""))
        if self.separator == " " or count < len(self.columns[0]) * (len(self.columns) - 1):
            for row in (row for row in self.rows(self.above) if row.cells and row.width < len(self.columns)):
                raise failing_at(self.path, row.line)(f"has {row.width} columns, but others have {len(self.columns)}")

    def error(self, cause: str, row: Any = None) -> ValueError:
        if row is None:
            return super().error(cause)
        line = next(islice(self.rows(self.above), self.columns[0].index[row], None)).line
        has_data = [any(is_number(cell) or DATE.match(cell) for cell in self.top[at].cells) for at in (0, -1)]
        is_prose = line == self.top[0].line and has_data == [False, True]
        return failing_at(self.path, line)(cause + f". If this line is a title, pass skip_rows={line}" * is_prose)

    def keys(self, at: int, *, as_labels: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The spellings of one id or label share a code."""
        codes, cells = super().keys(at)
        values: list[Any] = [tidy(str(cell)) for cell in cells.tolist()]
        if as_labels:
            values = [label_in(text, partial(self.error_at, codes, code)) for code, text in enumerate(values)]
        merged, distinct = pd.factorize(np.array(values, object))
        return merged[codes] if len(distinct) < len(values) else codes, array_of(distinct.tolist())

    def number_in(self, cell: str) -> float:
        if "," in cell and _EITHER_MARK.fullmatch(cell) and self.decimal == "." and not self.choices.decimal:
            raise ValueError(_ASK_DECIMAL)
        if (number := number_in(cell, self.decimal)) is None:
            raise ValueError(
                f"has another decimal mark than {self.decimal!r}" if is_number(cell) else "is not a number"
            )
        return number


def _separator(lines: list[str], choices: Choices) -> str:
    """The one that most lines use. A comma beside tabs or semicolons is a decimal mark, and titles lose a tie."""
    # "1,5" may be two numbers, but "1,05" is one.
    decimal = choices.decimal or ("," if any(re.search(r",0\d", line) for line in lines) else None)
    lower = lines[len(lines) // 2 :]
    if all(number_in(line, decimal or ".") is not None and (decimal or "," not in line) for line in lower):
        return "\t"  # There is one column, whatever its heading and titles hold.
    unquoted = (re.sub('"[^"]*"', "text", line).strip() for line in reversed(lines))
    marks = [next((mark for mark in "\t;, |" if mark in line), None) for line in unquoted]
    return mode([mark for mark in marks if mark] or "\t")


def _decimal_mark(cells: Iterable[str]) -> str:
    """A comma, if some cell is a number only with that for its decimal mark."""
    return "," if any("," in cell and number_in(cell) is None and is_number(cell) for cell in cells) else "."
