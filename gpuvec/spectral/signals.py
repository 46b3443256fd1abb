"""The concordance of every term with every component: C[i] = Σ_documents f_t[i] · Σ_{|k−i| ≤ m} f_c[k] / 2^|k−i|.

Each rank adds up the bins that it owns. The partial signals then meet in an all-to-all. Terms are numbered by
frequency, and assigned to the ranks in snake order (0, 1, 1, 0, …), which evens out the work.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.errors import ResourceError
from gpuvec.runtime.ranks import Ranks
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Reader, Shelf
from gpuvec.settings.spectral import SignalSettings
from gpuvec.spectral.bins import Bins, Layout
from gpuvec.spectral.partial_signals import partial_signals, sum_signals

# Items of records that are summed at a time, and the memory that each takes: itself, its cell and its sort keys.
_BATCH_ITEMS = 1 << 20
_ITEM_BYTES = 32


@dataclass(frozen=True)
class Pairing:
    """Which signals are wanted.

    `form_terms` gives each form's term, or DROPPED or UNTRACKED; `components` each term's component, or -1.
    `component_share` is the part of all terms that count for a component.
    """

    form_terms: np.ndarray
    components: np.ndarray
    component_share: float

    @property
    def dims(self) -> int:
        return int(self.components.max()) + 1


class Signals(NamedTuple):
    """The concordance of some terms with all components, each of length 2^levels.

    That of term t with component c is `cells[starts[t, c] : stops[t, c]]`: a bin, and its value in units of `unit`.
    """

    cells: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    levels: int
    unit: float

    def dense(self, term: int, component: int) -> np.ndarray:
        numbers, values = self.cells[self.starts[term, component] : self.stops[term, component]].T
        return np.bincount(numbers, values, 1 << self.levels) * self.unit


class _Piece(NamedTuple):
    """The partial signals that one block of bins adds to this rank's terms."""

    records: Reader
    bounds: Reader


