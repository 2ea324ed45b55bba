"""Runs path_sums.cu, so that a step of averaging waits for the card only once."""

import math
from functools import partial

import numpy as np

from gpudist.core.arrays import Array, module_of, to_host
from gpudist.engines.batch import Batch
from gpudist.engines.checks import Kernel, same_arrays
from gpudist.engines.cuda.costs import ceil_div
from gpudist.engines.cuda.launch import launch
from gpudist.engines.cuda.paths import PaddedPaths
from gpudist.engines.cuda.source import THREADS, Variant
from gpudist.engines.gpu import GpuEngine
from gpudist.engines.sums import Digits, DigitSums, sums_along

CHECKED_PAIRS = 4


def path_sums(
    engine: GpuEngine, pieces: list[PaddedPaths], x: Batch, y: Batch, digits: Digits, weights: Array | None
) -> tuple[np.ndarray, DigitSums]:
    """The paths' distances, and `sums_along` them."""
    checker, variant = engine.checker, Variant("path_sums", x.values.itemsize)
    kernel = Kernel("path sums", variant, partial(_run, variant))
    if checker.is_new(kernel):
        few, some = pieces[0].first(CHECKED_PAIRS), slice(min(CHECKED_PAIRS, len(pieces[0].distances)))
        _, found = checker.run(kernel, [few], x.take(some), y.take(some), digits, weights)
        _, cells, offsets = PaddedPaths(*map(to_host, few)).packed()
        sides = Batch.of(x.take(some).series()), y.take(some).on_host()
        checker.submit(kernel, same_arrays, found, sums_along(cells, offsets, *sides, digits, to_host(weights)))
    return checker.run(kernel, pieces, x, y, digits, weights)


def _run(
    variant: Variant, pieces: list[PaddedPaths], x: Batch, y: Batch, digits: Digits, weights: Array | None
) -> tuple[np.ndarray, DigitSums]:
    xp, channels, groups = module_of(x.values), x.values.shape[1], len(y.values)
    shape = channels + (weights is not None), digits.each, len(digits.starts), groups
    size, units = math.prod(shape), xp.asarray(np.ldexp(1.0, np.r_[digits.starts, -digits.starts]))
    results, first = xp.zeros(size + groups + x.size, np.int64), 0  # in one array, for one download
    totals, distances = results.view(np.uint64), results[size + groups :].view(x.values.dtype)
    for piece in pieces:
        pairs, own_weights = len(piece.distances), None if weights is None else weights[first:]
        launch(
            variant,
            ceil_div(len(piece.cells), THREADS),
            *(piece.cells, piece.steps[1:], piece.distances, np.int64(pairs), np.int32(piece.capacity)),
            *(x.values, x.starts[first:], y.starts[first:], own_weights, units),
            *np.array([channels, digits.bits, digits.each, len(digits.starts)], np.int32),
            *(np.int64(groups), totals, totals[size:], distances[first:]),
        )
        first += pairs
    sums, counts, rest = np.split(results.get(), [size, size + groups])
    return rest.view(x.values.dtype)[: x.size], DigitSums(sums.reshape(shape).astype(np.float64), counts)
