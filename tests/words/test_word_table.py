import numpy as np
import pytest

from gpuvec.tokens.strings import Strings
from gpuvec.words.normalizer import Normalizer
from gpuvec.words.word_table import WordTable, positions


@pytest.fixture
def words(rng):
    """Many share long beginnings, and some are the beginnings of others."""
    pieces = np.array(["a", "b", "é", "longbeginning", "🙂"])
    return list(dict.fromkeys("".join(rng.choice(pieces, rng.integers(1, 9))) for _ in range(9000)))


@pytest.mark.parametrize("limit", [0, 1, 2500, 10**6])
def test_words_are_most_frequent_first_and_then_by_spelling(words, rng, limit):
    counts, strings = rng.integers(1, 4, len(words)), Strings.of(words)
    table = WordTable(strings, counts, np.arange(len(words)), strings, Normalizer("none", "en"), False)
    expected = sorted(range(1, len(words)), key=lambda number: (-counts[number], words[number]))[:limit]
    assert table.most_frequent(counts, np.arange(1, len(words)), limit).tolist() == expected


def test_positions_are_those_of_a_list(words):
    wanted = words[::7]
    assert positions(Strings.of(words), [*wanted, "", "c", "a\0b"]) == {word: words.index(word) for word in wanted}
