"""Reading collections of series from files, and writing matrices to them."""

from os import PathLike
from pathlib import Path

from gpudist.core.scalars import flag, whole_number
from gpudist.datasets import Dataset
from gpudist.files.npy import read_npy
from gpudist.files.ucr import read_ucr

__all__ = ["Dataset", "load"]

# By suffix. UCR files come with any suffix or none, so they are the default.
READERS = {".npy": read_npy}
UNSUPPORTED = (".arff", ".gz", ".json", ".mat", ".npz", ".parquet", ".pkl", ".ts", ".xls", ".xlsx", ".zip")


def load(path: str | PathLike[str], *, labelled: bool = True, skip_rows: int | None = None) -> Dataset:
    """Read a UCR text file (one series a line, label first) or a NumPy .npy file.

    `.series` is an (n, time) array, or a list of arrays if the lengths differ. NaN at the end of a series is
    padding and is removed; NaN inside one stays. `.labels` is None for .npy files and with `labelled=False`,
    which says that a text file's first column is a sample. `skip_rows` is the number of lines to ignore at the top.

    Raises ValueError, naming the file and line, for anything that could be misread.
    """
    path, labelled = Path(path), flag("labelled", labelled)
    if skip_rows is not None:
        skip_rows = whole_number("skip_rows", skip_rows, least=0)
    check_supported(path)
    if reader := READERS.get(path.suffix.lower()):
        return reader(path)
    return read_ucr(path, labelled, skip_rows)


def check_supported(path: Path) -> None:
    if (suffix := path.suffix.lower()) in UNSUPPORTED:
        raise ValueError(f"{path}: {suffix} files are not supported; use UCR text (.tsv, .csv, .txt) or .npy")
