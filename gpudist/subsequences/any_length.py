"""Subsequence DTW: the best matches of any length that share no point.

A *stretch* is a run of points that no match has taken. Its best match cuts it in two, and no later match depends on any
other stretch. So each round takes the best match of every stretch at once, and scans again only the pieces that it cut.
"""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gpudist.core.arrays import device_of, module_of, move, to_host
from gpudist.core.collection import Collection
from gpudist.core.mapped import in_parts
from gpudist.core.values import RANGES
from gpudist.core.window import WINDOW_OPTIONS
from gpudist.engines.base import Paths
from gpudist.engines.magnitudes import finite_magnitudes
from gpudist.measures.options import PATTERN_OPTIONS
from gpudist.measures.registry import OF_ANY_LENGTH
from gpudist.runtime.checking import check_values, checked_input, job_for
from gpudist.runtime.job import Job
from gpudist.runtime.progress import progress_bar
from gpudist.subsequences.matches import Matches
from gpudist.subsequences.pieces import NO_COLUMN, PIECE, Scanner, follows, queries_at_once, series_pieces

_KERNELS = 4  # the time that a GPU takes to compile for it, in small kernels


def search_any_length(
    queries: Collection,
    series: Collection,
    metric: str,
    options: dict[str, Any],
    *,
    k: int | None,
    radius: float,
    paths: bool,
) -> list[Matches]:
    """Each query's matches. With k=None, all those within the radius."""
    has_gaps = threading.Event()
    job = _job(queries, series, metric, options, has_gaps.set)
    stretches = _between_gaps(series) if has_gaps.is_set() else np.array([[0, series.longest]])
    order, found = np.argsort(queries.lengths, kind="stable"), dict[int, Matches]()
    with job.engine.running(), progress_bar(job.progress, len(queries) * series.longest, "points") as advance:
        pieces = series_pieces(job, stretches)
        size = queries_at_once(job, len(pieces))
        for group in (order[first : first + size] for first in range(0, len(order), size)):
            with job.on_input_gpu():
                some = queries.take(group) if len(queries) > 1 else queries
            scanner = Scanner(job, some, series, radius, best_only=k == 1)
            matches = _best_matches(scanner, scanner.first_pass(pieces, advance), k)
            found |= dict(zip(group.tolist(), _results(scanner, matches, paths), strict=True))
    return [found[index] for index in range(len(queries))]


