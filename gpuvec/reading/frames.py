"""Tables and lists from Python: DataFrames, Arrow's tables, and texts, token lists or records one by one."""

import dataclasses
import datetime
import functools
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from gpuvec.errors import InputError, ResourceError
from gpuvec.reading.records import NESTED, NULL, SAMPLE_RECORDS, Records, TextField, choose_text
from gpuvec.reading.runs import RUN_BYTES, Job, Run
from gpuvec.settings.ingest import IngestSettings
from gpuvec.tokens.interning import PADDING
from gpuvec.tokens.strings import Strings

_CONTROLS = str.maketrans("\n\t\0", "   ")
_CONTAINERS = (list, tuple, set, dict, bytes, np.ndarray)
# Each column's values: a list, or an Arrow array.
Columns = dict[str, Any]
# A column's bytes, and where each value begins and ends in them.
_Cells = tuple[np.ndarray, np.ndarray, np.ndarray]


class Table:
    """What the first rows of a table decide. A message calls it `source`, and a record a `unit`."""

    def __init__(self, first: Columns, settings: IngestSettings, source: object, unit: str, file: int = 0) -> None:
        self._source, self._unit, self._file = source, unit, file
        lists = {name: values if isinstance(values, list) else values.to_pylist() for name, values in first.items()}
        split = {name for name, values in lists.items() if _is_tokens(next(filter(_is_filled, values), None))}
        shown = [[_shown(value, name in split) for value in values] for name, values in lists.items()]
        sample = [dict(zip(lists, row, strict=True)) for row in zip(*shown, strict=True)]
        text = choose_text(sample, settings, source) if sample else TextField("", "paragraph")
        self.text = text._replace(layout="tokens") if text.name in split else text
        size = sum(len(value or "") + 30 for values in shown for value in values)
        #: About how many rows make a run.
        self.rows = max(1, RUN_BYTES * len(sample) // max(size, 1))

    def runs(self, columns: Columns, first: int) -> list[Run]:
        """Of these rows, the first of which is number `first`."""
        cells = {name: self._cells(name, values, first) for name, values in columns.items()}
        return [_records(cells, first).run(self.text, self._file, self._source, self._unit)]

    def _cells(self, name: str, values: Any, first: int) -> _Cells:
        if (name, "tokens") == self.text:
            lists = enumerate(values if isinstance(values, list) else values.to_pylist(), first)
            return _list_cells([_lines(item, self._unit, at) if _is_filled(item) else None for at, item in lists])
        return _list_cells(values) if isinstance(values, list) else _arrow_cells(values)


def read_frame(frame: Any, settings: IngestSettings) -> Iterator[Job]:
    """A DataFrame or Series of pandas, or any table that speaks Arrow. An index counts if it has a name."""
    if not hasattr(frame, "iloc"):
        frame = arrow("This kind of table").table(frame)
        names, rows = frame.column_names, functools.partial(_arrow_rows, frame)
    else:
        if frame.ndim == 1:
            settings, frame = dataclasses.replace(settings, text_field=None), frame.to_frame("text")
        named = [name for name in frame.index.names if name is not None and name not in frame.columns]
        frame = frame.reset_index(named) if named else frame
        names, rows = list(map(str, frame.columns)), functools.partial(_pandas_rows, frame)
    if len(set(names)) < len(names):
        raise InputError(f"The table has two columns named {Counter(names).most_common(1)[0][0]!r}. Rename one.")
    table = Table(rows(0, SAMPLE_RECORDS), settings, "The table", "row")
    facts = Counter([("format", "table"), ("text field", table.text.name)])
    for start in range(0, len(frame) if names else 0, table.rows):
        job = Job(RUN_BYTES, functools.partial(table.runs, rows(start, start + table.rows), start + 1))
        yield job if start else job.noting(facts)


def _arrow_rows(frame: Any, start: int, stop: int) -> Columns:
    return dict(zip(frame.column_names, frame.slice(start, stop - start).columns, strict=True))


def _pandas_rows(frame: Any, start: int, stop: int) -> Columns:
    def values(column: Any) -> Any:
        if getattr(column.dtype, "storage", None) == "pyarrow":
            return column.array.__arrow_array__()
        return column.astype(object).where(column.notna(), None).tolist()

    return {str(name): values(column) for name, column in frame.iloc[start:stop].items()}


def read_items(items: Iterator[Any], settings: IngestSettings) -> Iterator[Job]:
    """Texts, or lists of tokens that are each a sentence; either alone, paired with its fields, or among them."""
    first = list(itertools.islice(items, 1))
    is_record = bool(first) and isinstance(first[0], Mapping)
    content: Any = first[0][0] if first and _is_pair(first[0]) else next(iter(first), [])
    if is_record or isinstance(content, str) or not _is_filled(content):
        first += itertools.islice(items, SAMPLE_RECORDS - 1)
        records = [_as_record(item, number, is_record) for number, item in enumerate(first, 1)]
        given = settings if is_record else dataclasses.replace(settings, text_field="text")
        text = Table(_columns(records), given, "The list of records", "item").text
    else:
        text = TextField("text", "tokens")
    kind = "records" if is_record else "token lists" if text.layout == "tokens" else "texts"
    facts = Counter([("format", kind), *([("text field", text.name)] if is_record else [])])

    def runs(group: list[dict[str, Any]], number: int) -> list[Run]:
        cells = {name: _list_cells(values) for name, values in _columns(group).items()}
        return [_records(cells, number).run(text, 0, "The list", "item")]

    group, size, start = [], 0, 1
    for number, item in enumerate(itertools.chain(first, items), 1):
        record = _as_record(item, number, is_record)
        value = record.get(text.name)
        if text.layout == "tokens" and _is_filled(value):
            value = record[text.name] = _lines(value, "item", number)
        group.append(record)
        size += 30 * len(record) + (len(value) if isinstance(value, str) else 0)
        if size >= RUN_BYTES:
            yield Job(size, functools.partial(runs, group, start))
            group, size, start = [], 0, number + 1
    yield Job(size, functools.partial(runs, group, start)).noting(facts)


def _is_pair(item: object) -> bool:
    return isinstance(item, (tuple, list)) and len(item) == 2 and isinstance(item[1], Mapping)


def _as_record(item: Any, number: int, is_record: bool) -> dict[str, Any]:
    if (not isinstance(item, (list, str)) and isinstance(item, Mapping)) != is_record:
        raise InputError(f"Item {number:,} is a {type(item).__name__}, unlike the first. Give items of one kind.")
    if is_record:
        return {str(name): value for name, value in item.items()}
    if _is_pair(item):
        return {**{str(name): value for name, value in item[1].items()}, "text": item[0]}
    return {"text": item}


def _columns(records: list[dict[str, Any]]) -> Columns:
    names = dict.fromkeys(itertools.chain.from_iterable(records))
    return {name: [record.get(name) for record in records] for name in names}


def _is_filled(value: object) -> bool:
    return value is not None and not (isinstance(value, float) and np.isnan(value))


def _is_tokens(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray) and all(isinstance(token, str) for token in value)


def _shown(value: Any, is_split: bool) -> str | None:
    return " ".join(value) if is_split and _is_tokens(value) else _as_text(value)


def _lines(tokens: Any, unit: str, number: int) -> str:
    """A token a line."""
    if isinstance(tokens, (str, bytes)):
        raise InputError(
            f"{unit.title()} {number:,} is a string where a list of tokens is expected: {tokens[:40]!r}. "
            "Give every text as a string, or split every text into words."
        )
    try:
        tokens = list(tokens)
        text = "\n".join(tokens)
    except TypeError as error:
        raise InputError(f"{unit.title()} {number:,} is not a list of strings ({error}).") from error
    if not all(tokens) or "\t" in text or "\0" in text or text.count("\n") >= len(tokens):
        text = "\n".join(token.translate(_CONTROLS) for token in tokens if token)
    return text


def _as_text(value: object) -> str | None:
    """A value as a CSV file would best hold it. A missing one makes pandas turn whole numbers into floats."""
    if isinstance(value, str):
        return value
    if not _is_filled(value) or isinstance(value, _CONTAINERS):
        return None
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return value.isoformat(" ").removesuffix(" 00:00:00") if isinstance(value, datetime.datetime) else str(value)


def _list_cells(values: list[Any]) -> _Cells:
    texts = [value if type(value) is str else _as_text(value) for value in values]
    strings = Strings.of([text or "" for text in texts])
    if len(strings) != len(texts):
        strings = Strings.of([(text or "").replace("\0", " ") for text in texts])
    ends = strings.offsets[1:] - 1
    for place in np.flatnonzero(ends == strings.offsets[:-1]).tolist():
        if texts[place] is None:
            ends[place] = NESTED if isinstance(values[place], _CONTAINERS) else NULL
    return strings.data, strings.offsets[:-1], ends


def _arrow_cells(values: Any) -> _Cells:
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
    is_missing = np.asarray(values.is_null(nan_is_null=True))
    if pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType):
        return np.zeros(0, np.uint8), np.zeros(len(values), np.int64), np.where(is_missing, NULL, NESTED)
    texts = values.cast(pa.large_string())
    if pa.types.is_timestamp(kind):
        texts = pc.replace_substring_regex(pc.replace_substring_regex(texts, r"\.0+($|[Z+-])", r"\1"), " 00:00:00$", "")
    texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    texts.validate(full=True)
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    used = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
    return used, bounds[:-1] - bounds[0], np.where(is_missing, NULL, bounds[1:] - bounds[0])


def _records(columns: dict[str, _Cells], first: int) -> Records:
    count, width = next((len(cells[1]) for cells in columns.values()), 0), len(columns)
    begins, ends, shift = np.empty((count, width), np.int64), np.empty((count, width), np.int64), 0
    for place, (data, starts, stops) in enumerate(columns.values()):
        begins[:, place], ends[:, place] = starts + shift, np.where(stops < 0, stops, stops + shift)
        shift += len(data)
    buffer = np.concatenate([*(cells[0] for cells in columns.values()), np.zeros(PADDING, np.uint8)])
    keys, firsts = np.tile(np.arange(width, dtype=np.uint32), count), np.arange(count + 1) * width
    return Records(buffer, begins.ravel(), ends.ravel(), keys, list(columns), firsts, np.arange(first, first + count))


def arrow(purpose: object) -> Any:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise ResourceError(
            f"{purpose} is read by PyArrow, which is not installed. Install the `parquet` extra."
        ) from error
    return pyarrow
