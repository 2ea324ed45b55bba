"""`search` against brute force over `znormalize`d windows, and `znormalize` against exact arithmetic."""

import statistics
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpudist as gd
from gpudist.core.limits import MAX_LENGTH
from gpudist.engines.cuda import launch
from gpudist.runtime.checking import checked_job
from gpudist.subsequences import scan as window_scan
from gpudist.subsequences.matches import BestMatches
from gpudist.subsequences.sieve import Sieve
from gpudist.subsequences.windows import Windows
from tests.cases import MEASURES, WINDOWS, label, walks
from tests.host_gpu import kernels
from tests.subsequences.cases import LENGTH, PATTERNS, QUERY, SERIES, SOFT, best_first, hard_series, windows_of
from tests.tiling import prune_small_jobs


@pytest.fixture
def short_stretches(monkeypatch):
    """So that a short series has a cutoff for most of its windows."""
    for pace in ("ON_CPU", "ON_GPU"):
        monkeypatch.setattr(window_scan, pace, getattr(window_scan, pace)._replace(first_stretch=100, first_wave=8))


def check(query, series, metric="dtw", *, k=4, radius=None, normalize_windows=True, device="cpu", **options):
    queries, (starts, windows) = (windows_of(each, len(query), normalize_windows) for each in (query, series))
    distances = gd.cdist(queries[1], windows, metric, device="cpu", **options)[0]
    if callable(radius):
        radius = float(radius(distances))
    taken = best_first(distances, len(query), k or len(series), starts)
    taken = [at for at in taken if radius is None or distances[at] <= min(radius, float(np.finfo(distances.dtype).max))]
    options |= {"k": k, "radius": radius, "normalize_windows": normalize_windows, "device": device}
    found = gd.search(query, series, metric, **options)
    assert found.starts.tolist() == starts[taken].tolist()
    np.testing.assert_array_equal(found.distances, distances[taken], strict=True)


