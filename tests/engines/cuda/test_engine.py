"""The engine's own choices: they give the CPU's bits, suit the shape, and come from a bounded set."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from gpudist.core.window import LOCKSTEP, window_from
from gpudist.engines.cpu import CpuEngine
from gpudist.engines.cuda import CudaEngine, engine, wavefront
from gpudist.engines.cuda.choice import _cheapest, choose, plans
from gpudist.engines.cuda.costs import BatchShape, TileShape
from gpudist.rules.expressions import Expression, Instruction
from tests.cards import H100
from tests.engines.cuda.cases import Case, traced


def assert_same_bits(case):
    np.testing.assert_array_equal(case.on(CudaEngine()), case.on(CpuEngine(1)), strict=True)


def tile_of(x, y, window=None, *, paired=False, **measure):
    rule, itemsize = traced("dtw", **measure).rule, np.dtype(measure.get("dtype", "float32")).itemsize
    return TileShape(rule, window or window_from(), itemsize, BatchShape(*x), BatchShape(*y), paired, H100)


@pytest.mark.usefixtures("cupy")
@pytest.mark.parametrize("metric", ["dtw", "erp", "edr", "lcss"])
@pytest.mark.parametrize("window", [{}, {"band": 0}, {"band_fraction": 0.1}], ids=str)
def test_engine_gives_the_cpus_bits(metric, window):
    window = window_from(**window)
    assert_same_bits(Case(metric, [101] * 3, [101] * 5, window))
    assert_same_bits(Case(metric, [3, 1400], [1, 50, 1333], window))
    assert_same_bits(Case(metric, [30, 7, 90], [88, 7, 1], window, paired=True, dtype="float64", channels=2))


@pytest.mark.usefixtures("cupy")
def test_exchanged_sides_come_back_in_order():
    case = Case("erp", [9] * 3, [3000] * 2)
    assert choose(case.tile())[1] != choose(case.tile().swapped())[1]
    assert_same_bits(case)
    assert_same_bits(Case("erp", [3000] * 2, [9] * 3))


@pytest.mark.usefixtures("cupy")
@pytest.mark.parametrize("paired", [False, True])
def test_itakura_goes_to_the_general_kernel(paired):
    assert_same_bits(Case("dtw", [9, 12], [11, 10], window_from(itakura=2), paired=paired))


@pytest.mark.usefixtures("cupy")
@pytest.mark.parametrize(("metric", "scale"), [("erp", 1e-40), ("dtw", 1e-21)])
def test_float32_subnormals_are_kept(metric, scale):
    case = Case(metric, [20] * 2, [20] * 2, scale=scale)
    assert case.on(CpuEngine(1)).all()
    assert_same_bits(case)


def test_many_channel_pairs_are_copied_a_run_at_a_time(card, monkeypatch):
    monkeypatch.setattr(engine, "FEWEST_PAIRS_IN_RUN", 32)
    monkeypatch.setattr(engine, "MOST_SPARE_BYTES", 2**14)
    assert_same_bits(Case("dtw", [5] * 70, [4] * 70, paired=True, channels=17))
    assert card.launches.count("wavefront") == 3


def envelope_rule(channels):
    """A lower bound's rule: x holds an upper and a lower envelope, and each cell adds how far y lies outside them."""
    steps = [Instruction("diag")]

    def add(word, *operands, literal=None):
        steps.append(Instruction(word, operands, literal))
        return len(steps) - 1

    total = 0
    for channel in range(channels):
        upper, lower, value = add("x", literal=channel), add("x", literal=channels + channel), add("y", literal=channel)
        excess = add("sub", value, add("max2", lower, add("min2", upper, value)))
        total = add("fma", excess, excess, total)
    cell = Expression(tuple(steps))
    features = {"x_features": 2 * channels, "y_features": channels}
    return replace(traced("dtw").rule, cell=cell, diagonal=cell, nonnegative=False, symmetric=False, **features)


@pytest.mark.parametrize("channels", [1, 40])
def test_every_kernel_takes_sides_with_unlike_features(cupy, channels):
    case = Case("dtw", [6] * 3, [6] * 34, LOCKSTEP)
    random = np.random.default_rng(0)
    case.spec = case.spec._replace(rule=envelope_rule(channels))
    case.x = case.x._replace(values=random.standard_normal((len(case.x.values), 2 * channels), np.float32))
    case.y = case.y._replace(values=random.standard_normal((len(case.y.values), channels), np.float32))
    one_of_each = {plan.variant.kernel: plan for plan in reversed(list(plans(case.tile())))}
    assert set(one_of_each) == {"lockstep", "band", "wavefront"}
    for plan in one_of_each.values():
        case.check(cupy, plan)


@pytest.mark.parametrize(
    ("y_lengths", "window", "kernel"),
    [
        ((500, 500), window_from(), "wavefront"),
        ((500, 500), window_from(50), "band"),
        ((490, 490), window_from(50), "band"),
        ((490, 500), window_from(50), "wavefront"),
        ((500, 500), LOCKSTEP, "lockstep"),
    ],
)
def test_large_tiles_get_the_kernel_made_for_them(y_lengths, window, kernel):
    plan = choose(tile_of((2000, 500, 500), (2000, *y_lengths), window)).plan
    assert plan.variant.kernel == kernel


@pytest.mark.parametrize(("length", "window"), [(24, window_from()), (128, window_from(12))])
def test_short_or_narrow_pairs_are_staged(length, window):
    side = (10**6, length, length)
    assert choose(tile_of(side, side, window, paired=True))[0].staged


def test_lists_of_pairs_of_any_size_share_a_few_rankings():
    _cheapest.cache_clear()
    for size in range(1, 2**20, 997):
        choose(tile_of((size, 128, 128), (size, 128, 128), window_from(12), paired=True))
    assert _cheapest.cache_info().misses <= 21


@pytest.mark.parametrize(("band", "kernel"), [(None, "edits"), (52, "edits"), (5, "band")])
def test_edit_distances_are_bit_parallel_unless_the_band_is_narrow(band, kernel):
    tile = tile_of((2000, 512, 512), (2000, 512, 512), window_from(band))._replace(rule=traced("edr").rule)
    assert choose(tile)[0].variant.kernel == kernel


def test_few_pairs_get_more_lanes_each():
    few, many = (choose(tile_of((count, 128, 128), (count, 128, 128)))[0] for count in (4, 4000))
    assert (few.lanes, many.lanes) == (32, 4)


def test_compiled_variants_are_bounded_whatever_the_lengths():
    def variants(lengths):
        windows = [window_from(), window_from(band_fraction=0.1)]
        tiles = (tile_of((100, n, n), (100, n, n), window) for n, window in product(lengths, windows))
        return {plan.variant for tile in tiles for plan in plans(tile)}

    known = variants([*range(1, 200), *range(200, 1400, 20), 5000])
    assert len(known) < 260
    assert variants([*range(211, 20_000, 397), 2**20, 2**25]) <= known


def test_ragged_tiles_share_a_few_variants():
    ranges = [(n, n + 30) for n in range(50, 500, 30)]
    chosen = {choose(tile_of((2000, *x), (2000, *y)))[0].variant for x, y in product(ranges, repeat=2)}
    assert len(chosen) <= 8


@pytest.mark.parametrize("length", [2000, 100_000, 2**25])
def test_scratch_stays_within_spare_memory(length):
    tile = tile_of((5000, length, length), (5000, length, length), dtype="float64")
    for plan in wavefront.plans(tile):
        assert plan.pairs_per_launch * plan.scratch_rows * tile.itemsize <= tile.spare_bytes
