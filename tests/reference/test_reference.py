"""cpu_ref against enumeration of every path, worked examples and published results."""

import csv
import inspect
import math
import re
import subprocess
import sys
import tracemalloc
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from scipy.spatial import distance as scipy_distance

import cpu_ref
from cpu_ref.windows import Window
from gpudist.core.spans import itakura_span
from tests.cases import label
from tests.path_costs import COSTS, GAP, RADIUS, WITH_GAPS, WITH_PATHS, path_distance, running_totals

X, Y, Z = [0, 0, 1, 1, 5, 3], [1, 4, 4, 1, 1, 0], [1, 4, 4, 1]
WINDOWS = [{}, {"band": 0}, {"band": 1}, {"band_fraction": 0.3}, {"itakura": 1}, {"itakura": 2}, {"itakura": 3.5}]
SHAPES = [(1, 1), (1, 4), (3, 1), (2, 2), (2, 5), (4, 3), (5, 5), (4, 6)]


NAMED_COSTS = [name for name in COSTS if name]


def itakura_cells(n, m, slope):
    s, T = Fraction(str(slope)), (n - 1) * (m - 1)
    cells = set()
    for i, j in product(range(n), range(m)):
        a, b = i * (m - 1), j * (n - 1)
        if b <= s * a and a <= s * b and T - b <= s * (T - a) and T - a <= s * (T - b):
            cells.add((i, j))
    steps = max(n - 1, m - 1, 1)
    for k in range(steps + 1):
        cells.add(tuple(math.floor(Fraction(k * extent, steps) + Fraction(1, 2)) for extent in (n - 1, m - 1)))
    return cells


def table_cells(n, m, band=None, band_fraction=None, itakura=None):
    if itakura is not None:
        return {(0, 0)} | {(i + 1, j + 1) for i, j in itakura_cells(n, m, itakura)}
    if band_fraction is not None:
        band = math.ceil(Fraction(str(band_fraction)) * max(n, m))
    cells = product(range(n + 1), range(m + 1))
    return {(i, j) for i, j in cells if band is None or min(0, m - n) - band <= j - i <= max(0, m - n) + band}


def alignments(cells, i, j):
    """Every way from (0, 0) to (i, j) through the cells, as steps (point of x, point of y) with None for a skip."""
    if (i, j) == (0, 0):
        yield []
    elif (i, j) in cells:
        for before, step in (
            ((i - 1, j - 1), (i - 1, j - 1)),
            ((i - 1, j), (i - 1, None)),
            ((i, j - 1), (None, j - 1)),
        ):
            for start in alignments(cells, *before):
                yield [*start, step]


def warping_paths(cells, i, j):
    if (i, j) == (1, 1):
        yield [(0, 0)]
    elif (i, j) in cells and i > 0 and j > 0:
        for before in ((i - 1, j - 1), (i - 1, j), (i, j - 1)):
            for start in warping_paths(cells, *before):
                yield [*start, (i - 1, j - 1)]


def tiny_pairs(cost, window):
    rng = np.random.default_rng(0)
    for n, m in SHAPES:
        x, y = rng.uniform(-60, 60, (n, 2)), rng.uniform(-60, 60, (m, 2))
        yield x, y, np.array([[COSTS[cost](a, b) for b in y] for a in x]), table_cells(n, m, **window)


