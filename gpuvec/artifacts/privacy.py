"""What people share holds no sentence, no path and no token below the minimum count. This is where they are removed.

A note marks its private parts where it is written, with `private`. A setting is private if it takes free text.
"""

import dataclasses
import functools
import importlib
import pkgutil
import re
import typing
from pathlib import Path, PureWindowsPath
from typing import Any

import gpuvec.settings
from gpuvec.artifacts.dates import could_be_date
from gpuvec.artifacts.storage import History, Step
from gpuvec.settings.base import Settings
from gpuvec.settings.conditions import parse_conditions, split_format
from gpuvec.words.lexicon import Lexicon
from gpuvec.words.public_lexicon import without_rare

_OPEN, _CLOSE = "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}", "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}"
WITHHELD = f"{_OPEN}…{_CLOSE}"

# A setting that takes free text is private, unless it is one of these or has one of these values.
_PUBLIC_SETTINGS = {"language", "encoding", "text_field", "wavelet"}
_KEYWORDS = {"auto", "none", "published"}
_MARKED = re.compile(f"{_OPEN}[^{_CLOSE}]*{_CLOSE}")
# A library's error message, which a note may quote, carries no marks.
_PATH = re.compile(r"(?<![^\s'\"(=])(?:~|\.\.?|[A-Za-z]:)?[/\\]\w\S*?(?=[.,:;'\")]*(?:\s|$))")
# A note that starts with a figure, and has no colon, quotation mark or capital to bring in a name.
_FIGURES_ONLY = re.compile(r"\d[a-z\d,% ]*\.")
_IDENTIFIER = re.compile(r"@\w|://|^www\.|\.\w+/|^\d+(\.\d+){3}|^(\D*\d){6}", re.IGNORECASE)
_FILE = re.compile(
    r"^(~|\.\.?|[a-z]:)?[/\\]|\\|/.*\.[a-z]\w*$|\.(txt|md|[ct]sv|jsonl?|xml|html?|pdf|docx?|rtf|odt|xlsx?|eml|srt|gz)$",
    re.IGNORECASE,
)
_FIELD_OF_FILES = re.compile(r"(^|[\W_])(file(name)?|(file)?path|folder|dir(ectory)?)$", re.IGNORECASE)
# Digits that are many, but name nobody: ranges, spans of years, amounts and decimals.
_PLAIN_DIGITS = re.compile(r".*\.\..*|^\d{4} ?[-–/] ?\d{2,4}$|,\d{3}\b|^-?\d{1,5}\.\d+$")
_BOUND = re.compile(r"-?\d{1,5}([.,]\d{1,5})?|\d{4}-\d\d(-\d\d)?|\d{4}Q\d|", re.IGNORECASE)


def private(text: object) -> str:
    """Mark part of a note: a file's name, a quotation or a word that may be rare. Only its owner will see it."""
    return f"{_OPEN}{str(text).replace(_CLOSE, '>')}{_CLOSE}"


def is_identifier(token: str) -> bool:
    """Whether it is an e-mail or web address, a user's @name, or has six digits or more, as a phone number does."""
    return bool(_IDENTIFIER.search(token))


def is_private_label(field: str, label: str) -> bool:
    """Whether a field's value is the name of a file, an address or a long number."""
    is_file = _FIELD_OF_FILES.search(field) or _FILE.search(label)
    return bool(is_file) or (is_identifier(_PLAIN_DIGITS.sub("", label)) and not could_be_date(label))


def shareable(lexicon: Lexicon, history: History) -> tuple[Lexicon, History]:
    """A model's vocabulary and history, as they may be shared."""
    min_count = max((step.settings.get("min_count") or 1 for step in history), default=1)
    return without_rare(lexicon, min_count), scrubbed(history)


def scrubbed(history: History) -> History:
    return tuple(map(_scrubbed, history))


def public_conditions(where: list[str]) -> list[str]:
    """Conditions with their fields, but with no value that could name someone: only the bounds of ranges stay."""
    shown = [WITHHELD] * (WITHHELD in where)  # Format version 2 withheld some conditions whole.
    for field, operator, value in parse_conditions(text for text in where if text != WITHHELD):
        is_range = operator not in ("=", "!=") or ".." in value or not value
        is_public = is_range and all(_BOUND.fullmatch(end.strip()) for end in value.split(".."))
        shown.append(f"{split_format(field)[0]}{operator}{value if is_public else WITHHELD}")
    return shown


def _scrubbed(step: Step) -> Step:
    withheld: set[str] = set()

    def public(name: str, value: Any) -> Any:
        if name == "where" and value:
            return public_conditions(value)
        if isinstance(value, list | tuple):
            values = [public(name, item) for item in value]
            return [WITHHELD] if values and all(item == WITHHELD for item in values) else type(value)(values)
        if not isinstance(value, str) or not _is_private(name, value):
            return value
        withheld.update([value, PureWindowsPath(value).name])  # Either kind of slash ends a Windows folder.
        return WITHHELD

    settings = {name: public(name, value) for name, value in step.settings.items()}
    notes = step.notes if step.marked else list(filter(_FIGURES_ONLY.fullmatch, step.notes))
    # A private setting's value is private in a note too. One of letters alone could be any word there.
    for value in sorted((value for value in withheld if re.search(r"\W", value)), key=len, reverse=True):
        notes = [re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "…", note) for note in notes]
    notes = [_PATH.sub(WITHHELD, _MARKED.sub(WITHHELD, note)) for note in notes]
    return dataclasses.replace(step, settings=settings, notes=notes, marked=True)


def _is_private(name: str, value: str) -> bool:
    if name == "tagger":
        return not re.fullmatch(r"[a-z]{2,3}(_[a-z]+){3}", value)  # spaCy's own names, and not a folder.
    return name in _free_text_settings() and name not in _PUBLIC_SETTINGS and value not in (*_KEYWORDS, WITHHELD)


@functools.cache
def _free_text_settings() -> set[str]:
    """The names of all settings that take a path or any text, as against one of a few choices."""

    def is_free(kind: Any) -> bool:
        return kind in (Path, str) or any(map(is_free, typing.get_args(kind)))

    for module in pkgutil.iter_modules(gpuvec.settings.__path__):
        importlib.import_module(f"gpuvec.settings.{module.name}")
    names, classes = {"corpus"}, [Settings]
    for owner in classes:
        classes += owner.__subclasses__()
        names.update(name for name, kind in typing.get_type_hints(owner).items() if is_free(kind))
    return names
