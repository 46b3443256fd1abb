// Adds each occurrence's neighbours to its word's row of a dense block. One thread takes one occurrence.
// Occurrences are sorted by word, so the atomics of neighbouring threads fall in one row, which stays in L2.
extern "C" __global__ void count_pairs(
    const unsigned int* __restrict__ entries,      // (column, position) pairs, in text order
    long long entry_count,
    long long first,                               // a pair of entries that both lie before this is not counted
    const int* __restrict__ rows,                  // the row of each entry
    const unsigned int* __restrict__ occurrences,  // entry numbers
    long long occurrence_count,
    const unsigned long long* __restrict__ weights,  // by distance, 0 to reach
    unsigned int reach,
    int first_row,
    unsigned int width,                            // a column of `width` means that the word is no context
    unsigned long long* __restrict__ block) {
  const long long index = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= occurrence_count) return;
  const long long centre = occurrences[index];
  const unsigned int position = entries[2 * centre + 1];
  unsigned long long* row = block + (long long)(rows[centre] - first_row) * width;

  for (long long other = centre >= first ? centre - 1 : -1; other >= 0; --other) {
    const unsigned int distance = position - entries[2 * other + 1], column = entries[2 * other];
    if (distance > reach) break;
    if (column < width) atomicAdd(row + column, weights[distance]);
  }
  for (long long other = centre >= first ? centre + 1 : first; other < entry_count; ++other) {
    const unsigned int distance = entries[2 * other + 1] - position, column = entries[2 * other];
    if (distance > reach) break;
    if (column < width) atomicAdd(row + column, weights[distance]);
  }
}
