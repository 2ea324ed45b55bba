# Written by `python -m tools.stubs`. Do not edit it; after a merge conflict, run that again.
# mypy: disable-error-code="overload-overlap"
"""Fast, exact distances between time series, with the same results on GPUs and CPUs.

Start with `distance` for one pair, `cdist` for all pairs, `knn` for nearest neighbours, `align` for a warping path and
`search` for a pattern in a long series. `metrics()` lists the measures, and `load` reads series from a file. The
submodules `estimators`, `torch`, `datasets` and `vocabulary` load on first use.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from gpudist import datasets as datasets, estimators as estimators, torch as torch, vocabulary as vocabulary
from gpudist.alignment.exact import Alignment as Alignment, Alignments as Alignments
from gpudist.alignment.warping import warp as warp
from gpudist.core.annotations import Client, CollectionLike as CollectionLike, FilePath, Floats, SeriesLike as SeriesLike, SupportsArray, Tensor, csr_array
from gpudist.engines.base import DeviceError as DeviceError
from gpudist.engines.choice import Device as Device, devices as devices
from gpudist.files import Loaded as Loaded, from_long as from_long, from_padded as from_padded, load as load
from gpudist.gradients import Gradient as Gradient
from gpudist.measures.own import define as define
from gpudist.measures.registry import Metric as Metric, metrics as metrics
from gpudist.neighbours.knn import Neighbours as Neighbours
from gpudist.preprocessing.gaps import fill_gaps as fill_gaps
from gpudist.preprocessing.normalize import znormalize as znormalize
from gpudist.representations.base import Representation as Representation
from gpudist.representations.index import Index as Index
from gpudist.rules.patterns import Steps as Steps
from gpudist.runtime.large.grid import Block as Block
from gpudist.subsequences.matches import Matches as Matches
from gpudist.subsequences.profile import Profile as Profile
from gpudist.tuning.evaluation import BestBand as BestBand, Evaluation as Evaluation
from gpudist.validation import EngineCheck as EngineCheck, Report as Report
from numpy.typing import ArrayLike, DTypeLike
from typing import Any, Literal, overload

__all__ = ['Alignment', 'Alignments', 'BestBand', 'Block', 'CollectionLike', 'Device', 'DeviceError', 'EngineCheck',
    'Evaluation', 'Gradient', 'Index', 'Loaded', 'Matches', 'Metric', 'Neighbours', 'Profile', 'Report',
    'Representation', 'SeriesLike', 'Steps', 'align', 'align_costs', 'align_paired', 'barycenter', 'best_band',
    'blocks', 'cdist', 'crosscheck', 'define', 'devices', 'distance', 'evaluate', 'fastdtw', 'fill_gaps',
    'from_long', 'from_padded', 'gradient', 'knn', 'load', 'lower_bound', 'metrics', 'paired', 'pdist', 'profile',
    'representation', 'search', 'table', 'warp', 'within', 'znormalize']
__version__: str

@overload
def align(
    x: Tensor | Sequence[Tensor], y: SeriesLike, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm', 'twe',
    'wdtw', 'adtw', 'ddtw', 'frechet'] | str = 'dtw', *, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
    steps: Literal['symmetric1', 'symmetric2', 'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2',
    'asymmetricP1', 'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int,
    int] | None = None, open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None,
    gap: float | SeriesLike | None = None, reward: float | None = None, penalty: float | None = None,
    c: float | None = None, nu: float | None = None, g: float | None = None, **options: float | bool | None
) -> Alignment[Tensor]:
    """The distance between two series and the best path, exactly, in memory close to linear.

    Parameters:
        x: a series, (time,) or (time, channels).
        y: another series, of any length.
        metric: one of the metrics below, or the name of a measure from `define`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw (default
            'squared'); edr, lcss, swale; erp, frechet (default 'euclidean').
        root: take the square root of the summed squares; on by default under the squared cost. For dtw; wdtw, adtw,
            ddtw (default True).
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
        reward: the score of a match. For swale (default 50.0).
        penalty: the price of a step off the diagonal. For swale (default 8.0); twe, adtw (default 1.0).
        c: the price of a split or a merge. For msm (default 1.0).
        nu: stiffness: the price of each sample by which matched points lie apart. For twe (default 0.001).
        g: how steeply a cost's weight rises away from the diagonal. For wdtw (default 0.05).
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

    >>> distance, path = align([0, 2, 4], [0, 4], root=False)
    >>> distance, path.tolist()
    (4.0, [[0, 0], [1, 0], [2, 1]])
    >>> align([9, 1, 2], [1, 2], "edr", epsilon=0.5).path.tolist()
    [[0, -1], [1, 0], [2, 1]]
    """
@overload
def align(
    x: SeriesLike, y: SeriesLike, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm', 'twe', 'wdtw',
    'adtw', 'ddtw', 'frechet'] | str = 'dtw', *, band: int | None = None, band_fraction: float | None = None,
    itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str | None = None,
    dtype: DTypeLike | None = None, channels_first: bool | None = None, threads: int | None = None,
    progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean', 'cosine',
    'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
    steps: Literal['symmetric1', 'symmetric2', 'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2',
    'asymmetricP1', 'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int,
    int] | None = None, open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None,
    gap: float | SeriesLike | None = None, reward: float | None = None, penalty: float | None = None,
    c: float | None = None, nu: float | None = None, g: float | None = None, **options: float | bool | None
) -> Alignment:
    """The distance between two series and the best path, exactly, in memory close to linear.

    Parameters:
        x: a series, (time,) or (time, channels).
        y: another series, of any length.
        metric: one of the metrics below, or the name of a measure from `define`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw (default
            'squared'); edr, lcss, swale; erp, frechet (default 'euclidean').
        root: take the square root of the summed squares; on by default under the squared cost. For dtw; wdtw, adtw,
            ddtw (default True).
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
        reward: the score of a match. For swale (default 50.0).
        penalty: the price of a step off the diagonal. For swale (default 8.0); twe, adtw (default 1.0).
        c: the price of a split or a merge. For msm (default 1.0).
        nu: stiffness: the price of each sample by which matched points lie apart. For twe (default 0.001).
        g: how steeply a cost's weight rises away from the diagonal. For wdtw (default 0.05).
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

    >>> distance, path = align([0, 2, 4], [0, 4], root=False)
    >>> distance, path.tolist()
    (4.0, [[0, 0], [1, 0], [2, 1]])
    >>> align([9, 1, 2], [1, 2], "edr", epsilon=0.5).path.tolist()
    [[0, -1], [1, 0], [2, 1]]
    """

@overload
def align_costs(
    C: Tensor, *, band: int | None = None, band_fraction: float | None = None, itakura: float | None = None,
    device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None,
    threads: int | None = None, progress: bool | None = None, steps: Literal['symmetric1', 'symmetric2',
    'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2', 'asymmetricP1',
    'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int, int] | None = None,
    open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None
) -> Alignment[Tensor]:
    """The path through a matrix of costs whose sum is least, and that sum, with no root.

    Parameters:
        C: an (n, m) matrix, in which C[i, j] is the cost of pairing x[i] with y[j]. A cost may be negative, and
            infinity forbids its cell. A batch, (batch, n, m) or a list of matrices of any shapes, gives `Alignments`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        steps: the moves of a path: symmetric1, symmetric2, asymmetric, symmetricP05, symmetricP1, symmetricP2,
            asymmetricP1, monotonic, or in Python a Steps. For dtw (default 'symmetric1').
        open_begin: True lets a path start at any point of y; a number lets that many points of x or y go unmatched
            there; a pair has one number for x and one for y. For dtw (default False).
        open_end: True lets a path end at any point of y; a number lets that many points of x or y go unmatched there; a
            pair has one number for x and one for y. For dtw (default False).
        per_length: divide by the step pattern's divisor, usually n + m, or in edr by max(n, m). For dtw (default
            False).

    >>> distance, path = align_costs([[1, 0, 4], [2, 2, -1]])
    >>> distance, path.tolist()
    (0.0, [[0, 0], [0, 1], [1, 2]])
    """
@overload
def align_costs(
    C: Sequence[Tensor], *, band: int | None = None, band_fraction: float | None = None,
    itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str | None = None,
    dtype: DTypeLike | None = None, threads: int | None = None, progress: bool | None = None,
    steps: Literal['symmetric1', 'symmetric2', 'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2',
    'asymmetricP1', 'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int,
    int] | None = None, open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None
) -> Alignments[Tensor, Tensor]:
    """The path through a matrix of costs whose sum is least, and that sum, with no root.

    Parameters:
        C: an (n, m) matrix, in which C[i, j] is the cost of pairing x[i] with y[j]. A cost may be negative, and
            infinity forbids its cell. A batch, (batch, n, m) or a list of matrices of any shapes, gives `Alignments`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        steps: the moves of a path: symmetric1, symmetric2, asymmetric, symmetricP05, symmetricP1, symmetricP2,
            asymmetricP1, monotonic, or in Python a Steps. For dtw (default 'symmetric1').
        open_begin: True lets a path start at any point of y; a number lets that many points of x or y go unmatched
            there; a pair has one number for x and one for y. For dtw (default False).
        open_end: True lets a path end at any point of y; a number lets that many points of x or y go unmatched there; a
            pair has one number for x and one for y. For dtw (default False).
        per_length: divide by the step pattern's divisor, usually n + m, or in edr by max(n, m). For dtw (default
            False).

    >>> distance, path = align_costs([[1, 0, 4], [2, 2, -1]])
    >>> distance, path.tolist()
    (0.0, [[0, 0], [0, 1], [1, 2]])
    """
@overload
def align_costs(
    C: Sequence[SupportsArray], *, band: int | None = None, band_fraction: float | None = None,
    itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str | None = None,
    dtype: DTypeLike | None = None, threads: int | None = None, progress: bool | None = None,
    steps: Literal['symmetric1', 'symmetric2', 'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2',
    'asymmetricP1', 'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int,
    int] | None = None, open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None
) -> Alignments:
    """The path through a matrix of costs whose sum is least, and that sum, with no root.

    Parameters:
        C: an (n, m) matrix, in which C[i, j] is the cost of pairing x[i] with y[j]. A cost may be negative, and
            infinity forbids its cell. A batch, (batch, n, m) or a list of matrices of any shapes, gives `Alignments`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        steps: the moves of a path: symmetric1, symmetric2, asymmetric, symmetricP05, symmetricP1, symmetricP2,
            asymmetricP1, monotonic, or in Python a Steps. For dtw (default 'symmetric1').
        open_begin: True lets a path start at any point of y; a number lets that many points of x or y go unmatched
            there; a pair has one number for x and one for y. For dtw (default False).
        open_end: True lets a path end at any point of y; a number lets that many points of x or y go unmatched there; a
            pair has one number for x and one for y. For dtw (default False).
        per_length: divide by the step pattern's divisor, usually n + m, or in edr by max(n, m). For dtw (default
            False).

    >>> distance, path = align_costs([[1, 0, 4], [2, 2, -1]])
    >>> distance, path.tolist()
    (0.0, [[0, 0], [0, 1], [1, 2]])
    """
@overload
def align_costs(
    C: SeriesLike | CollectionLike, *, band: int | None = None, band_fraction: float | None = None,
    itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str | None = None,
    dtype: DTypeLike | None = None, threads: int | None = None, progress: bool | None = None,
    steps: Literal['symmetric1', 'symmetric2', 'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2',
    'asymmetricP1', 'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int,
    int] | None = None, open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None
) -> Alignment:
    """The path through a matrix of costs whose sum is least, and that sum, with no root.

    Parameters:
        C: an (n, m) matrix, in which C[i, j] is the cost of pairing x[i] with y[j]. A cost may be negative, and
            infinity forbids its cell. A batch, (batch, n, m) or a list of matrices of any shapes, gives `Alignments`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        steps: the moves of a path: symmetric1, symmetric2, asymmetric, symmetricP05, symmetricP1, symmetricP2,
            asymmetricP1, monotonic, or in Python a Steps. For dtw (default 'symmetric1').
        open_begin: True lets a path start at any point of y; a number lets that many points of x or y go unmatched
            there; a pair has one number for x and one for y. For dtw (default False).
        open_end: True lets a path end at any point of y; a number lets that many points of x or y go unmatched there; a
            pair has one number for x and one for y. For dtw (default False).
        per_length: divide by the step pattern's divisor, usually n + m, or in edr by max(n, m). For dtw (default
            False).

    >>> distance, path = align_costs([[1, 0, 4], [2, 2, -1]])
    >>> distance, path.tolist()
    (0.0, [[0, 0], [0, 1], [1, 2]])
    """

@overload
def align_paired(
    X: Tensor | Sequence[Tensor], Y: CollectionLike, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm',
    'twe', 'wdtw', 'adtw', 'ddtw', 'frechet'] | str = 'dtw', *, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
    steps: Literal['symmetric1', 'symmetric2', 'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2',
    'asymmetricP1', 'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int,
    int] | None = None, open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None,
    gap: float | SeriesLike | None = None, reward: float | None = None, penalty: float | None = None,
    c: float | None = None, nu: float | None = None, g: float | None = None, **options: float | bool | None
) -> Alignments[Tensor, Tensor]:
    """`align` of X[i] with Y[i] for each i.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        Y: a collection of as many series.
        metric: one of the metrics below, or the name of a measure from `define`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw (default
            'squared'); edr, lcss, swale; erp, frechet (default 'euclidean').
        root: take the square root of the summed squares; on by default under the squared cost. For dtw; wdtw, adtw,
            ddtw (default True).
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
        reward: the score of a match. For swale (default 50.0).
        penalty: the price of a step off the diagonal. For swale (default 8.0); twe, adtw (default 1.0).
        c: the price of a split or a merge. For msm (default 1.0).
        nu: stiffness: the price of each sample by which matched points lie apart. For twe (default 0.001).
        g: how steeply a cost's weight rises away from the diagonal. For wdtw (default 0.05).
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

    >>> found = align_paired([[0, 1], [5]], [[0, 1], [5, 7]])
    >>> found.distances, found[1].path.tolist()
    (array([0., 2.]), [[0, 0], [0, 1]])
    """
@overload
def align_paired(
    X: CollectionLike, Y: CollectionLike, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm', 'twe',
    'wdtw', 'adtw', 'ddtw', 'frechet'] | str = 'dtw', *, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
    steps: Literal['symmetric1', 'symmetric2', 'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2',
    'asymmetricP1', 'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int,
    int] | None = None, open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None,
    gap: float | SeriesLike | None = None, reward: float | None = None, penalty: float | None = None,
    c: float | None = None, nu: float | None = None, g: float | None = None, **options: float | bool | None
) -> Alignments:
    """`align` of X[i] with Y[i] for each i.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        Y: a collection of as many series.
        metric: one of the metrics below, or the name of a measure from `define`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw (default
            'squared'); edr, lcss, swale; erp, frechet (default 'euclidean').
        root: take the square root of the summed squares; on by default under the squared cost. For dtw; wdtw, adtw,
            ddtw (default True).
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
        reward: the score of a match. For swale (default 50.0).
        penalty: the price of a step off the diagonal. For swale (default 8.0); twe, adtw (default 1.0).
        c: the price of a split or a merge. For msm (default 1.0).
        nu: stiffness: the price of each sample by which matched points lie apart. For twe (default 0.001).
        g: how steeply a cost's weight rises away from the diagonal. For wdtw (default 0.05).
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

    >>> found = align_paired([[0, 1], [5]], [[0, 1], [5, 7]])
    >>> found.distances, found[1].path.tolist()
    (array([0., 2.]), [[0, 0], [0, 1]])
    """

@overload
def barycenter(
    X: Tensor | Sequence[Tensor], metric: Literal['dtw', 'soft_dtw', 'soft_dtw_divergence',
    'euclidean'] | str = 'dtw', *, weights: ArrayLike | None = None, length: int | None = None,
    init: SeriesLike | None = None, max_iter: int = 30, tol: float = 1e-05, seed: int = 0, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, penalty: float | None = None,
    gamma: float | None = None
) -> Tensor:
    """A series whose summed distance to those of X, with no root, is a local minimum, as (time,) or (time, channels).

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        metric: one of the metrics below.
        weights: how much each series counts.
        length: the result's length, to which the start is resampled.
        init: the series to start from, whose length the result keeps. The default is the medoid, or in a large X the
            best of a sample, resampled to the median length if it is far from that.
        max_iter: the most steps to take.
        tol: it stops when a step lowers the sum by less than this share.
        seed: draws the sample for the start.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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

    >>> barycenter([[0, 2, 0, 0], [0, 0, 4, 0]])
    array([0., 3., 0., 0.])
    """
@overload
def barycenter(
    X: CollectionLike, metric: Literal['dtw', 'soft_dtw', 'soft_dtw_divergence', 'euclidean'] | str = 'dtw', *,
    weights: ArrayLike | None = None, length: int | None = None, init: SeriesLike | None = None, max_iter: int = 30,
    tol: float = 1e-05, seed: int = 0, band: int | None = None, band_fraction: float | None = None,
    itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str | None = None,
    dtype: DTypeLike | None = None, channels_first: bool | None = None, threads: int | None = None,
    progress: bool | None = None, penalty: float | None = None, gamma: float | None = None
) -> Floats:
    """A series whose summed distance to those of X, with no root, is a local minimum, as (time,) or (time, channels).

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        metric: one of the metrics below.
        weights: how much each series counts.
        length: the result's length, to which the start is resampled.
        init: the series to start from, whose length the result keeps. The default is the medoid, or in a large X the
            best of a sample, resampled to the median length if it is far from that.
        max_iter: the most steps to take.
        tol: it stops when a step lowers the sum by less than this share.
        seed: draws the sample for the start.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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

    >>> barycenter([[0, 2, 0, 0], [0, 0, 4, 0]])
    array([0., 3., 0., 0.])
    """

def best_band(
    X: CollectionLike, labels: SupportsArray | Iterable[Hashable], metric: Literal['dtw', 'edr', 'erp', 'lcss',
    'swale', 'msm', 'twe', 'wdtw', 'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence',
    'gak'] | str = 'dtw', *, bands: Iterable[int] | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
    steps: Literal['symmetric1', 'symmetric2', 'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2',
    'asymmetricP1', 'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int,
    int] | None = None, open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None,
    gap: float | SeriesLike | None = None, reward: float | None = None, penalty: float | None = None,
    gamma: float | None = None, sigma: float | None = None, c: float | None = None, nu: float | None = None,
    g: float | None = None, **options: float | bool | None
) -> BestBand:
    """The narrowest band with the least leave-one-out 1-nearest-neighbour error.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        labels: the class of each series.
        metric: one of the metrics below, or the name of a measure from `define`.
        bands: the radii to try; by default, all from 0.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw, soft_dtw,
            soft_dtw_divergence (default 'squared'); edr, lcss, swale; erp, frechet (default 'euclidean').
        root: take the square root of the summed squares; on by default under the squared cost. For dtw; wdtw, adtw,
            ddtw (default True).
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
        reward: the score of a match. For swale (default 50.0).
        penalty: the price of a step off the diagonal. For swale (default 8.0); twe, adtw (default 1.0); soft_dtw,
            soft_dtw_divergence (default 0.0).
        gamma: how soft the minimum over paths is, in units of the cost; near 0 it is DTW's. For soft_dtw,
            soft_dtw_divergence (default 1.0).
        sigma: the width of the Gaussian kernel between two points. For gak (required).
        c: the price of a split or a merge. For msm (default 1.0).
        nu: stiffness: the price of each sample by which matched points lie apart. For twe (default 0.001).
        g: how steeply a cost's weight rises away from the diagonal. For wdtw (default 0.05).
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

    >>> best_band([[0, 5, 0, 0], [0, 0, 5, 0], [0, 0, 0, 0], [0, 1, 0, 0]], ["peak", "peak", "flat", "flat"])
    BestBand(band=1, error=0.0)
    """

def blocks(
    X: CollectionLike, Y: CollectionLike | None = None, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm',
    'twe', 'wdtw', 'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan',
    'chebyshev', 'minkowski', 'dissim', 'tquest', 'spade'] | str = 'dtw', *, client: Client | None = None,
    band: int | None = None, band_fraction: float | None = None, itakura: float | None = None,
    device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None,
    channels_first: bool | None = None, threads: int | None = None, progress: bool | None = None,
    cost: Literal['squared', 'absolute', 'euclidean', 'cosine', 'haversine'] | str | None = None,
    root: bool | None = None, epsilon: float | None = None, steps: Literal['symmetric1', 'symmetric2', 'asymmetric',
    'symmetricP05', 'symmetricP1', 'symmetricP2', 'asymmetricP1', 'monotonic'] | str | Steps | None = None,
    open_begin: bool | int | tuple[int, int] | None = None, open_end: bool | int | tuple[int, int] | None = None,
    per_length: bool | None = None, gap: float | SeriesLike | None = None, p: float | None = None,
    weights: SeriesLike | None = None, reward: float | None = None, penalty: float | None = None,
    gamma: float | None = None, sigma: float | None = None, c: float | None = None, nu: float | None = None,
    g: float | None = None, method: Literal['exact', 'trapezoid', 'error_bound'] | str | None = None,
    times: SeriesLike | None = None, time_channel: int | None = None, threshold: float | None = None,
    absolute: bool | None = None, plength: int | None = None, ascale: int | None = None, tscale: int | None = None,
    slidestep: int | None = None, **options: float | bool | None
) -> Iterator[Block]:
    """`cdist` piece by piece: NumPy blocks of a few million pairs that cover the matrix once, in no fixed order.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        Y: another collection. Without it, X is compared with itself, for half the work.
        metric: one of the metrics below, or the name of a measure from `define`.
        client: a Dask client to spread the work over.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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

    >>> for rows, columns, distances in blocks([[0, 0]], [[3, 4], [0, 1]]):
    ...     print(rows, columns, distances)
    slice(0, 1, None) slice(0, 2, None) [[5. 1.]]
    """

@overload
def cdist(
    X: Tensor | Sequence[Tensor], Y: CollectionLike | None = None, metric: Literal['dtw', 'edr', 'erp', 'lcss',
    'swale', 'msm', 'twe', 'wdtw', 'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean',
    'manhattan', 'chebyshev', 'minkowski', 'dissim', 'tquest', 'spade'] | str = 'dtw', *,
    out: SupportsArray | FilePath | None = None, client: Client | None = None, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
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
) -> Tensor:
    """The distance of every series in X to every series in Y, as an (n, m) array.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        Y: another collection. Without it, X is compared with itself, for half the work.
        metric: one of the metrics below, or the name of a measure from `define`.
        out: an array to fill and return, or the path of a .npy file. A file is written in bounded memory, goes on
            after an interruption, and is returned memory-mapped.
        client: a Dask client to spread the work over.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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

    >>> cdist([[0, 0], [3, 4]])
    array([[0., 5.],
           [5., 0.]])
    """
@overload
def cdist(
    X: CollectionLike, Y: CollectionLike | None = None, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm',
    'twe', 'wdtw', 'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan',
    'chebyshev', 'minkowski', 'dissim', 'tquest', 'spade'] | str = 'dtw', *,
    out: SupportsArray | FilePath | None = None, client: Client | None = None, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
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
) -> Floats:
    """The distance of every series in X to every series in Y, as an (n, m) array.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        Y: another collection. Without it, X is compared with itself, for half the work.
        metric: one of the metrics below, or the name of a measure from `define`.
        out: an array to fill and return, or the path of a .npy file. A file is written in bounded memory, goes on
            after an interruption, and is returned memory-mapped.
        client: a Dask client to spread the work over.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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

    >>> cdist([[0, 0], [3, 4]])
    array([[0., 5.],
           [5., 0.]])
    """

def crosscheck(
    X: CollectionLike, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm', 'twe', 'wdtw', 'adtw', 'ddtw',
    'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan', 'chebyshev', 'minkowski',
    'dissim', 'tquest', 'spade'] | str = 'dtw', *, band: int | None = None, band_fraction: float | None = None,
    itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str | None = None,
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
) -> Report:
    """Compares every working engine with `cpu_ref` on a seeded sample of the pairs of X. See `.ok`.

    Each engine computes whole tiles of `cdist(X)`, so the kernels checked are those that the job would use, and then
    the same pairs as a list, as `paired` and a pruned `knn` would. A `device` that is named must work; the other
    engines are checked all the same.

    For a measure from `define`, the reference is the rule itself, run on numbers in a Python loop. So that this takes
    only seconds, long series are cut to their beginnings; `.cut_to` then gives the longest length that was checked.
    They are cut under a step pattern or open ends too, since that reference holds the whole table.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        metric: one of the metrics below, or the name of a measure from `define`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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

