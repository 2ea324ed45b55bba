"""`python -m bench verify`, on the host build."""

import os
import subprocess
import sys
import time
from argparse import Namespace

import pytest

from bench import gpu, planner, verify
from bench.trials import Gpu, Outcome, Trial
from bench.verify import contact, measuring, testing
from bench.verify.report import FAILED, Line
from tests import ROOT
from tests.host_gpu import missing_compiler

pytestmark = pytest.mark.skipif(bool(missing_compiler()), reason=str(missing_compiler()))

ON_HOST = Namespace(host=True, only="")
# For the child process of one test.
TRIALS = [
    Trial("raises", "", lambda gpu: 1 / 0),
    Trial("crashes", "", lambda gpu: os._exit(9)),
    Trial("misses", "3", lambda gpu: Outcome("2", met=False), is_timed=False),
    Trial("is timed", "3", lambda gpu: Outcome("4", met=True)),
    Trial("hangs", "", lambda gpu: time.sleep(600)),
]
FAULT_FINDING_SANITIZER = """#!/bin/sh
while [ "$1" != --log-file ]; do shift; done
printf '========= COMPUTE-SANITIZER\\n========= Invalid __global__ read of size 4\\n' >"$2"
shift 2
exec "$@"
"""


def run_command(tmp_path, *arguments, **variables):
    command = [sys.executable, "-m", "bench", "verify", "--report", tmp_path / "report.md", *arguments]
    of_this_run = "PYTEST_", "GPUDIST_NO_SKIPS"  # The command collects the tests of tensors, which skip without torch.
    as_from_a_shell = {name: value for name, value in os.environ.items() if not name.startswith(of_this_run)}
    child = subprocess.run(command, cwd=ROOT, env=as_from_a_shell | variables, capture_output=True)
    return child.returncode, (tmp_path / "report.md").read_text(encoding="utf-8")


def test_the_command_runs_every_part_and_says_that_no_gpu_was_timed(tmp_path):
    (tmp_path / "compute-sanitizer").write_text(FAULT_FINDING_SANITIZER)
    (tmp_path / "compute-sanitizer").chmod(0o755)
    status, report = run_command(tmp_path, "--host", "--only", "lock step", PATH=f"{tmp_path}:{os.environ['PATH']}")
    summary, _, tests, _, sanitized, tiles = report.split("\n## ")
    assert "**No GPU was timed or tested.**" in summary
    for part in tests, sanitized:
        (seams,) = (row for row in part.splitlines() if row.startswith("| tests/engines/cuda/test_seams.py "))
        assert seams.endswith(" passed |  | passed |")
    assert "| memcheck | errors | no error | FAILED |" in sanitized
    assert "Invalid __global__ read" in sanitized
    assert tiles.count("|  |  | not timed |") == 2
    assert (status, report.count("| FAILED |")) == (1, 1)


def test_with_no_gpu_it_says_why_and_tests_nothing(tmp_path):
    status, report = run_command(tmp_path, CUDA_VISIBLE_DEVICES="")
    assert status == 1
    assert "| a GPU that works | none |  | FAILED |" in report
    assert "passed" not in report


def test_tests_never_pass_on_the_host_build_in_place_of_a_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    (line,) = testing.gpu_tests(Namespace(host=False, only=""), time.monotonic() + 600)
    assert line.verdict == FAILED
    assert "would run on the host build" in line.details


def test_a_failing_trial_costs_only_itself():
    lines = {}
    for line in measuring.run(__name__, ON_HOST, time.monotonic() + 600):
        lines[line.work] = line
        if line.verdict == "not timed":
            break  # which must end the child, since that goes on to the trial that hangs
    assert [line.verdict for line in lines.values()] == ["FAILED", "FAILED", "MISSED", "not timed", "not run"]
    assert "ZeroDivisionError" in lines["raises"].details
    assert (lines["crashes"].result, lines["is timed"].result) == ("exit status 9", "")


def test_a_trial_that_hangs_is_ended_at_the_deadline():
    *_, line = measuring.run(__name__, Namespace(host=True, only="hangs"), time.monotonic() + 1)
    assert line == Line("hangs", "ran out of time", "", "not run")


def test_the_report_is_whole_after_each_row_and_a_failing_part_stops_no_other(tmp_path, monkeypatch):
    path = tmp_path / "report.md"

    def failing(options, deadline):
        yield Line("a | b", "1", "2", "MISSED")
        assert "Unfinished" in path.read_text()
        raise OSError(path.read_text().count(r"| a \| b | 1 | 2 | MISSED |"))

    monkeypatch.setattr(verify, "PARTS", [verify.Part("first", 1, failing), verify.PARTS[2]._replace(seconds=-1)])
    with pytest.raises(SystemExit, match="True"):
        verify.main(["--report", str(path)])
    assert "OSError(1)" in path.read_text()
    assert path.read_text().count("| not run |") == len(gpu.TRIALS)


def test_the_parts_fit_in_eight_minutes():
    assert verify.ALL_SECONDS + 2 * len(verify.PARTS) < 8 * 60  # ending a part's processes may take two seconds


@pytest.mark.usefixtures("cupy")
@pytest.mark.parametrize("module", [contact, gpu, planner], ids=lambda module: module.__name__)
def test_every_trial_runs_at_a_tiny_scale(module, card, real_gpu):
    card.attributes["ClockRate"] = 1_980_000
    trials = [trial for trial in module.TRIALS if not (real_gpu and "numba-cuda" in trial.work)]
    assert len({trial.work for trial in trials}) == len(trials)
    for trial in trials:
        outcome = trial.run(Gpu(is_real=False))
        assert outcome.result
        assert (outcome.met is None) == (not trial.target), trial.work
