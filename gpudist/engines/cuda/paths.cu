// The paths of many short pairs. A thread fills one pair's table row by row, keeps two bits for each cell, and walks
// back. `RuleCode.move` in the CPU engine gives the tie rule, and its `paths.Pair` explains `lo`, `hi` and `border`.

enum { DIAG, UP, LEFT, UP_OR_LEFT };
constexpr int MOVES_PER_WORD = 16, GAP = -1;

// A thread's scratch. The threads' values alternate, so that a warp reads and writes whole lines.
template <class Value> struct Interleaved {
    Value* first;
    long long threads;
    __device__ __forceinline__ Value& operator[](long long position) const { return first[position * threads]; }
};

// Pair k has the spans of table shapes[k], which start at span_starts[shapes[k]]. Its path ends where its `capacity`
// cells do. Each thread has a row of cells and `row_words` words of moves for each row. A launch fills the rows from
// `first_row` up to `end_row`, and the one that fills a table's last row walks back.
extern "C" __global__ void __launch_bounds__(THREADS)
paths(const Real* __restrict__ x_values, const long long* __restrict__ x_starts, const int* __restrict__ x_lengths,
      const Real* __restrict__ y_values, const long long* __restrict__ y_starts, const int* __restrict__ y_lengths,
      int pairs, const Parameters p, const long long* __restrict__ shapes, const long long* __restrict__ span_starts,
      const int* __restrict__ all_lo, const int* __restrict__ all_hi, const int* __restrict__ borders, Real* rows,
      unsigned* all_moves, int row_words, int capacity, int first_row, int end_row, Real* distances, int* cells,
      long long* steps) {
    const int k = blockIdx.x * THREADS + threadIdx.x;
    if (k >= pairs || first_row >= x_lengths[k]) return;
    const int n = x_lengths[k], m = y_lengths[k], border = borders[shapes[k]];
    const XSeries x(x_values, x_starts[k], n);
    const YSeries y(y_values, y_starts[k], m);
    const int *lo = all_lo + span_starts[shapes[k]], *hi = all_hi + span_starts[shapes[k]];
    const Interleaved<Real> row = {rows + k, pairs};  // row[j + 1] is the latest cell of column j
    const Interleaved<unsigned> moves = {all_moves + k, pairs};

    Real left = 0;
    if (first_row == 0) {
        row[0] = 0;
        for (int j = 0; j < m; j++)
            row[j + 1] = left = j < border ? rule::top_border(x.at(0), y.at(j), 0, 0, left, 0, p) : infinity();
    }
    for (int i = first_row; i < min(n, end_row); i++) {
        const int first = max(lo[i], 0), last = hi[i];
        Real diag = row[first];
        row[first] = left = lo[i] < 0 ? rule::left_border(x.at(i), diag, p) : infinity();
        unsigned word = 0;
        for (int j = first; j <= last; j++) {
            const decltype(x.at(i)) a[1] = {x.at(i)};
            const decltype(y.at(j)) b[1] = {y.at(j)};
            Totals totals[1][1];
            fold_channels(totals, a, b, p);
            const Totals total = totals[0][0];
            const Real up = row[j + 1], lag = lags_of(x, y)[j - i];
            const Real by_diag = rule::offer_of_diag(a[0], b[0], diag, up, left, total, p, lag);
            const Real by_up = rule::offer_of_up(a[0], b[0], diag, up, left, total, p, lag);
            const Real by_left = rule::offer_of_left(a[0], b[0], diag, up, left, total, p, lag);
            left = rule::cell(a[0], b[0], diag, up, left, total, p, lag);
#if ENDS
            if (i == 0 && j == 0) left = rule::first(a[0], b[0], total, p);
#endif
            row[j + 1] = left;
            diag = up;
            const unsigned move = UP * (!operations::le(by_diag, by_up) & operations::le(by_up, by_left)) |
                                  LEFT * (!operations::le(by_diag, by_left) & operations::le(by_left, by_up));
            const unsigned place = j - first;
            word |= move << place % MOVES_PER_WORD * 2;
            if (place % MOVES_PER_WORD == MOVES_PER_WORD - 1 || j == last)
                moves[(long long)i * row_words + place / MOVES_PER_WORD] = word, word = 0;
        }
    }
    if (end_row < n) return;
    distances[k] = rule::finish(row[m], (Real)n, (Real)m, p);

    int* path_end = cells + 2LL * capacity * (k + 1);
    int count = 0;
    for (int i = n - 1, j = m - 1; i >= 0 || j >= 0;) {
        int move = i < 0 ? LEFT : UP;
        if (i >= 0 && j >= 0) {
            // Only a table that has overflowed leads out of its window.
            const unsigned place = min(max(j - max(lo[i], 0), 0), row_words * MOVES_PER_WORD - 1);
            move = moves[(long long)i * row_words + place / MOVES_PER_WORD] >> place % MOVES_PER_WORD * 2 & 3;
            if (move == UP_OR_LEFT) move = (FIXED_TIES ? TIE_GOES_LEFT : i <= j) ? LEFT : UP;
        }
        count++;
        path_end[-2 * count] = LEADING_GAPS && move == LEFT ? GAP : i;
        path_end[1 - 2 * count] = LEADING_GAPS && move == UP ? GAP : j;
        i -= move != LEFT, j -= move != UP;
    }
    steps[k] = count;
}
