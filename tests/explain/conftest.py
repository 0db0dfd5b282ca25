import pytest

from tests.toy import Toy


@pytest.fixture
def toy(project, model):
    return Toy(project, model, cases=4, frozen=1)
