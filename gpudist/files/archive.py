"""A folder of sets, laid out like the UCR archive."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from gpudist.datasets import Dataset
from gpudist.files import load
from gpudist.files.padding import collected

SUFFIXES = (".tsv", ".ts")  # of the univariate archive and of the multivariate one


def suffix_of(folder: Path, name: str) -> str | None:
    return next((suffix for suffix in SUFFIXES if (folder / name / f"{name}_TRAIN{suffix}").is_file()), None)


def load_set(folder: Path, name: str, read: Callable[[Path], Dataset] = load) -> Dataset:
    """A set's training series, followed by its test series."""
    suffix = suffix_of(folder, name) or SUFFIXES[0]
    parts = [read(folder / name / f"{name}_{part}{suffix}") for part in ("TRAIN", "TEST")]
    if any(part.labels is None for part in parts):
        raise ValueError(f"{folder / name}: its files have no labels")
    series = collected([series for part in parts for series in part.series])
    return Dataset(series, np.concatenate([np.asarray(part.labels) for part in parts]))
