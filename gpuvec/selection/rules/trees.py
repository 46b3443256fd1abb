"""The initial rules (IR): what the classification trees agree on."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from gpuvec.selection.rules.features import BOTH, NEITHER, WF, Features
from gpuvec.selection.rules.rulebook import Rule, Threshold, holds
from gpuvec.words.tags import TAGS

ALL_WORDS = "all words"
# A branch is noisy if it has less than this share of its tree's words, or if too few that it passes have label 1.
SMALLEST_LEAF, PURITY = 0.01, 0.9
# A part of speech with fewer labelled words gets no tree.
FEWEST_WORDS = 20
# The purity that a rule may lose by dropping a condition.
_SLACK = 0.02


def fit_trees(features: Features, seed: int) -> dict[str, DecisionTreeClassifier]:
    """Trees from the normalised features to the labels: one for all words, and one for each part of speech."""
    labelled = features.labels != NEITHER
    groups = {f"{name}s": labelled & (features.tags == tag) for tag, name in TAGS.items()}
    groups = {ALL_WORDS: labelled} | {name: words for name, words in groups.items() if words.sum() >= FEWEST_WORDS}
    return {
        name: DecisionTreeClassifier(min_samples_leaf=SMALLEST_LEAF, min_impurity_decrease=1e-3, random_state=seed).fit(
            features.normalized[words], features.labels[words]
        )
        for name, words in groups.items()
    }


def shared_rules(trees: dict[str, DecisionTreeClassifier], features: Features) -> tuple[Rule, ...]:
    """The rules whose form most trees have, each with the loosest thresholds that any of those trees gives it."""
    forms: dict[tuple[tuple[int, str], ...], dict[str, Rule]] = defaultdict(dict)
    for name, tree in trees.items():
        rules = (_simplified(rule, features) for rule in _accepting_branches(tree))
        clean = [rule for rule in rules if rule and rule[0].feature == WF and _purity(rule, features) >= PURITY]
        # Of one tree's rules of one form, the one that passes most words is taken.
        for rule in sorted(clean, key=lambda rule: holds(rule, features.normalized).sum()):
            forms[tuple((condition.feature, condition.relation) for condition in rule)][name] = rule
    shared = [found for found in forms.values() if 2 * len(found) > len(trees)]
    return tuple(sorted(tuple(map(_loosest, zip(*found.values(), strict=True))) for found in shared))


def _loosest(conditions: tuple[Threshold, ...]) -> Threshold:
    return min(conditions) if conditions[0].relation == ">" else max(conditions)


def _accepting_branches(classifier: DecisionTreeClassifier, node: int = 0, path: Rule = ()) -> Iterator[Rule]:
    """The conditions on the way to each leaf of label 1 (BOTH), WF first."""
    tree = classifier.tree_
    if tree.children_left[node] < 0:
        if classifier.classes_[tree.value[node].argmax()] == BOTH:
            yield tuple(sorted(path))
        return
    for relation, child in (("<=", tree.children_left[node]), (">", tree.children_right[node])):
        condition = Threshold.rounded(tree.feature[node], relation, tree.threshold[node])
        # A later test of the same kind is always the stricter.
        earlier = (other for other in path if other[:2] != condition[:2])
        yield from _accepting_branches(classifier, child, (*earlier, condition))


def _simplified(rule: Rule, features: Features) -> Rule:
    """Without the conditions that only exclude another accepting branch.

    Those depend on the order of a tree's splits, and would hide that two trees found the same rule.
    """
    enough = _purity(rule, features) - _SLACK
    while len(rule) > 1:
        shorter = [rule[:index] + rule[index + 1 :] for index in range(len(rule))]
        # Upper bounds are tried first, since most such conditions are those.
        order = sorted(range(len(rule)), key=lambda index: rule[index].relation)
        found = next((shorter[index] for index in order if _purity(shorter[index], features) >= enough), None)
        if found is None:
            break
        rule = found
    return rule


def _purity(rule: Rule, features: Features) -> float:
    """The share of label 1 among all the words that the rule passes, whatever their part of speech."""
    passed = holds(rule, features.normalized)
    return float(np.mean(features.labels[passed] == BOTH)) if passed.any() else 0.0