def distance(
    x: SeriesLike, y: SeriesLike, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm', 'twe', 'wdtw',
    'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan', 'chebyshev',
    'minkowski', 'dissim', 'tquest', 'spade'] | str = 'dtw', *, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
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
) -> float:
    """The distance between two series.

    Parameters:
        x: a series, (time,) or (time, channels).
        y: another series, of any length.
        metric: one of the metrics below, or the name of a measure from `define`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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

    >>> distance([0, 2, 4], [1, 5, 7], root=False)
    12.0
    """

def evaluate(
    X: CollectionLike, labels: SupportsArray | Iterable[Hashable], metric: Literal['dtw', 'edr', 'erp', 'lcss',
    'swale', 'msm', 'twe', 'wdtw', 'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean',
    'manhattan', 'chebyshev', 'minkowski', 'dissim', 'tquest', 'spade'] | str = 'dtw', *, folds: int,
    tune: str | Iterable[str] | Mapping[str, Iterable[Any]] = (), seed: int = 0, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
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
) -> Evaluation:
    """A measure's 1-nearest-neighbour error. Each stratified fold in turn is the training set for all the others.

    The series are compared as they are, with no normalising, so an `epsilon` is in the units of your data.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        labels: the class of each series.
        metric: one of the metrics below, or the name of a measure from `define`.
        folds: how many folds to deal the series into.
        tune: the options to choose by leave-one-out error on half of the training fold. Names take the grids of
            Ding et al. (2008), and a dict gives your own: {"band": [0, 5, 10]}.
        seed: draws the splits, which depend only on it, the labels and `folds`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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

    >>> X = [[0, 5, 0, 0], [0, 0, 5, 0], [0, 0, 0, 0], [0, 1, 0, 0]]
    >>> evaluate(X, ["peak", "peak", "flat", "flat"], "euclidean", folds=2).error
    0.5
    >>> evaluate(X, ["peak", "peak", "flat", "flat"], "dtw", folds=2, band=1).error
    0.0
    """

