"""What is known of a change before any call: the plan, and the report with no scores in it."""

from collections.abc import Iterator

from stageblame.changes.change import Change
from stageblame.changes.stage import StageVersion
from stageblame.experiments.scope import Scope
from stageblame.experiments.study import WIRING, SetName
from stageblame.report.model import Note, Plan, PlannedStage, Report, StageReport


def outline_of_revision(scope: Scope) -> Report:
    stages = {**scope.yardstick.stages, **scope.head.stages}
    return Report(
        command="run",
        verdict="pass",
        stages=[_stage(stages[name], at_head=name in scope.head.stages) for name in scope.stage_names],
        notes=list(_blind_prompts(scope)),
        config=scope.head.path,
        head=scope.head.revision.commit,
    )


def outline_of_change(change: Change, scope: Scope, frozen_only: bool) -> Report:
    report = outline_of_revision(scope)
    notes = [*_notes(change, scope, frozen_only), *report.notes]
    is_unsure = any(note.kind in ("base_cannot_run", "not_measured") for note in notes)
    return report.model_copy(
        update={
            "command": "check",
            "verdict": "inconclusive" if is_unsure else "pass",
            "stages": [_touched(stage, change) for stage in report.stages],
            "wiring_changed_by": list(change.wiring),
            "notes": notes,
            "base": change.base_commit,
            "alpha": scope.study.alpha,
        }
    )


def build_plan(change: Change, scope: Scope, frozen_only: bool) -> Plan:
    outline, study = outline_of_change(change, scope, frozen_only), scope.study
    sizes = {name: len(cases) for name, cases in study.sets.items()}
    strict = [
        Note(kind="strict_set", stage=name, count=size)
        for name, size in sizes.items()
        if name not in study.head_only and study.is_too_small(size)
    ]
    calls = [call for name in scope.sets for call in _calls(scope, name)]
    return Plan(
        stages=[
            PlannedStage(
                **stage.model_dump(include={"name", "changed", "changed_by", "status", "version"}),
                reasons=list(change.touched[stage.name].reasons) if stage.changed else [],
                frozen_cases=sizes.get(stage.name, 0),
            )
            for stage in outline.stages
        ],
        wiring_changed_by=outline.wiring_changed_by,
        edits=dict(scope.edits),
        integration_cases=sizes.get(None, 0),
        model_calls=sum(count for is_code, count in calls if not is_code),
        code_calls=sum(count for is_code, count in calls if is_code),
        notes=outline.notes + strict,
        base=outline.base,
        head=outline.head,
    )


def _stage(stage: StageVersion, at_head: bool) -> StageReport:
    return StageReport(
        name=stage.name,
        kind=stage.spec.kind,
        version=stage.digest if at_head else None,
        source=stage.source if at_head else None,
        owner=stage.spec.owner,
    )


def _touched(stage: StageReport, change: Change) -> StageReport:
    if (touch := change.touched.get(stage.name)) is None:
        return stage
    return stage.model_copy(
        update={"changed": True, "changed_by": list(touch.changed_by), "status": touch.status}
    )


def _notes(change: Change, scope: Scope, frozen_only: bool) -> Iterator[Note]:
    if change.base_problem:
        yield Note(kind="base_cannot_run", items=[change.base_problem])
    elif change.base is None:
        yield Note(kind="first_config")
    elif unmeasured := _unmeasured(change, scope):
        yield Note(kind="not_measured", items=unmeasured)
    if change.yardstick:
        yield Note(kind="yardstick", items=list(change.yardstick))
    if change.untracked_config:
        yield Note(kind="untracked_config")
    if frozen_only and scope.edits and scope.yardstick.config.integration:
        yield Note(kind="frozen_only")


def _blind_prompts(scope: Scope) -> Iterator[Note]:
    run = [stage for stage in scope.head.stages.values() if scope.sets.keys() & {None, stage.name}]
    if blind := [stage.name for stage in run if stage.prompt and stage.prompt.ignores_input]:
        yield Note(kind="ignores_input", items=blind)


def _unmeasured(change: Change, scope: Scope) -> list[str]:
    """The edits that no set compares with the base. For a new stage, any score will do."""
    compared = scope.sets.keys() - scope.study.head_only
    if None in compared:
        return []
    new = {name for name, touch in change.touched.items() if touch.status == "added"}
    return [edit for edit in scope.edits if edit not in compared | (new & set(scope.sets))]


def _calls(scope: Scope, name: SetName) -> Iterator[tuple[bool, int]]:
    """Whether each batch of calls is to code, and its size. The sides share all before the first edit."""
    fixtures = scope.sets[name]
    sides = [scope.head] if name in scope.study.head_only else [scope.yardstick, scope.head]
    parted = WIRING in scope.edits
    for stage in [name] if name else scope.stage_names:
        parted = parted or stage in scope.edits
        versions = [side.stages[stage] for side in sides if stage in side.stages][: 2 if parted else 1]
        yield from ((version.code is not None, len(fixtures.cases)) for version in versions)
        if (ruler := fixtures.rulers[stage]).metric.type == "rubric":
            yield False, len(ruler.labels) * len(versions)
    if fixtures.has_own_result and (ruler := fixtures.rulers[None]).metric.type == "rubric":
        yield False, len(ruler.labels) * len(sides)
