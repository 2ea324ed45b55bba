"""Threads, forks, Ctrl-C and start-up."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest

import cpu_ref
import gpudist as gd
from tests.cases import assert_close, walks


def python(script, **keywords):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True, **keywords).stdout


def test_import_loads_no_extra():
    extras = {"cupy", "numba.cuda", "sklearn", "matplotlib", "dask", "distributed", "torch", "pandas", "narwhals"}
    assert not extras & set(python("import gpudist, sys; print(*sys.modules)").split())


def test_the_reference_imports_nothing_from_the_engines():
    loaded = python("import cpu_ref, sys; cpu_ref.distance([1], [2]); print(*sys.modules)").split()
    assert not [name for name in loaded if name.startswith(("gpudist", "cpu_ref.kernels"))]


def test_threads_that_all_need_a_rule_compiled():
    X = walks(1, [30] * 40, channels=7)
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda _: gd.pdist(X, "erp", gap=1.0, device="cpu"), range(6)))
    assert_close(np.array(results), [cpu_ref.pdist(X, "erp", gap=1.0)] * 6)


def test_compute_fork_and_compute_again():
    script = """
import os, numpy as np, gpudist as gd
X = np.random.default_rng(0).standard_normal((200, 100))
before = gd.pdist(X, threads=2)
if os.fork() == 0:
    os._exit(0 if (gd.pdist(X, threads=2) == before).all() and gd.pdist(X, "erp").all() else 1)
print(os.wait()[1])
"""
    assert python(script, timeout=300).strip() == "0"


def test_a_fork_while_another_thread_compiles():
    script = """
import os, signal, threading, gpudist as gd
from gpudist.engines.cpu.codegen.machine import Machine
gd.distance([0], [3])
optimise, compiling = Machine.optimise, threading.Event()
def slowly(*arguments):
    compiling.set()
    threading.Event().wait(0.3)
    return optimise(*arguments)
Machine.optimise = slowly
threading.Thread(target=gd.distance, args=([0, 1], [3, 1], "erp")).start()
compiling.wait()
if os.fork() == 0:
    signal.alarm(120)
    os._exit(gd.distance([0, 1], [3, 1], "erp") != 3)
print(os.wait()[1])
"""
    assert python(script, timeout=300).strip() == "0"


@pytest.mark.parametrize("call", ["cdist(np.ones((3000, 3000)))", "cdist(np.ones((40, 10**6)))"])
def test_ctrl_c_stops_a_job_of_many_minutes(call):
    script = f"""
import numpy as np, gpudist as gd
from gpudist.engines.cpu import CpuEngine
cross = CpuEngine.cross
CpuEngine.cross = lambda *tile: print(flush=True) or cross(*tile)
try:
    gd.{call[:-1]}, device="cpu")
except KeyboardInterrupt:
    raise SystemExit(gd.distance([0], [7]) == 7 and 42)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            os.kill(process.pid, signal.SIGINT)
            assert process.wait(timeout=60) == 42
        finally:
            process.kill()


def test_under_joblib():
    X = walks(2, [40] * 30)
    for backend in ("threading", "loky"):
        results = joblib.Parallel(2, backend)(joblib.delayed(gd.pdist)(X, band=band, device="cpu") for band in (1, 5))
        np.testing.assert_array_equal(results, [gd.pdist(X, band=band) for band in (1, 5)])


def test_a_read_only_install_and_home(tmp_path):
    """Root may write anywhere, so a file stands wherever a cache folder would go."""
    for package in (gd, cpu_ref):
        source = Path(package.__file__).parent
        shutil.copytree(source, tmp_path / source.name, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [path for path in tmp_path.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    script = "import gpudist, cpu_ref; print(gpudist.__file__, gpudist.distance([0], [3]), cpu_ref.distance([0], [4]))"
    printed = python(script, cwd=tmp_path, env=environment | {"HOME": str(tmp_path / "home")})
    assert printed.split() == [str(tmp_path / "gpudist" / "__init__.py"), "3.0", "4.0"]
