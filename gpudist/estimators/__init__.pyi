# Written by `python -m tools.stubs`. Do not edit it; after a merge conflict, run that again.
# mypy: disable-error-code="overload-overlap"
"""scikit-learn estimators on time-series distances."""

from collections.abc import Callable
from gpudist.core.annotations import CollectionLike, SeriesLike
from gpudist.estimators.clustering import KMeans as _KMeans
from gpudist.estimators.neighbours import KNeighborsClassifier as _KNeighborsClassifier, KNeighborsRegressor as _KNeighborsRegressor, KNeighborsTransformer as _KNeighborsTransformer
from gpudist.rules.patterns import Steps
from numpy.random import RandomState
from numpy.typing import DTypeLike
from typing import Any, Literal
import numpy as np

__all__ = ['KMeans', 'KNeighborsClassifier', 'KNeighborsRegressor', 'KNeighborsTransformer']

class KMeans(_KMeans):
    """k-means with `gpudist.barycenter`'s averages. `inertia_` is the summed distance to them, with no root.

    Parameters:
        n_clusters: how many clusters to find.
        metric: one of the metrics below.
        length: the length of every centre.
        init: "k-means++", "random" or a collection of centres. Each centre keeps the length that it starts with.
        n_init: how many starts to try. The one with the least inertia is kept.
        max_iter: the most iterations of a run.
        tol: a run ends when an iteration lowers the inertia by less than this share.
        random_state: draws the starts.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        penalty: the price of a step off the diagonal. For soft_dtw, soft_dtw_divergence (default 0.0).
        gamma: how soft the minimum over paths is, in units of the cost; near 0 it is DTW's. For soft_dtw,
            soft_dtw_divergence (default 1.0).

    Metrics:
        dtw: Dynamic time warping: the root of the summed squares along the best path.
        soft_dtw: Soft-DTW: a smooth minimum over all paths of the summed costs. It has no root, and may be negative.
        soft_dtw_divergence: The soft-DTW divergence: soft-DTW less the mean of each series' soft-DTW with itself.
        euclidean: The root of the summed squared differences.
    """
    def __init__(
        self, n_clusters: int = 8, *, metric: Literal['dtw', 'soft_dtw', 'soft_dtw_divergence',
        'euclidean'] | str = 'dtw', length: int | None = None, init: str | CollectionLike = 'k-means++',
        n_init: int = 1, max_iter: int = 100, tol: float = 1e-05, random_state: int | RandomState | None = 0,
        band: int | None = None, device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str = 'auto',
        band_fraction: float | None = None, itakura: float | None = None, dtype: DTypeLike | None = None,
        channels_first: bool | None = None, threads: int | None = None, progress: bool | None = None,
        penalty: float | None = None, gamma: float | None = None
    ) -> None:
        """k-means with `gpudist.barycenter`'s averages. `inertia_` is the summed distance to them, with no root.

        Parameters:
            n_clusters: how many clusters to find.
            metric: one of the metrics below.
            length: the length of every centre.
            init: "k-means++", "random" or a collection of centres. Each centre keeps the length that it starts with.
            n_init: how many starts to try. The one with the least inertia is kept.
            max_iter: the most iterations of a run.
            tol: a run ends when an iteration lowers the inertia by less than this share.
            random_state: draws the starts.
            band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
            device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
            band_fraction: in place of `band`, the radius as a share of the longer length.
            itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
            dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
            channels_first: whether a series is (channels, time), and not (time, channels).
            threads: how many CPU threads to use; by default, all that the process may.
            progress: whether long work shows a bar; by default, on a terminal or in a notebook.
            penalty: the price of a step off the diagonal. For soft_dtw, soft_dtw_divergence (default 0.0).
            gamma: how soft the minimum over paths is, in units of the cost; near 0 it is DTW's. For soft_dtw,
                soft_dtw_divergence (default 1.0).

        Metrics:
            dtw: Dynamic time warping: the root of the summed squares along the best path.
            soft_dtw: Soft-DTW: a smooth minimum over all paths of the summed costs. It has no root, and may be negative.
            soft_dtw_divergence: The soft-DTW divergence: soft-DTW less the mean of each series' soft-DTW with itself.
            euclidean: The root of the summed squared differences.
        """

