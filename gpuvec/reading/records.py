"""Records, whatever they were read from: each is a document, with its text in one field and the others as metadata."""

import functools
import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gpuvec.errors import InputError
from gpuvec.reading.plain import guess_lines
from gpuvec.reading.runs import Run, write_numbered
from gpuvec.reading.searching import BACKSLASH, QUOTE, SPACE, move, stripped
from gpuvec.runtime.intrinsics import helper, kernel
from gpuvec.settings.ingest import IngestSettings
from gpuvec.tokens.strings import Strings

# A longer value is no label that anyone would filter by.
METADATA_LIMIT = 200
TEXT_NAMES = ("text", "body", "content", "contents", "document", "sentence", "message", "speech", "review", "comment")
SAMPLE_RECORDS = 200
# In place of a cell's end: it has no value, or holds a list or an object.
NULL, NESTED = -1, -2
_PROSE_WORDS = 4
_HEXADECIMAL = np.frombuffer(b"0123456789abcdef", np.uint8)

Record = Mapping[str, str | None]


class TextField(NamedTuple):
    """Where a table's text is, and what a line end means in it."""

    name: str
    layout: str


class Records(NamedTuple):
    """Record k has the cells firsts[k]:firsts[k + 1], and is line, row or item numbers[k] of its source.

    Cell i is buffer[begins[i]:ends[i]], in the field fields[keys[i]]. The cells of one field are in the buffer's order.
    """

    buffer: np.ndarray
    begins: np.ndarray
    ends: np.ndarray
    keys: np.ndarray
    fields: list[str]
    firsts: np.ndarray
    numbers: np.ndarray

    def sample(self) -> list[Record]:
        """The first records, with the beginnings of their values."""
        cells = [array[: self.firsts[min(SAMPLE_RECORDS, len(self.numbers))]].tolist() for array in self[1:4]]
        pairs = [
            (self.fields[key], str(self.buffer[begin : min(end, begin + 8000)].data, "utf-8", "ignore"))
            if end >= 0
            else (self.fields[key], None)
            for begin, end, key in zip(*cells, strict=True)
        ]
        bounds = self.firsts[: SAMPLE_RECORDS + 1].tolist()
        return [dict(pairs[bounds[record] : bounds[record + 1]]) for record in range(len(bounds) - 1)]

    def run(self, text: TextField, file: int, source: object, unit: str) -> Run:
        """A message calls the table `source`, and a record a `unit`."""
        keys = _as_keys(tuple(self.fields))
        key, title = (self.fields.index(name) if name in self.fields else -1 for name in (text.name, "title"))
        prefix = Strings.of([unit + " "]).data[:-1]
        cells = self.buffer, self.begins, self.ends, self.keys, self.firsts, self.numbers
        nested, begins, ends, names, metadata = _documents(*cells, keys.data, keys.offsets, key, title, prefix)
        if nested >= 0:
            raise InputError(
                f"{source}, {unit} {nested:,}: the field {text.name!r} holds a list or an object. Give text there."
            )
        run = Run.of(text.layout, file, self.buffer, begins, ends, names, metadata)
        if without := len(self.numbers) - len(run.begins):
            run.facts["records with no text", ""] = without
        return run


@functools.lru_cache(16)
def _as_keys(fields: tuple[str, ...]) -> Strings:
    """What comes before each field's value in the metadata."""
    return Strings.of(json.dumps(name, ensure_ascii=False) + ': "' for name in fields)


def choose_text(records: Sequence[Record], settings: IngestSettings, source: object) -> TextField:
    """From a table's first records."""
    name, layout = _text_name(records, settings.text_field, source), str(settings.lines)
    if layout in ("auto", "document"):
        texts = "\n\n".join(text[:2000] for record in records if (text := record.get(name)))
        layout = "wrapped" if layout == "auto" and guess_lines(texts) == "wrapped" else "paragraph"
    return TextField(name, layout)


