"""The Numba CUDA engine: the CPU's bits in the simulator or on a GPU, and what it compiles to."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest

import gpudist as gd
from gpudist.core.arrays import move, to_host
from gpudist.core.collection import Collection
from gpudist.core.window import window_from
from gpudist.engines.base import Batch, DeviceError, TableSpec, partial_progress
from gpudist.engines.choice import GPU_ENGINES, numba_cuda_engine
from gpudist.engines.cpu import CpuEngine
from gpudist.engines.cuda.general import NumbaCudaEngine
from gpudist.engines.numba_cuda.engines import StandaloneEngine
from gpudist.measures.registry import METRICS, configure
from tests import ROOT
from tests.host_gpu import simulator

pytestmark = [
    pytest.mark.skipif(bool(simulator.missing_numba_cuda()), reason=str(simulator.missing_numba_cuda())),
    pytest.mark.filterwarnings("error:Grid size"),
]

WINDOWS = [{}, {"band": 0}, {"band": 2}, {"band_fraction": 0.3}, {"itakura": 1}, {"itakura": 2}]
RULES = ["dtw", "edr", "erp", "lcss", "wdtw"]  # between them, they take every path through the kernel
MANY_CHANNELS = 40  # enough to be looped over


def options_of(metric):
    return {"epsilon": 0.9} if "epsilon" in METRICS[metric].defaults else {}


def job(metric, x_lengths, y_lengths, *, window=None, dtype=np.float32, channels=1, **options):
    traced = configure(metric, channels, dtype, options_of(metric) | options)
    rng = np.random.default_rng(0)

    def batch(lengths):
        points = rng.standard_normal((sum(lengths), channels)).astype(dtype)
        values = traced.prepared(Collection.of_lengths("X", points, np.array(lengths))).values
        return Batch(values, np.cumsum([0, *lengths[:-1]]), np.int32(lengths), min(lengths), max(lengths))

    return TableSpec(traced.rule, traced.parameters, window_from(**window or {})), batch(x_lengths), batch(y_lengths)


def compute(engine, spec, x, y, call="cross"):
    with engine.running():
        x, y = (Batch(*(move(array, engine.xp) for array in batch[:3]), *batch[3:]) for batch in (x, y))
        return to_host(getattr(engine, call)(spec, x, y))


def assert_same_as_cpu(engine, spec, x, y, call="cross"):
    expected = compute(CpuEngine(1), spec, x, y, call)
    assert np.isfinite(expected).all()
    np.testing.assert_array_equal(compute(engine, spec, x, y, call), expected, strict=True)


@pytest.mark.parametrize("window", WINDOWS, ids=str)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", RULES)
def test_ragged_tiles_have_the_bits_of_the_cpu(metric, dtype, window):
    assert_same_as_cpu(NumbaCudaEngine(), *job(metric, [1, 6, 13], [13, 2, 9], window=window, dtype=dtype))


@pytest.mark.parametrize("channels", [3, MANY_CHANNELS])
@pytest.mark.parametrize("metric", RULES)
def test_channels(metric, channels):
    options = {"epsilon": 1.4 * channels**0.5, "cost": "euclidean"} if options_of(metric) else {}
    spec, x, y = job(metric, [4, 7], [6, 5], channels=channels, **options)
    assert (spec.rule.fold is not None) == (channels == MANY_CHANNELS)
    assert_same_as_cpu(NumbaCudaEngine(), spec, x, y)


@pytest.mark.parametrize("slope", [1, 1.3, 4])
def test_itakura_past_the_rows_worked_out_at_once(slope):
    spec, x, y = job("erp", [70, 3, 140, 66], [75, 140, 4, 40], window={"itakura": slope}, gap=0.5)
    assert_same_as_cpu(NumbaCudaEngine(), spec, x, y, "paired")


@pytest.mark.parametrize("threads", [1, 5, 32])
def test_any_block_size(monkeypatch, threads):
    monkeypatch.setattr(simulator, "most_threads", threads)
    assert_same_as_cpu(NumbaCudaEngine(), *job("erp", [12], [9, 14]))


def test_scans_and_cost_paths_need_no_cupy(monkeypatch):
    monkeypatch.setitem(GPU_ENGINES, "numba-cuda", StandaloneEngine)
    monkeypatch.setattr("gpudist.engines.numba_cuda.scan.LAUNCH_SECONDS", 0)  # a launch for each column
    found = gd.search([1, 3, 2], [5, 0, 1, 1, 4, 2, 2, 6, 1, 3, 3, 2, 7], any_length=True, k=2, device="numba-cuda")
    assert (found.distances.tolist(), found.starts.tolist(), found.stops.tolist()) == ([0, 1], [8, 3], [12, 6])
    distance, path = gd.align_costs([[1, 0, 4], [2, 2, -1]], device="numba-cuda")
    assert (distance, path.tolist()) == (0, [[0, 0], [0, 1], [1, 2]])


@pytest.mark.parametrize("make_engine", [NumbaCudaEngine, StandaloneEngine])
@pytest.mark.parametrize("window", [{}, {"band": 1}, {"itakura": 2}], ids=str)
@pytest.mark.parametrize("shared_bytes", [0, 1024])
def test_blocks_take_several_pairs_in_shared_or_global_memory(monkeypatch, make_engine, window, shared_bytes):
    from gpudist.engines.numba_cuda import launch

    monkeypatch.setattr(launch, "SHARED_BYTES", shared_bytes)
    monkeypatch.setattr(launch, "MOST_BLOCKS", 2)
    monkeypatch.setattr(launch, "MOST_SCRATCH_BLOCKS", 2)
    assert_same_as_cpu(make_engine(), *job("edr", [9, 3, 8], [4, 10, 7], window=window))


@pytest.mark.parametrize("make_engine", [NumbaCudaEngine, StandaloneEngine])
@pytest.mark.parametrize("window", [{}, {"band": 2}, {"itakura": 1}, {"itakura": 2}], ids=str)
@pytest.mark.parametrize("steps", [1, 4])
def test_slow_pairs_take_many_launches(monkeypatch, make_engine, window, steps):
    from gpudist.engines.numba_cuda import launch

    monkeypatch.setattr(launch, "WAIT_SECONDS", 1e3)
    monkeypatch.setattr(launch, "LAUNCH_SECONDS", 1e3 * (steps + 0.5))
    monkeypatch.setattr(launch, "MOST_SCRATCH_BLOCKS", 2)
    shares = []
    token = partial_progress.set(shares.append)
    assert_same_as_cpu(make_engine(), *job("erp", [11, 3, 8], [6, 10, 9], window=window, gap=0.5), "paired")
    partial_progress.reset(token)
    assert len(shares) == 2 * 20 / steps
    assert sum(shares) == pytest.approx(3)


def test_a_narrow_band_of_a_long_pair_visits_few_cells():
    # The full table would have 9 million cells, and take the simulator minutes.
    assert_same_as_cpu(NumbaCudaEngine(), *job("dtw", [3000], [3001], window={"band": 1}, dtype=np.float64))


def test_a_pair_too_long_for_shared_memory():
    assert_same_as_cpu(NumbaCudaEngine(), *job("erp", [6200], [2], dtype=np.float64))


def test_it_follows_the_current_stream(cupy):
    with cupy.cuda.Stream(non_blocking=True):
        assert_same_as_cpu(NumbaCudaEngine(), *job("dtw", [5, 6], [7]))


@pytest.mark.parametrize("selection", [[1, 2], [3, 0], [2, 2]], ids=["adjacent", "scattered", "repeated"])
@pytest.mark.parametrize("call", ["cross", "paired"])
def test_without_cupy(monkeypatch, call, selection):
    monkeypatch.setitem(sys.modules, "cupy", None)
    engine = numba_cuda_engine()
    assert engine.xp is np
    spec, x, y = job("erp", [5, 8, 3, 6], [7, 4], channels=2)
    assert engine.budget(spec).most_work > 0
    assert "multiprocessors" in engine.describe()
    assert_same_as_cpu(engine, spec, x.take(np.array(selection)), y, call)


def test_with_cupy_its_arrays_are_used(cupy):
    assert numba_cuda_engine().xp is cupy


def test_a_missing_gpu_is_named():
    with pytest.raises(DeviceError, match="there is no GPU 99"):
        numba_cuda_engine(99)


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with pytest.raises(DeviceError, match=r"numba-cuda is not installed.*cuda12"):
        numba_cuda_engine()


def run_without_simulator(*arguments, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_ENABLE_CUDASIM"}
    command, root = [sys.executable, *arguments], ROOT
    child = subprocess.run(command, env=inherited | environment, cwd=root, capture_output=True, text=True)
    assert child.returncode == 0, child.stderr
    return child.stdout


def test_the_real_library_reports_that_there_is_no_gpu():
    script = (
        "import sys, pytest\n"
        "from gpudist.engines.choice import DeviceError, numba_cuda_engine\n"
        "assert 'numba.cuda' not in sys.modules and 'cupy' not in sys.modules\n"
        "print(pytest.raises(DeviceError, numba_cuda_engine).value)"
    )
    assert "driver" in run_without_simulator("-c", script, CUDA_VISIBLE_DEVICES="")


# Each is (metric, options, channels, dtype, window, length). The last ones take the kernel's other paths.
COMPILED = {
    **{
        f"{metric}-{dtype}": (metric, options_of(metric), 1, dtype, {}, 8)
        for metric in RULES
        for dtype in ("float32", "float64")
    },
    "unfused": ("edr", {"epsilon": 1.0, "cost": "euclidean", "per_length": True}, 3, "float32", {"itakura": 2}, 8),
    **{f"gak-{dtype}": ("gak", {"sigma": 1.0}, 1, dtype, {}, 8) for dtype in ("float32", "float64")},
    "folded": ("erp", {}, MANY_CHANNELS, "float32", {"itakura": 2}, 10_000),
    "global": ("erp", {"gap": 0.5}, 1, "float32", {}, 10_000),
    "pattern": ("dtw", {"steps": "symmetricP2", "open_end": 3, "per_length": True}, 1, "float32", {"itakura": 2}, 8),
    "folded pattern": ("dtw", {"open_begin": True}, MANY_CHANNELS, "float64", {}, 10_000),
}


ROUTINES = {
    "minkowski": ("minkowski", {"p": 3}, 2, "float32", {}, 8),
    "dissim": ("dissim", {"time_channel": 0}, 3, "float32", {}, 8),
    "tquest": ("tquest", {"threshold": 0}, 1, "float64", {}, 8),
}


@pytest.fixture(scope="module")
def ptx():
    return json.loads(run_without_simulator("-m", "tests.host_gpu.numba_ptx", json.dumps(COMPILED | ROUTINES)))


@pytest.mark.parametrize("case", ROUTINES)
def test_routines_sum_in_float64_and_store_the_working_dtype(ptx, case):
    assert re.search(r"add\S*\.f64", ptx[case])
    assert re.search(rf"st\.global\.[fb]{ROUTINES[case][3][-2:]}", ptx[case])


@pytest.mark.parametrize("case", COMPILED)
def test_kernels_compute_in_the_working_dtype_alone(ptx, case):
    assert set(re.findall(r"\.f(32|64)\b", ptx[case])) == {COMPILED[case][3][-2:]}


@pytest.mark.parametrize("kernel", ["scan", "cost paths"])
def test_the_other_kernels_compute_in_the_working_dtype_alone(ptx, kernel):
    assert set(re.findall(r"\.f(32|64)\b", ptx[kernel])) == {"32"}


def test_only_the_products_that_the_rule_fuses_are_fused(ptx):
    assert "fma.rn.f32" in ptx["dtw-float32"]
    # The assembler may still fuse a product that has no rounding mode of its own.
    assert set(re.findall(r"\b(?:fma|mad|mul)\S*\.f32", ptx["unfused"])) == {"mul.rn.f32"}
    assert set(re.findall(r"\b(?:div|sqrt)\S*\.f32", ptx["unfused"])) == {"div.rn.f32", "sqrt.rn.f32"}
