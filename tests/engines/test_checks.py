"""A GPU that fails never costs the answer: a named device raises, and `auto` warns once and takes the CPU."""

import threading
import warnings
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

import gpudist as gd
from gpudist.engines import checks, choice
from gpudist.engines.cuda import launch
from gpudist.engines.cuda.cupy_engine import CupyEngine
from gpudist.engines.cuda.source import Variant
from gpudist.estimators import KMeans
from gpudist.runtime.checking import checked_job
from gpudist.runtime.large.grid import BlockGrid
from tests.cases import walks
from tests.tiling import prune_small_jobs, use_long_pair_kernel, use_small_tiles

pytestmark = pytest.mark.usefixtures("cupy")

X, Y = np.array(walks(1, [12] * 9)), np.array(walks(2, [12] * 9))
CALLS = {
    "distance": lambda **on: gd.distance(X[0], Y[0], **on),
    "paired": lambda **on: gd.paired(X, Y, **on),
    "cdist": lambda **on: gd.cdist(iter(X), Y, **on),
    "pdist": lambda **on: gd.pdist(X, "erp", band=2, **on),
    "euclidean": lambda **on: gd.cdist(X, Y, "euclidean", **on),
    "blocks": lambda **on: [block.distances for block in gd.blocks(X, Y, **on)],
    "knn": lambda **on: tuple(gd.knn(X, Y, k=2, **on)),
    "align": lambda **on: gd.align(X[0], Y[0], **on).path,
    "align_paired": lambda **on: gd.align_paired(X, Y, **on).cells,
    "gradient": lambda **on: tuple(gd.gradient(X, Y, "dtw", **on)),
    "search": lambda **on: tuple(gd.search(X[0], Y.ravel(), **on)),
    "lower_bound": lambda **on: gd.lower_bound(X, Y, "keogh", band=1, **on),
    "barycenter": lambda **on: gd.barycenter(X, max_iter=2, **on),
    "KMeans": lambda **on: KMeans(2, max_iter=2, random_state=0, **on).fit(X).cluster_centers_,
    "best_band": lambda **on: gd.best_band(X, [0, 1, 2] * 3, **on),
}


@pytest.fixture(autouse=True)
def tempting_card(card, monkeypatch):
    """`auto` takes this card for every job."""
    monkeypatch.setattr(choice, "_warned_of", set())
    monkeypatch.setattr(choice, "_BRIEF_WORK", 0)
    monkeypatch.setattr(choice.CpuEngine, "rate", lambda *_: 1e-3)


@pytest.fixture
def plant(monkeypatch):
    """Call it to change the source of every kernel."""
    source = Variant.source

    def replace(right, wrong):
        monkeypatch.setattr(Variant, "source", lambda variant: source(variant).replace(right, wrong))
        launch._kernel.cache_clear()

    yield replace
    launch._kernel.cache_clear()


WRONG_SUBTRACTION = "return a - b;", "return a - b + (Real)0.125;"


@pytest.fixture(params=["wrong kernel", "computes nothing", "too old", "does not compile"])
def fault(request, card, plant):
    """Breaks the card, and gives what the message must say."""
    if request.param == "wrong kernel":
        plant(*WRONG_SUBTRACTION)
    elif request.param == "does not compile":
        plant("__launch_bounds__", "no such thing")
    elif request.param == "too old":
        card.attributes.update(ComputeCapabilityMajor=7, ComputeCapabilityMinor=0)
    else:
        card.computes = False
    causes = {"too old": r"capability 7\.0.*cuda12", "does not compile": "cannot compile or launch the kernel [a-z]+"}
    return rf'(?s)GPU 0 \(Host stand-in\).*{causes.get(request.param, "wrong result in the kernel [a-z]+")}.*"cpu"'


def assert_falls_back(call, expected, match):
    with pytest.warns(RuntimeWarning, match=match) as caught:
        np.testing.assert_equal(call(), expected)
    assert len(caught) == 1
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        np.testing.assert_equal(call(), expected)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_named_device_raises(call, fault):
    for _ in range(2):
        with pytest.raises(gd.DeviceError, match=fault):
            call(device="cuda")


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_auto_warns_once_and_gives_the_right_result(call, fault):
    assert_falls_back(call, call(device="cpu"), fault)


def test_arrays_on_a_failing_card_get_their_results_back_there(fault):
    import cupy

    x, out = cupy.asarray(X), cupy.empty((9, 9))
    with pytest.raises(gd.DeviceError, match=fault):
        gd.cdist(x, device="cuda")
    assert_falls_back(lambda: gd.cdist(x, Y).get(), gd.cdist(X, Y, device="cpu"), fault)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert gd.cdist(x, out=out) is out
        found = gd.knn(list(x), k=2)
    np.testing.assert_array_equal(out.get(), gd.cdist(X, device="cpu"))
    np.testing.assert_array_equal(found.indices.get(), gd.knn(X, k=2, device="cpu").indices)
    assert found.device == "cpu"


