"""Lower bounds on the elastic distances of all pairs."""

from __future__ import annotations

from typing import Any

import numpy as np

from gpudist.bounds.formulas import BOUNDS, TileInputs
from gpudist.core.annotations import CollectionLike, Floats, SupportsArray
from gpudist.core.arrays import Array
from gpudist.core.scalars import one_of, whole_number
from gpudist.core.window import WINDOW_OPTIONS, window_from
from gpudist.measures import lookup
from gpudist.measures.options import PATTERN_OPTIONS, SHARED_OPTIONS
from gpudist.runtime.checking import check_option_names, checked_job, refuse_metric_as_y
from gpudist.runtime.dense import fill_matrix
from gpudist.runtime.job import Job
from gpudist.runtime.output import refuse_path_as_out
from gpudist.runtime.signatures import takes_options
from gpudist.runtime.tensors import takes_tensors
from gpudist.runtime.tiles import Tile, Tiling

_KERNELS = 15  # the time that a GPU takes to compile for it, in small kernels


@takes_tensors
@takes_options(dict.fromkeys(record.metric for record in BOUNDS.values()), without=PATTERN_OPTIONS, bound=BOUNDS)
def lower_bound(
    X: CollectionLike,
    Y: CollectionLike | None = None,
    bound: str = "keogh",
    *,
    out: SupportsArray | None = None,
    **options: Any,
) -> Floats:
    """A lower bound on the distance of every series in X to every series in Y, as an (n, m) array.

    The options are those of the measure that is bounded, and no entry exceeds what `cdist` gives with the same ones.

    Parameters:
        Y: another collection. Without it, X is compared with itself. Envelopes are always taken of X.
        bound: a bound on DTW, unless its name begins with another measure's.
        end_points (int): how many points at either end are bounded one by one. For enhanced (default 5).
        segments (int): how many means stand for a series. For keogh_paa (default 8).

    >>> lower_bound([[0, 0, 1, 1, 5, 3]], [[1, 4, 4, 1, 1, 0]], "keogh", band=1, root=False)
    array([[28.]])
    """
    refuse_metric_as_y("lower_bound", Y, "bound")
    refuse_path_as_out("lower_bound", out)
    record = BOUNDS[one_of("bound", bound, BOUNDS)]
    measure = lookup(record.metric)
    own = [name for name in measure.defaults if name not in PATTERN_OPTIONS]
    check_option_names(f"the bound {bound}", options, (*record.sizes, *own, *SHARED_OPTIONS))
    given = {name: options.pop(name, None) for name in record.sizes}
    sizes = record.sizes | {name: whole_number(name, size, least=1) for name, size in given.items() if size is not None}
    window = window_from(*(options.pop(name, None) for name in WINDOW_OPTIONS))
    # A bound costs about as much as a band of 0, so that is what the tiles and the device are chosen for.
    job = checked_job(X, X if Y is None else Y, record.metric, options | {"band": 0}, small_kernels=_KERNELS)

    if not record.holds_for(job.traced.recurrence.cost):
        costs = ", ".join(record.costs)
        raise ValueError(f"the bound {bound} does not hold for cost={options['cost']!r}; it takes {costs}")
    shortest, longest = min(job.x.shortest, job.y.shortest), max(job.x.longest, job.y.longest)
    if shortest != longest and not record.any_lengths:
        others = ", ".join(name for name, other in BOUNDS.items() if other.any_lengths)
        raise ValueError(
            f"the bound {bound} needs series of one length, but these have {shortest:,} to {longest:,} points. "
            f"The bounds for any lengths are {others}."
        )

    def compute(job: Job, tiling: Tiling, tile: Tile) -> Array:
        x, y = job.load(tiling.x.series.part(tile.rows)), job.load(tiling.y.series.part(tile.columns))
        with np.errstate(over="ignore", invalid="ignore"):  # reported below, with the pair
            bounds = record.formula(TileInputs(job.engine, job.traced, window, x, y, options.get("gap")), **sizes)
        job.refuse_overflow(bounds, lambda: tiling.x.indices(tile.rows), lambda: tiling.y.indices(tile.columns))
        return bounds

    return fill_matrix(job, compute, out)
