"""What a comparison of groups and a trend share: testing named words, or searching the vocabulary."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from gpuvec.analysis import permutation
from gpuvec.analysis.design import Design
from gpuvec.analysis.quotes import Quote
from gpuvec.analysis.regression import CONFIDENCE, Estimate, Fit
from gpuvec.analysis.targets import Target, Targets, find_targets
from gpuvec.analysis.uses import USE_BYTES, Cells, Contexts, Uses
from gpuvec.artifacts.checks import one_word
from gpuvec.artifacts.results import Result, Table
from gpuvec.errors import InputError, UnknownWordError
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.study import StudySettings

_UNTESTED = Estimate(math.nan, math.nan, math.nan)
_NAMED_DIMENSIONS = 3
_WORDS_A_TASK = 16
_LEAST_UNITS = 3
_SHUFFLES_A_WORD = 100


@dataclasses.dataclass(frozen=True)
class Finding(Result):
    """`distance` is the squared distance between the word's meanings, less what chance adds, so it can be negative.

    `low` and `high` bound its 95% interval. `p` suits a word that was chosen beforehand; `q` allows for all the words
    that were tested, and `significant` says that it is within the false discovery rate. All are NaN for a word that
    too few units use.
    """

    word: str
    distance: float
    low: float
    high: float
    p: float
    q: float
    significant: bool

    def verdict(self) -> str:
        if math.isnan(self.p):
            return "too few units use it for a test"
        rate = "" if self.q == self.p else f", q = {self.q:.2g}"
        return f"distance {self.distance:.3f} [{self.low:.3f}, {self.high:.3f}], p = {self.p:.2g}{rate}"


F = TypeVar("F", bound=Finding)


class _Tested(NamedTuple):
    """`columns` are the word's further cells in the table. `scores` are its tail scores, if it is used."""

    target: Target
    distance: Estimate
    p: float
    scores: np.ndarray | None
    columns: dict[str, Any]


