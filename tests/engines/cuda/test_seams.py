"""Each kernel gives the CPU's bits on both sides of every size at which it changes course.

The plans here are far narrower than the engine would choose, so that short series cross every seam.
"""

from itertools import product

import numpy as np
import pytest

from gpudist.core.window import LOCKSTEP, window_from
from gpudist.engines.cuda import band, lockstep
from gpudist.engines.cuda.band import Band
from gpudist.engines.cuda.wavefront import Wavefront
from gpudist.rules.patterns import Steps
from tests.engines.cuda.cases import Case

# One rule with infinite borders and one whose borders are running sums.
both_borders = pytest.mark.parametrize("metric", ["dtw", "erp"])
rules = pytest.mark.parametrize(
    ("metric", "channels", "dtype"),
    [
        ("dtw", 1, "float64"),
        ("edr", 1, "float32"),
        ("lcss", 1, "float64"),
        ("wdtw", 1, "float32"),
        ("dtw", 3, "float32"),
        ("erp", 2, "float64"),
        ("dtw", 16, "float32"),
        ("dtw", 17, "float32"),
        ("erp", 18, "float64"),
        ("lcss", 17, "float32"),
        ("twe", 17, "float32"),
    ],
)
WINDOWS = [window_from(), window_from(0), window_from(1), window_from(9), window_from(band_fraction=0.3)]


@both_borders
@pytest.mark.parametrize("lanes", [1, 2, 32])
def test_wavefront_at_the_ends_of_steps_lanes_and_passes(cupy, metric, lanes):
    width = 4 * lanes
    for n, m in product([1, 2, 3, 4, 5, 8, 9], {1, 3, 4, 5, width - 1, width, width + 1, 2 * width, 2 * width + 1}):
        case = Case(metric, [n] * 2, [m] * 3)
        case.check(cupy, Wavefront(case.tile(), lanes, 4))


@both_borders
@pytest.mark.parametrize("lanes", [1, 2, 8])
def test_wavefront_in_bands_from_one_diagonal_to_the_whole_table(cupy, metric, lanes):
    for (n, m), radius in product(
        [(70, 70), (61, 83), (83, 62), (1, 9), (9, 1)], [0, 1, 2, 5, 17, 30, 60, 69, 70, 82, 83]
    ):
        case = Case(metric, [n], [m] * 2, window_from(radius))
        case.check(cupy, Wavefront(case.tile(), lanes, 4))


@both_borders
def test_wavefront_masks_every_column_of_its_widest_strip(cupy, metric):
    case = Case(metric, [150], [141] * 2, window_from(40))
    case.check(cupy, Wavefront(case.tile(), 2, 32))


@both_borders
@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("window", WINDOWS, ids=str)
def test_wavefront_with_unlike_pairs_in_one_warp(cupy, metric, paired, window):
    lengths = np.random.default_rng(0).integers(1, 60, (2, 37))
    case = Case(metric, lengths[0, : None if paired else 3], lengths[1], window, paired=paired)
    for lanes in (1, 4, 16):
        case.check(cupy, Wavefront(case.tile(), lanes, 4))


@pytest.mark.usefixtures("cupy")
@pytest.mark.parametrize(
    ("major", "minor", "dtype"), [(7, 5, "float32"), (12, 0, "float64")], ids=["no warp reductions", "64-bit minima"]
)
def test_wavefront_on_cards_with_other_instructions(card, major, minor, dtype):
    import cupy  # the stand-in, even beside a real GPU

    card.attributes.update(ComputeCapabilityMajor=major, ComputeCapabilityMinor=minor)
    case = Case("dtw", range(1, 40, 3), range(40, 1, -3), window_from(5), paired=True, dtype=dtype)
    case.check(cupy, Wavefront(case.tile(), 2, 4))


@pytest.mark.parametrize("window", [window_from(), window_from(3)], ids=str)
@pytest.mark.parametrize("spare_bytes", [1, 5000])
def test_wavefront_reuses_scratch_when_there_is_little(cupy, window, spare_bytes):
    case = Case("erp", range(20, 29), range(15, 38), window)
    plan = Wavefront(case.tile(spare_bytes=spare_bytes), 4, 4)
    assert plan.pairs_per_launch < case.tile().pairs
    case.check(cupy, plan)


@rules
def test_wavefront_with_other_rules(cupy, metric, channels, dtype):
    for lanes, window in [(8, window_from()), (2, window_from()), (2, window_from(6))]:
        case = Case(metric, [1, 19, 30], [2, 16, 17, 31], window, channels=channels, dtype=dtype)
        case.check(cupy, Wavefront(case.tile(), lanes, 4))


@pytest.mark.parametrize("channels", [1, 17])
def test_wavefront_reads_interleaved_groups(cupy, channels):
    for count in (1, 32, 33, 70):
        case = Case("erp", [6, 9], [5 + k % 7 for k in range(count)], channels=channels)
        case.check(cupy, Wavefront(case.tile(), 1, 4, interleaved=True))


def test_wavefront_interleaves_both_sides_of_pairs(cupy):
    case = Case("erp", range(1, 41), range(40, 0, -1), channels=17, paired=True)
    case.check(cupy, Wavefront(case.tile(), 2, 4, interleaved=True))


