"""A built package holds everything that the checkout does."""

import tomllib
from pathlib import Path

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
