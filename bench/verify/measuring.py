"""Runs a module's TRIALS in a child process."""

import importlib
import sys
import time

from bench.verify.child import Child
from bench.verify.report import FAILED, NOT_RUN, Line

SHARE_FOR_ONE_TRIAL = 0.5  # of a part's time, so that one that hangs leaves some for the rest
LEAST_PATIENCE = 30  # seconds; a first call compiles the CPU's kernels too
NO_GPU = 3  # the child's exit status


class NoGpuError(Exception):
    pass


def holds(name, words):
    return all(word in name.lower() for word in words.lower().split())


def trials_of(module, only):
    return [trial for trial in importlib.import_module(module).TRIALS if holds(trial.work, only)]


def run(module, options, deadline):
    trials, done = trials_of(module, options.only), 0
    patience = max(LEAST_PATIENCE, SHARE_FOR_ONE_TRIAL * (deadline - time.monotonic()))
    yield from (Line(trial.work, "", trial.target, NOT_RUN) for trial in trials)
    simulated = {"NUMBA_ENABLE_CUDASIM": "1"} if options.host else {}  # Numba reads this as it is imported
    # A failed kernel can spoil the process's CUDA context, so the trials after it get a new process.
    while done < len(trials) and time.monotonic() < deadline:
        arguments = module, options.only, str(done), "host" if options.host else "gpu"
        child = Child([sys.executable, "-m", "bench.verify.worker", *arguments], **simulated)
        for result, verdict in child.events(deadline, patience):
            yield Line(trials[done].work, result, trials[done].target, verdict)
            done += 1
        if child.status == NO_GPU:
            raise NoGpuError(child.output)
        if done < len(trials):
            if child.status is None:
                yield Line(trials[done].work, "ran out of time", trials[done].target, NOT_RUN)
            else:
                yield Line(trials[done].work, f"exit status {child.status}", trials[done].target, FAILED, child.output)
            done += 1
