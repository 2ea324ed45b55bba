"""Each engine's selection of neighbours is that of a stable sort."""

import numpy as np
import pytest

import gpudist as gd
from gpudist.core.arrays import to_host
from gpudist.engines.cpu import CpuEngine
from gpudist.engines.cuda import CudaEngine, selection
from gpudist.engines.cuda.magnitudes import magnitudes
from gpudist.engines.searching import Scores
from tests.cases import walks

TINY = np.finfo(np.float32).smallest_subnormal
VALUES = {
    "all tied": [1.0],
    "few levels": [-2.0, -0.0, 0.0, TINY, 2 * TINY, -TINY, 3.0, np.inf],
    "distinct": np.random.default_rng(0).standard_normal(10**5),
}


@pytest.mark.parametrize("start", [CpuEngine, CudaEngine])
@pytest.mark.parametrize("values", VALUES.values(), ids=VALUES)
@pytest.mark.parametrize(("k", "dtype"), [(1, "f4"), (2, "f8"), (129, "f4"), (512, "f8"), (513, "f4"), (1650, "f8")])
def test_tiles_in_any_order_and_layout(cupy, monkeypatch, start, values, k, dtype):
    monkeypatch.setattr(selection, "MOST_SORTED", 700)  # so that the largest k takes a tile in two launches
    random, engine, selves = np.random.default_rng(k), start(), np.array([5, 700, 1699])
    matrix = random.choice(np.array(values, dtype), (3, 1700))
    with engine.running():
        nearest = engine.search_kernels().nearest(4, k, matrix.dtype)
        for turn, columns in enumerate(np.split(random.permutation(1700), [1, 513, 600])):
            tile = np.where(columns == selves[:, None], np.nan, matrix[:, columns]).copy("CF"[turn % 2])
            nearest.offer(slice(1, 4), engine.xp.asarray(columns), Scores(engine.xp.asarray(tile)))
        to_beat, (distances, indices) = to_host(nearest.cutoffs), map(to_host, nearest.result())
    order = np.argsort(matrix, axis=1, kind="stable")
    expected = order[order != selves[:, None]].reshape(3, -1)[:, :k]
    np.testing.assert_array_equal(indices[1:], expected)
    assert distances[1:].tobytes() == np.take_along_axis(matrix, expected, axis=1).tobytes()
    np.testing.assert_array_equal(to_beat, [np.inf, *distances[1:, -1]])


def test_a_block_takes_several_queries_in_turn(cupy, card):
    card.attributes["MultiProcessorCount"] = 1
    X, Y = np.array(walks(1, [3] * 50)), np.array(walks(2, [3] * 7))
    np.testing.assert_array_equal(gd.knn(X, Y, k=3, device="cuda"), gd.knn(X, Y, k=3, device="cpu"))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", [1, 129, 5000])
def test_magnitudes_on_the_device(cupy, dtype, size):
    values, tiny = np.zeros((size, 1), dtype), np.finfo(dtype).smallest_subnormal
    assert magnitudes(CudaEngine(), cupy.asarray(values)) == (0, 0)
    values[size // 2], values[-1] = 7, -tiny
    assert magnitudes(CudaEngine(), cupy.asarray(values)) == (tiny, 7 if size > 1 else tiny)
    values[0] = -np.nan
    assert np.isnan(magnitudes(CudaEngine(), cupy.asarray(values))[1])


@pytest.mark.parametrize(
    ("call", "options", "most"),
    [(gd.cdist, {}, 8), (gd.knn, {"k": 1, "prune": False}, 12), (gd.knn, {"k": 100, "prune": False}, 12)],
)
@pytest.mark.parametrize("window", [{}, {"band": 3}, {"band": 0}], ids=str)
def test_a_tile_takes_a_handful_of_launches(cupy, card, call, options, most, window):
    import cupy

    card.attributes["ClockRate"] = 1_980_000
    X, Y = (cupy.asarray(np.array(walks(seed, [16] * 120, dtype=np.float32))) for seed in (1, 2))
    call(X, Y, **options, **window)
    card.reset_counters()
    call(X, Y, **options, **window)
    assert len(card.launches) + len(card.library_launches) + card.uploads <= most
    assert set(card.library_launches) <= {"fill", "copy"}
    assert card.waits == 2  # one for the check of each side's values
