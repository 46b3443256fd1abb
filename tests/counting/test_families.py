"""Every family of contexts, function words and phrases, against a literal count."""

import math
from collections import Counter

import numpy as np
import pytest

import gpuvec
from gpuvec.counting import cooccurrence, pairs, pieces, symmetry
from gpuvec.counting.encoding import Encoder
from gpuvec.pipeline import job
from gpuvec.settings.families import FAMILIES

PHRASES = ["w1 w2", "w1 w2 w3", "w2 of w1"]
OPTIONS = {"method": "anchored", "vocabulary": 45, "contexts": 30, "min_count": 2}


@pytest.fixture(scope="module")
def documents():
    rng = np.random.default_rng(0)
    others = ["the", "and", "or", "of", ",", "7", "W1", "w1 w2", "w1 w2 w3", "w2 of w1"]

    def sentence(length):
        tokens = (f"w{rng.zipf(1.2) % 70}" if rng.random() < 0.5 else rng.choice(others) for _ in range(length))
        return ["W0", *" ".join(tokens).split(), "w0", "."]

    return [[sentence(rng.integers(1, 20)) for _ in range(rng.integers(1, 12))] for _ in range(14)]


@pytest.fixture(scope="module")
def count(documents, tmp_path_factory):
    listed = tmp_path_factory.mktemp("families") / "phrases.txt"
    listed.write_text("\n".join(PHRASES))
    corpus = gpuvec.ingest([" ".join(map(" ".join, document)) for document in documents], normalize="lower")
    return lambda **options: gpuvec.count(corpus, phrases=listed, **OPTIONS | options)


def literal_counts(documents, matrix):
    content = {word for word, is_stop in zip(matrix.words, matrix.lexicon.stop, strict=True) if not is_stop}
    sums = Counter()
    for document in documents:
        tokens = [(token.lower(), number) for number, sentence in enumerate(document) for token in sentence]
        spans = [(at, at + n) for n in (1, 2, 3) for at in range(len(tokens) - n + 1)]
        for start, stop in spans:
            row, sentence = " ".join(token for token, _ in tokens[start:stop]), tokens[start][1]
            for side, beyond in [(-1, tokens[:start][::-1]), (1, tokens[stop:])]:
                own = [token for token, number in beyond if number == sentence]
                found = [
                    ("near", word, math.exp(-1.1 * d)) for d, word in enumerate(filter(content.__contains__, own), 1)
                ]
                found = found[:5]
                if row in content:
                    found += [("wide", word, math.exp(-0.015 * d)) for d, (word, _) in enumerate(beyond[:40], 1)]
                names = ["one before", "two before"] if side < 0 else ["one after", "two after"]
                found += [(name, token, 1) for name, token in zip(names, own, strict=False)]
                if len(own) > 1 and own[0] in (",", "and", "or"):
                    found.append(("joined", own[1], 1))
                for family, context, weight in found:
                    sums[row, family, context] += round(weight * 2**24)
    labels = {"words": matrix.contexts, "tokens": matrix.columns.tokens}
    columns = [(name, context) for name in FAMILIES for context in labels[FAMILIES[name].contexts]]
    return np.array([[sums[row, *column] for column in columns] for row in matrix.words])


def cells(matrix):
    return matrix.block("counts", 0, len(matrix.words)).to_scipy(matrix.columns.width).toarray()


@pytest.mark.parametrize("resources", [{}, {"memory": "4K", "threads": 1}, {"memory": "60K", "threads": 3}])
def test_every_family_matches_its_definition(documents, count, device, resources, monkeypatch):
    monkeypatch.setattr(pieces, "_PIECE", 97)
    monkeypatch.setattr(symmetry, "LEAST_SCANS_PER_CELL", math.inf)
    matrix = count(device=device, **resources)
    assert {*PHRASES, "the"} < set(matrix.words) and not {"7", ","} & set(matrix.words)
    np.testing.assert_array_equal(cells(matrix), literal_counts(documents, matrix))


@pytest.mark.parametrize("memory", ["1G", "60K"])
def test_counting_the_wide_family_one_way_changes_no_count(documents, count, device, memory, monkeypatch):
    monkeypatch.setattr(symmetry, "LEAST_SCANS_PER_CELL", 0)
    monkeypatch.setattr(pairs, "_LONGEST_STRETCH", 500)  # Some pairs then span two stretches.
    monkeypatch.setattr(cooccurrence, "LAUNCH_CENTRES", 77)
    squares = []
    monkeypatch.setattr(
        pairs, "symmetric_counter", lambda *given: squares.append(1) or symmetry.symmetric_counter(*given)
    )
    matrix = count(device=device, memory=memory)
    assert len(squares) > 1
    np.testing.assert_array_equal(cells(matrix), literal_counts(documents, matrix))


def test_a_file_holds_what_memory_does(count, tmp_path):
    held, stored = count(), count(output=tmp_path / "matrix.h5")
    assert (held.columns.widths, held.fingerprint) == (stored.columns.widths, stored.fingerprint)
    np.testing.assert_array_equal(cells(held), cells(stored))
    np.testing.assert_array_equal(stored.counts.toarray() * 2**24, cells(held)[:, :30])


def test_a_long_count_resumes_where_it_was_stopped(count, tmp_path, monkeypatch):
    expected, load, loaded = cells(count()), Encoder.load, []
    corpus = count().origin.corpus
    corpus.save(tmp_path / "corpus.h5")
    options = count().history[-1].settings | {"work": tmp_path / "work", "memory": "6K", "threads": 1}
    monkeypatch.setattr(job, "LONG_COUNT", 0)

    def counting(encoder, part, device):
        loaded.append(part)
        if len(loaded) == 3:
            raise KeyboardInterrupt
        return load(encoder, part, device)

    monkeypatch.setattr(Encoder, "load", counting)
    with pytest.raises(KeyboardInterrupt):
        gpuvec.count(tmp_path / "corpus.h5", tmp_path / "matrix.h5", **options)
    resumed = gpuvec.count(tmp_path / "corpus.h5", tmp_path / "matrix.h5", **options | {"threads": 2})
    assert loaded[3] == loaded[2] and not set(loaded[:2]) & set(loaded[3:])
    np.testing.assert_array_equal(cells(resumed), expected)
    assert not list((tmp_path / "work").iterdir())