def map_signals(
    work: Callable[[Signals], np.ndarray],
    corpus: Corpus,
    pairing: Pairing | None,
    settings: SignalSettings,
    runtime: Runtime,
    finish: Callable[[np.ndarray], None] | None = None,
) -> tuple[np.ndarray | None, Layout]:
    """`work` turns the signals of some terms into a row for each. All ranks call it.

    Rank 0 gives the `pairing`, and gets the rows of all terms, in order. Before that, every rank calls `finish` on its
    own rows, to change them in place.
    """
    pairing = runtime.ranks.broadcast(pairing)
    assert pairing is not None
    ranks, dims = runtime.ranks, pairing.dims
    # Terms are renumbered so that each rank's are next to each other.
    terms = np.arange(len(pairing.components), dtype=np.int32)
    per_rank = -(-len(terms) // ranks.size)
    sweeps, steps = np.divmod(terms, ranks.size)
    places = np.where(sweeps % 2, ranks.size - 1 - steps, steps) * per_rank + sweeps
    components = np.full(per_rank * ranks.size, -1, np.int32)
    components[places] = pairing.components
    form_places = np.where(pairing.form_terms < 0, pairing.form_terms, places[np.maximum(pairing.form_terms, 0)])

    # About how many components are within reach of a bin.
    nearby = min(dims, pairing.component_share * settings.bin_words * (2 * settings.reach + 1))
    with Shelf((runtime.memory - 4 * per_rank * dims) // 2) as shelf:
        layout = Layout(corpus, form_places, settings.bin_words, settings.reach, runtime, shelf, 8 * (2 + nearby))
        pieces, sizes = _exchange(layout, components, dims, settings.reach, runtime, shelf)
        advance = runtime.track("Spectra", 4 * sizes.sum())  # In bytes of partial signals.
        batches = _batches(sizes, dims, runtime)
        results = runtime.map(lambda batch: work(_summed(pieces, *batch, dims, layout.levels, settings.reach)), batches)
        for (first, stop), rows in zip(batches, results, strict=True):
            if first == 0:
                own = np.empty((per_rank, rows.shape[1]), rows.dtype)
            own[first:stop] = rows
            advance(4 * sizes[first:stop].sum())
        pieces.clear()
    if finish:
        finish(own)
    whole = _gathered(own, ranks)
    return None if whole is None else whole[: len(terms)], layout


def _gathered(own: np.ndarray, ranks: Ranks) -> np.ndarray | None:
    """On rank 0, all ranks' rows in the order of their terms."""
    gathered = ranks.gather(own)
    if gathered is None or ranks.size == 1:
        return own if ranks.is_root else None
    rows = np.empty((len(own), ranks.size, own.shape[1]), own.dtype)
    for rank, some in enumerate(gathered):
        rows[::2, rank], rows[1::2, -1 - rank] = some[::2], some[1::2]
    return rows.reshape(-1, own.shape[1])


def _exchange(
    layout: Layout, components: np.ndarray, dims: int, reach: int, runtime: Runtime, shelf: Shelf
) -> tuple[list[_Piece], np.ndarray]:
    """The partial signals of this rank's terms, from all ranks, and the number of items that each term has in them."""
    per_rank = len(components) // runtime.ranks.size
    advance = runtime.track("Concordance", layout.rounds)

    def by_rank(bins: Bins) -> list[tuple[np.ndarray, np.ndarray]]:
        records, bounds = partial_signals(bins.terms, bins.sizes, bins.numbers, components, dims, reach)
        parts = (bounds[first : first + per_rank + 1] for first in range(0, len(components), per_rank))
        return [(records[part[0] : part[-1]], part - part[0]) for part in parts]

    pieces, sizes = [], np.zeros(per_rank, np.int64)
    for owned in layout.owned_bins():
        outgoing = list(zip(*runtime.map(by_rank, owned), strict=True))
        for records, bounds in itertools.chain(*runtime.ranks.all_to_all(outgoing)):
            pieces.append(_Piece(shelf.put(records), shelf.put(bounds)))
            sizes += np.diff(bounds)
        advance(1)
    return pieces, sizes


def _batches(sizes: np.ndarray, dims: int, runtime: Runtime) -> list[tuple[int, int]]:
    """Ranges of terms of about equal work. A term's signals are never split."""
    remedy = "Make the commonest words stop words, or lower --dims or --reach."
    runtime.require(int(sizes.max()) * _ITEM_BYTES, "The concordance of the commonest term", remedy)
    if sizes.max() + _BATCH_ITEMS >= 1 << 32:
        raise ResourceError(
            f"The concordance of the commonest term has {sizes.max():,} items, of 2^32 allowed. {remedy}"
        )
    budget = int(np.clip(runtime.memory // (4 * runtime.threads * _ITEM_BYTES), 1 << 10, _BATCH_ITEMS))
    batch_of_term = (np.cumsum(sizes + dims) - sizes - dims) // budget
    return list(itertools.pairwise([*np.flatnonzero(np.diff(batch_of_term, prepend=-1)).tolist(), len(sizes)]))


def _summed(pieces: list[_Piece], first: int, stop: int, dims: int, levels: int, reach: int) -> Signals:
    bounds = np.stack([piece.bounds(first, stop + 1) for piece in pieces])
    ranges = zip(pieces, bounds[:, 0].tolist(), bounds[:, -1].tolist(), strict=True)
    records = np.concatenate([piece.records(start, end) for piece, start, end in ranges])
    bounds += (np.cumsum(bounds[:, -1] - bounds[:, 0]) - bounds[:, -1])[:, None]
    starts, stops = np.empty((2, stop - first, dims), np.int64)
    cells = np.empty((min(len(records), starts.size << levels), 2), np.int64)
    sum_signals(records, bounds, levels, starts, stops, cells)
    return Signals(cells, starts, stops, levels, 2.0**-reach)
