"""Counts and PPMI against their definitions."""

import math
from collections import Counter

import h5py
import numpy as np
import pytest

import gpuvec
from gpuvec import InputError, UnknownWordError
from gpuvec.artifacts.rows import write_rows
from gpuvec.counting.pairs import Limits
from gpuvec.linalg.blocks import Block


@pytest.fixture
def count(tmp_path):
    def run(sentences, normalize="lower", **options):
        corpus = gpuvec.ingest(sentences, tmp_path / "corpus.h5", normalize=normalize)
        return gpuvec.count(corpus, tmp_path / "matrix.h5", **options)

    return run


def literal_counts(sentences, matrix, weight):
    """The sums, and how many pairs went into each."""
    rows, columns = ({word: n for n, word in enumerate(words)} for words in (matrix.words, matrix.contexts))
    sums, pairs = np.zeros(matrix.shape), np.zeros(matrix.shape)
    for sentence in sentences:
        words = [word for word in sentence if word != ","]
        for i, word in enumerate(words):
            for j, context in enumerate(words):
                if i != j and word in rows and context in columns:
                    sums[rows[word], columns[context]] += weight(abs(i - j))
                    pairs[rows[word], columns[context]] += 1
    return sums, pairs


def literal_ppmi(counts, smoothing=1.0, shift=0.0):
    contexts = counts.sum(0) ** smoothing
    with np.errstate(all="ignore"):
        pmi = np.log(counts / counts.sum(1, keepdims=True) / (contexts / contexts.sum()))
    return np.where(counts > 0, np.maximum(pmi - shift, 0), 0)


@pytest.fixture
def sentences(rng):
    lengths = [1, 2, 400, *rng.integers(1, 25, 80)]
    found = [
        [rng.choice([f"w{rng.zipf(1.3) % 90}", "the", ","], p=[0.7, 0.15, 0.15]) for _ in range(n)] for n in lengths
    ]
    return [*found, ["w1", *[","] * 900, "w2"], *[["alone"]] * 30]


@pytest.mark.parametrize(
    ("options", "weight"),
    [
        ({}, lambda d: math.exp(-0.1 * d)),
        ({"decay": 0.5, "window": 3, "smoothing": 0.75, "shift": 0.5}, lambda d: math.exp(-0.5 * d) * (d <= 3)),
        ({"weighting": "flat"}, lambda d: d <= 10),
        ({"weighting": "flat", "window": 1, "contexts": 1}, lambda d: d <= 1),
    ],
)
def test_counts_and_ppmi_match_their_definitions(count, sentences, device, options, weight):
    matrix = count(sentences, device=device, **{"vocabulary": 53, "contexts": 37} | options)
    expected, pairs = literal_counts(sentences, matrix, weight)
    counts = matrix.counts.toarray()
    assert np.all(np.abs(counts - expected) <= pairs * 2.0**-25 + 1e-10)
    assert not counts[matrix.words.index("alone")].any()
    ppmi = literal_ppmi(counts, options.get("smoothing", 1), options.get("shift", 0))
    np.testing.assert_allclose(matrix.ppmi.toarray(), ppmi, rtol=1e-6, atol=1e-11)
    assert np.all(matrix.ppmi.data > 0)


@pytest.mark.parametrize("options", [{"threads": 3}, {"memory": "4K", "threads": 1}, {"memory": "20K", "threads": 4}])
def test_counts_are_identical_for_any_threads_memory_or_device(count, sentences, device, options):
    expected = count(sentences, vocabulary=20, device="cpu", threads=1).block("counts", 0, 20)
    found = count(sentences, vocabulary=20, device=device, **options).block("counts", 0, 20)
    assert all(map(np.array_equal, found, expected))


@pytest.mark.parametrize("memory", ["4K", "1G"])
def test_distance_can_pass_over_words_that_have_no_row(count, sentences, memory):
    matrix = count(sentences, vocabulary=9, weighting="flat", window=2, distance="vocabulary", memory=memory)
    kept = [[word for word in sentence if word in matrix.words] for sentence in sentences]
    assert np.array_equal(matrix.counts.toarray(), literal_counts(kept, matrix, lambda d: d <= 2)[0])


