// Where each lane reads another series, a load touches 32 cache lines. Through a stage in shared memory, the warp
// instead reads a stretch of POINTS points for one lane after another, a line or two at a time.
template <int FEATURES, int POINTS> struct Stage {
    static constexpr int VALUES = FEATURES * POINTS;
    static constexpr int TEAM = VALUES <= 8 ? 8 : VALUES <= 16 ? 16 : 32;  // the lanes that read one stretch
    static_assert(VALUES <= WARP, "a lane reads one value of a stretch");

    struct alignas(16) Request {
        const Real* series;
        int first, last;
    } requests[WARP];
    Real stretches[WARP][TEAM + 1];  // the spare value spreads a column over the banks

    // The whole warp calls this together. Points that do not exist are replaced as in Series::clamped.
    __device__ __forceinline__ void load(const Series<FEATURES, false>& series, int first) {
        const int lane = threadIdx.x % WARP, member = lane % TEAM, value = min(member, VALUES - 1);
        requests[lane] = {series.first, first, series.length - 1};
        __syncwarp();
        Real found[TEAM];
#pragma unroll
        for (int k = 0; k < TEAM; k++) {
            const Request request = requests[lane - member + k];
            const unsigned point = min((unsigned)(request.first + value / FEATURES), (unsigned)request.last);
            found[k] = __ldg(request.series + (point * FEATURES + value % FEATURES));  // below 2^25 * 32
        }
#pragma unroll
        for (int k = 0; k < TEAM; k++) stretches[lane - member + k][member] = found[k];
        __syncwarp();
    }

    __device__ __forceinline__ HeldPoint<FEATURES> at(int point) const {
        HeldPoint<FEATURES> held;
#pragma unroll
        for (int k = 0; k < FEATURES; k++) held.features[k] = stretches[threadIdx.x % WARP][point * FEATURES + k];
        return held;
    }

    // The point `turn` after `first`, for a warp that asks for each turn from 0 on.
    __device__ __forceinline__ HeldPoint<FEATURES> next(const Series<FEATURES, false>& series, int first, int turn) {
        if (turn % POINTS == 0) load(series, first + turn);
        return at(turn % POINTS);
    }

    // This warp's stage. NUMBER tells apart two stages of the same type.
    template <int NUMBER> static __device__ __forceinline__ Stage& mine() {
        __shared__ Stage stages[THREADS / WARP];
        return stages[threadIdx.x / WARP];
    }
};
