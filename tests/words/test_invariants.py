"""Each spelling in the text finds the row that counted it, and each of a model's words finds its own row."""

import dataclasses
import itertools
import os
import random
from pathlib import Path

import numpy as np
import pytest
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

import gpuvec
from gpuvec.artifacts.storage import Step
from gpuvec.counting.listed import stop_mask
from gpuvec.model.model import Model
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens.strings import Strings
from gpuvec.words.absence import why_absent
from gpuvec.words.function_words import function_words
from gpuvec.words.lemmas import lemmas
from gpuvec.words.lexicon import NO_ROW, Lexicon
from gpuvec.words.normalizer import Normalizer
from gpuvec.words.normalizing import WordTableBuilder, kept_apart, renormalized
from gpuvec.words.public_lexicon import lexicon_of
from gpuvec.words.veto import settled
from gpuvec.words.word_table import written

STEMMED = "en de fr es it pt nl ru pl cs sv da nb fi hu ro tr id el ar hi"
# A large dictionary takes seconds to load. GPUVEC_ALL_LANGUAGES=1 tries every one.
LEMMATISED = sorted(SUPPORTED_LANGUAGES) if os.environ.get("GPUVEC_ALL_LANGUAGES") else ["en", "fr", "de", "hi", "id"]
AWKWARD = "best bested saw saws led LED employ employer employs WHO US Wales wales AIDS aids ﬁrst first dog’s dog's"
AWKWARD += " İstanbul ISPARTA ılık l'été été ΟΔΟΣ οδος straße STRASSE a_b a-n CD4+ é e\u0301 ŉ ǅ x.y"


def spellings(language, mode, rng):
    """Forms, their lemmas and the lemmas' other meanings, in every letter case."""
    source = language if mode == "lemma" else "en"
    entries = lemmas(source).get_dictionary(source)
    chains = [form for form, lemma in entries.items() if entries.get(lemma, lemma) != lemma]
    forms = rng.sample(chains, min(len(chains), 150)) + rng.sample(list(entries), 150)
    words = [*forms, *map(entries.get, forms), *AWKWARD.split(), *sorted(function_words(language))]
    words += [word + ending for word in sorted(function_words(language)) for ending in rng.sample("aeinsаи", 2)]
    cased = (case(word) for word in words for case in (str, str.capitalize, str.upper) if rng.random() < 0.7)
    return [form for form in dict.fromkeys(cased) if " " not in form]


def table_of(forms, language, mode, seed):
    """Each form mostly keeps to a company of its own, so that the corpus has much to veto."""
    rng = np.random.default_rng(seed)
    centres = rng.permutation(np.repeat(np.arange(len(forms)), rng.choice([1, 2, 3, 7, 60], len(forms))))
    company = (centres[:, None] % 9 * 12 + rng.integers(0, 12, (len(centres), 4))) % len(forms)
    tokens = np.column_stack([company[:, :2], centres, company[:, 2:]]).astype(np.uint32).ravel()
    builder = WordTableBuilder(Normalizer(mode, language), keep_tags=True)
    builder.add(Strings.of(forms))
    table = builder.table(Strings.of(forms), np.bincount(tokens, minlength=len(forms)))
    return settled(table, lambda start, stop: tokens[start:stop], len(tokens), Runtime())


def saved(table, min_count, path):
    """The rows' word numbers, and their vocabulary as a model's file gives it back."""
    counts = table.word_counts()
    numbers = table.most_frequent(counts, np.flatnonzero(counts >= min_count), len(counts))
    lexicon = lexicon_of(table, table.form_counts, numbers, stop_mask(table, "auto"), min_count).readable()
    Model(lexicon, ["d"], np.ones((len(lexicon), 1), np.float32), (Step("count", {}, []),)).save(path)
    return numbers, Model.load(path).lexicon


def check(table, path):
    forms, is_word = table.forms.tolist(), table.form_words >= 0
    assert np.array_equal(np.array(table.find(forms))[is_word], table.form_words[is_word])
    assert table.find(table.words.tolist()) == list(range(len(table.words)))
    numbers, lexicon = saved(table, 5, path)
    rows = dict(zip(numbers.tolist(), itertools.count()))
    expected = {form: rows[word] for form, word in zip(forms, table.form_words.tolist(), strict=True) if word in rows}
    assert {form: lexicon.find(form) for form in expected} == expected
    assert [lexicon.find(word) for word in lexicon.words] == list(range(len(lexicon)))
    odd = "{}’s", "({})", "l'{}", "{}-n", "{0}-{0}", "{0} {0}", " {}", "{}\xad"
    typed = [*forms, *map(str.upper, forms), *map(str.title, forms), *map(str.format, itertools.cycle(odd), forms), ""]
    assert lexicon.find_many(typed).tolist() == [NO_ROW if (row := lexicon.find(one)) is None else row for one in typed]
    counted = np.isin(table.form_words, numbers)
    assert lexicon.form_table_rows(table)[counted].tolist() == [rows[word] for word in table.form_words[counted]]
    assert len(set(expected) - set(lexicon.forms) - set(lexicon.words)) or table.normalizer.mode == "none"


