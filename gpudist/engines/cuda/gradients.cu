// One wave of the blocks of a gradient's tables, on the way down or, with BACKWARD, on the way back.
// rules/gradient.py explains the formulas, and blocks.py among the CPU's kernels the blocks and their state.
//
// A thread block takes one block of a table. Thread t computes its rows t and t + THREADS, a cell in each step, and
// runs one step behind thread t - 1. Series and gradients are stored feature by feature, so a step reads whole lines.

constexpr int MOST_SIDE = 2 * THREADS;
// With few features, the gradients of a block's points are summed in shared memory.
constexpr int STAGED_FEATURES = BACKWARD && FOLDED * MOST_SIDE * REAL_BYTES <= 2048 ? FOLDED : 0;
// Left to itself, the compiler would spill a long fold's values to make room for more blocks.
constexpr int LEAST_RESIDENT_BLOCKS = BACKWARD && CHUNK ? 1 : 0;

struct alignas(2 * REAL_BYTES) Cell {
    Real value, remainder;
};

struct alignas(16) Record {
    Real total, of_diag, of_up, of_left;  // the last three are shares
};

struct alignas(8) Columns {
    int first, last;
};

// One side's points from a block's first on, or their gradients.
template <class Value> struct Points {
    Value* first;
    long long stride;
    __device__ __forceinline__ Value& operator()(int point, int feature) const { return first[feature * stride + point]; }
};

// A thread's cell in some step. Its second row begins `period` steps after its first.
struct Position {
    int i, j;
    bool exists;
    __device__ __forceinline__ Position(int step, int period, int height, int width) {
        const int along = step - (int)threadIdx.x, second = along >= period;
        i = threadIdx.x + second * THREADS, j = along - second * period;
        exists = i < height && (unsigned)j < (unsigned)width;
    }
};

// Calls one of the formulas that read only `total` and a value in the place of `diag`.
#define OF_VALUE(formula, value, total) rule::formula(NoPoint(), NoPoint(), value, 0, 0, total, p)
struct NoPoint {};

__device__ __forceinline__ Cell total_of(Points<const Real> x, Points<const Real> y, Position at, const Parameters& p) {
#if FOLDED
    const auto fold = [&](int first, int end) {
        Real sum = 0;
#pragma unroll 8
        for (int feature = first; feature < end; feature++) {
            const Real a[1] = {__ldg(&x(at.i, feature))}, b[1] = {__ldg(&y(at.j, feature))};
            sum = rule::fold(sum, a, b, p);
        }
        return sum;
    };
#endif
#if CHUNK
    Cell total = {0, 0};
    for (int first = 0; first < FOLDED; first += CHUNK) {
        const Real sum = first + CHUNK <= FOLDED ? fold(first, first + CHUNK) : fold(FOLDED / CHUNK * CHUNK, FOLDED);
        const auto carried = rule::carry(NoPoint(), NoPoint(), total.remainder, sum, 0, total.value, p);
        total = {carried.values[0], carried.values[1]};
    }
    return total;
#elif FOLDED
    return {fold(0, FOLDED), 0};
#else
    return {__ldg(&x(at.j, at.i)), 0};
#endif
}

template <class Value> __device__ __forceinline__ void copy(Value* to, const Value* from, int count) {
#pragma unroll 2
    for (int k = threadIdx.x; k < count; k += THREADS) to[k] = from[k];
}

__device__ __forceinline__ void copy_sums(Points<Real> to, Points<Real> from, int count) {
    for (int feature = 0; feature < STAGED_FEATURES; feature++) copy(&to(0, feature), &from(0, feature), count);
}

