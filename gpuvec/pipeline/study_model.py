"""The model that a study builds when it is given a base."""

from typing import Any

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.storage import Step
from gpuvec.embedding.base import join, read_base
from gpuvec.model.model import Model
from gpuvec.pipeline.build import build
from gpuvec.pipeline.name import name
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.recipes import RECIPES
from gpuvec.words.lexicon import NO_ROW


def study_model(corpus: Corpus, base: Any, runtime: Runtime) -> Model:
    """The corpus's words, with their vectors on the base and their own side by side, named anew.

    A small corpus's own vectors say little of meaning, but they hold the contrasts that run through it, such as that
    between its groups. A build on a base mostly drops those, and a test on that model alone finds fewer differences.
    """
    general = read_base(base)
    own = build(corpus, progress=runtime.progress, **runtime.settings.as_dict())
    joined = join(own, corpus, general, RECIPES["anchored"].defaults["vocabulary"], None, runtime)
    lexicon = joined.union.lexicon
    used = lexicon.form_table_rows(corpus.table)
    rows = np.union1d(np.arange(len(own)), used[used != NO_ROW])  # Rare words follow, which only the base has.
    own_vectors = np.pad(own.unit_vectors(range(len(own))), [(0, len(rows) - len(own)), (0, 0)])
    vectors = np.hstack([joined.unit_vectors(rows), own_vectors])
    numbers = [str(column) for column in range(vectors.shape[1])]
    both = Model(lexicon.take(rows), numbers, vectors, (*own.history, Step("base", {}, joined.notes)))
    return name(both, progress=runtime.progress, threads=runtime.settings.threads)
