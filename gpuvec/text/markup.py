"""The text of HTML and XML files. lxml parses them as a stream, so a file may be of any size."""

import codecs
import html.entities
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from gpuvec.errors import InputError
from gpuvec.tokens.lists import tags

# Marks in the text that is being gathered, which no parser lets through: a block's edge, an unknown element's edge,
# and a line end inside a word.
_BLOCK, _EDGE, _GLUE = "\0", "\1", "\2"
_GLUED = re.compile(rf"-?\s*{_GLUE}\s*")
_LINE_ENDS = re.compile(r"\n\s+")
# An element beside another is a field of a record. One beside text is part of a sentence.
_BREAKS = re.compile(rf"{_BLOCK}[\s{_BLOCK}{_EDGE}]*|{_EDGE}\s*[{_BLOCK}{_EDGE}][\s{_BLOCK}{_EDGE}]*")
_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)(\w+;)")
_DECLARED = re.compile(rb"""<(?:\?xml[^>]*\bencoding|meta[^>]*\bcharset)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)


class Part(NamedTuple):
    """Text whose line ends are spaces, with an empty line between blocks. A part with a `title` starts a document."""

    title: str | None
    text: str


class _Vocabulary(NamedTuple):
    """Elements by their local names, in lower case."""

    marks: dict[str, str]
    hidden: frozenset[str]
    documents: frozenset[str]


def _vocabulary(is_html: bool) -> _Vocabulary:
    """XML's names are HTML's, TEI's and JATS's."""
    inline, block, hidden = tags("inline"), tags("block"), tags("hidden")
    if is_html:
        hidden |= {"head", "title", "noscript", "nav", "select", "rt", "template"}
    else:
        inline = inline - {"s", "u", "q", "time", "code"} | tags("xml_inline")
        block, hidden = block - {"title"} | tags("xml_block"), hidden | tags("xml_hidden")
    marks = dict.fromkeys(inline, "") | dict.fromkeys(block, _BLOCK) | dict.fromkeys(tags("xml_lines"), "\n")
    return _Vocabulary(marks, hidden, frozenset() if is_html else tags("xml_documents"))


class _Gatherer:
    """A parser's target."""

    def __init__(self, is_html: bool) -> None:
        self._vocabulary = _vocabulary(is_html)
        self._parts: list[Part] = []
        self._texts: list[str] = []
        self._path: list[str] = []
        self._hidden_from: int | None = None
        self._is_html, self._glued, self._follows_element = is_html, False, False
        # The document's title, until its first part is made; and the depth of the element that is giving it.
        self._title: str | None = ""
        self._title_from: int | None = None

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name, parent = tag.rpartition("}")[2].lower(), self._path[-1] if self._path else ""
        self._path.append(name)
        if name == "title" and self._title == "" and parent != "svg":
            self._title_from = len(self._path)
        if self._hidden_from is not None:
            return
        if name in self._vocabulary.documents:
            self._flush()
            self._title = ""
        # Of TEI's alternatives, the corrected one is read.
        is_replaced = parent == "choice" and name in ("sic", "orig", "abbr")
        if name in self._vocabulary.hidden or is_replaced or attributes.get("hidden") in ("", "hidden"):
            self._hidden_from = len(self._path)
        else:
            self._glued = attributes.get("break") == "no"
            mark = _GLUE if self._glued else self._vocabulary.marks.get(name, _EDGE)
            # <date>…</date><name>…</name> are two fields, though either could lie inside a word.
            self._texts.append(" " if not mark and self._follows_element and not self._is_html else mark)
        self._follows_element = False

    def end(self, tag: str) -> None:
        if self._title_from == len(self._path):
            self._title_from = None
        self._follows_element = self._hidden_from is None and not self._glued
        if self._follows_element:
            self._texts.append(self._vocabulary.marks.get(self._path[-1], _EDGE))
        elif self._hidden_from == len(self._path):
            self._hidden_from = None
        self._glued = False
        self._path.pop()

    def data(self, text: str) -> None:
        if self._title_from is not None and self._title is not None:
            self._title += text
        if self._hidden_from is None:
            self._texts.append(text)
        self._follows_element = False

    def close(self) -> None:
        self._flush()

    def parts(self) -> list[Part]:
        """What is ready. The last words wait, since the marks that follow them may yet change."""
        if len(self._texts) > 1000 and self._title_from is None:
            ready = (at for at in range(len(self._texts) - 1, 0, -1) if self._texts[at].lstrip()[:1].isalnum())
            if cut := next((at for at in ready if self._texts[at - 1] in (_BLOCK, _EDGE)), 0):
                first, *rest = self._texts[cut:]
                self._texts[cut:] = [first.removesuffix(first.lstrip())]
                self._flush()
                self._texts = [first.lstrip(), *rest]
        parts, self._parts = self._parts, []
        return parts

    def _flush(self) -> None:
        text = "".join(self._texts)
        self._texts = []
        text = _BREAKS.sub(_BLOCK, _GLUED.sub("", text) if _GLUE in text else text).replace(_EDGE, " ")
        text = _LINE_ENDS.sub("\n", text).replace(_BLOCK, "\n\n")
        if self._title is None or text.strip():
            self._parts.append(Part(self._title and " ".join(self._title.split()), text))
            self._title = None


def declared_encoding(beginning: bytes) -> str | None:
    """The encoding that a page or an XML file names for itself. As in a browser, Latin-1 means Windows-1252."""
    match = _DECLARED.search(beginning[:2048])
    try:
        name = match[1].decode() if match and "<".encode(match[1].decode()) == b"<" else None
    except (LookupError, UnicodeError):
        return None
    return "cp1252" if name and codecs.lookup(name).name == "iso8859-1" else name


def read_markup(blocks: Iterable[str], path: Path, is_html: bool) -> Iterator[Part]:
    """The text of the file whose content is `blocks`, end to end. Nothing that it refers to is fetched."""
    from lxml import etree

    gatherer = _Gatherer(is_html)
    options = {"target": gatherer, "encoding": "utf-8", "no_network": True, "huge_tree": True}
    parser = etree.HTMLParser(**options) if is_html else etree.XMLParser(resolve_entities="internal", **options)
    try:
        fed = False
        for block in blocks if is_html else _with_characters(blocks):
            if block := block if fed else block.lstrip():
                parser.feed(block.encode("utf-8", "replace"))
                fed = True
                yield from gatherer.parts()
        if fed:
            parser.close()
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"{path}, line {error.lineno:,}: this is not well-formed XML ({error.msg.rpartition(', line')[0]}). "
            "Mend or fetch it again, or give --format html, which forgives faults."
        ) from error
    yield from gatherer.parts()


def _with_characters(blocks: Iterable[str]) -> Iterator[str]:
    """XML often uses HTML's entities, such as &eacute;, from a DTD that is not at hand. The tokeniser reads those."""

    def escaped(match: re.Match[str]) -> str:
        return f"&amp;{match[1]}" if match[1] in html.entities.html5 else match[0]

    rest = ""
    for block in blocks:
        block = rest + block
        cut = block.rfind("&", -40)
        block, rest = (block, "") if cut < 0 else (block[:cut], block[cut:])
        yield _ENTITY.sub(escaped, block)
    yield _ENTITY.sub(escaped, rest)
