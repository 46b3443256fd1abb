"""How well dimensions line up with categories of words (Şenel, Utlu, Yücesoy, Koç and Çukur 2018)."""

from collections.abc import Mapping

import numpy as np

from gpuvec.evaluation.scores import Score, look_up, scores_of
from gpuvec.interchange.sets import Categories
from gpuvec.model.model import Model
from gpuvec.model.ranking import best

# The paper's lambda: a category of n words is sought among a dimension's top 5n.
_LENIENCY = 5


def interpretability_scores(models: Mapping[str, Model], categories: Categories) -> list[Score]:
    """The score falls as the vocabulary grows, so only the words that every model has are ranked."""
    vocabulary = _common_rows(list(models.values()))
    rows, missing = look_up(models, [[word] for _, words in categories.items for word in words], 1)
    positions = np.empty(rows.shape[:2], np.intp)
    for index, model in enumerate(models.values()):
        position = np.full(len(model) + 1, -1)  # The extra place is an absent word's.
        position[vocabulary[index]] = np.arange(vocabulary.shape[1])
        positions[index] = position[rows[index, :, 0]]
    covered = (positions >= 0).all(axis=0) & (positions == positions[0]).all(axis=0)
    labels = np.repeat(np.arange(len(categories.items)), [len(words) for _, words in categories.items])
    # Two words of a category that share a lemma count once.
    members = np.unique([labels[covered], positions[0, covered]], axis=1)
    values = np.full(len(models), np.nan)
    if covered.any():
        values[:] = [_score(model, own, *members) for model, own in zip(models.values(), vocabulary, strict=True)]
    shared = {"set": categories.name, "covered": int(covered.sum()), "total": len(covered), "dropped": 0}
    return scores_of(models, values, np.empty((len(models), 0)), missing, measure="interpretability", **shared)


def _common_rows(models: list[Model]) -> np.ndarray:
    """Each model's rows of the words that all have: models x words."""
    smallest = min(models, key=len)
    if all(model.words == smallest.words for model in models):
        return np.tile(np.arange(len(smallest)), (len(models), 1))
    rows = np.array([model.lexicon.find_many(smallest.words) for model in models])
    rows = rows[:, (rows >= 0).all(axis=0)]
    for index in range(len(models)):  # Of words that some model merges, the commonest stands for all.
        rows = rows[:, np.sort(np.unique(rows[index], return_index=True)[1])]
    return rows


def _score(model: Model, vocabulary: np.ndarray, labels: np.ndarray, members: np.ndarray) -> float:
    """`members` are positions in `vocabulary`, and `labels` their categories, ascending."""
    _, starts, sizes = np.unique(labels, return_index=True, return_counts=True)
    limits = np.repeat(_LENIENCY * sizes, sizes)
    distinct, slots = np.unique(members, return_inverse=True)
    slot_of = np.full(len(vocabulary), len(distinct))  # Words in no category share a spare slot.
    slot_of[distinct] = np.arange(len(distinct))
    whole, depth, total = np.array_equal(vocabulary, np.arange(len(model))), int(limits.max()), 0.0
    for block in model.column_blocks():
        block = block if whole else block.take(vocabulary, axis=1)
        shares = np.zeros(len(block))
        for directed in (block, -block) if block.min() < 0 else (block,):
            top = best(directed, depth, above=0)
            places = np.full((len(block), len(distinct) + 1), depth, np.int32)
            places[top.rows, slot_of[top.columns]] = top.places
            found = np.add.reduceat(places[:, slots] < limits, starts, axis=1, dtype=np.int32)
            shares = np.maximum(shares, (found / sizes).max(axis=1))
        total += shares.sum()
    return total / len(model.dimensions)
