"""What a check has seen pass through the chain: as a ledger, and as a test of the frozen sets."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from stageblame.changes.pipeline import Pipeline
from stageblame.errors import StageblameError
from stageblame.experiments.first_look import Look
from stageblame.experiments.investigation import Findings
from stageblame.experiments.scope import Scope
from stageblame.experiments.study import Result, SetName, Step
from stageblame.ledger import WHOLE_RUN, rubric_hash
from stageblame.report.model import Rot
from stageblame.running.outcomes import Failure
from stageblame.upkeep.rot import FALSE_ALARMS, Profile, Traffic, find_rot, gaps, profile_of_set
from stageblame.upkeep.saving import save_json_lines
from stageblame.upkeep.shapes import shaped_like
from stageblame.values import Json

_OUR_START = b'{"fixtures": '


def rot_in_chain(scope: Scope, findings: Findings) -> list[Rot]:
    """Head's sets against head's inputs, since those are what a merge leaves behind."""
    if (look := findings.looks.get(None)) is None:
        return []
    found: list[Rot] = []
    frozen = [stage.name for stage in scope.head.config.stages if stage.fixtures]
    for name in frozen:
        alpha = FALSE_ALARMS / len(frozen)
        if (now := _profiles(scope.head, name, look.head)) and find_rot(name, *now, alpha):
            then = _profiles(scope.base, name, look.base) if scope.base else None
            found += find_rot(name, *now, alpha, gaps(*then) if then else None)
    # A stage that got worse hands on another mix of answers. That calls for a revert, not for new fixtures.
    return [rot for rot in found if not (findings.blocks and rot.kind == "mix")]


def _profiles(side: Pipeline, stage: str, results: Mapping[str, Result]) -> tuple[Profile, Profile] | None:
    inputs = [result.steps[stage].input for result in results.values() if stage in result.steps]
    if not inputs or not (spec := side.stages[stage].spec).fixtures:
        return None
    cases, traffic = side.cases(spec.fixtures), Traffic()
    for given in inputs:
        traffic.add(shaped_like(cases[0].input, given) if spec.python else given)
    return profile_of_set(cases), traffic.profile()


def refuse_to_replace_production(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(_OUR_START)) not in (b"", _OUR_START):
                raise StageblameError(
                    f"{path} was not written by --ledger, and would be lost. Name another file."
                )


def write_ledger(path: Path, scope: Scope, looks: Mapping[SetName, Look]) -> None:
    """Head's runs of the integration set, or without those, of the frozen sets."""
    records = (
        {"fixtures": scope.sets[name].path, "run": case.id if name is None else f"{name}/{case.id}", **record}
        for name in ([None] if None in looks else looks)
        for case in scope.sets[name].cases
        if case.id in looks[name].head
        for record in _records(scope, case.input, looks[name].head[case.id].steps)
    )
    save_json_lines(path, records)


def _records(scope: Scope, case_input: Json, steps: Mapping[str | None, Step]) -> list[dict[str, Json]]:
    records = [
        {
            "stage": name,
            "input": step.input,
            "version": scope.head.stages[name].digest[:12],
            **dict(_outcome(step, scope)),
        }
        for name, step in steps.items()
        if name is not None
    ]
    if (end := steps.get(None)) is None:
        return records
    if not records or _needs_own_record(scope):
        records.append({"stage": WHOLE_RUN, "input": case_input, "output": end.outcome.output})
    if end.grade and end.grade.judge:
        records[-1] |= {"final_grades": end.grade.parts, "rubric": rubric_hash(scope.yardstick.config.rubric)}
    return records


def _outcome(step: Step, scope: Scope) -> Iterator[tuple[str, Json]]:
    yield "output", step.outcome.output
    if isinstance(step.outcome, Failure):
        yield "error", f"{step.outcome.kind}: {step.outcome.reason}"
    elif step.outcome.grades:
        yield "grades", step.outcome.grades
        yield "rubric", rubric_hash(scope.head.config.rubric)


def _needs_own_record(scope: Scope) -> bool:
    """Unless the first stage's input is the run's, and the last one's record can hold the final grades."""
    first = scope.head.config.stages[0]
    starts_elsewhere = scope.head.orchestrator or first.input or first.when
    other_rubric = scope.head.config.rubric != scope.yardstick.config.rubric
    return bool(starts_elsewhere or scope.sets[None].has_own_result or other_rubric)
