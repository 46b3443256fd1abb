"""The terms of SUMO, or of any KIF file, sorted into the six classes of the main component list."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.tables import SIZE_LIMIT
from gpuvec.errors import InputError

# In order of precedence: the SUMO terms at the top of each class, and its places among the published 150.
CLASSES = {
    "time": (("TimeMeasure",), 16),
    "personal": (("Human", "SocialRole"), 21),
    "action": (("IntentionalProcess",), 47),
    "event": (("Process",), 15),
    "situation": (("Attribute",), 15),
    "physical entity": (("Object",), 36),
}
# Terms outside the six classes, such as relations and units. They get the places that all six leave empty.
UNCLASSIFIED = "other"

_LINKS = {"subclass", "instance", "subAttribute"}
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|;[^\n]*|[()"]|[^\s()";]+', re.DOTALL)
_WORD_BREAK = re.compile(r"[\W\d_]+")


class WordClass(NamedTuple):
    """A word's class, and whether the word is only a part of a longer term."""

    name: str
    is_part: bool


def read_links(path: PathLike) -> list[tuple[str, str]]:
    """The (term, parent) of each subclass, instance and subAttribute statement that is not part of a rule."""
    if not Path(path).is_file() or Path(path).stat().st_size > SIZE_LIMIT:
        raise InputError(f"{path} is not a file of at most {SIZE_LIMIT >> 20} MiB. Give a KIF file as --ontology.")
    # SUMO's own comments are in Latin-1, and only the terms matter.
    text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    links = [(term, parent) for relation, term, parent in _triples(text, path) if relation in _LINKS]
    if not links:
        raise InputError(f"{path} has no statement such as (subclass Dog Animal). Give a KIF file, in UTF-8.")
    if damaged := next((term for term, _ in links if "\ufffd" in term), None):
        raise InputError(f"{path}: the term {damaged} is not UTF-8 text. Save the file in UTF-8.")
    return links


def _triples(text: str, path: PathLike) -> Iterator[list[str]]:
    """The top-level statements that are made of three plain symbols."""

    def fault(position: int, cause: str) -> InputError:
        line = text.count("\n", 0, position) + 1
        return InputError(f"{path}, line {line}: {cause}. Correct it, or give a KIF file.")

    depth = opened = 0
    tokens: list[str] = []
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token == '"':
            raise fault(match.start(), "a quotation mark is never closed")
        if token[0] == ";":
            continue
        if not depth:
            opened, tokens = match.start(), []
        tokens.append(token)
        depth += (token == "(") - (token == ")")
        if depth < 0:
            raise fault(match.start(), "a parenthesis closes nothing")
        if not depth and len(tokens) == 5 and not any(symbol[0] in '()"?@' for symbol in tokens[1:4]):
            yield tokens[1:4]
    if depth:
        raise fault(opened, "a parenthesis is never closed")


def classify(links: list[tuple[str, str]], known: Mapping[str, str]) -> dict[str, str]:
    """The class of each term that has a parent in `links`, by descent from the top terms or from `known` ones."""
    children = defaultdict(list)
    for term, parent in links:
        children[parent].append(term)
    classes: dict[str, str] = {}
    for name, (tops, _) in CLASSES.items():
        pending = [*tops, *(term for term in known if known[term] == name)]
        while pending:
            term = pending.pop()
            if term not in classes:
                classes[term] = name
                pending += children[term]
    return {term: classes.get(term, UNCLASSIFIED) for term, _ in links}


def sumo_classes() -> dict[str, str]:
    """The class of each term of SUMO. scripts/spectral/derive_sumo.py makes the file."""
    lines = (resources.files("gpuvec.spectral") / "sumo.tsv").read_text(encoding="utf-8").splitlines()
    return dict(line.split("\t") for line in lines if not line.startswith("#"))


def term_classes(files: Iterable[PathLike]) -> dict[str, str]:
    """The class of each term that the KIF `files` define; without files, of SUMO's. They may build on SUMO."""
    links = [link for file in files for link in read_links(file)]
    return classify(links, sumo_classes()) if links else sumo_classes()


def split_term(term: str) -> list[str]:
    """The words of a term: USState gives us and state."""
    marked = "".join(
        f" {letter}" if letter.isupper() and (previous.islower() or following.islower()) else letter
        for previous, letter, following in zip(" " + term, term, term[1:] + " ", strict=False)
    )
    return [word.lower() for word in _WORD_BREAK.split(marked) if len(word) > 1]


def word_classes(classes: Mapping[str, str]) -> dict[str, WordClass]:
    """The class of each word of the terms, in order of precedence.

    A whole term (Music) comes before a term's last word (MakingMusic), and that before any other (MusicGenre).
    """
    precedence = [*CLASSES, UNCLASSIFIED]
    ranked = []
    for term, name in classes.items():
        words = split_term(term)
        for word in words:
            ranked.append((name == UNCLASSIFIED, len(words) > 1, word != words[-1], precedence.index(name), word))
    found: dict[str, WordClass] = {}
    for _, is_part, _, index, word in sorted(ranked):
        found.setdefault(word, WordClass(precedence[index], is_part))
    return found
