"""CSV and JSON Lines: a document a record, its text in one field, and the others kept as metadata."""

import csv
import html
import io
import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from json.encoder import encode_basestring_ascii as _quoted
from typing import IO, Any

from gpuvec.errors import InputError
from gpuvec.text.pieces import PIECE_CHARACTERS, Piece, Reading, document
from gpuvec.text.plain import guess_lines

FIELD_LIMIT = 1 << 28
# A longer value is no label that anyone would filter by.
METADATA_LIMIT = 200
_TEXT_NAMES = ("text", "body", "content", "contents", "document", "sentence", "message", "speech", "review", "comment")
_PROSE_WORDS = 4
_SAMPLE_RECORDS = 200
# What scraped reviews and tickets keep of their pages. Left in, "br" and "amp" would be among the commonest words.
_HTML = re.compile(r"</?(?:(br|p|div|li|ul|ol|h[1-6])|a|b|i|u|em|strong|span)(?: +[\w-]+=[^<>\n]*| *\/?)>|&#?\w{2,8};")


def read_jsonl(stream: IO[str], reading: Reading) -> Iterator[Piece]:
    return _pieces(_json_records(stream, reading), reading)


def read_csv(stream: IO[str], reading: Reading) -> Iterator[Piece]:
    return _pieces(_csv_records(stream, reading), reading)


def _json_records(stream: IO[str], reading: Reading) -> Iterator[tuple[int, dict[str, Any]]]:
    is_array = reading.sample.lstrip().startswith("[")
    for number, line in enumerate([stream.read()] if is_array else stream, 1):
        if line.isspace():
            continue
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            place = number - 1 + (getattr(error, "lineno", 1) if is_array else 1)
            problem = f"this is not JSON ({getattr(error, 'msg', 'nested too deeply')}). Give one object a line."
            raise reading.error(place, problem) from error
        for position, record in enumerate(value, 1) if is_array else [(number, value)]:
            if not isinstance(record, dict):
                raise reading.error(number, 'a record must be an object, such as {"text": "..."}.')
            yield position, record


def _csv_records(stream: IO[str], reading: Reading) -> Iterator[tuple[int, dict[str, Any]]]:
    csv.field_size_limit(max(csv.field_size_limit(), FIELD_LIMIT))
    dialect, width = _dialect(reading)
    rows = csv.reader(stream, strict=True, **dialect)
    header: list[str] = []
    line = 1
    try:
        for row in rows:
            start, line = line, rows.line_num + 1
            filled = any(map(str.strip, row))
            if not header:
                # Anything before the header is a title.
                if sum(map(bool, map(str.strip, row))) >= min(width, 2) and len(row) >= width:
                    header = [name.strip() or f"column {place}" for place, name in enumerate(row, 1)]
                    _check_header(header, start, reading)
            elif len(row) == len(header) or (len(row) > len(header) and not any(row[len(header) :])):
                if filled:
                    yield start, dict(zip(header, row, strict=False))
            elif filled:
                raise reading.error(
                    start,
                    f"this row has {len(row)} fields and the header has {len(header)}. Put double quotes around a "
                    f"field that holds {dialect['delimiter']!r} or a line end, and close every quote.",
                )
    except csv.Error as error:
        problem = f"a quote in this row is not closed, or not doubled ({error}). Mend the row."
        raise reading.error(line, problem) from error


def _dialect(reading: Reading) -> tuple[dict[str, Any], int]:
    """The separator under which the first rows agree best with a header, and the number of columns."""
    best: tuple[float, int, dict[str, Any]] = 0, 1, {"delimiter": "\t" if reading.file.suffix == ".tsv" else ","}
    for delimiter, quoting in [*itertools.product("\t;,|", [csv.QUOTE_MINIMAL]), ("\t", csv.QUOTE_NONE)]:
        dialect: dict[str, Any] = {"delimiter": delimiter, "quoting": quoting, "skipinitialspace": delimiter != "\t"}
        rows = [row for row in itertools.islice(csv.reader(io.StringIO(reading.sample), **dialect), 100) if any(row)]
        if not rows or (quoting == csv.QUOTE_MINIMAL and delimiter == "\t" and _has_bare_quotes(reading.sample)):
            continue
        widths = Counter(map(len, rows))
        # Under the wrong separator the header is one field, and prose splits at its commas. Names are short.
        headers = [len(row) for row in rows[:10] if len(row) > 1 and all(len(cell.split()) <= 5 for cell in row)]
        width = max(headers, key=lambda size: widths[size], default=1)
        if len(rows) < 3 and headers:
            width = headers[0]
        if width > 1 and widths[width] / len(rows) > max(best[0], 0.3):
            best = widths[width] / len(rows), width, dialect
    return best[2], best[1]


