import numpy as np
import pytest

import gpuvec
from tests.spectral.samples import ENGLISH, made_up_documents


@pytest.fixture(scope="session")
def documents():
    return made_up_documents(np.random.default_rng(3))


@pytest.fixture(scope="session")
def corpus(documents, tmp_path_factory):
    return gpuvec.ingest(documents, tmp_path_factory.mktemp("spectral") / "corpus.h5", normalize="stem")


@pytest.fixture(scope="session")
def english(tmp_path_factory):
    """A corpus of lemmas, not of stems, from two files."""
    folder = tmp_path_factory.mktemp("english")
    (folder / "farm.txt").write_text(ENGLISH)
    (folder / "note.txt").write_text("The horses were eating.\n")
    return gpuvec.ingest([folder / "farm.txt", folder / "note.txt"], folder / "corpus.h5")


@pytest.fixture
def word_list(tmp_path):
    def write(words, name="words.txt"):
        (tmp_path / name).write_text("\n".join(words) + "\n", encoding="utf-8")
        return tmp_path / name

    return write
