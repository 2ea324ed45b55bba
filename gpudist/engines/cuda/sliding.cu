// LB_PAA of every normalised window of a series. A thread takes a window, so a warp reads consecutive points.

struct Segment {
    double offset, width, low, high;  // the last two are the means of the query's envelope there
};

// A window's variance is a difference of two sums. It is trusted while it keeps `least_share` of the greater.
extern "C" __global__ void __launch_bounds__(THREADS)
sliding(const double* __restrict__ points, long long count, int length, const double* __restrict__ table, int segments,
        double least_share, double least_squares, double* __restrict__ totals) {
    const long long start = (long long)blockIdx.x * THREADS + threadIdx.x;
    if (start >= count) return;
    const double* window = points + start;
    const double first = window[0];
    double sum = 0, squares = 0;
    bool is_flat = true;
    for (int i = 1; i < length; ++i) {
        const double centred = window[i] - first;
        sum += centred, squares = fma(centred, centred, squares), is_flat &= centred == 0;
    }
    const double mean = sum / length, spread = squares - sum * mean;
    if (!(is_flat || (spread > squares * least_share && squares > least_squares))) return;

    const double scale = is_flat ? 0.0 : sqrt(length / spread);
    double bound = 0;
    for (int k = 0; k < segments; ++k) {
        const Segment segment = ((const Segment*)table)[k];
        double part = 0;
        for (int i = (int)segment.offset, stop = i + (int)segment.width; i < stop; ++i) part += window[i] - first;
        const double score = (part / segment.width - mean) * scale;
        const double excess = score - fmin(fmax(score, segment.low), segment.high);
        bound += segment.width * excess * excess;
    }
    totals[start] += bound;
}
