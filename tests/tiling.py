"""Shrinks tiles, so that tiny jobs cross every seam."""

from gpudist.engines import gpu
from gpudist.engines.base import TileBudget
from gpudist.engines.cpu import CpuEngine
from gpudist.engines.cpu.kernels import lanes
from gpudist.engines.cuda import choice, long_pair, long_path
from gpudist.engines.cuda import engine as cuda_engine
from gpudist.neighbours import cascade, planner, stages
from gpudist.runtime import tiles


def use_small_tiles(monkeypatch, most_pairs=20, most_values=10**6):
    budget = TileBudget(least_work=1, most_work=1e9, most_pairs=most_pairs, most_values=most_values, grain=2)
    for engine in (CpuEngine, gpu.GpuEngine):
        monkeypatch.setattr(engine, "budget", lambda self, table: budget)
    monkeypatch.setattr(tiles, "_FILLS_PER_TILE", 0)


def prune_small_jobs(monkeypatch, most_pairs=200, left_out=()):
    """Tiles go through every stage but those `left_out`, whatever it costs."""
    use_small_tiles(monkeypatch, most_pairs)
    monkeypatch.setattr(lanes, "FEWEST_PRUNED_CELLS", 0)
    monkeypatch.setattr(stages, "_FEWEST_RUNS", 2)
    monkeypatch.setattr(stages, "_WIDE_WINDOW", 1)

    for share in "_MOST_FOR_GUESS", "_MOST_FOR_SAMPLE":
        monkeypatch.setattr(cascade, share, 0 if stages.GUESS in left_out else float("inf"))
    monkeypatch.setattr(cascade, "_CROWDED", 1)

    def plan(planner, bounds, *sizes):
        return [stage._replace(fixed=float("-inf")) for stage in bounds if stage.kind not in left_out]

    monkeypatch.setattr(planner.Planner, "plan", plan)


def use_long_pair_kernel(monkeypatch, launch_cycles=40_000, spacing=1):
    """On `cuda`, every table then goes to long_pair.cu, in strips of 64 columns and in launches of some 100 rows."""
    monkeypatch.setattr(choice, "FAMILIES", (long_pair.plans,))
    monkeypatch.setattr(choice, "_cheapest", getattr(choice._cheapest, "__wrapped__", choice._cheapest))
    monkeypatch.setattr(long_pair, "LEAST_CELLS", 0)
    monkeypatch.setattr(long_pair, "COLUMN_COUNTS", (2,))
    monkeypatch.setattr(long_path, "LEAST_SPACING", spacing)
    monkeypatch.setattr(cuda_engine, "MOST_LAUNCH_CYCLES", launch_cycles)
