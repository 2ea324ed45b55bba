"""What a search for neighbours needs from an engine, besides distances: see `gpudist.neighbours.cascade`."""

from abc import ABC, abstractmethod
from types import ModuleType
from typing import NamedTuple

import numpy as np

from gpudist.core.arrays import Array
from gpudist.engines.batch import Batch

NOBODY = 2**53  # the index of a place that no candidate has taken: above every other, and exact as a float64


class Pairs(NamedTuple):
    """Some pairs of a tile, in an engine's memory. All three arrays are int32.

    Those of row r are at the positions segments[r, 0] to segments[r, 1] - 1. Any other positions are padding: they name
    a pair that can be computed, but whose result is ignored.
    """

    rows: Array
    columns: Array
    segments: Array

    @classmethod
    def empty(cls, size: int, height: int, xp: ModuleType) -> "Pairs":
        return cls(xp.empty(size, np.int32), xp.empty(size, np.int32), xp.empty((height, 2), np.int32))

    @classmethod
    def of(cls, rows: np.ndarray, columns: np.ndarray, height: int, xp: ModuleType) -> "Pairs":
        """From arrays on the host, in any order."""
        order, counts = np.argsort(rows, kind="stable"), np.bincount(rows, minlength=height)
        segments = np.stack([counts.cumsum() - counts, counts.cumsum()], axis=1)
        return cls(*(xp.asarray(part.astype(np.int32)) for part in (rows[order], columns[order], segments)))

    @property
    def size(self) -> int:
        return len(self.rows)


class Scores(NamedTuple):
    """A distance or a bound for each of some pairs. NaN marks a pair that is excluded, or has been dealt with."""

    values: Array  # one for each of `pairs`, or else the whole tile, contiguous by rows or by columns
    pairs: Pairs | None = None

    @property
    def height(self) -> int:
        return len(self.pairs.segments if self.pairs else self.values)

    def flat(self) -> tuple[Array, int, int]:
        """The values' memory, the step from one row's start to the next, and the step along a row."""
        if self.pairs:
            return self.values, 0, 1
        if self.values.flags.c_contiguous:
            return self.values.ravel(), self.values.shape[1], 1
        assert self.values.flags.f_contiguous
        return self.values.T.ravel(), 1, self.height


class Cutoffs(NamedTuple):
    """The distance beyond which a pair is of no use to the series of each row of a tile.

    In a tile that also stands for its transpose, each column has one too, and a pair's cutoff is the greater.
    They may be rounded to the nearest float32: a float32 that is above the rounded cutoff is above the cutoff.
    """

    rows: Array
    columns: Array | None = None


class Spans(NamedTuple):
    """Span i of a series is its points first[i] to last[i], as far as it has them. Neither end ever falls."""

    first: np.ndarray
    last: np.ndarray


def ranged_lengths(series: Batch, spans: Spans | int) -> tuple[int, int]:
    """Bounds on the lengths that `SearchKernels.ranges` gives."""
    if isinstance(spans, int):
        return max(1, series.shortest // spans), max(1, series.longest // spans)
    return len(spans.first), len(spans.first)


class Overheads(NamedTuple):
    """Rough times on one worker, in seconds, for what a search does besides filling tables."""

    stage: float  # however few pairs it has
    pair: float  # to start and end its table, and to look at its score
    listed_pair: float  # more, for a pair on a list
    listed_byte: float  # of a listed pair's series, which no other pair shares the reading of
    prepared_value: float  # of the series that a stage starts from
    listed_slowdown: float  # of the cells of listed pairs
    are_low: bool  # so that many stages pay, and trying them all on a sample; otherwise a tile takes few


class Goal(ABC):
    """What a search collects for each query. Any thread may make offers, and no pair is offered twice."""

    k: int  # a query's cutoff falls once it has been offered so many candidates; with 0, it never does
    cutoffs: Array  # for each query, the distance beyond which a candidate is of no use, in the working dtype

    @abstractmethod
    def offer(self, queries: slice, candidates: Array, distances: Scores, *, by_column: bool = False) -> None:
        """Offers each row of a tile to its query, or else each column. `candidates` has the other side's indices.

        A distance that is above its cutoff may have been replaced by infinity.
        """


class Nearest(Goal):
    """The k nearest candidates of each query. They rank by distance, then by index, in whatever order they come."""

    @abstractmethod
    def result(self) -> tuple[Array, Array]:
        """The distances and the indices, each (queries, k), nearest first. Spare places have the index NOBODY."""


class SearchKernels(ABC):
    """On a GPU, only `survivors` waits for the card."""

    overheads: Overheads

    @abstractmethod
    def nearest(self, queries: int, k: int, dtype: np.dtype, cutoff: float | np.ndarray = np.inf) -> Nearest:
        """Empty lists, which take no candidate beyond `cutoff`: one number, or one for each query, on the host."""

    @abstractmethod
    def ranges(self, series: Batch, width: int, spans: Spans | int, *, with_points: bool = False) -> Batch:
        """A point for each span: the least of each of the first `width` features there, then the greatest of each.

        A number stands for runs of so many points. The last run of a series also takes what is left over.
        `with_points` needs a span for each point, and puts that point's own features first.
        """

    @abstractmethod
    def exclude(self, tile: Array, columns: Array) -> None:
        """In each row r, writes NaN from columns[r, 0] to columns[r, 1] - 1. Those are int32, and inside the tile."""

    @abstractmethod
    def leaders(self, scores: Scores, cutoffs: Array, count: int) -> Pairs:
        """Up to `count` pairs of each row that have about its lowest scores, within its cutoff. It marks them."""

    @abstractmethod
    def survivors(self, scores: Scores, cutoffs: Cutoffs) -> Scores:
        """The scores that are at most their pair's cutoff, with no padding."""

    @abstractmethod
    def gather(self, pairs: Pairs, x: Batch, y: Batch) -> tuple[Batch, Batch]:
        """The two series of each pair, as `Engine.paired` takes them."""

    def pair_cutoffs(self, cutoffs: Cutoffs, pairs: Pairs | None) -> Array | None:
        """As `Engine.paired` takes them, or with no pairs `Engine.cross`. None if the engine has no use for them."""
        return None
