// Any lengths, with or without a band.
//
// The lanes that share a pair each keep COLUMNS columns in registers and run one step of ROWS rows behind their left
// neighbour, so they form an anti-diagonal. A table wider than that strip takes several passes (MULTIPASS), and the
// strip's last column waits in scratch memory for the next.
//
// No step asks whether its rows exist. A cell with three infinite neighbours is infinite, so a lane that starts above
// the table holds infinity until the origin reaches it; and nothing depends on what it computes below the table.
// Every pair therefore starts as early as it must to finish in the warp's last step, whatever its lengths.

#if FOLDED
typedef StoredPoint<XSeries::STRIDE> XPoint;
typedef StoredPoint<YSeries::STRIDE> YPoint;
#else
typedef HeldPoint<X_FEATURES> XPoint;
typedef HeldPoint<Y_FEATURES> YPoint;
#endif

// Two steps a turn let the prefetched points and the current ones change places without moves.
constexpr int STEPS_PER_TURN = PREFETCH ? 2 : 1;
// With leading gaps the top border is a row like any other. Otherwise it is infinite and needs no work.
constexpr int TOP_ROW = LEADING_GAPS ? -1 : 0;

__device__ __forceinline__ int warp_max(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(WHOLE_WARP, value);
#else
    for (int distance = WARP / 2; distance; distance /= 2)
        value = max(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    return value;
#endif
}

// One step's values in one column, aligned so that one instruction moves them.
struct alignas(ROWS * REAL_BYTES < 16 ? ROWS * REAL_BYTES : 16) Edge {
    Real rows[ROWS];
};

// Consecutive rows, of which the first begins a step.
struct Span {
    int first, count;
    __device__ __forceinline__ bool holds(int row) const { return (unsigned)(row - first) < (unsigned)count; }
};

struct Table {
    XSeries x;
    YSeries y;
    int lowest, highest;  // the band's least and greatest j - i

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

// What one lane holds during one pass.
struct Strip {
    XPoint x[ROWS];
    YPoint y[COLUMNS];
    Real above[COLUMNS], corner;  // the row before this step, and the cell to its left
    Edge left;
    int row, column;  // of this step's first cell
    int lanes;
    bool leads;  // has no neighbour on its left
    // Each pass writes from the start of the pair's scratch, and so never ahead of what it has read.
    Real* scratch;
    Span reads, writes;
    Edge fetched;  // infinite until the previous pass's first row, and stale after its last

    __device__ __forceinline__ void fetch(int step_row) {
        if (MULTIPASS && reads.holds(step_row)) fetched = *(Edge*)(scratch + (unsigned)(step_row - reads.first));
    }

    __device__ __forceinline__ void read_x(XPoint (&points)[ROWS], const Table& table, int step_row) const {
#pragma unroll
        for (int r = 0; r < ROWS; r++) points[r] = table.x.clamped(step_row + r);
    }

    // Bit c is set if column + c lies in the band in row i.
    __device__ __forceinline__ unsigned inside(const Table& table, int i) const {
        const int begin = min(max(i + table.lowest - column, 0), 32);
        const int end = min(max(i + table.highest - column + 1, 0), 32);
        return (unsigned)((1ull << end) - (1ull << begin));
    }

    template <bool MASKED> __device__ __forceinline__ void step(const Table& table, const Parameters& p) {
        XPoint next_x[ROWS];
        if (PREFETCH) read_x(next_x, table, row + ROWS);
        else read_x(x, table, row);
        Real totals[ROWS][COLUMNS];
#if FOLDED
        fold_channels(totals, x, y, p);
#endif

        Edge right;
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            const int i = row + r;
            Real value = left.rows[r], diag = corner;
            if (LEADING_GAPS && column == 0) value = rule::left_border(x[r], corner, p);
            if (MASKED && column - 1 - i < table.lowest) value = infinity();
            if (column == 0 && row == TOP_ROW - r) (LEADING_GAPS ? value : diag) = 0;  // D(-1, -1)
            corner = value;
            const unsigned mask = MASKED ? inside(table, i) : 0;
#pragma unroll
            for (int c = 0; c < COLUMNS; c++) {
                value = rule::cell(x[r], y[c], diag, above[c], value, FOLDED ? totals[r][c] : 0, p);
                if (MASKED && !(mask >> c % 32 & 1)) value = infinity();
                diag = above[c];
                above[c] = value;
            }
            right.rows[r] = value;
        }

        if (MULTIPASS && writes.holds(row)) *(Edge*)(scratch + (unsigned)(row - writes.first)) = right;
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            left.rows[r] = __shfl_up_sync(WHOLE_WARP, right.rows[r], 1, lanes);
            if ((MULTIPASS || !LEADING_GAPS) && leads) left.rows[r] = MULTIPASS ? fetched.rows[r] : infinity();
            if (PREFETCH) x[r] = next_x[r];
        }
        row += ROWS;
        fetch(row + ROWS);
    }

    template <bool MASKED> __device__ __forceinline__ void run(int turns, const Table& table, const Parameters& p) {
#pragma unroll 1
        for (; turns > 0; turns--) {
#pragma unroll
            for (int k = 0; k < STEPS_PER_TURN; k++) step<MASKED>(table, p);
        }
    }
};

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
    for (int r = 0; r < ROWS; r++) strip.fetched.rows[r] = infinity();
    strip.fetch(strip.row);
    strip.left = strip.fetched;
    strip.fetch(strip.row + ROWS);
    strip.corner = infinity();
    if (PREFETCH) strip.read_x(strip.x, table, strip.row);
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
        strip.y[c] = table.y.clamped(strip.column + c);
        strip.above[c] = infinity();
    }

#if BANDED
    // Masks are needed only until the band covers the strip, left border included, and again once it leaves.
    constexpr int TURN_ROWS = ROWS * STEPS_PER_TURN;
    const bool matters = !waiting && lane <= last_lane;
    const int rows_until_covered = max(strip.column + COLUMNS - 1 - table.highest - strip.row, 0);
    const int rows_until_left = max(strip.column - table.lowest - strip.row, 0);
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
}

// The grid computes the pairs from `first_pair` up to `end_pair`, and has `scratch_rows` values of scratch for each.
extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
wavefront(const Real* __restrict__ x_values, const long long* __restrict__ x_starts, const int* __restrict__ x_lengths,
          const Real* __restrict__ y_values, const long long* __restrict__ y_starts, const int* __restrict__ y_lengths,
          Real* __restrict__ out, long long first_pair, long long end_pair, long long y_count, const Parameters p,
          int lane_bits, const Radius radius, Real* scratch, int scratch_rows) {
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
    strip.lanes = lanes;
    // This is lane == 0, in a form that the assembler cannot choose to work out again in every step.
    strip.leads = __shfl_up_sync(WHOLE_WARP, lane, 1, lanes) == lane;
    strip.scratch = MULTIPASS ? pinned(scratch + slot * scratch_rows) : scratch;

    const int last_pass = !MULTIPASS ? 0 : spare ? -1 : (m - 1) / COLUMNS >> lane_bits;
#pragma unroll 1
    for (int passes_left = MULTIPASS ? warp_max(last_pass) : 0; passes_left >= 0; passes_left--) {
        sweep(strip, table, (last_pass - passes_left) * lanes * COLUMNS, lane, p);
        if (MULTIPASS) __syncwarp();  // orders one lane's writes to scratch before another's reads
    }

    const int home = m - 1 - strip.column;
    if (!spare && home >= 0 && home < COLUMNS)
        out[number] = rule::finish(element(strip.above, home), (Real)n, (Real)m, p);
}
