"""Other tools' vectors, trained on the tokens of a gpuvec corpus and kept for the words of its matrix."""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.output import replacing
from gpuvec.compute.runtime import Runtime
from gpuvec.workspace import Workspace, fingerprint

SKIP_GRAM = {"sg": 1, "vector_size": 300, "window": 10, "negative": 5, "sample": 1e-4, "epochs": 5, "seed": 1}


def write_sentences(corpus: Corpus, path: Path) -> None:
    """A sentence a line: the input on which gensim is fastest."""
    with path.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(sentence) + "\n" for sentence in corpus)


def gensim_vectors(kind: str, corpus: Corpus, matrix: Matrix, workspace: Workspace) -> tuple[np.ndarray, float]:
    """Word2Vec's or FastText's vector for each row, trained on all cores, and the CPU seconds of the training.

    It sees every token, stop words too, down to the count of the matrix's rarest word.
    """
    import gensim.models

    settings = SKIP_GRAM | {"min_count": int(matrix.lexicon.counts.min())}
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "sentences.txt")
        write_sentences(corpus, text)

        def train() -> tuple[np.ndarray, float]:
            model = getattr(gensim.models, kind)(workers=Runtime().threads, **settings)
            model.build_vocab(corpus_file=str(text))
            start = time.process_time()
            model.train(corpus_file=str(text), total_words=model.corpus_total_words, epochs=model.epochs)
            return model.wv[matrix.words], time.process_time() - start

        return _cached(workspace, kind, [fingerprint(text), matrix.words, json.dumps(settings)], train)


def _cached(
    workspace: Workspace, name: str, key: object, train: Callable[[], tuple[np.ndarray, float]]
) -> tuple[np.ndarray, float]:
    def save(path: Path) -> None:
        vectors, seconds = train()
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez(file, vectors=vectors, seconds=seconds)

    with np.load(workspace.cached(name, ".npz", key, save)) as saved:
        return saved["vectors"], float(saved["seconds"])
