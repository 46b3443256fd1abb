"""The phrases of a corpus, found or listed: their counts, spellings and names."""

import dataclasses
import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gpuvec.artifacts.columns import merged_note
from gpuvec.artifacts.privacy import private
from gpuvec.artifacts.tables import read_words
from gpuvec.counting.collocations import Words, collocations
from gpuvec.counting.listed import stop_mask
from gpuvec.counting.spellings import NO_FORM, Tally
from gpuvec.errors import InputError
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens import tokenize
from gpuvec.tokens.layout import CHUNK
from gpuvec.tokens.strings import Strings
from gpuvec.words.lexicon import Lexicon
from gpuvec.words.listing import first_few
from gpuvec.words.lookup import parts
from gpuvec.words.normalizer import ELIDING, Normalizer, clean
from gpuvec.words.normalizing import renormalized
from gpuvec.words.sequences import NO_WORD, SequenceIndex
from gpuvec.words.usage import Read, Sample
from gpuvec.words.word_table import WordTable, has_capital, positions, written

# The fewest occurrences of a phrase that is found, whatever --min-count.
LEAST_COUNT = 10
LONGEST_LISTED = 16
# With this share of its occurrences inside one longer phrase, york city is a piece of that and no phrase.
_PIECE = 0.8
# Words that always stand between the same neighbours are part of a repeated sentence.
_LEAST_VARIETY = 3
# The share of its occurrences with which a phrase's plain spelling names it: interest rate, but united states.
_PLAIN_SHARE = 0.1
_SAMPLE_CHUNKS = 48, 256
_SHOWN = 6


class Phrases(NamedTuple):
    """`entries` are their rows, most frequent first, for `Lexicon.with_phrases`. `numbers` are those of candidates."""

    entries: Lexicon
    numbers: np.ndarray
    notes: list[str]


@dataclasses.dataclass(frozen=True)
class Candidates:
    """Sequences of word numbers that may be phrases, and the `index` that finds them among the tokens.

    `typed` has the user's spelling of those that were asked for. `listed` has each phrase of --phrases and any sequence
    that it means, or is None where phrases are found.
    """

    sequences: list[tuple[int, ...]]
    index: SequenceIndex
    typed: dict[tuple[int, ...], str]
    listed: dict[str, tuple[int, ...] | None] | None
    table: WordTable
    untagged: WordTable


