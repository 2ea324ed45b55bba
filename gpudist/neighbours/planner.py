"""Picks a tile's stages from what they are seen to prune."""

import math

from gpudist.neighbours.stages import ENVELOPE, IMPROVED, SCREEN, Stage

# The share of all pairs that a stage is expected to keep, until it has been seen.
_USUALLY_KEPT = {ENVELOPE: 0.3, IMPROVED: 0.1, SCREEN: 0.005}
_KEPT_PER_POINT_OF_RUN = 0.03
_LEAST_GAIN = 0.85  # as a share of the time without bounds; a smaller gain is within the estimates' error
_LONGEST_PAUSE = 16  # tiles between two samples


class Planner:
    """Learns from each tile of a search. Threads may share it: a lost update costs only time."""

    def __init__(self) -> None:
        self._kept: dict[int, float] = {}
        self._tiles = self._next_sample = 0

    def starts_tile(self) -> bool:
        """Says whether it is time to try every stage on a sample. That is ever rarer, as the cutoffs settle."""
        self._tiles += 1
        return self._tiles > self._next_sample

    def saw_sample(self) -> None:
        self._next_sample = self._tiles + min(self._tiles, _LONGEST_PAUSE)

    def observe(self, stage: Stage, kept: float, weight: float = 0.5) -> None:
        """Takes note of the share of a tile's pairs that a stage has kept."""
        self._kept[stage.kind] = weight * kept + (1 - weight) * self._kept.get(stage.kind, kept)

    def doubt(self, stage: Stage) -> None:
        """Unless it has been seen, the stage is taken to keep everything."""
        self._kept.setdefault(stage.kind, 1)

    def plan(self, bounds: list[Stage], exact: Stage, pairs: int, alive: float, leaders: int) -> list[Stage]:
        """The quickest choice of bounds for a tile of so many pairs, of which the share `alive` is left.

        Each bound has so many `leaders` computed. A bound is taken to rule out all that looser ones do.
        """
        # The quickest way to end with each bound, or with none: its time, the share that is left, and its bounds.
        ways: list[tuple[float, float, list[Stage]]] = [(0, alive, [])]

        def quickest_through(stage: Stage) -> tuple[float, float, list[Stage]]:
            times = [time + pairs * min(stage.dense, stage.listed * share) for time, share, _ in ways]
            times = times[:1] if stage.listed == math.inf else times
            return min(times) + stage.fixed, *ways[times.index(min(times))][1:]

        for stage in bounds:
            usual = _USUALLY_KEPT.get(stage.kind, _KEPT_PER_POINT_OF_RUN * stage.kind)
            so_far, share, chosen = quickest_through(stage)
            ways.append(
                (so_far + leaders * exact.listed, min(share, self._kept.get(stage.kind, usual)), [*chosen, stage])
            )
        time, _, chosen = quickest_through(exact)
        without = exact.fixed + pairs * min(exact.dense, exact.listed * alive)
        return chosen if time < _LEAST_GAIN * without else []