@pytest.mark.parametrize(
    ("mode", "language"),
    [
        *(("lemma", language) for language in LEMMATISED),
        *(("stem", language) for language in STEMMED.split()),
        *itertools.product(["lower", "none"], ["en", "fr", "tr"]),
    ],
)
def test_spellings_find_the_row_that_counted_them_and_words_their_own(mode, language, tmp_path):
    rng = random.Random(language)
    forms = spellings(language, mode, rng)
    table = table_of(forms, language, mode, 0)
    check(table, tmp_path / "model.h5")
    if mode == "lemma":
        check(kept_apart(table, rng.sample(forms, 100)), tmp_path / "model.h5")
        if len(LEMMATISED) > 4:
            lemmas.cache_clear()  # Together they would take gigabytes.


def test_a_corpus_is_counted_as_a_model_with_other_verdicts_counts(tmp_path):
    table = table_of(["right", "rights", "Rights", "dogs", "cat"], "en", "lemma", 0)
    kept = kept_apart(table, ["rights"])
    for own, other in (kept, table), (table, kept):
        _, lexicon = saved(own, 1, tmp_path / "model.h5")
        assert [lexicon.words[row] for row in lexicon.form_table_rows(other)] == own.words.take(own.form_words).tolist()
    assert len(kept.words) == len(table.words) + 1


def test_a_tagged_corpus_finds_rare_spellings_that_no_rule_would(tmp_path):
    forms = ["see\tsee\tv", "bank\tbank\tn", "bank\tbank\tv", "banked\tbank\tv", "sawn\tsee\tv", "back\tback\t"]
    forms += ["back\tback\tn"]
    builder = WordTableBuilder(Normalizer("lemma", "en"), keep_tags=True)
    builder.add(Strings.of(forms))
    table = builder.table(Strings.of(forms), np.array([9, 20, 8, 2, 1, 6, 30]))
    _, lexicon = saved(table, 5, tmp_path / "model.h5")
    expected = {"sawn": "see-v", "banked": "bank-v", "bank": "bank-n", "Banks": "bank-n", "back": "back"}
    assert {query: lexicon.words[lexicon.row(query)] for query in expected} == expected
    assert [table.words[number] for number in table.find(expected)] == list(expected.values())
    assert [lexicon.find(word) for word in lexicon.words] == list(range(len(lexicon)))
    assert not any(written(form).encode() in (tmp_path / "model.h5").read_bytes() for form in forms[3:5])


@pytest.mark.parametrize(("mode", "pair"), [("lemma", ["Wales", "wales"]), ("stem", ["employer", "employ"])])
def test_a_corpus_that_loses_its_tags_keeps_the_invariants(mode, pair, tmp_path):
    forms = Strings.of(f"{form}\t\t{tag}" for form in [*pair, "Cats"] for tag in "nv")
    builder = WordTableBuilder(Normalizer(mode, "en"), keep_tags=True)
    builder.add(forms)
    table = renormalized(builder.table(forms, np.array([9, 9, 9, 9, 3, 3])), Normalizer(mode, "en"))
    table = settled(table, lambda start, stop: np.arange(6, dtype=np.uint32), 6, Runtime())
    check(table, tmp_path / "model.h5")
    assert len(set(table.find(pair))) == 2


def test_a_model_of_version_1_answers_by_its_forms(tmp_path):
    old = gpuvec.load(Path(__file__).parents[1] / "stored/1/model.h5")
    # As in 0.1.0, where best was counted as good and bested made a row called best.
    first, second = old.words[:2]
    forms = Strings.of([second, "bested"])
    lexicon = dataclasses.replace(old.lexicon, forms=forms, form_rows=np.arange(2), form_counts=np.array([9, 2]))
    Model(lexicon, old.dimensions, old.vectors, (Step("count", {"min_count": 5}, []),)).save(tmp_path / "model.h5")
    for found in lexicon, gpuvec.load(tmp_path / "model.h5").lexicon:
        assert found.words[:2] == [first, second]
        assert (found.row(second), found.row(second.upper()), found.row("bested"), found.rows[second]) == (0, 0, 1, 1)
    assert b"bested" not in (tmp_path / "model.h5").read_bytes()


def test_another_tools_words_are_found_in_any_case_and_with_spaces(tmp_path):
    lexicon = Lexicon.of_words(["Apple", "Paris", "apple", "New_York", "PARIS"])
    Model(lexicon, ["d"], np.ones((5, 1), np.float32), ()).save(tmp_path / "model.h5")
    lexicon = Model.load(tmp_path / "model.h5").lexicon
    queries = ["apple", "Apple", "paris", "PARIS", "new york", "New York", "APPLE", "Paris."]
    assert [lexicon.find(query) for query in queries] == [2, 0, 1, 4, 3, 3, 2, 1]
    assert "corpus" not in why_absent(lexicon, "pear")
