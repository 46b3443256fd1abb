"""MediaWiki XML dumps. gensim parses the pages and strips their markup."""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import ParseError

from gpuvec.errors import InputError
from gpuvec.reading.pieces import Piece, Reading
from gpuvec.runtime.optional import require_gensim

# gensim leaves the marks of bold, italics, headings and lists.
_EMPHASIS = re.compile(r"'{2,}|={2,}|^[*#:;]+", re.MULTILINE)


def read_mediawiki(stream: IO[str], reading: Reading) -> Iterator[Piece]:
    require_gensim("Reading a MediaWiki dump", "Or extract its text with WikiExtractor.")
    from gensim.corpora import wikicorpus

    try:
        for title, markup, _ in wikicorpus.extract_pages(stream, filter_namespaces=("0",)):
            if markup and not markup.lstrip().lower().startswith("#redirect"):
                yield Piece(_EMPHASIS.sub("", wikicorpus.filter_wiki(markup)), title)
    except (ParseError, ValueError) as error:
        if isinstance(error, UnicodeError | InputError):
            raise
        raise InputError(f"{reading.file.path} is not a whole MediaWiki dump ({error}). Fetch it again.") from error
