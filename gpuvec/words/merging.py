"""What a corpus shows that a dictionary cannot: two spellings of one word, and two words that differ only in case.

Each function gives verdicts, which lead from a spelling to its word.
"""

from collections.abc import Mapping

import numpy as np

from gpuvec.runtime.resources import Runtime
from gpuvec.tokens.strings import Strings
from gpuvec.words.forms import FormIndex, forms_at, forms_of
from gpuvec.words.function_words import function_words
from gpuvec.words.letters import without_accents, without_optional
from gpuvec.words.normalizer import clean
from gpuvec.words.usage import LEAST_USES, MOST_WATCHED, UNKNOWN, Sample, Usage
from gpuvec.words.word_table import PUNCTUATION, WordTable, has_capital, positions

# Languages in which every noun has a capital.
_CAPITAL_NOUNS = ("de", "lb")
# A noun and its twin in lower case stay one word if the twin has under this share of the noun's uses ("heute nacht"),
# or the noun has under this share of the twin's ("das Plaudern").
_SLIPS, _NOMINALISED = 0.1, 0.02
# Inflections under this share of a form's own uses do not make it a word in its own right.
_FEW_INFLECTIONS = 0.1
# A form that the rules keep apart joins its lemma if their contexts have this likeness.
_JOINING_LIKENESS = 0.8


def nouns_apart(table: WordTable, sample: Sample, runtime: Runtime) -> dict[str, str]:
    """Where nouns have capitals, one that shares its letters with another word keeps its capital: Regen and regen."""
    if table.normalizer.language not in _CAPITAL_NOUNS:
        return {}
    entries = table.normalizer.dictionary().entries
    forms = np.flatnonzero(table.form_words != PUNCTUATION)
    spellings, words, counts = table.forms.take(forms).tolist(), table.form_words[forms], table.form_counts[forms]
    has_noun_lemma = np.array([entries.get(form, form)[0].isupper() for form in spellings])
    is_capitalised = has_capital(table.forms, forms)
    as_noun, as_other = (
        np.bincount(words, counts * kind, len(table.words))[words]
        for kind in (is_capitalised & has_noun_lemma, ~is_capitalised & ~has_noun_lemma)
    )
    is_listed = np.array([form in entries for form in spellings])
    are_two = (as_other > _SLIPS * as_noun) & (as_noun > _NOMINALISED * as_other)
    doubtful = forms[is_capitalised & has_noun_lemma & is_listed & are_two][:MOST_WATCHED]
    if not len(doubtful):
        return {}
    # The dictionary has a noun for every verb, but most of these have a capital only because they start a sentence.
    nouns = doubtful[Usage(table, doubtful, sample, runtime).is_inside_sentences()]
    found = zip(table.forms.take(nouns), table.words.take(table.form_words[nouns]), strict=True)
    return {form: word.capitalize() for form, word in found}


