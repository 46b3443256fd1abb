"""Text to a Corpus: a reader for each format, tokenising, and lemmas or stems."""

import contextlib
import copy
import functools
import shutil
from collections import Counter
from pathlib import Path

import numpy as np

from gpuvec.artifacts.corpus import Corpus, HeldCorpus, as_text
from gpuvec.artifacts.corpus_file import CorpusWriter
from gpuvec.artifacts.storage import Step
from gpuvec.errors import InputError
from gpuvec.ingestion import language, notes
from gpuvec.ingestion.assembly import Assembler
from gpuvec.ingestion.batches import TokenBatch
from gpuvec.ingestion.source import Source, Tokenizing
from gpuvec.ingestion.tagging import Tagger, tagger_on_processes
from gpuvec.reading.inputs import Text
from gpuvec.reading.text_batches import BATCH_BYTES
from gpuvec.runtime.column import Column
from gpuvec.runtime.ranks import Map
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf
from gpuvec.settings.ingest import IngestSettings
from gpuvec.tokens.interning import Interner
from gpuvec.tokens.layout import FORM_MASK, SENTENCE_START
from gpuvec.tokens.strings import Strings
from gpuvec.words.normalizer import Normalizer
from gpuvec.words.normalizing import WordTableBuilder, renormalized, with_words_mended
from gpuvec.words.veto import settled
from gpuvec.words.word_table import WordTable

# The first guess at the language rests on at least this many tokens.
_FIRST_TOKENS = 10_000
# The memory that each thread needs: half for its batches, and half for results that wait for their turn.
_THREAD_BYTES = 48 * BATCH_BYTES


class _OtherLanguage(Exception):
    """The whole text is not in the language of its beginning, by whose rules it was tokenised."""


