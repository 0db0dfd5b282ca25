"""The fixtures and metrics that both sides are held to. They are the base's wherever it has them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from stageblame.changes.pipeline import Pipeline
from stageblame.config.schema import Invariant, Metric, Stage
from stageblame.datasets.case import Case
from stageblame.values import Json

_EXACT = Metric(type="exact")


@dataclass(frozen=True)
class Ruler:
    """How one stage's outputs, or the chain's results, are scored on one set."""

    owner: Pipeline
    metric: Metric
    invariants: Sequence[Invariant]
    labels: Mapping[str, Json]
    """What is expected, for each case that counts towards correctness."""


@dataclass(frozen=True)
class FixtureSet:
    owner: Pipeline
    path: str
    cases: Sequence[Case]
    rulers: Mapping[str | None, Ruler]
    """By stage, and None for the end of the chain."""
    has_own_result: bool = False
    """Whether the chain's result is scored against `expect.output`, not as its last stage's output."""


def frozen_set(name: str, *pipelines: Pipeline | None) -> FixtureSet | None:
    """The stage's set from the first of the pipelines that has one."""
    for owner in filter(None, pipelines):
        if name in owner.stages and (stage := owner.stages[name].spec).fixtures:
            cases = owner.cases(stage.fixtures)
            labels = {case.id: case.expect for case in cases if not case.awaits_review}
            return FixtureSet(owner, stage.fixtures, cases, {name: _stage_ruler(owner, stage, labels)})
    return None


def integration_set(*pipelines: Pipeline | None) -> FixtureSet | None:
    known = [pipeline for pipeline in pipelines if pipeline]
    owner = next((pipeline for pipeline in known if pipeline.config.integration), None)
    if owner is None or (integration := owner.config.integration) is None:
        return None
    cases = owner.cases(integration.fixtures)

    def labels_for(key: str, or_every_case: bool) -> dict[str, Json]:
        named = {
            case.id: case.expect[key]
            for case in cases
            if isinstance(case.expect, dict) and key in case.expect
        }
        return named or {case.id: None for case in cases if or_every_case and not case.awaits_review}

    last = owner.config.stages[-1].name
    has_own_result = bool(integration.output or integration.metric or labels_for("output", False))
    rulers: dict[str | None, Ruler] = {}
    for pipeline in [owner, *known]:
        for stage in pipeline.config.stages:
            labels = labels_for(stage.name, or_every_case=stage.name == last and not has_own_result)
            rulers.setdefault(stage.name, _stage_ruler(pipeline, stage, labels))
    if has_own_result:
        metric = integration.metric or rulers[last].metric
        rulers[None] = Ruler(owner, metric, (), _scorable(metric, labels_for("output", True)))
    else:
        rulers[None] = rulers[last]
    return FixtureSet(owner, integration.fixtures, cases, rulers, has_own_result)


def _stage_ruler(owner: Pipeline, stage: Stage, labels: Mapping[str, Json]) -> Ruler:
    if stage.metric is None:
        labels = {case: expect for case, expect in labels.items() if expect != {}}
    metric = stage.metric or _EXACT
    return Ruler(owner, metric, stage.invariants, _scorable(metric, labels))


def _scorable(metric: Metric, labels: Mapping[str, Json]) -> Mapping[str, Json]:
    """The judge needs no label. Nor does a user's function, on a set that has none at all."""
    labelled = {case: expect for case, expect in labels.items() if expect is not None}
    return labels if metric.type == "rubric" or (":" in metric.type and not labelled) else labelled
