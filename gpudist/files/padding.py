"""Files store ragged series as a rectangle by filling the ends with NaN."""

import numpy as np


def without_padding(series: np.ndarray) -> np.ndarray:
    """The series up to the last step at which any channel has a value."""
    steps = np.nonzero(~np.isnan(series))[0]
    return series[: steps[-1] + 1 if len(steps) else 0]


def collected(series: list[np.ndarray]) -> np.ndarray | list[np.ndarray]:
    return np.array(series) if len(set(map(len, series))) == 1 else series
