"""How to fill a table, as plain data: what every engine compiles."""

from dataclasses import dataclass
from functools import cached_property

from gpudist.rules.expressions import TOTALS, Expression
from gpudist.rules.steps import CLOSED, DIAG, LEFT, NEIGHBOURS, Ends, Source, Step


@dataclass(frozen=True)
class Rule:
    """How to fill the table D of a pair, whose row i belongs to point x[i] and column j to point y[j].

    Every cell outside the window is infinite. Without `ends`, D(-1, -1) is 0 and the result is finish(D(n - 1, m - 1)).
    A point is a short vector of features. The numbers among the options are read from `p` at run time.
    `lag` is a value that depends only on |i - j| and max(n, m), such as WDTW's weight. Kernels read it from the last
    feature of point |i - j| of the longer series, or of y if the lengths are equal.
    """

    cell: Expression  # D(i, j) from x, y, p, diag, up, left, total and lag
    steps: tuple[Step, ...]  # by which a path may enter a cell
    diagonal: Expression  # `cell` with up and left infinite: all that a band of 0 needs
    top_border: Expression  # D(-1, j) from y, p and left
    left_border: Expression  # D(i, -1) from x, p and up
    finish: Expression  # the result from value, n, m and p
    x_features: int
    y_features: int
    # Where a point has too many channels to unroll, a loop sums them: `total` starts at 0, and for each feature k below
    # `folded` it becomes fold(total, x[k], y[k]). Otherwise fold is None and no cell reads `total`.
    # Where the cell also reads `second_total`, the two totals each take one half of those features.
    fold: Expression | None = None
    folded: int = 0
    # False: both borders are infinite. True: they are what `cell` gives when the other two neighbours are infinite,
    # for any finite point on the other side, so a kernel may run `cell` across a border.
    leading_gaps: bool = False
    nonnegative: bool = False  # no operand of a minimum is negative, so their bits may be compared as integers
    symmetric: bool = False  # exchanging the two series gives the same bits
    # For one-channel edit distances, which have bit-parallel forms: "lcss" or "edr". Points match when
    # fabs(x[0] - y[0]) <= p[0]. The last cell is n minus the common length for "lcss", and the edits for "edr".
    edits: str | None = None
    # Where checks for NaN have been added to a user's formulas, this is the rule without them.
    as_written: "Rule | None" = None
    # Only a step pattern has the next three. Among its steps, the one listed first wins a tie.
    ends: Ends | None = None
    layers: tuple[Expression, ...] = ()  # the cells of further tables, for paths in the middle of a step
    sources: tuple[Source, ...] = ()  # the cells other than diag, up and left that formulas read, as earlier[k]
    reads_costs: bool = False  # x is an (n, m) matrix, and a formula's x[0] is its entry for the cell. y is not read.

    cpu_only = False

    @property
    def warps(self) -> bool:
        """Whether a path can leave the diagonal."""
        return len(self.steps) > 1 or self.ends is not None

    @property
    def is_general(self) -> bool:
        """Whether a kernel must follow `ends`, and cannot simply sweep from D(-1, -1) = 0 to the last cell."""
        return self.ends is not None and not self.ends.by_corners

    @cached_property
    def has_usual_steps(self) -> bool:
        """Whether paths run through the three neighbours alone, with the diagonal winning ties."""
        offsets = [step.offset for step in self.steps]
        return self.ends is None or (not self.sources and offsets[0] == DIAG and len(set(offsets)) == len(offsets))

    @cached_property
    def joins_corners(self) -> bool:
        """Whether such paths also run from the first cell to the last. Of `ends`, a kernel then needs only `first`."""
        return self.has_usual_steps and (self.ends is None or self.ends.begin == self.ends.end == CLOSED)

    @cached_property
    def tie_goes_left(self) -> bool | None:
        """Which of left and up a path takes where only they tie. None is the one nearer the table's diagonal."""
        return None if self.ends is None else self.steps[1:2] != () and self.steps[1].offset == LEFT

    @cached_property
    def reads(self) -> tuple[Source, ...]:
        """All the earlier cells that the cell and the layers read."""
        formulas = self.cell, *self.layers
        named = [Source(0, at) for name, at in NEIGHBOURS.items() if any(formula.reads(name) for formula in formulas)]
        return *named, *self.sources

    @cached_property
    def rows_back(self) -> tuple[int, ...]:
        """For the table and then each further layer, how many earlier rows are read."""
        layers = range(1 + len(self.layers))
        return tuple(max(down for read, (down, _) in self.reads if read == layer) for layer in layers)

    @cached_property
    def offers(self) -> dict[str, Expression]:
        """The offers of diag, up and left, by name. It is empty if the cell is no minimum of three such offers."""
        by_offset = {step.offset: step.offer for step in self.steps}
        if self.ends and self.has_usual_steps:  # a step that a pattern lacks offers infinity, as its borders do
            by_offset = dict.fromkeys(NEIGHBOURS.values(), self.top_border) | by_offset
        offers = {name: offer for name, offset in NEIGHBOURS.items() if (offer := by_offset.get(offset))}
        return offers if len(offers) == len(NEIGHBOURS) else {}

    @cached_property
    def operations(self) -> int:
        """The arithmetic in one cell, for sizing tiles and choosing a device."""
        cell = self.cell.operations + len(self.layers)  # a layer shares the cell's cost
        return max(1, cell) + (self.fold.operations * self.folded if self.fold else 0)

    @cached_property
    def is_heavy(self) -> bool:
        """Whether a cell evaluates a long polynomial, and so takes as long as 10 of DTW's or more."""
        constants = sum(instruction.opcode == "constant" for instruction in self.cell.instructions)
        return constants > 20 or self.cell.reads("floor")

    @cached_property
    def folds(self) -> dict[str, range]:
        """The features that are summed into each total."""
        names = TOTALS[: 1 + self.cell.reads("second_total")] if self.fold else ()
        size = self.folded // max(1, len(names))
        return {name: range(place * size, (place + 1) * size) for place, name in enumerate(names)}

    @cached_property
    def lagged(self) -> bool:
        return self.cell.reads("lag")

    @cached_property
    def _hash(self) -> int:
        return hash((self.cell, self.finish, self.x_features, self.ends))

    def __hash__(self) -> int:
        # Every tile looks up its compiled code by rule, and hashing all the instructions again takes microseconds.
        return self._hash
