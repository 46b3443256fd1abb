"""Where a term occurs: its documents and bins, read from the compressed corpus file."""

from typing import Any, NamedTuple

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.subcorpus import Excerpt, picked
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf
from gpuvec.settings.base import refuse_unknown
from gpuvec.settings.spectral import BinSettings
from gpuvec.spectral.bins import Bins, Layout
from gpuvec.spectral.terms import find_terms


class Hit(NamedTuple):
    """The term's signal in one document: 1 in `bins`, of `bin_count`. `title` is "" if the document is a whole file."""

    document: int
    file: str
    title: str
    bins: list[int]
    bin_count: int


def search(corpus: Corpus | PathLike, word: str, runtime: Runtime | None = None, **options: Any) -> list[Hit]:
    """The documents that hold the stem of `word`, in order. `options` are the fields of BinSettings.

    With several ranks, all call it, each searches the bins that it owns, and only rank 0 gets the hits.
    """
    refuse_unknown(options, [BinSettings], "search")
    settings, runtime = BinSettings(**options), runtime or Runtime()
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
    corpus = picked(corpus, settings.where, runtime)
    terms = find_terms(corpus, settings, runtime)
    form_terms: np.ndarray = runtime.ranks.broadcast(
        terms.form_terms(np.array([terms.number(word)])) if terms else None
    )
    with Shelf(runtime.memory // 2) as shelf:
        layout = Layout(corpus, form_terms, settings.bin_words, 0, runtime, shelf)
        found = [_holding(bins) for some in layout.owned_bins() for bins in some]
    gathered = runtime.ranks.gather(np.concatenate(found))
    if gathered is None:
        return []
    documents, numbers, levels = np.concatenate(gathered).T
    order = np.lexsort((numbers, documents))
    holders, firsts = np.unique(documents[order], return_index=True)
    counts = (1 << levels[order[firsts]]).tolist()
    in_whole = corpus.numbers if isinstance(corpus, Excerpt) else range(corpus.document_count)
    return [
        Hit(int(in_whole[document]), *corpus.document_name(document), bins.tolist(), count)
        for document, bins, count in zip(holders.tolist(), np.split(numbers[order], firsts[1:]), counts, strict=True)
    ]


def _holding(bins: Bins) -> np.ndarray:
    """A row for each bin that holds a term: its document, its number, and log2 of the document's B."""
    slots = np.flatnonzero(bins.sizes)
    ranges = bins.ranges[np.searchsorted(np.cumsum(bins.ranges[:, 1]), slots, "right")]
    return np.stack([ranges[:, 0], bins.numbers[slots], ranges[:, 2]], axis=1)
