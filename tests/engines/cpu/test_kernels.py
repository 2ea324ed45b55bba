"""The CPU sweeps against the reference, on both sides of every size at which they change."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpu_ref
import gpudist as gd
from gpudist.engines.cpu import long_pair
from gpudist.engines.cpu.codegen.machine import Machine, this_machine
from gpudist.engines.cpu.codegen.simd import write_module
from gpudist.engines.cpu.kernels import lanes, tables
from gpudist.measures import configure
from tests.cases import MEASURES, WINDOWS, assert_close, label, walks

every_measure = pytest.mark.parametrize(("metric", "options"), MEASURES, ids=label)


@every_measure
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("window", [*WINDOWS, {"band": 9}, {"itakura": 1}, {"itakura": 1.15}], ids=label)
def test_every_pair_of_lengths_around_the_slab_height(metric, options, dtype, window):
    X, Y = walks(1, [*range(1, 20), 49, 50], dtype=dtype), walks(2, [*range(1, 35), 73], dtype=dtype)
    expected = cpu_ref.cdist(X, Y, metric, **options, **window)
    assert_close(gd.cdist(X, Y, metric, device="cpu", **options, **window), expected)
    pairs = np.random.default_rng(3).integers([len(X), len(Y)], size=(99, 2)).T
    got = gd.paired([X[i] for i in pairs[0]], [Y[j] for j in pairs[1]], metric, device="cpu", **options, **window)
    assert_close(got, expected[pairs[0], pairs[1]])


@every_measure
@given(n=st.integers(1, 90), m=st.integers(1, 90), band=st.integers(0, 40), count=st.integers(1, 35))
def test_one_shape_for_all_lanes(metric, options, n, m, band, count):
    X, Y = walks(n, [n] * 9), walks(m + 100, [m] * count)
    got = gd.cdist(X, Y, metric, band=band, device="cpu", **options)
    assert_close(got, cpu_ref.cdist(X, Y, metric, band=band, **options))


@every_measure
@pytest.mark.parametrize("channels", [2, 3, 16, 17, 40])
@pytest.mark.parametrize("band", [None, 0, 3])
def test_channels_held_read_and_looped_over(metric, options, channels, band):
    X, Y = walks(4, [21] * 10, channels), walks(5, [21] * 9, channels)
    options = dict.fromkeys(options, 2.5) | {"band": band, "channels_first": False}
    assert_close(gd.cdist(X, Y, metric, device="cpu", **options), cpu_ref.cdist(X, Y, metric, **options))


@every_measure
def test_series_longer_than_the_rows_between_stop_checks(metric, options):
    X = walks(6, [1500, 1203])
    assert_close(gd.pdist(X, metric, device="cpu", **options), cpu_ref.pdist(X, metric, **options))


@pytest.mark.parametrize(("metric", "options"), [*MEASURES, ("euclidean", {})], ids=label)
@pytest.mark.parametrize("window", [{}, {"band": 2}, {"itakura": 2}], ids=label)
def test_a_very_long_series_is_not_copied_to_every_lane(metric, options, window, monkeypatch):
    X, Y = walks(1, [5] * 7 + [900] + [4] * 8), walks(2, [700] + [6] * 15)
    if metric == "euclidean":
        X, Y, window = X[7:8], [X[7][::-1]], {}
    calls = (gd.paired, gd.cdist)
    expected = [call(X, Y, metric, device="cpu", dtype="float32", **options, **window) for call in calls]

    def short_only(loop):
        def checked(spec, x, y, *others):
            assert max(*x.lengths, *y.lengths) <= 6
            return loop(spec, x, y, *others)

        return checked

    monkeypatch.setattr(long_pair, "GEOMETRY", long_pair.Geometry(most_lane_values=200))
    for name in ("cross",) if metric == "euclidean" else ("paired", "cross"):  # lockstep `paired` copies nothing
        monkeypatch.setattr(lanes, name, short_only(getattr(lanes, name)))
    for call, wanted in zip(calls, expected, strict=True):
        np.testing.assert_array_equal(call(X, Y, metric, device="cpu", dtype="float32", **options, **window), wanted)


@every_measure
@pytest.mark.parametrize(
    ("machine", "register"),
    [
        (Machine("aarch64-unknown-linux-gnu", "neoverse-n1", "+neon"), ".4s"),
        (Machine("arm64-apple-darwin", "apple-m1", "+neon"), ".4s"),
        (Machine("x86_64-unknown-linux-gnu", "haswell", "+avx2,+fma", doubled=True), "%ymm"),
    ],
    ids=["graviton", "apple", "avx2"],
)
def test_compiles_to_vector_code_for_other_processors(metric, options, machine, register):
    rule = configure(metric, 1, "f4", options).rule
    module = write_module(tables.solve, machine, np.dtype("f4"), rule=rule, records_moves=metric == "dtw")
    optimised, target = machine.optimise(module)
    assert any(
        register in line for line in target.emit_assembly(optimised).splitlines() if "min" in line or "cm" in line
    )


def results():
    """Of each kind of sweep and walk, end to end."""
    X, options = walks(7, range(1, 80, 2), dtype="f4"), {"band": 3, "device": "cpu"}
    found = [gd.pdist(X, metric, **options) for metric in ("dtw", "erp")]
    found += [gd.paired(X, X[::-1], "edr", epsilon=0.5, **options), gd.align_paired(X, X[::-1], **options).cells]
    found += [gd.align_paired(X, X[::-1], "erp", dtype="f8", **options).cells, gd.align(*X[-2:], **options).path]
    return np.concatenate(found, axis=None)


@pytest.mark.parametrize(("cpu", "features"), [("generic", ""), ("haswell", "+avx,+avx2,+fma")], ids=["plain", "avx2"])
def test_older_processors_give_the_same_bits(cpu, features, tmp_path):
    if features and not this_machine().has("avx2"):
        features, cpu = "", "generic"
    script = f"import sys, numpy as np; from {__name__} import results; np.save(sys.argv[1], results())"
    older = os.environ | {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
    subprocess.run([sys.executable, "-c", script, tmp_path / "found.npy"], env=older, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "found.npy"), results())
