import csv
import math

import pytest

from gpuvec.artifacts import tables
from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.storage import Step
from gpuvec.errors import InputError

WORDS = ["word", "#tag", "=1+1", "'=1", "nan", "ice cream", '5"', "1,000", "x" * 10_000, "-ism", "日本"]
HISTORY = (Step("select", {"method": "loo", "size": 11}, ['kept\t"11",\nwords']),)


@pytest.fixture
def saved(tmp_path):
    basis = Basis(WORDS, [index / 7 for index in range(len(WORDS))], HISTORY)
    basis.save(tmp_path / "basis.tsv")
    return basis, tmp_path / "basis.tsv"


def test_a_basis_reads_back_exactly_and_as_a_word_list(saved):
    basis, path = saved
    assert Basis.load(path) == basis
    assert tables.read_words(path) == WORDS


def test_a_plain_reader_sees_one_header_then_words_that_cannot_run(saved):
    with saved[1].open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file, delimiter="\t")
    assert header[:2] == ["word", "score"]
    assert [row[0] for row in rows[:3]] == ["word", "#tag", "'=1+1"]
    assert [float(score) for _, score in rows] == saved[0].scores


def test_words_and_comments_can_be_typed_into_a_saved_basis(saved):
    path = saved[1]
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n") + b"\n# mine\nmoney\nnan\n")
    basis = Basis.load(path)
    assert basis.words == [*WORDS, "money"] and math.isnan(basis.scores[-1]) and basis.history == HISTORY


def test_a_typed_list_has_no_scores(tmp_path):
    (tmp_path / "typed").write_text("money, war")
    Basis.load(tmp_path / "typed").save(tmp_path / "again")
    basis = Basis.load(tmp_path / "again")
    assert basis.words == ["money", "war"] and all(map(math.isnan, basis.scores))


@pytest.mark.parametrize(
    ("old", "new", "message"), [("gpuvec basis ", "gpuvec basis 9", "newer"), ("}]", "", "damaged")]
)
def test_a_newer_or_damaged_basis_is_named_as_such(saved, old, new, message):
    path = saved[1]
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        Basis.load(path)
