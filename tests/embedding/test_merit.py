"""Which words make good names, judged on lexicons of real builds."""

import numpy as np
import pytest

import gpuvec
from gpuvec.embedding import merit
from gpuvec.words.lexicon import Lexicon


def kept(lexicon):
    """Each word's prior, less the factor that its count gives it."""
    half = lexicon.counts[len(lexicon) // 4]
    values = merit.merits(lexicon, np.arange(len(lexicon))).priors / np.sqrt(lexicon.counts / (lexicon.counts + half))
    return {word.lower(): value for word, value in zip(lexicon.words, values.tolist(), strict=True)}


def lexicon_of(text, tmp_path, **options):
    corpus = gpuvec.ingest([text.split()] * 5, tmp_path / "corpus.h5", **options)
    return gpuvec.count(corpus, tmp_path / "matrix.h5", min_count=1).lexicon


@pytest.mark.parametrize(
    "options, text, good, poor",
    [
        ({}, "dog dogs family families music quickly Emma est x h2o", "dog family music", "quickly emma est x h2o"),
        ({}, "dog dogs music frodo frodo's", "dog music", "frodo"),
        ({}, "dog dogs music david boulnois", "dog music", "david boulnois"),
        ({"normalize": "stem"}, "dog dogs music Emma", "dog music", "emma"),
        ({"normalize": "lower"}, "dog dogs family families quickly Emma", "dog family", "quickly emma"),
        ({"language": "de"}, "Hund Hunde Haus Häuser Goethe teilweise", "hund haus", "goethe teilweise"),
        ({"language": "de"}, "Hund Hunde Haus Häuser Anton Antons Anna Annas", "hund haus", "anton anna"),
        ({"language": "de"}, "Hund Hunde Haus Häuser Milch Hundemilch Hausmilch Milchhaus Emma", "milch", "emma"),
        ({"language": "fr"}, "gouvernement gouvernements rapidement Jeanne", "gouvernement", "rapidement jeanne"),
        ({"language": "ru"}, "собака собаки окно окна медленно Толстой ул", "собака окно", "медленно ул"),
        ({"language": "zh", "normalize": "lower"}, "狗 音乐 मकान x", "狗 音乐 मकान", "x"),
    ],
)
def test_names_adverbs_and_fragments_rank_well_below_other_words(tmp_path, options, text, good, poor):
    shares = kept(lexicon_of(text, tmp_path, **options))
    assert min(shares[word] for word in good.split()) > 1.3 * max(shares[word] for word in poor.split())


def test_a_phrase_that_holds_a_name_counts_as_one(tmp_path):
    corpus = gpuvec.ingest(
        [["said", "Alice", "to", "dogs", "of", "the", "green", "tea", "dog"]] * 5, tmp_path / "corpus.h5"
    )
    shares = kept(gpuvec.count(corpus, phrases=["said Alice", "green tea"]).lexicon)
    assert shares["green tea"] > 1.3 * shares["said alice"]


def test_a_vocabulary_without_forms_is_judged_by_its_own_spellings():
    lexicon = Lexicon.of_words(["dog", "dogs", "music", "new york", "Emma", "quickly", "</s>"])
    lexicon.counts[:] = 1
    shares = list(kept(lexicon).values())
    assert min(shares[:4]) > 1.3 * max(shares[4:])
