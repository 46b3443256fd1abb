"""Predict the labels of a CSV file's texts from their mean word vectors, and show which named dimensions decide."""

import argparse
import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

sys.path.append(str(Path(__file__).parents[1]))
from reporting import write_table

import gpuvec
from gpuvec.artifacts.corpus import as_text
from gpuvec.errors import GpuvecError, InputError
from gpuvec.tokens.layout import FORM_MASK

FOLDS = 5


def labelled_texts(path: Path, label_field: str, text_field: str | None, encoding: str) -> tuple[list[str], list[str]]:
    """The texts that have a label, and their labels."""
    with tempfile.TemporaryDirectory() as folder:
        corpus = gpuvec.ingest(
            path, Path(folder, "corpus.h5"), normalize="none", text_field=text_field, encoding=encoding
        )
        forms = np.array(corpus.table.forms.tolist(), object)[corpus.tokens(0, corpus.token_count) & FORM_MASK]
        records = zip(itertools.pairwise(corpus.document_bounds), corpus.field(label_field), strict=True)
        labelled = [(as_text(forms[start:stop].tolist()), label) for (start, stop), label in records if label]
    texts, labels = [text for text, _ in labelled], [label for _, label in labelled]
    counts = np.unique(labels, return_counts=True)[1]
    if len(counts) < 2 or counts.min() < FOLDS:
        raise InputError(f"The field {label_field!r} needs two or more labels, each on at least {FOLDS} texts.")
    return texts, labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a model.h5")
    parser.add_argument("csv", type=Path, help="a table with a header row, a text column and a label column")
    parser.add_argument("--label-field", default="label")
    parser.add_argument("--text-field")
    parser.add_argument("--encoding", default="utf-8")
    parser.add_argument("--top", type=int, default=8, help="dimensions to show for each label")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results")
    args = parser.parse_args()

    model = gpuvec.load(args.model)
    texts, labels = labelled_texts(args.csv, args.label_field, args.text_field, args.encoding)
    vectors = model.transform(texts)
    # Strong regularisation keeps correlated dimensions from taking large weights of opposite sign.
    classifier = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=1000))
    accuracy = cross_val_score(classifier, vectors, labels, cv=StratifiedKFold(FOLDS, shuffle=True, random_state=0))
    weights = classifier.fit(vectors, labels)[-1].coef_
    weights = np.concatenate([-weights, weights]) if len(weights) == 1 else weights

    # The words of the texts that give a dimension most of its value.
    rows = [row for word in " ".join(texts).split() if (row := model.lexicon.find(word.strip('.,;:!?"()'))) is not None]
    words, counts = np.unique(rows, return_counts=True)
    contributions = model.unit_vectors(words) ** 2 * np.log(counts)[:, None]
    table = []
    for name, own in zip(classifier.classes_, weights, strict=True):
        for column in np.argsort(-own)[: args.top]:
            carriers = ", ".join(model.words[row] for row in words[np.argsort(-contributions[:, column])[:4]])
            table.append([str(name), model.dimensions[column], float(own[column]), carriers])
    commonest = np.unique(labels, return_counts=True)[1].max() / len(labels)
    caption = (
        f"{len(texts):,} texts. Accuracy over {FOLDS} folds: {accuracy.mean():.1%} ± {accuracy.std():.1%}; "
        f"always the commonest label: {commonest:.1%}."
    )
    write_table(args.out / "sentiment", ["label", "dimension", "weight", "typical words"], table, caption)


if __name__ == "__main__":
    try:
        main()
    except GpuvecError as error:
        sys.exit(f"Error: {error}")
