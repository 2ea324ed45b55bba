"""The pairs of a tile that may still be of use to a search."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpudist.core.arrays import Array, to_host
from gpudist.engines.base import Engine
from gpudist.engines.searching import Cutoffs, Goal, Pairs, Scores

_COLUMNS_PER_SPARE_LEADER = 64  # so that they take a small share of the time for brute force


class Places(NamedTuple):
    """What a goal knows the rows or the columns of a tile by."""

    span: slice  # as queries; for the columns, it is read only in a mirrored tile
    indices: np.ndarray  # as candidates: int64, on the host


class Shortlist:
    """A pair leaves it by being offered to the goal, or when a bound is strictly beyond its cutoff."""

    def __init__(
        self, engine: Engine, goal: Goal, rows: Places, columns: Places, excluded: np.ndarray | None, mirrored: bool
    ) -> None:
        """`Cascade.visit` explains the last two."""
        self._xp, self._kernels, self._goal = engine.xp, engine.search_kernels(), goal
        self._engine, self.rows, self.columns, self._mirrored = engine, rows, columns, mirrored
        upload, k, width = engine.xp.asarray, goal.k, len(columns.indices)
        self._excluded = None if excluded is None else upload(excluded.clip(0, width).astype(np.int32))
        self._row_indices, self._column_indices = upload(rows.indices) if mirrored else None, upload(columns.indices)
        self.tile_pairs = len(rows.indices) * width
        # The k lowest bounds alone include poor guesses, and the poorest would set the cutoff.
        self.leaders = min(width, k + min(max(k, 2), width // _COLUMNS_PER_SPARE_LEADER)) if k else 0
        self.pairs: Pairs | None = None  # all, before the first bound
        self._whole: Array | None = None  # the last bounds, as long as they have been those of the whole tile
        self._offered = 0

    @property
    def size(self) -> int:
        return self.pairs.size if self.pairs else self.tile_pairs

    @property
    def takes_whole_tile(self) -> bool:
        """Whether `masked` can still tell which pairs have been offered."""
        return self._whole is not None or not self.pairs

    @property
    def cutoffs(self) -> Cutoffs:
        cutoffs = self._goal.cutoffs
        return Cutoffs(cutoffs[self.rows.span], cutoffs[self.columns.span] if self._mirrored else None)

    @property
    def pruned_share(self) -> float:
        return max(0, 1 - self._offered / self.tile_pairs)

    def trial(self, rows: np.ndarray) -> "Shortlist":
        """Of some of the rows, for a goal of its own, so that nothing found counts."""
        goal = self._kernels.nearest(len(rows), self._goal.k, self._goal.cutoffs.dtype)
        excluded = None if self._excluded is None else to_host(self._excluded)[rows]
        return Shortlist(self._engine, goal, Places(slice(0, len(rows)), rows), self.columns, excluded, False)

    def masked(self, tile: Array) -> Scores:
        """The scores of the whole tile, with NaN for the pairs that are excluded or have been offered."""
        if self._whole is not None:
            self._xp.copyto(tile, tile.dtype.type(np.nan), where=self._xp.isnan(self._whole))
        elif self._excluded is not None:
            self._kernels.exclude(tile, self._excluded)
        return Scores(tile)

    def guess(self, tile: Array, distances_of: Callable[[Pairs], Scores]) -> None:
        """Offers the pairs with the lowest scores, which are no bounds."""
        self._offer_leaders(self.masked(tile), self._xp.full(len(tile), np.inf, tile.dtype), distances_of)
        self._whole = tile

    def prune(self, bounds: Scores, distances_of: Callable[[Pairs], Scores] | None) -> Scores:
        """Gives the bounds of the pairs that remain. With `distances_of`, the lowest go first, to lower the cutoffs."""
        if self.leaders and distances_of:
            self._offer_leaders(bounds, self.cutoffs.rows, distances_of)
        survivors = self._kernels.survivors(bounds, self.cutoffs)
        self.pairs, self._whole = survivors.pairs, None if bounds.pairs else bounds.values
        return survivors

    def offer(self, distances: Scores) -> None:
        self._goal.offer(self.rows.span, self._column_indices, distances)
        if self._mirrored:
            self._goal.offer(self.columns.span, self._row_indices, distances, by_column=True)
        self._offered += distances.values.size

    def _offer_leaders(self, scores: Scores, cutoffs: Array, distances_of: Callable[[Pairs], Scores]) -> None:
        if (leaders := self._kernels.leaders(scores, cutoffs, self.leaders)).size:
            self.offer(distances_of(leaders))
