// Writes the CSR columns of the cells that are set in `marks`, once rank_cells has run. A thread block takes one row.
extern "C" __global__ void list_cells(
    const unsigned int* __restrict__ marks,  // (rows, mark_count, 2)
    long long mark_count,
    const long long* __restrict__ offsets,
    int* __restrict__ columns) {
  const unsigned int* row = marks + 2 * blockIdx.x * mark_count;
  for (int mark = threadIdx.x; mark < mark_count; mark += blockDim.x) {
    long long cell = offsets[blockIdx.x] + row[2 * mark + 1];
    for (unsigned int bits = row[2 * mark]; bits; bits &= bits - 1) columns[cell++] = 32 * mark + __ffs(bits) - 1;
  }
}
