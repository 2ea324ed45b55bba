"""Fixtures for every test. GPU code runs on the real GPU when one works, and otherwise on tests/host_gpu."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

from tests import host_gpu
from tests.host_gpu import simulator

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


def _gpu_works():
    """Asked of a child process, so that a CuPy with no GPU is never imported here."""
    trial = [sys.executable, "-c", "import cupy; assert cupy.arange(3).sum() == 3"]
    return find_spec("cupy") is not None and subprocess.run(trial, capture_output=True).returncode == 0


REAL_GPU = _gpu_works()
MISSING = {
    "cpu": None,
    "cuda": (None if REAL_GPU else host_gpu.missing_compiler()) or simulator.missing_numba_cuda(),
    "numba-cuda": simulator.missing_numba_cuda(),
}
if not REAL_GPU:
    host_gpu.install()
    if not simulator.missing_numba_cuda():
        simulator.install()


def _need(device):
    if MISSING[device]:
        pytest.skip(MISSING[device])


@pytest.fixture(scope="session")
def data_folder():
    if not os.environ.get("GPUDIST_DATA"):
        pytest.skip("set GPUDIST_DATA to the folder of outside data")
    return Path(os.environ["GPUDIST_DATA"])


@pytest.fixture(scope="session")
def real_gpu():
    return REAL_GPU


@pytest.fixture(scope="session", params=list(MISSING))
def device(request):
    _need(request.param)
    return request.param


@pytest.fixture(scope="session")
def cupy():
    """CuPy, or its stand-in."""
    _need("cuda")
    import cupy

    return cupy


@pytest.fixture
def card(monkeypatch):
    """The stand-in's card, fresh, to be changed and read.

    The stand-in is `cupy` here even beside a real GPU, where Numba CUDA kernels cannot then be used.
    """
    from gpudist.engines import probing

    if REAL_GPU:
        for name, module in host_gpu.modules().items():
            monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setattr(probing, "_cards", {})
    host_gpu.card.reset()
    yield host_gpu.card
    host_gpu.card.reset()


def pytest_itemcollected(item):
    """Marks the tests that run on the real GPU when there is one."""
    fixtures, values = getattr(item, "fixturenames", ()), item.callspec.params if hasattr(item, "callspec") else {}
    names_a_gpu = any(isinstance(value, str) and value in ("cuda", "numba-cuda") for value in values.values())
    if ("cupy" in fixtures or names_a_gpu) and "card" not in fixtures:
        item.add_marker("gpu")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _forbid_skip((yield))


def _forbid_skip(report):
    if os.environ.get("GPUDIST_NO_SKIPS") == "1" and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"GPUDIST_NO_SKIPS=1 forbids this skip. {report.longrepr[2]}"
    return report