def splitting_epsilon(costs):
    """About a third of the pairs match, and none is near the threshold."""
    return np.sort(costs, axis=None)[costs.size // 3] * (1 + 1e-6)


@pytest.mark.parametrize("window", WINDOWS, ids=str)
class TestAgainstEnumeration:
    @pytest.mark.parametrize("cost", NAMED_COSTS)
    def test_dtw(self, cost, window):
        for x, y, costs, cells in tiny_pairs(cost, window):
            best = min(sum(costs[step] for step in path) for path in warping_paths(cells, *costs.shape))
            expected = math.sqrt(best) if cost == "squared" else best
            assert cpu_ref.distance(x, y, cost=cost, **window) == pytest.approx(expected, rel=1e-10)

    @pytest.mark.parametrize("cost", NAMED_COSTS)
    def test_erp(self, cost, window):
        gap = [3.0, -7.0]
        for x, y, costs, cells in tiny_pairs(cost, window):
            price = dict(np.ndenumerate(costs))
            price |= {(i, None): COSTS[cost](a, gap) for i, a in enumerate(x)}
            price |= {(None, j): COSTS[cost](b, gap) for j, b in enumerate(y)}
            best = min(sum(price[step] for step in steps) for steps in alignments(cells, *costs.shape))
            assert cpu_ref.distance(x, y, "erp", cost=cost, gap=gap, **window) == pytest.approx(best, rel=1e-10)

    @pytest.mark.parametrize("cost", COSTS)
    def test_edr(self, cost, window):
        for x, y, costs, cells in tiny_pairs(cost, window):
            epsilon = splitting_epsilon(costs)
            best = min(
                sum(None in step or costs[step] > epsilon for step in steps)
                for steps in alignments(cells, *costs.shape)
            )
            assert cpu_ref.distance(x, y, "edr", cost=cost, epsilon=epsilon, **window) == best

    @pytest.mark.parametrize("cost", COSTS)
    def test_lcss(self, cost, window):
        for x, y, costs, cells in tiny_pairs(cost, window):
            epsilon, (n, m) = splitting_epsilon(costs), costs.shape
            matches = {
                (i, j) for (i, j), value in np.ndenumerate(costs) if value <= epsilon and (i + 1, j + 1) in cells
            }
            if "itakura" in window:
                longest = max(len(matches.intersection(steps)) for steps in alignments(cells, n, m))
            else:
                longest = max(
                    size
                    for size in range(min(n, m) + 1)
                    for picks in product(combinations(range(n), size), combinations(range(m), size))
                    if matches.issuperset(zip(*picks, strict=True))
                )
            assert cpu_ref.distance(x, y, "lcss", cost=cost, epsilon=epsilon, **window) == 1 - longest / min(n, m)


def every_path(cells, n, m, metric):
    if metric not in WITH_GAPS:
        return list(warping_paths(cells, n, m))
    return [[tuple(GAP if k is None else k for k in step) for step in steps] for steps in alignments(cells, n, m)]


def order_of_preference(x, y, path, metric, options):
    """The documented tie rule as a key for sorting: from the last step back, its total and then its rank in a tie."""
    totals = running_totals(x, y, path, metric, options)
    cells = np.cumsum(np.array(path) != GAP, axis=0) if metric in WITH_GAPS else np.array(path) + 1
    steps = np.diff(cells, axis=0, prepend=0).tolist()
    if metric == "frechet":  # A dear pair gives all three steps one total, so their neighbours' totals are compared.
        totals = [0, *totals[:-1]]
    ranks = [
        ([[1, 1], [0, 1], [1, 0]] if i <= j else [[1, 1], [1, 0], [0, 1]]).index(step)
        for (i, j), step in zip(cells, steps, strict=True)
    ]
    return list(zip(totals, ranks, strict=True))[::-1]


@pytest.mark.parametrize("window", [{}, {"band": 0}, {"band": 1}, {"itakura": 2}], ids=str)
@pytest.mark.parametrize(("metric", "options"), WITH_PATHS, ids=label)
def test_align_gives_the_best_of_all_paths_and_breaks_ties_as_documented(metric, options, window):
    rng = np.random.default_rng(3)
    # Small whole numbers tie often and sum exactly. The other series do not tie, and have two channels.
    pairs = [[rng.integers(3, size=length).astype(float) for length in shape] for shape in SHAPES[:6] + [(4, 4)] * 3]
    pairs += [([0, 1, 0], [1, 0, 1]), ([2, 0, 1, 0], [1, 0, 1]), ([1, 0, 1], [2, 0, 1, 0])]  # up ties with left
    pairs += [[rng.normal(size=(length, 1 + (metric != "msm"))) for length in shape] for shape in SHAPES[3:6]]
    for x, y in pairs:
        x, y = np.array(x, float), np.array(y, float)
        paths = every_path(table_cells(len(x), len(y), **window), len(x), len(y), metric)
        found = cpu_ref.align(x, y, metric, **options, **window)
        least = min(path_distance(x, y, path, metric, options) for path in paths)
        assert found.distance == cpu_ref.distance(x, y, metric, **options, **window) == pytest.approx(least, rel=1e-12)
        assert path_distance(x, y, found.path, metric, options) == pytest.approx(least, rel=1e-12)
        if x.ndim == 1:
            preferred = min(paths, key=lambda path: order_of_preference(x, y, path, metric, options))
            assert list(map(tuple, found.path.tolist())) == preferred


@pytest.mark.parametrize(("metric", "channels"), [("euclidean", 1), ("soft_dtw", 2)])
def test_align_refuses_a_measure_without_one_path(metric, channels):
    with pytest.raises(ValueError, match=f"{metric} .* path"):
        cpu_ref.align(np.ones((4, channels)), np.ones((4, channels)), metric)


def test_align_refuses_a_table_that_overflows():
    with pytest.raises(OverflowError):
        cpu_ref.align([1e200, 0], [0, 0, 0])


@pytest.mark.parametrize("call", cpu_ref.__all__)
def test_help_describes_every_parameter(call):
    function = getattr(cpu_ref, call)
    parameters = inspect.signature(function).parameters
    assert ({"dtype"} if call == "search" else {"band", "dtype"}) <= parameters.keys()
    assert not [name for name in parameters if not re.search(rf"\b{name}\b", function.__doc__)]


@pytest.mark.parametrize("slope", [1, 1.1, 1.5, 2, 3.25, 40])
def test_itakura_rows_follow_the_inequalities(slope):
    for n, m in product(range(1, 14), repeat=2):
        first, last = Window(itakura=slope).columns(n, m)
        cells = {(i, j) for i in range(n + 1) for j in range(first[i], last[i] + 1)}
        assert cells == table_cells(n, m, itakura=slope), (n, m)


@pytest.mark.parametrize("slope", [1, 1.000001, 1.1, 1.5, 2, 3.25, 40])
def test_the_kernels_itakura_window_is_the_references(slope):
    ratio = Fraction(str(slope)).as_integer_ratio()
    for n, m in [*product(range(1, 30), repeat=2), (1000, 777), (40, 2001)]:
        first, last = Window(itakura=slope).columns(n, m)
        assert [itakura_span(*ratio, n, m, i) for i in range(n)] == list(zip(first[1:] - 1, last[1:] - 1, strict=True))


@pytest.mark.parametrize(
    ("x", "y", "metric", "options", "expected"),
    [
        (X, Y, "dtw", {}, math.sqrt(21)),
        (X, Y, "dtw", {"root": None, "cost": None, "band": None}, math.sqrt(21)),
        (X, Y, "dtw", {"root": False}, 21),
        (X, Y, "dtw", {"band": 1}, math.sqrt(45)),
        (X, Y, "dtw", {"band": 0}, math.sqrt(51)),
        (X, Y, "dtw", {"cost": "absolute"}, 11),
        (X, Y, "dtw", {"itakura": 2}, math.sqrt(51)),
        (X, Z, "dtw", {"band": 0}, 4),
        (X, Y, "lcss", {"epsilon": 1}, 1 / 3),
        (X, Y, "lcss", {"epsilon": 1, "band": 1}, 1 / 2),
        (X, Z, "lcss", {"epsilon": 1}, 1 / 4),
        (X, Y, "edr", {"epsilon": 1}, 4),
        (X, Z, "edr", {"epsilon": 1, "per_length": True}, 4 / 6),
        (X, Y, "erp", {}, 5),
        (X, Z, "erp", {}, 4),
        ([0, 0, 0, 0, 0, 0, 0, 3], [0, 3, 3, 3], "dtw", {"band": 1, "root": False}, 9),
        ([9, 9, 9, 1, 2], [1, 2], "edr", {"epsilon": 0.5}, 3),
        ([1, 2, 3], [3], "erp", {}, 3),
        ([0, 1], [1, 0], "erp", {}, 0),
        ([0, 0], [1, 1], "lcss", {"epsilon": 1}, 0),
        (np.uint8([0, 0]), np.uint8([200, 200]), "dtw", {"root": False}, 80_000),
        ([[0, 0]], [[1, 2]], "dtw", {"cost": "cosine"}, 1),
        ([[0, 0]], [[0, 0]], "dtw", {"cost": "cosine"}, 0),
        ([[1e200, 0]], [[1e-200, 1e-209]], "dtw", {"cost": "cosine"}, 0.5e-18),
        ([[0, 0]], [[0, 1e-9]], "dtw", {"cost": "haversine"}, RADIUS * math.radians(1e-9)),
        ([[0, 0]], [[1e-7, 180]], "dtw", {"cost": "haversine"}, RADIUS * math.radians(180 - 1e-7)),
    ],
)
def test_worked_examples(x, y, metric, options, expected):
    assert cpu_ref.distance(x, y, metric, **options) == pytest.approx(expected, rel=1e-13, abs=0)
    assert cpu_ref.distance(y, x, metric, **options) == pytest.approx(expected, rel=1e-13, abs=0)


@pytest.mark.parametrize(("share", "radius"), [(0.07, 7), (np.float32(0.07), 7), (0.071, 8), (1e-30, 1), (0, 0)])
def test_a_band_fraction_is_the_decimal_as_written(share, radius):
    _, last = Window(band_fraction=share).columns(100, 100)
    assert last[0] == radius


@pytest.mark.parametrize("cost", [None, "squared", "absolute", "euclidean"])
def test_matches_are_decided_in_float32_to_the_last_bit(cost):
    for a, b in np.random.default_rng(1).normal(size=(50, 2, 1, 3)).astype(np.float32):
        first, second, third = np.abs(a - b)[0]
        squares = first * first + second * second + third * third
        by_cost = {"squared": squares, "euclidean": np.sqrt(squares), "absolute": first + second + third}
        edge = by_cost.get(cost, max(first, second, third))
        options = {"cost": cost, "channels_first": False}
        assert cpu_ref.distance(a, b, "edr", epsilon=float(edge) * (1 - 1e-12), **options) == 0
        assert cpu_ref.distance(a, b, "edr", epsilon=np.nextafter(edge, np.float32(0)), **options) == 1


def test_inputs_are_rounded_to_the_working_dtype_and_summed_in_float64():
    tenth = float(np.float32(0.1))
    assert cpu_ref.distance([0.1, 2.0**30], [0, 0], cost="absolute", dtype="float32") == 2.0**30 + tenth
    assert cpu_ref.distance(np.float32([0, 0]), np.float32([0]), "erp", gap=0.1) == tenth
    assert cpu_ref.distance(np.float32([0, 0]), np.float64([0]), "erp", gap=0.1) == 0.1


def test_the_calls_agree_on_ragged_series():
    rng = np.random.default_rng(2)
    series = [rng.normal(size=(length, 2)) for length in (3, 7, 4, 9)]
    expected = np.array([[cpu_ref.distance(x, y, "erp") for y in series] for x in series])
    out = np.empty((4, 4))
    assert cpu_ref.cdist(series, metric="erp", out=out, device="cuda", threads=3, progress=False) is out
    np.testing.assert_array_equal(out, expected)
    np.testing.assert_array_equal(cpu_ref.cdist(series[:1], series, "erp"), expected[:1])
    np.testing.assert_array_equal(cpu_ref.pdist(series, "erp"), scipy_distance.squareform(expected))
    np.testing.assert_array_equal(cpu_ref.paired(series[:-1], series[1:], "erp"), np.diag(expected, 1))
    np.testing.assert_array_equal(cpu_ref.cdist([x.T for x in series], None, "erp", channels_first=True), expected)


def test_knn_leaves_one_out_and_gives_ties_to_the_lowest_index():
    distances, indices = cpu_ref.knn([[1], [1], [5], [1]], k=2)
    assert indices.dtype == np.int64
    assert indices.tolist() == [[1, 3], [0, 3], [0, 1], [0, 1]]
    assert distances.tolist() == [[0, 0], [0, 0], [4, 4], [0, 0]]


@pytest.mark.parametrize(("dtype", "nearest"), [("float32", 0), ("float64", 1)])
def test_knn_ranks_in_the_working_dtype(dtype, nearest):
    assert cpu_ref.knn([[0, 0]], [[1, 1e-6], [1, 0]], dtype=dtype)[1].item() == nearest


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"windw": 1}, "windw"),
        ({"epsilon": 1}, "epsilon"),
        ({"metric": "lcss"}, "epsilon"),
        ({"metric": "dwt"}, "dwt"),
        ({"cost": "cubed"}, "cubed"),
        ({"cost": "haversine"}, "two channels"),
        ({"metric": "erp", "cost": "haversine"}, "gap"),
        ({"band": 1, "itakura": 2}, "at most one"),
        ({"metric": "euclidean", "band": 1}, "band"),
    ],
)
def test_bad_options_are_named(options, named):
    with pytest.raises((TypeError, ValueError), match=named):
        cpu_ref.distance(X, Y, **options)


