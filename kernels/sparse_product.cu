// sums += rows[:, first : first + count] @ dense, for CSR rows. The grid's height is the dense width over 64.
// A thread block of (16, 8) takes one row and one panel of 64 columns: each of its eight groups sums every eighth cell,
// and reads 256 bytes at a time. Blocks run panel by panel, so that the panel stays in L2.
extern "C" __global__ void sparse_product(
    const long long* __restrict__ offsets,
    const int* __restrict__ columns,
    const float* __restrict__ values,
    const float* __restrict__ dense,
    int first,
    int count,
    float* __restrict__ sums) {
  __shared__ float4 parts[8][16];
  const int group = threadIdx.y, lane = 64 * blockIdx.y + 4 * threadIdx.x;
  const long long width = 64 * gridDim.y, stop = offsets[blockIdx.x + 1];
  if (offsets[blockIdx.x] == stop) return;
  float4 sum = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
#pragma unroll 4
  for (long long cell = offsets[blockIdx.x] + group; cell < stop; cell += 8) {
    const unsigned int row = columns[cell] - first;
    if (row < (unsigned int)count) {
      const float value = values[cell];
      const float4 term = *reinterpret_cast<const float4*>(dense + row * width + lane);
      sum = make_float4(sum.x + value * term.x, sum.y + value * term.y, sum.z + value * term.z, sum.w + value * term.w);
    }
  }
  parts[group][threadIdx.x] = sum;
  __syncthreads();
  const int own = 16 * group + threadIdx.x;
  if (own < 64) {
    float total = 0.0f;
    for (int part = 0; part < 8; ++part) total += reinterpret_cast<const float*>(parts[part])[own];
    sums[blockIdx.x * width + 64 * blockIdx.y + own] += total;
  }
}
