// log(count * row factor * column factor), clipped at 0, for each cell of a CSR block. One thread block takes a row.
extern "C" __global__ void positive_pmi(
    const long long* __restrict__ offsets,
    const int* __restrict__ columns,
    const unsigned long long* __restrict__ counts,
    const double* __restrict__ row_factors,
    const double* __restrict__ column_factors,
    double threshold,  // ratios up to this give 0
    float* __restrict__ values) {
  const double row_factor = row_factors[blockIdx.x];
  for (long long cell = offsets[blockIdx.x] + threadIdx.x; cell < offsets[blockIdx.x + 1]; cell += blockDim.x) {
    const double ratio = (double)counts[cell] * row_factor * column_factors[columns[cell]];
    // The product is double, so that a ratio near 1 keeps its digits; the logarithm then needs no more than float.
    values[cell] = ratio > threshold ? log1pf((float)(ratio - 1.0)) : 0.0f;
  }
}
