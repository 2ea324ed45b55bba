"""List each series' nearest neighbours.

With one file, each series is a query among the others.
Series are named by their ids, or else by their positions from 0.

example:
  gpudist knn GunPoint_TEST.tsv GunPoint_TRAIN.tsv -k 3 -o neighbours.csv
"""

import argparse
import time
from pathlib import Path

import numpy as np

import gpudist
from gpudist.cli.inputs import FORMATS, add_file_options, read_sides
from gpudist.cli.listing import add_output_option, check_output, listing
from gpudist.cli.options import add_options, options_of
from gpudist.cli.result import Result
from gpudist.cli.scheduler import add_scheduler_option, connected


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("X", metavar="QUERIES", type=Path, help=FORMATS)
    parser.add_argument("Y", metavar="OTHER", type=Path, nargs="?", help="the series to search; default: QUERIES")
    parser.add_argument("-k", type=int, default=1, help="how many neighbours to find for each query; default: 1")
    add_output_option(parser)
    add_scheduler_option(parser)
    add_options(parser)
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> Result:
    options = options_of(arguments)
    check_output(arguments)
    sides = read_sides(arguments, mapped=True)
    queries, searched = sides[0], sides[-1]
    X, Y = queries.series, searched.series if arguments.Y else None

    start = time.perf_counter()
    with connected(arguments) as client:
        distances, indices = gpudist.knn(X, Y, arguments.metric, k=arguments.k, client=client, **options)
    seconds = time.perf_counter() - start

    rows, ranks = np.indices(indices.shape).reshape(2, -1)
    found = indices.ravel()
    columns = {
        "query": np.take(queries.names(), rows).tolist(),
        "rank": (ranks + 1).tolist(),
        "neighbour": np.take(searched.names(), found).tolist(),
        "distance": distances.ravel().tolist(),
    }
    if searched.data.labels is not None:
        columns["neighbour_label"] = list(map(str, searched.data.labels[found]))
    read = {"queries": queries.description, "searched": searched.description}
    return listing(arguments, read, columns, seconds, options=options)
