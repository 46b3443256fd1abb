"""name(): named dimensions for vectors that another tool made."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.columns import find_rows
from gpuvec.artifacts.output import PathLike, check_output
from gpuvec.artifacts.storage import History, Step, is_hdf5
from gpuvec.embedding.naming import name_space
from gpuvec.errors import InputError
from gpuvec.ingestion.language import language_of_vocabulary
from gpuvec.interchange.foreign import read_vectors
from gpuvec.linalg.lengths import unit_rows
from gpuvec.linalg.tall import Tall
from gpuvec.model.model import Model
from gpuvec.pipeline.stages import runtime_for
from gpuvec.runtime.resources import Progress
from gpuvec.settings.base import refuse_unknown
from gpuvec.settings.embed import MAX_ANCHORED_DIMS
from gpuvec.settings.name import NameSettings
from gpuvec.words.commonness import is_alphabetical, is_by_frequency, likely_order
from gpuvec.words.function_words import function_words
from gpuvec.words.lexicon import Lexicon
from gpuvec.words.listing import first_few
from gpuvec.words.normalizer import Normalizer

# The commonest word's count where rank stands for frequency, by Zipf's law.
_ZIPF_COUNT = 1 << 40


def name(
    vectors: Any,
    output: PathLike | None = None,
    *,
    words: Sequence[str] | None = None,
    progress: Progress | None = None,
    threads: int | None = None,
    **options: Any,
) -> Model:
    """The same vectors, turned so that every dimension is a word. No cosine changes. It is saved to any `output`.

    `vectors` is a file (word2vec, GloVe, fastText, .npz), gensim's vectors, a Model, or an array with its `words`.
    Words that are not in order of frequency are sorted by an estimate of it.
    Options are those of `gpuvec name`; `basis` may be a list.
    """
    refuse_unknown(options, [NameSettings], "name")
    settings, runtime = NameSettings.pick(options), runtime_for({"device": "cpu", "threads": threads}, progress)
    listed = Basis.load(settings.basis).words if settings.basis else []
    if output is not None:
        check_output(output, [path for path in (vectors, settings.basis) if isinstance(path, str | os.PathLike)])

    advance = runtime.track("Naming", 2)
    lexicon, space, history, notes = _read(vectors, words, settings.language)
    advance(1)

    # Fewer words than dimensions span only as many axes as there are words.
    count = min(space.shape)
    if count > MAX_ANCHORED_DIMS:
        raise InputError(f"At most {MAX_ANCHORED_DIMS:,} dimensions can be named, and these vectors have {count:,}.")
    pinned, unfound = find_rows(lexicon, listed)
    if len(pinned) > count:
        raise InputError(f"The basis has {len(pinned):,} words, and the vectors {count:,} dimensions. List fewer.")
    notes += unfound
    zipf_counts = _ZIPF_COUNT // np.arange(1, len(lexicon) + 1)
    counted = lexicon if lexicon.counts.any() else dataclasses.replace(lexicon, counts=zipf_counts)
    tall = Tall(runtime, count)
    with tall.blas():
        axes, space = name_space(tall.fill(space, unit_rows, space), counted, count, pinned, tall)
    dimensions = [lexicon.words[row] for row in axes.rows]
    notes.insert(0, f"{len(lexicon):,} words by {count:,} dimensions: {first_few(dimensions, 6, '.')}")
    notes.append("Every cosine is as it was. A vector's length now says how common its word is.")
    labels = [[lexicon.words[row] for row in label] for label in axes.labels]
    model = Model(lexicon, dimensions, space, (*history, Step("name", settings.as_dict(), notes)), labels)
    if output is not None:
        model.save(output)
    advance(1)
    return model


def _read(
    source: Any, words: Sequence[str] | None, language: str | None
) -> tuple[Lexicon, np.ndarray, History, list[str]]:
    """The words, commonest first, a copy of their vectors, any history, and notes."""
    if isinstance(source, str | os.PathLike) and is_hdf5(source):
        source = Model.load(source)
    if isinstance(source, Model):
        if source.lexicon.counts.any():
            return source.lexicon, source.vectors.copy(), source.history, []
        source, words = source.vectors, source.words
    lexicon, vectors, notes = _by_frequency(*read_vectors(source, words, copy=True), language)
    return lexicon, vectors, (), notes


def _by_frequency(words: list[str], vectors: np.ndarray, language: str | None) -> tuple[Lexicon, np.ndarray, list[str]]:
    """The words and their vectors with the commonest first, as far as that can be told, and notes on them."""
    language, notes = language or language_of_vocabulary(words), []
    if not is_by_frequency(words, language):
        order = likely_order(words, vectors, language)
        words, vectors = [words[row] for row in order.tolist()], vectors[order]
        notes.append(
            "The words are not in order of frequency, so they were sorted by an estimate of it. The true order, with "
            "the commonest first, would give better names."
        )
    elif is_alphabetical(words):
        notes.append("The words are in alphabetical order, but the first are taken for the commonest.")
    lexicon = _lexicon_of(words, language)
    notes.append(f"{lexicon.stop.sum():,} stop words (language {language}), numbers and marks name no dimension.")
    return lexicon, vectors, notes


def _lexicon_of(words: list[str], language: str) -> Lexicon:
    """Function words, numbers and punctuation are its stop words."""
    listed = function_words(language)

    def is_stop(word: str) -> bool:
        if word.lower() in listed:
            return len(word) == 1 or not word.isupper()  # US and WHO are not us and who.
        return word.isascii() and not any(map(str.isalpha, word))

    stop = np.fromiter(map(is_stop, words), bool)
    return dataclasses.replace(Lexicon.of_words(words), normalizer=Normalizer("lower", language), stop=stop)
