"""Plans fit the card: by the planner's own model, launches are short and large jobs keep the card busy."""

from collections import Counter
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

import gpudist as gd
from gpudist.core.collection import Collection
from gpudist.core.window import window_from
from gpudist.engines import probing
from gpudist.engines.base import TableSpec
from gpudist.engines.card import SCHEDULERS
from gpudist.engines.cuda import CudaEngine, band, edits, engine, lockstep
from gpudist.engines.cuda.choice import choose
from gpudist.engines.cuda.costs import BatchShape
from gpudist.engines.cuda.long_pair import LongPairs, warps_at_work
from gpudist.engines.cuda.wavefront import Wavefront
from gpudist.runtime.tiles import PairedTiling, Tiling
from tests.cards import A100, H100, RTX_4090, T4
from tests.cases import walks
from tests.engines.cuda.cases import Case, traced

LENGTHS = [24, 128, 500, 2000, 7000, 16_000, 30_000, 60_000, 72_000, 300_000, 1_000_000]
WINDOWS = [{}, {"band_fraction": 0.1}, {"band": 10}, {"band": 0}]


@pytest.fixture(params=[T4, RTX_4090, A100, H100], ids=lambda real: real.name)
def on_card(request, card, monkeypatch):
    monkeypatch.setattr(probing, "_read_card", lambda *_: request.param)
    card.memory_limit = request.param.memory
    return CudaEngine()


def spec_of(metric, dtype, window):
    measure = traced(metric, dtype=dtype)
    return TableSpec(measure.rule, measure.parameters, window_from(**window))


def plans_of_a_job(engine, spec, count, length, *, paired=False):
    """Each distinct plan of a job with so many series on each side, and the number of tiles that it computes."""
    offsets, points = np.arange(count + 1) * length, np.broadcast_to(np.float32(0), (count * length, 1))
    x, y = (Collection(name, points, offsets, length, length) for name in "XY")
    job = SimpleNamespace(x=x, y=y, engine=engine, spec=spec, symmetric=False, work=0, on_input_gpu=engine.running)
    if paired:
        sizes = Counter((run.pairs, run.pairs) for run in PairedTiling(job).runs())
    else:
        sizes = Counter(tuple(side.stop - side.start for side in tile[:2]) for tile in Tiling(job).tiles())
    tiles = {
        size: engine.tile(spec, *(BatchShape(part, length, length) for part in size), paired=paired) for size in sizes
    }
    return [(choose(tiles[size]).plan, times) for size, times in sizes.items()]


