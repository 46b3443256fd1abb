"""Fixtures for the whole suite."""

import numpy as np
import pytest
from hypothesis import settings

pytest_plugins = ["tests.devices", "tests.texts"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(20270101)
