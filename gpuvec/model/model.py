"""model.h5: a vector for each word, and a word for each dimension."""

import dataclasses
import difflib
import functools
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from gpuvec.artifacts import privacy, storage
from gpuvec.artifacts.checks import listed, one_word, whole_number
from gpuvec.artifacts.frozen import FrozenList, read_only
from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.results import Table, data_frame
from gpuvec.artifacts.word_files import read_lexicon, write_lexicon
from gpuvec.errors import InputError, UnknownWordError
from gpuvec.model.inference import Spellings
from gpuvec.model.query import Query, resolve, text_query
from gpuvec.model.ranking import TOP, Ranking, nonzero_ranking, rankings
from gpuvec.model.scale import Scale, Words
from gpuvec.runtime.optional import require_gensim
from gpuvec.tokens.strings import Strings
from gpuvec.words.lexicon import Lexicon
from gpuvec.words.spaces import without_spaces

if TYPE_CHECKING:
    from gensim.models import KeyedVectors
    from pandas import DataFrame

#: A word, word arithmetic such as "king - man + woman", or a vector.
Asked: TypeAlias = str | np.ndarray | Sequence[float] | Query

LABEL_WORDS = 3
# Keeps 3CosMul's quotient finite (Levy and Goldberg 2014).
COSMUL_EPSILON = 0.001

# The most cells that a query holds beside the vectors: 64 MiB.
_BLOCK_CELLS = 1 << 24
# Where the embedder gave no labels, they are top words among this many of the commonest, which a reader will know.
_LABEL_CANDIDATES = 10_000


