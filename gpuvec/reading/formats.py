"""Telling a file's format, and reading it."""

import dataclasses
import functools
import re
from collections.abc import Callable, Iterator
from typing import IO

from gpuvec.reading import html_xml, mail, mediawiki, office, subtitles, tagged
from gpuvec.reading.blocks import BlockParser, stream_blocks
from gpuvec.reading.delimited import read_delimited
from gpuvec.reading.dialect import is_table
from gpuvec.reading.files import (
    DOCUMENT_SUFFIXES,
    SAMPLE_CHARACTERS,
    Advance,
    Reading,
    decoded,
    is_utf8,
    marked_encoding,
    open_bytes,
    open_text,
    undecodable,
)
from gpuvec.reading.json_records import JsonLines, has_an_object_a_line, read_json
from gpuvec.reading.parquet import read_parquet
from gpuvec.reading.plain import Plain, WikiExtractor
from gpuvec.reading.text_batches import Piece, Task, piece_tasks

# These formats decode their own bytes.
_BINARY = ("parquet", "xlsx", "docx", "pdf", "mail")
# These open the file themselves.
_FILE_READERS: dict[str, Callable[[Reading, Advance], Iterator[Task]]] = {
    "csv": read_delimited,
    "jsonl": read_json,
    "parquet": read_parquet,
    "xlsx": office.read_workbook,
    "docx": office.read_docx,
    "pdf": office.read_pdf,
    "mail": mail.read_mail,
}
# These are given the decoded text, and make pieces of this layout.
_TEXT_READERS: dict[str, tuple[Callable[[IO[str], Reading], Iterator[Piece]], str]] = {
    "html": (functools.partial(html_xml.read_markup, is_html=True), "wrapped"),
    "xml": (functools.partial(html_xml.read_markup, is_html=False), "wrapped"),
    "mediawiki": (mediawiki.read_mediawiki, "paragraph"),
    "subtitles": (subtitles.read_subtitles, "wrapped"),
    "ukwac": (tagged.read_vertical, "ukwac"),
    "pukwac": (tagged.read_vertical, "pukwac"),
    "conllu": (tagged.read_conllu, "conllu"),
    "brown": (tagged.read_brown, "brown"),
}
_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv", ".conllu": "conllu"}
_SUFFIXES |= dict.fromkeys([".html", ".htm", ".xhtml"], "html") | dict.fromkeys([".srt", ".vtt", ".sbv"], "subtitles")
_SUFFIXES |= {".parquet": "parquet", ".eml": "mail", ".mbox": "mail"} | DOCUMENT_SUFFIXES
_SIGNATURES = {b"PAR1\x15": "parquet", b"%PDF-": "pdf"}
# Dumps and vertical files have these suffixes too, so their openings are tried first.
_XML_SUFFIXES, _XML_OPENING = (".xml", ".tei", ".nxml"), re.compile(r"<\?xml\s|<TEI\b")
_OPENINGS = {
    "html": re.compile(r"(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype\s+)?html\b", re.IGNORECASE),
    "wikiextractor": re.compile(r'<doc id="[^\n]*> *\n(?![^\n]*\t|<s>)'),
    "mediawiki": re.compile(r"(<\?xml[^>]*>\s*)?<mediawiki"),
    "jsonl": re.compile(r'(\[\s*)?\{\s*"[^"\n]+"\s*:'),
    "conllu": re.compile(r"(#[^\n]*\n)*1(-\d+)?(\t[^\t\n]*){9}(\n|$)"),
    "mail": mail.OPENING,
    "subtitles": subtitles.OPENING,
}
# A basis, a table of vectors, or word2vec's and GloVe's text: what a command may have left among the texts.
_VECTOR = r"[^\n \t,]*(?:[ \t,]-?\d+(?:\.\d*)?(?:e[-+]?\d+)?){4,}\n"
_OWN_OUTPUT = re.compile(rf"word\tscore\b|(?:[^\n]*\n)?{_VECTOR}(?:{_VECTOR}|\Z)")
# The report page, which is known by its security policy.
_OWN_PAGE = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-"


