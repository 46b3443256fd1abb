"""A vector for each use of a word, from the words around it ("à la carte": Khodak et al. 2018)."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gpuvec.analysis.targets import Target, Targets, phrase_targets
from gpuvec.artifacts.corpus import Corpus
from gpuvec.errors import InputError
from gpuvec.model.model import Model
from gpuvec.model.ranking import rankings
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens.layout import CHUNK, FORM_MASK
from gpuvec.words.lexicon import Lexicon
from gpuvec.words.word_table import WordTable

#: A context is this many words with a vector on each side, within _REACH tokens and the document.
WINDOW = 5
#: What `Contexts.collect` holds for each use, while it sorts.
USE_BYTES = 160

_REACH = 100
_BLOCK = 2 * CHUNK
# A context word with this share of all contexts counts half (Arora, Liang and Ma 2017).
_COMMON = 1e-3
# The map is fitted on some uses of the commonest words, from some blocks of the corpus.
_MAP_WORDS, _MAP_USES, _MAP_BLOCKS = 3000, 40, 16
_RIDGE = 2.0
# Nearest words come from this many of the commonest: a rare word's vector is mostly noise.
_NEIGHBOURS = 10_000
_SLICE = 4096


class Cells(NamedTuple):
    """Uses summed by cell. Cell `numbers[c]` has `counts[c]` uses, whose mean is `means[c]`.

    `scatter` is the sum of all uses' squared distances from their own cell's mean. `places` is each use's c.
    """

    numbers: np.ndarray
    counts: np.ndarray
    means: np.ndarray
    scatter: float
    places: np.ndarray


class Uses(NamedTuple):
    """Use i of one word is at token `starts[i]`, in `documents[i]`. Its vector is `weights[i] @ table[rows[i]]`."""

    starts: np.ndarray
    documents: np.ndarray
    rows: np.ndarray
    weights: np.ndarray
    table: np.ndarray

    def vectors(self) -> Iterator[np.ndarray]:
        """Uses x dimensions, in slices."""
        for start in range(0, len(self.rows), _SLICE):
            yield _sums(self.weights[start : start + _SLICE], self.rows[start : start + _SLICE], self.table)

    def cells(self, of_document: np.ndarray) -> Cells:
        numbers, places, counts = np.unique(of_document[self.documents], return_inverse=True, return_counts=True)
        sums, squares = np.zeros((len(numbers), self.table.shape[1]), np.float32), 0.0
        for index, vectors in enumerate(self.vectors()):
            own = places[index * _SLICE :][:_SLICE]
            members = csr_array((np.ones(len(own), np.float32), own, np.arange(len(own) + 1)), (len(own), len(sums)))
            sums += members.T @ vectors
            squares += np.vecdot(vectors, vectors).sum(dtype=np.float64)
        means = sums / counts[:, None].astype(np.float32)
        return Cells(numbers, counts, means, max(squares - np.vecdot(means, means) @ counts, 0.0), places)


class Contexts:
    """A corpus read through a model. A use's vector is relative to `centre`, the mean of common words' vectors."""

    def __init__(self, corpus: Corpus, model: Model, runtime: Runtime) -> None:
        self.corpus, self.model, self._runtime = corpus, model, runtime
        lexicon = model.lexicon
        self.table = table = _as_counted(corpus.table, lexicon)
        rows = lexicon.form_table_rows(table)
        #: Each form's row in the model, or -1 if it has none or is a stop word.
        self.form_rows = np.where((rows >= 0) & ~lexicon.stop[rows], rows, -1).astype(np.int32)
        self._counts = np.bincount(self.form_rows + 1, table.form_counts, len(model) + 1)[1:]
        if np.count_nonzero(self._counts) < 2:
            raise InputError(f"The model lacks the words of {corpus.name}. Leave out --model, to have one built.")
        shares = self._counts / self._counts.sum()
        self._weights = np.append(_COMMON / (_COMMON + shares), 0).astype(np.float32)  # The last is for no word.
        self._commonest = np.argsort(-self._counts, kind="stable")[: np.count_nonzero(self._counts)]
        mass = (shares * self._weights[:-1]).astype(np.float32)
        self._mean_context = (mass / mass.sum() * model.inverse_norms) @ model.vectors
        self.centre, self._map = self._fitted_map()

    def vocabulary(self, least: int) -> tuple[list[Target], np.ndarray]:
        """The model's words and phrases that occur `least` times, less stop words, and about how often."""
        table, lexicon = self.table, self.model.lexicon
        counts = table.word_counts(table.form_counts * (self.form_rows >= 0))
        words = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= least)]
        found = dict(zip(map(Target, table.words.take(words), words.tolist()), counts[words].tolist(), strict=True))
        rows = np.flatnonzero(lexicon.phrase & (lexicon.counts >= least)).tolist()
        found.update(
            zip(phrase_targets(table, [lexicon.words[row] for row in rows]), lexicon.counts[rows], strict=True)
        )
        return list(found), np.array(list(found.values()), np.int64)

    def collect(self, targets: Targets, chosen: np.ndarray) -> list[Uses]:
        """Each target's uses in the documents of the mask `chosen`. One with no word around it is left out."""
        bounds = self.corpus.document_bounds

        def has_chosen(start: int) -> bool:
            first, last = np.searchsorted(bounds, [start, start + _BLOCK], "right") - 1
            return bool(chosen[first : last + 1].any())

        blocks = [start for start in range(0, self.corpus.token_count, _BLOCK) if has_chosen(start)]
        found = self._runtime.map(lambda start: self._block(start, targets, chosen), blocks)
        numbers, starts, documents, rows = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(numbers, kind="stable")
        weights, rows, vectors = self._compact(rows[order])
        starts, documents, table = starts[order], documents[order], vectors @ self._map
        edges = np.searchsorted(numbers[order], np.arange(len(targets) + 1)).tolist()
        spans = map(slice, edges, edges[1:])
        return [Uses(starts[span], documents[span], rows[span], weights[span], table) for span in spans]

    def nearest(self, meanings: np.ndarray, other_than: Target, top: int) -> list[list[str]]:
        """For each row of `meanings`, the nearest common words, apart from those of `other_than`."""
        rows, names, vectors = self._neighbours
        scores = meanings.astype(np.float32) @ vectors.T
        scores[:, np.isin(rows, self.model.lexicon.find_many(other_than.name.split()))] = -np.inf
        return [[word for word, _ in ranking] for ranking in rankings(scores, names, top)]

    @functools.cached_property
    def _neighbours(self) -> tuple[np.ndarray, list[str], np.ndarray]:
        rows = self._commonest[:_NEIGHBOURS]
        rows = rows[self._counts[rows] >= min(10, np.median(self._counts[rows]))]
        return rows, [self.model.words[row] for row in rows.tolist()], self.model.unit_vectors(rows)

    def _block(self, start: int, targets: Targets, chosen: np.ndarray) -> tuple[np.ndarray, ...]:
        origin, tokens = self._read(start)
        firsts, stops, numbers = targets.occurrences(tokens)
        documents = np.searchsorted(self.corpus.document_bounds, origin + firsts.astype(np.int64), "right") - 1
        own = (firsts >= start - origin) & (firsts < start - origin + _BLOCK) & chosen[documents]
        firsts, stops, numbers, documents = firsts[own], stops[own], numbers[own], documents[own]
        rows = self._around(self.form_rows[tokens & FORM_MASK], origin, firsts, stops, documents)
        kept = (rows >= 0).any(axis=1)
        return numbers[kept], origin + firsts[kept].astype(np.int64), documents[kept].astype(np.int32), rows[kept]

    def _read(self, start: int) -> tuple[int, np.ndarray]:
        origin = max(0, start - _REACH)
        return origin, self.corpus.tokens(origin, start + _BLOCK + 2 * _REACH)

    def _around(
        self, rows: np.ndarray, origin: int, firsts: np.ndarray, stops: np.ndarray, documents: np.ndarray
    ) -> np.ndarray:
        """Uses x 2 WINDOW: the rows around tokens `firsts` to `stops`, or -1. A word is not its own context."""
        held = np.flatnonzero(rows >= 0)
        places = np.pad(held, WINDOW, constant_values=-1)
        steps = np.arange(WINDOW)
        before, after = (np.searchsorted(held, edges)[:, None] + steps for edges in (firsts, stops))
        around = places[np.concatenate([before, after + WINDOW], axis=1)]
        bounds = self.corpus.document_bounds
        low = np.maximum(bounds[documents] - origin, firsts - _REACH).clip(0)
        high = np.minimum(bounds[documents + 1] - origin, stops + _REACH)
        found = rows[around]
        itself = np.where(stops - firsts == 1, rows[firsts], -1)
        found[(around < low[:, None]) | (around >= high[:, None]) | (found == itself[:, None])] = -1
        return found

    def _compact(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Weights that sum to 1 for each use, and `rows` as places in a table of the centred vectors that they need."""
        weights = self._weights[rows]
        weights /= weights.sum(axis=1, keepdims=True)
        needed = np.zeros(len(self._weights), bool)
        needed[rows] = True
        places = np.cumsum(needed, dtype=np.int32) - 1
        places[-1] = 0
        vectors = self.model.unit_vectors(np.flatnonzero(needed[:-1]))
        vectors -= self._mean_context
        return weights, places[rows], vectors

    def _fitted_map(self) -> tuple[np.ndarray, np.ndarray]:
        """The centre, and the linear map from a word's mean context to its own unit vector less the centre."""
        starts = np.arange(0, self.corpus.token_count, _BLOCK)
        sampled = starts[:: -(-len(starts) // _MAP_BLOCKS)].tolist()
        chances = np.zeros(len(self._weights), np.float32)
        fitted = self._commonest[:_MAP_WORDS]
        chances[fitted] = _MAP_USES * len(starts) / len(sampled) / self._counts[fitted]

        def sample(start: int) -> tuple[np.ndarray, np.ndarray]:
            origin, tokens = self._read(start)
            rows = self.form_rows[tokens & FORM_MASK]
            firsts = np.flatnonzero(np.random.default_rng(start).random(len(rows), np.float32) < chances[rows])
            documents = np.searchsorted(self.corpus.document_bounds, origin + firsts, "right") - 1
            around = self._around(rows, origin, firsts, firsts + 1, documents)
            kept = (around >= 0).any(axis=1)
            return rows[firsts[kept]], around[kept]

        words, around = map(np.concatenate, zip(*self._runtime.map(sample, sampled), strict=True))
        if not len(words):
            raise InputError(f"No two words of {self.corpus.name} that have a vector stand together. Use more text.")
        weights, rows, vectors = self._compact(around[np.argsort(words, kind="stable")])
        words, counts = np.unique(words, return_counts=True)
        edges = 2 * WINDOW * np.concatenate([[0], np.cumsum(counts)])
        sums = csr_array((weights.ravel(), rows.ravel(), edges), (len(words), len(vectors))) @ vectors
        targets = self.model.unit_vectors(words)
        centre = np.average(targets, axis=0, weights=counts).astype(np.float32)
        roots = np.sqrt(counts, dtype=np.float32)[:, None]
        return centre, _ridge_map(sums / roots, (targets - centre) * roots)


def _as_counted(table: WordTable, lexicon: Lexicon) -> WordTable:
    """The corpus's words, with those set apart that the model keeps apart: rights from right, under --keep."""
    if table.tagged or {table.normalizer.mode, lexicon.normalizer.mode} != {"lemma"}:
        return table
    apart = {form for form, word in lexicon.normalizer.verdicts.items() if form == word}
    apart -= {form for form, word in table.normalizer.verdicts.items() if form == word}
    if not apart:
        return table
    from gpuvec.words.normalizing import kept_apart

    return kept_apart(table, apart)


def _ridge_map(contexts: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Least squares, drawn towards a multiple of the identity, which is all that a few words can support."""
    gram, products = (contexts.T @ contexts).astype(np.float64), contexts.T @ targets
    total = np.trace(gram) or 1.0
    ridge, scale = _RIDGE * total / len(contexts), max(np.trace(products) / total, 0.1)
    identity = np.eye(len(gram))
    return np.linalg.solve(gram + ridge * identity, products + ridge * scale * identity).astype(np.float32)


def _sums(weights: np.ndarray, rows: np.ndarray, table: np.ndarray) -> np.ndarray:
    edges = np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32)
    return csr_array((weights.ravel(), rows.ravel(), edges), (len(rows), len(table))) @ table
