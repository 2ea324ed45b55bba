"""A folder of sets, laid out like the UCR archive."""

from pathlib import Path

import numpy as np

from gpudist.datasets import Dataset
from gpudist.files import load
from gpudist.files.padding import collected


def load_set(folder: Path, name: str) -> Dataset:
    """A set's training series, followed by its test series."""
    parts = [load(folder / name / f"{name}_{part}.tsv") for part in ("TRAIN", "TEST")]
    series = collected([series for part in parts for series in part.series])
    return Dataset(series, np.concatenate([np.asarray(part.labels) for part in parts]))
