"""`profile` against `cdist` of all the windows."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpudist as gd
from gpudist.core import intake
from gpudist.subsequences import join
from gpudist.subsequences.segments import SegmentBounds
from gpudist.subsequences.windows import Windows, windows_job
from tests.cases import MEASURES, WINDOWS, label, walks
from tests.subsequences.cases import LENGTH, PATTERNS, SERIES, SOFT, best_first, hard_series, windows_of
from tests.tiling import prune_small_jobs


def brute_force(series, length, metric, other, k, exclusion, normalize, options):
    (rows, x), (columns, y) = (
        windows_of(side, length, normalize) for side in (series, series if other is None else other)
    )
    matrix = gd.cdist(x, y, metric, **options | {"device": "cpu"})
    if other is None:
        matrix[abs(rows[:, None] - columns) < (exclusion or length)] = np.inf
    order = np.argsort(matrix, axis=1, kind="stable")[:, :k]
    distances = np.full((len(series) - length + 1, k), np.inf, matrix.dtype)
    indices = np.full(distances.shape, -1)
    distances[rows, : order.shape[1]] = np.take_along_axis(matrix, order, 1)
    indices[rows, : order.shape[1]] = columns[order]
    return distances, np.where(distances < np.inf, indices, -1)


def check(series, length, metric="dtw", *, other=None, k=1, exclusion=None, normalize=True, **options):
    distances, indices = brute_force(series, length, metric, other, k, exclusion, normalize, options)
    options = {"device": "cpu", "normalize_windows": normalize} | options
    found = gd.profile(series, length, metric, other=other, k=k, exclusion=exclusion, **options)
    np.testing.assert_array_equal(found.distances, distances, strict=True)
    np.testing.assert_array_equal(found.indices, indices)
    return found


@pytest.fixture
def every_bound(monkeypatch):
    """So that a short series has many tiles, each of which goes through every stage."""
    prune_small_jobs(monkeypatch, most_pairs=4000)
    monkeypatch.setattr(join, "_LEAST_WORK_FOR_SEGMENTS", 0)
    monkeypatch.setattr(join, "_LEAST_PAIRS_PER_WINDOW", 0)
    monkeypatch.setattr(join, "_TILES_ALONG_DIAGONAL", 2)


@given(hard_series(), st.integers(1, 60), st.sampled_from(WINDOWS), st.booleans(), st.booleans(), st.booleans())
def test_the_bound_from_segments_holds_as_computed(series, length, window, normalize, narrow, root):
    series = np.tile(series[~np.isnan(series)], 5)[:150]
    series = (series / abs(series).max()).astype(np.float32) if narrow else series
    x, options = intake.one_series("series", series, None), window | {"device": "cpu", "root": root}
    job = windows_job(x, x, "dtw", options, lengths=np.array([length]), pairs=1, normalize=normalize)
    windows = Windows(job, x.values, length, normalize=normalize).take(np.arange(len(series) - length + 1))
    bounds, distances = SegmentBounds(job, normalize=normalize), job.engine.cross(job.spec, windows, windows)
    assert (bounds.between(*[bounds.summaries(windows)] * 2) <= distances).all()


def test_a_long_walk_is_mostly_pruned_by_segments(monkeypatch):
    kept, between = [], SegmentBounds.between
    monkeypatch.setattr(SegmentBounds, "between", lambda *given: kept.append(between(*given)) or kept[-1].copy())
    found = check(SERIES["walk"], 128, band=6)
    assert np.mean([(bounds <= np.median(found.distances)).mean() for bounds in kept]) < 0.2


@pytest.mark.usefixtures("every_bound")
class TestEqualsBruteForce:
    @pytest.mark.parametrize("kind", SERIES)
    def test_on_awkward_series(self, kind):
        check(SERIES[kind][:1300], LENGTH, band=3)
        check(SERIES[kind][:700], LENGTH, other=SERIES[kind][1100:1800], k=3, band=3)

    @pytest.mark.parametrize("window", WINDOWS, ids=label)
    def test_in_any_window(self, window):
        check(SERIES["walk"][:900], LENGTH, k=2, root=False, **window)

    @pytest.mark.parametrize(("metric", "options"), [*MEASURES, *SOFT, ("ddtw", {}), ("euclidean", {})], ids=label)
    def test_under_every_measure(self, metric, options):
        for normalize in (True, False):
            check(*walks(2, [300]), 20, metric, normalize=normalize, **options)

    @pytest.mark.parametrize("kind", ["walk", "copies", "flat stretches"])
    def test_in_float32(self, kind):
        check(SERIES[kind][:900].astype(np.float32), LENGTH, band=3)

    @pytest.mark.parametrize("normalize", [True, False])
    def test_with_channels(self, normalize):
        check(*walks(3, [700], 3), 20, band=3, normalize=normalize)

    @given(hard_series(), st.integers(1, 12), st.integers(1, 3), st.none() | st.integers(1, 40), st.booleans())
    def test_on_any_series(self, series, length, k, exclusion, normalize):
        check(series, length, k=k, exclusion=exclusion, normalize=normalize, band=2)

    @pytest.mark.parametrize("options", PATTERNS, ids=label)
    def test_under_step_patterns(self, options):
        check(SERIES["walk"][:300], 20, **options)

    def test_on_every_device(self, device):
        size, length = (12, 4) if device == "numba-cuda" else (130, 20)
        check(SERIES["gaps"][:size], length, k=2, band=2, device=device)

    def test_on_gpu_arrays(self, cupy):
        series = SERIES["gaps"][:90]
        found, expected = gd.profile(cupy.asarray(series), 20, band=2), gd.profile(series, 20, band=2)
        for ours, theirs in zip((*found, *found.motifs(2)), (*expected, *expected.motifs(2)), strict=True):
            np.testing.assert_array_equal(ours.get(), theirs)


@given(hard_series(), st.integers(2, 12), st.integers(1, 9))
def test_discords_are_the_farthest_that_share_no_point(series, length, count):
    found = gd.profile(series, length, band=2)
    (starts,) = np.nonzero(found.indices[:, 0] >= 0)
    expected = starts[best_first(-found.distances[starts, 0], length, count, starts)]
    discords = found.discords(count)
    np.testing.assert_equal((*discords, discords.stops), (found.distances[expected, 0], expected, expected + length))


@given(hard_series(), st.integers(2, 12), st.integers(1, 9), st.booleans())
def test_motifs_are_the_nearest_pairs_that_share_no_point(series, length, count, joins):
    found, expected = gd.profile(series, length, other=series[::-1] if joins else None, band=2), []
    for start in np.argsort(found.distances[:, 0], kind="stable"):
        pair = np.array([start, found.indices[start, 0]])
        taken = expected if joins else [*expected, *(other[::-1] for other in expected)]
        if pair[1] >= 0 and len(expected) < count and all((abs(pair - other) >= length).all() for other in taken):
            expected.append(pair)
    motifs, expected = found.motifs(count), np.array(expected, int).reshape(-1, 2)
    np.testing.assert_equal((*motifs, motifs.stops), (found.distances[expected[:, 0], 0], expected, expected + length))


def test_memory_does_not_grow_with_windows_times_length():
    series, peaks = np.random.default_rng(0).standard_normal(40_000).cumsum(), []
    for points in (10_000, 10_000, 40_000):  # the first call compiles
        tracemalloc.start()
        found = gd.profile(series[:points], 512, "euclidean", other=series[:600], threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert found.indices[:89, 0].tolist() == list(range(89))
    assert peaks[2] - peaks[1] < 30_000 * 512 * 8 / 10


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"length": 6}, ValueError, "length=6, but series has only 5 points"),
        ({"length": 0.5}, TypeError, "length must be an integer"),
        ({"other": [1]}, ValueError, "other has only 1 points"),
        ({"other": [1, 2], "exclusion": 1}, ValueError, "within one series"),
        ({"other": np.ones((4, 2))}, ValueError, "series has 1 channels and other has 2"),
        ({"other": [1, 2, np.inf]}, ValueError, "other at position 2 is inf"),
        ({"series": [1, 2, np.nan, -np.inf], "other": [1, 2]}, ValueError, "series at position 3 is -inf"),
        ({"series": [1, np.nan, 2]}, ValueError, "every window of 2 points in series holds a gap"),
        ({"series": [1, 2, 3, 1e200], "normalize_windows": False}, OverflowError, "overflow"),
        ({"exclusion": 0}, ValueError, "exclusion must be at least 1"),
        ({"k": 5}, ValueError, "only 4 windows"),
        ({"exclude": 5}, TypeError, "Did you mean exclusion"),
        ({"metric": "tquest", "threshold": 0}, ValueError, "not windows"),
    ],
)
def test_bad_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        gd.profile(**{"series": [1, 2, 3, 5, 4], "length": 2} | arguments)
