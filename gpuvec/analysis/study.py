"""What a comparison of groups and a trend share: testing named words, or searching the vocabulary."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from gpuvec.analysis import permutation
from gpuvec.analysis.contexts import USE_BYTES, Contexts
from gpuvec.analysis.design import Design
from gpuvec.analysis.findings import Exclusive, Finding, copies_note, json_ready
from gpuvec.analysis.plans import Plan, units_json
from gpuvec.analysis.regression import CONFIDENCE, Estimate, Fit
from gpuvec.analysis.targets import Target, find_targets
from gpuvec.analysis.uses import Cells, Uses
from gpuvec.artifacts.checks import one_word
from gpuvec.artifacts.results import Result, Table
from gpuvec.errors import InputError, UnknownWordError
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.conditions import split_format
from gpuvec.settings.study import StudySettings

#: A group's meaning of a word needs this many of its units.
LEAST_UNITS = 3

_NAMED_DIMENSIONS = 3
_WORDS_A_TASK = 16
# Named words are tested as in a search unless there are this many shuffles for each.
_SHUFFLES_A_WORD = 100
# A word is one group's own if the others have under this share of the uses that the length of their text would give.
_EXCLUSIVE_SHARE = 0.15

F = TypeVar("F", bound=Finding)


@dataclasses.dataclass
class _Tested:
    """A word with `counted` uses and further `copies`. Its figures are from the `design` that gave the largest p.

    `scores` are designs x labellings of its tail scores. `columns` are its cells in the table, after the figures.
    """

    target: Target
    design: Design
    counted: int
    copies: int
    distance: Estimate = Estimate(math.nan, math.nan, math.nan)  # noqa: RUF009
    p: float = math.nan
    q: float = math.nan
    scores: np.ndarray | None = None
    exclusive: Exclusive | None = None
    columns: dict[str, Any] = dataclasses.field(default_factory=dict)


class Study(Result, Generic[F]):
    """`words` were tested: those named, in order, or else the vocabulary. `found` are the significant ones.

    In a search they come first, ordered by the low end of their distance. Index by a word for its details.
    """

    #: What the result is called in JSON, what a word that is found does, and what a large p does not show.
    _KIND: ClassVar[str]
    _VERBS: ClassVar[tuple[str, str]]
    _NO_EFFECT: ClassVar[str]
    _ORDERED: ClassVar[bool]

    def __init__(
        self, contexts: Contexts, plan: Plan, words: Sequence[str] | None, settings: StudySettings, runtime: Runtime
    ) -> None:
        self.model, self.by, self.settings, self.is_search = contexts.model, plan.field.name, settings, words is None
        self.clusters, self.blocks, self.advice = plan.fields, plan.blocks, plan.advice
        self.cluster = self.clusters[0] if self.clusters else None
        self._contexts, self._plan, self._runtime = contexts, plan, runtime
        named = None if words is None else list(dict.fromkeys(find_targets(contexts.table, words)))
        self._shuffles = list(map(self._shuffled, plan.designs))
        first, lengths = plan.designs[0], np.diff(contexts.corpus.document_bounds)[plan.chosen]
        self._text_shares = np.bincount(first.labels[first.units[plan.chosen]], lengths) / lengths.sum()
        collected = self._collect(named or [])
        tested = self._search() if named is None else list(map(self._test, named, collected))
        for word, q in zip(tested, self._rates(tested).tolist(), strict=True):
            word.q, word.scores = q, None
        self._tested = {word.target.name: word for word in (self._ranked(tested) if self.is_search else tested)}
        self.words = list(self._tested)
        self.found = [name for name, word in self._tested.items() if word.q <= settings.fdr]
        exclusive = (word.exclusive for word in tested if word.exclusive)
        #: The words that could not be tested because one group or time has nearly all their uses, the commonest first.
        self.exclusive = sorted(exclusive, key=lambda one: (-one.units, -one.uses))
        self._copies, self._counted = sum(word.copies for word in tested), sum(word.counted for word in tested)
        #: The share of the words' uses that repeat another passage, and were not counted.
        self.copied = self._copies / max(self._copies + self._counted, 1)
        #: The words that a report shows: those named, or the first that were found.
        self.shown = self.found[: settings.top] if named is None else self.words
        if named is None:
            collected = self._collect([self._tested[word].target for word in self.shown])
        self._uses = dict(zip(self.shown, collected, strict=True))
        self._findings: dict[str, F] = {}

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: str) -> bool:
        with contextlib.suppress(UnknownWordError):
            return self._spelling(word) in self._tested
        return False

    def __getitem__(self, word: str) -> F:
        spelling = self._spelling(word)
        if spelling not in self._tested:
            raise UnknownWordError(f"{word!r} is not among the {len(self):,} words that were tested. Name it in words.")
        if spelling not in self._findings:
            tested = self._tested[spelling]
            uses = self._uses.pop(spelling, None) or self._collect([tested.target])[0]
            self._findings[spelling] = self._finding(self._figures(tested), tested.target, tested.design, uses)
        return self._findings[spelling]

    def __repr__(self) -> str:
        return f"<gpuvec.{type(self).__name__} by {self.by}: {self.verdict()}>"

    @property
    def notes(self) -> list[str]:
        """What was compared, and what was taken as independent."""
        return [self._subject(), *copies_note(self._copies, self._counted), *self._plan.notes]

    def verdict(self) -> str:
        tested = [word for word in self._tested.values() if not math.isnan(word.p)]
        which = "named" if len(tested) == len(self) else "that can be tested"
        among = f"among the {len(tested):,} {f'with {self._enough_uses()}' if self.is_search else which}"
        count, sentences = len(self.found), []
        if count:
            rate = f"at a false discovery rate of {100 * self.settings.fdr:g}%"
            sentences.append(f"{count:,} word{'s' if count > 1 else ''} {self._VERBS[count > 1]} {rate}, {among}.")
        elif tested:
            units, high = self._plan.fewest_units, max(np.median([word.distance.high for word in tested]), 0)
            sentences += [
                f"No word {self._VERBS[0]} more than chance would make it, {among}.",
                f"That does not show that {self._NO_EFFECT}: {units:,} units of evidence cannot rule out a distance of "
                f"{high:.2g}{' for a typical word' if len(tested) > 1 else ''}.",
            ]
        if self.is_search and (count := len(self.exclusive)):
            place = "at one time" if self._ORDERED else "in one group"
            sentences.append(f"{count:,} more {'are' if count > 1 else 'is'} used almost only {place}.")
        untested = (self._figures(word) for word in self._tested.values() if math.isnan(word.p))
        return " ".join([*sentences, *(f"“{word.word}” is {word.verdict()}." for word in untested)])

    def as_json(self) -> dict[str, Any]:
        """Plain data, with the details of the words that are `shown`. What is not known is None."""
        words = [json_ready(self[word]) for word in self.shown]
        data = {
            "kind": self._KIND,
            **units_json(self._plan, self.settings.where),
            "control": [split_format(name)[0] for name in self.settings.control],
            "fdr": self.settings.fdr,
            "copied": self.copied,
            **self._parts_json(),
            "search": self.is_search,
            "tested": len(self),
            "found": self.found,
            "exclusive": self.exclusive,
            "verdict": self.verdict(),
            "notes": self.notes,
            "words": [word | {"significant": None} if word["p"] is None else word for word in words],
        }
        return json_ready(data)

    def table(self) -> Table:
        """A row for each word that was tested."""
        rows = [vars(self._figures(word)) | word.columns for word in self._tested.values()]
        names = [name for name in rows[0] if name not in ("copies", "only_in")] if rows else ["word"]
        names += ["copies"] if self.is_search else ["copies", "only_in"]
        return Table({name: [row[name] for row in rows] for name in names})

    _table = table

    def _repr_html_(self) -> str:
        columns = {name: list(values)[: len(self.shown)] for name, values in self.table().columns.items()}
        caption = " ".join([self.verdict(), *self.notes])
        return Table(columns if self.shown else {}, caption).to_html(len(self.shown))

    def _shuffled(self, design: Design) -> permutation.Shuffles:
        count, units = self.settings.permutations, len(design.labels)
        labels = design.labels if design.values is None else design.values
        size = units * (count + 1) * (2 if design.values is None else 8)
        self._runtime.require(size, f"Shuffling {units:,} units", "Lower --permutations, or give --cluster.")
        return permutation.Shuffles(labels, design.strata, self._ORDERED, count, self.settings.seed)

    def _enough_uses(self) -> str:
        return f"{self.settings.min_count:,} uses or more {'both early and late' if self._ORDERED else 'in two groups'}"

    def _spelling(self, word: str) -> str:
        """The name under which a typed word or phrase was tested, or would have been."""
        if one_word(word) in self._tested:
            return word
        (target,) = find_targets(self._contexts.table, [word])
        return next((name for name, tested in self._tested.items() if tested.target == target), target.name)

    def _figures(self, word: _Tested) -> Finding:
        only_in = word.exclusive.group if word.exclusive and not word.exclusive.elsewhere else None
        return Finding(
            word.target.name, *word.distance, word.p, word.q, word.q <= self.settings.fdr, word.copies, only_in
        )

    def _collect(self, targets: Sequence[Target]) -> list[Uses]:
        found = self._contexts.collect(targets, self._plan.chosen)
        return [uses.centred_within(self._plan.control_strata) for uses in found]

    def _test(self, target: Target, uses: Uses) -> _Tested:
        word = _Tested(target, self._plan.designs[0], len(uses.starts), len(uses.copies))
        least, fit = self.settings.min_count, None
        if word.counted >= (2 * least if self.is_search else 1):
            fit = self._test_in_every_design(word, uses)
        if fit is None and word.counted >= (least if self.is_search else 1):
            word.exclusive = self._exclusive(target, uses)
        if fit or not self.is_search:
            word.columns = self._columns(uses, fit)
        return word

    def _test_in_every_design(self, word: _Tested, uses: Uses) -> Fit | None:
        """Fill in the word's figures, and return the fit that they come from. None if any design cannot test it."""
        outcomes, scores = [], []
        for design, shuffles in zip(self._plan.designs, self._shuffles, strict=True):
            cells = uses.cells(design.units)
            is_wanted = not self.is_search or self._is_spread(design, cells)
            fit = design.fit(uses, cells, eras=self._ORDERED) if is_wanted else None
            statistics = shuffles.statistics(cells, design.strata_of(uses, cells), fit.design_effect if fit else 1)
            scores.append(permutation.tail_scores(statistics))
            if fit and fit.is_estimable and statistics[0] > -np.inf:
                outcomes.append((permutation.p_value(statistics), fit.distance(), design, fit))
        word.scores = np.array(scores)
        if len(outcomes) < len(scores):
            word.scores[:, 0] = 0  # Its shuffles stay in the search, since which words qualify depends on the labels.
            return None
        word.p, word.distance, word.design, fit = max(outcomes, key=lambda outcome: (outcome[0], -outcome[1].low))
        if word.p > 1 - CONFIDENCE:  # With very few units the interval leans on assumptions, and the test does not.
            word.distance = word.distance._replace(low=min(word.distance.low, 0.0))
        return fit

    def _is_spread(self, design: Design, cells: Cells) -> bool:
        """Whether two groups, or the times before and after some cut, have enough of the word for a search."""
        labels, sizes = design.labels[cells.numbers], np.array(design.sizes)
        held = np.stack([np.bincount(labels, cells.counts, len(sizes)), np.bincount(labels, None, len(sizes)), sizes])
        if self._ORDERED:
            before = np.cumsum(held, axis=1)[:, :-1]
            held = np.stack([before, held.sum(axis=1, keepdims=True) - before], axis=1)
        uses, units, all_units = held
        enough = (uses >= self.settings.min_count) & (units >= np.minimum(all_units, LEAST_UNITS))
        return bool(np.any(enough.sum(axis=0) >= 2))

    def _exclusive(self, target: Target, uses: Uses) -> Exclusive | None:
        """For a word that cannot be tested: the group that has it nearly alone, if one does."""
        design = self._plan.designs[0]
        units = design.units[uses.documents]
        group = int(np.bincount(design.labels[units]).argmax())
        own = units[design.labels[units] == group]
        elsewhere = len(units) - len(own) + int((design.labels[design.units[uses.copies]] != group).sum())
        share = self._text_shares[group]
        expected = len(own) * (1 - share) / share
        is_rare = elsewhere + 1 <= _EXCLUSIVE_SHARE * expected and elsewhere < self.settings.min_count
        if is_rare or (not elsewhere and not self.is_search):
            return Exclusive(target.name, self._title(group), len(own), len(np.unique(own)), elsewhere)
        return None

    def _search(self) -> list[_Tested]:
        runtime = self._runtime
        targets, counts = self._contexts.vocabulary(2 * self.settings.min_count)
        advance, tested = runtime.track("Testing words", len(targets)), []

        def test(pairs: list[tuple[Target, Uses]]) -> list[_Tested]:
            found = [self._test(*pair) for pair in pairs]
            advance(len(pairs))
            return found

        # Each batch takes one pass over the corpus, and holds its words' uses.
        batches = np.flatnonzero(np.diff(np.cumsum(counts) * USE_BYTES // (runtime.memory // 2))) + 1
        with runtime.blas(1):
            for first, last in zip([0, *batches], [*batches, len(targets)], strict=True):
                pairs = list(zip(targets[first:last], self._collect(targets[first:last]), strict=True))
                tasks = (pairs[start : start + _WORDS_A_TASK] for start in range(0, len(pairs), _WORDS_A_TASK))
                tested += [word for found in runtime.map(test, tasks) for word in found]
        if all(math.isnan(word.p) and not word.exclusive for word in tested):
            copies = copies_note(sum(word.copies for word in tested), sum(word.counted for word in tested))
            problem = f"No word has {self._enough_uses()}, in several units."
            raise InputError(" ".join([problem, *copies, "Lower --min-count, or use more text."]))
        return tested

    def _rates(self, tested: list[_Tested]) -> np.ndarray:
        """Each word's q. Its own p-value serves only while the shuffles far outnumber the words."""
        rates = np.array([word.p for word in tested])
        known = ~np.isnan(rates)
        if known.any() and (self.is_search or known.sum() > 1 + self.settings.permutations // _SHUFFLES_A_WORD):
            used = [word.scores is not None for word in tested]
            for scores in np.stack([word.scores for word in tested if word.scores is not None], axis=1):
                rates[used] = np.maximum(permutation.search_rates(scores), rates[used])
        else:
            rates[known] = permutation.false_discovery_rates(rates[known])
        return rates

    def _ranked(self, tested: list[_Tested]) -> list[_Tested]:
        """The words that have a p: the significant ones by the low end of their distance, and then the rest by p."""
        known = (word for word in tested if not math.isnan(word.p))
        return sorted(known, key=lambda word: (-word.distance.low if word.q <= self.settings.fdr else math.inf, word.p))

    def _highest_dimensions(self, values: np.ndarray) -> str:
        """The names of the dimensions with the highest positive values."""
        columns = np.argsort(-values)[:_NAMED_DIMENSIONS].tolist()
        return ", ".join(self.model.dimensions[column] for column in columns if values[column] > 0)

    def _subject(self) -> str:
        """A sentence on which documents were compared."""
        raise NotImplementedError

    def _parts_json(self) -> dict[str, Any]:
        """The groups or the periods, for JSON."""
        raise NotImplementedError

    def _title(self, group: int) -> str:
        """The name in prose of a group or an era of the first design."""
        raise NotImplementedError

    def _columns(self, uses: Uses, fit: Fit | None) -> dict[str, Any]:
        """A word's cells in the table, after its figures. There is no `fit` for one that cannot be tested."""
        raise NotImplementedError

    def _finding(self, figures: Finding, target: Target, design: Design, uses: Uses) -> F:
        raise NotImplementedError
