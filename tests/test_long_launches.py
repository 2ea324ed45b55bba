"""However long a pair is, no launch on `cuda` takes all of it."""

import numpy as np
import pytest

import gpudist as gd
from gpudist.core.window import window_from
from gpudist.engines.base import Table
from gpudist.engines.cuda import long_pair
from gpudist.engines.cuda.engine import CudaEngine
from gpudist.measures import configure
from tests.cases import walks


@pytest.mark.parametrize(
    ("length", "band", "pairs", "slow", "in_turn"),
    [
        (30_000, None, 2000, False, False),
        (80_000, None, 5000, True, True),
        (10**6, 100, 500, False, False),
        (10**7, 1000, 1, True, True),
        (10**7, 1000, 80, True, False),
        (2**25, 0, 32, True, False),
    ],
)
def test_slow_pairs_go_to_the_quicker_kernel_that_can_pause(length, band, pairs, slow, in_turn):
    traced = configure("dtw", 1, "f4", {})
    table = Table(traced.rule, traced.parameters, window_from(band))
    assert long_pair.outlasts_a_launch(table, length, length, 132) == slow
    assert long_pair.is_better(table, length, length, pairs, 132) == in_turn


@pytest.mark.parametrize("call", [gd.paired, gd.cdist])
def test_many_slow_pairs_in_a_narrow_band_avoid_the_kernels_that_cannot_pause(call, cupy, monkeypatch):
    X, Y = walks(1, [20] * 5), walks(2, [20] * 5)
    monkeypatch.setattr(long_pair, "GEOMETRY", long_pair.Geometry(least_cells=0, pair_cycles=0))
    monkeypatch.delattr(CudaEngine, "_compute")
    np.testing.assert_array_equal(call(X, Y, band=1, device="cuda"), call(X, Y, band=1, device="cpu"))


def test_a_wide_table_of_few_rows_is_cut_across(cupy, monkeypatch):
    x, y = walks(3, [30, 1500])
    monkeypatch.setattr(long_pair, "GEOMETRY", long_pair.Geometry(least_cells=0, pair_cycles=0, lane_work=10_000))
    strips, launch = [], long_pair.launch
    monkeypatch.setattr(long_pair, "launch", lambda *args: (strips.append(args[1]), launch(*args)))
    assert gd.distance(x, y, device="cuda") == gd.distance(x, y, device="cpu")
    assert strips == [2, 2, 2]
