"""Table 1: the baseline, A and IR on the first corpus, with Triple and the published rule table."""

from comparison import compare
from study import Study, main

CLAIMS = [
    ("A", "baseline"),
    ("IR", "A"),
    ("Triple", "A"),
    ("published rules", "A"),
    ("IR", "frequent as IR"),
    ("IR", "random as IR"),
]


def table1(study: Study) -> None:
    compare(study, "table1", "Table 1: distance weights and the initial rules.", CLAIMS, [study.first])


if __name__ == "__main__":
    main(table1)
