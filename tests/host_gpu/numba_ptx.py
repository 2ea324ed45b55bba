"""Prints, as JSON, the PTX of the Numba CUDA kernels that some jobs would launch. Run it without the simulator."""

import json
import sys
from contextlib import nullcontext
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

import numpy as np
from numba.cuda import dispatcher
from numba.cuda.typing.typeof import typeof

from gpudist.core.window import window_from
from gpudist.engines.base import Batch, RoutineSpec, spec_of
from gpudist.engines.numba_cuda import cost_paths, launch, scan
from gpudist.engines.numba_cuda.kernel import general_kernel
from gpudist.engines.numba_cuda.library import cuda
from gpudist.engines.numba_cuda.patterns import pattern_kernel
from gpudist.engines.numba_cuda.routine import routine_kernel
from gpudist.measures.registry import configure
from gpudist.rules.pattern_rule import rule_of_costs
from gpudist.rules.patterns import Pattern

CAPABILITY = (9, 0)
LONE_SERIES = np.zeros(1, np.int64), np.ones(1, np.int32)  # its start and length
ENGINE = SimpleNamespace(
    xp=np,
    card=SimpleNamespace(multiprocessors=1),
    rate=lambda _: 1e12,
    free_bytes=int,
    pace=lambda launches, reported_pairs: next(launches),
)


def compile_job(metric, options, channels, dtype, window, length):
    """The signature comes from the arguments that the real launch code passes."""
    traced, values = configure(metric, channels, dtype, options), np.zeros(1, dtype)
    spec = spec_of(traced.code, traced.parameters, window_from(**window))
    batch = Batch(values, *LONE_SERIES, length, length)
    if isinstance(spec, RoutineSpec):
        make_kernel = routine_kernel
    else:
        make_kernel = pattern_kernel if spec.rule.is_general else general_kernel
    with patch.object(launch, make_kernel.__name__, MagicMock()) as recorder:
        variant = launch.variant_for(ENGINE, spec, batch, batch, paired=False)
        launch.launch(ENGINE, variant, spec, batch, batch, values, paired=False, stream=0, allocate=lambda _: values)
    return compile_recorded(make_kernel, recorder)


def lent(inputs, outputs):
    return nullcontext(([array.ravel() for array in inputs + outputs], 0))


def compile_scan():
    traced, values = configure("adtw", 1, "float32", {}), np.zeros(1, np.float32)
    spec, batch = spec_of(traced.code, traced.parameters, window_from()), Batch(values, *LONE_SERIES, 1, 1)
    with patch.object(scan, "scan_kernel", MagicMock()) as recorder:
        scan.run(ENGINE, lent, True, spec, batch, batch, values[None])
    return compile_recorded(scan.scan_kernel, recorder)


def compile_cost_paths():
    pattern = Pattern.of("symmetricP1", False, (1, 1), True)
    spec = spec_of(*rule_of_costs(pattern, np.dtype(np.float32)), window_from())
    with patch.object(cost_paths, "cost_paths_kernel", MagicMock()) as recorder:
        cost_paths.run(ENGINE, lent, spec, np.array([[1, 1]]), np.zeros(1, np.float32))
    return compile_recorded(cost_paths.cost_paths_kernel, recorder)


def compile_recorded(make_kernel, recorder):
    signature = tuple(typeof(argument) for argument in recorder.return_value[0].call_args.args)
    # Device functions ask the driver for the compute capability, even when compile_ptx is given one.
    with patch.object(dispatcher, "get_current_device", lambda: SimpleNamespace(compute_capability=CAPABILITY)):
        return cuda.compile_ptx(make_kernel(*recorder.call_args.args).py_func, signature, cc=CAPABILITY)[0]


if __name__ == "__main__":
    jobs = {name: compile_job(*job) for name, job in json.loads(sys.argv[1]).items()}
    print(json.dumps(jobs | {"scan": compile_scan(), "cost paths": compile_cost_paths()}))
