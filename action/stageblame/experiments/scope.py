"""Which sets a change needs to run, and the study that they make."""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from stageblame.changes.change import Change
from stageblame.changes.pipeline import Pipeline
from stageblame.errors import InputError, StageblameError
from stageblame.experiments.preflight import check_fixtures
from stageblame.experiments.study import WIRING, Measure, SetName, Study
from stageblame.experiments.yardstick import FixtureSet, frozen_set, integration_set
from stageblame.reading import suggest
from stageblame.values import digest


@dataclass(frozen=True)
class Scope:
    base: Pipeline | None
    head: Pipeline
    sets: Mapping[SetName, FixtureSet]
    edits: Mapping[str, str]
    """The version at head of each changed stage, and of the wiring if it changed."""
    shared: tuple[frozenset[str], ...] = ()

    @property
    def yardstick(self) -> Pipeline:
        return self.base or self.head

    @property
    def stage_names(self) -> list[str]:
        """Head's stages in order, then those that it removes."""
        return list({**self.head.stages, **self.yardstick.stages})

    @cached_property
    def study(self) -> Study:
        specs = {stage.name: stage for side in (self.head, self.yardstick) for stage in side.config.stages}
        rulers = [
            (stage, ruler)
            for fixtures in self.sets.values()
            for stage, ruler in fixtures.rulers.items()
            if ruler.owner is self.yardstick or stage not in self.yardstick.stages
        ]
        sides = [[stage.digest for stage in side.stages.values()] for side in (self.yardstick, self.head)]
        return Study(
            sets={name: fixtures.cases for name, fixtures in self.sets.items()},
            edits=tuple(self.edits),
            alpha=self.yardstick.config.gate.alpha,
            versions=digest(sides, self.edits),
            head_only=frozenset(
                name for name, fixtures in self.sets.items() if fixtures.owner is not self.base
            ),
            strict=frozenset(name for name, stage in specs.items() if stage.strict),
            code_stages=frozenset(name for name, stage in self.head.stages.items() if stage.code),
            floors={stage: ruler.metric.floor for stage, ruler in rulers if ruler.metric.floor is not None},
            shared=self.shared,
            judged=frozenset(
                Measure(name, stage, "correctness")
                for name, fixtures in self.sets.items()
                for stage, ruler in fixtures.rulers.items()
                if ruler.metric.type == "rubric" and ruler.labels
            ),
        )


def checked(change: Change) -> Change:
    """Head's faulty fixtures are an error. The base's must not stop the PR that repairs them."""
    check_fixtures(change.head)
    if change.base and change.yardstick:
        try:
            check_fixtures(change.base)
        except InputError as error:
            return dataclasses.replace(change, base=None, base_problem=str(error))
    return change


def scope_of_change(change: Change, frozen_only: bool) -> Scope:
    base, head = change.base, change.head
    edits = {name: _version(change, name) for name in head.stages if name in change.touched}
    edits |= {name: "removed" for name in change.touched if name not in head.stages}
    if change.wiring:
        edits[WIRING] = digest(list(head.stages), head.orchestrator and head.orchestrator.digest)

    sets: dict[SetName, FixtureSet | None] = {}
    if edits and not frozen_only:
        sets[None] = integration_set(base, head)
    sets |= {name: frozen_set(name, base, head) for name in head.stages if name in edits}

    by_cause = defaultdict(set)
    for touch in change.touched.values():
        if touch.status == "kept":
            by_cause[touch.edits].add(touch.name)
    shared = tuple(frozenset(stages) for stages in by_cause.values() if len(stages) > 1)
    return Scope(base, head, _present(sets), edits, shared)


def _version(change: Change, name: str) -> str:
    """A file that the stage was only seen to open is not in its digest, but is part of the edit."""
    stage = change.head.stages[name]
    known = {part.label for part in stage.dependencies}
    opened = [path for path in change.touched[name].changed_by if path not in known]
    blobs = [stage.revision.files[path] for path in opened if path in stage.revision.files]
    return digest(stage.digest, blobs) if blobs else stage.digest


def scope_of_revision(head: Pipeline, only: Collection[str] | None = None) -> Scope:
    """One revision alone: every set, or only these stages' frozen ones."""
    sets: dict[SetName, FixtureSet | None] = {None: integration_set(head)} if only is None else {}
    for name in head.stages if only is None else only:
        if name not in head.stages:
            raise StageblameError(f"{head.path} has no stage `{name}`. {suggest(name, list(head.stages))}.")
        sets[name] = frozen_set(name, head)
    return Scope(None, head, _present(sets), {})


def _present(sets: Mapping[SetName, FixtureSet | None]) -> dict[SetName, FixtureSet]:
    return {name: fixtures for name, fixtures in sets.items() if fixtures}
