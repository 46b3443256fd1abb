import functools
import importlib.util
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from gensim.test.utils import datapath

from gpuvec.errors import InputError, ResourceError
from gpuvec.ingestion import tagging
from gpuvec.words import tags

PIPELINE = "en_core_web_sm"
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


def test_missing_pipeline_says_how_to_get_it():
    with pytest.raises(ResourceError, match="spacy download xx_none"):
        tagging.check("xx_none")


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
    assert isinstance(tagging._tagger(PIPELINE), tagging.ConvolutionTagger)
    with ThreadPoolExecutor(3) as pool:
        for codes in pool.map(lambda _: tagging.tag(PIPELINE, *batch(sentences)), range(3)):
            assert differences(letters(codes), expected) <= 1  # Rounding may decide a near-tie.


def small_pipeline(folder, head):
    """The architecture of spaCy's own pipelines, with few weights, barely trained."""
    import spacy
    from spacy.training import Example

    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("de")
    attributes = ["NORM", "PREFIX", "SUFFIX", "SHAPE", "SPACY", "IS_SPACE"]
    embed = {"@architectures": "spacy.MultiHashEmbed.v2", "width": 16, "attrs": attributes, "rows": [500] * 6}
    encode = {"@architectures": "spacy.MaxoutWindowEncoder.v2", "width": 16, "depth": 4}
    model = {
        "@architectures": "spacy.Tok2Vec.v2",
        "embed": embed | {"include_static_vectors": False},
        "encode": encode | {"window_size": 1, "maxout_pieces": 3},
    }
    nlp.add_pipe("tok2vec", config={"model": model})
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 16}
    nlp.add_pipe(head, config={"model": {"@architectures": "spacy.Tagger.v2", "tok2vec": listener}})
    parts, labels = ["DET", "ADJ", "NOUN", "VERB"], ["ART", "ADJA", "SUBST", "FIN"]
    gold = {"pos": parts, "morphs": ["Case=Nom", "", "Number=Sing", "Tense=Pres"]}
    example = Example.from_dict(nlp.make_doc("der alte Hund bellt"), {"tags": labels} if head == "tagger" else gold)
    nlp.initialize(lambda: [example])
    nlp.update([example])
    if head == "tagger":
        ruler = nlp.add_pipe("attribute_ruler")
        for label, part in zip(labels, parts, strict=True):
            ruler.add([[{"TAG": label}]], {"POS": part})
    nlp.to_disk(folder)
    return nlp


@pytest.mark.parametrize("head", ["tagger", "morphologizer"])
def test_weights_give_spacys_tags_when_forms_outnumber_the_cache(head, news, tmp_path, monkeypatch):
    monkeypatch.setattr(tagging, "REMEMBERED_FORMS", 500)
    sentences = [*news, [form for sentence in news for form in sentence]]
    expected = by_spacy(small_pipeline(tmp_path, head), sentences, "pos_")
    assert set(expected) == set("-jnv")
    assert isinstance(tagging._tagger(str(tmp_path)), tagging.ConvolutionTagger)
    with ThreadPoolExecutor(2) as pool:
        for codes in pool.map(lambda _: tagging.tag(str(tmp_path), *batch(sentences)), range(3)):
            assert differences(letters(codes), expected) <= 1
    assert tagging.language(str(tmp_path)) == "de"


@pytest.mark.parametrize(
    "misread",
    [lambda layer, block: layer(block)._replace(gain=-layer(block).gain), lambda _, block: block.get_param("renamed")],
    ids=["another meaning", "another name"],
)
def test_spacy_itself_tags_if_its_layers_are_not_what_they_were(misread, news, tmp_path, monkeypatch):
    expected = by_spacy(small_pipeline(tmp_path, "tagger"), news, "pos_")
    monkeypatch.setattr(tagging, "_layer", functools.partial(misread, tagging._layer))
    assert letters(tagging.tag(str(tmp_path), *batch(news))) == expected
    assert not isinstance(tagging._tagger(str(tmp_path)), tagging.ConvolutionTagger)


def test_any_other_pipeline_is_run_by_spacy(tmp_path):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("attribute_ruler").add([[{"LOWER": "word"}]], {"POS": "NOUN"})
    nlp.to_disk(tmp_path)
    assert letters(tagging.tag(str(tmp_path), *batch([["a", "Word"] * 1300, ["word"]]))) == "-n" * 1300 + "n"
