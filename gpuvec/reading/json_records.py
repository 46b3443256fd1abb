"""JSON Lines, and JSON files that hold records in any other way. A number keeps the digits that were written."""

import contextlib
import json
import re
from collections.abc import Iterator
from typing import IO, Any

import msgspec
import numpy as np

from gpuvec.errors import InputError
from gpuvec.reading import cells
from gpuvec.reading.blocks import BlockParser, FileBlock, stream_blocks
from gpuvec.reading.cells import Columns
from gpuvec.reading.files import Advance, Reading, open_text
from gpuvec.reading.records import RecordParser
from gpuvec.reading.text_batches import BATCH_BYTES, Task, TextBatch
from gpuvec.reading.utf8 import count_lines
from gpuvec.runtime.batching import grouped

_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda name: None if name == "NaN" else name)
_NO_OBJECT = 'a record must be an object, such as {"text": "..."}.'
_SPACE = re.compile(r"\s*")
# Below this size a block is not worth importing PyArrow for.
_ARROW_BYTES = 1 << 18
# Several times faster than Python's decoder. But it refuses NaN and lone surrogates, and does not say on which line.
_QUICK_LINES = msgspec.json.Decoder(dict, float_hook=str).decode_lines
_QUICK_ARRAY = msgspec.json.Decoder(list, float_hook=str).decode


def _not_json(reading: Reading, line: int, cause: str) -> InputError:
    return reading.error(line, f"this is not JSON ({cause}). Give one object a line, or one array of objects.")


def has_an_object_a_line(reading: Reading) -> bool:
    if not reading.sample.lstrip().startswith("{"):
        return False
    with open_text(reading) as stream:
        lines = filter(None, map(str.strip, stream))
        return next(lines).endswith("}") and next(lines, ",")[0] not in ",]}"


class JsonLines(BlockParser):
    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        first, _ = self._by_python(next(stream_blocks(self, lambda _: None)).checked(reading))
        self._records = RecordParser.of_file(first or {"text": [None]}, reading, "line")
        self._types = {name: type(next(filter(cells.is_filled, column), "")) for name, column in first.items()}

    def parse(self, block: FileBlock) -> list[TextBatch]:
        block = block.checked(self.reading)
        return self._records.parse(*(self._by_arrow(block) or self._by_python(block)))

    def _by_arrow(self, block: FileBlock) -> tuple[Columns, np.ndarray] | None:
        """Without the GIL. None unless all values are strings, integers and booleans: Arrow would make 3.10 a float."""
        if block.size < _ARROW_BYTES or block.data[0] != ord("{"):
            return None
        import pyarrow as pa
        import pyarrow.json

        text, types = block.data[: block.size], {int: pa.int64(), bool: pa.bool_()}
        one_block = pa.json.ReadOptions(use_threads=False, block_size=len(text) + 1)
        try:
            schema = pa.schema({name: types.get(kind, pa.large_string()) for name, kind in self._types.items()})
            parsing = pa.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
            table = pa.json.read_json(pa.py_buffer(text), one_block, parsing)
            table.validate(full=True)
        except ValueError:
            return None
        columns = dict(zip(schema.names, table.columns, strict=True))
        return (columns, block.line + np.arange(len(table))) if len(table) == count_lines(text[:-1]) + 1 else None

    def _by_python(self, block: FileBlock) -> tuple[Columns, np.ndarray]:
        """The records and their lines."""
        text, path = block.data[: block.size], self.reading.file.path
        with contextlib.suppress(ValueError, RecursionError):
            if len(records := _QUICK_LINES(text.data)) == count_lines(text[:-1]) + 1:
                return cells.of_records(records, path), block.line + np.arange(len(records))
        lines = enumerate(str(text.data, "utf-8").split("\n"), block.line)
        found = {number: self._record(line.strip(), number) for number, line in lines if line.strip()}
        return cells.of_records(list(found.values()), path), np.fromiter(found, np.int64)

    def _record(self, line: str, number: int) -> dict[str, Any]:
        try:
            record = _DECODER.decode(line.removeprefix("\ufeff") or "{}")
        except (ValueError, RecursionError) as error:
            raise _not_json(self.reading, number, getattr(error, "msg", "nested too deeply")) from error
        if not isinstance(record, dict):
            raise self.reading.error(number, _NO_OBJECT)
        return record


