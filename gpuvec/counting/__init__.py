"""A Corpus to co-occurrence counts. `tabulation` stores them as a Matrix."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gpuvec.artifacts import storage
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.matrix import Origin
from gpuvec.artifacts.subcorpus import picked
from gpuvec.artifacts.tables import read_words
from gpuvec.artifacts.workspace import Workspace
from gpuvec.counting.counts import Counts
from gpuvec.counting.encoding import Encoder
from gpuvec.counting.identifiers import without_identifiers
from gpuvec.counting.listed import table_to_count
from gpuvec.counting.pairs import Limits, PairCounter
from gpuvec.counting.phrases import choose_phrases, propose_phrases
from gpuvec.counting.plan import make_coding, near_weights
from gpuvec.counting.scans import Text
from gpuvec.counting.spellings import merged_tallies
from gpuvec.counting.vocabulary import choose_vocabulary
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.count import CountSettings
from gpuvec.words.public_lexicon import lexicon_of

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
) -> Counts:
    """Choose the words and phrases. Their pairs are counted when the result's rows are read. Every rank calls this.

    `keep` get a row and a column, as the words of the --keep file do, and a phrase among them a row.
    What outgrows memory goes to `scratch`.
    """
    ranks, checkpoints = runtime.ranks, checkpoints or Workspace()
    text = picked(corpus, settings.where, runtime)
    form_counts = ranks.on_root(lambda: text.table.form_counts)
    listed = read_words(settings.keep) if settings.keep else []
    table = table_to_count(corpus, listed, runtime)
    form_counts, withheld = without_identifiers(text, table, form_counts, settings.min_count, [*listed, *keep], runtime)
    word_counts = table.word_counts(form_counts)
    kept_phrases = [word for word in keep if " " in word and table.find([word]) == [None]]
    vocabulary = choose_vocabulary(table, word_counts, settings, [word for word in keep if word not in kept_phrases])
    lexicon = runtime.meanwhile(
        functools.partial(lexicon_of, table, form_counts, vocabulary.numbers, vocabulary.stop, settings.min_count)
    )
    bounds = settings.min_count, max(vocabulary.content // _WORDS_PER_PHRASE, 100)
    candidates = propose_phrases(
        settings.phrases,
        table,
        text.tokens,
        text.token_count,
        vocabulary.stop,
        *bounds,
        runtime,
        form_counts,
        kept_phrases,
    )
    coding = make_coding(table, form_counts, vocabulary, settings)
    encoder = Encoder(text, coding, candidates.index, runtime)

    # Up to here nothing needed the device, and CUDA may have been starting.
    device = runtime.choose_device(corpus.token_count * _SECONDS_PER_TOKEN / ranks.size)
    held = 0 if corpus.path else min(4 * corpus.token_count, runtime.memory // 4)  # What a corpus in memory takes.
    limits = Limits.agreed(held, device, runtime, checkpoints)
    division = limits.divide(text.token_count, ranks)
    if len(division.own) == 1:
        loaded, tally = encoder.load(division.own[0], device)
    else:
        loaded, tally = None, encoder.tally(range(division.own[0].start, division.own[-1].stop))

    def load(stretch: range) -> Text:
        return loaded or encoder.load(stretch, device)[0]

    tallies = ranks.gather(tally)
    phrases = ranks.on_root(lambda: choose_phrases(candidates, merged_tallies(tallies or []), *bounds))
    phrase_rows = np.full(len(candidates.sequences), -1, np.int32)
    phrase_rows[phrases.numbers] = len(vocabulary.numbers) + np.arange(len(phrases.numbers))
    plan = coding.plan.with_phrases(candidates.index.lengths[phrases.numbers], phrases.entries.counts)
    rows = PairCounter(plan, division, load, phrase_rows, limits, checkpoints, scratch)

    weighting = "1" if settings.weighting == "flat" else f"exp(-{settings.decay:g} d)"
    unit = "words" if settings.distance == "words" else "vocabulary words"
    notes = [f"{text.document_count:,} of {corpus.document_count:,} documents match."] if settings.where else []
    notes += [*vocabulary.notes, *withheld, *phrases.notes]
    notes.append(f"Weight {weighting} for d up to {len(near_weights(settings)) - 1} {unit}, within a sentence.")
    if others := list(coding.columns.widths)[1:]:
        notes.append(f"Other families of contexts: {', '.join(others)}.")
    history = (*corpus.history, storage.Step("count", settings.as_dict(), [*notes, device.note]))
    origin = Origin(corpus, corpus.token_count, settings.where)
    return Counts(lexicon().with_phrases(phrases.entries), coding.columns, rows, device, origin, history)