def test_strided_arrays_leave_and_return_to_a_card_with_no_kernel(card):
    import cupy

    x, y, out = cupy.asarray(X)[::-1, 1::2], cupy.asarray(Y.T.copy()).T, cupy.zeros((9, 20))
    card.attributes.update(ComputeCapabilityMajor=7, ComputeCapabilityMinor=0)
    with pytest.warns(RuntimeWarning, match="capability"):
        gd.cdist(x, y, out=out[:, 2:11])
    gd.cdist(x, y, out=out[:, 11:].T)
    expected = gd.cdist(X[::-1, 1::2], Y, device="cpu")
    np.testing.assert_array_equal(out.get(), np.hstack([np.zeros((9, 2)), expected, expected.T]))


def test_blocks_of_arrays_on_a_card_that_fails_later_are_on_the_host(card, plant):
    import cupy

    series = walks(1, [5, 12, 7])
    blocks = gd.blocks([cupy.asarray(points) for points in series], Y)
    plant(*WRONG_SUBTRACTION)
    with pytest.warns(RuntimeWarning, match="wrong result"):
        (block,) = blocks
    np.testing.assert_array_equal(block.distances, gd.cdist(series, Y, device="cpu"), strict=True)


def test_a_failing_card_is_not_called_usable(fault):
    cuda = gd.devices()[1]
    assert (cuda.name, cuda.usable) == ("cuda", False)
    with pytest.raises(gd.DeviceError, match=fault):
        raise gd.DeviceError(cuda.detail)


def test_crosscheck_counts_a_failed_check_as_a_mismatch(plant):
    plant(*WRONG_SUBTRACTION)
    report = gd.crosscheck(X, device="cpu")
    assert not report.ok
    assert "cuda: MISMATCH" in str(report)


@pytest.mark.parametrize("options", [{}, {"metric": "dissim"}, {"itakura": 2}], ids=str)
@pytest.mark.parametrize("device", ["numba-cuda", "cuda"])
def test_numba_kernels_are_checked_too(card, real_gpu, options, device):
    gd.cdist(X, Y, "erp", device="cuda")  # so that the card has passed its trial
    card.computes = False
    with pytest.raises(gd.DeviceError, match="kernel"):
        gd.cdist(X[:2], Y[:2], device=device, **options)


@pytest.mark.parametrize("k", [1, 600])
def test_a_wrong_selection_is_noticed(plant, k):
    plant("return own < others ||", "return own > others ||")
    with pytest.raises(gd.DeviceError, match="wrong result in the kernel selection"):
        gd.knn(X[:2, :2], np.array(walks(3, [2] * 700)), k=k, device="cuda")


def test_a_wrong_path_with_the_right_distance_is_noticed(plant):
    plant("move == LEFT ? GAP : i;", "move == LEFT ? GAP : i / 2;")
    with pytest.raises(gd.DeviceError, match="wrong result in the kernel paths: a path"):
        gd.align_paired(X, Y, device="cuda")


@pytest.mark.parametrize("wrong", [False, True])
@pytest.mark.parametrize(
    ("call", "options", "lengths"),
    [
        (gd.cdist, {}, (150, 150)),
        (gd.cdist, {"band": 0}, (1500, 1500)),
        (gd.cdist, {"band_fraction": 0.02}, (400, 407)),
        (gd.cdist, {"band": 700}, (720, 2000)),
        (gd.cdist, {"band": 200, "metric": "edr", "epsilon": 0.5}, (150, 140)),
        (gd.paired, {"metric": "wdtw"}, (90, 1300)),
        (gd.align_paired, {"itakura": 2}, (1200, 1100)),
    ],
)
def test_short_pairs_stand_in_for_long_ones(monkeypatch, plant, wrong, call, options, lengths):
    monkeypatch.setattr(checks, "MOST_WORK", 1000)
    seen, fetch = [], checks.Checker._fetch
    monkeypatch.setattr(checks.Checker, "_fetch", lambda *args: seen.append(fetch(*args)) or seen[-1])
    A, B = (walks(seed, [length] * 3) for seed, length in enumerate(lengths))
    if wrong:
        plant(*WRONG_SUBTRACTION)
        with pytest.raises(gd.DeviceError, match="wrong result"):
            call(A, B, device="cuda", **options)
    else:
        found, expected = (call(A, B, device=device, **options) for device in ("cuda", "cpu"))
        np.testing.assert_array_equal(*(getattr(result, "cells", result) for result in (found, expected)))
    assert min(batch.longest for batch in seen) == checks.FEWEST_POINTS


def test_the_kernel_for_long_pairs_is_checked(monkeypatch, plant):
    use_long_pair_kernel(monkeypatch)
    plant(*WRONG_SUBTRACTION)
    with pytest.raises(gd.DeviceError, match="wrong result in the kernel long pair"):
        gd.cdist(X, Y, device="cuda")


def break_after(card, monkeypatch, tiles):
    start = launch._kernel

    def counted(*arguments):
        card.computes = card.launches.count("wavefront") < tiles
        return start(*arguments)

    monkeypatch.setattr(launch, "_kernel", counted)


