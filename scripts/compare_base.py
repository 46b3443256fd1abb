"""The group test's power and false alarms on a small corpus, with a base and without.

A coin puts each document in one of two groups. In one group, some uses of another word are respelt as each planted
word. Any other word that the test finds is a false alarm.
"""

import argparse
import collections
import csv
from pathlib import Path

import numpy as np
import smart_open
from reporting import write_table

import gpuvec
from gpuvec.words.function_words import function_words

#: The words that are studied have this many uses, and so many of them are planted and left alone.
USES, PLANTED, UNTOUCHED = range(50, 200), 40, 100
#: This share of a planted word's uses in one group are another word's.
SHARE = 0.3


def planted(texts: list[str], rng: np.random.Generator) -> tuple[list[dict[str, str]], list[str], list[str]]:
    """The records with their groups, the planted words, and the untouched ones."""
    documents, groups = [text.lower().split() for text in texts], rng.integers(2, size=len(texts))
    counts = collections.Counter(word for document in documents for word in document)
    usable = sorted({word for word, count in counts.items() if count in USES and word.isalpha()} - function_words("en"))
    targets, donors, untouched = np.split(rng.permutation(usable)[: 2 * PLANTED + UNTOUCHED], [PLANTED, 2 * PLANTED])
    places = collections.defaultdict(list)
    for number in np.flatnonzero(groups):
        for place, word in enumerate(documents[number]):
            places[word].append((number, place))
    for target, donor in zip(targets, donors, strict=True):
        for number, place in rng.permutation(places[donor])[: round(len(places[target]) * SHARE / (1 - SHARE))]:
            documents[number][place] = target
    records = [{"text": " ".join(words), "group": "ab"[group]} for words, group in zip(documents, groups, strict=True)]
    return records, targets.tolist(), untouched.tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="a table with a column `text`, in English")
    parser.add_argument("base", type=Path, help="a model.h5")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--out", type=Path, default=Path("results/base"))
    args = parser.parse_args()

    with smart_open.open(args.csv, encoding="utf-8-sig", newline="") as file:
        texts = [record["text"] for record in csv.DictReader(file)]
    bases = {"alone": None, "on the base": gpuvec.load(args.base)}
    found: dict[tuple[str, str], list[bool]] = collections.defaultdict(list)
    for seed in range(args.splits):
        records, targets, untouched = planted(texts, np.random.default_rng(seed))
        corpus = gpuvec.ingest(records, normalize="lower")
        for name, base in bases.items():
            words = [*targets, *untouched]
            result = gpuvec.compare_groups(corpus, "group", words, base=base, permutations=199, threads=args.threads)
            for word, p in result.to_frame()[["word", "p"]].dropna().itertuples(index=False):
                found[name, "planted" if word in targets else "untouched"].append(p <= 0.05)
    kinds = ["planted", "untouched"]
    rows = [
        [name, *(f"{np.mean(found[name, kind]):.1%} of {len(found[name, kind])}" for kind in kinds)] for name in bases
    ]
    write_table(args.out / "power", ["model", *kinds], rows, "Words with p of 0.05 or less.")


if __name__ == "__main__":
    main()
