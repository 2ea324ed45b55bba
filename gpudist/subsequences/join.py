"""How `profile` goes through all pairs of windows, forming only those of one tile at a time."""

import numpy as np

from gpudist.core.arrays import move, to_host
from gpudist.engines.base import work_of
from gpudist.engines.searching import Scores
from gpudist.runtime.job import Job
from gpudist.runtime.tiles import Tile, split_rectangle
from gpudist.subsequences.windows import Windows


def nearest_windows(
    job: Job, x_starts: np.ndarray, y_starts: np.ndarray, k: int, exclusion: int, *, normalize: bool
) -> tuple[np.ndarray, np.ndarray]:
    """For the windows of `job.x` at these starts, the distances and the starts of the nearest in `job.y`."""
    xp, length, budget = job.engine.xp, job.x.longest, job.engine.budget(job.spec)
    x, y = (Windows(job, move(side.values, xp), length, normalize=normalize) for side in (job.x, job.y))
    nearest = job.engine.search_kernels().nearest(len(x_starts), k, job.dtype)
    most_pairs = min(budget.most_pairs, budget.most_work / work_of(job.spec, length, length))

    def pieces(tile: Tile) -> list[Tile]:
        height, width = tile.shape
        fits = height * width <= most_pairs and (height + width) * length * job.x.channels <= budget.most_values
        return [] if fits or max(height, width) <= budget.grain else tile.cut(budget.grain)

    def visit(tile: Tile) -> None:
        rows, columns = x_starts[tile.rows], y_starts[tile.columns]
        distances = job.engine.cross(job.spec, x.take(xp.asarray(rows)), y.take(xp.asarray(columns)))
        job.refuse_overflow(distances, lambda: 0 * rows, lambda: 0 * columns)
        distances = xp.where(xp.asarray(abs(rows[:, None] - columns) < exclusion), job.dtype.type(np.inf), distances)
        nearest.offer(tile.rows, xp.asarray(columns), Scores(distances))
        if tile.mirrored:
            nearest.offer(tile.columns, xp.asarray(rows), Scores(distances), by_column=True)

    job.run(visit, split_rectangle(Tile(slice(0, len(x_starts)), slice(0, len(y_starts)), job.symmetric), pieces))
    distances, starts = map(to_host, nearest.result())
    return distances, np.where(distances < np.inf, starts, -1)