def examine(reading: Reading) -> str | None:
    """The file's format, or None if it is to be skipped. This fills in the sample, the encoding and the facts."""
    file, settings = reading.file, reading.settings
    name = settings.format if settings.format != "auto" else _SUFFIXES.get(file.suffix)
    if name not in _BINARY and not (file.in_folder and file.suffix in DOCUMENT_SUFFIXES):
        with open_bytes(file) as content:
            beginning = content.peek(2048)[:2048]  # type: ignore[attr-defined]
            name = name or _SIGNATURES.get(beginning[:5])
            if name not in _BINARY:
                _read_sample(reading, content, beginning)
    if file.in_folder and (reason := _reason_to_skip(reading, name)):
        reading.facts[reason, file.name] += 1
        return None
    name = name or _guess_format(reading)
    reading.facts["format", name] += 1
    return name


def _reason_to_skip(reading: Reading, name: str | None) -> str | None:
    if document := DOCUMENT_SUFFIXES.get(reading.file.suffix):
        return "skipped" if name != document else None if office.can_read(document) else "needs the extra"
    return "skipped" if _OWN_OUTPUT.match(reading.sample) or _OWN_PAGE in reading.sample[:1000] else None


def _read_sample(reading: Reading, content: IO[bytes], beginning: bytes) -> None:
    """Also settles the encoding, which a byte-order mark or a page's own declaration may name."""
    suffix, encoding = reading.file.suffix, reading.settings.encoding
    if is_utf8(encoding) and (_SUFFIXES.get(suffix) == "html" or suffix in _XML_SUFFIXES):
        encoding = html_xml.declared_encoding(beginning) or encoding
    if (encoding := marked_encoding(beginning) or encoding) != reading.settings.encoding:
        reading.settings = dataclasses.replace(reading.settings, encoding=encoding)
    with decoded(content, reading) as stream:
        reading.sample = stream.read(SAMPLE_CHARACTERS)
    # UTF-16 with no byte-order mark is valid UTF-8, in which every letter would be a word.
    if reading.sample.count("\0") > len(reading.sample) / 20:
        raise undecodable(reading, 1, "it holds NUL characters")


def _guess_format(reading: Reading) -> str:
    """For a file whose suffix does not tell."""
    suffix, head = reading.file.suffix, reading.sample.lstrip()
    for name, opening in _OPENINGS.items():
        if opening.match(head):
            return name
    if vertical := tagged.vertical_format(head[:4000]):
        return vertical
    if suffix in _XML_SUFFIXES or _XML_OPENING.match(head):
        return "xml"
    if suffix == ".tsv" or reading.settings.text_field or is_table(reading.sample):
        return "csv"
    return "brown" if tagged.is_brown(head[:4000]) else "text"


def block_parser(name: str | None, reading: Reading) -> BlockParser | None:
    """The parser of a format whose bytes can be cut into blocks."""
    if name == "jsonl" and has_an_object_a_line(reading):
        return JsonLines(reading)
    return Plain(reading) if name == "text" else WikiExtractor(reading) if name == "wikiextractor" else None


def read_file(reading: Reading, advance: Advance) -> Iterator[Task]:
    """The file from its start. The first task reports what was decided about it."""
    tasks = _tasks(examine(reading), reading, advance)
    yield next(tasks, Task(0, list)).reporting(reading.facts)
    yield from tasks


def _tasks(name: str | None, reading: Reading, advance: Advance) -> Iterator[Task]:
    if name is None:
        advance(reading.file.size)
    elif parser := block_parser(name, reading):
        yield from (
            Task(block.size, functools.partial(parser.parse, block)) for block in stream_blocks(parser, advance)
        )
    elif name in _FILE_READERS:
        yield from _FILE_READERS[name](reading, advance)
    else:
        reader, layout = _TEXT_READERS[name]
        with open_text(reading, advance) as stream:
            yield from piece_tasks(reader(stream, reading), layout, reading.number)
