import csv
import importlib
import sys
from pathlib import Path

import numpy as np

TOPICS = [["piano", "violin", "concert", "melody", "song"], ["goal", "match", "league", "player", "coach"]]


def test_the_test_texts_alone_give_the_test_accuracy(rng, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    script = importlib.import_module("compare_features")
    monkeypatch.setattr(script, "STRENGTHS", np.array([0.1, 10]))
    # A quarter of the test texts have the wrong label.
    rows = [(" ".join(rng.choice(TOPICS[row % 2], 30)), (row + (row >= 95)) % 2) for row in range(100)]
    with (tmp_path / "texts.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    line = [tmp_path / "texts.csv", "--test", 20, "--sizes", 20, 80, "--out", tmp_path]
    monkeypatch.setattr(sys, "argv", ["compare_features.py", *map(str, line)])
    script.main()
    table = list(csv.reader((tmp_path / "features.csv").read_text(encoding="utf-8").splitlines()))
    assert [row[:5] for row in table[1:]] == [[size, "100.0", "100.0", "75.0", "75.0"] for size in ("20", "80")]
