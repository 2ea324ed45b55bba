"""Distances and gradients of padded batches, (batch, time, channels), for `gpudist.torch`. Nothing here needs torch.

Lengths are on the host, or None where there is no padding. A gradient has its batch's shape, with 0 in the padding.

To refuse a value, the host would have to wait for the GPU that holds it. So no value is refused: kernels get 0 in place
of one that they cannot take, and the results of its series become NaN.
"""

from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from gpudist import gradients, matrices
from gpudist.core import ieee, intake
from gpudist.core.arrays import Array, module_of, on_gpu
from gpudist.core.collection import Collection
from gpudist.core.values import RANGES
from gpudist.measures.registry import DIVERGENCE_OF
from gpudist.runtime.tensors import takes_tensors

Lengths = np.ndarray | None

_MOST_GATHERED_VALUES = 2**22  # in the series of the pairs whose gradients are held at once


class _Batch(NamedTuple):
    series: Collection
    is_valid: Array  # for each series
    shape: tuple[int, ...]
    places: Array | None  # of the series' points among the padded ones

    @classmethod
    def of(cls, name: str, array: Array, lengths: Lengths) -> "_Batch":
        xp, lengths = module_of(array), _checked(f"{name.lower()}_lengths", lengths, *array.shape[:2])
        is_point = np.arange(array.shape[1]) < lengths[:, None]
        is_fit = abs(array) <= RANGES[array.dtype].largest / 2  # so that every difference is finite
        array, is_valid = _cleaned(array, is_fit if is_point.all() else is_fit | xp.asarray(~is_point[:, :, None]))
        series, places = intake.many_series(name, array, False), None
        if not is_point.all():
            places = xp.asarray(np.flatnonzero(is_point))
            series = Collection.of_lengths(name, series.values.take(places, axis=0), lengths)
        return cls(replace(series, skips_checks=True), is_valid, array.shape, places)

    def padded(self, points: Array) -> Array:
        xp = module_of(points)
        if self.places is None:
            return xp.ascontiguousarray(points).reshape(self.shape)
        result = xp.zeros((self.shape[0] * self.shape[1], self.shape[2]), points.dtype)
        result[self.places] = points
        return result.reshape(self.shape)


def _checked(name: str, lengths: Any, count: int, longest: int) -> np.ndarray:
    if lengths is None:
        return np.full(count, longest)
    if np.shape(lengths) != (count,) or lengths.dtype.kind not in "iu":
        raise ValueError(f"{name} must hold {count} integers, one for each item of the batch")
    for index in np.flatnonzero((lengths < 1) | (lengths > longest))[:1]:
        raise ValueError(f"{name}[{index}] is {lengths[index]}, which is not in 1 to {longest}")
    return lengths.astype(np.int64)


def _cleaned(batch: Array, is_fit: Array) -> tuple[Array, Array]:
    """The batch with 0 for each value that is not fit, and for each of its items whether all were."""
    return _where(is_fit, batch, 0), is_fit.all(axis=(1, 2))


def _where(is_kept: Array, values: Array, other: float = np.nan) -> Array:
    if not on_gpu(is_kept) and is_kept.all():
        return values
    return module_of(values).where(is_kept, values, values.dtype.type(other))


@takes_tensors
def paired(x: Array, y: Array, x_lengths: Lengths, y_lengths: Lengths, options: dict[str, Any]) -> Array:
    first, second = _Batch.of("X", x, x_lengths), _Batch.of("Y", y, y_lengths)
    distances = matrices.paired(first.series, second.series, **options)
    return _where(first.is_valid & second.is_valid, distances)


@takes_tensors
def cdist(x: Array, y: Array | None, x_lengths: Lengths, y_lengths: Lengths, options: dict[str, Any]) -> Array:
    first = _Batch.of("X", x, x_lengths)
    second = first if y is None else _Batch.of("Y", y, y_lengths)
    distances = matrices.cdist(first.series, second.series, **options)
    return _where(first.is_valid[:, None] & second.is_valid, distances)


@takes_tensors
def gradient(x: Array, y: Array, x_lengths: Lengths, y_lengths: Lengths, options: dict[str, Any]) -> tuple[Array, ...]:
    """The distances of the pairs, and their gradients in x and in y, which are NaN unless the distance is finite."""
    first, second = _Batch.of("X", x, x_lengths), _Batch.of("Y", y, y_lengths)
    found: Any = gradients.gradient(first.series, second.series, **options)
    distances = _where(first.is_valid & second.is_valid, found.distances)
    is_finite = module_of(distances).isfinite(distances)[:, None, None]
    return distances, _where(is_finite, first.padded(found.x.values)), _where(is_finite, second.padded(found.y.values))


