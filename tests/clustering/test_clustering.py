"""DBA and k-means."""

import math

import numpy as np
import pytest
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

import cpu_ref
import gpudist as gd
from gpudist.clustering import averaging
from gpudist.clustering.exact_sums import ExactSums
from gpudist.core import intake
from gpudist.core.values import Magnitudes
from gpudist.engines.sums import digit_sums
from gpudist.estimators import KMeans
from gpudist.neighbours.cascade import Cascade
from gpudist.runtime.job import Job
from tests.cases import label, walks
from tests.tiling import prune_small_jobs

RAGGED = [series + np.sin(series * 9) / 7 for series in walks(0, [5, 8, 6, 7] * 3, channels=2)]  # no ties


def textbook_step(series, centre, **options):
    matched = [[] for _ in centre]
    for one in series:
        for i, j in cpu_ref.align(one, centre, **options)[1]:
            matched[j].append(one[i])
    return np.array([np.mean(points, axis=0) for points in matched])


@pytest.mark.parametrize("window", [{}, {"band": 1}, {"itakura": 2}], ids=label)
def test_each_step_is_the_textbooks(window):
    expected = RAGGED[1]
    for steps in (1, 2, 3):
        expected = textbook_step(RAGGED, expected, **window)
        np.testing.assert_allclose(gd.barycenter(RAGGED, init=RAGGED[1], max_iter=steps, **window), expected)


def test_the_barycenter_starts_from_the_medoid_and_ends_at_a_fixed_point():
    medoid = RAGGED[cpu_ref.cdist(RAGGED, root=False).sum(axis=0).argmin()]
    found = gd.barycenter(RAGGED, tol=0)
    np.testing.assert_array_equal(found, gd.barycenter(RAGGED, init=medoid, tol=0))
    np.testing.assert_allclose(textbook_step(RAGGED, found), found)
    swapped = gd.barycenter([series.T for series in RAGGED], tol=0, channels_first=True)
    np.testing.assert_array_equal(swapped, found.T)


def test_sums_are_accurate_and_the_same_in_any_order():
    random = np.random.default_rng(0)
    points, groups = random.standard_normal((5000, 3)) * [1e-30, 1, 1e30] + [0, 1e9, 0], random.integers(2, size=5000)
    means = []
    for pieces in np.split(np.arange(5000), 1), np.split(random.permutation(5000), 8):
        sums = ExactSums((3, 3), points.dtype, Magnitudes(abs(points).min(), abs(points).max()), 5000)
        for piece in pieces:
            sums.add(digit_sums(points[piece], groups[piece], 3, sums.digits))
        means.append(sums.means(np.full((3, 3), 7.0)))
    np.testing.assert_array_equal(*means)
    expected = [[math.fsum(values) / len(values) for values in points[groups == group].T] for group in (0, 1)]
    np.testing.assert_allclose(means[0], [*expected, [7, 7, 7]], rtol=1e-15)


@pytest.mark.parametrize(("dtype", "outlier"), [("float64", 1e20), ("float64", -9.969e36), ("float32", 1e15)])
def test_one_huge_value_leaves_the_other_points_exact(device, dtype, outlier):
    X = (np.random.default_rng(0).standard_normal((7, 6)) * [1, 1, 1e-9, 1e-30, 0, 1e5]).astype(dtype)
    X[3, 1] = outlier
    expected = [math.fsum(column) / 7 for column in X.T.tolist()]
    np.testing.assert_allclose(gd.barycenter(X, band=0, device=device), expected, rtol=np.finfo(dtype).eps)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_centres_of_ragged_tracks_have_a_typical_length(init):
    tracks = walks(5, [1, 2, 9, 11, 11, 14, 20] * 12 + [90], channels=2)
    for seed in range(4):
        model = KMeans(6, init=init, random_state=seed).fit(tracks)
        for index, centre in enumerate(model.cluster_centers_):
            own = [len(track) for track, nearest in zip(tracks, model.labels_, strict=True) if nearest == index]
            assert 9 <= len(centre) <= 2 * max(11, np.median(own))
    assert list(map(len, KMeans(2, init=[tracks[0], tracks[-1]]).fit(tracks).cluster_centers_)) == [1, 90]


