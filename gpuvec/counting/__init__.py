"""A Corpus to a Matrix: co-occurrence counts, and their PPMI."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from gpuvec.artifacts import storage
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.matrix import Matrix, Origin, Part
from gpuvec.artifacts.rows import Rows, shelved_rows, write_rows
from gpuvec.artifacts.subcorpus import Subcorpus, picked
from gpuvec.artifacts.tables import read_words
from gpuvec.artifacts.workspace import Workspace
from gpuvec.counting.association import PPMI_FLOOR, Association, Scale, add_marginals, column_factors
from gpuvec.counting.listed import table_to_count
from gpuvec.counting.pairs import count_rows
from gpuvec.counting.phrases import find_phrases
from gpuvec.counting.plan import make_coding, near_weights
from gpuvec.counting.vocabulary import choose_vocabulary
from gpuvec.errors import InputError
from gpuvec.linalg.blocks import Block
from gpuvec.runtime.device import Device
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf
from gpuvec.settings.count import CountSettings
from gpuvec.words.public_lexicon import lexicon_of

NO_PAIRS = (
    "No two words of the vocabulary share a sentence. Use more text, or check how it was read with "
    "`gpuvec ingest --preview` and --lines."
)
# The part of the work that a GPU takes over, in seconds of one core.
_SECONDS_PER_TOKEN = 4e-8
# There is at most one phrase for this many words of the vocabulary.
_WORDS_PER_PHRASE = 16


def count(
    corpus: Corpus,
    settings: CountSettings,
    runtime: Runtime,
    keep: Sequence[str] = (),
    scratch: Path | None = None,
    checkpoints: Workspace | None = None,
) -> Matrix | None:
    """On rank 0, a matrix that has only its counts, and may work them out as they are read. Every rank calls this.

    `keep` get a row and a column, as the words of the --keep file do, and a phrase among them a row.
    What outgrows memory goes to `scratch`.
    """
    device = runtime.choose_device(corpus.token_count * _SECONDS_PER_TOKEN / runtime.ranks.size)
    part, text = Subcorpus(corpus, settings.where), picked(corpus, settings.where, runtime)
    form_counts = runtime.ranks.on_root(lambda: part.form_counts(runtime.alone()))
    table = table_to_count(corpus, read_words(settings.keep) if settings.keep else [], runtime)
    word_counts = table.word_counts(form_counts)
    kept_phrases = [word for word in keep if " " in word and table.find([word]) == [None]]
    vocabulary = choose_vocabulary(table, word_counts, settings, [word for word in keep if word not in kept_phrases])
    words = functools.partial(lexicon_of, table, form_counts, vocabulary.numbers, vocabulary.stop)
    lexicon = runtime.meanwhile(lambda: words(settings.min_count)) if runtime.ranks.is_root else None
    limits = settings.min_count, max(vocabulary.content // _WORDS_PER_PHRASE, 100)
    phrases = runtime.ranks.on_root(
        lambda: find_phrases(
            settings.phrases,
            table,
            text.tokens,
            text.token_count,
            vocabulary.stop,
            *limits,
            runtime.alone(),
            form_counts,
            kept_phrases,
        )
    )

    def phrase_rows(tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        starts, _, numbers = phrases.occurrences(tokens)
        return starts, numbers + np.int32(len(vocabulary.numbers))

    coding = make_coding(table, form_counts, vocabulary, phrases.index.lengths, settings)
    occurrences = np.concatenate([word_counts[vocabulary.numbers], phrases.counts])
    rows = count_rows(text, coding, phrase_rows, occurrences, device, runtime, scratch, checkpoints or Workspace())
    if rows is None or lexicon is None:
        return None

    weighting = "1" if settings.weighting == "flat" else f"exp(-{settings.decay:g} d)"
    unit = "words" if settings.distance == "words" else "vocabulary words"
    notes = [f"{text.document_count:,} of {corpus.document_count:,} documents match."] if settings.where else []
    notes += [*vocabulary.notes, *phrases.notes]
    notes.append(f"Weight {weighting} for d up to {len(near_weights(settings)) - 1} {unit}, within a sentence.")
    if others := list(coding.columns.widths)[1:]:
        notes.append(f"Other families of contexts: {', '.join(others)}.")
    history = (*corpus.history, storage.Step("count", settings.as_dict(), [*notes, device.note]))
    origin = Origin(corpus, corpus.token_count, settings.where)
    return Matrix(lexicon().with_phrases(phrases.entries), coding.columns, {"counts": rows}, origin, history)


def with_ppmi(
    counted: Matrix, settings: CountSettings, output: Path | None, runtime: Runtime, scratch: Path | None = None
) -> Matrix:
    """The matrix with its counts stored, and their PPMI: in the file `output`, or else on a shelf."""
    source, (height, width), every_width = counted.parts["counts"], counted.shape, counted.columns.width
    device = runtime.choose_device(counted.origin.tokens * _SECONDS_PER_TOKEN)
    row_sums, column_sums = np.zeros(height, np.uint64), np.zeros(width, np.uint64)

    def summed(blocks: Iterable[Block]) -> Iterator[Block]:
        row = 0
        for block in blocks:
            add_marginals(*block, row_sums[row:], column_sums)
            row += block.height
            yield block

    with storage.create(output, "matrix") if output else contextlib.nullcontext() as file:

        def store(part: Part, blocks: Iterable[Block], width: int) -> Rows:
            if file is None:
                return shelved_rows(blocks, Shelf(runtime.memory // 6, scratch))
            return write_rows(file, part, blocks, width)

        counts = store("counts", summed(_on_host(source, Block.on_host, "Counting", device, runtime)), every_width)
        source.release()
        if not column_sums.any():
            raise InputError(NO_PAIRS)
        factors = column_factors(column_sums, settings.smoothing, settings.shift)
        ppmi = Association([Scale(factors, PPMI_FLOOR)], device)
        positive = store("ppmi", _on_host(counts, lambda block: ppmi(block).on_host(), "PPMI", device, runtime), width)
        *earlier, step = counted.history
        cells = f"{counts.cells[-1]:,} cells have a count, and {positive.cells[-1]:,} a positive PMI."
        history = (*earlier, storage.Step(step.stage, step.settings, [*step.notes[:-1], cells, step.notes[-1]]))
        matrix = Matrix(counted.lexicon, counted.columns, {"counts": counts, "ppmi": positive}, counted.origin, history)
        if file is not None and output:
            matrix.describe_in(file, output)
            file["counts/row_sums"], file["counts/column_sums"] = row_sums, column_sums
    return Matrix.load(output) if output else matrix


def _on_host(
    rows: Rows, work: Callable[[Block], Block], label: str, device: Device, runtime: Runtime
) -> Iterator[Block]:
    """`work` on each block of the rows, in order."""
    threads = 1 if device.is_gpu else runtime.threads
    ranges = list(rows.ranges(rows.block_cost(min(runtime.memory // 4, device.memory), threads, device.is_gpu)))
    advance = runtime.track(label, len(ranges))
    for block in runtime.map(lambda bounds: work(rows.read(*bounds)), ranges, threads):
        advance(1)
        yield block
