"""Imports point down the list of packages, so there is no cycle. Imports inside functions count too."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "gpuvec"
ORDER = [
    "cli", "estimators", "pipeline", "analysis", "report", "evaluation", "selection", "embedding", "spectral",
    "counting", "ingestion", "reading", "interchange", "model", "artifacts", "words", "tokens", "linalg", "runtime",
    "settings", "errors",
]  # fmt: skip


def imports():
    """Each (package, file, dotted name that the file imports)."""
    for path in PACKAGE.glob("*/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                file = path.relative_to(PACKAGE)
                yield from ((file.parts[0], file.as_posix(), prefix + alias.name) for alias in node.names)


def test_every_package_has_a_place_in_the_order():
    assert {path.stem for path in PACKAGE.iterdir() if path.name[0] not in "_." and path.name != "py.typed"} == {*ORDER}


def test_imports_point_down():
    upward = [
        (file, name)
        for package, file, name in imports()
        if name.startswith("gpuvec.") and name.split(".")[1] in ORDER[: ORDER.index(package)]
    ]
    assert upward == []


def test_only_the_runtime_imports_cupy_or_mpi4py():
    users = {package for package, _, name in imports() if name.split(".")[0] in ("cupy", "cupyx", "mpi4py")}
    assert users == {"runtime"}