def propose_phrases(
    choice: str | Path | Sequence[str],
    table: WordTable,
    read: Read,
    token_count: int,
    stop: np.ndarray,
    min_count: int,
    limit: int,
    runtime: Runtime,
    form_counts: np.ndarray | None = None,
    also: Sequence[str] = (),
) -> Candidates:
    """`choice` is auto, none, a file or a list. For auto, every rank calls this and reads some of a sample.

    `read(start, stop)` may leave tokens out, and `form_counts` are then the counts of the rest. `stop` is a mask.
    Unless `choice` is none, the phrases `also` count too.
    """
    if choice == "none":
        return Candidates([], SequenceIndex([], np.full(len(table.forms), NO_WORD)), {}, {}, table, table)
    untagged = _untagged(table)
    classes = _classes(untagged)
    form_classes = classes[untagged.form_words]
    wanted, listed = _meanings(also, untagged, classes) if also else {}, None
    if choice == "auto":
        counts = table.form_counts if form_counts is None else form_counts
        words = _words(untagged, form_classes, counts, stop if untagged is table else None)
        sample = Sample.of(read, token_count, int(np.clip(token_count // CHUNK // 8, *_SAMPLE_CHUNKS)))
        sequences = collocations(words, sample, max(min_count, LEAST_COUNT), limit * 3 // 2, runtime)
    else:
        phrases = read_words(choice, phrases=True) if isinstance(choice, str | os.PathLike) else list(choice)
        meanings = _meanings(phrases, untagged, classes)
        wanted, sequences = meanings | wanted, list(meanings.values())
        listed = {phrase: meanings.get(phrase) for phrase in phrases}
    typed = {sequence: phrase for phrase, sequence in reversed(wanted.items())}
    sequences = list(dict.fromkeys([*sequences, *wanted.values()]))
    return Candidates(sequences, SequenceIndex(sequences, form_classes), typed, listed, table, untagged)


def choose_phrases(candidates: Candidates, tally: Tally, min_count: int, limit: int) -> Phrases:
    """From the candidates' tally in the whole text: all that were asked for and occur, and up to `limit` others."""
    sequences, typed, counts = candidates.sequences, candidates.typed, tally.counts
    kept = (counts > 0) & np.array([sequence in typed for sequence in sequences], bool)
    order = np.argsort(-counts, kind="stable")
    if candidates.listed is None:
        is_varied = np.bitwise_count(tally.neighbours) >= _LEAST_VARIETY
        sound = (counts >= max(min_count, LEAST_COUNT)) & is_varied & ~_pieces(sequences, counts)
        kept[order[sound[order]][:limit]] = True
    order = order[kept[order]]
    entries = Lexicon.of_words([])
    if len(order):
        chosen = [sequences[number] for number in order.tolist()]
        keys = _keys(candidates.untagged, chosen)
        entries = _entries(candidates.table, tally, order, keys, list(map(typed.get, chosen)), min_count)
        # A text that came as lists of tokens may hold a phrase as one token, and that word keeps the name.
        taken = positions(candidates.table.words, entries.words)
        new = np.flatnonzero([name not in taken for name in entries.words])
        entries, order = entries.take(new), order[new]

    shown = first_few(entries.words, _SHOWN, ".")
    notes = [f"{len(entries):,} phrase{'' if len(entries) == 1 else 's'}: {shown}"] if len(entries) else []
    if listed := candidates.listed:
        names = dict(zip((sequences[number] for number in order.tolist()), entries.words, strict=True))
        found = [names.get(sequence or ()) for sequence in listed.values()]
        notes += merged_note(list(listed), found, remedy="")
        if missing := [phrase for phrase, name in zip(listed, found, strict=True) if not name]:
            shown = private(", ".join(missing[:_SHOWN]))
            notes.append(f"Listed, but not two or more adjacent words of the text: {shown} ({len(missing):,} in all).")
    return Phrases(entries, order, notes)


def phrase_index(table: WordTable, typed: Sequence[str]) -> tuple[SequenceIndex, list[int | None]]:
    """What finds these phrases among a corpus's tokens, and the number that it gives to each.

    That is None for a single word, or if the corpus lacks one of the words. Two spellings may share a number.
    """
    untagged = _untagged(table)
    classes = _classes(untagged)
    meanings = _meanings(typed, untagged, classes)
    numbers = {sequence: number for number, sequence in enumerate(dict.fromkeys(meanings.values()))}
    index = SequenceIndex(list(numbers), classes[untagged.form_words])
    return index, [numbers[meanings[phrase]] if phrase in meanings else None for phrase in typed]


def _untagged(table: WordTable) -> WordTable:
    return renormalized(table, table.normalizer.rules()) if table.tagged else table


def _classes(table: WordTable) -> np.ndarray:
    """For each word, then punctuation, the word that stands for it in a phrase.

    The corpus may have set rates apart from rate, but interest rates is still interest rate.
    """
    origins = table.normalizer.origins
    classes = np.append(np.arange(len(table.words), dtype=np.int32), np.int32(NO_WORD))
    numbers = positions(table.words, [*origins, *origins.values()])
    chosen = {word: number for word, number in numbers.items() if word not in origins}
    for word in filter(numbers.__contains__, origins):
        classes[numbers[word]] = chosen.setdefault(origins[word], numbers[word])
    return classes


def _words(table: WordTable, form_classes: np.ndarray, form_counts: np.ndarray, stop: np.ndarray | None) -> Words:
    """No phrase that is found begins or ends with a function word, even if the user counts those."""
    counts = np.bincount(form_classes + 1, form_counts, len(table.words) + 1)[1:].astype(np.int64)
    first_bytes = table.words.data[table.words.offsets[:-1]]
    stopped = stop_mask(table, "auto")
    is_content = ~stopped if stop is None else ~(stopped | stop)
    capitalised, common = np.zeros(len(table.forms), bool), np.flatnonzero(form_counts > 1)
    capitalised[common] = has_capital(table.forms, common)
    return Words(form_classes, capitalised, counts, is_content, stopped & (first_bytes > ord("9")))


def _meanings(listed: Sequence[str], table: WordTable, classes: np.ndarray) -> dict[str, tuple[int, ...]]:
    """The words of each typed phrase that has two or more, if the text has them all."""
    typed = list(tokenize((" ".join(parts(phrase)) for phrase in listed), table.normalizer.language))
    if (longest := max(typed, key=len, default=[])) and len(longest) > LONGEST_LISTED:
        raise InputError(
            f"The phrase that starts {' '.join(longest[:4])!r} has {len(longest):,} words, and the limit is "
            f"{LONGEST_LISTED}. Give --phrases one phrase a line."
        )
    distinct = list(dict.fromkeys(itertools.chain(*typed)))
    found = zip(distinct, table.find(distinct), strict=True)
    known = {word: int(classes[number]) for word, number in found if number is not None}
    return {
        phrase: tuple(map(known.__getitem__, words))
        for phrase, words in zip(listed, typed, strict=True)
        if len(words) > 1 and known.keys() >= set(words)
    }


def _pieces(sequences: list[tuple[int, ...]], counts: np.ndarray) -> np.ndarray:
    numbers, inside = {sequence: number for number, sequence in enumerate(sequences)}, [0] * len(sequences)
    for sequence, count in zip(sequences, counts.tolist(), strict=True):
        for length in range(2, len(sequence)):
            for piece in sequence[:length], sequence[-length:]:
                if piece in numbers:
                    inside[numbers[piece]] = max(inside[numbers[piece]], count)
    return np.array(inside) >= _PIECE * counts


def _keys(table: WordTable, sequences: list[tuple[int, ...]]) -> list[str]:
    """What `phrase_keys` gives for any spelling of each."""
    numbers = list(set(itertools.chain(*sequences)))
    words = table.words.take(np.array(numbers, np.int64)).tolist()
    keys = dict(zip(numbers, map(table.normalizer.origins.get, words, words), strict=True))
    return [" ".join(map(keys.__getitem__, sequence)) for sequence in sequences]


def _entries(
    table: WordTable, tally: Tally, order: np.ndarray, keys: list[str], typed: list[str | None], min_count: int
) -> Lexicon:
    """The rows of the sequences `order`. One that was `typed` is named so."""
    normalizer, moved = table.normalizer, np.full(len(tally.counts), -1, np.int32)
    moved[order] = np.arange(len(order))
    rows, counts = moved[tally.spellings[:, 0]], tally.spelling_counts
    ranked = np.flatnonzero(rows >= 0)[np.argsort(-counts[rows >= 0], kind="stable")]
    capitals = counts[ranked] * has_capital(table.forms, tally.spellings[ranked, 1].astype(np.int64))
    capitals = np.bincount(rows[ranked], capitals, len(order)).astype(np.int64)
    is_commonest = np.zeros(len(ranked), bool)
    is_commonest[np.unique(rows[ranked], return_index=True)[1]] = True
    ranked = ranked[is_commonest | (counts[ranked] >= min_count)]
    spellings, rows, counts = _texts(table, tally.spellings[ranked, 1:]), rows[ranked], counts[ranked]

    names = _names(spellings, keys, rows, counts >= _PLAIN_SHARE * tally.counts[order][rows], typed, normalizer)
    shared = np.flatnonzero(counts >= min_count)
    return Lexicon(
        names,
        tally.counts[order],
        np.zeros(len(order), bool),
        np.ones(len(order), bool),
        capitals,
        normalizer,
        forms=Strings.of([*(spellings[number] for number in shared.tolist()), *keys]),
        form_rows=np.append(rows[shared], np.arange(len(keys))).astype(np.int32),
        form_counts=np.append(counts[shared], np.zeros(len(keys), np.int64)),
    )


def _names(
    spellings: list[str],
    keys: list[str],
    rows: np.ndarray,
    is_usual: np.ndarray,
    typed: list[str | None],
    normalizer: Normalizer,
) -> list[str]:
    """Each row's commonest spelling in lower case, or a usual one whose last word is plain. `spellings` are ranked."""
    lowers = _lowered("\0".join(spellings), normalizer).split("\0")
    owners = dict(zip(spellings[::-1], rows[::-1].tolist(), strict=True))
    commonest = np.unique(rows, return_index=True)[1].tolist()
    wished = [lowers[number] for number in commonest]
    for number, row in zip(np.flatnonzero(is_usual).tolist(), rows[is_usual].tolist(), strict=True):
        if lowers[number] != wished[row]:
            start, _, last = lowers[number].rpartition(" ")
            if last == keys[row].rpartition(" ")[2] and start == wished[row].rpartition(" ")[0]:
                wished[row] = lowers[number]
    names = []
    for row, (name, phrase) in enumerate(zip(wished, typed, strict=True)):
        wish = _lowered(" ".join(parts(clean(phrase))), normalizer) if phrase else name
        # A name must find its own row, so it cannot be a spelling or the name of another phrase.
        names.append(wish if owners.setdefault(wish, row) == row else spellings[commonest[row]])
    return names


def _texts(table: WordTable, forms: np.ndarray) -> list[str]:
    """Each row of form numbers as it was written."""
    is_form = forms != NO_FORM
    spelt = table.forms.take(forms[is_form].astype(np.int64))
    if table.tagged:
        spelt = Strings.of(map(written, spelt))
    data = spelt.data.copy()
    data[np.delete(spelt.offsets[1:] - 1, np.cumsum(is_form.sum(axis=1)) - 1)] = ord(" ")
    texts = map(clean, Strings(data).tolist())
    return [text.replace("' ", "'") for text in texts] if table.normalizer.language in ELIDING else list(texts)


def _lowered(text: str, normalizer: Normalizer) -> str:
    return text if normalizer.mode == "none" else normalizer.lower(text)
