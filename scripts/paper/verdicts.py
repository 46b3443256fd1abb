"""One line for each claim of the paper, from the tables that are in the output folder. It computes nothing."""

import csv

from study import Study, main

from gpuvec.artifacts.tables import from_spreadsheet

# What is claimed, the table that tests it, and the difference there. A control is a claim that the paper implies.
CLAIMS = [
    ("Distance weights beat a window of 10", "table1", "A − baseline"),
    ("Triple beats A (on MEN and SimLex)", "table1", "Triple − A"),
    ("IR is about as good as A", "table2", "IR − A"),
    ("FR is as good as A", "table2", "FR − A"),
    ("Control: FR beats as many frequent words", "table2", "FR − frequent as FR"),
    ("Control: FR beats as many random words of A", "table2", "FR − random as FR"),
    ("The swarm's 1,000 words lose little", "table3", "BA − A"),
    ("The swarm loses little on FR", "table3", "BFR − FR"),
    ("Control: the swarm beats random search", "table3", "BA − random search in A"),
    ("Control: the swarm beats the most frequent 1,000", "table3", "BA − frequent"),
    ("The cosine objective beats Spearman's ρ", "objectives", "BA − BA by spearman"),
    ("The cosine objective beats the squared difference", "objectives", "BA − BA by difference"),
    ("The cosine objective beats word2vec's cosines", "objectives", "BA − BA by word2vec"),
    ("Leave-one-out's 1,000 words lose little", "table4", "SA − A"),
    ("Leave-one-out loses little on FR", "table4", "SFR − FR"),
    ("Control: leave-one-out beats a random 1,000", "table4", "SA − random of A"),
    ("Control: leave-one-out beats the most frequent 1,000", "table4", "SA − frequent"),
    ("Golden words lift SA", "table5", "SA+G − SA"),
    ("Golden words harm BA", "table5", "BA − BA+G"),
    ("Control: golden words beat as many random words", "table5", "SA+G − SA+random as G"),
    ("Common golden words lift SA", "table6", "SA+G_c − SA"),
    ("The published G_c lifts SA", "table6", "SA+published G_c − SA"),
    ("SA+G_c beats the baseline", "table7", "SA+G_c − baseline"),
    ("SA with the published G_c beats the baseline", "table7", "SA+published G_c − baseline"),
    ("The six steps beat the baseline", "table7", "SFR+G − baseline"),
]


def verdicts(study: Study) -> None:
    sets = [pairs.name for pairs in study.sets]
    rows = []
    for claim, stem, difference in CLAIMS:
        path = study.output / f"{stem}-claims.csv"
        table = csv.DictReader(path.read_text(encoding="utf-8").splitlines() if path.exists() else [])
        found = [
            [row["corpus"], *(_cell(row, name) for name in sets)] for row in table if row["difference"] == difference
        ]
        rows += [[claim, difference, *cells] for cells in found or [["", *["not run"] * len(sets)]]]
    caption = "Each claim's verdict, our difference in ρ×100 with its 95% interval, and the published difference."
    study.write("verdicts", ["claim", "difference", "corpus", *sets], rows, caption)


def _cell(row: dict[str, str], name: str) -> str:
    if name not in row:
        return "not run"
    claimed = row[f"{name} published"]
    return f"{row[f'{name} verdict']}: {from_spreadsheet(row[name])}" + (
        claimed and f" (published {float(claimed):+.2f})"
    )


if __name__ == "__main__":
    main(verdicts)
