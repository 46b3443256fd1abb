"""The sentences of a corpus in which two words meet."""

from dataclasses import dataclass

import numpy as np

from gpuvec.artifacts.corpus import FORM_MASK, SENTENCE_START, Corpus, as_text
from gpuvec.artifacts.lexicon import word_numbers
from gpuvec.artifacts.model import TOP
from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.word_table import written
from gpuvec.errors import InputError
from gpuvec.runtime.resources import Runtime

# A sentence of up to _WHOLE tokens is shown whole, and a longer one for _CONTEXT tokens around each of the words.
_WHOLE, _CONTEXT = 70, 15
# Bits of a form's role.
_WORD, _FIRST, _SECOND = 1, 2, 4
# Repeated sentences are skipped. Boilerplate could repeat without end, so only this many are read for each shown.
_TRIES = 20


@dataclass(frozen=True)
class Meeting:
    """`forms` are the two words as `text` spells them, `distance` words apart. `document` is a title or a line."""

    text: str
    forms: tuple[str, str]
    distance: int
    file: str
    document: str


@dataclass(frozen=True)
class Evidence:
    """`counts` are the two words' occurrences, and `sentences` the number that hold both."""

    words: tuple[str, str]
    counts: tuple[int, int]
    sentences: int
    examples: list[Meeting]


def evidence(corpus: Corpus | PathLike, word: str, other: str, top: int = TOP) -> Evidence:
    """Examples come from as many documents as they can, and then with the closest words first."""
    if top < 1:
        raise InputError(f"--top cannot be {top}. Give 1 or more.")
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
    table = corpus.table
    counts = table.word_counts()
    first, second = word_numbers(table, [word, other])
    words = table.form_words
    roles = (_WORD * (words >= 0) + _FIRST * (words == first) + _SECOND * (words == second)).astype(np.uint8)
    runtime = Runtime()
    meetings = np.concatenate(
        list(runtime.map(lambda block: _meetings(*block, roles), corpus.sentence_blocks(runtime.map)))
    )
    meetings = meetings[np.argsort(meetings[:, 0], kind="stable")]
    documents = np.searchsorted(corpus.document_bounds, meetings[:, 1], "right") - 1
    repeated = np.ones(len(meetings), bool)
    repeated[np.unique(documents, return_index=True)[1]] = False
    examples: dict[str, Meeting] = {}
    for index in np.argsort(repeated, kind="stable")[: _TRIES * top]:
        example = _example(corpus, int(documents[index]), *meetings[index].tolist())
        examples.setdefault(example.text, example)
        if len(examples) == top:
            break
    spellings, occurrences = (table.words[first], table.words[second]), (int(counts[first]), int(counts[second]))
    return Evidence(spellings, occurrences, len(meetings), list(examples.values()))


def _meetings(position: int, tokens: np.ndarray, roles: np.ndarray) -> np.ndarray:
    """Each sentence's closest pair, as rows of (distance, sentence start, left word, right word, sentence end)."""
    role = roles[tokens & FORM_MASK]
    hits = np.flatnonzero(role > _WORD)
    bounds = np.append(np.flatnonzero(tokens >= SENTENCE_START), len(tokens))
    sentences = np.searchsorted(bounds, hits, "right") - 1
    # The closest pair has no other hit between its words, so only neighbours need a look.
    meet = (sentences[1:] == sentences[:-1]) & (role[hits[1:]] | role[hits[:-1]] == _WORD | _FIRST | _SECOND)
    left, right, sentences = hits[:-1][meet], hits[1:][meet], sentences[1:][meet]
    punctuation = np.flatnonzero(role == 0)
    distances = right - left - (np.searchsorted(punctuation, right) - np.searchsorted(punctuation, left))
    order = np.lexsort((distances, sentences))
    closest = order[np.unique(sentences[order], return_index=True)[1]]
    places = position + np.stack([bounds[sentences], left, right, bounds[sentences + 1]], axis=1)
    return np.column_stack([distances, places])[closest]


def _example(corpus: Corpus, document: int, distance: int, start: int, left: int, right: int, stop: int) -> Meeting:
    def forms(first: int, last: int) -> list[str]:
        return corpus.table.forms.take(corpus.tokens(first, last) & FORM_MASK).tolist()

    context = _CONTEXT if stop - start > _WHOLE else _WHOLE
    first, last = max(start, left - context), min(stop, right + context + 1)
    if right - left > 2 * context + 1:
        shown = [*forms(first, left + context + 1), "…", *forms(right - context, last)]
    else:
        shown = forms(first, last)
    text = "… " * (first > start) + as_text(shown) + " …" * (last < stop)
    pair = written(shown[left - first]), written(shown[right - last])
    return Meeting(text, pair, distance, *corpus.document_name(document))
