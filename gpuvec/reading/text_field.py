"""Choosing, from a table's first records, the field that holds the text."""

from typing import Any, Literal, NamedTuple

from gpuvec.errors import InputError
from gpuvec.reading import cells
from gpuvec.reading.cells import Columns
from gpuvec.reading.lines import count_words, guess_lines
from gpuvec.settings.ingest import IngestSettings

TEXT_NAMES = ("text", "body", "content", "contents", "document", "sentence", "message", "speech", "review", "comment")
SAMPLE_RECORDS = 200
# A field is prose if its values have this many words on average, within this many first characters.
_PROSE_WORDS, _SAMPLE_CHARACTERS = 4, 8000


class TextField(NamedTuple):
    """What the field `holds` in each record, and its `layout`: what a line end means in it."""

    name: str
    holds: Literal["text", "tokens", "paragraphs"] = "text"
    layout: str = "paragraph"


def choose_text(first: Columns, settings: IngestSettings, source: object) -> TextField:
    """`source` names the table in an error."""
    values = {name: cells.as_list(column) for name, column in cells.with_members(first, lambda _: True)}
    texts = {name: list(map(_readable, column)) for name, column in values.items()}
    nested = {name for name, column in values.items() if name not in first or any(map(cells.is_container, column))}
    name = _text_name(texts, nested, settings.text_field, source)
    if cells.is_string_list(next(filter(cells.is_filled, values[name]), None)):
        items = [item for value in values[name] if cells.is_string_list(value) for item in value[:100]]
        is_prose = sum(map(count_words, items)) >= _PROSE_WORDS * len(items) > 0
        return TextField(name, "paragraphs") if is_prose else TextField(name, "tokens", "tokens")
    if settings.lines not in ("auto", "document"):
        return TextField(name, layout=settings.lines)
    sample = "\n\n".join(text[:2000] for text in texts[name] if text)
    is_wrapped = settings.lines == "auto" and guess_lines(sample) == "wrapped"
    return TextField(name, layout="wrapped" if is_wrapped else "paragraph")


def _readable(value: Any) -> str:
    return (" ".join(value) if cells.is_string_list(value) else cells.as_text(value) or "")[:_SAMPLE_CHARACTERS]


def _text_name(texts: dict[str, list[str]], nested: set[str], wanted: str | None, source: object) -> str:
    """`nested` are the fields that hold lists or objects, or lie inside them."""
    names = [name for name in texts if name not in nested or any(texts[name])] or list(texts)
    if wanted:
        found = [wanted] if wanted in names else [name for name in names if name.lower() == wanted.strip().lower()]
        problem = f"has no field {wanted!r}"
    else:
        found = names if len(texts) == 1 else _candidates({name: texts[name] for name in names}, nested)
        problem = "does not make clear which field holds the text"
    if len(found) != 1:
        raise InputError(f"{source} {problem}. Give --text-field, one of: {', '.join(names[:30])}.")
    return found[0]


def _candidates(texts: dict[str, list[str]], nested: set[str]) -> list[str]:
    if exact := [name for name in texts if name.lower() == "text"]:
        return exact
    words = {name: sum(map(count_words, column)) for name, column in texts.items()}
    named = [name for name in texts if name.rpartition(".")[2].lower() in TEXT_NAMES and words[name]]
    # A field called "comment" is not the text if another, besides the title, holds far more.
    most = max((count for name, count in words.items() if name.lower() != "title"), default=0)
    if named := [name for name in named if 2 * words[name] >= most]:
        return [name for name in named if name not in nested] or named
    prose = [name for name, column in texts.items() if words[name] >= _PROSE_WORDS * len(column)]
    # Tags and the like are not the text, unless they hold far more than any plain field.
    most_plain = max((words[name] for name in prose if name not in nested), default=0)
    return [name for name in prose if name not in nested or words[name] > 2 * most_plain]
