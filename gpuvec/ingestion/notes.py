"""What `ingest` tells of its decisions and of the corpus."""

from gpuvec.artifacts.corpus import as_text
from gpuvec.artifacts.privacy import private
from gpuvec.ingestion.assembly import Totals
from gpuvec.reading.text_batches import Facts
from gpuvec.tokens.layout import FORM_MASK
from gpuvec.words.word_table import WordTable

_LINES = {
    "wrapped": "wrapped prose",
    "sentence": "a sentence a line",
    "paragraph": "a line end also ends a sentence",
    "document": "a document a line",
}
_UNREAD = {
    "skipped": "Skipped as not corpus text",
    "needs the extra": "Skipped, because the `documents` extra is not installed",
    "scan": "PDF files with no text, which may be scans",
}
_WORDS = {"lemma": "lemmas", "stem": "stems", "lower": "lower-case words", "none": "words as written"}


def source_notes(facts: Facts) -> list[str]:
    def listed(kind: str) -> list[tuple[str, int]]:
        return sorted((value, count) for (name, value), count in facts.items() if name == kind)

    notes = []
    for kind, phrases in {"format": {}, "lines": _LINES, "text field": {}}.items():
        if found := [f"{phrases.get(value, value)} ({n:,} file{'s' * (n > 1)})" for value, n in listed(kind)]:
            notes.append(f"{kind.capitalize()}: {', '.join(found)}.")
    notes += [f"Records with no text: {count:,}." for _, count in listed("records with no text")]
    for reason, heading in _UNREAD.items():
        if names := [name for name, _ in listed(reason)]:
            more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
            notes.append(f"{heading}: {private(', '.join(names[:3]))}{more}.")
    return notes


def corpus_notes(totals: Totals, table: WordTable, dedupe: bool) -> list[str]:
    kind = ("tagged " if table.tagged else "") + _WORDS[table.normalizer.mode]
    notes = [
        f"{table.word_counts().sum():,} words in {totals.sentences:,} sentences and {totals.documents:,} documents.",
        f"Language: {table.normalizer.language}. {len(table.forms):,} spellings gave {len(table.words):,} {kind}.",
    ]
    if totals.repeated_sentences:
        share = totals.repeated_tokens / (totals.tokens + (totals.repeated_tokens if dedupe else 0))
        note = f"Repeated sentences: {totals.repeated_sentences:,} ({share:.1%} of the text)"
        if len(tokens := totals.commonest_repeat()):
            example = as_text(table.forms.take(tokens & FORM_MASK).tolist())
            note += f', such as "{private(example[:80])}"'
        notes.append(note + ("; removed." if dedupe else "; --dedupe removes them."))
    return notes
