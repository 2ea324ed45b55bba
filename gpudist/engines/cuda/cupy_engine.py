"""What the engines that keep their arrays in CuPy share."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from gpudist.core.arrays import Array
from gpudist.engines.base import Task
from gpudist.engines.cuda import magnitudes
from gpudist.engines.cuda.downloads import Downloads, mark
from gpudist.engines.cuda.searching import DeviceSearchKernels
from gpudist.engines.gpu import GpuEngine, borrowed_pool_bytes
from gpudist.engines.probing import import_cupy, probe
from gpudist.engines.searching import SearchKernels

TILES_AHEAD = 2  # one running and one queued keep the card busy


class CupyEngine(GpuEngine):
    """It works on the caller's current CuPy stream. Several tiles may be consumed at once."""

    def __init__(self, ordinal: int | None = None) -> None:
        """Takes the current device when given no ordinal. Raises DeviceError if it cannot be used."""
        self.xp = import_cupy()
        super().__init__(probe(self.xp, ordinal))
        self._downloads: Downloads | None = None

    @property
    def _memory_errors(self) -> tuple[type[Exception], ...]:
        return (self.xp.cuda.memory.OutOfMemoryError,)

    def free_bytes(self) -> int:
        """What CuPy could still allocate on the card, counting what its pool holds in reserve."""
        with self.xp.cuda.Device(self.ordinal) as device:
            if in_reserve := borrowed_pool_bytes.get():
                return device.mem_info[0] + in_reserve()
            pool = self.xp.get_default_memory_pool()
            free, limit = device.mem_info[0] + pool.free_bytes(), pool.get_limit()
            return min(free, limit - pool.used_bytes()) if limit else free

    def search_kernels(self) -> SearchKernels:
        return DeviceSearchKernels(self)

    def _try_card(self) -> None:
        magnitudes.try_out(self, np.dtype(np.float32))

    @contextmanager
    def _on_device(self) -> Iterator[None]:
        with self.xp.cuda.Device(self.ordinal):
            try:
                yield
                if self._downloads:
                    self._downloads.drain()
            finally:
                downloads, self._downloads = self._downloads, None
                if downloads:
                    downloads.close()

    def each(self, work: Callable[[Task], None], tasks: Iterable[Task]) -> None:
        # Launches return at once, so without this wait the whole job would be queued beyond the reach of Ctrl-C.
        queued: deque[Any] = deque()
        for task in tasks:
            if len(queued) == TILES_AHEAD:
                queued.popleft().synchronize()
            work(task)
            queued.append(mark(self.xp, self.xp.cuda.get_current_stream()))

    def download(self, tile: Array, consume: Callable[[np.ndarray], None]) -> None:
        self._downloads = self._downloads or Downloads(self.xp, self.ordinal)
        self._downloads.start(tile, consume)
