"""Random text, made of the fragments that the rules turn on."""

import itertools
import os
import random

import numpy as np
import pytest

from gpuvec.tokens.cuts import REACH, next_cut
from gpuvec.tokens.scanning import PARAGRAPH, SENTENCE, WRAPPED
from tests.tokens import oracle
from tests.tokens.scanned import scanned

ROUNDS = int(os.environ.get("GPUVEC_FUZZ_ROUNDS", 150))
WORDS = """a b z B I O l t qu il en vous rendez and or word Word été Über т д Москва 中 한 Dr etc no HIV CD4 C
3 1999 www org http:// a@b.org ex. z. т. x.org/ - - . . . , , ! ? … ' ’ " ( ) / : ; + + # @ _ =
− ⁺ × ¬ \xad \u0301 \u200d \ufe0f ﬁ 😀 🏽 🇩"""
BLANKS = [" "] * 30 + ["\n", "\n", "\r\n", "\r", "\n\n", "\t", "\xa0", "-\n", " one, two and thrée до 4 " * 3]
MARKUP = ["<b>", "</b>", "<br>", '<x a="1 2">', "<x a=1\n/>", "<unk>", "<!-- a\n\nb -->", "<style>a b</style>"]
MARKUP += ["&eacute;", "&#45;", "&#10;", "&nbsp;", "&no;", " & ", " < ", " > "]
# Parts of markup, which can meet in any order.
PARTS = ["<", ">", "<a", "<!--", "-->", "<style>", "</style>", "&", "amp", "&lt;", "&gt;", "&nbsp", "&#", "b='", "|"]
PARTS += ["[[", "]]", "[[File:", "{{", "}}", "formula_1", "__NOTOC__", "\ufffe", "\x1b", "\x1b[0m"]
PARTS += ["](", "](a/b", ' "a b")', "]: //", "_x000D_", "_x000A_", "=C3", "=A9", "=\n"]
each_way = pytest.mark.parametrize("line_end", [WRAPPED, PARAGRAPH, SENTENCE])


def texts(seed, extra):
    generator = random.Random(seed)
    for _ in range(ROUNDS):
        # A small alphabet makes its rules meet often.
        alphabet = generator.sample(WORDS.split() + extra, generator.choice([6, 15, 60]))
        alphabet += generator.sample(BLANKS, 1 + len(alphabet) // 2)
        yield (
            "".join(generator.choices(alphabet, k=generator.randrange(80))),
            generator.choice(["en", "fr", "it", "de"]),
        )


@each_way
def test_tokens_and_sentences_are_those_of_the_plain_rules(line_end):
    for text, language in texts(line_end, MARKUP):
        assert scanned([text], language, line_end) == oracle.tokens(text, language, line_end), (text, language)


@each_way
def test_no_safe_cut_changes_anything(line_end):
    count = 0
    for text, language in texts(10 + line_end, MARKUP + PARTS * 2):
        data = np.frombuffer(text.encode(), np.uint8)
        cuts = sorted({(0, False), *(next_cut(data, at, at + 1, line_end) for at in range(len(data)))} - {(-1, False)})
        pieces = [data[start:stop].tobytes() for start, stop in itertools.pairwise([at for at, _ in cuts] + [None])]
        whole = scanned([text], language, line_end)
        cut = scanned(pieces, language, line_end, [continues for _, continues in cuts])
        assert cut == whole, (pieces, language)
        count += len(cuts) - 1
    assert count > ROUNDS


def test_a_cut_is_between_sentences_if_it_can_be_and_never_in_markup():
    text = b"one two\nthree <!-- " + b"a b\n" * 3000 + b"--> four\nfive " + b"six " * REACH + b"\nseven"
    data = np.frombuffer(text, np.uint8)
    assert next_cut(data, 0, len(data), PARAGRAPH) == (8, False)
    assert next_cut(data, 0, len(data), WRAPPED) == (3, True)
    assert next_cut(data, 10_000, len(data), PARAGRAPH) == (text.index(b"five"), False)
    assert next_cut(data, 100, 10_000, PARAGRAPH) == (-1, False)


def test_bytes_that_are_not_utf_8_stay_inside_their_piece():
    generator = random.Random(0)
    for _ in range(ROUNDS):
        junk = bytes(generator.choices(b"a -\n&<.\x80\xad\xbf\xc2\xc3\xe2\xef\xf0\xff", k=generator.randrange(100)))
        assert scanned([junk, "whole"])[-1] == ("whole", True)
