"""A job: one call's series and measure, and the engine that works on them."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from types import ModuleType
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from gpudist.core import ieee
from gpudist.core.arrays import Array, device_of, move, to_host
from gpudist.core.collection import Collection
from gpudist.core.values import RANGES
from gpudist.engines.base import Batch, Engine, Spec, TableSpec, partial_progress
from gpudist.engines.choice import Demand, choose_engine
from gpudist.engines.divergence import Divergence
from gpudist.engines.per_channel import PerChannel
from gpudist.measures import Traced
from gpudist.rules.nan_checks import undefined_distance
from gpudist.runtime.progress import progress_bar

_INSTANT_SECONDS = 0.05  # one tile that takes less than this is not worth a thread


class Piece(Protocol):
    @property
    def pairs(self) -> int: ...


Part = TypeVar("Part", bound=Piece)
Indices = Callable[[], Array]  # gives the caller's numbers for some series; it is called only to word an error


@dataclass(slots=True)
class Job:
    """A call's checked input, and the engine that works on it. `checked_job` makes one."""

    x: Collection
    y: Collection  # `x` itself, where the caller gave only one collection
    given: tuple[Any, Any]  # both, as the caller passed them
    metric: str
    options: dict[str, Any]
    traced: Traced
    demand: Demand
    dtype: np.dtype
    symmetric: bool  # the matrix is its own transpose, so only one triangle is computed
    pairs: int
    work: float
    greatest: float  # the greatest magnitude among the values of x and y
    may_overflow: bool  # the values are large enough that results must be checked for overflow
    resident: Array | None  # one of the caller's arrays that is on a GPU
    result_xp: ModuleType  # NumPy or CuPy: where the result belongs
    progress: bool | None
    client: Any
    threads: int | None
    needs_selves: bool = True  # the distance of a series to itself is part of the result
    of_windows: bool = False  # the pairs are windows of x and y, and not their whole series
    engine: Engine = field(init=False)

    def __post_init__(self) -> None:
        device = "cpu" if self.client else self.options.get("device")  # workers choose their own devices
        engine = choose_engine(device, self.threads, self.demand)
        engine = cast(Engine, Divergence(engine)) if self.traced.record.divergence else engine
        self.engine = cast(Engine, PerChannel(engine)) if self.traced.record.per_channel else engine

    @property
    def spec(self) -> Spec:
        return self.demand.spec

    @property
    def table_spec(self) -> TableSpec:
        """`spec`, for calls that take only measures with a table."""
        assert isinstance(self.demand.spec, TableSpec)
        return self.demand.spec

    def block(self, rows: slice, columns: slice, *, keeps_selves: bool = False) -> "Job":
        """Part of the matrix as a job of its own, with no progress bar.

        With `keeps_selves`, a block on the diagonal is a full square that includes each series against itself.
        """
        x = replace(self.x.part(rows), first=rows.start)
        same = self.y is self.x and rows == columns and not keeps_selves
        y = x if same else replace(self.y.part(columns), first=columns.start)
        pairs = matrix_pairs(len(x), len(y), symmetric := self.symmetric and same)
        work = self.work * pairs / self.pairs
        block = replace(self, x=x, y=y, symmetric=symmetric, pairs=pairs, work=work, result_xp=np, progress=False)
        block.engine.always_check()  # a block may be stored, or used, before the rest of the job is done
        return block

    def on_input_gpu(self) -> AbstractContextManager[Any]:
        """Makes the GPU that holds the caller's arrays the current one."""
        return device_of(self.resident)

    def load(self, series: Collection) -> Batch:
        """The series' features in the engine's memory."""
        return load(series, self.traced, self.engine.xp)

    def run(self, work: Callable[[Part], None], parts: Iterable[Part], pairs: int | None = None) -> None:
        """Does the work for every part, on the engine's workers. Call it inside `engine.running()`."""
        seconds = self.work / self.engine.rate(self.spec)
        remaining = iter(parts)
        first = list(islice(remaining, 2))
        if len(first) == 1 and seconds * self.engine.workers < _INSTANT_SECONDS and not self.progress:
            work(first[0])
            return
        with progress_bar(self.progress, pairs or self.pairs) as advance:

            def work_and_report(part: Part) -> None:
                shares: list[float] = []  # the fractions of this part's long pairs that the engine has reported

                def report(share: float) -> None:
                    shares.append(share)
                    advance(share)

                token = partial_progress.set(report)
                try:
                    work(part)
                finally:
                    partial_progress.reset(token)
                advance(part.pairs - sum(shares))

            self.engine.each(work_and_report, chain(first, remaining))

    def refuse_overflow(self, results: Array, rows: Indices = lambda: [0], columns: Indices = lambda: [0]) -> None:
        """Raises if a result is not finite, unless a step pattern leaves its pair no path.

        The defaults of `rows` and `columns` suit a job of one pair.
        """
        if not self.may_overflow or (finite := self.engine.xp.isfinite(results)).all():
            return
        positions = np.argwhere(~to_host(finite))
        of_x, of_y = np.take(rows(), positions[:, 0]), np.take(columns(), positions[:, -1])
        for first in np.flatnonzero(self._have_paths(of_x, of_y))[:1]:
            i, j, position = of_x[first], of_y[first], tuple(positions[first].tolist())
            if isinstance(self.spec, TableSpec) and self.spec.rule.as_written and results[position] < 0:
                # The checks that were added to a user's rule mark a NaN with minus infinity.
                raise undefined_distance(self.metric, self.x.describe(i), self.y.describe(j))
            raise OverflowError(
                f"the distance between {self.x.describe(i)} and {self.y.describe(j)} overflows {self.dtype}; "
                f"{RANGES[self.dtype].cure}"
            )

    def _have_paths(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """For these pairs. It depends only on their lengths, so zeros and small penalties stand in for their values."""
        if self.of_windows or not isinstance(self.spec, TableSpec) or not self.spec.rule.ends:
            return np.ones(len(rows), bool)
        xp, (rule, parameters, window) = self.engine.xp, self.spec
        lengths = np.stack([self.x.lengths[rows], self.y.lengths[columns]])
        shapes, shape_of_pair = np.unique(lengths, axis=1, return_inverse=True)
        zeros, starts = xp.zeros((int(shapes.max()), rule.x_features), self.dtype), xp.zeros(shapes.shape[1], np.int64)
        x, y = (Batch(zeros, starts, xp.asarray(n.astype(np.int32)), int(n.min()), int(n.max())) for n in shapes)
        spec = TableSpec(rule, np.where(np.isfinite(parameters), np.sign(parameters), parameters), window)
        return (to_host(self.engine.paired(spec, x, y)) != np.inf)[shape_of_pair.ravel()]


def load(series: Collection, traced: Traced, xp: ModuleType) -> Batch:
    """The features that a measure reads, in the memory of `xp`."""
    values, dtype = series.values, traced.space.dtype
    if type(values) is not xp.ndarray or values.dtype != dtype:
        values = ieee.cast(move(values, xp), dtype)
    if not traced.pointwise_only:
        with np.errstate(over="ignore"):  # a feature that overflows matters only if a result does, which is checked
            series = traced.prepared(replace(series, values=values))
        values = series.values
    elif traced.has_features:
        values = traced.features(values)
    starts = series.offsets[:-1]
    lengths = np.array([series.longest], np.int32) if series.single else series.lengths.astype(np.int32)
    if xp is not np:
        both = xp.asarray(np.concatenate([starts.view(np.int32), lengths]))  # one upload
        starts, lengths = both[: 2 * len(series)].view(np.int64), both[2 * len(series) :]
    return Batch(values, starts, lengths, series.shortest, series.longest)


def matrix_pairs(rows: int, columns: int, symmetric: bool) -> int:
    return rows * (rows + 1) // 2 if symmetric else rows * columns
