// Beside each 32 bits of `marks`, writes how many bits are set before them in their row. A warp takes one row.
extern "C" __global__ void rank_cells(
    unsigned int* __restrict__ marks,  // (rows, mark_count, 2)
    long long mark_count,
    long long* __restrict__ lengths) {  // row r's bits go to lengths[r + 1]
  unsigned int* row = marks + 2 * blockIdx.x * mark_count;
  const int lane = threadIdx.x;
  unsigned int before = 0;
  for (long long first = 0; first < mark_count; first += 32) {
    const long long mark = first + lane;
    const unsigned int own = mark < mark_count ? __popc(row[2 * mark]) : 0;
    unsigned int through = own;
    for (int by = 1; by < 32; by *= 2) {
      const unsigned int lower = __shfl_up_sync(~0u, through, by);
      if (lane >= by) through += lower;
    }
    if (mark < mark_count) row[2 * mark + 1] = before + through - own;
    before += __shfl_sync(~0u, through, 31);
  }
  if (lane == 0) lengths[blockIdx.x + 1] = before;
}
