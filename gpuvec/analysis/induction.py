"""Word sense induction: parting one word's uses into senses, without being told how many there are.

The uses are cut into many small clusters, which are topics. Topics are then merged for as long as they are alike in the
words that are relevant to the word itself: *loan* and *deposit* are to *bank*, and *Singapore* is not.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpuvec.analysis.contexts import COMMON, Occurrences
from gpuvec.analysis.grouping import numbered, sums_by, weighted_sums
from gpuvec.linalg.lengths import normalize
from gpuvec.model.model import Model

#: A sense is told from this many words on each side. One at a distance d weighs exp(−_DECAY d).
SENSE_WINDOW = 20
#: Senses are found in this many of the uses.
SAMPLE = 1500

_DECAY = 0.13
# Each use is first moved towards its nearest in the sample.
_NEIGHBOURS, _SLICE = 10, 2048
_TOPICS, _TOPIC_USES, _ROUNDS = 20, 12, 12
# Two topics' likeness is the cosine of their relevant words' vectors, plus _OVERLAP times the overlap of those words,
# less _SHARED_BY_WORD times their cosine with the word, since the word itself makes all its topics somewhat alike.
_OVERLAP, _SHARED_BY_WORD = 0.5, 0.3
# Two clusters merge if their topics' likeness reaches _ALIKE, in a soft maximum with this sharpness. In a small model a
# word is near all common words, so any two topics are alike. The threshold rises with that bias, up to _MOST_ALIKE.
_ALIKE, _SHARPNESS, _BIAS_FACTOR, _MOST_ALIKE = 0.23, 6, 26, 0.56
_COMMON_WORDS = 10_000
# A sense needs 6 uses and 7% of all. 2% are enough if it has this cosine with the word.
_FEWEST_USES, _FAIR_SHARE, _SMALL_SHARE, _SOME_COSINE = 6, 0.07, 0.02, 0.05
# What a cosine weighs against the logarithm of a topic's size, when a use is assigned.
_CONCENTRATION = 10
_LABEL_WORDS = 3


class Induced(NamedTuple):
    """Each use's sense, from the commonest, and its cosine with that sense. Each sense has a label of words."""

    senses: np.ndarray
    cosines: np.ndarray
    labels: list[str]


