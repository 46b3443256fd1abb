"""Text to a Corpus: a reader for each format, tokenising, and lemmas or stems."""

import contextlib
import copy
import shutil
from collections import Counter
from pathlib import Path

import numpy as np

from gpuvec.artifacts.corpus import FORM_MASK, SENTENCE_START, Corpus, HeldCorpus, as_text
from gpuvec.artifacts.corpus_file import CorpusWriter
from gpuvec.artifacts.storage import Step
from gpuvec.artifacts.strings import Strings
from gpuvec.artifacts.word_table import WordTable
from gpuvec.errors import InputError
from gpuvec.runtime.column import Column
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf
from gpuvec.settings.ingest import IngestSettings
from gpuvec.text import language, notes
from gpuvec.text.assembly import Assembler
from gpuvec.text.batches import Batch
from gpuvec.text.inputs import Text
from gpuvec.text.runs import RUN_BYTES
from gpuvec.text.source import Source
from gpuvec.text.usage import Read
from gpuvec.text.veto import settled
from gpuvec.text.word_table import WordTableBuilder, renormalized
from gpuvec.tokens.interning import Interner
from gpuvec.words.normalizer import Normalizer

# The first guess at the language rests on at least this many tokens.
_FIRST_TOKENS = 10_000
# What a thread holds, at work and waiting, with room to spare for the rest.
_THREAD_BYTES = 32 * RUN_BYTES

# Gives the tokens `start` to `stop`.


class _OtherLanguage(Exception):
    """The whole text is not in the language of its beginning, by whose rules it was tokenised."""


def ingest(
    source: Source, output: Path | None, runtime: Runtime, scratch: Path | None = None, resume: Path | None = None
) -> Corpus:
    """The corpus, written to any `output`. Every rank calls this, and several ranks need an `output` to share.

    With no output it stays in memory, up to a quarter of the runtime's. The rest goes to a nameless file in `scratch`.
    The folder `resume` is for this source alone. It keeps what is read until the corpus is whole, and is then removed.
    """
    if output is None and runtime.ranks.size > 1:
        raise ValueError("Several ranks need an output file.")
    scratch, runtime = scratch or (output.parent if output else None), copy.copy(runtime)
    runtime.threads = max(1, min(runtime.threads, runtime.memory // _THREAD_BYTES))
    guess = runtime.ranks.on_root(lambda: _first_guess(source).language)
    # Each thread tags a batch of its own.
    with runtime.blas(1) if source.settings.tagger else contextlib.nullcontext():
        try:
            corpus = _ingest(source, guess, source.can_be_read_again, output, runtime, scratch, resume)
        except _OtherLanguage as other:
            corpus = _ingest(source, str(other), False, output, runtime, scratch, resume)
    if resume and runtime.ranks.is_root:
        shutil.rmtree(resume, ignore_errors=True)
    return corpus


def _ingest(
    source: Source,
    rules: str,
    may_reread: bool,
    output: Path | None,
    runtime: Runtime,
    scratch: Path | None,
    resume: Path | None,
) -> Corpus:
    """`rules` is the language to tokenise by."""
    settings, ranks = source.settings, runtime.ranks
    with contextlib.ExitStack() as stack, contextlib.ExitStack() as reading:
        shelf = stack.enter_context(Shelf(runtime.memory // 4, scratch))
        assembler, held = Assembler(settings.dedupe, runtime, shelf), Column(shelf, np.uint32)
        batches = source.batches(assembler.forms, rules, runtime, scratch, resume)
        reading.enter_context(contextlib.closing(batches))
        tokens = assembler.tokens(batches, reading.enter_context(Shelf(runtime.memory // 4, scratch)))
        reading.enter_context(contextlib.closing(tokens))
        writer = stack.enter_context(CorpusWriter(output, runtime)) if output else None
        if writer:
            writer.write_tokens(tokens, assembler.first)
            writer.write_columns(assembler.columns)
        else:
            list(map(held.append, tokens))
        reading.close()
        whole = assembler.whole()

        def read(start: int, stop: int) -> np.ndarray:
            return (writer or held).read(start, np.empty(max(0, min(stop, totals.tokens) - start), np.uint32))

        if whole:
            (totals, counts), forms = whole, Strings(assembler.forms.strings().copy())
            verdict = language.judge(forms, read, totals.tokens, settings)
        judged = ranks.on_root(lambda: verdict.normalizer.language)
        if judged != rules and may_reread:
            raise _OtherLanguage(judged)
        if whole:
            table, remarks = _words(forms, counts, verdict.normalizer, read, runtime.alone())
            told = notes.source_notes(source.facts + totals.facts) + notes.corpus_notes(totals, table, settings.dedupe)
            history = (Step("ingest", settings.as_dict(), told + verdict.notes + remarks),)
            if writer is None:
                stack.pop_all()
                return HeldCorpus(shelf, assembler.columns | {"tokens": held}, table, Strings.of(source.names), history)
            writer.finish(totals.tokens, table, Strings.of(source.names), history)
    ranks.barrier()  # The file is whole before any rank goes on to read it.
    return Corpus(output)  # type: ignore[arg-type]


def _words(
    forms: Strings, counts: np.ndarray, normalizer: Normalizer, read: Read, runtime: Runtime
) -> tuple[WordTable, list[str]]:
    """The table of a finished corpus, and notes on it."""
    builder, remarks = WordTableBuilder(normalizer, keep_tags=True), []
    builder.add(forms)
    table = builder.table(forms, counts)
    if table.tagged and builder.tagged_forms < len(forms):  # Or bank and bank-n would be two words.
        table = renormalized(table, normalizer)
        remarks.append("Only some files have parts of speech, so none are kept.")
    if not len(table.words):
        raise InputError("The text holds no words. Check the files with --preview, and --format or --text-field.")
    return settled(table, read, int(counts.sum()), runtime), remarks


def _first_guess(source: Source) -> Normalizer:
    forms, tokens = _joined(source.beginning(source.settings.language or "en", _FIRST_TOKENS))
    return language.first_guess(forms, tokens, source.settings)


def _joined(batches: list[Batch]) -> tuple[Strings, np.ndarray]:
    """The forms and the first tokens of batches that each have all their forms."""
    forms, parts = Interner(), [np.zeros(0, np.uint32)]
    for batch in batches:
        tokens = batch.tokens[: 10 * _FIRST_TOKENS]
        parts.append(forms.add_terminated(batch.forms)[tokens & FORM_MASK] | tokens & SENTENCE_START)
    return Strings(forms.strings()), np.concatenate(parts)


def preview(text: Text, settings: IngestSettings, count: int = 8) -> tuple[list[str], list[tuple[str, list[str]]]]:
    """Notes on how the text would be read, and its first sentences: as written, and as the words to be counted."""
    source = Source(text, settings)
    normalizer = _first_guess(source)
    batches = source.beginning(normalizer.language, _FIRST_TOKENS, settings.tagger)
    all_forms, tokens = _joined(batches)
    if not len(tokens):
        raise InputError("The text holds no words. Check --format or --text-field.")
    builder, sentences = WordTableBuilder(normalizer, keep_tags=True), []
    for sentence in np.split(tokens, np.flatnonzero(tokens >= SENTENCE_START)[1 : count + 1])[:count]:
        forms = all_forms.take(sentence[:200] & FORM_MASK).tolist()
        sentences.append((as_text(forms), list(filter(None, map(builder.word, forms)))))
    return notes.source_notes(sum((batch.facts for batch in batches), Counter(source.facts))), sentences
