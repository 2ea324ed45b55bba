"""Subsequence DTW against the reference, which is itself held to the distance of every subsequence."""

import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpu_ref
import gpudist as gd
from gpudist.engines.base import TileBudget
from gpudist.engines.cpu import CpuEngine
from gpudist.engines.cuda import scan as cuda_scan
from gpudist.engines.gpu import GpuEngine
from gpudist.subsequences import pieces

QUERY, SERIES = [1, 3, 2], [5, 0, 1, 1, 4, 2, 2, 6]
# Few values make many ties, and runs make matches far longer than the query.
QUERIES = st.lists(st.integers(0, 3), min_size=1, max_size=11)
RUNS = st.lists(st.tuples(st.sampled_from([0, 1, 2, 3, np.nan]), st.sampled_from([1, 1, 2, 40])), max_size=40)


def search(query, series, metric="dtw", device="cpu", **options):
    return gd.search(query, series, metric, any_length=True, device=device, **options)


def spans(found):
    return list(zip(found.starts.tolist(), found.stops.tolist(), strict=True))


def assert_same(found, expected, rtol=0.0):
    assert spans(found) == spans(expected)
    np.testing.assert_allclose(found.distances, expected.distances, rtol=rtol)
    assert [path.tolist() for path in found.paths] == [path.tolist() for path in expected.paths]


@pytest.fixture(scope="module")
def short_pieces():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "PIECE_LENGTHS", 2)
        patch.setattr(pieces, "LEAST_PIECE", 1)
        yield


@given(QUERIES, st.lists(st.integers(0, 3), min_size=1, max_size=12), st.sampled_from(["dtw", "adtw"]))
def test_the_reference_takes_the_best_free_subsequence_each_time(query, series, metric):
    ranked = sorted(
        (cpu_ref.distance(query, series[start:stop], metric), stop, -start)
        for start, stop in combinations(range(len(series) + 1), 2)
    )
    taken, expected = set(), []
    for distance, stop, minus_start in ranked:
        if taken.isdisjoint(points := range(-minus_start, stop)):
            taken.update(points)
            expected.append((distance, -minus_start, stop))
    found = cpu_ref.search(query, series, metric, any_length=True, radius=100)
    assert list(zip(*found[:3], strict=True)) == expected


def test_the_example_that_librosa_tslearn_and_dtaidistance_agree_on(device):
    found = search(QUERY, SERIES, device=device, paths=True)
    assert (found.distances.tolist(), spans(found)) == ([1], [(3, 6)])
    assert found.paths[0].tolist() == [[0, 3], [1, 4], [2, 5]]


def test_values_recorded_from_other_libraries():
    """tslearn 0.11.0, the `kbest_matches` of dtaidistance 2.5.1, whose penalty is 0.1, and librosa 0.11.0."""
    random = np.random.default_rng(2)
    query, series, word, recording = (random.standard_normal(shape) for shape in (12, 400, (12, 3), (400, 3)))
    for found, distances, expected in (
        (search(query, series), [1.656736436050461], [(150, 160)]),
        (
            search(query, series, "adtw", penalty=0.1**2, k=3),
            [1.6747464341019458, 1.8041515988210608, 1.8650655253799275],
            [(150, 160), (52, 63), (329, 339)],
        ),
        (search(word, recording, cost="cosine"), [3.7480984460481634], [(125, 131)]),
    ):
        assert (found.distances.tolist(), spans(found)) == (pytest.approx(distances, rel=1e-13), expected)


@given(QUERIES, RUNS, st.sampled_from(["dtw", "adtw"]), st.sampled_from([{"k": 1}, {"k": 4}, {"radius": 1.5}]))
def test_ties_long_matches_and_gaps(short_pieces, query, runs, metric, count):
    series = np.repeat(*zip((1, 1), *runs, strict=True))
    expected = cpu_ref.search(query, series, metric, any_length=True, **count)
    assert_same(search(query, series, metric, paths=True, **count), expected)


@pytest.mark.parametrize(
    ("cost", "channels", "dtype"),
    [("squared", 1, "float32"), ("absolute", 3, "float64"), ("cosine", 20, "float64"), ("haversine", 2, "float64")],
)
def test_every_engine_gives_the_bits_of_distance(short_pieces, device, cost, channels, dtype):
    random = np.random.default_rng(channels)
    *queries, series = (random.standard_normal((n, channels)).astype(dtype) for n in (9, 2, 5, 60))
    options = {"cost": cost, "channels_first": False}
    for query, found in zip(queries, search(queries, series, device=device, k=3, paths=True, **options), strict=True):
        assert_same(found, cpu_ref.search(query, series, any_length=True, k=3, **options), rtol=1e-5)
        alone = [gd.distance(query, series[start:stop], device="cpu", **options) for start, stop in spans(found)]
        assert found.distances.tolist() == alone