def test_the_barycenter_of_ragged_series_has_a_typical_length():
    random = np.random.default_rng(0)
    assert len(gd.barycenter([np.zeros(1), *random.standard_normal((6, 11))])) == 11


@pytest.mark.parametrize("window", [{}, {"band": 0}, {"itakura": 1}], ids=label)
def test_a_stretched_start_is_at_no_distance_from_its_series(window):
    series = walks(6, [*range(1, 12), *[24] * 12])
    assert KMeans(len(series), init=[[99]] * len(series), max_iter=1, **window).fit(series).inertia_ < 1e-20


def test_empty_clusters_do_not_restart_from_copies_of_one_series(monkeypatch):
    passes, nearest = [], averaging.Averager.nearest
    monkeypatch.setattr(averaging.Averager, "nearest", lambda *arguments: passes.append(1) or nearest(*arguments))
    series = np.random.default_rng(0).standard_normal((40, 8)).repeat(20, axis=0)
    assert KMeans(40, init="random").fit(series).inertia_ < 1e-20
    assert len(passes) <= 5


def test_series_that_fit_one_batch_are_not_split():
    series = intake.many_series("X", np.zeros((1001, 16)), None)
    averager = averaging.Averager(series, None, 8, averaging.Criterion("dtw", {"device": "cpu", "threads": 1}))
    assert [part.pairs for part in averager._parts] == [1001]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_device_gives_the_same_bits(device, dtype):
    ours, expected = (KMeans(2, max_iter=2, dtype=dtype, device=name).fit(RAGGED[:6]) for name in (device, "cpu"))
    np.testing.assert_equal(ours.cluster_centers_, expected.cluster_centers_)
    assert (ours.inertia_, ours.cluster_centers_[0].dtype) == (expected.inertia_, dtype)


def test_gpu_arrays_stay_there(cupy):
    found = gd.barycenter([cupy.asarray(series) for series in RAGGED], max_iter=2)
    np.testing.assert_array_equal(found.get(), gd.barycenter(RAGGED, max_iter=2))


def test_the_data_is_loaded_once_and_its_parts_do_not_matter(monkeypatch):
    series, loaded, load = walks(2, [9, 12, 10] * 100), [], Job.load
    expected = KMeans(3, threads=1, device="cpu").fit(series)
    monkeypatch.setattr(averaging, "_VALUES_PER_POINT", 2**20)
    monkeypatch.setattr(Job, "load", lambda job, part: loaded.append(part) or load(job, part))
    found = KMeans(3, threads=3, device="cpu").fit(series)
    sizes = [len(part) for part in loaded if part.name == "X"]
    assert (sum(sizes), len(sizes) > 3, found.n_iter_ > 2) == (300, True, True)
    np.testing.assert_equal(found.cluster_centers_, expected.cluster_centers_)
    np.testing.assert_array_equal(found.labels_, expected.labels_)


def test_labels_inertia_and_distances_agree_with_the_reference():
    model = KMeans(3, band=2).fit(RAGGED)
    matrix = cpu_ref.cdist(RAGGED, model.cluster_centers_, band=2)
    np.testing.assert_allclose(model.transform(RAGGED), matrix)
    assert model.labels_.tolist() == model.predict(RAGGED).tolist() == matrix.argmin(axis=1).tolist()
    assert [model.inertia_, -model.score(RAGGED)] == pytest.approx([(matrix.min(axis=1) ** 2).sum()] * 2)


def test_more_iterations_or_starts_never_do_worse_and_seeds_matter():
    series = np.array(walks(3, [16] * 80))
    by_iteration = [KMeans(4, max_iter=count).fit(series).inertia_ for count in (1, 2, 50)]
    assert by_iteration == sorted(set(by_iteration), reverse=True)
    assert KMeans(4, n_init=6).fit(series).inertia_ < by_iteration[-1]
    assert KMeans(4, random_state=1).fit(series).inertia_ != by_iteration[-1]


def test_it_finds_shapes_wherever_they_lie_in_time():
    heights, random = np.repeat([-2, 1, 4], 15), np.random.default_rng(0)
    series = random.normal(0, 0.05, (45, 20))
    series[np.arange(45), random.integers(2, 18, 45)] += heights
    assert adjusted_rand_score(heights, KMeans(3).fit_predict(series)) == 1


