"""Table 4: leave-one-out on A and on FR, against random words and the most frequent ones."""

from comparison import compare
from study import Study, main

CLAIMS = [
    ("SA", "A"),
    ("SFR", "FR"),
    ("SFR", "SA"),
    ("SA", "frequent"),
    ("SA", "random of A"),
    ("SFR", "frequent"),
    ("SFR", "random of FR"),
]


def table4(study: Study) -> None:
    compare(study, "table4", "Table 4: leave-one-out.", CLAIMS)


if __name__ == "__main__":
    main(table4)
