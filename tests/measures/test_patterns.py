"""DTW's step patterns, open ends and division by the length."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cpu_ref
import gpudist as gd
from gpudist.engines.cpu import general_pair, long_pair
from gpudist.rules.patterns import NAMED
from gpudist.runtime.checking import checked_job
from gpudist.runtime.dense import Rectangle
from gpudist.runtime.large.digests import format_2
from tests.cases import WINDOWS, assert_close, assert_same_neighbours, label, walks

X, Y = [0, 1, 3, 2, 0, 1], [1, 0, 2, 4, 3, 1, 0]
QUERY, SERIES = [1, 3, 2], [5, 0, 1, 1, 4, 2, 2, 6]
NEIGHBOURS = [(1, 1), (0, 1), (1, 0)]
OWN = {
    "penalised": gd.Steps(NEIGHBOURS, penalties=[0, 0.5, 0.25]),
    "skipping": gd.Steps([(1, 1), (1, 2), (2, 1)]),
    "odd": gd.Steps([(3, 1), [(0, 2), (1, 0)], (1, 1), (0, 1)], [0, [1, 0.5], 3, 1], [1, 0, 2, 0], "m"),
}
PATTERNS = {name: name for name in NAMED} | OWN
ENDS = [
    {},
    {"open_begin": True, "open_end": True},
    {"open_begin": 2, "open_end": 1, "per_length": True},
    {"open_begin": (9, 0), "open_end": (2, 9), "per_length": True},
]
# Every pattern and every kind of end, without the time to compile all their combinations.
SAMPLE = [{"steps": name, **ENDS[(k + 1) % len(ENDS)]} for k, name in enumerate(PATTERNS)]
SAMPLE += [{"steps": "symmetric2"}, {"steps": "monotonic"}, {"steps": "penalised", "per_length": True}]
BOTH = pytest.mark.parametrize("library", [gd, cpu_ref], ids=["gpudist", "cpu_ref"])


def resolved(options):
    return options | {"steps": PATTERNS[options["steps"]]}


def digits(path):
    return " ".join(f"{i}{j}" for i, j in path)


def whole_numbers(seed, lengths):
    """Their sums are exact, so ties are common and are real."""
    random = np.random.default_rng(seed)
    return [random.integers(0, 4, length).astype(float) for length in lengths]


@BOTH
@pytest.mark.parametrize(
    ("steps", "distance", "divisor", "swapped", "path"),
    [
        ("symmetric1", 5, 13, 5, "00 01 12 23 24 35 46 56"),
        ("symmetric2", 8, 13, 8, "00 01 12 23 24 35 46 56"),
        ("asymmetric", 4, 6, 5, "00 12 24 35 46 56"),
        ("symmetricP05", 9, 13, 9, "00 11 22 23 24 35 46 56"),
        ("symmetricP1", 9, 13, 9, "00 11 12 23 24 35 46 56"),
        ("symmetricP2", 12, 13, 12, "00 11 22 23 34 45 56"),
        ("asymmetricP1", 4.5, 6, 5.5, "00 11 12 23 24 35 46 56"),
    ],
)
def test_the_patterns_of_dtw_python(library, steps, distance, divisor, swapped, path):
    options = {"steps": steps, "cost": "absolute"}
    found = library.align(X, Y, **options)
    assert (found.distance, digits(found.path)) == (distance, path)
    assert library.distance(Y, X, **options) == swapped
    assert library.distance(X, Y, per_length=True, **options) == distance / divisor


@BOTH
@pytest.mark.parametrize(
    ("options", "distance", "path"),
    [
        ({"steps": "asymmetric", "open_end": True}, 7 / 3, "00 12 22"),
        ({"steps": "asymmetric", "open_begin": True}, 5 / 3, "03 15 27"),
        ({"steps": "asymmetric", "open_begin": True, "open_end": True}, 1 / 3, "03 15 25"),
        ({"steps": "symmetric2", "open_end": True}, 0.7, "00 01 02 03 14 25 26"),
        ({"open_begin": True, "open_end": True, "per_length": False}, 1, "03 14 25"),  # librosa's and tslearn's
    ],
    ids=label,
)
def test_the_open_ends_of_dtw_python(library, options, distance, path):
    found = library.align(QUERY, SERIES, cost="absolute", **{"per_length": True} | options)
    assert (found.distance, digits(found.path)) == (distance, path)


@BOTH
def test_a_match_may_start_at_the_first_point_though_dtw_python_forbids_it(library):
    assert library.distance(QUERY, [*QUERY, 9], steps="asymmetricP1", open_begin=True, open_end=True) == 0


@BOTH
def test_the_steps_of_librosa_and_synctoolbox(library):
    def aligned(*arguments, **keywords):
        return library.align(X, Y, cost="absolute", steps=gd.Steps(*arguments, **keywords))

    assert aligned(NEIGHBOURS, [2, 1, 1]).distance == 8
    assert aligned(np.array(NEIGHBOURS), penalties=np.array([0, 0.5, 0.5])).distance == 6.5
    assert aligned([(1, 0), (0, 1), (1, 1)], [1.5, 1.5, 2]).distance == 8.5
    distance, path = aligned([(1, 1), (1, 2), (2, 1)])
    assert (distance, digits(path)) == (4, "00 12 24 45 56")


@BOTH
def test_the_psi_and_penalty_of_dtaidistance(library):
    assert library.distance(X, Y, root=False, open_end=(1, 0)) == 4
    assert library.distance(X, Y, root=False, open_begin=(0, 1)) == 4
    assert library.distance(X, Y, open_begin=1, open_end=1) == math.sqrt(3)
    assert library.distance(X, Y, root=False, steps=gd.Steps(NEIGHBOURS, penalties=[0, 0.25, 0.25])) == 5.75


@BOTH
def test_values_recorded_from_peers(library):
    """From dtw-python 1.9.0, librosa 0.11.0 and dtaidistance 2.5.1."""
    x = [0.31, -1.24, 0.57, 1.93, 2.41, 0.86, -0.42, -1.75, -0.68, 0.29, 1.12]
    y = [1.47, 0.22, -0.93, -1.38, 0.74, 2.06, 2.63, 1.19, 0.05, -1.51, -1.02, 0.63, 1.84, 2.2]

    def distance(**options):
        return pytest.approx(library.distance(x, y, **{"cost": "euclidean"} | options), rel=1e-9)

    normalised = {  # with a closed end, and with an open one
        "symmetric2": [0.3512, 0.3034782609],
        "asymmetric": [0.4354545455, 0.3818181818],
        "symmetricP1": [0.6048, 0.5691304348],
    }
    for steps, expected in normalised.items():
        assert [distance(steps=steps, open_end=is_open, per_length=True) for is_open in (False, True)] == expected
    assert distance(steps="asymmetric", open_begin=True, open_end=True, per_length=True) == 0.2690909091
    assert distance(steps=gd.Steps([(1, 2), (1, 1), [(1, 1), (1, 0)], [(1, 2), (1, 0)]])) == 4.79  # typeIIIc

    of_librosa = gd.Steps([(1, 1), (1, 2), (2, 1)], [2, 3, 3], [0, 0.5, 0.25])
    assert distance(steps=of_librosa) == 11.48
    assert distance(steps=of_librosa, open_begin=True, open_end=True) == 6.53

    penalised = gd.Steps(NEIGHBOURS, penalties=[0, 0.25, 0.25])
    assert distance(cost="squared", open_begin=2, open_end=2) == 1.037641556608061
    assert distance(cost="squared", open_begin=(1, 3), open_end=(0, 2), steps=penalised) == 1.2556671533491668


def all_paths(costs, steps, band, open_begin=False, open_end=False, per_length=False):
    """Each path that is allowed, with its score."""
    n, m = costs.shape
    begin, end = (
        (0, m * slack) if isinstance(slack, bool) else np.broadcast_to(slack, 2) for slack in (open_begin, open_end)
    )

    def is_inside(i, j):
        return i < n and j < m and min(0, m - n) - band <= j - i <= max(0, m - n) + band

    def continued(path, total):
        i, j = path[-1]
        if (i == n - 1 and m - 1 - j <= end[1]) or (j == m - 1 and n - 1 - i <= end[0]):
            yield total / ({"n+m": i + j + 2, "n": i + 1, "m": j + 1}[steps.divisor] if per_length else 1), path
        for legs, weights, penalty in zip(steps.moves, steps.weights, steps.penalties, strict=True):
            cells = [tuple(cell) for cell in (np.cumsum(legs, axis=0) + path[-1]).tolist()]
            if all(is_inside(*cell) for cell in cells):
                charge = sum(weight * costs[cell] for weight, cell in zip(weights, cells, strict=True))
                yield from continued(path + cells, total + charge + penalty)

    for cell in {(0, j) for j in range(begin[1] + 1)} | {(i, 0) for i in range(begin[0] + 1)}:
        if is_inside(*cell):
            yield from continued([cell], costs[cell])


@pytest.mark.parametrize("name", PATTERNS)
@pytest.mark.parametrize("ends", ENDS, ids=label)
def test_the_reference_finds_the_best_of_all_paths(name, ends):
    for seed, (n, m) in enumerate([(1, 1), (1, 4), (4, 1), (2, 5), (4, 4), (5, 3), (4, 5), (5, 5)]):
        x, y = whole_numbers(seed, [n, m])
        for band in (0, 1, 9):
            options = {"steps": PATTERNS[name], "cost": "absolute", "band": band, **ends}
            paths = list(all_paths(abs(x[:, None] - y), (NAMED | OWN)[name], band, **ends))
            least = min((score for score, _ in paths), default=math.inf)
            assert cpu_ref.distance(x, y, **options) == least
            if paths:
                assert (least, list(map(tuple, cpu_ref.align(x, y, **options).path))) in paths


@pytest.mark.parametrize("options", SAMPLE, ids=label)
def test_distances_and_paths_on_the_cpu(options):
    """Ragged lanes and lanes of one length, of more rows than a slab, and one pair alone."""
    for seed, (shortest, longest) in enumerate([(1, 30), (18, 24), (21, 21)]):
        A, B = (
            whole_numbers([seed, side], np.random.default_rng(side).integers(shortest, longest + 1, 7))
            for side in (0, 1)
        )
        for window in WINDOWS:
            given = resolved(options) | window | {"device": "cpu"}
            expected = cpu_ref.cdist(A, B, **given)
            assert_array_equal(gd.cdist(A, B, **given), expected)
            assert_array_equal(gd.cdist(A, B[:1], **given), expected[:, :1])
            assert gd.distance(A[0], B[0], **given) == expected[0, 0]
            pairs = [(a, b) for a in A[:3] for b in B if cpu_ref.distance(a, b, **given) < math.inf]
            for (a, b), found in zip(
                pairs, gd.align_paired(*zip(*pairs, strict=True), **given) if pairs else (), strict=True
            ):
                distance, path = cpu_ref.align(a, b, **given)
                assert (found.distance, found.path.tolist()) == (distance, path.tolist())


@pytest.mark.parametrize("options", SAMPLE, ids=label)
def test_every_engine_gives_the_same_bits(device, options):
    case = SAMPLE.index(options)
    dtype, channels = (np.float32, np.float64)[case % 2], (None, None, 3, None, 17)[case % 5]
    A, B = walks(case, [9, 6], channels, dtype), walks(case + 1, [8, 11], channels, dtype)
    for window in ({}, WINDOWS[1 + case % 4]):
        given = resolved(options) | window | {"channels_first": False}
        found = gd.cdist(A, B, device=device, **given)
        assert_close(found, cpu_ref.cdist(A, B, **given))
        assert_array_equal(found, gd.cdist(A, B, device="cpu", **given))


@pytest.mark.parametrize("window", [{}, {"band": 2}, {"itakura": 3}], ids=label)
def test_a_large_pattern_takes_the_general_gpu_kernel_over_several_launches(device, monkeypatch, window):
    if device != "cpu":
        monkeypatch.setattr("gpudist.engines.numba_cuda.launch.LAUNCH_SECONDS", 5e-6)
    options = {"steps": gd.Steps([(1, 1), (1, 6), (5, 1), (0, 1)], [3, 0, 0, 3]), "open_end": 1, **window}
    A, B = whole_numbers(0, [13, 8]), whole_numbers(1, [15])
    assert_array_equal(gd.cdist(A, B, device=device, **options), cpu_ref.cdist(A, B, **options))


def test_paths_are_the_same_on_every_engine(device):
    x, y = whole_numbers(0, [9, 12])
    for options in ({"steps": "symmetricP1", "open_end": True}, {"steps": "monotonic"}):
        assert_array_equal(gd.align(x, y, device=device, **options).path, cpu_ref.align(x, y, **options).path)


@pytest.mark.parametrize("options", [SAMPLE[2], SAMPLE[5], SAMPLE[10]], ids=label)
@pytest.mark.parametrize("window", [{}, {"band": 5}, {"itakura": 2}], ids=label)
def test_a_long_pair_is_swept_in_blocks_and_stripes(monkeypatch, options, window):
    monkeypatch.setattr(general_pair, "BLOCK_CELLS", 64)
    monkeypatch.setattr(general_pair, "_SLOWDOWN_OF_ONE_LANE", math.inf)
    monkeypatch.setattr(long_pair, "GEOMETRY", long_pair.GEOMETRY._replace(least_side=1, threaded_work=0))
    (x, y), given = whole_numbers(0, [301, 280]), resolved(options) | window | {"device": "cpu"}
    distance, path = cpu_ref.align(x, y, **given)
    for threads in 1, 3:
        found = gd.align(x, y, threads=threads, **given)
        assert gd.distance(x, y, threads=threads, **given) == found.distance == distance
        assert_array_equal(found.path, path)
        assert_array_equal(gd.table(x, y, threads=threads, **given), cpu_ref.table(x, y, **given))


@pytest.mark.parametrize(
    "options",
    [
        {"open_begin": True, "open_end": True},
        {"steps": "symmetric2", "open_begin": (200, 9), "open_end": (150, 120), "per_length": True},
    ],
    ids=label,
)
def test_open_ends_of_a_long_pair_cross_squares_and_threads(monkeypatch, options):
    small = long_pair.GEOMETRY._replace(least_side=96, kept_cells=0, kept_width=0, threaded_work=0)
    monkeypatch.setattr(long_pair, "GEOMETRY", small)
    for window in {}, {"band": 20}, {"itakura": 2}:
        for x, y in whole_numbers(0, [450, 410]), whole_numbers(1, [30, 500]), whole_numbers(2, [300, 1]):
            given = options | window | {"device": "cpu", "threads": 2}
            found, (distance, path) = gd.align(x, y, **given), cpu_ref.align(x, y, **given)
            assert gd.distance(x, y, **given) == found.distance == distance
            assert_array_equal(found.path, path)
            assert_array_equal(gd.table(x, y, **given), cpu_ref.table(x, y, **given))


@pytest.mark.parametrize(
    ("options", "symmetric"),
    [
        ({"steps": "symmetric2"}, True),
        ({"open_begin": 2, "open_end": 1, "per_length": True}, True),
        ({"steps": "asymmetric"}, False),
        ({"open_begin": True, "open_end": True}, False),
        ({"steps": OWN["penalised"], "per_length": True}, False),
        ({"steps": gd.Steps(NEIGHBOURS, divisor="n"), "per_length": True}, False),
    ],
)
def test_a_directed_pattern_or_end_makes_the_measure_directed(options, symmetric):
    A = walks(0, [9, 12, 10, 14])
    matrix = gd.cdist(A, device="cpu", **options)
    assert_close(matrix, cpu_ref.cdist(A, A, **options))
    assert np.array_equal(matrix, matrix.T) == symmetric
    for library in (gd, cpu_ref):
        if symmetric:
            assert_close(matrix[np.triu_indices(4, 1)], library.pdist(A, **options))
        else:
            with pytest.raises(ValueError, match="directed"):
                library.pdist(A, **options)


def test_a_series_may_be_at_some_distance_from_itself():
    assert gd.cdist([[1, 2, 3]], steps=gd.Steps([(1, 1)], penalties=[2]), root=False) == 4


@pytest.mark.parametrize(
    "options",
    [{"per_length": True}, {"steps": "asymmetric"}, {"open_begin": 9, "open_end": 9, "per_length": True}],
    ids=label,
)
def test_searches_stay_exact(options):
    A = walks(0, np.random.default_rng(0).integers(10, 120, 300))
    found, matrix = gd.knn(A[:60], A, k=3, device="cpu", **options), gd.cdist(A[:60], A, device="cpu", **options)
    assert_same_neighbours(found, gd.knn(A[:60], A, k=3, device="cpu", prune=False, **options))
    assert_array_equal(found.indices, np.argsort(matrix, axis=1, kind="stable")[:, :3])

    query, series = walks(1, [24, 3000])
    windows = np.lib.stride_tricks.sliding_window_view(series, len(query))
    distances = gd.cdist([gd.znormalize([query])[0]], gd.znormalize(windows), device="cpu", **options)[0]
    assert_close(gd.search(query, series, device="cpu", **options).distances, distances.min(keepdims=True))


@pytest.mark.parametrize("window", [{}, {"band": 0}], ids=label)
def test_with_no_path_the_distance_is_infinite_and_align_says_so(device, window):
    options = {"steps": "asymmetric", "device": device, **window}
    assert gd.distance(QUERY, SERIES, **options) == math.inf
    with pytest.raises(ValueError, match=r"no path between x \(3 points\) and y \(8 points\)"):
        gd.align(QUERY, SERIES, **options)
    with pytest.raises(ValueError, match=r"between series 2 of X \(3 points\) and series 2 of Y \(8 points\)"):
        gd.align_paired([X, X, QUERY, X, X], [X, X, SERIES, X, X], **options)


@pytest.mark.parametrize("steps", ["asymmetric", gd.Steps([(1, 1), (1, 2)], penalties=[0, 1e38])], ids=["named", "own"])
def test_no_path_is_told_from_an_overflow(device, steps):
    options, (short, middle, long) = {"steps": steps, "device": device}, (np.full(n, 4e18, "f") for n in (3, 7, 12))
    assert gd.cdist([short], [middle, short, long], **options).tolist() == [[math.inf, 0, math.inf]]
    assert gd.table(short, long, **options)[-1, -1] == math.inf
    with pytest.raises(ValueError, match="no path"):
        gd.align(short, long, **options)
    with pytest.raises(OverflowError, match="series 1 of X and series 1 of Y"):
        gd.paired([short, middle], [long, -long], **options)


@pytest.mark.parametrize("options", [{"steps": "asymmetric"}, {"open_end": True, "band": 3}], ids=label)
def test_crosscheck_takes_a_directed_pattern_and_long_series(monkeypatch, options):
    monkeypatch.setattr("gpudist.engines.choice.GPU_ENGINES", {})
    monkeypatch.setattr("gpudist.validation._REFERENCE_CELLS", 1e6)
    report = gd.crosscheck(walks(0, [1000, 300, 900]), **options)
    assert report.ok
    assert report.cut_to < 1000


def test_true_is_not_taken_for_one_point():
    assert [gd.distance([5], [5, 1, 0], open_end=slack) for slack in (1, True, 1, 2)] == [4, 0, 4, 0]


def test_a_checkpoint_knows_its_steps_and_ends():
    def digest(**options):
        return format_2(checked_job([X], [Y], "dtw", options), Rectangle((1, 1)))

    assert digest(steps="symmetric1", open_begin=False, open_end=(0, 0), per_length=False) == digest()
    assert digest(steps=pickle.loads(pickle.dumps(OWN["odd"]))) == digest(steps=OWN["odd"])
    others = [{"steps": steps} for steps in PATTERNS.values()] + [{"open_end": slack} for slack in (1, True, (0, 1))]
    assert len({digest(**options) for options in others}) == len(others)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "moves must be a list of 1 to 32"),
        (("symmetric2",), "moves must be a list"),
        (((1, 1),), r"moves\[0\] must be a pair"),
        (([(1, 1), (0, 0)],), r"moves\[1\] must advance"),
        (([(1, -1)],), r"moves\[0\] must be at least 0"),
        (([(1, 1.5)],), r"moves\[0\] must be an integer"),
        (([[(1, 30), (0, 3)]],), "at most 32 points"),
        ((NEIGHBOURS, [1, 2]), "weights must be a list with an entry for each move, 3 in all"),
        (([[(1, 1), (0, 1)]], [[2]]), r"weights\[0\] must be a list with an entry for each leg"),
        ((NEIGHBOURS, [1, -1, 1]), r"weights\[1\] must be between 0"),
        ((NEIGHBOURS, None, [0, 0, math.nan]), r"penalties\[2\] must be finite"),
        ((NEIGHBOURS, None, None, "N"), "unknown divisor"),
    ],
)
def test_bad_steps_are_refused(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gd.Steps(*arguments)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": "symmetric3"}, "choose from symmetric1"),
        ({"steps": NEIGHBOURS}, "or a gpudist.Steps"),
        ({"open_end": -1}, "open_end must be at least 0"),
        ({"open_begin": (1, 2, 3, 4)}, "a number for x and one for y"),
        ({"open_begin": 0.1}, "must be an integer"),
        ({"steps": gd.Steps([(1, 1)], penalties=[1e300]), "dtype": "float32"}, "does not fit float32"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises((TypeError, ValueError, OverflowError), match=message):
        gd.distance(X, Y, **options)
