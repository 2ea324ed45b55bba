"""Soft-DTW, its divergence and the global alignment kernel, as distances."""

import numpy as np
import pytest

import cpu_ref
import gpudist as gd
from gpudist.engines.cpu import CpuEngine
from gpudist.measures.exponentials import halved, log1p
from gpudist.rules import on_arrays
from gpudist.rules.terms import Term
from gpudist.rules.tracer import Tracer
from tests.cases import WINDOWS, label, walks
from tests.soft_cases import FROM_TSLEARN, WAVES, X, Y
from tests.tiling import use_long_pair_kernel, use_small_tiles


@pytest.mark.parametrize("dtype", [np.dtype(np.float32), np.dtype(np.float64)])
def test_the_polynomials_are_within_a_few_roundings_of_1(dtype):
    def evaluate(term, values):
        return on_arrays.evaluate(Tracer(fuse=False).expression(term), np, np.zeros(1, dtype), value=values)

    t, eps = np.linspace(0, 1, 9999).astype(dtype), np.finfo(dtype).eps
    halves, logarithms = evaluate(halved(1, Term("value"), dtype), t), evaluate(log1p(Term("value"), dtype), t)
    assert abs(halves - np.exp2(-t.astype(float))).max() < 4 * eps
    assert abs(logarithms - np.log1p(t.astype(float))).max() < 4 * eps
    assert (halves[0], logarithms[0]) == (1, 0)


@pytest.mark.parametrize("library", [gd, cpu_ref])
@pytest.mark.parametrize(
    ("x", "y", "metric", "options", "expected"),
    [
        (X, Y, "soft_dtw", {}, 0.3177272396),
        (X, X, "soft_dtw", {}, -1.1904275710),
        (X, Y, "soft_dtw", {"gamma": 0.1}, 1.8901312046),
        (X, Y, "soft_dtw", {"band": 1}, 0.3212014564),
        (X, Y, "soft_dtw", {"band": 0}, 1.4098928667),
        (X, Y, "soft_dtw_divergence", {}, 1.8507588152),
        (X, Y, "soft_dtw_divergence", {"gamma": 0.1}, 1.9450769518),
        (X, Y, "gak", {"sigma": 1}, -np.log(0.2105716368)),
        (*WAVES, "gak", {"sigma": 1.5}, 13.470358637947527),
        *((*WAVES, *case[:3]) for case in FROM_TSLEARN),
    ],
)
def test_tslearns_values(library, x, y, metric, options, expected):
    assert library.distance(x, y, metric, **options) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("metric", "options", "channels", "dtype"),
    [
        *(("soft_dtw_divergence", {"gamma": 0.3, **window}, 1, np.float32) for window in WINDOWS),
        ("soft_dtw", {"penalty": 0.4, "cost": "cosine"}, 2, np.float64),
        ("gak", {"sigma": 2}, 18, np.float32),
    ],
    ids=label,
)
def test_every_device_gives_the_references_values_and_the_cpus_bits(device, metric, options, channels, dtype):
    A, B = walks(1, [7, 3], channels, dtype), walks(2, [4, 7], channels, dtype)
    options = options | {"channels_first": False}
    for call in ("cdist", "paired"):
        found = getattr(gd, call)(A, B, metric, device=device, **options)
        tolerance = 200 * np.finfo(dtype).eps
        np.testing.assert_allclose(found, getattr(cpu_ref, call)(A, B, metric, **options), tolerance, tolerance)
        np.testing.assert_array_equal(found, getattr(gd, call)(A, B, metric, device="cpu", **options), strict=True)


@pytest.mark.parametrize("window", [{}, {"band": 2}], ids=label)
def test_the_widest_sweep_gives_the_bits_of_single_pairs(window):
    A = walks(10, [9, 10] * 32, dtype=np.float32)
    alone = [gd.distance(A[0], series, "soft_dtw", device="cpu", **window) for series in A]
    assert gd.cdist(A[:2], A, "soft_dtw", device="cpu", **window)[0].tolist() == alone
    assert gd.paired(A[:1] * 64, A, "soft_dtw", device="cpu", **window).tolist() == alone


