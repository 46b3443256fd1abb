"""Small corpora for the spectral tests."""

import numpy as np

# No stemmer changes these, and none is a function word.
WORDS = [first + vowel + "z" for first in "bdfgklmnprtvz" for vowel in "aiou"]
SKIPPED = {"the", "of", ","}

ENGLISH = """\
The man was buying food for his horses in the morning. A woman was selling water at the house.
In the evening the horses were eating, and the man was walking to the city. The universities teach music.
A university is a building where a woman is teaching and learning every day. The dead bird was in the water.
"""


def made_up_documents(rng, lengths=(1, 6, 7, 8, 0, 14, 15, 29, 450, 3, 56, 57, 1200, 113, 0, 2)):
    """Documents with these numbers of terms, some at the edge of a power of two, among stop words and commas."""
    frequencies = 1 / np.arange(40, len(WORDS) + 40)
    documents = []
    for length in lengths:
        document = ["the"]
        for word in rng.choice(WORDS, length, p=frequencies / frequencies.sum()).tolist():
            document += [word, *rng.choice(sorted(SKIPPED), rng.poisson(0.5)).tolist()]
        documents.append(document)
    # So many stop words in a row that whole blocks hold no term.
    documents[-4][900:900] = ["of", "the"] * 400
    return documents


def terms_of(documents):
    return [[word for word in document if word not in SKIPPED] for document in documents]
