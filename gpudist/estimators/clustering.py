"""k-means, as an estimator."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from gpudist.clustering.averaging import Centres, laid_out
from gpudist.clustering.barycenter import (
    CRITERION_OPTIONS,
    REFUSED_OPTIONS,
    averager_for,
    checked_criterion,
    checked_weights,
)
from gpudist.clustering.kmeans import cluster, random_centres, spread_centres
from gpudist.core import intake
from gpudist.core.annotations import CollectionLike, Floats, Integers
from gpudist.core.scalars import one_of, optional_flag, real_number, whole_number
from gpudist.estimators.base import SeriesEstimator, on_host
from gpudist.matrices import cdist
from gpudist.measures.registry import AVERAGEABLE
from gpudist.neighbours.knn import knn
from gpudist.runtime.progress import progress_bar
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import reads_tensors


@takes_options(AVERAGEABLE, without=REFUSED_OPTIONS, own_measures=False)
class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, SeriesEstimator):
    """k-means with `gpudist.barycenter`'s averages. `inertia_` is the summed distance to them, with no root.

    Parameters:
        n_clusters: how many clusters to find.
        length: the length of every centre.
        init: "k-means++", "random" or a collection of centres. Each centre keeps the length that it starts with.
        n_init: how many starts to try. The one with the least inertia is kept.
        max_iter: the most iterations of a run.
        tol: a run ends when an iteration lowers the inertia by less than this share.
        random_state: draws the starts.
    """

    cluster_centers_: Floats | list[Floats]  # a list if their lengths differ
    labels_: Integers
    inertia_: float
    n_iter_: int
    metric: str = "dtw"  # Pickles of 0.1.0 have neither of these.
    length: int | None = None

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "dtw",
        length: int | None = None,
        init: str | CollectionLike = "k-means++",
        n_init: int = 1,
        max_iter: int = 100,
        tol: float = 1e-5,
        random_state: int | RandomState | None = 0,
        band: int | None = None,
        device: str = "auto",
        **options: Any,
    ) -> None:
        self.n_clusters, self.init, self.n_init, self.random_state = n_clusters, init, n_init, random_state
        self.metric, self.length, self.max_iter, self.tol = metric, length, max_iter, tol
        self.band, self.device = band, device
        self.__dict__.update(options)

    def _possible_options(self) -> Iterable[str]:
        return CRITERION_OPTIONS

    def fit(self, X: CollectionLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        self._fit(X, self.init, sample_weight)
        return self

    @reads_tensors
    def _fit(self, X: Any, init: Any, sample_weight: Any) -> None:
        sizes = ("n_clusters", "n_init", "max_iter")
        count, starts, max_iter = (whole_number(name, getattr(self, name), least=1) for name in sizes)
        tol, options = real_number("tol", self.tol, least=0), self._options()
        criterion = checked_criterion("KMeans", self.metric, self.length, options)
        random = check_random_state(self.random_state)
        channels_first = optional_flag("channels_first", options.get("channels_first"))
        series, given = self._read(X, reset=True), None
        weights = checked_weights("sample_weight", sample_weight, len(series))
        if len(series) < count:
            raise ValueError(f"n_clusters={count} needs as many series, but n_samples={len(series)}")
        if weights is not None and (counted := np.count_nonzero(weights)) < count:
            raise ValueError(f"n_clusters={count} needs as many series, but only {counted} have a weight above 0")
        if isinstance(init, str):
            one_of("init", init, ("k-means++", "random"))
        else:
            given, starts = intake.many_series("init", init, bool(channels_first)), 1
            if len(given) != count:
                raise ValueError(f"init holds {len(given)} centres, but n_clusters={count}")
        averager = averager_for(series, given, count, criterion._replace(weights=weights))

        def start() -> Centres:
            if given is not None:
                return averager.given()
            return (random_centres if init == "random" else spread_centres)(averager, count, random)

        with progress_bar(averager.progress, starts * max_iter, "iterations") as advance:
            runs = (cluster(averager, start(), max_iter, tol, advance) for _ in range(starts))
            best = min(runs, key=lambda run: run.inertia)
        if (distinct := len(np.unique(best.labels))) < count:
            message = f"X holds only {distinct} series that differ under {self.metric}, fewer than n_clusters={count}"
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        centres = [laid_out(centre, channels_first) for centre in best.centres]
        self.cluster_centers_ = np.array(centres) if len({centre.shape for centre in centres}) == 1 else centres
        self.labels_, self.inertia_, self.n_iter_ = best.labels, best.inertia, best.iterations
        self._n_features_out = count

    @reads_tensors
    def predict(self, X: CollectionLike) -> Integers:
        """The index of each series' nearest centre."""
        return on_host(self._against_centres(knn, X, self._criterion_options()).indices)[:, 0]

    @reads_tensors
    def transform(self, X: CollectionLike) -> Floats:
        """The distance of each series to each centre."""
        return on_host(self._against_centres(cdist, X, self._options()))

    @reads_tensors
    def score(self, X: CollectionLike, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the inertia of X."""
        distances = on_host(self._against_centres(knn, X, self._criterion_options()).distances)[:, 0].astype(np.float64)
        weights = checked_weights("sample_weight", sample_weight, len(distances))
        return -float((distances if weights is None else distances * weights).sum())

    def _criterion_options(self) -> dict[str, Any]:
        return checked_criterion("KMeans", self.metric, self.length, self._options()).options

    def _against_centres(self, call: Callable[..., Any], X: Any, options: dict[str, Any]) -> Any:
        series = self._read(X, reset=False)
        centres = intake.many_series("cluster_centers_", self.cluster_centers_, bool(options.get("channels_first")))
        return self._predicting(call, series, centres, self.metric, **options)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
