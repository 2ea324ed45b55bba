// Lists the scores that are within their pair's cutoff. A block takes a row.
#include "scores.cuh"

// It runs twice. Without `out_rows`, it counts, and reserves each row's segment by adding to `total`. With them, it
// fills the segments. `column_cutoffs` may be null.
extern "C" __global__ void __launch_bounds__(THREADS)
survivors(SCORES, const void* row_cutoffs, const void* column_cutoffs, int cutoffs_are_double, int* total,
          int* out_rows, int* out_columns, int* out_segments, void* out_values) {
    __shared__ int taken;
    const Row row = OWN_ROW;
    const double cutoff = load(row_cutoffs, blockIdx.x, cutoffs_are_double);
    int* segment = out_segments + 2 * blockIdx.x;
    if (threadIdx.x == 0) taken = out_rows ? segment[0] : 0;
    __syncthreads();
    int own = 0;
#pragma unroll 4
    for (int position = row.first + threadIdx.x; position < row.stop; position += THREADS) {
        const double score = row[position];
        const int column = row.column(position);
        if (!(score <= cutoff || (column_cutoffs && score <= load(column_cutoffs, column, cutoffs_are_double)))) continue;
        own++;
        if (!out_rows) continue;
        const int at = atomicAdd(&taken, 1);
        out_rows[at] = blockIdx.x, out_columns[at] = column;
        copy(out_values, at, values, row.place(position), is_double);
    }
    if (out_rows) return;
    atomicAdd(&taken, own);
    __syncthreads();
    if (threadIdx.x == 0) segment[0] = atomicAdd(total, taken), segment[1] = segment[0] + taken;
}
