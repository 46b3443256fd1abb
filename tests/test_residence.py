"""Data stays where it was made: what `build` sends to a card, fetches from it, and writes to disk."""

import gc
import sys

import numpy as np
import pytest

import gpuvec
from gpuvec.artifacts.corpus import HeldCorpus
from gpuvec.counting.cooccurrence import Stretch
from gpuvec.counting.scans import Text
from gpuvec.embedding import space
from tests import topics
from tests.emulator.arrays import traffic


def corpus_of(words, tokens):
    numbers = (words ** np.random.default_rng(0).random((tokens // 20, 20))).astype(int)
    return gpuvec.ingest([[f"word{number}" for number in row] for row in numbers], normalize="lower")


def built_on_card(corpus, **options):
    traffic.clear()
    return gpuvec.build(corpus, device="cuda", dims=12, contexts=60, min_count=1, phrases="none", **options)


def test_the_tokens_go_up_once_and_the_model_comes_down(emulated_gpu):
    corpus = corpus_of(150, 60_000)
    model = built_on_card(corpus)
    assert 4 * corpus.token_count < traffic["sent"] < 1.2 * 4 * corpus.token_count
    assert model.vectors.nbytes < traffic["fetched"] < 1.3 * model.vectors.nbytes


def test_waits_for_the_card_do_not_grow_with_the_rows(emulated_gpu):
    waits = {}
    for words in (100, 3600):
        rows = len(built_on_card(corpus_of(words, 12_000)))
        waits[rows] = traffic["waits"]
    assert max(waits) > 2048 and waits[max(waits)] <= waits[min(waits)] + 5 < 60, waits


@pytest.mark.parametrize("memory", [None, "2M"])
def test_every_device_and_budget_gives_the_same_cosines(device, memory):
    corpus = gpuvec.ingest(topics.sentences(0, 400), normalize="lower")
    expected, found = (
        gpuvec.build(corpus, dims=24, **options)
        for options in ({"device": "cpu"}, {"device": device, "memory": memory})
    )
    assert found.words == expected.words
    np.testing.assert_allclose(*(model.cosines(range(len(model))) for model in (found, expected)), atol=1e-3)


_watched = []
sys.addaudithook(lambda event, arguments: _watched and _watched[0](event, arguments))


@pytest.mark.parametrize("method", ["anchored", "explicit"])
def test_with_room_build_writes_nothing_but_the_model(device, method, tmp_path):
    (text := tmp_path / "text.txt").write_text("\n".join(" ".join(line) + "." for line in topics.sentences(0, 300)))
    made = []

    def build():
        gpuvec.build(text, tmp_path / "model.h5", method=method, dims=8, device=device)

    def watch(event, arguments):
        if event == "os.mkdir" or (event == "open" and arguments[2] & 3):  # The flags O_WRONLY and O_RDWR.
            made.append(str(arguments[0]))

    build()  # Kernels are compiled and cached.
    _watched.append(watch)
    try:
        build()
    finally:
        _watched.clear()
    assert made and all(".model.h5." in name and name.endswith(".partial") for name in made), made


def test_the_text_is_freed_before_the_dense_arrays_are_made(monkeypatch):
    factorised, alive = space._factorised, []

    def watching(*arguments):
        alive.extend(thing for thing in gc.get_objects() if type(thing) in (HeldCorpus, Stretch, Text))
        return factorised(*arguments)

    gc.collect()
    before = {id(thing) for thing in gc.get_objects() if type(thing) in (HeldCorpus, Stretch, Text)}
    monkeypatch.setattr(space, "_factorised", watching)
    assert len(gpuvec.build(topics.sentences(0, 300), dims=8, device="cpu").dimensions) == 8
    assert [thing for thing in alive if id(thing) not in before] == []
