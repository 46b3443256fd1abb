"""The corpus has the last word on which forms are one word. docs/words.md gives the rules."""

import dataclasses

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.strings import Strings
from gpuvec.artifacts.word_table import PUNCTUATION, WordTable, positions
from gpuvec.runtime.intrinsics import kernel
from gpuvec.runtime.ranks import Map
from gpuvec.runtime.resources import Runtime
from gpuvec.text import usage
from gpuvec.text.usage import CAPITALISED, CAPITALS, LOWER, Read, Sample, Usage
from gpuvec.text.word_table import renormalized, revised, with_verdicts, with_words_mended
from gpuvec.tokens.interning import Interner
from gpuvec.words.function_words import function_words
from gpuvec.words.normalizer import Normalizer, clean

SAMPLE_CHUNKS = 128
# A form whose contexts are less like its lemma's than this is a word of its own.
LEAST_LIKENESS = 0.6
# A spelling with less than this share of another's count is a stray one.
_STRAY = 0.05
# In a text with fewer spellings than this, that a lemma never occurs says nothing against it.
_VARIED_TEXT = 2_000
_LONGEST_ACRONYM = 3


def settled(table: WordTable, read: Read, token_count: int, runtime: Runtime) -> WordTable:
    """The table that the rules proposed, with the corpus's verdicts and with a name for each word that finds it.

    `read(start, stop)` gives tokens, to several threads. The result does not depend on their number.
    """
    table = dataclasses.replace(with_words_mended(table), is_settled=True)
    if table.tagged or table.normalizer.mode not in ("lemma", "stem"):
        return table
    forms = _Forms(table)
    namesakes = runtime.meanwhile(lambda: _namesakes(table, forms))
    verdicts = _verdicts_of_usage(table, forms, Sample.of(read, token_count, SAMPLE_CHUNKS), runtime)
    taken = namesakes()
    judged = with_verdicts(table, _verdicts_of_counts(table, taken) | verdicts)
    return _renamed(judged, forms, list(taken))


def table_under(corpus: Corpus, rules: Normalizer, runtime: Runtime, mapping: Map = map) -> WordTable:
    """The corpus's table as these rules would have made it, without tags."""
    table = corpus.table
    if table.is_settled and not table.tagged and table.normalizer.rules() == rules:
        return table
    return settled(renormalized(table, rules, mapping), corpus.tokens, corpus.token_count, runtime)


class _Forms:
    """Finds a table's forms by their clean spellings, in bulk. Where several have one, it gives the commonest."""

    def __init__(self, table: WordTable) -> None:
        forms, self._counts = table.forms, np.append(table.form_counts, 0)
        interner = Interner(2 << len(forms).bit_length())
        # Cleaning changes no letter of ASCII, Latin or Cyrillic, whose lead bytes are below CA, or are D0 and D1.
        odd = np.flatnonzero((forms.data >= 0xCA) & (forms.data >> 1 != 0xD0 >> 1) | (forms.data == 0xC2))
        odd = np.unique(np.searchsorted(forms.offsets, odd, "right") - 1)
        spellings = interner.add_terminated(forms.data)
        spellings[odd] = interner.add_terminated(Strings.of(map(clean, forms.take(odd))).data)
        ranks = np.zeros(interner.count + 1, np.int64)  # A count, then a form's number + 1.
        np.maximum.at(ranks, spellings, table.form_counts.astype(np.int64) << 31 | np.arange(1, len(forms) + 1))
        self._known, self._forms = interner.known, (ranks & (1 << 31) - 1) - 1

    def find(self, spellings: Strings) -> tuple[np.ndarray, np.ndarray]:
        """Each one's form, or -1, and its count."""
        numbers = self._forms[self._known.find_terminated(spellings.data)]
        return numbers, self._counts[numbers]


