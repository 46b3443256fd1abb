"""Imports point down the list of packages, so there is no cycle. Imports inside functions count too."""

import ast
import graphlib
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "gpuvec"
ORDER = [
    "cli", "estimators", "pipeline", "analysis", "report", "evaluation", "selection", "embedding", "spectral",
    "counting", "ingestion", "reading", "interchange", "model", "artifacts", "words", "tokens", "linalg", "runtime",
    "settings", "errors",
]  # fmt: skip


def imported_by(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (prefix + alias.name for alias in node.names)


def imports():
    """Each (package, file, dotted name that the file imports)."""
    for path in PACKAGE.glob("*/**/*.py"):
        file, tree = path.relative_to(PACKAGE), ast.parse(path.read_text(encoding="utf-8"))
        yield from ((file.parts[0], file.as_posix(), name) for name in imported_by(tree))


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


def test_no_modules_import_each_other_in_a_circle():
    """An import for type annotations alone is never run, so it does not count."""
    paths = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in PACKAGE.glob("*/**/*.py")
    }
    graph = {}
    for module, path in paths.items():
        tree = ast.parse(path.read_text(encoding="utf-8"))
        tree.body = [node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING:")]
        names = (name if name in paths else name.rpartition(".")[0] for name in imported_by(tree))
        graph[module] = set(names) & set(paths)
    graphlib.TopologicalSorter(graph).prepare()  # Its error names the modules of a circle.
