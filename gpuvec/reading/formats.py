"""Telling a file's format, and reading it."""

import dataclasses
import functools
import re
from collections.abc import Callable, Iterator

from gpuvec.reading import mail, markup, mediawiki, office, subtitles, tagged
from gpuvec.reading.blocks import Block, Parser, stream_blocks
from gpuvec.reading.delimited import read_delimited
from gpuvec.reading.dialect import is_table
from gpuvec.reading.files import (
    DOCUMENT_SUFFIXES,
    Advance,
    TextFile,
    as_text,
    is_utf8,
    marked_encoding,
    open_bytes,
    open_text,
    open_utf8,
    undecodable,
)
from gpuvec.reading.json_records import JsonLines, has_an_object_a_line, read_json
from gpuvec.reading.parquet import read_parquet
from gpuvec.reading.pieces import SAMPLE_CHARACTERS, Reader, Reading, gathered
from gpuvec.reading.plain import Plain, WikiExtractor
from gpuvec.reading.runs import Job, Run, nothing
from gpuvec.settings.ingest import IngestSettings
from gpuvec.tokens.interning import PADDING

# These formats decode their own bytes.
_BINARY = ("parquet", "xlsx", "docx", "pdf", "mail")
# These open the file themselves, and give jobs.
_JOB_READERS: dict[str, Callable[[Reading, Advance], Iterator[Job]]] = {
    "csv": read_delimited,
    "jsonl": read_json,
    "parquet": read_parquet,
    "xlsx": office.read_workbook,
    "docx": office.read_docx,
    "pdf": office.read_pdf,
    "mail": mail.read_mail,
}
# These are read as Python strings, into pieces of this layout.
_READERS: dict[str, tuple[Reader, str]] = {
    "html": (functools.partial(markup.read_markup, is_html=True), "wrapped"),
    "xml": (functools.partial(markup.read_markup, is_html=False), "wrapped"),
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
# Dumps and vertical files are named so too, and are told by their beginning first.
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
_WORD_TAG = re.compile(r"(?!\w+://)\S+/[^\s/<>]{1,12}")
# A basis, a table of vectors, or word2vec's and GloVe's text: what a command may have left among the texts.
_VECTOR = r"[^\n \t,]*(?:[ \t,]-?\d+(?:\.\d*)?(?:e[-+]?\d+)?){4,}\n"
_OWN_OUTPUT = re.compile(rf"word\tscore\b|(?:[^\n]*\n)?{_VECTOR}(?:{_VECTOR}|\Z)")
# The report page, which is known by its security policy.
_OWN_PAGE = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-"


def examine(file: TextFile, number: int, settings: IngestSettings) -> tuple[str | None, Reading]:
    """The file's format, or None if it is to be skipped."""
    reading = Reading(file, number, settings, "")
    name = settings.format if settings.format != "auto" else _SUFFIXES.get(file.suffix)
    if file.in_folder and file.suffix in DOCUMENT_SUFFIXES:
        if name != DOCUMENT_SUFFIXES[file.suffix]:
            return _skipped(reading, "skipped")
        if not office.can_read(name):
            return _skipped(reading, "needs the extra")
    if name not in _BINARY:
        _read_sample(reading)
        if file.in_folder and (_OWN_OUTPUT.match(reading.sample) or _OWN_PAGE in reading.sample[:1000]):
            return _skipped(reading, "skipped")
    name = name or guess_format(file.suffix, reading.sample, settings)
    reading.facts["format", name] += 1
    return name, reading


def _skipped(reading: Reading, reason: str) -> tuple[None, Reading]:
    reading.facts[reason, reading.file.name] += 1
    return None, reading


def _read_sample(reading: Reading) -> None:
    """Also settles the encoding, which a byte-order mark or a page's own declaration may name."""
    file, encoding = reading.file, reading.settings.encoding
    with open_bytes(file) as content:
        beginning = content.peek(2048)[:2048]  # type: ignore[attr-defined]
        if is_utf8(encoding) and (_SUFFIXES.get(file.suffix) == "html" or file.suffix in _XML_SUFFIXES):
            encoding = markup.declared_encoding(beginning) or encoding
        encoding = marked_encoding(beginning) or encoding
        with as_text(content, file, encoding) as stream:
            reading.sample = stream.read(SAMPLE_CHARACTERS)
    if encoding != reading.settings.encoding:
        reading.settings = dataclasses.replace(reading.settings, encoding=encoding)
    # UTF-16 with no byte-order mark is valid UTF-8, in which every letter would be a word.
    if reading.sample.count("\0") > len(reading.sample) / 20:
        raise undecodable(file, encoding, 1, "it holds NUL characters")


def block_parser(name: str | None, reading: Reading) -> Parser | None:
    """The parser of a format whose bytes can be cut into blocks."""
    if name == "jsonl" and has_an_object_a_line(reading):
        return JsonLines(reading)
    return Plain(reading) if name == "text" else WikiExtractor(reading) if name == "wikiextractor" else None


def read_file(file: TextFile, number: int, settings: IngestSettings, advance: Advance) -> Iterator[Job]:
    """The file from its start. The first job's run carries what was decided about it."""
    name, reading = examine(file, number, settings)
    jobs = _jobs(name, reading, advance)
    yield (next(jobs, None) or Job.of(nothing())).noting(reading.facts)
    yield from jobs


def _jobs(name: str | None, reading: Reading, advance: Advance) -> Iterator[Job]:
    file, encoding = reading.file, reading.settings.encoding
    if name is None:
        advance(file.size)
    elif parser := block_parser(name, reading):
        with open_utf8(file, encoding, advance) as content:
            for block in stream_blocks(content, parser):
                if block.is_first:
                    parser.learn(functools.partial(_checked_copy, block, file))
                yield Job(block.size, functools.partial(parsed, parser, block))
    elif name in _JOB_READERS:
        yield from _JOB_READERS[name](reading, advance)
    else:
        reader, layout = _READERS[name]
        with open_text(file, encoding, advance) as stream:
            yield from map(Job.of, gathered(reader(stream, reading), layout, reading.number))


def _checked_copy(block: Block, file: TextFile) -> Block:
    return block._replace(data=block.data[: block.size + PADDING].copy()).checked(file)


def parsed(parser: Parser, block: Block) -> list[Run]:
    return [parser.parse(block.checked(parser.reading.file))]


def guess_format(suffix: str, sample: str, settings: IngestSettings) -> str:
    """For a file whose suffix does not tell."""
    whole_sample, sample = sample, sample.lstrip()
    for name, opening in _OPENINGS.items():
        if opening.match(sample):
            return name
    head = sample[:4000]
    rows = [line.split("\t") for line in head.split("\n")[:-1] if line and not (line[0] == "<" and "\t" not in line)]
    if rows and sum(len(row) >= 3 and " " not in row[0] + row[1] for row in rows) > 0.9 * len(rows):
        second, third = (sum(bool(tagged.TAG.fullmatch(row[k])) for row in rows if len(row) >= 3) for k in (1, 2))
        if max(second, third) > 0.8 * len(rows):
            return "ukwac" if second > third else "pukwac"
    if suffix in _XML_SUFFIXES or _XML_OPENING.match(sample):
        return "xml"
    if suffix == ".tsv" or settings.text_field or is_table(whole_sample):
        return "csv"
    tokens = head.split()
    enough = 0.9 * len(tokens)
    return "brown" if head.count("/") > enough and sum(map(bool, map(_WORD_TAG.fullmatch, tokens))) > enough else "text"
