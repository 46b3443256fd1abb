"""Sentences as a reader sees them, each with its source."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gpuvec.analysis.grouping import is_repeat
from gpuvec.analysis.targets import Target
from gpuvec.artifacts.corpus import Corpus, as_text
from gpuvec.tokens.layout import FORM_MASK, SENTENCE_START

# A sentence of up to _WHOLE tokens is shown whole, and a longer one for _CONTEXT tokens around each of the words.
_WHOLE, _CONTEXT = 70, 15
_CITED_FIELDS, _CITED_LETTERS = 6, 60
_TYPICAL = 3


@dataclass(frozen=True, kw_only=True)
class Quote:
    """`document` is a title or a line in `file`, and `fields` are that document's metadata."""

    text: str
    file: str
    document: str
    fields: dict[str, str]

    @property
    def citation(self) -> str:
        """The document's short fields, or else its place."""
        cited = [f"{name}: {value}" for name, value in self.fields.items() if 0 < len(value) <= _CITED_LETTERS]
        place = ": ".join(filter(None, (self.file, self.document)))
        return " ".join((", ".join(cited[:_CITED_FIELDS]) or place).split())

    def as_json(self) -> dict[str, object]:
        return vars(self) | {"citation": self.citation}


def quote(corpus: Corpus, spans: Sequence[tuple[int, int]]) -> Quote:
    """The sentence that holds one or two spans of tokens, which are in order."""
    left, right = spans[0][0], spans[-1][1]
    origin = max(0, left - _WHOLE)
    tokens = corpus.tokens(origin, right + _WHOLE + 1)
    bounds = origin + np.flatnonzero(tokens >= SENTENCE_START)
    start = int(bounds[bounds <= left].max(initial=origin - 1))
    stop = int(bounds[bounds >= right].min(initial=min(right + _WHOLE + 1, corpus.token_count)))

    def forms(first: int, last: int) -> list[str]:
        return corpus.table.forms.take(tokens[first - origin : last - origin] & FORM_MASK).tolist()

    context = _CONTEXT if stop - start > _WHOLE else _WHOLE
    first, last = max(start, left - context), min(stop, right + context)
    if spans[-1][0] - spans[0][1] > 2 * context:
        shown = [*forms(first, spans[0][1] + context), "…", *forms(spans[-1][0] - context, last)]
    else:
        shown = forms(first, last)
    text = ("… " if first > start else "") + as_text(shown) + (" …" if last < stop else "")
    document = int(np.searchsorted(corpus.document_bounds, left, "right")) - 1
    file, name = corpus.document_name(document)
    return Quote(text=text, file=file, document=name, fields=corpus.metadata(document))


def typical(corpus: Corpus, target: Target, starts: np.ndarray, scores: np.ndarray, units: np.ndarray) -> list[Quote]:
    """The sentences of the few uses with the highest scores, from different units as far as there are any."""
    order, length = np.argsort(-scores, kind="stable"), len(target.name.split())
    best = starts[order[np.argsort(is_repeat(units[order]), kind="stable")[:_TYPICAL]]].tolist()
    return list({one.text: one for one in (quote(corpus, [(start, start + length)]) for start in best)}.values())