def read_json(reading: Reading, advance: Advance) -> Iterator[Task]:
    """An array of objects, objects one after another, or one object that holds the records."""
    with open_text(reading, advance) as stream:
        parser, start = None, 1
        for group in grouped(_Values(stream, reading).records(), lambda sized: sized[1], BATCH_BYTES):
            records = [record for some, _ in group for record in some]
            if set(map(type, records)) - {dict}:
                number = start + [type(record) is dict for record in records].index(False)
                raise InputError(f"{reading.file.path}, item {number:,}: {_NO_OBJECT}")
            if columns := cells.of_records(records, reading.file.path):
                parser = parser or RecordParser.of_file(columns, reading, "item")
                yield parser.task(columns, np.arange(start, start + len(records)), sum(size for _, size in group))
            start += len(records)


class _Values:
    """JSON text as it is read. `_text` starts at line `_line`, and what comes next at `_at` in it."""

    def __init__(self, stream: IO[str], reading: Reading) -> None:
        self._stream, self._reading = stream, reading
        self._text, self._line, self._at = "", 1, 0

    def records(self) -> Iterator[tuple[list[Any], int]]:
        """Some records at a time, and the length of their text."""
        if self._peek() == "[":
            yield from self._items()
            if self._peek():
                raise self._error("there is more after the array")
        elif self._peek():
            value, size = self._value()
            records = [value] if self._peek() or not isinstance(value, dict) else _records_in(value)
            yield from (([record], size // len(records)) for record in records)
            while self._peek():
                value, size = self._value()
                yield [value], size

    def _items(self) -> Iterator[tuple[list[Any], int]]:
        self._at += 1
        tried = None
        while self._peek() != "]":
            if tried is not self._text:
                tried = self._text
                yield self._many_items()
            value, size = self._value()
            yield [value], size
            if self._peek() not in (",", "]"):
                raise self._error("Expecting ',' or ']'")
            self._at += self._peek() == ","
        self._at += 1

    def _many_items(self) -> tuple[list[Any], int]:
        """Decode many items in one call. The last place that starts like the next item is probably where one starts."""
        start, opening = self._at, self._text[self._at : self._text.find(":", self._at)]
        stop = self._text.rfind(opening, start + 1)
        with contextlib.suppress(ValueError, RecursionError):
            if stop > 0 and (text := self._text[start:stop].rstrip()).endswith(","):
                items, self._at = _QUICK_ARRAY(f"[{text[:-1]}]"), stop
                return items, len(text)
        return [], 0

    def _value(self) -> tuple[Any, int]:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except RecursionError as error:
                raise self._error("nested too deeply") from error
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 20
                if not (may_go_on and self._read_more()):
                    raise _not_json(self._reading, self._line + error.lineno - 1, error.msg) from error
            else:
                size, self._at = end - self._at, end
                return value, size

    def _peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _read_more(self) -> bool:
        if more := self._stream.read(max(BATCH_BYTES, 2 * (len(self._text) - self._at))):
            self._line += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _error(self, cause: str) -> InputError:
        return _not_json(self._reading, self._line + self._text.count("\n", 0, self._at), cause)


def _records_in(whole: dict[str, Any]) -> list[Any]:
    """The records of a file that is one object: the members or the table that hold most of it, or else itself."""
    members = list(whole.values())
    if isinstance(whole.get("text"), str) or not members:
        return [whole]
    if all(isinstance(member, dict) for member in members):
        keys = dict.fromkeys(key for member in members for key in member)
        if all(map(str.isdecimal, keys)):  # As pandas writes a table: {"text": {"0": ..., "1": ...}}
            return [{name: column.get(key) for name, column in whole.items()} for key in keys]
        if len(members) > 1 and set.intersection(*map(set, members)):
            return [{"key": key} | member for key, member in whole.items()]
    lists = {name: member for name, member in whole.items() if isinstance(member, list) and member}
    if tables := {name: rows for name, rows in lists.items() if all(isinstance(row, dict) for row in rows)}:
        sizes = {name: len(str(member)) for name, member in whole.items()}
        largest = max(tables, key=sizes.__getitem__)
        alike = [name for name, rows in tables.items() if rows[0].keys() == tables[largest][0].keys()]
        if 2 * sum(sizes[name] for name in alike) > sum(sizes.values()):
            return [({"key": name} if len(alike) > 1 else {}) | row for name in alike for row in tables[name]]
    elif len(lists) == len(whole) and len(set(map(len, members))) == 1:  # A list for each column.
        return [dict(zip(whole, row, strict=True)) for row in zip(*members, strict=True)]
    inner = [member for member in members if isinstance(member, dict) and 2 * len(str(member)) > len(str(whole))]
    records = _records_in(inner[0]) if inner else []
    return records if len(records) > 1 else [whole]
