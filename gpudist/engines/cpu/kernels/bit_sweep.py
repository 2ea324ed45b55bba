"""Writes the SIMD code for bit-parallel LCSS and EDR. Each lane holds a *strip* of another table, a column to a bit.

Neighbouring cells differ by at most 1, so a row is kept as bits that say where it rises and falls. LCSS follows
Hyyro, "Bit-parallel LCS-length computation revisited" (2004), and EDR follows Myers, doi:10.1145/316542.316550.

A band only forbids the matches outside it: between two matches inside, no path is cheaper than one that stays inside.
So a strip may visit any rows that include the band's, and count those that it skips as unmatched.
"""

import math

import numpy as np
from llvmlite import ir

from gpudist.engines.cpu.codegen.rule_code import RuleCode
from gpudist.engines.cpu.codegen.simd import Bytes, Function, Int32s, Int64s
from gpudist.engines.cpu.codegen.values import INT8, Integer, Memory
from gpudist.engines.cpu.kernels.group import ANY_HIGHEST, ANY_LOWEST, Group
from gpudist.rules.rule import Rule

# An *edge* says whether the cell at a strip's side rises or falls from one row to the next. For LCSS, it falls where
# the row adds a match, and otherwise rises.
FALLS, RISES = 1, 2

_ROWS_TOGETHER = 4  # share the loads of y, and hide the latency of setting a bit


class Strip:
    """The latest row of each lane's strip, which is as many columns as a float has bits."""

    def __init__(self, code: Function, edits: str) -> None:
        self.code, self.edits, self.bits = code, edits, code.words.element.width
        self.rises, self.falls = (code.variable(code.integer(start, code.words)) for start in (-1, 0))

    def columns_from(self, first: Integer) -> Integer:
        """The bits of the strip's columns from `first` on, which may lie outside it."""
        return (first < self.bits).select(self.code.integer(-1, self.code.words) << first.at_least(0), 0)

    def advance(self, matches: Integer, edge: Integer) -> Integer:
        """Moves down to a row that matches these columns. It takes the row's left edge, and gives its right edge."""
        rises, falls, fell, top = self.rises.now(), self.falls.now(), edge & FALLS, self.bits - 1
        matched = rises & matches
        total = rises + fell + matched
        if self.edits == "lcss":
            self.rises.set(total | rises & ~matches)
            return (matched | rises & ~total) >> top  # the sum's carry
        same = total ^ rises | matches | falls  # the cell equals its diagonal neighbour
        rise, fall = falls | ~(same | rises), rises & same  # compared with the cell above
        left_rose = rise << 1 | edge >> 1
        self.rises.set(fall << 1 | fell | ~(same | left_rose))
        self.falls.set(left_rose & same)
        return rise >> top << 1 | fall >> top

    def gain(self, width: Integer) -> Integer:
        """What the first `width` columns add to the row's last cell."""
        code, inside = self.code, ~self.columns_from(width)

        def count(bits: Integer) -> Integer:
            return Integer(code.builder, code.intrinsic("ctpop", (bits & inside).value))

        return 0 - count(~self.rises) if self.edits == "lcss" else count(self.rises) - count(self.falls)


def sweep_by_lookup(
    code: Function,
    ranks: Int32s,
    pieces: Int32s,
    matches: Int64s,
    edges: Bytes,
    first: Integer,
    stop: Integer,
    limits: Int64s,
    gains: Int64s,
    *,
    edits: str,
    banded: bool,
) -> None:
    """Takes a strip through rows first..stop - 1 of one x. Row i matches the columns in matches[pieces[ranks[i]]].

    `edges` has a byte for each row and lane, which holds the left edge before and the right edge after. `limits` is
    three vectors: the strip's first column inside the band in row 0, the first beyond it, and the first beyond the
    table. `gains` receives what the strip adds to the last cell.
    """
    matches, limits, gains = (array.after(0, code.words) for array in (matches, limits, gains))
    strip, edges = Strip(code, edits), edges.after(0, ir.VectorType(INT8, code.lanes))
    begin, end = (code.variable(limits[side] + first) for side in range(2))
    with code.loop(first, stop) as i:
        found = matches[pieces[ranks[i]]]
        if banded:
            found &= strip.columns_from(begin) & ~strip.columns_from(end)
            begin.set(begin + 1)
            end.set(end + 1)
        edges[i] = strip.advance(found, edges[i].to(code.words))
    gains[0] = strip.gain(limits[2])


