"""gradients.cu at the seams of its rows, threads and blocks, and under NVIDIA's compiler."""

import numpy as np
import pytest

import gpudist as gd
from gpudist.engines.cuda import gradients

SHAPES = [(1, 1), (32, 70), (33, 31), (64, 64), (65, 129), (97, 5)]


def assert_same_bits(*series, **options):
    found, expected = (gd.gradient(*series, device=device, **options) for device in ("cuda", "cpu"))
    np.testing.assert_equal(tuple(found), tuple(expected))


def sides(shapes, channels, dtype=np.float32):
    random = np.random.default_rng(0)
    return [[random.standard_normal((n, channels)).astype(dtype) for n in side] for side in zip(*shapes, strict=True)]


@pytest.mark.parametrize("window", [{}, {"band": 0}, {"band": 9}, {"itakura": 1.5}], ids=str)
def test_series_of_every_shape(cupy, window):
    assert_same_bits(*sides(SHAPES, 1), gamma=2, **window)


def test_matrices_of_every_shape(cupy):
    C = [np.float32(np.random.default_rng(n).standard_normal((n, m))) for n, m in SHAPES]
    C[4][10:60, 70] = np.inf
    assert_same_bits(C)


def test_many_channels_are_summed_in_place_by_several_warps(cupy, monkeypatch):
    monkeypatch.setattr(gradients, "LEAST_SIDE", 128)
    assert_same_bits(*sides([(140, 135)], 9, np.float64), metric="gak", sigma=4)


def test_float32_carries_the_sums_of_many_channels(cupy):
    assert_same_bits(*sides([(40, 35)], 19), gamma=5)


def test_thread_blocks_take_turns_where_memory_is_short(cupy, monkeypatch):
    monkeypatch.setattr(gradients, "THREADS_PER_MULTIPROCESSOR", 0)
    assert_same_bits(*sides(SHAPES, 1), gamma=0.01)


@pytest.mark.parametrize("as_costs", [False, True])
def test_a_pair_too_long_to_check_is_stood_in_for(cupy, card, monkeypatch, as_costs):
    monkeypatch.setattr("gpudist.engines.checks.MOST_GRADIENT_POINTS", 20)
    X, Y = sides([(9, 9), (30, 40)], 1)
    assert_same_bits(*([[x - y.T for x, y in zip(X, Y, strict=True)]] if as_costs else [X, Y]))
    assert card.launches.count("gradients") == 4


@pytest.mark.parametrize(
    ("architecture", "dtype", "channels", "threads"), [(75, "float64", 1, 512), (90, "float32", 19, 32)]
)
@pytest.mark.parametrize("backward", [False, True])
def test_it_compiles_and_spills_nothing(architecture, dtype, channels, threads, backward):
    pytest.importorskip("cuda.bindings.nvrtc")
    from bench.instructions import gradient_listing

    listing = gradient_listing("soft_dtw", dtype, channels, threads, backward, architecture)
    assert "FMA" in listing
    assert "STL" not in listing
