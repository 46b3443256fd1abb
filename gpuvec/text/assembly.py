"""Joining batches, in order, into one corpus file."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from gpuvec.artifacts import corpus
from gpuvec.artifacts.corpus import FORM_MASK, SENTENCE_START
from gpuvec.artifacts.strings import Strings
from gpuvec.artifacts.word_table import WordTable
from gpuvec.errors import InputError, ResourceError
from gpuvec.runtime.column import Column
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.resources import format_size
from gpuvec.text.batches import Batch
from gpuvec.text.language import choose_normalizer
from gpuvec.text.sequences import SequenceSet
from gpuvec.text.word_table import WordTableBuilder, renormalized
from gpuvec.tokens.interning import Interner, renumber

# The language is judged on this many tokens.
LANGUAGE_SAMPLE = 100_000
# Without --dedupe, repeats are counted for the notes alone, and only of this many sentences.
REPORTED_SENTENCES = 2_500_000
# A longer sentence is never taken for a repeat: it may go on in the next batch.
LONGEST_REPEAT = 10_000
_SHORTEST_EXAMPLE = 6


class Assembler:
    """The result depends on the text alone, not on where batches end, so any thread or rank count gives one file."""

    def __init__(self, columns: dict[str, Column], settings: IngestSettings, runtime: Runtime) -> None:
        self._columns, self._settings, self._runtime = columns, settings, runtime
        self._forms, self._form_counts = Interner(), np.zeros(0, np.int64)
        self._seen = SequenceSet()
        self.position = 0
        self.sentences = self.repeated_sentences = self.repeated_tokens = 0
        self._examples: Counter[bytes] = Counter()
        self.dropped_tags = False

    def tokens(self, batches: Iterable[Batch]) -> Iterator[np.ndarray]:
        return map(self._record, self._numbered(batches))

    def finish(self) -> WordTable:
        table = self._words.table(Strings(self._forms.strings()), self._form_counts[: self._forms.count])
        if table.tagged and self._words.tagged_forms < len(table.forms):  # Or bank and bank-n would be two words.
            table, self.dropped_tags = renormalized(table, table.normalizer), True
        if not len(table.words):
            raise InputError("The text holds no words. Check the files with --preview, and --format or --text-field.")
        self._columns["documents/bounds"].append(np.array([self.position]))
        return table

    def commonest_repeat(self, forms: Strings) -> str | None:
        for key, _ in self._examples.most_common(1):
            return corpus.as_text(forms.take(np.frombuffer(key, np.uint32) & FORM_MASK).tolist())
        return None

    def _numbered(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """The batches with corpus-wide form numbers. New forms are normalised on the way."""
        numbered = map(self._renumber, batches)
        beginning, count = [], 0
        while count < LANGUAGE_SAMPLE and (batch := next(numbered, None)):
            beginning.append(batch)
            count += len(batch.tokens)
        sample = np.concatenate([np.zeros(0, np.uint32), *(batch.tokens for batch in beginning)])[:LANGUAGE_SAMPLE]
        forms, counts = np.unique(sample & FORM_MASK, return_counts=True)
        normalizer = choose_normalizer(Strings(self._forms.strings()).take(forms), counts, self._settings)
        self._words, normalized = WordTableBuilder(normalizer, keep_tags=True), 0
        for batch in itertools.chain(beginning, numbered):
            self._words.add(Strings(self._forms.strings(normalized)))
            normalized = self._forms.count
            yield batch

    def _renumber(self, batch: Batch) -> Batch:
        numbers = self._forms.add_terminated(batch.forms.data)
        if self._forms.count > len(self._form_counts):
            self._form_counts = np.pad(self._form_counts, (0, self._forms.count))
        renumber(batch.tokens, batch.form_counts, numbers, self._form_counts)
        return batch

    def _record(self, batch: Batch) -> np.ndarray:
        """Note the batch's repeats and documents, and return the tokens to keep."""
        tokens, documents = batch.tokens, batch.documents
        bounds = np.append(np.flatnonzero(tokens >= SENTENCE_START), len(tokens))
        lengths = np.diff(bounds)
        repeated = self._repeats(tokens, bounds) & (lengths <= LONGEST_REPEAT)
        self.repeated_sentences += int(repeated.sum())
        self.repeated_tokens += int(lengths[repeated].sum())
        for sentence in np.flatnonzero(repeated & (lengths >= _SHORTEST_EXAMPLE))[: 10_000 - self._examples.total()]:
            self._examples[tokens[bounds[sentence] : bounds[sentence + 1]].tobytes()] += 1
        kept = np.repeat(~np.append(False, repeated), np.diff(bounds, prepend=0)) if self._settings.dedupe else None
        starts = documents.starts if kept is None else np.append(0, np.cumsum(kept))[documents.starts]
        self._columns["documents/bounds"].append(self.position + starts)
        self._columns["documents/files"].append(documents.files)
        self._columns["documents/names"].append(documents.names.data)
        self._columns["documents/metadata"].append(documents.metadata.data)
        if kept is not None:
            np.subtract.at(self._form_counts, tokens[~kept] & FORM_MASK, 1)
            tokens = tokens[kept]
        self.sentences += len(lengths) - (int(repeated.sum()) if self._settings.dedupe else 0)
        self.position += len(tokens)
        return tokens

    def _repeats(self, tokens: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        if not self._settings.dedupe:
            return self._seen.add(tokens, bounds, REPORTED_SENTENCES)
        if self._seen.nbytes > max(self._runtime.memory // 2, 1 << 26):
            raise ResourceError(
                f"--dedupe has {self._seen.count:,} sentences to remember so far, which takes "
                f"{format_size(self._seen.nbytes)}. Raise --memory: it needs up to 50 bytes a sentence."
            )
        return self._seen.add(tokens, bounds, np.iinfo(np.int64).max)
