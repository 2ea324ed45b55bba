"""What an engine is given and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from types import ModuleType
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from gpudist.core import spans
from gpudist.core.arrays import Array, module_of, to_host
from gpudist.core.window import Window
from gpudist.engines.batch import Batch
from gpudist.engines.searching import SearchKernels
from gpudist.engines.sums import Digits, DigitSums, sums_along
from gpudist.rules.gradient import GradientRule
from gpudist.rules.routine import Routine
from gpudist.rules.rule import Rule

Task = TypeVar("Task")

APPROXIMATIONS = ("fastdtw", "abstraction", "band")  # FastDTW and its two baselines
_CELLS_PER_BIT_ROW = 40  # one bit-parallel row takes as long as this many ordinary cells

# An engine calls this function with the number of long pairs, or the fraction of one, that it has just finished.
# A helper thread does not see the context variable, so pass it the function.
partial_progress: ContextVar[Callable[[float], None]] = ContextVar("partial_progress", default=lambda share: None)


class DeviceError(RuntimeError):
    """A device that was asked for by name cannot be used. The message says why."""


class GpuFault(DeviceError):
    """A GPU gave a wrong result, or could not compile or run a kernel. Under device="auto", the CPU takes over."""


class Paths(NamedTuple):
    """The alignments of some pairs, in an engine's memory. Path k is cells[offsets[k] : offsets[k + 1]]."""

    distances: Array
    cells: Array  # (steps, 2), int32: a point of x and a point of y, or -1 for the partner of a skipped point
    offsets: Array  # int64

    @classmethod
    def of_pair(cls, distance: Array, path: Array) -> "Paths":
        return cls(distance, path, module_of(path).asarray([0, len(path)], np.int64))

    @classmethod
    def joined(cls, pieces: list["Paths"]) -> "Paths":
        if len(pieces) == 1:
            return pieces[0]
        xp, (distances, cells, offsets) = module_of(pieces[0].cells), zip(*pieces, strict=True)
        steps = xp.concatenate([offsets[0][:1], *map(xp.diff, offsets)])
        return cls(xp.concatenate(distances), xp.concatenate(cells), xp.cumsum(steps))


class Scanned(NamedTuple):
    """What `Engine.scan` finds for each pair, in an engine's memory."""

    least: Array  # the least cell of the last row, before the rule's final step
    ends: Array  # int32: the first column that has it
    starts: Array  # int32: the last column in which a best path to that cell starts, or 0 unless asked for
    columns: Array  # (pairs, rows): the table's last column


class TableSpec(NamedTuple):
    """What an engine computes for each pair, under a measure that fills a table."""

    rule: Rule
    parameters: np.ndarray  # the rule's `p`: on the host, in the working dtype, never empty
    window: Window


class RoutineSpec(NamedTuple):
    """What an engine computes for each pair, under a measure that fills no table."""

    rule: Routine
    parameters: np.ndarray  # gives the working dtype
    window: Window  # only for estimating time: the routine's work grows like the cells in this window


class GradientSpec(NamedTuple):
    """The same, for a gradient."""

    rule: GradientRule
    parameters: np.ndarray
    window: Window


class Gradients(NamedTuple):
    """Some pairs' distances, and their derivatives by the values of each batch, in an engine's memory."""

    distances: Array
    x: Array
    y: Array


Spec: TypeAlias = TableSpec | RoutineSpec


def spec_of(code: Rule | Routine, parameters: np.ndarray, window: Window) -> Spec:
    return TableSpec(code, parameters, window) if isinstance(code, Rule) else RoutineSpec(code, parameters, window)


def work_of(spec: Spec, n: int, m: int, *, paired: bool = False) -> float:
    """The time for one pair of n and m points, in a rule's operations. It sizes tiles and chooses devices."""
    work = spec.window.cells(n, m) * spec.rule.operations
    return work if paired else work / bit_parallel_gain(spec, n, m)


def bit_parallel_gain(spec: Spec, n: int, m: int) -> float:
    """Roughly how much faster `cross` runs for having a bit-parallel form, on either device."""
    if isinstance(spec, RoutineSpec) or not spec.rule.edits or spec.window.kind == spans.ITAKURA:
        return 1
    # A row of a strip costs the same however few of its cells are in the band.
    return min(8, max(1, spec.window.cells(n, m) / max(n, m) / _CELLS_PER_BIT_ROW))


class TileBudget(NamedTuple):
    """The tile sizes that suit an engine. `work_of` says what work is."""

    least_work: float  # below this, the fixed cost of a tile shows
    most_work: float  # above this, Ctrl-C and the progress bar would wait
    most_pairs: int  # bounds the memory of a tile's result
    most_values: int  # bounds the memory of a tile's series
    grain: int  # sides that are multiples of this leave no lane idle
    least_pruned_work: float = 0  # a smaller job ends before the fixed costs of pruning are repaid
    most_kept_pairs: int = 0  # may be above `most_pairs`, for a result that is never downloaded
    # Factors on `least_work` and `most_work` for a pruned tile. A GPU's tile then still ends within a second.
    pruned_growth: tuple[float, float] = 4, 4
    pruned_grains: int = 4  # a pruned tile's height in grains: enough rows to repay preparing its columns


