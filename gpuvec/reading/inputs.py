"""Telling what a caller gave: paths and corpora, a table, or items such as texts and token lists."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.output import PathLike
from gpuvec.errors import InputError
from gpuvec.reading.lines import count_words

# A path or a Corpus, or several; a table; or texts, token lists or records.
Text = PathLike | Corpus | Iterable[Any]

_JUDGED = 200
_PATH = re.compile(
    r"([~.]*/|[A-Za-z]:\\|\\\\).*|.*[^\s.]\.(txt|csv|tsv|jsonl?|xml|html?|md|parquet|xlsx|docx|pdf|h5|gz|bz2|xz|zst)"
)


def is_table(text: object) -> bool:
    return hasattr(text, "iloc") or (hasattr(text, "__arrow_c_stream__") and hasattr(text, "schema"))


def classified(text: Text) -> Text:
    """`text` as a list if it holds paths and corpora, and else as a table, an iterable, or an iterator of all items."""
    if isinstance(text, str | os.PathLike | Corpus):
        return [text]
    if isinstance(text, _Items):
        return text
    if isinstance(text, bytes | Mapping) or not (isinstance(text, Iterable) or is_table(text)):
        raise InputError(
            f"Cannot read text from {type(text).__name__}. Give paths, a DataFrame, texts, or lists of tokens."
        )
    if is_table(text) and getattr(text, "ndim", 2) == 2:
        return text
    items: Iterator[Any] = iter(text.to_pylist() if hasattr(text, "to_pylist") else text)
    first = list(itertools.islice(items, 1))
    if first and isinstance(first[0], str):
        first += itertools.islice(items, _JUDGED - 1)
    if hasattr(text, "iloc"):  # A Series holds texts, however short, unless they all name files.
        names_files = first and all(isinstance(item, os.PathLike) or _exists(item) for item in first)
        return list(text) if names_files else text
    whole = itertools.chain(first, items)
    if first and (isinstance(first[0], os.PathLike | Corpus) or (isinstance(first[0], str) and not _are_texts(first))):
        return list(whole)
    if not isinstance(text, Sequence):
        return whole
    # A list of generators can be read only once, too.
    inner = [part for item in first if isinstance(item, tuple | list) for part in item[:1]]
    return whole if any(issubclass(kind, Iterator) for kind in {*map(type, text), *map(type, inner)}) else _Items(text)


class _Items:
    """Items that can be read again."""

    def __init__(self, items: Sequence[Any]) -> None:
        self._items = items

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)


def as_paths(text: Text) -> list[Path | Corpus] | None:
    """The paths and corpora in a classified `text`, or None if it holds its text itself."""
    if not isinstance(text, list):
        return None
    for number, item in enumerate(text, 1):
        if not isinstance(item, str | os.PathLike | Corpus):
            raise InputError(f"Item {number:,} is a {type(item).__name__} among paths. Give paths, or lists of tokens.")
        if isinstance(item, str) and not _exists(item):
            texts = " Texts are read from a list of several sentences, or each as a list of tokens."
            raise InputError(
                f"{item[:200]} does not exist. Give text files or folders."
                + (texts if len(text) > 1 or " " in item else "")
            )
    return [item if isinstance(item, Corpus) else Path(item) for item in text]


def _exists(item: object) -> bool:
    return isinstance(item, str) and os.path.exists(item)  # noqa: PTH110 (Path.exists raises on a long text.)


def _are_texts(items: list[Any]) -> bool:
    """Whether strings are clearly no paths. A mistyped path must not become a corpus of three words."""
    strings = [item for item in items if isinstance(item, str) and item.strip()]
    if any(isinstance(item, os.PathLike | Corpus) for item in items):
        return False

    def is_path(item: str) -> bool:
        folder = item.rpartition("/")[0]
        return len(item) < 256 and bool(_exists(item) or _exists(folder) or _PATH.fullmatch(item))

    if 10 * sum(map(is_path, strings)) > len(strings):
        return False
    lengths = list(map(count_words, strings))
    if len(strings) == 1:
        return lengths[0] > 8 or (lengths[0] > 1 and strings[0].rstrip()[-1] in ".!?。！？")
    return 2 * sum(length >= (2 if len(strings) >= 20 else 3) for length in lengths) >= len(strings) > 0
