// Leave-one-out, far pairs: each column's sum of s * u * (c0 + c1 * u + c2 * u^2), where s is a pair's squared
// difference in that column and u = s * weight.
//
// A thread owns a column and keeps LEFT_ROWS of its cells in registers, so the inner loop is arithmetic and one
// broadcast weight. Each block writes a row of `parts`; adding those rows afterwards keeps the order of sums fixed.

constexpr int THREADS = 256;
constexpr int LEFT_ROWS = 32;
constexpr int RIGHT_ROWS = 128;

extern "C" __global__ void __launch_bounds__(THREADS) far_terms(
    const float* __restrict__ left,     // (left_count, width)
    const float* __restrict__ right,    // (right_count, width)
    const float* __restrict__ weights,  // (left_count, right_count): 1 / D^2, or 0 to skip the pair
    const float* __restrict__ scales,   // (width): dividing by it keeps s^2 in range
    double* __restrict__ parts,         // (gridDim.y * gridDim.z, width)
    int left_count, int right_count, int width, float c0, float c1, float c2)
{
    __shared__ float4 tile[RIGHT_ROWS][LEFT_ROWS / 4];
    const int first_left = blockIdx.y * LEFT_ROWS, first_right = blockIdx.z * RIGHT_ROWS;
    const int rows = min(RIGHT_ROWS, right_count - first_right);

    int any_far = 0;
    for (int at = threadIdx.x; at < rows * (LEFT_ROWS / 4); at += THREADS) {
        const int b = at / (LEFT_ROWS / 4), group = at % (LEFT_ROWS / 4);
        float four[4];
#pragma unroll
        for (int k = 0; k < 4; ++k) {
            const int a = first_left + 4 * group + k;
            four[k] = a < left_count ? weights[(long long)a * right_count + first_right + b] : 0.0f;
            any_far |= four[k] != 0.0f;
        }
        tile[b][group] = make_float4(four[0], four[1], four[2], four[3]);
    }
    any_far = __syncthreads_or(any_far);  // Half of a tile on the diagonal has no pair.

    const int column = blockIdx.x * THREADS + threadIdx.x;
    if (column >= width) return;
    const float scale = scales[column], inverse = 1.0f / scale;
    c1 *= scale * scale;
    c2 *= (scale * scale) * (scale * scale);

    float sums[4] = {};
    if (any_far) {
        float x[LEFT_ROWS];
#pragma unroll
        for (int a = 0; a < LEFT_ROWS; ++a) {
            // __fmul_rn is never fused with the subtraction below, so equal cells differ by exactly zero.
            x[a] = __fmul_rn(left[(long long)min(first_left + a, left_count - 1) * width + column], inverse);
        }
        const float* cell = right + (long long)first_right * width + column;
#pragma unroll 2
        for (int b = 0; b < rows; ++b, cell += width) {
            const float y = __fmul_rn(*cell, inverse);
#pragma unroll
            for (int group = 0; group < LEFT_ROWS / 4; ++group) {
                const float4 packed = tile[b][group];
                const float four[4] = {packed.x, packed.y, packed.z, packed.w};
#pragma unroll
                for (int k = 0; k < 4; ++k) {
                    const float difference = x[4 * group + k] - y;
                    const float square = difference * difference, share = square * four[k];
                    sums[k] += square * share * (c0 + share * (c1 + share * c2));
                }
            }
        }
    }
    const double squared_scale = (double)scale * scale;
    parts[((long long)blockIdx.y * gridDim.z + blockIdx.z) * width + column] =
        (double)((sums[0] + sums[1]) + (sums[2] + sums[3])) * squared_scale * squared_scale;
}
