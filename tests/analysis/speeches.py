"""Speeches about topics, with a model whose dimensions are those topics, so that every truth is known."""

import numpy as np
import pandas as pd

from gpuvec import ingestion
from gpuvec.model.model import Model
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.ingest import IngestSettings
from gpuvec.words.lexicon import Lexicon

TOPICS = ["money", "river", "war", "health", "farm", "school", "law", "music", "sport", "trade", "faith", "ship"]
MEMBERS = 8
#: Words with no topic of their own. They take that of their sentence.
WORDS = [f"word{number}" for number in range(40)]
_TOPIC_WORDS = np.array([[f"{topic}{number}" for number in range(MEMBERS)] for topic in TOPICS])


def topic_model():
    rng = np.random.default_rng(0)
    vectors = np.repeat(np.eye(len(TOPICS)), MEMBERS, axis=0)
    vectors = np.vstack([vectors, np.ones((len(WORDS), len(TOPICS)))])
    vectors += rng.normal(0, 0.1, vectors.shape)
    return Model(Lexicon.of_words([*_TOPIC_WORDS.ravel().tolist(), *WORDS]), TOPICS, vectors.astype(np.float32), ())


def speech(rng, tastes, sentences=40, planted=0.0):
    """`tastes` are words x topics of chances. word0 is about rivers in a further share `planted` of its uses."""
    words = rng.integers(len(WORDS), size=sentences)
    topics = (rng.random((sentences, 1)) > np.cumsum(tastes[words], axis=1)[:, :-1]).sum(axis=1)
    topics[(words == 0) & (rng.random(sentences) < planted)] = TOPICS.index("river")
    around = _TOPIC_WORDS[topics[:, None], rng.integers(MEMBERS, size=(sentences, 10))].tolist()
    return " ".join(
        " ".join([*row[:5], WORDS[word], *row[5:]]).capitalize() + "." for row, word in zip(around, words, strict=True)
    )


def tastes(rng, likeness=100.0):
    """A speaker's. The lower the `likeness`, the more speakers differ."""
    return rng.dirichlet(np.full(len(TOPICS), likeness), len(WORDS))


def corpus_of(texts, **fields):
    source = ingestion.Source(pd.DataFrame(fields | {"text": texts}), IngestSettings(normalize="lower", language="en"))
    return ingestion.ingest(source, None, Runtime())
