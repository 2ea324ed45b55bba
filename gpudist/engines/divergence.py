"""Subtracts each series' value against itself from a measure's results, on any engine."""

import hashlib
from collections.abc import Hashable
from typing import Any

import numpy as np

from gpudist.core import ieee
from gpudist.core.arrays import Array, to_host
from gpudist.engines.base import Batch, Engine, Gradients, GradientSpec, Spec, partial_progress, work_of

_MOST_REMEMBERED = 2**18  # series, at about 100 bytes each
# Below this work, value(x, x) is computed again for each tile, since hashing x to look it up would take longer. A GPU's
# limit is higher: hashing there waits for the card, and its tiles are so large that these terms are a tiny part.
_LEAST_WORK_ON_CPU, _LEAST_WORK_ON_GPU = 2**18, 2**30


class Divergence:
    """Wraps an engine, and gives value(x, y) - value(x, x) / 2 - value(y, y) / 2. It ignores cutoffs."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._halves: dict[Hashable, dict[bytes, float]] = {}  # for each spec, by the digest of a series

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine, name)

    def cross(self, spec: Spec, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        of_x, of_y = self._remembered_halves(spec, x), self._remembered_halves(spec, y)
        return _less(self._engine.cross(spec, x, y), of_x[:, None], of_y)

    def paired(self, spec: Spec, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        return _less(self._engine.paired(spec, x, y), self._own_halves(spec, x), self._own_halves(spec, y))

    def gradients(self, spec: GradientSpec, shapes: np.ndarray, x: Batch, y: Batch) -> Gradients:
        half, found = spec.parameters.dtype.type(0.5), self._engine.gradients(spec, shapes, x, y)
        own = [self._engine.gradients(spec, shapes[:, [k, k]], series, series) for k, series in enumerate((x, y))]
        by_x, by_y = (
            _less(across, ieee.multiply(itself.x, half), ieee.multiply(itself.y, half))
            for across, itself in zip(found[1:], own, strict=True)
        )
        return Gradients(_less(found.distances, *(ieee.multiply(each.distances, half) for each in own)), by_x, by_y)

    def _own_halves(self, spec: Spec, series: Batch) -> Array:
        token = partial_progress.set(lambda share: None)  # these are not among the job's pairs
        try:
            return ieee.multiply(self._engine.paired(spec, series, series), spec.parameters.dtype.type(0.5))
        finally:
            partial_progress.reset(token)

    def _remembered_halves(self, spec: Spec, series: Batch) -> Array:
        """Tiles hold sorted or converted copies of a job's series, so a series is recognised by its values."""
        xp = self._engine.xp
        if work_of(spec, series.longest, series.longest) < (_LEAST_WORK_ON_CPU if xp is np else _LEAST_WORK_ON_GPU):
            return self._own_halves(spec, series)
        known = self._halves.setdefault((spec.rule, spec.parameters.tobytes(), spec.window), {})
        digests = [hashlib.sha256(points.data).digest() for points in series.on_host().series()]
        halves = np.array([known.get(digest, np.nan) for digest in digests], spec.parameters.dtype)
        if (new := np.flatnonzero(np.isnan(halves))).size:
            found = self._own_halves(spec, series.take(xp.asarray(new)).tight())
            halves[new] = to_host(found)
            if len(known) < _MOST_REMEMBERED:
                known.update(zip((digests[k] for k in new), halves[new].tolist(), strict=True))
        return xp.asarray(halves)


def _less(values: Array, of_x: Array, of_y: Array) -> Array:
    """Adding the halves first gives the same bits whichever series is x."""
    with np.errstate(invalid="ignore", over="ignore"):  # an overflow is reported later, with its pair
        return ieee.subtract(values, ieee.add(of_x, of_y))
