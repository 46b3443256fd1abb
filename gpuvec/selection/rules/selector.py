"""The `rules` selector: measure the candidates, learn the rules or read them, and apply them."""

import numpy as np

from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.output import check_output
from gpuvec.artifacts.privacy import private
from gpuvec.errors import InputError
from gpuvec.selection import word2vec
from gpuvec.selection.rules import agreement, trees
from gpuvec.selection.rules.features import PUBLISHED_LARGEST_WS, PUBLISHED_LAST_WF, WF, WS, Features
from gpuvec.selection.rules.final import final_rules
from gpuvec.selection.rules.rulebook import PUBLISHED_FILE, Rule, Rulebook, any_holds
from gpuvec.selection.task import Choice, Task
from gpuvec.settings.select import PUBLISHED, SelectSettings

FEWEST_CANDIDATES = 20
# The published rules pass a third of C. Under this share, the notes say that the rules pass few.
_FEW = 0.05
# Above this mean cosine, the notes say that word2vec has had too little text.
_PARALLEL = 0.8


def select_rules(task: Task) -> Choice:
    """A word's score is its frequency. The basis's history keeps the rules, as `rulebook`."""
    settings, notes = task.settings, task.notes
    if len(task.candidates) < FEWEST_CANDIDATES:
        raise InputError(
            f"Rules need at least {FEWEST_CANDIDATES} candidates, and there are {len(task.candidates)}. Use more text, "
            "or another method."
        )
    check_rules_output(task.matrix, settings)
    # Files are read before word2vec's long training, so that a fault in one shows at once.
    given = Rulebook.load(PUBLISHED_FILE if settings.rules == PUBLISHED else settings.rules) if settings.rules else None
    scored = agreement.development_pairs(settings.development, task.matrix) if settings.development else None

    features = measure_features(task)
    rulebook = given or _learn(task, features, scored)
    if rulebook.units == PUBLISHED:
        notes.append(
            f"The published thresholds are in ukWaC's units. WF was scaled to {PUBLISHED_LAST_WF:,} at the last word "
            f"of A, and WS to {PUBLISHED_LARGEST_WS:,} at its largest. Both scales are guesses."
        )
    initial, final = rulebook.apply(features)
    notes.append(
        f"A has {features.a_size:,} words, Triple {features.in_triple.sum():,}, IR {initial.sum():,} "
        f"and FR {final.sum():,}" + ("." if rulebook.final else ": with no final rule, FR is IR.")
    )
    kept = {"final": final, "initial": initial, "triple": features.in_triple}[settings.rule_set]
    if not kept.any():
        raise InputError(
            f"The rules pass none of the {len(features):,} candidates, whose WF, WS and NZ reach "
            "{:,.0f}, {:,.1f} and {:,.0f}. Lower their thresholds, or drop --rules.".format(*features.values.max(0))
        )
    if kept.mean() < _FEW:
        notes.append(f"The rules pass only {kept.mean():.1%} of the candidates. Lower thresholds would pass more.")
    if settings.size is not None:
        notes.append("The rules decide how many words are kept: --size was not used.")
    if settings.save_rules:
        rulebook.save(settings.save_rules)
    return Choice(task.candidates[kept], features.values[kept, WF], {"rulebook": str(rulebook)})


def check_rules_output(matrix: Matrix, settings: SelectSettings) -> None:
    if settings.save_rules:
        inputs = [matrix.path, matrix.origin.path, *settings.files]
        check_output(settings.save_rules, inputs)


def measure_features(task: Task) -> Features:
    """The features of the task's candidates."""
    matrix, settings = task.matrix, task.settings
    rows = matrix.context_rows[task.candidates]
    vectors = word2vec.unit_vectors(matrix, rows, settings, task.runtime, task.workspace)
    source = f"the vectors in {private(settings.vectors)}" if settings.vectors else "word2vec, trained on the corpus"
    task.notes.append(f"WS and NZ come from {source} ({vectors.shape[1]:,} dimensions).")
    if lacking := np.count_nonzero(~vectors.any(axis=1)):
        task.notes.append(f"Candidates with no vector there, which come last in WS and NZ: {lacking:,}.")
    features = Features.of(matrix.lexicon.counts[rows], vectors, [matrix.lexicon.tag(row) for row in rows])
    if (cosine := features.values[:, WS].mean() / (len(rows) - 1)) > _PARALLEL:
        task.notes.append(
            f"The vectors are nearly parallel (mean cosine {cosine:.2f}), as word2vec's are after too little text, so "
            "WS and NZ say little. Raise --epochs, or give --vectors."
        )
    return features


def _learn(task: Task, features: Features, scored: list[tuple[int, int, float]] | None) -> Rulebook:
    initial = _initial_rules(task, features)
    passed = any_holds(initial, features.normalized)
    if scored:
        rho = agreement.agreement_with_scores(task, scored, task.candidates[passed])
        measured = f"on {len(scored):,} pairs of {task.settings.development}, which must not be reported"
    else:
        rho = agreement.agreement_with_columns(task, task.candidates[: features.a_size], task.candidates[passed])
        measured = "against the training pairs' cosines on A"
    search = final_rules(features.normalized[passed], rho)
    task.notes.append(
        f"The final rule has rho {100 * search.rho:.1f} {measured}; the best of {search.combinations:,} combinations "
        f"has {100 * search.best_rho:.1f}."
    )
    return Rulebook(initial, search.rules)


def _initial_rules(task: Task, features: Features) -> tuple[Rule, ...]:
    fitted = trees.fit_trees(features, task.settings.seed)
    task.notes.append(f"Trees: {', '.join(fitted)}.")
    rules = trees.shared_rules(fitted, features)
    if not rules:
        rules = trees.shared_rules({trees.ALL_WORDS: fitted[trees.ALL_WORDS]}, features)
        task.notes.append("The trees share no rule, so those of the tree for all words are used.")
    if not rules:
        raise InputError("The trees found no rule that is not noise. Use more text, or give rules with --rules.")
    return rules