@pytest.mark.usefixtures("short_stretches")
class TestEqualsBruteForce:
    @pytest.mark.parametrize("kind", SERIES)
    @pytest.mark.parametrize("k", [1, 5, 70])
    def test_on_awkward_series(self, kind, k):
        for window in WINDOWS:
            check(QUERY, SERIES[kind], k=k, **window)

    @pytest.mark.parametrize("kind", SERIES)
    def test_through_every_stage_of_the_cascade(self, kind, monkeypatch):
        prune_small_jobs(monkeypatch)
        check(QUERY, SERIES[kind], band=3, normalize_windows=kind in ("tiny", "huge"))
        check(QUERY, SERIES[kind], "adtw", band=3, k=None, radius=np.median)

    @pytest.mark.parametrize("length", [1, 2, 3, 16, 32, 33, 34, 64, 300])
    def test_at_any_length(self, length):
        check(SERIES["walk"][:length] ** 2, SERIES["walk"], band_fraction=0.1, root=False)

    @pytest.mark.parametrize("kind", ["walk", "copies", "flat stretches"])
    def test_in_float32(self, kind):
        check(QUERY.astype(np.float32), SERIES[kind].astype(np.float32), band=3)

    @pytest.mark.parametrize("kind", SERIES)
    @pytest.mark.parametrize("k", [None, 3])
    def test_within_a_radius_that_is_one_of_the_distances(self, kind, k):
        for rank in (0, 200):
            check(QUERY, SERIES[kind], k=k, radius=lambda distances, rank=rank: np.sort(distances)[rank], band=3)

    @pytest.mark.parametrize("radius", [lambda found: np.nextafter(float(found.min()), 0), -1.0, 1e300])
    @pytest.mark.parametrize("root", [True, False])
    def test_with_a_radius_that_float32_cannot_hold(self, radius, root):
        check(QUERY, SERIES["walk"], k=None, radius=radius, band=3, dtype="float32", root=root)

    def test_with_a_radius_below_zero_under_swale(self):
        check(QUERY, SERIES["walk"], "swale", k=None, radius=lambda found: np.sort(found)[99], epsilon=0.5)

    @given(hard_series(), st.integers(1, 12), st.sampled_from([None, 1]), st.booleans(), st.sampled_from(WINDOWS))
    def test_on_any_series(self, series, length, k, normalize, window):
        check(series[:length], series, k=k, radius=np.median, normalize_windows=normalize, **window)

    @pytest.mark.parametrize("normalize", [True, False])
    def test_with_a_gap_in_one_channel(self, normalize, device):
        query, series = walks(3, [4, 30 if device == "numba-cuda" else 400], 2)
        series[5:9], series[6, 1] = query, np.nan
        check(query, series, k=2, band=1, normalize_windows=normalize, device=device)

    @pytest.mark.parametrize("options", PATTERNS, ids=label)
    def test_under_step_patterns(self, options):
        check(QUERY, SERIES["walk"][:900], **options)

    def test_with_a_flat_query(self):
        check(np.full(LENGTH, 3.0), SERIES["flat stretches"], band=3)

    @pytest.mark.parametrize(("metric", "options"), [*MEASURES, *SOFT, ("dtw", {"cost": "absolute"})], ids=label)
    @pytest.mark.parametrize("normalize", [True, False])
    def test_under_every_measure(self, metric, options, normalize):
        check(*walks(2, [20, 1500]), metric, band=3, normalize_windows=normalize, **options)

    @pytest.mark.parametrize("normalize", [True, False])
    def test_with_channels(self, normalize):
        check(*walks(3, [20, 1500], 3), band=3, normalize_windows=normalize)

    @pytest.mark.parametrize("normalize", [True, False])
    def test_on_every_device(self, device, normalize):
        size = 30 if device == "numba-cuda" else 900
        series = SERIES["flat stretches"][80 : 80 + size]
        check(QUERY[:: 7 if size == 30 else 1], series, k=2, band=2, normalize_windows=normalize, device=device)

    @pytest.mark.parametrize("kind", ["offset", "jumps", "nearly flat", "near copies", "huge", "gaps"])
    def test_on_gpu_arrays(self, cupy, kind):
        found = gd.search(QUERY, cupy.asarray(SERIES[kind][:600]), k=2, band=2)
        for ours, expected in zip(found, gd.search(QUERY, SERIES[kind][:600], k=2, band=2), strict=True):
            np.testing.assert_array_equal(ours.get(), expected)


class TestManyQueries:
    @pytest.mark.parametrize("metric", ["dtw", "euclidean", "ddtw"])
    @pytest.mark.parametrize("normalize", [True, False])
    @pytest.mark.parametrize(("lengths", "channels"), [([9, 30, 9], None), ([9, 9], None), ([9, 30], 2), ([9], 2)])
    def test_each_finds_what_it_does_alone(self, metric, normalize, lengths, channels):
        *queries, series = walks(7, [*lengths, 500], channels)
        series[100] = np.nan
        options = {"metric": metric, "k": 3, "normalize_windows": normalize}
        alone = [gd.search(query, series, **options) for query in queries]
        for given_as in (list, np.array) if len(set(lengths)) == 1 else (list, iter):
            found = gd.search(given_as(queries), series, **options)
            np.testing.assert_equal([(*each, each.stops) for each in found], [(*each, each.stops) for each in alone])

    def test_a_column_is_still_one_query(self):
        series = SERIES["walk"]
        assert gd.search(series[9:30, None], series).starts == 9
        assert gd.search(series[None, 9:30], series, channels_first=True).starts == 9
        assert gd.search(np.c_[series, -series][9:30].tolist(), np.c_[series, -series]).starts == 9
        assert [found.starts for found in gd.search(series[None, 9:30], series)] == [9]

    def test_a_bad_one_is_named(self):
        with pytest.raises(ValueError, match="series 1 of query at position 2 is NaN"):
            gd.search([[1, 2], [1, 2, np.nan]], [1, 2, 3, 4])
        with pytest.raises(ValueError, match="series 1 of query has 5 points and the series only 4"):
            gd.search([[1, 2], [1, 2, 3, 4, 5]], [1, 2, 3, 4])


