"""The kernels for long pairs, paths, neighbours and input checks, under NVIDIA's compiler."""

import pytest

from gpudist.engines.cuda import paths, scan, selection, windows
from gpudist.engines.cuda.long_pair import LongPairs
from gpudist.engines.cuda.source import Variant
from gpudist.measures import configure

nvrtc = pytest.importorskip("cuda.bindings.nvrtc")

from bench.instructions import Job, compile_variant, count  # noqa: E402


@pytest.mark.parametrize("architecture", [75, 90, max(nvrtc.nvrtcGetSupportedArchs()[1])])
@pytest.mark.parametrize(("metric", "channels", "itemsize"), [("erp", 1, 8), ("dtw", 20, 4)])
def test_they_compile(architecture, metric, channels, itemsize):
    rule = configure(metric, channels, f"f{itemsize}", {}).rule
    plan = Job(metric, 10**6, f"float{8 * itemsize}", channels).plan()
    assert isinstance(plan, LongPairs)
    small = Variant("magnitudes", itemsize), selection.variant(itemsize), windows.LONG_SCORES, windows.SLIDING
    small += tuple(
        Variant(name, itemsize) for name in ("gather", "path_sums", "leaders", "ranges", "spread", "survivors")
    )
    for variant in plan.variant, paths.variant(rule, itemsize), scan.variant(rule, itemsize, 100, True), *small:
        assert variant.kernel.encode() in compile_variant(variant, architecture)


@pytest.mark.parametrize(("columns", "most_per_cell"), [(8, 4.6), (16, 3.8), (32, 3.5)])
def test_a_long_pairs_hot_loop_is_short_and_spills_nothing(columns, most_per_cell):
    per_cell, _, spills = count(LongPairs(Job("dtw", 10**6, count=1).plan().tile, columns))
    assert 3 <= per_cell <= most_per_cell
    assert spills == 0
