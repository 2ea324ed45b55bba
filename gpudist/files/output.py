"""Writing a matrix or a table so that its file is either complete or untouched."""

import csv
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

DELIMITERS = {".csv": ",", ".tsv": "\t"}
SUFFIXES = (".npy", *DELIMITERS)


# What a spreadsheet shows unchanged: a short whole number, or a word that is no date (MAR1) and no truth value.
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_PLAIN = re.compile(rf"0|-?[1-9][0-9]{{0,10}}|(?!(true|false|{_MONTH}[\W\d]+)$)[^\W\d].*|", re.IGNORECASE | re.DOTALL)
# A spreadsheet that expects another delimiter, such as a semicolon, starts a cell after these in spite of the quotes.
_BEFORE_INNER_FORMULA = re.compile(r'(?<=[;\t\r\n])(?=[ "]*[-=+@])')


def check_destination(path: Path, inputs: Iterable[Path] = (), suffixes: Iterable[str] = SUFFIXES) -> None:
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"{path}: the output's name must end in one of {', '.join(suffixes)}")
    if path.exists() and not path.is_file():
        raise ValueError(f"{path}: exists and is not an ordinary file")
    if not path.parent.is_dir():
        raise ValueError(f"{path}: there is no folder {path.parent}")
    if path.exists() and any(path.samefile(other) for other in inputs):
        raise ValueError(f"{path}: is also an input; choose another name for the output")


def write_matrix(path: Path, matrix: np.ndarray) -> None:
    check_destination(path)
    if path.suffix.lower() in DELIMITERS:
        write_table(path, (row.tolist() for row in matrix))
    else:
        with draft_of(path) as draft, draft.open("wb") as file:
            np.save(file, matrix)


def write_table(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    """Floats get the fewest digits that read back exactly. Users' text must come through `inert`."""
    delimiter = DELIMITERS[path.suffix.lower()]
    with draft_of(path) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(rows)


def inert(text: str) -> str:
    """With an apostrophe in front, if a spreadsheet would take it for a formula, a date or another number."""
    text = _BEFORE_INNER_FORMULA.sub("'", text)
    return text if _PLAIN.fullmatch(text) else f"'{text}"


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    target = path.resolve()  # A link keeps pointing at the result.
    draft = target.with_name(f".gpudist-{secrets.token_hex(6)}.part")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        if draft.exists():
            draft.unlink()
