"""Word sense induction: parting one word's uses into senses, without being told how many there are.

The uses are cut into many small clusters, which are topics. Topics are then merged for as long as they are alike in the
words that bear on the word itself: *loan* and *deposit* do on *bank*, and *Singapore* does not.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpuvec.analysis.uses import COMMON, Contexts, Occurrences, sums_by, weighted_sums

#: A sense is told from this many words on each side. One at a distance d weighs exp(−_DECAY d).
SENSE_WINDOW = 20

_DECAY = 0.13
# Senses are found in a sample of the uses. Each use is first moved towards its nearest in the sample.
_SAMPLE, _NEIGHBOURS, _SLICE = 1500, 10, 2048
_TOPICS, _TOPIC_USES, _ROUNDS = 20, 15, 12
# Two topics' likeness is the cosine of their bearing words, plus a part of that of all their words, less a part of
# their cosine with the word, which its own vector lends to all of them.
_PLAIN, _LENT = 0.5, 0.3
# Two senses are one if their topics are this alike, in a mean that leans to the likest pairs.
_ALIKE, _LEAN = 0.33, 6
# A sense has some uses, and a fair share of all, or else a small share and a fair cosine with the word.
_FEWEST_USES, _FAIR_SHARE, _SMALL_SHARE, _FAIR_COSINE = 8, 0.07, 0.02, 0.15
# What a cosine weighs against the logarithm of a sense's share, when a use is assigned.
_CONCENTRATION, _MIXTURE_ROUNDS = 12, 3
_LABEL_WORDS = 3


class Induced(NamedTuple):
    """Each use's sense, from the commonest, and its cosine with that sense. Each sense has a label of words."""

    senses: np.ndarray
    cosines: np.ndarray
    labels: list[tuple[str, ...]]


