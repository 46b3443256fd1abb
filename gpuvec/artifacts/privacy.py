"""What people share holds no sentence, no path and no token below the minimum count. This is where they are removed."""

import dataclasses
import functools
import importlib
import pkgutil
import re
import typing
from pathlib import Path, PureWindowsPath
from typing import Any

import gpuvec.settings
from gpuvec.artifacts.storage import History, Step
from gpuvec.settings.base import Settings
from gpuvec.words.lexicon import Lexicon
from gpuvec.words.public_lexicon import without_rare

_OPEN, _CLOSE = "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}", "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}"
WITHHELD = f"{_OPEN}…{_CLOSE}"

# A setting that takes free text is private, unless it is one of these or has one of these values.
_PUBLIC_SETTINGS = {"language", "encoding", "text_field", "wavelet", "where", "tagger"}
_KEYWORDS = {"auto", "none", "published"}
_EXAMPLE = re.compile(f', such as (?:".*"|{_OPEN}.*{_CLOSE})', re.DOTALL)
_PRIVATE_TEXT = re.compile(
    "|".join(
        [
            f"{_OPEN}[^{_CLOSE}]*{_CLOSE}",
            # The notes that format version 1 also has carry no marks.
            r"(?<=^Skipped as not corpus text: ).*(?=\.$)",
            r"(?<=, so not kept: ).*(?= \([\d,]+ in all\))",
            r"(?<=, not contexts here: ).*(?=\. `count)",
            r"(?<=\d\): ).*(?=\.$)",
            # Whatever else looks like a path, as a library's error message may.
            r"(?<![^\s'\"(=])(?:~|\.\.?|[A-Za-z]:)?[/\\]\w\S*?(?=[.,:;'\")]*(?:\s|$))",
        ]
    ),
    re.DOTALL,
)


def private(text: object) -> str:
    """Mark part of a note: a file's name, a quotation or a word that may be rare. Only its owner will see it."""
    return f"{_OPEN}{str(text).replace(_CLOSE, '>')}{_CLOSE}"


def shareable(lexicon: Lexicon, history: History) -> tuple[Lexicon, History]:
    """A model's vocabulary and history, as they may be shared."""
    min_count = max((step.settings.get("min_count") or 1 for step in history), default=1)
    return without_rare(lexicon, min_count), scrubbed(history)


def scrubbed(history: History) -> History:
    return tuple(map(_scrubbed, history))


def _scrubbed(step: Step) -> Step:
    withheld: set[str] = set()

    def public(name: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            values = [public(name, item) for item in value]
            return [WITHHELD] if values and all(item == WITHHELD for item in values) else type(value)(values)
        if not isinstance(value, str) or not _is_private(name, value):
            return value
        withheld.update([value, PureWindowsPath(value).name])  # Either kind of slash ends a Windows folder.
        return WITHHELD

    settings = {name: public(name, value) for name, value in step.settings.items()}
    notes = [_EXAMPLE.sub("", note) for note in step.notes]
    if withheld:
        # A name of letters alone could be any word of a note, so it is looked for only where a source is given.
        names = (
            ("(?:(?<=from )|(?<=terms of ))" if name.isalpha() else r"(?<!\w)") + re.escape(name) + r"(?!\w)"
            for name in sorted(filter(None, withheld), key=len, reverse=True)
        )
        named = re.compile("|".join(names))
        notes = [named.sub("…", note) for note in notes]
    return dataclasses.replace(step, settings=settings, notes=[_PRIVATE_TEXT.sub(WITHHELD, note) for note in notes])


def _is_private(name: str, value: str) -> bool:
    if name == "where":
        return bool(re.match(r"\s*file\s*[=!<>]|.*[/\\][^\d]", value, re.IGNORECASE))
    if name == "tagger":
        return not re.fullmatch(r"[a-z]{2,3}(_[a-z]+){3}", value)  # spaCy's own names, and not a folder.
    return name in _free_text_settings() and name not in _PUBLIC_SETTINGS and value not in (*_KEYWORDS, WITHHELD)


@functools.cache
def _free_text_settings() -> set[str]:
    """The names of all settings that take a path or any text, as against one of a few choices."""

    def is_free(kind: Any) -> bool:
        return kind in (Path, str) or any(map(is_free, typing.get_args(kind)))

    modules = (
        importlib.import_module(f"gpuvec.settings.{found.name}")
        for found in pkgutil.iter_modules(gpuvec.settings.__path__)
    )
    classes = (
        item
        for module in modules
        for item in vars(module).values()
        if isinstance(item, type) and issubclass(item, Settings)
    )
    return {name for owner in classes for name, kind in typing.get_type_hints(owner).items() if is_free(kind)} | {
        "corpus"
    }
