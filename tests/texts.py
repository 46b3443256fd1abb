"""Fixtures that read a text from a file."""

import pytest

import gpuvec


@pytest.fixture
def ingest(tmp_path):
    """The corpus of one file with this content."""

    def run(content, name="text.txt", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return gpuvec.ingest(path, tmp_path / "corpus.h5", **{"normalize": "lower"} | options)

    return run


@pytest.fixture
def read(ingest):
    return lambda *arguments, **options: list(ingest(*arguments, **options))
