"""Cuts work into pieces that suit an engine: a rectangle of pairs into tiles, and a list of pairs into runs."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from gpudist.core.collection import Collection, Sorted
from gpudist.engines.base import Engine, Spec, TileBudget, work_of
from gpudist.runtime.job import Job, matrix_pairs

_PIECES_PER_WORKER = 16  # so that the workers finish together
_WIDE_PIECES_PER_WORKER = 3  # each has fixed costs, and a narrow one prunes less
_DIAGONAL_TILES = 32  # tiles on the diagonal compute both triangles; with this many, that wastes 1/32 of the work
_LENGTH_SPREAD = 1.25  # kernels are shaped for a tile's longest series, so a wider spread wastes lanes
_FILLS_PER_TILE = 4  # a tile fills a GPU at least this often, so that its last, partial wave wastes little

Lengths: TypeAlias = np.ndarray | int  # of one side of each pair in a list, or one length that stands for all


class Tile(NamedTuple):
    """A rectangle of pairs. In a symmetric job, it is either a square on the diagonal or wholly above it."""

    rows: slice
    columns: slice
    symmetric: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return _size(self.rows), _size(self.columns)

    @property
    def mirrored(self) -> bool:
        """Whether it also stands for its transpose."""
        return self.symmetric and self.rows != self.columns

    @property
    def is_triangle(self) -> bool:
        """Whether it lies on the diagonal, so that only its upper triangle is needed."""
        return self.symmetric and self.rows == self.columns

    @property
    def pairs(self) -> int:
        return matrix_pairs(*self.shape, self.is_triangle)

    def cut(self, grain: int, by_rows: bool | None = None) -> list["Tile"]:
        """Halves one side, by default the longer. A triangle gives two smaller ones and the rectangle between them."""
        rows, columns, (height, width) = self.rows, self.columns, self.shape
        if self.is_triangle:
            # Half-empty lanes waste less than computing a whole triangle twice.
            first, second = _halve(rows, grain if height > grain else grain // 2)
            sides = [(first, first), (second, second), (first, second)]
        elif height > width if by_rows is None else by_rows:
            sides = [(half, columns) for half in _halve(rows, grain)]
        else:
            sides = [(rows, half) for half in _halve(columns, grain)]
        return [Tile(*pair, self.symmetric) for pair in sides]


class Run(NamedTuple):
    """Consecutive pairs of a list."""

    span: slice

    @property
    def pairs(self) -> int:
        return _size(self.span)


def split_rectangle(
    tile: Tile, pieces_of: Callable[[Tile], list[Tile]], wanted: Callable[[Tile], bool] = lambda region: True
) -> Iterator[Tile]:
    """Cuts a tile until `pieces_of` gives no more pieces, and leaves out the regions that are not `wanted`."""
    pending = [tile]
    while pending:
        if wanted(tile := pending.pop()):
            if pieces := pieces_of(tile):
                pending += reversed(pieces)
            else:
                yield tile


def split_list(
    engine: Engine, spec: Spec, count: int, n: Lengths, m: Lengths, budget: TileBudget | None = None, weight: float = 1
) -> Iterator[Run]:
    """Halves a list of `count` pairs until its runs fit the budget. Each pair costs `weight` times one table."""

    def work(pairs: int, n: int, m: int) -> float:
        return pairs * weight * work_of(spec, n, m, paired=True)

    def runs(span: slice, budget: TileBudget) -> Iterator[Run]:
        if (pairs := _size(span)) > budget.grain:
            (x_shortest, x_longest, x_points), (_, y_longest, y_points) = _extent(n, span), _extent(m, span)
            padded_work = work(pairs, x_longest, y_longest)
            too_big = pairs > budget.most_pairs or (x_points + y_points) * spec.rule.x_features > budget.most_values
            uneven = padded_work > budget.least_work and x_longest / x_shortest > _LENGTH_SPREAD
            too_slow = uneven or padded_work > budget.most_work
            if too_big or (too_slow and pairs / 2 >= least_pairs(engine, spec, x_longest, y_longest, paired=True)):
                for half in _halve(span, budget.grain):
                    yield from runs(half, budget)
                return
        yield Run(span)

    if count:
        whole = slice(0, count)
        mean_lengths = (_extent(side, whole)[2] // count for side in (n, m))
        yield from runs(whole, budget or shared_out(engine, engine.budget(spec), work(count, *mean_lengths)))


def split_by_shares(shares: np.ndarray) -> Iterator[Run]:
    """Cuts a list of unsorted pairs. A pair's share is the part of one run's budget that it takes."""
    shares = shares.clip(max=1)
    starts = np.flatnonzero(np.diff(np.floor(np.cumsum(shares) - shares), prepend=-1)).tolist()
    return (Run(slice(*ends)) for ends in pairwise([*starts, len(shares)]))


def least_pairs(engine: Engine, spec: Spec, n: int, m: int, *, paired: bool = False) -> float:
    """A piece with fewer n by m tables than this would leave part of the engine idle."""
    return _FILLS_PER_TILE * engine.pairs_to_fill(spec, n, m, paired=paired)


def shared_out(engine: Engine, budget: TileBudget, work: float, per_worker: int = _PIECES_PER_WORKER) -> TileBudget:
    """The budget, lowered so that each of the engine's workers gets several pieces of the total `work`."""
    if engine.workers == 1:
        return budget
    share = max(2 * budget.least_work, work / (engine.workers * per_worker))
    return budget._replace(most_work=min(budget.most_work, share))


