"""A column of a table as text. It comes as an Arrow array, or as a list of Python's values.

PyArrow imports pandas as soon as it is handed a Python value or asked for a NumPy array. So lists stay lists, and
arrays are read through their buffers.
"""

import contextlib
import datetime
import importlib.util
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gpuvec.artifacts.metadata import NO_VALUE
from gpuvec.errors import InputError
from gpuvec.tokens.interning import packed, padded
from gpuvec.tokens.strings import Strings

# A longer value is no label that anyone would filter by.
_LONGEST_LABEL = 200
_MOST_FIELDS, _DEEPEST = 2000, 8
_SEQUENCES = (list, tuple, np.ndarray)
_CONTAINERS = (*_SEQUENCES, set, dict, bytes)

Columns = dict[str, Any]


def of_records(records: Sequence[Mapping[str, Any]], source: object) -> Columns:
    """The records as columns. `source` names them in an error."""
    names = dict.fromkeys(itertools.chain.from_iterable(records))
    if len(names) > _MOST_FIELDS:
        raise InputError(f"{source} has over {_MOST_FIELDS:,} different keys. Give each record the same few keys.")
    return {name: [record.get(name) for record in records] for name in names}


def of_arrow(table: Any) -> Columns:
    """The columns of an Arrow table, without the unnamed index that pandas stores."""
    numbered = enumerate(table.schema.names)
    return {name: _decoded(table, number) for number, name in numbered if not name.startswith("__index_level_")}


def _decoded(table: Any, number: int) -> Any:
    """A column, less two disguises: Hive and Impala write strings as bytes, and pandas a month as its ordinal."""
    array, metadata = table.column(number), table.schema.field(number).metadata or {}
    extension = getattr(array.type, "extension_name", None) or metadata.get(b"ARROW:extension:name", b"").decode()
    if extension == "pandas.period":
        if not importlib.util.find_spec("pandas"):
            raise InputError(f"The column {table.schema.names[number]!r} holds periods of pandas. Install pandas.")
        return of_pandas(table.select([number]).to_pandas().reset_index()[table.schema.names[number]])
    with contextlib.suppress(ValueError):  # They are not UTF-8.
        return array.cast("large_string") if str(array.type) in ("binary", "large_binary") else array
    return array


def of_pandas(series: Any) -> Any:
    if getattr(series.dtype, "storage", None) == "pyarrow":
        return series.array.__arrow_array__()
    return series.astype(object).where(series.notna(), None).tolist()


def as_list(column: Any) -> list[Any]:
    return column if isinstance(column, list) else column.to_pylist()


def with_members(columns: Columns, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, Any]]:
    """The columns, and after each wanted one the members of its objects, under names such as doc.text."""
    for name, column in columns.items():
        yield name, column
        if is_wanted(name) and name.count(".") < _DEEPEST:
            values = as_list(column)
            items = (item for value in values for item in (value if isinstance(value, list) else [value]))
            keys = dict.fromkeys(key for item in items if isinstance(item, dict) for key in item)
            members = {f"{name}.{key}": [_member(value, key) for value in values] for key in keys}
            yield from with_members(members, is_wanted)


def _member(value: Any, key: str) -> Any:
    """The member of an object. For a list of objects, the members of all of them in one list."""
    if not isinstance(value, list):
        return value.get(key) if isinstance(value, dict) else None
    found = (item[key] for item in value if isinstance(item, dict) and item.get(key) is not None)
    return [part for member in found for part in (member if isinstance(member, list) else [member])]


def is_filled(value: object) -> bool:
    return value is not None and not (isinstance(value, float | np.floating) and np.isnan(value))


def is_container(value: object) -> bool:
    return isinstance(value, _CONTAINERS)


def is_string_list(value: Any) -> bool:
    return isinstance(value, _SEQUENCES) and all(isinstance(item, str) for item in value)


def is_nested(array: Any) -> bool:
    """Whether an Arrow array holds anything but text, numbers and times."""
    import pyarrow as pa

    kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    return pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType)


def as_text(value: object) -> str | None:
    """A value as a CSV file would hold it. 1999.0 is 1999, since pandas makes floats of a column that has a gap."""
    if isinstance(value, str):
        return value
    if not is_filled(value) or is_container(value):
        return None
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return value.isoformat(" ").removesuffix(" 00:00:00") if isinstance(value, datetime.datetime) else str(value)


def as_spans(column: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A padded buffer of the column's text, and where each value begins and ends there. A missing one is empty."""
    if isinstance(column, list):
        return packed(_list_texts(column, ""))
    data, lengths, _ = _arrow_text(column)
    ends = np.cumsum(lengths)
    return padded(data), ends - lengths, ends


def as_labels(column: Any) -> Strings:
    """The values without white space at their ends. Those that are missing, nested or long are NO_VALUE."""
    if isinstance(column, list):
        labels = Strings.of(texts := _list_texts(column, NO_VALUE))
        if len(labels) > len(texts):  # Some hold a NUL.
            labels = Strings.of(text.replace("\0", " ") for text in texts)
    elif is_nested(column):
        return Strings.of([NO_VALUE] * len(column))
    else:
        data, lengths, is_missing = _arrow_text(column)
        # A NUL goes after each value, and NO_VALUE before the NUL of a missing one.
        places = np.repeat(np.cumsum(lengths), 1 + is_missing)
        marks = np.zeros(len(places), np.uint8)
        marks[np.cumsum(1 + is_missing)[is_missing] - 2] = ord(NO_VALUE)
        labels = Strings(np.insert(np.where(data, data, ord(" ")), places, marks))
    if _need_no_trimming(labels):
        return labels
    stripped = (label if label == NO_VALUE else label.strip() for label in labels.tolist())
    return Strings.of([label if len(label) <= _LONGEST_LABEL else NO_VALUE for label in stripped])


def _need_no_trimming(labels: Strings) -> bool:
    """Whether all are short, and start and end with a visible ASCII character. Most columns are."""
    begins, ends = labels.offsets[:-1], labels.offsets[1:] - 1
    edges = labels.data[np.stack([begins, ends - 1])]
    is_visible = ((edges > ord(" ")) & (edges < 0x80)).all(axis=0)
    is_blank = (ends == begins) | ((ends == begins + 1) & (edges[0] == ord(NO_VALUE)))
    return bool((is_blank | (is_visible & (ends - begins <= _LONGEST_LABEL))).all())


def _list_texts(values: list[Any], missing: str) -> list[str]:
    kinds = set(map(type, values))
    if kinds in ({str}, {int}):
        return values if str in kinds else list(map(str, values))
    return [missing if text is None else text for text in map(as_text, values)]


def _arrow_text(array: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values as UTF-8 end to end, the length of each, and which are missing."""
    import pyarrow as pa
    import pyarrow.compute as pc

    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    array = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
    missing, texts = array.is_null(nan_is_null=True), array.cast(pa.large_string())
    is_missing = np.from_dlpack(missing.cast(pa.uint8())).astype(bool)
    if is_missing.any():
        texts = texts.filter(pc.invert(missing))
    if pa.types.is_timestamp(array.type):
        texts = pc.replace_substring_regex(pc.replace_substring_regex(texts, r"\.0+($|[Z+-])", r"\1"), " 00:00:00$", "")
    texts.validate(full=True)
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    lengths = np.zeros(len(array), np.int64)
    lengths[~is_missing] = np.diff(bounds)
    return np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], lengths, is_missing
