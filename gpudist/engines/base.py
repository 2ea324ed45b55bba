"""What an engine is given and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import NamedTuple, TypeVar

import numpy as np

from cpu_ref.kernels.rule import Rule
from gpudist.core.arrays import Array, to_host
from gpudist.core.window import Window

Task = TypeVar("Task")


class DeviceError(RuntimeError):
    """A device that was asked for by name cannot be used. The message says why."""


class Batch(NamedTuple):
    """Series in an engine's memory. All three arrays are C-contiguous; series may overlap or repeat in `values`."""

    values: Array  # (points, features), in the working dtype
    starts: Array  # int64: each series' first point
    lengths: Array  # int32
    shortest: int  # bounds on `lengths`, known without asking the device
    longest: int

    @property
    def size(self) -> int:
        return len(self.starts)

    def take(self, selection: Array | slice) -> "Batch":
        """The series at an array of indices in the engine's memory, or in a slice of step 1."""
        return self._replace(starts=self.starts[selection], lengths=self.lengths[selection])


class Table(NamedTuple):
    """Everything about a job's tables except the series."""

    rule: Rule
    parameters: np.ndarray  # the rule's `p`: on the host, in the working dtype, never empty
    window: Window


class TileBudget(NamedTuple):
    """The tile sizes that suit an engine. Work is cells times `Rule.operations`."""

    least_work: float  # below this, the fixed cost of a tile shows
    most_work: float  # above this, Ctrl-C and the progress bar would wait
    most_pairs: int  # bounds the memory of a tile's result
    most_values: int  # bounds the memory of a tile's series
    grain: int  # sides that are multiples of this leave no lane idle


class Engine(ABC):
    """One engine serves one call. `cross`, `paired`, `each` and `download` are called only inside `running`."""

    name: str  # as the `device` option spells it
    xp: ModuleType  # NumPy or CuPy: where batches and results live
    workers: int = 1  # tiles that `each` works on at once

    @abstractmethod
    def describe(self) -> str:
        """The hardware, for people."""

    @abstractmethod
    def budget(self, table: Table) -> TileBudget: ...

    @abstractmethod
    def rate(self, table: Table) -> float:
        """A rough figure for the work done in a second, good enough to choose between devices."""

    @abstractmethod
    def cross(self, table: Table, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        """Every x against every y, as an (x.size, y.size) array with any strides. Neither batch is empty.

        `cutoffs` broadcasts to the result. An engine may give infinity for a pair whose result would be above its
        cutoff. They are given only for monotone rules: no step lowers a cell, and `finish` never falls.
        """

    @abstractmethod
    def paired(self, table: Table, x: Batch, y: Batch, cutoffs: Array | None = None) -> Array:
        """x[i] against y[i], with `cutoffs` as in `cross`."""

    @contextmanager
    def running(self) -> Iterator[None]:
        """Makes the device current. On a normal exit, every `download` has been consumed."""
        yield

    def each(self, work: Callable[[Task], None], tasks: Iterable[Task]) -> None:
        """Does the work for every task, drawing them lazily and in order, and stays open to Ctrl-C."""
        for task in tasks:
            work(task)

    @property
    def stopping(self) -> bool:
        """Whether `each` has been interrupted, and is waiting for work on other threads to return."""
        return False

    def download(self, tile: Array, consume: Callable[[np.ndarray], None]) -> None:
        """Hands a host copy of a result to `consume`, perhaps later and on another thread. The copy is only lent."""
        consume(to_host(tile))
