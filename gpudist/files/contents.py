"""What every reader gives, and what `load` makes of it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gpudist.datasets import Dataset
from gpudist.files.padding import collected, trimmed


class Loaded(Dataset):
    """Unpacks as (series, labels)."""

    ids: np.ndarray | None = None  # each series' name, where the source has them


class Contents(NamedTuple):
    series: np.ndarray | list[np.ndarray]  # with any padding
    labels: Sequence[Any] | np.ndarray = ()
    ids: Sequence[Any] | np.ndarray = ()
    padded: bool | None = None  # whether NaN at the end of a series is padding, if the source says

    def loaded(self, source: object, padded: bool | None = None) -> Loaded:
        series = trimmed(self.series, self.padded if padded is None else padded)
        if isinstance(series, list):
            for index, values in enumerate(series):
                if len(values) == 0:
                    raise ValueError(f"{source}: series {index} is all NaN")
            series = collected(series)
        result = Loaded(series, np.array(self.labels) if len(self.labels) else None)
        result.ids = np.array(self.ids) if len(self.ids) else None
        return result
