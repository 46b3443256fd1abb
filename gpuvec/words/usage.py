"""How some forms are used in a sample of a corpus: the letter case beside them, and the words around them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpuvec.runtime.intrinsics import helper, kernel, prefetch, vector_kernel
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens.interning import hashed, terminated
from gpuvec.tokens.layout import CHUNK, FORM_MASK, SENTENCE_START
from gpuvec.words.function_words import function_words
from gpuvec.words.word_table import PUNCTUATION, WordTable, positions

Read = Callable[[int, int], np.ndarray]

# The letter case of a neighbour. Punctuation, a number and the end of a sentence have none.
NONE, LOWER, CAPITALISED, CAPITALS = range(4)
# Fewer uses than this say too little about a form's meaning.
LEAST_USES = 30
# The likeness of two forms that cannot be compared. It is above every threshold.
UNKNOWN = 9.0
# What `_uses` needs of a form is packed in one integer, its code. From the top bit, that holds a hash of its spelling
# (32 bits), 1 + its place among the watched forms (17), 1 + its place among the contexts (13) and its letter case (2).
MOST_WATCHED = (1 << 17) - 1

_CONTEXTS = 4096
_MOST_USES = 500
_REACH = 5
# Added to each cosine, so that a form whose contexts say little comes out like its lemma.
SMOOTHING = 0.15
# The inflected form's share in the geometric mean. It is the larger, because a lemma that has further senses is no
# reason to set a form apart.
OWN_WEIGHT = 0.75
# A form that stands between the same few neighbours is boilerplate, which says nothing of its meaning.
_LEAST_VARIETY = 8
_HASH_MULTIPLIER = 0x9E3779B1


class Sample(NamedTuple):
    """Evenly spaced chunks of a corpus, which make up `share` of it."""

    read: Read
    starts: list[int]
    share: float

    @classmethod
    def of(cls, read: Read, token_count: int, most_chunks: int) -> "Sample":
        chunks = max(1, -(-token_count // CHUNK))
        taken = min(chunks, most_chunks)
        return cls(read, [number * chunks // taken * CHUNK for number in range(taken)], taken / chunks)


class Usage:
    """Up to about _MOST_USES uses of each of the `watched` forms, which are then known by their places in that list."""

    def __init__(self, table: WordTable, watched: np.ndarray, sample: Sample, runtime: Runtime) -> None:
        self._runtime = runtime
        context_of, self._background = _contexts(table)
        self._own = context_of[table.form_words[watched]] - 1
        spelt = hashed(*terminated(table.forms.data)).view(np.int64) >> 32 << 32
        codes = spelt | context_of[table.form_words] << 2 | _letter_cases(table)
        codes[watched] |= np.arange(1, len(watched) + 1) << 15
        chances = np.minimum(1, _MOST_USES / np.maximum(table.form_counts[watched] * sample.share, 1))
        limits = (chances * 0xFFFFFFFF).astype(np.uint32)
        parts = list(runtime.map(lambda start: _uses(sample.read(start, start + CHUNK), codes, limits), sample.starts))
        firsts = np.cumsum([0, *(len(stream) for stream, _ in parts)])
        self._stream = np.concatenate([stream for stream, _ in parts])
        uses = np.concatenate([uses + (first << 8) for first, (_, uses) in zip(firsts, parts, strict=False)])
        uses.sort()  # By form, and then in the order of the text.
        #: `neighbours[form, before, after]` counts a form's uses between two letter cases.
        self.neighbours = np.bincount(uses >> 40 << 4 | uses & 15, minlength=16 * len(watched)).reshape(-1, 4, 4)
        self._uses, self._bounds = uses & (1 << 40) - 1, np.append(0, np.cumsum(self.neighbours.sum(axis=(1, 2))))

    def is_inside_sentences(self) -> np.ndarray:
        """Whether over a third of each form's uses follow a word, so that a capital is the form's own."""
        return 3 * self.neighbours[:, LOWER:].sum(axis=(1, 2)) > self.neighbours.sum(axis=(1, 2))

    def likeness(self, forms: np.ndarray, others: np.ndarray) -> np.ndarray:
        """How much of each form's contexts the other shares: about 0.9 for a plural and its noun. Or else UNKNOWN."""

        def compare(pairs: np.ndarray) -> np.ndarray:
            text = self._uses, self._bounds, self._stream, self._background
            found, profiles = np.full(len(pairs), UNKNOWN, np.float32), np.empty((4, len(self._background)), np.float32)
            _likeness(forms[pairs], others[pairs], self._own, *text, profiles, found)
            return found

        order, found = np.argsort(others, kind="stable"), np.empty(len(forms), np.float32)  # One lemma's in a row.
        found[order] = np.concatenate(list(self._runtime.map(compare, np.array_split(order, len(order) // 256 + 1))))
        return found


def _contexts(table: WordTable) -> tuple[np.ndarray, np.ndarray]:
    """For each word, then punctuation: 1 + its place among the commonest content words, or 0. And √ of their shares."""
    counts = table.word_counts()
    counts[list(positions(table.words, function_words(table.normalizer.language)).values())] = 0
    counts[table.words.data[table.words.offsets[:-1]] <= ord("9")] = 0
    common = np.flatnonzero(counts >= max(1, np.partition(counts, -min(_CONTEXTS, len(counts)))[-_CONTEXTS:].min()))
    common = common[np.argsort(-counts[common], kind="stable")[:_CONTEXTS]]
    places = np.zeros(len(counts) + 1, np.int32)
    places[common] = np.arange(1, len(common) + 1)
    return places, np.sqrt(counts[common] / max(1, counts[common].sum())).astype(np.float32)


def _letter_cases(table: WordTable) -> np.ndarray:
    data, offsets = table.forms.data, table.forms.offsets
    first, last = data[offsets[:-1]], data[offsets[1:] - 2]
    upper_first, upper_last = ((byte >= ord("A")) & (byte <= ord("Z")) for byte in (first, last))
    cases = np.select([upper_first & upper_last, upper_first, first >= ord("a")], [CAPITALS, CAPITALISED, LOWER], NONE)
    others = np.flatnonzero((first >= 0x80) & (table.form_counts > 1))
    cases[others] = [
        CAPITALS if form.isupper() else CAPITALISED if form[0].isupper() else LOWER for form in table.forms.take(others)
    ]
    cases[table.form_words == PUNCTUATION] = NONE
    return cases.astype(np.uint32)


@kernel
def _uses(tokens: np.ndarray, codes: np.ndarray, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The context words among `tokens`, in order, and a sample of the watched forms' uses.

    From the top, a use holds the form (17 bits), its place among those context words (32), a hash of its two
    neighbours (4), and their letter cases (2 each).

    A use is drawn by a hash of the eight tokens that end with it. If its position drew it, one document fewer would
    give another sample, and overturn the verdicts that are close.
    """
    stream, places = np.empty(len(tokens) + 1, np.uint16), np.empty(len(tokens) + 1, np.int64)
    length = count = recent = 0
    for at in range(len(tokens)):
        code = codes[tokens[at] & FORM_MASK]
        context = (code >> 2) & 0x1FFF
        stream[length], places[count] = context - 1, length << 32 | at
        # Both are always written, and kept only if the index then advances: a branch here could not be predicted.
        length += context > 0
        watched, recent = code >> 15 & MOST_WATCHED, (recent << 4) + (code >> 32) & 0xFFFFFFFF
        count += (watched > 0) & ((recent * _HASH_MULTIPLIER) & 0xFFFFFFFF <= limits[watched - 1])
    for use in range(count):
        length_before, at = places[use] >> 32, places[use] & 0xFFFFFFFF
        before, after = tokens[max(at - 1, 0)], tokens[min(at + 1, len(tokens) - 1)]
        left = NONE if at == 0 or tokens[at] >= SENTENCE_START else codes[before & FORM_MASK] & 3
        right = NONE if at + 1 == len(tokens) or after >= SENTENCE_START else codes[after] & 3
        mixed = (codes[before & FORM_MASK] >> 60 ^ codes[after & FORM_MASK] >> 56) & 15
        form = (codes[tokens[at] & FORM_MASK] >> 15 & MOST_WATCHED) - 1
        places[use] = form << 40 | length_before << 8 | mixed << 4 | left << 2 | right
    return stream[:length].copy(), places[:count].copy()


@vector_kernel
def _profile(uses: np.ndarray, own: int, stream: np.ndarray, background: np.ndarray, out: np.ndarray) -> None:
    """The root of each context word's count near these uses, less what any word would have, at length 1."""
    out[:] = 0
    for number in range(len(uses)):
        prefetch(stream, uses[min(number + 8, len(uses) - 1)] >> 8)
        place = uses[number] >> 8
        for near in stream[max(place - _REACH, 0) : place + _REACH + (own >= 0)]:
            out[near] += 1
    if own >= 0:
        out[own] = 0
    usual = squares = np.float32(0)
    for context in range(len(out)):
        squares += out[context]
        out[context] = np.sqrt(out[context])
        usual += out[context] * background[context]
    scale = np.float32(1) / np.sqrt(max(squares - usual * usual, np.float32(1e-3)))
    for context in range(len(out)):
        out[context] = (out[context] - usual * background[context]) * scale


@vector_kernel
def _likeness(
    forms: np.ndarray,
    others: np.ndarray,
    own: np.ndarray,
    uses: np.ndarray,
    bounds: np.ndarray,
    stream: np.ndarray,
    background: np.ndarray,
    profiles: np.ndarray,
    found: np.ndarray,
) -> None:
    """Fill `found`: the cosine of two forms' profiles, over a geometric mean of the cosine that each has with itself.

    A profile is made from half of a form's uses. Few uses lower all these cosines, so one limit suits every count.
    """
    profiled = -1  # The second form of the last pair, whose profiles are still there.
    for pair in range(len(forms)):
        both = forms[pair], others[pair]
        sides = uses[bounds[both[0]] : bounds[both[0] + 1]], uses[bounds[both[1]] : bounds[both[1] + 1]]
        if not (_has_enough_uses(sides[0]) and _has_enough_uses(sides[1])):
            continue
        for side in range(1 if both[1] == profiled else 2):
            half = len(sides[side]) // 2
            _profile(sides[side][:half], own[both[side]], stream, background, profiles[2 * side])
            _profile(sides[side][half:], own[both[side]], stream, background, profiles[2 * side + 1])
        profiled = both[1]
        first = second = across = np.float32(0)
        for context in range(len(background)):
            a, b, c, d = profiles[0, context], profiles[1, context], profiles[2, context], profiles[3, context]
            first, second, across = first + a * b, second + c * d, across + (a + b) * (c + d)
        selves = (np.maximum(first, 0) + SMOOTHING) ** OWN_WEIGHT * (np.maximum(second, 0) + SMOOTHING) ** (
            1 - OWN_WEIGHT
        )
        found[pair] = (across / 4 + SMOOTHING) / selves


@helper
def _has_enough_uses(uses: np.ndarray) -> bool:
    """Whether there are enough uses, between enough different pairs of neighbours."""
    seen = variety = 0
    for use in uses:
        bit = 1 << ((use >> 4) & 15)
        variety += seen & bit == 0
        seen |= bit
    return len(uses) >= LEAST_USES and variety >= _LEAST_VARIETY