def solve(code: Function, group: Group, *, rule: Rule, banded: bool) -> None:
    """In place of `tables.solve`. With no series shared by many pairs, it finds the matches by comparing all points."""
    assert rule.edits
    n, m, bits = group.lengths[0].to(code.words), group.lengths[1].to(code.words), code.words.element.width
    most_n, most_m, limit = n.greatest_lane(), m.greatest_lane(), _squared_limit(code, code.spread(group.p[0]))
    lowest, highest = (bound.to(code.words) for bound in group.lane_limits(code, 0))
    x, edges = group.scratch, group.scratch.after(_ROWS_TOGETHER, code.words)
    with code.loop(0, most_n) as i:
        edges[i] = RISES
    last_cells = code.variable(n)

    with code.loop(0, most_m, bits) as left:
        strip, right = Strip(code, rule.edits), (left + bits).at_most(most_m)
        top, bottom = (left - group.limits[ANY_HIGHEST]).at_least(0), (right - group.limits[ANY_LOWEST]).at_most(most_n)
        with code.loop(top, bottom, _ROWS_TOGETHER) as first:
            with code.when(group.stop[0] != 0):
                code.give()
            height = (bottom - first).at_most(_ROWS_TOGETHER)
            group.copy_x(code, first, height, x, _ROWS_TOGETHER)
            begin = group.column_at(first, ANY_LOWEST).at_least(left)
            end = (group.column_at(first + height - 1, ANY_HIGHEST) + 1).at_most(right)
            matches = _matches(code, x, group.y, limit, begin, end)
            for r in range(_ROWS_TOGETHER):
                i, found, before = first + r, matches[r] << begin - left, (strip.rises.now(), strip.falls.now())
                if banded:
                    found &= strip.columns_from(lowest + (i - left)) & ~strip.columns_from(highest + (i - left + 1))
                with code.when(height > r):
                    edges[i] = strip.advance(found, edges[i])
                    for state, old in zip((strip.rises, strip.falls), before, strict=True):
                        state.set((n > i).select(state, old))  # a lane whose table has ended keeps its last row
        last_cells.set(last_cells + strip.gain(m - left))
    group.out.store_first(group.size, RuleCode(code, rule, group.p).finish(code.as_reals(last_cells), n, m))


def takes_epsilon(epsilon: np.floating) -> bool:
    """Whether `solve` can compare squares in place of differences: epsilon² must neither overflow nor underflow."""
    limits = np.finfo(epsilon.dtype)
    return bool(epsilon == 0 or 2 * math.sqrt(limits.smallest_normal) < epsilon < math.sqrt(limits.max) / 2)


def _excess(code: Function, limit: ir.Value, number: ir.Value) -> Integer:
    """A word whose top bit is set where number² > limit. An fma rounds only its result, so the sign is exact."""
    room = code.intrinsic("fma", code.builder.fneg(number), number, limit)
    return Integer(code.builder, code.builder.bitcast(room, code.words))


def _squared_limit(code: Function, epsilon: ir.Value) -> ir.Value:
    """epsilon², rounded up. That is below the square of the next float, so d² <= it exactly where |d| <= epsilon."""
    square = code.builder.fmul(epsilon, epsilon)
    bits = Integer(code.builder, code.builder.bitcast(square, code.words))
    return code.builder.bitcast((bits + (_excess(code, square, epsilon) < 0).to(code.words)).value, code.reals)


def _matches(code: Function, x: Memory, y: Memory, limit: ir.Value, begin: Integer, end: Integer) -> list[Integer]:
    """For each point of x, the columns begin..end - 1 that it matches, with `begin` in the lowest bit."""
    points = [x[r] for r in range(_ROWS_TOGETHER)]
    misses = [code.variable(code.integer(-1, code.words)) for _ in points]
    with code.loop(0, end - begin) as back:
        other = y[end - 1 - back]
        for point, word in zip(points, misses, strict=True):
            excess = _excess(code, limit, code.builder.fsub(point, other))
            word.set(word << 1 | excess >> code.words.element.width - 1)  # one instruction, with AVX-512's VBMI2
    return [~word for word in misses]
