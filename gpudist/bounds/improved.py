"""Lemire's LB_Improved, as one pass along two series of one length."""

from collections.abc import Callable

from gpudist.bounds.envelope import reach
from gpudist.core.window import Window
from gpudist.engines.base import Batch, Engine
from gpudist.rules.excess import improved_excesses
from gpudist.rules.terms import Point, Term

X_FEATURES, Y_FEATURES = 5, 3  # for each channel


def improved_sides(engine: Engine, window: Window, width: int, x: Batch, y: Batch) -> tuple[Batch, Batch]:
    """What `improved_terms` reads, from the first `width` features."""
    kernels, spans = engine.search_kernels(), reach(window, *[x.longest] * 4)
    x, y = (kernels.ranges(side, width, spans, with_points=True) for side in (x, y))
    # The least and the greatest of each of those three features. Only two of the six are of use.
    extremes = kernels.ranges(x, 3 * width, spans).values
    highest_low, lowest_high = extremes[:, 4 * width : 5 * width], extremes[:, 2 * width : 3 * width]
    return x._replace(values=engine.xp.concatenate([x.values, highest_low, lowest_high], axis=1)), y


def improved_terms(cost: Callable[[Term], Term], x: Point, y: Point, so_far: Term) -> Term:
    """Adds what one position contributes. `cost` is that of a difference in one channel."""
    width = len(y) // Y_FEATURES
    for k in range(width):
        first, second = improved_excesses(tuple(x)[k::width], tuple(y)[k::width])
        so_far = so_far + cost(first) + cost(second)
    return so_far