@overload
def fastdtw(
    x: Tensor | Sequence[Tensor], y: SeriesLike, *, radius: int = 1, method: Literal['fastdtw', 'abstraction',
    'band'] | str = 'fastdtw', device: str | None = None, dtype: DTypeLike | None = None,
    channels_first: bool | None = None, threads: int | None = None, progress: bool | None = None,
    cost: Literal['squared', 'absolute', 'euclidean', 'cosine', 'haversine'] | str | None = None,
    root: bool | None = None
) -> Alignment[Tensor]:
    """An approximate DTW alignment in linear time and space. Its distance is never below that of `align`.

    It aligns the series at half their resolution, and then looks only near that path.

    Parameters:
        x: a series, (time,) or (time, channels).
        y: another series, of any length.
        radius: how many cells from the coarser path it looks.
        method: FastDTW itself, or a baseline that Salvador and Chan compared it with. One of fastdtw, abstraction,
            band.
        device: auto or cpu, since it runs on the CPU alone.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: changes nothing, since it runs on one thread.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw (default
            'squared').
        root: take the square root of the summed squares; on by default under the squared cost. For dtw.

    >>> fastdtw([3, 5, 1, 3, 4, 2, 0], [2, 3, 4, 1, 0, 5], radius=0, cost="absolute").distance
    12.0
    """
