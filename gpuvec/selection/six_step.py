"""The first five of Pakzad and Analoui's six steps: the basis. The sixth is the explicit embedder."""

import math
from collections.abc import Iterable
from typing import Any

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.storage import Step
from gpuvec.artifacts.workspace import Workspace
from gpuvec.errors import InputError
from gpuvec.runtime.resources import Runtime
from gpuvec.selection.rules.rulebook import Rulebook
from gpuvec.selection.rules.selector import check_rules_output
from gpuvec.selection.stage import cached_select, select
from gpuvec.settings.select import RuleSettings, SelectSettings


def choose_basis(matrix: Matrix, settings: SelectSettings, runtime: Runtime, workspace: Workspace) -> Basis:
    """The words that the rules and leave-one-out select (the paper's SFR), then the golden words that those lack.

    `settings.size` is the size of SFR and of the swarms' masks. Golden words have no score. Every rank calls it.
    """

    def only(names: Iterable[str], **changes: Any) -> SelectSettings:
        """A stage gets just what it reads, so that changing another stage's option does not repeat it."""
        return SelectSettings(**{name: getattr(settings, name) for name in names} | changes)

    check_rules_output(matrix, settings)
    rules = only(
        [*RuleSettings.names(), "from_", "candidates", "seed", "training_words", "spread"],
        method="rules",
        save_rules=None,
    )
    passed = cached_select("rules", matrix, rules, runtime, None, workspace)
    if settings.save_rules and runtime.ranks.is_root:
        Rulebook.of(passed).save(settings.save_rules)
    if settings.size is not None and settings.size > len(passed):
        raise InputError(
            f"{settings.size:,} dimensions were asked for, and the rules pass only {len(passed):,} words. Ask for "
            "fewer with --dims, or use more text."
        )
    leave_one_out = only(["size", "training_words", "spread"], method="loo")
    kept = cached_select("leave-one-out", matrix, leave_one_out, runtime, passed, workspace)
    # Golden words are spread over the ranks, and keep their own checkpoints: one for each swarm.
    golden = select(matrix, only(settings.names(), method="golden", from_=None), runtime, passed, workspace)

    added = [word for word in golden.words if word not in kept.words]
    note = (
        f"Leave-one-out kept {len(kept):,} words; {len(added):,} of the {len(golden):,} golden words are new to them."
    )
    history = (*kept.history, golden.history[-1], Step("unite", {}, [note]))
    return Basis(kept.words + added, kept.scores + [math.nan] * len(added), history)
