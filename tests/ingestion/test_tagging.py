import importlib.util
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gpuvec.errors import InputError, ResourceError
from gpuvec.ingestion import tagging
from gpuvec.ingestion.tagging import Tagger, tagger_on_processes
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.resources import ResourceSettings

PIPELINE = "en_core_web_sm"
needs_pipeline = pytest.mark.skipif(not importlib.util.find_spec(PIPELINE), reason=f"{PIPELINE} is not installed")


def batch(sentences):
    forms = {}
    tokens = np.array([forms.setdefault(form, len(forms)) for sentence in sentences for form in sentence], np.uint32)
    return list(forms), tokens, np.array([place == 0 for sentence in sentences for place in range(len(sentence))])


def letters(codes):
    return "".join(chr(code) if code else "-" for code in codes)


def test_missing_spacy_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(ResourceError, match="`spacy` extra"):
        _ = Tagger("any_pipeline").language


def test_missing_pipeline_says_how_to_get_it():
    with pytest.raises(ResourceError, match="spacy download xx_none"):
        _ = Tagger("xx_none").language


def test_pipeline_that_cannot_tag_is_refused():
    with pytest.raises(InputError, match="no parts of speech"):
        _ = Tagger("blank:en").language


@needs_pipeline
def test_one_form_gets_the_tag_of_its_context():
    sentences = [["They", "often", "book", "a", "cheap", "room", "."], ["I", "read", "the", "book", "."]]
    assert letters(Tagger(PIPELINE)(*batch(sentences))) == "-rv-jn--v-n-"
    assert len(Tagger(PIPELINE)(*batch([]))) == 0


def test_threads_get_the_pipelines_tags_from_other_processes_too(tmp_path):
    import spacy

    nlp = spacy.blank("de")
    nlp.add_pipe("attribute_ruler").add([[{"LOWER": "word"}]], {"POS": "NOUN"})
    nlp.to_disk(tmp_path)
    sentences, expected = batch([["a", "Word"] * 1300, ["word"]]), "-n" * 1300 + "n"
    with tagger_on_processes(str(tmp_path), Runtime(ResourceSettings(threads=2, memory="1G"))) as tagger:
        assert (tagger.language, letters(tagger(*sentences))) == ("de", expected)
        with tagging._SPACY, ThreadPoolExecutor(1) as pool:  # As if this thread were tagging.
            assert letters(pool.submit(tagger, *sentences).result()) == expected