def test_empty_clusters_are_filled_or_reported():
    series = np.array([[0.0, 0], [0, 1], [5, 5], [9, 9]])
    assert set(KMeans(3, init=[[0, 0], [0, 0], [99, 99]]).fit_predict(series)) == {0, 1, 2}
    with pytest.warns(ConvergenceWarning, match="only 2 series that differ"):
        assert KMeans(3).fit([[1, 1], [1, 1, 1], [2, 2], [2, 2]]).inertia_ == 0


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: gd.barycenter([[1, np.nan]]), "series 0 of X at position 1 is NaN"),
        (lambda: gd.barycenter(RAGGED, init=[1, 2]), "X has 2 channels and init has 1"),
        (lambda: gd.barycenter(RAGGED, root=False), "barycenter has no option 'root'"),
        (lambda: KMeans(3, init=RAGGED[:2]).fit(RAGGED), "init holds 2 centres, but n_clusters=3"),
        (lambda: KMeans(13).fit(RAGGED), "n_clusters=13"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises((TypeError, ValueError), match=message):
        attempt()


EQUAL = np.array(walks(3, [7] * 20, channels=2)) + np.random.default_rng(3).normal(size=(20, 7, 2))
COUNTS = np.random.default_rng(4).integers(4, size=20)


def test_the_euclidean_barycenter_is_the_weighted_mean(device):
    found = gd.barycenter(EQUAL, "euclidean", weights=COUNTS / 7, device=device)
    np.testing.assert_allclose(found, np.average(EQUAL, axis=0, weights=COUNTS))


def test_euclidean_k_means_is_scikit_learns():
    ours = KMeans(3, metric="euclidean", init=EQUAL[:3], tol=0).fit(EQUAL, sample_weight=COUNTS + 1)
    flat = EQUAL.reshape(20, -1)
    theirs = cluster.KMeans(3, init=flat[:3], tol=0).fit(flat, sample_weight=COUNTS + 1)
    np.testing.assert_allclose(ours.cluster_centers_.reshape(3, -1), theirs.cluster_centers_)
    np.testing.assert_allclose(ours.transform(EQUAL), theirs.transform(flat))
    assert [ours.inertia_, -ours.score(EQUAL, sample_weight=COUNTS + 1)] == pytest.approx([theirs.inertia_] * 2)


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_a_weight_counts_like_so_many_copies(scale):
    found = gd.barycenter(EQUAL, weights=COUNTS * scale, init=EQUAL[0])
    np.testing.assert_allclose(found, gd.barycenter(EQUAL.repeat(COUNTS, axis=0), init=EQUAL[0]))


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_series_of_no_weight_draw_no_centre(init):
    series, weights = np.concatenate([EQUAL, EQUAL + 1000]), np.repeat([1, 0], 20)
    assert KMeans(4, init=init).fit(series, sample_weight=weights).cluster_centers_.max() < 100


def test_a_chosen_length():
    assert gd.barycenter(RAGGED, length=20).shape == gd.barycenter(RAGGED, length=20, init=RAGGED[0]).shape == (20, 2)
    assert KMeans(3, length=4).fit(RAGGED).cluster_centers_.shape == (3, 4, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": [1, 2]}, "one number for each of the 20"),
        ({"weights": -COUNTS}, "not negative"),
        ({"weights": 0 * COUNTS}, "not all zero"),
        ({"weights": [1e308] * 20}, "overflow their sum"),
        ({"metric": "erp"}, "choose from dtw, soft"),
        ({"metric": "euclidean", "length": 5}, "equal lengths"),
        ({"length": 10**12}, "the limit is"),
    ],
)
def test_a_bad_goal_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        gd.barycenter(EQUAL, **options)


def test_pruning_leaves_the_clusters_as_they_are(monkeypatch):
    X = np.array(walks(0, [24] * 60))

    def centres():
        return KMeans(12, max_iter=3, n_init=1, random_state=0, device="cpu").fit(X).cluster_centers_

    expected, shares, visit = centres(), [], Cascade.visit
    prune_small_jobs(monkeypatch)
    monkeypatch.setattr(Cascade, "visit", lambda *tile: shares.append(visit(*tile)))
    np.testing.assert_array_equal(centres(), expected)
    assert max(shares) > 0.5
