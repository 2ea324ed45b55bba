// Long pairs, each spread over many warps, in any window.
//
// Each warp sweeps one strip of columns as wavefront.cu does, and hands its last column to the next strip through
// memory, a chunk of steps at a time. Warps take their strips from an atomic counter: strip 0 of every pair, then
// strip 1, and so on. A warp therefore only ever waits for one that is already running.
#define BANDED 1  // any window is masked as a band is
#include "strip.cuh"

constexpr int CHUNK_STEPS = WARP, CHUNK_ROWS = CHUNK_STEPS * ROWS, WIDTH = WARP * COLUMNS;
constexpr int LAST_LANE_LAG = (WARP - 1) * ROWS;  // the rows by which the last lane trails the first

struct Table {
    XSeries x;
    YSeries y;
    const int *lo, *hi;  // the first and last column of each row's window
    int border;          // how many cells of the top border are inside

    __device__ __forceinline__ int first_column(int row) const {
        return row < 0 ? -1 : __ldg(lo + min(row, x.length - 1));
    }
    __device__ __forceinline__ int last_column(int row) const {
        return row < 0 ? border - 1 : __ldg(hi + min(row, x.length - 1));
    }
};
typedef StripOf<Table> Strip;

// The record of a table's shape. BORDER is as in Table. ORIGIN is the first row of the step that holds the top border,
// row -1. SPANS is the shape's offset in `lo` and `hi`, and STRIPS the number of its first record in `strips`.
enum { N, M, BORDER, ORIGIN, SPANS, STRIPS, SHAPE_FIELDS };
// The record of a strip: the rows in which it meets the window, and those in which the window covers it whole.
// KEPT_AT is where in `kept_columns` its last column goes, or -1.
enum { FIRST_ROW, END_ROW, FIRST_WHOLE_ROW, END_WHOLE_ROW, KEPT_AT, STRIP_FIELDS };

// The column through which all the strips of a pair hand on their edges, each overwriting what it has read.
// Every 32 bits of an edge share one 64-bit word with a stamp that names the strip which wrote them. A word is stored
// and loaded whole, so a reader that sees the stamp has the bits too. That needs no fence, which would empty the cache.
struct Handover {
    static constexpr int WORDS = sizeof(Edge) / 4;  // of one step
    union Bits {
        Edge edge;
        unsigned parts[WORDS];
    };
    volatile unsigned long long* column;

    __device__ __forceinline__ void write(int step, const Edge& edge, unsigned stamp) const {
        const Bits bits = {edge};
#pragma unroll
        for (int k = 0; k < WORDS; k++) column[step * WORDS + k] = (unsigned long long)stamp << 32 | bits.parts[k];
    }

    // Says whether all of the edge has arrived.
    __device__ __forceinline__ bool read(int step, Edge& edge, unsigned stamp) const {
        Bits bits;
        bool arrived = true;
#pragma unroll
        for (int k = 0; k < WORDS; k++) {
            const unsigned long long word = column[step * WORDS + k];
            bits.parts[k] = (unsigned)word;
            arrived &= word >> 32 == stamp;
        }
        edge = bits.edge;
        return arrived;
    }
};

// Each lane gets the edge of its own step, or infinities if it wants none.
__device__ __forceinline__ Edge wait_for(const Handover& handover, bool wanted, int step, unsigned stamp) {
    Edge edge;
#pragma unroll
    for (int r = 0; r < ROWS; r++) edge.rows[r] = infinity();
    while (__any_sync(WHOLE_WARP, wanted && !handover.read(step, edge, stamp))) {}
    return edge;
}

__device__ __forceinline__ void store_row(const Strip& strip, Real* row) {
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) row[strip.column + c] = strip.above[c];
}

