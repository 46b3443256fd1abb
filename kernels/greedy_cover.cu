// The greedy cover of gpuvec/embedding/cover.py, in one launch of one thread block. A step touches only the words whose
// cover it raises, a few hundred, so more blocks would spend longer meeting than working. All sums are integers.
extern "C" __global__ void __launch_bounds__(1024) greedy_cover(
    const unsigned char* __restrict__ levels,  // (words, candidates)
    const int* __restrict__ weights,           // (words,)
    int words,
    int candidates,
    int pinned,
    int count,
    int* __restrict__ best,                    // (words,), each word's best level
    int* __restrict__ raised,                  // (words, 4), scratch: a word, its weight, its old cover and its new
    long long* __restrict__ gains,             // (candidates,), zeros
    int* __restrict__ picks) {                 // (count,)
  __shared__ long long leading_gains[1024];
  __shared__ int leaders[1024], raised_count;
  const int thread = threadIdx.x, threads = blockDim.x;
  const long long taken = -(1LL << 62);

  for (int candidate = thread; candidate < candidates; candidate += threads) {
    long long gain = 0;
#pragma unroll 8
    for (int word = 0; word < words; ++word) {
      const int level = levels[(long long)word * candidates + candidate];
      gain += weights[word] * max(level - best[word], 0);
    }
    gains[candidate] = gain;
  }

  for (int step = 0; step < count; ++step) {
    // A thread reads only the gains that it wrote.
    long long most = taken;
    int leader = candidates;
    for (int candidate = thread; candidate < candidates; candidate += threads) {
      if (gains[candidate] > most) most = gains[candidate], leader = candidate;
    }
    __syncthreads();
    leading_gains[thread] = most, leaders[thread] = leader;
    if (thread == 0) raised_count = 0;
    __syncthreads();
    for (int half = threads / 2; half > 0; half /= 2) {
      if (thread < half) {
        const long long mine = leading_gains[thread], other = leading_gains[thread + half];
        if (other > mine || (other == mine && leaders[thread + half] < leaders[thread])) {
          leading_gains[thread] = other, leaders[thread] = leaders[thread + half];
        }
      }
      __syncthreads();
    }
    const int pick = step < pinned ? step : leaders[0];
    if (thread == pick % threads) picks[step] = pick, gains[pick] = taken;

    for (int word = thread; word < words; word += threads) {
      const int level = levels[(long long)word * candidates + pick], old = best[word];
      if (level > old) {
        int* entry = raised + 4 * atomicAdd(&raised_count, 1);
        entry[0] = word, entry[1] = weights[word], entry[2] = old, entry[3] = best[word] = level;
      }
    }
    __syncthreads();
    const int entries = raised_count;
    for (int candidate = thread; candidate < candidates; candidate += threads) {
      long long lost = 0;
#pragma unroll 8
      for (int at = 0; at < entries; ++at) {
        const int* entry = raised + 4 * at;
        const int level = levels[(long long)entry[0] * candidates + candidate];
        lost += entry[1] * max(min(level, entry[3]) - entry[2], 0);
      }
      gains[candidate] -= lost;
    }
  }
}
