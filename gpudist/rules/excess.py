"""How far values lie outside envelopes. Bounds trace these into rules, and a CPU kernel runs them on numbers."""

from gpudist.rules.terms import Term, maximum, minimum


def outside(value: Term, low: Term, high: Term) -> Term:
    return value - minimum(maximum(value, low), high)


def improved_excesses(x: tuple[Term, ...], y: tuple[Term, ...]) -> tuple[Term, Term]:
    """LB_Improved's two terms at one position: how far y lies outside x's envelope, and x outside the second envelope.

    Each side is (value, low, high). x also has the upper envelope of its `low`, and the lower envelope of its `high`.
    """
    (a, x_low, x_high, highest_low, lowest_high), (b, y_low, y_high) = x, y
    # Lemire's second envelope is that of y clipped to x's. Where x is outside it, its sides are these.
    return outside(b, x_low, x_high), outside(a, minimum(y_low, lowest_high), maximum(y_high, highest_low))
