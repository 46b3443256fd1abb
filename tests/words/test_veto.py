import itertools

import numpy as np
import pytest

import gpuvec
from gpuvec.counting.listed import find_listed, stop_mask, table_to_count
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.resources import ResourceSettings
from gpuvec.tokens.layout import CHUNK
from gpuvec.words import usage
from gpuvec.words.normalizer import Normalizer
from gpuvec.words.veto import table_under

FILLER = np.array([f"q{a}{b}{c}" for a, b, c in itertools.product("bcdfgh", "aeiou", "klmnp")]).reshape(6, 25)


def ingest(topics, path, others=(), **options):
    """`topics` gives each form its topic, which has 25 words, and its count. A topic's sentences lie together."""
    rng, sentences = np.random.default_rng(0), []
    for topic, filler in enumerate(FILLER):
        forms = [form for form, (own, count) in topics.items() if own == topic for _ in range(count)]
        for form in rng.permutation([*forms, *["it"] * 60]).tolist():
            sentences.append([*rng.choice(filler, 5).tolist(), form, *rng.choice(filler, 5).tolist()])
    return gpuvec.ingest(sentences + [text.split() for text in others], path / "c.h5", **{"language": "en"} | options)


def words_of(corpus, spellings, keep=()):
    table = table_to_count(corpus, keep, Runtime())
    return " ".join(table.words[number] for number in table.find(spellings.split()))


def stopped(table):
    return set(table.words.take(np.flatnonzero(stop_mask(table, "auto"))))


def test_a_form_is_set_apart_where_its_contexts_differ_and_only_there(tmp_path):
    topics = {"good": (0, 80), "goods": (1, 80), "GOODS": (1, 1), "dog": (2, 80), "dogs": (2, 80), "arm": (0, 80)}
    topics |= {"window": (3, 80), "windows": (3, 80), "Windows": (4, 80), "arms": (5, 10)}
    corpus = ingest(topics, tmp_path)
    assert words_of(corpus, "goods GOODS good dogs Windows windows arms") == "goods goods good dog Windows window arm"
    swapped = ingest(topics | {"goods": (0, 80), "dogs": (5, 80)}, tmp_path)
    assert words_of(swapped, "goods dogs") == "good dogs"


def test_any_language_and_any_thread_count(tmp_path):
    topics = {"vacance": (0, 80), "vacances": (1, 80), "cheval": (2, 80), "chevaux": (2, 80)}
    corpus = ingest(topics, tmp_path, language="fr", normalize="lower")
    rules = Normalizer("lemma", "fr")
    one, other = (table_under(corpus, rules, Runtime(ResourceSettings(threads=threads))) for threads in (1, 3))
    assert one.normalizer.many(["vacances", "chevaux"]) == ["vacances", "cheval"] != rules.many(["vacances", "chevaux"])
    assert (one.words.tolist(), one.form_words.tolist()) == (other.words.tolist(), other.form_words.tolist())


def test_repeated_sentences_veto_nothing(tmp_path):
    sentences = [["The", "dog", "barks", "loudly"]] * 100 + [["Two", "dogs", "chase", "cats"]] * 100
    assert words_of(gpuvec.ingest(sentences, tmp_path / "c.h5"), "dogs") == "dog"


def test_a_rare_name_is_not_an_inflection(tmp_path):
    text = ["we met Banks today", "they saw Banks there", "a bank opened", "Dogs bark", "Dogs run", "a dog ran"]
    assert words_of(ingest({}, tmp_path, text), "Banks Dogs") == "banks dog"


@pytest.mark.parametrize("normalize", ["lemma", "stem", "none"])
def test_acronyms_are_not_stop_words_but_headings_are(normalize, tmp_path):
    text = ["the WHO said so", "ask the WHO now", "who is it", "IT staff left", "our IT works", "THE END IS NEAR"] * 2
    table = table_to_count(ingest({}, tmp_path, text, normalize=normalize), [], Runtime())
    stop = stop_mask(table, "auto")
    assert stop[table.find(["WHO", "IT", "who", "it"])].tolist() == [False, False, True, True]
    assert normalize == "none" or stop[table.find(["THE", "IS"])].all()


def test_a_country_is_not_a_pronoun_that_the_text_lacks(tmp_path):
    assert stopped(ingest({}, tmp_path, ["the US agreed"]).table) == {"it", "the"}


def test_the_month_is_not_the_verb(tmp_path):
    table = table_to_count(ingest({"May": (0, 80), "may": (1, 80)}, tmp_path), [], Runtime())
    assert stopped(table) == {"it", "may"}
    assert table.normalizer("May") == "May"


