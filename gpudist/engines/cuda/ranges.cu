// The least and the greatest value in spans of series. A thread takes one feature of one group of spans in one series.
#include "bits.cuh"

struct Range {
    Real low, high;

    __device__ __forceinline__ void widen(Real least, Real greatest) {
        low = rank_of(least) < rank_of(low) ? least : low, high = rank_of(greatest) > rank_of(high) ? greatest : high;
    }
};

// Group g is the spans groups[g] to groups[g + 1] - 1, which all hold the last point of its first span. So a pass to
// the right from that point and one to the left give them all. With no `groups`, each span is a run, and its own group.
extern "C" __global__ void __launch_bounds__(THREADS)
ranges(const Real* __restrict__ values, const long long* __restrict__ starts, const int* __restrict__ lengths,
       long long size, int features, int width, const int* __restrict__ first, const int* __restrict__ last,
       const int* __restrict__ groups, int group_count, int run, int count, int with_points, Real* out,
       long long* out_starts, int* out_lengths) {
    const long long thread = (long long)blockIdx.x * THREADS + threadIdx.x, series = thread / width / group_count;
    if (series >= size) return;
    const int feature = thread % width, group = thread / width % group_count, end = lengths[series] - 1;
    const int own_count = groups ? count : max(1, (end + 1) / run);
    if (feature == 0 && group == 0) out_starts[series] = series * count, out_lengths[series] = own_count;
    if (group >= own_count) return;

    const auto value = [&](int point) { return values[(starts[series] + point) * features + feature]; };
    const auto first_of = [&](int i) { return groups ? min(first[i], end) : i * run; };
    const auto last_of = [&](int i) { return groups ? min(last[i], end) : i + 1 < own_count ? i * run + run - 1 : end; };
    const auto target = [&](int i) {
        return out + ((series * count + i) * (2 + with_points) + with_points) * width + feature;
    };
    const int begin = groups ? groups[group] : group, stop = groups ? groups[group + 1] : group + 1;
    const int shared = last_of(begin);

    Range range = {value(shared), value(shared)};
    for (int i = begin, point = shared; i < stop; i++) {
        while (point < last_of(i)) point++, range.widen(value(point), value(point));
        target(i)[0] = range.low, target(i)[width] = range.high;
        if (with_points) target(i)[-width] = value(i);
    }
    range = {value(shared), value(shared)};
    for (int i = stop - 1, point = shared; i >= begin; i--) {
        while (point > first_of(i)) point--, range.widen(value(point), value(point));
        Range both = range;
        both.widen(target(i)[0], target(i)[width]);
        target(i)[0] = both.low, target(i)[width] = both.high;
    }
}
