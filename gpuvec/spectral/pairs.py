"""The concordance signal and the spectrum of two words: what stands behind one value of a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.subcorpus import picked
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.base import refuse_unknown
from gpuvec.settings.spectral import SignalSettings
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
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
    corpus = picked(corpus, settings.where, runtime)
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
