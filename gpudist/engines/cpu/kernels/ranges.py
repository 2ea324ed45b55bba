"""Writes the loop that finds the least and the greatest value in spans of series, in linear time."""

import math

from llvmlite import ir

from gpudist.engines.cpu.codegen.simd import Function, Int32s, Int64s, Reals
from gpudist.engines.cpu.codegen.values import Integer, Memory
from gpudist.engines.cpu.kernels.group import BatchArguments


def ranges(
    code: Function,
    series: BatchArguments,
    width: Integer,
    first: Int64s,
    last: Int64s,
    run: Integer,
    count: Integer,
    tails: Reals,
    out: Reals,
    lengths: Int32s,
    *,
    in_runs: bool,
    with_points: bool,
) -> None:
    """Each series has room for `count` points in `out`. `tails` is scratch memory: two values for each point.

    A span is the tail of an earlier span, whose ranges are all kept, and the points that have come since. Once it
    starts beyond that earlier span, its own tails are worked out.
    """
    empty = [code.real(math.inf), code.real(-math.inf)]

    def widen(ends: Memory, low: ir.Value, high: ir.Value) -> None:
        ends[0], ends[1] = code.least(ends[0], low), code.compare(ends[1], ">", high).select(ends[1], high)

    with code.loop(0, series.size) as index, code.loop(0, width) as feature:
        values, end = series.series(index).after(feature), series.lengths[index] - 1
        lengths[index] = own_count = ((end + 1) // run).at_least(1) if in_runs else count
        tails_stop, since, since_stop = code.variable(0), code.variables(empty), code.variable(0)
        with code.loop(0, own_count) as i:
            ends = code.variables(empty)
            if in_runs:
                with code.loop(i * run, (i + 1 < own_count).select((i + 1) * run, end + 1)) as point:
                    widen(ends, *[values[point * series.features]] * 2)
            else:
                start, stop = first[i].at_most(end), last[i].at_most(end) + 1
                with code.when(start >= tails_stop):
                    with code.loop(0, stop - start) as back:
                        point = stop - 1 - back
                        widen(ends, *[values[point * series.features]] * 2)
                        tails[2 * point], tails[2 * point + 1] = ends[0], ends[1]
                    since[0], since[1] = empty
                    tails_stop.set(stop)
                    since_stop.set(stop)
                with code.loop(since_stop, stop) as point:
                    widen(since, *[values[point * series.features]] * 2)
                since_stop.set(stop)
                ends[0], ends[1] = since[0], since[1]
                widen(ends, tails[2 * start], tails[2 * start + 1])
            target = out.after((index * count + i) * (2 + with_points) * width + feature)
            if with_points:
                target[0], target = values[i * series.features], target.after(width)
            target[0], target[width] = ends[0], ends[1]
