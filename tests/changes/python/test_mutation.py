import random

import pytest

from tests.changes.python.mutation import edits, interpreter, programs, trials

EDITS_PER_PROGRAM = 10  # `make test-mutation` tries them all


@pytest.fixture(scope="module")
def run():
    with interpreter() as run:
        yield run


@pytest.mark.parametrize("program", list(programs()), ids=lambda program: program.name)
def test_every_edit_that_changes_a_stages_output_marks_that_stage(program, run):
    chosen = random.Random(program.name).sample(list(edits(program.files)), EDITS_PER_PROGRAM)

    outcomes = list(trials(program, chosen, run))

    assert any(trial.changed for trial in outcomes)
    assert [trial for trial in outcomes if trial.missed] == []
