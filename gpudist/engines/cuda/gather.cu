// Looks up where the two series of each listed pair lie. The output holds all those of x, then all those of y.
extern "C" __global__ void __launch_bounds__(THREADS)
gather(const int* __restrict__ rows, const int* __restrict__ columns, long long count, const long long* x_starts,
       const int* x_lengths, const long long* y_starts, const int* y_lengths, long long* starts, int* lengths) {
    const long long at = (long long)blockIdx.x * THREADS + threadIdx.x;
    if (at >= count) return;
    starts[at] = x_starts[rows[at]], starts[count + at] = y_starts[columns[at]];
    lengths[at] = x_lengths[rows[at]], lengths[count + at] = y_lengths[columns[at]];
}