@overload
def fastdtw(
    x: SeriesLike, y: SeriesLike, *, radius: int = 1, method: Literal['fastdtw', 'abstraction',
    'band'] | str = 'fastdtw', device: str | None = None, dtype: DTypeLike | None = None,
    channels_first: bool | None = None, threads: int | None = None, progress: bool | None = None,
    cost: Literal['squared', 'absolute', 'euclidean', 'cosine', 'haversine'] | str | None = None,
    root: bool | None = None
) -> Alignment:
    """An approximate DTW alignment in linear time and space. Its distance is never below that of `align`.

    It aligns the series at half their resolution, and then looks only near that path.

    Parameters:
        x: a series, (time,) or (time, channels).
        y: another series, of any length.
        radius: how many cells from the coarser path it looks.
        method: FastDTW itself, or a baseline that Salvador and Chan compared it with. One of fastdtw, abstraction,
            band.
        device: auto or cpu, since it runs on the CPU alone.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: changes nothing, since it runs on one thread.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw (default
            'squared').
        root: take the square root of the summed squares; on by default under the squared cost. For dtw.

    >>> fastdtw([3, 5, 1, 3, 4, 2, 0], [2, 3, 4, 1, 0, 5], radius=0, cost="absolute").distance
    12.0
    """

@overload
def gradient(
    X: Tensor | Sequence[Tensor], Y: CollectionLike | None = None, metric: Literal['dtw', 'soft_dtw',
    'soft_dtw_divergence', 'gak'] | str = 'soft_dtw', *, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, penalty: float | None = None,
    gamma: float | None = None, sigma: float | None = None, **options: float | bool | None
) -> Gradient[Tensor]:
    """The distance of X[i] to Y[i] for each i, and its gradients in X[i] and in Y[i], which are shaped like them.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        Y: a collection of as many series. Without it, X is a batch of matrices of costs, (batch, n, m) or a list, and
            `.x` is the gradient in those costs: the chance that a path visits each cell.
        metric: one of the metrics below.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw, soft_dtw,
            soft_dtw_divergence (default 'squared').
        root: take the square root of the summed squares; on by default under the squared cost. For dtw.
        penalty: the price of a step off the diagonal. For soft_dtw, soft_dtw_divergence (default 0.0).
        gamma: how soft the minimum over paths is, in units of the cost; near 0 it is DTW's. For soft_dtw,
            soft_dtw_divergence (default 1.0).
        sigma: the width of the Gaussian kernel between two points. For gak (required).
        options: the options of a measure from `define`.

    Metrics:
        dtw: Dynamic time warping: the root of the summed squares along the best path.
        soft_dtw: Soft-DTW: a smooth minimum over all paths of the summed costs. It has no root, and may be negative.
        soft_dtw_divergence: The soft-DTW divergence: soft-DTW less the mean of each series' soft-DTW with itself.
        gak: Minus the logarithm of the normalised global alignment kernel, so that exp(-d) is the kernel.

    >>> found = gradient([[0, 1, 2]], [[0, 2, 2, 1]])
    >>> found.distances.round(4), found.x[0].round(4)
    (array([0.3177]), array([-0.0866, -1.3864,  2.0136]))
    >>> gradient([[[0, 5], [2, 1], [9, 0]]], metric="dtw").x[0].tolist()
    [[1.0, 0.0], [0.0, 1.0], [0.0, 1.0]]
    """
@overload
def gradient(
    X: CollectionLike, Y: CollectionLike | None = None, metric: Literal['dtw', 'soft_dtw', 'soft_dtw_divergence',
    'gak'] | str = 'soft_dtw', *, band: int | None = None, band_fraction: float | None = None,
    itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str | None = None,
    dtype: DTypeLike | None = None, channels_first: bool | None = None, threads: int | None = None,
    progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean', 'cosine',
    'haversine'] | str | None = None, root: bool | None = None, penalty: float | None = None,
    gamma: float | None = None, sigma: float | None = None, **options: float | bool | None
) -> Gradient:
    """The distance of X[i] to Y[i] for each i, and its gradients in X[i] and in Y[i], which are shaped like them.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        Y: a collection of as many series. Without it, X is a batch of matrices of costs, (batch, n, m) or a list, and
            `.x` is the gradient in those costs: the chance that a path visits each cell.
        metric: one of the metrics below.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw, soft_dtw,
            soft_dtw_divergence (default 'squared').
        root: take the square root of the summed squares; on by default under the squared cost. For dtw.
        penalty: the price of a step off the diagonal. For soft_dtw, soft_dtw_divergence (default 0.0).
        gamma: how soft the minimum over paths is, in units of the cost; near 0 it is DTW's. For soft_dtw,
            soft_dtw_divergence (default 1.0).
        sigma: the width of the Gaussian kernel between two points. For gak (required).
        options: the options of a measure from `define`.

    Metrics:
        dtw: Dynamic time warping: the root of the summed squares along the best path.
        soft_dtw: Soft-DTW: a smooth minimum over all paths of the summed costs. It has no root, and may be negative.
        soft_dtw_divergence: The soft-DTW divergence: soft-DTW less the mean of each series' soft-DTW with itself.
        gak: Minus the logarithm of the normalised global alignment kernel, so that exp(-d) is the kernel.

    >>> found = gradient([[0, 1, 2]], [[0, 2, 2, 1]])
    >>> found.distances.round(4), found.x[0].round(4)
    (array([0.3177]), array([-0.0866, -1.3864,  2.0136]))
    >>> gradient([[[0, 5], [2, 1], [9, 0]]], metric="dtw").x[0].tolist()
    [[1.0, 0.0], [0.0, 1.0], [0.0, 1.0]]
    """

