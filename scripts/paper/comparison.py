"""Tables of ρ beside the published figures, and of paired differences with a verdict on each."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np
import published
from study import StudiedCorpus, Study

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.matrix import Matrix
from gpuvec.evaluation.scores import RESAMPLES
from gpuvec.evaluation.similarity import resampled_rho
from gpuvec.model.model import Model
from gpuvec.runtime.resources import Runtime

# The vectors that are claimed to do well, and those that they are compared with.
Claim = tuple[str, str]


def compare(
    study: Study, stem: str, title: str, claims: Sequence[Claim], corpora: Sequence[StudiedCorpus] | None = None
) -> None:
    """Write `stem`, with a row for each set of vectors that the claims name, and `stem`-claims."""
    claims = [claim for claim in claims if all(map(study.can_make, claim))]
    names = list(dict.fromkeys(name for claim in claims for name in reversed(claim)))
    rows, verdicts, coverage = [], [], []
    for corpus in corpora or study.corpora:
        scored = Scored.of(corpus, names)
        rows += [[corpus.name, name, *scored.figures(name)] for name in names]
        verdicts += [[corpus.name, " − ".join(claim), *scored.differences(*claim)] for claim in claims]
        coverage.append(f"{corpus.name} corpus " + ", ".join(f"{name} {n:,}" for name, n in scored.covered.items()))
    sets = [pairs.name for pairs in study.sets]
    header = ["corpus", "vectors", "dims", "published dims", "seeds"]
    header += [cell for name in sets for cell in (name, f"{name} published")]
    caption = f"{title} ρ×100, ± the standard deviation over seeds. Pairs covered: {'; '.join(coverage)}."
    study.write(stem, header, rows, caption)
    header = ["corpus", "difference", *(f"{name}{cell}" for name in sets for cell in ("", " published", " verdict"))]
    caption = "Differences in ρ×100, with 95% paired bootstrap intervals over pairs and seeds."
    study.write(f"{stem}-claims", header, verdicts, caption)


def verdict(low: float, high: float, claimed: float | None) -> str:
    """Whether an interval shows the published difference, less a point or half of it, whichever is more.

    With no published figure, the claim is that the difference is above 0.
    """
    bound = 0 if claimed is None else min(claimed - 1, claimed / 2)
    return "holds" if low > bound else "does not hold here" if high <= bound else "cannot be told"


@dataclasses.dataclass(frozen=True)
class Scored:
    """rho[set][vectors] is (seeds, 1 + resamples), ×100: the pairs as they are, then the same resamples for all."""

    corpus: StudiedCorpus
    rho: dict[str, dict[str, np.ndarray]]
    covered: dict[str, int]

    @classmethod
    def of(cls, corpus: StudiedCorpus, names: list[str]) -> "Scored":
        sets = corpus.study.sets
        words = {word for pairs in sets for pair in pairs.items for word in pair[:2]}
        models = {}
        for name in names:
            matrix = corpus.baseline_matrix if name == "baseline" else corpus.matrix
            for seed, model in enumerate(small_models(matrix, corpus.bases(name), words, corpus.study.runtime)):
                models[f"{name}/{seed}"] = model
        bounds = np.cumsum([len(corpus.bases(name)) for name in names])[:-1]
        rho, covered = {}, {}
        for pairs in sets:
            values, covered[pairs.name], _ = resampled_rho(models, pairs, RESAMPLES, 0)
            rho[pairs.name] = dict(zip(names, np.split(100 * values, bounds), strict=True))
        return cls(corpus, rho, covered)

    def figures(self, name: str) -> Iterator[object]:
        bases = self.corpus.bases(name)
        yield from (round(np.mean(list(map(len, bases)))), published.dimensions(self.corpus.name, name), len(bases))
        for benchmark, rho in self.rho.items():
            yield mean_and_spread(rho[name][:, 0])
            yield published.rho(self.corpus.name, name, benchmark)

    def differences(self, name: str, other: str) -> Iterator[object]:
        for benchmark, rho in self.rho.items():
            generator = np.random.default_rng(0)
            low, high = np.quantile(_drawn(rho[name], generator) - _drawn(rho[other], generator), [0.025, 0.975])
            yield f"{rho[name][:, 0].mean() - rho[other][:, 0].mean():+.2f} [{low:+.2f}, {high:+.2f}]"
            one, two = (published.rho(self.corpus.name, vectors, benchmark) for vectors in (name, other))
            claimed = None if one is None or two is None else one - two
            yield from (claimed and round(claimed, 2), verdict(low, high, claimed))


def mean_and_spread(values: Sequence[float] | np.ndarray, form: str = ".2f") -> str:
    return f"{np.mean(values):{form}}" + (f" ± {np.std(values, ddof=1):{form}}" if len(values) > 1 else "")


def _drawn(rho: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """For each resample of the pairs, the mean ρ over a resample of the seeds."""
    resamples = rho[:, 1:]
    return np.take_along_axis(resamples, generator.integers(len(rho), size=resamples.shape), axis=0).mean(axis=0)


def small_models(matrix: Matrix, bases: list[Basis], words: set[str], runtime: Runtime) -> Iterator[Model]:
    """What `gpuvec.embed` gives for each basis, with rows for `words` alone: a whole model of A takes 900 MB."""
    kept = np.isin(np.arange(len(matrix.words)), [row for row in map(matrix.lexicon.find, words) if row is not None])
    ppmi = matrix.dense_ppmi(np.flatnonzero(kept), np.arange(matrix.shape[1]), runtime)
    lexicon, columns = matrix.lexicon.with_vectors(kept), {word: n for n, word in enumerate(matrix.contexts)}
    for basis in bases:
        # A golden word of the other corpus is a context of both, and the baseline has the same contexts.
        yield Model.of_rows(lexicon, basis.words, ppmi.take([columns[word] for word in basis.words], axis=1), ())
