// log(1 + ratio - floor) for each cell of a CSR block of counts whose ratio passes the floor; the others are left alone.
// The ratio is (count - discount) * its column's factor / its row's sum within the family. A warp takes one row of one
// family of contexts.
__device__ long long first_cell(const int* columns, long long low, long long high, long long column) {
  while (low < high) {
    const long long middle = (low + high) / 2;
    if (columns[middle] < column) low = middle + 1; else high = middle;
  }
  return low;
}

extern "C" __global__ void associations(
    const long long* __restrict__ offsets,
    const int* __restrict__ columns,
    const unsigned long long* __restrict__ counts,
    const long long* __restrict__ bounds,  // family f has the columns bounds[f] to bounds[f + 1]
    const double* __restrict__ discounts,
    const double* __restrict__ floors,
    const double* __restrict__ factors,
    float* __restrict__ values) {
  const int family = blockIdx.y;
  const long long start = first_cell(columns, offsets[blockIdx.x], offsets[blockIdx.x + 1], bounds[family]);
  const long long stop = first_cell(columns, start, offsets[blockIdx.x + 1], bounds[family + 1]);
  unsigned long long sum = 0;
  for (long long cell = start + threadIdx.x; cell < stop; cell += 32) sum += counts[cell];
  for (int by = 16; by; by /= 2) sum += __shfl_xor_sync(~0u, sum, by);
  const double share = 1.0 / (double)sum;
  for (long long cell = start + threadIdx.x; cell < stop; cell += 32) {
    // The ratio is double, so that one near the floor keeps its digits; the logarithm then needs no more than float.
    const double excess = ((double)counts[cell] - discounts[family]) * share * factors[columns[cell]] - floors[family];
    if (excess > 0.0) values[cell] = log1pf((float)excess);
  }
}
