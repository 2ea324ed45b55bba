"""`profile` against `cdist` of all the windows."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpudist as gd
from tests.cases import MEASURES, WINDOWS, label, walks
from tests.subsequences.cases import LENGTH, SERIES, best_first, hard_series, windows_of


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


class TestEqualsBruteForce:
    @pytest.mark.parametrize("kind", SERIES)
    def test_on_awkward_series(self, kind):
        check(SERIES[kind][:1300], LENGTH, band=3)
        check(SERIES[kind][:700], LENGTH, other=SERIES[kind][1100:1800], k=3, band=3)

    @pytest.mark.parametrize("window", WINDOWS, ids=label)
    def test_in_any_window(self, window):
        check(SERIES["walk"][:900], LENGTH, k=2, root=False, **window)

    @pytest.mark.parametrize(("metric", "options"), [*MEASURES, ("ddtw", {}), ("euclidean", {})], ids=label)
    @pytest.mark.parametrize("normalize", [True, False])
    def test_under_every_measure(self, metric, options, normalize):
        check(*walks(2, [600]), 20, metric, normalize=normalize, **options)

    @pytest.mark.parametrize("kind", ["walk", "copies", "flat stretches"])
    def test_in_float32(self, kind):
        check(SERIES[kind][:900].astype(np.float32), LENGTH, band=3)

    @pytest.mark.parametrize("normalize", [True, False])
    def test_with_channels(self, normalize):
        check(*walks(3, [700], 3), 20, band=3, normalize=normalize)

    @given(hard_series(), st.integers(1, 12), st.integers(1, 3), st.none() | st.integers(1, 40), st.booleans())
    def test_on_any_series(self, series, length, k, exclusion, normalize):
        check(series, length, k=k, exclusion=exclusion, normalize=normalize, band=2)

    def test_on_every_device(self, device):
        size, length = (14, 4) if device == "numba-cuda" else (300, 20)
        check(SERIES["gaps"][:size], length, k=2, band=2, device=device)

    def test_on_gpu_arrays(self, cupy):
        series = SERIES["gaps"][:250]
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


def test_memory_does_not_hold_every_window():
    series = np.random.default_rng(0).standard_normal(40_000).cumsum()
    gd.profile(series[:2000], 512, "euclidean", other=series[:600], threads=1)  # compiles
    tracemalloc.start()
    found = gd.profile(series, 512, "euclidean", other=series[:600], threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.indices[:89, 0].tolist() == list(range(89))
    assert peak < len(series) * 512 * 8 / 3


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
