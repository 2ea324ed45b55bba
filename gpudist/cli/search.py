"""Find the best matches of a query inside a long series.

Each file holds one series: a column, a row, a column for each channel (with or without a header), or a .npy array.
Windows that hold a missing value are skipped.
Matches share no point. One covers the points from start to just before stop, counted from 0.

example:
  gpudist search heartbeat.csv recording.csv -k 10 --band-fraction 0.05
"""

import argparse
import time
from pathlib import Path

import gpudist
from gpudist.cli.inputs import add_one_series_options, read_pair
from gpudist.cli.listing import add_output_option, check_output, listing
from gpudist.cli.options import add_options, given, options_of
from gpudist.cli.result import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("X", metavar="QUERY", type=Path, help="the series to look for")
    add("Y", metavar="SERIES", type=Path, help="the series to look in")
    add("-k", type=int, help="how many matches to find; default: 1, or all within --radius")
    add("--radius", type=float, metavar="DISTANCE", help="find only matches that are at most so far from the query")
    add(
        "--znormalize",
        dest="normalize_windows",
        action=argparse.BooleanOptionalAction,
        help="give the query and each window a mean of 0 and a deviation of 1; default: on",
    )
    add(
        "--any-length",
        action="store_true",
        default=None,
        help="let a match be shorter or longer than the query (subsequence DTW); values are compared as they are",
    )
    add_output_option(parser)
    add_options(parser)
    add_one_series_options(parser, normalizes=False)


def run(arguments: argparse.Namespace) -> Result:
    options = options_of(arguments) | given(arguments, ("k", "radius", "normalize_windows", "any_length"))
    check_output(arguments)
    query, searched = read_pair(arguments, keeps_gaps=True)

    start = time.perf_counter()
    found = gpudist.search(query.series, searched.series, arguments.metric, **options)
    seconds = time.perf_counter() - start

    columns = {"start": found.starts.tolist(), "stop": found.stops.tolist(), "distance": found.distances.tolist()}
    read = {"query": query.description, "series": searched.description}
    return listing(arguments, read, columns, seconds, options=options)
