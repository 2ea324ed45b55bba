"""The steps by which a path may enter a cell of the table."""

from collections.abc import Sequence
from typing import NamedTuple

from gpudist.rules.expressions import Expression

Offset = tuple[int, int]  # the rows and the columns by which a step advances

DIAG, UP, LEFT = (1, 1), (1, 0), (0, 1)
NEIGHBOURS = {"diag": DIAG, "up": UP, "left": LEFT}  # by the input that holds the cell which the step comes from

GAP = -1  # stands in a path for the partner of a point that is skipped
START = -1  # recorded in place of a step's number where a path starts


class Step(NamedTuple):
    offset: Offset
    # What the step offers to the cell's minimum: the cell that it comes from in DTW, or that plus the step's price.
    # It is None where the cell is no such minimum, and then the table has no path.
    offer: Expression | None = None
    through: tuple[Offset, ...] = ()  # the cells visited on the way, as offsets back from its end, nearest first


class Source(NamedTuple):
    """An earlier cell that a rule reads."""

    layer: int  # 0 is the table itself
    offset: Offset


class Slack(NamedTuple):
    """How many points of either series may go unmatched at one end of a path."""

    x: int
    y: int


CLOSED = Slack(0, 0)


class Ends(NamedTuple):
    """Where a path may start and end. The borders of such a table are infinite, D(-1, -1) too.

    A path starts in a cell (0, j) with j <= begin.y, or (i, 0) with i <= begin.x. There D is the lesser of `cell` and
    `first`. It ends likewise in the last row or column, and the result is `finish` of the least score among those.
    """

    first: Expression  # from x, y, p and total
    begin: Slack
    end: Slack
    score: Expression  # ranks an end in cell (i, j), from that cell as `value`, i + 1 as n, and j + 1 as m
    by_corners: bool  # running `cell` from D(-1, -1) = 0 to the last cell gives the same result


def steps_of(cell: Expression, offsets: Sequence[Offset]) -> tuple[Step, ...]:
    """The declared steps, each with the operand of the cell's minimum that depends on its neighbour alone."""
    instructions, sources = cell.instructions, list[frozenset[Offset]]()  # the steps that each instruction depends on
    for opcode, operands, _ in instructions:
        own = frozenset([NEIGHBOURS[opcode]] if opcode in NEIGHBOURS else [])
        sources.append(own.union(*(sources[operand] for operand in operands)))

    def offers(position: int) -> list[int]:
        opcode, operands, _ = instructions[position]
        is_choice = len(sources[position]) > 1 and opcode in ("min2", "min3")
        return [offer for operand in operands for offer in offers(operand)] if is_choice else [position]

    meeting = next((at for at, found in enumerate(sources) if len(found) == len(offsets)), len(instructions) - 1)
    places = offers(meeting)
    if sorted(sorted(sources[at]) for at in places) != sorted([offset] for offset in offsets):
        return tuple(map(Step, offsets))
    place_of = {offset: at for at in places for offset in sources[at]}
    return tuple(Step(offset, Expression(instructions[: place_of[offset] + 1])) for offset in offsets)
