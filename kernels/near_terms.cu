// Leave-one-out, near pairs: each column's sum of (s / (D + sqrt(D^2 - s)))^2, where s is a pair's squared difference
// in that column. It works in float64, from the rows as given.
//
// A block takes one pair at a time and adds to its own row of `parts`. A thread owns the same columns throughout.

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / 32;

extern "C" __global__ void __launch_bounds__(THREADS) near_terms(
    const double* __restrict__ left,      // (left rows, width)
    const double* __restrict__ right,     // (right_count, width)
    const long long* __restrict__ pairs,  // (pair_count): left row * right_count + right row
    double* __restrict__ parts,           // (gridDim.x, width), zero at first
    long long pair_count, int right_count, int width, double unit)
{
    __shared__ double warp_sums[WARPS];
    double* sums = parts + (long long)blockIdx.x * width;
    const double inverse = 1.0 / unit;

    for (long long pair = blockIdx.x; pair < pair_count; pair += gridDim.x) {
        const double* x = left + pairs[pair] / right_count * width;
        const double* y = right + pairs[pair] % right_count * width;

        double total = 0.0;
        for (int column = threadIdx.x; column < width; column += THREADS) {
            const double difference = (x[column] - y[column]) * inverse;
            total += difference * difference;
        }
        for (int offset = 16; offset > 0; offset /= 2) total += __shfl_xor_sync(0xffffffffu, total, offset);
        if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = total;
        __syncthreads();
        total = 0.0;
        for (int warp = 0; warp < WARPS; ++warp) total += warp_sums[warp];
        __syncthreads();  // The next pair overwrites warp_sums.

        const double distance = sqrt(total);
        for (int column = threadIdx.x; column < width; column += THREADS) {
            const double difference = (x[column] - y[column]) * inverse, square = difference * difference;
            if (square > 0.0) {
                const double change = square / (distance + sqrt(fmax(total - square, 0.0)));
                sums[column] += change * change;
            }
        }
    }
}
