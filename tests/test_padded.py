"""What gpudist.torch computes, on NumPy and CuPy arrays."""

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


CALLS = {
    "paired": lambda on: [padded.paired(on(X), on(Y[:3]), X_LENGTHS, None, OPTIONS)],
    "gradient": lambda on: padded.gradient(on(X), on(Y[:3]), X_LENGTHS, None, OPTIONS),
    "costs": lambda on: padded.gradient_in_costs(on(X), X_LENGTHS, None, {"metric": "soft_dtw"}),
    "matrix": lambda on: padded.gradient_of_matrix(on(X), on(Y), X_LENGTHS, Y_LENGTHS, on(WEIGHTS), OPTIONS),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_gpu_keeps_its_arrays_and_gives_the_same_bits(cupy, call):
    for found, expected in zip(call(cupy.asarray), call(np.asarray), strict=True):
        np.testing.assert_array_equal(found.get(), expected, strict=True)
