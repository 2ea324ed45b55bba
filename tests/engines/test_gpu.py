"""What all CuPy engines share: probing, tile sizes, pacing and downloads."""

import os
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from gpudist.engines import probing
from gpudist.engines.base import DeviceError
from gpudist.engines.card import Card
from gpudist.engines.cuda.cupy_engine import CupyEngine
from gpudist.engines.cuda.downloads import DOWNLOADS_IN_FLIGHT
from tests.host_gpu import runtime, streams


class BareEngine(CupyEngine):
    cross = paired = scan = cost_paths = compile_seconds = None

    def rate(self, table):
        return 1e12


def raising(error):
    def fail(*_):
        raise error

    return fail


def test_a_missing_cupy_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(DeviceError, match=r'CuPy is not installed.*pip install "\.\[cuda12\]"'):
        BareEngine()


@pytest.mark.parametrize(
    ("error", "message"),
    [("OSError('read-only')", r"read-only.*HOME"), ("ImportError('no libcudart')", "does not load.*no libcudart")],
)
def test_a_cupy_that_cannot_be_imported(monkeypatch, tmp_path, error, message):
    (tmp_path / "cupy.py").write_text(f"raise {error}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "cupy", raising=False)
    with pytest.raises(DeviceError, match=message):
        BareEngine()


@pytest.mark.parametrize(
    ("status", "message"), [(3, "spawn"), (35, "no NVIDIA driver"), (100, "found no GPU"), (999, "could not start")]
)
def test_a_failing_runtime_is_explained(card, monkeypatch, status, message):
    monkeypatch.setattr(sys.modules["cupy.cuda.runtime"], "getDeviceCount", raising(runtime.CUDARuntimeError(status)))
    with pytest.raises(DeviceError, match=message):
        BareEngine()
    assert not probing.started()


def test_a_missing_nvrtc_is_named(card, monkeypatch):
    monkeypatch.setattr(sys.modules["cupy.cuda.nvrtc"], "getSupportedArchs", raising(RuntimeError("no libnvrtc")))
    with pytest.raises(DeviceError, match="cannot load NVRTC"):
        BareEngine()


def test_an_ordinal_out_of_range(card):
    with pytest.raises(DeviceError, match="no GPU 1: this process sees 1"):
        BareEngine(1)


def test_a_forked_child_is_told_to_spawn(card, monkeypatch):
    assert not probing.started()
    BareEngine()
    assert probing.started()
    monkeypatch.setattr(probing, "os", SimpleNamespace(getpid=lambda: os.getpid() + 1))
    assert not probing.started()
    with pytest.raises(DeviceError, match="spawn"):
        BareEngine()


def test_the_device_is_current_only_while_running(card):
    card.devices = 2
    engine = BareEngine(1)
    with engine.running():
        assert engine.xp.zeros(1).device.id == BareEngine().ordinal == 1
    assert engine.xp.zeros(1).device.id == BareEngine().ordinal == 0


@pytest.mark.parametrize(
    ("capability", "multiprocessors", "megahertz", "slowdown", "teraflops"),
    [((9, 0), 132, 1980, 2, 67), ((8, 0), 108, 1410, 2, 19.5), ((7, 5), 40, 1590, 32, 8.1)],
    ids=["H100", "A100", "T4"],
)
def test_peak_rates_match_data_sheets(capability, multiprocessors, megahertz, slowdown, teraflops):
    card = Card("", capability, multiprocessors, megahertz * 1000, slowdown, 0)
    assert 2 * card.peak_rate(np.float32) == pytest.approx(teraflops * 1e12, rel=0.01)
    assert card.peak_rate(np.float64) == card.peak_rate(np.float32) / slowdown


def test_tiles_shrink_with_free_memory(card):
    engine = BareEngine()
    roomy = engine.budget(None)
    card.memory_limit = card.used_bytes + 2**20
    tight = engine.budget(None)
    assert 0 < tight.most_pairs * 8 * DOWNLOADS_IN_FLIGHT < 2**20 < roomy.most_pairs
    assert 0 < tight.most_values * 8 < 2**20 < roomy.most_values


def test_each_stays_two_tiles_ahead_and_does_not_wait_at_the_end(card):
    engine, events, unfinished = BareEngine(), [], []

    def work(task):
        engine.xp.zeros(1)
        events.append(engine.xp.cuda.get_current_stream().record())
        unfinished.append(sum(not event.done for event in events))

    with engine.running():
        engine.each(work, range(5))
    assert unfinished == [1, 2, 2, 2, 2]
    assert not events[-1].done


LAYOUTS = {
    "rows": lambda tile: tile,
    "transposed": lambda tile: tile.T,
    "strided": lambda tile: tile[::2, 1:],
    "flat": lambda tile: tile[1],
    "empty": lambda tile: tile[:0],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("own_stream", [False, True])
def test_downloads_have_all_arrived_when_running_ends(cupy, layout, own_stream):
    engine, received = BareEngine(), {}
    tiles = np.random.default_rng(0).random((3 * DOWNLOADS_IN_FLIGHT, 5, 7))

    def work(position):
        tile = LAYOUTS[layout](cupy.asarray(tiles[position]) + 1)
        engine.download(tile, lambda host: received.update({position: host.copy()}))

    with cupy.cuda.Stream(non_blocking=True) if own_stream else cupy.cuda.Stream.null, engine.running():
        engine.each(work, range(len(tiles)))
    for position, tile in enumerate(tiles):
        np.testing.assert_array_equal(received[position], LAYOUTS[layout](tile + 1), strict=True)


def test_the_next_tile_starts_while_one_is_being_consumed(cupy):
    engine, next_tile_started, overlapped = BareEngine(), threading.Event(), []
    with engine.running():
        engine.download(cupy.zeros(4), lambda _: overlapped.append(next_tile_started.wait(timeout=30)))
        next_tile_started.set()
    assert overlapped == [True]


def test_a_result_larger_than_the_card_streams_out(card):
    engine, result = BareEngine(), np.zeros((100, 1024))
    card.memory_limit = card.used_bytes + result[: DOWNLOADS_IN_FLIGHT + 1].nbytes

    def work(row):
        engine.download(engine.xp.full(1024, float(row)), lambda host: np.copyto(result[row], host))

    with engine.running():
        card.reset_counters()
        engine.each(work, range(len(result)))
    assert (result == np.arange(100)[:, None]).all()
    assert card.downloaded_bytes == result.nbytes


@pytest.mark.parametrize("tiles", [1, 50])
def test_an_error_in_a_consumer_reaches_the_caller(cupy, tiles):
    engine, started = BareEngine(), []

    def work(task):
        started.append(task)
        engine.download(cupy.zeros(4), raising(OSError("disk full")))

    with pytest.raises(OSError, match="disk full"), engine.running():
        engine.each(work, range(tiles))
    assert len(started) <= DOWNLOADS_IN_FLIGHT + 1


def test_an_interrupt_leaves_no_thread_or_copy_running(card):
    engine = BareEngine()

    def work(task):
        engine.download(engine.xp.zeros(4), lambda _: None)
        if task == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), engine.running():
        engine.each(work, range(50))
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("gpudist-download")]
    assert not streams._pending_copies
