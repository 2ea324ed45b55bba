// Picks the `count` lowest scores of each row, one at a time. A block takes a row.
#include "scores.cuh"

constexpr unsigned long long NO_KEY = ~0ull;

// The least of a thread's share of the row, as a key that orders like the score's leading bits, then the position.
__device__ __forceinline__ unsigned long long least_key(const Row& row, double cutoff) {
    unsigned long long least = NO_KEY;
#pragma unroll 4
    for (int position = row.first + threadIdx.x; position < row.stop; position += THREADS) {
        const double score = row[position];
        const unsigned bits = __double2hiint(score), rank = bits >> 31 ? ~bits : bits | 1u << 31;
        if (score <= cutoff) least = min(least, (unsigned long long)rank << 32 | (unsigned)position);
    }
    return least;
}

// Row r has the positions from r * count on in the output. Where it has too few leaders, the rest is padding.
extern "C" __global__ void __launch_bounds__(THREADS)
leaders(SCORES, const void* cutoffs, int cutoffs_are_double, int count, int* out_rows, int* out_columns,
        int* out_segments) {
    __shared__ unsigned long long least;
    const Row row = OWN_ROW;
    const double cutoff = load(cutoffs, blockIdx.x, cutoffs_are_double);
    const int first = blockIdx.x * count;
    unsigned long long own = least_key(row, cutoff);
    int found = 0;
    for (; found < count; found++) {
        if (threadIdx.x == 0) least = NO_KEY;
        __syncthreads();
        if (own != NO_KEY) atomicMin(&least, own);
        __syncthreads();
        const unsigned long long winner = least;
        __syncthreads();
        if (winner == NO_KEY) break;
        if (winner == own) {
            const int position = (int)(unsigned)own;
            out_columns[first + found] = row.column(position);
            store_nan(values, row.place(position), is_double);
            own = least_key(row, cutoff);
        }
    }
    for (int at = threadIdx.x; at < count; at += THREADS) {
        out_rows[first + at] = blockIdx.x;
        if (at >= found) out_columns[first + at] = 0;
    }
    if (threadIdx.x == 0) out_segments[2 * blockIdx.x] = first, out_segments[2 * blockIdx.x + 1] = first + found;
}
