import pytest

from tests.analysis.speeches import topic_model


@pytest.fixture(scope="session")
def model():
    return topic_model()
