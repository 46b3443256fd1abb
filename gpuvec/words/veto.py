"""Checking the rules' words against a corpus, which may veto a merge or add one. docs/words.md gives the rules.

A verdict is such a decision: a spelling, and the word that it counts as.
"""

import dataclasses
import itertools
from typing import NamedTuple, Protocol

import numpy as np

from gpuvec.runtime.ranks import Map
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens.strings import Strings
from gpuvec.words import usage
from gpuvec.words.forms import FormIndex, changed_forms, commonest_forms
from gpuvec.words.function_words import function_words
from gpuvec.words.grammar_words import found_function_words
from gpuvec.words.merging import accents_restored, inflections_joined, nouns_apart, variants_joined
from gpuvec.words.normalizer import Normalizer, clean
from gpuvec.words.normalizing import renormalized, with_verdicts, with_words_mended
from gpuvec.words.renaming import name_clashes, renamed
from gpuvec.words.usage import CAPITALISED, CAPITALS, LOWER, Read, Sample, Usage
from gpuvec.words.word_table import WordTable

SAMPLE_CHUNKS = 256
# A form whose contexts are less like its lemma's than this is a word of its own. Where a lemma has many forms, as the
# cases of a Russian noun, each has narrower contexts, so the limit is lower.
LEAST_LIKENESS, LEAST_LIKENESS_AMONG_MANY = 0.6, 0.4
# A spelling with less than this share of another's count is taken for a typing error.
_TYPO_SHARE = 0.05
_LONGEST_ACRONYM = 3


class Text(Protocol):
    """What is read of a Corpus here."""

    token_count: int

    @property
    def table(self) -> WordTable: ...

    def tokens(self, start: int, stop: int) -> np.ndarray: ...


def settled(table: WordTable, read: Read, token_count: int, runtime: Runtime) -> WordTable:
    """The table that the rules proposed, with the corpus's verdicts, and each word named so that a query finds it.

    `read(start, stop)` gives tokens, to several threads. The result does not depend on their number.
    """
    table = dataclasses.replace(table, is_settled=True)
    if table.tagged:
        return table
    sample = Sample.of(read, token_count, SAMPLE_CHUNKS)
    if table.normalizer.mode in ("lemma", "stem"):
        table = _judged(table, sample, runtime)
    if function_words(table.normalizer.language):
        return table
    normalizer = dataclasses.replace(table.normalizer, grammar_words=found_function_words(table, sample))
    return dataclasses.replace(table, normalizer=normalizer)


def _judged(table: WordTable, sample: Sample, runtime: Runtime) -> WordTable:
    """Each step sees the words that the one before it left."""
    forms = FormIndex(table)
    finding_clashes = runtime.meanwhile(lambda: name_clashes(table, forms))
    verdicts = _verdicts_of_usage(table, forms, sample, runtime)
    clashes = finding_clashes()
    judged = vetoed = with_verdicts(table, _verdicts_of_counts(table, clashes) | verdicts)
    if table.normalizer.mode == "lemma":
        judged = with_verdicts(judged, nouns_apart(judged, sample, runtime))
        judged = with_verdicts(judged, inflections_joined(judged, forms, sample, runtime))
        judged = with_verdicts(judged, accents_restored(judged, forms))
    judged = with_verdicts(judged, variants_joined(judged))
    return renamed(judged, forms, list(clashes if judged is vetoed else clashes | name_clashes(judged, forms)))


def table_under(corpus: Text, rules: Normalizer, runtime: Runtime, mapping: Map = map) -> WordTable:
    """The corpus's table as these rules would have made it, without tags."""
    table = corpus.table
    if table.is_settled and not table.tagged and table.normalizer.rules() == rules:
        return table
    return settled(with_words_mended(renormalized(table, rules, mapping)), corpus.tokens, corpus.token_count, runtime)