@overload
def knn(
    X: Tensor | Sequence[Tensor], Y: CollectionLike | None = None, metric: Literal['dtw', 'edr', 'erp', 'lcss',
    'swale', 'msm', 'twe', 'wdtw', 'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean',
    'manhattan', 'chebyshev', 'minkowski', 'dissim', 'tquest', 'spade'] | str = 'dtw', *, k: int = 1,
    prune: bool = True, filter: Index[Representation] | None = None, client: Client | None = None,
    band: int | None = None, band_fraction: float | None = None, itakura: float | None = None,
    device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None,
    channels_first: bool | None = None, threads: int | None = None, progress: bool | None = None,
    cost: Literal['squared', 'absolute', 'euclidean', 'cosine', 'haversine'] | str | None = None,
    root: bool | None = None, epsilon: float | None = None, steps: Literal['symmetric1', 'symmetric2', 'asymmetric',
    'symmetricP05', 'symmetricP1', 'symmetricP2', 'asymmetricP1', 'monotonic'] | str | Steps | None = None,
    open_begin: bool | int | tuple[int, int] | None = None, open_end: bool | int | tuple[int, int] | None = None,
    per_length: bool | None = None, gap: float | SeriesLike | None = None, p: float | None = None,
    weights: SeriesLike | None = None, reward: float | None = None, penalty: float | None = None,
    gamma: float | None = None, sigma: float | None = None, c: float | None = None, nu: float | None = None,
    g: float | None = None, method: Literal['exact', 'trapezoid', 'error_bound'] | str | None = None,
    times: SeriesLike | None = None, time_channel: int | None = None, threshold: float | None = None,
    absolute: bool | None = None, plength: int | None = None, ascale: int | None = None, tscale: int | None = None,
    slidestep: int | None = None, **options: float | bool | None
) -> Neighbours[Tensor, Tensor]:
    """The k series of Y nearest to each series of X: what sorting `cdist` gives, with ties to the lowest index.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        Y: the collection to search. Without it, each series of X is a query among the others.
        metric: one of the metrics below, or the name of a measure from `define`.
        k: how many neighbours to find for each query.
        prune: whether lower bounds may rule pairs out. It changes only the speed.
        filter: a representation's index of Y, with which a Euclidean search reads only what it cannot rule out.
        client: a Dask client to spread the work over.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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

    >>> distances, indices = knn([[0, 0], [9, 9]], [[9, 8], [3, 4]])
    >>> indices.tolist(), distances.tolist()
    ([[1], [0]], [[5.0], [1.0]])
    """
@overload
def knn(
    X: CollectionLike, Y: CollectionLike | None = None, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm',
    'twe', 'wdtw', 'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan',
    'chebyshev', 'minkowski', 'dissim', 'tquest', 'spade'] | str = 'dtw', *, k: int = 1, prune: bool = True,
    filter: Index[Representation] | None = None, client: Client | None = None, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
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
) -> Neighbours:
    """The k series of Y nearest to each series of X: what sorting `cdist` gives, with ties to the lowest index.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        Y: the collection to search. Without it, each series of X is a query among the others.
        metric: one of the metrics below, or the name of a measure from `define`.
        k: how many neighbours to find for each query.
        prune: whether lower bounds may rule pairs out. It changes only the speed.
        filter: a representation's index of Y, with which a Euclidean search reads only what it cannot rule out.
        client: a Dask client to spread the work over.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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

    >>> distances, indices = knn([[0, 0], [9, 9]], [[9, 8], [3, 4]])
    >>> indices.tolist(), distances.tolist()
    ([[1], [0]], [[5.0], [1.0]])
    """

@overload
def lower_bound(
    X: Tensor | Sequence[Tensor], Y: CollectionLike | None = None, bound: Literal['kim', 'yi', 'keogh', 'improved',
    'enhanced', 'keogh_paa', 'lcss_envelope', 'erp_sum'] | str = 'keogh', *, out: SupportsArray | None = None,
    end_points: int | None = None, segments: int | None = None, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
    gap: float | SeriesLike | None = None
) -> Tensor:
    """A lower bound on the distance of every series in X to every series in Y, as an (n, m) array.

    The options are those of the measure that is bounded, and no entry exceeds what `cdist` gives with the same ones.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        Y: another collection. Without it, X is compared with itself. Envelopes are always taken of X.
        bound: a bound on DTW, unless its name begins with another measure's. One of kim, yi, keogh, improved, enhanced,
            keogh_paa, lcss_envelope, erp_sum.
        out: an array to fill and return.
        end_points: how many points at either end are bounded one by one. For enhanced (default 5).
        segments: how many means stand for a series. For keogh_paa (default 8).
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw (default
            'squared'); lcss; erp (default 'euclidean').
        root: take the square root of the summed squares; on by default under the squared cost. For dtw.
        epsilon: points at most this far apart match. For lcss (required).
        gap: the value that a skipped point is measured against; one, or one for each channel. For erp.

    >>> lower_bound([[0, 0, 1, 1, 5, 3]], [[1, 4, 4, 1, 1, 0]], "keogh", band=1, root=False)
    array([[28.]])
    """
@overload
def lower_bound(
    X: CollectionLike, Y: CollectionLike | None = None, bound: Literal['kim', 'yi', 'keogh', 'improved', 'enhanced',
    'keogh_paa', 'lcss_envelope', 'erp_sum'] | str = 'keogh', *, out: SupportsArray | None = None,
    end_points: int | None = None, segments: int | None = None, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
    gap: float | SeriesLike | None = None
) -> Floats:
    """A lower bound on the distance of every series in X to every series in Y, as an (n, m) array.

    The options are those of the measure that is bounded, and no entry exceeds what `cdist` gives with the same ones.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        Y: another collection. Without it, X is compared with itself. Envelopes are always taken of X.
        bound: a bound on DTW, unless its name begins with another measure's. One of kim, yi, keogh, improved, enhanced,
            keogh_paa, lcss_envelope, erp_sum.
        out: an array to fill and return.
        end_points: how many points at either end are bounded one by one. For enhanced (default 5).
        segments: how many means stand for a series. For keogh_paa (default 8).
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw (default
            'squared'); lcss; erp (default 'euclidean').
        root: take the square root of the summed squares; on by default under the squared cost. For dtw.
        epsilon: points at most this far apart match. For lcss (required).
        gap: the value that a skipped point is measured against; one, or one for each channel. For erp.

    >>> lower_bound([[0, 0, 1, 1, 5, 3]], [[1, 4, 4, 1, 1, 0]], "keogh", band=1, root=False)
    array([[28.]])
    """

@overload
def paired(
    X: Tensor | Sequence[Tensor], Y: CollectionLike, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm',
    'twe', 'wdtw', 'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan',
    'chebyshev', 'minkowski', 'dissim', 'tquest', 'spade'] | str = 'dtw', *, out: SupportsArray | None = None,
    band: int | None = None, band_fraction: float | None = None, itakura: float | None = None,
    device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None,
    channels_first: bool | None = None, threads: int | None = None, progress: bool | None = None,
    cost: Literal['squared', 'absolute', 'euclidean', 'cosine', 'haversine'] | str | None = None,
    root: bool | None = None, epsilon: float | None = None, steps: Literal['symmetric1', 'symmetric2', 'asymmetric',
    'symmetricP05', 'symmetricP1', 'symmetricP2', 'asymmetricP1', 'monotonic'] | str | Steps | None = None,
    open_begin: bool | int | tuple[int, int] | None = None, open_end: bool | int | tuple[int, int] | None = None,
    per_length: bool | None = None, gap: float | SeriesLike | None = None, p: float | None = None,
    weights: SeriesLike | None = None, reward: float | None = None, penalty: float | None = None,
    gamma: float | None = None, sigma: float | None = None, c: float | None = None, nu: float | None = None,
    g: float | None = None, method: Literal['exact', 'trapezoid', 'error_bound'] | str | None = None,
    times: SeriesLike | None = None, time_channel: int | None = None, threshold: float | None = None,
    absolute: bool | None = None, plength: int | None = None, ascale: int | None = None, tscale: int | None = None,
    slidestep: int | None = None, **options: float | bool | None
) -> Tensor:
    """The distance of X[i] to Y[i] for each i, as an (n,) array.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        Y: a collection of as many series.
        metric: one of the metrics below, or the name of a measure from `define`.
        out: an array to fill and return.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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

    >>> paired([[0, 0], [1, 2, 3]], [[3, 4], [1, 3]])
    array([5., 1.])
    """
