"""A copy of a batch that warps can read in whole cache lines: see interleave.cu."""

import numpy as np

from gpudist.core.arrays import module_of
from gpudist.engines.base import Batch
from gpudist.engines.card import WARP
from gpudist.engines.cuda.costs import LAUNCH_CYCLES, TileShape, ceil_div
from gpudist.engines.cuda.launch import launch
from gpudist.engines.cuda.source import Variant


def interleave(batch: Batch, before: int = 0, after: int = 0) -> Batch:
    """Pads each series with `before` and `after` points. In the result, `values` is flat and `starts` counts values."""
    xp, features = module_of(batch.values), batch.values.shape[1]
    points, groups = before + batch.longest + after, ceil_div(batch.size, WARP)
    chunks = ceil_div(points * features, WARP)
    packed = xp.empty(groups * WARP * points * features, batch.values.dtype)
    starts = xp.empty(batch.size, np.int64)
    launch(
        Variant("interleave", packed.dtype.itemsize),
        groups * chunks,
        *(batch.values, batch.starts, batch.lengths, packed, starts, np.int64(batch.size)),
        *np.array([features, before, points, chunks], np.int32),
    )
    return batch._replace(values=packed, starts=starts)


def interleave_cycles(tile: TileShape, series: int, values_each: int) -> float:
    """The cost of the copy, which is infinite if it would not fit."""
    size = ceil_div(series, WARP) * WARP * values_each * tile.itemsize
    return LAUNCH_CYCLES + tile.memory_cycles(2 * size) if size <= tile.spare_bytes else float("inf")
