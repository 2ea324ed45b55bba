"""Gradients: published values, finite differences, the reference, and the same bits however they are computed."""

import tracemalloc
from itertools import product

import numpy as np
import pytest

import cpu_ref
import gpudist as gd
from gpudist.core.arrays import to_host
from gpudist.engines.cpu.kernels import gradients as on_cpu_kernels
from tests.cases import WINDOWS, label, walks
from tests.soft_cases import FROM_TSLEARN, WAVES, X, Y
from tests.tiling import use_small_tiles

both_libraries = pytest.mark.parametrize("library", [gd, cpu_ref])
MEASURES = [
    ("dtw", {}),
    ("dtw", {"cost": "absolute"}),
    ("soft_dtw", {"gamma": 0.3}),
    ("soft_dtw", {"cost": "euclidean", "penalty": 0.4}),
    ("soft_dtw_divergence", {"cost": "cosine", "gamma": 0.2}),
    ("gak", {"sigma": 1.5}),
]


def noise(seed, lengths, *channels, dtype=np.float64):
    random = np.random.default_rng(seed)
    return [random.standard_normal((length, *channels)).astype(dtype) for length in lengths]


def flat(found):
    return np.concatenate([to_host(part).ravel() for part in (found.distances, *found.x, *(found.y or ()))])


@pytest.fixture
def _small_blocks(monkeypatch):
    monkeypatch.setattr(on_cpu_kernels, "LEAST_SIDE", 8)


@both_libraries
@pytest.mark.parametrize(
    ("metric", "gamma", "expected"),
    [
        ("soft_dtw", 1, [-0.086629, -1.386442, 2.013623]),
        ("soft_dtw", 0.1, [0, -0.666798, 2]),
        ("soft_dtw_divergence", 1, [0.388557, -1.386442, 1.538437]),
        ("soft_dtw_divergence", 0.1, [0.000091, -0.666798, 1.999909]),
    ],
)
def test_the_worked_example(library, metric, gamma, expected):
    np.testing.assert_allclose(library.gradient([X], [Y], metric, gamma=gamma).x[0], expected, atol=1e-6)


@both_libraries
def test_the_worked_examples_expected_alignment(library):
    found = library.gradient([np.subtract.outer(X, Y) ** 2])
    expected = [
        [1, 0.021207, 0.000419, 0.000062],
        [0.401669, 0.800007, 0.294883, 0.098526],
        [0.003406, 0.447121, 0.803179, 1],
    ]
    np.testing.assert_allclose(found.x[0], expected, atol=1e-6)
    assert (found.distances[0], found.y) == (pytest.approx(0.3177272396), None)


@both_libraries
@pytest.mark.parametrize("case", FROM_TSLEARN)
def test_tslearns_values(library, case):
    found = library.gradient([WAVES[0]], [WAVES[1]], case[0], **case[1])
    np.testing.assert_allclose([found.distances[0], found.x[0][17, 0], found.y[0][9, 1]], case[2:], rtol=1e-10)


@pytest.mark.parametrize(("metric", "options"), MEASURES, ids=label)
def test_finite_differences_of_a_ragged_batch_under_a_band(metric, options):
    lengths, step = [(40, 3, 9), (35, 8, 9)], 1e-6
    (A, B), (along_a, along_b) = ([noise(seed + k, lengths[k], 2) for k in range(2)] for seed in (0, 2))

    def moved(by):
        sides = ([a + by * d for a, d in zip(*side, strict=True)] for side in ((A, along_a), (B, along_b)))
        return gd.paired(*sides, metric, band=2, **options)

    found = gd.gradient(A, B, metric, band=2, **options)
    slopes = [np.vdot(found.x[k], along_a[k]) + np.vdot(found.y[k], along_b[k]) for k in range(3)]
    np.testing.assert_allclose(slopes, (moved(step) - moved(-step)) / (2 * step), atol=1e-6)
    np.testing.assert_allclose(found.distances, moved(0), atol=1e-12)


@pytest.mark.parametrize(("metric", "options"), MEASURES, ids=label)
@pytest.mark.usefixtures("_small_blocks")
def test_every_window_gives_the_references_gradient(metric, options):
    A, B = noise(1, [40, 1, 17, 24, 9], 2), noise(2, [33, 20, 17, 1, 30], 2)
    A[0][5] = B[0][5] = A[0][6] = 0  # a corner of most costs
    for window in WINDOWS:
        found, expected = (library.gradient(A, B, metric, **options, **window) for library in (gd, cpu_ref))
        np.testing.assert_allclose(flat(found), flat(expected), atol=1e-11, err_msg=str(window))


