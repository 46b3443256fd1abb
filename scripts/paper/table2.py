"""Table 2: A, IR and FR, with the rules learnt on the first corpus and applied to the second."""

from comparison import compare
from study import Study, main

from gpuvec.selection.rules.rulebook import Rulebook

CLAIMS = [("IR", "A"), ("FR", "A"), ("FR", "IR"), ("FR", "frequent as FR"), ("FR", "random as FR")]


def table2(study: Study) -> None:
    compare(study, "table2", "Table 2: the rules on both corpora.", CLAIMS)
    Rulebook.of(study.first.basis("FR")).save(study.output / "rules.toml")


if __name__ == "__main__":
    main(table2)
