"""Small inputs that trip other libraries, with their right answers, on every engine and through every call."""

import math
import sys

import numpy as np
import pandas as pd
import pytest

import gpudist as gd
from tests.cases import label

S = {"root": False}
ANSWERS = [
    ([0, 0, 0, 0, 0, 0, 0, 3], [0, 3, 3, 3], "dtw", {"band": 1, **S}, 9),
    ([0, 0, 0, 0, 0, 0, 0, 3], [0, 3, 3, 3], "dtw", S, 0),
    ([0, 0, 0, 1, 0, 0], [0, 1, 0, 0, 0, 0], "dtw", {"band": 0, **S}, 2),
    ([0, 0, 0, 1, 0, 0], [0, 1, 0, 0, 0, 0], "dtw", {"band": 1, **S}, 2),
    ([0, 0, 0, 1, 0, 0], [0, 1, 0, 0, 0, 0], "dtw", {"band": 2, **S}, 0),
    ([0, 0, 1, 1, 5, 3], [1, 4, 4, 1, 1, 0], "dtw", {"itakura": 2, **S}, 51),
    ([9, 9, 9, 1, 2], [1, 2], "edr", {"epsilon": 0.5}, 3),
    ([1, 2, 3], [3], "erp", {}, 3),
    ([0, 1], [1, 0], "erp", {}, 0),
    ([0, 0], [1, 1], "lcss", {"epsilon": 1}, 0),
    ([0, 0], [1, 1], "edr", {"epsilon": 1}, 0),
    ([0, 0], [0, 1], "lcss", {"epsilon": 0.5, "band": 0}, 0.5),
    ([0, 2, 4], [1, 5, 7], "dtw", {}, math.sqrt(12)),
    ([0, 2, 4], [1, 5, 7], "dtw", S, 12),
    ([0, 2, 4], [1, 5, 7], "dtw", {"cost": "absolute"}, 6),
    ([0, 0, 0], [1, 1, 1], "dtw", {}, math.sqrt(3)),
    (np.zeros(2, np.uint8), np.full(2, 200, np.uint8), "dtw", S, 80_000),
    ([[0, 0], [0, 0]], [[0.8, 0.8], [0.8, 0.8]], "lcss", {"epsilon": 1}, 0),
    ([[0, 0], [0, 0]], [[0, 0], [0, 5]], "dtw", {"cost": "cosine"}, 1),
    ([[1e-200, 0], [1e200, 0]], [[3, 0], [-3, 0]], "dtw", {"cost": "cosine"}, 2),
    ([[3, 4], [3, 4]], [[3, 4]] * 3, "erp", {}, 5),
]


@pytest.mark.parametrize(("x", "y", "metric", "options", "answer"), ANSWERS, ids=label)
def test_answer(device, x, y, metric, options, answer):
    options = {"metric": metric, "device": device, **options}
    assert gd.distance(x, y, **options) == answer
    assert gd.distance(y, x, **options) == answer
    assert gd.paired([x], [y], **options).item() == answer
    assert gd.cdist([x], [y], **options).item() == answer
    assert gd.pdist([x, y], **options).item() == answer
    assert gd.knn([x], [y], **options).distances.item() == answer


def test_ties_go_to_the_lowest_indices(device):
    assert gd.knn([[1, 2]], [[9, 9], [1, 3], [1, 3], [1, 3]], k=2, device=device).indices.tolist() == [[1, 2]]


def test_strided_read_only_input_is_read_and_left_alone(device):
    X = np.asfortranarray([[0.0, 0, 0], [1, 2, 3], [5, 5, 5]])
    X.flags.writeable = False
    assert gd.pdist(X, root=False, device=device).tolist() == [14, 75, 29]
    assert gd.pdist(X[::-1, ::-1], root=False, device=device).tolist() == [29, 75, 14]
    assert X.tolist() == [[0, 0, 0], [1, 2, 3], [5, 5, 5]]


