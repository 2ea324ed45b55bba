"""Averages and k-means under soft-DTW."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import cpu_ref
import gpudist as gd
from gpudist.estimators import KMeans
from tests.cases import walks

RAGGED, WEIGHTS = walks(0, [5, 8, 6, 7], channels=2), np.array([1, 0, 2.5, 4])
METRICS = ["soft_dtw", "soft_dtw_divergence"]


@pytest.mark.parametrize("scale", [1, 1e-6, 1e6])
def test_the_barycenter_is_tslearns_in_any_unit(scale):
    series = scale * np.array([[0, 1, 2, 1], [0, 2, 2, 1]])
    found = gd.barycenter(series, "soft_dtw", gamma=scale**2, tol=1e-12, max_iter=100)
    np.testing.assert_allclose(found / scale, [0.221232, 1.549406, 1.639158, 1.233270], atol=1e-5)


@pytest.mark.parametrize("metric", METRICS)
def test_no_nearby_series_is_a_better_average(metric):
    options = {"gamma": 0.7, "band": 2}
    found = gd.barycenter(RAGGED, metric, weights=WEIGHTS, length=6, tol=0, max_iter=200, **options)
    nearby = found + 1e-3 * np.concatenate([np.eye(12), -np.eye(12)]).reshape(24, 6, 2)
    totals = cpu_ref.cdist([found, *nearby], RAGGED, metric, **options) @ WEIGHTS
    assert totals.argmin() == 0


def test_the_tolerance_is_a_share_of_the_divergence_and_not_of_its_far_larger_terms():
    series, options = walks(1, [30] * 5), {"metric": "soft_dtw_divergence", "gamma": 1e4}
    found, best = (gd.barycenter(series, tol=tol, **options) for tol in (1e-5, 0))
    totals = gd.cdist([found, best], series, **options).sum(axis=1)
    assert totals[0] == pytest.approx(totals[1], rel=1e-3)


def test_a_series_is_its_own_average_under_the_divergence():
    np.testing.assert_allclose(gd.barycenter(RAGGED[:1] * 2, "soft_dtw_divergence"), RAGGED[0], atol=1e-9)


@pytest.mark.parametrize("metric", METRICS)
def test_k_means_finds_shifted_shapes(metric):
    random, times = np.random.default_rng(0), np.linspace(-4, 4, 24)
    signs = np.tile([1, -1, 3], 8)
    series = signs[:, None] * np.exp(-((times - random.uniform(-2, 2, (24, 1))) ** 2))
    model = KMeans(3, metric=metric, gamma=0.1).fit(series)
    matrix = cpu_ref.cdist(series, model.cluster_centers_, metric, gamma=0.1)
    assert adjusted_rand_score(signs, model.labels_) == 1
    assert model.labels_.tolist() == model.predict(series).tolist() == matrix.argmin(axis=1).tolist()
    assert [model.inertia_, -model.score(series)] == pytest.approx([matrix.min(axis=1).sum()] * 2)


@pytest.mark.filterwarnings("ignore:.*fewer than n_clusters")
def test_clusters_that_cannot_be_filled_do_not_hang():
    assert KMeans(4, metric="soft_dtw", gamma=100).fit(RAGGED).inertia_ < 0


def test_every_device_gives_the_same_bits(device):
    found, expected = (gd.barycenter(RAGGED, METRICS[1], max_iter=2, device=name) for name in (device, "cpu"))
    np.testing.assert_array_equal(found, expected)
