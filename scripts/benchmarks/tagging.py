"""Tagging with en_core_web_sm on a process for each thread, against spaCy's own pipe in one process."""

import argparse
import itertools
from collections.abc import Iterable

import harness
import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.ingestion.tagging import tagger_on_processes
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens.layout import FORM_MASK, SENTENCE_START

PIPELINE = "en_core_web_sm"
TOKENS, BATCH = 1_000_000, 125_000


def measure(args: argparse.Namespace) -> Iterable[harness.Row]:
    if not harness.installed(PIPELINE):
        return
    import spacy
    from spacy.tokens import Doc

    corpus, runtime = Corpus(harness.artefact(args, "corpus")), Runtime()
    forms, tokens = corpus.table.forms.tolist(), corpus.tokens(0, TOKENS)
    batches = [tokens[start : start + BATCH] for start in range(0, len(tokens), BATCH)]

    def ours() -> None:
        with tagger_on_processes(PIPELINE, runtime) as tagger:
            list(runtime.map(lambda part: tagger(forms, part & FORM_MASK, part >= SENTENCE_START), batches))

    nlp, sample = spacy.load(PIPELINE, enable=["tok2vec", "tagger", "attribute_ruler"]), batches[0]
    words = [forms[form] for form in (sample & FORM_MASK).tolist()]
    bounds = [*np.flatnonzero(sample >= SENTENCE_START).tolist(), len(sample)]

    def theirs() -> None:
        list(nlp.pipe((Doc(nlp.vocab, words[a:b]) for a, b in itertools.pairwise(bounds)), batch_size=64))

    peer = harness.once(theirs) * len(tokens) / len(sample) / runtime.threads
    yield harness.Row(
        f"tagging, {len(tokens):,} tokens",
        harness.once(ours),
        harness.Peer(f"spaCy (scaled to {runtime.threads} ideal processes)", peer),
    )


if __name__ == "__main__":
    harness.main(measure)