@overload
def paired(
    X: CollectionLike, Y: CollectionLike, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm', 'twe',
    'wdtw', 'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan',
    'chebyshev', 'minkowski', 'dissim', 'tquest', 'spade'] | str = 'dtw', *, out: SupportsArray | None = None,
    band: int | None = None, band_fraction: float | None = None, itakura: float | None = None,
    device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None,
    channels_first: bool | None = None, threads: int | None = None, progress: bool | None = None,
    cost: Literal['squared', 'absolute', 'euclidean', 'cosine', 'haversine'] | str | None = None,
    root: bool | None = None, epsilon: float | None = None, steps: Literal['symmetric1', 'symmetric2', 'asymmetric',
    'symmetricP05', 'symmetricP1', 'symmetricP2', 'asymmetricP1', 'monotonic'] | str | Steps | None = None,
    open_begin: bool | int | tuple[int, int] | None = None, open_end: bool | int | tuple[int, int] | None = None,
    per_length: bool | None = None, gap: float | SeriesLike | None = None, p: float | None = None,
    weights: SeriesLike | None = None, reward: float | None = None, penalty: float | None = None,
    gamma: float | None = None, sigma: float | None = None, c: float | None = None, nu: float | None = None,
    g: float | None = None, method: Literal['exact', 'trapezoid', 'error_bound'] | str | None = None,
    times: SeriesLike | None = None, time_channel: int | None = None, threshold: float | None = None,
    absolute: bool | None = None, plength: int | None = None, ascale: int | None = None, tscale: int | None = None,
    slidestep: int | None = None, **options: float | bool | None
) -> Floats:
    """The distance of X[i] to Y[i] for each i, as an (n,) array.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        Y: a collection of as many series.
        metric: one of the metrics below, or the name of a measure from `define`.
        out: an array to fill and return.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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

    >>> paired([[0, 0], [1, 2, 3]], [[3, 4], [1, 3]])
    array([5., 1.])
    """

@overload
def pdist(
    X: Tensor | Sequence[Tensor], metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm', 'twe', 'wdtw',
    'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan', 'chebyshev',
    'minkowski', 'dissim', 'tquest'] | str = 'dtw', *, out: SupportsArray | FilePath | None = None,
    client: Client | None = None, band: int | None = None, band_fraction: float | None = None,
    itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str | None = None,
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
    **options: float | bool | None
) -> Tensor:
    """The distances of the pairs i < j in SciPy's condensed form: (0, 1), (0, 2), ..., (1, 2), ...

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        metric: one of the metrics below, or the name of a measure from `define`.
        out: an array to fill and return, or the path of a .npy file, as for `cdist`.
        client: a Dask client to spread the work over.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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

    >>> pdist([[0, 0, 0], [1, 2, 3], [5, 5, 5]], root=False)
    array([14., 75., 29.])
    """
@overload
def pdist(
    X: CollectionLike, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm', 'twe', 'wdtw', 'adtw', 'ddtw',
    'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan', 'chebyshev', 'minkowski',
    'dissim', 'tquest'] | str = 'dtw', *, out: SupportsArray | FilePath | None = None, client: Client | None = None,
    band: int | None = None, band_fraction: float | None = None, itakura: float | None = None,
    device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None,
    channels_first: bool | None = None, threads: int | None = None, progress: bool | None = None,
    cost: Literal['squared', 'absolute', 'euclidean', 'cosine', 'haversine'] | str | None = None,
    root: bool | None = None, epsilon: float | None = None, steps: Literal['symmetric1', 'symmetric2', 'asymmetric',
    'symmetricP05', 'symmetricP1', 'symmetricP2', 'asymmetricP1', 'monotonic'] | str | Steps | None = None,
    open_begin: bool | int | tuple[int, int] | None = None, open_end: bool | int | tuple[int, int] | None = None,
    per_length: bool | None = None, gap: float | SeriesLike | None = None, p: float | None = None,
    weights: SeriesLike | None = None, reward: float | None = None, penalty: float | None = None,
    gamma: float | None = None, sigma: float | None = None, c: float | None = None, nu: float | None = None,
    g: float | None = None, method: Literal['exact', 'trapezoid', 'error_bound'] | str | None = None,
    times: SeriesLike | None = None, time_channel: int | None = None, threshold: float | None = None,
    absolute: bool | None = None, **options: float | bool | None
) -> Floats:
    """The distances of the pairs i < j in SciPy's condensed form: (0, 1), (0, 2), ..., (1, 2), ...

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        metric: one of the metrics below, or the name of a measure from `define`.
        out: an array to fill and return, or the path of a .npy file, as for `cdist`.
        client: a Dask client to spread the work over.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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

    >>> pdist([[0, 0, 0], [1, 2, 3], [5, 5, 5]], root=False)
    array([14., 75., 29.])
    """

@overload
def profile(
    series: Tensor | Sequence[Tensor], length: int, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm',
    'twe', 'wdtw', 'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan',
    'chebyshev', 'minkowski', 'dissim'] | str = 'dtw', *, other: SeriesLike | None = None, k: int = 1,
    exclusion: int | None = None, normalize_windows: bool = True, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
    steps: Literal['symmetric1', 'symmetric2', 'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2',
    'asymmetricP1', 'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int,
    int] | None = None, open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None,
    gap: float | SeriesLike | None = None, p: float | None = None, weights: SeriesLike | None = None,
    reward: float | None = None, penalty: float | None = None, gamma: float | None = None,
    sigma: float | None = None, c: float | None = None, nu: float | None = None, g: float | None = None,
    method: Literal['exact', 'trapezoid', 'error_bound'] | str | None = None, times: SeriesLike | None = None,
    **options: float | bool | None
) -> Profile[Tensor, Tensor]:
    """The matrix profile: for each window of a series, the nearest other windows, with ties to the lowest start.

    A window that holds a gap (NaN) has no neighbour, and is none.

    Parameters:
        series: a long series, (time,) or (time, channels).
        length: the points in a window.
        metric: one of the metrics below, or the name of a measure from `define`.
        other: the series in which to look for the neighbours. By default it is `series` itself.
        k: how many neighbours to find for each window.
        exclusion: within one series, the least distance from a window's start to its neighbour's. By default it is
            `length`, so that they share no point.
        normalize_windows: whether each window goes through `znormalize`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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
        times: the times of the points, where all series share them. For dissim.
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

    >>> found = profile([0, 1, 3, 9, 0, 1, 3, 2], 3)
    >>> found.motifs().starts.tolist(), found.discords().starts.tolist()
    ([[0, 4]], [3])
    """
@overload
def profile(
    series: SeriesLike, length: int, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm', 'twe', 'wdtw',
    'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan', 'chebyshev',
    'minkowski', 'dissim'] | str = 'dtw', *, other: SeriesLike | None = None, k: int = 1,
    exclusion: int | None = None, normalize_windows: bool = True, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
    steps: Literal['symmetric1', 'symmetric2', 'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2',
    'asymmetricP1', 'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int,
    int] | None = None, open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None,
    gap: float | SeriesLike | None = None, p: float | None = None, weights: SeriesLike | None = None,
    reward: float | None = None, penalty: float | None = None, gamma: float | None = None,
    sigma: float | None = None, c: float | None = None, nu: float | None = None, g: float | None = None,
    method: Literal['exact', 'trapezoid', 'error_bound'] | str | None = None, times: SeriesLike | None = None,
    **options: float | bool | None
) -> Profile:
    """The matrix profile: for each window of a series, the nearest other windows, with ties to the lowest start.

    A window that holds a gap (NaN) has no neighbour, and is none.

    Parameters:
        series: a long series, (time,) or (time, channels).
        length: the points in a window.
        metric: one of the metrics below, or the name of a measure from `define`.
        other: the series in which to look for the neighbours. By default it is `series` itself.
        k: how many neighbours to find for each window.
        exclusion: within one series, the least distance from a window's start to its neighbour's. By default it is
            `length`, so that they share no point.
        normalize_windows: whether each window goes through `znormalize`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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
        times: the times of the points, where all series share them. For dissim.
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

    >>> found = profile([0, 1, 3, 9, 0, 1, 3, 2], 3)
    >>> found.motifs().starts.tolist(), found.discords().starts.tolist()
    ([[0, 4]], [3])
    """