// Where the rule has no fold, x holds the matrices of costs, and x_sums receives their visits. Each thread block has
// room for 5 THREADS² records.
extern "C" __global__ void __launch_bounds__(THREADS, LEAST_RESIDENT_BLOCKS)
gradients(const Real* __restrict__ x_values, const long long* __restrict__ x_starts, long long x_points,
          const Real* __restrict__ y_values, const long long* __restrict__ y_starts, long long y_points,
          const Parameters p, int side, const int* __restrict__ places, const long long* __restrict__ tables,
          const int* __restrict__ lo, const int* __restrict__ hi, Cell* all_state, Cell* checkpoints,
          Real* all_by_diagonal, Real* all_by_line, Record* all_records, Real* distances, Real* x_sums, Real* y_sums,
          long long first_block, long long end_block) {
    __shared__ Cell state[2 * MOST_SIDE + 1];
    __shared__ Columns spans[MOST_SIDE];
    __shared__ Real staged[2 * STAGED_FEATURES * MOST_SIDE + 1];
    // The way back needs the state no longer, and takes its memory.
    Real *const by_diagonal = (Real*)state, *const by_column = by_diagonal + 2 * side, *const by_row = by_column + side;

    for (long long block = first_block + blockIdx.x; block < end_block; block += gridDim.x) {
        const int pair = places[3 * block], row = places[3 * block + 1], column = places[3 * block + 2];
        const long long *table = tables + 4LL * pair, origin = table[3], corner = origin + column - row;
        const int n = table[0], m = table[1], height = min(side, n - row), width = min(side, m - column);
        const int period = max(width, THREADS);
        const int steps = (height > THREADS ? period + height - THREADS : height) + width - 1;
        Real *const on_diagonals = all_by_diagonal + corner + 1 - side;
        Real *const in_columns = all_by_line + origin + column, *const in_rows = all_by_line + origin - row - side;

        bool is_reached = !BACKWARD;
#pragma unroll 2
        for (int k = threadIdx.x; BACKWARD && k < 2 * side - 1; k += THREADS)
            is_reached |= !operations::le(on_diagonals[k], 0) | !operations::le(k < side ? in_columns[k] : 0, 0) |
                          !operations::le(k < side ? in_rows[k] : 0, 0);
        if (!__syncthreads_or(is_reached)) continue;  // which also keeps shared memory until the last block is done

        Cell* const checkpoint = checkpoints + block * (2 * side + 1);
#pragma unroll 2
        for (int k = threadIdx.x; k <= 2 * side; k += THREADS) {
            if (BACKWARD) state[k] = checkpoint[k];
            else checkpoint[k] = state[k] = row + column == 0 && k == side ? Cell{0, 0} : all_state[corner - side + k];
        }
#pragma unroll 2
        for (int i = threadIdx.x; i < height; i += THREADS)
            spans[i] = {lo[table[2] + row + i] - column, hi[table[2] + row + i] - column};
        __syncthreads();

        const long long x_start = x_starts[pair] + (FOLDED ? row : (long long)row * m + column);
        const Points<const Real> x = {pinned(x_values + x_start), FOLDED ? x_points : m};
        const Points<const Real> y = {pinned(y_values + y_starts[pair] + column), y_points};
        Record* const records = all_records + (BACKWARD ? blockIdx.x * (5LL * THREADS * THREADS) + threadIdx.x : 0);

#pragma unroll 1
        for (int step = 0; step < steps; step++) {
            if (const Position at(step, period, height, width); at.exists) {
                const auto [total, total_remainder] = total_of(x, y, at, p);
                Cell* const own = state + (side + at.j - at.i);
                const Cell diag = own[0], up = own[1], left = own[-1];
                const Real remainders[4] = {diag.remainder, up.remainder, left.remainder, total_remainder};
                const Real lag = column - row + at.j - at.i;
                const Columns span = spans[at.i];
                const auto [value, remainder, of_diag, of_up, of_left] =
                    rule::step(remainders, NoPoint(), diag.value, up.value, left.value, total, p, lag).values;
                *own = {span.first <= at.j && at.j <= span.last ? value : infinity(), remainder};
                if (BACKWARD) records[step * THREADS] = {total, of_diag, of_up, of_left};
            }
            __syncthreads();
        }

#if !BACKWARD
        copy(all_state + corner + 1 - side, state + 1, 2 * side - 1);
        if (threadIdx.x == 0 && row + height == n && column + width == m) {
            const auto [last_cell, remainder] = state[side + width - height];
            distances[pair] = OF_VALUE(distance, last_cell, remainder);
            all_by_diagonal[origin + m - n] = OF_VALUE(seed, last_cell, 0);
        }
#else
        const Points<Real> x_stored = {x_sums + x_start, x.stride}, y_stored = {y_sums + y_starts[pair] + column, y.stride};
        const Points<Real> by_x = STAGED_FEATURES ? Points<Real>{staged, 2 * MOST_SIDE} : x_stored;
        const Points<Real> by_y = STAGED_FEATURES ? Points<Real>{staged + MOST_SIDE, 2 * MOST_SIDE} : y_stored;
        copy(by_diagonal, on_diagonals, 2 * side - 1), copy(by_column, in_columns, side), copy(by_row, in_rows, side);
        copy_sums(by_x, x_stored, height), copy_sums(by_y, y_stored, width);
        __syncthreads();

        Record next = records[(steps - 1) * THREADS];  // a step ahead, to hide the wait for memory
#pragma unroll 1
        for (int step = steps - 1; step >= 0; step--) {
            const Record record = next;
            next = records[max(step - 1, 0) * THREADS];
            if (const Position at(step, period, height, width); at.exists) {
                Real &diag = by_diagonal[side - 1 + at.j - at.i], &up = by_column[at.j], &left = by_row[side - 1 - at.i];
                const Real visits = rule::visits(NoPoint(), NoPoint(), diag, up, left, 0, p);
                diag = operations::mul(visits, record.of_diag);
                up = operations::mul(visits, record.of_up);
                left = operations::mul(visits, record.of_left);
                const Real weight = OF_VALUE(weight, visits, record.total);
                if (!FOLDED) by_x(at.j, at.i) = weight;
                else if (!operations::le(visits, 0)) {
#pragma unroll 4
                    for (int feature = 0; feature < FOLDED; feature++) {
                        const Real a[1] = {__ldg(&x(at.i, feature))}, b[1] = {__ldg(&y(at.j, feature))};
                        const Real of_x = by_x(at.i, feature), of_y = by_y(at.j, feature);
                        by_x(at.i, feature) = rule::pull(a, b, weight, 0, 0, of_x, p);
                        by_y(at.j, feature) = rule::pull(a, b, weight, 0, 0, of_y, p);
                    }
                }
            }
            __syncthreads();
        }
        copy(on_diagonals, by_diagonal, 2 * side - 1), copy(in_columns, by_column, side), copy(in_rows, by_row, side);
        copy_sums(x_stored, by_x, height), copy_sums(y_stored, by_y, width);
#endif
    }
}
