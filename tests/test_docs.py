"""The manual's examples run, in the order in which a page gives them."""

import csv
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import gpuvec
from gpuvec.cli import app
from gpuvec.interchange.sets import gensim_data

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These commands need a download, a launcher or minutes of work. Their options are still checked.
NOT_RUN = re.compile(r"MEN_|\.kif|--tagger|--method (golden|rules)|golden\.tsv|speeches|green\.h5|glove\.txt")


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """A folder with the files that the pages assume: texts/, and its corpus, matrix and model."""
    folder = tmp_path_factory.mktemp("examples")
    (folder / "texts").mkdir()
    shutil.copy(gensim_data() / "lee_background.cor", folder / "texts/news.txt")
    extra = "The king heard a piano and a violin, and the composer spoke of slavery on this planet.\n"
    (folder / "texts/more.txt").write_text(extra * 5)
    (folder / "axes.txt").write_text("money\nhealth\nwar\nfamily\n")
    with (folder / "sotu.csv").open("w", encoding="utf-8", newline="") as file:
        news = enumerate((folder / "texts/news.txt").read_text(encoding="utf-8").splitlines()[:120])
        rows = ([1790 + 2 * n, f"P{n // 4}", ["Democratic", "Republican"][n // 4 % 2], text] for n, text in news)
        csv.writer(file).writerows([["year", "president", "party", "text"], *rows])
    gpuvec.count(gpuvec.ingest(folder / "texts", folder / "corpus.h5"), folder / "matrix.h5", vocabulary=1200)
    gpuvec.build(folder / "corpus.h5", folder / "model.h5")
    return folder


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands(block):
    lines = re.findall(r"^(?:\$ |mpiexec -n \d+ |srun \S+ )?gpuvec (.*)", block.replace("\\\n", ""), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_run(page, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "copy")
    monkeypatch.chdir(tmp_path / "copy")
    for language, block in blocks(page):
        if language == "python":
            exec(block, {})
        for arguments in commands(block):
            runs = language == "sh" and not NOT_RUN.search(" ".join(arguments))
            result = CliRunner().invoke(app, [*arguments, *["--help"] * (not runs)])
            assert result.exit_code == 0, (arguments, result.output, result.exception)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
