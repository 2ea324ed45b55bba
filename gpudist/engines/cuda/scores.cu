// z-normalises windows, by the steps that gpudist/engines/windows.py gives. A block takes a channel of one at a time.

// The mean of terms[0], terms[step] and so on, which it overwrites.
__device__ __forceinline__ double mean_of(double* terms, long long step, int length) {
    for (int remaining = length; remaining > 1;) {
        const int pairs = remaining / 2;
        remaining -= pairs;
        __syncthreads();
        for (int i = threadIdx.x; i < pairs; i += THREADS) terms[i * step] += terms[(remaining + i) * step];
    }
    __syncthreads();
    const double sum = terms[0];
    __syncthreads();
    return sum / length;
}

extern "C" __global__ void __launch_bounds__(THREADS)
scores(const double* __restrict__ values, long long channels, const long long* __restrict__ starts, long long count,
       int length, double* out) {
    __shared__ double extremes[THREADS];
    for (long long task = blockIdx.x; task < count * channels; task += gridDim.x) {
        const long long window = task / channels, channel = task % channels;
        const double* source = values + starts[window] * channels + channel;
        double* own = out + window * length * channels + channel;  // it holds the terms of the sums first
        const auto difference = [&](int i) { return source[i * channels] * 0.5 - source[0] * 0.5; };

        double largest = 0;
        for (int i = threadIdx.x; i < length; i += THREADS) largest = fmax(largest, fabs(difference(i)));
        for (int half = THREADS / 2; half; half /= 2) {
            extremes[threadIdx.x] = largest;
            __syncthreads();
            largest = fmax(largest, extremes[threadIdx.x ^ half]);
            __syncthreads();
        }
        const double unit = largest > 0 ? largest : 1.0;

        for (int i = threadIdx.x; i < length; i += THREADS) own[i * channels] = difference(i) / unit;
        const double centre = mean_of(own, channels, length);
        for (int i = threadIdx.x; i < length; i += THREADS) {
            const double centred = difference(i) / unit - centre;
            own[i * channels] = centred * centred;
        }
        const double variance = mean_of(own, channels, length), deviation = largest > 0 ? sqrt(variance) : 1.0;
        for (int i = threadIdx.x; i < length; i += THREADS) own[i * channels] = (difference(i) / unit - centre) / deviation;
    }
}
