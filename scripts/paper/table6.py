"""Table 6: SA with the golden words common to both corpora, ours and the published ones, against random words."""

import numpy as np
import published
from comparison import compare
from study import Study, main
from table5 import DRAWS, chance_row, write_chance

CLAIMS = [
    ("SA+G_c", "SA"),
    ("SA+G_c", "SA+random as G_c"),
    ("SA+published G_c", "SA"),
    ("SA+published G_c", "SA+random as published G_c"),
]


def table6(study: Study) -> None:
    compare(study, "table6", f"Table 6: common golden words, from {study.size.runs} swarms a corpus.", CLAIMS)
    if not study.can_make("G_c"):
        return
    # Draw each corpus's G at random from its FR: only words in both FR can be common.
    first, second = (corpus.basis("FR").words for corpus in study.corpora)
    shared, generator = len(set(first) & set(second)), np.random.default_rng(0)
    eligible = generator.hypergeometric(shared, len(first) - shared, len(study.first.golden), DRAWS)
    draws = generator.hypergeometric(eligible, len(second) - eligible, len(study.corpora[1].golden))
    common = study.common_golden
    row = chance_row("G_c", len(common), len(published.COMMON_GOLDEN_WORDS), draws)
    write_chance(study, "table6-chance", [row], f"The words in both G: {', '.join(common.words) or 'none'}.")


if __name__ == "__main__":
    main(table6)
