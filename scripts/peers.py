"""Other tools' vectors, trained on the tokens of a gpuvec corpus and kept for the words of its matrix."""

import json
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from scipy import sparse

import gpuvec
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.workspace import Workspace, fingerprint
from gpuvec.runtime.resources import Runtime
from gpuvec.selection.word2vec import trained_vectors
from gpuvec.settings.select import SelectSettings

SKIP_GRAM = {"sg": 1, "vector_size": 300, "window": 10, "negative": 5, "sample": 1e-4, "epochs": 5, "seed": 1}
# The resolution of the communities, which sets the number of dimensions.
SINR_GAMMA = 50


def write_sentences(sentences: Iterable[list[str]], path: Path) -> None:
    """A sentence a line: the input on which gensim is fastest."""
    with path.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(sentence) + "\n" for sentence in sentences)


def gensim_vectors(
    kind: str, corpus: Corpus, matrix: Matrix, dims: int, workspace: Workspace
) -> tuple[np.ndarray, float]:
    """Word2Vec's or FastText's vector for each row, trained on all cores, and the seconds of the training.

    It sees every token, stop words too, down to the count of the matrix's rarest word.
    """
    import gensim.models

    settings = SKIP_GRAM | {"vector_size": dims, "min_count": int(matrix.lexicon.counts.min())}
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "sentences.txt")
        write_sentences(corpus, text)

        def train() -> tuple[np.ndarray, float]:
            model = getattr(gensim.models, kind)(workers=Runtime().threads, **settings)
            model.build_vocab(corpus_file=str(text))
            start = time.perf_counter()
            model.train(corpus_file=str(text), total_words=model.corpus_total_words, epochs=model.epochs)
            return model.wv[matrix.words], time.perf_counter() - start

        return _cached(workspace, kind, [fingerprint(text), matrix.words, json.dumps(settings)], train)


def cbow_vectors(matrix: Matrix, workspace: Workspace) -> tuple[np.ndarray, float]:
    """The word2vec of the rules and of the paper's table 8: CBOW under gensim's defaults, on the matrix's words."""

    def train() -> tuple[np.ndarray, float]:
        start = time.perf_counter()
        return trained_vectors(matrix, SelectSettings(), Runtime(), None), time.perf_counter() - start

    return _cached(workspace, "cbow", matrix.fingerprint, train)


def svd_vectors(matrix: Matrix, dims: int, workspace: Workspace) -> tuple[np.ndarray, float]:
    """scikit-learn's truncated SVD of the matrix's PPMI, with the square roots of the singular values."""
    from sklearn.utils.extmath import randomized_svd

    def train() -> tuple[np.ndarray, float]:
        start = time.perf_counter()
        left, values, _ = randomized_svd(matrix.ppmi, dims, n_iter=4, random_state=0)
        return left * np.sqrt(values), time.perf_counter() - start

    return _cached(workspace, "svd", [matrix.fingerprint, dims], train)


def sinr_vectors(corpus: Corpus, matrix: Matrix, workspace: Workspace) -> tuple[np.ndarray, float]:
    """SINr's share of a word's edges in each community of the graph of window-5 pairs with a positive PMI."""
    from sinr.graph_embeddings import SINr

    def train() -> tuple[np.ndarray, float]:
        start, size = time.perf_counter(), len(matrix.words)
        with tempfile.TemporaryDirectory() as folder:
            options = {"weighting": "flat", "window": 5, "vocabulary": size, "contexts": size}
            pairs = gpuvec.count(corpus, Path(folder, "pairs.h5"), **options)
            edges = sparse.coo_matrix(sparse.triu(pairs.counts * (pairs.ppmi > 0), 1))
        model = SINr.load_from_adjacency_matrix(edges, {word: row for row, word in enumerate(matrix.words)})
        model.extract_embeddings(model.detect_communities(gamma=SINR_GAMMA, inspect=False))
        shares, rows = model.get_nr(), model.get_wrd_to_id()
        vectors = np.zeros((size, shares.shape[1]), np.float32)
        known = [row for row, word in enumerate(matrix.words) if word in rows]
        vectors[known] = shares[[rows[matrix.words[row]] for row in known]].astype(np.float32).toarray()
        return vectors, time.perf_counter() - start

    return _cached(workspace, "sinr", [fingerprint(corpus.path), matrix.words, SINR_GAMMA], train)


def _cached(
    workspace: Workspace, name: str, key: object, train: Callable[[], tuple[np.ndarray, float]]
) -> tuple[np.ndarray, float]:
    vectors, seconds = workspace.arrays(f"{name}.npz", lambda: key, train)
    return vectors, float(seconds)
