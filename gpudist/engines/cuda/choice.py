"""Which kernel computes a tile."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from gpudist.engines.cuda import band, edits, lockstep, wavefront
from gpudist.engines.cuda.costs import Plan, Side, Tile, ceil_div

# Each family offers plans for the tiles that it can compute. The wavefront offers some for every tile.
FAMILIES = (lockstep.plans, edits.plans, band.plans, wavefront.plans)
LENGTH_BITS = 4  # as fine as the strips that ragged tiles choose from


def plans(tile: Tile) -> Iterator[Plan]:
    for family in FAMILIES:
        yield from family(tile)


def choose(tile: Tile) -> tuple[Plan, bool]:
    """The plan with the least estimated time, and whether it exchanges x and y."""
    # Ranking the plans takes about a millisecond, so similar tiles share the answer. A pruned search makes lists of
    # pairs of every size, and those are rounded the most.
    size_bits = 1 if tile.paired else 3
    plan, swapped = _cheapest(tile._replace(x=_rounded(tile.x, size_bits), y=_rounded(tile.y, size_bits)))
    return replace(plan, tile=tile.swapped() if swapped else tile), swapped


def _rounded(side: Side, size_bits: int) -> Side:
    """With its size rounded up to so many significant bits, and ragged lengths rounded outwards."""
    if side.ragged:
        side = Side(side.size, -_round_up(-side.shortest, LENGTH_BITS), _round_up(side.longest, LENGTH_BITS))
    return side._replace(size=_round_up(side.size, size_bits))


def _round_up(number: int, bits: int) -> int:
    unit = 1 << max(0, number.bit_length() - bits)
    return ceil_div(number, unit) * unit


@lru_cache(maxsize=1024)
def _cheapest(tile: Tile) -> tuple[Plan, bool]:
    candidates = [(plan, False) for plan in plans(tile)]
    if tile.rule.symmetric and tile.x != tile.y:
        candidates += [(plan, True) for plan in plans(tile.swapped())]
    return min(candidates, key=lambda candidate: candidate[0].cycles())
