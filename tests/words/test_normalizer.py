import itertools

import numpy as np
import pytest

from gpuvec import InputError
from gpuvec.tokens.strings import Strings
from gpuvec.words import tags
from gpuvec.words.function_words import function_words
from gpuvec.words.normalizer import Normalizer
from gpuvec.words.normalizing import WordTableBuilder

FORMS = "Zzyzx Dogs dog’s dog's WAS US mice XR-200 3.14 a_b _ - -x A Z @ [ É Häuser WÜRDE ... AT&T C++"


@pytest.mark.parametrize(
    ("language", "pairs"),
    [
        ("en", "Dogs:dog DOGS:dog dog’s:dog mice:mouse was:be WAS:be playing:play developed:develop wives:wife"),
        ("en", "AWS:aws aws:aws US:us AIDS:aids Wales:wales XR-200:xr-200 1990s:1990s USSR:ussr reed:reed"),
        ("en", "opera:opera slang:slang span:span bare:bare worse:worse Galen:galen seventh:seventh best:best"),
        ("en", "children:child walked:walk taken:take skies:sky went:go unarmed:unarmed unpaid:unpaid m:m ﬁrst:first"),
        ("de", "aussah:aussehen Würde:würde würde:werden Arbeit:arbeit arbeit:arbeit Häuser:haus"),
        ("fr", "l’homme:homme chevaux:cheval Paris:paris l'été:été été:été était:être"),
    ],
)
def test_lemmas_keep_their_meaning(language, pairs):
    expected = dict(pair.split(":") for pair in pairs.split())
    assert {form: Normalizer("lemma", language)(form) for form in expected} == expected


@pytest.mark.parametrize(("mode", "language"), [*itertools.product(["lemma", "stem", "lower", "none"], ["en", "de"])])
def test_a_corpus_and_a_query_get_the_same_words(mode, language):
    forms = FORMS.split()
    builder = WordTableBuilder(Normalizer(mode, language), keep_tags=False)
    builder.add(Strings.of(forms))
    table = builder.table(Strings.of(forms), np.ones(len(forms)))
    expected = [Normalizer(mode, language)(form) if any(map(str.isalnum, form)) else None for form in forms]
    assert [table.words[number] if number >= 0 else None for number in table.form_words] == expected
    assert table.words.tolist() == list(dict.fromkeys(filter(None, expected)))


@pytest.mark.parametrize("mode", ["stem", "lower"])
def test_turkish_has_two_letters_i(mode):
    normalizer = Normalizer(mode, "tr")
    assert normalizer.many(["İSTANBUL", "IRMAK", "İl"]) == normalizer.many(["istanbul", "ırmak", "il"])
    assert Normalizer(mode, "en").many(["İzmir", "Iran"]) == ["izmir", "iran"]


def test_english_stems_are_porters_originals():
    # The later English stemmer gives general and die.
    assert [Normalizer("stem", "en")(word) for word in ("Generalizations", "dying", "s")] == ["gener", "dy", "s"]


@pytest.mark.parametrize("mode", ["lemma", "stem"])
def test_an_unsupported_language_is_an_error(mode):
    with pytest.raises(InputError, match="--normalize"):
        Normalizer(mode, "xx").check()


def test_content_words_are_not_stop_words():
    assert function_words("en").isdisjoint(["bill", "system", "computer", "interest", "mine"])


def test_quotas_add_up():
    assert tags.quotas(45_000, {"n": 4, "v": 2, "j": 2, "r": 1}) == {"n": 20_000, "v": 10_000, "j": 10_000, "r": 5000}
    assert tags.quotas(4, {"n": 4, "v": 2, "j": 2, "r": 1}) == {"n": 2, "v": 1, "j": 1, "r": 0}