class _Evidence(NamedTuple):
    """What a sample shows of the spellings in doubt."""

    counts: dict[str, int]
    #: Those whose contexts differ from their lemma's, and those whose contexts match.
    unlike: set[str]
    alike: set[str]
    #: Those with capitals that often stand inside a sentence; as a name does; and as a name with no other beside it.
    inside: set[str]
    names: set[str]
    lone_names: set[str]
    #: Those that stand mostly among words in lower case, and mostly among words in capitals.
    acronyms: set[str]
    headings: set[str]


def _verdicts_of_usage(table: WordTable, forms: FormIndex, sample: Sample, runtime: Runtime) -> dict[str, str]:
    """The inflections, and the function words with capitals, that their contexts and neighbours set apart."""
    normalizer = table.normalizer
    inflected = _inflected(table, sample.share) if normalizer.mode == "lemma" else {}
    listed = sorted(word for word in function_words(normalizer.language) if len(word) > 1 and word.isalpha())
    cased = {case: word for word in listed for case in (word.capitalize(), word.upper()) if case != word}
    lemmas = {word: (word, word.capitalize(), word.upper()) for form, word in inflected.items() if not form.islower()}
    wanted = [*inflected, *inflected.values(), *map(normalizer.lower, inflected), *cased, *listed]
    wanted += itertools.chain(*lemmas.values())
    counts = dict(zip(wanted, forms.find(Strings.of(wanted))[1].tolist(), strict=True))
    # Each form in doubt, and the spelling to compare it with. Berry the surname says nothing about berries.
    pairs = {
        form: word if form.islower() else max(lemmas[word], key=counts.__getitem__) for form, word in inflected.items()
    }
    cased = {case: word for case, word in cased.items() if counts[case]}
    if not pairs and not cased:
        return {}
    evidence = _evidence(table, forms, pairs | cased, counts, sample, runtime)
    return _on_inflections(inflected, pairs, evidence, normalizer) | _on_function_words(cased, evidence, normalizer)


def _evidence(
    table: WordTable, forms: FormIndex, pairs: dict[str, str], counts: dict[str, int], sample: Sample, runtime: Runtime
) -> _Evidence:
    """`pairs` lead from each spelling in doubt to the one with which it is compared."""
    common = {form: other for form, other in pairs.items() if min(counts[form], counts[other]) >= usage.LEAST_USES}
    watched = list(dict.fromkeys([*common, *common.values(), *(form for form in pairs if not form.islower())]))
    used = Usage(table, forms.find(Strings.of(watched))[0], sample, runtime)

    def where(mask: np.ndarray) -> set[str]:
        return set(itertools.compress(watched, mask.tolist()))

    # The letter case of its neighbours tells a form's own capitals from those of a sentence's start or a heading.
    between = used.neighbours
    uses, after_lower = between.sum(axis=(1, 2)), between[:, LOWER].sum(axis=1) + between[:, CAPITALISED, LOWER]
    among_capitals = uses - between[:, :CAPITALS, :CAPITALS].sum(axis=(1, 2))
    among_small = uses - among_capitals - between[:, usage.NONE, usage.NONE]
    inside = where(used.is_inside_sentences())
    lone_names = where(4 * between[:, LOWER, :CAPITALISED].sum(axis=1) > uses)

    asked = [form for form in common if not form.istitle() or form in inside or form in lone_names]
    places = dict(zip(watched, itertools.count()))
    sides = [places[form] for form in asked], [places[common[form]] for form in asked]
    likeness = used.likeness(np.array(sides[0], np.int64), np.array(sides[1], np.int64))
    limits = np.array([_least_likeness(common[form], table.normalizer) for form in asked])
    return _Evidence(
        counts,
        unlike=set(itertools.compress(asked, likeness < limits)),
        alike=set(itertools.compress(asked, (likeness >= limits) & (likeness != usage.UNKNOWN))),
        inside=inside,
        names=where((3 * after_lower > uses) & (after_lower > 1)),
        lone_names=lone_names,
        acronyms=where((among_small > among_capitals) & (among_small > 1)),
        headings=where(among_capitals > among_small),
    )


