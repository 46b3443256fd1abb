"""Normalising each distinct form once, and again where a corpus or a user decides otherwise."""

import dataclasses
import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from gpuvec.runtime.intrinsics import kernel
from gpuvec.runtime.ranks import Map
from gpuvec.tokens import is_word
from gpuvec.tokens.interning import Interner, Known, padded
from gpuvec.tokens.strings import Strings
from gpuvec.words import tags
from gpuvec.words.forms import forms_at, forms_of
from gpuvec.words.hyphens import BREAK, mended
from gpuvec.words.normalizer import Normalizer, clean
from gpuvec.words.word_table import PUNCTUATION, WordTable, positions, written

_SLICE = 1 << 13
_STARTS_A_WORD = np.array([chr(byte).isalnum() for byte in range(128)] + [False] * 128)


class WordTableBuilder:
    """Takes the forms in order, as they are found, so that normalising overlaps with reading."""

    def __init__(self, normalizer: Normalizer, keep_tags: bool) -> None:
        self.normalizer = normalizer
        self.keep_tags = keep_tags
        self.tagged_forms = 0
        self._words = Interner()
        self._numbers = [np.zeros(0, np.int32)]

    def word(self, form: str) -> str:
        """The word that a form counts as, or "" for punctuation. The lemma that a file gives is kept with its tag."""
        form, tab, annotation = form.partition("\t")
        self.tagged_forms += bool(tab)
        if not is_word(form):
            return ""
        if not self.keep_tags:
            return self.normalizer(form.strip())
        lemma, _, tag = annotation.partition("\t")
        normalizer = self.normalizer
        if lemma and normalizer.mode == "lemma" and normalizer.lower(clean(form)) not in normalizer.verdicts:
            return tags.join(normalizer.lower(clean(lemma)), tag)
        return tags.join(normalizer(form.strip(), tag), tag)

    def words(self, forms: Strings) -> list[str]:
        """`word` for each form."""
        spellings = forms.tolist()
        if np.count_nonzero(forms.data <= ord(" ")) > len(forms):  # Some have a tag, or a space.
            return list(map(self.word, spellings))
        words = self.normalizer.many(spellings)
        for number in np.flatnonzero(~_STARTS_A_WORD[forms.data[forms.offsets[:-1]]]).tolist():
            if not is_word(spellings[number]):
                words[number] = ""
        return words

    def add(self, forms: Strings, mapping: Map = map) -> None:
        """`mapping` may normalise the forms on other ranks."""
        bounds = [*forms.offsets[:-1:_SLICE], forms.offsets[-1]]
        slices = (forms.data[start:stop] for start, stop in itertools.pairwise(bounds))
        for words, tagged in mapping(functools.partial(_normalized, self.normalizer, self.keep_tags), slices):
            self.tagged_forms += tagged
            starts, stops = words.offsets[:-1], words.offsets[1:] - 1
            spelt, numbers = stops > starts, np.full(len(words), PUNCTUATION, np.int32)
            numbers[spelt] = self._words.add(padded(words.data), starts[spelt], stops[spelt])
            self._numbers.append(numbers)

    def table(self, forms: Strings, form_counts: np.ndarray) -> WordTable:
        words, tagged = Strings(self._words.strings()), self.keep_tags and self.tagged_forms > 0
        return WordTable(forms, form_counts, np.concatenate(self._numbers), words, self.normalizer, tagged)


def _normalized(normalizer: Normalizer, keep_tags: bool, data: np.ndarray) -> tuple[Strings, int]:
    """The forms' words, and how many forms have a tag. Most need only lower case, and never become Python strings."""
    builder, forms = WordTableBuilder(normalizer, keep_tags), Strings(data)
    irregular = _irregular(normalizer)
    if irregular is None:
        return Strings.of(builder.words(forms)), builder.tagged_forms
    lowered, is_plain = _lowered(data, forms.offsets, normalizer.mode == "lemma")
    is_plain &= irregular.find_terminated(lowered) == irregular.size
    others = Strings.of(builder.words(forms.take(np.flatnonzero(~is_plain))))
    return Strings(_spliced(lowered, is_plain, others.data)), builder.tagged_forms


@functools.lru_cache(2)
def _irregular(normalizer: Normalizer) -> Known | None:
    forms = normalizer.irregular()
    if forms is None:
        return None
    interner = Interner(2 << len(forms).bit_length())
    interner.add_terminated(Strings.of(forms).data)
    return interner.known


@kernel
def _lowered(data: np.ndarray, offsets: np.ndarray, drops_possessive: bool) -> tuple[np.ndarray, np.ndarray]:
    """Strings with A to Z in lower case, and which are plain: printable ASCII that starts with a letter or digit."""
    lowered, is_plain, size = np.empty_like(data), np.empty(len(offsets) - 1, np.bool_), 0
    for number in range(len(is_plain)):
        start, end = offsets[number], offsets[number + 1] - 1
        if drops_possessive and end - start > 2 and data[end - 2] == ord("'") and data[end - 1] | 0x20 == ord("s"):
            end -= 2
        plain = _STARTS_A_WORD[data[start]]
        for code in data[start:end]:
            lowered[size] = code | 0x20 if ord("A") <= code <= ord("Z") else code
            plain &= ord(" ") < code < 0x7F
            size += 1
        lowered[size], is_plain[number] = 0, plain
        size += 1
    return lowered[:size], is_plain


