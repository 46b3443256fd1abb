"""Finding and listing the forms of a WordTable in bulk: it may have millions."""

import numpy as np

from gpuvec.runtime.intrinsics import kernel
from gpuvec.tokens.interning import Interner
from gpuvec.tokens.strings import Strings
from gpuvec.words.normalizer import clean
from gpuvec.words.word_table import PUNCTUATION, WordTable


class FormIndex:
    """Finds a table's forms by their clean spellings, in bulk. Where several have one, it gives the commonest."""

    def __init__(self, table: WordTable) -> None:
        forms, self._counts = table.forms, np.append(table.form_counts, 0)
        interner = Interner(2 << len(forms).bit_length())
        # Cleaning changes no ASCII, Latin or Cyrillic letter, so a form's UTF-8 lead bytes show whether it may change.
        is_cyrillic = (forms.data == 0xD0) | (forms.data == 0xD1)
        unclean = forms_at(table, np.flatnonzero((forms.data >= 0xCA) & ~is_cyrillic | (forms.data == 0xC2)))
        spellings = interner.add_terminated(forms.data)
        spellings[unclean] = interner.add_terminated(Strings.of(map(clean, forms.take(unclean))).data)
        ranks = np.zeros(interner.count + 1, np.int64)  # A count in the high bits, and a form's number + 1 in the low.
        np.maximum.at(ranks, spellings, table.form_counts.astype(np.int64) << 31 | np.arange(1, len(forms) + 1))
        self._known, self._forms = interner.known, (ranks & (1 << 31) - 1).astype(np.int32) - 1

    def find(self, spellings: Strings) -> tuple[np.ndarray, np.ndarray]:
        """Each one's form, or -1, and its count."""
        numbers = self._forms[self._known.find_terminated(spellings.data)]
        return numbers, self._counts[numbers]


def changed_forms(table: WordTable, forms: np.ndarray) -> np.ndarray:
    """Those of the forms that differ from their words in more than the case of ASCII letters."""
    forms = forms[table.form_words[forms] != PUNCTUATION]
    spellings = table.forms.data, table.forms.offsets, table.words.data, table.words.offsets
    return forms[_differ(forms, table.form_words, *spellings)]


@kernel
def _differ(
    forms: np.ndarray,
    form_words: np.ndarray,
    form_data: np.ndarray,
    form_offsets: np.ndarray,
    word_data: np.ndarray,
    word_offsets: np.ndarray,
) -> np.ndarray:
    differ = np.empty(len(forms), np.bool_)
    for number, form in enumerate(forms):
        at, other = form_offsets[form], word_offsets[form_words[form]]
        while form_data[at] != 0 and word_data[other] != 0 and form_data[at] | 0x20 == word_data[other] | 0x20:
            at, other = at + 1, other + 1
        differ[number] = form_data[at] != word_data[other]
    return differ


def forms_at(table: WordTable, positions: np.ndarray) -> np.ndarray:
    """The numbers of the forms that hold the bytes at these positions of `table.forms.data`."""
    return np.unique(np.searchsorted(table.forms.offsets, positions, "right") - 1)


def forms_of(table: WordTable, words: np.ndarray | list[int]) -> np.ndarray:
    """The numbers of the forms that count as any of these words."""
    wanted = np.zeros(len(table.words) + 1, bool)  # The extra place is punctuation's.
    wanted[words] = True
    return np.flatnonzero(wanted[table.form_words])


def commonest_forms(table: WordTable, words: list[int]) -> dict[int, str]:
    """The commonest spelling of each of these words, by its number."""
    forms = forms_of(table, words)
    forms = forms[np.argsort(table.form_counts[forms], kind="stable")]
    spellings = (clean(form).strip() for form in table.forms.take(forms))
    return dict(zip(table.form_words[forms].tolist(), spellings, strict=True))
