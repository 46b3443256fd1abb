import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuvec.errors import InputError
from gpuvec.selection.rules.features import Features
from gpuvec.selection.rules.rulebook import PUBLISHED_FILE, Rulebook, Threshold

conditions = st.builds(Threshold, st.integers(0, 2), st.sampled_from(["<", "<=", ">", ">="]), st.floats(-1, 1))
rules = st.lists(st.lists(conditions, min_size=1, max_size=4).map(tuple), min_size=1, max_size=4).map(tuple)


@given(rules, st.just(()) | rules, st.sampled_from(["raw", "normalized"]))
def test_text_gives_the_same_rules_back(initial, final, units):
    rulebook = Rulebook(initial, final, units)
    assert Rulebook.parse(str(rulebook)) == rulebook


@given(st.text("WFSNZ<>=≥ and.,-01e\"'[]\n", max_size=30))
def test_any_text_is_a_rule_or_a_clear_error(text):
    try:
        assert Rulebook.parse(f'units = "raw"\ninitial = ["{text}"]').initial
    except InputError as error:
        assert str(error).startswith("The rules")


def test_published_table_passes_what_its_rows_say(rng):
    wf = np.sort(rng.integers(50, 130, 10_000))[::-1] * 100.0
    wf[4999:] = np.minimum(wf[4999:], 6600)
    ws, nz = rng.integers(600, 800, 10_000).astype(float), rng.integers(50, 130, 10_000) / 2
    ws[0] = 1000
    middle = (wf >= 6600) & (wf <= 11063)
    expected = (wf >= 5900) & (
        (wf > 11063) & (nz > 30)
        | (wf >= 8000) & (ws > 700)
        | middle & (ws > 763) & (nz > 39.5)
        | middle & (ws > 643) & (nz > 54.5)
        | middle & (ws > 746) & (nz >= 39.5) & (nz <= 54.5)
        | (wf <= 6600) & (ws > 763) & (nz > 54.5)
        | (wf > 7000) & (nz >= 54.5)
    )
    # A corpus a quarter of the size, whose similarities are twice as large.
    features = Features(np.column_stack([wf / 4, ws * 2, nz]), np.full(10_000, ""))
    initial, final = Rulebook.load(PUBLISHED_FILE).apply(features)
    assert initial.tolist() == final.tolist() == expected.tolist()


def test_typed_file_is_read_as_meant(tmp_path):
    text = "\ufeff# mine\r\nunits = 'raw'\r\ninitial = 'wf≥20 AND nz < 3,5'\r\nfinal = ['WS > −1', 'WF>35']\r\n"
    (tmp_path / "rules.txt").write_bytes(text.encode())
    features = Features(np.array([[40, -2, 3], [30, -2, 3], [20, 0, 3], [20, 0, 4], [10, 0, 0]]), np.full(5, ""))
    initial, final = Rulebook.load(tmp_path / "rules.txt").apply(features)
    assert (np.flatnonzero(initial).tolist(), np.flatnonzero(final).tolist()) == ([0, 1, 2], [0, 2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("WF > 3", "not a rules file"),
        ('initial = ["WF > 3"]', "needs a line such as units"),
        ('units = "raw"', "no initial rule"),
        ('units = "raw"\nintial = ["WF > 3"]', "unknown entry 'intial'"),
        ('units = "raw"\ninitial = ["WF > 11,063"]', "thousands separator"),
        ('units = "raw"\ninitial = ["WF > 3 or NZ > 2"]', "not a condition"),
        ('units = "raw"\ninitial = [3]', "not a condition"),
        ('units = "normalized"\ninitial = ["WF > 5900"]', "beyond 1"),
    ],
)
def test_faulty_file_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        Rulebook.parse(text)
