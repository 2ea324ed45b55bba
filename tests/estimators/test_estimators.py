"""The scikit-learn estimators for neighbours, and what all estimators share."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn import neighbors
from sklearn.base import clone
from sklearn.cluster import DBSCAN
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import cpu_ref
import gpudist as gd
from gpudist.estimators import KMeans, KNeighborsClassifier, KNeighborsRegressor, KNeighborsTransformer
from gpudist.measures import METRICS
from gpudist.vocabulary import absolute, minimum
from tests.cases import walks

TRAIN, TEST = walks(0, [5, 9, 7] * 6, channels=2), walks(1, [6, 8, 4, 9], channels=2)
LABELS = np.array(list("aab" * 4 + "cbcbca"))


@pytest.mark.parametrize("kind", [KNeighborsClassifier, KNeighborsRegressor, KNeighborsTransformer, KMeans])
def test_scikit_learns_own_checks(kind):
    # Repeating a series changes the random starts. scikit-learn's own KMeans fails this check too.
    excused = {"check_sample_weight_equivalence_on_dense_data": "random starts"}
    results = check_estimator(kind(device="cpu"), expected_failed_checks=excused, on_fail=None, on_skip=None)
    assert len(results) > 40
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}


@pytest.mark.parametrize("k", [1, 4])
@pytest.mark.parametrize("weights", ["uniform", "distance", lambda distances: np.exp(-distances)])
def test_votes_are_scikit_learns_on_the_references_matrix(k, weights):
    queries, targets = [*TEST, TRAIN[3]], np.arange(36.0).reshape(18, 2) ** 2
    square, across = cpu_ref.cdist(TRAIN, band=2), cpu_ref.cdist(queries, TRAIN, band=2)
    ours = KNeighborsClassifier(k, weights=weights, band=2).fit(TRAIN, LABELS)
    theirs = neighbors.KNeighborsClassifier(k, weights=weights, metric="precomputed").fit(square, LABELS)
    np.testing.assert_allclose(ours.predict_proba(queries), theirs.predict_proba(across))
    np.testing.assert_array_equal(ours.predict(queries), theirs.predict(across))
    np.testing.assert_allclose(ours.kneighbors()[0], theirs.kneighbors()[0])
    ours = KNeighborsRegressor(k, weights=weights, band=2).fit(TRAIN, targets)
    theirs = neighbors.KNeighborsRegressor(k, weights=weights, metric="precomputed").fit(square, targets)
    np.testing.assert_allclose(ours.predict(queries), theirs.predict(across))


def test_the_graph_is_scikit_learns_and_feeds_its_estimators():
    square = cpu_ref.cdist(TRAIN)
    for mode in "distance", "connectivity":
        theirs = neighbors.KNeighborsTransformer(n_neighbors=3, mode=mode, metric="precomputed").fit_transform(square)
        np.testing.assert_allclose(KNeighborsTransformer(3, mode=mode).fit_transform(TRAIN).toarray(), theirs.toarray())
    clusterer = DBSCAN(eps=1.8, min_samples=2, metric="precomputed")
    expected = clusterer.fit_predict(square)
    assert len(set(expected)) > 1
    np.testing.assert_array_equal(make_pipeline(KNeighborsTransformer(17), clusterer).fit_predict(TRAIN), expected)


def test_grid_search_reaches_the_options_of_any_measure(monkeypatch):
    monkeypatch.setitem(METRICS, "tolled", None)  # so that it is removed afterwards

    @gd.define(symmetric=True)
    def tolled(x, y, diag, up, left, *, toll=1.0):
        return absolute(x, y) + minimum(diag, up + toll, left + toll)

    grid = [
        {"band": [0, 3]},
        {"metric": ["lcss"], "epsilon": [0.1, 1.0], "band_fraction": [0.5]},
        {"metric": ["tolled"], "toll": [0.0, 9.0]},
    ]
    pipeline = make_pipeline(KNeighborsRegressor())
    grid = [{f"kneighborsregressor__{name}": values for name, values in part.items()} for part in grid]
    targets, split = np.arange(18.0), [(np.arange(12), np.arange(12, 18))]
    search = GridSearchCV(pipeline, grid, cv=split, scoring="neg_mean_absolute_error", error_score="raise")
    results = search.fit(TRAIN, targets).cv_results_
    for params, score in zip(results["params"], results["mean_test_score"], strict=True):
        options = {name.partition("__")[2]: value for name, value in params.items()}
        assert score == pytest.approx(-abs(gd.knn(TRAIN[12:], TRAIN[:12], **options)[1][:, 0] - targets[12:]).mean())
    assert len(set(results["mean_test_score"])) >= 4


def test_options_survive_clone_and_can_be_unset():
    model = clone(KNeighborsClassifier(metric="edr", epsilon=0.5, channels_first=True))
    assert "epsilon=0.5" in repr(model)
    swapped = [series.T for series in TRAIN]
    found = model.set_params(metric="dtw", epsilon=None).fit(swapped, LABELS).kneighbors(swapped[:2], 3)
    np.testing.assert_equal(found, tuple(gd.knn(TRAIN[:2], TRAIN, k=3)))


def test_a_measures_own_weights_go_in_metric_params():
    model = KNeighborsClassifier(metric="euclidean", metric_params={"weights": [0, 1]}).fit([[0, 0], [9, 1]], [0, 1])
    assert model.predict([[0, 1]]).tolist() == [1]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: KNeighborsClassifier(window=3).fit(TRAIN, LABELS), "Did you mean band"),
        (lambda: KNeighborsClassifier().set_params(bnad=3), "Invalid parameter 'bnad'"),
        (lambda: KNeighborsClassifier(weights=[1, 2]).fit(TRAIN, LABELS), "metric_params"),
        (lambda: KNeighborsClassifier().fit(TRAIN, LABELS[1:]), "18 series, but y has 17"),
        (lambda: KNeighborsClassifier(19).fit(TRAIN, LABELS).predict(TEST), "offers 18; lower n_neighbors"),
        (lambda: KNeighborsClassifier().fit(np.eye(3), [0, 1, 1]).predict(np.eye(4)), r"list\(X\)"),
        (lambda: KMeans(2, cost="absolute").fit(TRAIN), "KMeans has no option 'cost'"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises((TypeError, ValueError), match=message):
        attempt()


LAPTOP = """
import pickle, sys
sys.modules["cupy"] = sys.modules["numba.cuda"] = None
import gpudist as gd
assert "sklearn" not in sys.modules and gd.estimators.KMeans
models, queries = pickle.load(sys.stdin.buffer)
print([model.predict(queries).tolist() for model in models])
"""


def test_fitted_on_a_gpu_and_unpickled_without_one(cupy):
    train = [cupy.asarray(series) for series in TRAIN]
    models = [
        KNeighborsClassifier(device="cuda").fit(train, cupy.arange(18) % 3),
        KMeans(2, init=train[:2], max_iter=1, device="cuda").fit(train),
    ]
    expected = [model.predict(TEST).tolist() for model in models]
    run = subprocess.run([sys.executable, "-c", LAPTOP], input=pickle.dumps((models, TEST)), capture_output=True)
    assert run.stdout.decode().strip() == str(expected), run.stderr.decode()
    assert b"uses device='auto' instead" in run.stderr
    with pytest.raises(gd.DeviceError):  # only a fitted estimator that has travelled may change its device
        pickle.loads(pickle.dumps(KNeighborsClassifier(device="cuda:99"))).fit(TRAIN, LABELS)


@pytest.mark.parametrize("options", [{"metric": "soft_dtw_divergence"}, {"metric": "gak", "sigma": 3}], ids=str)
def test_a_near_copy_whose_divergence_rounds_below_zero_takes_the_whole_vote(options):
    series, noise = np.random.default_rng(0).standard_normal((2, 20, 100), np.float32)
    model = KNeighborsRegressor(3, weights="distance", **options).fit(series, np.arange(20))
    assert model.kneighbors(series + 1e-5 * noise)[0].min() < 0
    np.testing.assert_allclose(model.predict(series + 1e-5 * noise), np.arange(20), atol=1e-3)
