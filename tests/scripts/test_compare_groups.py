import csv
import runpy
import sys
from pathlib import Path

import gpuvec

SCRIPTS = Path(__file__).parents[2] / "scripts"
TOPICS = [["money", "tax", "budget", "debt"], ["war", "army", "battle", "soldier"]]


def test_a_planted_difference_beats_the_shuffles_and_a_shared_use_does_not(tmp_path, rng, monkeypatch):
    """The parties give the same speeches, except that they swap security and freedom."""
    with (tmp_path / "speeches.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["party", "text"])
        for _ in range(20):
            speech = [(topic, " ".join(rng.choice(TOPICS[topic], 5))) for topic in [0, 1] * 5]
            for party, name in enumerate(["Green", "Blue"]):
                sentences = (f"The {words} {'security' if topic == party else 'freedom'}." for topic, words in speech)
                writer.writerow([name, " ".join(sentences)])
    gpuvec.ingest(tmp_path / "speeches.csv", tmp_path / "corpus.h5", normalize="lower")
    (tmp_path / "basis.txt").write_text("money, war")
    line = "corpus.h5 party Green Blue --basis basis.txt --words security army --resamples 9 --output out"
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(SCRIPTS)
    monkeypatch.setattr(sys, "argv", ["compare_groups.py", *line.split()])
    runpy.run_path(str(SCRIPTS / "compare_groups.py"), run_name="__main__")

    def table(name):
        return list(csv.DictReader((tmp_path / "out" / name).read_text().splitlines()))

    security, army = table("words.csv")
    assert (security["count A"], security["count B"], security["p"]) == ("100", "100", "0.100")
    assert (float(army["distance"]), army["p"]) == (0, "1.000")
    rows = {row["dimension"]: row for row in table("dimensions.csv") if row["word"] == "security"}
    assert float(rows["money"]["high"]) < 0 < float(rows["war"]["low"])
