"""What the engines that keep their arrays in CuPy share: finding the card, sizing tiles, and streaming results out."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from gpudist.core.arrays import Array
from gpudist.engines.base import DeviceError, Engine, Table, Task, TileBudget

INSTALL_HINT = (
    'Install gpudist with the extra for your driver\'s CUDA version, which nvidia-smi shows: pip install ".[cuda12]" '
    'or pip install ".[cuda13]" in the project\'s folder.'
)
FORK_HINT = 'CUDA does not survive a fork: start worker processes with the "spawn" method.'
# By the CUDA runtime's error number.
CAUSES = {
    3: f"CUDA could not start, as happens when a parent process has used it. {FORK_HINT}",
    35: "there is no NVIDIA driver, or it is older than this CuPy needs. Install or update the driver; "
    "a CUDA 12 driver needs the cuda12 extra.",
    100: "the driver found no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES.",
}

SHORTEST_TILE_SECONDS = 0.01  # a tile's launches and bookkeeping take some hundreds of microseconds
LONGEST_TILE_SECONDS = 0.25  # fills the card many times over, and Ctrl-C still feels prompt
TILES_AHEAD = 2  # one running and one queued keep the card busy
MOST_PAIRS = 2**24  # bounds the pinned buffers, which are slow to allocate
MOST_KEPT_PAIRS = 2**26  # a pruned tile takes some hundreds of small launches, whatever its size
MOST_VALUES = 2**28
DOWNLOADS_IN_FLIGHT = 6  # page faults in a fresh NumPy result limit each thread to a fraction of the bus's speed
# Device memory to allow for: results in flight and their ranking; a tile's series and their padded copies.
BYTES_PER_PAIR = 256
BYTES_PER_VALUE = 64
WARP = 32


class Card(NamedTuple):
    """The facts about a GPU that tiling and the choice of device need."""

    name: str
    capability: tuple[int, int]
    multiprocessors: int
    kilohertz: int
    float64_slowdown: int
    memory: int

    def describe(self) -> str:
        return f"{self.name}, {self.multiprocessors} multiprocessors, {self.memory / 2**30:.0f} GiB"

    def peak_rate(self, dtype: DTypeLike) -> float:
        """Operations a second, counting a fused multiply-add as one."""
        # From "Throughput of Native Arithmetic Instructions" in NVIDIA's CUDA programming guide.
        lanes = 64 if self.capability == (6, 0) or (7, 0) <= self.capability <= (8, 0) else 128
        slowdown = self.float64_slowdown if np.dtype(dtype) == np.float64 else 1
        return self.multiprocessors * lanes * self.kilohertz * 1e3 / slowdown


def tile_budget(rate: float, free_bytes: int) -> TileBudget:
    return TileBudget(
        least_work=rate * SHORTEST_TILE_SECONDS,
        most_work=rate * LONGEST_TILE_SECONDS,
        most_pairs=max(1, min(MOST_PAIRS, free_bytes // BYTES_PER_PAIR)),
        most_values=max(1, min(MOST_VALUES, free_bytes // BYTES_PER_VALUE)),
        grain=WARP,
        least_pruned_work=rate * SHORTEST_TILE_SECONDS,
        most_kept_pairs=min(MOST_KEPT_PAIRS, free_bytes // BYTES_PER_PAIR),
    )


_cards: dict[tuple[int, int], Card] = {}  # by process id and ordinal, so that a forked child probes again


def started() -> bool:
    """Whether this process has already paid for importing CuPy and starting CUDA."""
    return any(process == os.getpid() for process, _ in list(_cards))


def check_ordinal(ordinal: int, count: int) -> None:
    if not 0 <= ordinal < count:
        raise DeviceError(f"there is no GPU {ordinal}: this process sees {count}, numbered from 0.")


def import_cupy() -> ModuleType:
    try:
        import cupy
    except ImportError as error:
        cause = "is not installed" if error.name == "cupy" else f"does not load ({str(error).strip()})"
        raise DeviceError(f"CuPy {cause}. {INSTALL_HINT}") from error
    except OSError as error:
        raise DeviceError(f"CuPy cannot start ({error}). Point HOME or CUPY_CACHE_DIR at a writable folder.") from error
    return cupy


def _probe(cupy: ModuleType, ordinal: int | None) -> tuple[int, Card]:
    if _cards and not started():
        raise DeviceError(f"a parent of this process has used the GPU. {FORK_HINT}")
    runtime = cupy.cuda.runtime
    try:
        count = runtime.getDeviceCount()
        if ordinal is None:
            ordinal = runtime.getDevice()
        check_ordinal(ordinal, count)
        key = os.getpid(), ordinal
        if key not in _cards:
            _check_compiler(cupy)
            _cards[key] = _read_card(cupy, ordinal)
    except runtime.CUDARuntimeError as error:
        raise DeviceError(f"{CAUSES.get(error.status, 'CUDA could not start.')} ({error})") from error
    return ordinal, _cards[key]


def _check_compiler(cupy: ModuleType) -> None:
    try:
        cupy.cuda.nvrtc.getVersion()
    except (ImportError, OSError, RuntimeError) as error:
        raise DeviceError(f"CuPy cannot load NVRTC, which compiles the kernels ({error}). {INSTALL_HINT}") from error


def _read_card(cupy: ModuleType, ordinal: int) -> Card:
    with cupy.cuda.Device(ordinal) as device:
        attributes = device.attributes
        return Card(
            name=cupy.cuda.runtime.getDeviceProperties(ordinal)["name"].decode(),
            capability=divmod(int(device.compute_capability), 10),
            multiprocessors=attributes["MultiProcessorCount"],
            kilohertz=attributes["ClockRate"],
            float64_slowdown=attributes["SingleToDoublePrecisionPerfRatio"],
            memory=device.mem_info[1],  # this creates the context, so a card that is full or reserved fails here
        )


def _mark(cupy: ModuleType, stream: Any) -> Any:
    """An event after all that is queued on the stream. Waiting for it leaves the core free."""
    return stream.record(cupy.cuda.Event(block=True, disable_timing=True))


class _Downloads:
    """Copies tiles to pinned memory on a stream of its own, and consumes them on threads, while the card computes."""

    def __init__(self, cupy: ModuleType, ordinal: int) -> None:
        self.cupy, self.ordinal = cupy, ordinal
        self.stream = cupy.cuda.Stream(non_blocking=True)
        self.threads = ThreadPoolExecutor(DOWNLOADS_IN_FLIGHT, thread_name_prefix="gpudist-download")
        # Holding the tile and its buffer keeps CuPy's pools from handing them out in the middle of the copy.
        self.in_flight: deque[tuple[Future[None], Array, np.ndarray]] = deque()

    def start(self, tile: Array, consume: Callable[[np.ndarray], None]) -> None:
        while len(self.in_flight) >= DOWNLOADS_IN_FLIGHT or (self.in_flight and self.in_flight[0][0].done()):
            self._finish_oldest()
        cuda = self.cupy.cuda
        # `get` would reorder a strided tile on the current stream, and then copy it on ours without waiting.
        if not (tile.flags.c_contiguous or tile.flags.f_contiguous):
            tile = self.cupy.ascontiguousarray(tile)
        pinned = cuda.alloc_pinned_memory(max(1, tile.nbytes))  # from a pool, so the same few buffers go round
        host = np.ndarray(tile.shape, tile.dtype, pinned, order="C" if tile.flags.c_contiguous else "F")
        self.stream.wait_event(_mark(self.cupy, cuda.get_current_stream()))
        tile.get(stream=self.stream, out=host, blocking=False)
        consumed = self.threads.submit(self._consume, _mark(self.cupy, self.stream), host, consume)
        self.in_flight.append((consumed, tile, host))

    def _consume(self, copied: Any, host: np.ndarray, consume: Callable[[np.ndarray], None]) -> None:
        self.cupy.cuda.Device(self.ordinal).use()  # a new thread would otherwise start a context on GPU 0
        copied.synchronize()
        consume(host)

    def _finish_oldest(self) -> None:
        self.in_flight[0][0].result()
        self.in_flight.popleft()

    def drain(self) -> None:
        while self.in_flight:
            self._finish_oldest()

    def close(self) -> None:
        """After this, nothing is copied or consumed."""
        self.threads.shutdown(cancel_futures=True)
        self.stream.synchronize()
        self.in_flight.clear()


class CupyEngine(Engine):
    """An engine on one GPU that works on the caller's current CuPy stream. Several tiles may be consumed at once."""

    def __init__(self, ordinal: int | None = None) -> None:
        """Takes the current device when given no ordinal. Raises DeviceError if it cannot be used."""
        self.xp = import_cupy()
        self.ordinal, self.card = _probe(self.xp, ordinal)
        self._downloads: _Downloads | None = None

    @property
    def multiprocessors(self) -> int:
        return self.card.multiprocessors

    def describe(self) -> str:
        return self.card.describe()

    def peak_rate(self, dtype: DTypeLike) -> float:
        return self.card.peak_rate(dtype)

    def free_bytes(self) -> int:
        """What CuPy could still allocate on the card, counting what its pool holds in reserve."""
        with self.xp.cuda.Device(self.ordinal) as device:
            pool = self.xp.get_default_memory_pool()
            free, limit = device.mem_info[0] + pool.free_bytes(), pool.get_limit()
            return min(free, limit - pool.used_bytes()) if limit else free

    def budget(self, table: Table) -> TileBudget:
        return tile_budget(self.rate(table), self.free_bytes())

    @contextmanager
    def running(self) -> Iterator[None]:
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
            queued.append(_mark(self.xp, self.xp.cuda.get_current_stream()))

    def download(self, tile: Array, consume: Callable[[np.ndarray], None]) -> None:
        self._downloads = self._downloads or _Downloads(self.xp, self.ordinal)
        self._downloads.start(tile, consume)