def _text_name(records: Sequence[Record], wanted: str | None, source: object) -> str:
    names = list(dict.fromkeys(name for record in records for name in record))
    if wanted:
        found = [wanted] if wanted in names else [name for name in names if name.lower() == wanted.strip().lower()]
        problem = f"has no field {wanted!r}"
    else:
        words = {name: sum(len((record.get(name) or "").split()) for record in records) for name in names}
        prose = [name for name in names if words[name] >= _PROSE_WORDS * len(records)]
        # A field called "comment" is not the text if another holds far more.
        named = [name for name in names if name.lower() in TEXT_NAMES and 2 * words[name] >= max(words.values())]
        found = names if len(names) == 1 else [name for name in names if name.lower() == "text"] or named or prose
        problem = "does not make clear which field holds the text"
    if len(found) != 1:
        raise InputError(f"{source} {problem}. Give --text-field, one of: {', '.join(names[:30])}.")
    return found[0]


@helper
def _is_label(buffer: np.ndarray, begin: int, end: int) -> bool:
    characters = end - begin
    if METADATA_LIMIT < characters <= 4 * METADATA_LIMIT:
        for at in range(begin, end):
            if buffer[at] & 0xC0 == 0x80:
                characters -= 1
    return characters <= METADATA_LIMIT


@helper
def _write_escaped(buffer: np.ndarray, begin: int, end: int, out: np.ndarray, at: int) -> int:
    for place in range(begin, end):
        byte = buffer[np.uint64(place)]
        if byte < SPACE:
            out[at], out[at + 1], out[at + 2], out[at + 3] = BACKSLASH, 0x75, 0x30, 0x30
            out[at + 4], at, byte = _HEXADECIMAL[byte >> 4], at + 5, _HEXADECIMAL[byte & 15]
        elif byte in (QUOTE, BACKSLASH):
            out[at], at = BACKSLASH, at + 1
        out[np.uint64(at)], at = byte, at + 1
    return at


@kernel
def _documents(
    buffer: np.ndarray,
    begins: np.ndarray,
    ends: np.ndarray,
    keys: np.ndarray,
    firsts: np.ndarray,
    numbers: np.ndarray,
    key_data: np.ndarray,
    key_offsets: np.ndarray,
    text: int,
    title: int,
    prefix: np.ndarray,
) -> tuple[int, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The number of the first record with a nested text, or -1. For those with a text: its bounds, names, metadata."""
    room, name_room = 2 * len(numbers), len(numbers) * (len(prefix) + 20)
    for cell in range(len(keys)):
        key, size = np.int64(keys[cell]), min(max(ends[cell] - begins[cell], 0), 4 * METADATA_LIMIT)
        if key != text:
            room += key_offsets[key + 1] - key_offsets[key] + 6 * size + 3
        if key == title:
            name_room += size
    metadata, names = np.empty(room, np.uint8), np.empty(name_room, np.uint8)
    text_begins, text_ends = np.empty(len(numbers), np.int64), np.empty(len(numbers), np.int64)
    last = np.full(len(key_offsets), -1)  # Of a repeated key, the last counts. last[-1] stays for a missing field.
    nested, count, written, named = -1, 0, 0, 0
    for record in range(len(numbers)):
        for cell in range(firsts[record], firsts[record + 1]):
            last[keys[cell]] = cell
        chosen = last[text]
        if chosen >= firsts[record] and ends[chosen] == NESTED:
            nested = numbers[record]
            break
        if chosen < firsts[record] or ends[chosen] <= begins[chosen]:
            continue
        text_begins[count], text_ends[count], count = begins[chosen], ends[chosen], count + 1
        opening, name = written, named
        for cell in range(firsts[record], firsts[record + 1]):
            key = np.int64(keys[cell])
            if key == text or last[key] != cell or ends[cell] < 0:
                continue
            begin, end = stripped(buffer, begins[cell], ends[cell])
            if not _is_label(buffer, begin, end):
                continue
            metadata[written] = 0x7B if written == opening else 0x2C
            written = move(key_data, key_offsets[key], key_offsets[key + 1] - 1, metadata, written + 1)
            written = _write_escaped(buffer, begin, end, metadata, written)
            metadata[written], written = QUOTE, written + 1
            if key == title:
                for at in range(begin, end):
                    names[named], named = buffer[at] or SPACE, named + 1
        if written > opening:
            metadata[written], written = 0x7D, written + 1
        if named == name:
            named = write_numbered(prefix, numbers[record], names, named)
        metadata[written], written, names[named], named = 0, written + 1, 0, named + 1
    return nested, text_begins[:count], text_ends[:count], names[:named].copy(), metadata[:written].copy()
