"""Tokens and sentence ends."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuvec.tokens import tokenize
from gpuvec.tokens.interning import Interner
from gpuvec.tokens.strings import Strings


def tokens(text):
    return next(tokenize([text], "en"))


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rained.", "We left!", "Why?", "Nobody knows."],
        ["the cat sat.", "the dog ran."],
        ["Dr. J. Smith met the U.S. Army on p. 5 etc. and left.", "Then it ended."],
        ['"Why?" he asked.', '"Go home."', "She went."],
        ["It was 1999.", "2000 came... and went."],
        ["यह घर है।", "वह पेड़ है।"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(read, sentences):
    found = read(" ".join(sentences), normalize="none", language="en")
    assert found == [[token for token in tokens(text) if token[0].isalnum()] for text in sentences]


def test_german_ordinals_end_no_sentence(read):
    assert len(read("Er kam am 3. Mai an. Sie ging.", language="de")) == 2


@given(st.lists(st.text("abcXYZéß中 \n\t(*", max_size=30), max_size=6))
def test_simple_text_tokenises_as_a_regular_expression_does(texts):
    assert list(tokenize(texts, "en")) == [re.findall(r"\w+|\S", text) for text in texts]


def test_a_text_of_several_batches_stays_one_list():
    assert [len(found) for found in tokenize(["", "go on " * 800_000, "", "end"], "en")] == [0, 1_600_000, 0, 1]


@given(st.text(max_size=60))
def test_no_letter_of_any_text_is_lost(text):
    assert [c for c in "".join(tokens(text)) if c.isalpha()] == [c for c in text if c.isalpha()]


def test_strings_are_numbered_as_a_dictionary_would_number_them(rng):
    strings = ["prefix__" * int(repeat) + str(n) for repeat, n in rng.integers(0, [3, 3000], (20_000, 2))] + ["", ""]
    interner, expected = Interner(4), {}
    numbers = np.concatenate([interner.add_terminated(Strings.of(part).data) for part in (strings[:9], strings[9:])])
    assert numbers.tolist() == [expected.setdefault(string, len(expected)) for string in strings]
    assert Strings(interner.strings()).tolist() == list(expected)
