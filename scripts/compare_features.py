"""TextVectorizer against averaged skip-gram, as features for logistic regression with few and with many labels.

Both learn their vectors from all the training texts, without the labels. The last texts are the test. C, and the way in
which skip-gram's vectors are averaged, are chosen on the last quarter of the training texts.
"""

import argparse
import csv
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import smart_open
from peers import SKIP_GRAM, write_sentences
from reporting import write_table
from sklearn.linear_model import LogisticRegression

import gpuvec
from gpuvec.artifacts.workspace import Workspace, fingerprint
from gpuvec.runtime.resources import Runtime

#: Values of C, for features whose variances sum to 1.
STRENGTHS = 10 ** np.arange(-2, 2.1, 0.5)
MOST_DRAWS = 20


def skip_gram_means(texts: list[str], training: int) -> list[np.ndarray]:
    """Each text's mean of skip-gram's vectors, and of its unit vectors."""
    from gensim.models import Word2Vec
    from gensim.utils import simple_preprocess

    tokens = [simple_preprocess(re.sub("<[^>]*>", " ", text), min_len=1, max_len=30) for text in texts]
    with tempfile.TemporaryDirectory() as folder:
        write_sentences(tokens[:training], sentences := Path(folder, "sentences.txt"))
        keyed = Word2Vec(corpus_file=str(sentences), workers=Runtime().threads, **SKIP_GRAM).wv
    rows = [[keyed.key_to_index[word] for word in words if word in keyed] for words in tokens]
    return [
        np.array([vectors[own].sum(axis=0) / max(len(own), 1) for own in rows])
        for vectors in (keyed.vectors, keyed.get_normed_vectors())
    ]


def tuned_hits(variants: list[np.ndarray], labels: np.ndarray, training: int, size: int) -> tuple[float, np.ndarray]:
    """The best validation accuracy with `size` labels, and how often that setting is right on each test text.

    Both are means over disjoint draws of the labelled texts.
    """
    held = training * 3 // 4
    draws = [slice(start, start + size) for start in range(0, max(held - size, 0) + 1, size)][:MOST_DRAWS]
    found = []
    for features in variants:
        features = features - features[:training].mean(axis=0)
        features /= np.sqrt(features[:training].var(axis=0).sum())
        accuracy = np.zeros(len(STRENGTHS))
        for draw in draws:
            classifier = LogisticRegression(max_iter=1000, warm_start=True)
            for place, strength in enumerate(STRENGTHS):
                classifier.set_params(C=strength).fit(features[:held][draw], labels[:held][draw])
                accuracy[place] += classifier.score(features[held:training], labels[held:training]) / len(draws)
        found.append((accuracy.max(), STRENGTHS[accuracy.argmax()], features))
    validated, strength, features = max(found, key=lambda setting: setting[0])
    classifiers = (LogisticRegression(C=strength, max_iter=1000).fit(features[draw], labels[draw]) for draw in draws)
    return validated, np.mean([fitted.predict(features[training:]) == labels[training:] for fitted in classifiers], 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="a shuffled table with the columns text and label")
    parser.add_argument("--test", type=int, default=5000, help="how many of the last texts are the test")
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 2000, 20000], help="numbers of labels")
    parser.add_argument("--model", type=Path, help="a model.h5 to use, in place of one built from the training texts")
    parser.add_argument("--adapt", action=argparse.BooleanOptionalAction, help="TextVectorizer's parameter")
    parser.add_argument("--validate", action="store_true", help="leave the test out of the table, to choose settings")
    parser.add_argument("--out", type=Path, default=Path("results/features"))
    args = parser.parse_args()

    with smart_open.open(args.csv, encoding="utf-8-sig", newline="") as file:
        records = list(csv.DictReader(file))
    texts, labels = [record["text"] for record in records], np.array([record["label"] for record in records])
    training = len(texts) - args.test
    if max(args.sizes) > training:
        sys.exit(f"Error: {args.csv} has {training:,} texts before the test. Give smaller --sizes or --test.")

    key = [fingerprint(args.csv), training, SKIP_GRAM]
    raw, unit = Workspace(args.out).arrays("skip-gram.npz", key.copy, lambda: skip_gram_means(texts, training))
    lengths = np.linalg.norm(raw, axis=1, keepdims=True)
    peer = [raw, unit, raw / np.where(lengths > 0, lengths, 1)]
    ours = gpuvec.TextVectorizer(args.model, adapt=args.adapt).fit(texts[:training]).transform(texts)

    header = ["labels", "validation: gpuvec", "skip-gram", "test: gpuvec", "skip-gram", "difference, 95% interval"]
    rows = []
    for size in args.sizes:
        validated, hits = zip(*(tuned_hits(side, labels, training, size) for side in ([ours], peer)), strict=True)
        gains = 100 * (hits[0] - hits[1])
        margin = 1.96 * gains.std(ddof=1) / np.sqrt(len(gains))
        figures = (f"{100 * accuracy:.1f}" for accuracy in (*validated, hits[0].mean(), hits[1].mean()))
        rows.append([f"{size:,}", *figures, f"{gains.mean():+.1f} ± {margin:.1f}"])
    width = 3 if args.validate else len(header)
    caption = f"Accuracy in percent, with {ours.shape[1]} named dimensions and {peer[0].shape[1]} of skip-gram."
    write_table(args.out / "features", header[:width], [row[:width] for row in rows], caption)


if __name__ == "__main__":
    main()