class Tiling:
    """A job's matrix as tiles that suit its engine. Series are in order of length, so a tile holds similar ones."""

    def __init__(self, job: Job, *, wide: bool = False, budget: TileBudget | None = None) -> None:
        """`wide` gives each row as many columns as fit, and larger tiles, for work that will mostly be skipped."""
        if budget is None:
            budget = job.engine.budget(job.spec)
            pieces = _WIDE_PIECES_PER_WORKER if wide else _PIECES_PER_WORKER
            budget = shared_out(job.engine, _widened(budget) if wide else budget, job.work, pieces)
        self._job, self._wide, self._budget = job, wide, budget
        with job.on_input_gpu():
            self.x = job.x.by_length()
            self.y = self.x if job.y is job.x else job.y.by_length()

    def tiles(self, wanted: Callable[[Tile], bool] = lambda region: True) -> Iterator[Tile]:
        """The tiles in the regions that are `wanted`. Those near the diagonal of a symmetric job come first."""
        whole = Tile(slice(0, len(self.x.series)), slice(0, len(self.y.series)), self._job.symmetric)
        return split_rectangle(whole, self._pieces, wanted)

    def _pieces(self, tile: Tile) -> list[Tile]:
        """Smaller tiles, or none where this one will do."""
        job, budget, x, y, grain = self._job, self._budget, self.x.series, self.y.series, self._budget.grain
        (height, width), n, m = tile.shape, x.length(tile.rows.stop - 1), y.length(tile.columns.stop - 1)
        work = height * width * work_of(job.spec, n, m)

        def parts_fill_engine(parts: int) -> bool:
            return height * width / parts >= least_pairs(job.engine, job.spec, n, m)

        is_large = height > max(grain // 2, len(x) / _DIAGONAL_TILES) and work > budget.least_work
        if tile.is_triangle and is_large and parts_fill_engine(4):
            return tile.cut(grain)
        values = (_points(x, tile.rows) + _points(y, tile.columns)) * job.spec.rule.x_features
        fits = height * width <= budget.most_pairs and values <= budget.most_values
        if fits and (work <= budget.least_work or not parts_fill_engine(2)):
            return []
        spreads = (n / x.length(tile.rows.start), True), (m / y.length(tile.columns.start), False)
        for spread, by_rows in sorted(spreads, reverse=True):
            if work > budget.least_work and spread > _LENGTH_SPREAD and (height if by_rows else width) > grain:
                return tile.cut(grain, by_rows)
        if fits and work <= budget.most_work:
            return []
        if max(height, width) > grain:
            keeps_columns = self._wide and height > budget.pruned_grains * grain
            return tile.cut(grain, keeps_columns or height > width)
        # One side keeps a full set of lanes; the other can still shrink.
        return tile.cut(grain, height <= width) if min(height, width) > 1 else []


class PairedTiling:
    """A paired job's list as runs that suit its engine. Pairs are in order of lengths, so a run holds similar ones."""

    def __init__(self, job: Job) -> None:
        self._job, self._budget = job, shared_out(job.engine, job.engine.budget(job.spec), job.work)
        order = _by_both_lengths(job.x, job.y, self._budget.grain) if job.x.ragged or job.y.ragged else None
        with job.on_input_gpu():
            self.x, self.y = (Sorted(side if order is None else side.take(order), order) for side in (job.x, job.y))

    def runs(self) -> Iterator[Run]:
        n, m = (side.lengths if side.ragged else side.longest for side in (self.x.series, self.y.series))
        return split_list(self._job.engine, self._job.spec, len(self.x.series), n, m, self._budget)


def _by_both_lengths(x: Collection, y: Collection, grain: int) -> np.ndarray:
    """Sorts pairs into buckets of x's length, then by y's length, so that neighbouring pairs are alike in both."""
    sizes = np.log(x.lengths / x.shortest)
    width = min(np.log(_LENGTH_SPREAD), sizes.max() / np.sqrt(len(x) / grain))
    classes = np.floor(sizes / width) if x.ragged and y.ragged else sizes
    return np.lexsort((x.lengths, y.lengths, classes))


def _widened(budget: TileBudget) -> TileBudget:
    least, most = budget.least_work * budget.pruned_growth[0], budget.most_work * budget.pruned_growth[1]
    return budget._replace(least_work=least, most_work=most, most_pairs=max(budget.most_pairs, budget.most_kept_pairs))


def _extent(lengths: Lengths, span: slice) -> tuple[int, int, int]:
    """The shortest and the longest length in a span, and the sum of all."""
    if isinstance(lengths, np.ndarray):
        return int(lengths[span].min()), int(lengths[span].max()), int(lengths[span].sum())
    return lengths, lengths, lengths * _size(span)


def _size(span: slice) -> int:
    return span.stop - span.start


def _points(series: Collection, span: slice) -> int:
    return int(series.offsets[span.stop] - series.offsets[span.start])


def _halve(span: slice, grain: int) -> tuple[slice, slice]:
    """Cuts at a multiple of `grain`, unless the span is no longer than that."""
    grains = -(-_size(span) // grain)
    middle = span.start + (grains // 2 * grain if grains > 1 else _size(span) // 2)
    return slice(span.start, middle), slice(middle, span.stop)
