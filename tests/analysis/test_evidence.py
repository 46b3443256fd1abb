import itertools
import json

import pytest

import gpuvec


@pytest.fixture
def corpus_of(tmp_path):
    def make(texts):
        (tmp_path / "texts.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
        return gpuvec.ingest(tmp_path / "texts.jsonl", tmp_path / "corpus.h5", normalize="stem")

    return make


def test_sentences_are_shown_as_written_from_different_documents_first(corpus_of):
    texts = ["Dogs, cats and mice. A cat, dog or cow. The dog slept. The cat woke.", "A cat chased the dog!", "A dog"]
    found = gpuvec.evidence(corpus_of([*texts, "Cat food", texts[1]]), "Dogs", "cat")
    assert (found.words, found.counts, found.sentences) == (("dog", "cat"), (6, 6), 4)
    assert [(example.text, example.forms, example.distance) for example in found.examples] == [
        ("Dogs, cats and mice.", ("Dogs", "cats"), 1),
        ("A cat chased the dog!", ("cat", "dog"), 3),
        ("A cat, dog or cow.", ("cat", "dog"), 1),
    ]
    assert found.examples[0].file == "texts.jsonl"


@pytest.mark.parametrize("pair", [("dog", "cat"), ("dog", "dog")])
def test_every_sentence_with_both_words_is_found_with_its_least_distance(corpus_of, rng, pair):
    texts = [[f"the w{n}", *rng.choice(["dog", "cat", "cow", "hen", "pig"], rng.integers(1, 9))] for n in range(60)]
    expected = []
    for words in texts:
        places = itertools.permutations(range(len(words)), 2)
        expected += sorted(abs(i - j) for i, j in places if (words[i], words[j]) == pair)[:1]
    found = gpuvec.evidence(corpus_of(map(" ".join, texts)), *pair, top=100)
    assert [example.distance for example in found.examples] == sorted(expected)


def test_a_long_sentence_is_cut_around_both_words(corpus_of):
    corpus = corpus_of([" the hen " * 50 + "dog" + " the cow " * 50 + "cats" + " the pig " * 50])
    (example,) = gpuvec.evidence(corpus, "dog", "cat").examples
    assert example.text.count("…") == 3 and "hen dog the" in example.text and "cow cats the" in example.text
    assert (example.forms, example.distance) == (("dog", "cats"), 101)
    with pytest.raises(KeyError, match="never seen"):
        gpuvec.evidence(corpus, "dog", "zebra")


def test_phrases_are_found_in_the_chosen_documents_and_cited_by_their_fields(tmp_path):
    rows = ["1990,Ann,The mayor of New York spoke. All is new. York has a mayor.", '2001,Bo,"New, York, mayor"']
    (tmp_path / "a.csv").write_text("\n".join(["year,speaker,text", *rows, "2005,Cy,A new york mayor left York."]))
    corpus = gpuvec.ingest(tmp_path / "a.csv", tmp_path / "a.h5", language="en")
    found = gpuvec.evidence(corpus, "new york", "mayor")
    assert (found.counts, found.sentences) == ((2, 4), 2)
    assert [(example.forms, example.distance, example.citation) for example in found.examples] == [
        (("new york", "mayor"), 1, "year: 2005, speaker: Cy"),
        (("mayor", "New York"), 2, "year: 1990, speaker: Ann"),
    ]
    assert gpuvec.evidence(corpus, "new york", "york").sentences == 1
    alone = gpuvec.evidence(corpus, "New York", where="year<2000")
    assert alone.to_frame()["text"].tolist() == ["The mayor of New York spoke."] and alone.counts == (1,)
