"""The documents' fields. Each is a column of strings, one for each document, that holds the text as it was written."""

import json
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from gpuvec.tokens.strings import Strings

# Stands for no value. Values are stripped of white space, so none can be mistaken for it.
NO_VALUE = "\n"
# Each field's name, and its column as the data of `Strings`.
Fields = dict[str, np.ndarray]


def no_values(count: int) -> np.ndarray:
    return np.tile(Strings.of([NO_VALUE]).data, count)


def concatenated(parts: Sequence[Fields], counts: Sequence[int]) -> Fields:
    """The fields of several groups of documents, which have these `counts`, end to end."""
    names = dict.fromkeys(name for part in parts for name in part)
    sized = list(zip(parts, counts, strict=True))
    return {name: np.concatenate([part.get(name, no_values(count)) for part, count in sized]) for name in names}


def encoded(columns: Iterable[np.ndarray], count: int) -> tuple[np.ndarray, list[str]]:
    """Each document's code (-1 for no value), and the values. The first column that has a value for it decides."""
    from gpuvec.tokens.interning import Interner

    codes, distinct = np.full(count, -1, np.int32), dict[str, int]()
    for column in columns:
        interner = Interner()
        numbers = interner.add_terminated(column)
        values = (unicodedata.normalize("NFC", value) for value in Strings(interner.strings()))
        merged = [-1 if value == NO_VALUE else distinct.setdefault(value, len(distinct)) for value in values]
        codes = np.where(codes < 0, np.array(merged, np.int32)[numbers], codes)
    return codes, list(distinct)


def from_json(records: Strings) -> Fields:
    """Format versions 1 and 2 have a JSON object, or nothing, for each document."""
    objects = json.loads(f"[{','.join(record or '{}' for record in records)}]")
    names = dict.fromkeys(name for record in objects for name in record)
    return {name: Strings.of(one.get(name, NO_VALUE).replace("\0", " ") for one in objects).data for name in names}
