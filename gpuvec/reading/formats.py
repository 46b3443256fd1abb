"""Telling a file's format, and reading it."""

import dataclasses
import functools
import re
from collections.abc import Callable, Iterator

from gpuvec.reading import markup, mediawiki, tagged
from gpuvec.reading.blocks import Block, Parser, stream_blocks
from gpuvec.reading.delimited import Delimited
from gpuvec.reading.files import TextFile, is_utf8, open_bytes, open_text, open_utf8, undecodable
from gpuvec.reading.json_lines import JsonLines
from gpuvec.reading.parquet import Parquet
from gpuvec.reading.pieces import Reader, Reading, gathered
from gpuvec.reading.plain import Plain, WikiExtractor
from gpuvec.reading.runs import Job, Run, nothing
from gpuvec.settings.ingest import IngestSettings
from gpuvec.tokens.interning import PADDING

_SAMPLE_CHARACTERS = 1 << 16
# These formats are read as bytes, without the GIL.
PARSERS: dict[str, type[Parser]] = {
    "text": Plain,
    "wikiextractor": WikiExtractor,
    "jsonl": JsonLines,
    "csv": Delimited,
}
# These are read as Python strings, into pieces of this layout.
_READERS: dict[str, tuple[Reader, str]] = {
    "html": (functools.partial(markup.read_markup, is_html=True), "wrapped"),
    "xml": (functools.partial(markup.read_markup, is_html=False), "wrapped"),
    "mediawiki": (mediawiki.read_mediawiki, "paragraph"),
    "ukwac": (tagged.read_vertical, "ukwac"),
    "pukwac": (tagged.read_vertical, "pukwac"),
    "conllu": (tagged.read_conllu, "conllu"),
    "brown": (tagged.read_brown, "brown"),
}
_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv", ".conllu": "conllu"}
_SUFFIXES |= dict.fromkeys([".html", ".htm", ".xhtml"], "html")
# Dumps and vertical files are named so too, and are told by their beginning first.
_XML_SUFFIXES, _XML_OPENING = (".xml", ".tei", ".nxml"), re.compile(r"<\?xml\s|<TEI\b")
_OPENINGS = {
    "html": re.compile(r"(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype\s+)?html\b", re.IGNORECASE),
    "wikiextractor": re.compile(r'<doc id="[^\n]*>\n(?![^\n]*\t|<s>)'),
    "mediawiki": re.compile(r"(<\?xml[^>]*>\s*)?<mediawiki"),
    "jsonl": re.compile(r'\{\s*"[^"\n]+"\s*:'),
    "conllu": re.compile(r"(#[^\n]*\n)*1(-\d+)?(\t[^\t\n]*){9}(\n|$)"),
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
    if settings.format == "parquet" or (settings.format == "auto" and file.suffix == ".parquet"):
        reading.facts["format", "parquet"] += 1
        return "parquet", reading
    if is_utf8(settings.encoding) and (_SUFFIXES.get(file.suffix) == "html" or file.suffix in _XML_SUFFIXES):
        with open_bytes(file) as content:
            declared = markup.declared_encoding(content.read(2048))
        settings = reading.settings = dataclasses.replace(settings, encoding=declared or settings.encoding)
    with open_text(file, settings.encoding) as stream:
        sample = reading.sample = stream.read(_SAMPLE_CHARACTERS)
    # UTF-16 with no byte-order mark is valid UTF-8, in which every letter would be a word.
    if sample.count("\0") > len(sample) / 20:
        raise undecodable(file, settings.encoding, 1, "it holds NUL characters")
    if file.in_folder and (_OWN_OUTPUT.match(sample) or _OWN_PAGE in sample[:1000]):
        reading.facts["skipped", file.name] += 1
        return None, reading
    name = settings.format if settings.format != "auto" else guess_format(file.suffix, sample, settings)
    reading.facts["format", name] += 1
    return name, reading


def read_file(file: TextFile, number: int, settings: IngestSettings, advance: Callable[[float], None]) -> Iterator[Job]:
    """The file from its start. The first job's run carries what was decided about it."""
    name, reading = examine(file, number, settings)
    jobs = _jobs(name, reading, advance)
    yield (next(jobs, None) or Job.of(nothing())).noting(reading.facts)
    yield from jobs


def _jobs(name: str | None, reading: Reading, advance: Callable[[float], None]) -> Iterator[Job]:
    file, encoding = reading.file, reading.settings.encoding
    if name is None:
        advance(file.size)
    elif name == "parquet":
        table = Parquet(reading)
        yield from table.jobs(range(len(table.group_sizes)), advance)
    elif name in PARSERS:
        parser = PARSERS[name](reading)
        with open_utf8(file, encoding, advance) as content:
            for block in stream_blocks(parser.filtered(content), parser):
                if block.is_first:
                    parser.learn(functools.partial(_checked_copy, block, file))
                yield Job(block.size, functools.partial(parsed, parser, block))
    else:
        reader, layout = _READERS[name]
        with open_text(file, encoding, advance) as stream:
            yield from map(Job.of, gathered(reader(stream, reading), layout, reading.number))


def _checked_copy(block: Block, file: TextFile) -> Block:
    return block._replace(data=block.data[: block.size + PADDING].copy()).checked(file)


def parsed(parser: Parser, block: Block) -> list[Run]:
    return [parser.parse(block.checked(parser.reading.file))]


def guess_format(suffix: str, sample: str, settings: IngestSettings) -> str:
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    sample = sample.lstrip()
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
    if suffix == ".tsv" or settings.text_field:
        return "csv"
    tokens = head.split()
    enough = 0.9 * len(tokens)
    return "brown" if head.count("/") > enough and sum(map(bool, map(_WORD_TAG.fullmatch, tokens))) > enough else "text"
