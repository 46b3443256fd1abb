"""TextVectorizer against TF-IDF and a small sentence encoder, as a linear SVM's features with few labels and with all.

Each side is fitted on all the training texts, without their labels. Its C is chosen on a fifth of them.
"""

import argparse
import csv
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import smart_open
from reporting import write_table
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

import gpuvec
from gpuvec.artifacts.workspace import Workspace, fingerprint

#: Values of C, from the smallest.
STRENGTHS = 0.1, 0.3, 1, 3, 10, 30
DRAWS = 5
ENCODER, ENCODER_TOKENS = "Xenova/all-MiniLM-L6-v2", 256


def encoded(texts: list[str], threads: int | None) -> np.ndarray:
    """MiniLM's unit vectors, as sentence-transformers makes them: the mean over a text's first 256 word pieces."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json"))
    tokenizer.enable_truncation(ENCODER_TOKENS)
    tokenizer.enable_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Waiting would count as CPU time.
    session = onnxruntime.InferenceSession(hf_hub_download(ENCODER, "onnx/model.onnx"), options)
    vectors, by_length = np.empty((len(texts), 384), np.float32), np.argsort(list(map(len, texts)))
    for batch in np.array_split(by_length, -(-len(texts) // 16)):
        ids = np.array([encoding.ids for encoding in tokenizer.encode_batch([texts[row] for row in batch])])
        mask = (ids > 0).astype(np.int64)
        states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
        vectors[batch] = (states * mask[..., None]).sum(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def timed(make: Callable[[], Any]) -> list[Any]:
    """The result, and the CPU seconds that it took."""
    start = time.process_time()
    return [make(), np.array(time.process_time() - start)]


def accuracy(features: Any, labels: np.ndarray, draws: list[np.ndarray], scored: np.ndarray, strength: float) -> float:
    """In percent, on the texts `scored`: the mean over the draws of labelled texts."""
    classifier = LinearSVC(
        C=strength, dual=True, tol=0.1, max_iter=10_000, random_state=0
    )  # LIBLINEAR's own tolerance.
    scores = [classifier.fit(features[draw], labels[draw]).score(features[scored], labels[scored]) for draw in draws]
    return 100 * float(np.mean(scores))


def best_strength(features: Any, labels: np.ndarray, draws: list[np.ndarray], held_out: np.ndarray) -> float:
    """C rises until the accuracy has fallen."""
    scores: dict[float, float] = {}
    for strength in STRENGTHS:
        scores[strength] = accuracy(features, labels, draws, held_out, strength)
        if scores[strength] < max(scores.values()) - 0.1:
            break
    return max(scores, key=scores.__getitem__)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="a table with a column `text`, and the test texts last")
    parser.add_argument("--label", default="label", help="the column of labels")
    parser.add_argument("--test", type=int, default=5000, help="how many of the last texts are the test")
    parser.add_argument("--train", type=int, help="use only this many of the first texts for training")
    parser.add_argument("--few", type=int, default=150, help="how many labels of each category are few")
    parser.add_argument("--base", type=Path, help="also score TextVectorizer on this base")
    parser.add_argument("--encoder", action="store_true", help="also MiniLM: onnxruntime, tokenizers, huggingface_hub")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--out", type=Path, default=Path("results/features"))
    args = parser.parse_args()

    with smart_open.open(args.csv, encoding="utf-8-sig", newline="") as file:
        records = list(csv.DictReader(file))
    if not 0 < args.test < len(records):
        sys.exit(f"Error: {args.csv} has {len(records):,} texts. Give a smaller --test.")
    records = [*records[: -args.test][: args.train], *records[-args.test :]]
    texts, labels = [record["text"] for record in records], np.array([record[args.label] for record in records])
    count, rng = len(texts) - args.test, np.random.default_rng(0)
    training, test = rng.permutation(count), np.arange(count, len(texts))
    held_out, rest = np.split(training, [count // 5])
    of_category = [rest[labels[rest] == label] for label in np.unique(labels[rest])]
    few = [np.concatenate([rng.permutation(rows)[: args.few] for rows in of_category]) for _ in range(DRAWS)]

    options = {"threads": args.threads}
    vectorizers = {
        "TF-IDF of words": TfidfVectorizer(sublinear_tf=True),
        "TF-IDF of words and pairs": TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), min_df=2),
        "TextVectorizer()": gpuvec.TextVectorizer(options=options),
        **({"TextVectorizer(base=...)": gpuvec.TextVectorizer(base=args.base, options=options)} if args.base else {}),
    }
    gpuvec.TextVectorizer(adapt=True).fit_transform(texts[:100])  # Compiling and loading are not part of the times.
    found = {
        name: timed(lambda one=vectorizer: one.fit(texts[:count]).transform(texts))
        for name, vectorizer in vectorizers.items()
    }
    if args.encoder:
        key = [fingerprint(args.csv), count, args.test]
        found["MiniLM"] = Workspace(args.out).arrays(
            "minilm.npz", key.copy, lambda: timed(lambda: encoded(texts, args.threads))
        )

    rows = []
    for name, (features, seconds) in found.items():
        with_few = accuracy(features, labels, few, test, best_strength(features, labels, few, held_out))
        with_all = accuracy(features, labels, [training], test, best_strength(features, labels, [rest], held_out))
        rows.append([name, f"{with_few:.1f}", f"{with_all:.1f}", f"{seconds:.1f}"])
    header = ["features", f"{len(few[0]):,} labels", f"{count:,} labels", "CPU seconds"]
    caption = f"Accuracy in percent on {args.test:,} test texts, and the time to fit and to transform all texts."
    write_table(args.out / "features", header, rows, caption)


if __name__ == "__main__":
    main()
