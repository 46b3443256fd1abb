import csv
import importlib
import sys
from pathlib import Path

TOPICS = [["piano", "violin", "concert", "melody", "song"], ["goal", "match", "league", "player", "coach"]]


def test_the_test_texts_alone_give_the_test_accuracy(rng, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    script = importlib.import_module("compare_features")
    # A quarter of the test texts have the wrong label.
    rows = [(" ".join(rng.choice(TOPICS[row % 2], 30)), (row + (row >= 95)) % 2) for row in range(100)]
    with (tmp_path / "texts.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    line = [tmp_path / "texts.csv", "--test", 20, "--few", 5, "--out", tmp_path]
    monkeypatch.setattr(sys, "argv", ["compare_features.py", *map(str, line)])
    script.main()
    table = list(csv.reader((tmp_path / "features.csv").read_text(encoding="utf-8").splitlines()))
    assert [row[1:3] for row in table] == [["10 labels", "80 labels"], *[["75.0", "75.0"]] * 3]
