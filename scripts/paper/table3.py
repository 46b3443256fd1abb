"""Table 3: the swarm on A and on FR, against random masks, random search and the most frequent words."""

from comparison import compare, mean_and_spread
from study import Study, main

CLAIMS = [
    ("BA", "A"),
    ("BFR", "FR"),
    ("BFR", "BA"),
    ("BA", "frequent"),
    ("BA", "random of A"),
    ("BA", "random search in A"),
    ("BFR", "frequent"),
    ("BFR", "random of FR"),
    ("BFR", "random search in FR"),
]


def table3(study: Study) -> None:
    compare(study, "table3", "Table 3: the swarm.", CLAIMS)
    rows = []
    for corpus in study.corpora:
        for name in ("BA", "random search in A", "BFR", "random search in FR"):
            costs = [basis.history[-1].settings["convergence"] for basis in corpus.bases(name)]
            rows.append([corpus.name, name, *(mean_and_spread([run[n] for run in costs], ",.0f") for n in (0, -1))])
    caption = "The best F, ± the standard deviation over seeds. Random search tries as many masks as the swarm."
    study.write("table3-costs", ["corpus", "search", "F at the start", "F at the end"], rows, caption)


if __name__ == "__main__":
    main(table3)
