"""Table 5: SA with the golden words, against as many random words; and the size of G against chance."""

import numpy as np
import published
from comparison import compare
from study import Study, main

CLAIMS = [("SA+G", "SA"), ("SA+G", "SA+random as G"), ("SA+G", "frequent"), ("SFR+G", "SFR"), ("BA", "BA+G")]
DRAWS = 10_000


def table5(study: Study) -> None:
    compare(study, "table5", f"Table 5: golden words, from {study.size.runs} swarms.", CLAIMS)
    rows = []
    for corpus in study.corpora:
        candidates, masks = len(corpus.basis("FR")), corpus.settings().best_runs
        sizes = common_by_chance(candidates, study.size.basis, masks)
        rows.append(
            chance_row(f"G, {corpus.name} corpus", len(corpus.golden), published.GOLDEN_SIZES[corpus.name], sizes)
        )
        corpus.golden.save(study.output / f"golden-{corpus.name}.tsv")
    write_chance(study, "table5-chance", rows, "Words that the best masks share, and that random masks of FR would.")


def common_by_chance(candidates: int, size: int, masks: int) -> np.ndarray:
    """Draws of the number of words in all of some random masks."""
    generator, common = np.random.default_rng(0), np.full(DRAWS, size)
    for _ in range(masks - 1):
        common = generator.hypergeometric(common, candidates - common, size)
    return common


def chance_row(name: str, size: int, claimed: int, draws: np.ndarray) -> list[object]:
    low, high = np.quantile(draws, [0.025, 0.975], method="nearest")
    return [name, size, claimed, f"{draws.mean():.1f} [{low}, {high}]", f"{np.mean(draws >= size):.3f}"]


def write_chance(study: Study, stem: str, rows: list[list[object]], caption: str) -> None:
    header = ["set", "words", "published", "by chance, with 95% range", "chance of as many or more"]
    study.write(stem, header, rows, caption)


if __name__ == "__main__":
    main(table5)