def test_stems_keep_evening_and_severe(tmp_path):
    corpus = ingest({}, tmp_path, ["even several evenings were severe", "us using evening"])
    table = table_under(corpus, Normalizer("stem", "en"), Runtime())
    assert stopped(table) == {"it", "even", "several", "were", "us"}
    evening, evenings, *others = table.find(["evening", "evenings", "severe", "using"])
    assert evening == evenings
    assert not stop_mask(table, "auto")[[evening, *others]].any()


def test_keep_sets_a_form_apart_and_names_listed_words_that_merge(tmp_path):
    corpus = ingest({"right": (0, 50), "rights": (0, 50), "Rights": (0, 2), "dog": (1, 5)}, tmp_path)
    assert words_of(corpus, "rights Rights right") == "right right right"
    assert words_of(corpus, "rights Rights right dogs", ["Rights", "dogs"]) == "rights rights right dog"
    listed = find_listed(table_to_count(corpus, [], Runtime()), ["dog", "dogs", "unicorn"])
    assert (listed.mask.sum(), listed.missing) == (1, ["unicorn"])
    assert "dog and dogs as dog" in listed.notes[0]


def test_a_word_that_a_line_end_broke_is_spelt_as_elsewhere(tmp_path):
    (tmp_path / "a.txt").write_text("The govern-\nment is well-\nknown. A well-known government came first.\n")
    table = table_to_count(gpuvec.ingest(tmp_path / "a.txt", tmp_path / "c.h5", lines="wrapped"), [], Runtime())
    assert table.word_counts()[table.find(["government", "well-known", "ﬁrst"])].tolist() == [2, 2, 1]


def test_the_rest_of_the_corpus_decides_between_a_hyphen_and_none(tmp_path):
    (tmp_path / "a.txt").write_text("A token-\nstream can co-\noperate. One tokenstream will co-operate.\n")
    corpus = gpuvec.ingest(tmp_path / "a.txt", lines="wrapped", normalize="lower", language="en")
    assert next(iter(corpus)) == ["a", "tokenstream", "can", "co-operate"]


def test_a_sample_is_bounded_and_even():
    sample = usage.Sample.of(None, 4000 * CHUNK, 100)
    assert (sample.starts, sample.share) == (list(range(0, 4000 * CHUNK, 40 * CHUNK)), 0.025)


def test_likeness_is_the_corrected_cosine_of_plain_counts(tmp_path):
    corpus = ingest({"qa": (0, 40), "qb": (0, 60), "qc": (1, 50)}, tmp_path, normalize="lower")
    words = [word for sentence in corpus for word in sentence if word != "it"]
    names, counts = np.unique(words, return_counts=True)
    background = np.sqrt(counts / counts.sum())

    def halves(word):
        places = [place for place, other in enumerate(words) if other == word]
        for some in places[: len(places) // 2], places[len(places) // 2 :]:
            near = [other for place in some for other in words[max(place - 5, 0) : place + 6] if other != word]
            roots = np.sqrt([near.count(name) for name in names])
            rest = roots - roots @ background * background
            yield rest / np.linalg.norm(rest)

    def likeness(word, other):
        (a, b), (c, d) = halves(word), halves(other)
        across, first, second = np.array([(a + b) @ (c + d) / 4, a @ b, c @ d]) + usage.SMOOTHING
        return across / first**0.75 / second**0.25

    watched = np.array([corpus.table.forms.find(form) for form in ("qa", "qb", "qc")])
    used = usage.Usage(corpus.table, watched, usage.Sample.of(corpus.tokens, corpus.token_count, 9), Runtime())
    found = used.likeness(np.array([1, 2]), np.array([0, 0]))
    np.testing.assert_allclose(found, [likeness("qb", "qa"), likeness("qc", "qa")], atol=1e-4)


def test_the_uses_that_are_drawn_do_not_depend_on_what_comes_before_them(tmp_path):
    """Otherwise one document fewer would overturn the verdicts that are close."""
    corpus = ingest({"dog": (2, 3000), "dogs": (2, 3000)}, tmp_path)
    watched = np.array([corpus.table.forms.find(form) for form in ("dog", "dogs")])

    def likeness(skipped):
        sample = usage.Sample.of(lambda start, stop: corpus.tokens(start + skipped, stop), corpus.token_count, 1)
        return usage.Usage(corpus.table, watched, sample, Runtime()).likeness(np.array([1]), np.array([0]))[0]

    assert likeness(0) == likeness(11) == likeness(330) != usage.UNKNOWN