@kernel
def _spliced(strings: np.ndarray, is_kept: np.ndarray, others: np.ndarray) -> np.ndarray:
    """NUL-ended strings, with the next of `others` in place of each that is not kept."""
    spliced, size, at, other = np.empty(len(strings) + len(others), np.uint8), 0, 0, 0
    for kept in is_kept:
        while strings[at]:
            spliced[size] = strings[at]
            size, at = size + kept, at + 1
        while not kept and others[other]:
            spliced[size] = others[other]
            size, other = size + 1, other + 1
        spliced[size] = 0
        size, at, other = size + 1, at + 1, other + (not kept)
    return spliced[:size]


def renormalized(table: WordTable, normalizer: Normalizer, mapping: Map = map) -> WordTable:
    """The same forms under another normaliser, without tags. Two forms may then be equal."""
    forms = Strings.of(map(written, table.forms)) if ord("\t") in table.forms.data else table.forms
    builder = WordTableBuilder(normalizer, keep_tags=False)
    builder.add(forms, mapping)
    return builder.table(forms, table.form_counts)


def revised(table: WordTable, normalizer: Normalizer, words: np.ndarray | list[int]) -> WordTable:
    """The table under a normaliser that differs from its own only for the forms of these words."""
    if not len(words):
        return dataclasses.replace(table, normalizer=normalizer)
    forms = forms_of(table, words)
    names = WordTableBuilder(normalizer, table.tagged).words(table.forms.take(forms))
    numbers = positions(table.words, names)
    added = [name for name in dict.fromkeys(names) if name not in numbers]
    numbers.update(zip(added, range(len(table.words), len(table.words) + len(added)), strict=True))
    form_words = table.form_words.copy()
    form_words[forms] = list(map(numbers.__getitem__, names))

    kept = np.ones(len(table.words) + len(added), bool)
    kept[words] = False
    kept[form_words[forms]] = True
    renumbered = np.append(np.cumsum(kept) - 1, PUNCTUATION).astype(np.int32)
    old = table.words.data[np.repeat(kept[: len(table.words)], np.diff(table.words.offsets))]
    spellings = Strings(np.concatenate([old, Strings.of(added).data]))
    return dataclasses.replace(table, form_words=renumbered[form_words], words=spellings, normalizer=normalizer)


def with_words_mended(table: WordTable) -> WordTable:
    """Words that a line end broke, respelt as the rest of the text spells them. Two forms may then be equal."""
    data, (lead, last) = table.forms.data, BREAK.encode()
    breaks = np.flatnonzero(data == last)
    broken = forms_at(table, breaks[data[breaks - 1] == lead])
    broken = broken[table.form_words[broken] != PUNCTUATION]
    if not len(broken):
        return table
    is_whole = np.ones(len(table.forms), bool)
    is_whole[broken] = False
    forms = Strings(_spliced(data, is_whole, Strings.of(_mended(table, table.forms.take(broken).tolist())).data))
    return revised(dataclasses.replace(table, forms=forms), table.normalizer, table.form_words[broken])


def _mended(table: WordTable, forms: list[str]) -> list[str]:
    """Each look-up of counts is a pass over all forms, so they are made in rounds, for all that the last asked for."""
    counts, language = defaultdict[str, int](int), table.normalizer.language
    while True:
        known = len(counts)
        fields = ([mended(field, language, counts.__getitem__) for field in form.split("\t")] for form in forms)
        spelt = list(map("\t".join, fields))
        found = positions(table.forms, itertools.islice(counts, known, None))
        if not found:
            return spelt
        counts.update(zip(found, table.form_counts[list(found.values())].tolist(), strict=True))


def with_verdicts(table: WordTable, verdicts: Mapping[str, str]) -> WordTable:
    """The table in which these spellings are counted as these words."""
    if not verdicts:
        return table
    old = table.normalizer
    # A word that was respelt only because its name was taken gets it back with the spelling.
    names = {word: name for word, name in old.names.items() if verdicts.get(word) != word}
    normalizer = dataclasses.replace(old, verdicts={**old.verdicts, **verdicts}, names=names)
    if table.tagged:
        lowered = old.lower("\0".join(map(written, table.forms))).split("\0")
        affected = table.form_words[np.fromiter(map(verdicts.__contains__, lowered), bool)]
        return revised(table, normalizer, affected[affected != PUNCTUATION])
    respelt = [name for word, name in old.names.items() if word not in names]
    return revised(table, normalizer, list(positions(table.words, [*old.many(verdicts), *respelt]).values()))


def kept_apart(table: WordTable, typed: Iterable[str]) -> WordTable:
    """The table in which each typed spelling that the text has is a word of its own: rights, and not right."""
    normalizer = table.normalizer
    if normalizer.mode != "lemma":
        return table
    spellings = [tags.split(clean(word).strip())[0] for word in typed]
    cases = {word: {word, normalizer.lower(word), word.capitalize(), word.upper()} for word in spellings}
    in_text = table.spellings_among({case for some in cases.values() for case in some})
    lowers = [normalizer.lower(word) for word, some in cases.items() if "'" not in word and some & in_text]
    words = zip(lowers, normalizer.rules().many(lowers), normalizer.many(lowers), strict=True)
    # Where the rules leave a spelling as it is, only a verdict can have joined it to another word.
    verdicts = {
        lower: lower
        for lower, proposal, word in words
        if lower != word and (lower != proposal or lower in normalizer.verdicts)
    }
    if not verdicts:
        return table
    table = with_verdicts(table, verdicts)
    return dataclasses.replace(table, normalizer=table.normalizer.with_origins())