class Model:
    """`vectors[i, j]` (float32) is the value of `words[i]` on `dimensions[j]`. No vector is all zeros.

    What a model hands out is a copy or read-only, so that its norms and its look-ups stay true. One that is given
    float16 vectors computes in float32 too, and is saved and pickled in float16. `own_shares` come from a base.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        dimensions: Sequence[str],
        vectors: np.ndarray,
        history: storage.History,
        labels: Sequence[Sequence[str]] | None = None,
        own_shares: np.ndarray | None = None,
    ) -> None:
        self.lexicon = lexicon
        self.history = history
        self._words = FrozenList(lexicon.words)
        self._dimensions = FrozenList(dimensions)
        self._is_half = vectors.dtype == np.float16
        self._vectors = vectors.astype(np.float32) if self._is_half else vectors
        self._given_labels = None if labels is None else FrozenList(map(tuple, labels))
        self._own_shares = own_shares

    @classmethod
    def of_rows(
        cls,
        lexicon: Lexicon,
        dimensions: Sequence[str],
        vectors: np.ndarray,
        history: storage.History,
        labels: Sequence[Sequence[str]] | None = None,
    ) -> "Model":
        """What an embedder computed, less the all-zero rows, which have no direction. `vectors` is reused."""
        kept = np.asarray(vectors.any(axis=1))
        if not kept.any():
            raise InputError("No word is associated with any dimension word. Use more text, or other dimensions.")
        if kept.all():
            return cls(lexicon, dimensions, vectors, history, labels)
        rows = np.flatnonzero(kept)
        for start in range(0, len(rows), 1024):  # In place: a copy could double the peak memory.
            moved = rows[start : start + 1024]
            vectors[start : start + len(moved)] = vectors[moved]
        return cls(lexicon.with_vectors(kept), dimensions, vectors[: len(rows)], history, labels)

    def with_vectors(
        self, vectors: np.ndarray, history: storage.History, labels: Sequence[Sequence[str]] | None = None
    ) -> "Model":
        """A model with the same words, names and precision."""
        vectors = vectors.astype(np.float16) if self._is_half else vectors
        return Model(self.lexicon, self.dimensions, vectors, history, labels or self.labels, self._own_shares)

    @property
    def words(self) -> list[str]:
        return self._words

    @property
    def dimensions(self) -> list[str]:
        return self._dimensions

    @property
    def vectors(self) -> np.ndarray:
        """Read-only. To change the values, assign a whole array."""
        return read_only(self._vectors)

    @vectors.setter
    def vectors(self, values: np.ndarray) -> None:
        vectors = np.array(values, np.float32, order="C")
        if vectors.shape != self._vectors.shape:
            raise InputError(f"The new vectors have the shape {vectors.shape}. Give {self._vectors.shape}.")
        norms = np.vecdot(vectors, vectors)
        if len(faulty := np.flatnonzero(~np.isfinite(norms) | (norms == 0))):
            raise InputError(f"The new vector of {self.words[faulty[0]]!r} is zero or not finite. Give it a direction.")
        self._vectors, self._is_half = vectors, False
        for cached in ("_inverse_norms", "_top_labels"):
            vars(self).pop(cached, None)

    @property
    def inverse_norms(self) -> np.ndarray:
        """Queries scale their products by these, which saves a unit-length copy of what may be a gigabyte."""
        return read_only(self._inverse_norms)

    @functools.cached_property
    def _inverse_norms(self) -> np.ndarray:
        return 1 / np.sqrt(np.vecdot(self.vectors, self.vectors))

    @property
    def labels(self) -> list[tuple[str, ...]]:
        """For each dimension, a few other words that say what it stands for."""
        return self._top_labels if self._given_labels is None else self._given_labels

    @functools.cached_property
    def _top_labels(self) -> list[tuple[str, ...]]:
        columns = self.vectors[:_LABEL_CANDIDATES].T
        # 16 values of a word fill a cache line, so these blocks transpose quickly.
        blocks = (columns[start : start + 16].copy() for start in range(0, len(columns), 16))
        found = (ranking for block in blocks for ranking in rankings(block, self.words, LABEL_WORDS + 1, above=0))
        return FrozenList(
            tuple(word for word, _ in ranking if word != name)[:LABEL_WORDS]
            for name, ranking in zip(self.dimensions, found, strict=True)
        )

    def label(self, dimension: str) -> str:
        """A dimension as a person reads it: "race: car, driver, lap"."""
        column = self.column(dimension)
        name, words = self.dimensions[column], self.labels[column]
        return f"{name}: {', '.join(words)}" if words else name

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.lexicon.find(word) is not None

    def __getitem__(self, words: str | Iterable[str]) -> np.ndarray:
        """A copy of one word's vector, or of several as rows."""
        if isinstance(words, str):
            return self.vectors[self.row(words)].copy()
        return self.vectors[[self.row(word) for word in listed(words, "A model's key")]]

    def infer(self, word: str) -> np.ndarray:
        """A word's own vector if it has one. Otherwise one of length 1, from the words that are spelt like it."""
        return self[word] if one_word(word) in self else self._spellings.vector(word)

    @functools.cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self)

    def __repr__(self) -> str:
        names = ", ".join(self.dimensions[:5]) + (", …" if len(self.dimensions) > 5 else "")
        return f"<gpuvec.Model: {len(self):,} words x {len(self.dimensions):,} dimensions ({names})>"

    def to_frame(self) -> "DataFrame":
        """A copy of the vectors, with the words as its index and the dimensions as its columns."""
        return data_frame(self.vectors, index=self.words, columns=self.dimensions)

    def _repr_html_(self) -> str:
        caption = f"{len(self):,} words x {len(self.dimensions):,} dimensions"
        return Table({"dimension": self.dimensions, "label": self.labels}, caption).to_html()

    def unit_vectors(self, rows: Sequence[int] | np.ndarray, dtype: type = np.float32) -> np.ndarray:
        """These rows, scaled to length 1."""
        vectors: np.ndarray = self.vectors[np.asarray(rows, np.intp)].astype(dtype, copy=False)
        vectors /= np.sqrt(np.vecdot(vectors, vectors))[:, None]
        return vectors

    def cosines(self, rows: Sequence[int] | np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """The cosine of each of these rows with every word."""
        return self.cosines_with(self.unit_vectors(rows), out)

    def cosines_with(self, units: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """The cosine of each of these unit vectors with every word."""
        products = np.matmul(units.astype(np.float32, copy=False), self.vectors.T, out=out)
        products *= self.inverse_norms
        return products

    def row(self, word: str) -> int:
        """The row that a word means, once it is normalised as the corpus was."""
        return self.lexicon.row(one_word(word))

    def column(self, dimension: str) -> int:
        """The column that a word names, once it is normalised as any query is."""
        row = self.lexicon.find(one_word(dimension, "A dimension"))
        for name in (dimension, dimension.lower() if row is None else self.words[row]):
            if name in self.dimensions:
                return self.dimensions.index(name)
        if row is None:
            close = difflib.get_close_matches(dimension.lower(), self.dimensions, cutoff=0.7)
            hint = f"Did you mean {', '.join(close)}?" if close else f"The first are {', '.join(self.dimensions[:5])}."
        else:
            strongest = (self.label(name) for name, _ in self.explain(dimension, top=3))
            hint = f"Its own strongest dimensions are {'; '.join(strongest)}."
        raise UnknownWordError(f"{dimension!r} is not a dimension of this model. {hint}")

    def similarity(self, word: Asked, other: Asked) -> float:
        """The cosine of two words. Here and below, word arithmetic or a vector can stand for a word."""
        return float(resolve(self, word).unit @ resolve(self, other).unit)

    def similar(self, word: Asked, top: int = TOP) -> Ranking:
        """The nearest words, as (word, cosine), other than those that the query names."""
        return self.similar_batch([word], top)[0]

    def similar_batch(self, words: Iterable[Asked], top: int = TOP) -> list[Ranking]:
        """`similar` for each word, in a few matrix products."""
        if isinstance(words, str):
            raise InputError("similar_batch() takes a list of words. For one word, call similar().")
        queries = [resolve(self, word) for word in listed(words, "The words of similar_batch()")]
        step = max(1, _BLOCK_CELLS // len(self))
        buffer, found = np.empty((min(step, len(queries)), len(self)), np.float32), []
        for start in range(0, len(queries), step):
            block = queries[start : start + step]
            cosines = self.cosines_with(np.array([query.unit for query in block]), buffer[: len(block)])
            for scores, query in zip(cosines, block, strict=True):
                scores[query.rows] = -np.inf
            found += rankings(cosines, self.words, top, heading="cosine")
        return found

    def explain(self, word: Asked, other: Asked | None = None, top: int | None = None) -> Ranking:
        """(dimension, value), highest first and without zeros.

        For one word: its own values, by default the top ten. For two: each dimension's part of their cosine, by
        default all, so that they sum to it.
        """
        query = resolve(self, word)
        if other is None:
            return self.labelled(nonzero_ranking(query.vector, self.dimensions, TOP if top is None else top))
        parts = query.unit * resolve(self, other).unit
        return self.labelled(nonzero_ranking(parts, self.dimensions, len(parts) if top is None else top), "part")

    def scale(self, low: Words, high: Words) -> Scale:
        """The line between two poles. Each is a word, a list, words with commas between them, or a file of words."""
        return Scale(self, low, high)

    def analogy(self, a: str, b: str, c: str, top: int = TOP, method: Literal["add", "mul"] = "add") -> Ranking:
        """a is to b as c is to what? `add` gives cosines with b - a + c (3CosAdd), and `mul` 3CosMul's scores."""
        rows = [self.row(word) for word in (a, b, c)]
        if method == "add":
            target = np.array([-1, 1, 1], np.float32) @ self.unit_vectors(rows)
            scores = self.cosines_with(target / np.linalg.norm(target))
        elif method == "mul":
            shifted = (self.cosines(rows) + 1) / 2
            scores = shifted[1] * shifted[2] / (shifted[0] + COSMUL_EPSILON)
        else:
            raise InputError(f"--method cannot be {method!r}. Give add or mul.")
        scores[rows] = -np.inf
        return rankings(scores[None], self.words, top, heading="score")[0]

    def transform(self, texts: Iterable[str]) -> np.ndarray:
        """Texts x dimensions: a weighted sum of each text's known words as unit vectors, scaled to length 1."""
        from gpuvec.model.bags import text_vectors

        vectors = text_vectors(self, texts)
        if empty := np.count_nonzero(~vectors.any(axis=1)):
            message = f"{empty:,} of {len(vectors):,} texts have no known word and get zeros. See coverage()."
            warnings.warn(message, stacklevel=2)
        return vectors

    def coverage(self, texts: Iterable[str]) -> np.ndarray:
        """The share of each text's words that have a vector, alone or in a phrase."""
        from gpuvec.model.bags import text_coverage

        return text_coverage(self, texts)

    def explain_text(self, text: str, other: str | None = None, top: int | None = None) -> Ranking:
        """`explain` for one phrase or document, or for two."""
        return self.explain(text_query(self, text), None if other is None else text_query(self, other), top)

    def labelled(self, pairs: Iterable[tuple[str, float]], heading: str = "value") -> Ranking:
        """(dimension, value) pairs, as a ranking that shows each dimension's label."""
        return Ranking(pairs, ("dimension", heading), dict(zip(self.dimensions, self.labels, strict=True)))

    def top_words(self, dimension: str, top: int = TOP) -> Ranking:
        """The words with the highest values on a dimension."""
        return nonzero_ranking(self.vectors[:, self.column(dimension)], self.words, top)

    def column_blocks(self) -> Iterator[np.ndarray]:
        """`vectors.T` in blocks of consecutive dimensions, each a contiguous copy."""
        step = max(1, _BLOCK_CELLS // 4 // len(self))
        for start in range(0, len(self.dimensions), step):
            columns = self.vectors[:, start : start + step]
            block = np.empty(columns.shape[::-1], np.float32)
            for row in range(0, len(self), 256):  # Tiles that stay in the cache make the transposition far quicker.
                block[:, row : row + 256] = columns[row : row + 256].T
            yield block

    def forms(self, word: str) -> list[tuple[str, int]]:
        """The spellings that were counted as this word, and how often each occurred."""
        return self.lexicon.merged_forms(self.row(word))

    def own_share(self, word: str) -> float:
        """How much of a word's vector comes from the corpus, from 0 to 1. The rest comes from the base, if any."""
        row = self.row(word)
        return 1.0 if self._own_shares is None else float(self._own_shares[row])

    @property
    def has_base(self) -> bool:
        return self._own_shares is not None

    def compact(self, words: int | None = None, half: bool = False) -> "Model":
        """A smaller copy: only the commonest `words`, or in half precision, or both."""
        kept = len(self) if words is None else whole_number(words, "words", 1)
        by_count = np.argsort(-self.lexicon.counts, kind="stable")
        rows, lexicon, notes = np.sort(by_count[:kept]), self.lexicon, []
        if kept < len(self):
            # `least` is what the message for an unknown word calls too rare.
            least = lexicon.least and max(lexicon.least, int(lexicon.counts[by_count[kept]]) + 1)
            lexicon = dataclasses.replace(lexicon.take(rows), least=least)
            notes.append(f"Kept the commonest {kept:,} of {len(self):,} words.")
        vectors = self.vectors[rows]
        if half or self._is_half:
            with np.errstate(over="ignore"):
                vectors = vectors.astype(np.float16)
            if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
                raise InputError("Some vectors are too long or too short for half precision. Leave out --half.")
            notes.append("Values are stored in half precision.")
        history = (*self.history, storage.Step("compact", {"words": words and kept, "half": bool(half)}, notes))
        shares = None if self._own_shares is None else self._own_shares[rows]
        return Model(lexicon, self.dimensions, vectors, history, self.labels, shares)

    def to_gensim(self) -> "KeyedVectors":
        """A copy of the words, vectors and counts. A phrase is spelt new_york, or gensim would save a broken file."""
        require_gensim("Making gensim's vectors", "Or export them as word2vec.")
        from gensim.models import KeyedVectors

        keyed = KeyedVectors(len(self.dimensions))
        spellings = zip(self.words, without_spaces(self.words), self.lexicon.phrase.tolist(), strict=True)
        keyed.index_to_key = [joined if is_phrase else word for word, joined, is_phrase in spellings]
        keyed.vectors = self.vectors.copy()
        keyed.key_to_index = {word: row for row, word in enumerate(keyed.index_to_key)}
        keyed.next_index, keyed.expandos["count"] = len(self), self.lexicon.counts.copy()
        return keyed

    def _stored_vectors(self) -> np.ndarray:
        return self._vectors.astype(np.float16) if self._is_half else self._vectors

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds what the file holds: no path, no rare token, and none of the tables that queries cache."""
        lexicon, history = privacy.shareable(self.lexicon, self.history)
        uncached = dataclasses.replace(lexicon)
        labels = None if self._given_labels is None else list(self._given_labels)
        return Model, (uncached, list(self.dimensions), self._stored_vectors(), history, labels, self._own_shares)

    def save(self, path: PathLike) -> None:
        lexicon, history = privacy.shareable(self.lexicon, self.history)
        with storage.create(path, "model") as file:
            write_lexicon(lexicon, file)
            storage.write_history(file, history)
            file["dimensions"], file["vectors"] = Strings.of(self.dimensions).data, self._stored_vectors()
            if self._given_labels is not None:
                storage.write_json(file, "labels", self._given_labels)
            if self._own_shares is not None:
                file["own_shares"] = self._own_shares

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        stored = storage.Stored(path, "model")
        dimensions = stored.strings("dimensions").tolist()
        with stored.open() as file:
            labels = stored.json("labels") if "labels" in file else None
            own_shares = file["own_shares"][()] if "own_shares" in file else None
        return cls(read_lexicon(stored), dimensions, stored.array("vectors"), stored.history(), labels, own_shares)
