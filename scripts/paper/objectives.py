"""The swarm's four objectives on A. The paper chose the cosine error, and gives no figures for the others."""

from comparison import compare
from study import Study, main

OTHERS = [f"BA by {objective}" for objective in ("spearman", "difference", "word2vec")]
CLAIMS = [*(("BA", other) for other in OTHERS), *((name, "random of A") for name in ("BA", *OTHERS))]


def objectives(study: Study) -> None:
    compare(study, "objectives", "The swarm's objectives; BA is by the cosine error.", CLAIMS, [study.first])


if __name__ == "__main__":
    main(objectives)
