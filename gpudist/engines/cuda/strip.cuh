// One step of a wavefront, for wavefront.cu, which explains it, and for long_pair.cu.

#if FOLDED
typedef StoredPoint<XSeries::STRIDE> XPoint;
typedef StoredPoint<YSeries::STRIDE> YPoint;
#else
typedef HeldPoint<X_FEATURES> XPoint;
typedef HeldPoint<Y_FEATURES> YPoint;
#endif

#include "stage.cuh"

// If STAGED is not 0, every series has at most STAGED points. Each lane then has a pair of its own, and one pass.
typedef Stage<X_FEATURES, STAGED> PairStage;

// With two steps in each turn of the loop, the prefetched and the current points swap roles without being copied.
constexpr int STEPS_PER_TURN = PREFETCH ? 2 : 1;
// With leading gaps the top border is a row like any other. Otherwise it is infinite and needs no work.
constexpr int TOP_ROW = LEADING_GAPS ? -1 : 0;
constexpr bool OPEN_END = END_X || END_Y;

// One step's values in one column, aligned so that one instruction moves them. Those of a rule's further layers follow.
constexpr int DEPTH = 1 + LAYERS;
struct alignas(ROWS * REAL_BYTES < 16 ? ROWS * REAL_BYTES : 16) Edge {
    Real rows[ROWS * DEPTH];
};

#if LAYERS
// The further layers of a cell's three neighbours, as it moves along a row.
struct Layers {
    Real diag[LAYERS], up[LAYERS], left[LAYERS];
};
#endif

// Consecutive rows, of which the first begins a step.
struct Span {
    int first, count;
    __device__ __forceinline__ bool holds(int row) const { return (unsigned)(row - first) < (unsigned)count; }
};

// What one lane holds during one pass. A Table has the series x, and each row's first_column and last_column.
template <class Table> struct StripOf {
    XPoint x[ROWS];
    YPoint y[COLUMNS];
    Real above[COLUMNS], corner;  // the row before this step, and the cell to its left
#if LAYERS
    Real layers_above[COLUMNS][LAYERS], layers_corner[LAYERS];
#endif
    Edge left;
    Lags lags;
    Real step_lags[COLUMNS + ROWS - 1];  // from the diagonal of a step's last row and first column on
    int row, column;  // of this step's first cell
    int lanes;
    bool leads;  // has no neighbour on its left
    // Each pass writes from the start of the pair's scratch, and so never ahead of what it has read.
    Real* scratch;
    unsigned neighbours;  // the pairs whose scratch alternates step by step, so that a warp's is in few cache lines
    Span reads, writes;
    Edge fetched;  // infinite until the previous pass's first row, and stale after its last
    Real best_end;  // with an open end, the least score so far

    __device__ __forceinline__ Edge& stored(int rows_down) const {
        return *(Edge*)(scratch + rows_down * neighbours * DEPTH);
    }

    __device__ __forceinline__ void fetch(int step_row) {
        if (MULTIPASS && reads.holds(step_row)) fetched = stored(step_row - reads.first);
    }

    __device__ __forceinline__ void read_x(XPoint (&points)[ROWS], const Table& table, int step_row) const {
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
#if STAGED
            points[r] = PairStage::mine<0>().at((step_row + r) & (STAGED - 1));
#else
            points[r] = table.x.clamped(step_row + r);
#endif
        }
    }

    __device__ __forceinline__ void begin_reading(const Table& table, int step_row) {
#if STAGED
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) y[c] = PairStage::mine<0>().next(table.y, 0, c);
        PairStage::mine<0>().load(table.x, 0);
#else
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) y[c] = table.y.clamped(column + c);
#endif
        if (PREFETCH) read_x(x, table, step_row);
#pragma unroll
        for (int k = 0; k < COLUMNS - 1; k++) step_lags[k] = lags[column - step_row + 1 + k];  // of the step before
    }

    // Bit c is set if column + c lies in the window in row i.
    __device__ __forceinline__ unsigned inside(const Table& table, int i) const {
        const int begin = min(max(table.first_column(i) - column, 0), 32);
        const int end = min(max(table.last_column(i) - column + 1, 0), 32);
        return (unsigned)((1ull << end) - (1ull << begin));
    }

