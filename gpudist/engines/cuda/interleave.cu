// Lays out each group of 32 series as (point, feature, series), so that a warp reading the same place in
// neighbouring series touches one cache line.
//
// Every series becomes `points` long, starting `before` points early; its end points fill what it lacks, and the last
// series fills the last group. A block transposes 32 values of one group, and `chunks` blocks cover a group.
constexpr int GROUP = 32;

extern "C" __global__ void __launch_bounds__(THREADS)
interleave(const REAL* __restrict__ values, const long long* __restrict__ starts, const int* __restrict__ lengths,
           REAL* __restrict__ packed, long long* __restrict__ packed_starts, long long count, int features, int before,
           int points, int chunks) {
    __shared__ REAL square[GROUP][GROUP + 1];  // the extra column spreads a column over the banks
    const int lane = threadIdx.x % GROUP, warp = threadIdx.x / GROUP;
    const long long first_series = (long long)(blockIdx.x / chunks) * GROUP;
    const long long first_value = (long long)(blockIdx.x % chunks) * GROUP, size = (long long)points * features;
    const int point = (int)((first_value + lane) / features) - before, feature = (int)((first_value + lane) % features);

    for (int k = warp; k < GROUP; k += THREADS / GROUP) {
        const long long series = first_series + k < count ? first_series + k : count - 1;
        square[k][lane] = values[(starts[series] + max(0, min(point, lengths[series] - 1))) * features + feature];
    }
    __syncthreads();
    for (int k = warp; k < GROUP && first_value + k < size; k += THREADS / GROUP)
        packed[first_series * size + (first_value + k) * GROUP + lane] = square[lane][k];

    if (first_value == 0 && warp == 0 && first_series + lane < count)
        packed_starts[first_series + lane] = first_series * size + (long long)before * features * GROUP + lane;
}
