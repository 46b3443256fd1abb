"""The text of HTML and XML files. lxml parses them as a stream, so a file may be of any size."""

import codecs
import html.entities
import re
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from gpuvec.reading.files import Reading
from gpuvec.reading.text_batches import DOCUMENTS, INSIDE, PIECE_CHARACTERS, SENTENCES, Piece
from gpuvec.tokens.lists import tags

# Marks for a block's edge, an unknown element's edge, and a line end inside a word. lxml never gives these as text.
_BLOCK, _EDGE, _GLUE = "\0", "\1", "\2"
_FED_CHARACTERS = 1 << 16
_GLUED = re.compile(rf"-?\s*{_GLUE}\s*")
_LINE_ENDS = re.compile(r"\n\s+")
# Two unknown elements side by side are taken for separate fields, and end a sentence. One amid text does not.
_BREAKS = re.compile(rf"{_BLOCK}[\s{_BLOCK}{_EDGE}]*|{_EDGE}\s*[{_BLOCK}{_EDGE}][\s{_BLOCK}{_EDGE}]*")
_LAST_SPACE = re.compile(r".*[^\W_](?= [^\W_])", re.DOTALL)
_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)(\w+;)")
_DECLARED = re.compile(rb"""<(?:\?xml[^>]*\bencoding|meta[^>]*\bcharset)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)


class _Elements(NamedTuple):
    """Elements by their local names, in lower case."""

    marks: dict[str, str]
    hidden: frozenset[str]
    documents: frozenset[str]


def _elements(is_html: bool) -> _Elements:
    """In XML, the elements of HTML, TEI and JATS are known."""
    inline, block, hidden = tags("inline"), tags("block"), tags("hidden")
    if is_html:
        hidden |= {"head", "title", "noscript", "nav", "select", "rt", "template"}
    else:
        inline = inline - {"s", "u", "q", "time", "code"} | tags("xml_inline")
        block, hidden = block - {"title"} | tags("xml_block"), hidden | tags("xml_hidden")
    marks = dict.fromkeys(inline, "") | dict.fromkeys(block, _BLOCK) | dict.fromkeys(tags("xml_lines"), "\n")
    return _Elements(marks, hidden, frozenset() if is_html else tags("xml_documents"))


class _Gatherer:
    """Collects text from lxml's events. In its pieces a line end is a space, and an empty line ends a block."""

    def __init__(self, is_html: bool) -> None:
        self._elements = _elements(is_html)
        self._pieces: list[Piece] = []
        self._texts: list[str] = []
        self._path: list[str] = []
        self._hidden_from: int | None = None
        self._is_html = is_html
        self._glued = self._follows_element = self._is_empty = False
        self._size, self._last_cut = 0, DOCUMENTS
        # The document's title, and the depth of the element that is giving it.
        self._title = ""
        self._title_from: int | None = None

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name, parent = tag.rpartition("}")[2].lower(), self._path[-1] if self._path else ""
        self._path.append(name)
        if name == "title" and not self._title and parent != "svg":
            self._title_from = len(self._path)
        if self._hidden_from is not None:
            return
        if name in self._elements.documents:
            self._flush(DOCUMENTS)
            self._title = ""
        # Of TEI's alternatives, the corrected one is read.
        is_replaced = parent == "choice" and name in ("sic", "orig", "abbr")
        if name in self._elements.hidden or is_replaced or attributes.get("hidden") in ("", "hidden"):
            self._hidden_from = len(self._path)
        else:
            self._glued = attributes.get("break") == "no"
            mark = _GLUE if self._glued else self._mark(name)
            # <date>…</date><name>…</name> are two fields, though either could lie inside a word.
            self._texts.append(" " if not mark and self._follows_element and not self._is_html else mark)
        self._follows_element, self._is_empty = False, True

    def end(self, tag: str) -> None:
        if self._title_from == len(self._path):
            self._title_from = None
        self._follows_element = self._hidden_from is None and not self._glued
        if self._follows_element:
            mark = self._mark(self._path[-1])
            self._texts.append(" " if mark == _EDGE and self._is_empty else mark)
        elif self._hidden_from == len(self._path):
            self._hidden_from = None
        self._glued = self._is_empty = False
        self._path.pop()

    def data(self, text: str) -> None:
        if self._title_from is not None:
            self._title += text
        if self._hidden_from is None:
            self._texts.append(text)
            self._size += len(text) + 10
        self._follows_element = self._is_empty = False

    def close(self) -> None:
        self._flush(DOCUMENTS)

    def pieces(self) -> list[Piece]:
        """What is ready. The last words wait, since the marks that follow them may yet change."""
        if self._size > PIECE_CHARACTERS and self._title_from is None:
            self._cut()
        pieces, self._pieces = self._pieces, []
        return pieces

    def _mark(self, name: str) -> str:
        return self._elements.marks.get(name, " " if self._is_html else _EDGE)

    def _cut(self) -> None:
        """Make a piece of the text up to the last block, or else up to the last element or space."""
        texts = self._texts
        for mark in _BLOCK, _EDGE, None:
            for at in range(len(texts) - 1, len(texts) // 2 - 1, -1):
                if mark and at and texts[at - 1] == mark and texts[at].lstrip()[:1].isalnum():
                    place = len(texts[at]) - len(texts[at].lstrip())
                elif not mark and (match := _LAST_SPACE.match(texts[at])):
                    place = match.end()
                else:
                    continue
                self._texts = [*texts[:at], texts[at][:place]]
                self._flush(INSIDE)
                self._texts = [texts[at][place:], *texts[at + 1 :]]
                return

    def _flush(self, cut: int) -> None:
        text = "".join(self._texts)
        text = _BREAKS.sub(_BLOCK, _GLUED.sub("", text) if _GLUE in text else text).replace(_EDGE, " ")
        cut = SENTENCES if cut == INSIDE and text.endswith(_BLOCK) else cut
        text = _LINE_ENDS.sub("\n", text).replace(_BLOCK, "\n\n")
        self._pieces.append(Piece(text, " ".join(self._title.split()), self._last_cut, cut))
        self._texts, self._size, self._last_cut = [], 0, cut


def declared_encoding(beginning: bytes) -> str | None:
    """The encoding that a page or an XML file names for itself. As in a browser, Latin-1 means Windows-1252."""
    match = None if beginning.startswith(codecs.BOM_UTF8) else _DECLARED.search(beginning)
    try:
        name = match[1].decode() if match and "<".encode(match[1].decode()) == b"<" else None
    except (LookupError, UnicodeError):
        return None
    return "cp1252" if name and codecs.lookup(name).name == "iso8859-1" else name


def read_markup(stream: IO[str], reading: Reading, is_html: bool) -> Iterator[Piece]:
    """Nothing that the file refers to is fetched."""
    from lxml import etree

    gatherer = _Gatherer(is_html)
    options = {"target": gatherer, "encoding": "utf-8", "no_network": True, "huge_tree": True}
    parser = etree.HTMLParser(**options) if is_html else etree.XMLParser(resolve_entities="internal", **options)
    blocks, fed = iter(lambda: stream.read(_FED_CHARACTERS), ""), False
    try:
        for block in blocks if is_html else _with_entities_escaped(blocks):
            if block := block if fed else block.lstrip():
                parser.feed(block.encode("utf-8", "replace"))
                fed = True
                yield from gatherer.pieces()
        if fed:
            parser.close()
    except etree.XMLSyntaxError as error:
        raise reading.error(
            error.lineno,
            f"this is not well-formed XML ({error.msg.rpartition(', line')[0]}). "
            "Mend or fetch it again, or give --format html, which forgives faults.",
        ) from error
    yield from gatherer.pieces()


def _with_entities_escaped(blocks: Iterable[str]) -> Iterator[str]:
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
