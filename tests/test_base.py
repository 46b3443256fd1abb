"""`build --base`."""

import itertools
import pickle

import numpy as np
import pytest

import gpuvec
from gpuvec.embedding.base_contexts import context_vectors
from gpuvec.pipeline.study_model import study_model
from gpuvec.runtime.resources import Runtime
from tests import topics

OPTIONS = {"normalize": "lower", "language": "en"}
#: A common word of topic 0, one of topic 3 that the small corpus puts in its place, and one that it never uses.
REPLACED, INTRUDER, UNUSED = topics.WORDS[8], topics.WORDS[3], topics.WORDS[5]
UNKNOWN = "zorblat"


@pytest.fixture(scope="module")
def base():
    return gpuvec.build(topics.sentences(0, 6000), dims=40, **OPTIONS)


@pytest.fixture(scope="module")
def text():
    respelt = {REPLACED: INTRUDER, topics.WORDS[9]: UNKNOWN}
    sentences = topics.sentences(1, 600)
    return [[respelt.get(word, word) for word in words if word not in (INTRUDER, UNUSED)] for words in sentences]


@pytest.fixture(scope="module")
def model(base, text):
    return gpuvec.build(text, base=base, **OPTIONS)


def near_topics(model, word):
    return [topics.topic(other) for other, _ in model.similar(word, 7) if other not in (INTRUDER, UNKNOWN)]


def cosines(model, words):
    unit = model.unit_vectors([model.row(word) for word in words])
    return unit @ unit.T


def test_every_word_of_either_has_a_vector_and_the_names_are_the_corpus_s(base, text, model):
    alone = gpuvec.build(text, **OPTIONS)
    assert sorted(model.words) == sorted({*alone.words, *base.words})
    assert len(model.dimensions) == 40 and set(model.dimensions) <= set(alone.words)
    assert "--base" in alone.history[-1].notes[-1] and "--base" not in str(model.history)


def test_a_word_that_is_used_for_another_moves_there_and_the_others_stay(base, model):
    assert set(near_topics(base, INTRUDER)) == {3} and set(near_topics(model, INTRUDER)) == {0}
    assert model.own_share(INTRUDER) > 0.9
    usual = topics.WORDS[10:60]
    assert max(map(model.own_share, usual)) < 0.6
    assert np.corrcoef(cosines(model, usual).ravel(), cosines(base, usual).ravel())[0, 1] > 0.95


def test_a_word_that_the_base_lacks_is_placed_by_its_uses(model):
    assert set(near_topics(model, UNKNOWN)) == {1} and model.own_share(UNKNOWN) == 1


def test_words_that_the_corpus_lacks_keep_their_cosines(base, model):
    others = [word for word, count in zip(model.words, model.lexicon.counts, strict=True) if not count]
    assert UNUSED in others and model.own_share(UNUSED) == 0 and model.forms(UNUSED) == []
    np.testing.assert_allclose(cosines(model, others), cosines(base, others), atol=1e-5)


def test_shares_survive_saving_and_cutting_and_no_path_does(base, text, model, tmp_path):
    base.save(tmp_path / "secret-base.h5")
    built = gpuvec.build(text, tmp_path / "model.h5", base=tmp_path / "secret-base.h5", **OPTIONS)
    for copy in gpuvec.load(tmp_path / "model.h5"), pickle.loads(pickle.dumps(built)), built.compact(100, half=True):
        assert copy.own_share(INTRUDER) == pytest.approx(model.own_share(INTRUDER), abs=1e-4)
    assert b"secret-base" not in (tmp_path / "model.h5").read_bytes() + pickle.dumps(built)


def test_another_tool_s_file_is_read_by_the_corpus_s_rules(base, text, tmp_path):
    rows = {word.capitalize(): base[word] for word in base.words} | {"Paris": base[UNUSED], "42": base[UNUSED]}
    (tmp_path / "glove.txt").write_text("".join(f"{word} {' '.join(map(str, row))}\n" for word, row in rows.items()))
    model = gpuvec.build(text, base=tmp_path / "glove.txt", **OPTIONS)
    assert len({word.lower() for word in model.words}) == len(model) and "42" not in model
    assert model.similar("paris", 1) == [(UNUSED.capitalize(), pytest.approx(1, abs=1e-5))]
    assert model.own_share(INTRUDER) > 0.9


