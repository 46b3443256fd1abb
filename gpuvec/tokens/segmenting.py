"""Word breaks in languages that are written without spaces: by MeCab for Japanese, and by ICU for the others."""

import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from gpuvec.errors import InputError

# Text whose words average more letters than this has no spaces between them.
_MEAN_WORD_LIMITS = {"ja": 3.5, "zh": 3.5, "th": 9, "lo": 9, "km": 9, "my": 9}
UNSPACED_LANGUAGES = frozenset(_MEAN_WORD_LIMITS)
# Thai, Lao, Burmese, Khmer, kana and Han.
UNSPACED_LETTER = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
# In UTF-8 each of those letters starts with one of these bytes, and no emoji does.
_LETTER_BYTES = 3
_IS_LEAD_BYTE = np.isin(np.arange(256), [0xE0, 0xE1, *range(0xE3, 0xEA)])


def mecab(options: str = "") -> Any:
    """A new tagger with the IPA dictionary. An ImportError says that the extra is missing."""
    import fugashi
    import ipadic

    return fugashi.GenericTagger(f"{ipadic.MECAB_ARGS} {options}")


@functools.cache
def segmenter(language: str) -> Callable[[str], str] | None:
    """A function that puts spaces between a text's words, or None without the `segment` extra."""
    try:
        if language == "ja":
            return mecab("-Owakati").parse  # It holds the GIL, so threads can share it.
        from icu4py.breakers import WordBreaker
    except ImportError:
        return None
    return lambda text: " ".join(WordBreaker(text, language))


def word_spans(
    buffer: np.ndarray, starts: np.ndarray, stops: np.ndarray, firsts: np.ndarray, language: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The starts and stops of these tokens once they are cut into words, and the place of each token's first word.

    Piece k has the tokens firsts[k]:firsts[k + 1]. One whose words have spaces between them already is left as it is.
    """
    letters_before = np.append(0, np.cumsum(_IS_LEAD_BYTE[buffer[: stops[-1]]], dtype=np.int32))
    letters = letters_before[stops] - letters_before[starts]
    is_spaced = (buffer[stops] == ord(" ")) & (letters > 0)
    letters[stops - starts <= _LETTER_BYTES] = 0  # A single letter has no break, and may be punctuation.

    def piece_sums(values: np.ndarray) -> np.ndarray:
        return np.diff(np.append(0, np.cumsum(values))[firsts])

    limit = _MEAN_WORD_LIMITS[language]
    is_unspaced = piece_sums(letters) > limit * piece_sums(is_spaced)
    chosen = np.flatnonzero(np.repeat(is_unspaced, np.diff(firsts)) & (letters > 0))
    segment = segmenter(language)
    # Segmented text needs no extra, though it may have a few pieces that are one long word.
    if segment is None and letters[chosen].sum() > max(letters.sum() / 2, 2 * limit * len(chosen)):
        raise InputError(
            f"The text (language {language}) has no spaces between its words. "
            "Install the `segment` extra, or put a space after each word."
        )
    cuts = _cuts(buffer, starts[chosen], stops[chosen], segment) if segment and len(chosen) else np.zeros(0, np.int64)
    word_starts, word_stops = (np.sort(np.concatenate([ends, cuts]), kind="stable") for ends in (starts, stops))
    return word_starts, word_stops, np.searchsorted(word_starts, starts)


def _cuts(buffer: np.ndarray, starts: np.ndarray, stops: np.ndarray, segment: Callable[[str], str]) -> np.ndarray:
    """The places inside these tokens at which a word begins."""
    data = buffer.tobytes()

    def with_spaces(start: int, stop: int) -> bytes:
        token = data[start:stop]
        words = segment(token.decode(errors="replace")).encode()
        return words if words.replace(b" ", b"") == token else token  # Any other change would shift the cuts.

    spaced = np.frombuffer(b"".join(map(with_spaces, starts.tolist(), stops.tolist())), np.uint8)
    spaces = np.flatnonzero(spaced == ord(" "))
    # Both are counted in the tokens' own bytes, as if the tokens were joined without spaces.
    breaks, bounds = spaces - np.arange(len(spaces)), np.append(0, np.cumsum(stops - starts))
    owners = np.searchsorted(bounds, breaks, "right") - 1
    inside = (breaks > bounds[owners]) & (np.diff(breaks, prepend=-1) > 0)
    return starts[owners[inside]] + (breaks - bounds[owners])[inside]
