"""The stage commands, as whole processes."""

import json
import re
import subprocess
import sys

import pytest

import gpuvec


def run(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "gpuvec", *map(str, arguments)], capture_output=True, text=True, check=False
    )


def test_the_demo_builds_a_model_that_makes_sense_and_info_repeats_its_notes(tmp_path):
    demo = run("demo", "-o", tmp_path / "demo.h5")
    assert demo.returncode == 0, demo.stderr
    assert "lunar" in [word for word, _ in gpuvec.load(tmp_path / "demo.h5").similar("moon")]
    stages = json.loads(run("info", tmp_path / "demo.h5", "--json").stdout)["stages"]
    assert [stage["stage"] for stage in stages] == ["ingest", "count", "embed"]
    shown, examples = re.subn("‹.*›", "‹…›", demo.stdout)  # The model quotes no sentence.
    assert examples == 1
    assert all(note in shown for stage in stages for note in stage["notes"])


def test_options_reach_their_stage_and_a_zero_is_not_dropped(tmp_path):
    (tmp_path / "a.csv").write_text("side,text\nL,Cats chase mice\nR,Dogs chase cats\nM,Birds sing\n")
    options = "--where", "side=L", "--where", "side=R", "--shift", "0", "--normalize", "lower", "--json"
    done = run("build", tmp_path / "a.csv", "-o", tmp_path / "m.h5", "--method", "explicit", *options)
    settings = json.loads(done.stdout)["stages"][1]["settings"]
    assert (settings["where"], settings["shift"], settings["smoothing"]) == (["side=L", "side=R"], 0, 0.75)
    assert set(gpuvec.load(tmp_path / "m.h5").words) == {"cats", "chase", "mice", "dogs"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["build", "missing.txt", "-o", "m.h5"], "missing.txt does not exist"),
        (["count", __file__, "-o", "m.h5"], "is not a gpuvec corpus file. `gpuvec ingest`"),
        (["ingest", __file__], "-o"),
        (["build", __file__, "-o", "m.h5", "--method", "best"], "one of anchored"),
    ],
)
def test_a_mistake_gives_one_message_and_no_traceback(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    done = run(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_info_reports_the_machine():
    facts = json.loads(run("info", "--json").stdout)
    assert facts["gpuvec"] in run("--version").stdout
    assert facts["GPU"].startswith(("none: ", "cuda:0"))
