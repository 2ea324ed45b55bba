"""Real CuPy, over a mock CUDA runtime, accepts our calls and compiles our kernels, and the stand-in behaves like it."""

import json
import os
import subprocess
import sys
from importlib.machinery import PathFinder

import pytest

from tests import ROOT
from tests.host_gpu import missing_compiler

pytestmark = [
    pytest.mark.skipif(not PathFinder.find_spec("cupy"), reason="the cuda13 extra is not installed"),
    pytest.mark.skipif(bool(missing_compiler()), reason=str(missing_compiler())),
]


def test_real_cupy_takes_every_call_as_the_stand_in_does(tmp_path):
    from bench.instructions import disassemble

    found = {}
    for mode in "record", "replay":
        command = [sys.executable, "-m", "tests.host_gpu.replay", mode, tmp_path]
        environment = os.environ | {"CUPY_CACHE_IN_MEMORY": "1"}
        child = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
        assert child.returncode == 0, child.stderr
        assert "Traceback" not in child.stderr  # an error inside the mock's C functions is only printed
        found[mode] = json.loads((tmp_path / f"{mode}.json").read_text())
    assert found["record"] == found["replay"]

    compiled = {path.stem: path.read_bytes() for path in tmp_path.glob("*.cubin")}
    assert compiled.keys() >= {"wavefront", "band", "lockstep", "edits", "long_pair", "paths", "gradients"}
    assert "FTZ" in disassemble(compiled["cupy_add__float32_float32_float32"])
    for name in "add_rn_f32", "max_f32", "cvt_f64_f32", "cvt_rn_f32_f64":
        listing = disassemble(compiled[f"gpudist_{name}"]).replace("F2I.FTZ", "")  # which divides a strided index
        assert "FTZ" not in listing, f"{name} flushes subnormals"
