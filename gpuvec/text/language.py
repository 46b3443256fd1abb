"""Checking the beginning of a corpus for text that the settings would turn into a junk model."""

import re
from collections import Counter

import numpy as np

from gpuvec.artifacts.strings import Strings
from gpuvec.artifacts.word_table import written
from gpuvec.errors import InputError
from gpuvec.settings.ingest import IngestSettings
from gpuvec.words.function_words import foreign_language
from gpuvec.words.normalizer import Normalizer, clean

# Scripts written without spaces, and a length that their segmented words stay below on average.
_UNSPACED = {
    "Chinese or Japanese": (re.compile(r"[\u3040-\u30ff\u3400-\u9fff]"), 3.5),
    "Thai, Lao, Burmese or Khmer": (re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"), 9),
}
_LETTER = re.compile(r"[^\W\d_]")


def choose_normalizer(forms: Strings, form_counts: np.ndarray, settings: IngestSettings) -> Normalizer:
    """The normaliser for a corpus that begins with these forms."""
    counts: Counter[str] = Counter()
    for form, count in zip(map(written, forms), form_counts.tolist(), strict=True):
        if _LETTER.search(form):
            counts[clean(form).lower()] += count
    for script, (letter, longest_mean) in _UNSPACED.items():
        found = {word: count for word, count in counts.items() if not word.isascii() and letter.search(word)}
        tokens, letters = sum(found.values()), sum(len(word) * count for word, count in found.items())
        if tokens > 0.3 * counts.total() and letters > longest_mean * tokens:
            raise InputError(
                f"The text looks like {script} without spaces between its words. Segment it first, so that a space "
                "follows each word, and then use --normalize lower."
            )
    guessed = None if settings.language else foreign_language(counts)
    if guessed and settings.normalize in ("lemma", "stem"):
        raise InputError(
            f"The text does not look like English, and English {settings.normalize}s would garble it. "
            f"Try --language {guessed}, or give --language en if it is English."
        )
    return Normalizer(settings.normalize, settings.language or guessed or "en")
