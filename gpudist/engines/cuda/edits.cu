// One-channel LCSS and EDR for every x against every y, with 32 cells to a word.
//
// Neighbouring cells differ by at most 1, so a row is kept as bits that say where it rises and falls. LCSS follows
// Hyyro, "Bit-parallel LCS-length computation revisited" (2004), and EDR follows Myers, doi:10.1145/316542.316550.
//
// A block takes one y, and each of its threads one x. For each strip of COLUMNS columns, the block sorts y's values
// and tabulates which columns hold the k smallest. The columns that match a point are the XOR of two such rows.
//
// A band only forbids the matches outside it: between two matches inside, no path is cheaper than one that stays
// inside. So a strip may visit any rows that include the band's, and count those that it skips as unmatched.

constexpr int BITS = 32, COLUMNS = BITS * WORDS;

struct alignas(WORDS < 4 ? 4 * WORDS : 16) ColumnSet {
    unsigned words[WORDS > 4 ? WORDS + 4 : WORDS];  // the spare words spread the sets over the banks
};

struct Matches {
    ColumnSet smallest[COLUMNS + 1];
    // The sorted values in breadth-first order from tree[1] on, since a plain binary search sends a whole warp to one
    // bank. The largest is left over, and goes in tree[0].
    Real tree[COLUMNS];
    unsigned short rank[COLUMNS], column_of[COLUMNS];

    // The whole block calls this together.
    __device__ __forceinline__ void tabulate(const YSeries& y, int first_column) {
        __syncthreads();
        for (int c = threadIdx.x; c < COLUMNS; c += THREADS) tree[c] = y.clamped(first_column + c)[0];
        __syncthreads();
        for (int c = threadIdx.x; c < COLUMNS; c += THREADS) {
            const Real value = tree[c];
            int before = 0;
            for (int k = 0; k < c; k++) before += operations::le(tree[k], value);
            for (int k = c + 1; k < COLUMNS; k++) before += !operations::le(value, tree[k]);
            rank[c] = before;
            column_of[before] = c;
        }
        __syncthreads();
        for (int c = threadIdx.x; c < COLUMNS; c += THREADS) {
            const int place = rank[c] + 1;
            tree[place == COLUMNS ? 0 : (COLUMNS + place) >> __ffs(place)] = y.clamped(first_column + c)[0];
        }
        for (int task = threadIdx.x; task < WORDS * WORDS; task += THREADS) fill(task % WORDS, task / WORDS * BITS);
        __syncthreads();
    }

    // Writes word w of the sets from `first` to `first + BITS`.
    __device__ __forceinline__ void fill(int w, int first) {
        unsigned word = 0;
        for (int bit = 0; bit < BITS; bit++) word |= (unsigned)(rank[w * BITS + bit] < first) << bit;
        if (first == 0) smallest[0].words[w] = 0;
        for (int k = first; k < first + BITS; k++) {
            if (column_of[k] / BITS == w) word |= 1u << column_of[k] % BITS;
            smallest[k + 1].words[w] = word;
        }
    }

    // The columns whose values pass a test that holds up to some value and for none above.
    template <class Test> __device__ __forceinline__ const ColumnSet& passing(Test passes) const {
        int node = 1;
#pragma unroll
        for (int level = 1; level < COLUMNS; level *= 2) node += node + passes(tree[node]);
        return smallest[node - COLUMNS + passes(tree[0])];
    }
};

// The bits of a word from `first` on, for any `first`.
__device__ __forceinline__ unsigned bits_from(int first) { return __funnelshift_lc(0, ~0u, max(first, 0)); }

// Where one column of the table rises and falls, in 32 rows. LCSS uses only `falls`, for the rows that add a match.
struct alignas(8) Edge {
    unsigned rises, falls;
};

// A row of one strip. For LCSS, `rises` marks the columns that add no match.
struct Row {
    unsigned rises[WORDS], falls[WORDS];

    // Moves down a row whose band spans the columns from `begin` up to `end`. The lowest bits of `edge` are the left
    // edge's for this row; they are shifted out, and the right edge's come in at the top.
    __device__ __forceinline__ void advance(const ColumnSet& too_low, const ColumnSet& not_too_high, int begin, int end,
                                            Edge& edge) {
        unsigned carry = edge.falls & 1, rose = edge.rises << 31, fell = edge.falls << 31;
#pragma unroll
        for (int w = 0; w < WORDS; w++) {
            unsigned match = too_low.words[w] ^ not_too_high.words[w];
            if (BANDED) match &= bits_from(begin - w * BITS) & ~bits_from(end - w * BITS);
            const unsigned long long sum = (unsigned long long)rises[w] + (rises[w] & match) + carry;
            carry = sum >> BITS;
            if (EDR) {
                const unsigned same = ((unsigned)sum ^ rises[w]) | match | falls[w];  // equals its diagonal cell
                const unsigned rise = falls[w] | ~(same | rises[w]), fall = rises[w] & same;  // against the cell above
                const unsigned left_rose = __funnelshift_l(rose, rise, 1), left_fell = __funnelshift_l(fell, fall, 1);
                rises[w] = left_fell | ~(same | left_rose);
                falls[w] = left_rose & same;
                rose = rise, fell = fall;
            } else {
                rises[w] = (unsigned)sum | (rises[w] & ~match);
            }
        }
        if (MULTIPASS && EDR) edge.rises = __funnelshift_r(edge.rises, rose >> 31, 1);
        if (MULTIPASS) edge.falls = __funnelshift_r(edge.falls, carry, 1);
    }

