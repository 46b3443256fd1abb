import functools
import itertools
from collections import Counter

import numpy as np
import pytest

import gpuvec
from gpuvec.counting import pieces
from gpuvec.counting.listed import stop_mask, table_to_count
from gpuvec.counting.phrases import choose_phrases, phrase_index, propose_phrases
from gpuvec.counting.spellings import merged_tallies, tally_piece
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.resources import ResourceSettings
from gpuvec.tokens.layout import SENTENCE_START
from gpuvec.words.normalizer import Normalizer
from gpuvec.words.public_lexicon import lexicon_of
from gpuvec.words.sequences import SequenceIndex

PLANTED = {
    "New York": 60,
    "NEW YORK": 2,
    "New York City": 30,
    "interest rates": 40,
    "interest rate": 20,
    "United States": 50,
    "United States of America": 25,
    "salt , pepper": 40,
    "rare pair": 4,
}


def corpus_of(planted, path, **options):
    rng = np.random.default_rng(0)
    filler = [f"q{a}{b}" for a, b in itertools.product("bcdfghklmnprtvz", "aeiou")] + ["the", "of"] * 5
    middles = [text.split() for text, count in planted.items() for _ in range(count)] + [[]] * 600
    sentences = [[*rng.choice(filler, 3).tolist(), *middle, *rng.choice(filler, 3).tolist()] for middle in middles]
    sentences += [["qba", "qca", "cold"], ["water", "qda", "qfa"]] * 30  # Adjacent, but in two sentences.
    sentences += [["All", "wrongs", "reserved", "worldwide"]] * 30
    return gpuvec.ingest(sentences, path / "corpus.h5", **{"language": "en"} | options)


def find_phrases(choice, table, corpus, min_count, limit, runtime):
    stop, text = stop_mask(table, "auto"), range(corpus.token_count)
    candidates = propose_phrases(choice, table, corpus.tokens, len(text), stop, min_count, limit, runtime)
    tally = functools.partial(tally_piece, lengths=candidates.index.lengths)
    tallies = pieces.map_pieces(tally, corpus.tokens, text, text, candidates.index, runtime)
    return choose_phrases(candidates, merged_tallies(tallies), min_count, limit)


def found(corpus, choice="auto", threads=1, limit=100):
    runtime = Runtime(ResourceSettings(threads=threads))
    table = table_to_count(corpus, [], runtime)
    stop, counts = stop_mask(table, "auto"), table.word_counts()
    phrases = find_phrases(choice, table, corpus, 5, limit, runtime)
    numbers = table.most_frequent(counts, np.flatnonzero(counts >= 5), len(counts))
    return phrases, lexicon_of(table, table.form_counts, numbers, stop, 5).with_phrases(phrases.entries).readable()


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return corpus_of(PLANTED, tmp_path_factory.mktemp("phrases"))


def test_planted_phrases_are_found_and_nothing_else(corpus, monkeypatch):
    expected = {"new york": 92, "united states": 75, "interest rate": 60, "new york city": 30}
    expected["united states of america"] = 25
    monkeypatch.setattr(pieces, "_PIECE", 7)  # Most occurrences then lie across two pieces.
    for threads in (1, 3):
        phrases, _ = found(corpus, threads=threads)
        assert list(zip(phrases.entries.words, phrases.entries.counts.tolist(), strict=True)) == list(expected.items())
        monkeypatch.undo()
    assert found(corpus, limit=2)[0].entries.words[0] == "new york"
    assert len(found(corpus, limit=2)[0].entries) == 2
    assert len(found(corpus, "none")[0].entries) == 0


@pytest.mark.parametrize("normalize", ["lemma", "stem"])
def test_any_spelling_finds_a_phrase(normalize, tmp_path):
    _, lexicon = found(corpus_of(PLANTED, tmp_path, normalize=normalize))
    for name, queries in {
        "new york": ["New York", "new_york", "NEW YORK", " New\xa0 York ", "New_York", "New York's"],
        "interest rate": ["interest rates", "Interest Rates", "interest_rates"],
    }.items():
        assert {lexicon.words[lexicon.row(query)] for query in queries} == {name}
    assert [lexicon.find(word) for word in lexicon.words] == list(range(len(lexicon)))
    assert lexicon.phrase.tolist() == [" " in word for word in lexicon.words]
    assert lexicon.merged_forms(lexicon.row("interest rate")) == [("interest rates", 40), ("interest rate", 20)]
    assert lexicon.merged_forms(lexicon.row("new york")) == [("New York", 90)]
    assert lexicon.counts[lexicon.row("York")] == 92
    assert (lexicon.capitalised[lexicon.row("new york")], lexicon.capitalised[lexicon.row("interest rate")]) == (1, 0)
    with pytest.raises(gpuvec.UnknownWordError, match="--phrases"):
        lexicon.row("york city")


