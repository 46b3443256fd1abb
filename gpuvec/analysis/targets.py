"""The words and phrases that a question is about, and where they occur."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gpuvec.tokens.layout import FORM_MASK
from gpuvec.words.lexicon import word_numbers
from gpuvec.words.lookup import parts, phrase_keys
from gpuvec.words.word_table import WordTable


@dataclass(frozen=True)
class Target:
    """`key` is a word's number in a corpus's table, or what the spellings of a phrase share."""

    name: str = field(compare=False)
    key: int | str


def find_targets(table: WordTable, typed: Sequence[str]) -> list[Target]:
    """A word that the corpus lacks is an error, also within a phrase."""
    found = []
    for text, number in zip(typed, table.find(typed), strict=True):
        if number is None:
            word_numbers(table, parts(text) if len(parts(text)) > 1 else [text])
            name = " ".join(parts(text))
            found += phrase_targets(table, [name if table.normalizer.mode == "none" else table.normalizer.lower(name)])
        else:
            found.append(Target(table.words[number], number))
    return found


def phrase_targets(table: WordTable, names: Sequence[str]) -> list[Target]:
    return list(map(Target, names, phrase_keys(list(map(parts, names)), table.normalizer))) if names else []


class Targets:
    """Distinct targets, numbered in order."""

    def __init__(self, table: WordTable, targets: Sequence[Target]) -> None:
        self._phrases = None
        numbers, phrases = np.full(len(table.words) + 1, -1, np.int32), {}  # The last is punctuation's.
        for number, target in enumerate(targets):
            if isinstance(target.key, str):
                phrases[number] = target.name
            else:
                numbers[target.key] = number
        self._form_numbers = numbers[table.form_words]
        if phrases:
            from gpuvec.counting.phrases import phrase_index

            self._phrases, places = phrase_index(table, list(phrases.values()))
            owners = {place: number for place, number in zip(places, phrases, strict=True) if place is not None}
            self._phrase_numbers = np.array([owners[place] for place in range(len(owners))], np.int32)

    def occurrences(self, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where each starts and stops in `tokens`, and its number. One target's are in order."""
        numbers = self._form_numbers[tokens & FORM_MASK]
        starts = np.flatnonzero(numbers >= 0)
        if self._phrases is None:
            return starts, starts + 1, numbers[starts]
        firsts, stops, places = self._phrases.occurrences(tokens)
        return np.r_[starts, firsts], np.r_[starts + 1, stops], np.r_[numbers[starts], self._phrase_numbers[places]]