def test_masked_values_are_gaps():
    series = np.ma.masked_equal([0, 9, 0, 5, 0, 4, 1], 9)
    assert gd.search([0, 9, 0], series, normalize_windows=False).starts.tolist() == [2]


def test_euclidean_is_a_band_of_zero():
    found = gd.search([1, 2], [9, 1, 3, 9, 4, 6, 0], "euclidean", k=2, normalize_windows=False)
    assert (found.distances.tolist(), found.starts.tolist()) == ([1, 5], [1, 4])


def test_fewer_than_k_where_the_best_leaves_no_room():
    assert gd.search([0, 1], [5, 0, 1, 5], k=2, normalize_windows=False).starts.tolist() == [1]


@given(st.lists(st.integers(0, 6), min_size=1, max_size=60), st.integers(1, 5), st.integers(1, 4), st.randoms())
def test_the_cutoff_is_safe_in_any_order_of_offers(distances, length, k, random):
    best, order = BestMatches(k, length, np.float64), list(range(len(distances)))
    random.shuffle(order)
    for start in order:
        best.offer(np.array([float(distances[start])]), np.array([start]))
    assert best.result()[1].tolist() == best_first(distances, length, k)


def test_a_late_window_may_displace_two_matches():
    best = BestMatches(2, 3, np.float64)
    for distance, start in ((1.0, 0), (2.0, 4), (9.0, 20), (0.0, 2)):
        best.offer(np.array([distance]), np.array([start]))
    assert best.result()[1].tolist() == [2, 20]


@pytest.mark.parametrize("options", [{"band": 2}, {"metric": "euclidean"}, {"metric": "minkowski"}], ids=str)
def test_most_windows_are_never_formed(options, monkeypatch):
    formed, take = [], Windows.take
    monkeypatch.setattr(Windows, "take", lambda self, starts: formed.append(len(starts)) or take(self, starts))
    series = np.random.default_rng(4).standard_normal(400_000).cumsum() + 1e9
    series[200_000:] = 7
    gd.search(QUERY, series, k=3, **options)
    assert 0 < sum(formed) < 0.02 * len(series)


def test_a_gpu_takes_few_launches_for_a_million_points(cupy, card):
    card.attributes["ClockRate"] = 1_980_000
    random = np.random.default_rng(0)
    series, query = random.standard_normal(1_000_000).cumsum(), random.standard_normal(128).cumsum()
    found = gd.search(query, series, band=7, device="cuda")
    assert len(card.launches + card.library_launches) <= 60
    np.testing.assert_equal(tuple(found), tuple(gd.search(query, series, band=7, device="cpu")))


@pytest.mark.parametrize(
    ("kernel", "right", "wrong"),
    [("scores", "return sum / length", "return sum"), ("sliding", "width * ex", "width + ex")],
)
def test_a_card_that_is_wrong_about_windows_is_caught(cupy, card, monkeypatch, kernel, right, wrong):
    build = kernels._build
    monkeypatch.setattr(kernels, "_build", lambda source, *rest: build(source.replace(right, wrong), *rest))
    launch._kernel.cache_clear()
    with pytest.raises(gd.DeviceError, match=f"wrong result in the kernel {kernel}"):
        gd.search(QUERY, SERIES["walk"][:200], band=2, device="cuda")
    launch._kernel.cache_clear()


