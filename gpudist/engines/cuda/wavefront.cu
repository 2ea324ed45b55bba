// Any lengths, with or without a band.
//
// The lanes that share a pair each keep COLUMNS columns in registers and run one step of ROWS rows behind their left
// neighbour, so they form an anti-diagonal. A table wider than that strip takes several passes (MULTIPASS), and the
// strip's last column waits in scratch memory for the next.
//
// No step asks whether its rows exist. A cell with three infinite neighbours is infinite, so a lane that starts above
// the table holds infinity until the origin reaches it; and nothing depends on what it computes below the table.
// Every pair therefore starts as early as it must to finish in the warp's last step, whatever its lengths.
//
// With ENDS, the rule says where a path may start and end, and there is no origin. The steps that meet an open end's
// cells run the masked code, which looks for them.

#include "strip.cuh"

__device__ __forceinline__ int warp_max(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(WHOLE_WARP, value);
#else
    for (int distance = WARP / 2; distance; distance /= 2)
        value = max(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    return value;
#endif
}

struct Table {
    XSeries x;
    YSeries y;
    int lowest, highest;  // the band's least and greatest j - i

    __device__ __forceinline__ int first_column(int row) const { return row + lowest; }
    __device__ __forceinline__ int last_column(int row) const { return row + highest; }
    // Steps are laid out so that one ends with the last row.
    __device__ __forceinline__ int step_start(int row) const { return row - ((row - x.length) & (ROWS - 1)); }
    __device__ __forceinline__ int first_row(int column) const {
        return step_start(BANDED ? max(TOP_ROW, column - highest) : TOP_ROW);
    }
    __device__ __forceinline__ int last_row(int column) const {
        return BANDED ? min(x.length - 1, column - lowest) : x.length - 1;
    }
    __device__ __forceinline__ Span rows(int column, bool wanted) const {
        return {first_row(column), wanted ? last_row(column) - first_row(column) + 1 : 0};
    }
};

typedef StripOf<Table> Strip;

// Sweeps the strip that begins at `first_column`, which is negative while a pair waits for longer ones in its warp.
// Afterwards the lane that holds the last column has the last row in `strip.above`.
__device__ __forceinline__ void sweep(Strip& strip, const Table& table, int first_column, int lane,
                                      const Parameters& p) {
    const int m = table.y.length, last_column = first_column + strip.lanes * COLUMNS - 1;
    const bool waiting = first_column < 0;
    const int last_lane = min(strip.lanes - 1, (m - 1 - first_column) / COLUMNS);
    const int first_row = table.first_row(first_column - 1), final_row = table.step_start(table.last_row(last_column));
    const int needed = warp_max(waiting ? 0 : (final_row - first_row) / ROWS + 1 + last_lane);
    const int turns = (needed + STEPS_PER_TURN - 1) / STEPS_PER_TURN;

    strip.column = first_column + lane * COLUMNS;
    strip.row = final_row - (turns * STEPS_PER_TURN - 1 - last_lane + lane) * ROWS;
    strip.reads = table.rows(first_column - 1, lane == 0 && first_column > 0);
    strip.writes = table.rows(last_column, lane == strip.lanes - 1 && !waiting && last_column < m - 1);
#pragma unroll
    for (int r = 0; r < ROWS * DEPTH; r++) strip.fetched.rows[r] = infinity();
    strip.fetch(strip.row);
    strip.left = strip.fetched;
    strip.fetch(strip.row + ROWS);
    strip.corner = infinity();
    strip.begin_reading(table, strip.row);
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) strip.above[c] = infinity();
#if LAYERS
#pragma unroll
    for (int k = 0; k < COLUMNS * LAYERS; k++)
        strip.layers_above[k / LAYERS][k % LAYERS] = strip.layers_corner[k % LAYERS] = infinity();
#endif

#if BANDED || BEGIN_Y || END_X
    // Masks are needed only until the band covers the strip, left border included, and again once it leaves.
    constexpr int TURN_ROWS = ROWS * STEPS_PER_TURN;
    const bool matters = !waiting && lane <= last_lane;
    int first_plain_row = BANDED ? strip.column + COLUMNS - 1 - table.highest : strip.row;
    int plain_end = BANDED ? strip.column - table.lowest : strip.row + turns * TURN_ROWS;
    if (BEGIN_Y && strip.column <= BEGIN_Y) first_plain_row = max(first_plain_row, 1);
    if (END_X && strip.column + COLUMNS >= m) plain_end = min(plain_end, table.x.length - 1 - END_X);
    const int rows_until_covered = max(first_plain_row - strip.row, 0), rows_until_left = max(plain_end - strip.row, 0);
    const int covered = min(turns, warp_max(matters ? (rows_until_covered + TURN_ROWS - 1) / TURN_ROWS : 0));
    const int leaving = max(covered, -warp_max(matters ? -min(turns, rows_until_left / TURN_ROWS) : -turns));
#pragma unroll 1
    for (int side = 0; side < 2; side++) {  // a loop, so that the masked code exists once
        strip.run<true>(side ? turns - leaving : covered, table, p);
        strip.run<false>(side ? 0 : leaving - covered, table, p);
    }
#else
    strip.run<false>(turns, table, p);
#endif

#if END_Y
    if (waiting || final_row + ROWS < table.x.length) return;
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
        const int j = strip.column + c;
        if (j >= m - 1 - END_Y && j < m) strip.offer_end(strip.above[c], table.x.length - 1, j, p);
    }
