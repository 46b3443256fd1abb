import dataclasses
import io
import json
import tempfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import gpuvec
from gpuvec import ingestion
from gpuvec.cli import app
from gpuvec.errors import InputError, UnknownWordError
from gpuvec.ingestion.source import Source
from gpuvec.report.concordance import plot_concordance
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.spectral import SpectralSettings
from gpuvec.spectral import concordance, embed, search
from gpuvec.spectral.binning import owned_spans
from gpuvec.spectral.bins import bin_levels
from tests.spectral import oracle
from tests.spectral.samples import WORDS, terms_of

COMPONENTS = WORDS[::6]


def build(corpus, memory=None, threads=1, **options):
    return embed(corpus, SpectralSettings(**options), Runtime(ResourceSettings(memory=memory, threads=threads)))


def expected_signals(documents, model, **binning):
    return oracle.concordances(terms_of(documents), model.words, [{word} for word in model.dimensions], **binning)


@pytest.mark.parametrize("wavelet", ["haar", "db4", "sym5", "coif2", "bior2.2"])
def test_raw_values_match_the_dense_definition(corpus, documents, word_list, wavelet):
    model = build(corpus, basis=word_list(COMPONENTS), raw=True, wavelet=wavelet)
    assert (sorted(model.words), model.dimensions) == (sorted(WORDS), COMPONENTS)
    np.testing.assert_allclose(model.vectors, oracle.magnitudes(expected_signals(documents, model), wavelet), rtol=1e-6)


@pytest.mark.parametrize(("bin_words", "reach"), [(1, 0), (1, 3), (2, 14), (3, 1), (20, 4), (1000, 2)])
@pytest.mark.parametrize("memory", [None, "64K"])
def test_any_bin_width_and_reach_match_the_definition(corpus, documents, word_list, bin_words, reach, memory):
    binning = {"bin_words": bin_words, "reach": reach}
    model = build(corpus, memory, basis=word_list(COMPONENTS), raw=True, **binning)
    expected = oracle.magnitudes(expected_signals(documents, model, **binning))
    np.testing.assert_allclose(model.vectors, expected, rtol=1e-6)


def test_default_values_are_the_ppmi_of_the_magnitudes(corpus, documents, word_list):
    model = build(corpus, basis=word_list(COMPONENTS), smoothing=0.75, shift=0.1)
    raw = oracle.magnitudes(oracle.concordances(terms_of(documents), WORDS, [{word} for word in COMPONENTS]))
    columns = raw.sum(axis=0) ** 0.75
    with np.errstate(divide="ignore"):
        pmi = np.log(raw / raw.sum(axis=1, keepdims=True) / (columns / columns.sum()))
    found = [model[word] if word in model else np.zeros(len(COMPONENTS)) for word in WORDS]
    np.testing.assert_allclose(found, np.maximum(pmi - 0.1, 0), atol=1e-5)


def test_under_l2_an_orthogonal_wavelet_changes_nothing(corpus, documents, word_list):
    model = build(corpus, basis=word_list(COMPONENTS), raw=True, wavelet="db4", magnitude="l2")
    np.testing.assert_allclose(model.vectors, np.linalg.norm(expected_signals(documents, model), axis=-1), rtol=1e-6)


def test_memory_and_threads_do_not_change_a_bit(corpus, word_list):
    plain = build(corpus, basis=word_list(COMPONENTS))
    np.testing.assert_array_equal(build(corpus, "2K", 3, basis=word_list(COMPONENTS)).vectors, plain.vectors)


def test_a_word_without_a_vector_still_takes_its_position(corpus, documents, word_list):
    keep = word_list([WORDS[-1]], "keep.txt")
    model = build(corpus, basis=word_list(WORDS[:2]), raw=True, vocabulary=5, keep=keep)
    assert (len(model.words), model.words[-1]) == (6, WORDS[-1])
    np.testing.assert_allclose(model.vectors, oracle.magnitudes(expected_signals(documents, model)), rtol=1e-6)
    with pytest.raises(UnknownWordError, match="too rare"):
        model[WORDS[-2]]


def test_a_pooled_component_is_one_in_a_bin_that_holds_any_of_its_terms(corpus, documents, tmp_path):
    (tmp_path / "own.kif").write_text(
        "(subclass Baz Animal) (subclass Biz Baz) (instance Daz Human) (instance Duz Man)"
    )
    model = build(corpus, ontology=tmp_path / "own.kif", pool=True, raw=True)
    model.save(tmp_path / "model.h5")
    assert gpuvec.load(tmp_path / "model.h5").dimensions == ["personal", "physical entity"]
    signals = oracle.concordances(terms_of(documents), model.words, [{"daz", "duz"}, {"baz", "biz"}])
    np.testing.assert_allclose(model.vectors, oracle.magnitudes(signals), rtol=1e-6)