@pytest.mark.parametrize("metric", ["dtw", "edr"])
@pytest.mark.parametrize("points", [16, 32])
def test_wavefront_stages_short_pairs(cupy, metric, points):
    lengths = np.random.default_rng(0).integers(1, points + 1, (2, 150))
    for x_lengths, y_lengths in [lengths, [[points] * 33] * 2, [[1], [1]]]:
        case = Case(metric, x_lengths, y_lengths, paired=True)
        case.check(cupy, Wavefront(case.tile(), 1, points, staged=points))


@pytest.mark.parametrize(
    ("options", "channels"),
    [
        ({"open_begin": True, "open_end": True}, 1),
        ({"open_begin": (9, 0), "open_end": (5, 0), "steps": "monotonic"}, 17),
        ({"open_begin": (3, 10), "open_end": (99, 6), "steps": "symmetric2", "per_length": True}, 2),
        ({"steps": "symmetricP05", "open_begin": 9, "open_end": 9}, 1),
        ({"steps": Steps([(1, 1), (1, 3), [(2, 1), (1, 0)], (0, 1)], penalties=[0, 0, 0, 9])}, 1),
    ],
    ids=str,
)
@pytest.mark.parametrize("window", [window_from(), window_from(4)], ids=str)
def test_wavefront_follows_the_ends_of_a_step_pattern(cupy, options, channels, window):
    lengths = np.random.default_rng(0).integers(1, 60, (2, 37))
    unlike = Case(options, *lengths, window, paired=True, channels=channels)
    alike = [Case(options, [n] * 2, [m] * 3, window, channels=channels) for n, m in [(40, 33), (31, 48), (9, 32)]]
    for case, lanes in product([unlike, *alike], [1, 4, 16]):
        case.check(cupy, Wavefront(case.tile(), lanes, 4))
    for case in unlike, alike[1]:
        plan = Wavefront(case.tile(most_cycles=1), 2, 4)
        assert plan.passes_per_launch == 1 < plan.passes
        case.check(cupy, plan)


def band_plan(case, lanes, interleaved=False, staged=False):
    lowest, highest = case.spec.window.diagonals(case.x.longest, case.y.longest)
    return Band(case.tile(), lanes, -(-(highest - lowest + 1) // lanes), lowest, highest, interleaved, staged)


@both_borders
@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize("lanes", [2, 4, 32])
def test_band_with_every_mix_of_wide_and_narrow_lanes(cupy, metric, interleaved, lanes):
    for width in sorted({2 * lanes + 1, 2 * lanes + 2, 5 * lanes // 2, 3 * lanes - 1, 3 * lanes}):
        for radius in {0, width // 4, (width - 1) // 2}:
            extra = width - 2 * radius - 1
            for short in (radius + 1, radius + 2, radius + 3, radius + 40):
                for n, m in {(short, short + extra), (short + extra, short)}:
                    case = Case(metric, [n] * 2, [m] * 3, window_from(radius))
                    case.check(cupy, band_plan(case, lanes, interleaved))


@both_borders
@pytest.mark.parametrize("interleaved", [False, True])
def test_band_in_one_lane_stops_at_every_row_of_its_loop(cupy, metric, interleaved):
    for n, (radius, extra) in product(range(1, 13), [(0, 0), (0, 1), (2, 0), (1, 2)]):
        case = Case(metric, [n] * 5, [n + extra] * 33, window_from(radius))
        case.check(cupy, band_plan(case, 1, interleaved))


@both_borders
def test_band_pairs_series_in_place(cupy, metric):
    case = Case(metric, [23] * 70, [24] * 70, window_from(4), paired=True)
    case.check(cupy, band_plan(case, 4, interleaved=False))


@both_borders
@pytest.mark.parametrize(("lanes", "radius", "paired"), [(1, 2, True), (1, 12, True), (4, 5, True), (2, 8, False)])
def test_band_stages_series_and_stops_at_every_row_of_a_load(cupy, metric, lanes, radius, paired):
    for n in range(radius + 1, radius + 28):
        case = Case(metric, [n] * (35 if paired else 2), [n] * 35, window_from(radius), paired=paired)
        case.check(cupy, band_plan(case, lanes, staged=True))


@pytest.mark.parametrize(
    ("metric", "channels", "dtype"),
    [("lcss", 1, "float64"), ("erp", 3, "float32"), ({"steps": "symmetric2"}, 1, "float32")],
    ids=str,
)
def test_band_with_other_rules(cupy, metric, channels, dtype):
    case = Case(metric, [20] * 2, [23] * 34, window_from(2), channels=channels, dtype=dtype)
    plans = list(band.plans(case.tile()))
    assert {(plan.lanes, plan.interleaved, plan.staged) for plan in plans} == {
        (lanes, *reading) for lanes in (1, 2) for reading in [(False, False), (True, False), (False, True)]
    }
    for plan in plans:
        case.check(cupy, plan)


def test_lockstep_at_the_edges_of_threads_groups_and_blocks(cupy):
    for (x_count, y_count), length in product([(1, 1), (7, 9), (32, 64), (33, 65), (129, 31)], [1, 4, 35]):
        case = Case("dtw", [length] * x_count, [length] * y_count, LOCKSTEP)
        plans = list(lockstep.plans(case.tile()))
        assert [plan.side for plan in plans] == [2, 4, 8]
        for plan in plans:
            case.check(cupy, plan)


@rules
def test_lockstep_with_other_rules(cupy, metric, channels, dtype):
    case = Case(metric, [7] * 5, [7] * 35, LOCKSTEP, channels=channels, dtype=dtype)
    case.check(cupy, list(lockstep.plans(case.tile()))[-1])
