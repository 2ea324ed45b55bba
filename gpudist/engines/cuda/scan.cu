// Tables whose paths may start in any column: `Engine.scan`. A warp takes one pair, a stripe of rows at a time. Each
// lane holds ROWS rows of the stripe, one column behind the lane above.

// A cell, and the column in which its best path starts. Without FINDS_STARTS, the compiler drops the starts.
struct Cell {
    Real value;
    int start;
};

template <class X, class Y>
__device__ __forceinline__ Cell next_cell(const X& x, const Y& y, Cell diag, Cell up, Cell left, Totals totals, int j,
                                          const Parameters& p) {
    const Real value = rule::cell(x, y, diag.value, up.value, left.value, totals, p);
    if (!FINDS_STARTS) return {value, 0};
    const Real by_diag = rule::offer_of_diag(x, y, diag.value, up.value, left.value, totals, p);
    const Real by_up = rule::offer_of_up(x, y, diag.value, up.value, left.value, totals, p);
    const Real by_left = rule::offer_of_left(x, y, diag.value, up.value, left.value, totals, p);
    const Real best = operations::min3(by_diag, by_up, by_left);
    const int start = max(operations::le(by_diag, best) ? diag.start : 0, operations::le(by_up, best) ? up.start : 0);
    return {value, min(j, max(start, operations::le(by_left, best) ? left.start : 0))};
}

#if X_FEATURES <= 4
typedef HeldPoint<X_FEATURES> QueryPoint;
#else
typedef StoredPoint<1> QueryPoint;
#endif

// A launch takes the stripes from `first_row` up to `end_row`. Between two stripes, pair k's row is in `row_values`
// and `row_starts` from k * width on. Its columns are in `entering` and `leaving` from k * height on.
extern "C" __global__ void __launch_bounds__(THREADS)
scan(const Real* __restrict__ x_values, const long long* __restrict__ x_starts, const int* __restrict__ x_lengths,
     const Real* __restrict__ y_values, const long long* __restrict__ y_starts, const int* __restrict__ y_lengths,
     const Parameters p, int pairs, int height, int width, int first_row, int end_row, Real* row_values,
     int* row_starts, const Real* __restrict__ entering, Real* least, int* ends, int* starts, Real* leaving) {
    const long long k = blockIdx.x * (long long)(THREADS / WARP) + threadIdx.x / WARP;
    if (k >= pairs) return;
    const int lane = threadIdx.x % WARP, n = x_lengths[k], m = y_lengths[k];
    const XSeries x(x_values, x_starts[k], n);
    const YSeries y(y_values, y_starts[k], m);
    entering += k * height, leaving += k * height, row_values += k * width, row_starts += FINDS_STARTS * k * width;

    for (int top = first_row; top < min(n, end_row); top += WARP * ROWS) {
        const int first = top + lane * ROWS, lanes = min(WARP, (n - top + ROWS - 1) / ROWS);
        const bool is_last = n - top <= WARP * ROWS;
        QueryPoint points[ROWS];
        Cell cells[ROWS], corner = {first == 0 ? 0 : entering[min(first, n) - 1], 0}, best = {infinity(), 0};
        int end = 0;
#pragma unroll
        for (int r = 0; r < ROWS; r++) points[r] = x.clamped(first + r), cells[r] = {entering[min(first + r, n - 1)], 0};

        for (int j = -lane; j < m + lanes - 1 - lane; j++) {
            Cell up = {__shfl_up_sync(WHOLE_WARP, cells[ROWS - 1].value, 1), 0};
            if (FINDS_STARTS) up.start = __shfl_up_sync(WHOLE_WARP, cells[ROWS - 1].start, 1);
            if ((unsigned)j >= (unsigned)m) continue;
            if (lane == 0) up = top == 0 ? Cell{0, j + 1} : Cell{row_values[j], FINDS_STARTS ? row_starts[j] : 0};
            const decltype(y.at(j)) point[1] = {y.at(j)};
            Totals totals[ROWS][1];
#if FOLDED
            fold_channels(totals, points, point, p);
#endif
            Cell diag = corner;
            corner = up;
#pragma unroll
            for (int r = 0; r < ROWS; r++) {
                const Cell left = cells[r];
                up = cells[r] = next_cell(points[r], point[0], diag, up, left, totals[r][0], j, p);
                diag = left;
            }
            if (is_last) {
                Cell last = cells[0];
#pragma unroll
                for (int r = 1; r < ROWS; r++) last = first + r < n ? cells[r] : last;
                if (!operations::le(best.value, last.value)) best = last, end = j;
            } else if (lane == WARP - 1) {
                row_values[j] = up.value;
                if (FINDS_STARTS) row_starts[j] = up.start;
            }
        }
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            if (first + r < n) leaving[first + r] = cells[r].value;
        if (is_last && lane == lanes - 1) least[k] = best.value, ends[k] = end, starts[k] = FINDS_STARTS ? best.start : 0;
        __syncwarp();  // the next stripe's first lane reads what this one's last lane wrote
    }
}
