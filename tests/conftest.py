"""Fixtures for the whole suite."""

import importlib.util
import sys

import numpy as np
import pytest
from hypothesis import settings

pytest_plugins = ["tests.devices", "tests.texts"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


class SkipForGensim:
    """Where gensim cannot be had, a test that looks for it, or makes gpuvec do so, is skipped."""

    def find_spec(self, name, *_):
        if name == "gensim":
            pytest.skip("gensim is not installed", allow_module_level=True)


if importlib.util.find_spec("gensim") is None:
    sys.meta_path.append(SkipForGensim())


@pytest.fixture
def rng():
    return np.random.default_rng(20270101)
