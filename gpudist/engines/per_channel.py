"""Measures each channel of a series separately, on any engine, and sums the results."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

from gpudist.core import ieee
from gpudist.core.arrays import Array, module_of
from gpudist.engines.base import Batch, Engine, Spec


class PerChannel:
    """Wraps an engine. A point holds the rule's features for each channel in turn."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine, name)

    def cross(self, spec: Spec, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        return self._summed(self._engine.cross, spec, x, y, cutoffs)

    def paired(self, spec: Spec, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        return self._summed(self._engine.paired, spec, x, y, cutoffs)

    def _summed(self, call: Callable[..., Array], spec: Spec, x: Batch, y: Batch, cutoffs: Array | None) -> Array:
        # A channel that is beyond the cutoff alone puts the sum beyond it.
        return reduce(ieee.add, (call(spec, *sides, cutoffs) for sides in channels_apart(spec, x, y)))


def channels_apart(spec: Spec, x: Batch, y: Batch) -> Iterator[tuple[Batch, Batch]]:
    """x and y for each channel that the rule measures separately. Most rules read all channels, and get one pair."""
    width, contiguous = spec.rule.x_features, module_of(x.values).ascontiguousarray
    for at in range(0, x.values.shape[1], width):
        own_x, own_y = (side._replace(values=contiguous(side.values[:, at : at + width])) for side in (x, y))
        yield own_x, own_y