@pytest.mark.parametrize("length", [33, 129, 530])
def test_long_queries_cross_stripes_and_launches(cupy, short_pieces, monkeypatch, length):
    monkeypatch.setattr(cuda_scan, "LONGEST_TILE_SECONDS", 0)
    random = np.random.default_rng(length)
    queries, series = [random.integers(0, 5, n) for n in (length, length - 9, 3)], random.integers(0, 5, 1100)
    on_gpu = search([cupy.asarray(query) for query in queries], cupy.asarray(series), "adtw", "cuda", k=2, paths=True)
    for query, found in zip(queries, on_gpu, strict=True):
        expected = cpu_ref.search(query, series, "adtw", any_length=True, k=2)
        assert isinstance(found.paths[0], cupy.ndarray)
        assert (spans(found), found.distances.tolist()) == (spans(expected), expected.distances.tolist())


def test_a_match_may_start_where_a_better_one_stops():
    """The best path to the second copy's end starts inside the first copy."""
    found = search([0, 5, 1], [9, 0, 5, 1, 3, 5, 1, 9], k=2, cost="absolute")
    assert (spans(found), found.distances.tolist()) == ([(1, 4), (4, 7)], [0, 3])


def test_a_match_may_span_any_number_of_pieces():
    series = np.concatenate([np.full(999, 7), [1], np.zeros(20_000), [2], np.full(999, 7)])
    assert spans(search([1, 0, 2], series, threads=2)) == [(999, 21_001)]


def test_the_work_under_a_long_match_grows_with_the_series_and_not_its_square(short_pieces, monkeypatch):
    scan, scanned, query = CpuEngine.scan, [], np.arange(40)
    monkeypatch.setattr(CpuEngine, "scans_to_fill", lambda *_: 2)
    monkeypatch.setattr(
        CpuEngine, "scan", lambda *given, **more: scanned.append(given[3].lengths.sum()) or scan(*given, **more)
    )
    series = np.arange(39 * 256) // 32 / 8
    found = search(query, series, k=2, paths=True, threads=1)
    assert_same(found, cpu_ref.search(query, series, any_length=True, k=2))
    assert sum(scanned) < 15 * len(series)


def test_many_queries_in_several_groups_and_threads(monkeypatch):
    monkeypatch.setattr(pieces, "MOST_COLUMN_CELLS", 1)
    random = np.random.default_rng(0)
    series, lengths = random.standard_normal(3000), random.integers(5, 300, 80)
    found = search([series[9 * k : 9 * k + n].repeat(2) for k, n in enumerate(lengths)], series, threads=2)
    assert [spans(each) for each in found] == [[(9 * k, 9 * k + n)] for k, n in enumerate(lengths)]


def test_pieces_too_long_for_a_tile_go_in_parts(device, monkeypatch):
    for engine in CpuEngine, GpuEngine:
        monkeypatch.setattr(engine, "budget", lambda *_: TileBudget(1, 1, 1, most_values=16, grain=1))
    series = np.random.default_rng(0).integers(0, 4, 70).astype(float)
    series[[20, 22]] = np.nan
    expected = cpu_ref.search(QUERY, series, any_length=True, k=4)
    assert_same(search(QUERY, series, device=device, k=4, paths=True, threads=1), expected)


def test_memory_does_not_grow_with_the_series():
    series = np.random.default_rng(0).integers(0, 1000, 12_000_000, np.int16)
    query, peaks = series[3_000_000:3_000_010], []
    for points in (4_000_000, 4_000_000, 12_000_000):
        tracemalloc.start()
        found = search(query, series[:points], k=3, threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert spans(found)[0] == (3_000_000, 3_000_010)
    assert peaks[2] < 1.2 * peaks[1]


def test_a_wrong_kernel_is_caught(card, monkeypatch):
    run = cuda_scan.run
    monkeypatch.setattr(cuda_scan, "run", lambda *given: (found := run(*given))._replace(ends=found.ends + 1))
    with pytest.raises(gd.DeviceError, match="wrong result in the kernel scan"):
        search(QUERY, SERIES, device="cuda")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"metric": "erp"}, ValueError, "dtw or adtw, not erp"),
        ({"band": 0}, ValueError, "takes no band"),
        ({"open_end": np.array([1, 2])}, ValueError, "takes no open_end"),
        ({"normalize_windows": True}, ValueError, "as they are"),
        ({"series": [np.nan] * 3}, ValueError, "every point of series is in a gap"),
        ({"series": [1, np.inf]}, ValueError, "position 1 is inf"),
        ({"series": [[1, 2]] * 3}, ValueError, "1 channels and series has 2"),
        ({"query": [5e153] * 9, "series": [-1e153]}, OverflowError, "overflows float64"),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        search(**{"query": QUERY, "series": SERIES} | options)


def test_paths_need_any_length():
    with pytest.raises(ValueError, match="any_length=True"):
        gd.search(QUERY, SERIES, paths=True)
