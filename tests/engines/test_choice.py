"""Choosing a device, arrays that live on one, and `crosscheck`."""

import numpy as np
import pytest

import gpudist as gd
from gpudist.engines import choice, probing
from gpudist.engines.card import Card
from gpudist.engines.cpu import CpuEngine
from gpudist.runtime.checking import checked_job
from tests.cases import MEASURES, label, walks
from tests.tiling import prune_small_jobs, use_small_tiles

H100 = Card("H100", (9, 0), 132, 1_980_000, 2, 80 << 30)
LAPTOP_CARD = Card("RTX 3050", (8, 6), 16, 1_500_000, 64, 4 << 30)


def chosen(count, dtype):
    return checked_job(np.ones((count, 512), dtype), None, "dtw", {"threads": 16}).engine.name


@pytest.mark.usefixtures("card")
def test_auto_counts_start_up_and_float64_rate(monkeypatch):
    monkeypatch.setattr(probing, "_read_card", lambda *_: H100)
    assert chosen(500, np.float32) == "cpu"
    assert not probing.started()
    assert chosen(20_000, np.float32) == chosen(20_000, np.float64) == "cuda"
    assert chosen(500, np.float32) == "cuda"  # now that the start-up is paid
    assert chosen(2, np.float32) == "cpu"

    monkeypatch.setattr(probing, "_cards", {})
    monkeypatch.setattr(probing, "_read_card", lambda *_: LAPTOP_CARD._replace(multiprocessors=46))
    assert (chosen(20_000, np.float32), chosen(20_000, np.float64)) == ("cuda", "cpu")


def test_a_named_device_never_falls_back_and_auto_does(monkeypatch):
    def broken(ordinal):
        raise gd.DeviceError("the driver is too old")

    for name in choice.GPU_ENGINES:
        monkeypatch.setitem(choice.GPU_ENGINES, name, broken)
    with pytest.raises(gd.DeviceError, match="device 'cuda:1' cannot be used: the driver is too old"):
        gd.distance([1], [2], device="cuda:1")
    assert chosen(20_000, np.float32) == "cpu"
    assert [device.usable for device in gd.devices()] == [True, False, False]
    report = gd.crosscheck(walks(1, [5] * 3))
    assert report.ok
    assert report.unavailable == dict.fromkeys(choice.GPU_ENGINES, "the driver is too old")


@pytest.mark.parametrize("ragged", [False, True])
@pytest.mark.parametrize("where", ["auto", "cpu", "numba-cuda"])
def test_cupy_in_gives_cupy_out(cupy, monkeypatch, ragged, where):
    use_small_tiles(monkeypatch)
    host = walks(2, [6, 4, 5, 6, 3, 6] if ragged else [6] * 6, dtype=np.float32)
    X = [cupy.asarray(series) for series in host] if ragged else cupy.asarray(np.array(host))
    for call in (gd.cdist, gd.pdist, lambda X, **on: gd.paired(X, X[::-1], **on), lambda X, **on: gd.knn(X, **on)[1]):
        result = call(X, device=where)
        assert isinstance(result, cupy.ndarray)
        np.testing.assert_array_equal(result.get(), call(host, device="cpu"))
    assert gd.distance(X[0], host[1], device=where) == gd.distance(host[0], host[1])


def test_device_arrays_stay_on_the_device(card, monkeypatch):
    import cupy

    prune_small_jobs(monkeypatch, most_pairs=4000)
    X = cupy.asarray(np.array(walks(3, [12] * 60, dtype=np.float32)))
    for _ in range(2):  # the first time, some results are checked on the host
        card.reset_counters()
        gd.cdist(X), gd.pdist(X), gd.paired(X, X[::-1].copy()), gd.knn(X, k=2, prune=False)
        verdicts = card.downloaded_bytes
        assert gd.knn(X, k=2, band=2, device="cuda").pruned > 0
    assert verdicts < 100  # on the input
    assert card.downloaded_bytes < X.nbytes / 2  # and the survivors' counts


def test_knn_holds_tiles_and_not_the_matrix(card, monkeypatch):
    use_small_tiles(monkeypatch, most_pairs=1024)
    X = np.array(walks(4, [3] * 256, dtype=np.float32))
    gd.knn(X, X, device="cuda")  # the first time, some results are checked on the host
    card.reset_counters()
    gd.knn(X, X, device="cuda")
    assert card.peak_bytes < 256 * 256 * 4 / 6
    assert card.downloaded_bytes < 256 * 12 + 100


