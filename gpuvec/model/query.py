"""What a model can be asked about: a word, word arithmetic such as king - man + woman, a vector, or a text."""

import re
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from gpuvec.errors import InputError, UnknownWordError
from gpuvec.tokens import is_word, tokenize
from gpuvec.tokens.segmenting import UNSPACED_LANGUAGES

if TYPE_CHECKING:
    from gpuvec.model.model import Model

#: Word processors turn a spaced hyphen into a dash.
SIGNS = {"+": 1, "-": -1, "−": -1, "–": -1}
_SIGN = re.escape("".join(SIGNS))
# A sign with a space before it and more to come. One at a word's end is the word's own, as in c++ and CD4+.
_SPACED = re.compile(rf"(?:^|\s+)([{_SIGN}])\s*(?=\S)")
_PLUS = re.compile(r"(?<=\w)(\+)\s*(?=\w)")
_MINUS = re.compile(r"(?<=\w)([-−])(?=\w)")
# Float32 vectors that cancel leave about this much.
_CANCELLED = 1e-5


class Query(NamedTuple):
    """`name` is how it was read, and `rows` are the words that it names."""

    kind: Literal["word", "arithmetic", "vector", "text"]
    name: str
    vector: np.ndarray
    rows: list[int]

    @property
    def unit(self) -> np.ndarray:
        vector = self.vector.astype(np.float64)
        return vector / np.sqrt(vector @ vector)


def resolve(model: "Model", query: Any, texts: bool = False, opposed: bool = False) -> Query:
    """With `texts`, several words that are neither a phrase of the model nor arithmetic are read as a text.

    `opposed` is as for `bags.text_vectors`.
    """
    if isinstance(query, Query):
        return query
    if not isinstance(query, str):
        return Query("vector", "the vector", _vector(model, query), [])
    terms = _terms(model, query)
    rows = [model.lexicon.find(word) for _, word in terms]
    unknown = (word for (_, word), row in zip(terms, rows, strict=True) if row is None)
    if texts and any(_is_several_words(word, model.lexicon.normalizer.language) for word in unknown):
        return text_query(model, query, opposed)
    found = [model.lexicon.row(word) if row is None else row for (_, word), row in zip(terms, rows, strict=True)]
    signs = [sign for sign, _ in terms]
    if signs == [1]:
        return Query("word", model.words[found[0]], model.vectors[found[0]], found)
    signed = (f"{'+' if sign > 0 else '-'} {model.words[row]}" for sign, row in zip(signs, found, strict=True))
    name = " ".join(signed).removeprefix("+ ")
    vector = signs @ model.unit_vectors(found, np.float64)
    if np.linalg.norm(vector) < _CANCELLED:
        raise InputError(f"{name} is zero, which has no direction. Add or remove a word.")
    return Query("arithmetic", name, vector, found)


def _is_several_words(query: str, language: str) -> bool:
    if language in UNSPACED_LANGUAGES:
        return sum(map(is_word, next(tokenize([query], language)))) > 1
    return len(query.split()) > 1


def text_query(model: "Model", text: str, opposed: bool = False) -> Query:
    from gpuvec.model.bags import text_vectors

    vector = text_vectors(model, [text], opposed)[0]
    if not vector.any():
        raise UnknownWordError(f"No word of {text!r:.60} has a vector in this model, unless it is a stop word.")
    return Query("text", text, vector, [])


def _terms(model: "Model", query: str) -> list[tuple[int, str]]:
    """(sign, word). A word of the model is never split, and a hyphen is a minus only in a-b+c with no space at all."""
    is_signed = re.search(rf"\s[{_SIGN}]\s", query) or (_SPACED.match(query) and query not in model.lexicon.rows)
    if query in model and not is_signed:
        return [(1, query)]
    terms = _split(model, [(1, query.strip())], _SPACED, whole=False)
    added = _split(model, terms, _PLUS)
    return _split(model, added, _MINUS) if len(added) > 1 and len(query.split()) == 1 else added


def _split(
    model: "Model", terms: list[tuple[int, str]], signs: re.Pattern[str], whole: bool = True
) -> list[tuple[int, str]]:
    """Each term split at the signs. With `whole`, one that is a word of the model stays as it is."""
    found = []
    for sign, term in terms:
        first, *rest = [term] if whole and term in model else signs.split(term)
        if first or not rest:
            found.append((sign, first))
        found += zip(map(SIGNS.__getitem__, rest[::2]), rest[1::2], strict=True)
    return found


def _vector(model: "Model", given: Any) -> np.ndarray:
    width = len(model.dimensions)
    if hasattr(given, "reindex") and given.ndim == 1 and set(given.index) == set(model.dimensions):
        given = given.reindex(model.dimensions)  # A pandas Series may have been sorted.
    try:
        vector = np.asarray(given)
    except ValueError:
        vector = np.zeros(0, object)
    if vector.dtype.kind not in "fiu" or vector.ndim == 0:
        raise InputError(
            f"A query cannot be of type {type(given).__name__}. Give one word, arithmetic such as "
            f"'king - man + woman', or a vector of {width:,} numbers. similar_batch() takes a list of words."
        )
    if vector.shape not in ((width,), (1, width)):
        raise InputError(f"The vector has the shape {vector.shape}. Give one of {width:,} numbers, one a dimension.")
    vector = vector.astype(np.float64).ravel()
    if not 0 < vector @ vector < np.inf:
        raise InputError("The vector is zero or not finite, so it has no direction. Give another.")
    return vector
