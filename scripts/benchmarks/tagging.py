"""Tagging with en_core_web_sm, against spaCy's own pipe on the same tokens with the same components."""

import argparse
import itertools
from collections.abc import Iterable

import harness
import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.ingestion import tagging
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens.layout import FORM_MASK, SENTENCE_START

PIPELINE = "en_core_web_sm"
TOKENS, BATCH = 1_000_000, 125_000
# Four layers of 288 x 288 weights, at half the multiplications of the plain convolution.
OPERATIONS_A_TOKEN = 4 * 288 * 288


def measure(args: argparse.Namespace) -> Iterable[harness.Row]:
    if not harness.installed(PIPELINE):
        return
    import spacy
    from spacy.tokens import Doc

    corpus, runtime = Corpus(harness.artefact(args, "corpus")), Runtime()
    forms, tokens = corpus.table.forms.tolist(), corpus.tokens(0, TOKENS)
    batches = [tokens[start : start + BATCH] for start in range(0, len(tokens), BATCH)]
    tagging.tag(PIPELINE, ["warm"], np.zeros(1, np.uint32), np.ones(1, bool))

    def ours() -> None:
        with runtime.blas(1):
            list(
                runtime.map(
                    lambda part: tagging.tag(PIPELINE, forms, part & FORM_MASK, part >= SENTENCE_START), batches
                )
            )

    nlp, sample = spacy.load(PIPELINE, enable=["tok2vec", "tagger"]), batches[0]
    words = [forms[form] for form in (sample & FORM_MASK).tolist()]
    bounds = [*np.flatnonzero(sample >= SENTENCE_START).tolist(), len(sample)]

    def theirs() -> None:
        list(nlp.pipe((Doc(nlp.vocab, words[a:b]) for a, b in itertools.pairwise(bounds)), batch_size=64))

    peer = harness.once(theirs) * len(tokens) / len(sample) / runtime.threads
    yield harness.Row(
        f"tagging, {len(tokens):,} tokens",
        harness.once(ours),
        harness.Peer(f"spaCy (scaled to {runtime.threads} ideal processes)", peer),
        floor=OPERATIONS_A_TOKEN * len(tokens) / harness.flops(),
    )


if __name__ == "__main__":
    harness.main(measure)
