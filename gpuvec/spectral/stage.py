"""The spectral stage: from a corpus to a model."""

import numpy as np

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.storage import Step
from gpuvec.artifacts.subcorpus import picked
from gpuvec.errors import InputError
from gpuvec.model.model import Model
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.spectral import SpectralSettings
from gpuvec.spectral.components import Components, listed_components, ontology_components
from gpuvec.spectral.ppmi import take_ppmi
from gpuvec.spectral.signals import Pairing, Signals, map_signals
from gpuvec.spectral.spectrum import magnitudes
from gpuvec.spectral.terms import Terms, find_terms


def embed(corpus: Corpus, settings: SpectralSettings, runtime: Runtime, basis: Basis | None = None) -> Model | None:
    """All ranks call it, and rank 0 gets the model. It is the same for any number of ranks and threads."""
    if runtime.settings.device.startswith("cuda"):
        raise InputError("Spectral vectors are computed on CPUs, in threads or MPI ranks. Leave out --device.")

    def score(signals: Signals) -> np.ndarray:
        return magnitudes(signals, settings.wavelet, settings.magnitude)

    def to_ppmi(values: np.ndarray) -> None:
        if not settings.raw:
            take_ppmi(values, *settings.ppmi(values.shape[1]), runtime)

    corpus = picked(corpus, settings.where, runtime)
    if basis is None and settings.basis and runtime.ranks.is_root:
        basis = Basis.load(settings.basis)
    listed = basis.words if basis else []
    terms = find_terms(corpus, settings, runtime, listed)
    if terms is None:  # This is not rank 0, which alone has the words.
        map_signals(score, corpus, None, settings, runtime, to_ppmi)
        return None
    terms = terms.without_identifiers(corpus, settings.min_count, listed, runtime.alone())
    components = listed_components(terms, listed, settings) if listed else ontology_components(terms, settings)
    numbers, pairing = pair_up(terms, components, settings)
    size = f"{len(numbers):,} words with {pairing.dims:,} dimensions"
    runtime.require(12 * len(numbers) * pairing.dims, f"A model of {size}", "Lower --vocabulary or --dims.")
    values, layout = map_signals(score, corpus, pairing, settings, runtime, to_ppmi)
    assert values is not None

    lexicon = terms.lexicon(numbers, settings.min_count)
    names = components.names or [lexicon.words[row] for row in np.argsort(pairing.components)[-pairing.dims :]]
    notes = [
        *terms.notes,
        *components.notes,
        f"{layout.length:,} terms in {layout.bin_count:,} bins; signals have {1 << layout.levels:,} bins.",
        f"{len(numbers):,} stems cover {terms.share(numbers):.1%} of the terms.",
    ]
    if empty := np.count_nonzero(~values.any(axis=1)):
        notes.append(f"Associated with no component, and so without a vector: {empty:,} of them.")
    return Model.of_rows(lexicon, names, values, (*corpus.history, Step("spectral", settings.as_dict(), notes)))


def pair_up(terms: Terms, components: Components, settings: SpectralSettings) -> tuple[np.ndarray, Pairing]:
    """The words that get a vector, most frequent first, and their pairing with the components."""
    candidates = np.flatnonzero(~terms.stop & (terms.counts >= settings.min_count))
    frequent = terms.table.most_frequent(terms.counts, candidates, settings.vocabulary)
    added = np.setdiff1d(np.concatenate([terms.kept, components.words]), frequent)
    numbers = np.concatenate([frequent, terms.table.most_frequent(terms.counts, added, len(added))])
    dimension_of = np.full(len(terms.counts), -1, np.int32)
    dimension_of[components.words] = components.dimensions
    return numbers, Pairing(terms.form_terms(numbers), dimension_of[numbers], terms.share(components.words))