class KNeighborsClassifier(_KNeighborsClassifier):
    """Classifies a series by a vote of its nearest training series. The first of `classes_` wins a tied vote.

    Parameters:
        n_neighbors: how many neighbours vote.
        weights: "uniform", "distance" for 1 / distance, or a function of the distances.
        metric: one of the metrics below, or the name of a measure from `define`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        metric_params: further options of the measure, for those whose names the estimator has taken.
        prune: as for `gpudist.knn`.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw, soft_dtw,
            soft_dtw_divergence (default 'squared'); edr, lcss, swale; erp, frechet (default 'euclidean').
        root: take the square root of the summed squares; on by default under the squared cost. For dtw; wdtw, adtw,
            ddtw, euclidean (default True).
        epsilon: points at most this far apart match. For edr, lcss, swale (required).
        steps: the moves of a path: symmetric1, symmetric2, asymmetric, symmetricP05, symmetricP1, symmetricP2,
            asymmetricP1, monotonic, or in Python a Steps. For dtw (default 'symmetric1').
        open_begin: True lets a path start at any point of y; a number lets that many points of x or y go unmatched
            there; a pair has one number for x and one for y. For dtw (default False).
        open_end: True lets a path end at any point of y; a number lets that many points of x or y go unmatched there; a
            pair has one number for x and one for y. For dtw (default False).
        per_length: divide by the step pattern's divisor, usually n + m, or in edr by max(n, m). For dtw, edr (default
            False).
        gap: the value that a skipped point is measured against; one, or one for each channel. For erp.
        p: the power of the norm. For minkowski (default 2.0).
        reward: the score of a match. For swale (default 50.0).
        penalty: the price of a step off the diagonal. For swale (default 8.0); twe, adtw (default 1.0); soft_dtw,
            soft_dtw_divergence (default 0.0).
        gamma: how soft the minimum over paths is, in units of the cost; near 0 it is DTW's. For soft_dtw,
            soft_dtw_divergence (default 1.0).
        sigma: the width of the Gaussian kernel between two points. For gak (required).
        c: the price of a split or a merge. For msm (default 1.0).
        nu: stiffness: the price of each sample by which matched points lie apart. For twe (default 0.001).
        g: how steeply a cost's weight rises away from the diagonal. For wdtw (default 0.05).
        method: what to give of the integral: exact, trapezoid, error_bound. For dissim (default 'exact').
        times: the times of the points, where all series share them. For dissim, tquest.
        time_channel: the channel that holds each series' own times. For dissim, tquest.
        threshold: the level that a run of points stays above. For tquest (required).
        absolute: a run is of magnitudes at or above the threshold. For tquest (default False).
        plength: the points in a pattern, a multiple of 4. For spade (default 16).
        ascale: the tenths by which a pattern's amplitude may be scaled, up to 4. For spade (default 0).
        tscale: the tenths by which a pattern's duration may be scaled, up to 4. For spade (default 0).
        slidestep: the points from one pattern of the query to the next. For spade (default 1).
        options: the options of a measure from `define`.

    Metrics:
        dtw: Dynamic time warping: the root of the summed squares along the best path.
        edr: Edit distance on real sequences: the count of edits, where points within `epsilon` are equal.
        erp: Edit distance with real penalty: a skipped point costs its distance to `gap`.
        lcss: Longest common subsequence L of points within `epsilon`, as the distance 1 - L / min(n, m).
        swale: Swale's score, negated: `penalty` for each point left unmatched, less `reward` for each match.
        msm: Move-split-merge: a split or merge costs `c`, plus how far its point lies outside its two neighbours.
        twe: Time warp edit distance: segments are matched at a price `nu` for their lag, or skipped at `penalty`.
        wdtw: Weighted DTW: a cost counts for more, on a logistic curve, the further it lies from the diagonal.
        adtw: Amerced DTW: each step off the diagonal costs `penalty` more.
        ddtw: Derivative DTW: DTW of the slopes at all points but the first and last.
        frechet: Discrete Fréchet distance: the largest cost on the path where that is least.
        soft_dtw: Soft-DTW: a smooth minimum over all paths of the summed costs. It has no root, and may be negative.
        soft_dtw_divergence: The soft-DTW divergence: soft-DTW less the mean of each series' soft-DTW with itself.
        gak: Minus the logarithm of the normalised global alignment kernel, so that exp(-d) is the kernel.
        euclidean: The root of the summed squared differences.
        manhattan: The sum of the absolute differences.
        chebyshev: The largest absolute difference.
        minkowski: The p-th root of the summed p-th powers of the absolute differences.
        dissim: The area between two series that are linear between their points.
        tquest: How far apart in time the runs of points above `threshold` are.
        spade: The cheapest chain of local patterns that a query in X shares with a reference in Y. CPU only.
    """
    def __init__(
        self, n_neighbors: int = 1, *, weights: str | Callable[[np.ndarray], np.ndarray] = 'uniform',
        metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm', 'twe', 'wdtw', 'adtw', 'ddtw', 'frechet',
        'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan', 'chebyshev', 'minkowski', 'dissim',
        'tquest', 'spade'] | str = 'dtw', band: int | None = None, device: Literal['auto', 'cpu', 'cuda',
        'numba-cuda'] | str = 'auto', metric_params: dict[str, Any] | None = None, prune: bool | None = None,
        band_fraction: float | None = None, itakura: float | None = None, dtype: DTypeLike | None = None,
        channels_first: bool | None = None, threads: int | None = None, progress: bool | None = None,
        cost: Literal['squared', 'absolute', 'euclidean', 'cosine', 'haversine'] | str | None = None,
        root: bool | None = None, epsilon: float | None = None, steps: Literal['symmetric1', 'symmetric2', 'asymmetric',
        'symmetricP05', 'symmetricP1', 'symmetricP2', 'asymmetricP1', 'monotonic'] | str | Steps | None = None,
        open_begin: bool | int | tuple[int, int] | None = None, open_end: bool | int | tuple[int, int] | None = None,
        per_length: bool | None = None, gap: float | SeriesLike | None = None, p: float | None = None,
        reward: float | None = None, penalty: float | None = None, gamma: float | None = None,
        sigma: float | None = None, c: float | None = None, nu: float | None = None, g: float | None = None,
        method: Literal['exact', 'trapezoid', 'error_bound'] | str | None = None, times: SeriesLike | None = None,
        time_channel: int | None = None, threshold: float | None = None, absolute: bool | None = None,
        plength: int | None = None, ascale: int | None = None, tscale: int | None = None, slidestep: int | None = None,
        **options: float | bool | None
    ) -> None:
        """Classifies a series by a vote of its nearest training series. The first of `classes_` wins a tied vote.

        Parameters:
            n_neighbors: how many neighbours vote.
            weights: "uniform", "distance" for 1 / distance, or a function of the distances.
            metric: one of the metrics below, or the name of a measure from `define`.
            band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
            device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
            metric_params: further options of the measure, for those whose names the estimator has taken.
            prune: as for `gpudist.knn`.
            band_fraction: in place of `band`, the radius as a share of the longer length.
            itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
            dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
            channels_first: whether a series is (channels, time), and not (time, channels).
            threads: how many CPU threads to use; by default, all that the process may.
            progress: whether long work shows a bar; by default, on a terminal or in a notebook.
            cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw, soft_dtw,
                soft_dtw_divergence (default 'squared'); edr, lcss, swale; erp, frechet (default 'euclidean').
            root: take the square root of the summed squares; on by default under the squared cost. For dtw; wdtw, adtw,
                ddtw, euclidean (default True).
            epsilon: points at most this far apart match. For edr, lcss, swale (required).
            steps: the moves of a path: symmetric1, symmetric2, asymmetric, symmetricP05, symmetricP1, symmetricP2,
                asymmetricP1, monotonic, or in Python a Steps. For dtw (default 'symmetric1').
            open_begin: True lets a path start at any point of y; a number lets that many points of x or y go unmatched
                there; a pair has one number for x and one for y. For dtw (default False).
            open_end: True lets a path end at any point of y; a number lets that many points of x or y go unmatched there; a
                pair has one number for x and one for y. For dtw (default False).
            per_length: divide by the step pattern's divisor, usually n + m, or in edr by max(n, m). For dtw, edr (default
                False).
            gap: the value that a skipped point is measured against; one, or one for each channel. For erp.
            p: the power of the norm. For minkowski (default 2.0).
            reward: the score of a match. For swale (default 50.0).
            penalty: the price of a step off the diagonal. For swale (default 8.0); twe, adtw (default 1.0); soft_dtw,
                soft_dtw_divergence (default 0.0).
            gamma: how soft the minimum over paths is, in units of the cost; near 0 it is DTW's. For soft_dtw,
                soft_dtw_divergence (default 1.0).
            sigma: the width of the Gaussian kernel between two points. For gak (required).
            c: the price of a split or a merge. For msm (default 1.0).
            nu: stiffness: the price of each sample by which matched points lie apart. For twe (default 0.001).
            g: how steeply a cost's weight rises away from the diagonal. For wdtw (default 0.05).
            method: what to give of the integral: exact, trapezoid, error_bound. For dissim (default 'exact').
            times: the times of the points, where all series share them. For dissim, tquest.
            time_channel: the channel that holds each series' own times. For dissim, tquest.
            threshold: the level that a run of points stays above. For tquest (required).
            absolute: a run is of magnitudes at or above the threshold. For tquest (default False).
            plength: the points in a pattern, a multiple of 4. For spade (default 16).
            ascale: the tenths by which a pattern's amplitude may be scaled, up to 4. For spade (default 0).
            tscale: the tenths by which a pattern's duration may be scaled, up to 4. For spade (default 0).
            slidestep: the points from one pattern of the query to the next. For spade (default 1).
            options: the options of a measure from `define`.

        Metrics:
            dtw: Dynamic time warping: the root of the summed squares along the best path.
            edr: Edit distance on real sequences: the count of edits, where points within `epsilon` are equal.
            erp: Edit distance with real penalty: a skipped point costs its distance to `gap`.
            lcss: Longest common subsequence L of points within `epsilon`, as the distance 1 - L / min(n, m).
            swale: Swale's score, negated: `penalty` for each point left unmatched, less `reward` for each match.
            msm: Move-split-merge: a split or merge costs `c`, plus how far its point lies outside its two neighbours.
            twe: Time warp edit distance: segments are matched at a price `nu` for their lag, or skipped at `penalty`.
            wdtw: Weighted DTW: a cost counts for more, on a logistic curve, the further it lies from the diagonal.
            adtw: Amerced DTW: each step off the diagonal costs `penalty` more.
            ddtw: Derivative DTW: DTW of the slopes at all points but the first and last.
            frechet: Discrete Fréchet distance: the largest cost on the path where that is least.
            soft_dtw: Soft-DTW: a smooth minimum over all paths of the summed costs. It has no root, and may be negative.
            soft_dtw_divergence: The soft-DTW divergence: soft-DTW less the mean of each series' soft-DTW with itself.
            gak: Minus the logarithm of the normalised global alignment kernel, so that exp(-d) is the kernel.
            euclidean: The root of the summed squared differences.
            manhattan: The sum of the absolute differences.
            chebyshev: The largest absolute difference.
            minkowski: The p-th root of the summed p-th powers of the absolute differences.
            dissim: The area between two series that are linear between their points.
            tquest: How far apart in time the runs of points above `threshold` are.
            spade: The cheapest chain of local patterns that a query in X shares with a reference in Y. CPU only.
        """