def test_a_mapped_series_beyond_the_length_limit(tmp_path):
    series = np.lib.format.open_memmap(tmp_path / "long.npy", "w+", np.int8, (MAX_LENGTH + 1000,))
    series[100:135], series[-200:-165] = QUERY.round() + (np.arange(LENGTH) == 4), QUERY.round()
    gd.search(QUERY, SERIES["walk"], band=2)  # compiles
    tracemalloc.start()
    found = gd.search(QUERY.round(), series, k=2, band=2, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.starts.tolist() == [MAX_LENGTH + 800, 100]
    assert peak < series.nbytes


@pytest.mark.parametrize(
    ("series", "options", "error", "message"),
    [
        ([1, 2], {}, ValueError, "swapped"),
        ([1, 2, 3, 4, 5], {"k": 2}, ValueError, "hold only 1 windows"),
        ([1, 2, np.nan, 4, 5], {}, ValueError, "every window of 3 points in series holds a gap"),
        ([1, 2, 3, np.nan, np.inf], {}, ValueError, "series at position 4 is inf"),
        ([1, 2, 3], {"radius": np.nan}, ValueError, "radius must be finite"),
        ([1, 2, 3, 4, np.inf], {"normalize_windows": False}, ValueError, "series at position 4 is inf"),
        ([1, 2, 3, 4, 1e200], {"normalize_windows": False}, OverflowError, "overflow"),
        (np.ones((9, 2)), {}, ValueError, "query has 1 channels and series has 2"),
        ([1, 2, 3], {"metric": "euclidean", "band": 1}, TypeError, "euclidean has no option 'band'"),
        ([1, 2, 3], {"window": 1}, TypeError, "Did you mean band"),
        ([1, 2, 3], {"cost": "haversine"}, ValueError, "normalize_windows=False"),
    ],
)
def test_bad_input_is_named(series, options, error, message):
    with pytest.raises(error, match=message):
        gd.search([1, 2, 3], series, **options)


class TestZnormalize:
    @pytest.mark.parametrize("kind", ["walk", "offset", "jumps", "spikes", "nearly flat", "tiny", "huge", "integers"])
    def test_is_accurate(self, kind):
        values = [Fraction(value) for value in SERIES[kind][250:450].tolist()]
        mean, deviation = statistics.mean(values), Fraction(statistics.pstdev(values))
        expected = [float((value - mean) / deviation) for value in values]
        np.testing.assert_allclose(gd.znormalize(SERIES[kind][250:450]), expected, rtol=0, atol=1e-14)

    def test_flat_channels_become_zeros(self):
        assert gd.znormalize([2, 2, 2]).tolist() == [0, 0, 0]
        assert gd.znormalize([[[0.1, 1], [0.1, 3]]]).tolist() == [[[0, -1], [0, 1]]]

    def test_a_series_has_the_same_bits_in_any_collection(self):
        ragged = walks(5, [9, 40, 9, 3], 2, np.float32)
        for series, scores in zip(ragged, gd.znormalize(ragged), strict=True):
            np.testing.assert_array_equal(scores[:, 1], gd.znormalize(series[:, 1]), strict=True)
            np.testing.assert_array_equal(scores.T, gd.znormalize(series.T[None], channels_first=True)[0])

    @pytest.mark.parametrize(("length", "channels"), [(50, None), (2, 2), (77, 3), (2049, None)])
    def test_gpu_arrays_give_the_same_bits(self, cupy, length, channels):
        series = np.array(walks(6, [length] * 3, channels))
        series[1] = 0.1
        np.testing.assert_array_equal(gd.znormalize(cupy.asarray(series)).get(), gd.znormalize(series))

    def test_nan_is_named(self):
        with pytest.raises(ValueError, match="series 1 of X at position 0 is NaN"):
            gd.znormalize([[1, 2], [np.nan]])


def test_a_misspelt_option_of_search_itself_is_guessed():
    with pytest.raises(TypeError, match="Did you mean normalize_windows"):
        gd.search([1, 2], [1, 2, 3], normalize=False)


def test_ctrl_c_ends_the_part_of_the_sieve_that_is_quadratic_in_the_query():
    job = checked_job(gd.znormalize(QUERY), QUERY, "dtw", {"band": 3, "device": "cpu"}, single=True, paired=True)
    sieve, (series,) = Sieve(job, job.x), walks(4, [500], 1)
    coarse = sieve.bounds(series, 0.0)  # no window is hopeful enough for the finer bound
    assert (sieve.bounds(series, np.inf) > coarse).any()
    job.engine.stop_flag[0] = True
    np.testing.assert_array_equal(sieve.bounds(series, np.inf), coarse)


def test_a_match_stops_one_past_its_last_point():
    distances, starts = found = gd.search([0, 1, 0], [5, 5, 5, 7, 5, 5])
    assert (distances.tolist(), starts.tolist(), found.stops.tolist()) == ([0], [2], [5])
