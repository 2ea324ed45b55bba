"""Paths: against the reference, across devices, and on both sides of every seam of a long pair."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import cpu_ref
import gpudist as gd
from cpu_ref.windows import Window
from gpudist.engines.base import TileBudget, partial_progress
from gpudist.engines.cpu import long_pair as on_cpu
from gpudist.engines.cpu.kernels import paths
from gpudist.engines.cuda import long_pair as on_gpu
from gpudist.engines.cuda import paths as gpu_paths
from gpudist.measures import configure
from gpudist.measures.record import Recurrence, Space
from gpudist.measures.tracing import trace
from gpudist.rules.terms import maximum, minimum
from gpudist.runtime.checking import checked_job
from tests.cases import WINDOWS, label, walks
from tests.path_costs import WITH_GAPS, WITH_PATHS, path_distance
from tests.tiling import use_long_pair_kernel

MEASURES = [("dtw", {}), ("erp", {"gap": 0.25}), ("edr", {"epsilon": 0.5}), ("lcss", {"epsilon": 0.5})]
every_measure = pytest.mark.parametrize(("metric", "options"), MEASURES, ids=label)
SHAPES = [(1, 1), (1, 6), (6, 1), (2, 2), (15, 16), (16, 16), (17, 15), (33, 20), (20, 49)]
LONG_WINDOWS = [*WINDOWS, {"band": 70}, {"itakura": 1}, {"itakura": 1.2}]


def exact_walks(seed, lengths, channels=None, dtype=np.float64):
    """Quarters, whose sums no dtype rounds, so that every tie is a tie for the reference too."""
    return [(np.round((walk - 1 / 3) * 4) / 4).astype(dtype) for walk in walks(seed, lengths, channels)]


def check_path(x, y, found, metric, options):
    """The path is valid, lies inside its window, and replays to its distance."""
    n, m, path = len(x), len(y), found.path
    if metric not in WITH_GAPS:
        cells = np.vstack([[0, 0], path + 1])
    else:
        assert path[path[:, 0] != -1, 0].tolist() == list(range(n))
        assert path[path[:, 1] != -1, 1].tolist() == list(range(m))
        cells = np.vstack([[0, 0], np.cumsum(path != -1, axis=0)])
    assert set(map(tuple, np.diff(cells, axis=0))) <= {(0, 1), (1, 0), (1, 1)}
    assert tuple(cells[-1]) == (n, m)
    first, last = Window(*map(options.get, Window._fields)).columns(n, m)
    assert ((first[cells[:, 0]] <= cells[:, 1]) & (cells[:, 1] <= last[cells[:, 0]])).all()

    total = path_distance(x, y, path, metric, options)
    assert found.distance == pytest.approx(total, rel=200 * float(np.finfo(x.dtype).eps))


def assert_same(found, expected):
    assert found.distance == expected.distance
    np.testing.assert_array_equal(found.path, expected.path)


@pytest.fixture
def tiny_tiles(monkeypatch):
    """Call it, and a few hundred points take checkpoints within checkpoints, threads and several launches."""

    def shrink(grain=7):
        cpu = on_cpu.Geometry(0, 0, grain, grain, 30, 5, 300, 1, 0, 20_000)
        monkeypatch.setattr(on_cpu, "GEOMETRY", cpu)
        use_long_pair_kernel(monkeypatch)
        monkeypatch.setattr(gpu_paths, "MOST_WORK", 0)

    return shrink


@pytest.mark.parametrize(("metric", "options"), WITH_PATHS, ids=label)
@pytest.mark.parametrize("window", WINDOWS, ids=label)
def test_short_paths_equal_the_reference(metric, options, window, device):
    X, Y = (exact_walks(seed, lengths) for seed, lengths in enumerate(zip(*SHAPES, strict=True)))
    options = options | window
    found = gd.align_paired(X, Y, metric, device=device, **options)
    np.testing.assert_array_equal(found.distances, gd.paired(X, Y, metric, device="cpu", **options))
    assert len(found) == len(X)
    for x, y, alignment in zip(X, Y, found, strict=True):
        np.testing.assert_array_equal(alignment.path, cpu_ref.align(x, y, metric, **options).path)
        check_path(x, y, alignment, metric, options)


@pytest.mark.parametrize(("metric", "options"), [*WITH_PATHS[1:6], ("wdtw", {"g": 0.1})], ids=label)
def test_paths_through_checkpoints_equal_the_reference(metric, options, device, tiny_tiles):
    tiny_tiles(32)
    x, y = exact_walks(4, [110, 97])
    if options.get("g"):  # These weights are rounded, so the series must not tie.
        x, y = np.random.default_rng(4).normal(size=(2, 100)).cumsum(axis=1)
    found, expected = gd.align(x, y, metric, device=device, **options), cpu_ref.align(x, y, metric, **options)
    np.testing.assert_array_equal(found.path, expected.path)
    check_path(x, y, expected, metric, options)


@pytest.mark.parametrize(
    "steps",
    ["symmetric2", "monotonic", gd.Steps([(1, 1), (1, 0), (0, 1)], [1, 0.5, 2], [1, 0, 0.25])],
    ids=["2", "m", "own"],
)
def test_patterns_on_the_usual_neighbours_take_the_same_kernels(steps, device, tiny_tiles):
    X, Y = exact_walks(0, [1, 1, 9, 16, 97]), exact_walks(1, [1, 6, 9, 33, 110])
    for shrinks in False, True:
        for options in {"steps": steps}, {"steps": steps, "band": 3}:
            for x, y, found in zip(X, Y, gd.align_paired(X, Y, device=device, **options), strict=True):
                assert_same(found, cpu_ref.align(x, y, **options))
            if device != "numba-cuda":  # whose simulator is slow
                assert_same(gd.align(x, y, device=device, **options), found)
                assert gd.distance(x, y, device=device, **options) == found.distance
        if not shrinks:
            tiny_tiles(32)
    with pytest.raises(ValueError, match="no path"):
        gd.align(y, x, steps="monotonic", device=device)


# Each rule takes seconds to compile, so the costs are shared out among the measures.
@pytest.mark.parametrize(
    ("metric", "options", "cost"),
    [(*MEASURES[k % 4], cost) for k, cost in enumerate(["euclidean", "cosine", "haversine", "squared", "absolute"])],
    ids=label,
)
def test_every_cost_replays_in_every_window(metric, options, cost, tiny_tiles):
    x, y = walks(3, [45, 38], 2, np.float32)
    scale = {"epsilon": 3e5} if cost == "haversine" and "epsilon" in options else {}
    every = [options | scale | window | {"cost": cost, "device": "cpu"} for window in WINDOWS]
    whole = [gd.align(x, y, metric, **options) for options in every]
    assert [found.distance for found in whole] == [gd.distance(x, y, metric, **options) for options in every]
    tiny_tiles()
    for found, options in zip(whole, every, strict=True):
        check_path(x, y, found, metric, options)
        assert_same(gd.align(x, y, metric, **options), found)


@every_measure
@pytest.mark.parametrize("shape", [(203, 197), (128, 192), (290, 131), (3, 150), (150, 1)], ids=str)
@pytest.mark.parametrize(("device", "grain"), [("cpu", 7), ("cpu", 96), ("cuda", 32)])
def test_checkpoints_change_nothing(metric, options, shape, device, grain, tiny_tiles, request):
    if device == "cuda":
        request.getfixturevalue("cupy")
    x, y = walks(sum(shape), shape)
    every = [options | window for window in LONG_WINDOWS]
    whole = [gd.align(x, y, metric, device="cpu", **options) for options in every]
    assert [found.distance for found in whole] == [gd.distance(x, y, metric, device="cpu", **o) for o in every]
    tiny_tiles(grain)
    for found, options in zip(whole, every, strict=True):
        assert_same(gd.align(x, y, metric, device=device, threads=3, **options), found)
        assert gd.distance(x, y, metric, device=device, threads=3, **options) == found.distance


@pytest.mark.parametrize(
    ("metric", "channels", "dtype", "cost"),
    [("dtw", None, "f4", None), ("dtw", 3, "f4", "cosine"), ("erp", 17, "f4", None), ("dtw", 20, "f8", None)],
)
@pytest.mark.parametrize("window", [{}, {"itakura": 3}], ids=label)
def test_channels_and_dtypes_agree_across_devices(metric, channels, dtype, cost, window, device, tiny_tiles):
    x, y = walks(5, [450, 270], channels, dtype)
    options = {"metric": metric, "cost": cost, **window}
    whole, short = (gd.align(x[:end], y[:end], device="cpu", **options) for end in (None, 21))
    assert whole.distance == gd.distance(x, y, device="cpu", **options)
    assert_same(gd.align(x[:21], y[:21], device=device, **options), short)
    tiny_tiles(32)
    assert_same(gd.align(x, y, device=device, **options), whole)


@pytest.mark.parametrize("metric", ["dtw", "erp"])
@pytest.mark.parametrize("window", [{}, {"band": 500}], ids=label)
def test_strips_that_the_window_covers_between_checkpoints(metric, window, cupy, tiny_tiles, monkeypatch):
    x, y = walks(6, [1501, 1400])
    expected = gd.align(x, y, metric, device="cpu", **window)
    tiny_tiles(96)
    use_long_pair_kernel(monkeypatch, launch_cycles=200_000, spacing=640)
    assert_same(gd.align(x, y, metric, device="cuda", **window), expected)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_every_call_takes_a_few_long_series_one_pair_at_a_time(device, tiny_tiles, request, monkeypatch):
    if device == "cuda":
        request.getfixturevalue("cupy")
    X, Y = walks(7, [90, 140, 100]), walks(8, [120, 70, 95])
    calls = [(gd.cdist, X, Y), (gd.paired, X, Y), (gd.pdist, X), (gd.knn, X, Y)]
    expected = [call(*series, device="cpu") for call, *series in calls]
    tiny_tiles()
    kind, started = on_gpu.Strips if device == "cuda" else on_cpu.LongPair, []
    start = kind.__init__
    monkeypatch.setattr(kind, "__init__", lambda *args, **keywords: started.append(start(*args, **keywords)))
    for (call, *series), result in zip(calls, expected, strict=True):
        started.clear()
        np.testing.assert_array_equal(call(*series, device=device), result)
        assert started


def test_pairs_keep_their_order_across_runs_and_launches(device, monkeypatch):
    lengths = np.random.default_rng(9).integers(1, 30, (2, 100))
    X, Y = (walks(seed, side) for seed, side in enumerate(lengths))
    monkeypatch.setattr("gpudist.runtime.tiles.shared_out", lambda *_, **__: TileBudget(1e9, 1e9, 40, 2**20, 8))
    monkeypatch.setattr("gpudist.engines.cuda.engine.MOST_SPARE_BYTES", 8192)
    monkeypatch.setattr(gpu_paths, "MOST_WORK", 2000)
    found = gd.align_paired(X, Y, device=device)
    for k, (x, y) in enumerate(zip(X, Y, strict=True)):
        assert_same(found[k], gd.align(x, y, device="cpu"))
    assert_same(found[-1], found[99])
    with pytest.raises(IndexError, match="no pair 100"):
        found[100]


def test_arrays_on_the_gpu_give_paths_there(cupy):
    X, Y = walks(1, [9, 5, 7]), walks(2, [4, 8, 6])
    found = gd.align_paired(list(map(cupy.asarray, X)), list(map(cupy.asarray, Y)))
    np.testing.assert_array_equal(found.cells.get(), gd.align_paired(X, Y).cells)
    np.testing.assert_array_equal(gd.warp(cupy.asarray(Y[1]), found[1].path).get(), gd.warp(Y[1], found[1].path.get()))


def test_the_worked_example():
    expected = [[0, 0], [1, 0], [2, 0], [3, 0], [4, 1], [4, 2], [5, 3], [5, 4], [5, 5]]
    for align in gd.align, cpu_ref.align:
        distance, path = align([0, 0, 1, 1, 5, 3], [1, 4, 4, 1, 1, 0])
        assert (distance, path.tolist(), path.dtype) == (np.sqrt(21), expected, np.int64)


def test_distance_path_and_swapped_order_agree_under_itakura(device):
    x, y = np.array([1.0, 0, 2, 2]), np.array([2.0, 0, 1, 0, 0, 2, 1, 2])
    for pair in (x, y), (y, x):
        found = gd.align(*pair, itakura=2, device=device)
        assert found.distance == gd.distance(x, y, itakura=2, device=device)
        check_path(*pair, found, "dtw", {"itakura": 2})


@pytest.mark.parametrize("long", [False, True])
def test_overflow_raises(device, long, tiny_tiles):
    if long:
        tiny_tiles()
    x = np.full(90, 4e18, np.float32)
    with pytest.raises(OverflowError, match="overflows float32"):
        gd.align(x, -x[:70], itakura=2, device=device)


@pytest.mark.parametrize("metric", ["ddtw", "msm"])
def test_paths_through_slopes_and_through_each_channel(metric, device):
    X, Y = walks(1, [9, 4, 12, 6], channels=3), walks(2, [7, 8, 3, 6], channels=3)
    found = gd.align_paired(X, Y, metric, device=device)
    assert found.distances.tolist() == gd.paired(X, Y, metric, device="cpu").tolist()
    for x, y, (_, path) in zip(X, Y, found, strict=True):
        assert path.tolist() == cpu_ref.align(x, y, metric).path.tolist()


def test_a_path_through_slopes_indexes_the_series_themselves():
    x, y = [0, 1, 3, 7, 15], [10, 11, 13, 17, 25, 27]
    path = gd.align(x, y, "ddtw").path
    assert path.tolist() == [[0, 0], [1, 1], [2, 2], [3, 3], [3, 4], [4, 5]]
    assert gd.warp(y, path).tolist() == [10, 11, 13, 21, 27]


def test_each_channel_is_warped_along_its_own_path(cupy):
    x, y = walks(3, [9, 12], channels=2)
    path = gd.align(cupy.asarray(x), cupy.asarray(y), "msm").path.get()
    alone = [gd.warp(y[:, c], gd.align(x[:, c], y[:, c], "msm").path) for c in range(2)]
    assert gd.warp(y, path).T.tolist() == np.array(alone).tolist()
    with pytest.raises(ValueError, match="path of channel c alone"):
        gd.warp(y[:, 0], path)


def test_a_measure_without_a_path_is_refused():
    with pytest.raises(ValueError, match="euclidean has no path"):
        gd.align([1, 2], [3, 4], "euclidean")


@pytest.mark.parametrize("metric", ["adtw", "frechet", "msm", "twe", "wdtw"])
def test_other_elastic_measures_have_paths_too(metric, device, tiny_tiles):
    x, y = walks(12, [150, 140])
    found = gd.align(x, y, metric, band=30, device="cpu")
    assert found.distance == gd.distance(x, y, metric, band=30, device="cpu")
    assert_same(gd.align(x[:20], y[:25], metric, device=device), gd.align(x[:20], y[:25], metric, device="cpu"))

    # A window of nothing but the path's cells still gives the distance.
    job, (i, j) = checked_job(x, y, metric, {"device": "cpu"}, single=True, paired=True), found.path.T
    lo, hi = (j[i.searchsorted(range(len(x)), side) - (side == "right")].astype(np.int32) for side in ("left", "right"))
    program = paths.program_for(job.spec.rule, job.dtype, paths.SweepKind.RECORDING)
    pair = paths.Pair(job.spec.parameters, job.load(job.x).values, job.load(job.y).values, lo, hi, 0)
    assert paths.trace(program, pair, np.empty((290, 2), np.int32), np.zeros(1, bool))[0] == found.distance
    tiny_tiles()
    assert_same(gd.align(x, y, metric, band=30, device=device), found)


def test_moves_are_read_off_any_minimum():
    def rule_of(cell):
        cost = configure("dtw", 1, "f8", {}).recurrence.cost
        return trace(Recurrence(cost, lambda x, y, *cells: cell(cost(x, y), *cells)), Space(1, np.dtype("f8"))).rule

    def offers(cell):
        words = {"constant": float, "add": float.__add__, "sub": float.__sub__, "mul": float.__mul__}
        words |= {"min2": min}
        inputs = {"x": [0.0], "y": [0.0], "diag": 1.0, "up": 2.0, "left": 3.0}
        return [offer.evaluate(words, **inputs) for offer in rule_of(cell).offers.values()]

    assert offers(lambda c, diag, up, left: maximum(c, minimum(diag, up, left))) == [1, 2, 3]
    assert offers(lambda c, diag, up, left: c + minimum(left + 20, minimum(up + 10, diag))) == [1, 12, 23]
    assert not offers(lambda c, diag, up, left: c + minimum(diag, minimum(up, left) + 1))


@pytest.mark.parametrize(("length", "window"), [(30_000, {}), (300_000, {"band": 400})], ids=label)
def test_memory_is_close_to_linear(length, window):
    x, y = walks(10, [length] * 2)
    gd.align(x[:3000], y[:3000], device="cpu", **window)
    tracemalloc.start()
    found = gd.align(x, y, device="cpu", root=False, **window)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1200 * length
    assert ((x[found.path[:, 0]] - y[found.path[:, 1]]) ** 2).sum() == pytest.approx(found.distance, rel=1e-10)


def test_a_long_pair_reports_its_progress_as_it_goes(tiny_tiles, capsys):
    tiny_tiles()
    shares, (x, y) = [], walks(11, [200, 200])
    token = partial_progress.set(shares.append)
    gd.distance(x, y, device="cpu", progress=False)
    partial_progress.reset(token)
    assert len(shares) > 2
    assert sum(shares) == pytest.approx(1)
    gd.align(x, y, device="cpu", progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_stops_a_pair_that_would_take_many_minutes():
    script = """
