import pytest

from tests.judge.desk import Desk


@pytest.fixture
def desk(project, model):
    return Desk(project, model)
