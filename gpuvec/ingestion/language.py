"""Judging the language of a corpus from its tokens."""

import functools
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from gpuvec.errors import InputError
from gpuvec.settings.ingest import IngestSettings
from gpuvec.tokens.layout import FORM_MASK
from gpuvec.tokens.segmenting import UNSPACED_LANGUAGES, UNSPACED_LETTER
from gpuvec.tokens.strings import Strings
from gpuvec.words.function_words import function_words, likeliest_language
from gpuvec.words.normalizer import Normalizer, clean
from gpuvec.words.word_table import written

# The tokens of a passage; the passages that are sampled first; and those sampled if they disagree.
_PASSAGE, _FEW, _MANY = 128, 64, 1024
# Fewer words of a to z than this are no evidence.
_FEWEST_WORDS = 6
# ISO 639's code for a language that is not determined.
_UNKNOWN = "und"
# From py3langid's codes to simplemma's, and from varieties that it often mistakes a language for to that language.
_CODES = {"no": "nb", "hr": "hbs", "bs": "hbs", "sr": "hbs", "zxx": _UNKNOWN}
_CODES |= {"pcm": "en", "ary": "ar", "arz": "ar", "wuu": "zh", "yue": "zh", "hbo": "he"}
# The words that are identified together. They are fewer than a passage has, so that short documents can differ.
_JUDGED_TOGETHER = 40
_LEAST_CONFIDENCE = 0.5
# A vocabulary is judged by this many words.
_FIRST_WORDS = 500
# In a script without spaces, tokens that are longer than this on average are clauses.
_CLAUSE_LETTERS = 6
# Numbers, codes and addresses are in no language.
_ORDINARY_WORD = re.compile(r"[^\W\d_][^\d/@_]*")
# A normaliser, and notes on how it was chosen.
Choice = tuple[Normalizer, list[str]]


def judge(forms: Strings, read: Callable[[int, int], np.ndarray], token_count: int, settings: IngestSettings) -> Choice:
    """The normaliser for the language that most of a corpus is in. `read(start, stop)` gives its tokens."""

    def passages(most: int) -> list[list[str]]:
        spans = ((start, min(start + _PASSAGE, token_count)) for start in _spread(token_count, most))
        found = (map(written, forms.take(read(*span) & FORM_MASK).tolist()) for span in spans)
        return [[clean(form) for form in passage if _ORDINARY_WORD.fullmatch(form)] for passage in found]

    sample = passages(_FEW)
    words = [word for passage in sample for word in passage]
    normalizer, notes = Normalizer(settings.normalize, settings.language or "en"), list[str]()
    if not settings.language:
        shares = _shares(sample)
        if max(shares.values(), default=1) < 0.9 and token_count > _FEW * _PASSAGE:
            shares = _shares(passages(_MANY))
        normalizer, notes = _by_shares(shares, words, settings)
    _refuse_unspaced(words, normalizer.language)
    return normalizer, notes


def _by_shares(shares: dict[str, float], words: list[str], settings: IngestSettings) -> Choice:
    known = {code: share for code, share in shares.items() if code != _UNKNOWN}
    could_be_english = sum(map(str.isascii, words)) >= 0.9 * len(words)
    if sum(known.values()) >= 0.5 and not (could_be_english and len(set(words)) < _FEWEST_WORDS):
        return _main_language(known, settings)
    if could_be_english:  # Lists of terms and codes have no grammar to tell a language by.
        note = "The language could not be told, and is taken to be English. --language sets it."
        return Normalizer(settings.normalize, "en"), [note]
    note = "The language could not be told, so there are no lemmas or stems. --language sets it."
    return Normalizer("none" if settings.normalize == "none" else "lower", _UNKNOWN), [note]


def _spread(token_count: int, most: int) -> list[int]:
    """The starts of up to `most` passages. Steps of the golden ratio cover a corpus evenly, and fit no period in it."""
    count = -(-token_count // _PASSAGE)
    numbers = np.arange(count) if count <= most else np.unique((np.arange(most) * 0.5 * (5**0.5 - 1) % 1 * count) // 1)
    return (numbers.astype(np.int64) * _PASSAGE).tolist()


def _shares(passages: list[list[str]]) -> dict[str, float]:
    """Each language's share of the letters, the largest first. A share of words would depend on the tokeniser."""
    passages = list(filter(None, passages))
    # Most corpora are plainly English, and need not wait for the identifier to load.
    if passages and sum(map(_has_english_grammar, passages)) >= 0.9 * len(passages):
        return {"en": 1}
    counts: Counter[str] = Counter()
    for passage in passages:
        parts = max(1, round(len(passage) / _JUDGED_TOGETHER))
        for part in range(parts):
            words = passage[part * len(passage) // parts : (part + 1) * len(passage) // parts]
            counts["en" if _has_english_grammar(words) else _language(words)] += sum(map(len, words))
    return {code: count / counts.total() for code, count in counts.most_common()}


def language_of_vocabulary(words: list[str]) -> str:
    """By the function words among the first, or else by the letters of an even sample. English unless that is clear."""
    if clear := likeliest_language(words[:_FIRST_WORDS]):
        return clear
    sample = [word.lower() for word in words[:: len(words) // _FIRST_WORDS + 1] if word.isalpha()]
    found = _language(sample) if len(words) > 4 * _FIRST_WORDS and sample else _UNKNOWN
    return "en" if found == _UNKNOWN else found


def _language(words: list[str]) -> str:
    """The likeliest, with its varieties taken together."""
    if len(set(words)) < len(words) / 4:  # A few terms, over and over, are no language, whatever their letters.
        return _UNKNOWN
    chances: Counter[str] = Counter()
    for code, chance in _identifier().rank(" ".join(words))[:4]:
        chances[_CODES.get(code, code)] += chance
    ((code, chance),) = chances.most_common(1)
    return code if chance >= _LEAST_CONFIDENCE else _UNKNOWN


@functools.cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _has_english_grammar(words: list[str]) -> bool:
    """English that is full of names or terms looks foreign by its letters. Other languages share few of these words."""
    found = [word for word in map(str.lower, words) if len(word) > 1 and word in function_words("en")]
    return len(found) > len(words) / 4 and "the" in found


def _main_language(known: dict[str, float], settings: IngestSettings) -> Choice:
    normalizer, notes = Normalizer(settings.normalize, next(iter(known))), []
    language = normalizer.language
    if len(main := [f"{code} {share:.0%}" for code, share in known.items() if share >= 0.1]) > 1:
        notes.append(f"The text is in several languages ({', '.join(main)}). All of it is read as {language}.")
    try:
        normalizer.check()
    except InputError:
        normalizer = Normalizer("lower", language)
        notes.append(f"There are no {settings.normalize}s for the language {language}, so words are only lower-cased.")
    return normalizer, notes


def _refuse_unspaced(words: list[str], language: str) -> None:
    """Under another language's rules, each clause of such a text would be counted as one word."""
    found = [word for word in words if not word.isascii() and UNSPACED_LETTER.search(word)]
    is_unspaced = len(found) > 0.3 * len(words) and sum(map(len, found)) > _CLAUSE_LETTERS * len(found)
    if is_unspaced and language not in UNSPACED_LANGUAGES:
        raise InputError(
            f"The text has no spaces between its words, and they cannot be found in the language {language}. "
            f"Give --language as one of {', '.join(sorted(UNSPACED_LANGUAGES))}, or put a space after each word."
        )
