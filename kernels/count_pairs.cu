// Each thread takes one word or phrase, and scans its neighbours for every family of contexts.
// gpuvec/counting/cooccurrence.py describes the tokens and the scans.
//
// `marks` has two numbers for every 32 cells of a row: a bit for each cell that occurs, and how many occur before them.
// A first launch sets the bits. After rank_cells, a second adds each weight straight into its place in CSR.
struct Scan {
  long long first_column, width, shift, mask, steppers, reach, weights, barrier, direction, joiners, centres, span;
};

extern "C" __global__ void count_pairs(
    const unsigned int* __restrict__ text,
    long long first,                                 // the first centre, and how many there are
    long long count,
    const unsigned int* __restrict__ phrase_starts,
    const int* __restrict__ phrase_rows,
    bool of_phrases,                                 // centres are those lists' entries, and not tokens
    const int* __restrict__ symbol_rows,
    const int* __restrict__ row_spans,
    const long long* __restrict__ scans,
    int scan_count,
    const unsigned int* __restrict__ weights,
    int symbol_bits,
    int first_row,
    int last_row,
    long long mark_count,                            // pairs in a row of `marks`
    unsigned int* marks,
    bool adding,
    const long long* __restrict__ offsets,
    unsigned long long* counts) {
  const long long index = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  const unsigned int symbols = (1u << symbol_bits) - 1;
  const long long centre = of_phrases ? phrase_starts[index] : first + index;
  const int symbol = of_phrases ? -1 : (int)(text[centre] & symbols);
  const int row = of_phrases ? phrase_rows[index] : symbol_rows[symbol];
  if (row < first_row || row >= last_row) return;
  unsigned int* row_marks = marks + 2 * (row - first_row) * mark_count;
  unsigned long long* row_counts = counts + offsets[row - first_row];

  for (int number = 0; number < scan_count; ++number) {
    const Scan scan = reinterpret_cast<const Scan*>(scans)[number];
    if (symbol >= scan.centres) continue;
    const int step = scan.direction, later = step > 0;  // A flag stands on the later of two tokens.
    const unsigned int* at = text + centre + (later ? row_spans[row] - 1 : 0);
    if (scan.joiners && (at[step] & 0x3FFFFFFFu) >> symbol_bits >= scan.joiners) continue;
    const unsigned int* end = symbol >= 0 && symbol < scan.steppers ? nullptr : at + step * scan.span;
    for (int distance = 0; distance < scan.reach && at != end && !(at[later] & scan.barrier);) {
      at += step;
      const unsigned int token = *at, own = token >> scan.shift & scan.mask;
      distance += (token & symbols) < scan.steppers;
      const unsigned int weight = own < scan.width ? weights[scan.weights + distance] : 0;
      if (!weight) continue;
      const unsigned int column = scan.first_column + own, bit = 1u << column % 32;
      unsigned int* mark = row_marks + 2 * (column / 32);
      if (adding) {
        const uint2 both = *reinterpret_cast<const uint2*>(mark);
        atomicAdd(row_counts + both.y + __popc(both.x & (bit - 1)), (unsigned long long)weight);
      } else if (!(*mark & bit)) {  // A stale read costs only a needless atomic.
        atomicOr(mark, bit);
      }
    }
  }
}
