"""Tables and lists from Python: DataFrames, Arrow's tables, and texts, token lists or records one by one."""

import dataclasses
import functools
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from gpuvec.errors import InputError
from gpuvec.reading import cells
from gpuvec.reading.cells import Columns
from gpuvec.reading.records import RecordParser, rows_in_a_batch
from gpuvec.reading.text_batches import BATCH_BYTES, Facts, Task
from gpuvec.reading.text_field import SAMPLE_RECORDS, TextField
from gpuvec.runtime.batching import grouped
from gpuvec.settings.ingest import IngestSettings


def read_frame(frame: Any, settings: IngestSettings) -> Iterator[Task]:
    """A DataFrame or Series of pandas, or any table that speaks Arrow. An index counts if it has a name."""
    if not hasattr(frame, "iloc"):
        import pyarrow

        frame = pyarrow.table(frame)
        names, rows = frame.column_names, functools.partial(_arrow_rows, frame)
    else:
        if frame.ndim == 1:
            settings, frame = dataclasses.replace(settings, text_field=None), frame.to_frame("text")
        named = [name for name in frame.index.names if name is not None and name not in frame.columns]
        frame = frame.reset_index(named) if named else frame
        names, rows = list(map(str, frame.columns)), functools.partial(_pandas_rows, frame)
    if len(set(names)) < len(names):
        raise InputError(f"The table has two columns named {Counter(names).most_common(1)[0][0]!r}. Rename one.")
    if not names or not len(frame):
        return
    first = rows(0, SAMPLE_RECORDS)
    parser, step = RecordParser(first, settings, "The table", "row"), rows_in_a_batch(first)
    facts = Counter([("format", "table"), ("text field", parser.text.name)])
    for start in range(0, len(frame), step):
        stop = min(start + step, len(frame))
        task = parser.task(rows(start, stop), np.arange(start, stop) + 1)
        yield task if start else task.reporting(facts)


def _arrow_rows(frame: Any, start: int, stop: int) -> Columns:
    return cells.of_arrow(frame[start:stop])


def _pandas_rows(frame: Any, start: int, stop: int) -> Columns:
    return {str(name): cells.of_pandas(column) for name, column in frame.iloc[start:stop].items()}


def read_items(items: Iterator[Any], settings: IngestSettings) -> Iterator[Task]:
    """Each item is a text or a list of tokens; a pair of one of those and a dict of fields; or a record as a dict."""
    head = list(itertools.islice(items, 1))
    is_record = bool(head) and isinstance(head[0], Mapping)
    records = (_as_record(item, number, is_record) for number, item in enumerate(itertools.chain(head, items), 1))
    parser, start = None, 1
    for group in grouped(records, _size, BATCH_BYTES):
        columns, facts = cells.of_records(group, "The list"), Facts()
        if parser is None:
            given = settings if is_record else dataclasses.replace(settings, text_field="text")
            parser = RecordParser(columns or {"text": [None]}, given, "The list", "item")
            content = next(filter(cells.is_filled, columns.get("text", [])), "")
            if not is_record and not isinstance(content, str):
                parser.text = TextField("text", "tokens", "tokens")
            kind = "token lists" if parser.text.holds == "tokens" else "texts"
            facts.update([("format", "records"), ("text field", parser.text.name)] if is_record else [("format", kind)])
        yield parser.task(columns, np.arange(start, start + len(group))).reporting(facts)
        start += len(group)


def _as_record(item: Any, number: int, is_record: bool) -> dict[str, Any]:
    """Lists are copied, since an iterator may fill the same one again."""
    if (not isinstance(item, list | str) and isinstance(item, Mapping)) != is_record:  # Testing for Mapping is slow.
        raise InputError(f"Item {number:,} is a {type(item).__name__}, unlike the first. Give items of one kind.")
    if is_record:
        return {str(name): _copied(value) for name, value in item.items()}
    if isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[1], Mapping):
        return {**{str(name): value for name, value in item[1].items()}, "text": _copied(item[0])}
    return {"text": _copied(item)}


def _copied(value: Any) -> Any:
    return value if isinstance(value, str) or not isinstance(value, list | Iterator) else list(value)


def _size(record: dict[str, Any]) -> int:
    """In bytes, roughly."""
    size = 30
    for value in record.values():
        size += len(value) if isinstance(value, str) else 6 * len(value) if cells.is_container(value) else 30
    return size
