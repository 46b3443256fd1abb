import math
import sys

import numpy as np
import pytest

import gpuvec
from gpuvec.artifacts.results import Table
from gpuvec.errors import ResourceError


def test_a_frame_has_every_row_and_a_notebook_the_first_as_text():
    values = np.linspace(-1, 2, 25)
    table = Table({"<w>": ["<script>"] * 25, "value": values}, "<b>", bars="value")
    frame = table.to_frame()
    assert frame.to_dict("list") == {"<w>": ["<script>"] * 25, "value": values.tolist()}
    frame.iloc[0, 1] = 7
    assert values[0] == -1
    page = table.to_html()
    assert page.count("&lt;script&gt;") == 20 and "and 5 more" in page
    assert not any(tag in page for tag in ("<w>", "<b>", "<script>"))


def test_an_empty_table_keeps_its_columns_and_a_missing_value_is_blank():
    empty = Table.of_rows(["word", "p"], [], bars="p")
    assert list(empty.to_frame()) == ["word", "p"] and ">word<" in empty.to_html()
    page = Table.of_rows(["p"], [[None], [float("nan")], [0.00001]], bars="p").to_html()
    assert "nan" not in page and "None" not in page and "1.0e-05" in page


def test_without_pandas_the_error_is_ours(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ResourceError, match="pip install pandas"):
        Table({"word": ["a"]}).to_frame()


def test_a_basis_is_a_table_that_cannot_be_shuffled():
    words = ["<b>", "war"]
    basis = gpuvec.Basis(words, [2.0, math.nan])
    words.reverse()
    with pytest.raises(gpuvec.InputError, match="read-only"):
        basis.words.reverse()
    assert basis.to_frame().iloc[0].tolist() == ["<b>", 2] and "&lt;b&gt;" in basis._repr_html_()


def test_a_corpus_has_a_row_for_each_document(tmp_path):
    (tmp_path / "a.csv").write_text("party,text\n<Green>,Save the trees\n,Cut taxes\n")
    corpus = gpuvec.ingest(tmp_path / "a.csv", tmp_path / "corpus.h5", normalize="lower")
    frame = corpus.to_frame()
    assert frame["tokens"].tolist() == [3, 2] and frame["party"].fillna("").tolist() == ["<Green>", ""]
    assert "&lt;Green&gt;" in corpus._repr_html_() and "5 tokens in 2 documents" in corpus._repr_html_()
