"""Every argument of the public interface refuses a wrong type with our own error."""

import inspect
import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import gpuvec
from gpuvec import spectral
from tests import topics

WRONG = [object(), [object()]]


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    """Each public function or method, with arguments that it accepts."""
    folder = tmp_path_factory.mktemp("types")
    sentences = [(words, {"year": 2000 + place % 4}) for place, words in enumerate(topics.sentences(0, 300))]
    corpus = gpuvec.ingest(sentences, folder / "corpus.h5", normalize="lower")
    matrix = gpuvec.count(corpus, folder / "matrix.h5")
    basis = gpuvec.select(matrix, method="frequent", size=6)
    model = gpuvec.embed(matrix, basis)
    model.save(folder / "model.h5")
    a, b, c, d = model.words[:4]
    (folder / "pairs.txt").write_text(f"{a} {b} 1\n{a} {c} 2\n{a} {d} 3\n")
    scale, out = model.scale(a, b), folder / "out"
    pipeline = make_pipeline(gpuvec.TextVectorizer(model), LogisticRegression()).fit([a, b], [0, 1])
    return {
        "as_model": (gpuvec.as_model, np.eye(2), [a, b]),
        "build": (gpuvec.build, corpus),
        "compare": (gpuvec.compare, model, model),
        "compare_groups": (gpuvec.compare_groups, corpus, "year", [a], None, None, model),
        "trend": (gpuvec.trend, corpus, "year", [a], None, None, model),
        "senses": (gpuvec.senses, corpus, a, model),
        "place_texts": (gpuvec.place_texts, corpus, scale),
        "cosine_error": (gpuvec.cosine_error, np.eye(3) + 1, [True, True, False]),
        "count": (gpuvec.count, corpus, out),
        "embed": (gpuvec.embed, matrix, basis),
        "evaluate": (gpuvec.evaluate, model, folder / "pairs.txt"),
        "evidence": (gpuvec.evidence, corpus, a, b),
        "explain_classifier": (gpuvec.explain_classifier, pipeline),
        "explain_prediction": (gpuvec.explain_prediction, pipeline, a),
        "export": (gpuvec.export, model, folder / "out.txt"),
        "ingest": (gpuvec.ingest, sentences, out),
        "leave_one_out": (gpuvec.leave_one_out, np.eye(3) + 1),
        "load": (gpuvec.load, folder / "model.h5"),
        "name": (lambda vectors, output, words: gpuvec.name(**locals()), model.vectors, None, model.words),
        "plot_concordance": (gpuvec.plot_concordance, spectral.concordance(corpus, a, b)),
        "plot_convergence": (gpuvec.plot_convergence, [2, 1]),
        "plot_heatmap": (gpuvec.plot_heatmap, model, [a, b]),
        "plot_profile": (gpuvec.plot_profile, model, a),
        "plot_scale": (gpuvec.plot_scale, scale),
        "read_set": (gpuvec.read_set, folder / "pairs.txt"),
        "select": (gpuvec.select, matrix),
        "write_report": (gpuvec.write_report, model, folder / "out.html"),
        "Basis": (gpuvec.Basis, [a], [1.0]),
        "Basis.load": (gpuvec.Basis.load, folder / "pairs.txt"),
        "Basis.save": (basis.save, out),
        "Corpus": (gpuvec.Corpus, folder / "corpus.h5"),
        "Corpus.field": (corpus.field, "file"),
        "Matrix": (gpuvec.Matrix.load, folder / "matrix.h5"),
        "Model[]": (model.__getitem__, a),
        "Model.load": (model.load, folder / "model.h5"),
        "Model.save": (model.save, out),
        "TextVectorizer": (lambda model, dims=None, options=None: gpuvec.TextVectorizer(**locals()).fit([]), model),
        "analogy": (model.analogy, a, b, c),
        "coverage": (model.coverage, [a]),
        "explain": (model.explain, a, b),
        "explain_text": (model.explain_text, a, b),
        "forms": (model.forms, a),
        "label": (model.label, model.dimensions[0]),
        "scale": (model.scale, a, b),
        "similar": (model.similar, a),
        "similar_batch": (model.similar_batch, [a]),
        "similarity": (model.similarity, a, b),
        "top_words": (model.top_words, model.dimensions[0]),
        "transform": (model.transform, [a]),
        "Scale.explain": (scale.explain, a),
        "Scale.place": (scale.place, [a]),
        "Scale.test": (scale.test, [c], [d]),
    }


def test_every_public_name_is_tried(calls):
    assert {name for name in gpuvec.__all__ if not name.endswith("Error")} - set(calls) == {"Model"}


def test_a_wrong_type_gets_our_own_error(calls):
    others = {}
    for name, (function, *arguments) in calls.items():
        function(*arguments)
        signature = inspect.signature(function)
        named = [key for key, value in signature.parameters.items() if value.kind is not value.VAR_KEYWORD]
        named = [key for key in named if signature.parameters[key].annotation is not bool]  # Anything is true or false.
        for parameter in named:
            for wrong in WRONG:
                try:
                    function(**signature.bind(*arguments).arguments | {parameter: wrong})
                    others[name, parameter] = f"{wrong!r} was accepted"
                except gpuvec.GpuvecError:
                    pass
                except Exception as error:
                    others[name, parameter] = repr(error)
    assert not others, "\n".join(f"{key}: {outcome:.100}" for key, outcome in others.items())


def test_a_public_function_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(gpuvec.build)) is gpuvec.build