def _least_likeness(lemma: str, normalizer: Normalizer) -> float:
    is_content = normalizer.mode == "lemma" and lemma not in function_words(normalizer.language)
    has_many_forms = is_content and normalizer.dictionary().is_richly_inflected(lemma)
    return LEAST_LIKENESS_AMONG_MANY if has_many_forms else LEAST_LIKENESS


def _on_inflections(
    words: dict[str, str], lemmas: dict[str, str], evidence: _Evidence, normalizer: Normalizer
) -> dict[str, str]:
    """Verdicts on inflected forms. `words` are the rules' word for each, and `lemmas` that as the text spells it."""
    counts, unlike = evidence.counts, evidence.unlike
    verdicts = {form: form for form in words if form in unlike and form.islower()}
    for form in (form for form in words if form in evidence.inside and not form.islower()):
        lower, lemma = normalizer.lower(form), lemmas[form]
        stands_alone = counts[lower] < _TYPO_SHARE * counts[form]
        # Hastings is not haste, however rare it is, but Americans are American.
        is_listed = form in normalizer.dictionary().entries
        is_name = form in evidence.names and stands_alone and form.istitle() and not is_listed
        if form in unlike or (is_name and (lemma.islower() or not counts[lemma])):
            # The verdict on a spelling in lower case holds for it in any case.
            any_case = (stands_alone or lower in unlike) and normalizer(lower) == words[form]
            spelling = lower if any_case else form
            verdicts[spelling] = spelling
    return verdicts


def _on_function_words(words: dict[str, str], evidence: _Evidence, normalizer: Normalizer) -> dict[str, str]:
    """May and WHO are words of their own. NOT in a plea and IS in a heading are not."""
    verdicts = {}
    for form, word in words.items():
        if not form.isupper():
            if form in evidence.unlike and form in evidence.lone_names:
                verdicts[form] = form
        elif len(form) <= _LONGEST_ACRONYM and form in evidence.acronyms and form not in evidence.alike:
            verdicts[form] = form
        elif (form in evidence.headings or form in evidence.alike) and normalizer(form) != normalizer(word):
            verdicts[form] = normalizer(word)
    return verdicts


def _inflected(table: WordTable, share: float) -> dict[str, str]:
    """The forms that the rules changed, with their words: those that are common, and any that may be a name."""
    first = table.forms.data[table.forms.offsets[:-1]]
    least = np.where((first >= ord("a")) & (first <= ord("z")), usage.LEAST_USES, 2)
    forms = changed_forms(table, np.flatnonzero(table.form_counts * share >= least))
    forms = forms[np.argsort(-table.form_counts[forms], kind="stable")[: usage.MOST_WATCHED // 3]]
    lower, listed = table.normalizer.lower, function_words(table.normalizer.language)
    return {
        form: word
        for form, word in zip(table.forms.take(forms), table.words.take(table.form_words[forms]), strict=True)
        if "'" not in form and (form.isascii() or clean(form) == form)
        if (small := lower(form)) != word and small not in listed
    }


def _verdicts_of_counts(table: WordTable, clashes: dict[str, tuple[int, int]]) -> dict[str, str]:
    """A rare spelling (wales) counts as the common word that it looks like (Wales), and not as its dictionary lemma.

    So does a spelling whose own inflections are in the text: a few uses of bested keep best apart from good.
    """
    normalizer, counts = table.normalizer, table.word_counts()
    listed = function_words(normalizer.language)
    spellings = commonest_forms(table, [number for number, _ in clashes.values()])
    verdicts = {}
    for name, (number, count) in clashes.items():
        is_plural = normalizer.mode == "lemma" and normalizer.lower(spellings[number]) != name
        joins = counts[number] >= _TYPO_SHARE * count if is_plural else count < _TYPO_SHARE * counts[number]
        if joins and name not in listed and "'" not in name:
            verdicts[name] = name
    return verdicts
