"""Files of every released format version open, whole. Never remake the samples: add a folder for a new version.

Each was made from TEXT with `ingest`, `count --weighting flat`, `select --method frequent --size 2` and `embed`.
"""

import math
from pathlib import Path

import pytest

import gpuvec
from gpuvec.artifacts.storage import FORMAT_VERSION

TEXT = "party,text\nRed,Dogs chase cats. The cats sleep.\nBlue,Dogs bark.\n"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_stored_files_hold_what_their_text_says(version, tmp_path):
    folder = Path(__file__).parents[1] / "stored" / str(version)
    corpus, matrix, basis, model = (
        gpuvec.load(folder / name) for name in ("corpus.h5", "matrix.h5", "basis.tsv", "model.h5")
    )
    assert list(corpus) == [["dog", "chase", "cat"], ["the", "cat", "sleep"], ["dog", "bark"]]
    assert (corpus.field("party"), corpus.document_name(1)) == (["Red", "Blue"], ("text.csv", "line 3"))
    assert matrix.words == matrix.contexts == ["cat", "dog", "bark", "chase", "sleep"]
    assert matrix.counts.toarray()[0].tolist() == [0, 1, 0, 1, 1]
    assert (basis.words, basis.scores, model.dimensions) == (["cat", "dog"], [2, 2], ["cat", "dog"])
    # Of ten pairs, sleep has one and cat three.
    assert model["Sleeping"].tolist() == pytest.approx([math.log(10 / 3), 0])
    assert [step.stage for step in model.history] == ["ingest", "count", "select", "embed"]
    with pytest.raises(KeyError, match="stop word"):
        model["the"]
    assert gpuvec.embed(matrix, basis, method="anchored").dimensions == ["cat", "dog"]
    assert gpuvec.count(corpus, tmp_path / "again.h5", where="party=Blue").words == ["bark", "dog"]
