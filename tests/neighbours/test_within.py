"""`within` holds exactly the entries of `cdist` that are inside the radius."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import DBSCAN

import gpudist as gd
from gpudist.runtime import output
from tests.cases import label, walks
from tests.neighbours.cases import collections, left_out, windows
from tests.tiling import prune_small_jobs


def assert_holds(graph, matrix, radius, *, diagonal):
    inside = (matrix <= radius) & (diagonal | ~np.eye(*matrix.shape, dtype=bool))
    assert (graph.shape, graph.dtype) == (matrix.shape, matrix.dtype)
    np.testing.assert_array_equal(np.diff(graph.indptr), inside.sum(axis=1))
    order = np.argsort(matrix, axis=1, kind="stable")
    kept = np.take_along_axis(inside, order, axis=1)
    np.testing.assert_array_equal(graph.indices, order[kept])
    np.testing.assert_array_equal(graph.data, np.take_along_axis(matrix, order, axis=1)[kept])


@pytest.mark.parametrize(("metric", "options"), [("dtw", {}), ("erp", {}), ("swale", {"epsilon": 0.5})], ids=label)
@given(collections(), windows, st.sampled_from([0, 0.02, 0.3]), st.booleans(), st.sampled_from([90, 4000]), left_out)
def test_it_equals_brute_force(metric, options, series, window, share, alone, most_pairs, left_out):
    X, Y = (series[1], None) if alone else series
    options = {"device": "cpu", **options, **window}
    matrix = gd.cdist(X, Y, metric, **options)
    radius = float(np.quantile(matrix, share, method="lower"))  # so that some pair lies right on it
    with pytest.MonkeyPatch.context() as monkeypatch:
        prune_small_jobs(monkeypatch, most_pairs, left_out)
        assert_holds(gd.within(X, Y, metric, radius=radius, **options), matrix, radius, diagonal=not alone)


@pytest.mark.parametrize("prune", [False, True])
def test_on_every_device(device, monkeypatch, prune):
    prune_small_jobs(monkeypatch, 60, left_out=[2])
    X = walks(0, [8] * 12)
    graph = gd.within(X + X[:1], radius=1, device=device, prune=prune)
    assert_holds(graph, gd.cdist(X + X[:1], device="cpu"), 1, diagonal=False)


def test_a_measure_with_no_table_and_an_empty_result():
    X = walks(0, [8] * 12)
    assert_holds(gd.within(X, X, "dissim", radius=3), gd.cdist(X, X, "dissim"), 3, diagonal=True)
    assert gd.within(X, radius=-1e300, dtype="float32").nnz == gd.within(X[:1], radius=1).nnz == 0


@pytest.mark.filterwarnings("error")
def test_dbscan_takes_it():
    X = np.array(walks(0, [16] * 60))[np.r_[:60, :5]]
    dbscan = DBSCAN(eps=1.2, min_samples=3, metric="precomputed")
    labels = dbscan.fit_predict(gd.within(X, radius=1.2))
    np.testing.assert_array_equal(labels, dbscan.fit_predict(gd.cdist(X)))
    assert len(set(labels)) > 1


def test_bad_radii_are_refused(monkeypatch):
    X = np.zeros((1500, 2))
    with pytest.raises(ValueError, match="radius must be finite"):
        gd.within(X, radius=np.nan)
    monkeypatch.setattr(output, "_free_memory", lambda: 1)
    monkeypatch.setattr(output, "_SMALL_BYTES", 10**6)
    with pytest.raises(MemoryError, match="Lower the radius"):
        gd.within(X, radius=1)
