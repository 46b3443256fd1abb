"""The sentences of a corpus in which two words or phrases meet."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gpuvec.analysis.grouping import is_repeat
from gpuvec.analysis.quotes import Quote, quote
from gpuvec.analysis.targets import Targets, find_targets
from gpuvec.artifacts.checks import whole_number, word_list
from gpuvec.artifacts.corpus import Corpus, as_text
from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.results import Result, Table
from gpuvec.artifacts.subcorpus import matching
from gpuvec.model.ranking import TOP
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens.layout import FORM_MASK, SENTENCE_START
from gpuvec.words.word_table import PUNCTUATION

# Repeated sentences are skipped. Boilerplate could repeat without end, so only this many are read for each shown.
_TRIES = 20


@dataclass(frozen=True, kw_only=True)
class Meeting(Quote):
    """`forms` are the words as `text` spells them, `distance` words apart."""

    forms: tuple[str, ...]
    distance: int


@dataclass(frozen=True)
class Evidence(Result):
    """`counts` are the words' occurrences, and `sentences` the number that hold both."""

    words: tuple[str, ...]
    counts: tuple[int, ...]
    sentences: int
    examples: list[Meeting]

    def summary(self) -> str:
        names = " and ".join(f"{name} ({count:,})" for name, count in zip(self.words, self.counts, strict=True))
        verb = "meet" if len(self.words) == 2 else "is"
        return f"{names} {verb} in {self.sentences:,} sentence{'' if self.sentences == 1 else 's'}."

    def as_json(self) -> dict[str, object]:
        return vars(self) | {"examples": [example.as_json() for example in self.examples]}

    def _table(self) -> Table:
        rows = [(example.text, example.distance, example.citation) for example in self.examples]
        return Table.of_rows(["text", "distance", "source"], rows, self.summary())


def evidence(
    corpus: Corpus | PathLike, word: str, other: str | None = None, top: int = TOP, where: Sequence[str] | str = ()
) -> Evidence:
    """Examples come from as many documents as they can, and then with the closest words first.

    Either word may be a phrase. With no `other`, the sentences are those that hold `word`.
    """
    top, typed = whole_number(top, "--top", 1), word_list([word] if other is None else [word, other], "words")
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
    chosen = matching(corpus, [where] if isinstance(where, str) else word_list(where, "where"))
    named = find_targets(corpus.table, typed)
    distinct = list(dict.fromkeys(named))
    targets, runtime = Targets(corpus.table, distinct), Runtime()

    def search(block: tuple[int, np.ndarray]) -> tuple[list[int], np.ndarray]:
        position, tokens = block
        starts, stops, numbers = targets.occurrences(tokens)
        own = chosen[np.searchsorted(corpus.document_bounds, position + starts.astype(np.int64), "right") - 1]
        spans = [np.column_stack([starts, stops])[own & (numbers == distinct.index(target))] for target in named]
        return list(map(len, spans)), _meetings(corpus, position, tokens, spans)

    counts, found = zip(*runtime.map(search, corpus.sentence_blocks(runtime.map)), strict=True)
    meetings = np.concatenate(found)
    meetings = meetings[np.argsort(meetings[:, 0], kind="stable")]
    repeated = is_repeat(np.searchsorted(corpus.document_bounds, meetings[:, 1], "right"))
    examples: dict[str, Meeting] = {}
    for distance, *edges in meetings[np.argsort(repeated, kind="stable")[: _TRIES * top]].tolist():
        spans = list(zip(edges[::2], edges[1::2], strict=True))
        forms = (as_text(corpus.table.forms.take(corpus.tokens(*span) & FORM_MASK).tolist()) for span in spans)
        example = Meeting(**vars(quote(corpus, spans)), forms=tuple(forms), distance=distance)
        examples.setdefault(example.text, example)
        if len(examples) == top:
            break
    words = tuple(target.name for target in named)
    return Evidence(words, tuple(np.sum(counts, axis=0).tolist()), len(meetings), list(examples.values()))


def _meetings(corpus: Corpus, position: int, tokens: np.ndarray, spans: list[np.ndarray]) -> np.ndarray:
    """A row for each sentence: the distance of its closest pair, then where each of the two starts and stops."""
    bounds = np.flatnonzero(tokens >= SENTENCE_START)
    if len(spans) == 1:
        pairs, distances = spans[0], np.zeros(len(spans[0]), np.int64)
    else:
        pairs = np.concatenate([_followed(*spans), _followed(*spans[::-1])])
        pairs = pairs[np.equal(*np.searchsorted(bounds, [pairs[:, 0], pairs[:, 2]], "right"))]
        marks = np.flatnonzero(corpus.table.form_words[tokens & FORM_MASK] == PUNCTUATION)
        words_before = pairs[:, 1:3] - np.searchsorted(marks, pairs[:, 1:3])
        distances = words_before[:, 1] - words_before[:, 0] + 1
    sentences = np.searchsorted(bounds, pairs[:, 0], "right")
    order = np.lexsort((pairs[:, 0], distances, sentences))
    closest = order[np.unique(sentences[order], return_index=True)[1]]
    return np.column_stack([distances, position + pairs.astype(np.int64)])[closest]


def _followed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each of the `first` spans beside the next of the `second`."""
    nexts = np.searchsorted(second[:, 0], first[:, 1])
    return np.hstack([first[nexts < len(second)], second[nexts[nexts < len(second)]]])
