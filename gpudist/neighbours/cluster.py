"""`knn` on the workers of a Dask cluster."""

from contextlib import closing
from functools import partial

import numpy as np

from gpudist.core.arrays import to_host
from gpudist.engines.searching import Pairs, Scores
from gpudist.neighbours.scan import Found, scan_all
from gpudist.runtime.fallback import survives_gpu_faults
from gpudist.runtime.job import Job
from gpudist.runtime.large.blocks import results_of
from gpudist.runtime.large.grid import BlockGrid, least_blocks
from gpudist.runtime.tiles import Tile


def nearest_on_cluster(job: Job, k: int, prune: bool) -> Found:
    """Queries are shared out first, since each prunes best when it sees all the candidates."""
    queries, candidates = len(job.x), len(job.y)
    blocks = max(least_blocks(job), len(BlockGrid.of(job)) // 8)
    height = max(min(queries, 64), -(-queries // blocks))
    width = -(-candidates // max(1, blocks * height // queries))
    tiles = BlockGrid((queries, candidates), height, width, symmetric=False).tiles()
    nearest, pruned_pairs = job.engine.search_kernels().nearest(queries, k, job.dtype), 0.0
    leave_one_out = job.y is job.x
    work = partial(_nearest, k=k + leave_one_out, prune=prune)  # a query may find itself
    with closing(results_of(job, work, tiles, total=queries * candidates)) as results:
        for tile, found in results:
            rows, columns = np.indices(found.indices.shape)[0].ravel(), found.indices.ravel()
            is_self = leave_one_out & (rows + tile.rows.start == columns + tile.columns.start)
            distances = np.where(is_self, np.nan, found.distances.ravel())
            indices = np.arange(tile.columns.start, tile.columns.stop)
            nearest.offer(tile.rows, indices, Scores(distances, Pairs.of(rows, columns, tile.shape[0], np)))
            pruned_pairs += found.pruned * tile.pairs
    return Found(*nearest.result(), pruned_pairs / (queries * candidates), found.device)


@survives_gpu_faults
def _nearest(job: Job, tile: Tile, *, k: int, prune: bool) -> Found:
    block = job.block(tile.rows, tile.columns, keeps_selves=True)
    found = scan_all(block, min(k, len(block.y)), prune)
    return found._replace(distances=to_host(found.distances), indices=to_host(found.indices))
