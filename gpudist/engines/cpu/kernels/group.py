"""A *group* is the pairs that fill the lanes of a vector. This is how generated code receives and packs one."""

from collections.abc import Callable
from typing import NamedTuple

from llvmlite import ir

from gpudist.engines.cpu.codegen.simd import Bytes, Function, Int32s, Int32Vectors, Int64s, Reals, RealVectors
from gpudist.engines.cpu.codegen.values import INT32, Integer, Memory, Operand

# Positions in a record of `limits`, which bounds j - i inside the window. ANY_ bounds hold the cells that are inside in
# some lane, and ALL_ bounds those that are inside in every lane. Each lane's own lowest, then highest, follow them.
ANY_LOWEST, ANY_HIGHEST, ALL_LOWEST, ALL_HIGHEST, LANE_LIMITS = range(5)

SQUARE = 8  # the side of what `pack` transposes at a time


class BatchArguments(NamedTuple):
    """A `Batch` as generated code receives it."""

    values: Reals
    starts: Int64s
    lengths: Int32s
    size: Integer
    features: Integer

    def series(self, index: Integer) -> Memory:
        return self.values.after(self.starts[index] * self.features)

    def in_lanes(self, code: Function, first: Integer) -> Integer:
        """The index of each lane's series in the group that starts at `first`. Spare lanes repeat the last series."""
        return code.lane_numbers.at_most(self.size - 1 - first) + first


class Group(NamedTuple):
    """The arguments of a `solve` function. Feature k of point i of either series is at i * features + k."""

    p: Reals  # the rule's parameters
    x: RealVectors  # or scalars, where all lanes share one x
    x_is_shared: Integer
    y: RealVectors
    lengths: Int32Vectors  # each lane's n, then each lane's m
    limits: Int32s  # one record for a band or the whole table, and otherwise one for each row
    limits_stride: Integer  # from one row's record to the next
    lanes_differ: Integer  # whether the lanes' windows differ
    scratch: RealVectors
    moves: Bytes  # at i * moves_stride + j, the two parts of `RuleCode.move`, each as `move_bits`
    moves_stride: Integer
    out: RealVectors  # for the results; where there are cutoffs, it arrives holding them
    size: Integer  # the pairs in the group; further lanes repeat the last
    stop: Bytes

    def column_at(self, i: Integer, bound: int) -> Integer:
        """The column in which row i meets one of the four bounds."""
        return i + self.limits[i * self.limits_stride + bound]

    def lane_limits(self, code: Function, i: Operand) -> tuple[Integer, Integer]:
        limits = self.limits.after(self.limits_stride * i + LANE_LIMITS, code.integers)
        return limits[0], limits[1]

    def with_x(self, code: Function, write: Callable[[Callable[[Integer], ir.Value]], None]) -> None:
        """Calls `write(load)` twice, to write code for a shared x and for one in lanes. `load` reads a vector of x."""
        with code.branches(self.x_is_shared > 0) as (shared, in_lanes):
            with shared:
                write(lambda position: code.spread(self.x.after(0, code.real)[position]))
            with in_lanes:
                write(self.x.__getitem__)

    def copy_x(self, code: Function, start: Integer, count: Integer, target: Memory, size: int) -> None:
        """Fills `size` vectors from `count` values of x, repeating the last. x may be shared or in lanes."""

        def copy(load: Callable[[Integer], ir.Value]) -> None:
            with code.loop(0, size) as position:
                target[position] = load(start + position.at_most(count - 1))

        self.with_x(code, copy)


def move_bits(code: Function) -> ir.IntType:
    """An integer with a bit for each lane."""
    return ir.IntType(max(8, code.lanes))


def pack(code: Function, batch: BatchArguments, first: Integer, packed: Reals, lengths: Int32Vectors) -> None:
    """Copies the series from `first` on, one to a lane, padded with zeros. It may write SQUARE vectors past the end."""
    side, features = min(SQUARE, code.lanes), batch.features
    lengths[0] = batch.lengths.gather(batch.in_lanes(code, first))
    whole, longest = lengths[0].least_lane() * features // side * side, lengths[0].greatest_lane() * features
    piece = ir.VectorType(code.real, side)

    with code.loop(0, code.lanes, side) as lane:
        series = [(first + lane + k).at_most(batch.size - 1) for k in range(side)]
        sources = [batch.series(each) for each in series]

        def store(position: Integer, square: list[ir.Value]) -> None:
            for offset, vector in enumerate(_transposed(code, square)):
                packed.after((position + offset) * code.lanes + lane, piece)[0] = vector

        with code.loop(0, whole, side) as position:
            store(position, [source.after(position, piece)[0] for source in sources])
        with code.loop(whole, longest, side) as position:
            left = [(batch.lengths[each] * features - position).at_least(0) for each in series]
            store(position, [source.after(position, piece).load_first(left[k]) for k, source in enumerate(sources)])


def unpack(code: Function, batch: BatchArguments, first: Integer, packed: Reals) -> None:
    """Undoes `pack`: writes the lanes to the series from `first` on."""
    side = min(SQUARE, code.lanes)
    piece, longest = ir.VectorType(code.real, side), batch.lengths.gather(batch.in_lanes(code, first)).greatest_lane()
    with code.loop(0, (batch.size - first).at_most(code.lanes), side) as lane:
        series = [(first + lane + k).at_most(batch.size - 1) for k in range(side)]
        sizes = [(first + lane + k < batch.size).select(batch.lengths[series[k]], 0) for k in range(side)]
        targets = [batch.series(each) for each in series]
        with code.loop(0, longest * batch.features, side) as position:
            square = [packed.after((position + offset) * code.lanes + lane, piece)[0] for offset in range(side)]
            for target, size, vector in zip(targets, sizes, _transposed(code, square), strict=True):
                with code.when(position < size * batch.features):
                    target.after(position, piece).store_first(size * batch.features - position, vector)


def _transposed(code: Function, square: list[ir.Value]) -> list[ir.Value]:
    """Interleaving the first half of the rows with the second, log2(side) times, transposes a square."""
    side = len(square)
    order = [position // 2 + position % 2 * side for position in range(2 * side)]
    halves = [ir.VectorType(INT32, side)(half) for half in (order[:side], order[side:])]
    for _ in range(side.bit_length() - 1):
        pairs = zip(square[: side // 2], square[side // 2 :], strict=True)
        square = [code.builder.shuffle_vector(a, b, half) for a, b in pairs for half in halves]
    return square