class Study(Result, Generic[F]):
    """`words` were tested: those named, in order, or else the vocabulary. `found` are the significant ones.

    In a search they come first, ordered by the low end of their distance. Index by a word for its details.
    """

    #: What the result is called in JSON, and what a word that is found does.
    _KIND: ClassVar[str]
    _VERBS: ClassVar[tuple[str, str]]
    _ORDERED: ClassVar[bool]

    def __init__(
        self,
        contexts: Contexts,
        by: str,
        design: Design,
        words: Sequence[str] | None,
        settings: StudySettings,
        runtime: Runtime,
    ) -> None:
        self.model, self.by, self.cluster, self.settings = contexts.model, by, design.cluster, settings
        self.is_search = words is None
        self._contexts, self._design, self._runtime = contexts, design, runtime
        self._vocabulary = contexts.table
        named = None if words is None else list(dict.fromkeys(find_targets(contexts.table, words)))
        size = len(design.labels) * (settings.permutations + 1)
        runtime.require(2 * size, f"Shuffling {len(design.labels):,} units", "Lower --permutations, or give --cluster.")
        self._shuffles = permutation.Shuffles(
            design.labels, design.blocks, self._ORDERED, settings.permutations, settings.seed
        )
        collected = self._collect(named or [])
        tested = self._search() if named is None else list(map(self._test, named, collected))
        rates = self._rates(tested)
        order = self._ranked(tested, rates) if named is None else range(len(tested))
        self._tested = {
            tested[index].target.name: (tested[index]._replace(scores=None), float(rates[index])) for index in order
        }
        self.words = list(self._tested)
        self.found = [word for word, (_, rate) in self._tested.items() if rate <= settings.fdr]
        #: The words that a report shows: those named, or the first that were found.
        self.shown = self.found[: settings.top] if named is None else self.words
        if named is None:
            collected = self._collect([self._tested[word][0].target for word in self.shown])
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
            uses = self._uses.pop(spelling, None) or self._collect([self._tested[spelling][0].target])[0]
            self._findings[spelling] = self._finding(spelling, uses)
        return self._findings[spelling]

    def __repr__(self) -> str:
        return f"<gpuvec.{type(self).__name__} by {self.by}: {self.verdict()}>"

    @property
    def notes(self) -> list[str]:
        """What was compared, and what was taken as independent."""
        where = [f"Only documents with {' and '.join(self.settings.where)}."] if self.settings.where else []
        return [*where, self._subject(), *self._design.notes]

    def verdict(self) -> str:
        count, rate = len(self.found), f"at a false discovery rate of {100 * self.settings.fdr:g}%"
        verb = self._VERBS[count > 1]
        tested = f"{len(self):,} with {self._enough()}" if self.is_search else f"{len(self):,} named"
        if not count:
            return f"No word {verb} more than chance would make it, among the {tested}."
        return f"{count:,} word{'s' if count > 1 else ''} {verb} {rate}, among the {tested}."

    def as_json(self) -> dict[str, Any]:
        """Plain data, with the details of the words that are `shown`. What is not known is None."""
        return plain(
            {
                "kind": self._KIND,
                "by": self.by,
                "cluster": self.cluster,
                **self._layout(),
                "search": self.is_search,
                "tested": len(self),
                "found": self.found,
                "verdict": self.verdict(),
                "notes": self.notes,
                "words": [self[word] for word in self.shown],
            }
        )

    def table(self) -> Table:
        """A row for each word that was tested."""
        rows = [vars(self._figures(name)) | word.columns for name, (word, _) in self._tested.items()]
        return Table({name: [row[name] for row in rows] for name in rows[0]})

    _table = table

    def _repr_html_(self) -> str:
        columns = {name: list(values)[: len(self.shown)] for name, values in self.table().columns.items()}
        caption = " ".join([self.verdict(), *self.notes])
        return Table(columns if self.shown else {}, caption).to_html(len(self.shown))

    def _enough(self) -> str:
        return f"{self.settings.min_count:,} uses or more {'both early and late' if self._ORDERED else 'in two groups'}"

    def _spelling(self, word: str) -> str:
        if one_word(word) in self._tested:
            return word
        (target,) = find_targets(self._vocabulary, [word])
        return next((name for name, (tested, _) in self._tested.items() if tested.target == target), target.name)

    def _figures(self, spelling: str) -> Finding:
        word, rate = self._tested[spelling]
        return Finding(spelling, *word.distance, word.p, rate, rate <= self.settings.fdr)

    def _collect(self, targets: Sequence[Target]) -> list[Uses]:
        return self._contexts.collect(Targets(self._vocabulary, targets), self._design.units >= 0) if targets else []

    def _test(self, target: Target, uses: Uses) -> _Tested:
        if not len(uses.starts):
            return _Tested(target, _UNTESTED, math.nan, None, self._columns(uses, None))
        cells = uses.cells(self._design.units)
        statistics = self._shuffles.statistics(cells, self._design.strata(uses, cells))
        scores = permutation.tail_scores(statistics)
        is_wanted = not self.is_search or self._is_spread(cells)
        if is_wanted and statistics[0] > -np.inf and (fit := self._fit(uses, cells)).is_estimable:
            distance, p = fit.distance(), permutation.p_value(statistics)
            if p > 1 - CONFIDENCE:  # With very few units the interval leans on assumptions, and the test does not.
                distance = distance._replace(low=min(distance.low, 0.0))
            return _Tested(target, distance, p, scores, self._columns(uses, fit))
        scores[0] = 0  # Its shuffles stay in the search, since which words qualify depends on the labels.
        return _Tested(target, _UNTESTED, math.nan, scores, self._columns(uses, None))

    def _is_spread(self, cells: Cells) -> bool:
        """Whether two groups, or the times before and after some cut, have enough of the word for a search."""
        labels, sizes = self._design.labels[cells.numbers], np.array(self._design.sizes)
        held = np.stack([np.bincount(labels, cells.counts, len(sizes)), np.bincount(labels, None, len(sizes)), sizes])
        if self._ORDERED:
            before = np.cumsum(held, axis=1)[:, :-1]
            held = np.stack([before, held.sum(axis=1, keepdims=True) - before], axis=1)
        uses, units, all_units = held
        enough = (uses >= self.settings.min_count) & (units >= np.minimum(all_units, _LEAST_UNITS))
        return bool(np.any(enough.sum(axis=0) >= 2))

    def _search(self) -> list[_Tested]:
        least, runtime = 2 * self.settings.min_count, self._runtime
        targets, counts = self._contexts.vocabulary(least)
        advance, tested = runtime.track("Testing words", len(targets)), []

        def test(pairs: list[tuple[Target, Uses]]) -> list[_Tested]:
            found = [self._test(target, uses) for target, uses in pairs if len(uses.starts) >= least]
            advance(len(pairs))
            return found

        # Each batch takes one pass over the corpus, and holds its words' uses.
        batches = np.flatnonzero(np.diff(np.cumsum(counts) * USE_BYTES // (runtime.memory // 2))) + 1
        with runtime.blas(1):
            for first, last in zip([0, *batches], [*batches, len(targets)], strict=True):
                pairs = list(zip(targets[first:last], self._collect(targets[first:last]), strict=True))
                tasks = (pairs[start : start + _WORDS_A_TASK] for start in range(0, len(pairs), _WORDS_A_TASK))
                tested += [word for found in runtime.map(test, tasks) for word in found]
        if all(math.isnan(word.p) for word in tested):
            raise InputError(f"No word has {self._enough()}, in several units. Lower --min-count, or use more text.")
        return tested

    def _rates(self, tested: list[_Tested]) -> np.ndarray:
        """Each word's q. Its own p-value serves only while the shuffles far outnumber the words."""
        rates = np.array([word.p for word in tested])
        known = ~np.isnan(rates)
        if self.is_search or known.sum() > 1 + self.settings.permutations // _SHUFFLES_A_WORD:
            used = [word.scores is not None for word in tested]
            scores = np.array([word.scores for word in tested if word.scores is not None])
            rates[used] = np.maximum(permutation.search_rates(scores), rates[used])
        else:
            rates[known] = permutation.false_discovery_rates(rates[known])
        return rates

    def _ranked(self, tested: list[_Tested], rates: np.ndarray) -> list[int]:
        p, lows = np.array([(word.p, word.distance.low) for word in tested]).T
        order = np.lexsort((p, np.where(rates <= self.settings.fdr, -lows, np.inf)))
        return order[~np.isnan(p[order])].tolist()

    def _highest(self, values: np.ndarray) -> str:
        """The names of the dimensions with the highest positive values."""
        columns = np.argsort(-values)[:_NAMED_DIMENSIONS].tolist()
        return ", ".join(self.model.dimensions[column] for column in columns if values[column] > 0)

    def _subject(self) -> str:
        raise NotImplementedError

    def _layout(self) -> dict[str, Any]:
        """The groups or the periods, for JSON."""
        raise NotImplementedError

    def _fit(self, uses: Uses, cells: Cells) -> Fit:
        raise NotImplementedError

    def _columns(self, uses: Uses, fit: Fit | None) -> dict[str, Any]:
        """A word's further cells in the table. There is no `fit` for one that cannot be tested."""
        raise NotImplementedError

    def _finding(self, spelling: str, uses: Uses) -> F:
        raise NotImplementedError


def plain(value: Any) -> Any:
    """As JSON's types. Fields of a dataclass that are left out of its repr are left out here."""
    if isinstance(value, Quote):
        return value.as_json()
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.repr}
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    return None if isinstance(value, float) and math.isnan(value) else value
