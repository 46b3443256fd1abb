"""Text to a Corpus: a reader for each format, tokenising, and lemmas or stems."""

import contextlib
import tempfile
from pathlib import Path

import numpy as np

from gpuvec.artifacts import storage
from gpuvec.artifacts.corpus import DOCUMENT_COLUMNS, FORM_MASK, SENTENCE_START, Corpus, HeldCorpus, as_text
from gpuvec.artifacts.corpus_file import CorpusWriter
from gpuvec.artifacts.strings import Strings
from gpuvec.artifacts.word_table import WordTable
from gpuvec.errors import InputError
from gpuvec.runtime.column import Column
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf
from gpuvec.settings.ingest import IngestSettings
from gpuvec.text import batches
from gpuvec.text.assembly import Assembler
from gpuvec.text.language import choose_normalizer
from gpuvec.text.pieces import Facts
from gpuvec.text.source import Source, Text
from gpuvec.text.word_table import WordTableBuilder

_LINES = {
    "wrapped": "wrapped prose",
    "sentence": "a sentence a line",
    "paragraph": "a line end also ends a sentence",
    "document": "a document a line",
}
_WORDS = {"lemma": "lemmas", "stem": "stems", "lower": "lower-case words", "none": "words as written"}


def ingest(source: Source, output: Path | None, runtime: Runtime, scratch: Path | None = None) -> Corpus:
    """The corpus, written to any `output`. Every rank calls this, and several ranks need an `output` to share.

    With no output it stays in memory, up to a quarter of the runtime's. The rest goes to a nameless file in `scratch`.
    """
    if output is None and runtime.ranks.size > 1:
        raise ValueError("Several ranks need an output file.")
    settings, scratch = source.settings, scratch or (output and output.parent)
    stream = source.batches(runtime, scratch or Path(tempfile.gettempdir()))
    blas = runtime.blas(1) if settings.tagger else contextlib.nullcontext()  # Each thread tags a batch of its own.
    with blas, contextlib.closing(stream), contextlib.ExitStack() as stack:
        if not runtime.ranks.is_root:
            list(stream)
        else:
            shelf = stack.enter_context(Shelf(runtime.memory // 4, scratch))
            columns = {name: Column(shelf, dtype) for name, dtype in DOCUMENT_COLUMNS.items()}
            assembler, tokens = Assembler(columns, settings, runtime), Column(shelf, np.uint32)
            if output is None:
                list(map(tokens.append, assembler.tokens(stream)))
            else:
                writer = stack.enter_context(CorpusWriter(output, runtime.alone()))
                writer.write_tokens(assembler.tokens(stream))
            table, files = assembler.finish(), Strings.of(source.names)
            notes = _source_notes(source.facts)
            notes += _corpus_notes(assembler, table, len(columns["documents/files"]), settings)
            history = (storage.Step("ingest", settings.as_dict(), notes),)
            if output is None:
                stack.pop_all()
                return HeldCorpus(shelf, columns | {"tokens": tokens}, table, files, history)
            writer.write_columns(columns)
            writer.finish(assembler.position, table, files, history)
    runtime.ranks.broadcast(None)  # The file is whole before any rank goes on to read it.
    assert output is not None
    return Corpus(output)


def preview(text: Text, settings: IngestSettings, count: int = 8) -> tuple[list[str], list[tuple[str, list[str]]]]:
    """Notes on how the text would be read, and its first sentences: as written, and as the words to be counted."""
    source, language = Source(text, settings), settings.language or "en"
    runs = batches.gather(source.pieces(range(len(source.files)), source.facts, lambda _: None), 1 << 16)
    tokenized = (batches.tokenize_batch(run, language, settings.tagger) for run in runs)
    batch = next((batch for batch in tokenized if len(batch.tokens)), None)
    if batch is None:
        raise InputError("The text holds no words. Check --format or --text-field.")
    builder = WordTableBuilder(choose_normalizer(batch.forms, batch.form_counts, settings), keep_tags=True)
    sentences = []
    for tokens in np.split(batch.tokens, np.flatnonzero(batch.tokens >= SENTENCE_START)[1 : count + 1])[:count]:
        forms = batch.forms.take(tokens[:200] & FORM_MASK).tolist()
        sentences.append((as_text(forms), list(filter(None, map(builder.word, forms)))))
    return _source_notes(source.facts), sentences


def _source_notes(facts: Facts) -> list[str]:
    def listed(kind: str) -> list[tuple[str, int]]:
        return sorted((value, count) for (name, value), count in facts.items() if name == kind)

    def with_files(kind: str) -> str:
        return ", ".join(
            f"{_LINES.get(value, value) if kind == 'lines' else value} ({count:,} file{'s' * (count > 1)})"
            for value, count in listed(kind)
        )

    notes = [f"{kind.capitalize()}: {with_files(kind)}." for kind in ("format", "lines", "text field") if listed(kind)]
    notes += [f"Records with no text: {count:,}." for _, count in listed("records with no text")]
    if skipped := [name for name, _ in listed("skipped")]:
        more = f" and {len(skipped) - 3:,} more" if len(skipped) > 3 else ""
        notes.append(f"Skipped as not corpus text: {', '.join(skipped[:3])}{more}.")
    return notes


def _corpus_notes(assembler: Assembler, table: WordTable, documents: int, settings: IngestSettings) -> list[str]:
    words, tokens = int(table.word_counts().sum()), int(table.form_counts.sum())
    kind = ("tagged " if table.tagged else "") + _WORDS[settings.normalize]
    notes = [
        f"{words:,} words in {assembler.sentences:,} sentences and {documents:,} documents.",
        f"Language: {table.normalizer.language}. {len(table.forms):,} spellings gave {len(table.words):,} {kind}.",
    ]
    if assembler.dropped_tags:
        notes.append("Only some files have parts of speech, so none are kept.")
    if assembler.repeated_sentences:
        share = assembler.repeated_tokens / (tokens + settings.dedupe * assembler.repeated_tokens)
        example = assembler.commonest_repeat(table.forms)
        notes.append(
            f"Repeated sentences: {assembler.repeated_sentences:,} ({share:.1%} of the text)"
            + (f', such as "{example[:80]}"' if example else "")
            + ("; removed." if settings.dedupe else "; --dedupe removes them.")
        )
    return notes
