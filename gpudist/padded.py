"""Distances and gradients of padded batches, (batch, time, channels), for `gpudist.torch`. Nothing here needs torch.

Lengths are on the host, or None where there is no padding. A gradient has its batch's shape, with 0 in the padding.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from gpudist import gradients, matrices
from gpudist.core import ieee, intake
from gpudist.core.arrays import Array, module_of
from gpudist.core.collection import Collection
from gpudist.measures.registry import DIVERGENCE_OF
from gpudist.runtime.tensors import takes_tensors

Lengths = np.ndarray | None

_MOST_GATHERED_VALUES = 2**22  # in the series of the pairs whose gradients are held at once


class _Batch(NamedTuple):
    series: Collection
    shape: tuple[int, ...]
    places: Array | None  # of the series' points among the padded ones

    @classmethod
    def of(cls, name: str, array: Array, lengths: Lengths) -> "_Batch":
        whole = intake.many_series(name, array, False)
        lengths = _checked(f"{name.lower()}_lengths", lengths, *array.shape[:2])
        if (lengths == array.shape[1]).all():
            return cls(whole, array.shape, None)
        places = module_of(array).asarray(np.flatnonzero(np.arange(array.shape[1]) < lengths[:, None]))
        return cls(Collection.of_lengths(name, whole.values.take(places, axis=0), lengths), array.shape, places)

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


@takes_tensors
def paired(x: Array, y: Array, x_lengths: Lengths, y_lengths: Lengths, options: dict[str, Any]) -> Array:
    return matrices.paired(_Batch.of("X", x, x_lengths).series, _Batch.of("Y", y, y_lengths).series, **options)


@takes_tensors
def cdist(x: Array, y: Array, x_lengths: Lengths, y_lengths: Lengths, options: dict[str, Any]) -> Array:
    return matrices.cdist(_Batch.of("X", x, x_lengths).series, _Batch.of("Y", y, y_lengths).series, **options)


@takes_tensors
def gradient(x: Array, y: Array, x_lengths: Lengths, y_lengths: Lengths, options: dict[str, Any]) -> tuple[Array, ...]:
    """The distances of the pairs, and their gradients in x and in y."""
    first, second = _Batch.of("X", x, x_lengths), _Batch.of("Y", y, y_lengths)
    found: Any = gradients.gradient(first.series, second.series, **options)
    return found.distances, first.padded(found.x.values), second.padded(found.y.values)


@takes_tensors
def gradient_in_costs(costs: Array, rows: Lengths, columns: Lengths, options: dict[str, Any]) -> tuple[Array, Array]:
    xp, (count, n, m) = module_of(costs), costs.shape
    if rows is None and columns is None:
        return gradients.gradient(costs, **options)[:2]
    shapes = zip(_checked("x_lengths", rows, count, n), _checked("y_lengths", columns, count, m), strict=True)
    corners = [(index, slice(int(height)), slice(int(width))) for index, (height, width) in enumerate(shapes)]
    found = gradients.gradient([costs[corner] for corner in corners], **options)
    result = xp.zeros(costs.shape, costs.dtype)
    for corner, visits in zip(corners, found.x, strict=True):
        result[corner] = visits
    return found.distances, result


@takes_tensors
def gradient_of_matrix(
    x: Array, y: Array, x_lengths: Lengths, y_lengths: Lengths, weights: Array, options: dict[str, Any]
) -> tuple[Array, Array]:
    """The gradients in x and in y of the sum of `weights * cdist(x, y)`. Sums are in float64 and in a fixed order."""
    xp, weights = module_of(x), ieee.cast(weights, np.float64)
    x_lengths = _checked("x_lengths", x_lengths, *x.shape[:2])
    y_lengths = _checked("y_lengths", y_lengths, *y.shape[:2])
    totals = [xp.zeros(array.shape, np.float64) for array in (x, y)]
    if plain := DIVERGENCE_OF.get(options["metric"]):  # Each series' own term is then computed once, not for each pair.
        options = options | {"metric": plain}
        for total, array, lengths, by_other in (totals[0], x, x_lengths, weights.T), (totals[1], y, y_lengths, weights):
            own = [ieee.cast(part, np.float64) for part in gradient(array, array, lengths, lengths, options)[1:]]
            total -= (own[0] + own[1]) * _sum_in_pairs(by_other * 0.5)[:, None, None]

    most_pairs = max(1, _MOST_GATHERED_VALUES // ((x.shape[1] + y.shape[1]) * x.shape[2]))
    width = min(len(y), most_pairs)
    height = most_pairs // width
    for top, left in product(range(0, len(x), height), range(0, len(y), width)):
        spans = slice(top, min(top + height, len(x))), slice(left, min(left + width, len(y)))
        rows, columns = np.mgrid[spans].reshape(2, -1)
        pairs = x.take(xp.asarray(rows), axis=0), y.take(xp.asarray(columns), axis=0)
        block = weights[spans][:, :, None, None]
        for axis, part in enumerate(gradient(*pairs, x_lengths[rows], y_lengths[columns], options)[1:]):
            terms = ieee.cast(part, np.float64).reshape(*block.shape[:2], *part.shape[1:]) * block
            totals[axis][spans[axis]] += _sum_in_pairs(terms.swapaxes(0, 1 - axis))
    return ieee.cast(totals[0], x.dtype), ieee.cast(totals[1], y.dtype)


def _sum_in_pairs(terms: Array) -> Array:
    """Along the first axis, overwriting the terms. `sum` would pick its order from the array's shape and device."""
    count = len(terms)
    while count > 1:
        half = count // 2
        count -= half
        terms[:half] += terms[count : count + half]
    return terms[0]