def test_listed_phrases_count_however_rare_and_the_rest_are_named(corpus, tmp_path):
    listed = ["Rare pair", "states_of_America", "interest rates", "Interest rate", "cold water", "salt pepper", "york"]
    (tmp_path / "phrases.txt").write_text("\n".join(listed))
    for choice in (listed, tmp_path / "phrases.txt"):
        phrases, _ = found(corpus, choice)
        assert dict(zip(phrases.entries.words, phrases.entries.counts, strict=True)) == {
            "interest rates": 60,
            "states of america": 25,
            "rare pair": 4,
        }
        assert "interest rates and Interest rate" in phrases.notes[1]
        assert "cold water, salt pepper, york" in phrases.notes[2]
    assert len(found(corpus, ["no such"])[0].entries) == 0
    with pytest.raises(gpuvec.InputError, match="one phrase a line"):
        found(corpus, ["word " * 17])


def test_a_phrase_is_a_word_to_queries_exports_and_bases(corpus, tmp_path):
    gpuvec.build(corpus, tmp_path / "model.h5", basis=["Interest Rates"], dims=8, min_count=5)
    model = gpuvec.load(tmp_path / "model.h5")
    assert model.dimensions[0] == "interest rates"
    assert model.column("interest_rate") == 0
    assert model.forms("new_york") == [("New York", 90)]
    assert "new york" not in dict(model.similar("New York", 999))
    for suffix in ("vec", "bin", "csv"):
        gpuvec.export(model, tmp_path / f"model.{suffix}")
    assert b"\nnew_york " in (tmp_path / "model.vec").read_bytes()
    assert b'\n"new york",' in (tmp_path / "model.csv").read_bytes()
    np.testing.assert_array_equal(gpuvec.as_model(tmp_path / "model.bin")["New York"], model["new york"])
    assert "new york" not in gpuvec.build(corpus, dims=8, phrases="none")


def test_a_form_that_stands_apart_is_still_itself_in_a_phrase_and_no_dictionary_is_loaded(corpus, monkeypatch):
    runtime = Runtime()
    table = table_to_count(corpus, ["rates"], runtime)
    assert len(set(table.find(["rate", "rates"]))) == 2
    with monkeypatch.context() as patch:
        patch.setattr(Normalizer, "dictionary", None)
        gpuvec.count(corpus)
        stop = stop_mask(table, "auto")
        phrases = find_phrases("auto", table, corpus, 30, 99, runtime)
    lexicon = lexicon_of(table, table.form_counts, np.arange(len(table.words)), stop).with_phrases(phrases.entries)
    assert {lexicon.counts[lexicon.row(query)] for query in ("Interest rates", "interest rate", "interests rate")} == {
        60
    }


def test_typed_phrases_are_found_among_tokens(corpus):
    index, numbers = phrase_index(corpus.table, ["of America", "york", "no such", "new_york", "New York"])
    assert numbers == [0, None, None, 1, 1]
    assert np.bincount(index.occurrences(corpus.tokens(0, corpus.token_count))[2]).tolist() == [25, 92]


def test_a_french_phrase_holds_its_elided_article(tmp_path):
    corpus = corpus_of({"Conseil de l' Europe": 30, "pomme de terre": 30}, tmp_path, language="fr", normalize="lower")
    phrases, lexicon = found(corpus)
    assert {"conseil de l'europe", "pomme de terre"} <= set(phrases.entries.words)
    assert lexicon.row("Conseil de l’Europe") == lexicon.rows["conseil de l'europe"]
    assert found(corpus, ["Conseil de l’Europe"])[0].entries.counts.tolist() == [30]


def test_occurrences_are_those_of_a_plain_search(rng):
    form_words = np.array([0, 1, 2, 0, 1, -1, 3])
    sequences = [sequence for length in (2, 3, 5) for sequence in itertools.product(range(2), repeat=length)] + [(2, 0)]
    forms, opens = rng.integers(0, len(form_words), 3000), rng.random(3000) < 0.1
    words = form_words[forms].tolist()
    expected = Counter(
        (start, start + len(sequence), number)
        for start, (number, sequence) in itertools.product(range(len(words)), enumerate(sequences))
        if tuple(words[start : start + len(sequence)]) == sequence
        and not opens[start + 1 : start + len(sequence)].any()
    )
    arrays = SequenceIndex(sequences, form_words).occurrences(forms.astype(np.uint32) | opens * SENTENCE_START)
    assert list(zip(*(array.tolist() for array in arrays), strict=True)) == sorted(expected)
