"""Small models made from arrays, for the tests of what reads a model."""

import dataclasses

import numpy as np

from gpuvec.model.model import Model
from gpuvec.words.lexicon import Lexicon
from gpuvec.words.normalizer import Normalizer

ODD_WORDS = [
    "<unk>",
    "nan",
    "null",
    "#tag",
    "=1+1",
    "ice cream",
    "ice_cream",
    '5"',
    "a,b",
    "</script>",
    "$x^$",
    "Würde",
]


def model_of(vectors, words=None, dimensions=None, counts=None, normalize="lower", tagged=False):
    """Unnamed words are w0, w1, …, and unnamed dimensions d0, d1, …."""
    vectors = np.array(vectors, np.float32)
    words = list(words or [])
    words += [f"w{row}" for row in range(len(words), len(vectors))]
    counts = np.arange(len(words), 0, -1) if counts is None else np.array(counts)
    lexicon = dataclasses.replace(
        Lexicon.of_words(words), counts=counts, normalizer=Normalizer(normalize, "en"), tagged=tagged
    )
    return Model(lexicon, dimensions or [f"d{column}" for column in range(vectors.shape[1])], vectors, ())


def cosine(a, b):
    a, b = np.asarray(a, float), np.asarray(b, float)
    return a @ b / np.sqrt((a @ a) * (b @ b))
