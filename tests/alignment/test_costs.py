"""`align_costs` and `table`, against the reference and values recorded from other libraries."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cpu_ref
import gpudist as gd
from gpudist.engines.cpu import CpuEngine, long_pair
from tests.cases import MEASURES, label, walks

X, Y = np.array([0, 1, 3, 2, 0, 1]), np.array([1, 0, 2, 4, 3, 1, 0])
EXAMPLE = abs(X[:, None] - Y)
USUAL = [(1, 1), (0, 1), (1, 0)]
BOTH = pytest.mark.parametrize("library", [gd, cpu_ref], ids=["gpudist", "cpu_ref"])
PATTERNS = [
    {},
    {"steps": "symmetric2", "band": 2, "per_length": True},
    {"steps": "monotonic"},
    {"steps": "symmetricP05", "open_end": True, "per_length": True},
    {"steps": gd.Steps([(1, 0), [(0, 1), (0, 1)], (1, 1)], [0, [2, 0.5], 1], [1, 0, 0]), "itakura": 3},
    {"open_begin": 2, "open_end": (3, 1)},
]


def digits(path):
    return " ".join(f"{i}{j}" for i, j in path)


def signed(seed, shapes, dtype=np.float64):
    """Whole numbers, whose sums are exact and often tie, and one forbidden cell."""
    random = np.random.default_rng(seed)
    matrices = [random.integers(-2, 3, shape).astype(dtype) for shape in shapes]
    for matrix in matrices:
        matrix[4:5, 6:7] = np.inf
    return matrices


@BOTH
@pytest.mark.parametrize(
    ("steps", "distance", "path"),
    [
        ("symmetric1", 5, "00 01 12 23 24 35 46 56"),
        ("symmetricP2", 12, "00 11 22 23 34 45 56"),
        (gd.Steps(USUAL, penalties=[0, 0.5, 0.5]), 6.5, "00 01 12 23 34 45 56"),
        (gd.Steps([(1, 1), (1, 2), (2, 1)]), 4, "00 12 24 45 56"),
        (gd.Steps([(1, 0), (0, 1), (1, 1)], [1.5, 1.5, 2]), 8.5, "00 01 12 23 24 35 46 56"),
    ],
)
def test_the_examples_of_dtw_python_librosa_and_synctoolbox(library, steps, distance, path):
    found = library.align_costs(EXAMPLE, steps=steps)
    assert (found.distance, digits(found.path)) == (distance, path)


@BOTH
def test_recorded_paths_of_whisper_and_tslearn(library):
    """From `dtw_cpu` of openai-whisper 20250625, and `dtw_path_from_metric` of tslearn 0.11.0."""
    costs = np.random.default_rng(0).standard_normal((6, 15)).astype(np.float32)
    tokens, frames = library.align_costs(costs).path.T.tolist()
    assert (tokens, frames) == ([0] * 13 + [1, 1, 2, 3, 4, 5, 5], [*range(13), 12, *[13] * 5, 14])
    distance, path = library.align_costs(abs(costs), dtype="float64")
    assert path[:, 0].tolist() == [0, 0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 3, 3, 4, 5]
    assert distance == pytest.approx(7.986959648318589, rel=1e-14)
    assert library.align_costs([[1, 0], [2, 2]]).distance == 3  # Whisper's CPU code takes a path that costs 5


@BOTH
@pytest.mark.parametrize(
    ("options", "last_row", "path"),
    [
        ({}, [6, 1, 3, 3, 3, 1, 3, 3, 4], "00 10 21 32 33 44 45 46 47 58"),
        ({"open_begin": True, "open_end": True}, [6, 1, 3, 3, 3, 1, 3, 1, 2], "00 10 20 31 41 51"),
        (
            {"steps": gd.Steps([(1, 1), (1, 2), (2, 1)], [2, 1, 1.5], [0, 0.5, 0.25])},
            [np.inf] * 3 + [4.5, 5, 1.75, 4.25, 4.75, 7.5],
            "00 12 24 36 47 58",
        ),
    ],
)
def test_recorded_tables_and_ties_of_librosa(library, options, last_row, path):
    """From librosa 0.11.0."""
    costs = np.random.default_rng(1).integers(0, 3, (6, 9))
    assert library.table(costs, **options)[-1].tolist() == last_row
    assert digits(library.align_costs(costs, **options).path) == path


@BOTH
def test_librosas_last_row_for_a_subsequence(library):
    found = library.table([1, 3, 2], [5, 0, 1, 1, 4, 2, 2, 6], cost="euclidean", open_begin=True)
    assert found[-1].tolist() == [9, 6, 3, 3, 3, 1, 1, 5]


@pytest.mark.parametrize("options", PATTERNS, ids=range(len(PATTERNS)))
def test_a_ragged_batch_on_every_engine(device, options):
    shapes = [(1, 1), (9, 12), (2, 2), (7, 7)] + [(37, 50), (18, 19)] * (device == "cpu")
    batch = signed(0, shapes)
    found = gd.align_costs(batch, device=device, **options)
    for costs, (distance, path) in zip(batch, found, strict=True):
        expected = cpu_ref.align_costs(costs, **options)
        assert (distance, path.tolist()) == (expected.distance, expected.path.tolist())
    assert_array_equal(gd.table(batch[-1], device=device, **options), cpu_ref.table(batch[-1], **options))


def test_float32_rounds_alike_and_stays_on_the_gpu(cupy, monkeypatch):
    batch = np.random.default_rng(0).standard_normal((3, 8, 11)).astype(np.float32)
    steps = gd.Steps(USUAL, [1.7, 0.3, 1], [0, 0.1, 0.1])
    expected = gd.align_costs(batch, steps=steps, device="cpu")
    monkeypatch.setattr("gpudist.engines.numba_cuda.cost_paths.LAUNCH_SECONDS", 0)  # a launch for each anti-diagonal
    found = gd.align_costs(cupy.asarray(batch), steps=steps)
    assert found.distances.dtype == np.float32
    for name in "distances", "cells", "offsets":
        assert_array_equal(getattr(found, name).get(), getattr(expected, name))
    assert_array_equal(gd.table(cupy.asarray(batch[0])).get(), gd.table(batch[0]))


def test_a_wrong_kernel_is_caught(card, monkeypatch):
    from gpudist.engines.numba_cuda import cost_paths

    run = cost_paths.run
    monkeypatch.setattr(cost_paths, "run", lambda *given: (found := run(*given))._replace(cells=found.cells * 0))
    with pytest.raises(gd.DeviceError, match="wrong result in the kernel Numba CUDA's cost paths"):
        gd.align_costs(EXAMPLE, device="cuda")


def test_large_matrices_in_several_runs_and_squares(monkeypatch):
    budget = CpuEngine.budget
    monkeypatch.setattr(CpuEngine, "budget", lambda *given: budget(*given)._replace(most_values=10**4))
    small = long_pair.GEOMETRY._replace(least_side=96, kept_cells=0, kept_width=0, threaded_work=0)
    monkeypatch.setattr(long_pair, "GEOMETRY", small)
    batch = signed(1, [(450, 410), (1, 300), (300, 1), (20, 30), (17, 500)], np.float32)
    for found, expected in zip(gd.align_costs(batch, threads=2), cpu_ref.align_costs(batch), strict=True):
        assert (found.distance, found.path.tolist()) == (expected.distance, expected.path.tolist())


def test_a_transposed_matrix_is_read_as_it_is_indexed():
    assert digits(gd.align_costs(EXAMPLE.T, steps="asymmetric").path) == digits(
        gd.align(Y, X, cost="absolute", steps="asymmetric").path
    )


@pytest.mark.parametrize(
    ("costs", "options", "error", "message"),
    [
        ([1, 2], {}, ValueError, "matrix of costs or a batch of them"),
        ([[1, 2], [3]], {}, ValueError, "rows differ in length"),
        (np.zeros((0, 3)), {}, ValueError, "C is empty"),
        ([[0, np.nan]], {}, ValueError, r"C has the cost nan at \(0, 1\)"),
        ([np.eye(2), [[-np.inf]]], {}, ValueError, "matrix 1 of C has the cost -inf"),
        ([np.eye(2), [[0, np.inf, 0]]], {}, ValueError, r"no path .* matrix 1 of C \(1 by 3\)"),
        (np.ones((3, 2)), {"steps": "monotonic"}, ValueError, r"no path .* C \(3 by 2\)"),
        (np.full((9, 9), -3e38, np.float32), {}, OverflowError, "dtype='float64'"),
        ([[1e300]], {"dtype": "float32"}, OverflowError, "overflow float32"),
        ([[1]], {"cost": "absolute"}, TypeError, "align_costs has no option 'cost'"),
    ],
)
def test_refusals(costs, options, error, message):
    with pytest.raises(error, match=message):
        gd.align_costs(costs, **options)


def test_no_path_is_refused_on_a_gpu_too(device):
    with pytest.raises(ValueError, match="no path"):
        gd.align_costs([[0, np.inf], [np.inf, np.inf]], device=device)


@pytest.mark.parametrize(("metric", "options"), [*MEASURES, ("ddtw", {}), ("dtw", {"steps": "symmetricP1"})], ids=label)
def test_tables(metric, options):
    x, y = walks(0, [21, 26], channels=2)
    for window in {}, {"band": 2}, {"itakura": 2}:
        found = gd.table(x, y, metric, **options, **window)
        assert_allclose(found, cpu_ref.table(x, y, metric, **options, **window), rtol=1e-13, atol=1e-14)


def test_the_last_cell_has_the_bits_of_the_distance(device):
    x, y = walks(1, [40, 33], dtype=np.float32)
    assert gd.table(x, y, device=device)[-1, -1] == gd.distance(x, y, root=False, device="cpu")


def test_what_table_refuses():
    with pytest.raises(MemoryError, match="align gives the path"):
        gd.table(np.zeros(2_000_000), np.zeros(2_000_000))
    with pytest.raises(ValueError, match="two series, or"):
        gd.table(X)
    with pytest.raises(ValueError, match="euclidean has no path"):
        gd.table(X, X, "euclidean")