def _has_bare_quotes(sample: str) -> bool:
    """Whether a field goes on after its closing quote, as in tab-separated files that do not quote at all."""
    try:
        for _ in csv.reader(io.StringIO(sample), delimiter="\t", strict=True):
            pass
    except csv.Error as error:
        return "expected after" in str(error)
    return False


def _check_header(header: list[str], line: int, reading: Reading) -> None:
    wanted = (reading.settings.text_field or "").lower()
    if any(len(name.split()) > 5 for name in header) and wanted not in map(str.lower, header):
        raise reading.error(line, "this looks like data, not column names. Add a header row, or use --format text.")
    if len(set(header)) < len(header):
        raise reading.error(line, f"two columns are named {Counter(header).most_common(1)[0][0]!r}. Rename one.")


def _pieces(records: Iterator[tuple[int, dict[str, Any]]], reading: Reading) -> Iterator[Piece]:
    sample = list(itertools.islice(records, _SAMPLE_RECORDS))
    if not sample:
        return
    field = _text_field([record for _, record in sample], reading)
    reading.facts["text field", field] += 1
    layout: str = reading.settings.lines
    if layout in ("auto", "document"):
        texts = "\n\n".join(text[:2000] for _, record in sample if isinstance(text := record.get(field), str))
        layout = "wrapped" if layout == "auto" and guess_lines(texts) == "wrapped" else "paragraph"
    for line, record in itertools.chain(sample, records):
        text = record.pop(field, None)
        if text is None or text == "":
            reading.facts["records with no text", ""] += 1
            continue
        if isinstance(text, (list, dict)):
            raise reading.error(line, f"the field {field!r} holds a list or an object. Give text there.")
        labels = {name: label for name, value in record.items() if (label := _label(value)) is not None}
        name, metadata, text = labels.get("title") or f"line {line}", _as_json(labels) if labels else "", str(text)
        if "<" in text or "&" in text:
            text = _HTML.sub(_unmarked, text)
        if len(text) > PIECE_CHARACTERS:
            yield from document([text], layout, name, metadata)
        else:
            yield Piece(text, layout, name, metadata)


def _unmarked(match: re.Match[str]) -> str:
    return html.unescape(match[0]) if match[0][0] == "&" else "\n\n" if match[1] else ""


def _as_json(labels: dict[str, str]) -> str:
    """What json.dumps gives, in a third of the time: it sets up an encoder for every record."""
    return "{" + ", ".join([f"{_quoted(name)}: {_quoted(label)}" for name, label in labels.items()]) + "}"


def _label(value: object) -> str | None:
    if isinstance(value, str):
        label = value.strip()
    elif value is None or isinstance(value, list | dict):
        return None
    else:
        label = json.dumps(value)
    return label if len(label) <= METADATA_LIMIT else None


def _text_field(records: Sequence[Mapping[str, Any]], reading: Reading) -> str:
    names = list(dict.fromkeys(name for record in records for name in record))
    wanted = reading.settings.text_field
    if wanted:
        found = [wanted] if wanted in names else [name for name in names if name.lower() == wanted.strip().lower()]
        problem = f"has no field {wanted!r}"
    else:
        words = {
            name: sum(len(value.split()) for record in records if isinstance(value := record.get(name), str))
            for name in names
        }
        prose = [name for name in names if words[name] >= _PROSE_WORDS * len(records)]
        # A field called "comment" is not the text if another holds far more.
        named = [name for name in names if name.lower() in _TEXT_NAMES and 2 * words[name] >= max(words.values())]
        found = names if len(names) == 1 else [name for name in names if name.lower() == "text"] or named or prose
        problem = "does not make clear which field holds the text"
    if len(found) != 1:
        raise InputError(f"{reading.file.path} {problem}. Give --text-field, one of: {', '.join(names[:30])}.")
    return found[0]
