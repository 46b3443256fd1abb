import importlib.util
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from gensim.test.utils import datapath

from gpuvec.errors import InputError, ResourceError
from gpuvec.text import tagging
from gpuvec.words import tags

PIPELINE = "en_core_web_sm"
needs_spacy = pytest.mark.skipif(not importlib.util.find_spec("spacy"), reason="spaCy is not installed")
needs_pipeline = pytest.mark.skipif(not importlib.util.find_spec(PIPELINE), reason=f"{PIPELINE} is not installed")


def batch(sentences):
    forms = {}
    tokens = np.array([forms.setdefault(form, len(forms)) for sentence in sentences for form in sentence], np.uint32)
    return list(forms), tokens, np.array([place == 0 for sentence in sentences for place in range(len(sentence))])


def letters(codes):
    return "".join(chr(code) if code else "-" for code in codes)


def by_spacy(nlp, sentences, attribute):
    from spacy.tokens import Doc

    docs = nlp.pipe(Doc(nlp.vocab, words) for words in sentences)
    return "".join(tags.coarse(getattr(token, attribute)) or "-" for doc in docs for token in doc)


def differences(ours, theirs):
    return sum(one != other for one, other in zip(ours, theirs, strict=True))


@pytest.fixture(scope="module")
def news():
    text = Path(datapath("lee_background.cor")).read_text()[:15_000]
    return [[*sentence.split(), "."] for sentence in text.split(". ")]


def test_missing_spacy_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(ResourceError, match="`spacy` extra"):
        tagging.check("any_pipeline")


@needs_spacy
def test_missing_pipeline_says_how_to_get_it():
    with pytest.raises(ResourceError, match="spacy download xx_none"):
        tagging.check("xx_none")


@needs_spacy
def test_pipeline_that_cannot_tag_is_refused():
    with pytest.raises(InputError, match="no parts of speech"):
        tagging.check("blank:en")


@needs_pipeline
def test_one_form_gets_the_tag_of_its_context():
    sentences = [["They", "often", "book", "a", "cheap", "room", "."], ["I", "read", "the", "book", "."]]
    assert letters(tagging.tag(PIPELINE, *batch(sentences))) == "-rv-jn--v-n-"
    assert len(tagging.tag(PIPELINE, *batch([]))) == 0


@needs_pipeline
def test_tags_are_spacys_in_threads_and_across_tiles(news):
    import spacy

    sentences = [*news, [form for sentence in news for form in sentence]]
    expected = by_spacy(spacy.load(PIPELINE, enable=["tok2vec", "tagger"]), sentences, "tag_")
    with ThreadPoolExecutor(3) as pool:
        for codes in pool.map(lambda _: tagging.tag(PIPELINE, *batch(sentences)), range(3)):
            assert differences(letters(codes), expected) <= 1  # Rounding may decide a near-tie.


@needs_spacy
def test_morphologizer_is_followed_when_forms_outnumber_the_cache(news, tmp_path, monkeypatch):
    import spacy
    from spacy.training import Example

    monkeypatch.setattr(tagging, "REMEMBERED_FORMS", 100)
    nlp = spacy.blank("de")
    embed = {"@architectures": "spacy.MultiHashEmbed.v2", "width": 16, "attrs": ["NORM"], "rows": [500]}
    encode = {"@architectures": "spacy.MaxoutWindowEncoder.v2", "width": 16, "depth": 2}
    model = {
        "@architectures": "spacy.Tok2Vec.v2",
        "embed": embed | {"include_static_vectors": False},
        "encode": encode | {"window_size": 1, "maxout_pieces": 2},
    }
    nlp.add_pipe("tok2vec", config={"model": model})
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 16}
    nlp.add_pipe("morphologizer", config={"model": {"@architectures": "spacy.Tagger.v2", "tok2vec": listener}})
    gold = {"pos": ["DET", "ADJ", "NOUN", "VERB"], "morphs": ["Case=Nom", "", "Number=Sing", "Tense=Pres"]}
    example = Example.from_dict(nlp.make_doc("der alte Hund bellt"), gold)
    nlp.initialize(lambda: [example])
    nlp.update([example])
    nlp.to_disk(tmp_path)
    expected = by_spacy(nlp, news, "pos_")
    assert set(expected) == set("-jnv")
    assert isinstance(tagging._tagger(str(tmp_path)), tagging.ConvolutionTagger)
    for _ in range(2):
        assert differences(letters(tagging.tag(str(tmp_path), *batch(news))), expected) <= 1
    assert tagging.language(str(tmp_path)) == "de"


@needs_spacy
def test_any_other_pipeline_is_run_by_spacy(tmp_path):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("attribute_ruler").add([[{"LOWER": "word"}]], {"POS": "NOUN"})
    nlp.to_disk(tmp_path)
    assert letters(tagging.tag(str(tmp_path), *batch([["a", "Word"] * 1300, ["word"]]))) == "-n" * 1300 + "n"