def test_long_series_need_no_table():
    x = np.arange(50_000.0)
    cpu_ref.distance(X, Y)  # compiling allocates too
    tracemalloc.start()
    result = cpu_ref.distance(x, x + 1, band=3, root=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result == 2
    assert peak < 20 * x.nbytes


def test_importing_loads_neither_numba_nor_gpudist():
    loaded = "print(sorted({'numba', 'gpudist'} & set(sys.modules)))"
    code = f"import sys, cpu_ref; {loaded}; import cpu_ref.job, cpu_ref.own; {loaded}"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["[]", "['numba']"]


@pytest.mark.parametrize("name", ["Coffee", "ECG200", "GunPoint"])
def test_published_counts_of_correct_neighbours(name, data_folder):
    train, test = (np.loadtxt(data_folder / "ucr" / name / f"{name}_{part}.tsv") for part in ("TRAIN", "TEST"))
    with (data_folder / "published" / "herrmann2021_1nn.csv").open() as file:
        rows = {row["measure"]: row for row in csv.DictReader(file) if row["name"] == name}
    below_epsilon = np.nextafter(float(rows["lcss"]["epsilon"]), 0)  # Herrmann and Webb match on < epsilon.
    for measure, options in {
        "dtw": {},
        "cdtw": {"band": int(rows["cdtw"]["window_cells"])},
        "lcss": {"metric": "lcss", "band": int(rows["lcss"]["window_cells"]), "epsilon": below_epsilon},
    }.items():
        _, nearest = cpu_ref.knn(test[:, 1:], train[:, 1:], **options)
        assert np.sum(train[nearest[:, 0], 0] == test[:, 0]) == int(rows[measure]["n_correct"]), measure
