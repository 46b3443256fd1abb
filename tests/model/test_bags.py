import collections
import dataclasses
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuvec.errors import InputError, UnknownWordError
from gpuvec.model import bags
from gpuvec.model.model import Model
from gpuvec.words import function_words
from gpuvec.words.negation import negation_roles
from gpuvec.words.normalizer import Normalizer
from tests.models import model_of

PHRASES = ["new york", "new york city hall", "bank of york", "the city"]
STOP = ["the", "she"]
WORDS = ["drug", "safe", "new", "york", "city", "hall", "bank", *STOP, *PHRASES]


def axes(words, language="en", stop=()):
    """A model whose text vectors show each word's weight."""
    model = model_of(np.diag(np.arange(1.0, len(words) + 1)), words, words)
    marked = np.isin(words, stop)
    lexicon = dataclasses.replace(
        model.lexicon, normalizer=Normalizer("lower", language), stop=marked, phrase=np.isin(words, PHRASES)
    )
    return Model(lexicon, words, model.vectors, ())


MODEL = axes(WORDS, stop=STOP)


def assert_weights(model, text, weights):
    expected = np.array([weights.get(word, 0) for word in model.words], float)
    found = bags.text_vectors(model, ["not", text, "drug not"])[1]
    np.testing.assert_allclose(found, expected / (np.linalg.norm(expected) or 1), atol=1e-6)


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("Drug, drug, drug, DRUG: safe!", {"drug": 2, "safe": 1}),
        ("The drug is not safe", {"the": 0.25, "drug": 1, "safe": 0.5}),
        ("It isn’t a very safe zebra drug", {"safe": 0.5, "drug": 1}),
        ('No "safe" drug', {"safe": 0.5, "drug": 0.5}),
        ("No, a drug is safe", {"drug": 1, "safe": 1}),
        ("never new but safe", {"new": 0.5, "safe": 1}),
        ("A drug not only safe", {"drug": 1, "safe": 1}),
        ("A safe drug? Safe it is not.", {"drug": 1, "safe": 1.5}),
        ("New York City", {"new york": 1, "city": 1}),
        ("New York City Hall, new. York", {"new york city hall": 1, "new": 1, "york": 1}),
        ("not the Bank of York or a bank in York", {"the": 0.25, "bank of york": 0.5, "bank": 0.5, "york": 1}),
        ("a dr-\nug", {"drug": 1}),
        ("she is", {"she": 1}),
        ("the zebra", {}),
    ],
)
def test_each_word_has_the_weight_that_the_manual_gives(text, weights):
    assert_weights(MODEL, text, weights)


@given(st.lists(st.sampled_from([*WORDS, "of", "zebra", "not", "only", "but", ",", "/"]), max_size=14))
def test_the_kernel_reads_as_plain_python_does(parts):
    tokens, units = " ".join(parts).split(), []
    while tokens:
        length = max(n for n in range(1, len(tokens) + 1) if n == 1 or " ".join(tokens[:n]) in PHRASES)
        units, tokens = [*units, " ".join(tokens[:length])], tokens[length:]
    negated, reach, previous = set(), 0, None
    for place, unit in enumerate([*units, ","]):
        if unit == "not":
            reach = 2
        elif unit == "only":
            reach = 0 if reach == 2 else reach
        elif unit in (",", "but"):
            negated |= {previous} if reach == 2 else set()
            reach, previous = 0, None
        elif unit not in (*STOP, "of", "/"):
            negated |= {place} if reach else set()
            reach, previous = max(reach - 1, 0), place
    weights = collections.Counter()
    for (unit, flipped), times in collections.Counter((u, p in negated) for p, u in enumerate(units)).items():
        weights[unit] += math.sqrt(times) * (0.5 if flipped else 1) * (0.25 if unit in STOP else 1)
    about_nothing = "zebra" in units and not set(units) & set(WORDS) - set(STOP)
    assert_weights(MODEL, " ".join(parts), {} if about_nothing else weights)
    words = [unit for unit in units if unit not in ",/"]
    known = sum(len(unit.split()) for unit in words if unit in WORDS)
    assert MODEL.coverage([" ".join(parts)])[0] == known / max(len(" ".join(words).split()), 1)


