// sums[p] += rows @ panels[p], for CSR rows and dense panels of 64 columns. A thread block of (64, 4) takes one row
// and one panel: each of its four groups sums every fourth cell, and reads whole 256-byte rows of the panel.
extern "C" __global__ void sparse_product(
    const long long* __restrict__ offsets,
    const int* __restrict__ columns,
    const float* __restrict__ values,
    const float* __restrict__ panels,  // (panels, width, 64)
    long long width,
    float* __restrict__ sums) {        // (panels, rows, 64)
  __shared__ float parts[4][64];
  const int lane = threadIdx.x, group = threadIdx.y;
  const float* panel = panels + blockIdx.y * width * 64 + lane;
  const long long stop = offsets[blockIdx.x + 1];
  float sum = 0.0f;
#pragma unroll 4
  for (long long cell = offsets[blockIdx.x] + group; cell < stop; cell += 4) {
    sum += values[cell] * panel[(long long)columns[cell] * 64];
  }
  parts[group][lane] = sum;
  __syncthreads();
  if (group == 0) {
    const long long at = ((long long)blockIdx.y * gridDim.x + blockIdx.x) * 64 + lane;
    sums[at] += (parts[0][lane] + parts[1][lane]) + (parts[2][lane] + parts[3][lane]);
  }
}
