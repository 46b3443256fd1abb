"""A vector for each use of a word, from the words around it ("à la carte": Khodak et al. 2018)."""

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gpuvec.analysis import copies
from gpuvec.analysis.targets import Target, Targets, phrase_targets
from gpuvec.analysis.uses import Uses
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
# Words are split into this many tasks, in which their copies are found.
_COPY_TASKS = 16
#: A context word with this share of all contexts counts half (Arora, Liang and Ma 2017).
COMMON = 1e-3
# The linear map is fitted on about this many uses of each of the commonest words, from a sample of blocks.
_MAP_WORDS, _MAP_USES, _MAP_BLOCKS = 3000, 40, 16
_RIDGE = 2.0
# Nearest words come from this many of the commonest: a rare word's vector is mostly noise.
_NEIGHBOURS = 10_000
# Dependence in time is measured on this many of the commonest words, and about this many uses of each.
_PROBES, _PROBE_USES = 64, 2000


class Occurrences(NamedTuple):
    """Use i of one word is at token `starts[i]`, in `documents[i]`, amid `rows[i]`: rows of the model, or -1.

    Of the uses that are copies of one another, all but one are `copied`.
    """

    starts: np.ndarray
    documents: np.ndarray
    rows: np.ndarray
    copied: np.ndarray


class Contexts:
    """A corpus read through a model. A use's vector is relative to `centre`, the mean of common words' vectors."""

    def __init__(self, corpus: Corpus, model: Model, runtime: Runtime) -> None:
        self.corpus, self.model, self._runtime = corpus, model, runtime
        lexicon = model.lexicon
        self.table = table = _with_models_words(corpus.table, lexicon)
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
        # A passage counts in the shortest document that has it, and so not in a collection that reprints it.
        self._precedence = np.argsort(np.lexsort((copies.hashed(np.arange(len(lengths))), lengths)))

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
        """Where each target occurs in the documents of the mask `chosen`, with `window` words on each side.

        An occurrence is kept with its target's probability in `chances`, and is left out if no word is around it.
        """
        bounds, finder = self.corpus.document_bounds, Targets(self.table, targets)

        def has_chosen(start: int) -> bool:
            first, last = np.searchsorted(bounds, [start, start + _BLOCK], "right") - 1
            return bool(chosen[first : last + 1].any())

        blocks = [start for start in range(0, self.corpus.token_count, _BLOCK) if has_chosen(start)]
        found = self._runtime.map(lambda start: self._block(start, finder, chosen, window, chances), blocks)
        numbers, starts, documents, rows, sentences = map(np.concatenate, zip(*found, strict=True))
        order, copied = np.argsort(self._precedence[documents], kind="stable"), np.zeros(len(numbers), bool)
        nearest, owners = rows[:, window - WINDOW : window + WINDOW], numbers[order] % _COPY_TASKS

        def mark_copies(task: int) -> None:
            own = order[owners == task]
            copied[own] = copies.repeats(numbers[own], sentences[own], nearest[own], self.weights)

        list(self._runtime.map(mark_copies, range(min(len(targets), _COPY_TASKS))))
        firsts, stops = bounds[documents], bounds[documents + 1]
        for distances in (starts - firsts, stops - 1 - starts):
            copied |= copies.bylines(numbers, distances, stops - firsts)
        order = np.argsort(numbers, kind="stable")
        parts = np.split(order, np.searchsorted(numbers[order], np.arange(1, len(targets))))
        return [Occurrences(starts[part], documents[part], rows[part], copied[part]) for part in parts]

    def uses(self, words: Sequence[Occurrences]) -> list[Uses]:
        """The occurrences that are not copies, as vectors. All words share one table."""
        middle = words[0].rows.shape[1] // 2
        contexts = [word.rows[~word.copied, middle - WINDOW : middle + WINDOW] for word in words]
        weights, rows, vectors = self._weighted(np.concatenate(contexts))
        table, edges = vectors @ self._map, np.cumsum([0, *map(len, contexts)])
        offsets, strata = np.zeros((1, table.shape[1]), np.float32), np.zeros(len(rows), np.int64)
        found = []
        for (starts, documents, _, copied), own in zip(words, map(slice, edges, edges[1:]), strict=True):
            where = starts[~copied], documents[~copied], documents[copied]
            found.append(Uses(*where, weights[own], rows[own], table, offsets, strata[own]))
        return found

    def collect(self, targets: Sequence[Target], chosen: np.ndarray) -> list[Uses]:
        """Each target's uses in the documents of the mask `chosen`."""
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
        """For each occurrence in the block from `start`: its target, token, document, context and sentence hash."""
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
        """A block's tokens with a margin on each side, and the position of the first."""
        origin = max(0, start - _REACH)
        return origin, self.corpus.tokens(origin, start + _BLOCK + 2 * _REACH)

    def _around(
        self, rows: np.ndarray, origin: int, firsts: np.ndarray, stops: np.ndarray, documents: np.ndarray, window: int
    ) -> np.ndarray:
        """Uses x 2 `window`: the rows around tokens `firsts` to `stops`, or -1. A word is not its own context."""
        known = np.flatnonzero(rows >= 0)
        places = np.pad(known, window, constant_values=-1)
        steps = np.arange(window)
        before, after = (np.searchsorted(known, edges)[:, None] + steps for edges in (firsts, stops))
        around = places[np.concatenate([before, after + window], axis=1)]
        bounds = self.corpus.document_bounds
        low = np.maximum(bounds[documents] - origin, firsts - _REACH).clip(0)
        high = np.minimum(bounds[documents + 1] - origin, stops + _REACH)
        found = rows[around]
        itself = np.where(stops - firsts == 1, rows[firsts], -1)
        found[(around < low[:, None]) | (around >= high[:, None]) | (found == itself[:, None])] = -1
        return found

    def _weighted(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For contexts of the model's `rows`: weights that sum to 1, and rows in a table of just their vectors."""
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
        weights, rows, vectors = self._weighted(around[np.argsort(words, kind="stable")])
        words, counts = np.unique(words, return_counts=True)
        edges = 2 * WINDOW * np.concatenate([[0], np.cumsum(counts)])
        sums = csr_array((weights.ravel(), rows.ravel(), edges), (len(words), len(vectors))) @ vectors
        targets = self.model.unit_vectors(words)
        centre = np.average(targets, axis=0, weights=counts).astype(np.float32)
        roots = np.sqrt(counts, dtype=np.float32)[:, None]
        return centre, _ridge_map(sums / roots, (targets - centre) * roots)


def _with_models_words(table: WordTable, lexicon: Lexicon) -> WordTable:
    """The corpus's table, in which forms that the model keeps apart, such as rights from right, are words too."""
    if table.tagged or {table.normalizer.mode, lexicon.normalizer.mode} != {"lemma"}:
        return table
    apart = {form for form, word in lexicon.normalizer.verdicts.items() if form == word}
    apart -= {form for form, word in table.normalizer.verdicts.items() if form == word}
    if not apart:
        return table
    from gpuvec.words.normalizing import kept_apart

    return kept_apart(table, apart)


def _ridge_map(contexts: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Least squares, drawn towards a multiple of the identity, which is all that a few words can support.

    The identity alone would give nearest words that are merely common, such as help and know.
    """
    gram, products = (contexts.T @ contexts).astype(np.float64), contexts.T @ targets
    total = np.trace(gram) or 1.0
    ridge, scale = _RIDGE * total / len(contexts), max(np.trace(products) / total, 0.1)
    identity = np.eye(len(gram))
    return np.linalg.solve(gram + ridge * identity, products + ridge * scale * identity).astype(np.float32)