@pytest.mark.parametrize(
    ("language", "text", "negated"),
    [
        ("de", "Das Medikament ist nicht sicher", "sicher"),
        ("de", "Das Medikament wirkt nicht", "wirkt"),
        ("fr", "Le médicament n'est pas sûr", "sûr"),
        ("es", "El fármaco no es seguro", "seguro"),
        ("it", "Il farmaco non è sicuro", "sicuro"),
        ("pt", "O remédio não é seguro", "seguro"),
        ("nl", "Het middel is niet veilig", "veilig"),
        ("ru", "Лекарство не безопасно", "безопасно"),
        ("uk", "Препарат не безпечний", "безпечний"),
        ("pl", "Lek nie jest bezpieczny", "bezpieczny"),
        ("cs", "Lék není bezpečný", "bezpečný"),
        ("sv", "Läkemedlet är inte säkert", "säkert"),
        ("da", "Medicinen er ikke sikker", "sikker"),
        ("nb", "Medisinen er ikke trygg", "trygg"),
        ("fi", "Lääke ei ole turvallinen", "turvallinen"),
        ("hu", "A gyógyszer nem biztonságos", "biztonságos"),
        ("ro", "Medicamentul nu este sigur", "sigur"),
        ("tr", "Bu ilaç güvenli değil ve pahalı", "güvenli"),
        ("id", "Obat itu tidak aman", "aman"),
        ("el", "Το φάρμακο δεν είναι ασφαλές", "ασφαλές"),
        ("ar", "الدواء غير آمن", "آمن"),
        ("he", "התרופה אינה בטוחה", "בטוחה"),
        ("hi", "दवा सुरक्षित नहीं है", "सुरक्षित"),
    ],
)
def test_a_negation_is_read_in_each_language(language, text, negated):
    found = bags.text_bags(axes([negated], language), [negated, text])
    assert (found.plain.tolist(), found.negated.tolist()) == ([1, 0], [0, 1])


def test_a_negated_text_keeps_its_topic_and_differs_from_the_plain_one():
    model = axes(["safe", "bread", "not"], stop=["not"])
    plain, negated, other = model.transform(["safe", "not safe", "bread"])
    assert (negated @ plain, negated @ other) == (pytest.approx(math.sqrt(0.5)), 0)
    assert bags.text_vectors(model, ["not safe"], opposed=True)[0] @ plain == pytest.approx(-math.sqrt(0.5))


def test_every_language_with_function_words_has_negations():
    assert [language for language in function_words._lists() if not negation_roles(language)] == []


def test_batches_and_threads_change_nothing(rng, monkeypatch):
    model = model_of(rng.normal(size=(50, 19)))
    texts = [" ".join(rng.choice([*model.words, "not"], rng.integers(0, 30))) for _ in range(200)]
    whole = bags.text_vectors(model, texts)
    counts = collections.Counter(texts[0].replace("not", "").split())
    total = sum(math.sqrt(times) * model[word] / np.linalg.norm(model[word]) for word, times in counts.items())
    np.testing.assert_allclose(model.transform([" ".join(counts.elements())])[0], total / np.linalg.norm(total), 1e-4)
    monkeypatch.setattr(bags, "_RUN_CHARACTERS", 500)
    np.testing.assert_array_equal(bags.text_vectors(model, iter(texts)), whole)


def test_a_text_with_no_known_word_is_never_a_silent_zero():
    with pytest.warns(UserWarning, match="4 of 5 texts"):
        vectors = MODEL.transform(pd.Series(["zebra", "", None, "the zebra", "drug"], dtype="string"))
    assert vectors.any(axis=1).tolist() == [False] * 4 + [True]
    with pytest.raises(UnknownWordError, match="zebra"):
        MODEL.explain_text("drug", "a zebra")
    assert MODEL.transform([]).shape == (0, len(WORDS)) and MODEL.coverage([]).shape == (0,)


@pytest.mark.parametrize("texts", ["one text", [["token", "list"]], np.array([["a", "table"]]), None, {"text": []}])
def test_only_a_sequence_of_texts_is_transformed(texts):
    with pytest.raises(InputError, match="Give"):
        MODEL.transform(texts)
