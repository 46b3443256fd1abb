"""A vector for each use of a word, from the words around it ("à la carte": Khodak et al. 2018)."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gpuvec.analysis import copies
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
USE_BYTES = 240

_REACH = 100
_BLOCK = 2 * CHUNK
#: A context word with this share of all contexts counts half (Arora, Liang and Ma 2017).
COMMON = 1e-3
# The map is fitted on some uses of the commonest words, from some blocks of the corpus.
_MAP_WORDS, _MAP_USES, _MAP_BLOCKS = 3000, 40, 16
_RIDGE = 2.0
# Nearest words come from this many of the commonest: a rare word's vector is mostly noise.
_NEIGHBOURS = 10_000
_PROBES, _PROBE_USES = 64, 2000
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

    def joined(self, larger: np.ndarray) -> "Cells":
        """With each cell number n taken into the cell `larger[n]`."""
        numbers, places = np.unique(larger[self.numbers], return_inverse=True)
        counts = np.bincount(places, self.counts).astype(np.int64)
        means = sums_by(places, self.means, self.counts / counts[places])
        between = np.vecdot(self.means, self.means) @ self.counts - np.vecdot(means, means) @ counts
        return Cells(numbers, counts, means, self.scatter + max(between, 0.0), places[self.places])


class Occurrences(NamedTuple):
    """Use i of one word is at token `starts[i]`, in `documents[i]`, amid `rows[i]`: rows of the model, or -1.

    Of the uses that are copies of one another, all but one are `copied`.
    """

    starts: np.ndarray
    documents: np.ndarray
    rows: np.ndarray
    copied: np.ndarray


class Uses(NamedTuple):
    """Use i of one word is at token `starts[i]`, in `documents[i]`. Its vector is `weights[i] @ table[rows[i]]`.

    `copies` has the documents of further uses, which were left out.
    With `held`, use i's vector is less `held[0][held[1][i]]`.
    """

    starts: np.ndarray
    documents: np.ndarray
    rows: np.ndarray
    weights: np.ndarray
    table: np.ndarray
    copies: np.ndarray
    held: tuple[np.ndarray, np.ndarray] | None = None

    def vectors(self) -> Iterator[np.ndarray]:
        """Uses x dimensions, in slices."""
        for start in range(0, len(self.rows), _SLICE):
            part = slice(start, start + _SLICE)
            vectors = weighted_sums(self.weights[part], self.rows[part], self.table)
            yield vectors if self.held is None else vectors - self.held[0][self.held[1][part]]

    def cells(self, of_document: np.ndarray) -> Cells:
        numbers, places, counts = np.unique(of_document[self.documents], return_inverse=True, return_counts=True)
        sums, squares = np.zeros((len(numbers), self.table.shape[1]), np.float32), 0.0
        for index, vectors in enumerate(self.vectors()):
            sums += sums_by(places[index * _SLICE :][:_SLICE], vectors, count=len(sums))
            squares += np.vecdot(vectors, vectors).sum(dtype=np.float64)
        means = sums / counts[:, None].astype(np.float32)
        return Cells(numbers, counts, means, max(squares - np.vecdot(means, means) @ counts, 0.0), places)

    def taken(self, mask: np.ndarray) -> "Uses":
        held = self.held and (self.held[0], self.held[1][mask])
        return Uses(
            self.starts[mask],
            self.documents[mask],
            self.rows[mask],
            self.weights[mask],
            self.table,
            self.copies[:0],
            held,
        )

    def within(self, strata: np.ndarray | None) -> "Uses":
        """With every one of the documents' `strata` moved to the mean of all uses."""
        if strata is None or not len(self.starts):
            return self
        cells = self.cells(strata)
        offsets = cells.means - np.average(cells.means, axis=0, weights=cells.counts).astype(np.float32)
        return self._replace(held=(offsets, cells.places))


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
        #: What each row weighs in a context. The last is for no word.
        self.weights = np.append(COMMON / (COMMON + shares), 0).astype(np.float32)
        self._commonest = np.argsort(-self._counts, kind="stable")[: np.count_nonzero(self._counts)]
        mass = (shares * self.weights[:-1]).astype(np.float32)
        self._mean_context = (mass / mass.sum() * model.inverse_norms) @ model.vectors
        self.centre, self._map = self._fitted_map()
        self._form_hashes, lengths = copies.form_hashes(table), np.diff(corpus.document_bounds)
        self._precedence = np.argsort(np.lexsort((copies.scrambled(np.arange(len(lengths))), lengths)))

    def vocabulary(self, least: int, most: int | None = None) -> tuple[list[Target], np.ndarray]:
        """The model's words and phrases that occur `least` times, less stop words, and about how often.

        With `most`, it is that many of the commonest words, and no phrase.
        """
        table, lexicon = self.table, self.model.lexicon
        counts = table.word_counts(table.form_counts * (self.form_rows >= 0))
        words = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= least)][:most]
        found = dict(zip(map(Target, table.words.take(words), words.tolist()), counts[words].tolist(), strict=True))
        rows = np.flatnonzero(lexicon.phrase & (lexicon.counts >= least)).tolist() if most is None else []
        found.update(
            zip(phrase_targets(table, [lexicon.words[row] for row in rows]), lexicon.counts[rows], strict=True)
        )
        return list(found), np.array(list(found.values()), np.int64)

    def occurrences(
        self, targets: Sequence[Target], chosen: np.ndarray, window: int = WINDOW, chances: np.ndarray | None = None
    ) -> list[Occurrences]:
        """Each target's, in the documents of the mask `chosen`, or a sample with these `chances` for each target.

        They have `window` words on each side. One with no word around it is left out.
        """
        bounds, finder = self.corpus.document_bounds, Targets(self.table, targets)

        def has_chosen(start: int) -> bool:
            first, last = np.searchsorted(bounds, [start, start + _BLOCK], "right") - 1
            return bool(chosen[first : last + 1].any())

        blocks = [start for start in range(0, self.corpus.token_count, _BLOCK) if has_chosen(start)]
        found = self._runtime.map(lambda start: self._block(start, finder, chosen, window, chances), blocks)
        numbers, starts, documents, rows, sentences = map(np.concatenate, zip(*found, strict=True))
        # A passage counts in the shortest document that has it, and so not in a collection that reprints it.
        order = np.argsort(self._precedence[documents], kind="stable")
        copied = np.empty(len(order), bool)
        nearest = rows[order, window - WINDOW : window + WINDOW]
        copied[order] = copies.repeats(numbers[order], sentences[order], nearest, self.weights)
        firsts, stops = bounds[documents], bounds[documents + 1]
        for distances in (starts - firsts, stops - 1 - starts):
            copied |= copies.bylines(numbers, distances, stops - firsts)
        order = np.argsort(numbers, kind="stable")
        parts = np.split(order, np.searchsorted(numbers[order], np.arange(1, len(targets))))
        return [Occurrences(starts[part], documents[part], rows[part], copied[part]) for part in parts]

    def uses(self, words: Sequence[Occurrences]) -> list[Uses]:
        """Those that are not copied. They share one table."""
        middle = words[0].rows.shape[1] // 2
        rows = np.concatenate([word.rows[~word.copied, middle - WINDOW : middle + WINDOW] for word in words])
        weights, rows, vectors = self.compact(rows)
        edges, table = np.cumsum([np.count_nonzero(~word.copied) for word in words])[:-1], vectors @ self._map
        return [
            Uses(
                word.starts[~word.copied],
                word.documents[~word.copied],
                own_rows,
                own_weights,
                table,
                word.documents[word.copied],
            )
            for word, own_rows, own_weights in zip(words, np.split(rows, edges), np.split(weights, edges), strict=True)
        ]

    def collect(self, targets: Sequence[Target], chosen: np.ndarray) -> list[Uses]:
        return self.uses(self.occurrences(targets, chosen)) if targets else []

    def probes(self, chosen: np.ndarray) -> list[Uses]:
        """Uses of the commonest words, which show how far the `chosen` documents depend on each other."""
        targets, counts = self.vocabulary(1, _PROBES)
        share = np.diff(self.corpus.document_bounds)[chosen].sum() / self.corpus.token_count
        return self.uses(self.occurrences(targets, chosen, chances=_PROBE_USES / (share * counts)))

    def neighbours(self, other_than: Target) -> tuple[list[str], np.ndarray]:
        """The common words, apart from those of `other_than`, and their unit vectors."""
        rows, names, vectors = self._neighbours
        own = np.isin(rows, self.model.lexicon.find_many(other_than.name.split()))
        return list(itertools.compress(names, ~own)), vectors[~own]

    def nearest(self, meanings: np.ndarray, other_than: Target, top: int) -> list[list[str]]:
        """For each row of `meanings`, the nearest common words, apart from those of `other_than`."""
        names, vectors = self.neighbours(other_than)
        scores = meanings.astype(np.float32) @ vectors.T
        return [[word for word, _ in ranking] for ranking in rankings(scores, names, top)]

    @functools.cached_property
    def _neighbours(self) -> tuple[np.ndarray, list[str], np.ndarray]:
        rows = self._commonest[:_NEIGHBOURS]
        rows = rows[self._counts[rows] >= min(10, np.median(self._counts[rows]))]
        return rows, [self.model.words[row] for row in rows.tolist()], self.model.unit_vectors(rows)

    def _block(
        self, start: int, targets: Targets, chosen: np.ndarray, window: int, chances: np.ndarray | None
    ) -> tuple[np.ndarray, ...]:
        origin, tokens = self._read(start)
        firsts, stops, numbers = targets.occurrences(tokens)
        documents = np.searchsorted(self.corpus.document_bounds, origin + firsts.astype(np.int64), "right") - 1
        own = (firsts >= start - origin) & (firsts < start - origin + _BLOCK) & chosen[documents]
        if chances is not None:
            own &= np.random.default_rng(start).random(len(own)) < chances[numbers]
        firsts, stops, numbers, documents = firsts[own], stops[own], numbers[own], documents[own]
        rows = self._around(self.form_rows[tokens & FORM_MASK], origin, firsts, stops, documents, window)
        kept = (rows[:, window - WINDOW : window + WINDOW] >= 0).any(axis=1)
        firsts, sentences = firsts[kept], copies.sentence_hashes(tokens, firsts[kept], self._form_hashes)
        return numbers[kept], origin + firsts.astype(np.int64), documents[kept].astype(np.int32), rows[kept], sentences

    def _read(self, start: int) -> tuple[int, np.ndarray]:
        origin = max(0, start - _REACH)
        return origin, self.corpus.tokens(origin, start + _BLOCK + 2 * _REACH)

    def _around(
        self, rows: np.ndarray, origin: int, firsts: np.ndarray, stops: np.ndarray, documents: np.ndarray, window: int
    ) -> np.ndarray:
        """Uses x 2 `window`: the rows around tokens `firsts` to `stops`, or -1. A word is not its own context."""
        held = np.flatnonzero(rows >= 0)
        places = np.pad(held, window, constant_values=-1)
        steps = np.arange(window)
        before, after = (np.searchsorted(held, edges)[:, None] + steps for edges in (firsts, stops))
        around = places[np.concatenate([before, after + window], axis=1)]
        bounds = self.corpus.document_bounds
        low = np.maximum(bounds[documents] - origin, firsts - _REACH).clip(0)
        high = np.minimum(bounds[documents + 1] - origin, stops + _REACH)
        found = rows[around]
        itself = np.where(stops - firsts == 1, rows[firsts], -1)
        found[(around < low[:, None]) | (around >= high[:, None]) | (found == itself[:, None])] = -1
        return found

    def compact(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Weights that sum to 1 for each use, and `rows` as places in a table of the centred vectors that they need."""
        weights = self.weights[rows]
        weights /= weights.sum(axis=1, keepdims=True)
        needed = np.zeros(len(self.weights), bool)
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
        chances = np.zeros(len(self.weights), np.float32)
        fitted = self._commonest[:_MAP_WORDS]
        chances[fitted] = _MAP_USES * len(starts) / len(sampled) / self._counts[fitted]

        def sample(start: int) -> tuple[np.ndarray, np.ndarray]:
            origin, tokens = self._read(start)
            rows = self.form_rows[tokens & FORM_MASK]
            firsts = np.flatnonzero(np.random.default_rng(start).random(len(rows), np.float32) < chances[rows])
            documents = np.searchsorted(self.corpus.document_bounds, origin + firsts, "right") - 1
            around = self._around(rows, origin, firsts, firsts + 1, documents, WINDOW)
            kept = (around >= 0).any(axis=1)
            return rows[firsts[kept]], around[kept]

        words, around = map(np.concatenate, zip(*self._runtime.map(sample, sampled), strict=True))
        if not len(words):
            raise InputError(f"No two words of {self.corpus.name} that have a vector stand together. Use more text.")
        weights, rows, vectors = self.compact(around[np.argsort(words, kind="stable")])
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


def sums_by(groups: np.ndarray, rows: np.ndarray, weights: np.ndarray | None = None, count: int = 0) -> np.ndarray:
    """The weighted sum of the `rows` in each of the `groups`, of which there are at least `count`."""
    weights = np.ones(len(rows), rows.dtype) if weights is None else weights.astype(rows.dtype)
    shape = len(rows), max(count, groups.max() + 1)
    return csr_array((weights, groups, np.arange(len(rows) + 1)), shape).T @ rows


def weighted_sums(weights: np.ndarray, rows: np.ndarray, table: np.ndarray) -> np.ndarray:
    """`weights[i] @ table[rows[i]]` for each i."""
    edges = np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32)
    return csr_array((weights.ravel(), rows.ravel(), edges), (len(rows), len(table))) @ table