def representation(
    name: Literal['dft', 'dct', 'dwt', 'paa', 'apca', 'chebyshev', 'ipla', 'sax', 'svd'] | str,
    coefficients: int = 8, *, skip_mean: bool | None = None, symbols: int | None = None
) -> Representation:
    """A short description of series, to be fitted to those of one length.

    Parameters:
        name: the method. One of dft, dct, dwt, paa, apca, chebyshev, ipla, sax, svd.
        coefficients: how many numbers describe a series.
        skip_mean: spends no coefficient on the mean, as suits z-normalised series. For dft, dct, dwt and
            chebyshev.
        symbols: how many segments a series is cut into, by default four for each coefficient. For sax.

    >>> paa = representation("paa", 2).fit([[0, 2, 5, 7]])
    >>> paa.transform([[0, 2, 5, 7]]), paa.approximate([[0, 2, 5, 7]])
    (array([[1., 6.]]), array([[1., 1., 6., 6.]]))
    """

@overload
def search(
    query: Tensor, series: SeriesLike, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm', 'twe', 'wdtw',
    'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan', 'chebyshev',
    'minkowski', 'dissim'] | str = 'dtw', *, k: int | None = None, radius: float | None = None,
    normalize_windows: bool | None = None, any_length: bool = False, paths: bool = False, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
    steps: Literal['symmetric1', 'symmetric2', 'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2',
    'asymmetricP1', 'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int,
    int] | None = None, open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None,
    gap: float | SeriesLike | None = None, p: float | None = None, weights: SeriesLike | None = None,
    reward: float | None = None, penalty: float | None = None, gamma: float | None = None,
    sigma: float | None = None, c: float | None = None, nu: float | None = None, g: float | None = None,
    method: Literal['exact', 'trapezoid', 'error_bound'] | str | None = None, times: SeriesLike | None = None,
    **options: float | bool | None
) -> Matches[Tensor, Tensor]:
    """The windows of a series, each as long as the query, that are nearest to it and share no point.

    Windows are taken best first, with ties to the lowest start. Those that hold a gap (NaN) are skipped.

    Parameters:
        query: the series to look for, (time,) or (time, channels). A collection of them gives a list of results.
        series: the series to look in, of any length.
        metric: one of the metrics below, or the name of a measure from `define`.
        k: the most windows to find. By default it is 1, or with a radius, all that are within it.
        radius: the greatest distance of a match. To limit warping, use `band`.
        normalize_windows: whether the query and each window go through `znormalize`. They do by default.
        any_length: whether a match may be shorter or longer than the query. This is subsequence DTW, under dtw or
            adtw. It compares the values as they are, and takes no window.
        paths: with `any_length`, whether the result has `.paths`, each of indices into the query and the series.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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
        times: the times of the points, where all series share them. For dissim.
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

    >>> search([0, 1, 0], [5, 5, 5, 7, 5, 5], band=1)
    Matches(distances=array([0.]), starts=array([2]))
    >>> found = search([1, 3, 2], [5, 1, 3, 3, 3, 2, 6], any_length=True)
    >>> found.starts, found.stops
    (array([1]), array([6]))
    """
@overload
def search(
    query: Sequence[Tensor], series: SeriesLike, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm', 'twe',
    'wdtw', 'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan',
    'chebyshev', 'minkowski', 'dissim'] | str = 'dtw', *, k: int | None = None, radius: float | None = None,
    normalize_windows: bool | None = None, any_length: bool = False, paths: bool = False, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
    steps: Literal['symmetric1', 'symmetric2', 'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2',
    'asymmetricP1', 'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int,
    int] | None = None, open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None,
    gap: float | SeriesLike | None = None, p: float | None = None, weights: SeriesLike | None = None,
    reward: float | None = None, penalty: float | None = None, gamma: float | None = None,
    sigma: float | None = None, c: float | None = None, nu: float | None = None, g: float | None = None,
    method: Literal['exact', 'trapezoid', 'error_bound'] | str | None = None, times: SeriesLike | None = None,
    **options: float | bool | None
) -> list[Matches[Tensor, Tensor]]:
    """The windows of a series, each as long as the query, that are nearest to it and share no point.

    Windows are taken best first, with ties to the lowest start. Those that hold a gap (NaN) are skipped.

    Parameters:
        query: the series to look for, (time,) or (time, channels). A collection of them gives a list of results.
        series: the series to look in, of any length.
        metric: one of the metrics below, or the name of a measure from `define`.
        k: the most windows to find. By default it is 1, or with a radius, all that are within it.
        radius: the greatest distance of a match. To limit warping, use `band`.
        normalize_windows: whether the query and each window go through `znormalize`. They do by default.
        any_length: whether a match may be shorter or longer than the query. This is subsequence DTW, under dtw or
            adtw. It compares the values as they are, and takes no window.
        paths: with `any_length`, whether the result has `.paths`, each of indices into the query and the series.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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
        times: the times of the points, where all series share them. For dissim.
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

    >>> search([0, 1, 0], [5, 5, 5, 7, 5, 5], band=1)
    Matches(distances=array([0.]), starts=array([2]))
    >>> found = search([1, 3, 2], [5, 1, 3, 3, 3, 2, 6], any_length=True)
    >>> found.starts, found.stops
    (array([1]), array([6]))
    """
@overload
def search(
    query: Sequence[SupportsArray], series: SeriesLike, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm',
    'twe', 'wdtw', 'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan',
    'chebyshev', 'minkowski', 'dissim'] | str = 'dtw', *, k: int | None = None, radius: float | None = None,
    normalize_windows: bool | None = None, any_length: bool = False, paths: bool = False, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
    steps: Literal['symmetric1', 'symmetric2', 'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2',
    'asymmetricP1', 'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int,
    int] | None = None, open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None,
    gap: float | SeriesLike | None = None, p: float | None = None, weights: SeriesLike | None = None,
    reward: float | None = None, penalty: float | None = None, gamma: float | None = None,
    sigma: float | None = None, c: float | None = None, nu: float | None = None, g: float | None = None,
    method: Literal['exact', 'trapezoid', 'error_bound'] | str | None = None, times: SeriesLike | None = None,
    **options: float | bool | None
) -> list[Matches]:
    """The windows of a series, each as long as the query, that are nearest to it and share no point.

    Windows are taken best first, with ties to the lowest start. Those that hold a gap (NaN) are skipped.

    Parameters:
        query: the series to look for, (time,) or (time, channels). A collection of them gives a list of results.
        series: the series to look in, of any length.
        metric: one of the metrics below, or the name of a measure from `define`.
        k: the most windows to find. By default it is 1, or with a radius, all that are within it.
        radius: the greatest distance of a match. To limit warping, use `band`.
        normalize_windows: whether the query and each window go through `znormalize`. They do by default.
        any_length: whether a match may be shorter or longer than the query. This is subsequence DTW, under dtw or
            adtw. It compares the values as they are, and takes no window.
        paths: with `any_length`, whether the result has `.paths`, each of indices into the query and the series.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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
        times: the times of the points, where all series share them. For dissim.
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

    >>> search([0, 1, 0], [5, 5, 5, 7, 5, 5], band=1)
    Matches(distances=array([0.]), starts=array([2]))
    >>> found = search([1, 3, 2], [5, 1, 3, 3, 3, 2, 6], any_length=True)
    >>> found.starts, found.stops
    (array([1]), array([6]))
    """
@overload
def search(
    query: SeriesLike | CollectionLike, series: SeriesLike, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale',
    'msm', 'twe', 'wdtw', 'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean',
    'manhattan', 'chebyshev', 'minkowski', 'dissim'] | str = 'dtw', *, k: int | None = None,
    radius: float | None = None, normalize_windows: bool | None = None, any_length: bool = False,
    paths: bool = False, band: int | None = None, band_fraction: float | None = None, itakura: float | None = None,
    device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None,
    channels_first: bool | None = None, threads: int | None = None, progress: bool | None = None,
    cost: Literal['squared', 'absolute', 'euclidean', 'cosine', 'haversine'] | str | None = None,
    root: bool | None = None, epsilon: float | None = None, steps: Literal['symmetric1', 'symmetric2', 'asymmetric',
    'symmetricP05', 'symmetricP1', 'symmetricP2', 'asymmetricP1', 'monotonic'] | str | Steps | None = None,
    open_begin: bool | int | tuple[int, int] | None = None, open_end: bool | int | tuple[int, int] | None = None,
    per_length: bool | None = None, gap: float | SeriesLike | None = None, p: float | None = None,
    weights: SeriesLike | None = None, reward: float | None = None, penalty: float | None = None,
    gamma: float | None = None, sigma: float | None = None, c: float | None = None, nu: float | None = None,
    g: float | None = None, method: Literal['exact', 'trapezoid', 'error_bound'] | str | None = None,
    times: SeriesLike | None = None, **options: float | bool | None
) -> Matches:
    """The windows of a series, each as long as the query, that are nearest to it and share no point.

    Windows are taken best first, with ties to the lowest start. Those that hold a gap (NaN) are skipped.

    Parameters:
        query: the series to look for, (time,) or (time, channels). A collection of them gives a list of results.
        series: the series to look in, of any length.
        metric: one of the metrics below, or the name of a measure from `define`.
        k: the most windows to find. By default it is 1, or with a radius, all that are within it.
        radius: the greatest distance of a match. To limit warping, use `band`.
        normalize_windows: whether the query and each window go through `znormalize`. They do by default.
        any_length: whether a match may be shorter or longer than the query. This is subsequence DTW, under dtw or
            adtw. It compares the values as they are, and takes no window.
        paths: with `any_length`, whether the result has `.paths`, each of indices into the query and the series.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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
        times: the times of the points, where all series share them. For dissim.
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

    >>> search([0, 1, 0], [5, 5, 5, 7, 5, 5], band=1)
    Matches(distances=array([0.]), starts=array([2]))
    >>> found = search([1, 3, 2], [5, 1, 3, 3, 3, 2, 6], any_length=True)
    >>> found.starts, found.stops
    (array([1]), array([6]))
    """