def test_a_cell_past_float32s_last_integer_is_exact(count):
    length, window = 900_001, 10
    matrix = count([["w"] * length, ["w", "w"]], weighting="flat", memory="8M")
    assert matrix.counts[0, 0] == 2 * (window * length - window * (window + 1) // 2) + 2 > 2**24


def test_rows_past_two_billion_cells_are_written_and_read_whole(tmp_path):
    block, far = (
        Block(np.array([0, 2, 3]), np.array([1, 4, 0], np.int32), np.array([7, 8, 2**40], np.uint64)),
        2**32 + 5,
    )
    with h5py.File(tmp_path / "far.h5", "w") as file:
        write_rows(file, "/", [block], 5)
        # Chunks that are never written take no room, so the second row can be given four billion cells.
        file["offsets"][-1] = far
        for name in ("columns", "values"):
            file[name].resize((far,))
        rows = write_rows(file, "/", [block], 5)
        assert all(map(np.array_equal, rows.read(2, 4), block))
        assert list(rows.ranges(2**31)) == [range(1), range(1, 2), range(2, 4)]


def test_rows_are_the_commonest_content_words_and_ties_break_by_spelling(count, sentences):
    counts = Counter(word for sentence in sentences for word in sentence if word not in ("the", ","))
    matrix = count(sentences, vocabulary=40, contexts=7)
    assert matrix.words == sorted(counts, key=lambda word: (-counts[word], word))[:40]
    assert matrix.contexts == matrix.words[:7]


def test_an_absent_word_says_why_and_keep_brings_it_in(count, tmp_path):
    text = [["The", "dogs", "chased", "2", "cats"]] * 3 + [["rare", "dog"]]
    lexicon = count(text, "lemma", min_count=2).lexicon
    assert lexicon.words[lexicon.row("Dogs")] == lexicon.words[lexicon.row("dog-n")] == "dog"
    assert lexicon.merged_forms(lexicon.row("dog")) == [("dogs", 3)]  # The one dog is below --min-count.
    for word, reason in [("the", "stop word .3 occ"), ("Rare", "too rare"), ("chasse", "never seen.*mean chase")]:
        with pytest.raises(UnknownWordError, match=reason):
            lexicon.row(word)
    (tmp_path / "keep.txt").write_text("The\nRare\nunicorn\n")
    matrix = count(text, "lemma", min_count=2, contexts=1, keep=tmp_path / "keep.txt")
    assert matrix.contexts == ["dog", "the", "rare"]
    assert any("unicorn" in note for note in matrix.history[-1].notes)


def test_stop_words_fit_the_language_or_come_from_a_file(count, tmp_path):
    text = [["der", "Hund", "und", "die", "Katze", "sind", "in", "the", "Haus"]]
    assert count(text).words == ["haus", "hund", "katze", "the"]
    (tmp_path / "stop.txt").write_text("Hund, der, die, und, sind, in")
    assert count(text, stopwords=tmp_path / "stop.txt").words == ["haus", "katze", "the"]
    assert len(count(text, stopwords="none").words) == 9


def test_tagged_rows_follow_the_quotas_and_answer_untagged_queries(count, tmp_path):
    nouns = " ".join(f"n{n}/nn" for n in range(9))
    (tmp_path / "a.txt").write_text(
        f"{nouns} bank/nn banks/nns will/nn\n" * 3 + "bank/vb ran/vbd red/jj big/jj soon/rb is/vbz\n"
    )
    lexicon = count(tmp_path / "a.txt", "lemma", vocabulary=9).lexicon
    assert Counter(word[-1] for word in lexicon.words) == {"n": 4, "v": 2, "j": 2, "r": 1}
    found = [lexicon.words[lexicon.row(query)] for query in ("bank", "Banks", "bank-v", "running-v")]
    assert found == ["bank-n", "bank-n", "bank-v", "run-v"]
    assert lexicon.find("bank-j") is None


@pytest.mark.parametrize("memory", ["1K", "1G"])
def test_where_counts_only_the_matching_documents(count, tmp_path, sentences, memory):
    rows = [(["Red", "red", "Blue", "Green"][n % 4], sentence) for n, sentence in enumerate(sentences[:40])]
    (tmp_path / "a.csv").write_text("party;text\n" + "\n".join(f"{party};{' '.join(text)}" for party, text in rows))
    chosen = count(tmp_path / "a.csv", where=["Party=red", "party=Green"], memory=memory)
    words, counts = chosen.words, chosen.counts
    alone = count([text for party, text in rows if party != "Blue"])
    assert (words, (counts != alone.counts).nnz) == (alone.words, 0)
    with pytest.raises(InputError, match="commonest values are"):
        count(tmp_path / "a.csv", where="party=Pink")
    with pytest.raises(InputError, match="fields are file, party"):
        count(tmp_path / "a.csv", where="side=Red")


@pytest.mark.parametrize(("text", "message"), [([["the", "of"]], "No word is left"), ([["cat"], ["dog"]], "share a")])
def test_a_corpus_with_nothing_to_count_is_an_error(count, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        count(text)
    assert not (tmp_path / "matrix.h5").exists()


def test_a_word_whose_spellings_are_all_rare_stands_for_them():
    corpus = gpuvec.ingest([["walked", "dog", "walks", "dog"], ["Walks", "dog"]])
    lexicon = gpuvec.count(corpus, min_count=3).lexicon
    assert lexicon.merged_forms(lexicon.row("walk")) == [("walk", 3)]


def test_many_threads_count_larger_blocks_within_their_memory_and_each_still_gets_several():
    def cost(total, threads, memory=1 << 40, ranks=1):
        return Limits(memory, memory, threads, on_gpu=False).block_cost(total, ranks)

    assert cost(1 << 35, 16) > 3 * cost(1 << 35, 2)
    assert (1 << 30) / cost(1 << 30, 16) >= 8 * 16
    assert 12 * 16 * cost(1 << 33, 16, memory=1 << 30) < 1 << 30  # A cell takes 12 bytes.
    assert cost(1 << 35, 1, memory=1 << 30, ranks=100) == cost(1 << 35, 1, memory=1 << 30, ranks=10)
