"""Runs scan.cu."""

from collections.abc import Iterator

import numpy as np

from gpudist.core.arrays import Array
from gpudist.engines.base import Batch, Scanned, TableSpec
from gpudist.engines.card import WARP
from gpudist.engines.cuda.costs import ceil_div
from gpudist.engines.cuda.launch import launch
from gpudist.engines.cuda.source import Variant, by_value
from gpudist.engines.gpu import LONGEST_TILE_SECONDS, GpuEngine
from gpudist.rules.rule import Rule

ROWS = (1, 4, 8)  # that a lane may hold; more rows share the cost of a step's shuffle and load
FILLS = 2  # a lane's cells each wait for the one above, so the card needs so many times its usual count of warps


def variant(rule: Rule, itemsize: int, longest: int, finds_starts: bool) -> Variant:
    rows = next((rows for rows in ROWS if rows * WARP >= longest), ROWS[-1])
    settings = ("X_INTERLEAVED", False), ("Y_INTERLEAVED", False), ("ROWS", rows), ("FINDS_STARTS", finds_starts)
    offers = tuple((f"offer_of_{name}", offer) for name, offer in rule.offers.items())
    return Variant("scan", itemsize, rule, settings, offers)


def run(engine: GpuEngine, kernel: Variant, spec: TableSpec, x: Batch, y: Batch, columns: Array) -> Scanned:
    xp, settings = engine.xp, dict(kernel.settings)
    stripe = WARP * settings["ROWS"]
    width = y.longest if x.longest > stripe else 0
    rows = (
        xp.empty(x.size * width + 1, columns.dtype),
        xp.empty(x.size * width * settings["FINDS_STARTS"] + 1, np.int32),
    )
    found = Scanned(
        xp.empty(x.size, columns.dtype), xp.empty(x.size, np.int32), xp.empty(x.size, np.int32), columns.copy()
    )
    stripe_work = max(x.size, engine.scans_to_fill(spec)) * stripe * y.longest * spec.rule.operations
    at_a_time = stripe * max(1, int(LONGEST_TILE_SECONDS * engine.rate(spec) / stripe_work))

    def launches() -> Iterator[float]:
        for first_row in range(0, x.longest, at_a_time):
            end_row = min(first_row + at_a_time, x.longest)
            sizes = np.array([x.size, columns.shape[1], width, first_row, end_row], np.int32)
            arguments = *x[:3], *y[:3], by_value(spec.rule, spec.parameters), *sizes, *rows, columns, *found
            launch(kernel, ceil_div(x.size * WARP, kernel.threads), *arguments)
            yield (end_row - first_row) / x.longest

    engine.pace(launches(), reported_pairs=0)
    return found
