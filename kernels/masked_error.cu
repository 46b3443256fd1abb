// For each mask and each 128 x 128 tile of one triangle of the pairs: the sum of (masked cosine - target)^2.
//
// The cosines are dot products of the rows that pack_masked wrote, taken on the tensor cores as
// high * high + high * low + low * high. They never leave the registers. Each of the eight warps has 64 x 32 of the
// tile, and loads its fragments whole, through the first-level cache.

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / 32;
constexpr float UNSCALE = 1.0f / (16384.0f * 16384.0f);

#ifdef __CUDA_ARCH__
// sums (16 x 8) += a (16 x 8) times the transpose of b (8 x 8). Lane 4g + t holds columns 2t and 2t + 1: of rows g and
// g + 8 of `a` and `sums`, and of row g of `b`.
__device__ inline void multiply_16x8x8(float sums[4], unsigned a_upper, unsigned a_lower, unsigned b)
{
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a_upper), "r"(a_lower), "r"(b));
}
#endif

// The same over 16 columns, with the upper or the lower eight rows of the fragment `b`.
__device__ inline void multiply(float sums[4], const uint4& a, const uint4& b, int lower)
{
    const unsigned first = lower ? b.y : b.x, second = lower ? b.w : b.z;
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(first), "r"(second));
#else
    multiply_16x8x8(sums, a.x, a.y, first);
    multiply_16x8x8(sums, a.z, a.w, second);
#endif
}

extern "C" __global__ void __launch_bounds__(THREADS, 2) masked_error(
    const unsigned* __restrict__ packed,  // (gridDim.y, row_count / 16, steps, 2, 32, 4)
    const float* __restrict__ target,     // (row_count, row_count)
    double* __restrict__ parts,           // (gridDim.y, gridDim.x)
    int row_count, int steps)
{
    __shared__ double warp_sums[WARPS];
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    int tile_row = 0, tile_column = blockIdx.x;
    while (tile_column > tile_row) tile_column -= ++tile_row;
    const int first_row = tile_row * 128 + warp / 4 * 64, first_column = tile_column * 128 + warp % 4 * 32;

    const long long strip = steps * 64LL;  // The fragments of 16 rows.
    const uint4* mask = reinterpret_cast<const uint4*>(packed) + blockIdx.y * strip * (row_count / 16) + lane;
    const uint4 *a = mask + first_row / 16 * strip, *b = mask + first_column / 16 * strip;

    float cosines[4][4][4] = {};
    for (int step = 0; step < steps; ++step, a += 64, b += 64) {
        const uint4 b_high[2] = {b[0], b[strip]}, b_low[2] = {b[32], b[strip + 32]};
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            const uint4 a_high = a[i * strip], a_low = a[i * strip + 32];
#pragma unroll
            for (int j = 0; j < 4; ++j) {
                // Tensor cores round towards zero, which would bias a long sum: they take only a short one.
                float sums[4] = {};
                multiply(sums, a_low, b_high[j / 2], j % 2);
                multiply(sums, a_high, b_low[j / 2], j % 2);
                multiply(sums, a_high, b_high[j / 2], j % 2);
#pragma unroll
                for (int k = 0; k < 4; ++k) cosines[i][j][k] += sums[k];
            }
        }
    }

    const float* wanted = target + (long long)(first_row + lane / 4) * row_count + first_column + 2 * (lane % 4);
    float error = 0.0f;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
#pragma unroll
        for (int j = 0; j < 4; ++j) {
#pragma unroll
            for (int lower = 0; lower < 2; ++lower) {
                const float* cell = wanted + (16LL * i + 8 * lower) * row_count + 8 * j;
                const float2 two = *reinterpret_cast<const float2*>(cell);
                const float first = cosines[i][j][2 * lower] * UNSCALE - two.x;
                const float second = cosines[i][j][2 * lower + 1] * UNSCALE - two.y;
                error += first * first + second * second;
            }
        }
    }
    double total = error;
    for (int offset = 16; offset > 0; offset /= 2) total += __shfl_xor_sync(0xffffffffu, total, offset);
    if (lane == 0) warp_sums[warp] = total;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int other = 1; other < WARPS; ++other) total += warp_sums[other];
        parts[(long long)blockIdx.y * gridDim.x + blockIdx.x] = tile_row == tile_column ? total : 2.0 * total;
    }
}
