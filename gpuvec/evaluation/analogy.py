"""Accuracy on "a is to b as c is to d", by 3CosAdd and 3CosMul."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from gpuvec.evaluation.scores import Score, look_up, scores_of
from gpuvec.interchange.sets import Questions
from gpuvec.model.model import COSMUL_EPSILON, Model

_TABLE_CELLS = 1 << 24


def analogy_scores(models: Mapping[str, Model], questions: Questions, resamples: int, seed: int) -> list[Score]:
    rows, missing = look_up(models, questions.items, 4)
    ordered = np.sort(rows, axis=2)
    repeats_word = ((ordered[..., 1:] == ordered[..., :-1]) & (ordered[..., 1:] >= 0)).any(axis=(0, 2))
    covered = (rows >= 0).all(axis=(0, 2)) & ~repeats_word
    count = int(covered.sum())
    # Measures x models x questions.
    answers = [_answers(model, own[covered, :3]) for model, own in zip(models.values(), rows, strict=True)]
    right = np.stack(answers, axis=1) == rows[:, covered, 3]
    dropped = int(repeats_word.sum())
    shared = {"set": questions.name, "covered": count, "total": len(questions.items), "dropped": dropped}
    scores = []
    for measure, outcomes in zip(("3cosadd", "3cosmul"), right, strict=True):
        values, resampled = np.full(len(models), np.nan), np.empty((len(models), 0))
        if count:
            # A resample needs only the count of each pattern of right and wrong across the models.
            patterns, sizes = np.unique(outcomes, axis=1, return_counts=True)
            drawn = np.random.default_rng(seed).multinomial(count, sizes / count, resamples)
            values, resampled = outcomes.mean(axis=1), patterns @ drawn.T / count
        scores += scores_of(models, values, resampled, missing, measure=measure, **shared)
    return scores


def _answers(model: Model, given: np.ndarray) -> np.ndarray:
    """The best row by 3CosAdd and by 3CosMul for each (a, b, c): 2 x questions.

    Thousands of questions share a few hundred words, so each word's cosines are computed once, and each (a, b) is
    combined once.
    """
    answers = np.empty((2, len(given)), np.intp)
    triples, capacity = given.tolist(), max(3, _TABLE_CELLS // len(model))
    table, scores = np.empty((capacity, len(model)), np.float32), np.empty(len(model), np.float32)
    for indices, words in _batches(triples, capacity):
        shifted = model.cosines(words, table[: len(words)])
        shifted += 1  # Twice 3CosMul's (cos + 1) / 2. Neither measure's order changes.
        cosines = dict(zip(words, shifted, strict=True))
        for (a, b), group in itertools.groupby(sorted(indices, key=triples.__getitem__), lambda i: triples[i][:2]):
            difference, ratio = cosines[b] - cosines[a], cosines[b] / (cosines[a] + 2 * COSMUL_EPSILON)
            for index in group:
                c = triples[index][2]
                for measure, (combine, relation) in enumerate(((np.add, difference), (np.multiply, ratio))):
                    combine(relation, cosines[c], out=scores)
                    scores[a] = scores[b] = scores[c] = -np.inf
                    answers[measure, index] = scores.argmax()
    return answers


def _batches(triples: list[list[int]], capacity: int) -> Iterator[tuple[range, list[int]]]:
    """Runs of questions that have at most `capacity` distinct words, and those words."""
    start, words = 0, set[int]()
    for index, triple in enumerate(triples):
        if len(words) + 3 > capacity and not words.issuperset(triple):
            yield range(start, index), sorted(words)
            start, words = index, set()
        words.update(triple)
    if words:
        yield range(start, len(triples)), sorted(words)
