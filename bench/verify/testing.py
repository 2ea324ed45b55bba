"""Runs tests in a child process, and sums them up by file."""

import re
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from bench.verify.child import Child
from bench.verify.report import FAILED, NOT_RUN, PARTLY_RUN, PASSED, Line

SEAMS = [f"tests/engines/cuda/test_{name}.py" for name in ("seams", "edits", "selection")]
# The padding makes a stray access miss the next array. CuPy and Numba probe the driver with calls that may fail.
MEMCHECK = ["--tool", "memcheck", "--target-processes", "all", "--padding", "256", "--report-api-errors", "no"]
FINDING = re.compile(r"^=+ (?!COMPUTE-SANITIZER|ERROR SUMMARY: 0 |Warning)\S", re.MULTILINE)
EXPECTED_STATUSES = (None, 0, 1, 5)  # out of time, and pytest's: all passed, some failed, none selected


def gpu_tests(options, deadline):
    return _run_pytest([], ["tests"], options, deadline)


def sanitized_seams(options, deadline):
    work, target = "memcheck", "no error"
    sanitizer = shutil.which("compute-sanitizer") or shutil.which("/usr/local/cuda/bin/compute-sanitizer")
    yield Line(work, "" if sanitizer else "compute-sanitizer is not installed", target, NOT_RUN)
    if not sanitizer:
        return
    with tempfile.TemporaryDirectory() as folder:
        log, lines = Path(folder, "log"), {}
        log.touch()
        for line in _run_pytest([sanitizer, *MEMCHECK, "--log-file", log], [*SEAMS, "--no-pool"], options, deadline):
            lines[line.work] = line
            yield line
        findings = log.read_text(errors="replace")
    verdicts = {line.verdict for line in lines.values()}
    if FINDING.search(findings):
        yield Line(work, "errors", target, FAILED, "\n".join(findings.splitlines()[:30]))
    elif verdicts - {NOT_RUN, FAILED}:
        yield Line(work, "no error", target, PASSED if verdicts == {PASSED} else PARTLY_RUN)


def _run_pytest(wrapper, arguments, options, deadline):
    selection = ["-m", "gpu", f"--only={options.only}", "--continue-on-collection-errors"]
    workers = ["-n", "auto", "--maxschedchunk", "4"]  # a few tests at a time, so that they run about in their order
    plugins = ["-p", "bench.verify.plugin", "-p", "no:cacheprovider", "--tb=short", *["--on-host"] * options.host]
    child = Child([*wrapper, sys.executable, "-m", "pytest", *plugins, *selection, *workers, *arguments])
    files = defaultdict(dict)  # the outcome of each test
    for outcome, tests, text in child.events(deadline):
        for test in tests:
            outcomes = files[test.partition("::")[0]]
            if outcomes.get(test) != FAILED:
                outcomes[test] = outcome
        for file in dict.fromkeys(test.partition("::")[0] for test in tests):
            yield _summed_up(file, files[file])
        if outcome == FAILED:
            yield Line(tests[0], "", "", FAILED, text)
    if child.status not in EXPECTED_STATUSES or (child.status == 1 and not files):
        yield Line("pytest", f"exit status {child.status}", "", FAILED, child.output)


def _summed_up(file, outcomes):
    counts = Counter(outcomes.values())
    if counts[FAILED]:
        verdict = FAILED
    else:
        verdict = PASSED if counts[PASSED] == len(outcomes) else PARTLY_RUN if counts[PASSED] else NOT_RUN
    return Line(file, ", ".join(f"{count} {outcome}" for outcome, count in counts.items()), "", verdict)
