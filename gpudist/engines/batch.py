"""One side of a tile."""

from typing import NamedTuple

import numpy as np

from gpudist.core.arrays import Array, frozen, to_host


class Batch(NamedTuple):
    """Series in an engine's memory. All three arrays are C-contiguous; series may overlap or repeat in `values`."""

    values: Array  # (points, features), in the working dtype
    starts: Array  # int64: each series' first point
    lengths: Array  # int32
    shortest: int  # bounds on `lengths`, known without asking the device
    longest: int

    @classmethod
    def of(cls, series: list[Array]) -> "Batch":
        """A batch on the host that holds copies of these series. It launches no kernel to fetch them from a GPU."""
        lengths = np.array([len(points) for points in series], np.int32)
        values, starts = np.concatenate(list(map(to_host, series))), lengths.cumsum(dtype=np.int64) - lengths
        return cls(values, starts, lengths, int(lengths.min()), int(lengths.max()))

    @property
    def size(self) -> int:
        return len(self.starts)

    @property
    def typical_length(self) -> int:
        """For estimates of time."""
        return (self.shortest + self.longest) // 2

    @property
    def ragged(self) -> bool:
        return self.shortest < self.longest

    def take(self, selection: Array | slice) -> "Batch":
        """The series at an array of indices in the engine's memory, or in a slice of step 1."""
        return self._replace(starts=self.starts[selection], lengths=self.lengths[selection])

    def tight(self) -> "Batch":
        """The batch with exact `shortest` and `longest`. On a GPU, this waits for the card."""
        lengths = to_host(self.lengths)
        return self._replace(shortest=int(lengths.min()), longest=int(lengths.max()))

    def on_host(self) -> "Batch":
        return self._replace(values=to_host(self.values), starts=to_host(self.starts), lengths=to_host(self.lengths))

    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A batch on the host, as the CPU kernels take it."""
        return frozen(self.values), self.starts, self.lengths

    def series(self) -> list[Array]:
        """A view of each series."""
        places = zip(to_host(self.starts).tolist(), to_host(self.lengths).tolist(), strict=True)
        return [self.values[start : start + length] for start, length in places]
