"""What gpudist.torch computes, on NumPy and CuPy arrays."""

import sys
from functools import partial

import numpy as np
import pytest

from gpudist import padded

RANDOM = np.random.default_rng(0)
X, Y, WEIGHTS = (RANDOM.normal(size=shape).astype(np.float32) for shape in ((3, 5, 2), (4, 6, 2), (3, 4)))
X_LENGTHS, Y_LENGTHS = np.array([5, 2, 4]), np.array([3, 6, 1, 6])
OPTIONS = {"metric": "soft_dtw_divergence"}


@pytest.mark.parametrize("most_values", [1, 70, 200])
def test_a_matrix_gradient_is_the_weighted_sum_of_its_pairs(monkeypatch, most_values):
    monkeypatch.setattr(padded, "_MOST_GATHERED_VALUES", most_values)
    rows, columns = np.indices(WEIGHTS.shape).reshape(2, -1)
    _, of_x, of_y = padded.gradient(X[rows], Y[columns], X_LENGTHS[rows], Y_LENGTHS[columns], OPTIONS)
    found = padded.gradient_of_matrix(X, Y, X_LENGTHS, Y_LENGTHS, WEIGHTS, OPTIONS)
    np.testing.assert_allclose(found[0], np.einsum("ij,ijtc->itc", WEIGHTS, of_x.reshape(3, 4, 5, 2)), atol=1e-4)
    np.testing.assert_allclose(found[1], np.einsum("ij,ijtc->jtc", WEIGHTS, of_y.reshape(3, 4, 6, 2)), atol=1e-4)


@pytest.mark.parametrize("most_values", [1, 70, 2**22])
def test_a_batch_against_itself_needs_one_triangle(monkeypatch, most_values):
    monkeypatch.setattr(padded, "_MOST_GATHERED_VALUES", most_values)
    weights, options = WEIGHTS[[0, 1, 2, 1]], {"metric": "soft_dtw", "band": 1}
    expected = sum(padded.gradient_of_matrix(Y, Y, Y_LENGTHS, Y_LENGTHS, weights, options))
    counts, gradient = [], padded.gradient
    monkeypatch.setattr(padded, "gradient", lambda x, *rest: counts.append(len(x)) or gradient(x, *rest))
    (found,) = padded.gradient_of_matrix(Y, None, Y_LENGTHS, None, weights, options)
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert sum(counts) == 4 * 5 / 2


CALLS = {
    "paired": lambda x, on: [padded.paired(x, on(Y[:3]), X_LENGTHS, None, OPTIONS)],
    "cdist": lambda x, on: [padded.cdist(x, on(Y), X_LENGTHS, Y_LENGTHS, OPTIONS)],
    "gradient": lambda x, on: padded.gradient(x, on(Y[:3]), X_LENGTHS, None, OPTIONS),
    "costs": lambda x, on: padded.gradient_in_costs(x, X_LENGTHS, None, {"metric": "soft_dtw"}),
    "matrix": lambda x, on: padded.gradient_of_matrix(x, on(Y), X_LENGTHS, Y_LENGTHS, on(WEIGHTS), OPTIONS)[:1],
    "own matrix": lambda x, on: padded.gradient_of_matrix(x, None, X_LENGTHS, None, on(WEIGHTS[:, :3]), OPTIONS),
}


def with_value(value, position=1):
    """X with one value of series 1 replaced. That series' padding starts at position 2."""
    changed = X.copy()
    changed[1, position, 0] = value
    return changed


@pytest.mark.parametrize("name", ["paired", "cdist", "gradient", "costs", "matrix"])
@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_a_bad_value_makes_nan_of_its_own_series_results(name, value):
    call = partial(CALLS[name], on=np.asarray)
    for found, padded_with_it, usual in zip(call(with_value(value)), call(with_value(value, 2)), call(X), strict=True):
        assert np.isnan(found[1]).all()
        np.testing.assert_array_equal(found[::2], usual[::2])
        np.testing.assert_array_equal(padded_with_it, usual)


@pytest.mark.parametrize("options", [{"metric": "dtw"}, {"metric": "gak", "sigma": 1}, OPTIONS], ids=str)
def test_a_distance_that_overflows_has_no_finite_gradient(options):
    distances, of_x, of_y = padded.gradient(with_value(1e25), Y[:3], None, None, options)
    assert np.isfinite(distances).tolist() == [True, False, True]
    assert np.isnan(of_x[1]).all()
    assert np.isnan(of_y[1]).all()


def test_series_near_zero_are_not_refused():
    _, of_x, _ = padded.gradient(1e-20 * X[:, :1], 0 * X[:, :1], None, None, {"metric": "soft_dtw"})
    np.testing.assert_allclose(of_x, 2e-20 * X[:, :1], rtol=1e-6)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_gpu_keeps_its_arrays_and_gives_the_same_bits(cupy, call):
    for x in X, with_value(np.nan), with_value(1e25):
        for found, expected in zip(call(cupy.asarray(x), cupy.asarray), call(x, np.asarray), strict=True):
            np.testing.assert_array_equal(found.get(), expected, strict=True)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_the_host_does_not_wait_for_a_gpu_whose_kernels_are_proven(cupy, card, monkeypatch, call):
    monkeypatch.setattr("gpudist.engines.checks.LONG_CALL_CYCLES", np.inf)  # the stand-in's clock is slow
    monkeypatch.setattr("gpudist.engines.checks.PERIOD_CYCLES", np.inf)
    on = sys.modules["cupy"].asarray
    call(on(X), on)
    card.reset_counters()
    call(on(X), on)
    assert card.launches
    assert (card.waits, card.downloaded_bytes) == (0, 0)
