"""Find the faults in a revision's fixtures before any call is paid for."""

from jmespath.exceptions import JMESPathError

from stageblame.changes.pipeline import Pipeline
from stageblame.changes.prompts import CannotRender, Prompt
from stageblame.datasets.case import Case
from stageblame.errors import InputError
from stageblame.experiments.yardstick import FixtureSet, frozen_set, integration_set
from stageblame.reading import suggest
from stageblame.running.chain import input_of, runs
from stageblame.scoring.labels import check_labels
from stageblame.values import Json


def check_fixtures(pipeline: Pipeline) -> None:
    _ = pipeline.graded
    for name, stage in pipeline.stages.items():
        if fixtures := frozen_set(name, pipeline):
            _check_labels(fixtures)
            if stage.prompt:
                for case in fixtures.cases:
                    _check_renders(stage.prompt, case.input, case, fixtures)
    if fixtures := integration_set(pipeline):
        for case in fixtures.cases:
            _check_stage_names(case, fixtures)
        _check_labels(fixtures)
        if pipeline.orchestrator is None:
            _check_first_stage(fixtures)


def _check_labels(fixtures: FixtureSet) -> None:
    for stage, ruler in fixtures.rulers.items():
        labelled = [(case, ruler.labels[case.id]) for case in fixtures.cases if case.id in ruler.labels]
        plain_text = stage is not None and ruler.owner.stages[stage].spec.is_plain_text
        check_labels(ruler.metric, labelled, fixtures.path, plain_text=plain_text)


def _check_stage_names(case: Case, fixtures: FixtureSet) -> None:
    if case.expect is None:
        return
    known = [*fixtures.owner.stages, "output"]
    fix = f'Key it by stage, as in {{"{known[-2]}": ...}}'
    if not isinstance(case.expect, dict):
        raise InputError(fixtures.path, case.line, f"`expect` of case {case.id} is not an object", fix)
    for key in case.expect:
        if key not in known:
            problem = f"case {case.id} expects something of `{key}`, which is not a stage"
            raise InputError(fixtures.path, case.line, problem, suggest(key, known))


def _check_first_stage(fixtures: FixtureSet) -> None:
    """Later stages' inputs are known only once the chain runs."""
    first = next(iter(fixtures.owner.stages.values()))
    for case in fixtures.cases:
        outputs = {"input": case.input}
        try:
            if first.prompt and runs(first.spec, outputs):
                _check_renders(first.prompt, input_of(first.spec, outputs, case.input), case, fixtures)
        except JMESPathError as error:
            problem = f"the `input` or `when` of {first.name} fails on case {case.id}: {error}"
            raise InputError(
                fixtures.path, case.line, problem, "Correct the case or the expression"
            ) from None


def _check_renders(prompt: Prompt, stage_input: Json, case: Case, fixtures: FixtureSet) -> None:
    try:
        prompt.render(stage_input)
    except CannotRender as error:
        problem = f"case {case.id} does not fit the prompt: {error}"
        fix = "Add the value to the case's input, or give it a default in the template"
        raise InputError(fixtures.path, case.line, problem, fix) from None
