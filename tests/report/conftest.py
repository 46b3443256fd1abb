import shutil

import pytest

from gpuvec.report import page
from tests.report.browser import DESKTOP, Chromium, Firefox

PROGRAMS = {Chromium: ["chromium", "chromium-browser"], Firefox: ["firefox-esr", "firefox"]}


@pytest.fixture(scope="session", params=PROGRAMS, ids=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if program is None:
        pytest.skip(f"no {PROGRAMS[request.param][-1]} on PATH")
    browser = request.param(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a model's page, and checks afterwards that it had no error and loaded nothing."""

    def show(model, size=DESKTOP, **options):
        page.write_report(model, tmp_path / "page.html", **options)
        browser.problems.clear()
        browser.resize(*size)
        browser.open(tmp_path / "page.html")

    yield show
    assert browser.problems == []
    assert {url for url in browser.requests if not url.startswith("data:")} <= {(tmp_path / "page.html").as_uri()}
