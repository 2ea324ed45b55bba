// Writes NaN to a range of columns in each row of a tile, then any listed scores to their columns. A block takes a row.
#include "scores.cuh"

// Without `ranges`, the range is the whole row. Without `segments`, there is no list.
extern "C" __global__ void __launch_bounds__(THREADS)
spread(SCORES, void* tile, long long tile_row_step, long long tile_step, const int* ranges) {
    const long long offset = blockIdx.x * tile_row_step;
    const int first = ranges ? ranges[2 * blockIdx.x] : 0, stop = ranges ? ranges[2 * blockIdx.x + 1] : width;
    for (int column = first + threadIdx.x; column < stop; column += THREADS)
        store_nan(tile, offset + column * tile_step, is_double);
    if (!segments) return;
    __syncthreads();
    const Row row = OWN_ROW;
    for (int position = row.first + threadIdx.x; position < row.stop; position += THREADS)
        copy(tile, offset + row.column(position) * tile_step, values, row.place(position), is_double);
}
