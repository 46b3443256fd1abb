"""Whether words differ between two groups of documents by more than chance would make them.

Both groups' models are built on one basis, then again on documents drawn with replacement within each group, for
intervals, and again with the group labels shuffled over the documents, as a control.
"""

import argparse
import itertools
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from reporting import write_table

import gpuvec
from gpuvec.artifacts.corpus import FORM_MASK, SENTENCE_START
from gpuvec.artifacts.word_table import written
from gpuvec.evaluation.comparison import MIN_COUNT, Change, Comparison

Document = list[list[str]]

_DIMENSIONS = 3


def grouped_documents(corpus: gpuvec.Corpus, field: str, groups: list[str]) -> list[list[Document]]:
    """Each group's documents, as sentences of tokens as written."""
    forms = np.array([written(form) for form in corpus.table.forms], object)
    labels = [str(label).strip().casefold() for label in corpus.field(field)]
    found: dict[str, list[Document]] = {group.casefold(): [] for group in groups}
    tokens = corpus.tokens(0, corpus.token_count)
    for label, (start, stop) in zip(labels, itertools.pairwise(corpus.document_bounds), strict=True):
        if label in found:
            sentences = np.split(
                forms[tokens[start:stop] & FORM_MASK], np.flatnonzero(tokens[start:stop] >= SENTENCE_START)
            )
            found[label].append([sentence.tolist() for sentence in sentences if len(sentence)])
    if len(found) < 2 or min(map(len, found.values())) < 2:
        values = ", ".join(sorted(set(labels))[:20])
        raise gpuvec.InputError(f"Name two groups of at least two documents each. The values of {field} are {values}.")
    return list(found.values())


def differences(comparison: Comparison | None, observed: Change, names: list[str]) -> tuple[float, np.ndarray]:
    """A word's distance, and B - A on each of `names`. NaN if a group of this resample lacks the word."""
    if comparison is None or observed.word not in comparison.words:
        return np.nan, np.full(len(names), np.nan)
    change = comparison.word(observed.word, len(names))
    gaps = {name: b - a for name, a, b in change.dimensions}
    return change.distance, np.array([gaps.get(name, 0) for name in names])


def p_value(observed: float, shuffled: np.ndarray) -> str:
    """A shuffle with no result counts as being at least as extreme."""
    return f"{(1 + np.sum(~(shuffled < observed))) / (1 + len(shuffled)):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a corpus.h5 whose documents have the field")
    parser.add_argument("field", help="such as party")
    parser.add_argument("groups", nargs=2, metavar="GROUP", help="two of its values")
    parser.add_argument("--basis", type=Path, required=True, help="the dimension words")
    parser.add_argument("--words", nargs="+", default=[], help="default: the ten that differ most")
    parser.add_argument("--method", choices=["explicit", "anchored"], default="explicit")
    parser.add_argument("--min-count", type=int, default=MIN_COUNT, help="for the words that differ most")
    parser.add_argument("--resamples", type=int, default=199, help="of each kind; 19 is a quick size")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=Path("results/groups"), help="a folder for the tables")
    args = parser.parse_args()

    corpus = gpuvec.Corpus(args.corpus)
    groups = grouped_documents(corpus, args.field, args.groups)
    normalizer, rng = corpus.table.normalizer, np.random.default_rng(args.seed)
    options = {"method": args.method, "basis": args.basis}
    # build's own --min-count follows the size of the whole corpus. Keep it, so that figures match `gpuvec compare`'s.
    history = gpuvec.build(corpus, where=[f"{args.field}={args.groups[0]}"], **options).history
    options["min_count"] = next(step.settings["min_count"] for step in history if step.stage == "count")
    options.update(normalize=normalizer.mode, language=normalizer.language)

    def compare(groups: list[list[Document]]) -> Comparison:
        return gpuvec.compare(*(gpuvec.build(itertools.chain(*group), **options) for group in groups))

    def drawn() -> list[list[Document]]:
        return [[group[index] for index in rng.integers(len(group), size=len(group))] for group in groups]

    def shuffled() -> list[list[Document]]:
        pooled = [*groups[0], *groups[1]]
        return [[pooled[index] for index in part] for part in np.split(rng.permutation(len(pooled)), [len(groups[0])])]

    real = compare(groups)
    changes = [real.word(word) for word in args.words] or real.most_different(min_count=args.min_count)

    def repeat(label: str, resample: Callable[[], list[list[Document]]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The largest excess of any word (resamples), distances (x words) and differences (x dimensions)."""
        excesses, measured = np.full(args.resamples, np.nan), []
        for index in range(args.resamples):
            print(f"{label} {index + 1} of {args.resamples}", end="\r", file=sys.stderr)
            comparison = None
            try:
                comparison = compare(resample())
                (most,) = comparison.most_different(1, args.min_count)
                excesses[index] = most.distance - most.typical
            except gpuvec.GpuvecError:
                pass  # A small group's resample can lack a dimension word. The tables count these.
            measured.append([differences(comparison, change, real.dimensions) for change in changes])
        print(file=sys.stderr)
        distances, gaps = (np.array([[pair[part] for pair in row] for row in measured]) for part in (0, 1))
        return excesses, distances, gaps

    _, _, drawn_gaps = repeat("Bootstrap", drawn)
    excesses, distances, shuffled_gaps = repeat("Shuffle", shuffled)

    words, dimensions = [], []
    for index, change in enumerate(changes):
        chance = distances[:, index][~np.isnan(distances[:, index])]
        limit = float(np.quantile(chance, 0.95)) if len(chance) else None
        p_values = p_value(change.distance, distances[:, index]), p_value(change.distance - change.typical, excesses)
        words.append([change.word, *change.counts, change.distance, limit, len(chance), *p_values])
        for name, a, b in change.dimensions[:_DIMENSIONS]:
            gaps = drawn_gaps[:, index, real.dimensions.index(name)]
            gaps = gaps[~np.isnan(gaps)]
            interval = np.quantile(gaps, [0.025, 0.975]).tolist() if len(gaps) else [None, None]
            p = p_value(abs(b - a), np.abs(shuffled_gaps[:, index]).max(axis=1))
            dimensions.append([change.word, name, a, b, b - a, *interval, len(gaps), p])

    sizes = (f"{name} ({len(group):,} documents)" for name, group in zip(args.groups, groups, strict=True))
    write_table(
        args.output / "words",
        ["word", "count A", "count B", "distance", "shuffled, 95th percentile", "shuffles", "p", "p, any word"],
        words,
        "A is {}, B is {}. ".format(*sizes)
        + "`p` suits a word named beforehand; `p, any word` one that a search found.",
    )
    write_table(
        args.output / "dimensions",
        ["word", "dimension", "A", "B", "B - A", "low", "high", "resamples", "p, any dimension"],
        dimensions,
        "Each word's largest differences, with 95% bootstrap intervals over documents.",
    )


if __name__ == "__main__":
    try:
        main()
    except gpuvec.GpuvecError as error:
        sys.exit(f"Error: {error}")
