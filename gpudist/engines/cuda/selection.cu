// Merges a tile of distances into each query's sorted list of its k nearest candidates, for any k.
//
// A block takes one query at a time. It reads the query's row a round at a time, and puts aside the candidates that
// beat the k-th. When it has about k of those it sorts them and merges them in, which makes the k-th harder to beat.
#include "bits.cuh"

constexpr int ROUND = THREADS * READS;  // each thread has READS loads under way at once

struct Candidate {
    Real distance;
    long long index;

    __device__ __forceinline__ bool beats(const Candidate& other) const {
        const Bits own = rank_of(distance), others = rank_of(other.distance);
        return own < others || (own == others && index < other.index);
    }
};

struct List {
    Real* distances;
    long long* indices;

    __device__ __forceinline__ Candidate operator[](int at) const { return {distances[at], indices[at]}; }
    __device__ __forceinline__ void set(int at, const Candidate& candidate) const {
        distances[at] = candidate.distance, indices[at] = candidate.index;
    }

    // How many of its first `count`, which are sorted, pass a test that holds up to some place and not after it.
    template <class Test> __device__ __forceinline__ int count_while(int count, Test holds) const {
        int low = 0;
        for (int high = count; low < high;) {
            const int middle = low + (high - low) / 2;
            if (holds((*this)[middle])) low = middle + 1;
            else high = middle;
        }
        return low;
    }
};

// A bitonic sort in which every exchange puts the better candidate first, so that `count` need not be a power of two.
// The whole block calls it together.
__device__ __forceinline__ void sort(const List& list, int count) {
    for (int run = 1; run < count; run *= 2) {
        for (int gap = run; gap; gap /= 2) {
            for (int at = threadIdx.x; at < count; at += THREADS) {
                const int partner = at ^ (gap == run ? 2 * run - 1 : gap);
                if (at < partner && partner < count && list[partner].beats(list[at])) {
                    const Candidate first = list[at];
                    list.set(at, list[partner]), list.set(partner, first);
                }
            }
            __syncthreads();
        }
    }
}

// Merges `count` sorted newcomers into the k that are held, and drops those that fall off the end. Each candidate moves
// back by the number that the other list has ahead of it. The whole block calls it together.
__device__ __forceinline__ void merge(const List& held, int k, const List& newcomers, int count, int* places) {
    for (int at = threadIdx.x; at < count; at += THREADS) {
        const Candidate newcomer = newcomers[at];
        places[at] = at + held.count_while(k, [&](const Candidate& other) { return !newcomer.beats(other); });
    }
    __syncthreads();
    // From the end, so that nothing is overwritten before it is read.
    for (int end = k, first_moved = places[0]; end > first_moved; end -= THREADS) {
        const int at = end - 1 - (int)threadIdx.x;
        const Candidate moved = held[max(at, 0)];
        const int place = at + newcomers.count_while(count, [&](const Candidate& other) { return other.beats(moved); });
        __syncthreads();
        if (at >= first_moved && place < k) held.set(place, moved);
    }
    __syncthreads();
    for (int at = threadIdx.x; at < count; at += THREADS)
        if (places[at] < k) held.set(places[at], newcomers[at]);
    __syncthreads();
}

// Row r of the tile belongs to list r, whose k-th distance is kept in cutoffs[r], and column c to candidates[c]. A NaN
// is passed over. A block puts aside up to k + ROUND candidates. They go in shared memory if they fit in ROOM, and
// otherwise in the block's part of the three spare arrays, which are null when not needed.
extern "C" __global__ void __launch_bounds__(THREADS)
selection(const Real* __restrict__ tile, int rows, int columns, long long row_step, long long column_step,
          const long long* __restrict__ candidates, Real* cutoffs, Real* distances,
          long long* indices, int k, Real* spare_distances, long long* spare_indices, int* spare_places) {
    __shared__ Real shared_distances[ROOM];
    __shared__ long long shared_indices[ROOM];
    __shared__ int shared_places[ROOM], aside;
    List newcomers = {shared_distances, shared_indices};
    int* places = shared_places;
    if (spare_places) {
        const long long offset = (long long)blockIdx.x * (k + ROUND);
        newcomers = {spare_distances + offset, spare_indices + offset}, places = spare_places + offset;
    }
    if (threadIdx.x == 0) aside = 0;
    __syncthreads();

    for (long long row = blockIdx.x; row < rows; row += gridDim.x) {
        const List held = {distances + row * k, indices + row * k};
        Candidate last = held[k - 1];
        for (int first = 0; first < columns; first += ROUND) {
            Real found[READS];
#pragma unroll
            for (int r = 0; r < READS; r++)
                found[r] = tile[row * row_step + min(first + r * THREADS + (int)threadIdx.x, columns - 1) * column_step];
#pragma unroll
            for (int r = 0; r < READS; r++) {
                const int column = first + r * THREADS + threadIdx.x;
                if (column >= columns || found[r] != found[r] || rank_of(found[r]) > rank_of(last.distance)) continue;
                const Candidate candidate = {found[r], candidates[column]};
                if (candidate.beats(last)) newcomers.set(atomicAdd(&aside, 1), candidate);
            }
            __syncthreads();
            const int count = aside;
            __syncthreads();
            if (count >= k || (count && first + ROUND >= columns)) {
                if (threadIdx.x == 0) aside = 0;
                sort(newcomers, count);
                merge(held, k, newcomers, min(count, k), places);
                last = held[k - 1];
                if (threadIdx.x == 0) cutoffs[row] = last.distance;
            }
        }
    }
}