def test_sumo_dimensions_are_named_by_the_terms_that_they_count(english, word_list):
    model = build(english, raw=True)
    assert {"man", "woman", "morning", "buying", "eating", "water", "dead"} <= set(model.dimensions)
    assert "fewer than 600 dimensions" in " ".join(model.history[-1].notes)
    np.testing.assert_array_equal(build(english, raw=True, basis=word_list(model.dimensions)).vectors, model.vectors)


def test_stems_are_shown_as_words_and_found_by_any_form(english):
    model = build(english)
    assert "horses" in model.words
    assert "hors" not in model.words
    assert model.lexicon.row("Horse") == model.lexicon.row("horses") == model.lexicon.row("hors")
    assert model.lexicon.row("university") == model.lexicon.row("universities")


def test_a_list_keeps_its_spelling_and_says_what_was_left_out(english, word_list):
    model = build(english, basis=word_list(["Horse", "horses", "zebra", "the", "water-n"]))
    assert model.dimensions == ["Horse", "the", "water-n"]
    assert "Left out, not in the corpus (1): ‹zebra›." in model.history[-1].notes
    assert "Left out, the stem of an earlier word (1): ‹horses›." in model.history[-1].notes
    with pytest.raises(InputError, match="None of the 2 words"):
        build(english, basis=word_list(["zebra", "yak"]))


def test_arabic_works_with_a_list_of_its_own(tmp_path, word_list):
    themes = "شرب الولد الحليب والماء والعصير.", "قرأ المعلم الكتاب والمجلة في المدرسة."
    path = tmp_path / "arabic.txt"
    path.write_text("\n".join(" ".join([theme] * 30) for theme in themes), encoding="utf-8")
    corpus = gpuvec.ingest(path, tmp_path / "corpus.h5", language="ar", normalize="stem", lines="document")
    model = build(corpus, basis=word_list(["حليب", "كتاب"]))
    assert model.dimensions == ["حليب", "كتاب"]
    assert (model["والعصير"].argmax(), model["المعلم"].argmax()) == (0, 1)
    assert "في" not in model
    with pytest.raises(InputError, match=r"SUMO's terms are English.*--basis"):
        build(corpus)


def test_a_language_without_a_stemmer_uses_the_words_of_the_corpus(tmp_path, word_list):
    documents = [["כלב", "חתול"] * 9, ["ספר", "מורה"] * 9]
    corpus = gpuvec.ingest(documents, tmp_path / "corpus.h5", language="he", normalize="lower")
    assert build(corpus, basis=word_list(["כלב", "ספר"]))["מורה"].argmax() == 1


class TestIdf:
    @pytest.fixture
    def one_file(self, tmp_path, rng):
        """One document, with a word in every passage and one that is as frequent but comes in a burst."""
        rare = [first + second for first in WORDS for second in WORDS[:10]]
        words = rng.choice(rare, 8000).tolist()
        words[::16] = ["ticket"] * 500
        return gpuvec.ingest([words + ["whale"] * 500], tmp_path / "corpus.h5", normalize="stem")

    def test_only_a_term_that_is_everywhere_is_dropped(self, one_file, word_list):
        model = build(one_file, basis=word_list(["whale", "bazbaz"]), raw=True)
        assert "whale" in model
        assert len(model.words) > 200
        with pytest.raises(UnknownWordError, match="stop word"):
            model["ticket"]
        assert "Dropped for an IDF below 0.7: ticket." in model.history[-1].notes
        assert search(one_file, "whale")

    def test_it_can_be_kept(self, one_file, word_list):
        for options in ({"stopwords": "none"}, {"min_idf": 0}, {"keep": word_list(["tickets"])}):
            assert search(one_file, "ticket", **options)

    def test_a_tiny_vocabulary_is_not_dropped_whole(self, tmp_path, rng, word_list):
        corpus = gpuvec.ingest([rng.choice(WORDS[:8], 8000).tolist()], tmp_path / "corpus.h5", normalize="stem")
        assert len(build(corpus, basis=word_list(WORDS[:2]), raw=True).words) == 8


