"""The kernels for long pairs and for paths, under NVIDIA's compiler."""

from types import SimpleNamespace

import pytest

from gpudist.engines.cuda import long_pair, paths
from gpudist.measures import configure

nvrtc = pytest.importorskip("cuda.bindings.nvrtc")

from bench.instructions import H100_MULTIPROCESSORS, compile_variant, count  # noqa: E402


@pytest.mark.parametrize("architecture", [75, 90, max(nvrtc.nvrtcGetSupportedArchs()[1])])
@pytest.mark.parametrize(("metric", "channels", "itemsize"), [("erp", 1, 8), ("dtw", 20, 4)])
def test_both_compile(architecture, metric, channels, itemsize):
    rule = configure(metric, channels, f"f{itemsize}", {}).rule
    for variant in long_pair.variant(rule, itemsize, 1e5, H100_MULTIPROCESSORS), paths.variant(rule, itemsize):
        assert variant.kernel.encode() in compile_variant(variant, architecture)


@pytest.mark.parametrize(("length", "most_per_cell"), [(180_000, 4.6), (1_000_000, 3.5)])
def test_a_long_pairs_hot_loop_is_short_and_spills_nothing(length, most_per_cell):
    variant = long_pair.variant(configure("dtw", 1, "f4", {}).rule, 4, length, H100_MULTIPROCESSORS)
    settings = dict(variant.settings)
    cells = settings["ROWS"] * settings["COLUMNS"] * 2
    per_cell, _, spills = count(SimpleNamespace(variant=variant, cells_per_turn=cells))
    assert 3 <= per_cell <= most_per_cell
    assert spills == 0
