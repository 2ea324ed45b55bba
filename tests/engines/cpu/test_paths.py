"""Paths found in the lanes, many at a time, are those that each pair has alone."""

import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpudist as gd
from gpudist.engines.base import TileBudget
from gpudist.engines.cpu import CpuEngine, engine
from gpudist.engines.cpu.kernels import lanes
from tests.cases import WINDOWS, label, walks
from tests.path_costs import WITH_PATHS


@pytest.fixture
def sizes_in_lanes(monkeypatch):
    """The size of each batch whose paths went to the lanes."""
    sizes, paths = [], lanes.paths
    monkeypatch.setattr(lanes, "paths", lambda spec, x, *others: sizes.append(x.size) or paths(spec, x, *others))
    return sizes


def assert_as_alone(X, Y, threads=None, **options):
    options |= {"device": "cpu", "channels_first": False}
    together = gd.align_paired(X, Y, threads=threads, **options)
    for x, y, found in zip(X, Y, together, strict=True):
        alone = gd.align(x, y, **options)
        assert found.distance == alone.distance
        np.testing.assert_array_equal(found.path, alone.path, strict=True)


@pytest.mark.parametrize(("metric", "options"), WITH_PATHS, ids=label)
def test_every_rule_in_every_window(metric, options, sizes_in_lanes):
    ragged = np.random.default_rng(1).integers(1, 60, (2, 64))
    for lengths in ragged, [[37] * 64] * 2, [[21] * 64, [50] * 64]:
        for window in [*WINDOWS, {"band": 9}]:
            assert_as_alone(walks(2, lengths[0]), walks(3, lengths[1]), metric=metric, **options, **window)
    assert sum(sizes_in_lanes) == 3 * 6 * 64


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@given(n=st.integers(1, 70), m=st.integers(1, 70), band=st.integers(0, 40), count=st.integers(4, 70))
def test_any_shape_and_any_count_of_pairs(dtype, n, m, band, count):
    assert_as_alone(walks(n, [n] * count, dtype=dtype), walks(m + 100, [m] * count, dtype=dtype), band=band)


@pytest.mark.parametrize(("metric", "channels"), [("dtw", 2), ("dtw", 17), ("erp", 3)])
def test_channels(metric, channels):
    lengths = np.random.default_rng(4).integers(1, 40, (2, 7))
    assert_as_alone(walks(5, lengths[0], channels), walks(6, lengths[1], channels), metric=metric, band=5)


def test_pairs_with_too_many_moves_leave_the_short_ones_in_the_lanes(sizes_in_lanes, monkeypatch):
    monkeypatch.setattr(engine, "_MOST_MOVES_BYTES", 2000)
    lengths = [9] * 31 + [80]
    assert_as_alone(walks(7, lengths), walks(8, lengths))
    assert 28 <= sum(sizes_in_lanes) <= 31


def test_overflow_raises():
    X = np.full((20, 90), 4e18, np.float32)
    with pytest.raises(OverflowError, match="overflows float32"):
        gd.align_paired(X, -X[:, :70], band=3, device="cpu")


def test_runs_that_end_out_of_order_keep_their_places(monkeypatch):
    X, Y, paths, last_has_run = np.array(walks(9, [12] * 40)), walks(10, [15] * 40), CpuEngine.paths, threading.Event()

    def first_waits_for_last(self, spec, x, y):
        if x.size > 1 and (x.values[:12, 0] == X[0]).all():
            assert last_has_run.wait(60)
        if (x.values[-12:, 0] == X[-1]).all():
            last_has_run.set()
        return paths(self, spec, x, y)

    monkeypatch.setattr(CpuEngine, "budget", lambda *_: TileBudget(1e9, 1e9, 8, 2**20, 8))
    monkeypatch.setattr(CpuEngine, "paths", first_waits_for_last)
    assert_as_alone(X, Y, threads=2)