def ingest(
    source: Source, output: Path | None, runtime: Runtime, scratch: Path | None = None, resume: Path | None = None
) -> Corpus:
    """The corpus, written to any `output`. Every rank calls this, and several ranks need an `output` to share.

    With no output it takes up to a quarter of the runtime's memory, and the rest goes to a nameless file in `scratch`.
    The folder `resume` holds checkpoints of this source alone, and is removed once the corpus is whole.
    """
    if output is None and runtime.ranks.size > 1:
        raise ValueError("Several ranks need an output file.")
    scratch, runtime = scratch or (output.parent if output else None), copy.copy(runtime)
    runtime.threads = max(1, min(runtime.threads, runtime.memory // _THREAD_BYTES))
    guess = runtime.ranks.on_root(lambda: _first_guess(source).language)
    pipeline = source.settings.tagger
    with tagger_on_processes(pipeline, runtime) if pipeline else contextlib.nullcontext() as tagger:
        tokenizing = Tokenizing(guess, tagger, runtime, scratch, resume)
        try:
            corpus = _ingest(source, output, tokenizing, may_reread=source.can_be_read_again)
        except _OtherLanguage as other:
            corpus = _ingest(source, output, tokenizing._replace(language=str(other)), may_reread=False)
    if resume and runtime.ranks.is_root:
        shutil.rmtree(resume, ignore_errors=True)
    return corpus


def _ingest(source: Source, output: Path | None, tokenizing: Tokenizing, may_reread: bool) -> Corpus:
    runtime, settings, files = tokenizing.runtime, source.settings, Strings.of(source.names)
    with contextlib.ExitStack() as stack:
        shelf = stack.enter_context(Shelf(runtime.memory // (16 if output else 4), tokenizing.scratch))
        assembler, held = Assembler(settings.dedupe, runtime, shelf), Column(shelf, np.uint32)
        writer = stack.enter_context(CorpusWriter(output, runtime)) if output else None
        with (
            Shelf(runtime.memory // 4, tokenizing.scratch) as waiting,
            contextlib.closing(source.batches(assembler.forms, tokenizing)) as batches,
            contextlib.closing(assembler.tokens(batches, waiting)) as tokens,
        ):
            if writer:
                writer.write_tokens(tokens, assembler.first)
            else:
                list(map(held.append, tokens))
        field_names, columns = assembler.document_columns()
        if writer:
            writer.write_columns(columns)
        totals, forms, counts = assembler.whole()

        def read(start: int, stop: int) -> np.ndarray:
            return (writer or held).read(start, np.empty(max(0, min(stop, totals.tokens) - start), np.uint32))

        normalizer, language_notes = runtime.ranks.on_root(lambda: language.judge(forms, read, totals.tokens, settings))
        if normalizer.language != tokenizing.language and may_reread:
            raise _OtherLanguage(normalizer.language)
        if proposal := runtime.ranks.with_help(functools.partial(_words, forms, counts, normalizer)):  # On rank 0.
            # The table may have its own copy of the forms, and millions of them take hundreds of megabytes.
            del forms
            runtime.tidy()
            table = settled(proposal[0], read, totals.tokens, runtime.alone())
            told = notes.source_notes(source.facts + totals.facts) + notes.corpus_notes(totals, table, settings.dedupe)
            history = (Step("ingest", settings.as_dict(), told + language_notes + proposal[1]),)
            if writer is None:
                stack.pop_all()
                return HeldCorpus(shelf, columns | {"tokens": held}, table, files, field_names, history)
            writer.finish(totals.tokens, table, files, field_names, history)
    runtime.ranks.barrier()  # The file is whole before any rank goes on to read it.
    assert output
    return Corpus(output)


def _words(forms: Strings, counts: np.ndarray, normalizer: Normalizer, mapping: Map) -> tuple[WordTable, list[str]]:
    """The table that the rules propose for a finished corpus, and notes on it."""
    builder, remarks = WordTableBuilder(normalizer, keep_tags=True), []
    builder.add(forms, mapping)
    table = builder.table(forms, counts)
    if table.tagged and builder.tagged_forms < len(forms):  # Or bank and bank-n would be two words.
        table = renormalized(table, normalizer, mapping)
        remarks.append("Only some files have parts of speech, so none are kept.")
    if not len(table.words):
        raise InputError("The text holds no words. Check the files with --preview, and --format or --text-field.")
    return with_words_mended(table), remarks


def _first_guess(source: Source) -> Normalizer:
    """The normaliser for the language that the text begins in."""
    forms, tokens = _joined(source.beginning(source.settings.language or "en", _FIRST_TOKENS))
    return language.judge(forms, lambda start, stop: tokens[start:stop], len(tokens), source.settings)[0]


def _joined(batches: list[TokenBatch]) -> tuple[Strings, np.ndarray]:
    """The forms and the first tokens of batches that each list all their forms, under one numbering."""
    forms, parts = Interner(), [np.zeros(0, np.uint32)]
    for batch in batches:
        tokens = batch.tokens[: 10 * _FIRST_TOKENS]
        parts.append(forms.add_terminated(batch.forms)[tokens & FORM_MASK] | tokens & SENTENCE_START)
    return Strings(forms.strings()), np.concatenate(parts)


def preview(text: Text, settings: IngestSettings, count: int = 8) -> tuple[list[str], list[tuple[str, list[str]]]]:
    """Notes on how the text would be read, and its first sentences: as written, and as the words to be counted."""
    source = Source(text, settings)
    if source.corpora and not source.files:
        raise InputError(f"{source.corpora[0].name} is already read. --preview takes text.")
    normalizer = _first_guess(source)
    batches = source.beginning(normalizer.language, _FIRST_TOKENS, Tagger(settings.tagger) if settings.tagger else None)
    all_forms, tokens = _joined(batches)
    if not len(tokens):
        raise InputError("The text holds no words. Check --format or --text-field.")
    counts, sentences = np.bincount(tokens & FORM_MASK, minlength=len(all_forms)), []
    proposed, _ = _words(all_forms, counts, normalizer, map)
    table = settled(proposed, lambda start, stop: tokens[start:stop], len(tokens), Runtime())
    for sentence in np.split(tokens, np.flatnonzero(tokens >= SENTENCE_START)[1 : count + 1])[:count]:
        forms = sentence[:200] & FORM_MASK
        words = table.form_words[forms]
        sentences.append((as_text(table.forms.take(forms).tolist()), table.words.take(words[words >= 0]).tolist()))
    return notes.source_notes(sum((batch.facts for batch in batches), Counter(source.facts))), sentences
