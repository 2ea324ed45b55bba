"""What a measure of your own is written in; see `gpudist.define`.

Beside these, values take + - * / and abs, and <= or >= inside `select`. Nothing may branch on them.
"""

from gpudist.measures.costs import summed_differences as absolute
from gpudist.measures.costs import summed_squares as squared
from gpudist.measures.terms import Point, Term, maximum, minimum, select, sqrt, square

__all__ = ["Point", "Term", "absolute", "euclidean", "maximum", "minimum", "select", "sqrt", "square", "squared"]


def euclidean(x: Point, y: Point) -> Term:
    """The straight-line distance between two points."""
    return absolute(x, y) if len(x) == 1 else sqrt(squared(x, y))
