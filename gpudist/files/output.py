"""Writing a matrix so that its file is either complete or untouched."""

import csv
import errno
import math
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


@contextmanager
def matrix_file(path: Path, shape: tuple[int, int], dtype: np.dtype) -> Iterator[np.ndarray]:
    """An array to fill, which replaces `path` if the block ends well. For .npy it lives on disk, not in memory."""
    check_destination(path)
    delimiter = DELIMITERS.get(path.suffix.lower())
    with draft_of(path) as draft:
        if delimiter is None:
            _check_space(draft.parent, math.prod(shape) * dtype.itemsize)
            mapped = np.lib.format.open_memmap(draft, "w+", dtype, shape)
            yield mapped
            mapped.flush()
        else:
            matrix = np.empty(shape, dtype)
            yield matrix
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


def _check_space(folder: Path, size: int) -> None:
    """A memory-mapped file that outgrows its disk kills the process with no message."""
    free = shutil.disk_usage(folder).free
    if size > free:
        raise OSError(errno.ENOSPC, f"the matrix needs {size / 1e9:,.2f} GB and the disk has {free / 1e9:,.2f} GB free")