def inflections_joined(table: WordTable, index: FormIndex, sample: Sample, runtime: Runtime) -> dict[str, str]:
    """Forms that the rules keep apart for having inflections of their own, where the corpus hardly has those.

    German Stunden is listed as a form of Stunde, but also as the lemma of Stundens. English entries are sound.
    """
    normalizer = table.normalizer
    if normalizer.language == "en":
        return {}
    dictionary, word_counts = normalizer.dictionary(), table.word_counts()
    forms = np.flatnonzero(table.form_words != PUNCTUATION)
    spelt = zip(forms.tolist(), table.forms.take(forms), strict=True)
    lemmas = {number: lemma for number, form in spelt if (lemma := dictionary.withheld_lemma(form))}
    forms = np.array(list(lemmas), np.int64)
    spellings, words = table.forms.take(forms).tolist(), table.form_words[forms]
    lemma_forms, lemma_counts = index.find(Strings.of(lemmas.values()))
    # A word's other uses are its inflections, once the same letters in another case are taken off.
    twins, twin_counts = index.find(Strings.of(form[0].swapcase() + form[1:] for form in spellings))
    own, recased = table.form_counts[forms], twin_counts * (table.form_words[twins] == words)
    inflections = word_counts[words] - own - recased
    asked = np.flatnonzero((lemma_counts > 0) & (inflections <= _FEW_INFLECTIONS * own) & (own > recased))
    if not len(asked):
        return {}

    likeness = np.full(len(forms), UNKNOWN)
    common = asked[np.minimum(own, lemma_counts)[asked] >= LEAST_USES][: MOST_WATCHED // 2]
    if len(common):
        watched, places = np.unique([forms[common], lemma_forms[common]], return_inverse=True)
        likeness[common] = Usage(table, watched, sample, runtime).likeness(*places.reshape(2, -1))
    # With too few uses to compare, a noun still joins a noun.
    are_nouns = has_capital(table.forms, forms) & np.array([lemma[0].isupper() for lemma in lemmas.values()])
    are_nouns &= normalizer.language in _CAPITAL_NOUNS
    joined = asked[np.where(likeness == UNKNOWN, are_nouns, likeness >= _JOINING_LIKENESS)[asked]]
    targets = table.form_words[lemma_forms[joined]]
    return _merged(table, dict(zip(words[joined].tolist(), targets.tolist(), strict=True)))


def accents_restored(table: WordTable, index: FormIndex) -> dict[str, str]:
    """A spelling that the dictionary lacks counts as one of the text that has accents and is listed: ecole as école."""
    if table.normalizer.language == "en":  # Its few accents are mostly those of names.
        return {}
    entries, lower = table.normalizer.dictionary().entries, table.normalizer.lower
    marked = forms_at(table, np.flatnonzero(table.forms.data >= 0xC0))  # The forms that are not ASCII.
    marked = marked[table.form_words[marked] != PUNCTUATION]
    marked = marked[np.argsort(table.form_counts[marked], kind="stable")]  # The commonest comes last, and so wins.
    spellings = table.forms.take(marked).tolist()
    bare = without_accents("\0".join([*spellings, ""])).split("\0")[:-1]
    found = index.find(Strings.of(bare))[0]
    twins = np.flatnonzero((found >= 0) & (table.form_words[found] != table.form_words[marked])).tolist()

    def is_listed(form: str) -> bool:
        return any(case in entries for case in (form, lower(form), form.capitalize()))

    return {
        bare[place]: table.words[table.form_words[marked[place]]]
        for place in twins
        if is_listed(spellings[place]) and not is_listed(bare[place])
        # A name has no accent to lose but that of its capital: Etat is état, and Pele is not pelé.
        if bare[place].islower() or bare[place][1:] == spellings[place][1:]
    }


def variants_joined(table: WordTable) -> dict[str, str]:
    """Words that differ only in optional letters count as the commonest of them: ёлка and елка."""
    language, words = table.normalizer.language, str(table.words.data.data, "utf-8")
    if (plain := without_optional(words, language)) == words:
        return {}
    pairs = zip(words.split("\0"), plain.split("\0"), strict=True)
    keys = {number: key for number, (word, key) in enumerate(pairs) if word != key and key}
    keys |= {number: key for key, number in positions(table.words, keys.values()).items()}
    counts, listed = table.word_counts(), set(positions(table.words, function_words(language)).values())
    # A function word must keep a spelling that is listed.
    ranked = sorted(keys, key=lambda number: (number in listed, counts[number], -number))
    chosen = {keys[number]: number for number in ranked}
    # A query may leave the letters out although the text never does.
    typed = {case: key for key in chosen for case in (key, key.capitalize())}
    found = zip(typed.items(), table.normalizer.many(typed), strict=True)
    verdicts = {case: name for (case, key), word in found if word == key != (name := table.words[chosen[key]])}
    return verdicts | _merged(table, {number: chosen[key] for number, key in keys.items()})


def _merged(table: WordTable, targets: Mapping[int, int]) -> dict[str, str]:
    """The verdicts by which each of these words counts as its target, unless it is a target itself."""
    staying = set(targets.values())
    moved = {word: target for word, target in targets.items() if word not in staying}
    forms = forms_of(table, list(moved))
    words = table.words.take(np.array([moved[word] for word in table.form_words[forms].tolist()], np.int64))
    return dict(zip(map(table.normalizer.unelided, map(clean, table.forms.take(forms))), words, strict=True))
