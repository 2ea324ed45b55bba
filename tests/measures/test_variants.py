"""MSM, TWE, WDTW, ADTW, derivative DTW and Fréchet. The shared suites cover their windows, tiles and calls."""

import numpy as np
import pytest

import cpu_ref
import gpudist as gd
from gpudist.measures import configure
from gpudist.measures.tracing import trace
from gpudist.runtime import checking
from tests.cases import WINDOWS, assert_close, label, walks

OPTIONS = {
    "msm": {"c": 0.4},
    "twe": {"nu": 0.05, "penalty": 0.7},
    "wdtw": {"g": 0.2, "root": False},
    "adtw": {"penalty": 0.6, "root": False},
    "ddtw": {"root": False},
    "frechet": {},
}
SHAPES = [(23, 40, 1, None), (31, 18, 3, None), (30, 30, 1, 3)]  # n, m, channels and band
# From aeon 1.6.0, with the same options under its own names.
AEON = {
    "msm": [51.0287243455, 78.055295758, 31.7819806925],
    "twe": [83.4773735306, 104.361511951, 62.0529352041],
    "wdtw": [606.826155244, 184.095463859, 4.85359651973],
    "adtw": [3939.58713061, 809.027722657, 87.1086222877],
    "ddtw": [17.4851750451, 62.3250492957, 13.1836509531],
}


@pytest.mark.parametrize("library", [gd, cpu_ref])
@pytest.mark.parametrize("metric", AEON)
def test_values_recorded_from_aeon(library, metric):
    for (n, m, channels, band), expected in zip(SHAPES, AEON[metric], strict=True):
        random = np.random.default_rng(n + m + channels)
        x, y = (random.standard_normal((length, channels)).cumsum(axis=0) for length in (n, m))
        assert library.distance(x, y, metric, band=band, **OPTIONS[metric]) == pytest.approx(expected, rel=1e-11)


def test_frechet_is_the_shortest_leash():
    def leashes(x, y):
        here = np.linalg.norm(x[0] - y[0])
        onward = [(x[i:], y[j:]) for i, j in ((1, 1), (1, 0), (0, 1)) if len(x) > i and len(y) > j]
        return [max(here, rest) for pair in onward for rest in leashes(*pair)] or [here]

    X = walks(1, [2, 3, 4, 5], 2)
    assert_close(gd.cdist(X, metric="frechet"), [[min(leashes(x, y)) for y in X] for x in X])


@pytest.mark.parametrize(("channels", "dtype"), [(1, np.float32), (2, np.float64)])
@pytest.mark.parametrize("metric", OPTIONS)
def test_every_device_gives_the_same_bits(device, metric, channels, dtype):
    for lengths, band in (([3, 12, 7], None), ([9, 9], 2), ([9, 9], 0)):
        X, Y = walks(2, lengths, channels, dtype), walks(3, lengths[::-1], channels, dtype)
        options = OPTIONS[metric] | {"band": band}
        on_cpu = gd.cdist(X, Y, metric, device="cpu", **options)
        assert_close(on_cpu, cpu_ref.cdist(X, Y, metric, **options))
        np.testing.assert_array_equal(gd.cdist(Y, X, metric, device=device, **options).T, on_cpu)
        np.testing.assert_array_equal(gd.paired(X, Y, metric, device=device, **options), on_cpu.diagonal())


@pytest.mark.parametrize("window", WINDOWS, ids=label)
def test_a_window_applies_to_the_slopes(window):
    X = walks(4, range(3, 40, 3))
    assert_close(gd.cdist(X, metric="ddtw", **window), cpu_ref.cdist(X, metric="ddtw", **window))


@pytest.mark.parametrize(("metric", "channels"), [("ddtw", 1), ("msm", 3)])
def test_pruning_changes_no_neighbour(metric, channels):
    X, Y = (np.cumsum(walks(seed, [96] * count, channels), axis=1) for seed, count in ((5, 60), (6, 900)))
    options = {"k": 2, "band": 9, "device": "cpu", "threads": 1}
    found = gd.knn(X, Y, metric, **options)
    assert found.pruned > 0
    np.testing.assert_array_equal(found, gd.knn(X, Y, metric, prune=False, **options))


@pytest.mark.parametrize("lengths", [(70, 45), (45, 70)])
def test_a_path_costs_its_weighted_distance(device, lengths):
    x, y = walks(7, lengths)
    distance, path = gd.align(x, y, "wdtw", root=False, device=device)
    i, j = path.T
    assert distance == gd.distance(x, y, "wdtw", root=False)
    assert distance == pytest.approx(np.sum((x[i] - y[j]) ** 2 / (1 + np.exp(-0.05 * (abs(i - j) - 35)))))


def test_a_long_pair_reads_its_weights_like_any_other(cupy):
    x, y = walks(9, [1500, 1300], dtype=np.float32)
    expected = gd.cdist([x] * 9, [y] * 9, "wdtw", device="cpu")[0, 0]
    for device in ("cpu", "cuda"):
        assert gd.distance(y, x, "wdtw", device=device) == gd.align(x, y, "wdtw", device=device).distance == expected


def test_wdtw_never_underflows_to_zero():
    x, y = walks(8, [4000] * 2, dtype=np.float32)
    with pytest.raises(ValueError, match="dtype='float64'"):
        gd.distance(x, y, "wdtw")
    with pytest.raises(ValueError, match="underflow"):
        gd.distance(x[:2500] * 1e-9, y[:2500] * 1e-9, "wdtw")
    for length, dtype in ((2500, "float32"), (4000, "float64")):
        expected = cpu_ref.distance(x[:length], y[:length], "wdtw")
        assert gd.distance(x[:length], y[:length], "wdtw", dtype=dtype) == pytest.approx(expected, rel=1e-4, abs=0)


def test_ddtw_names_a_series_that_is_too_short():
    with pytest.raises(ValueError, match="series 1 of X has 2"):
        gd.cdist([[1, 2, 3], [1, 2]], metric="ddtw")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_twe_has_the_same_bits_with_its_second_cost_looped_or_spelt_out(device, dtype, monkeypatch):
    X = walks(7, [21, 18, 20], 18, dtype)

    def results(device):
        alignment = gd.align(X[0], X[1], "twe", device=device)
        return gd.cdist(X, metric="twe", device=device), alignment.distance, alignment.path

    looped = results(device)
    assert_close(looped[0], cpu_ref.cdist(X, X, "twe"))
    twe = configure("twe", 18, dtype, {})
    spelt_out = trace(twe.recurrence, twe.space, loops_twice=False)
    assert (len(twe.rule.folds), len(spelt_out.rule.folds)) == (2, 1)
    monkeypatch.setattr(checking, "configure", lambda *_: spelt_out)
    for found, expected in zip(looped, results("cpu"), strict=True):
        np.testing.assert_array_equal(found, expected)
