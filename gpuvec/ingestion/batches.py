"""Runs of text to token numbers, without the GIL."""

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
from gpuvec.reading.runs import DOCUMENTS, INSIDE, Facts, Run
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


class Batch(NamedTuple):
    """Tokenised text. A token below `known` is the corpus's number for its form; any other is `known` plus an index
    into `forms`, the spellings that were new. If `forms` is empty, the index is into those of the last batch with some.
    """

    tokens: np.ndarray
    known: int
    forms: np.ndarray
    sentences: Sentences
    documents: Documents
    facts: Facts


def tokenize(runs: Sequence[Run], known: Known, language: str, tagger: Tagger | None, scratch: Scratch) -> list[Batch]:
    """A batch for each stretch of runs that one scanner takes. The runs are used up."""
    stretches = itertools.groupby(runs, lambda run: run.scanner)
    return [_tokenize(Run.joined(list(stretch)), known, language, tagger, scratch) for _, stretch in stretches]


def _tokenize(run: Run, known: Known, language: str, tagger: Tagger | None, scratch: Scratch) -> Batch:
    pieces, continues = (run.buffer, run.begins, run.ends), run.before == INSIDE
    if run.scanner == "text":
        starts, stops, opens, firsts = tokenizer.scan(*pieces, run.line_ends, continues, language, scratch)
    else:
        starts, stops, opens, firsts = scan_rows(*pieces, continues, int(run.scanner == "conllu"))
    hashes = hashed(run.buffer, starts, stops, scratch.empty("hashes", len(starts), np.uint64))
    is_tagged = run.scanner in tagged.ANNOTATORS
    known = NOTHING_KNOWN if is_tagged or tagger else known
    tokens, forms = known.number(run.buffer, starts, stops, hashes)
    if is_tagged or (tagger and len(tokens)):
        if is_tagged:
            forms = Strings.of(map(tagged.ANNOTATORS[run.scanner], Strings(forms))).data
        elif tagger:
            tokens, forms = _with_tags(tagger, tokens, Strings(forms).tolist(), opens)
        hashes = hashed(*terminated(forms))[tokens]
    sentences = mark_sentences(tokens, opens, hashes, bool(len(run.after) and run.after[-1] == INSIDE))
    return Batch(tokens, known.size, forms, sentences, _documents(run, firsts), run.facts)


def _documents(run: Run, firsts: np.ndarray) -> Documents:
    """An empty line or record is no document."""
    kept = (run.before == DOCUMENTS) & ((firsts[1:] > firsts[:-1]) | (run.after != DOCUMENTS))
    if kept.all():
        return Documents(firsts[:-1], run.files, run.names, run.fields)
    places = np.flatnonzero(kept)
    fields = {name: Strings(column).take(places).data for name, column in run.fields.items()}
    return Documents(firsts[places], run.files[places], Strings(run.names).take(places).data, fields)


def _with_tags(
    tagger: Tagger, tokens: np.ndarray, forms: list[str], opens: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    keys = tokens.astype(np.int64) << 8 | tagger(list(map(clean, forms)), tokens, opens)
    distinct, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)  # Forms are numbered as they first occur, whatever the batches.
    annotated = (tagged.annotated(forms[key >> 8], "", chr(key & 255).strip("\0")) for key in distinct[order].tolist())
    return np.argsort(order).astype(np.uint32)[numbers], Strings.of(annotated).data


def of_corpus(corpus: Corpus, first_file: int, runtime: Runtime) -> Iterator[Batch]:
    """A finished corpus, to be joined with others. Its first batch has all the forms."""
    forms, bounds = corpus.table.forms.data, corpus.document_bounds[:-1]
    form_hashes, files = hashed(*terminated(forms)), corpus.array("documents/files")
    all_names, all_fields = Strings(corpus.array("documents/names")), corpus.field_columns

    def batch(block: tuple[int, np.ndarray]) -> Batch:
        start, stop, tokens = block[0], block[0] + len(block[1]), block[1] & FORM_MASK
        sentences = mark_sentences(tokens, block[1] >= SENTENCE_START, form_hashes[tokens], False)
        first, last = np.searchsorted(bounds, [start, stop + (stop == corpus.token_count)])
        names, fields = all_names.part(first, last), {name: all_fields[name].part(first, last) for name in all_fields}
        documents = Documents(bounds[first:last] - start, files[first:last] + first_file, names, fields)
        facts = Counter([] if start else [("format", "corpus")])
        return Batch(tokens, 0, forms[:0] if start else forms, sentences, documents, facts)

    return runtime.map(batch, corpus.sentence_blocks(runtime.map))
