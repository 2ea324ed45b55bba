"""What engines compile for a measure that fills no table."""

from collections.abc import Callable
from typing import NamedTuple


class Routine(NamedTuple):
    """Code that computes a pair's distance directly. It has either `of_pair` or `on_pairs`."""

    settings: tuple[float, ...]
    features: int  # in each point that it reads
    operations: int  # its time, in a rule's operations for each cell that the job's window would give a table
    symmetric: bool = False  # exchanging the two series gives the same bits
    # A plain Python function of one pair, which every engine compiles. measures/routines.py gives its arguments.
    of_pair: Callable[..., float] | None = None
    # Or a kernel for the CPU alone, of (xs, ys, settings, columns, out, stop). xs and ys are (values, starts, lengths),
    # `out` is flat, and `columns` is 0 for matched pairs.
    on_pairs: Callable[..., None] | None = None

    @property
    def x_features(self) -> int:
        return self.features

    @property
    def y_features(self) -> int:
        return self.features

    @property
    def cpu_only(self) -> bool:
        return self.of_pair is None