def test_a_base_in_no_order_of_frequency_still_adds_its_common_words(base, text, rng):
    common = ["house", "water", "music", "garden"]
    words = sorted([*base.words, *common, *(f"a{number}x" for number in range(3000))])
    vectors = np.array([base[word] if word in base else rng.normal(size=40) for word in words])
    model = gpuvec.build(text, base=gpuvec.as_model(vectors, words), vocabulary=len(base) + 100, **OPTIONS)
    assert set(common) <= set(model.words)


@pytest.mark.parametrize(
    ("options", "width", "first"),
    [({"dims": 10}, 10, None), ({"dims": 45}, 45, None), ({"basis": [UNUSED, UNKNOWN]}, 2, [UNUSED, UNKNOWN])],
)
def test_dims_and_basis_apply_to_the_joined_model(base, text, options, width, first):
    model = gpuvec.build(text, base=base, **options, **OPTIONS)
    assert len(model.dimensions) == width and (first is None or model.dimensions == first)
    assert np.isfinite(model.vectors).all() and model.vectors.any(axis=1).all()


def test_a_little_new_text_can_be_added_to_a_model_and_keep_its_dimensions(base, text):
    for model in (gpuvec.build(text[:3], base=base, **more, **OPTIONS) for more in ({}, {"like": base})):
        assert len(set(model.dimensions)) == 40 and set(base.words) <= set(model.words)
    assert model.dimensions == base.dimensions
    assert np.median(np.linalg.norm(model[base.words] - base.vectors, axis=1)) < 0.05


def test_a_study_s_cosine_is_the_mean_of_those_with_the_base_and_without(base, text, model):
    corpus, words = gpuvec.ingest(text, **OPTIONS), topics.WORDS[10:40]
    expected = (cosines(model, words) + cosines(gpuvec.build(corpus), words)) / 2
    np.testing.assert_allclose(cosines(study_model(corpus, base, Runtime()), words), expected, atol=1e-3)


def test_a_context_vector_is_the_weighted_mean_of_the_words_around(base, text):
    corpus = gpuvec.ingest(text[:40], **OPTIONS)
    lexicon = gpuvec.build(corpus).lexicon
    pairs = np.zeros((len(lexicon), len(base)))
    for words in text[:40]:
        for place, word in enumerate(words):
            for side in words[:place][::-1], words[place + 1 :]:
                for distance, other in enumerate(itertools.islice(filter(base.__contains__, side), 5)):
                    pairs[lexicon.row(word), base.row(other)] += np.exp(-0.3 * distance) * (other != word)
    pairs *= 0.001 / (0.001 + pairs.sum(axis=0) / pairs.sum())
    sums, single = pairs @ base.unit_vectors(range(len(base))), ~lexicon.phrase
    expected = sums[single] / pairs[single].sum(axis=1, keepdims=True) - sums.sum(axis=0) / pairs.sum()
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(context_vectors(corpus, lexicon, base)[single], expected, atol=1e-4)


def test_a_base_that_cannot_be_read_is_refused_before_the_text_is(text, tmp_path):
    (tmp_path / "cut.txt").write_text("3 2\nfirst 1 0\n")
    labels = []
    with pytest.raises(gpuvec.InputError, match="truncated"):
        gpuvec.build(text, base=tmp_path / "cut.txt", progress=lambda label, *_: labels.append(label), **OPTIONS)
    assert not labels


def test_what_cannot_be_a_base_is_refused(base, text, tmp_path):
    topics.write_vectors(tmp_path / "other.txt", [f"mot{number}" for number in range(50)])
    respelt = ([word if word in topics.WORDS[:40] else f"{word}en" for word in words] for words in text)
    other_language = gpuvec.build(respelt, normalize="lower", language="de")
    for options, message in [
        ({"base": base, "method": "explicit"}, "for the anchored method"),
        ({"base": tmp_path / "absent.h5"}, "does not exist"),
        ({"base": tmp_path / "other.txt"}, "same language"),
        ({"base": other_language}, "same language"),
        ({"base": 3}, "--base cannot be 3"),
    ]:
        with pytest.raises(gpuvec.InputError, match=message):
            gpuvec.build(text[:50], **options, **OPTIONS)