@pytest.mark.parametrize(("metric", "options"), [("dtw", {}), ("soft_dtw", {"gamma": 0.5, "penalty": 0.1})], ids=label)
@pytest.mark.usefixtures("_small_blocks")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_signed_and_infinite_costs(metric, options, dtype):
    C = [noise(3, [n], m, dtype=dtype)[0] for n, m in [(20, 27), (1, 9), (9, 1), (11, 11)]]
    C[0][3:15, 12] = C[3][4] = np.inf  # The last matrix has no path.
    for window in WINDOWS:
        found, expected = (library.gradient(C, metric=metric, **options, **window) for library in (gd, cpu_ref))
        np.testing.assert_allclose(flat(found), flat(expected), atol=200 * np.finfo(dtype).eps, err_msg=str(window))
        assert found.distances[3] == np.inf
        assert not found.x[3].any()


def test_dtws_gradient_follows_the_path_of_align_through_ties():
    A, B = walks(4, [70, 33, 50], dtype=np.float32), walks(5, [45, 33, 80], dtype=np.float32)
    found = gd.gradient(A, B, "dtw", root=False)
    for a, b, distance, by_a in zip(A, B, found.distances, found.x, strict=True):
        expected, path = gd.align(a, b, root=False)
        assert distance == expected
        np.testing.assert_allclose(by_a, np.bincount(path[:, 0], 2 * (a[path[:, 0]] - b[path[:, 1]])), atol=1e-5)
    assert not gd.gradient(A, A, "dtw").x[0].any()  # and not 0 / 0


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_as_gamma_falls_the_gradient_becomes_dtws(dtype):
    A, B = noise(6, [50], dtype=dtype), noise(7, [45], dtype=dtype)
    hard = flat(gd.gradient(A, B, "dtw", root=False))
    errors = [abs(flat(gd.gradient(A, B, gamma=gamma)) - hard).max() for gamma in (1, 0.1, 0.01, 1e-9, 5e-324)]
    assert errors[0] > errors[1] > errors[2] > 1e-4 > max(errors[3:])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_ratio_of_costs_to_gamma_gives_the_references_values(dtype):
    """The totals run from far below one halving to more halvings than the dtype can count, or hold."""
    A, B, eps = noise(20, [9], dtype=dtype), noise(21, [12], dtype=dtype), float(np.finfo(dtype).eps)
    for scale, gamma in product(10.0 ** np.arange(-3, 9), [1e3, 1, 1e-3, 2 * eps, eps / 2, 1e-30]):
        X, Y = [A[0] * dtype(scale)], [B[0] * dtype(scale)]
        options = {"gamma": gamma, "penalty": scale**2 / 3}
        found, expected = gd.gradient(X, Y, **options), cpu_ref.gradient(X, Y, **options)
        for distances in found.distances, gd.paired(X, Y, "soft_dtw", **options):
            np.testing.assert_allclose(distances, expected.distances, 30 * eps, 300 * eps * gamma)
        np.testing.assert_allclose(found.x[0], expected.x[0], 0, 3000 * eps * scale, err_msg=f"{scale} {gamma}")


def test_exact_ties_among_costs_share_their_visits_under_a_small_gamma():
    costs = np.float32([[[0, 1000, np.inf], [2000, np.inf, 3000], [np.inf, 2000, 0]]])
    for gamma in 0.01, 1e-4:
        assert gd.gradient(costs, gamma=gamma).x[0, 0, 1] == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize(("pairs", "gamma", "most"), [(48, 0.01, 5e-5), (2, 3, 5e-6)])
def test_float32_keeps_its_digits_under_large_totals(pairs, gamma, most):
    """Rounding shows only where two paths nearly tie, which at a small gamma happens in one pair of several."""
    A, B = np.random.default_rng(0).standard_normal((2, pairs, 512, 80), np.float32)
    single, double = (gd.gradient(A, B, gamma=gamma, dtype=dtype, device="cpu").x for dtype in ("float32", "float64"))
    errors = np.linalg.norm(single - double, axis=(1, 2)) / np.linalg.norm(double, axis=(1, 2))
    assert errors.max() < most


@pytest.mark.parametrize("cost", ["squared", "absolute", "cosine"])
def test_float32_with_many_channels_gives_the_references_gradient(cost):
    A, B = noise(8, [40, 20], 19, dtype=np.float32), noise(9, [35, 50], 19, dtype=np.float32)
    found, expected = (library.gradient(A, B, cost=cost, band=4, penalty=0.2) for library in (gd, cpu_ref))
    np.testing.assert_allclose(flat(found), flat(expected), rtol=1e-6, atol=3e-5)


