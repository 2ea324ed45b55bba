"""Bit-parallel LCSS and EDR on the CPU give the bits of the float lanes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpu_ref
import gpudist as gd
from gpudist.core.window import window_from
from gpudist.engines.base import Batch, TableSpec
from gpudist.engines.cpu import CpuEngine
from gpudist.engines.cpu import edits as cpu_edits
from gpudist.engines.cpu.codegen.machine import Machine
from gpudist.engines.cpu.codegen.simd import compiled, write_module
from gpudist.engines.cpu.kernels import bit_sweep, edits
from gpudist.measures import configure
from tests.cases import assert_close, walks
from tests.engines.cuda.cases import Case, cases_on_the_threshold

both_measures = pytest.mark.parametrize("metric", ["lcss", "edr"])
both_dtypes = pytest.mark.parametrize("dtype", ["float32", "float64"])


def by_sorting(case):
    return cpu_edits.by_sorting(case.spec, case.x, case.y, np.zeros(1, np.bool_))


@pytest.fixture(params=["x", "y", "neither"])
def check(request, monkeypatch):
    """Forces a bit-parallel form, with each side in turn as the sorted one, and with neither."""

    def compare(case):
        plain, engine = case.spec._replace(rule=replace(case.spec.rule, edits=None)), CpuEngine(1)
        expected = engine.cross(plain, case.x, case.y)
        if request.param == "neither":
            monkeypatch.setattr(cpu_edits, "_time_in_lanes", lambda *_: 0)
            rows, columns = np.indices(expected.shape).reshape(2, -1)
            for order in slice(None), np.argsort(columns, kind="stable"):  # the lanes share an x, or have their own
                found = engine.paired(case.spec, case.x.take(rows[order]), case.y.take(columns[order]))
                np.testing.assert_array_equal(found, expected.ravel()[order], strict=True)
            return
        monkeypatch.setattr(cpu_edits, "_time_in_lanes", lambda *_: np.inf)
        monkeypatch.setattr(cpu_edits, "_time_by_sorting", lambda spec, x, y: x is not getattr(case, request.param))
        np.testing.assert_array_equal(by_sorting(case), expected, strict=True)

    return compare


@both_measures
@pytest.mark.parametrize(
    "window", [{}, *({"band": r} for r in (0, 1, 9, 63, 64, 150)), {"band_fraction": 0.1}], ids=str
)
def test_ends_of_words_and_groups(check, metric, window):
    lengths = [1, 2, 63, 64, 65, 127, 128, 129, 200]
    check(Case(metric, [1, 31, 32, 33, 70], [33, 32, 31, 5, 97, 64, 2], window_from(**window), dtype="float64"))
    check(Case(metric, lengths, [*lengths[::-1], *range(3, 260, 10)], window_from(**window)))
    check(Case(metric, [257] * 3, [256] * 17, window_from(**window)))


def test_series_are_sorted_a_few_at_a_time(check, monkeypatch):
    monkeypatch.setattr(edits, "MOST_SORTED_POINTS", 150)
    check(Case("edr", [70, 3, 69, 40, 70], [200, 9, 151]))


@both_measures
@both_dtypes
def test_matches_are_decided_as_the_rule_rounds_them(check, metric, dtype):
    for case in cases_on_the_threshold(metric, dtype):
        check(case)


@both_dtypes
@given(data=st.data())
def test_comparing_squares_matches_exactly_the_differences_within_epsilon(dtype, data):
    real = np.dtype(dtype).type
    epsilon = real(data.draw(st.floats(0, float(np.finfo(dtype).max) / 4, width=8 * real().itemsize)))
    differences = np.array([np.nextafter(epsilon, real(-1)), epsilon, np.nextafter(epsilon, real(np.inf)), 0], dtype)
    traced, values = configure("edr", 1, dtype, {"epsilon": float(epsilon)}), np.append(differences, -differences)
    points = Batch(values[:, None], np.arange(8), np.ones(8, np.int32), 1, 1)
    found = CpuEngine(1).paired(TableSpec(traced.rule, traced.parameters, window_from()), points, points.take([3] * 8))
    np.testing.assert_array_equal(found, abs(values) > epsilon)


@pytest.mark.parametrize(
    ("count", "length", "window", "chosen"),
    [
        (32, 500, {}, True),
        (1, 2000, {}, True),
        (1, 50, {}, False),
        (32, 500, {"band": 1}, False),
        (32, 500, {"itakura": 2}, False),
    ],
)
def test_sorting_is_chosen_only_where_it_wins(count, length, window, chosen):
    assert (by_sorting(Case("edr", [length] * count, [length] * count, window_from(**window))) is not None) == chosen


@pytest.mark.parametrize(("metric", "options"), [("lcss", {}), ("edr", {"per_length": True, "band": 200})])
def test_public_calls_agree_with_the_reference(metric, options):
    X, options = walks(1, range(500, 700, 10)), options | {"epsilon": 0.5}
    expected = cpu_ref.cdist(X, X, metric, **options)
    assert_close(gd.cdist(X, metric=metric, device="cpu", **options), expected)
    assert gd.distance(X[0], X[-1], metric, device="cpu", **options) == pytest.approx(expected[0, -1])


def test_the_stop_flag_leaves_the_cells_untouched():
    points, cells = np.arange(9.0), np.full((1, 1), -1, np.int32)
    y = points[:, None], np.zeros(1, np.int64), np.full(1, 9, np.int32)
    program = compiled(bit_sweep.sweep_by_lookup, np.dtype("i8"), True, edits="edr", banded=False), edits.lane_count()
    for stop, expected in (True, -1), (False, 0):
        edits._cross(program, 0.5, (0, 0, 1), points, np.arange(9), np.array([0, 9]), *y, cells, np.array([stop]))
        assert cells[0, 0] == expected


@both_measures
@pytest.mark.parametrize(
    ("machine", "register"),
    [
        (Machine("aarch64-unknown-linux-gnu", "neoverse-n1", "+neon", doubled=True), ".2d"),
        (Machine("x86_64-unknown-linux-gnu", "haswell", "+avx2,+fma", doubled=True), "%ymm"),
    ],
    ids=["neon", "avx2"],
)
def test_compiles_to_vector_code_for_other_processors(metric, machine, register):
    rule, dtype = configure(metric, 1, "f8", {"epsilon": 0.5}).rule, np.dtype("f8")
    for writer, settings in (bit_sweep.sweep_by_lookup, {"edits": metric}), (bit_sweep.solve, {"rule": rule}):
        module, target = machine.optimise(write_module(writer, machine, dtype, banded=True, **settings))
        assert register in target.emit_assembly(module)