def test_a_long_pair_has_the_same_bits_on_a_gpu(cupy, monkeypatch):
    use_long_pair_kernel(monkeypatch)
    x, y = walks(3, [150, 170], dtype=np.float32)
    assert gd.distance(x, y, "soft_dtw", device="cuda") == gd.distance(x, y, "soft_dtw", device="cpu")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("gamma", [1e-12, 1e-39, 5e-324])
def test_a_small_gamma_gives_dtw(dtype, gamma):
    A = [series * 1000 for series in walks(4, [30, 20, 25], dtype=dtype)]
    expected = gd.cdist(A, root=False, band=3)
    np.testing.assert_allclose(gd.cdist(A, metric="soft_dtw", gamma=gamma, band=3), expected, 1e-6, 1e-9)


def test_long_series_and_a_large_gamma_stay_finite():
    x, y = walks(5, [3000, 2500], dtype=np.float32)
    assert gd.distance(x, y, "gak", sigma=40) == pytest.approx(cpu_ref.distance(x, y, "gak", sigma=40), rel=1e-3)
    assert gd.distance(X, Y, "soft_dtw", gamma=1e30, dtype="float32") == pytest.approx(-1e30 * np.log(25), rel=1e-6)


def test_a_value_beyond_the_dtype_is_an_error():
    with pytest.raises(OverflowError, match="overflows float32"):
        gd.distance(X, Y, "soft_dtw_divergence", gamma=3e38, dtype="float32")
    with pytest.raises(OverflowError, match="sigma=1e-30 is too small for float32"):
        gd.distance(X, Y, "gak", sigma=1e-30, dtype="float32")


def test_a_divergence_computes_each_series_own_term_once(monkeypatch):
    A, counted, paired = np.array(walks(6, [100] * 12)), [], CpuEngine.paired
    use_small_tiles(monkeypatch, most_pairs=8)
    monkeypatch.setattr(
        CpuEngine, "paired", lambda self, spec, x, y: counted.append(x.size) or paired(self, spec, x, y)
    )
    found = gd.cdist(A, metric="soft_dtw_divergence", threads=1, device="cpu")
    assert sum(counted) == len(A)
    assert not found.diagonal().any()
    np.testing.assert_allclose(found, cpu_ref.cdist(A, metric="soft_dtw_divergence"), atol=1e-9)


@pytest.mark.parametrize("metric", ["soft_dtw", "soft_dtw_divergence"])
def test_neighbours_and_search_agree_with_the_reference(device, metric):
    A, (long,) = np.array(walks(7, [6] * 4)), walks(8, [11])
    expected = cpu_ref.knn(A, None, metric, k=2)
    found = gd.knn(A, None, metric, k=2, device=device)
    np.testing.assert_array_equal(found.indices, expected[1])
    np.testing.assert_allclose(found.distances, expected[0], atol=1e-12)
    windows = gd.znormalize(np.lib.stride_tricks.sliding_window_view(long, 6))
    distances = cpu_ref.cdist(gd.znormalize(A[:1]), windows, metric)
    assert gd.search(A[0], long, metric, device=device).distances == pytest.approx([distances.min()])


def test_crosscheck_allows_for_cancelling_terms():
    A = np.float32(walks(9, [6])[0] + np.arange(3)[:, None] * 1e-3)
    assert gd.crosscheck(A, "soft_dtw_divergence").ok


def test_bad_options_and_paths_are_refused():
    with pytest.raises(ValueError, match="gamma must be above 0"):
        gd.distance(X, Y, "soft_dtw", gamma=0)
    with pytest.raises(TypeError, match="gak needs the option sigma"):
        gd.distance(X, Y, "gak")
    with pytest.raises(ValueError, match="soft_dtw has no path"):
        gd.align(X, Y, "soft_dtw")