@pytest.mark.parametrize("window", [{}, {"band": 5}, {"itakura": 2}], ids=label)
def test_neither_blocks_nor_runs_nor_other_pairs_change_a_bit(window, monkeypatch):
    A, B = (noise(seed, range(30, 100, 2), dtype=np.float32) for seed in (10, 11))
    together = flat(gd.gradient(A, B[::-1], device="cpu", **window))
    monkeypatch.setattr(on_cpu_kernels, "LEAST_SIDE", 8)
    use_small_tiles(monkeypatch, most_values=1000)
    np.testing.assert_array_equal(flat(gd.gradient(A, B[::-1], device="cpu", **window)), together)


@pytest.mark.parametrize(
    ("metric", "options", "dtype"),
    [
        ("soft_dtw", {"gamma": 0.3}, np.float32),
        ("soft_dtw", {"gamma": 0.3, "itakura": 2}, np.float32),
        ("dtw", {"band": 3}, np.float32),
        ("soft_dtw_divergence", {"cost": "cosine", "gamma": 0.2}, np.float64),
    ],
    ids=label,
)
def test_every_device_gives_the_cpus_bits(device, metric, options, dtype):
    A, B = noise(12, [70, 3], 2, dtype=dtype), noise(13, [45, 34], 2, dtype=dtype)
    found, expected = (flat(gd.gradient(A, B, metric, device=name, **options)) for name in (device, "cpu"))
    np.testing.assert_array_equal(found, expected, strict=True)


def test_arrays_on_a_gpu_give_arrays_on_it(cupy):
    C = np.float32(noise(14, [35] * 2, 40))
    found, expected = gd.gradient(cupy.asarray(C), band=6), gd.gradient(C, band=6, device="cpu")
    np.testing.assert_array_equal(found.x.get(), expected.x, strict=True)
    found, expected = gd.gradient(*cupy.asarray(C)), gd.gradient(*C, device="cpu")
    for on_gpu, on_cpu in zip(found, expected, strict=True):
        np.testing.assert_array_equal(on_gpu.get(), on_cpu, strict=True)


def test_gradients_are_shaped_like_their_series():
    A, B = np.array(noise(15, [6] * 4, 2)), noise(16, [3, 4, 5, 6], 2)
    found = gd.gradient(A, B)
    assert (found.x.shape, [each.shape for each in found.y]) == (A.shape, [each.shape for each in B])
    swapped = gd.gradient(A.transpose(0, 2, 1), [each.T for each in B], channels_first=True)
    np.testing.assert_array_equal(swapped.x, found.x.transpose(0, 2, 1))
    np.testing.assert_array_equal(swapped.y[0], found.y[0].T)
    one_channel = gd.gradient(A[:, :, 0], A[:, :, 1:])
    assert (one_channel.x.shape, one_channel.y.shape) == ((4, 6), (4, 6, 1))


def test_a_long_pair_takes_a_small_part_of_its_tables_memory():
    A, B = noise(17, [4000], dtype=np.float32), noise(18, [4000], dtype=np.float32)
    gd.gradient(A, B, device="cpu")  # compiles
    tracemalloc.start()
    gd.gradient(A, B, device="cpu")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 4000 * 4 / 8


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        (([X], [Y], "erp"), {}, ValueError, "erp has no gradient"),
        (([X], [Y], "dtw"), {"steps": "symmetric2"}, TypeError, "no option 'steps'"),
        (([[[0, 0]] * 2], [[[1, 1]] * 2]), {"cost": "haversine"}, ValueError, "'haversine' has no gradient"),
        (([X], [Y, Y]), {}, ValueError, "X has 1 series and Y has 2"),
        (([[1e19] * 9], [[0] * 9]), {"dtype": "float32", "gamma": 3e38, "cost": "absolute"}, OverflowError, "float32"),
        ((np.ones((3, 4)),), {}, ValueError, r"a batch of matrices of costs.*not shape \(3, 4\)"),
        (([X, Y],), {}, ValueError, r"item 0 has shape \(3,\)"),
        (([[X], [X, [0, 1, np.nan]]],), {}, ValueError, r"matrix 1 of X has the cost nan at \(1, 2\)"),
        (([[[1e300]]],), {"dtype": "float32"}, OverflowError, "costs as large as 1e"),
        (([[[1e308, 1e308]]],), {}, OverflowError, "matrix 0 of X overflows float64"),
        (([[X], [[1e308, np.inf], [1, 1e308]]],), {}, OverflowError, "matrix 1 of X overflows float64"),
        (([[X]],), {"metric": "gak", "sigma": 1}, ValueError, "needs the series"),
        (([[X]],), {"cost": "absolute"}, TypeError, "cost applies to series"),
    ],
)
def test_refusals(arguments, options, error, message):
    with pytest.raises(error, match=message):
        gd.gradient(*arguments, **options)
