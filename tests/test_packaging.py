"""A built package holds everything that the checkout does."""

import sys
import tomllib
from pathlib import Path

import pytest

import gpuvec

ROOT = Path(__file__).parents[1]


def test_every_data_file_is_listed():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    files = [
        path for top in ("gpuvec", "kernels") for path in (ROOT / top).rglob("*") if "__pycache__" not in path.parts
    ]
    files = [path.relative_to(ROOT) for path in files if path.is_file() and path.name[0] != "."]
    patterns = ["*.py", *settings["package-data"]["*"]]
    assert [path for path in files if not any(map(path.match, patterns))] == []


def test_every_dependency_has_a_lower_bound_for_ci_to_try():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    required = [
        *project["dependencies"],
        *(one for extra in project["optional-dependencies"].values() for one in extra),
    ]
    assert [one for one in required if ">=" not in one.partition(";")[0]] == []


def test_without_gensim_only_what_needs_it_is_refused(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "gensim", None)
    model = gpuvec.build(["Dogs chase cats. Cats chase mice. Mice fear dogs."] * 5, method="explicit")
    (tmp_path / "pairs.txt").write_text("dog cat 3\ndog mouse 1\ncat mouse 2\n")
    assert gpuvec.evaluate(model, tmp_path / "pairs.txt")[0].covered == 3
    with pytest.raises(gpuvec.ResourceError, match=r"needs gensim.*Or give a set's file"):
        gpuvec.evaluate(model)
