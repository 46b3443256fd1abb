"""A built package holds everything that the checkout does."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_package_and_data_file_is_listed():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    files = [
        path for top in ("gpuvec", "kernels") for path in (ROOT / top).rglob("*") if "__pycache__" not in path.parts
    ]
    files = [path.relative_to(ROOT) for path in files if path.is_file() and path.name[0] != "."]
    packages = {".".join(path.parent.parts).replace("kernels", "gpuvec.kernels") for path in files}
    assert packages == set(settings["packages"])
    patterns = ["*.py", *settings["package-data"]["*"]]
    assert [path for path in files if not any(map(path.match, patterns))] == []
