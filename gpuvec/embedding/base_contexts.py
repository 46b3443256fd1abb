"""Where a word's contexts lie in a base's space: the mean of their vectors ("à la carte": Khodak et al. 2018)."""

import numpy as np
from scipy.sparse import csr_array

from gpuvec.artifacts.corpus import Corpus
from gpuvec.linalg.lengths import normalize, unit_rows
from gpuvec.model.model import Model
from gpuvec.tokens.layout import CHUNK, FORM_MASK
from gpuvec.words.lexicon import NO_ROW, Lexicon

# A context is this many of the base's content words on each side, within the document. One d away counts exp(-DECAY d).
WINDOW, DECAY = 5, 0.3
# A word with this share of all contexts counts half (Arora, Liang and Ma 2017).
COMMON = 1e-3
# Of a large corpus, whose own vectors are good without these, only so many chunks are read.
_MOST_CHUNKS = 16


def context_vectors(corpus: Corpus, lexicon: Lexicon, base: Model) -> np.ndarray:
    """For each word of `lexicon`, a unit vector: its mean context less that of all words. Zeros if it has none."""
    own_rows, base_rows = lexicon.form_table_rows(corpus.table), base.lexicon.form_table_rows(corpus.table)
    is_stop = base.lexicon.stop[base_rows] | ((own_rows != NO_ROW) & lexicon.stop[own_rows])
    base_rows = np.where(is_stop, NO_ROW, base_rows)
    starts = range(0, corpus.token_count, CHUNK)
    pairs = csr_array((len(lexicon), len(base)), dtype=np.float32)
    for start in starts[:: -(-len(starts) // _MOST_CHUNKS)]:
        forms = corpus.tokens(start, start + CHUNK) & FORM_MASK
        documents = np.searchsorted(corpus.document_bounds, start + np.arange(len(forms)), "right")
        pairs += _pairs(own_rows[forms], base_rows[forms], documents, pairs.shape)

    used = np.unique(pairs.indices)
    pairs = pairs[:, used]
    pairs.data *= (COMMON / (COMMON + pairs.sum(axis=0) / pairs.sum()))[pairs.indices]
    sums, totals = pairs @ unit_rows(base.vectors[used]), pairs.sum(axis=1)
    return normalize(sums - np.outer(totals, sums.sum(axis=0) / (totals.sum() or 1)))


def _pairs(words: np.ndarray, contexts: np.ndarray, documents: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """The weighted counts, from each token's row as a word and as a context. A word is not its own context."""
    uses, neighbours = np.flatnonzero(words != NO_ROW), np.flatnonzero(contexts != NO_ROW)
    before, after = np.searchsorted(neighbours, uses) - 1, np.searchsorted(neighbours, uses, "right")
    cells = []
    for distance in range(WINDOW):
        for places in before - distance, after + distance:
            inside = (places >= 0) & (places < len(neighbours))
            word, context = uses[inside], neighbours[places[inside]]
            kept = (documents[word] == documents[context]) & (words[word] != words[context])
            weights = np.full(np.count_nonzero(kept), np.exp(-DECAY * distance), np.float32)
            cells.append((weights, words[word[kept]], contexts[context[kept]]))
    weights, rows, columns = map(np.concatenate, zip(*cells, strict=True))
    return csr_array((weights, (rows, columns)), shape)
