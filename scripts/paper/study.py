"""What the scripts share: their arguments, the corpora, and each named set of dimension words, made once."""

import argparse
import dataclasses
import functools
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[1]))

import numpy as np
import published
from reporting import write_table

import gpuvec
from gpuvec.artifacts import storage
from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.output import check_output
from gpuvec.artifacts.workspace import Workspace, fingerprint
from gpuvec.errors import GpuvecError
from gpuvec.evaluation import Categories, Pairs, read_set
from gpuvec.ingestion.source import Source
from gpuvec.pipeline.stages import runtime_for
from gpuvec.selection.golden import common_words
from gpuvec.selection.rules.features import Features
from gpuvec.selection.rules.rulebook import Rulebook
from gpuvec.selection.rules.selector import measure_features
from gpuvec.selection.stage import cached_select, select
from gpuvec.selection.task import Task
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.select import BASIS_SIZE, SET_A, SET_C, SelectSettings


@dataclasses.dataclass(frozen=True)
class Size:
    """The options of `count` and `select` that differ from their defaults, which are the published sizes."""

    count: dict[str, Any] = dataclasses.field(default_factory=dict)
    select: dict[str, Any] = dataclasses.field(default_factory=dict)
    basis: int = BASIS_SIZE
    seeds: int = 5
    runs: int = SelectSettings.runs


QUICK = Size(
    count={"vocabulary": 1000, "contexts": 400},
    select={"training_words": 100, "particles": 4, "iterations": 3, "epochs": 1},
    basis=30,
    seeds=2,
    runs=5,
)
# With no pull and no inertia, each move of the swarm is a fresh random mask.
RANDOM_SEARCH = {"inertia": 0.0, "cognitive": 0.0, "social": 0.0}


class Study:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.output = args, args.output
        self.output.mkdir(parents=True, exist_ok=True)
        check_output(self.output / "table1.md")
        changes = {name: value for name in ("seeds", "runs") if (value := getattr(args, name))}
        self.size = dataclasses.replace(QUICK if args.quick else Size(), **changes)
        self.resources = {"device": args.device, "threads": args.threads}
        self.runtime = runtime_for(self.resources)
        self.sets = [_read(path, Pairs) for path in args.sets]
        self.categories = _read(args.categories, Categories) if args.categories else None
        sources = {"first": args.first, "second": args.second}
        self.corpora = [StudiedCorpus(self, name, source) for name, source in sources.items() if source]
        self.first = self.corpora[0]

    @functools.cached_property
    def common_golden(self) -> Basis:
        return common_words(*(corpus.golden for corpus in self.corpora))

    def write(self, stem: str, header: Sequence[str], rows: Sequence[Sequence[object]], caption: str) -> None:
        write_table(self.output / stem, header, rows, caption)

    def can_make(self, name: str) -> bool:
        """Our own G_c takes two corpora."""
        return len(self.corpora) == 2 or "G_c" not in name.replace("published G_c", "")