#endif
}

// The grid computes the pairs from `first_pair` up to `end_pair`, and has `scratch_rows` values of scratch for each.
// A launch starts with `passes_before` passes still to make, or all of a pair's if it has fewer, and leaves
// `passes_after` to the next.
extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
wavefront(const Real* __restrict__ x_values, const long long* __restrict__ x_starts, const int* __restrict__ x_lengths,
          const Real* __restrict__ y_values, const long long* __restrict__ y_starts, const int* __restrict__ y_lengths,
          Real* __restrict__ out, long long first_pair, long long end_pair, long long y_count, const Parameters p,
          int lane_bits, const Radius radius, Real* scratch, int scratch_rows, int passes_before,
          int passes_after) {
    const int lanes = 1 << lane_bits, lane = threadIdx.x & (lanes - 1);
    const long long slot = ((long long)blockIdx.x * THREADS + threadIdx.x) >> lane_bits, number = first_pair + slot;
    // Every lane of a warp takes part in each shuffle. Those past the last pair repeat it, but write nothing.
    const bool spare = number >= end_pair;
    if (__all_sync(WHOLE_WARP, spare)) return;
    const Pair pair(spare ? end_pair - 1 : number, y_count);

    const int n = x_lengths[pair.a], m = y_lengths[pair.b];
    const Diagonals band = radius.diagonals(n, m);
    const Table table = {XSeries(x_values, x_starts[pair.a], n), YSeries(y_values, y_starts[pair.b], m),
                         band.lowest, band.highest};

    Strip strip;
    strip.lags = lags_of(table.x, table.y);
    strip.lanes = lanes;
    // `leads` is lane == 0, and `neighbours` counts the warp's pairs. Given plain arithmetic, the assembler would save
    // a register by working each out again in every step. It cannot do that with a shuffle or a vote.
    strip.leads = __shfl_up_sync(WHOLE_WARP, lane, 1, lanes) == lane;
    const int place = threadIdx.x % WARP >> lane_bits;  // of this pair in its warp
    strip.neighbours = MULTIPASS ? __popc(__ballot_sync(WHOLE_WARP, !spare && lane == 0)) : 0;
    strip.scratch = MULTIPASS ? pinned(scratch + (slot - place) * scratch_rows + place * ROWS * DEPTH) : scratch;

    const int last_pass = !MULTIPASS ? 0 : spare ? -1 : (m - 1) / COLUMNS >> lane_bits;
    const int from = MULTIPASS ? min(warp_max(last_pass), passes_before - 1) : 0, until = MULTIPASS ? passes_after : 0;
    // Between launches, `out` holds the best end so far.
    strip.best_end = OPEN_END && last_pass >= passes_before ? out[number] : infinity();
#pragma unroll 1
    for (int passes_left = from; passes_left >= until; passes_left--) {
        sweep(strip, table, (last_pass - passes_left) * lanes * COLUMNS, lane, p);
        if (MULTIPASS) __syncwarp();  // orders one lane's writes to scratch before another's reads
    }

    if (OPEN_END) {
        Real best = strip.best_end;
        for (int distance = lanes / 2; distance; distance /= 2)
            best = operations::min2(best, __shfl_xor_sync(WHOLE_WARP, best, distance));
        if (!spare && lane == 0) out[number] = until > 0 ? best : rule::finish(best, (Real)n, (Real)m, p);
    }
    if (OPEN_END || until > 0) return;
    const int home = m - 1 - strip.column;
    if (!spare && home >= 0 && home < COLUMNS)
        out[number] = rule::finish(element(strip.above, home), (Real)n, (Real)m, p);
}
