"""Shrinks tiles, so that tiny jobs cross every seam."""

from gpudist.calls.neighbours import scan
from gpudist.engines import gpu
from gpudist.engines.base import TileBudget
from gpudist.engines.cpu import CpuEngine
from gpudist.engines.numba_cuda import engines


def use_small_tiles(monkeypatch, most_pairs=20):
    budget = TileBudget(least_work=1, most_work=1e9, most_pairs=most_pairs, most_values=10**6, grain=2)
    for engine in (CpuEngine, gpu.CupyEngine, engines.StandaloneEngine):
        monkeypatch.setattr(engine, "budget", lambda self, table: budget)


def prune_small_jobs(monkeypatch, most_pairs=200):
    use_small_tiles(monkeypatch, most_pairs)
    monkeypatch.setattr(scan, "_MOST_OVERHEAD", float("inf"))
    monkeypatch.setattr(scan, "_LISTING_WORK", 0)
    monkeypatch.setattr(scan, "_LISTING_WORK_PER_POINT", 1)
