"""Which kernel computes a tile."""

from collections.abc import Iterator
from functools import lru_cache

from gpudist.engines.cuda import band, lockstep, wavefront
from gpudist.engines.cuda.costs import Plan, Tile

# Each family offers plans for the tiles that it can compute. The wavefront offers some for every tile.
FAMILIES = (lockstep.plans, band.plans, wavefront.plans)


def plans(tile: Tile) -> Iterator[Plan]:
    for family in FAMILIES:
        yield from family(tile)


@lru_cache(maxsize=1024)
def choose(tile: Tile) -> tuple[Plan, bool]:
    """The plan with the least estimated time, and whether it exchanges x and y."""
    candidates = [(plan, False) for plan in plans(tile)]
    if tile.rule.symmetric and tile.x != tile.y:
        candidates += [(plan, True) for plan in plans(tile.swapped())]
    return min(candidates, key=lambda candidate: candidate[0].cycles())