class _Contexts:
    """The words around one word's uses. Use i is amid the words `places[i]`, with the weights `nearness[i]`.

    Word w has the row `rows[w]` in the model, the centred `vectors[w]`, the share `shares[w]` of all text, and the
    `relevance[w]`, which grows with its cosine with the `word`.
    """

    def __init__(self, model: Model, rows: np.ndarray, word: np.ndarray) -> None:
        # The model's own counts say what is common: the corpus may be nothing but sentences with this word.
        shares = model.lexicon.counts * ~model.lexicon.stop + 0.5
        shares /= shares.sum()
        masses = shares * COMMON / (COMMON + shares)
        mean = (masses / masses.sum() * model.inverse_norms).astype(np.float32) @ model.vectors
        self.word = normalize(word[None] - mean)[0]
        self.rows, places = np.unique(rows.clip(0), return_inverse=True)
        self.places, self.vectors = places.reshape(rows.shape), model.unit_vectors(self.rows) - mean
        self.nearness = (rows >= 0) * np.exp(-_DECAY * np.abs(np.r_[-SENSE_WINDOW:0, 1 : SENSE_WINDOW + 1]))
        self.shares, self.relevance = shares[self.rows], self._relevance(self.vectors)
        common = np.argsort(-shares, kind="stable")[:_COMMON_WORDS]
        vectors = model.unit_vectors(common) - mean
        weights = (masses[common] * self._relevance(vectors)).astype(np.float32)
        #: The squared length that weighing by relevance gives the mean of any text at all.
        self.bias = float(np.sum((weights @ vectors / weights.sum()) ** 2))

    def _relevance(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors @ self.word / np.sqrt(np.vecdot(vectors, vectors)).clip(1e-9)).clip(0) + 0.05

    def use_vectors(self, uses: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """A unit vector for each of these uses. By default, words weigh by their rarity, and a little by relevance."""
        weights = COMMON / (COMMON + self.shares) * np.sqrt(self.relevance + 0.05) if weights is None else weights
        places = self.places[uses]
        return normalize(
            weighted_sums((self.nearness[uses] * weights[places]).astype(np.float32), places, self.vectors)
        )

    def counts(self, uses: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """Clusters x places: how often each word stands near the uses of each cluster."""
        cells, size = clusters[:, None] * len(self.rows) + self.places[uses], (clusters.max() + 1) * len(self.rows)
        return np.bincount(cells.ravel(), self.nearness[uses].ravel(), size).reshape(-1, len(self.rows))


class Topics:
    """Many small clusters of a `sample` of uses, which are unit vectors. Use i is in topic `numbers[i]`."""

    def __init__(self, sample: np.ndarray, fewest: int = 1) -> None:
        self.sample, smooth = sample, _smoothed(sample, sample)
        count = max(min(len(sample) // _TOPIC_USES, _TOPICS), fewest)
        self.numbers = _k_means(_smoothed(smooth, smooth), count, np.random.default_rng(0))
        self.sizes, self._centres = np.bincount(self.numbers), normalize(sums_by(self.numbers, smooth))

    def cosines(self, vectors: np.ndarray) -> np.ndarray:
        """Between the topics' means of the sample's unit `vectors`, corrected for the noise that lengthens a mean."""
        sums, sizes = sums_by(self.numbers, vectors), self.sizes
        squares = np.vecdot(sums, sums)
        lengths = np.sqrt(np.maximum((squares - sizes) * sizes / (sizes - 1).clip(1), squares / 4)).clip(1e-9)
        return sums @ sums.T / np.outer(lengths, lengths)

    def assign(self, vectors: np.ndarray, members: np.ndarray) -> np.ndarray:
        """Each use's likeliest sense. A sense is a von Mises–Fisher mixture of topics, with the weights `members`."""
        if len(members) == 1:
            return np.zeros(len(vectors), np.int64)
        return (np.exp(_CONCENTRATION * _smoothed(vectors, self.sample) @ self._centres.T) @ members.T).argmax(axis=1)


def induce(model: Model, uses: Occurrences, word: np.ndarray, count: int | None = None) -> Induced:
    """`uses` have SENSE_WINDOW words on each side, and `word` is the word's own unit vector."""
    around, counted = _Contexts(model, uses.rows, word), np.flatnonzero(~uses.copied)
    sample = np.sort(np.random.default_rng(0).permutation(counted)[:SAMPLE])
    topics = Topics(around.use_vectors(sample), count or 1)

    # Pointwise mutual information, less what one chance meeting adds.
    seen = around.counts(sample, topics.numbers)
    association = np.log((seen.sum(axis=0) - 0.7).clip(1e-9) / seen.sum() / around.shares).clip(0) + 0.01
    profiles, centres = normalize(np.sqrt(seen * association)), normalize(sums_by(topics.numbers, topics.sample))
    likeness, cosines = (
        topics.cosines(around.use_vectors(sample, association * around.relevance)),
        centres @ around.word,
    )
    likeness += _OVERLAP * profiles @ profiles.T - _SHARED_BY_WORD * np.minimum.outer(cosines, cosines)
    members = merged(likeness, topics.sizes, cosines, count or min(_ALIKE + _BIAS_FACTOR * around.bias, _MOST_ALIKE))

    centres = normalize(members @ centres).astype(np.float32)
    found, typicality = np.zeros(len(uses.rows), np.int64), np.zeros(len(uses.rows))
    for part in np.array_split(np.arange(len(found)), -(-len(found) // _SLICE)):
        vectors = around.use_vectors(part)
        found[part] = topics.assign(vectors, members)
        typicality[part] = np.vecdot(vectors, centres[found[part]])
    if count and len(np.unique(found[counted])) < len(members):  # Senses that were asked for may hardly differ.
        own = members[:, topics.numbers]
        found[sample] = np.where(own.any(axis=0), own.argmax(axis=0), found[sample])
    sizes = np.bincount(found[counted], minlength=len(members))
    order = np.argsort(-sizes, kind="stable")
    senses, order = np.where(sizes[found] > 0, np.argsort(order)[found], 0), order[sizes[order] > 0]
    beside = around.counts(counted, senses[counted])
    return Induced(senses, typicality, _labels(model, around, beside, association, centres[order]))


def _labels(
    model: Model, around: _Contexts, beside: np.ndarray, association: np.ndarray, centres: np.ndarray
) -> list[str]:
    """Words that are frequent `beside` a sense and rare beside the others, and near the sense's centre in the model."""
    scores = beside**2 / beside.sum(axis=0).clip(1e-9) * association * (centres @ around.vectors.T).clip(1e-3)
    labels: list[str] = []
    for own, counts in zip(np.argsort(-scores, axis=1, kind="stable")[:, : 3 * _LABEL_WORDS], beside, strict=True):
        words = [model.words[row] for row in around.rows[own[counts[own] > 0]]]
        words.sort(key=lambda word: len(word.encode()) == 1)  # A lone letter says little.
        label = ", ".join(words[:_LABEL_WORDS])
        labels.append(f"{label} ({len(labels) + 1})" if label in labels else label)
    return labels


def _smoothed(vectors: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Each unit vector plus the mean of its nearest in the `sample`, other than itself."""
    count = min(_NEIGHBOURS, len(sample) // 4)
    if not count:
        return vectors
    distances = 1 - vectors @ sample.T
    distances[distances < 1e-4] = 2
    nearest = np.argpartition(distances, count, axis=1)[:, :count]
    return normalize(vectors + weighted_sums(np.full(nearest.shape, 1 / count, np.float32), nearest, sample))


def _k_means(vectors: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Spherical k-means from a greedy k-means++ start. scikit-learn's takes longer to import than a word to study."""
    centres = [vectors[rng.integers(len(vectors))]]
    nearest = vectors @ centres[0]
    while len(centres) < count:
        chances = (1 - nearest.astype(float)).clip(1e-6) ** 2
        tried = vectors[rng.choice(len(vectors), 4, p=chances / chances.sum())]
        covers = np.maximum(tried @ vectors.T, nearest)
        best = covers.sum(axis=1).argmax()
        centres, nearest = [*centres, tried[best]], covers[best]
    means = np.array(centres)
    for _ in range(_ROUNDS):
        clusters = numbered((vectors @ means.T).argmax(axis=1))
        means = normalize(sums_by(clusters, vectors))
    return clusters


def _merges(likeness: np.ndarray, sizes: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """Each stage of merging: clusters x topics of their numbers of uses, and the likeness of the next two to merge."""
    members, raised = np.diag(sizes.astype(float)), np.exp(_SHARPNESS * likeness)
    while len(members) > 1:
        shares = members / members.sum(axis=1, keepdims=True)
        means = np.triu(shares @ raised @ shares.T, 1)
        first, second = np.unravel_index(means.argmax(), means.shape)
        yield members.copy(), float(np.log(means[first, second]) / _SHARPNESS)
        members[first] += members[second]
        members = np.delete(members, second, axis=0)
    yield members, -np.inf


def merged(likeness: np.ndarray, sizes: np.ndarray, cosines: np.ndarray, until: int | float) -> np.ndarray:
    """Senses x topics of their numbers of uses, merged `until` a count or a likeness. Too small ones are left out."""

    def are_senses(members: np.ndarray) -> np.ndarray:
        uses = members.sum(axis=1)
        least = np.where(members @ cosines >= _SOME_COSINE * uses, _SMALL_SHARE, _FAIR_SHARE) * sizes.sum()
        return (uses >= np.maximum(least, _FEWEST_USES)) | (uses == uses.max())

    stages = list(_merges(likeness, sizes))
    if isinstance(until, float):
        members = next(members for members, alike in stages if alike < until)
        return members[are_senses(members)]
    enough = [members for members, _ in stages if are_senses(members).sum() >= until]
    members = (enough or [members for members, _ in stages if len(members) >= min(until, len(sizes))])[-1]
    return members[np.lexsort((-members.sum(axis=1), ~are_senses(members)))[:until]]
