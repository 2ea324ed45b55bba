"""Which kernel computes a tile."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from gpudist.core import spans
from gpudist.engines.cuda import band, edits, lockstep, long_pair, wavefront
from gpudist.engines.cuda.costs import BatchShape, Plan, TileShape, ceil_div

# Each family offers plans for the tiles that it can compute. The wavefront offers some for every band.
FAMILIES = (lockstep.plans, edits.plans, band.plans, wavefront.plans, long_pair.plans)
LENGTH_BITS = 4  # as fine as the strips that ragged tiles choose from


def plans(tile: TileShape) -> Iterator[Plan]:
    families = FAMILIES if tile.rule.joins_corners else (wavefront.plans,)  # no other has open ends
    for family in (long_pair.plans,) if tile.window.kind == spans.ITAKURA else families:
        yield from family(tile)


class Choice(NamedTuple):
    plan: Plan
    swapped: bool  # the plan computes y against x
    is_slow: bool  # the tile takes longer than a launch may, so its progress is worth reporting


def choose(tile: TileShape) -> Choice:
    """The quickest plan whose launches are short enough."""
    # Ranking the plans takes about a millisecond, so similar tiles share the answer. A pruned search makes lists of
    # pairs of every size, and those are rounded the most.
    size_bits = 1 if tile.paired else 3
    found = _cheapest(tile._replace(x=_rounded(tile.x, size_bits), y=_rounded(tile.y, size_bits)))
    return found._replace(plan=replace(found.plan, tile=tile.swapped() if found.swapped else tile))


def _rounded(side: BatchShape, size_bits: int) -> BatchShape:
    """The side with its size rounded up to `size_bits` significant bits, and ragged lengths rounded outwards."""
    if side.ragged:
        side = BatchShape(side.size, -_round_up(-side.shortest, LENGTH_BITS), _round_up(side.longest, LENGTH_BITS))
    return side._replace(size=_round_up(side.size, size_bits))


def _round_up(number: int, bits: int) -> int:
    unit = 1 << max(0, number.bit_length() - bits)
    return ceil_div(number, unit) * unit


@lru_cache(maxsize=1024)
def _cheapest(tile: TileShape) -> Choice:
    candidates = [(plan, False) for plan in plans(tile)]
    if tile.rule.symmetric and tile.x != tile.y:
        candidates += [(plan, True) for plan in plans(tile.swapped())]
    plan, swapped = min(candidates, key=lambda candidate: rank(candidate[0]))
    return Choice(plan, swapped, plan.cycles() > tile.most_cycles)


def rank(plan: Plan) -> tuple[float, float]:
    """Lower is better. Where every plan's launches are too long, the one with the shortest wins."""
    return max(plan.launch_cycles(), plan.tile.most_cycles), plan.cycles()
