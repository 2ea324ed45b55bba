"""Group series by k-means.

Clusters are numbered from 0. Series are named by their ids, or else by their positions from 0.
It needs the sklearn extra.

example:
  gpudist cluster GunPoint_TRAIN.tsv -k 2 --znormalize -o clusters.csv --centres centres.npy
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np

from gpudist.cli.inputs import FORMATS, add_file_options, read_sides
from gpudist.cli.listing import add_output_option, check_output, listing
from gpudist.cli.options import add_options, options_of
from gpudist.cli.result import Result
from gpudist.clustering.barycenter import REFUSED_OPTIONS
from gpudist.core.scalars import whole_number
from gpudist.files.output import check_destination, write_matrix
from gpudist.measures import OPTIONS
from gpudist.measures.registry import AVERAGEABLE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("X", metavar="FILE", type=Path, help=FORMATS)
    add("-k", type=int, required=True, help="how many clusters to find")
    add("--starts", type=int, default=1, metavar="N", help="keep the best of this many runs; default: 1")
    add("--seed", type=int, default=0, help="draws the starts; default: 0")
    add_output_option(parser)
    add("--centres", type=Path, metavar="FILE", help="write the clusters' averages to this .npy file")
    add_options(parser, metrics=AVERAGEABLE, options=[name for name in OPTIONS if name not in REFUSED_OPTIONS])
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> Result:
    from gpudist.estimators import KMeans  # scikit-learn is optional, and slow to import

    options, count = options_of(arguments), whole_number("-k", arguments.k, least=1)
    starts, seed = whole_number("--starts", arguments.starts, least=1), whole_number("--seed", arguments.seed, least=0)
    check_output(arguments)
    if arguments.centres:
        check_destination(arguments.centres, [arguments.X], [".npy"])
    (side,) = read_sides(arguments, "X")
    if count > len(side.series):
        raise ValueError(f"{arguments.X}: holds only {len(side.series):,} series; lower -k")

    start = time.perf_counter()
    model = KMeans(count, metric=arguments.metric, n_init=starts, random_state=seed, **options).fit(side.series)
    seconds = time.perf_counter() - start

    columns: dict[str, list[Any]] = {"series": side.names(), "cluster": model.labels_.tolist()}
    if side.data.labels is not None:
        columns["label"] = list(map(str, side.data.labels))
    if arguments.centres:
        write_matrix(arguments.centres, _padded(list(model.cluster_centers_)))
    sizes = np.bincount(model.labels_, minlength=count).tolist()
    found = {"sizes": sizes, "inertia": model.inertia_, "iterations": model.n_iter_}
    result = listing(arguments, {"series": side.description}, columns, seconds, options=options, **found)
    summary = f"Sizes of the clusters: {', '.join(map(str, sizes))}. Inertia: {model.inertia_:.6g}."
    return result._replace(text=f"{result.text}\n\n{summary}")


def _padded(centres: list[np.ndarray]) -> np.ndarray:
    """One array, with NaN after the end of each shorter centre."""
    shape = max(centre.shape for centre in centres)
    padded = np.full((len(centres), *shape), np.nan, centres[0].dtype)
    for row, centre in zip(padded, centres, strict=True):
        row[tuple(map(slice, centre.shape))] = centre
    return padded