class Engine(ABC):
    """One engine serves one call. `cross`, `paired`, `each` and `download` are called only inside `running`."""

    name: str  # as the `device` option spells it
    xp: ModuleType  # NumPy or CuPy: where batches and results live
    workers: int = 1  # tiles that `each` works on at once

    @abstractmethod
    def describe(self) -> str:
        """The hardware, for people."""

    @abstractmethod
    def budget(self, spec: Spec) -> TileBudget: ...

    @abstractmethod
    def rate(self, spec: Spec) -> float:
        """A rough figure for the work done in a second, good enough to choose between devices."""

    @abstractmethod
    def cross(self, spec: Spec, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        """Every x against every y, as an (x.size, y.size) array with any strides. Neither batch is empty.

        `cutoffs` is contiguous, of either float type, and broadcasts to the result. An engine may give infinity for a
        pair whose result would be above its cutoff. They are given only for the rules of `monotone` records.
        """

    @abstractmethod
    def paired(self, spec: Spec, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        """x[i] against y[i], with `cutoffs` as in `cross`."""

    @abstractmethod
    def paths(self, spec: TableSpec, x: Batch, y: Batch) -> Paths:
        """`paired` with each pair's path, which is meaningless where the distance has overflowed."""

    def path_sums(
        self, spec: TableSpec, x: Batch, y: Batch, digits: Digits, weights: Array | None
    ) -> tuple[np.ndarray, DigitSums | None]:
        """`paired` on the host, and `sums_along` the paths. There may be no sums if a distance has overflowed."""
        if spec.rule.warps:
            distances, cells, offsets = self.paths(spec, x, y)
        else:
            distances, offsets = self.paired(spec, x, y), self.xp.arange(x.size + 1) * x.longest
            cells = self.xp.asarray(np.tile(np.arange(x.longest, dtype=np.int32), x.size).repeat(2).reshape(-1, 2))
        distances = to_host(distances)
        has_paths = not self.stopping and np.isfinite(distances).all()
        return distances, sums_along(cells, offsets, x, y, digits, weights) if has_paths else None

    @abstractmethod
    def cost_paths(self, spec: TableSpec, shapes: np.ndarray, costs: Array) -> Paths:
        """`paths` for a rule that reads costs. `costs` is flat, and `shapes` has each matrix's (n, m), on the host."""

    @abstractmethod
    def table(self, spec: TableSpec, x: Array, y: Array) -> Array:
        """Every cell of one pair's table, with infinity outside the window. x and y are (points, features)."""

    @abstractmethod
    def approximate_paths(self, spec: TableSpec, x: Batch, y: Batch, method: str, radius: int) -> tuple[Array, Array]:
        """FastDTW, or one of its baselines, for x[i] against y[i]. It gives the distances and the last pair's path."""

    @abstractmethod
    def gradients(self, spec: GradientSpec, shapes: np.ndarray, x: Batch, y: Batch) -> Gradients:
        """`paired` with its gradients. A batch's series lie end to end, and `shapes` has each (n, m), on the host.

        Where the rule reads costs, x and y are one batch of matrices, row by row, and the result's x and y are one too.
        """

    @abstractmethod
    def scan(self, spec: TableSpec, x: Batch, y: Batch, columns: Array, *, finds_starts: bool = False) -> Scanned:
        """The tables of x[i] against y[i] whose top border is 0, so that a path may start at any point of y[i].

        columns[i] holds the cells left of the table, which lets a scan go on where another ended. To find starts,
        they must be infinite. Rows that a shorter x lacks are given back as they came. The rule has `offers`.
        """

    def scans_to_fill(self, spec: TableSpec) -> int:
        """The fewest pairs that keep all the workers' lanes busy in `scan`."""
        return self.budget(spec).grain * self.workers

    def whole_tile_gain(self, spec: Spec, n: int, m: int) -> float:
        """How much more a whole tile of n by m tables gains on a list of pairs than `work_of` allows for."""
        return 1

    def pairs_to_fill(self, spec: Spec, n: int, m: int, *, paired: bool) -> float:
        """The fewest n by m tables in a tile that let it run at the engine's `rate`."""
        return 0

    @abstractmethod
    def search_kernels(self) -> SearchKernels: ...

    def repays_extra_kernels(self, kind: Hashable, kernels: int, saving: float) -> bool:
        """Whether a method that saves `saving` seconds is worth compiling `kernels` more kernels for."""
        return True

    def always_check(self) -> None:  # noqa: B027
        """Makes a GPU check its results, however small the work and however recent the last check."""

    @contextmanager
    def running(self) -> Iterator[None]:
        """Makes the device current. On a normal exit, every `download` has been consumed and every check passed."""
        yield

    def each(self, work: Callable[[Task], None], tasks: Iterable[Task]) -> None:
        """Does the work for every task, drawing them lazily and in order, and stays open to Ctrl-C."""
        for task in tasks:
            work(task)

    @cached_property
    def stop_flag(self) -> np.ndarray:
        """Its one entry is set when `each` is interrupted. Compiled code on the host polls it, and returns early."""
        return np.zeros(1, np.bool_)

    @property
    def stopping(self) -> bool:
        """Whether `each` has been interrupted, and is waiting for work on other threads to return."""
        return bool(self.stop_flag[0])

    def download(self, tile: Array, consume: Callable[[np.ndarray], None]) -> None:
        """Hands a host copy of a result to `consume`, perhaps later and on another thread. It must not be kept."""
        consume(to_host(tile))
