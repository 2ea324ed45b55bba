"""Writing a matrix so that its file is either complete or untouched."""

import csv
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

DELIMITERS = {".csv": ",", ".tsv": "\t"}
SUFFIXES = (".npy", *DELIMITERS)


def check_destination(path: Path, inputs: Iterable[Path] = ()) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"{path}: the output's name must end in one of {', '.join(SUFFIXES)}")
    if path.exists() and not path.is_file():
        raise ValueError(f"{path}: exists and is not an ordinary file")
    if not path.parent.is_dir():
        raise ValueError(f"{path}: there is no folder {path.parent}")
    if path.exists() and any(path.samefile(other) for other in inputs):
        raise ValueError(f"{path}: is also an input; choose another name for the output")


def write_matrix(path: Path, matrix: np.ndarray) -> None:
    check_destination(path)
    delimiter = DELIMITERS.get(path.suffix.lower())
    with draft_of(path) as draft:
        if delimiter is None:
            with draft.open("wb") as binary:
                np.save(binary, matrix)
        else:
            with draft.open("w", newline="") as file:
                # Python prints a float with the fewest digits that read back exactly.
                csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(row.tolist() for row in matrix)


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
