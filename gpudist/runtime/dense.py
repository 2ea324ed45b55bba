"""Fills a matrix, whole or condensed, tile by tile."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gpudist.core.arrays import Array, module_of
from gpudist.runtime.job import Job
from gpudist.runtime.output import Output
from gpudist.runtime.tiles import Tile, Tiling

TileValues = Callable[[Job, Tiling, Tile], Array]
Where: TypeAlias = slice | np.ndarray  # series, by the caller's indices
Stretches = Iterator[tuple[int, np.ndarray]]  # contiguous values, each with its position in the flattened result

_LEAST_COPIED_ROW = 100  # shorter rows are faster to write by fancy indexing than by one slice each


class Rectangle(NamedTuple):
    """The layout of a whole matrix."""

    shape: tuple[int, int]

    def put(self, array: Array, rows: Where, columns: Where, values: Array, mirrored: bool) -> None:
        array[rows if isinstance(rows, slice) or isinstance(columns, slice) else rows[:, None], columns] = values
        if mirrored:
            self.put(array, columns, rows, values.T, False)

    def stretches(self, rows: slice, columns: slice, values: np.ndarray, mirrored: bool) -> Stretches:
        first = rows.start * self.shape[1] + columns.start
        values = np.ascontiguousarray(values)
        for row, stretch in enumerate([values.reshape(-1)] if values.shape[1] == self.shape[1] else values):
            yield first + row * self.shape[1], stretch
        if mirrored:
            yield from self.stretches(columns, rows, values.T, False)


class Condensed(NamedTuple):
    """SciPy's form: the pairs i < j, row by row. A tile that is not mirrored lies on the diagonal."""

    series: int

    @property
    def shape(self) -> tuple[int]:
        return (self.series * (self.series - 1) // 2,)

    def position(self, i: Array, j: Array) -> Array:
        return i * (2 * self.series - i - 3) // 2 - 1 + j

    def put(self, array: Array, rows: Where, columns: Where, values: Array, mirrored: bool) -> None:
        xp = module_of(array)
        if xp is np and isinstance(rows, slice) and isinstance(columns, slice) and values.shape[1] >= _LEAST_COPIED_ROW:
            for position, stretch in self.stretches(rows, columns, values, mirrored):
                array[position : position + len(stretch)] = stretch
            return
        i, j = (xp.asarray(np.r_[side], np.int64) for side in (rows, columns))
        if not mirrored:
            above = xp.nonzero(i[:, None] < j)
            array[self.position(i[above[0]], j[above[1]])] = values[above]
        elif isinstance(rows, slice):
            array[self.position(i[:, None], j)] = values
        else:
            array[self.position(xp.minimum(i[:, None], j), xp.maximum(i[:, None], j))] = values

    def stretches(self, rows: slice, columns: slice, values: np.ndarray, mirrored: bool) -> Stretches:
        for i, stretch in enumerate(values, rows.start):
            j = max(i + 1, columns.start)
            yield self.position(i, j), stretch[j - columns.start :]


Layout: TypeAlias = Rectangle | Condensed


def compute(job: Job, tiling: Tiling, tile: Tile) -> Array:
    # Skip a series against itself where that is 0 or unused, since a long one can take longer than all other pairs.
    is_one_self = job.y is job.x and tile.rows == tile.columns and tile.pairs == 1
    if is_one_self and (job.traced.record.reflexive or not job.needs_selves):
        return job.engine.xp.zeros((1, 1), job.dtype)
    x, y = job.load(tiling.x.series.part(tile.rows)), job.load(tiling.y.series.part(tile.columns))
    results = job.engine.cross(job.spec, x, y)
    job.refuse_overflow(results, lambda: tiling.x.indices(tile.rows), lambda: tiling.y.indices(tile.columns))
    return results


def fill_matrix(job: Job, values_of: TileValues, out: Any = None, layout: Layout | None = None) -> Array:
    layout = layout or Rectangle((len(job.x), len(job.y)))
    output, tiling = Output(job, layout.shape, out), Tiling(job)

    def work(tile: Tile) -> None:
        rows, columns = tiling.x.where(tile.rows), tiling.y.where(tile.columns)
        values = values_of(job, tiling, tile)
        output.deliver(values, lambda arrived: layout.put(output.array, rows, columns, arrived, tile.mirrored))

    with job.engine.running():
        job.run(work, tiling.tiles())
    return output.array
