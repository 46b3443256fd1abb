"""MediaWiki XML dumps. gensim strips the markup of their articles."""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import ParseError, iterparse

from gpuvec.errors import InputError
from gpuvec.reading.files import Reading
from gpuvec.reading.text_batches import Piece
from gpuvec.runtime.optional import require_gensim

# gensim leaves the marks of bold, italics, headings and lists.
_EMPHASIS = re.compile(r"'{2,}|={2,}|^[*#:;]+", re.MULTILINE)
# It takes any < for the start of a tag, and knows pictures and categories only by their English names.
_LESS_THAN = re.compile(r"<(?![A-Za-z/!])")
_PICTURE = re.compile(r"\[\[[^][|:\n]+:(?=[^][|\n]+\.\w{3,4} *[|\]])")
_ARTICLE_NAMESPACE, _CATEGORY_NAMESPACE = "0", "14"


def read_mediawiki(stream: IO[str], reading: Reading) -> Iterator[Piece]:
    """The last revision of each article."""
    require_gensim("Reading a MediaWiki dump", "Or extract its text with WikiExtractor.")
    from gensim.corpora.wikicorpus import remove_markup

    page, category = dict[str, str](), "Category"
    try:
        for _, element in iterparse(stream):
            page[name := element.tag.rpartition("}")[2]] = element.text or ""
            if name == "namespace" and element.get("key") == _CATEGORY_NAMESPACE:
                category = page[name]
            elif name == "page":
                text = page.get("text", "")
                is_redirect = "redirect" in page or text.lstrip().lower().startswith("#redirect")
                if page.get("ns", _ARTICLE_NAMESPACE) == _ARTICLE_NAMESPACE and not is_redirect:
                    text = re.sub(rf"(?i)\[\[ *(?:category|{re.escape(category)}) *:[^][]*\]\]", "", text)
                    text = remove_markup(_PICTURE.sub("[[File:", _LESS_THAN.sub("&lt;", text)))
                    yield Piece(_EMPHASIS.sub("", text), page.get("title", ""))
                page = {}
            element.clear()
    except ParseError as error:
        raise InputError(f"{reading.file.path} is not a whole MediaWiki dump ({error}). Fetch it again.") from error