// A launch works on `pairs` pairs from `first_pair` on, and each block sweeps one strip. It takes the rows from `top` up
// to `bottom`, both counted from a table's ORIGIN. Pair k has the shape shape_of_pair[k], or 0 if that is null.
//
// Each pair has `handover_words` of `handovers`. It starts from the row above `top`, in `rows_above`, and leaves its
// last row in `rows_below`. Each of those has `row_values` for a pair, with column j at j + 1. `rows_above` is null
// for a table's first rows, and `rows_below` for its last.
//
// For a path, `kept_columns` takes some strips' last columns, and the row above row ORIGIN + k * spacing goes into
// `kept_rows` from kept_row_offsets[k] on.
extern "C" __global__ void __launch_bounds__(THREADS)
long_pair(const Real* __restrict__ x_values, const long long* __restrict__ x_starts, const Real* __restrict__ y_values,
          const long long* __restrict__ y_starts, Real* out, long long first_pair, int pairs, long long y_count,
          const Parameters p, const int* __restrict__ shape_of_pair, const long long* __restrict__ shapes,
          const long long* __restrict__ strips, const int* __restrict__ lo, const int* __restrict__ hi, int first_strip,
          int top, int bottom, int* tickets, unsigned long long* handovers, long long handover_words,
          const Real* __restrict__ rows_above, Real* rows_below, long long row_values, Real* kept_columns,
          Real* kept_rows, const long long* __restrict__ kept_row_offsets, int spacing) {
    const int lane = threadIdx.x;
    const int ticket = __shfl_sync(WHOLE_WARP, lane == 0 ? atomicAdd(tickets, 1) : 0, 0);
    const int slot = ticket % pairs, number = first_strip + ticket / pairs;
    const long long* shape = shapes + (shape_of_pair ? shape_of_pair[slot] * SHAPE_FIELDS : 0);
    const int n = shape[N], m = shape[M], origin = shape[ORIGIN];
    if (number * WIDTH >= m) return;

    const long long* own = strips + (shape[STRIPS] + number) * STRIP_FIELDS;
    const int begin = max(origin + top, (int)own[FIRST_ROW]), end = min(origin + bottom, (int)own[END_ROW]);
    if (begin >= end) return;
    // Below the last row of the strip on the left, this one's left edge is outside the window.
    const int end_of_reads = number ? min(end, (int)own[END_ROW - STRIP_FIELDS]) : begin;
    // A lane loads the row above at `begin`, and stores its last row at `end`. Only masked steps have that code.
    const int whole_begin = rows_above ? max(begin + 1, (int)own[FIRST_WHOLE_ROW]) : (int)own[FIRST_WHOLE_ROW];
    const int whole_end = min(end - 1, (int)own[END_WHOLE_ROW]);

    const Pair pair(first_pair + slot, y_count);
    const Table table = {XSeries(x_values, x_starts[pair.a], n), YSeries(y_values, y_starts[pair.b], m),
                         lo + shape[SPANS], hi + shape[SPANS], (int)shape[BORDER]};
    const Handover handover = {handovers + slot * handover_words};
    __shared__ Edge edges[2][CHUNK_STEPS];  // those that the first lane takes in, and those that the last gives out

    Strip strip;
    strip.lags = lags_of(table.x, table.y);
    strip.lanes = WARP;
    strip.neighbours = 1;
    strip.leads = __shfl_up_sync(WHOLE_WARP, lane, 1) == lane;
    strip.column = number * WIDTH + lane * COLUMNS;
    strip.row = begin - lane * ROWS;
    strip.scratch = edges[lane != 0][0].rows;
    strip.corner = infinity();
#pragma unroll
    for (int r = 0; r < ROWS; r++) strip.left.rows[r] = strip.fetched.rows[r] = infinity();
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) strip.above[c] = infinity();
    strip.begin_reading(table, strip.row);

    int next_kept = (begin - origin) / spacing + 1;  // the next of the kept rows that this lane will reach
#pragma unroll 1
    for (int first = begin; first - LAST_LANE_LAG < end; first += CHUNK_ROWS) {
        const int incoming = first + lane * ROWS, outgoing = incoming - LAST_LANE_LAG;
        edges[0][lane] = wait_for(handover, incoming < end_of_reads, (incoming - origin) / ROWS, number);
        __syncwarp();
        strip.reads = {first, lane == 0 ? CHUNK_ROWS : 0};
        strip.writes = {first - LAST_LANE_LAG, lane == WARP - 1 ? CHUNK_ROWS : 0};
        if (lane == 0) strip.left = edges[0][0];
        strip.fetch(strip.row + ROWS);

        const bool whole = first - LAST_LANE_LAG >= whole_begin && first + CHUNK_ROWS <= whole_end;
        if (whole && __all_sync(WHOLE_WARP, strip.row + CHUNK_ROWS < origin + next_kept * spacing)) {
            strip.run<false>(CHUNK_STEPS / STEPS_PER_TURN, table, p);
        } else {
#pragma unroll 1
            for (int step = 0; step < CHUNK_STEPS; step++) {
                if (rows_above && strip.row == begin) {
                    const Real* row = rows_above + slot * row_values + strip.column;
                    strip.corner = row[0];
#pragma unroll
                    for (int c = 0; c < COLUMNS; c++) strip.above[c] = row[1 + c];
                }
                strip.step<true>(table, p);
                if (strip.row == origin + next_kept * spacing) {
                    if (strip.row <= end) store_row(strip, kept_rows + kept_row_offsets[next_kept]);
                    next_kept++;
                }
                const int home = m - 1 - strip.column;
                if (strip.row == end && end == n && home >= 0 && home < COLUMNS)
                    out[first_pair + slot] = rule::finish(element(strip.above, home), (Real)n, (Real)m, p);
                if (rows_below && strip.row == end && end == origin + bottom) {
                    store_row(strip, rows_below + slot * row_values + 1);
                    if (strip.column == 0) rows_below[slot * row_values] = strip.corner;
                }
            }
        }

        __syncwarp();
        if (begin <= outgoing && outgoing < end) {
            handover.write((outgoing - origin) / ROWS, edges[1][lane], number + 1);
            if (own[KEPT_AT] >= 0) *(Edge*)(kept_columns + own[KEPT_AT] + outgoing - own[FIRST_ROW]) = edges[1][lane];
        }
    }
}