def _job(
    queries: Collection, series: Collection, metric: str, options: dict[str, Any], on_gap: Callable[[], None]
) -> Job:
    """The longest query against a piece as long as itself, which stands for all the pieces."""
    if metric not in OF_ANY_LENGTH:
        raise ValueError(f"any_length=True takes the metric {' or '.join(OF_ANY_LENGTH)}, not {metric}")
    for name in (*WINDOW_OPTIONS, *PATTERN_OPTIONS):
        value = options.get(name)
        if value is not None and value is not False and str(value) != "symmetric1":
            raise ValueError(
                f"any_length=True takes no {name}. To discourage warping, pass metric='adtw' with a penalty."
            )
    samples = []
    for side in queries, series:
        with device_of(side.values):
            values = module_of(side.values).asarray(np.ones((1, queries.longest, side.channels), side.values.dtype))
        samples.append(Collection.of_array(side.name, values, single=True))
    checked = checked_input(samples[0], samples[1], metric, options, single=True, paired=True)
    repeats = -(-len(queries.values) * series.longest // queries.longest**2)
    job = job_for(checked, paired=True, repeats=repeats, small_kernels=_KERNELS)
    job.x, job.y = queries, series
    with job.on_input_gpu():
        check_values(queries, series, job.traced, partial(finite_magnitudes, on_gap=on_gap))
    return job


def _between_gaps(series: Collection) -> np.ndarray:
    """(first, stop) for each run of points that have no NaN."""
    edges, in_gap = [], np.ones(1, bool)
    for start, part in in_parts(series.values):
        with device_of(part):
            in_gap = np.append(in_gap[-1], to_host(module_of(part).isnan(part).any(axis=1)))
        edges.append(start + np.flatnonzero(in_gap[1:] != in_gap[:-1]))
    stretches = np.concatenate(edges if in_gap[-1] else [*edges, [series.longest]]).reshape(-1, 2)
    if not len(stretches):
        raise ValueError(f"every point of {series.name} is in a gap (NaN)")
    return stretches


def _best_matches(scanner: Scanner, pieces: np.ndarray, k: int | None) -> np.ndarray:
    """Each as a piece, in order of query and then of rank."""
    found = [np.empty(0, PIECE)]
    while len(pieces):
        is_head = ~follows(pieces)
        heads, stretch = np.flatnonzero(is_head), is_head.cumsum() - 1
        ties = np.flatnonzero(pieces["least"] == np.minimum.reduceat(pieces["least"], heads)[stretch])
        best = pieces[ties[np.searchsorted(ties, heads)]]
        is_taken = is_cut = scanner.distances(best["least"]).astype(np.float64) <= scanner.radius
        if k:  # What a match leaves of its stretch ranks after it, so the k-th has nothing to give.
            found = [np.concatenate(found)]
            ranks = _ranks(np.concatenate([best, found[0]]))
            is_taken, is_cut = is_taken & (ranks[: len(best)] < k), is_taken & (ranks[: len(best)] < k - 1)
            found[0] = found[0][ranks[len(best) :] < k]
        if np.isinf(best["least"][is_taken]).any():
            job = scanner.job
            raise OverflowError(f"the distance of a match overflows {job.dtype}; {RANGES[job.dtype].cure}")
        best["stop"] = best["end"] + 1
        best["first"][is_taken] = scanner.starts(best[is_taken], pieces["first"][heads[is_taken]])
        found.append(best[is_taken])
        if not is_cut.any():
            break
        pieces, stale = _without(pieces[is_cut[stretch]], best[stretch[is_cut[stretch]]])
        scanner.settle(pieces, stale)
    matches = np.concatenate(found)
    return matches[_by_rank(matches)]


def _without(pieces: np.ndarray, matches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The parts of each piece before and after its stretch's match, and the positions of those that need a scan."""
    parts, is_stale = pieces.repeat(2), np.empty(2 * len(pieces), bool)
    before, after = parts[::2], parts[1::2]
    before["stop"], after["first"] = (
        np.minimum(pieces["stop"], matches["first"]),
        np.maximum(pieces["first"], matches["stop"]),
    )
    is_stale[::2], is_stale[1::2] = before["end"] >= before["stop"], after["first"] == matches["stop"]
    after["column"][is_stale[1::2]] = NO_COLUMN
    has_points = parts["first"] < parts["stop"]
    return parts[has_points], np.flatnonzero(is_stale[has_points])


def _by_rank(matches: np.ndarray) -> np.ndarray:
    return np.lexsort((matches["end"], matches["least"], matches["query"]))


def _ranks(matches: np.ndarray) -> np.ndarray:
    """Each match's place among those of its query."""
    order, ranks = _by_rank(matches), np.empty(len(matches), np.int64)
    queries = matches["query"][order]
    ranks[order] = np.arange(len(order)) - np.searchsorted(queries, queries)
    return ranks


def _results(scanner: Scanner, matches: np.ndarray, with_paths: bool) -> list[Matches]:
    job, results = scanner.job, []
    paths = _paths(scanner, matches) if with_paths and len(matches) else []
    borders = np.searchsorted(matches["query"], np.arange(len(scanner.lengths) + 1)).tolist()
    columns = scanner.distances(matches["least"]), matches["first"].copy(), matches["stop"].copy()
    with job.on_input_gpu():
        distances, starts, stops = (move(column, job.result_xp) for column in columns)
        for own in map(slice, borders, borders[1:]):
            results.append(result := Matches(distances[own], starts[own]))
            result.stops = stops[own]
            if with_paths:
                result.paths = [move(path, job.result_xp) for path in paths[own]]
    return results


def _paths(scanner: Scanner, matches: np.ndarray) -> list[np.ndarray]:
    job, tiles = scanner.job, {}

    def work(tile: slice) -> None:
        x, y = scanner.batches(matches[tile])
        tiles[tile.start] = Paths(*map(to_host, job.engine.paths(job.table_spec, x.tight(), y)))

    scanner.each(work, matches)
    _, cells, offsets = Paths.joined([tiles[first] for first in sorted(tiles)])
    cells = cells.astype(np.int64)
    cells[:, 1] += matches["first"].repeat(np.diff(offsets))
    return np.split(cells, offsets[1:-1])
