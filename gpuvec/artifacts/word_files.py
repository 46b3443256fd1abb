"""The datasets of a WordTable in corpus.h5, and of a Lexicon in matrix.h5 and model.h5."""

import h5py
import numpy as np

from gpuvec.artifacts import storage
from gpuvec.tokens.strings import Strings
from gpuvec.words.lexicon import Lexicon
from gpuvec.words.normalizer import Normalizer
from gpuvec.words.word_table import WordTable, has_capital

_DECISIONS = "verdicts", "names", "origins", "grammar_words"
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
    _write_spelling(file, lexicon.normalizer, lexicon.tagged)
    file["words"], file["min_count"] = Strings.of(lexicon.words).data, lexicon.least
    file["word_stop"], file["word_phrase"] = lexicon.stop.astype(np.uint8), lexicon.phrase.astype(np.uint8)
    file["forms"], file["absent/words"] = lexicon.forms.data, lexicon.absent.data
    for name, dataset in _DATASETS.items():
        file[dataset] = getattr(lexicon, name)


def read_lexicon(stored: storage.Stored) -> Lexicon:
    normalizer, tagged = _read_spelling(stored)
    with stored.open() as file:
        words, forms, absent = (Strings(file[name][()]) for name in ("words", "forms", "absent/words"))
        if stored.version > 1:
            arrays = {name: file[dataset][()] for name, dataset in _DATASETS.items()}
            arrays |= {name: file[f"word_{name}"][()].astype(bool) for name in ("stop", "phrase")}
            arrays["least"] = int(file["min_count"][()])
        else:
            arrays = {name: file[dataset][()] for name, dataset in _DATASETS.items() if dataset in file}
            arrays |= dict.fromkeys(("stop", "phrase"), np.zeros(len(words), bool))
            rows, capitals = arrays["form_rows"].astype(int), has_capital(forms, np.arange(len(forms)))
            arrays["capitals"] = np.bincount(rows, arrays["form_counts"] * capitals, len(words)).astype(np.int64)
    return Lexicon(words.tolist(), normalizer=normalizer, tagged=tagged, forms=forms, absent=absent, **arrays)


def write_word_table(table: WordTable, file: h5py.Group) -> None:
    file["forms"], file["words"] = table.forms.data, table.words.data
    file["form_counts"], file["form_words"] = table.form_counts, table.form_words
    file["settled"] = np.uint8(table.is_settled)
    _write_spelling(file, table.normalizer, table.tagged)


def read_word_table(stored: storage.Stored) -> WordTable:
    counts, form_words = stored.array("form_counts"), stored.array("form_words")
    forms, words = stored.strings("forms"), stored.strings("words")
    is_settled = stored.version > 1 and bool(stored.array("settled"))
    return WordTable(forms, counts, form_words, words, *_read_spelling(stored), is_settled)


def _write_spelling(file: h5py.Group, normalizer: Normalizer, tagged: bool) -> None:
    spelling = {"normalize": normalizer.mode, "language": normalizer.language, "tagged": tagged}
    storage.write_json(file, "spelling", spelling | {name: getattr(normalizer, name) for name in _DECISIONS})


def _read_spelling(stored: storage.Stored) -> tuple[Normalizer, bool]:
    spelling = stored.json("spelling")
    decided = (spelling.get(name, {}) for name in _DECISIONS)
    return Normalizer(spelling["normalize"], spelling["language"], *decided), spelling["tagged"]
