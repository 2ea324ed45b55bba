"""Writes the loops that pick pairs out of a tile by their scores. `gpudist.engines.searching` says what each does."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from llvmlite import ir

from gpudist.engines.cpu.codegen.simd import Function, Int32s, Int64s, Reals
from gpudist.engines.cpu.codegen.values import Integer
from gpudist.engines.searching import NOBODY


class PairsArguments(NamedTuple):
    rows: Int32s
    columns: Int32s
    segments: Int32s


class ScoresArguments(NamedTuple):
    """A whole tile comes as a list too, in which every row has the same segment: that of all the columns."""

    values: Reals
    row_step: Integer
    step: Integer
    height: Integer
    columns: Int32s
    segments: Int32s
    segments_step: Integer

    @contextmanager
    def along(
        self, code: Function, row: Integer, limit: Callable[[], ir.Value] | None = None
    ) -> Iterator[tuple[Integer, ir.Value]]:
        """A loop that gives each position of a row, and its score. It may pass over those that are above the limit."""
        segment, values = self.segments.after(row * self.segments_step), self.values.after(row * self.row_step)
        start, stop = code.variable(segment[0]), segment[1]
        with code.loop_while(lambda: start < stop):
            end, wanted = (start + code.lanes).at_most(stop) if limit else stop, code.variable(1)
            if limit:
                with code.when((self.step == 1) & (start + code.lanes <= stop)):
                    wanted.set(code.compare(values.after(start, code.reals)[0], "<=", code.spread(limit())).any())
            with code.when(wanted > 0), code.loop(start, end) as position:
                yield position, values[position * self.step]
            start.set(end)


class Heaps(NamedTuple):
    """Each holds k candidates, with the farthest on top. Equal distances rank by index."""

    distances: Reals
    indices: Int64s
    k: Integer

    def push(self, code: Function, heap: Integer | int, distance: ir.Value, index: Integer) -> None:
        """Puts the candidate in the farthest's place, if it is nearer."""
        distances, indices = self.distances.after(self.k * heap), self.indices.after(self.k * heap)

        def is_nearer(a: ir.Value, a_index: Integer, place: Integer | int) -> Integer:
            b = distances[place]
            return code.compare(a, "<", b) | (code.compare(a, "==", b) & (a_index < indices[place]))

        with code.when(is_nearer(distance, index, 0)):
            place, child = code.variable(0), code.variable(0)

            def sinks() -> Integer:
                left, right = ((2 * place + side).at_most(self.k - 1) for side in (1, 2))
                child.set(is_nearer(distances[left], indices[left], right).select(right, left))
                return (2 * place + 1 < self.k) & is_nearer(distance, index, child)

            with code.loop_while(sinks):
                distances[place], indices[place] = distances[child], indices[child]
                place.set(child)
            distances[place], indices[place] = distance, index


def offer(
    code: Function, scores: ScoresArguments, candidates: Int64s, heaps: Heaps, cutoffs: Reals, *, by_column: bool
) -> None:
    with (
        code.loop(0, scores.height) as row,
        scores.along(code, row, None if by_column else lambda: cutoffs[row]) as (position, distance),
    ):
        query = scores.columns[position] if by_column else row
        with code.when(code.compare(distance, "<=", cutoffs[query])):
            heaps.push(code, query, distance, candidates[row if by_column else scores.columns[position]])
            cutoffs[query] = heaps.distances[query * heaps.k]


def leaders(code: Function, scores: ScoresArguments, cutoffs: Reals, heap: Heaps, out: PairsArguments) -> Integer:
    """Gives their number. `heap` is scratch memory."""
    count = code.variable(0)
    with code.loop(0, scores.height) as row:
        with code.loop(0, heap.k) as place:
            heap.distances[place], heap.indices[place] = cutoffs[row], NOBODY
        with (
            scores.along(code, row, lambda: heap.distances[0]) as (position, score),
            code.when(code.compare(score, "<=", heap.distances[0])),
        ):
            heap.push(code, 0, score, position)
        out.segments[2 * row] = count
        with code.loop(0, heap.k) as place, code.when(heap.indices[place] != NOBODY):
            scores.values[row * scores.row_step + heap.indices[place] * scores.step] = code.real(math.nan)
            out.rows[count], out.columns[count] = row, scores.columns[heap.indices[place]]
            count.set(count + 1)
        out.segments[2 * row + 1] = count
    return count


def survivors(
    code: Function,
    scores: ScoresArguments,
    row_cutoffs: Reals,
    column_cutoffs: Reals,
    out: PairsArguments,
    out_values: Reals,
    *,
    mirrored: bool,
) -> Integer:
    """Gives their number. Every pair is written, and only a survivor moves the place on, so no branch is missed."""
    count = code.variable(0)
    with code.loop(0, scores.height) as row:
        first, cutoff = count.now(), row_cutoffs[row]
        with scores.along(code, row) as (position, score):
            column, survives = scores.columns[position], code.compare(score, "<=", cutoff)
            if mirrored:
                survives |= code.compare(score, "<=", column_cutoffs[column])
            out.columns[count], out_values[count] = column, score
            count.set(count + code.integer(survives))
        with code.loop(first, count) as position:
            out.rows[position] = row
        out.segments[2 * row], out.segments[2 * row + 1] = first, count
    return count


def exclude(code: Function, values: Reals, row_step: Integer, step: Integer, height: Integer, ranges: Int32s) -> None:
    with code.loop(0, height) as row, code.loop(ranges[2 * row], ranges[2 * row + 1]) as column:
        values[row * row_step + column * step] = code.real(math.nan)