@overload
def table(
    x: Tensor | Sequence[Tensor], y: SeriesLike | None = None, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale',
    'msm', 'twe', 'wdtw', 'adtw', 'ddtw', 'frechet'] | str = 'dtw', *, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
    steps: Literal['symmetric1', 'symmetric2', 'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2',
    'asymmetricP1', 'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int,
    int] | None = None, open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None,
    gap: float | SeriesLike | None = None, reward: float | None = None, penalty: float | None = None,
    c: float | None = None, nu: float | None = None, g: float | None = None, **options: float | bool | None
) -> Tensor:
    """The (n, m) accumulated table, before any root or division. Cells that no path reaches are infinite.

    Parameters:
        x: a series, (time,) or (time, channels).
        y: another series. Without it, x is an (n, m) matrix of costs, as for `align_costs`.
        metric: one of the metrics below, or the name of a measure from `define`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw (default
            'squared'); edr, lcss, swale; erp, frechet (default 'euclidean').
        root: take the square root of the summed squares; on by default under the squared cost. For dtw; wdtw, adtw,
            ddtw (default True).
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
        reward: the score of a match. For swale (default 50.0).
        penalty: the price of a step off the diagonal. For swale (default 8.0); twe, adtw (default 1.0).
        c: the price of a split or a merge. For msm (default 1.0).
        nu: stiffness: the price of each sample by which matched points lie apart. For twe (default 0.001).
        g: how steeply a cost's weight rises away from the diagonal. For wdtw (default 0.05).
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

    >>> table([0, 2, 4], [0, 4])
    array([[ 0., 16.],
           [ 4.,  4.],
           [20.,  4.]])
    """
@overload
def table(
    x: SeriesLike, y: SeriesLike | None = None, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm', 'twe',
    'wdtw', 'adtw', 'ddtw', 'frechet'] | str = 'dtw', *, band: int | None = None,
    band_fraction: float | None = None, itakura: float | None = None, device: Literal['auto', 'cpu', 'cuda',
    'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None, channels_first: bool | None = None,
    threads: int | None = None, progress: bool | None = None, cost: Literal['squared', 'absolute', 'euclidean',
    'cosine', 'haversine'] | str | None = None, root: bool | None = None, epsilon: float | None = None,
    steps: Literal['symmetric1', 'symmetric2', 'asymmetric', 'symmetricP05', 'symmetricP1', 'symmetricP2',
    'asymmetricP1', 'monotonic'] | str | Steps | None = None, open_begin: bool | int | tuple[int,
    int] | None = None, open_end: bool | int | tuple[int, int] | None = None, per_length: bool | None = None,
    gap: float | SeriesLike | None = None, reward: float | None = None, penalty: float | None = None,
    c: float | None = None, nu: float | None = None, g: float | None = None, **options: float | bool | None
) -> Floats:
    """The (n, m) accumulated table, before any root or division. Cells that no path reaches are infinite.

    Parameters:
        x: a series, (time,) or (time, channels).
        y: another series. Without it, x is an (n, m) matrix of costs, as for `align_costs`.
        metric: one of the metrics below, or the name of a measure from `define`.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
        dtype: float32 or float64. By default float32 if all the input is, and otherwise float64.
        channels_first: whether a series is (channels, time), and not (time, channels).
        threads: how many CPU threads to use; by default, all that the process may.
        progress: whether long work shows a bar; by default, on a terminal or in a notebook.
        cost: the distance between two points: squared, absolute, euclidean, cosine, haversine. For dtw (default
            'squared'); edr, lcss, swale; erp, frechet (default 'euclidean').
        root: take the square root of the summed squares; on by default under the squared cost. For dtw; wdtw, adtw,
            ddtw (default True).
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
        reward: the score of a match. For swale (default 50.0).
        penalty: the price of a step off the diagonal. For swale (default 8.0); twe, adtw (default 1.0).
        c: the price of a split or a merge. For msm (default 1.0).
        nu: stiffness: the price of each sample by which matched points lie apart. For twe (default 0.001).
        g: how steeply a cost's weight rises away from the diagonal. For wdtw (default 0.05).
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

    >>> table([0, 2, 4], [0, 4])
    array([[ 0., 16.],
           [ 4.,  4.],
           [20.,  4.]])
    """

def within(
    X: CollectionLike, Y: CollectionLike | None = None, metric: Literal['dtw', 'edr', 'erp', 'lcss', 'swale', 'msm',
    'twe', 'wdtw', 'adtw', 'ddtw', 'frechet', 'soft_dtw', 'soft_dtw_divergence', 'gak', 'euclidean', 'manhattan',
    'chebyshev', 'minkowski', 'dissim', 'tquest', 'spade'] | str = 'dtw', *, radius: float, prune: bool = True,
    band: int | None = None, band_fraction: float | None = None, itakura: float | None = None,
    device: Literal['auto', 'cpu', 'cuda', 'numba-cuda'] | str | None = None, dtype: DTypeLike | None = None,
    channels_first: bool | None = None, threads: int | None = None, progress: bool | None = None,
    cost: Literal['squared', 'absolute', 'euclidean', 'cosine', 'haversine'] | str | None = None,
    root: bool | None = None, epsilon: float | None = None, steps: Literal['symmetric1', 'symmetric2', 'asymmetric',
    'symmetricP05', 'symmetricP1', 'symmetricP2', 'asymmetricP1', 'monotonic'] | str | Steps | None = None,
    open_begin: bool | int | tuple[int, int] | None = None, open_end: bool | int | tuple[int, int] | None = None,
    per_length: bool | None = None, gap: float | SeriesLike | None = None, p: float | None = None,
    weights: SeriesLike | None = None, reward: float | None = None, penalty: float | None = None,
    gamma: float | None = None, sigma: float | None = None, c: float | None = None, nu: float | None = None,
    g: float | None = None, method: Literal['exact', 'trapezoid', 'error_bound'] | str | None = None,
    times: SeriesLike | None = None, time_channel: int | None = None, threshold: float | None = None,
    absolute: bool | None = None, plength: int | None = None, ascale: int | None = None, tscale: int | None = None,
    slidestep: int | None = None, **options: float | bool | None
) -> csr_array:
    """The entries of `cdist` that are at most `radius`, as a SciPy sparse matrix on the host.

    A distance of 0 is stored like any other. Each row is in order of distance, with ties to the lowest index, which
    is how scikit-learn wants a precomputed graph.

    Parameters:
        X: a collection: (n, time), (n, time, channels), or a list of series of any lengths.
        Y: the collection to search. Without it, X is compared with itself, and the diagonal is left out.
        metric: one of the metrics below, or the name of a measure from `define`.
        radius: the greatest distance to keep.
        prune: whether lower bounds may rule pairs out. It changes only the speed.
        band: a Sakoe-Chiba window of this radius in samples, for a measure that warps; 0 is no warping.
        band_fraction: in place of `band`, the radius as a share of the longer length.
        itakura: in place of `band`, Itakura's parallelogram with this steepest slope, usually 2.
        device: auto (the default), cpu, cuda, cuda:N or numba-cuda.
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

    >>> graph = within([[0, 0], [9, 9]], [[9, 8], [3, 4], [0, 1]], radius=5)
    >>> graph.indptr.tolist(), graph.indices.tolist(), graph.data.tolist()
    ([0, 2, 3], [2, 1, 0], [1.0, 5.0, 1.0])
    """
