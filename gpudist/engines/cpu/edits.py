"""Chooses how the CPU engine computes one-channel LCSS and EDR. The bit-parallel forms differ in how they find matches.

Where many pairs share a series, it pays to sort its points and look the matches up. Otherwise every pair of points is
compared, with a pair of series in each lane.
"""

import math

import numpy as np

from gpudist.core import spans
from gpudist.engines.base import Batch, TableSpec
from gpudist.engines.cpu.codegen.machine import this_machine
from gpudist.engines.cpu.kernels import edits
from gpudist.engines.cpu.kernels.bit_sweep import takes_epsilon
from gpudist.engines.cpu.kernels.edits import BITS
from gpudist.engines.cpu.kernels.lanes import Method
from gpudist.rules.on_arrays import evaluate

# Nanoseconds on one AVX-512 core. Only their ratios matter, and narrower vectors slow both methods alike.
_LANE_CELL = 0.35  # for a vector of cells, with no sorting
_ROW = {"lcss": 2.2, "edr": 4.7}  # of a strip, for all lanes
_SWEEP = 15  # for starting a sweep, and adding up its lanes
_SORTED_POINT = 22
_PIECE = 0.5  # for each point of x and each strip
_SEARCH_STEP = 1.5
_FINISH = 8  # for each pair, on whole arrays
_CALL = 20_000

_MOST_GAIN, _CELLS_PER_GAIN = 4, 6  # the second counts the cells in a row of the window


def by_sorting(spec: TableSpec, x: Batch, y: Batch, stop: np.ndarray) -> np.ndarray | None:
    """Every x against every y, or None if the rule has no such form or sorting would not pay."""
    rule, parameters, window = spec
    if not rule.edits or window.kind == spans.ITAKURA or (rival := _time_in_lanes(spec, x, y)) < _CALL:
        return None
    straight, swapped = _time_by_sorting(spec, x, y), _time_by_sorting(spec, y, x)
    if min(straight, swapped) > rival:
        return None
    if swapped < straight:
        x, y = y, x
    cells = edits.last_cells(rule.edits, parameters[0], window[:], x.arrays(), y.arrays(), stop)
    value, n, m = (counts.astype(parameters.dtype) for counts in (cells, x.lengths[:, None], y.lengths))
    results = evaluate(rule.finish, np, parameters, value=value, n=n, m=m)
    return results.T if swapped < straight else results


def gain_of_sorting(spec: TableSpec, n: int, m: int) -> float:
    """Its measured gain on large tiles, beyond `bit_parallel_gain`. In the narrowest bands it has none."""
    if not spec.rule.edits or spec.window.kind == spans.ITAKURA:
        return 1
    return min(_MOST_GAIN, max(1, spec.window.cells(n, m) / max(n, m) / _CELLS_PER_GAIN))


def method_in_lanes(spec: TableSpec) -> Method:
    """Bits where the rule has that form, and otherwise floats."""
    has_bits = spec.rule.edits and spec.window.kind != spans.ITAKURA and takes_epsilon(spec.parameters[0])
    return Method.BITS if has_bits else Method.FLOATS


def _time_in_lanes(spec: TableSpec, x: Batch, y: Batch) -> float:
    lanes = this_machine().vector_bytes // spec.parameters.itemsize
    groups = min(x.size * math.ceil(y.size / lanes), y.size * math.ceil(x.size / lanes))
    return groups * spec.window.cells(x.typical_length, y.typical_length) * _LANE_CELL


def _time_by_sorting(spec: TableSpec, x: Batch, y: Batch) -> float:
    """With x sorted and y in the lanes."""
    n, m = x.typical_length, y.typical_length
    strips, rows = math.ceil(m / BITS), min(n, spec.window.cells(n, m) // m + BITS)
    sorted_together = min(x.size, max(1, edits.MOST_SORTED_POINTS // x.longest))
    searches = math.ceil(x.size / sorted_together) * y.size * strips * BITS
    sweeps = x.size * math.ceil(y.size / edits.lane_count()) * strips
    return (
        _CALL
        + x.size * y.size * _FINISH
        + x.size * n * _SORTED_POINT
        + searches * (sorted_together * n).bit_length() * _SEARCH_STEP
        + sweeps * (_SWEEP + n * _PIECE + rows * _ROW[str(spec.rule.edits)])
    )
