// For each mask: gather its columns, scale each row to length 2^14, and lay the cells out for masked_error.
//
// A cell is split into two float16, high + low, which together keep 22 bits. A fragment is 16 rows by 16 kept columns,
// stored as the tensor cores' registers hold it: 32 lanes of high words, then 32 of low words. Lane 4g + t has rows g
// and g + 8 and columns 4t to 4t + 3. That is not the hardware's numbering of columns, but a dot product does not mind
// their order.

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / 32;
// Large enough that a low part is rarely subnormal, and small enough that no cell overflows.
constexpr float LENGTH = 16384.0f;

#ifdef __CUDA_ARCH__
__device__ inline unsigned short to_half(float value)
{
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

__device__ inline float from_half(unsigned short bits)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}
#endif

__device__ inline void split(float first, float second, unsigned& high, unsigned& low)
{
    const unsigned short first_high = to_half(first), second_high = to_half(second);
    high = first_high | (unsigned)second_high << 16;
    low = to_half(first - from_half(first_high)) | (unsigned)to_half(second - from_half(second_high)) << 16;
}

// This lane's two rows in the four kept columns from `at`. Past `stop` they are zeros.
__device__ inline void gather(
    const float* rows, const int* kept, long long at, long long stop, int row_count, float upper[4], float lower[4])
{
#pragma unroll
    for (int k = 0; k < 4; ++k) {
        upper[k] = lower[k] = 0.0f;
        if (at + k < stop) {
            const float* cell = rows + (long long)kept[at + k] * row_count;
            upper[k] = cell[0];
            lower[k] = cell[8];
        }
    }
}

extern "C" __global__ void __launch_bounds__(THREADS) pack_masked(
    const float* __restrict__ columns,      // (all columns, row_count)
    const int* __restrict__ kept,           // mask m keeps kept[offsets[m] : offsets[m + 1]]
    const long long* __restrict__ offsets,  // (gridDim.y + 1)
    unsigned* __restrict__ packed,          // (gridDim.y, row_count / 16, steps, 2, 32, 4)
    int row_count, int steps)
{
    __shared__ double warp_sums[WARPS][16];
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32, g = lane / 4, t = lane % 4;
    const float* rows = columns + blockIdx.x * 16 + g;
    const long long first = offsets[blockIdx.y] + 4 * t, stop = offsets[blockIdx.y + 1];
    float upper[4], lower[4];

    double upper_sum = 0.0, lower_sum = 0.0;
    for (int step = warp; step < steps; step += WARPS) {
        gather(rows, kept, first + 16 * step, stop, row_count, upper, lower);
        upper_sum += upper[0] * upper[0] + upper[1] * upper[1] + upper[2] * upper[2] + upper[3] * upper[3];
        lower_sum += lower[0] * lower[0] + lower[1] * lower[1] + lower[2] * lower[2] + lower[3] * lower[3];
    }
    for (int offset = 1; offset < 4; offset *= 2) {
        upper_sum += __shfl_xor_sync(0xffffffffu, upper_sum, offset);
        lower_sum += __shfl_xor_sync(0xffffffffu, lower_sum, offset);
    }
    if (t == 0) {
        warp_sums[warp][g] = upper_sum;
        warp_sums[warp][g + 8] = lower_sum;
    }
    __syncthreads();
    upper_sum = lower_sum = 0.0;
    for (int other = 0; other < WARPS; ++other) {
        upper_sum += warp_sums[other][g];
        lower_sum += warp_sums[other][g + 8];
    }
    const float upper_scale = upper_sum > 0.0 ? LENGTH / sqrtf((float)upper_sum) : 0.0f;
    const float lower_scale = lower_sum > 0.0 ? LENGTH / sqrtf((float)lower_sum) : 0.0f;

    const long long strip = (long long)blockIdx.y * gridDim.x + blockIdx.x;
    uint4* out = reinterpret_cast<uint4*>(packed) + strip * steps * 64 + lane;
    for (int step = warp; step < steps; step += WARPS) {
        gather(rows, kept, first + 16 * step, stop, row_count, upper, lower);
        uint4 high, low;
        split(upper[0] * upper_scale, upper[1] * upper_scale, high.x, low.x);
        split(lower[0] * lower_scale, lower[1] * lower_scale, high.y, low.y);
        split(upper[2] * upper_scale, upper[3] * upper_scale, high.z, low.z);
        split(lower[2] * lower_scale, lower[3] * lower_scale, high.w, low.w);
        out[step * 64LL] = high;
        out[step * 64LL + 32] = low;
    }
}
