"""Batches of text to batches of token numbers, without the GIL."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gpuvec import tokens as tokenizer
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.metadata import Fields
from gpuvec.ingestion.repeats import Sentences, mark_sentences
from gpuvec.ingestion.tagging import Tagger
from gpuvec.reading import tagged
from gpuvec.reading.text_batches import DOCUMENTS, INSIDE, Facts, TextBatch
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.scratch import Scratch
from gpuvec.tokens.interning import Interner, Known, hashed, terminated
from gpuvec.tokens.layout import FORM_MASK, SENTENCE_START
from gpuvec.tokens.rows import scan_rows
from gpuvec.tokens.strings import Strings
from gpuvec.words.normalizer import clean

NOTHING_KNOWN = Interner(2).known


class Documents(NamedTuple):
    """The documents that start in a batch: at which token, from which file, and their names and fields."""

    starts: np.ndarray
    files: np.ndarray
    names: np.ndarray
    fields: Fields


class TokenBatch(NamedTuple):
    """A token below `known` is the corpus's number for its form. Any other is `known` plus an index into `forms`,
    the spellings that the corpus did not have yet. If `forms` is empty, those of the last batch that had any are meant.
    """

    tokens: np.ndarray
    known: int
    forms: np.ndarray
    sentences: Sentences
    documents: Documents
    facts: Facts


def tokenize(
    texts: Sequence[TextBatch], known: Known, language: str, tagger: Tagger | None, scratch: Scratch
) -> list[TokenBatch]:
    """Consecutive `texts` for the same scanner give one batch. Their buffers are changed."""
    joined = (TextBatch.joined(list(alike)) for _, alike in itertools.groupby(texts, lambda text: text.scanner))
    return [_tokenize(text, known, language, tagger, scratch) for text in joined]


def _tokenize(text: TextBatch, known: Known, language: str, tagger: Tagger | None, scratch: Scratch) -> TokenBatch:
    pieces, continues = (text.buffer, text.begins, text.ends), text.before == INSIDE
    if text.scanner == "text":
        starts, stops, opens, firsts = tokenizer.scan(*pieces, text.line_ends, continues, language, scratch)
    else:
        starts, stops, opens, firsts = scan_rows(*pieces, continues, int(text.scanner == "conllu"))
    hashes = hashed(text.buffer, starts, stops, scratch.empty("hashes", len(starts), np.uint64))
    is_tagged = text.scanner in tagged.ANNOTATORS
    known = NOTHING_KNOWN if is_tagged or tagger else known
    tokens, forms = known.number(text.buffer, starts, stops, hashes)
    if is_tagged:
        forms = Strings.of(map(tagged.ANNOTATORS[text.scanner], Strings(forms))).data
    elif tagger and len(tokens):
        tokens, forms = _with_tags(tagger, tokens, Strings(forms).tolist(), opens)
    if is_tagged or tagger:
        hashes = hashed(*terminated(forms))[tokens]
    sentences = mark_sentences(tokens, opens, hashes, bool(len(text.after) and text.after[-1] == INSIDE))
    return TokenBatch(tokens, known.size, forms, sentences, _documents(text, firsts), text.facts)


def _documents(text: TextBatch, firsts: np.ndarray) -> Documents:
    """An empty line or record is no document."""
    kept = (text.before == DOCUMENTS) & ((firsts[1:] > firsts[:-1]) | (text.after != DOCUMENTS))
    if kept.all():
        return Documents(firsts[:-1], text.files, text.names, text.fields)
    places = np.flatnonzero(kept)
    fields = {name: Strings(column).take(places).data for name, column in text.fields.items()}
    return Documents(firsts[places], text.files[places], Strings(text.names).take(places).data, fields)


def _with_tags(
    tagger: Tagger, tokens: np.ndarray, forms: list[str], opens: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The tokens and forms once each distinct pair of a form and a tag is a form of its own."""
    keys = tokens.astype(np.int64) << 8 | tagger(list(map(clean, forms)), tokens, opens)
    distinct, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)  # Forms are numbered as they first occur, whatever the batches.
    annotated = (tagged.annotated(forms[key >> 8], "", chr(key & 255).strip("\0")) for key in distinct[order].tolist())
    return np.argsort(order).astype(np.uint32)[numbers], Strings.of(annotated).data


def of_corpus(corpus: Corpus, first_file: int, runtime: Runtime) -> Iterator[TokenBatch]:
    """A finished corpus, to be joined with others. Its first batch has all the forms."""
    forms, bounds = corpus.table.forms.data, corpus.document_bounds[:-1]
    form_hashes, files = hashed(*terminated(forms)), corpus.array("documents/files")
    all_names, all_fields = Strings(corpus.array("documents/names")), corpus.field_columns

    def batch(block: tuple[int, np.ndarray]) -> TokenBatch:
        start, stop, tokens = block[0], block[0] + len(block[1]), block[1] & FORM_MASK
        sentences = mark_sentences(tokens, block[1] >= SENTENCE_START, form_hashes[tokens], False)
        first, last = np.searchsorted(bounds, [start, stop + (stop == corpus.token_count)])
        names, fields = all_names.part(first, last), {name: all_fields[name].part(first, last) for name in all_fields}
        documents = Documents(bounds[first:last] - start, files[first:last] + first_file, names, fields)
        facts = Counter([] if start else [("format", "corpus")])
        return TokenBatch(tokens, 0, forms[:0] if start else forms, sentences, documents, facts)

    return runtime.map(batch, corpus.sentence_blocks(runtime.map))