@pytest.mark.parametrize(("word", "component"), [("baz", "diz"), ("zuz", "baz"), ("baz", "baz")])
def test_the_concordance_of_two_words_matches_the_definition(corpus, documents, word, component):
    found = concordance(corpus, word, component, wavelet="sym5", reach=3)
    expected = oracle.concordances(terms_of(documents), [word], [{component}], reach=3)[0, 0]
    np.testing.assert_array_equal(found.signal, expected)
    assert found.magnitude == pytest.approx(oracle.magnitudes(expected, "sym5"))


def test_the_plot_draws_every_bin_and_keeps_words_as_text(corpus):
    found = dataclasses.replace(concordance(corpus, "baz", "diz"), word=r"$\nonsense$")
    figure = plot_concordance(found)
    figure.savefig(io.BytesIO())
    signal, levels = figure.axes
    np.testing.assert_array_equal([line[1, 1] for line in signal.collections[0].get_segments()], found.signal)
    assert len(levels.collections) == len(found.spectrum)


@pytest.mark.parametrize("memory", [None, "2K"])
def test_search_gives_the_signal_of_each_document(corpus, documents, memory):
    signals = {
        number: oracle.term_signal(terms, {"biz"}, 5) for number, terms in enumerate(terms_of(documents)) if terms
    }
    expected = [(number, np.flatnonzero(f).tolist(), len(f)) for number, f in signals.items() if f.any()]
    hits = search(corpus, "Bizs", Runtime(ResourceSettings(memory=memory)), bin_words=5)
    assert [(hit.document, hit.bins, hit.bin_count) for hit in hits] == expected


def test_search_says_why_a_word_has_no_bins(english):
    with pytest.raises(UnknownWordError, match="stop word"):
        search(english, "the")
    with pytest.raises(UnknownWordError, match=r"never seen.*water"):
        search(english, "watter")


@given(st.integers(1, 10**9), st.integers(1, 1000))
def test_the_number_of_bins_is_the_published_power_of_two(length, bin_words):
    assert 1 << bin_levels(np.array([length]), bin_words)[0] == oracle.bin_count(length, bin_words)


@given(st.integers(0, 9), st.integers(1, 120), st.integers(0, 1000))
def test_every_bin_has_one_owner(levels, size, document):
    count = 1 << levels
    spans = owned_spans(np.array([0, 3 * count]), np.array([levels]), document, 0, 3 * count, size)
    assert sorted(number for first, stop in spans[:, 3:5] for number in range(first, stop)) == list(range(count))
    if count >= size:
        assert spans[:, [6, 3]].tolist() == [[rank, rank * count // size] for rank in range(size)]


def test_one_bin_documents_are_spread_over_the_ranks():
    spans = owned_spans(np.arange(31), np.zeros(30, np.int64), 0, 0, 30, 3)
    assert np.bincount(spans[:, 6]).tolist() == [10, 10, 10]


def test_a_corpus_in_memory_gives_the_same_and_no_file_is_written(corpus, documents, word_list, monkeypatch):
    basis = word_list(COMPONENTS)
    monkeypatch.setattr(tempfile, "TemporaryFile", None)
    held = ingestion.ingest(Source(documents, IngestSettings(normalize="stem")), None, Runtime())
    assert held.path is None
    np.testing.assert_array_equal(build(held, basis=basis).vectors, build(corpus, basis=basis).vectors)
    assert [hit.bins for hit in search(held, "baz")] == [hit.bins for hit in search(corpus, "baz")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wavelet": "morl"}, "not a discrete wavelet"),
        ({"reach": 15}, "at most 14"),
        ({"pool": True, "dims": 6}, "Leave out --dims"),
        ({"pool": True, "basis": "words.txt"}, "--basis names the components"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        SpectralSettings(**options)


def test_the_commands_build_a_model_and_list_files(english, tmp_path):
    corpus, output = str(english.stored.path), str(tmp_path / "model.h5")
    result = CliRunner().invoke(app, ["spectral", corpus, "-o", output, "--dims", "6", "--wavelet", "db4"])
    assert "6 components from SUMO (© IEEE)" in result.stdout
    np.testing.assert_array_equal(gpuvec.load(output).vectors, build(english, dims=6, wavelet="db4").vectors)
    hits = json.loads(CliRunner().invoke(app, ["search", corpus, "horse", "--json"]).stdout)
    assert [hit["file"][-8:] for hit in hits] == ["farm.txt", "note.txt"]
    assert (hits[1]["bins"], hits[1]["bin_count"]) == ([0], 1)
    assert "also an input" in str(CliRunner().invoke(app, ["spectral", corpus, "-o", corpus]).exception)