class StudiedCorpus:
    """One corpus and what is made from it. Each stage is kept in the corpus's own work folder."""

    def __init__(self, study: Study, name: str, source: Path) -> None:
        self.study, self.name, self.source = study, name, source
        self.workspace = Workspace((study.args.work or study.output / "work") / name)
        self._bases: dict[str, list[Basis]] = {}

    @functools.cached_property
    def corpus(self) -> Path:
        if storage.is_hdf5(self.source):
            return self.source
        tagger = self.study.args.tagger
        source = Source([self.source], IngestSettings(tagger=tagger), None, [self.study.output])
        ingest = functools.partial(gpuvec.ingest, self.source, tagger=tagger, **self.study.resources)
        return self.workspace.kept("corpus.h5", source.identity, ingest, gpuvec.load).path

    def _counted(self, name: str, **options: Any) -> Matrix:
        options |= self.study.size.count
        count = functools.partial(gpuvec.count, self.corpus, **options | self.study.resources)
        return self.workspace.kept(f"{name}.h5", lambda: [fingerprint(self.corpus), options], count, Matrix.load)

    @functools.cached_property
    def matrix(self) -> Matrix:
        return self._counted("matrix")

    @functools.cached_property
    def baseline_matrix(self) -> Matrix:
        return self._counted("baseline", weighting="flat", window=10)

    def settings(self, **options: Any) -> SelectSettings:
        return SelectSettings(**self.study.size.select | options)

    @functools.cached_property
    def features(self) -> Features:
        candidates = np.arange(self.matrix.shape[1])[:SET_C]
        return measure_features(Task(self.matrix, self.settings(), self.study.runtime, candidates, self.workspace))

    @functools.cached_property
    def golden(self) -> Basis:
        _report(f"{self.name} corpus: G")
        settings = self.settings(method="golden", size=self.study.size.basis, runs=self.study.size.runs)
        return select(self.matrix, settings, self.study.runtime, self.basis("FR"), self.workspace)

    def basis(self, name: str) -> Basis:
        return self.bases(name)[0]

    def bases(self, name: str) -> list[Basis]:
        """The set that `name` stands for in the tables: one for each seed, or a single one."""
        if name not in self._bases:
            self._bases[name] = self._make(name)
        return self._bases[name]

    def _make(self, name: str) -> list[Basis]:
        size = self.study.size.basis
        match name.split():
            case _ if "+" in name:
                return [_typed(a.words + b.words) for a, b in _paired(*map(self.bases, name.split("+")))]
            case ["A" | "baseline"]:
                return [_typed(self.matrix.contexts[: min(SET_A, self.matrix.shape[1] // 2)])]
            case ["frequent"]:
                return [_typed(self.matrix.contexts[:size])]
            case ["frequent", "as", other]:
                return [_typed(self.matrix.contexts[: len(self.basis(other))])]
            case ["Triple"]:
                return [_typed([self.matrix.contexts[column] for column in np.flatnonzero(self.features.in_triple)])]
            case ["FR"] if self is self.study.first:
                return [self._select(name, None, method="rules")]
            case ["IR" | "FR"]:
                rule_set = "initial" if name == "IR" else "final"
                return [self._select(name, None, method="rules", rules=self._first_rules(), rule_set=rule_set)]
            case ["published", "rules"]:
                return [self._select(name, None, method="rules", rules="published")]
            case ["SA" | "SFR"]:
                return [self._select(name, name[1:], method="loo", size=size)]
            case ["BA" | "BFR"]:
                return self._seeded(name, name[1:], method="bpso", size=size)
            case ["BA", "by", objective]:
                return self._seeded(name, "A", method="bpso", size=size, objective=objective)
            case ["random", "search", "in", among]:
                return self._seeded(name, among, method="bpso", size=size, **RANDOM_SEARCH)
            case ["random", "of", among]:
                return self._seeded(name, among, method="random", size=size)
            case ["random", "as", *other]:
                return self._random_as(" ".join(other))
            case ["G"]:
                return [self.golden]
            case ["G_c"]:
                return [self.study.common_golden]
            case ["published", "G_c"]:
                return [self._contexts_among(published.COMMON_GOLDEN_WORDS)]
        raise ValueError(f"no set is named {name}")

    def _select(self, name: str, among: str | None, **options: Any) -> Basis:
        candidates = self.basis(among) if among else None
        _report(f"{self.name} corpus: {name}")
        settings, file_name = self.settings(**options), re.sub(r"\W+", "-", name)
        return cached_select(file_name, self.matrix, settings, self.study.runtime, candidates, self.workspace)

    def _seeded(self, name: str, among: str, **options: Any) -> list[Basis]:
        return [self._select(f"{name}, seed {n}", among, seed=n, **options) for n in range(self.study.size.seeds)]

    def _random_as(self, other: str) -> list[Basis]:
        """As many words as `other` has, from A for a set of rules, and from FR, their source, for golden words."""
        count = len(self.basis(other))
        among = "FR" if "G" in other else "A"
        count = min(count, len(self.basis(among)))
        return self._seeded(f"random as {other}", among, method="random", size=count) if count else [_typed([])]

    def _first_rules(self) -> str:
        rulebook, first = Rulebook.of(self.study.first.basis("FR")), self.study.first.workspace
        path = first.path("rules.toml", rulebook.__str__)
        rulebook.save(path)
        return str(path)

    def _contexts_among(self, words: list[str]) -> Basis:
        rows = set(map(self.matrix.lexicon.find, words)).intersection(self.matrix.context_rows.tolist())
        return _typed([self.matrix.words[row] for row in sorted(rows)])


def _typed(words: list[str]) -> Basis:
    return Basis.of_words(list(dict.fromkeys(words)))


def _paired(some: list[Basis], others: list[Basis]) -> list[tuple[Basis, Basis]]:
    """Seed with seed, or a single set with each seed's."""
    return [(some[n % len(some)], others[n % len(others)]) for n in range(max(len(some), len(others)))]


def _read(path: Path, kind: type) -> Any:
    found = read_set(path)
    if not isinstance(found, kind):
        raise GpuvecError(f"{path} does not hold {kind.__name__.lower()}. Check --sets and --categories.")
    return dataclasses.replace(found, name=published.set_name(found.name))


def _report(stage: str) -> None:
    print(f"[{stage}]", file=sys.stderr, flush=True)


def _positive(text: str) -> int:
    if not text.isdigit() or not int(text):
        raise argparse.ArgumentTypeError("give a whole number above 0")
    return int(text)


def arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    add = parser.add_argument
    add("first", type=Path, help="a text file, a folder or a corpus.h5, in place of ukWaC1; rules are learnt on it")
    add("second", type=Path, nargs="?", help="another, in place of ukWaC4")
    add("--sets", nargs="+", default=["simlex999", "wordsim353"], help="similarity sets: MEN, RG-65 and SimLex-999")
    add("--categories", type=Path, help="SEMCAT's folder, for table 8")
    add("--tagger", help="a spaCy pipeline for untagged text, such as en_core_web_sm")
    add("--output", "-o", type=Path, default=Path(__file__).parent / "results", help="the folder for all results")
    add("--work", type=Path, help="the folder for finished stages (default: OUTPUT/work)")
    add("--quick", action="store_true", help="tiny sizes, which only show that the script runs")
    add("--seeds", type=_positive, help=f"seeds for each row that has any (default: {Size.seeds})")
    add("--runs", type=_positive, help=f"swarms for the golden words (default: {Size.runs})")
    add("--device", default="auto")
    add("--threads", type=_positive)
    return parser


def main(*experiments: Callable[[Study], None]) -> None:
    try:
        study = Study(arguments().parse_args())
        for experiment in experiments:
            experiment(study)
    except GpuvecError as error:
        sys.exit(f"Error: {error}")
