"""Table 7: the final bases against the baseline, on the first corpus."""

from comparison import compare
from study import Study, main

CLAIMS = [
    ("SA+G_c", "baseline"),
    ("SA+published G_c", "baseline"),
    ("SFR+G", "baseline"),
    ("SA+G_c", "frequent"),
    ("SFR+G", "frequent"),
    ("SFR+G", "SFR+random as G"),
]


def table7(study: Study) -> None:
    title = f"Table 7: against the baseline, with golden words from {study.size.runs} swarms."
    compare(study, "table7", title, CLAIMS, [study.first])


if __name__ == "__main__":
    main(table7)