def busy_share(plan):
    """Of the multiprocessors, over a launch: those with fewer blocks than the busiest idle at its end."""
    tile, blocks = plan.tile, plan.blocks_per_launch
    multiprocessors = tile.card.multiprocessors
    share = blocks / (-(-blocks // multiprocessors) * multiprocessors)
    if isinstance(plan, LongPairs):  # strips wait for one another, so not all of them can work at once
        n, m = tile.x.longest, tile.y.longest
        at_work = plan.pairs_at_once * warps_at_work(n, m, tile.window.cells(n, m)) * 8 / plan.columns
        share = min(share, at_work / SCHEDULERS / multiprocessors)
    return share


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("window", WINDOWS, ids=str)
def test_a_large_job_keeps_the_card_busy_in_short_launches(on_card, dtype, window):
    spec = spec_of("dtw", dtype, window)
    for length in LENGTHS:
        work = spec.window.cells(length, length) * spec.rule.operations
        # Ten seconds of the card, within reason, and pairs enough to fill it many times.
        pairs = max(
            min(10 * on_card.rate(spec) / work, 4e8),
            100 * on_card.pairs_to_fill(spec, length, length, paired=False),
            900,
        )
        plans = plans_of_a_job(on_card, spec, int(pairs**0.5), length)
        assert max(plan.launch_cycles() for plan, _ in plans) <= on_card.card.hertz, length
        times = [plan.cycles() * tiles for plan, tiles in plans]
        if (
            2 * max(plan.tile.x.size + plan.tile.y.size for plan, _ in plans) * length
            > on_card.budget(spec).most_values
        ):
            # Memory allows no larger tiles, and so only a few blocks for each multiprocessor. With no warping at all,
            # a tile of the longest series has too few pairs even for that.
            blocks = min(plan.blocks_per_launch for plan, _ in plans)
            assert blocks >= 0.9 * on_card.card.multiprocessors or (window, length) == ({"band": 0}, LENGTHS[-1])
            continue
        assert np.average([busy_share(plan) for plan, _ in plans], weights=times) >= 0.9, length


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("metric", ["dtw", "erp", "lcss"])
def test_no_launch_is_long_however_few_the_pairs(on_card, metric, dtype):
    for window in [*WINDOWS, {"band": 1500}]:
        for length, count, paired in [(n, *job) for n in LENGTHS[3::2] for job in [(1, True), (32, True), (40, False)]]:
            for plan, _ in plans_of_a_job(on_card, spec_of(metric, dtype, window), count, length, paired=paired):
                assert plan.launch_cycles() <= on_card.card.hertz, (window, length, count, str(plan))


def test_the_model_counts_the_float64_rate(on_card):
    """No plan can beat the card's arithmetic: a cell takes at least a subtraction and a product."""
    spec = spec_of("dtw", "float64", {"band": 1500})
    ((plan, _),) = plans_of_a_job(on_card, spec, 32, 300_000, paired=True)
    least = 2 * 32 * spec.window.cells(300_000, 300_000) / on_card.card.peak_rate(np.float64)
    assert plan.cycles() / on_card.card.hertz >= least


@pytest.mark.parametrize(
    ("metric", "channels", "x", "y", "window"),
    [
        ("lcss", 1, (2000, 60_000, 60_000), (40, 60_000, 60_000), {}),
        ("edr", 1, (24, 8000, 80_000), (160, 8000, 80_000), {"band": 0}),
        ("dtw", 16, (9, 3000, 30_000), (92, 3000, 30_000), {"band": 0}),
        ("dtw", 300, (11, 200, 2000), (31, 200, 2000), {"band": 0}),
    ],
)
def test_short_launches_cost_little_time(on_card, metric, channels, x, y, window):
    measure = traced(metric, channels, "float64")
    spec = TableSpec(measure.rule, measure.parameters, window_from(**window))
    tile = on_card.tile(spec, BatchShape(*x), BatchShape(*y), paired=False)
    plan, unlimited = choose(tile).plan, choose(tile._replace(most_cycles=1e18)).plan
    assert plan.launch_cycles() <= on_card.card.hertz
    assert plan.cycles() <= 1.5 * unlimited.cycles()


@pytest.mark.parametrize("metric", ["dtw", "erp"])
@pytest.mark.parametrize("band", [None, 2])
def test_the_kernel_for_paths_pauses_between_rows(card, monkeypatch, metric, band):
    monkeypatch.setattr(engine, "MOST_LAUNCH_CYCLES", 1)
    X, Y = walks(1, [1, 9, 4, 9]), walks(2, [6, 9, 11, 1])
    found, expected = (gd.align_paired(X, Y, metric, band=band, device=device) for device in ("cuda", "cpu"))
    np.testing.assert_equal(vars(found), vars(expected))
    assert card.launches.count("paths") == 9


def test_long_pairs_run_several_at_once(on_card):
    ((plan, _),) = plans_of_a_job(on_card, spec_of("dtw", "float32", {}), 12, 72_000, paired=True)
    assert isinstance(plan, LongPairs)
    assert plan.pairs_at_once == 12


@pytest.mark.parametrize("metric", ["dtw", "erp"])
@pytest.mark.parametrize("window", [window_from(), window_from(5)], ids=str)
def test_the_wavefront_pauses_between_passes(cupy, metric, window):
    case = Case(metric, [20, 37, 41], [3, 9, 30, 44], window)
    plan = Wavefront(case.tile(most_cycles=1), 2, 4)
    assert (plan.passes, plan.passes_per_launch) == (6, 1)
    case.check(cupy, plan)


@pytest.mark.parametrize(
    ("family", "metric", "radius"), [(band, "dtw", 2), (lockstep, "dtw", 0), (edits, "lcss", None)], ids=str
)
def test_other_kernels_take_a_tile_in_several_launches(cupy, family, metric, radius):
    case = Case(metric, [5] * 70, [5] * 19, window_from(radius))
    plan = next(family.plans(case.tile(most_cycles=1)._replace(card=H100._replace(multiprocessors=2))))
    assert plan.blocks_per_launch == 2
    case.check(cupy, plan)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("window", [window_from(), window_from(3), window_from(itakura=2)], ids=str)
@pytest.mark.parametrize(("spare_bytes", "most_cycles"), [(2**30, 1e9), (30_000, 1e9), (2**30, 30_000)])
@pytest.mark.parametrize(("metric", "dtype"), [("dtw", "float32"), ("erp", "float64")])
def test_long_pairs_of_unlike_lengths_run_together(cupy, metric, dtype, paired, window, spare_bytes, most_cycles):
    case = Case(metric, [1, 290, 131, 290], [200, 63, 257, 2], window, paired=paired, dtype=dtype)
    case.check(cupy, LongPairs(case.tile(spare_bytes=spare_bytes, most_cycles=most_cycles), 2))


def test_a_slow_tile_reports_its_progress_as_it_goes(cupy, monkeypatch):
    monkeypatch.setattr(engine, "MOST_LAUNCH_CYCLES", 1)
    shares, X = [], np.array(walks(1, [100] * 3))
    monkeypatch.setattr("gpudist.runtime.job.progress_bar", lambda *_: nullcontext(shares.append))
    found = gd.cdist(X, X, device="cuda", progress=True)
    np.testing.assert_array_equal(found, gd.cdist(X, device="cpu"))
    assert len(shares) > 2
    assert sum(shares) == pytest.approx(9)