    // What the first `count` columns add to the rule's cell.
    __device__ __forceinline__ int gain(int count) const {
        int total = 0;
#pragma unroll
        for (int w = 0; w < WORDS; w++) {
            const unsigned real = ~bits_from(count - w * BITS);
            total += EDR ? __popc(rises[w] & real) - __popc(falls[w] & real) : -__popc(~rises[w] & real);
        }
        return total;
    }
};

// Blocks are numbered with y fastest, and this grid's begin at `first_block`. Each thread has `scratch_edges` edges of
// scratch, which no other touches. A launch takes the strips from `first_column` up to `end_column`, and leaves its
// total so far in the last of those edges.
extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
edits(const Real* __restrict__ x_values, const long long* __restrict__ x_starts, const int* __restrict__ x_lengths,
      const Real* __restrict__ y_values, const long long* __restrict__ y_starts, const int* __restrict__ y_lengths,
      Real* __restrict__ out, long long first_block, long long x_count, long long y_count, const Parameters p,
      Real epsilon, const Radius radius, Edge* scratch, int scratch_edges, int first_column, int end_column) {
    __shared__ Matches matches;
    const Pair block(first_block + blockIdx.x, y_count);
    const long long a = block.a * THREADS + threadIdx.x;
    const bool spare = a >= x_count;  // such a thread has no rows, but helps to tabulate
    const XSeries x(x_values, x_starts[spare ? 0 : a], spare ? 0 : x_lengths[a]);
    const YSeries y(y_values, y_starts[block.b], y_lengths[block.b]);
    const int n = x.length, m = y.length;
    const Diagonals band = radius.diagonals(n, m);
    Edge* const edges = scratch + (long long)blockIdx.x * scratch_edges * THREADS + threadIdx.x;

    // Strips start and end at whole edges, except at the table's last row.
    const auto end_row_of = [&](int column) {
        return BANDED ? min(n, (column + COLUMNS - band.lowest + BITS - 1) & -BITS) : n;
    };

    int cell = n, rows_visited = 0;
    if (MULTIPASS && first_column) {
        if (first_column >= m) return;  // the whole block, since it has one y
        cell = edges[(scratch_edges - 1) * THREADS].rises, rows_visited = end_row_of(first_column - COLUMNS);
    }
#pragma unroll 1
    for (int column = MULTIPASS ? first_column : 0; column < (MULTIPASS ? min(m, end_column) : 1); column += COLUMNS) {
        matches.tabulate(y, column);
        Row row;
#pragma unroll
        for (int w = 0; w < WORDS; w++) row.rises[w] = ~0u, row.falls[w] = 0;

        const int first_row = BANDED ? max(column - band.highest, 0) & -BITS : 0;
        const int end_row = end_row_of(column);
#pragma unroll 1
        for (int top = first_row; top < end_row; top += MULTIPASS ? BITS : n) {
            const int bottom = MULTIPASS ? min(end_row, top + BITS) : end_row;
            Edge edge = {~0u, 0};
            if (MULTIPASS && top < rows_visited) edge = edges[top / BITS * THREADS];
            Real next = x.at(top)[0];
#pragma unroll 1
            for (int i = top; i < bottom; i++) {
                const Real point = next;
                next = x.at(i + 1)[0];  // x is padded by a point
                // Together these are the rule's test |point - value| <= epsilon. Rounding keeps each monotone in value.
                const auto too_low = [&](Real value) { return !operations::le(operations::sub(point, value), epsilon); };
                const auto not_too_high = [&](Real value) { return operations::le(operations::sub(value, point), epsilon); };
                const int begin = i + band.lowest - column, end = i + band.highest + 1 - column;
                row.advance(matches.passing(too_low), matches.passing(not_too_high), begin, end, edge);
            }
            const int unused = top + BITS - bottom;
            if (MULTIPASS && column + COLUMNS < m)
                edges[top / BITS * THREADS] = {edge.rises >> unused, edge.falls >> unused};
        }
        rows_visited = end_row;
        cell += row.gain(m - column);
    }
    if (MULTIPASS && end_column < m) edges[(scratch_edges - 1) * THREADS].rises = cell;
    else if (!spare) out[a * y_count + block.b] = rule::finish((Real)cell, (Real)n, (Real)m, p);
}