def _verdicts_of_usage(table: WordTable, forms: _Forms, sample: Sample, runtime: Runtime) -> dict[str, str]:
    normalizer = table.normalizer
    listed = sorted(function_words(normalizer.language))
    # Each form that is in doubt, and the word that it would be counted as.
    suspects = _inflected(table, sample.share) if normalizer.mode == "lemma" else {}
    cased = {case: word for word in listed if len(word) > 1 for case in (word.capitalize(), word.upper())}
    cased = {case: word for case, word in cased.items() if case != word and case.isalpha()}
    lowers = [normalizer.lower(form) for form in suspects]
    lemmas = {word: (word, word.capitalize(), word.upper()) for word in set(suspects.values())}
    wanted = [*suspects, *lowers, *cased, *listed, *(case for cases in lemmas.values() for case in cases)]
    counts = dict(zip(wanted, forms.find(Strings.of(wanted))[1].tolist(), strict=True))
    commonest = {word: max(cases, key=counts.__getitem__) for word, cases in lemmas.items()}
    # Berry the surname says nothing about berries.
    pairs = {form: word if form.islower() else commonest[word] for form, word in suspects.items()}
    pairs |= {case: word for case, word in cased.items() if counts[case]}
    if not pairs:
        return {}

    telling = {form: other for form, other in pairs.items() if min(counts[form], counts[other]) >= usage.LEAST_USES}
    places = {form: place for place, form in enumerate(dict.fromkeys([*pairs, *telling.values()]))}
    used = Usage(table, forms.find(Strings.of(places))[0], sample, runtime)
    compared = (np.array([places[form] for form in side], np.int64) for side in (telling, telling.values()))
    likeness = dict.fromkeys(pairs, usage.UNKNOWN) | dict(zip(telling, used.likeness(*compared).tolist(), strict=True))

    # For each form, the uses that tell its letter case from that of a sentence's start or a heading.
    between = used.neighbours
    uses = between.sum(axis=(1, 2))
    after_word = between[:, LOWER:].sum(axis=(1, 2))
    after_lower = between[:, LOWER].sum(axis=1) + between[:, CAPITALISED, LOWER]
    among_capitals = uses - between[:, :CAPITALS, :CAPITALS].sum(axis=(1, 2))
    among_small = uses - among_capitals - between[:, usage.NONE, usage.NONE]
    is_inside = (3 * after_word > uses).tolist()
    is_name = ((3 * after_lower > uses) & (after_lower > 1)).tolist()
    is_lone_name = (4 * between[:, LOWER, :CAPITALISED].sum(axis=1) > uses).tolist()
    is_acronym = ((among_small > among_capitals) & (among_small > 1)).tolist()
    is_heading = (among_capitals > among_small).tolist()

    verdicts = {}
    for form, lower in zip(suspects, lowers, strict=True):
        unlike = likeness[form] < LEAST_LIKENESS
        if form == lower:
            if unlike:
                verdicts[form] = form
            continue
        place, stands_alone = places[form], counts[lower] < _STRAY * counts[form]
        if not unlike and is_name[place] and stands_alone and form.istitle():  # Hastings is not haste.
            unlike = (pairs[form].islower() or not counts[pairs[form]]) and form not in normalizer.dictionary()
        if unlike and is_inside[place]:
            follows = stands_alone or likeness.get(lower, usage.UNKNOWN) < LEAST_LIKENESS
            spelling = lower if follows and normalizer(lower) == suspects[form] else form
            verdicts[spelling] = spelling
    for form in (form for form in cased if counts[form]):
        place, unlike, unknown = places[form], likeness[form] < LEAST_LIKENESS, likeness[form] == usage.UNKNOWN
        if not form.isupper():
            apart = unlike and is_lone_name[place]  # May
        else:
            apart = len(form) <= _LONGEST_ACRONYM and is_acronym[place] and (unlike or unknown)  # WHO, but not NOT
        if apart:
            verdicts[form] = form
        elif form.isupper() and (is_heading[place] or not unknown) and normalizer(form) != normalizer(cased[form]):
            verdicts[form] = normalizer(cased[form])
    return verdicts


