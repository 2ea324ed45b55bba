// One long pair on the whole GPU, in any window.
//
// Each warp sweeps one strip of columns as wavefront.cu does, and hands its last column to the next strip through
// memory, a chunk of steps at a time. Strips are drawn in order from a counter, so a warp only ever waits for one
// that is already running. A launch takes rows top..bottom - 1 of as many strips as it has blocks.
#include "strip.cuh"

// A chunk reads two steps ahead, and the last lane is 31 behind: at this size a strip trails the last by two chunks.
constexpr int CHUNK_STEPS = 34, CHUNK_ROWS = CHUNK_STEPS * ROWS, WIDTH = WARP * COLUMNS;

struct Table {
    XSeries x;
    YSeries y;
    const int *lo, *hi;
    int border;  // how many cells of the top border are inside

    __device__ __forceinline__ int first_column(int row) const {
        return row < 0 ? -1 : __ldg(lo + min(row, x.length - 1));
    }
    __device__ __forceinline__ int last_column(int row) const {
        return row < 0 ? border - 1 : __ldg(hi + min(row, x.length - 1));
    }
};
typedef StripOf<Table> Strip;

// The fields of a strip's record: the rows in which it meets the window, those in which the window covers it, and
// where in `columns` its last column would have row 0.
enum { FIRST_ROW, END_ROW, FIRST_WHOLE_ROW, END_WHOLE_ROW, COLUMN_OFFSET, FIELDS };

__device__ __forceinline__ void wait_for(const volatile int* progress, int row) {
    while (__any_sync(WHOLE_WARP, *progress < row)) {}
    __threadfence();
}

__device__ __forceinline__ void store_row(const Strip& strip, Real* row) {
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) row[strip.column + c] = strip.above[c];
}

// row_above[j + 1] is D(top - 1, j), and row_below gets D(bottom - 1, j) likewise. The row above row
// origin + k * spacing is kept from lines[line_offsets[k]] on. counters[0] deals the strips, and the others say up to
// which row, counted from `top`, each strip has written its last column.
extern "C" __global__ void __launch_bounds__(THREADS)
long_pair(const Real* __restrict__ x, const Real* __restrict__ y, int n, int m, const int* __restrict__ lo,
          const int* __restrict__ hi, int border, const Parameters p, const long long* __restrict__ records,
          int first_strip, int top, int bottom, const Real* __restrict__ row_above, Real* row_below, Real* columns,
          Real* lines, const long long* __restrict__ line_offsets, int origin, int spacing, int* counters, Real* out) {
    const int lane = threadIdx.x;
    const int ticket = __shfl_sync(WHOLE_WARP, lane == 0 ? atomicAdd(counters, 1) : 0, 0);
    const int number = first_strip + ticket;
    volatile int* progress = counters + 1 + ticket;
    const long long* own = records + (long long)number * FIELDS;
    const long long* before = number ? own - FIELDS : own;
    const int begin = max(top, (int)own[FIRST_ROW]), end = min(bottom, (int)own[END_ROW]);
    const int end_of_reads = number ? max(begin, min(end, (int)before[END_ROW])) : begin;
    const int whole_begin = max(begin + 1, (int)own[FIRST_WHOLE_ROW]);
    const int whole_end = min(end - 1, (int)own[END_WHOLE_ROW]);
    const Table table = {XSeries(x, 0, n), YSeries(y, 0, m), lo, hi, border};

    Strip strip;
    strip.lags = lags_of(table.x, table.y);
    strip.lanes = WARP;
    strip.neighbours = 1;
    strip.leads = __shfl_up_sync(WHOLE_WARP, lane, 1) == lane;
    strip.column = number * WIDTH + lane * COLUMNS;
    strip.row = begin - lane * ROWS;
    strip.scratch = pinned(columns + ((lane == 0 ? before : own)[COLUMN_OFFSET] + begin));
    strip.reads = {begin, lane == 0 ? end_of_reads - begin : 0};
    strip.writes = {begin, lane == WARP - 1 ? end - begin : 0};
    strip.corner = infinity();
#pragma unroll
    for (int r = 0; r < ROWS; r++) strip.fetched.rows[r] = infinity();
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) strip.above[c] = infinity();
    strip.begin_reading(table, strip.row);

    int line = (begin - origin) / spacing + 1;  // the next that this lane will reach
#pragma unroll 1
    for (int first = begin; first - (WARP - 1) * ROWS < end; first += CHUNK_ROWS) {
        if (begin < end_of_reads) wait_for(progress - 1, min(first + CHUNK_ROWS + 2 * ROWS, end_of_reads) - top);
        if (first == begin) {
            strip.fetch(strip.row);
            strip.left = strip.fetched;
            strip.fetch(strip.row + ROWS);
        }
        const bool whole = first - (WARP - 1) * ROWS >= whole_begin && first + CHUNK_ROWS <= whole_end;
        if (whole && __all_sync(WHOLE_WARP, strip.row + CHUNK_ROWS < origin + line * spacing)) {
            strip.run<false>(CHUNK_STEPS / STEPS_PER_TURN, table, p);
        } else {
#pragma unroll 1
            for (int step = 0; step < CHUNK_STEPS; step++) {
                if (strip.row == begin) {  // what a lane computed above its first row means nothing
                    strip.corner = row_above[strip.column];
#pragma unroll
                    for (int c = 0; c < COLUMNS; c++) strip.above[c] = row_above[strip.column + 1 + c];
                }
                strip.step<true>(table, p);
                if (strip.row == origin + line * spacing) {
                    if (strip.row <= end) store_row(strip, lines + line_offsets[line]);
                    line++;
                }
                if (strip.row == end && end == bottom) {
                    store_row(strip, row_below + 1);
                    if (strip.column == 0) row_below[0] = strip.corner;
                    const int home = m - 1 - strip.column;
                    if (end == n && home >= 0 && home < COLUMNS)
                        *out = rule::finish(element(strip.above, home), (Real)n, (Real)m, p);
                }
            }
        }
        if (lane == WARP - 1) {
            __threadfence();
            *progress = strip.row - top;
        }
    }
}