import os, signal, numpy as np, gpudist as gd
from gpudist.engines.cpu.kernels import paths
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits "ignore".
sweep = paths.sweep
def interrupted(*arguments):
    paths.sweep = sweep
    os.kill(os.getpid(), signal.SIGINT)
    sweep(*arguments)
x = np.arange(3e6)
for call in gd.distance, gd.align:
    paths.sweep = interrupted
    try:
        call(x, x[::-1], "erp", device="cpu", threads=2)
    except KeyboardInterrupt:
        print("stopped")
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert finished.stdout.split() == [b"stopped"] * 2, finished.stderr


def test_auto_takes_the_gpu_for_one_long_pair_but_not_in_a_narrow_band(card):
    card.attributes["ClockRate"] = 1_700_000
    x = np.zeros(1_000_000, np.float32)
    assert checked_job(x, x, "dtw", {"threads": 2}, single=True, paired=True).engine.name == "cuda"
    assert checked_job(x, x, "dtw", {"threads": 2, "band": 100}, single=True, paired=True).engine.name == "cpu"


def test_warp_takes_a_longer_series_only_for_an_open_end():
    series = np.array([5, 0, 1, 1, 4, 2, 2, 6])
    path = gd.align([1, 3, 2], series, open_begin=True, open_end=True).path
    assert gd.warp(series, path, open_end=True).tolist() == [1, 4, 2]
    assert gd.warp(series.astype("m8[us]"), path, open_end=True).astype(int).tolist() == [1, 4, 2]
    with pytest.raises(ValueError, match="pass open_end=True"):
        gd.warp(series, path)
    with pytest.raises(ValueError, match="series has 5 points"):
        gd.warp(series[:5], path, open_end=True)


def test_warp_averages_and_leaves_gaps_empty():
    y = np.array([[10, 1], [20, 2], [40, 4]])
    path = [[0, 0], [1, 1], [1, 2], [2, 2]]
    np.testing.assert_array_equal(gd.warp(y, path), [[10, 1], [30, 3], [40, 4]])
    np.testing.assert_array_equal(gd.warp(y.T, path, channels_first=True), [[10, 30, 40], [1, 3, 4]])
    np.testing.assert_array_equal(gd.warp([1, 2, 4], path, onto="y"), [1, 2, 3])
    np.testing.assert_array_equal(gd.warp([7, 8], [[0, -1], [-1, 0], [1, 1]]), [np.nan, 8])
    with pytest.raises(ValueError, match="series has 2 points, but the path's y has 3"):
        gd.warp([1, 2], path)
    for no_path in [0.5, 1], gd.align([1, 2], [1, 2]), [[0, 0], [1]]:
        with pytest.raises(ValueError, match="path must be"):
            gd.warp([1, 2], no_path)