#if ENDS
    // Whether a path may start in row i and this lane's column c. Only masked steps look beyond column 0.
    template <bool MASKED> __device__ __forceinline__ bool may_start(int i, int c) const {
        if (MASKED && BEGIN_Y && i == 0) return column + c <= BEGIN_Y;
        return c == 0 && column == 0 && (unsigned)i <= BEGIN_X;
    }

    __device__ __forceinline__ void offer_end(Real cell, int i, int j, const Parameters& p) {
        best_end = operations::min2(best_end, rule::score(cell, (Real)(i + 1), (Real)(j + 1), p));
    }

    // Offers the cell of row i in the last column, if this lane has it and a path may end there.
    __device__ __forceinline__ void offer_last_column(const Table& table, int i, const Parameters& p) {
        const int n = table.x.length, last = table.y.length - 1;
        if (i >= max(0, n - 1 - END_X) && (unsigned)(last - column) < COLUMNS)
            offer_end(element(above, last - column), i, last, p);
    }
#endif

    template <bool MASKED> __device__ __forceinline__ void step(const Table& table, const Parameters& p) {
        constexpr bool CUTS = MASKED && BANDED;  // masked steps also serve open ends
        XPoint next_x[ROWS];
        if (PREFETCH) read_x(next_x, table, row + ROWS);
        else read_x(x, table, row);
        Totals totals[ROWS][COLUMNS];
#if FOLDED
        fold_channels(totals, x, y, p);
#endif

#pragma unroll
        for (int k = COLUMNS + ROWS - 2; k >= 0; k--)
            step_lags[k] = k < ROWS ? lags[column - row - (ROWS - 1) + k] : step_lags[k < ROWS ? 0 : k - ROWS];

        Edge right = left;
        // With an open end, a lane that has passed the last row keeps it.
        const bool has_ended = OPEN_END && row >= table.x.length;
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            if (has_ended) break;
            const int i = row + r;
            Real value = left.rows[r], diag = corner;
            if (LEADING_GAPS && column == 0) value = rule::left_border(x[r], corner, p);
            if (CUTS && column - 1 < table.first_column(i)) value = infinity();
            if (!ENDS && column == 0 && row == TOP_ROW - r) (LEADING_GAPS ? value : diag) = 0;  // D(-1, -1)
            corner = value;
#if LAYERS
            Layers layers;
#pragma unroll
            for (int k = 0; k < LAYERS; k++) {
                const bool is_outside = CUTS && column - 1 < table.first_column(i);
                layers.diag[k] = layers_corner[k];
                layers.left[k] = layers_corner[k] = is_outside ? infinity() : left.rows[(k + 1) * ROWS + r];
            }
#endif
            const unsigned mask = CUTS ? inside(table, i) : 0;
#pragma unroll
            for (int c = 0; c < COLUMNS; c++) {
#if LAYERS
#pragma unroll
                for (int k = 0; k < LAYERS; k++) layers.up[k] = layers_above[c][k];
                value = rule::layered_cell(x[r], y[c], diag, above[c], value, FOLDED ? totals[r][c] : 0, p, layers);
#pragma unroll
                for (int k = 0; k < LAYERS; k++) {
                    if (CUTS && !(mask >> c % 32 & 1)) layers.left[k] = infinity();
                    layers.diag[k] = layers.up[k];
                    right.rows[(k + 1) * ROWS + r] = layers_above[c][k] = layers.left[k];
                }
#else
                const Real lag = step_lags[c - r + ROWS - 1];
                value = rule::cell(x[r], y[c], diag, above[c], value, FOLDED ? totals[r][c] : 0, p, lag);
#endif
#if ENDS
                if (may_start<MASKED>(i, c))
                    value = operations::min2(rule::first(x[r], y[c], FOLDED ? totals[r][c] : 0, p), value);
#endif
                if (CUTS && !(mask >> c % 32 & 1)) value = infinity();
                diag = above[c];
                above[c] = value;
            }
            right.rows[r] = value;
#if END_X
            if (MASKED) offer_last_column(table, i, p);
#endif
        }

        if (MULTIPASS && writes.holds(row)) stored(row - writes.first) = right;
#pragma unroll
        for (int r = 0; r < ROWS * DEPTH; r++) {
            left.rows[r] = __shfl_up_sync(WHOLE_WARP, right.rows[r], 1, lanes);
            if ((MULTIPASS || !LEADING_GAPS) && leads) left.rows[r] = MULTIPASS ? fetched.rows[r] : infinity();
            if (PREFETCH && r < ROWS) x[r % ROWS] = next_x[r % ROWS];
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