@pytest.mark.parametrize(("share", "radius"), [(0.07, 7), (np.float32(0.07), 7), (0.29, 29), (0.071, 8), (1e-12, 1)])
def test_a_share_is_taken_as_written_and_rounded_up(share, radius):
    spikes = np.eye(100)
    assert gd.distance(spikes[10], spikes[10 + radius], band_fraction=share) == 0
    assert gd.distance(spikes[10], spikes[11 + radius], band_fraction=share) > 0


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("a", "b", "degrees"),
    [
        ((0, 0), (0, 180), 180),
        ((90, 0), (0, 33), 90),
        ((0, 179.5), (0, -179.5), 1),
        ((50, 8), (50 + 2**-17, 8), 2**-17),
    ],
)
def test_haversine_is_accurate_from_a_metre_to_the_antipode(dtype, a, b, degrees):
    metres = gd.distance([a], [b], cost="haversine", channels_first=False, dtype=dtype)
    assert metres == pytest.approx(math.radians(degrees) * 6_371_008.8, rel=1e-6 if dtype == np.float32 else 1e-8)


ROWS = [[0, 0, 0], [1, 2, 3], [5, 5, 5]]
CONTAINERS = {
    "tuples": tuple(map(tuple, ROWS)),
    "generator": None,
    "big-endian": np.array(ROWS, ">f8"),
    "half": np.array(ROWS, np.float16),
    "long double": np.array(ROWS, np.longdouble),
    "objects": np.array(ROWS, object),
    "unmasked": np.ma.array(ROWS),
    "frame": pd.DataFrame(ROWS, index=[7, 5, 6]),
    "nullable frame": pd.DataFrame(ROWS, dtype="Int64"),
    "column of lists": pd.Series(ROWS, index=[5, 6, 7]),
    "pandas series": [pd.Series(row, index=[7, 6, 5]) for row in ROWS],
    "one channel": np.array(ROWS)[:, :, None],
    "mixed dtypes": [np.zeros(3, np.float32), np.array([1, 2, 3], np.int8), [5, 5, 5]],
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_containers(kind):
    result = gd.pdist(iter(ROWS) if kind == "generator" else CONTAINERS[kind], root=False)
    assert (result.tolist(), result.dtype) == ([14, 75, 29], np.float64)


def test_a_memory_mapped_file(tmp_path):
    np.save(tmp_path / "series.npy", np.array(ROWS, np.float32))
    result = gd.pdist(np.load(tmp_path / "series.npy", mmap_mode="r"), root=False)
    assert (result.tolist(), result.dtype) == ([14, 75, 29], np.float32)


def test_channels_first():
    X = np.random.default_rng(0).standard_normal((3, 9, 2))
    expected = gd.pdist(X)
    np.testing.assert_array_equal(gd.pdist(X.transpose(0, 2, 1), channels_first=True), expected)
    np.testing.assert_array_equal(gd.pdist([series.T for series in X], channels_first=True), expected)
    assert gd.distance(X[0].T, X[1].T, channels_first=True) == expected[0]


def test_float32_only_when_all_input_is_or_when_asked():
    single, double = np.ones((1, 2), np.float32), np.ones((1, 2))
    assert gd.cdist(single, double).dtype == gd.cdist(single, dtype="float64").dtype == np.float64
    assert gd.cdist(single, single).dtype == gd.cdist(double, dtype="float32").dtype == np.float32


def test_haversine_needs_no_device_s_own_sine(monkeypatch, device):
    for module in (np, sys.modules.get("cupy", np)):
        for name in ("sin", "cos"):
            monkeypatch.setattr(module, name, None)
    longitudes = np.array([-3600, -700, -271, -180, -90, -44, 1, 45, 135, 179, 359, 360 * 2**40 + 7])
    points = np.stack([0 * longitudes, longitudes], axis=1)[:, None]
    metres = gd.cdist(points, [[[0, 0]]], cost="haversine", channels_first=False, device=device)[:, 0]
    np.testing.assert_allclose(metres, np.radians(abs((longitudes + 180) % 360 - 180)) * 6_371_008.8, rtol=1e-13)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("metric", ["msm", "twe"])
def test_a_step_that_overflows_and_is_never_taken_does_no_harm(metric):
    x = np.array([3e38, -3e38, 3e38], np.float32)
    assert gd.distance(x, x, metric) == 0
