"""How to differentiate a table's result, as plain data."""

from typing import NamedTuple

from gpudist.rules.expressions import Expression
from gpudist.rules.rule import Rule

CHUNK = 8


class GradientRule(NamedTuple):
    """The formulas of a pass down a table with the borders of DTW, and of a pass back up it.

    On the way down, a cell reads its pair of points only through `total`: the table's fold over all the features, or an
    entry of a matrix of costs where there is no fold. Each cell is held as two numbers, since one float32 has too few
    digits for the differences between large totals. The second, its *remainder*, is a small part to add to the first.
    Formulas read the remainders of diag, up and left as x[0], x[1] and x[2], and j - i as `lag`.

    On the way back, a cell's *visits* are the derivative of the result by that cell: under soft-DTW, the chance that a
    path visits it. It hands a share of them to each neighbour that it was computed from.
    """

    table: Rule  # its cell and fold
    # Five results: the cell, its remainder, and the shares of diag, up and left, which are 0 for an infinite neighbour.
    step: Expression
    # A long fold may restart from 0 every CHUNK features. This then adds each such sum, as `up`, to `total` and to its
    # remainder, as `diag`, and has those two results. `step` reads that remainder as x[3].
    carry: Expression | None
    distance: Expression  # from the last cell as `diag`, and its remainder as `total`
    seed: Expression  # the last cell's visits, from that cell as `diag`
    visits: Expression  # from what the three later cells hand back, as diag, up and left
    weight: Expression  # the derivative of the result by `total`, up to a factor that suits `pull`; visits are `diag`
    # Adds one cell's part to `total`, a sum for the feature x[0] or y[0], with the cell's weight as `diag`. That sum
    # is the gradient in x, or minus the gradient in y. Every engine adds a row's or a column's cells last to first.
    pull: Expression

    @property
    def reads_costs(self) -> bool:
        return self.table.fold is None
