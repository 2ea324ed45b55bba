"""Writes the loop that z-normalises windows. `gpudist.engines.windows` gives its arithmetic."""

from collections.abc import Callable

from llvmlite import ir

from gpudist.engines.cpu.codegen.simd import Function, Int64s, Reals
from gpudist.engines.cpu.codegen.values import Integer, Memory


def standard_scores(
    code: Function,
    values: Reals,
    channels: Integer,
    starts: Int64s,
    count: Integer,
    length: Integer,
    scratch: Reals,
    out: Reals,
    *,
    strided: bool,
) -> None:
    """The lanes hold consecutive points. `scratch` has room for two windows of one channel, and a vector after each."""
    builder, lanes = code.builder, code.lanes
    scores, terms = scratch, scratch.after(length + lanes)
    half, one, points = code.constant(0.5), code.constant(1), code.spread(builder.sitofp(length.value, code.real))

    def vector(array: Memory, at: Integer) -> Memory:
        return array.after(at, code.reals)

    def mean(term: Callable[[Integer], ir.Value]) -> ir.Value:
        with code.loop(0, length, lanes) as i:
            vector(terms, i)[0] = term(i)
        remaining = code.variable(length)
        with code.loop_while(lambda: remaining > 1):
            pairs = remaining >> 1
            remaining.set(remaining - pairs)
            whole = pairs - (pairs & (lanes - 1))
            with code.loop(0, whole, lanes) as i:
                vector(terms, i)[0] = builder.fadd(vector(terms, i)[0], vector(terms, remaining + i)[0])
            with code.loop(whole, pairs) as i:
                terms[i] = builder.fadd(terms[i], terms[remaining + i])
        return builder.fdiv(code.spread(terms[0]), points)

    def changed(operation: Callable[..., ir.Value], operand: ir.Value, i: Integer) -> ir.Value:
        vector(scores, i)[0] = result = operation(vector(scores, i)[0], operand)
        return result

    with code.loop(0, count) as window, code.loop(0, channels) as channel:
        source, target = (
            values.after(starts[window] * channels + channel),
            out.after(window * length * channels + channel),
        )
        if strided:
            with code.loop(0, length) as i:
                terms[i] = source[i * channels]
            source = terms
        first, extremes = builder.fmul(code.spread(source[0]), half), code.variables([code.constant(0)])
        with code.loop(0, length, lanes) as i:
            difference = builder.fsub(builder.fmul(vector(source, i).load_first(length - i), half), first)
            vector(scores, i)[0] = own = (code.lane_numbers < (length - i).at_most(lanes)).select(
                difference, code.constant(0)
            )
            size = code.intrinsic("fabs", own)
            extremes[0] = code.compare(size, ">", extremes[0]).select(size, extremes[0])
        largest = extremes[0]
        for bit in range(lanes.bit_length() - 1):
            other = builder.shuffle_vector(largest, largest, code.integers([lane ^ 1 << bit for lane in range(lanes)]))
            largest = code.compare(other, ">", largest).select(other, largest)
        varies = code.compare(largest, ">", code.constant(0))
        unit = varies.select(largest, one)
        centre = mean(lambda i: changed(builder.fdiv, unit, i))
        variance = mean(lambda i: builder.fmul(*[changed(builder.fsub, centre, i)] * 2))
        deviation = varies.select(code.intrinsic("sqrt", variance), one)
        with code.loop(0, length, lanes) as i:
            vector(scores if strided else target, i).store_first(
                length - i, builder.fdiv(vector(scores, i)[0], deviation)
            )
        if strided:
            with code.loop(0, length) as i:
                target[i * channels] = scores[i]
