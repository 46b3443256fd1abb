"""basis.tsv: the words that will name a model's dimensions."""

import csv
import dataclasses
import io
import json
import math
import numbers
import re
from collections.abc import Sequence

from gpuvec.artifacts import privacy, storage, tables
from gpuvec.artifacts.checks import listed, word_list, wrong_type
from gpuvec.artifacts.frozen import FrozenList
from gpuvec.artifacts.output import PathLike, replacing
from gpuvec.artifacts.results import Result, Table
from gpuvec.errors import InputError
from gpuvec.settings.base import WordList

# The header's third cell, over an empty column, holds the kind, version and history. Every other line is a word's.
_HEADER = re.compile(r"word\tscore\tgpuvec basis (\d+) (.*)\n")


@dataclasses.dataclass(frozen=True)
class Basis(Result):
    """`scores` are the selector's, one a word; NaN for a list that a person typed."""

    words: list[str]
    scores: list[float]
    history: storage.History = ()

    def __post_init__(self) -> None:
        words, scores = word_list(self.words, "A basis's words"), listed(self.scores, "Its scores", "a list of numbers")
        if len(scores) != len(words) or not all(isinstance(score, numbers.Real) for score in scores):
            raise InputError(f"A basis of {len(words):,} words needs as many scores. Give numbers, or NaN for none.")
        if not isinstance(self.history, list | tuple) or not all(isinstance(one, storage.Step) for one in self.history):
            raise wrong_type("A basis's history", self.history, "another artefact's history")
        # Read-only, because a change to one list would give the words each other's scores.
        vars(self).update(words=FrozenList(words), scores=FrozenList(scores), history=tuple(self.history))

    @classmethod
    def of_words(cls, words: Sequence[str]) -> "Basis":
        """Without scores."""
        return cls(list(words), [math.nan] * len(words))

    def _table(self) -> Table:
        return Table({"word": self.words, "score": self.scores}, f"A basis of {len(self):,} words", "score")

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<gpuvec.Basis: {len(self):,} words ({', '.join(self.words[:5])}{', …' if len(self) > 5 else ''})>"

    def save(self, path: PathLike) -> None:
        history = json.dumps([dataclasses.asdict(step) for step in privacy.scrubbed(self.history)])
        with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
            file.write(f"word\tscore\tgpuvec basis {storage.FORMAT_VERSION} {history}\n")
            csv.writer(file, delimiter="\t", lineterminator="\n").writerows(
                (tables.spreadsheet_safe(word), "" if math.isnan(score) else float(score))
                for word, score in zip(self.words, self.scores, strict=True)
            )

    @classmethod
    def load(cls, path: PathLike | WordList) -> "Basis":
        """A saved basis, edited or not, or any list of words that a person typed."""
        if isinstance(path, WordList):
            return cls.of_words(path)
        if storage.is_hdf5(path):
            raise InputError(f"{path} is an HDF5 file, not a basis. `gpuvec select` makes a basis, or type a list.")
        text = tables.read_text(path)
        header = _HEADER.match(text)
        if not header:
            return cls.of_words(tables.read_words(path))
        if int(header[1]) > storage.FORMAT_VERSION:
            raise InputError(f"{path} has the newer format version {header[1]}. Upgrade gpuvec.")
        scores: dict[str, float] = {}
        try:
            history = storage.history_from(json.loads(header[2]))
            for cells in csv.reader(io.StringIO(text[header.end() :]), delimiter="\t", strict=True):
                # A line with no tab was typed in, and may be a comment.
                word = cells[0] if len(cells) > 1 else "".join(cells).partition("# ")[0].strip()
                if word.strip():
                    score = tables.number("".join(cells[1:2]).strip())
                    scores.setdefault(tables.from_spreadsheet(word), math.nan if score is None else score)
        except (ValueError, TypeError, csv.Error) as error:
            raise InputError(f"{path} is truncated or damaged ({error}). Copy it or make it again.") from error
        return cls(list(scores), list(scores.values()), history)
