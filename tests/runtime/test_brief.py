"""`distance` of two short arrays skips most checks, and still gives the results and errors of the usual way."""

import numpy as np
import pytest

import gpudist as gd
from gpudist.runtime.brief import brief_distance
from tests.cases import label

X, Y = np.random.default_rng(0).standard_normal((2, 12, 2))


@pytest.mark.parametrize(
    ("metric", "options"), [("dtw", {}), ("dtw", {"band": 2, "root": False}), ("erp", {"itakura": 2})], ids=label
)
@pytest.mark.parametrize("pair", [(X[:, 0], Y[:9, 1]), (X[:1, :1], Y[:, :1])], ids=["strided", "columns"])
def test_it_has_the_bits_of_the_usual_way(metric, options, pair):
    expected = gd.distance(*(side.tolist() for side in pair), metric, **options)
    assert brief_distance(*pair, metric, options) == expected
    assert all(side.flags.writeable for side in pair)


@pytest.mark.parametrize(
    "options", [{}, {"dtype": "float64"}, {"channels_first": True}, {"cost": "cosine"}, {"metric": "ddtw"}], ids=label
)
def test_options_that_change_the_values_are_followed(options):
    x, y = (side[:4].repeat(2, axis=1).astype(np.float32) for side in (X, Y))
    assert gd.distance(x, y, **options) == gd.paired([x], [y], **options)[0]


@pytest.mark.parametrize(
    ("x", "y", "options", "error", "message"),
    [
        ([1, np.nan], [1, 2], {}, ValueError, "x at position 1 is NaN"),
        ([1, 2], [-np.inf, 2], {}, ValueError, "y at position 0 is -inf"),
        ([1e30], [0], {}, OverflowError, "overflow float32"),
        ([1e-20], [0], {}, ValueError, "underflow float32"),
        ([1], [], {}, ValueError, "y is empty"),
        ([[1, 2]], [[1, 2]], {}, ValueError, "channels of only 1 time step"),
        ([[1], [2]], [[1, 2], [3, 4]], {}, ValueError, "x has 1 channels"),
        ([1], [1, 2], {"metric": "euclidean"}, ValueError, "equal lengths"),
        ([1], [1], {"band": True}, TypeError, "band"),
        ([1], [1, 1, 1], {"metric": "adtw", "penalty": 3e38}, OverflowError, "overflows float32"),
    ],
)
def test_bad_input_is_still_refused(x, y, options, error, message):
    assert gd.distance(*np.ones((2, 2), np.float32), band=1) == 0
    with pytest.raises(error, match=message):
        gd.distance(np.array(x, np.float32), np.array(y, np.float32), **options)
