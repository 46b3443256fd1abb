"""The documents that `--where` picks."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.fields import Field
from gpuvec.errors import InputError
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.conditions import parse_conditions, split_format
from gpuvec.tokens.layout import CHUNK, FORM_MASK
from gpuvec.tokens.strings import Strings
from gpuvec.words.word_table import WordTable


def matching(corpus: Corpus, where: Sequence[str], other_fields: Sequence[str] = ()) -> np.ndarray:
    """The mask of the documents that meet the conditions. Several values given to one field by = are alternatives.

    A format that one condition gives a field, or that one of `other_fields` has, holds in all conditions.
    """

    def bare(field: str) -> str:
        return split_format(field)[0].lower()

    conditions = parse_conditions(where)
    typed = {bare(condition.field): condition.field for condition in conditions}
    for field_name in (*other_fields, *(condition.field for condition in conditions)):
        if split_format(field_name)[1] and bare(field_name) in typed:
            typed[bare(field_name)] = field_name
    fields = {name: Field.of(corpus, field_name) for name, field_name in typed.items()}
    chosen = np.ones(corpus.document_count, bool)
    # Exclusions come first, so that a value which cannot be read as a number can be left out.
    conditions.sort(key=lambda condition: (condition.operator != "!=", condition.operator, bare(condition.field)))
    for (operator, name), alike in itertools.groupby(conditions, lambda one: (one.operator, bare(one.field))):
        field, values = fields[name], [condition.value for condition in alike]
        if operator in ("=", "!="):
            named = np.any([field.equal_to(value, chosen) for value in values], axis=0)
            chosen &= named if operator == "=" else ~named
        else:
            chosen &= np.all([field.compared(operator, value, chosen) for value in values], axis=0)
        if not chosen.any():
            raise InputError(f"No document has {' and '.join(where)}. Widen a condition, or drop one.")
    return chosen


class Excerpt(Corpus):
    """Some documents of a corpus, end to end, as a corpus. `numbers` are their numbers in the whole."""

    def __init__(self, whole: Corpus, numbers: np.ndarray, runtime: Runtime) -> None:
        self._whole, self.numbers, self._runtime = whole, numbers, runtime
        bounds = whole.document_bounds.astype(np.int64)
        self.document_bounds = np.concatenate([[0], np.cumsum(np.diff(bounds)[self.numbers])])
        self.token_count, self.document_count = int(self.document_bounds[-1]), len(self.numbers)
        self._shifts = bounds[self.numbers] - self.document_bounds[:-1]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._whole, name)

    @functools.cached_property
    def table(self) -> WordTable:
        counts, starts = np.zeros_like(self._whole.table.form_counts), range(0, self.token_count, CHUNK)
        for forms in self._runtime.map(lambda start: self.tokens(start, start + CHUNK) & FORM_MASK, starts):
            np.add.at(counts, forms, 1)
        return dataclasses.replace(self._whole.table, form_counts=counts)

    def _read(self, start: int, out: np.ndarray) -> None:
        stop = start + len(out)
        if start == stop:
            return
        first, last = np.searchsorted(self.document_bounds, [start, stop - 1], "right") - 1
        lengths = np.diff(self.document_bounds[first : last + 2].clip(start, stop))
        positions = np.arange(start, stop) + np.repeat(self._shifts[first : last + 1], lengths)
        # One read for each chunk of the whole, however many short documents lie in it.
        runs = np.split(positions, np.flatnonzero(np.diff(positions // CHUNK)) + 1)
        np.concatenate([self._whole.tokens(int(run[0]), int(run[-1]) + 1)[run - run[0]] for run in runs], out=out)

    def array(self, name: str) -> np.ndarray:
        if name == "documents/bounds":
            return self.document_bounds
        values = self._whole.array(name)
        return values[self.numbers] if name == "documents/files" else Strings(values).take(self.numbers).data

    @functools.cached_property
    def files(self) -> Strings:
        return self._whole.files


def picked(corpus: Corpus, where: Sequence[str], runtime: Runtime) -> Corpus:
    """The documents that meet the conditions, as a corpus."""
    return Excerpt(corpus, np.flatnonzero(matching(corpus, where)), runtime) if where else corpus
