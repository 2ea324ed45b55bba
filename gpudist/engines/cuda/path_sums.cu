// What `sums_along` in engines/sums.py gives, for paths as paths.cu leaves them. A thread takes a step of a path.
#include "bits.cuh"

__device__ __forceinline__ double widened(double value) { return value; }

// A conversion would flush subnormals.
__device__ __forceinline__ double widened(float value) {
    const int bits = bits_of(value);
    return bits & 0x7f800000 ? (double)value : (bits & 0x7fffff) * (bits < 0 ? -0x1p-149 : 0x1p-149);
}

// `units` has the unit of each starting place, then their inverses. `weights` may be null. The digits are whole numbers,
// so they are added as integers.
extern "C" __global__ void __launch_bounds__(THREADS)
path_sums(const int* __restrict__ cells, const long long* __restrict__ steps, const Real* __restrict__ distances,
          long long pairs, int capacity, const Real* __restrict__ x_values, const long long* __restrict__ x_starts,
          const long long* __restrict__ y_starts, const double* __restrict__ weights, const double* __restrict__ units,
          int channels, int bits, int digits, int places, long long groups, unsigned long long* sums,
          unsigned long long* counts, Real* out_distances) {
    const long long at = (long long)blockIdx.x * THREADS + threadIdx.x, pair = at / capacity;
    if (pair >= pairs || capacity - at % capacity > steps[pair]) return;
    if (at % capacity == capacity - 1) out_distances[pair] = distances[pair];
    const Real* point = x_values + (x_starts[pair] + cells[2 * at]) * channels;
    const long long group = y_starts[pair] + cells[2 * at + 1];
    atomicAdd(counts + group, 1ull);
    for (int channel = 0; channel < channels + (weights != nullptr); channel++) {
        double rest = channel < channels ? widened(point[channel]) : 1;
        if (weights) rest *= weights[pair];
        int place = 0;
        while (place < places - 1 && fabs(rest) < units[place]) place++;
        rest *= units[places + place];
        for (int later = 0; later < digits; later++) {
            const double digit = rint(rest);
            const long long bin = (((long long)channel * digits + later) * places + place) * groups + group;
            atomicAdd(sums + bin, (unsigned long long)(long long)digit);
            rest = (rest - digit) * (double)(1ll << bits);
        }
    }
}
