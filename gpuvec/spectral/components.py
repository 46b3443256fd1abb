"""The main component list (MCL): the words that are a spectral model's dimensions."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gpuvec.artifacts.privacy import private
from gpuvec.errors import InputError
from gpuvec.settings.spectral import DEFAULT_DIMS, MAX_DIMS, SpectralSettings
from gpuvec.spectral.ontology import CLASSES, UNCLASSIFIED, WordClass, term_classes, word_classes
from gpuvec.spectral.terms import Terms, find_words
from gpuvec.words.listing import first_few
from gpuvec.words.tags import quotas
from gpuvec.words.word_table import written


@dataclass(frozen=True)
class Components:
    """The word `words[i]` counts for dimension `dimensions[i]`. Without `names`, a dimension has its word's name."""

    words: np.ndarray
    dimensions: np.ndarray
    names: list[str] | None
    notes: list[str]


def listed_components(terms: Terms, words: list[str], settings: SpectralSettings) -> Components:
    """A user's own list, in its order and spelling."""
    found = find_words(terms.table, words)
    if not found:
        raise InputError(
            f"None of the {len(words):,} words of the basis is in the corpus. "
            "Write one word a line, in the corpus's language."
        )
    names: dict[int, str] = {}
    for word, number in found.items():
        names.setdefault(number, word)
    numbers = list(names)[: settings.dims]
    if len(numbers) > MAX_DIMS:
        raise InputError(f"The basis gives {len(numbers):,} components, and the limit is {MAX_DIMS:,}.")
    notes = [f"{len(numbers):,} components from the basis."]
    absent = [word for word in words if word not in found]
    repeated = [word for word, number in found.items() if names[number] != word]
    for some, reason in ((absent, "not in the corpus"), (repeated, "the stem of an earlier word")):
        if some:
            notes.append(f"Left out, {reason} ({len(some):,}): {private(first_few(some, 10))}.")
    return Components(np.array(numbers), np.arange(len(numbers)), [names[number] for number in numbers], notes)


def ontology_components(terms: Terms, settings: SpectralSettings) -> Components:
    """The corpus's most frequent terms of each class, in the published proportions; or all of them, pooled by class."""
    language = terms.table.normalizer.language
    if language != "en" and not settings.ontology:
        raise InputError(
            f"SUMO's terms are English, and the corpus's language is {language}. "
            "Give a list of component words in that language with --basis."
        )
    source = private(", ".join(path.name for path in settings.ontology)) if settings.ontology else "SUMO (© IEEE)"
    members = _members(terms, word_classes(term_classes(settings.ontology)), settings.min_count)
    if settings.pool:
        members.pop(UNCLASSIFIED, None)
    if not members:
        raise InputError(
            f"No term of {source}{' in the six classes' if settings.pool else ''} is in the corpus. "
            "Give a list of component words with --basis, or lower --min-count."
        )
    wanted = settings.dims or DEFAULT_DIMS
    if not settings.pool:
        places = class_places(wanted, {name: len(words) for name, words in members.items()})
        members = {name: words[: places[name]] for name, words in members.items() if places[name]}
    words, sizes = np.concatenate(list(members.values())), [len(some) for some in members.values()]
    listing = ", ".join(f"{name} {size}" for name, size in zip(members, sizes, strict=True))
    if settings.pool:
        note = f"{len(members)} components pool the terms of {source}: {listing}."
        return Components(words, np.repeat(np.arange(len(members)), sizes), list(members), [note])
    notes = [f"{len(words):,} components from {source}: {listing}."]
    if len(words) < wanted:
        notes.append(f"The corpus has no more of these terms, so there are fewer than {wanted:,} dimensions.")
    return Components(words, np.arange(len(words)), None, notes)


def _members(terms: Terms, classes: Mapping[str, WordClass], min_count: int) -> dict[str, np.ndarray]:
    """The terms of each class that has any: whole terms first, and then by frequency.

    The frequency is that of the word as the ontology spells it, in lower case. The stem's frequency would rank
    Stating as high as state, and capitalised uses would fill a class with the names of the months.
    """
    word_of: dict[int, str] = {}
    for word, number in find_words(terms.table, classes).items():
        if not terms.stop[number] and terms.counts[number] >= min_count:
            word_of.setdefault(number, word)
    table, as_spelt = terms.table, Counter[str]()
    forms = np.flatnonzero(np.isin(table.form_words, list(word_of)))
    for form, count in zip(table.forms.take(forms), table.form_counts[forms].tolist(), strict=True):
        as_spelt[written(form)] += count
    order = sorted(
        (classes[word].is_part, -as_spelt[word], -terms.counts[number], word, number)
        for number, word in word_of.items()
    )
    members: dict[str, list[int]] = {name: [] for name in (*CLASSES, UNCLASSIFIED)}
    for *_, word, number in order:
        members[classes[word].name].append(number)
    return {name: np.array(numbers) for name, numbers in members.items() if numbers}


def class_places(total: int, available: Mapping[str, int]) -> dict[str, int]:
    """`total` places in the published proportions. A class that runs out passes its places to the others."""
    shares = {name: share for name, (_, share) in CLASSES.items() if name in available}
    assigned: dict[str, int] = {}
    while shares:
        places = quotas(total - sum(assigned.values()), shares)
        short = [name for name in shares if available[name] < places[name]]
        if not short:
            assigned |= places
            break
        for name in short:
            assigned[name] = available[name]
            del shares[name]
    return assigned | {UNCLASSIFIED: min(total - sum(assigned.values()), available.get(UNCLASSIFIED, 0))}
