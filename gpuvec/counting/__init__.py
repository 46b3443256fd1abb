"""A Corpus to a Matrix: co-occurrence counts, and their PPMI."""

import os
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from gpuvec.artifacts import storage
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.lexicon import Lexicon
from gpuvec.artifacts.matrix import append_block, block_cells, read_block, row_ranges
from gpuvec.artifacts.subcorpus import Subcorpus
from gpuvec.artifacts.tables import read_words
from gpuvec.counting import ppmi
from gpuvec.counting.listed import table_to_count
from gpuvec.counting.pairs import count_blocks, distance_weights
from gpuvec.counting.pmi import add_marginals
from gpuvec.counting.vocabulary import choose_vocabulary
from gpuvec.errors import InputError
from gpuvec.runtime.device import Device
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.count import CountSettings

# The part of the work that a GPU takes over, in seconds of one core.
_SECONDS_PER_TOKEN = 4e-8


def count(
    corpus: Corpus,
    output: Path,
    settings: CountSettings,
    runtime: Runtime,
    keep: Sequence[str] = (),
    with_ppmi: bool = True,
) -> None:
    """Write matrix.h5. Every rank calls this. `keep` are words to treat as if they were in the --keep file.

    Only a scratch file for the anchored method, which reads the counts alone, may go without its PPMI.
    """
    device = runtime.choose_device(corpus.token_count * _SECONDS_PER_TOKEN / runtime.ranks.size)
    text = Subcorpus(corpus, settings.where)
    form_counts = runtime.ranks.on_root(lambda: text.form_counts(runtime.alone()))
    table = table_to_count(corpus, read_words(settings.keep) if settings.keep else [], runtime)
    word_counts = table.word_counts(form_counts)
    vocabulary = choose_vocabulary(table, word_counts, settings, keep)
    width = len(vocabulary.context_rows)
    blocks = count_blocks(
        text, table, vocabulary, word_counts[vocabulary.numbers], settings, device, runtime, output.parent
    )
    if not runtime.ranks.is_root:
        list(blocks)
        runtime.ranks.broadcast(None)
        return

    lexicon = runtime.meanwhile(
        lambda: Lexicon.of_table(table, form_counts, vocabulary.numbers, vocabulary.stop, settings.min_count)
    )
    with storage.create(output, "matrix") as file:
        counts = file.create_group("counts")
        row_sums, column_sums, row = np.zeros(len(vocabulary.numbers), np.uint64), np.zeros(width, np.uint64), 0
        for block in filter(None, blocks):
            add_marginals(*block, row_sums[row:], column_sums)
            append_block(counts, block, width)
            row += len(block.offsets) - 1
        if not row_sums.any():
            raise InputError(
                "No two words of the vocabulary share a sentence. Use more text, or check how it was read with "
                "`gpuvec ingest --preview` and --lines."
            )

        cells = f"{len(counts['values']):,} cells have a count"
        if with_ppmi:
            factors = ppmi.factors(row_sums, column_sums, settings.smoothing, settings.shift)
            cells += f", and {_write_ppmi(file, factors, device, runtime.alone()):,} a positive PMI"

        lexicon().write(file)
        file["context_rows"] = vocabulary.context_rows
        counts["row_sums"], counts["column_sums"] = row_sums, column_sums
        weighting = "1" if settings.weighting == "flat" else f"exp(-{settings.decay:g} d)"
        unit = "words" if settings.distance == "words" else "vocabulary words"
        notes = [
            *[f"{text.documents.sum():,} of {corpus.document_count:,} documents match."] * bool(settings.where),
            *vocabulary.notes,
            f"Weight {weighting} for d up to {len(distance_weights(settings)) - 1} {unit}, within a sentence. {cells}.",
            device.note,
        ]
        # A selector that needs the text finds it from here.
        origin = {"corpus": os.path.relpath(corpus.stored.path, output.parent), "corpus_tokens": corpus.token_count}
        storage.write_history(file, [*corpus.history, storage.Step("count", settings.as_dict() | origin, notes)])
    runtime.ranks.broadcast(None)  # The file is whole before any rank goes on to read it.


def _write_ppmi(file: h5py.File, factors: tuple[np.ndarray, np.ndarray], device: Device, runtime: Runtime) -> int:
    """From the counts in the same file. Returns the number of positive cells."""
    counts, values = file["counts"], file.create_group("ppmi")
    ranges = list(row_ranges(counts["offsets"][()], block_cells(min(runtime.memory, device.memory) // runtime.threads)))
    stored = ((start, read_block(counts, start, stop)) for start, stop in ranges)
    advance = runtime.track("PPMI", len(ranges))
    for block in ppmi.ppmi_blocks(stored, *factors, device, runtime):
        append_block(values, block, len(factors[1]))
        advance(1)
    return len(values["values"])
