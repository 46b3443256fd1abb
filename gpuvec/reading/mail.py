"""E-mail: a file of one message, or an mbox of many. Each is a record, whose text is its body."""

import contextlib
import email
import email.policy
import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

import numpy as np

from gpuvec.reading import cells
from gpuvec.reading.files import Advance, Reading, open_bytes, undecodable
from gpuvec.reading.html_xml import read_markup
from gpuvec.reading.records import RecordParser
from gpuvec.reading.text_batches import BATCH_BYTES, Task
from gpuvec.runtime.batching import grouped

_SEPARATOR = r"From \S[^\n]* \w{3} \w{3} +\d+ \d\d:\d\d"
_HEADER = r"[\w-]+:[^\n]*\n(?:[ \t][^\n]*\n)*"
# Headers, among them one that only a mail program writes.
OPENING = re.compile(
    rf"(?:{_SEPARATOR}[^\n]*\n)?(?:{_HEADER})*?(?i:message-id|mime-version|content-transfer-encoding):|{_SEPARATOR}[^\n]*\n{_HEADER}"
)
_LONE_LINE_END = re.compile(r"(?<!\n)\n(?!\n)")
_MBOX_SEPARATOR = re.compile(_SEPARATOR)


def read_mail(reading: Reading, advance: Advance) -> Iterator[Task]:
    parser, start = None, 1
    with open_bytes(reading.file, advance) as content:
        records = (_record(message, line, reading) for line, message in _messages(content))
        for group in grouped(records, lambda record: len(record["text"]) + 100, BATCH_BYTES):
            columns, settings = cells.of_records(group, reading.file.path), replace(reading.settings, text_field="text")
            parser = parser or RecordParser(columns, settings, reading.file.path, "message", reading.number)
            yield parser.task(columns, np.arange(start, start + len(group)), sum(map(len, columns["text"])))
            start += len(group)


def _messages(content: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each message's first line and its bytes. Python's mailbox module cannot read a compressed file.

    Line ends become LF, and lose the blanks before them: those would hide a soft break (RFC 2045, section 6.7).
    """
    lines: list[str] = []
    first = 1
    for number, line in enumerate(io.TextIOWrapper(content, "latin-1"), 1):  # Latin-1 keeps every byte.
        if lines and _MBOX_SEPARATOR.match(line):
            yield first, "".join(lines).encode("latin-1")
            lines, first = [], number
        lines.append(line.rstrip(" \t\n") + "\n")
    yield first, "".join(lines).encode("latin-1")


def _record(content: bytes, line: int, reading: Reading) -> dict[str, Any]:
    try:
        message: Any = email.message_from_bytes(content.removeprefix(BOM_UTF8).lstrip(), policy=email.policy.default)
        lacks_parts = message.get_content_maintype() == "multipart" and not message.is_multipart()
        body = message if lacks_parts else message.get_body(("plain", "html"))
    except (IndexError, ValueError) as error:  # How Python's parser fails on some malformed headers.
        raise reading.error(line, "the message that starts here has a malformed header. Mend or remove it.") from error
    record = {"title": message["subject"] and str(message["subject"]), "date": None}
    with contextlib.suppress(AttributeError, OverflowError):  # There is no date, or none that can be read.
        record["date"] = message["date"].datetime.replace(tzinfo=None)
    if body is None:
        return record | {"text": ""}
    text = _decoded(body, line, reading)
    if body.get_content_subtype() == "html":
        pieces = read_markup(io.StringIO(text), reading, is_html=True)
        text = _LONE_LINE_END.sub(" ", "".join(piece.text for piece in pieces))
    for part in (
        [] if lacks_parts else message.iter_attachments()
    ):  # Some programs go on with the body after an attachment.
        is_file = part.is_attachment() or part.get_filename()
        if part.get_content_type() == "text/plain" and part is not body and not is_file:
            text += "\n\n" + _decoded(part, line, reading)
    return record | {"text": text.replace("\r\n", "\n")}


def _decoded(body: Any, line: int, reading: Reading) -> str:
    """In the encoding that it declares, as a mail program would show it, or else in the one that was given."""
    content, declared = body.get_payload(decode=True), body.get_content_charset("us-ascii")
    with contextlib.suppress(LookupError):
        if declared != "us-ascii":
            return content.decode(declared, "replace")
    try:
        return content.decode(reading.settings.encoding)
    except UnicodeError as error:
        raise undecodable(reading, line, "in the message that starts here") from error
