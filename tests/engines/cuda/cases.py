"""Small tiles, run on a chosen plan and on the CPU."""

from copy import copy
from dataclasses import replace

import numpy as np
import pytest

from gpudist.core.arrays import to_host
from gpudist.core.collection import Collection
from gpudist.core.window import Window
from gpudist.engines.base import Batch, TableSpec
from gpudist.engines.cpu import CpuEngine
from gpudist.engines.cuda.costs import BatchShape, TileShape
from gpudist.measures import configure
from tests.cards import H100
from tests.cases import on_the_threshold


def traced(metric, channels=1, dtype="float32"):
    if isinstance(metric, dict):  # the options of DTW
        return configure("dtw", channels, dtype, metric)
    options = {"edr": {"epsilon": 0.7}, "lcss": {"epsilon": 0.7}, "erp": {"gap": 0.25 * (channels > 1)}}.get(metric, {})
    if "epsilon" in options and channels > 1:
        options["epsilon"] = 2.5
    return configure(metric, channels, dtype, options)


class Case:
    """Random series with the given lengths. NaN lies between them, so that a read outside a series shows."""

    def __init__(
        self, metric, x_lengths, y_lengths, window=None, *, paired=False, channels=1, dtype="float32", scale=1
    ):
        measure = traced(metric, channels, dtype)
        self.spec = TableSpec(measure.rule, measure.parameters, window or Window())
        self.paired = paired
        random = np.random.default_rng([*x_lengths, *y_lengths])

        def batch(lengths):
            lengths = np.array(lengths, np.int32)
            points = (random.standard_normal((lengths.sum(), channels)) * scale).astype(dtype)
            values = measure.prepared(Collection.of_lengths("X", points, lengths)).values
            firsts = np.cumsum(lengths) - lengths
            values = np.insert(values, firsts[1:], np.nan, axis=0)
            return Batch(values, firsts + np.arange(len(lengths)), lengths, int(min(lengths)), int(max(lengths)))

        self.x, self.y = batch(x_lengths), batch(y_lengths)

    def __repr__(self):
        return f"{self.x.lengths.tolist()} against {self.y.lengths.tolist()} in {self.spec.window}"

    def tile(self, **limits):
        rule, parameters, window = self.spec
        sides = BatchShape.of(self.x), BatchShape.of(self.y)
        return TileShape(rule, window, parameters.itemsize, *sides, self.paired, H100, **limits)

    def batches(self, xp):
        return [Batch(*map(xp.asarray, side[:3]), *side[3:]) for side in (self.x, self.y)]

    def on(self, engine):
        with engine.running():
            call = engine.paired if self.paired else engine.cross
            return to_host(call(self.spec, *self.batches(engine.xp)))

    def check(self, cupy, plan):
        plain = copy(self)
        plain.spec = self.spec._replace(rule=replace(self.spec.rule, edits=None))  # on the CPU's float lanes
        expected = plain.on(CpuEngine(1))
        out = cupy.empty(expected.shape, expected.dtype)
        assert sum(plan.launches(self.spec, *self.batches(cupy), out)) == pytest.approx(1)
        np.testing.assert_array_equal(out.get(), expected, err_msg=f"{plan}: {self}", strict=True)


def cases_on_the_threshold(metric, dtype):
    case = Case(metric, [70] * 4, [90] * 3, dtype=dtype)
    for values, epsilon in on_the_threshold(dtype):
        random = np.random.default_rng(0)
        case.x, case.y = (side._replace(values=random.choice(values, side.values.shape)) for side in (case.x, case.y))
        case.spec = case.spec._replace(parameters=np.array([epsilon], dtype))
        yield case
