// Scans the neighbours of each word or phrase of some rows, for every family of contexts.
// gpuvec/counting/scans.py describes the tokens and the scans.
//
// `marks` has two numbers for every 32 cells of a row: a bit for each cell that occurs, and how many occur before them.
// A first launch sets the bits. After rank_cells, a second adds each weight straight into its place in CSR.
// With no marks, the rows are dense and one launch adds.
constexpr int WARPS = 4, WARP_CENTRES = 4096;

struct Scan {
  long long first_column, width, shift, mask, steppers, reach, weights, barrier, direction, joiners, centres, span;
};

// `centre` is the first of `span` tokens. A phrase has the symbol -1.
__device__ __forceinline__ void scan_around(
    const unsigned int* centre, int span, int symbol, const long long* scans, int scan_count,
    const unsigned int* weights, int symbol_bits, unsigned int* row_marks, bool adding, unsigned long long* row_counts) {
  const unsigned int symbols = (1u << symbol_bits) - 1;
  for (int number = 0; number < scan_count; ++number) {
    const Scan scan = reinterpret_cast<const Scan*>(scans)[number];
    if (symbol >= scan.centres) continue;
    const int step = scan.direction, later = step > 0;  // A flag stands on the later of two tokens.
    const unsigned int* at = centre + (later ? span - 1 : 0);
    if (scan.joiners && (at[step] & 0x3FFFFFFFu) >> symbol_bits >= scan.joiners) continue;
    const unsigned int* end = symbol >= 0 && symbol < scan.steppers ? nullptr : at + step * scan.span;
    for (int distance = 0; distance < scan.reach && at != end && !(at[later] & scan.barrier);) {
      at += step;
      const unsigned int token = *at, own = token >> scan.shift & scan.mask;
      distance += (token & symbols) < scan.steppers;
      const unsigned int weight = own < scan.width ? weights[scan.weights + distance] : 0;
      if (!weight) continue;
      const unsigned int column = scan.first_column + own, bit = 1u << column % 32;
      if (!row_marks) {
        atomicAdd(row_counts + column, (unsigned long long)weight);
        continue;
      }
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

// A warp goes through WARP_CENTRES centres, and queues those of the wanted rows until each lane has one. In a band of
// rare words, a thread for each centre would leave one lane in a hundred at work.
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
  __shared__ int queues[WARPS][64];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const long long begin = ((long long)blockIdx.x * WARPS + warp) * WARP_CENTRES;
  const int own = min(count - begin, (long long)WARP_CENTRES);
  const unsigned int symbols = (1u << symbol_bits) - 1;
  const auto symbol_of = [&](int at) { return of_phrases ? -1 : (int)(text[first + begin + at] & symbols); };
  const auto row_of = [&](int at) { return of_phrases ? phrase_rows[first + begin + at] : symbol_rows[symbol_of(at)]; };
  int queued = 0;
  for (int base = 0; base < own; base += 32) {
    const int candidate = base + lane < own ? row_of(base + lane) : -1;
    const bool wanted = candidate >= first_row && candidate < last_row;
    const unsigned int votes = __ballot_sync(~0u, wanted);
    if (wanted) queues[warp][queued + __popc(votes & ((1u << lane) - 1))] = base + lane;
    queued += __popc(votes);
    while (queued >= 32 || (queued && base + 32 >= own)) {
      const int taken = min(queued, 32);
      queued -= taken;
      __syncwarp();
      if (lane < taken) {
        const int at = queues[warp][queued + lane], row = row_of(at);
        unsigned int* row_marks = mark_count ? marks + 2 * (row - first_row) * mark_count : nullptr;
        scan_around(text + (of_phrases ? phrase_starts[first + begin + at] : first + begin + at), row_spans[row], symbol_of(at),
                    scans, scan_count, weights, symbol_bits, row_marks, adding, counts + offsets[row - first_row]);
      }
      __syncwarp();
    }
  }
}
