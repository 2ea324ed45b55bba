// What the kernels of a pruned search share. `gpudist.engines.searching` explains the words.
//
// They take floats of either width and work in double, so that each is compiled once. Under -ftz=true, a float32
// subnormal then counts as 0. That keeps order, so it can only let a pair more survive.

__device__ __forceinline__ double load(const void* values, long long at, int is_double) {
    return is_double ? ((const double*)values)[at] : (double)((const float*)values)[at];
}

// Copies the bits, which no conversion may touch.
__device__ __forceinline__ void copy(void* to, long long to_at, const void* from, long long at, int is_double) {
    if (is_double) ((long long*)to)[to_at] = ((const long long*)from)[at];
    else ((int*)to)[to_at] = ((const int*)from)[at];
}

__device__ __forceinline__ void store_nan(void* values, long long at, int is_double) {
    if (is_double) ((long long*)values)[at] = 0x7ff8000000000000;
    else ((int*)values)[at] = 0x7fc00000;
}

// One row's scores, at the positions `first` to `stop` - 1. A whole tile has no `columns` and no `segments`.
struct Row {
    void* values;
    int is_double;
    long long offset, step;
    const int* columns;
    int first, stop;

    __device__ __forceinline__ long long place(int position) const { return offset + position * step; }
    __device__ __forceinline__ double operator[](int position) const { return load(values, place(position), is_double); }
    __device__ __forceinline__ int column(int position) const { return columns ? columns[position] : position; }
};

// The arguments that `searching.py` passes for a `Scores`, and the row of them that a block takes.
#define SCORES \
    void *values, long long row_step, long long step, int is_double, int width, const int *columns, const int *segments
#define OWN_ROW                                                                                     \
    Row{values, is_double, blockIdx.x * row_step, step, columns, segments ? segments[2 * blockIdx.x] : 0, \
        segments ? segments[2 * blockIdx.x + 1] : width}