class KNeighborsRegressor(_KNeighborsRegressor):
    """Predicts the mean target of a series' nearest training series.

    Parameters:
        n_neighbors: how many neighbours are averaged.
        weights: "uniform", "distance" for 1 / distance, or a function of the distances.
        metric: one of the metrics below, or the name of a measure from `define`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        metric_params: further options of the measure, for those whose names the estimator has taken.
        prune: as for `gpudist.knn`.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw, soft_dtw,
            soft_dtw_divergence (default 'squared'); edr, lcss, swale; erp, frechet (default 'euclidean').
        root: take the square root of the summed squares; on by default under the squared cost. For dtw; wdtw, adtw,
            ddtw, euclidean (default True).
        epsilon: points at most this far apart match. For edr, lcss, swale (required).
        steps: the moves of a path: symmetric1, symmetric2, asymmetric, symmetricP05, symmetricP1, symmetricP2,
            asymmetricP1, monotonic, or in Python a Steps. For dtw (default 'symmetric1').
        open_begin: True lets a path start at any point of y; a number lets that many points of x or y go unmatched
            there; a pair has one number for x and one for y. For dtw (default False).
        open_end: True lets a path end at any point of y; a number lets that many points of x or y go unmatched there; a
            pair has one number for x and one for y. For dtw (default False).
        per_length: divide by the step pattern's divisor, usually n + m, or in edr by max(n, m). For dtw, edr (default
            False).
        gap: the value that a skipped point is measured against; one, or one for each channel. For erp.
        p: the power of the norm. For minkowski (default 2.0).
        reward: the score of a match. For swale (default 50.0).
        penalty: the price of a step off the diagonal. For swale (default 8.0); twe, adtw (default 1.0); soft_dtw,
            soft_dtw_divergence (default 0.0).
        gamma: how soft the minimum over paths is, in units of the cost; near 0 it is DTW's. For soft_dtw,
            soft_dtw_divergence (default 1.0).
        sigma: the width of the Gaussian kernel between two points. For gak (required).
        c: the price of a split or a merge. For msm (default 1.0).
        nu: stiffness: the price of each sample by which matched points lie apart. For twe (default 0.001).
        g: how steeply a cost's weight rises away from the diagonal. For wdtw (default 0.05).
        method: what to give of the integral: exact, trapezoid, error_bound. For dissim (default 'exact').
        times: the times of the points, where all series share them. For dissim, tquest.
        time_channel: the channel that holds each series' own times. For dissim, tquest.
        threshold: the level that a run of points stays above. For tquest (required).
        absolute: a run is of magnitudes at or above the threshold. For tquest (default False).
        plength: the points in a pattern, a multiple of 4. For spade (default 16).
        ascale: the tenths by which a pattern's amplitude may be scaled, up to 4. For spade (default 0).
        tscale: the tenths by which a pattern's duration may be scaled, up to 4. For spade (default 0).
        slidestep: the points from one pattern of the query to the next. For spade (default 1).
        options: the options of a measure from `define`.

    Metrics:
        dtw: Dynamic time warping: the root of the summed squares along the best path.
        edr: Edit distance on real sequences: the count of edits, where points within `epsilon` are equal.
        erp: Edit distance with real penalty: a skipped point costs its distance to `gap`.
        lcss: Longest common subsequence L of points within `epsilon`, as the distance 1 - L / min(n, m).
        swale: Swale's score, negated: `penalty` for each point left unmatched, less `reward` for each match.
        msm: Move-split-merge: a split or merge costs `c`, plus how far its point lies outside its two neighbours.
        twe: Time warp edit distance: segments are matched at a price `nu` for their lag, or skipped at `penalty`.
        wdtw: Weighted DTW: a cost counts for more, on a logistic curve, the further it lies from the diagonal.
        adtw: Amerced DTW: each step off the diagonal costs `penalty` more.
        ddtw: Derivative DTW: DTW of the slopes at all points but the first and last.
        frechet: Discrete Fréchet distance: the largest cost on the path where that is least.
        soft_dtw: Soft-DTW: a smooth minimum over all paths of the summed costs. It has no root, and may be negative.
        soft_dtw_divergence: The soft-DTW divergence: soft-DTW less the mean of each series' soft-DTW with itself.
        gak: Minus the logarithm of the normalised global alignment kernel, so that exp(-d) is the kernel.
        euclidean: The root of the summed squared differences.
        manhattan: The sum of the absolute differences.
        chebyshev: The largest absolute difference.
        minkowski: The p-th root of the summed p-th powers of the absolute differences.
        dissim: The area between two series that are linear between their points.
        tquest: How far apart in time the runs of points above `threshold` are.
        spade: The cheapest chain of local patterns that a query in X shares with a reference in Y. CPU only.
    """
    def __init__(
        self, n_neighbors: int = 1, *, weights: str | Callable[[np.ndarray], np.ndarray] = 'uniform',
        metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm', 'twe', 'wdtw', 'adtw', 'ddtw', 'frechet',
        'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan', 'chebyshev', 'minkowski', 'dissim',
        'tquest', 'spade'] | str = 'dtw', band: int | None = None, device: Literal['auto', 'cpu', 'cuda',
        'numba-cuda'] | str = 'auto', metric_params: dict[str, Any] | None = None, prune: bool | None = None,
        band_fraction: float | None = None, itakura: float | None = None, dtype: DTypeLike | None = None,
        channels_first: bool | None = None, threads: int | None = None, progress: bool | None = None,
        cost: Literal['squared', 'absolute', 'euclidean', 'cosine', 'haversine'] | str | None = None,
        root: bool | None = None, epsilon: float | None = None, steps: Literal['symmetric1', 'symmetric2', 'asymmetric',
        'symmetricP05', 'symmetricP1', 'symmetricP2', 'asymmetricP1', 'monotonic'] | str | Steps | None = None,
        open_begin: bool | int | tuple[int, int] | None = None, open_end: bool | int | tuple[int, int] | None = None,
        per_length: bool | None = None, gap: float | SeriesLike | None = None, p: float | None = None,
        reward: float | None = None, penalty: float | None = None, gamma: float | None = None,
        sigma: float | None = None, c: float | None = None, nu: float | None = None, g: float | None = None,
        method: Literal['exact', 'trapezoid', 'error_bound'] | str | None = None, times: SeriesLike | None = None,
        time_channel: int | None = None, threshold: float | None = None, absolute: bool | None = None,
        plength: int | None = None, ascale: int | None = None, tscale: int | None = None, slidestep: int | None = None,
        **options: float | bool | None
    ) -> None:
        """Predicts the mean target of a series' nearest training series.

        Parameters:
            n_neighbors: how many neighbours are averaged.
            weights: "uniform", "distance" for 1 / distance, or a function of the distances.
            metric: one of the metrics below, or the name of a measure from `define`.
            band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
            device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
            metric_params: further options of the measure, for those whose names the estimator has taken.
            prune: as for `gpudist.knn`.
            band_fraction: in place of `band`, the radius as a share of the longer length.
            itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
            dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
            channels_first: whether a series is (channels, time), and not (time, channels).
            threads: how many CPU threads to use; by default, all that the process may.
            progress: whether long work shows a bar; by default, on a terminal or in a notebook.
            cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw, soft_dtw,
                soft_dtw_divergence (default 'squared'); edr, lcss, swale; erp, frechet (default 'euclidean').
            root: take the square root of the summed squares; on by default under the squared cost. For dtw; wdtw, adtw,
                ddtw, euclidean (default True).
            epsilon: points at most this far apart match. For edr, lcss, swale (required).
            steps: the moves of a path: symmetric1, symmetric2, asymmetric, symmetricP05, symmetricP1, symmetricP2,
                asymmetricP1, monotonic, or in Python a Steps. For dtw (default 'symmetric1').
            open_begin: True lets a path start at any point of y; a number lets that many points of x or y go unmatched
                there; a pair has one number for x and one for y. For dtw (default False).
            open_end: True lets a path end at any point of y; a number lets that many points of x or y go unmatched there; a
                pair has one number for x and one for y. For dtw (default False).
            per_length: divide by the step pattern's divisor, usually n + m, or in edr by max(n, m). For dtw, edr (default
                False).
            gap: the value that a skipped point is measured against; one, or one for each channel. For erp.
            p: the power of the norm. For minkowski (default 2.0).
            reward: the score of a match. For swale (default 50.0).
            penalty: the price of a step off the diagonal. For swale (default 8.0); twe, adtw (default 1.0); soft_dtw,
                soft_dtw_divergence (default 0.0).
            gamma: how soft the minimum over paths is, in units of the cost; near 0 it is DTW's. For soft_dtw,
                soft_dtw_divergence (default 1.0).
            sigma: the width of the Gaussian kernel between two points. For gak (required).
            c: the price of a split or a merge. For msm (default 1.0).
            nu: stiffness: the price of each sample by which matched points lie apart. For twe (default 0.001).
            g: how steeply a cost's weight rises away from the diagonal. For wdtw (default 0.05).
            method: what to give of the integral: exact, trapezoid, error_bound. For dissim (default 'exact').
            times: the times of the points, where all series share them. For dissim, tquest.
            time_channel: the channel that holds each series' own times. For dissim, tquest.
            threshold: the level that a run of points stays above. For tquest (required).
            absolute: a run is of magnitudes at or above the threshold. For tquest (default False).
            plength: the points in a pattern, a multiple of 4. For spade (default 16).
            ascale: the tenths by which a pattern's amplitude may be scaled, up to 4. For spade (default 0).
            tscale: the tenths by which a pattern's duration may be scaled, up to 4. For spade (default 0).
            slidestep: the points from one pattern of the query to the next. For spade (default 1).
            options: the options of a measure from `define`.

        Metrics:
            dtw: Dynamic time warping: the root of the summed squares along the best path.
            edr: Edit distance on real sequences: the count of edits, where points within `epsilon` are equal.
            erp: Edit distance with real penalty: a skipped point costs its distance to `gap`.
            lcss: Longest common subsequence L of points within `epsilon`, as the distance 1 - L / min(n, m).
            swale: Swale's score, negated: `penalty` for each point left unmatched, less `reward` for each match.
            msm: Move-split-merge: a split or merge costs `c`, plus how far its point lies outside its two neighbours.
            twe: Time warp edit distance: segments are matched at a price `nu` for their lag, or skipped at `penalty`.
            wdtw: Weighted DTW: a cost counts for more, on a logistic curve, the further it lies from the diagonal.
            adtw: Amerced DTW: each step off the diagonal costs `penalty` more.
            ddtw: Derivative DTW: DTW of the slopes at all points but the first and last.
            frechet: Discrete Fréchet distance: the largest cost on the path where that is least.
            soft_dtw: Soft-DTW: a smooth minimum over all paths of the summed costs. It has no root, and may be negative.
            soft_dtw_divergence: The soft-DTW divergence: soft-DTW less the mean of each series' soft-DTW with itself.
            gak: Minus the logarithm of the normalised global alignment kernel, so that exp(-d) is the kernel.
            euclidean: The root of the summed squared differences.
            manhattan: The sum of the absolute differences.
            chebyshev: The largest absolute difference.
            minkowski: The p-th root of the summed p-th powers of the absolute differences.
            dissim: The area between two series that are linear between their points.
            tquest: How far apart in time the runs of points above `threshold` are.
            spade: The cheapest chain of local patterns that a query in X shares with a reference in Y. CPU only.
        """

