// A band that fits in the registers of one warp, for pairs that all have the same two lengths.
//
// The lanes that share a pair each keep DIAGONALS or DIAGONALS - 1 of its diagonals, so that one variant serves a
// range of widths, and each runs one row behind its left neighbour. Unrolling DIAGONALS rows lets y slide through
// its registers without moves.
//
// Cells above and left of the table start infinite and stay so, and nothing depends on cells below or right of it.
// Only rows -1 and 0, which touch the origin, need to know where they are.

#include "stage.cuh"

// X_STAGED and Y_STAGED are the points that a stage holds, or 0 for a side that is read directly.
typedef Stage<X_FEATURES, X_STAGED> XStage;
typedef Stage<Y_FEATURES, Y_STAGED> YStage;

struct Lane {
    XSeries x;
    YSeries y;
    HeldPoint<Y_FEATURES> ring[DIAGONALS];  // the points of y; each row starts one place further round
    Real cells[DIAGONALS], lags[DIAGONALS], left;
    int row, diagonal;  // the next row, and the j - i of cells[0]
    int lanes;
    bool wide, leads, trails;  // it has all DIAGONALS; it is its pair's first lane; it is the last

    // Interleaved series are padded at both ends, so a constant `ahead` becomes part of the load instruction.
    __device__ __forceinline__ StoredPoint<YSeries::STRIDE> y_at(int column, int ahead) const {
        return Y_INTERLEAVED ? y.at(column).from(ahead * Y_FEATURES) : y.clamped(column + ahead);
    }

    // These two read a point for the row `turn` below `row`, and are called for each turn from 0 on.
    __device__ __forceinline__ void read_x(HeldPoint<X_FEATURES>& point, int turn) const {
#if X_STAGED
        point = XStage::mine<0>().next(x, row, turn);
#else
        point = SOLO ? x.at(row).from(turn * X_FEATURES) : x.clamped(row + turn);
#endif
    }
    __device__ __forceinline__ void read_y(HeldPoint<Y_FEATURES>& point, int ahead, int turn) const {
#if Y_STAGED
        point = YStage::mine<1>().next(y, row + diagonal + ahead, turn);
#else
        point = y_at(row + diagonal, ahead + turn);
#endif
    }

    template <bool NEAR_ORIGIN> __device__ __forceinline__ Real bordered(Real value, int i, int j) const {
        if (NEAR_ORIGIN && i == -1 && j == -1) return 0;
        return NEAR_ORIGIN && !LEADING_GAPS && (i < 0 || j < 0) ? infinity() : value;
    }

    // Computes the row `turn` below `row`, with the ring turned as many places.
    template <bool NEAR_ORIGIN> __device__ __forceinline__ void advance(int turn, const Parameters& p) {
        const int i = row + turn, j = i + diagonal;
        HeldPoint<X_FEATURES> point;
        if (NEAR_ORIGIN) {
            point = x.clamped(i);
            ring[DIAGONALS - 1] = y_at(row + diagonal, DIAGONALS - 1);
        } else {
            read_x(point, turn);
            read_y(ring[(turn + DIAGONALS - 1) % DIAGONALS], DIAGONALS - 1, turn);
        }

        Real value = SOLO ? infinity() : left, beyond = infinity();
#pragma unroll
        for (int c = 0; c < DIAGONALS; c++) {
            const Real up = c + 1 < DIAGONALS ? cells[(c + 1) % DIAGONALS] : beyond;
            value = rule::cell(point, ring[(turn + c) % DIAGONALS], cells[c], up, value, 0, p, lags[c]);
#if ENDS
            if (NEAR_ORIGIN && i == 0 && j + c == 0) value = rule::first(point, ring[c], 0, p);
#endif
            cells[c] = value = bordered<NEAR_ORIGIN>(value, i, j + c);
            if (!SOLO && c == 0) {
                // The right neighbour is a row behind, so its new first cell lies above this lane's last one.
                beyond = __shfl_down_sync(WHOLE_WARP, value, 1, lanes);
                if (trails) beyond = infinity();
                if (!wide) cells[DIAGONALS - 1] = beyond;
            }
        }
#if !SOLO
        left = __shfl_up_sync(WHOLE_WARP, wide ? value : cells[DIAGONALS - 2], 1, lanes);
        if (leads) left = infinity();
#endif
    }
};

// The band holds the `width` diagonals from j - i = lowest on. This launch's blocks begin at `first_block`.
extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
band(const Real* __restrict__ x_values, const long long* __restrict__ x_starts, const Real* __restrict__ y_values,
     const long long* __restrict__ y_starts, Real* __restrict__ out, long long first_block, long long pairs,
     long long y_count, const Parameters p, int lane_bits, int n, int m, int lowest, int width) {
    const int lanes = SOLO ? 1 : 1 << lane_bits, place = threadIdx.x & (lanes - 1);
    const long long number = ((first_block + blockIdx.x) * THREADS + threadIdx.x) >> lane_bits;
    // Lanes past the last pair repeat it, since every lane of a warp takes part in each shuffle.
    const Pair pair(number < pairs ? number : pairs - 1, y_count);

    const int wide_lanes = width - lanes * (DIAGONALS - 1);
    const int goal = m - n - lowest;  // the last cell's diagonal, counted from the band's first
    const int goal_lane =
        goal < wide_lanes * DIAGONALS ? goal / DIAGONALS : (goal - wide_lanes) / max(DIAGONALS - 1, 1);

    Lane lane = {XSeries(x_values, x_starts[pair.a], n), YSeries(y_values, y_starts[pair.b], m)};
    lane.row = -1 - place;
    lane.diagonal = lowest + place * (DIAGONALS - 1) + min(place, wide_lanes);
    lane.lanes = lanes;
    lane.wide = place < wide_lanes;
    lane.leads = place == 0;
    lane.trails = place == lanes - 1;
    lane.left = infinity();
#pragma unroll
    for (int c = 0; c < DIAGONALS; c++) {
        lane.cells[c] = infinity();
        lane.lags[c] = lags_of(lane.x, lane.y)[lane.diagonal + c];
        if (c + 1 < DIAGONALS) lane.read_y(lane.ring[c], 0, c);
    }

    int rows_left = n + 1 + goal_lane;
    const int rows_after_origin = max(rows_left - lanes - 1, 0);
#pragma unroll 1
    for (; rows_left > rows_after_origin; rows_left--, lane.row++) {
        lane.advance<true>(0, p);
#pragma unroll
        for (int c = 0; c + 1 < DIAGONALS; c++) lane.ring[c] = lane.ring[c + 1];
    }
    for (; rows_left > 0; rows_left -= DIAGONALS, lane.row += DIAGONALS) {
#pragma unroll
        for (int turn = 0; turn < DIAGONALS; turn++) {
            if (turn == rows_left) break;
            lane.advance<false>(turn, p);
        }
    }

    if (number < pairs && place == goal_lane)
        out[number] = rule::finish(element(lane.cells, m - n - lane.diagonal), (Real)n, (Real)m, p);
}
