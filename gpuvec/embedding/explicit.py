"""Explicit vectors: a word's value on a dimension is its PPMI with the dimension's word."""

from collections.abc import Sequence

from gpuvec.artifacts.columns import find_columns
from gpuvec.artifacts.matrix import Matrix
from gpuvec.embedding.embedded import Embedded
from gpuvec.runtime.resources import Runtime


def explicit_vectors(matrix: Matrix, words: Sequence[str], runtime: Runtime) -> Embedded:
    found = find_columns(matrix, words)
    shape = f"{len(matrix.words):,} words by {len(found.columns):,} dimensions"
    runtime.require(4 * len(matrix.words) * len(found.columns), f"A model of {shape}", "Use fewer words or dimensions.")
    vectors = matrix.dense_ppmi(None, found.columns, runtime)
    notes = [*found.notes, "A value is the word's PPMI with the dimension's word."]
    return Embedded(matrix.lexicon, vectors, matrix.context_rows[found.columns], None, notes)
