"""What reading through shared memory costs: see stage.cuh."""

from typing import NamedTuple

from gpudist.engines.card import WARP
from gpudist.engines.cuda.costs import LINE_BYTES, TileShape


class Traffic(NamedTuple):
    instructions: float
    lines: float


def staging(tile: TileShape, values: int) -> Traffic:
    """The cost of one load, which brings each lane `values` values."""
    team = max(8, 1 << (values - 1).bit_length())
    # A lane's values may straddle two cache lines. Reading a request and storing a value each take a line's time.
    return Traffic(6 * team + 8, WARP * (1 + values * tile.itemsize / LINE_BYTES) + 2 * team + 4)
