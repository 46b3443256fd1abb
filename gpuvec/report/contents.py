"""What the page says about a model, as plain data."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

import gpuvec
from gpuvec.artifacts import privacy
from gpuvec.artifacts.storage import History
from gpuvec.evaluation.scores import Score
from gpuvec.model.model import Model
from gpuvec.model.ranking import best
from gpuvec.report.spellings import spelling_tables
from gpuvec.report.wording import conditions_in_words
from gpuvec.settings.base import flag

_TOP_WORDS = 30
# The page can tell a reader that the model has one of this many words, even if it lacks the vector.
_NAMED_WORDS = 250_000
# A pair's cosine is set against those of this many words with the commonest words, at these percentiles.
_SAMPLED_WORDS, _COMMON_WORDS, _PERCENTILES = 200, 10_000, (99.9, 99, 90)
_CLOSENESS = "its closeness to the words that the dimension stands for, scaled down for a rare word. It is not a count"
_MEANINGS = {
    "anchored": _CLOSENESS,
    "name": _CLOSENESS,
    "explicit": "how much more often than chance it occurs near the dimension's word, as a logarithm (PPMI)",
    "spectral": "the strength of its concordance with the dimension's word, after a wavelet transform",
}
_ANALOGIES = "The percentage of questions such as “man is to king as woman is to …” that the model answers. Chance is 0"
_MEASURES = {
    "spearman": ("similarity", "How well the model ranks pairs of words as people did: 0 is chance, and 100 the same"),
    "3cosadd": ("analogies, by adding", _ANALOGIES),
    "3cosmul": ("analogies, by multiplying", _ANALOGIES),
    "interpretability": ("interpretability", "How far each dimension's top words fall in one category, from 0 to 100"),
}
# Skip-gram's scores on 40 million words of Wikipedia, rounded from the manual's table of methods.
_GOOD_SCORES = {r"^men(?![a-z])": 70, "wordsim|ws.?353": 70, "rg.?65": 75, "simlex": 35, "analog|questions-words": 45}
_SIZES = re.compile(r"([\d,]+) words? in [\d,]+ sentences? and ([\d,]+) documents?")
_COUNTED_AS = {"lemma": "their dictionary form", "stem": "their stem", "lower": "their lower case", "none": "written"}


def contents(model: Model, held: int, about: str, scores: Sequence[Score], notes: bool) -> dict[str, Any]:
    """For a page with the vectors of the first `held` words."""
    lexicon, history = privacy.shareable(model.lexicon, model.history)
    named, language = min(len(model), max(held, _NAMED_WORDS)), lexicon.normalizer.language
    ordinary = np.flatnonzero(~lexicon.stop[:held] | lexicon.stop[:held].all())[:_COMMON_WORDS]
    methods = (name for step in reversed(history) for name in (step.stage, step.settings.get("method")))
    return {
        "version": gpuvec.__version__,
        "words": model.words[:named],
        "allWords": len(model),
        "counts": lexicon.counts[:held].tolist(),
        "lookup": spelling_tables(lexicon if named == len(model) else lexicon.take(np.arange(named))),
        "language": language if lexicon.counts.any() and language != "und" else "",
        "tagged": lexicon.tagged,
        "dimensions": model.dimensions,
        "labels": model.labels,
        "topWords": _top_words(model, held),
        "signed": bool(model.vectors[:held].min() < 0),
        "examples": _examples(model, ordinary),
        "commonest": [model.words[row] for row in ordinary[:12]],
        **_scales(model, ordinary),
        "about": about,
        "facts": _facts(model, history),
        "meaning": next((_MEANINGS[name] for name in methods if name in _MEANINGS), ""),
        "scores": list(map(_score, scores)),
        "stages": [
            {"name": step.stage, "notes": step.notes if notes else [], "settings": _options(step.settings)}
            for step in history
        ],
    }


def _top_words(model: Model, held: int) -> list[list[int]]:
    top_words = []
    for block in model.column_blocks():
        top = best(block[:, :held], _TOP_WORDS, above=0)
        top_words += [rows.tolist() for rows in np.split(top.columns, np.searchsorted(top.rows, range(1, len(block))))]
    return top_words


def _examples(model: Model, ordinary: np.ndarray) -> list[str]:
    """Words to try first: some that label a dimension, and so have a clear meaning, or else some common ones."""
    shown = {model.words[row] for row in ordinary[:3000]}
    words = [label[0] for label in model.labels if label and label[0] in shown] or [model.words[ordinary[0]]]
    return list(dict.fromkeys(words[place] for place in np.linspace(len(words) // 3, len(words) - 1, 8, dtype=int)))


def _scales(model: Model, ordinary: np.ndarray) -> dict[str, Any]:
    """High percentiles of this model's cosines, and how large a dimension's part of a cosine must be to fill a bar."""
    common = model.unit_vectors(ordinary)
    sampled = np.unique(np.linspace(0, len(common) - 1, _SAMPLED_WORDS, dtype=int))
    cosines = common[sampled] @ common.T
    cosines[np.arange(len(sampled)), sampled] = -np.inf
    largest = np.abs(common[sampled] * common[cosines.argmax(axis=1)]).max(axis=1)
    levels = np.percentile(cosines[np.isfinite(cosines)] if len(common) > 1 else [0], _PERCENTILES)
    return {
        "cosineLevels": list(zip(_PERCENTILES, levels.tolist(), strict=True)),
        "fullPart": float(np.percentile(largest, 90)) or 1,
    }


def _facts(model: Model, history: History) -> list[tuple[str, str]]:
    lexicon = model.lexicon
    if not lexicon.counts.any():
        return [("vectors", "made by another tool, from text that this page knows nothing of")]
    sizes = (_SIZES.search(note) for step in history if step.stage == "ingest" for note in step.notes)
    facts = next(([("words", found[1]), ("documents", found[2])] for found in sizes if found), [])
    facts += [
        ("part of the text, where", conditions_in_words(where))
        for step in history
        if (where := step.settings.get("where"))
    ]
    if model.has_base:
        facts.append(("vectors", "start from a general model, so a neighbour or a bias may come from other text"))
    return [*facts, ("words count as", _COUNTED_AS[lexicon.normalizer.mode])]


def _score(score: Score) -> dict[str, str]:
    measure, meaning = _MEASURES[score.measure]
    value, _, interval = score.describe()[0].partition(" ")
    for pattern, good in _GOOD_SCORES.items():
        if re.search(pattern, score.set.lower()):
            meaning += f". About {good} is good: word2vec gets that from 40 million words of Wikipedia"
            break
    covered = f"{score.covered:,} of {score.total:,}"
    shown = {"set": score.set, "measure": measure, "value": value, "interval": interval, "covered": covered}
    return shown | {"meaning": f"{meaning}."}


def _options(settings: dict[str, Any]) -> str:
    """As on the command line."""
    given = {name: value for name, value in settings.items() if value is not False and value not in (None, [])}
    return " ".join(flag(name) if value is True else f"{flag(name)} {_shown(value)}" for name, value in given.items())


def _shown(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_shown, value))
    return f"{value:g}" if isinstance(value, float) else str(value)
