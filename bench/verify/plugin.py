"""A plugin for pytest that tells testing.py each test's outcome as soon as there is one."""

import os
import re

import psutil
import pytest

from bench.verify.child import tell_parent
from bench.verify.measuring import holds
from bench.verify.report import FAILED, NOT_RUN, PASSED

BYTES_PER_WORKER = 2**30  # of the card's memory: a CUDA context, with room to work
MISSING_PACKAGE = re.compile(r"ModuleNotFoundError: No module named '(?!gpudist|cpu_ref|tests|bench)(\w+)")
IS_WORKER = "PYTEST_XDIST_WORKER" in os.environ  # xdist passes its workers' reports on to the main process


def pytest_addoption(parser):
    parser.addoption("--no-pool", action="store_true", help="give each array an allocation of its own on the GPU")
    parser.addoption("--only", default="", help="only the tests whose names hold all these words")
    parser.addoption("--on-host", action="store_true", help="let the host build stand in for the GPU")


def pytest_configure(config):
    from tests.conftest import REAL_GPU

    if not REAL_GPU and not config.getoption("on_host"):
        raise pytest.UsageError("CuPy cannot sum an array on this GPU, so the tests would run on the host build")


def pytest_xdist_auto_num_workers():
    import cupy

    return max(1, min(psutil.cpu_count(), cupy.cuda.Device().mem_info[0] // BYTES_PER_WORKER))


@pytest.fixture(scope="session", autouse=True)
def _allocator(pytestconfig, real_gpu):
    if real_gpu and pytestconfig.getoption("no_pool"):  # inside CuPy's pool, a stray access looks like any other
        import cupy

        cupy.cuda.set_allocator(None)


def pytest_collection_modifyitems(config, items):
    items[:] = [item for item in items if holds(item.nodeid, config.getoption("only"))]
    items[:] = [item for item in items if "data_folder" not in getattr(item, "fixturenames", ())]
    items.sort(key=lambda item: "numba" in item.nodeid)  # every worker compiles Numba's kernels again, so they go last


def pytest_xdist_node_collection_finished(ids):
    tell_parent(NOT_RUN, ids, "")


def pytest_collectreport(report):
    if report.failed:
        _tell(report)


def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        _tell(report)


def _tell(report):
    if IS_WORKER:
        return
    if missing := MISSING_PACKAGE.search(report.longreprtext):
        outcome = f"without {missing[1]}"
    else:
        outcome = {"passed": PASSED, "failed": FAILED}.get(report.outcome, "skipped")
    tell_parent(outcome, [report.nodeid], report.longreprtext)
