"""Series of any lengths in one flat array."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpudist.core.arrays import Array, module_of
from gpudist.core.mapped import file_of


@dataclass(slots=True)
class Collection:
    """`values` may be the caller's own memory, in the caller's dtype, on the host or a GPU; it is never written."""

    name: str  # the argument that it came from, for messages
    values: Array  # (points, channels), C-contiguous; the series lie one after another
    offsets: np.ndarray  # int64, on the host: series i is values[offsets[i] : offsets[i + 1]]
    shortest: int
    longest: int
    single: bool = False  # the caller gave one series, not a collection
    first: int = 0  # the caller's index of series 0, for messages
    headings: tuple[object, ...] | None = None  # of the channels, where the caller's object had them
    skips_checks: bool = False  # its maker vouches for the values, and takes results that overflow as they come

    @classmethod
    def of_lengths(cls, name: str, values: Array, lengths: np.ndarray) -> "Collection":
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls(name, values, offsets, int(lengths.min()), int(lengths.max()))

    @classmethod
    def of_array(cls, name: str, array: Array, *, single: bool = False) -> "Collection":
        """From a C-contiguous (series, time, channels) array."""
        count, length, channels = array.shape
        offsets = np.arange(0, count * length + 1, length, dtype=np.int64)
        return cls(name, array.reshape(count * length, channels), offsets, length, length, single)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def channels(self) -> int:
        return self.values.shape[1]

    @property
    def ragged(self) -> bool:
        return self.shortest != self.longest

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def file(self) -> str | None:
        """The file that the values are mapped from."""
        return file_of(self.values)

    def length(self, index: int) -> int:
        return int(self.offsets[index + 1] - self.offsets[index]) if self.ragged else self.longest

    def series(self, index: int) -> Array:
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def part(self, span: slice) -> "Collection":
        """A run of series, sharing this one's values."""
        if span.stop - span.start == len(self):
            return self
        offsets = self.offsets[span.start : span.stop + 1]
        values = self.values[offsets[0] : offsets[-1]]
        if self.ragged:
            return Collection.of_lengths(self.name, values, offsets[1:] - offsets[:-1])
        return Collection(self.name, values, offsets - offsets[0], self.longest, self.longest)

    def take(self, indices: np.ndarray) -> "Collection":
        """A copy of the series at some indices."""
        if not self.ragged:
            return Collection.of_array(self.name, self.values.reshape(len(self), self.longest, -1)[indices])
        xp = module_of(self.values)
        taken = Collection.of_lengths(self.name, None, self.offsets[indices + 1] - self.offsets[indices])
        # Each point's source is one past the last one's, except where a new series starts.
        steps = xp.ones(int(taken.offsets[-1]), np.int64)
        ends_before = np.concatenate([[1], self.offsets[indices[:-1] + 1]])
        steps[xp.asarray(taken.offsets[:-1])] = xp.asarray(self.offsets[indices] - ends_before + 1)
        taken.values = self.values.take(xp.cumsum(steps, out=steps), axis=0)
        return taken

    def by_length(self) -> "Sorted":
        lengths = self.lengths if self.ragged else None
        if lengths is None or (lengths[:-1] <= lengths[1:]).all():
            return Sorted(self, None)
        order = np.argsort(lengths, kind="stable")
        return Sorted(self.take(order), order)

    def describe(self, index: int) -> str:
        return self.name if self.single else f"series {self.first + index} of {self.name}"

    def describe_point(self, point: int) -> str:
        index = int(np.searchsorted(self.offsets, point, side="right")) - 1
        return f"{self.describe(index)} at position {point - self.offsets[index]}"


class Sorted(NamedTuple):
    """A collection in the order that suits the kernels, and the way back to the caller's."""

    series: Collection
    order: np.ndarray | None  # the caller's index of each series; None where nothing moved

    def where(self, span: slice) -> slice | np.ndarray:
        return span if self.order is None else self.order[span]

    def indices(self, span: slice) -> np.ndarray:
        return np.arange(span.start, span.stop, dtype=np.int64) if self.order is None else self.order[span]
