from collections import Counter

import pytest

from gpuvec.words.hyphens import BREAK, mended


def mend(broken, language="en", corpus=""):
    return mended(broken.replace("|", BREAK), language, Counter(corpus.split()).__getitem__)


@pytest.mark.parametrize(
    ("language", "broken", "expected"),
    [
        ("en", "govern|ment GOVERN|MENT with|out in|ter|national", "government GOVERNMENT without international"),
        ("en", "well|known high|quality state-of|the-art", "well-known high-quality state-of-the-art"),
        ("en", "Anglo|Saxon US|based Mc|Donald Zwy|ckau", "Anglo-Saxon US-based McDonald Zwyckau"),
        ("en", "https://example.org/a|b", "https://example.org/a-b"),
        ("de", "Regie|rung Hunde|museum Nord|Süd", "Regierung Hundemuseum Nord-Süd"),
        ("fr", "gouver|nement peut|être", "gouvernement peut-être"),
        ("vi", "ab|cd", "abcd"),
    ],
)  # fmt: skip
def test_the_dictionary_tells_a_broken_word_from_a_compound(language, broken, expected):
    assert [mend(word, language) for word in broken.split()] == expected.split()


def test_the_corpus_overrules_the_dictionary():
    assert mend("Co|operate", corpus="co-operate co-operate cooperate") == "Co-operate"
    assert mend("token|stream", corpus="tokenstream") == "tokenstream"
    assert mend("token|stream") == "token-stream"