@takes_tensors
def gradient_in_costs(costs: Array, rows: Lengths, columns: Lengths, options: dict[str, Any]) -> tuple[Array, Array]:
    """Infinity forbids a cell. NaN and minus infinity make a matrix's distance and gradient NaN."""
    xp, (count, n, m) = module_of(costs), costs.shape
    heights, widths = _checked("x_lengths", rows, count, n), _checked("y_lengths", columns, count, m)
    is_fit, corners = costs > -np.inf, []
    if (heights < n).any() or (widths < m).any():
        below, beside = xp.asarray(np.arange(n) >= heights[:, None]), xp.asarray(np.arange(m) >= widths[:, None])
        is_fit = is_fit | below[:, :, None] | beside[:, None]
        corners = list(zip(range(count), map(slice, heights.tolist()), map(slice, widths.tolist()), strict=True))
    costs, is_valid = _cleaned(costs, is_fit)
    flat, shapes = intake.cost_matrices("X", [costs[corner] for corner in corners] or costs)
    options = dict(options)
    distances, visits = gradients.in_costs(replace(flat, skips_checks=True), shapes, options.pop("metric"), options)
    result = xp.zeros(costs.shape, costs.dtype) if corners else visits.values.reshape(costs.shape)
    for index, corner in enumerate(corners):
        result[corner] = visits.series(index).reshape(shapes[index].tolist())
    distances = _where(is_valid, distances)
    return distances, _where((distances > -np.inf)[:, None, None], result)


@takes_tensors
@np.errstate(invalid="ignore", over="ignore")  # A scaled loss may have infinite weights.
def gradient_of_matrix(
    x: Array, y: Array | None, x_lengths: Lengths, y_lengths: Lengths, weights: Array, options: dict[str, Any]
) -> list[Array]:
    """The gradients in x and in any y of the sum of `weights * cdist(x, y)`, summed in float64 in a fixed order."""
    xp, weights, is_symmetric = module_of(x), ieee.cast(weights, np.float64), y is None
    if y is None:
        y, y_lengths, weights = x, x_lengths, xp.triu(weights) + xp.triu(weights.T, 1)
    x_lengths = _checked("x_lengths", x_lengths, *x.shape[:2])
    y_lengths = _checked("y_lengths", y_lengths, *y.shape[:2])
    totals = [xp.zeros(array.shape, np.float64) for array in (x, y)]
    if plain := DIVERGENCE_OF.get(options["metric"]):  # Each series' own term is then computed once, not for each pair.
        options = options | {"metric": plain}
        for total, array, lengths, by_other in (totals[0], x, x_lengths, weights.T), (totals[1], y, y_lengths, weights):
            own = [ieee.cast(part, np.float64) for part in gradient(array, array, lengths, lengths, options)[1:]]
            total -= (own[0] + own[1]) * ieee.sum_in_pairs(by_other * 0.5)[:, None, None]

    most_pairs = max(1, _MOST_GATHERED_VALUES // ((x.shape[1] + y.shape[1]) * x.shape[2]))
    width = min(len(y), most_pairs)
    height = most_pairs // width
    for top, left in product(range(0, len(x), height), range(0, len(y), width)):
        spans = slice(top, min(top + height, len(x))), slice(left, min(left + width, len(y)))
        grid, block = np.mgrid[spans].reshape(2, -1), weights[spans][:, :, None, None]
        needed = np.flatnonzero((grid[0] <= grid[1]) | (not is_symmetric))
        if not needed.size:
            continue
        rows, columns = grid[:, needed]
        pairs = x.take(xp.asarray(rows), axis=0), y.take(xp.asarray(columns), axis=0)
        for axis, part in enumerate(gradient(*pairs, x_lengths[rows], y_lengths[columns], options)[1:]):
            terms = xp.zeros((*block.shape[:2], *part.shape[1:]), np.float64)
            terms.reshape(-1, *part.shape[1:])[xp.asarray(needed)] = ieee.cast(part, np.float64)
            terms *= block
            totals[axis][spans[axis]] += ieee.sum_in_pairs(terms.swapaxes(0, 1 - axis))
    return [ieee.cast(total, x.dtype) for total in ([totals[0] + totals[1]] if is_symmetric else totals)]
