"""Which kernel computes a tile."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from gpudist.engines.cuda import band, edits, lockstep, wavefront
from gpudist.engines.cuda.costs import Plan, Side, Tile, ceil_div

# Each family offers plans for the tiles that it can compute. The wavefront offers some for every tile.
FAMILIES = (lockstep.plans, edits.plans, band.plans, wavefront.plans)


def plans(tile: Tile) -> Iterator[Plan]:
    for family in FAMILIES:
        yield from family(tile)


def choose(tile: Tile) -> tuple[Plan, bool]:
    """The plan with the least estimated time, and whether it exchanges x and y."""
    # Ranking the plans takes a millisecond or two, so tiles of nearly the same size share the answer.
    plan, swapped = _cheapest(tile._replace(x=_rounded(tile.x), y=_rounded(tile.y)))
    return replace(plan, tile=tile.swapped() if swapped else tile), swapped


def _rounded(side: Side) -> Side:
    """With its size rounded up to three significant bits."""
    unit = 1 << max(0, side.size.bit_length() - 3)
    return side._replace(size=ceil_div(side.size, unit) * unit)


@lru_cache(maxsize=1024)
def _cheapest(tile: Tile) -> tuple[Plan, bool]:
    candidates = [(plan, False) for plan in plans(tile)]
    if tile.rule.symmetric and tile.x != tile.y:
        candidates += [(plan, True) for plan in plans(tile.swapped())]
    return min(candidates, key=lambda candidate: candidate[0].cycles())
