"""Windows in the forms that the sweeps read. Generated code gets their geometry by calling `gpudist.core.spans`."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gpudist.core import spans
from gpudist.core.jit import call, callback, helper
from gpudist.core.window import Window
from gpudist.engines.cpu.codegen.machine import compiled_once
from gpudist.engines.cpu.codegen.simd import Function, Int32s, Int64s, compiled
from gpudist.engines.cpu.codegen.values import Integer, Memory, Operand
from gpudist.engines.cpu.kernels.group import ALL_HIGHEST, ALL_LOWEST, ANY_HIGHEST, ANY_LOWEST, LANE_LIMITS

diagonals, _itakura_span = helper(spans.diagonals), helper(spans.itakura_span)


def _band_limits(kind: int, numerator: int, denominator: int, n: int, m: int, _i: int, limits: Any) -> None:
    limits[0], limits[1] = diagonals(kind, numerator, denominator, n, m)


def _itakura_limits(_kind: int, numerator: int, denominator: int, n: int, m: int, i: int, limits: Any) -> None:
    first, last = _itakura_span(numerator, denominator, n, m, i)
    limits[0], limits[1] = first - i, last - i


@compiled_once
def _limits_function(is_itakura: bool) -> Any:
    return callback(_itakura_limits if is_itakura else _band_limits, f"void({'int64, ' * 6}CPointer(int64))")


@lru_cache(maxsize=256)
def window_arguments(window: Window) -> tuple[int, ...]:
    """The values of a `WindowArguments`."""
    return *window, 0 if window.kind == spans.FULL else _limits_function(window.kind == spans.ITAKURA).address


class WindowArguments(NamedTuple):
    """A window as generated code receives it."""

    kind: Integer
    numerator: Integer
    denominator: Integer
    limits_function: Integer

    @property
    def varies_by_row(self) -> Integer:
        return self.kind == spans.ITAKURA

    def limits(self, code: Function, n: Integer, m: Integer, i: Operand) -> tuple[Integer, Integer]:
        """The least and greatest j - i that are inside, in row i of an n by m table."""
        found = code.variables([0 - n, m])
        with code.when(self.kind != spans.FULL):
            code.call(self.limits_function, *self[:3], n, m, i, found)
        return found[0], found[1]


def set_limits(code: Function, window: WindowArguments, lengths: Memory, limits: Memory) -> Integer:
    """Fills a group's `limits` for its `lengths`, and says whether the lanes' windows differ."""
    # With no window, every lane takes that of the largest table. Cells beyond a lane's own table do it no harm.
    n, m = ((window.kind == spans.FULL).select(lengths[side].greatest_lane(), lengths[side]) for side in range(2))
    shapes = code.variables([n, m]).after(0, limits.element)
    with code.loop(0, window.varies_by_row.select(n.greatest_lane(), 1)) as i:
        record = limits.after(i * (LANE_LIMITS + 2 * code.lanes))
        shape, found = (code.variables([code.integer(0)] * 2) for _ in range(2))
        with code.loop(0, code.lanes) as lane:
            own_n, own_m, own_limits = shapes[lane], shapes[lane + code.lanes], record.after(lane + LANE_LIMITS)
            with code.when((own_n != shape[0]) | (own_m != shape[1])):  # neighbouring lanes often have one shape
                shape[0], shape[1] = own_n, own_m
                found[0], found[1] = window.limits(code, own_n, own_m, i.at_most(own_n - 1))
            own_limits[0], own_limits[code.lanes] = found[0], found[1]
        vectors = record.after(LANE_LIMITS, code.integers)
        record[ANY_LOWEST], record[ANY_HIGHEST] = vectors[0].least_lane(), vectors[1].greatest_lane()
        record[ALL_LOWEST], record[ALL_HIGHEST] = vectors[0].greatest_lane(), vectors[1].least_lane()
    return ((n != n.lane(0)) | (m != m.lane(0))).any()


def set_spans(code: Function, window: WindowArguments, n: Integer, m: Integer, lo: Int32s, hi: Int32s) -> Integer:
    """Fills a `paths.Pair`'s `lo` and `hi`, and gives its `border`."""
    lowest, highest = (code.variable(limit) for limit in window.limits(code, n, m, 0))
    with code.loop(0, n) as i:
        with code.when(window.varies_by_row):
            for limit, value in zip((lowest, highest), window.limits(code, n, m, i), strict=True):
                limit.set(value)
        lo[i], hi[i] = (i + lowest).at_least(-1), (i + highest).at_most(m - 1)
    return window.varies_by_row.select(0, highest)


def _set_all_spans(
    code: Function, window: WindowArguments, shapes: Int64s, count: Integer, lo: Int32s, hi: Int32s, borders: Int32s
) -> None:
    start = code.variable(0)
    with code.loop(0, count) as k:
        borders[k] = set_spans(code, window, shapes[2 * k], shapes[2 * k + 1], lo.after(start), hi.after(start))
        start.set(start + shapes[2 * k])


def spans_of(window: Window, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`lo`, `hi` and `border` of each of the (n, m) `shapes`, end to end."""
    lo, hi = np.empty((2, shapes[:, 0].sum()), np.int32)
    shapes, borders = np.ascontiguousarray(shapes, np.int64), np.empty(len(shapes), np.int32)
    call(compiled(_set_all_spans, shapes.dtype), (*window_arguments(window), shapes, len(shapes), lo, hi, borders))
    return lo, hi, borders
