"""Telling a file's format, and reading it."""

import functools
import re
from collections.abc import Callable, Iterator

from gpuvec.settings.ingest import IngestSettings
from gpuvec.text import mediawiki, plain, records, tagged
from gpuvec.text.files import TextFile, open_text, undecodable
from gpuvec.text.pieces import Facts, Piece, Reader, Reading

_SAMPLE_CHARACTERS = 1 << 16
_READERS: dict[str, Reader] = {
    "text": plain.read_text,
    "wikiextractor": plain.read_wikiextractor,
    "jsonl": records.read_jsonl,
    "csv": records.read_csv,
    "mediawiki": mediawiki.read_mediawiki,
    "ukwac": functools.partial(tagged.read_vertical, layout="ukwac"),
    "pukwac": functools.partial(tagged.read_vertical, layout="pukwac"),
    "conllu": tagged.read_conllu,
    "brown": tagged.read_brown,
}
_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv", ".conllu": "conllu"}
_OPENINGS = {
    "wikiextractor": re.compile(r'<doc id="[^\n]*>\n(?![^\n]*\t|<s>)'),
    "mediawiki": re.compile(r"(<\?xml[^>]*>\s*)?<mediawiki"),
    "jsonl": re.compile(r'\{\s*"[^"\n]+"\s*:'),
    "conllu": re.compile(r"(#[^\n]*\n)*1(-\d+)?(\t[^\t\n]*){9}(\n|$)"),
}
_WORD_TAG = re.compile(r"\S+/[^\s/]{1,12}")
# A basis, a table of vectors, or word2vec's and GloVe's text: what a command may have left among the texts.
_VECTOR = r"[^\n \t,]*(?:[ \t,]-?\d+(?:\.\d*)?(?:e[-+]?\d+)?){4,}\n"
_OWN_OUTPUT = re.compile(rf"word\tscore\b|(?:[^\n]*\n)?{_VECTOR}(?:{_VECTOR}|\Z)")


def read_file(
    file: TextFile, settings: IngestSettings, facts: Facts, advance: Callable[[float], None]
) -> Iterator[Piece]:
    with open_text(file, settings.encoding) as stream:
        sample = stream.read(_SAMPLE_CHARACTERS)
    # UTF-16 with no byte-order mark is valid UTF-8, in which every letter would be a word.
    if sample.count("\0") > len(sample) / 20:
        raise undecodable(file, settings.encoding, 1, "it holds NUL characters")
    if file.in_folder and _OWN_OUTPUT.match(sample):
        facts["skipped", file.name] += 1
        advance(file.size)
        return
    name = settings.format if settings.format != "auto" else guess_format(file.suffix, sample, settings)
    facts["format", name] += 1
    with open_text(file, settings.encoding, advance) as stream:
        yield from _READERS[name](stream, Reading(file, settings, sample, facts))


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
    if suffix == ".tsv" or settings.text_field:
        return "csv"
    tokens = head.split()
    return "brown" if tokens and sum(map(bool, map(_WORD_TAG.fullmatch, tokens))) > 0.9 * len(tokens) else "text"
