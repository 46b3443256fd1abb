"""Blending what a corpus says of each word with a base's vector, by how far the two disagree. See docs/base.md."""

import numpy as np
from scipy.special import expit

from gpuvec.linalg.lengths import normalize
from gpuvec.linalg.procrustes import best_rotation
from gpuvec.linalg.tall import Tall

# The constants are those of the table in docs/base.md.
# A word with n uses has the weight n / (n + HALF_USES) as evidence.
HALF_USES = 40
# A word's own share is at least this times t⁴, up to a half, for t the usual agreement of words with its count.
USUAL_SHARE = 5.0
# A word takes a new sense as the evidence for one passes THRESHOLD ± SOFTNESS, in standard deviations of chance.
THRESHOLD, SOFTNESS = 1.7, 0.2
# It keeps only one of the base's senses as its rivals' lead crosses this range; by half with NARROWING_USES uses.
NARROWING, NARROWING_USES = (1.0, 2.8), 250
# A word's rivals are the few other words, of the commonest, whose vectors in the base best match its uses.
_RIVALS, _CANDIDATES = 5, 5000
_COMMONEST, _FOLDS = 50, 5


def blend(
    own: np.ndarray, contexts: np.ndarray, general: np.ndarray, counts: np.ndarray, shared: np.ndarray, tall: Tall
) -> tuple[np.ndarray, np.ndarray]:
    """Each word's unit vector in the base's space, and the share of it that is the corpus's.

    A word has three unit vectors: its `own` from the corpus's model, that of its `contexts` in the base's space, and
    the base's `general` one, which is zeros if the base lacks it. The base is at least as wide as the corpus's model.
    The words in the mask `shared` align the two. Words are most frequent first.
    """
    known, weights = np.asarray(general.any(axis=1)), shared * _reliability(counts)
    # Both spaces are centred, and the base's centre is put back at the end. The means are shrunk towards zero, or a
    # corpus of very few words would be left with zeros.
    own = normalize(own - weights @ own / (weights.sum() + 1))
    centre = general[shared].sum(axis=0) / np.float32(shared.sum() + 1)
    general = (general - centre) * known[:, None]
    lengths = np.linalg.norm(general, axis=1)
    lengths[~known] = np.median(lengths[shared])
    general = normalize(general)

    held_out = _held_out_alignment(own, general, weights)
    agreement = np.vecdot(held_out, general)
    # The own vector and the contexts each count by the square of their mean agreement with the base.
    own_weight = np.average(agreement, weights=weights).clip(0.01) ** 2
    context_weight = np.average(np.vecdot(contexts, general), weights=weights).clip(0.01) ** 2
    contexts = contexts * (context_weight / own_weight)
    uses = normalize(held_out + contexts)

    moved = np.where(known, _moved(uses, general, agreement, counts, shared, tall), np.float32(1))
    shares = moved + (1 - moved) * _usual_share(np.vecdot(uses, general), counts, shared)

    # One rotation for all words keeps the corpus's own cosines.
    uses = normalize(own @ best_rotation((own.T * (weights * (1 - moved))) @ general) + contexts)
    mixed = normalize(np.sqrt(1 - shares)[:, None] * general + np.sqrt(shares)[:, None] * uses)
    return normalize(centre + lengths[:, None] * mixed), shares


def _held_out_alignment(own: np.ndarray, general: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`own`, rotated onto `general` by weighted orthogonal Procrustes.

    Each word's rotation is fitted on the other folds, since a fit on the word itself would hide that it disagrees.
    """
    folds = [slice(start, None, _FOLDS) for start in range(_FOLDS)]
    products = [(own[fold].T * weights[fold]) @ general[fold] for fold in folds]
    aligned = np.empty_like(general)
    for fold, product in zip(folds, products, strict=True):
        aligned[fold] = own[fold] @ best_rotation(sum(products) - product)
    return aligned


def _moved(
    uses: np.ndarray, general: np.ndarray, agreement: np.ndarray, counts: np.ndarray, shared: np.ndarray, tall: Tall
) -> np.ndarray:
    """From 0 to 1: how far each word leaves the base, because its uses match other words better than itself.

    Low agreement alone is no evidence: the uses of a vague word, such as "sort", match nothing well.
    """
    candidates = np.flatnonzero(shared)[:_CANDIDATES]
    offered, rivals = general[candidates], min(_RIVALS, len(candidates))
    chance = np.vecdot(uses[candidates], np.roll(offered, 1, axis=0)).std() + 1e-6

    def best_matches(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
        cosines = vectors @ offered.T
        cosines[rows[:, None] == candidates] = 0
        return np.partition(cosines, -rivals, axis=1)[:, -rivals:].mean(axis=1)

    # A few dozen uses can show a sense that the base lacks.
    moved, rows = np.zeros(len(uses), np.float32), np.flatnonzero(counts >= HALF_USES / 4)
    lead = tall.fill(np.empty(len(rows)), best_matches, uses[rows], rows) - 2 * agreement[rows]
    moved[rows] = expit((_reliability(counts[rows]) * lead / chance - THRESHOLD) / SOFTNESS)

    # It takes hundreds to show that one of the base's senses outweighs the rest. The uses of the commonest words, such
    # as "make", resemble one another whatever they mean, so that direction is left out.
    rows, common = np.flatnonzero(counts >= NARROWING_USES / 4), normalize(uses[candidates[:_COMMONEST]].sum(0)[None])
    specific = uses[rows] - uses[rows] @ common.T @ common
    lead = tall.fill(np.empty(len(rows)), best_matches, specific, rows) - agreement[rows]
    narrowed = np.interp(lead / chance, NARROWING, [0, 1]) / (1 + (NARROWING_USES / counts[rows]) ** 4)
    moved[rows] = np.maximum(moved[rows], narrowed)
    return moved


def _reliability(counts: np.ndarray) -> np.ndarray:
    return (counts / (counts + HALF_USES)).astype(np.float32)


def _usual_share(agreement: np.ndarray, counts: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """The least own share of each word, from a regression of the agreement with the base on the count."""
    curve = np.stack([np.ones(len(counts)), counts / (counts + 100)], axis=1)
    fitted = curve @ np.linalg.lstsq(curve[shared], agreement[shared])[0]
    return np.clip(USUAL_SHARE * fitted.clip(0) ** 4, 0, 0.5).astype(np.float32)
