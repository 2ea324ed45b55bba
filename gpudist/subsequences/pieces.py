"""The last row of subsequence DTW, computed in pieces so that one query keeps a whole device busy.

A piece's table goes on from the last column of the piece before it. That column is guessed by a short scan with
nothing before it, as a path seldom reaches far back. If the guess is wrong in any bit, the piece is scanned again.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from gpudist.core.arrays import module_of, to_host
from gpudist.core.collection import Collection
from gpudist.engines.base import Batch, Scanned, work_of
from gpudist.rules import on_arrays
from gpudist.runtime.job import Job

# A query against the points first..stop - 1. `column` says which of the stored columns stands left of its table.
# `least` is the least cell of its last row, and `end` the first point at which a path with that cost ends.
PIECE = np.dtype([(name, np.int64) for name in ("query", "first", "stop", "column", "end")] + [("least", np.float64)])
NO_COLUMN = -1  # nothing is before the piece

# In lengths of the query:
GUESS_LENGTHS = 2
PIECE_LENGTHS = 32  # in longer pieces the guesses weigh less, but each match costs more to cut out
LEAST_PIECE = 256  # points
# A correction moves on by one piece in each round. Scanning all stale pieces every time would be quadratic under a long
# match, so that stops after so many scans for each piece.
SCANS_ON_GUESSES = 4
# Beyond these two, pieces grow longer rather than more numerous, which bounds the memory.
MOST_PIECES = 2**12  # for a query, unless more are needed to fill the device
MOST_COLUMN_CELLS = 2**21  # stored at once


def series_pieces(job: Job, stretches: np.ndarray) -> np.ndarray:
    """The pieces that each of the job's queries scans. `stretches` has a row (first, stop) for each run of points."""
    n, m = job.x.longest, job.y.longest
    count = min(-(-m // max(PIECE_LENGTHS * n, LEAST_PIECE)), MOST_PIECES, max(1, MOST_COLUMN_CELLS // n))
    fill = -(-job.engine.scans_to_fill(job.table_spec) // len(job.x))
    count = max(1, min(-(-count // fill) * fill, m // (GUESS_LENGTHS * n)))
    borders = np.sort(np.concatenate([np.arange(count) * m // count, stretches.ravel()]))
    is_piece = (np.searchsorted(stretches.ravel(), borders[:-1], "right") % 2 == 1) & (borders[:-1] < borders[1:])
    pieces = np.zeros(is_piece.sum(), PIECE)
    pieces["first"], pieces["stop"], pieces["column"] = borders[:-1][is_piece], borders[1:][is_piece], NO_COLUMN
    return pieces


def queries_at_once(job: Job, pieces: int) -> int:
    """As many as fill the engine, or as their columns leave room for."""
    room = MOST_COLUMN_CELLS // (pieces * (job.x.longest + PIECE.itemsize // job.dtype.itemsize))
    return max(-(-job.engine.scans_to_fill(job.table_spec) // pieces), room)


def follows(pieces: np.ndarray) -> np.ndarray:
    """Whether each piece goes on where the one before it in the array stops."""
    found = np.zeros(len(pieces), bool)
    found[1:] = (pieces["first"][1:] == pieces["stop"][:-1]) & (pieces["query"][1:] == pieces["query"][:-1])
    return found


class Scanner:
    """Scans pieces of one series for some queries. Use it inside the engine's `running`.

    No step lowers a cell, so one that is beyond the radius cannot lead to a match, and a wrong guess at it
    does no harm. With `best_only`, the same holds for a cell above its query's best end so far.
    """

    def __init__(self, job: Job, queries: Collection, series: Collection, radius: float, *, best_only: bool) -> None:
        self.radius, self._best_only, self._best = radius, best_only, np.full(len(queries), np.inf)
        self.job, self.queries, self.series = job, job.load(queries), series
        self.lengths, self._starts = queries.lengths.astype(np.int32), queries.offsets[:-1]
        self._budget = job.engine.budget(job.spec)
        self._columns = np.full((1, queries.longest), np.inf, job.dtype)
        self._whole = job.load(series).values if series.values.size <= self._budget.most_values else None

    def first_pass(self, of_series: np.ndarray, advance: Callable[[float], None]) -> np.ndarray:
        """Scans these pieces for every query. `advance` is told of the points that are done."""
        pieces = np.tile(of_series, len(self.lengths))
        pieces["query"] = np.arange(len(pieces)) // len(of_series)
        if (followers := follows(pieces)).any():
            before = pieces[np.flatnonzero(followers) - 1]
            reach = GUESS_LENGTHS * self.lengths[before["query"]]
            before["first"] = np.maximum(before["first"], before["stop"] - reach)
            self._columns = np.concatenate([self.scan(before).columns, self._columns])
            pieces["column"][followers] = np.arange(len(before))
        self.settle(pieces, np.arange(len(pieces)), advance)
        return pieces

    def settle(self, pieces: np.ndarray, stale: np.ndarray, advance: Callable[[float], None] | None = None) -> None:
        """Scans the pieces at some positions, and then each piece whose left column that has changed."""
        is_follower = follows(pieces)
        has_next, stretches = np.append(is_follower[1:], False), (~is_follower).cumsum()
        spare_scans, waiting = SCANS_ON_GUESSES * len(pieces), stale[:0]
        while len(stale):
            if (spare_scans := spare_scans - len(stale)) < 0:
                is_due = self._earliest(stretches[stale])
                stale, waiting = stale[is_due], stale[~is_due]
            found = self.scan(pieces[stale], advance=advance)
            pieces["least"][stale], pieces["end"][stale] = found.least, pieces["first"][stale] + found.ends
            if self._best_only:
                np.minimum.at(self._best, pieces["query"][stale], pieces["least"][stale])
            leaving, stale = found.columns[has_next[stale]], stale[has_next[stale]] + 1
            stored = pieces["column"][stale]
            matters, lesser = self._columns[stored] != leaving, np.minimum(self._columns[stored], leaving)
            matters &= lesser <= self._best[pieces["query"][stale], None]
            if self.radius < math.inf:
                matters &= self.distances(lesser).astype(np.float64) <= self.radius
            self._columns[stored] = leaving
            stale, advance = np.union1d(stale[matters.any(axis=1)], waiting), None

    def _earliest(self, stretches: np.ndarray) -> np.ndarray:
        """Marks the first few pieces of each stretch, as many as fill the engine. The first is then right for good."""
        places = np.arange(len(stretches)) - np.searchsorted(stretches, stretches)
        return places * np.count_nonzero(places == 0) < self.job.engine.scans_to_fill(self.job.table_spec)

    def distances(self, cells: np.ndarray) -> np.ndarray:
        """After the rule's final step."""
        rule, parameters, _ = self.job.table_spec
        return on_arrays.evaluate(rule.finish, np, parameters, value=cells.astype(parameters.dtype))

    def starts(self, pieces: np.ndarray, floors: np.ndarray) -> np.ndarray:
        """Where each piece's best path starts, which is not before its floor."""
        spans, starts, sought = pieces.copy(), np.empty(len(pieces), np.int64), np.arange(len(pieces))
        spans["stop"], spans["column"] = pieces["end"] + 1, NO_COLUMN
        reach = GUESS_LENGTHS * self.lengths[pieces["query"]].astype(np.int64)
        while len(sought):
            spans["first"], reach = np.maximum(floors, spans["stop"] - reach), 2 * reach
            found, first = self.scan(spans[sought], finds_starts=True), spans["first"][sought]
            starts[sought] = first + found.starts
            sought = sought[(found.least != pieces["least"][sought]) & (first > floors[sought])]
        return starts

    def scan(
        self, pieces: np.ndarray, *, finds_starts: bool = False, advance: Callable[[float], None] | None = None
    ) -> Scanned:
        """`Engine.scan`, with its results on the host."""
        results = {}

        def work(tile: slice) -> None:
            results[tile.start] = self._scan_tile(pieces[tile], finds_starts)
            if advance:
                advance(int((pieces["stop"][tile] - pieces["first"][tile]).sum()))

        self.each(work, pieces)
        if len(results) == 1:
            return results[0]
        return Scanned(*map(np.concatenate, zip(*(results[first] for first in sorted(results)), strict=True)))

    def _scan_tile(self, pieces: np.ndarray, finds_starts: bool) -> Scanned:
        """Pieces too long to load at once go a part at a time, except that a start must be sought in one scan."""
        engine, lengths = self.job.engine, pieces["stop"] - pieces["first"]
        count = 1 if finds_starts else -(-int(lengths.sum()) * self.series.channels // self._budget.most_values)
        part, columns = pieces.copy(), self._columns[pieces["column"]]
        least, ends = np.full(len(pieces), np.inf, columns.dtype), np.zeros(len(pieces), np.int64)
        for number in range(count):
            skipped = lengths * number // count
            part["first"], part["stop"] = pieces["first"] + skipped, pieces["first"] + lengths * (number + 1) // count
            arguments = self.job.table_spec, *self.batches(part), engine.xp.asarray(columns)
            lower, at, starts, columns = map(to_host, engine.scan(*arguments, finds_starts=finds_starts))
            least, ends = np.minimum(least, lower), np.where(lower < least, skipped + at, ends)
            if engine.stopping:
                break
        return Scanned(least, ends, starts, columns)

    def each(self, work: Callable[[slice], None], pieces: np.ndarray) -> None:
        """Cuts the pieces into tiles, and does the work for each on the engine's workers."""
        engine, budget, longest = self.job.engine, self._budget, int((pieces["stop"] - pieces["first"]).max())
        piece_work = work_of(self.job.spec, self.queries.longest, longest, paired=True)
        is_shared = engine.workers > 1 and len(pieces) * piece_work > 2 * budget.least_work
        if not is_shared and len(pieces) * piece_work < budget.most_work and self._whole is not None:
            work(slice(0, len(pieces)))
            return
        busy = engine.scans_to_fill(self.job.table_spec) // engine.workers
        size = min(len(pieces) / engine.workers, budget.most_work / piece_work)
        engine.each(work, _slices(len(pieces), busy * math.ceil(size / busy)))

    def batches(self, pieces: np.ndarray) -> tuple[Batch, Batch]:
        """Each piece's query, and its points."""
        xp, queries = self.job.engine.xp, pieces["query"]
        starts, lengths, values = pieces["first"].copy(), pieces["stop"] - pieces["first"], self._whole
        if values is None:
            first, stop, ends = starts.min(), pieces["stop"].max(), lengths.cumsum()
            if stop - first <= ends[-1]:
                values, starts = self.series.values[first:stop], starts - first
            else:
                parts = [self.series.values[piece] for piece in map(slice, starts.tolist(), pieces["stop"].tolist())]
                values, starts = module_of(parts[0]).concatenate(parts), ends - lengths
            values = self.job.load(Collection.of_array(self.series.name, values[None], single=True)).values
        x = self.queries._replace(starts=xp.asarray(self._starts[queries]), lengths=xp.asarray(self.lengths[queries]))
        y = Batch(values, xp.asarray(starts), xp.asarray(lengths, np.int32), int(lengths.min()), int(lengths.max()))
        return x, y


def _slices(count: int, size: int) -> Iterator[slice]:
    return (slice(first, first + size) for first in range(0, count, size))
