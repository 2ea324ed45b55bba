"""Reads a call's series and options, and looks up its measure."""

from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np
from numpy import ndarray

from cpu_ref import elastic, gradients, rigid, soft, spade, tables
from cpu_ref.patterns import Pattern, Patterned
from cpu_ref.windows import Window

# An elastic measure returns the recurrence of its table. Any other returns the distance itself.
ELASTIC = ("dtw", "ddtw", "adtw", "wdtw", "frechet", "msm", "twe", "erp", "edr", "lcss", "swale")
SOFT = ("soft_dtw", "soft_dtw_divergence", "gak")  # elastic too, but with no one path
RIGID = ("euclidean", "manhattan", "chebyshev", "minkowski", "dissim", "tquest")
MEASURES: dict[str, Callable[..., Any]] = {
    **{name: getattr(elastic, name) for name in ELASTIC},
    **{name: getattr(soft, name) for name in SOFT},
    **{name: getattr(rigid, name) for name in RIGID},
    "spade": spade.spade,
}
IGNORED_OPTIONS = ("device", "threads", "progress", "prune", "client")  # they choose how gpudist computes, not what


class Job:
    """Two lists of series, `X` and `Y`, and the measure that compares them. Each series is (time, channels)."""

    def __init__(
        self,
        X: Any,
        Y: Any,
        metric: str,
        window: Window,
        dtype: Any,
        channels_first: bool,
        options: dict[str, Any],
        of_costs: bool = False,
    ) -> None:
        xs, ys = _arrays(X), [] if Y is None else _arrays(Y)
        if dtype is None:
            dtype = np.float32 if all(series.dtype == np.float32 for series in xs + ys) else np.float64
        self.dtype = np.dtype(dtype)
        self.X = [_points(series, self.dtype, channels_first) for series in xs]
        self.Y = self.X if Y is None else [_points(series, self.dtype, channels_first) for series in ys]
        # Compiled code does not check its indices.
        if len({series.shape[1] for series in self.X + self.Y}) > 1 and not of_costs:
            raise ValueError("every series must have the same number of channels")

        if metric not in MEASURES:
            raise ValueError(f"unknown metric {metric!r}; choose from {', '.join(MEASURES)}")
        windows = [name for name, value in window._asdict().items() if value is not None]
        if windows and metric not in ELASTIC + SOFT:
            raise TypeError(f"{metric} has no option {windows[0]!r}")
        if len(windows) > 1:
            raise ValueError(f"give at most one of {', '.join(Window._fields)}")
        self.metric, self.window, self.symmetric = metric, window, metric != "spade"
        self.options = {name: value for name, value in options.items() if value is not None}
        for name in IGNORED_OPTIONS:
            self.options.pop(name, None)
        if metric == "spade":
            self.options.setdefault("references", self.Y)
        # A wrong option raises here, even if there is no pair to compare.
        signature(MEASURES[metric]).bind("x", "y", self.dtype, **self.options)
        if metric == "dtw":
            self.symmetric = Pattern.of(
                **{k: v for k, v in self.options.items() if k not in ("cost", "root")}
            ).symmetric

    def distance(self, x: ndarray, y: ndarray) -> float:
        if self.metric == "msm" and x.shape[1] > 1:  # each channel takes a path of its own
            return sum(self.distance(x[:, [channel]], y[:, [channel]]) for channel in range(x.shape[1]))
        if self.metric in soft.DIVERGENCES:
            return self._value(x, y) - (self._value(x, x) + self._value(y, y)) / 2
        return self._value(x, y)

    def _value(self, x: ndarray, y: ndarray) -> float:
        result = MEASURES[self.metric](x, y, self.dtype, **self.options)
        if isinstance(result, Patterned):
            return result.distance(self.window)
        return tables.distance(result, self.window) if self.metric in ELASTIC + SOFT else result

    def alignment(self, x: ndarray, y: ndarray) -> tuple[float, ndarray]:
        if self.metric not in ELASTIC:
            raise ValueError(f"{self.metric} has no path through the points of x and y")
        if self.metric == "msm" and x.shape[1] > 1:
            parts = [self.alignment(x[:, [channel]], y[:, [channel]]) for channel in range(x.shape[1])]
            paths = [np.insert(path, 2, channel, axis=1) for channel, (_, path) in enumerate(parts)]
            return sum(total for total, _ in parts), np.concatenate(paths)
        result = MEASURES[self.metric](x, y, self.dtype, **self.options)
        if isinstance(result, Patterned):
            return result.alignment(self.window)
        total, path = tables.alignment(result, self.window)
        if self.metric == "ddtw":  # the first points have no slope, and are paired for free. So are the last.
            path = np.array([(0, 0), *(path + 1), (len(x) - 1, len(y) - 1)])
        return total, path

    def cells(self, x: ndarray, y: ndarray) -> ndarray:
        if self.metric not in ELASTIC:
            raise ValueError(f"{self.metric} has no table with a path")
        if self.metric == "msm" and x.shape[1] > 1:
            return np.stack([self.cells(x[:, [channel]], y[:, [channel]]) for channel in range(x.shape[1])], axis=2)
        result = MEASURES[self.metric](x, y, self.dtype, **self.options)
        cells = result.table(self.window)[0] if isinstance(result, Patterned) else tables.cells(result, self.window)
        if self.metric == "ddtw":
            cells = np.pad(cells, 1, constant_values=np.inf)
            cells[0, 0], cells[-1, -1] = 0, cells[-2, -2]
        if self.metric in ("lcss", "swale"):  # from minus the matches to the points of x that are left unmatched
            cells = cells + np.arange(1, len(x) + 1)[:, None]
        is_rooted = self.metric == "frechet" and x.shape[1] > 1 and self.options.get("cost", "euclidean") == "euclidean"
        return cells**2 if is_rooted else cells

    def with_costs(self, costs: ndarray) -> Patterned:
        return Patterned(Pattern.of(**self.options), costs)

    def gradient(self, x: ndarray, y: ndarray) -> tuple[float, ndarray, ndarray]:
        if self.metric not in ("dtw", *SOFT):
            raise ValueError(f"{self.metric} has no gradient here")
        value, by_x, by_y = gradients.in_series(x, y, self.metric, self.window, self.options)
        if self.metric not in soft.DIVERGENCES:
            return value, by_x, by_y
        own_x, own_y = (gradients.in_series(each, each, self.metric, self.window, self.options) for each in (x, y))
        return value - (own_x[0] + own_y[0]) / 2, by_x - (own_x[1] + own_x[2]) / 2, by_y - (own_y[1] + own_y[2]) / 2

    def gradient_in_costs(self, costs: ndarray) -> tuple[float, ndarray]:
        if self.metric not in ("dtw", "soft_dtw"):
            raise ValueError(f"{self.metric} has no gradient in a matrix of costs")
        return gradients.in_costs(costs, self.metric, self.window, self.options)

    def matrix(self) -> ndarray:
        matrix, mirrored = np.empty((len(self.X), len(self.Y))), self.symmetric and self.Y is self.X
        for i, j in np.ndindex(matrix.shape):
            matrix[i, j] = matrix[j, i] if mirrored and j < i else self.distance(self.X[i], self.Y[j])
        return matrix


def _arrays(collection: Any) -> list[ndarray]:
    # Iterating over a DataFrame would give its column names.
    rows = np.asarray(collection) if hasattr(collection, "__array__") else collection
    return [np.asarray(series) for series in rows]


def _points(series: ndarray, dtype: np.dtype, channels_first: bool) -> ndarray:
    """The series as (time, channels), rounded to the working dtype and then held in float64."""
    if series.ndim not in (1, 2) or series.size == 0:
        raise ValueError(f"a series must be (time,) or (time, channels) and not empty; got shape {series.shape}")
    if series.ndim == 1:
        series = series[:, None]
    elif channels_first:
        series = series.T
    return series.astype(dtype).astype(np.float64, order="C")