def test_a_long_job_notices_a_card_that_fails_on_the_way(card, monkeypatch):
    use_small_tiles(monkeypatch, most_pairs=4)
    monkeypatch.setattr(checks, "SMALL_CALL_CYCLES", 0)
    monkeypatch.setattr(checks, "PERIOD_CYCLES", 2)
    break_after(card, monkeypatch, 10)
    assert_falls_back(lambda: gd.cdist(X, Y), gd.cdist(X, Y, device="cpu"), "wrong result")
    assert len(card.launches) > 10


def test_a_long_job_of_quick_tiles_is_checked_by_the_clock(card, monkeypatch):
    use_small_tiles(monkeypatch, most_pairs=4)
    card.attributes["ClockRate"] = 2_000_000
    monkeypatch.setattr(checks, "time", SimpleNamespace(perf_counter=count(step=0.1).__next__))
    break_after(card, monkeypatch, 10)
    with pytest.raises(gd.DeviceError, match="wrong result in the kernel wavefront"):
        gd.cdist(X, Y, device="cuda")


def test_a_long_job_ends_with_a_trial_of_the_card(card, monkeypatch):
    gd.cdist(X, Y, device="cuda")
    monkeypatch.setattr(checks, "LONG_CALL_CYCLES", 0)
    card.computes = False
    with pytest.raises(gd.DeviceError, match="wrong result"):
        gd.cdist(X, Y, device="cuda")


@pytest.mark.parametrize("good_tiles", [9, 11])
def test_a_checkpoint_keeps_no_block_of_a_card_that_has_failed(card, monkeypatch, tmp_path, good_tiles):
    """It fails in the second or the last of the third block's four tiles."""
    monkeypatch.setattr(BlockGrid, "of", lambda job, *_: BlockGrid((8, 8), 4, 4, symmetric=False))
    use_small_tiles(monkeypatch, most_pairs=4)
    with monkeypatch.context() as broken, pytest.raises(gd.DeviceError, match="wrong result"):  # noqa: PT012
        break_after(card, broken, good_tiles)
        gd.cdist(X[:8], Y[:8], out=tmp_path / "d.npy", device="cuda")
    card.computes = True
    card.reset_counters()
    resumed = gd.cdist(X[:8], Y[:8], out=tmp_path / "d.npy", device="cuda")
    np.testing.assert_array_equal(resumed, gd.cdist(X[:8], Y[:8], device="cpu"))
    assert card.launches.count("wavefront") == 8


def test_a_card_that_computes_nothing_is_noticed_where_its_zeros_would_be_right(card):
    """So they would be for any series that CuPy's kernels had prepared on that card."""
    card.computes = False
    with pytest.raises(gd.DeviceError, match="wrong result"):
        gd.cdist(np.zeros((3, 12)), device="cuda")


@pytest.mark.parametrize("scale", [1, 1e-9])
def test_an_offset_does_not_widen_a_routines_tolerance(scale):
    dissim = checked_job(1e12 * scale + X * scale, None, "dissim", {"device": "cpu"})
    x, expected = dissim.load(dissim.x).take(slice(1)), np.array([10.0 * scale])
    assert checks._same_distances(expected * (1 + 1e-9), expected, dissim.spec, x, x)
    with pytest.raises(checks.WrongResultError):
        checks._same_distances(expected * 1.001, expected, dissim.spec, x, x)


def test_an_interrupt_does_not_wait_for_a_check(card, monkeypatch):
    release, returned = threading.Event(), []
    monkeypatch.setattr(checks.CpuEngine, "paired", lambda *_: returned.append(release.wait(30)))

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(CupyEngine, "pace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        gd.cdist(X, Y, device="cuda")
    assert not returned
    release.set()


def test_identical_series_prove_no_kernel(card):
    zeros = np.zeros((3, 12))
    gd.cdist(zeros, zeros, device="cuda")
    card.computes = False
    with pytest.raises(gd.DeviceError, match="wrong result"):
        gd.cdist(X[:3], Y[:3], device="cuda")


@pytest.mark.parametrize("name", ["cdist", "knn", "align_paired", "search"])
def test_a_small_call_is_checked_only_the_first_time(name, monkeypatch):
    prune_small_jobs(monkeypatch)
    CALLS[name](device="cuda")
    monkeypatch.delattr(checks.Checker, "submit")
    np.testing.assert_equal(CALLS[name](device="cuda"), CALLS[name](device="cpu"))


def test_a_card_with_too_little_memory_leaves_the_job_to_the_cpu(card, monkeypatch):
    monkeypatch.setattr(CupyEngine, "free_bytes", lambda _: 2**30)  # another program takes it meanwhile
    card.memory_limit = card.used_bytes + 100
    assert_falls_back(lambda: gd.cdist(X, Y), gd.cdist(X, Y, device="cpu"), "too little free memory")
    card.memory_limit = 2**31
    assert gd.knn(X, Y).device == "cuda"
    card.computes = False
    with pytest.warns(RuntimeWarning, match="wrong result"):
        gd.cdist(X, Y, "erp")
