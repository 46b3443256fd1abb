"""A Lexicon's datasets in matrix.h5 and model.h5."""

import h5py
import numpy as np

from gpuvec.artifacts import storage
from gpuvec.artifacts.lexicon import Lexicon
from gpuvec.artifacts.strings import Strings
from gpuvec.artifacts.word_table import (
    has_capital,
    read_spelling,
    write_spelling,
)

_DATASETS = {
    "counts": "word_counts",
    "capitals": "word_capitals",
    "form_rows": "form_rows",
    "form_counts": "form_counts",
    "absent_counts": "absent/counts",
    "absent_reasons": "absent/reasons",
    "digests": "rare/digests",
    "digest_rows": "rare/rows",
}


def write_lexicon(lexicon: Lexicon, file: h5py.Group) -> None:
    write_spelling(file, lexicon.normalizer, lexicon.tagged)
    file["words"], file["min_count"] = Strings.of(lexicon.words).data, lexicon.least
    file["word_stop"], file["word_phrase"] = lexicon.stop.astype(np.uint8), lexicon.phrase.astype(np.uint8)
    file["forms"], file["absent/words"] = lexicon.forms.data, lexicon.absent.data
    for name, dataset in _DATASETS.items():
        file[dataset] = getattr(lexicon, name)


def read_lexicon(stored: storage.Stored) -> Lexicon:
    normalizer, tagged = read_spelling(stored)
    with stored.open() as file:
        words, forms, absent = (Strings(file[name][()]) for name in ("words", "forms", "absent/words"))
        if stored.version > 1:
            arrays = {name: file[dataset][()] for name, dataset in _DATASETS.items()}
            arrays |= {name: file[f"word_{name}"][()].astype(bool) for name in ("stop", "phrase")}
            arrays["least"] = int(file["min_count"][()])
        else:
            arrays = {name: file[dataset][()] for name, dataset in _DATASETS.items() if dataset in file}
            arrays |= dict.fromkeys(("stop", "phrase"), np.zeros(len(words), bool))
            capital_counts = arrays["form_counts"] * has_capital(forms, np.arange(len(forms)))
            arrays["capitals"] = np.bincount(arrays["form_rows"].astype(int), capital_counts, len(words)).astype(
                np.int64
            )
    return Lexicon(words.tolist(), normalizer=normalizer, tagged=tagged, forms=forms, absent=absent, **arrays)
