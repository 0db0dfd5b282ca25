"""What decides a verdict, and so is always taken from the base."""

from collections.abc import Collection, Iterator

from stageblame.changes.packaging import LIBRARIES
from stageblame.changes.parts import Part, differences, setting
from stageblame.changes.pipeline import Pipeline
from stageblame.changes.workspace import PYTHON_TARGET
from stageblame.config.expressions import roots
from stageblame.config.schema import Invariant, Metric
from stageblame.datasets.graded import GradedText


def yardstick_changes(base: Pipeline, head: Pipeline) -> tuple[str, ...]:
    kept = [name for name in head.stages if name in base.stages]
    sets = [(f"stages.{name}", base.stages[name].spec, head.stages[name].spec) for name in kept]
    labels = []
    for owner, *tables in [*sets, ("integration", base.config.integration, head.config.integration)]:
        old, new = (table.fixtures if table else None for table in tables)
        if bool(old) != bool(new):
            labels.append(f"{owner}.fixtures")
        elif old and new and not _same_cases(base, old, head, new):
            labels.append(head.workspace.resolve(new))
    if _grades(base) != _grades(head):
        labels.append(head.workspace.grades or base.workspace.grades or "judge")
    if result_expression(base, head, head.stages) != _output(head):
        labels.append("integration.output")
    labels += [difference.label for difference in differences(_parts(base, kept), _parts(head, kept))]
    return tuple(dict.fromkeys(labels))


def result_expression(base: Pipeline, head: Pipeline, stages: Collection[str]) -> str | None:
    """The `output` of [integration] for a chain of these stages.

    It is the base's, unless head's follows the result to a stage that is new, or away from one that is gone.
    """
    old, new = _output(base), _output(head)
    added, removed = set(stages).difference(base.stages), base.stages.keys() - set(stages)
    follows = (new and added.intersection(roots(new))) or (old and removed.intersection(roots(old)))
    return new if follows or base.config.integration is None else old


def _output(pipeline: Pipeline) -> str | None:
    return pipeline.config.integration.output if pipeline.config.integration else None


def _same_cases(base: Pipeline, old: str, head: Pipeline, new: str) -> bool:
    if base.revision.files[base.workspace.resolve(old)] == head.revision.files[head.workspace.resolve(new)]:
        return True
    return base.cases(old) == head.cases(new)


def _grades(pipeline: Pipeline) -> dict[str, GradedText]:
    return {text.id: text for text in pipeline.graded if text.grades}


def _parts(pipeline: Pipeline, stages: list[str]) -> Iterator[Part]:
    config, integration = pipeline.config.model_dump(), pipeline.config.integration
    yield from (setting(key, config[key]) for key in ("rubric", "judge", "gate"))
    checks: list[Metric | Invariant | None] = [integration.metric if integration else None]
    yield setting("integration.metric", integration and config["integration"]["metric"])
    for name in stages:
        spec = pipeline.stages[name].spec
        checks += [spec.metric, *spec.invariants]
        for key, value in spec.model_dump(include={"metric", "invariants", "strict"}).items():
            yield setting(f"stages.{name}.{key}", value)
    for check in checks:
        if check and PYTHON_TARGET.fullmatch(check.type):
            yield from (p for p in pipeline.code(check.type).dependencies if not p.role.startswith(LIBRARIES))