def induce(contexts: Contexts, uses: Occurrences, word: np.ndarray, count: int | None = None) -> Induced:
    """`uses` have SENSE_WINDOW words on each side, and `word` is the word's own unit vector."""
    model, rng = contexts.model, np.random.default_rng(0)
    # The model's own counts say what is common: the corpus may be nothing but sentences with this word.
    shares = model.lexicon.counts * ~model.lexicon.stop + 0.5
    shares /= shares.sum()
    rarities = COMMON / (COMMON + shares)
    mean = (shares * rarities / (shares @ rarities) * model.inverse_norms).astype(np.float32) @ model.vectors
    rows, places = np.unique(uses.rows.clip(0), return_inverse=True)
    places, vectors, word = places.reshape(uses.rows.shape), model.unit_vectors(rows) - mean, _unit(word - mean)
    nearness = (uses.rows >= 0) * np.exp(-_DECAY * np.abs(np.r_[-SENSE_WINDOW:0, 1 : SENSE_WINDOW + 1]))
    related = (_unit(vectors) @ word).clip(0)

    def read(chosen: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return _unit(
            weighted_sums((nearness[chosen] * weights[places[chosen]]).astype(np.float32), places[chosen], vectors)
        )

    sample = np.sort(rng.permutation(np.flatnonzero(~uses.copied))[:_SAMPLE])
    weights = rarities[rows] * np.sqrt(related + 0.1)
    sampled = read(sample, weights)
    smooth = _smoothed(sampled, sampled)
    topics = _k_means(_smoothed(smooth, smooth), max(min(len(sample) // _TOPIC_USES, _TOPICS), count or 1), rng)

    # A word bears on the target if it is near it in the model, and stands beside it more often than chance would.
    seen = np.bincount(places[sample].ravel(), nearness[sample].ravel(), len(rows))
    association = np.log((seen - 0.7).clip(1e-9) / seen.sum() / shares[rows]).clip(0) + 0.01
    cosines = _unit(sums_by(topics, sampled)) @ word
    likeness = _cosines(read(sample, association * (related + 0.05)), topics) - _LENT * np.minimum.outer(
        cosines, cosines
    )
    likeness += _PLAIN * _cosines(read(sample, rarities[rows]), topics)
    senses = _senses(likeness, np.bincount(topics), cosines, count)[topics]

    centres, priors = _mixture(smooth, senses, count is not None)
    scores = np.empty((2, len(places), len(centres)), np.float32)
    for part in np.array_split(np.arange(len(places)), -(-len(places) // _SLICE)):
        own = read(part, weights)
        scores[:, part] = (_smoothed(own, sampled) if len(centres) > 1 else own) @ centres.T + priors, own @ centres.T
    found = scores[0].argmax(axis=1)
    sizes = np.bincount(found[~uses.copied], minlength=len(centres))
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    senses = np.argsort(np.argsort(-sizes, kind="stable"))[found].clip(None, len(order) - 1)

    counted = nearness * ~uses.copied[:, None]
    beside = np.bincount((senses[:, None] * len(rows) + places).ravel(), counted.ravel(), len(order) * len(rows))
    beside = beside.reshape(len(order), -1)
    # A label's words are frequent beside the sense, rare beside the others, and near it in the model.
    merits = (
        beside**1.5 / beside.sum(axis=0).clip(1e-9) * association * (_unit(centres[order]) @ _unit(vectors).T).clip(0)
    )
    best = np.argsort(-merits, axis=1, kind="stable")[:, :_LABEL_WORDS]
    labels = [tuple(model.words[rows[at]] for at in own if beside[sense, at]) for sense, own in enumerate(best)]
    return Induced(senses, scores[1, np.arange(len(found)), found] / _CONCENTRATION, labels)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.vecdot(vectors, vectors)).clip(1e-9)[..., None]


def _smoothed(vectors: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Each unit vector plus the mean of its nearest in the `sample`, other than itself."""
    count = min(_NEIGHBOURS, len(sample) // 4)
    if not count:
        return vectors
    distances = 1 - vectors @ sample.T
    distances[distances < 1e-4] = 2
    nearest = np.argpartition(distances, count, axis=1)[:, :count]
    return _unit(vectors + weighted_sums(np.full(nearest.shape, 1 / count, np.float32), nearest, sample))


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
        clusters = np.unique((vectors @ means.T).argmax(axis=1), return_inverse=True)[1]
        means = _unit(sums_by(clusters, vectors))
    return clusters


def _cosines(vectors: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Between the clusters' means, whose lengths are corrected for the noise in a mean of few unit vectors."""
    sums, sizes = sums_by(clusters, vectors), np.bincount(clusters)
    squares = np.vecdot(sums, sums)
    lengths = np.sqrt(np.maximum((squares - sizes) * sizes / (sizes - 1).clip(1), squares / 4)).clip(1e-9)
    return sums @ sums.T / np.outer(lengths, lengths)


def _merges(likeness: np.ndarray, sizes: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """Ever fewer clusters of topics: clusters x topics of their uses, and the likeness of the two to be merged next."""
    members, raised = np.diag(sizes.astype(float)), np.exp(_LEAN * likeness)
    while len(members) > 1:
        shares = members / members.sum(axis=1, keepdims=True)
        means = np.triu(shares @ raised @ shares.T, 1)
        first, second = np.unravel_index(means.argmax(), means.shape)
        yield members.copy(), float(np.log(means[first, second]) / _LEAN)
        members[first] += members[second]
        members = np.delete(members, second, axis=0)
    yield members, -np.inf


def _senses(likeness: np.ndarray, sizes: np.ndarray, cosines: np.ndarray, count: int | None) -> np.ndarray:
    """Each topic's sense, or -1 if its cluster is too slight to be one."""

    def are_senses(members: np.ndarray) -> np.ndarray:
        uses = members.sum(axis=1)
        least = np.where(members @ cosines >= _FAIR_COSINE * uses, _SMALL_SHARE, _FAIR_SHARE) * sizes.sum()
        return (uses >= np.maximum(least, _FEWEST_USES)) | (uses == uses.max())

    stages = list(_merges(likeness, sizes))
    if count is None:
        members = next(members for members, alike in stages if alike < _ALIKE)
        members = members[are_senses(members)]
    else:
        enough = [members for members, _ in stages if are_senses(members).sum() >= count]
        members = (enough or [members for members, _ in stages if len(members) >= min(count, len(sizes))])[-1]
        members = members[np.lexsort((-members.sum(axis=1), ~are_senses(members)))[:count]]
    return np.where(members.any(axis=0), members.argmax(axis=0), -1)


def _mixture(vectors: np.ndarray, senses: np.ndarray, keeps_all: bool) -> tuple[np.ndarray, np.ndarray]:
    """The senses' von Mises–Fisher centres and log priors, after some rounds of assigning the uses anew.

    A use of sense -1 starts in none. A sense that dwindles is dropped, unless the mixture `keeps_all`.
    """
    for _ in range(_MIXTURE_ROUNDS):
        sizes = np.bincount(senses + 1)[1:]
        kept = sizes >= (1 if keeps_all else min(_FEWEST_USES, sizes.max()))
        centres = _CONCENTRATION * _unit(sums_by(senses + 1, vectors)[1:][kept])
        priors = np.log(sizes[kept])
        senses = (vectors @ centres.T + priors).argmax(axis=1)
        if keeps_all and np.bincount(senses, minlength=len(priors)).min() < sizes.min() / 2:
            return centres, np.zeros(len(priors))
    return centres, priors
