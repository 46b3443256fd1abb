"""Table 8: interpretability on SEMCAT, against gensim's word2vec and fastText trained on the first corpus."""

import sys

import numpy as np
import published
from comparison import mean_and_spread
from study import StudiedCorpus, Study, main

import gpuvec
from gpuvec.evaluation import as_model, evaluate
from gpuvec.selection import word2vec

BASES = ["SA+G_c", "SA+published G_c", "SA", "A", "frequent", "random of A"]


def table8(study: Study) -> None:
    if not study.categories:
        print("Table 8 was left out: it needs --categories.", file=sys.stderr)
        return
    corpus, matrix = study.first, study.first.matrix
    models = {
        (name, seed): gpuvec.embed(matrix, basis, method="explicit", **study.resources)
        for name in filter(study.can_make, BASES)
        for seed, basis in enumerate(corpus.bases(name))
    }
    trained = word2vec.trained_vectors(matrix, corpus.settings(), study.runtime, corpus.workspace)
    for name, vectors in (("word2vec", trained), ("fastText", fasttext(corpus))):
        models[name, 0] = as_model(vectors, matrix.words, like=matrix)
    scores = dict(zip(models, evaluate(list(models.values()), study.categories), strict=True))
    rows = []
    for name in dict.fromkeys(name for name, _ in models):
        values = [score.value for (other, _), score in scores.items() if other == name]
        dimensions = len(models[name, 0].dimensions)
        rows.append([name, dimensions, len(values), mean_and_spread(values), published.INTERPRETABILITY.get(name)])
    caption = (
        f"Table 8: interpretability on one vocabulary, with {scores['A', 0].covered:,} category words. "
        f"Golden words are from {study.size.runs} swarms a corpus."
    )
    study.write("table8", ["vectors", "dims", "seeds", "interpretability", "published"], rows, caption)


def fasttext(corpus: StudiedCorpus) -> np.ndarray:
    """Vectors for the matrix's words, trained as word2vec's are."""
    epochs = corpus.settings().epochs

    def train() -> np.ndarray:
        from gensim.models import FastText

        # More buckets than n-grams would only take memory: gensim's default of two million is 2.4 GB.
        buckets = min(2_000_000, 40 * len(corpus.matrix.words))
        model = FastText(vector_size=word2vec.DIMENSIONS, min_count=0, epochs=epochs, bucket=buckets, workers=1)
        return word2vec.train(model, corpus.matrix, gpuvec.load(corpus.corpus), corpus.study.runtime)

    return corpus.workspace.arrays("fasttext.npz", lambda: [corpus.matrix.fingerprint, epochs], lambda: [train()])[0]


if __name__ == "__main__":
    main(table8)
