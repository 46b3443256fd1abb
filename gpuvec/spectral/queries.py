"""What stands behind a spectral model's values: the concordance of two words, and the bins that hold a word."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.subcorpus import Excerpt, picked
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf
from gpuvec.settings.base import refuse_unknown
from gpuvec.settings.spectral import BinSettings, SignalSettings
from gpuvec.spectral.bins import Bins, Layout
from gpuvec.spectral.signals import Pairing, Signals, map_signals
from gpuvec.spectral.spectrum import spectrum
from gpuvec.spectral.terms import find_terms


@dataclass(frozen=True)
class Concordance:
    """`signal[i]` is C[i] of `word` with `component`; `spectrum` the approximation, then ever finer details."""

    word: str
    component: str
    wavelet: str
    signal: np.ndarray
    spectrum: list[np.ndarray]

    @property
    def magnitude(self) -> float:
        """The L1 norm of the spectrum: the word's value on the component in a model built with raw=True."""
        return float(sum(np.abs(level).sum() for level in self.spectrum))


def concordance(corpus: Corpus | PathLike, word: str, component: str, **options: Any) -> Concordance:
    """`component` may be any term. `options` are the fields of SignalSettings."""
    refuse_unknown(options, [SignalSettings], "concordance")
    settings, runtime = SignalSettings(**options), Runtime()
    corpus = picked(corpus if isinstance(corpus, Corpus) else Corpus(corpus), settings.where, runtime)
    terms = find_terms(corpus, settings, runtime)
    assert terms is not None
    numbers = np.array(list(dict.fromkeys([terms.number(word), terms.number(component)])))
    components = np.array([-1, 0][-len(numbers) :], np.int32)

    def dense(signals: Signals) -> np.ndarray:
        return np.stack([signals.dense(term, 0) for term in range(len(signals.starts))])

    pairing = Pairing(terms.form_terms(numbers), components, terms.share(numbers[-1:]))
    rows, _ = map_signals(dense, corpus, pairing, settings, runtime)
    assert rows is not None
    return Concordance(word, component, settings.wavelet, rows[0], spectrum(rows[0], settings.wavelet))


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
    corpus = picked(corpus if isinstance(corpus, Corpus) else Corpus(corpus), settings.where, runtime)
    terms = find_terms(corpus, settings, runtime)
    form_terms: np.ndarray = runtime.ranks.broadcast(
        terms.form_terms(np.array([terms.number(word)])) if terms else None
    )
    with Shelf(runtime.memory // 2) as shelf:
        layout = Layout(corpus, form_terms, settings.bin_words, 0, runtime, shelf)
        found = [_occupied_bins(bins) for some in layout.owned_bins() for bins in some]
    gathered = runtime.ranks.gather(np.concatenate(found))
    if gathered is None:
        return []
    documents, numbers, levels = np.concatenate(gathered).T
    order = np.lexsort((numbers, documents))
    distinct, firsts = np.unique(documents[order], return_index=True)
    counts = (1 << levels[order[firsts]]).tolist()
    original_numbers = corpus.numbers if isinstance(corpus, Excerpt) else range(corpus.document_count)
    return [
        Hit(int(original_numbers[document]), *corpus.document_name(document), bins.tolist(), count)
        for document, bins, count in zip(distinct.tolist(), np.split(numbers[order], firsts[1:]), counts, strict=True)
    ]


def _occupied_bins(bins: Bins) -> np.ndarray:
    """A row for each bin that holds a term: its document, its number, and log2 of the document's B."""
    slots = np.flatnonzero(bins.sizes)
    ranges = bins.ranges[np.searchsorted(np.cumsum(bins.ranges[:, 1]), slots, "right")]
    return np.stack([ranges[:, 0], bins.numbers[slots], ranges[:, 2]], axis=1)
