"""How long a block of time must be for its documents to be independent of the next block's.

Documents of one day or week share their stories. That adds to every slow contrast between times, whereas a change that
lasts adds to the very slowest only. So common words are tested on waves that rise and fall several times over the whole
span, and blocks are lengthened until those waves are no larger than shuffling the blocks would make them.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from gpuvec.analysis.grouping import last_by, means_by, mid_ranks, quantile_bins
from gpuvec.analysis.periods import block_lengths
from gpuvec.analysis.permutation import Contrasts
from gpuvec.analysis.regression import null_adjustment
from gpuvec.analysis.uses import Cells, Uses

#: Fewer blocks could show no change at all.
FEWEST_BLOCKS = 6

# The last resort is this many blocks of equally many units.
_PARTS = 8
# A wave is a cosine with this many half cycles, and with no fewer than three units to each.
_SLOWEST, _FASTEST, _UNITS_A_HALF_CYCLE = 3, 32, 3
# The waves may exceed their noise by this share, or by this many standard errors.
_TOLERANCE, _ERRORS = 0.015, 1.5
# The share of words that is ignored at each extreme, since some may really change.
_TRIMMED = 0.1


def time_blocks(
    probes: Sequence[Uses], units: np.ndarray, times: np.ndarray, is_date: bool, fewest: int
) -> tuple[np.ndarray, str, bool] | None:
    """Each unit's block, the blocks' length in prose, and whether blocks are independent.

    Document d is in `units[d]`, and unit u lies at `times[u]`. `probes` are the uses of some common words. The result
    is None if the units are independent as they are.
    """
    words = [uses.cells(units) for uses in probes if len(uses.starts)]

    def depend(blocks: np.ndarray) -> bool:
        return _waves_exceed_noise([word.joined(blocks) for word in words], means_by(blocks, times))

    if not depend(np.arange(len(times))):
        return None
    found, was_enough = None, False
    for blocks, length, cuts_stories in _candidates(words, times, is_date, fewest):
        if was_enough and blocks.max() + 1 < _PARTS:
            break
        is_enough = not depend(blocks)
        found = blocks, length, is_enough
        # Few blocks can hide what their neighbours share, so those that cut through stories are lengthened once more.
        if is_enough and (was_enough or not cuts_stories):
            break
        was_enough = is_enough
    return found


def _candidates(
    words: list[Cells], times: np.ndarray, is_date: bool, fewest: int
) -> Iterator[tuple[np.ndarray, str, bool]]:
    """Blocks of growing length, at least `fewest` of them, with that length and whether their borders cut stories.

    The shortest blocks are called moments. Longer ones start where the moments beside a border are least alike.
    """
    lengths = block_lengths(times, is_date)
    (moments,), length = next(lengths)
    count = moments.max() + 1
    if fewest <= count < len(times):
        yield moments, length, False
    products, pairs = _likeness_to_next([word.joined(moments) for word in words], count)

    def likeness_across(blocks: np.ndarray) -> float:
        borders = np.flatnonzero(np.diff(last_by(moments, blocks)))
        return products[borders].sum() / max(pairs[borders].sum(), 1)

    for starts, length in lengths:
        if not (starts := [blocks for blocks in starts if blocks.max() + 1 >= fewest]):
            break
        if starts := [blocks for blocks in starts if blocks.max() + 1 < count]:
            blocks = min(starts, key=likeness_across)
            count, usual_likeness = blocks.max() + 1, products.sum() / max(pairs.sum(), 1)
            yield blocks, length, usual_likeness > _TOLERANCE / 2 and likeness_across(blocks) > usual_likeness / 4
    parts = max(fewest, _PARTS)
    if count > 1.5 * parts and (blocks := quantile_bins(times, parts)).max() + 1 >= fewest:
        yield blocks, f"1/{parts}", False


def _likeness_to_next(words: list[Cells], count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of `count` moments: the sum of the words' correlations between it and the next, and their number."""
    products, pairs = np.zeros((2, count))
    for word in words:
        values = null_adjustment(word).residuals(word.means)
        firsts = np.flatnonzero(np.diff(word.numbers) == 1)
        variance = np.vecdot(values, values).mean() or 1
        # Centring the moments gives them a correlation of about −1 / their number.
        products[word.numbers[firsts]] += np.vecdot(values[firsts], values[firsts + 1]) / variance + 1 / len(values)
        pairs[word.numbers[firsts]] += 1
    return products, pairs


def _waves_exceed_noise(words: list[Cells], middles: np.ndarray) -> bool:
    """Whether the words vary along the waves more than by chance. The cells lie at the times `middles`."""
    places = mid_ranks(middles) / (2 * len(middles))
    fastest = np.clip(len(np.unique(middles)) // _UNITS_A_HALF_CYCLE, _SLOWEST + 1, _FASTEST)
    half_cycles = np.append(1, np.arange(_SLOWEST, fastest + 1))
    waves = np.cos(np.pi * np.outer(places, half_cycles), dtype=np.float32)
    ratios = [Contrasts(word).ratios(waves[word.numbers]) for word in words if len(word.numbers) >= FEWEST_BLOCKS]
    excess = np.array([row - 1 for row in ratios if not np.isnan(row).any()])
    if not len(excess):
        return False
    # A step or a drift also adds to a wave of k half cycles: 1/k² of what it adds to the slowest.
    excess = excess[:, 1:] - excess[:, :1].clip(0) / half_cycles[1:] ** 2
    by_word, trimmed = excess.mean(axis=1), int(_TRIMMED * len(excess))
    by_wave = excess[np.argsort(by_word)[trimmed : len(excess) - trimmed]].mean(axis=0)
    # One story moves many words, so the spread between neighbouring waves may say more than that between words.
    variance = max(by_word.var() / len(by_word), np.mean(np.diff(by_wave) ** 2) / 2 / len(by_wave))
    return bool(by_wave.mean() > max(_TOLERANCE, _ERRORS * np.sqrt(variance)))
