"""The numbers by which the kernels read a text: each spelling's key and role, and a model's phrases.

A key is a row, or else the number of a word that has no row but is part of a phrase, or else -1.
"""

import functools
import itertools
import threading

import numpy as np

from gpuvec.tokens import is_word
from gpuvec.tokens.interning import Interner
from gpuvec.tokens.layout import SENTENCE_START
from gpuvec.tokens.strings import Strings
from gpuvec.words.hyphens import BREAK, mended
from gpuvec.words.lexicon import Lexicon
from gpuvec.words.lookup import as_text_reads
from gpuvec.words.negation import Role, negation_roles
from gpuvec.words.sequences import NO_WORD, SequenceIndex

# Marks that end a clause. Quotes, hyphens and slashes do not.
_CLAUSE_MARKS = frozenset(".,;:!?()[]…—–。、，！？；：（）،؛؟।")


class ModelPhrases:
    """Finds a model's phrases among keys. `rowless` has the keys of their words that have no row."""

    def __init__(self, lexicon: Lexicon) -> None:
        language, numbers = lexicon.normalizer.language, np.flatnonzero(lexicon.phrase).tolist()
        # A listed phrase is named as it was typed, which in Japanese is without spaces.
        phrases = {
            row: (name if " " in (name := lexicon.words[row]) else as_text_reads(name, language)).split()
            for row in numbers
        }
        words = list(dict.fromkeys(itertools.chain.from_iterable(phrases.values())))
        self.rowless: dict[str, int] = {}

        def key(word: str, row: int) -> int:
            return row if row >= 0 else self.rowless.setdefault(word.lower(), len(lexicon) + len(self.rowless))

        # A capital can give a word another row (Windows), and leaves a phrase as it is.
        cased = (lexicon.find_many(list(map(case, words))).tolist() for case in (str, str.capitalize))
        keys = {word: {key(word, row) for row in rows} for word, *rows in zip(words, *cased, strict=True)}
        rows: dict[tuple[int, ...], int] = {}
        for row, phrase in phrases.items():
            for sequence in itertools.product(*map(keys.__getitem__, phrase)) if len(phrase) > 1 else ():
                rows.setdefault(sequence, row)
        self._rows = np.array(list(rows.values()), np.int32)
        self._index = SequenceIndex(list(rows), np.arange(NO_WORD, len(lexicon) + len(self.rowless)))

    def longest(self, keys: np.ndarray, firsts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The tokens at which a phrase starts, and the length and row of the longest. Texts start at `firsts`."""
        tokens = (keys - NO_WORD).astype(np.uint32)
        tokens[firsts[firsts < len(tokens)]] |= SENTENCE_START
        starts, stops, numbers = self._index.occurrences(tokens)
        is_last = np.diff(starts, append=-1) != 0
        return starts[is_last], (stops - starts)[is_last], self._rows[numbers[is_last]]


class SpellingKeys:
    """Looks each spelling up once, whichever batch and thread meets it first."""

    def __init__(self, lexicon: Lexicon, rowless: dict[str, int]) -> None:
        self._lexicon, self._rowless = lexicon, rowless
        self._lock, self._seen = threading.Lock(), Interner()
        self._keys, self._roles = np.zeros(0, np.int32), np.zeros(0, np.uint8)

    def read(self, spellings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The keys and the roles of strings that each end with a NUL byte."""
        with self._lock:
            numbers = self._seen.add_terminated(spellings)
            if self._seen.count > len(self._keys):
                keys, roles = self._looked_up(Strings(self._seen.strings(len(self._keys))).tolist())
                self._keys, self._roles = np.concatenate([self._keys, keys]), np.concatenate([self._roles, roles])
            return self._keys[numbers], self._roles[numbers]

    def _looked_up(self, forms: list[str]) -> tuple[np.ndarray, np.ndarray]:
        lexicon, normalizer = self._lexicon, self._lexicon.normalizer
        marks = []
        for place in np.flatnonzero(~np.fromiter(map(str.isalnum, forms), bool, len(forms))).tolist():
            if BREAK in forms[place]:
                forms[place] = mended(forms[place], normalizer.language, lexicon.count_of)
            elif not is_word(forms[place]):
                marks.append(place)
        lowers = normalizer.lower("\0".join(forms)).replace("’", "'").split("\0")
        keys, listed = lexicon.find_many(forms), _listed_roles(normalizer.language, normalizer.function_words())
        if self._rowless:
            rowless = np.fromiter(map(self._rowless.get, lowers, itertools.repeat(-1)), np.int32, len(forms))
            keys = np.where(keys < 0, rowless, keys)
        roles = np.frombuffer(bytearray(map(listed.get, lowers, itertools.repeat(Role.CONTENT))), np.uint8)
        keys[marks] = -1
        roles[marks] = [Role.END if forms[place][0] in _CLAUSE_MARKS else Role.MARK for place in marks]
        return keys, roles


@functools.cache
def _listed_roles(language: str, function_words: frozenset[str]) -> dict[str, Role]:
    elided = (f"{word}'" for word in function_words)
    return dict.fromkeys([*function_words, *elided], Role.FUNCTION) | negation_roles(language)
