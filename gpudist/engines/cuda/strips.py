"""How long_pair.cu cuts a table into strips of columns, and the rows in which each strip meets the window."""

import numpy as np

from gpudist.core.window import Window
from gpudist.engines.cpu.kernels.windows import spans_of

_FAR_ABOVE = -(2**30)


class Strips:
    """The strips of one n by m table. The kernel goes down a strip in steps of `step` rows."""

    def __init__(self, window: Window, n: int, m: int, width: int, step: int) -> None:
        self.n, self.m, self.width, self.step = n, m, width, step
        self.origin = -1 - (-1 - n) % step  # the first row of the step that holds the top border
        self.lo, self.hi, (self.border,) = spans_of(window, np.array([[n, m]]))
        lefts = np.arange(0, m, width, dtype=np.int32)
        rights = np.minimum(lefts + width, m) - 1
        # A strip starts where the window reaches the column before it, which its first diagonal move comes from.
        self.first_rows = self._step_start(np.where(lefts <= self.border, -1, self.hi.searchsorted(lefts - 1)))
        self.end_rows = self._step_start(self.lo.searchsorted(rights, "right") + step - 1)
        # Cells above the table are infinite anyway, so a strip whose top border is in the window needs no mask there.
        self._first_whole_rows = np.where(rights < self.border, _FAR_ABOVE, self.hi.searchsorted(rights))
        self._end_whole_rows = self.lo.searchsorted(lefts)

    def __len__(self) -> int:
        return len(self.first_rows)

    def _step_start(self, row: np.ndarray) -> np.ndarray:
        """Steps are laid out so that one ends with the last row."""
        return row - (row - self.n) % self.step

    def meeting(self, top: int, bottom: int) -> tuple[int, int]:
        """The first strip that has any of these rows, which count from the origin, and the one after the last."""
        first = self.end_rows.searchsorted(self.origin + top, "right")
        return int(first), int(self.first_rows.searchsorted(self.origin + bottom))

    def records(self, kept_at: np.ndarray | int = -1) -> np.ndarray:
        """The kernel's record of each strip."""
        fields = self.first_rows, self.end_rows, self._first_whole_rows, self._end_whole_rows, kept_at
        return np.stack(np.broadcast_arrays(*fields), axis=1, dtype=np.int64)
