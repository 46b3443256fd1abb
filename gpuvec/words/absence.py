"""Why a word has no row, and what would give it one."""

import difflib
import enum
from typing import TYPE_CHECKING

from gpuvec.tokens import is_word, tokenize
from gpuvec.words import tags
from gpuvec.words.lookup import Kind, parts, readings

if TYPE_CHECKING:
    from gpuvec.words.lexicon import Lexicon

_SUGGESTED_WORDS = 200_000
_SHOWN_TOKENS = 16


class Absence(enum.IntEnum):
    RARE = 0
    STOP_WORD = 1
    NO_VECTOR = 2


_EXPLANATIONS = {
    Absence.RARE: "is too rare for the vocabulary ({count}). Name it in a --keep file, or lower --min-count, or "
    "raise --vocabulary",
    Absence.STOP_WORD: "is a stop word ({count}). Name it in a --keep file, or use --stopwords none",
    Absence.NO_VECTOR: "has no vector ({count}): it is associated with none of the dimension words. Use more "
    "dimensions or more text",
}


def why_absent(lexicon: "Lexicon", query: str) -> str:
    for kind, text in readings(query, lexicon.normalizer, lexicon.tagged):
        words = [text] if kind is not Kind.BARE else [tags.join(text, tag) for tag in ("", *tags.TAGS)]
        if places := [place for word in words if "\0" not in word and (place := lexicon.absent.find(word)) is not None]:
            count = int(lexicon.absent_counts[min(places)])
            occurrences = f"{count:,} occurrence{'' if count == 1 else 's'}"
            return f"{query!r} {_EXPLANATIONS[Absence(lexicon.absent_reasons[min(places)])].format(count=occurrences)}."
    close = difflib.get_close_matches(
        lexicon.normalizer.lower(query), lexicon.words[:_SUGGESTED_WORDS], n=3, cutoff=0.7
    )
    hint = f" Did you mean {', '.join(close)}?" if close else ""
    if not lexicon.counts.any():
        return f"{query!r} is unknown: these vectors do not have it.{hint}"
    tokens = [query] if query.isascii() and query.isalnum() else next(tokenize([query], lexicon.normalizer.language))
    words = list(filter(is_word, tokens))
    if len(words) > 1 and not all(map(is_word, tokens[tokens.index(words[0]) :][: len(words)])):
        return (
            f"{query!r} is not one word: a text splits it into {' '.join(tokens[:_SHOWN_TOKENS])}, and no phrase "
            "crosses punctuation. Ask for its parts, or join them with _ in the text and build again."
        )
    if len(words) > len(parts(query)):
        return (
            f"{query!r} is not one word: a text splits it into {' '.join(words[:_SHOWN_TOKENS])}, which is not among "
            "the phrases. A --phrases file gives one a vector."
        )
    if len(parts(query)) > 1:
        return f"{query!r} is unknown: it is not among the phrases.{hint} A --phrases file gives one a vector."
    if lexicon.least > 1:
        return (
            f"{query!r} is unknown: it was never seen in the corpus, or is too rare (under {lexicon.least:,} "
            f"occurrences).{hint} For a rare word, use a --keep file, a lower --min-count or a larger --vocabulary."
        )
    return f"{query!r} is unknown: it was never seen in the corpus.{hint}"
