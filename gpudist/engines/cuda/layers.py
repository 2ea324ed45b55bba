"""Step patterns with longer moves, in the form that wavefront.cu takes: layers that read only the three neighbours."""

from dataclasses import replace
from functools import lru_cache

from gpudist.rules.expressions import Expression, Instruction
from gpudist.rules.rule import Rule
from gpudist.rules.steps import DIAG, LEFT, UP, Source

MOST_LAYERS = 6  # each takes a register for every column, and with more, a lane has too few columns


@lru_cache(maxsize=256)
def by_neighbours(rule: Rule) -> Rule:
    """The same rule, with added layers that copy a distant cell's value along, one neighbour at a time.

    The cells in between lie on diagonals between those of the two ends. So they are inside any band that both ends are
    in, though not inside every Itakura window.
    """
    if not rule.sources:
        return rule
    sources, layers, carriers = list(rule.sources), list(rule.layers), dict[Source, int]()
    for position, (layer, (down, across)) in enumerate(rule.sources):
        both = min(down, across)
        *hops, last = [DIAG] * both + [UP] * (down - both) + [LEFT] * (across - both)
        for hop in hops:
            if (source := Source(layer, hop)) not in carriers:
                layers.append(Expression((Instruction("earlier", (), len(sources)),)))
                sources.append(source)
                carriers[source] = len(layers)
            layer = carriers[source]
        sources[position] = Source(layer, last)
    return replace(rule, layers=tuple(layers), sources=tuple(sources))


def are_too_many(rule: Rule) -> bool:
    return len(by_neighbours(rule).layers) > MOST_LAYERS