def test_a_matrix_larger_than_the_card_streams_out(card):
    X = np.array(walks(5, [3] * 300, dtype=np.float32))
    card.memory_limit = 300 * 300 * 4 * 3 // 4
    np.testing.assert_array_equal(gd.cdist(X, X, device="cuda"), gd.cdist(X, device="cpu"))


def test_nan_on_the_device_is_named(cupy):
    with pytest.raises(ValueError, match="series 1 of X at position 0 is NaN"):
        gd.pdist(cupy.asarray(np.array([[1, 2], [np.nan, 3]], np.float32)))


@pytest.mark.usefixtures("cupy")
@pytest.mark.parametrize(("metric", "options"), [*MEASURES, ("dtw", {"cost": "cosine"})], ids=label)
def test_crosscheck_covers_every_engine(metric, options):
    report = gd.crosscheck(walks(6, [5, 8, 6, 5], 2, np.float32), metric, **options)
    assert [engine.name for engine in report.engines] == ["cpu", "cuda", "numba-cuda"]
    assert report.ok
    assert report.same_bits
    assert report.pairs == 6


@pytest.mark.usefixtures("cupy")
@pytest.mark.parametrize("fault", [1.001, np.nan])
def test_crosscheck_fails_on_a_wrong_gpu_even_when_asked_for_the_cpu(monkeypatch, fault):
    from gpudist.engines.cuda import CudaEngine

    cross = CudaEngine.cross
    monkeypatch.setattr(CudaEngine, "cross", lambda *tile: cross(*tile) * fault)
    report = gd.crosscheck(walks(7, [5] * 3), device="cpu")
    assert not report.ok
    assert [engine.ok for engine in report.engines] == [True, False, True]
    assert "cuda: MISMATCH" in str(report)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("cost", ["cosine", "haversine"])
@pytest.mark.parametrize("spread", [1e-7, 1e-3, 1])
def test_crosscheck_allows_for_rounded_directions_and_no_more(monkeypatch, dtype, cost, spread):
    monkeypatch.setattr(choice, "GPU_ENGINES", {})
    X = (50 + spread * np.random.default_rng(0).standard_normal((8, 20, 2))).astype(dtype)
    assert gd.crosscheck(X, cost=cost).ok
    # A threshold that one pair of points sits on.
    points = X[:, :1]
    for epsilon in gd.cdist(points[:1], points[1:], cost=cost, channels_first=False)[0]:
        assert gd.crosscheck(points, "edr", cost=cost, epsilon=epsilon * (1 + 1e-15), channels_first=False).ok
    if spread == 1:  # one far series must not hide a fault in the near ones
        X[0], cross = X[0] * [-1, 1], CpuEngine.cross
        monkeypatch.setattr(CpuEngine, "cross", lambda *tile: cross(*tile) + np.median(cross(*tile)) * 1e-3)
        assert not gd.crosscheck(X, cost=cost).ok


def test_crosscheck_reads_its_input_once(monkeypatch):
    monkeypatch.setattr(choice, "GPU_ENGINES", {})
    assert gd.crosscheck(iter(walks(7, [5] * 3))).ok


def test_crosscheck_covers_the_kernel_for_lists_of_pairs(monkeypatch):
    monkeypatch.setattr(choice, "GPU_ENGINES", {})
    paired = CpuEngine.paired
    monkeypatch.setattr(CpuEngine, "paired", lambda *run: paired(*run) * 1.001)
    assert not gd.crosscheck(walks(7, [5] * 3)).ok


def test_crosscheck_samples_the_shortest_and_longest_series(monkeypatch):
    monkeypatch.setattr(choice, "GPU_ENGINES", {})
    use_small_tiles(monkeypatch, most_pairs=100)
    seen, cross = set(), CpuEngine.cross
    monkeypatch.setattr(
        CpuEngine, "cross", lambda *tile: seen.update({tile[2].shortest, tile[3].longest}) or cross(*tile)
    )
    assert gd.crosscheck(walks(8, np.random.default_rng(0).permutation([3, 9, 40] * 100))).ok
    assert {3, 40} <= seen
