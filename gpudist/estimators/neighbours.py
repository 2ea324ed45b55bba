"""Nearest-neighbour estimators on `knn`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import ClassifierMixin, ClassNamePrefixFeaturesOutMixin, RegressorMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from gpudist.core.annotations import CollectionLike, Floats, Integers
from gpudist.core.scalars import one_of, whole_number
from gpudist.estimators.base import SeriesEstimator, on_host
from gpudist.measures import METRICS
from gpudist.measures.options import SHARED_OPTIONS
from gpudist.measures.registry import DIVERGENCES
from gpudist.neighbours.knn import knn
from gpudist.runtime.checking import checked_job
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import reads_tensors

MODES = ("distance", "connectivity")


class _Neighbours(SeriesEstimator):
    n_neighbors: int
    metric: str
    metric_params: dict[str, Any] | None

    def _possible_options(self) -> Iterable[str]:
        return (*SHARED_OPTIONS, "prune", *(name for measure in METRICS.values() for name in measure.defaults))

    def _options(self) -> dict[str, Any]:
        options, nested = super()._options(), self.metric_params or {}
        for name in options.keys() & nested.keys():
            raise ValueError(f"{name} is set both in metric_params and on the estimator")
        return options | nested

    def _remember(self, X: Any, targets: int | None = None) -> None:
        whole_number("n_neighbors", self.n_neighbors, least=1)
        series, options = self._read(X, reset=True), self._options()
        if targets not in (None, len(series)):
            raise ValueError(f"X has {len(series)} series, but y has {targets} values")
        options.pop("prune", None)
        checked_job(series, None, self.metric, options)  # so that fit refuses bad options and data, and not predict
        self._training = replace(series, name="the training set")
        self.n_samples_fit_ = len(series)

    @overload
    def kneighbors(
        self, X: CollectionLike | None = None, n_neighbors: int | None = None, return_distance: Literal[True] = True
    ) -> tuple[Floats, Integers]: ...
    @overload
    def kneighbors(
        self, X: CollectionLike | None = None, n_neighbors: int | None = None, *, return_distance: Literal[False]
    ) -> Integers: ...
    @overload
    def kneighbors(
        self, X: CollectionLike | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Integers] | Integers: ...
    @reads_tensors
    def kneighbors(
        self, X: CollectionLike | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Integers] | Integers:
        """The distances and indices of each series' nearest training series. Without X, those of the training set."""
        check_is_fitted(self)
        k = whole_number("n_neighbors", self.n_neighbors if n_neighbors is None else n_neighbors, least=1)
        sides = (self._training, None) if X is None else (self._read(X, reset=False), self._training)
        if k > (candidates := self.n_samples_fit_ - (X is None)):
            raise ValueError(f"{k} neighbours are needed, but the training set offers {candidates}; lower n_neighbors")
        distances, indices = map(on_host, self._predicting(knn, *sides, self.metric, k=k, **self._options()))
        return (distances, indices) if return_distance else indices

    def kneighbors_graph(
        self, X: CollectionLike | None = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> csr_array:
        """A sparse (queries, training series) matrix of ones or distances, each row nearest first."""
        one_of("mode", mode, MODES)
        distances, indices = self.kneighbors(X, n_neighbors)
        entries = distances if mode == "distance" else np.ones_like(distances)
        # Much of scikit-learn takes only 32-bit indices.
        index = np.int32 if max(indices.size, self.n_samples_fit_) < 2**31 else np.int64
        starts = np.arange(0, indices.size + 1, indices.shape[1], dtype=index)
        shape = len(indices), self.n_samples_fit_
        return csr_array((entries.ravel(), indices.ravel().astype(index), starts), shape=shape)


class _Voters(_Neighbours):
    def __init__(
        self,
        n_neighbors: int = 1,
        *,
        weights: str | Callable[[np.ndarray], np.ndarray] = "uniform",
        metric: str = "dtw",
        band: int | None = None,
        device: str = "auto",
        metric_params: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        self.n_neighbors, self.weights, self.metric = n_neighbors, weights, metric
        self.band, self.device, self.metric_params = band, device, metric_params
        self.__dict__.update(options)

    def _targets(self, y: Any) -> np.ndarray:
        if not callable(self.weights) and not (
            isinstance(self.weights, str) and self.weights in ("uniform", "distance")
        ):
            raise ValueError(
                f"weights must be 'uniform', 'distance' or a function of the distances, not {self.weights!r}. "
                "A measure's own weights go in metric_params."
            )
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        return check_array(on_host(y), ensure_2d=False, dtype=None, input_name="y")

    def _votes(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Each query's neighbours, and their weights."""
        distances, indices = self.kneighbors(X)
        if self.weights == "uniform":
            return indices, np.ones(indices.shape)
        if self.metric in DIVERGENCES:  # That of two nearly equal series can round to below 0.
            distances = distances.clip(0)
        if callable(self.weights):
            with np.errstate(divide="ignore"):
                weights = np.asarray(self.weights(distances), np.float64)
            # Under 1 / distance an exact match has infinite weight. Such neighbours share the whole vote.
            infinite = weights == np.inf
            weights = np.where(infinite.any(axis=-1, keepdims=True), infinite, weights)
            totals = weights.sum(axis=-1)
            if weights.shape != distances.shape or not ((totals > 0) & (totals < np.inf)).all():
                raise ValueError("weights must give an array shaped like the distances, each row with a sum above 0")
            return indices, weights
        if (distances < 0).any():
            raise ValueError(f"weights='distance' needs distances of at least 0, which {self.metric} does not give")
        # In proportion to 1 / distance. Neighbours at distance 0 share the whole vote.
        nearest = distances[:, :1].astype(np.float64)
        return indices, np.divide(nearest, distances, out=np.ones(indices.shape), where=distances != nearest)


@takes_options()
class KNeighborsClassifier(ClassifierMixin, _Voters):
    """Classifies a series by a vote of its nearest training series. The first of `classes_` wins a tied vote.

    Parameters:
        n_neighbors: how many neighbours vote.
        weights: "uniform", "distance" for 1 / distance, or a function of the distances.
        prune (bool): as for `gpudist.knn`.
    """

    @reads_tensors
    def fit(self, X: CollectionLike, y: ArrayLike) -> Self:
        labels = column_or_1d(self._targets(y), warn=True)
        check_classification_targets(labels)
        self._remember(X, len(labels))
        self.classes_, self._codes = np.unique(labels, return_inverse=True)
        return self

    def predict(self, X: CollectionLike) -> np.ndarray:
        if self.n_neighbors == 1:  # needs no table of queries by classes
            nearest = self.kneighbors(X, return_distance=False)[:, 0]
            return self.classes_[self._codes[nearest]]
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: CollectionLike) -> Floats:
        indices, weights = self._votes(X)
        tallies = np.zeros((len(indices), len(self.classes_)))
        np.add.at(tallies, (np.arange(len(indices))[:, None], self._codes[indices]), weights)
        return tallies / tallies.sum(axis=1, keepdims=True)

    @reads_tensors
    def score(self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy."""
        return super().score(X, on_host(y), on_host(sample_weight))


@takes_options()
class KNeighborsRegressor(RegressorMixin, _Voters):
    """Predicts the mean target of a series' nearest training series.

    Parameters:
        n_neighbors: how many neighbours are averaged.
        weights: "uniform", "distance" for 1 / distance, or a function of the distances.
        prune (bool): as for `gpudist.knn`.
    """

    @reads_tensors
    def fit(self, X: CollectionLike, y: ArrayLike) -> Self:
        targets = check_array(self._targets(y), ensure_2d=False, dtype=np.float64, input_name="y")
        self._remember(X, len(targets))
        self._values = targets
        return self

    def predict(self, X: CollectionLike) -> Floats:
        indices, weights = self._votes(X)
        return np.einsum("qk,qk...->q...", weights / weights.sum(axis=1, keepdims=True), self._values[indices])

    @reads_tensors
    def score(self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The coefficient of determination."""
        return super().score(X, on_host(y), on_host(sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


@takes_options()
class KNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Neighbours):
    """Turns series into the sparse graph that scikit-learn's estimators take with metric="precomputed".

    Parameters:
        n_neighbors: how many neighbours each row holds.
        mode: "connectivity" for ones, or "distance". As in scikit-learn, "distance" keeps one more neighbour, since a
            training series is its own nearest.
        prune (bool): as for `gpudist.knn`.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        mode: str = "distance",
        metric: str = "dtw",
        band: int | None = None,
        device: str = "auto",
        metric_params: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        self.n_neighbors, self.mode, self.metric = n_neighbors, mode, metric
        self.band, self.device, self.metric_params = band, device, metric_params
        self.__dict__.update(options)

    @reads_tensors
    def fit(self, X: CollectionLike, y: object = None) -> Self:
        one_of("mode", self.mode, MODES)
        self._remember(X)
        self._n_features_out = self.n_samples_fit_
        return self

    def transform(self, X: CollectionLike) -> csr_array:
        return self.kneighbors_graph(X, self.n_neighbors + (self.mode == "distance"), self.mode)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