def _inflected(table: WordTable, share: float) -> dict[str, str]:
    """The forms that the rules changed, with their words: those that are common, and any that may be a name."""
    first = table.forms.data[table.forms.offsets[:-1]]
    least = np.where((first >= ord("a")) & (first <= ord("z")), usage.LEAST_USES, 2)
    forms = _changed(table, np.flatnonzero(table.form_counts * share >= least))
    forms = forms[np.argsort(-table.form_counts[forms], kind="stable")[: usage.MOST_WATCHED // 3]]
    lower, listed = table.normalizer.lower, function_words(table.normalizer.language)
    return {
        form: word
        for form, word in zip(table.forms.take(forms), table.words.take(table.form_words[forms]), strict=True)
        if "'" not in form and "\t" not in form and (form.isascii() or clean(form) == form)
        if (small := lower(form)) != word and small not in listed
    }


def _changed(table: WordTable, forms: np.ndarray) -> np.ndarray:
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


def _namesakes(table: WordTable, spelt: _Forms) -> dict[str, tuple[int, int]]:
    """Each word whose name is a spelling of another word, as best is of good: its number, and that spelling's count."""
    forms, counts = spelt.find(table.words)
    words = np.flatnonzero((forms >= 0) & (table.form_words[forms] != np.arange(len(forms))))
    return dict(zip(table.words.take(words), zip(words.tolist(), counts[words].tolist(), strict=True), strict=True))


def _verdicts_of_counts(table: WordTable, namesakes: dict[str, tuple[int, int]]) -> dict[str, str]:
    """A spelling joins the word that bears its name if it is a stray (wales), or if that word is its plural."""
    normalizer, counts = table.normalizer, table.word_counts()
    listed = function_words(normalizer.language)
    spellings = _commonest_forms(table, [number for number, _ in namesakes.values()])
    verdicts = {}
    for name, (number, count) in namesakes.items():
        is_plural = normalizer.mode == "lemma" and normalizer.lower(spellings[number]) != name
        joins = counts[number] >= _STRAY * count if is_plural else count < _STRAY * counts[number]
        if joins and name not in listed and "'" not in name:
            verdicts[name] = name
    return verdicts


def _renamed(table: WordTable, spelt: _Forms, taken: list[str]) -> WordTable:
    """A word is named by its commonest form if its name finds another word, or is one that the text never uses."""
    normalizer = table.normalizer
    lost = [name for name, word in zip(taken, normalizer.many(taken), strict=True) if word != name]
    numbers = positions(table.words, lost) | _unused_lemmas(table, spelt)
    forms = _commonest_forms(table, list(numbers.values()))
    forms_of = {word: forms[number] for word, number in numbers.items()}
    lowers = list(map(normalizer.lower, forms_of.values()))
    names = {}
    for (word, form), lower, found in zip(forms_of.items(), lowers, normalizer.many(lowers), strict=True):
        names[word] = lower if found == word else form
    # A name that the rules lead to another word could be in use, unless that word is respelt too.
    in_use = positions(table.words, names.values()).keys() - names.keys()
    names = {word: forms_of[word] if name in in_use else name for word, name in names.items()}
    return revised(table, dataclasses.replace(normalizer, names=names), list(numbers.values()))


def _unused_lemmas(table: WordTable, spelt: _Forms) -> dict[str, int]:
    """Lemmas such as measle, which are nearly always written as one other form."""
    if table.normalizer.mode != "lemma" or len(table.forms) < _VARIED_TEXT:
        return {}
    counts = table.word_counts()
    common = np.flatnonzero(table.form_counts >= 3)
    forms = _changed(table, common[4 * table.form_counts[common] > 3 * counts[table.form_words[common]]])
    numbers = table.form_words[forms]
    words = table.words.take(numbers).tolist()
    cases = (Strings.of(map(case, words)) for case in (str, str.capitalize, str.upper))
    is_unused = 50 * sum(spelt.find(spellings)[1] for spellings in cases) <= counts[numbers]
    found = zip(words, numbers.tolist(), table.forms.take(forms), is_unused.tolist(), strict=True)
    return {word: number for word, number, form, unused in found if unused and "'" not in clean(form)}


def _commonest_forms(table: WordTable, words: list[int]) -> dict[int, str]:
    wanted = np.zeros(len(table.words) + 1, bool)  # The extra place is punctuation's.
    wanted[words] = True
    forms = np.flatnonzero(wanted[table.form_words])
    forms = forms[np.argsort(table.form_counts[forms], kind="stable")]
    spellings = (clean(form.partition("\t")[0]).strip() for form in table.forms.take(forms))
    return dict(zip(table.form_words[forms].tolist(), spellings, strict=True))
