"""Pruned search returns exactly what brute force does."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpudist as gd
from gpudist import datasets
from gpudist.bounds import tables
from gpudist.core import spans
from gpudist.core.arrays import to_host
from gpudist.core.window import Window
from gpudist.engines.base import Batch, work_of
from gpudist.engines.cpu import CpuEngine
from gpudist.engines.searching import NOBODY
from gpudist.neighbours import cascade, stages
from gpudist.neighbours.cascade import Cascade, Side
from gpudist.neighbours.shortlist import Places
from gpudist.runtime.checking import checked_job
from gpudist.runtime.tiles import Tiling
from tests.cases import MEASURES, assert_same_neighbours, label
from tests.neighbours.cases import collections, left_out, windows
from tests.tiling import prune_small_jobs


@pytest.mark.parametrize(("metric", "options"), MEASURES, ids=label)
@given(collections(), windows, st.sampled_from([1, 1, 4, 30]), st.booleans(), st.sampled_from([90, 4000]), left_out)
def test_pruned_equals_brute_force(metric, options, series, window, k, leave_one_out, most_pairs, left_out):
    X, Y = (series[1], None) if leave_one_out else series
    options = {"k": k, "device": "cpu", **options, **window}
    brute = gd.knn(X, Y, metric, prune=False, **options)
    with pytest.MonkeyPatch.context() as monkeypatch:
        prune_small_jobs(monkeypatch, most_pairs, left_out)
        assert_same_neighbours(gd.knn(X, Y, metric, **options), brute)


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        *(("dtw", {"cost": cost}) for cost in ("squared", "absolute", "euclidean", "cosine")),
        ("dtw", {"root": False}),
        ("edr", {"epsilon": 0.3, "per_length": True}),
        ("lcss", {"epsilon": 0.3}),
        ("erp", {"gap": 1000.3, "cost": "squared"}),
        *((metric, {}) for metric in ("erp", "adtw", "ddtw", "wdtw", "frechet", "msm", "twe")),
    ],
    ids=label,
)
@given(collections(), windows)
def test_no_bound_exceeds_the_computed_distance(metric, options, series, window):
    job = checked_job(*series, metric, {"device": "cpu", **options, **window})
    tile = stages.Stages(job, job.load(job.x), job.load(job.y))
    distances = tile.compute(tile.exact, None, None)
    with pytest.MonkeyPatch.context() as monkeypatch:
        prune_small_jobs(monkeypatch)
        for stage in tile.bounds(job.greatest):
            assert (tile.compute(stage, None, None) <= distances).all(), stage.kind


@pytest.mark.parametrize("band", range(9))
def test_a_coarse_window_reaches_every_jump_that_the_band_does(monkeypatch, band):
    prune_small_jobs(monkeypatch)
    for n, m in (24, 24), (24, 27), (31, 24), (27, 32):
        job = checked_job(np.tri(n), np.tri(m), "dtw", {"device": "cpu", "band": band, "dtype": "float32"})
        tile = stages.Stages(job, job.load(job.x), job.load(job.y))
        bounds = [tile.compute(stage, None, None) for stage in tile.bounds(job.greatest)]
        assert (bounds <= tile.compute(tile.exact, None, None)).all()


def test_the_screen_is_tight_and_a_coarse_table_can_be_exact():
    X = np.random.default_rng(0).integers(5, size=(9, 1)).repeat(24, axis=1) * 1.1
    job = checked_job(X, X, "dtw", {"device": "cpu"})
    x = job.load(job.x)
    rounded = x._replace(values=x.values.astype(np.float32))
    for run, series in (1, rounded), (4, job.engine.search_kernels().ranges(rounded, 1, 4)):
        spec = tables.table_spec(job.traced, job.spec.window, run, rounded.values.dtype, job.greatest, x, x)
        np.testing.assert_allclose(job.engine.cross(spec, series, series), gd.cdist(X), rtol=1e-4)


def test_windows_of_one_series_with_excluded_ranges_and_a_starting_cutoff(device, monkeypatch):
    prune_small_jobs(monkeypatch)
    values, starts = np.random.default_rng(0).standard_normal(24).cumsum(), np.arange(17)
    windows = np.lib.stride_tricks.sliding_window_view(values, 8)
    matrix = np.where(abs(starts[:, None] - starts) < 3, np.inf, gd.cdist(windows, device="cpu"))
    cutoff, job = np.sort(matrix.min(axis=1))[8], checked_job(windows, None, "dtw", {"device": device})
    with job.engine.running():
        search, upload = Cascade(job, job.greatest), job.engine.xp.asarray
        batch = Batch(upload(values[:, None]), upload(starts), upload(np.full(17, 8, np.int32)), 8, 8)
        side, nearest = Side(batch, Places(slice(0, 17), starts)), search.kernels.nearest(17, 1, job.dtype, cutoff)
        assert search.visit(nearest, side, side, starts[:, None] + np.array([-2, 3])) > 0.5
        found = to_host(nearest.result()[1])[:, 0]
    np.testing.assert_array_equal(found, np.where(matrix.min(axis=1) <= cutoff, matrix.argmin(axis=1), NOBODY))


@pytest.mark.parametrize(("metric", "options"), [("dtw", {}), ("lcss", {"epsilon": 0.5})], ids=label)
@pytest.mark.parametrize("leave_one_out", [False, True])
def test_every_engine_prunes(device, monkeypatch, metric, options, leave_one_out):
    prune_small_jobs(monkeypatch, left_out=[2])
    series = np.random.default_rng(0).standard_normal((22, 8)).cumsum(axis=1) + np.arange(22)[:, None] % 5
    X, Y = (series, None) if leave_one_out else (series[:4], series[4:])
    found = gd.knn(X, Y, metric, k=2, band=2, device=device, **options)
    assert_same_neighbours(found, gd.knn(X, Y, metric, k=2, band=2, device="cpu", prune=False, **options))
    assert 0 < found.pruned < 1


def test_pruning_is_on_by_default_and_reports_its_share():
    X, Y = datasets.two_patterns(100, 1).series, datasets.two_patterns(2000, 2).series
    found, brute = gd.knn(X, Y, band=12, device="cpu"), gd.knn(X, Y, band=12, device="cpu", prune=False)
    assert_same_neighbours(found, brute)
    assert found.pruned > 0.7
    assert brute.pruned == 0


@pytest.mark.parametrize("metric", ["lcss", "edr"])
@pytest.mark.parametrize(("length", "band"), [(512, None), (200, 20)])
def test_it_lists_few_pairs_where_whole_tiles_are_bit_parallel(monkeypatch, metric, length, band):
    listed, paired = [], CpuEngine.paired
    monkeypatch.setattr(CpuEngine, "paired", lambda *run: listed.append(run[2].size) or paired(*run))
    series = gd.znormalize(np.random.default_rng(0).standard_normal((1100, length)).cumsum(axis=1))
    gd.knn(series[:100], series[100:], metric, epsilon=0.25, band=band, device="cpu", threads=1)
    assert sum(listed) < 0.05 * 100 * 1000


def test_many_neighbours_still_prune():
    X, Y = datasets.two_patterns(100, 1).series, datasets.two_patterns(2000, 2).series
    assert gd.knn(X, Y, k=25, band=12, device="cpu", threads=1).pruned > 0.5


def test_a_large_card_prunes_a_job_of_milliseconds_in_one_tile(card):
    card.attributes["ClockRate"], card.memory_limit = 1_980_000, 80 * 2**30
    X, Y = (np.ones((count, 128), np.float32) for count in (6400, 10_000))
    job = checked_job(X, Y, "dtw", {"device": "cuda", "band": 12})
    assert cascade.pruning_can_pay(job)
    assert len(list(Tiling(job, wide=True).tiles())) == 1


@pytest.mark.parametrize(("dtype", "offset"), [("float32", 0), ("float64", 1e9)])
@pytest.mark.parametrize(("queries", "length"), [(512, 128), (100, 80)])
def test_little_work_goes_to_bounds_that_prune_nothing(monkeypatch, dtype, offset, queries, length):
    work, cross = [], CpuEngine.cross

    def counted(engine, spec, x, y, cutoffs=None):
        work.append(x.size * y.size * work_of(spec, x.longest, y.longest))
        return cross(engine, spec, x, y, cutoffs)

    monkeypatch.setattr(CpuEngine, "cross", counted)
    noise = offset + np.random.default_rng(0).standard_normal((2, 512, length))
    assert gd.knn(noise[0, :queries], noise[1], band=12, dtype=dtype, device="cpu", threads=1).pruned == 0
    assert max(work) < sum(work) < 1.05 * queries * 512 * 4 * Window(spans.BAND, 12).cells(length, length)