class KNeighborsTransformer(_KNeighborsTransformer):
    """Turns series into the sparse graph that scikit-learn's estimators take with metric="precomputed".

    Parameters:
        n_neighbors: how many neighbours each row holds.
        mode: "connectivity" for ones, or "distance". As in scikit-learn, "distance" keeps one more neighbour, since a
            training series is its own nearest.
        metric: one of the metrics below, or the name of a measure from `define`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        metric_params: further options of the measure, for those whose names the estimator has taken.
        prune: as for `gpudist.knn`.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw, soft_dtw,
            soft_dtw_divergence (default 'squared'); edr, lcss, swale; erp, frechet (default 'euclidean').
        root: take the square root of the summed squares; on by default under the squared cost. For dtw; wdtw, adtw,
            ddtw, euclidean (default True).
        epsilon: points at most this far apart match. For edr, lcss, swale (required).
        steps: the moves of a path: symmetric1, symmetric2, asymmetric, symmetricP05, symmetricP1, symmetricP2,
            asymmetricP1, monotonic, or in Python a Steps. For dtw (default 'symmetric1').
        open_begin: True lets a path start at any point of y; a number lets that many points of x or y go unmatched
            there; a pair has one number for x and one for y. For dtw (default False).
        open_end: True lets a path end at any point of y; a number lets that many points of x or y go unmatched there; a
            pair has one number for x and one for y. For dtw (default False).
        per_length: divide by the step pattern's divisor, usually n + m, or in edr by max(n, m). For dtw, edr (default
            False).
        gap: the value that a skipped point is measured against; one, or one for each channel. For erp.
        p: the power of the norm. For minkowski (default 2.0).
        weights: a weight for each point of a series. For euclidean, manhattan, chebyshev, minkowski.
        reward: the score of a match. For swale (default 50.0).
        penalty: the price of a step off the diagonal. For swale (default 8.0); twe, adtw (default 1.0); soft_dtw,
            soft_dtw_divergence (default 0.0).
        gamma: how soft the minimum over paths is, in units of the cost; near 0 it is DTW's. For soft_dtw,
            soft_dtw_divergence (default 1.0).
        sigma: the width of the Gaussian kernel between two points. For gak (required).
        c: the price of a split or a merge. For msm (default 1.0).
        nu: stiffness: the price of each sample by which matched points lie apart. For twe (default 0.001).
        g: how steeply a cost's weight rises away from the diagonal. For wdtw (default 0.05).
        method: what to give of the integral: exact, trapezoid, error_bound. For dissim (default 'exact').
        times: the times of the points, where all series share them. For dissim, tquest.
        time_channel: the channel that holds each series' own times. For dissim, tquest.
        threshold: the level that a run of points stays above. For tquest (required).
        absolute: a run is of magnitudes at or above the threshold. For tquest (default False).
        plength: the points in a pattern, a multiple of 4. For spade (default 16).
        ascale: the tenths by which a pattern's amplitude may be scaled, up to 4. For spade (default 0).
        tscale: the tenths by which a pattern's duration may be scaled, up to 4. For spade (default 0).
        slidestep: the points from one pattern of the query to the next. For spade (default 1).
        options: the options of a measure from `define`.

    Metrics:
        dtw: Dynamic time warping: the root of the summed squares along the best path.
        edr: Edit distance on real sequences: the count of edits, where points within `epsilon` are equal.
        erp: Edit distance with real penalty: a skipped point costs its distance to `gap`.
        lcss: Longest common subsequence L of points within `epsilon`, as the distance 1 - L / min(n, m).
        swale: Swale's score, negated: `penalty` for each point left unmatched, less `reward` for each match.
        msm: Move-split-merge: a split or merge costs `c`, plus how far its point lies outside its two neighbours.
        twe: Time warp edit distance: segments are matched at a price `nu` for their lag, or skipped at `penalty`.
        wdtw: Weighted DTW: a cost counts for more, on a logistic curve, the further it lies from the diagonal.
        adtw: Amerced DTW: each step off the diagonal costs `penalty` more.
        ddtw: Derivative DTW: DTW of the slopes at all points but the first and last.
        frechet: Discrete Fréchet distance: the largest cost on the path where that is least.
        soft_dtw: Soft-DTW: a smooth minimum over all paths of the summed costs. It has no root, and may be negative.
        soft_dtw_divergence: The soft-DTW divergence: soft-DTW less the mean of each series' soft-DTW with itself.
        gak: Minus the logarithm of the normalised global alignment kernel, so that exp(-d) is the kernel.
        euclidean: The root of the summed squared differences.
        manhattan: The sum of the absolute differences.
        chebyshev: The largest absolute difference.
        minkowski: The p-th root of the summed p-th powers of the absolute differences.
        dissim: The area between two series that are linear between their points.
        tquest: How far apart in time the runs of points above `threshold` are.
        spade: The cheapest chain of local patterns that a query in X shares with a reference in Y. CPU only.
    """
    def __init__(
        self, n_neighbors: int = 5, *, mode: str = 'distance', metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale',
        'msm', 'twe', 'wdtw', 'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean',
        'manhattan', 'chebyshev', 'minkowski', 'dissim', 'tquest', 'spade'] | str = 'dtw', band: int | None = None,
        device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str = 'auto', metric_params: dict[str,
        Any] | None = None, prune: bool | None = None, band_fraction: float | None = None, itakura: float | None = None,
        dtype: DTypeLike | None = None, channels_first: bool | None = None, threads: int | None = None,
        progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean', 'cosine',
        'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
        steps: Literal['symmetric1', 'symmetric2', 'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2',
        'asymmetricP1', 'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int,
        int] | None = None, open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None,
        gap: float | SeriesLike | None = None, p: float | None = None, weights: SeriesLike | None = None,
        reward: float | None = None, penalty: float | None = None, gamma: float | None = None,
        sigma: float | None = None, c: float | None = None, nu: float | None = None, g: float | None = None,
        method: Literal['exact', 'trapezoid', 'error_bound'] | str | None = None, times: SeriesLike | None = None,
        time_channel: int | None = None, threshold: float | None = None, absolute: bool | None = None,
        plength: int | None = None, ascale: int | None = None, tscale: int | None = None, slidestep: int | None = None,
        **options: float | bool | None
    ) -> None:
        """Turns series into the sparse graph that scikit-learn's estimators take with metric="precomputed".

        Parameters:
            n_neighbors: how many neighbours each row holds.
            mode: "connectivity" for ones, or "distance". As in scikit-learn, "distance" keeps one more neighbour, since a
                training series is its own nearest.
            metric: one of the metrics below, or the name of a measure from `define`.
            band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
            device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
            metric_params: further options of the measure, for those whose names the estimator has taken.
            prune: as for `gpudist.knn`.
            band_fraction: in place of `band`, the radius as a share of the longer length.
            itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
            dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
            channels_first: whether a series is (channels, time), and not (time, channels).
            threads: how many CPU threads to use; by default, all that the process may.
            progress: whether long work shows a bar; by default, on a terminal or in a notebook.
            cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw, soft_dtw,
                soft_dtw_divergence (default 'squared'); edr, lcss, swale; erp, frechet (default 'euclidean').
            root: take the square root of the summed squares; on by default under the squared cost. For dtw; wdtw, adtw,
                ddtw, euclidean (default True).
            epsilon: points at most this far apart match. For edr, lcss, swale (required).
            steps: the moves of a path: symmetric1, symmetric2, asymmetric, symmetricP05, symmetricP1, symmetricP2,
                asymmetricP1, monotonic, or in Python a Steps. For dtw (default 'symmetric1').
            open_begin: True lets a path start at any point of y; a number lets that many points of x or y go unmatched
                there; a pair has one number for x and one for y. For dtw (default False).
            open_end: True lets a path end at any point of y; a number lets that many points of x or y go unmatched there; a
                pair has one number for x and one for y. For dtw (default False).
            per_length: divide by the step pattern's divisor, usually n + m, or in edr by max(n, m). For dtw, edr (default
                False).
            gap: the value that a skipped point is measured against; one, or one for each channel. For erp.
            p: the power of the norm. For minkowski (default 2.0).
            weights: a weight for each point of a series. For euclidean, manhattan, chebyshev, minkowski.
            reward: the score of a match. For swale (default 50.0).
            penalty: the price of a step off the diagonal. For swale (default 8.0); twe, adtw (default 1.0); soft_dtw,
                soft_dtw_divergence (default 0.0).
            gamma: how soft the minimum over paths is, in units of the cost; near 0 it is DTW's. For soft_dtw,
                soft_dtw_divergence (default 1.0).
            sigma: the width of the Gaussian kernel between two points. For gak (required).
            c: the price of a split or a merge. For msm (default 1.0).
            nu: stiffness: the price of each sample by which matched points lie apart. For twe (default 0.001).
            g: how steeply a cost's weight rises away from the diagonal. For wdtw (default 0.05).
            method: what to give of the integral: exact, trapezoid, error_bound. For dissim (default 'exact').
            times: the times of the points, where all series share them. For dissim, tquest.
            time_channel: the channel that holds each series' own times. For dissim, tquest.
            threshold: the level that a run of points stays above. For tquest (required).
            absolute: a run is of magnitudes at or above the threshold. For tquest (default False).
            plength: the points in a pattern, a multiple of 4. For spade (default 16).
            ascale: the tenths by which a pattern's amplitude may be scaled, up to 4. For spade (default 0).
            tscale: the tenths by which a pattern's duration may be scaled, up to 4. For spade (default 0).
            slidestep: the points from one pattern of the query to the next. For spade (default 1).
            options: the options of a measure from `define`.

        Metrics:
            dtw: Dynamic time warping: the root of the summed squares along the best path.
            edr: Edit distance on real sequences: the count of edits, where points within `epsilon` are equal.
            erp: Edit distance with real penalty: a skipped point costs its distance to `gap`.
            lcss: Longest common subsequence L of points within `epsilon`, as the distance 1 - L / min(n, m).
            swale: Swale's score, negated: `penalty` for each point left unmatched, less `reward` for each match.
            msm: Move-split-merge: a split or merge costs `c`, plus how far its point lies outside its two neighbours.
            twe: Time warp edit distance: segments are matched at a price `nu` for their lag, or skipped at `penalty`.
            wdtw: Weighted DTW: a cost counts for more, on a logistic curve, the further it lies from the diagonal.
            adtw: Amerced DTW: each step off the diagonal costs `penalty` more.
            ddtw: Derivative DTW: DTW of the slopes at all points but the first and last.
            frechet: Discrete Fréchet distance: the largest cost on the path where that is least.
            soft_dtw: Soft-DTW: a smooth minimum over all paths of the summed costs. It has no root, and may be negative.
            soft_dtw_divergence: The soft-DTW divergence: soft-DTW less the mean of each series' soft-DTW with itself.
            gak: Minus the logarithm of the normalised global alignment kernel, so that exp(-d) is the kernel.
            euclidean: The root of the summed squared differences.
            manhattan: The sum of the absolute differences.
            chebyshev: The largest absolute difference.
            minkowski: The p-th root of the summed p-th powers of the absolute differences.
            dissim: The area between two series that are linear between their points.
            tquest: How far apart in time the runs of points above `threshold` are.
            spade: The cheapest chain of local patterns that a query in X shares with a reference in Y. CPU only.
        """
