"""Make gpuvec/spectral/sumo.tsv, the class of each SUMO term, from Merge.kif (github.com/ontologyportal/sumo)."""

import argparse
import hashlib
from pathlib import Path

from gpuvec.spectral.ontology import CLASSES, UNCLASSIFIED, classify, read_links

CREDIT = """\
# Derived from the Suggested Upper Merged Ontology (SUMO) of Niles and Pease (2001).
# Source and copyright owner: IEEE. Copyright © 2004 by the Institute of Electrical and Electronics Engineers, Inc.
# IEEE's licence allows derivative works that acknowledge it as the source and copyright owner.
# Made by scripts/spectral/derive_sumo.py from the Merge.kif whose SHA-256 is {digest}.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("merge", type=Path, help="SUMO's Merge.kif, and no file under another licence")
    parser.add_argument("-o", "--output", type=Path, default=Path(__file__).parents[2] / "gpuvec/spectral/sumo.tsv")
    args = parser.parse_args()
    classes = classify(read_links(args.merge), {})
    names = [*CLASSES, UNCLASSIFIED]
    rows = "".join(f"{term}\t{name}\n" for name in names for term in sorted(classes) if classes[term] == name)
    digest = hashlib.sha256(args.merge.read_bytes()).hexdigest()
    args.output.write_text(CREDIT.format(digest=digest) + rows, encoding="utf-8")
    print(f"Wrote {len(classes):,} terms to {args.output}")


if __name__ == "__main__":
    main()
