"""A pipeline as it is in one revision."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from stageblame.changes.code import Codebase
from stageblame.changes.contracts import Contract
from stageblame.changes.parts import Part, setting
from stageblame.changes.prompts import Prompt
from stageblame.changes.repository import Repository, Revision
from stageblame.changes.stage import Code, StageVersion
from stageblame.changes.workspace import PYTHON_TARGET, Workspace
from stageblame.config.schema import Model, Stage
from stageblame.datasets.case import Case
from stageblame.datasets.graded import GradedText, read_graded
from stageblame.datasets.read import read_cases

# Files count by their content, inherited settings by their outcome, and the yardstick not at all.
NOT_SETTINGS = {
    *("name", "owner", "span", "prompt", "system", "contract", "model", "self_grade"),
    *("fixtures", "metric", "invariants", "strict"),
}


class Pipeline:
    def __init__(self, revision: Revision, path: str, renamed: Mapping[str, str] | None = None) -> None:
        """With `renamed`, it reads as if those stages already had their new names."""
        self.revision = revision
        self.path = path
        self.renamed = renamed or {}
        self.workspace = Workspace(revision, path, renamed)
        self.config = self.workspace.config
        self._codebase = Codebase(self.workspace)
        self._functions: dict[str, Code] = {}
        self._cases: dict[str, tuple[Case, ...]] = {}

    @cached_property
    def stages(self) -> Mapping[str, StageVersion]:
        return {spec.name: self.version(spec) for spec in self.config.stages}

    @cached_property
    def orchestrator(self) -> Code | None:
        target = self.config.integration and self.config.integration.python
        stages = [spec.python for spec in self.config.stages if spec.python]
        return self._codebase.function(target, {}, stop_at=stages) if target else None

    def code(self, target: str) -> Code:
        """A user's metric or invariant."""
        if target not in self._functions:
            self._functions[target] = self._codebase.function(target, {})
        return self._functions[target]

    def cases(self, fixtures: str) -> tuple[Case, ...]:
        """`fixtures` is a path as the config has it."""
        if fixtures not in self._cases:
            path, data = self.workspace.require(fixtures, *self.workspace.fixtures.get(fixtures, ()))
            cases = read_cases(data, path)
            if self.renamed and self.config.integration and self.config.integration.fixtures == fixtures:
                cases = tuple(_with_keys_renamed(case, self.renamed) for case in cases)
            self._cases[fixtures] = cases
        return self._cases[fixtures]

    @cached_property
    def graded(self) -> tuple[GradedText, ...]:
        path = self.workspace.grades
        return read_graded(self.revision.read(path) or b"", path, self.config.rubric) if path else ()

    def checked(self) -> "Pipeline":
        """Raises now for any file that is missing and any template that is wrong."""
        _ = self.stages
        for written, location in self.workspace.fixtures.items():
            self.workspace.require(written, *location)
        return self

    def refuse_idle_watches(self, *others: "Pipeline") -> None:
        """A mistyped path must not switch a check off. A match in another revision shows that it is none."""
        for spec in self.config.stages:
            for pattern in spec.watch:
                if not any(side.workspace.matching(pattern) for side in (self, *others)):
                    self.revision.read(self.workspace.resolve(pattern))  # names an absent submodule
                    fix = "Correct the path, which starts from the config's folder, or remove it"
                    location = self.workspace.location(spec, "watch")
                    raise self.workspace.error(location, f"the watch path {pattern!r} matches no file", fix)

    def version(self, spec: Stage) -> StageVersion:
        salt = self.revision.repository.run_id if spec.always_run else ""
        model = spec.model or (self.config.model if spec.prompt else None)
        grading = self.config.self_grade if spec.self_grade is None else spec.self_grade
        watched = self._watched(spec)
        prompt = Prompt(self.workspace, spec) if spec.prompt else None
        code, source = (None, prompt.source) if prompt else self._codebase.stage(spec, watched, salt)
        contract_model, parser, grader = (
            self._codebase.function(value, spec.env, watched) if _is_function(value) else None
            for value in (spec.contract or "", spec.parse, str(grading))
        )
        contract = None if contract_model else self._contract(spec, model)
        parts = [
            *(prompt.parts if prompt else ()),
            *(contract.parts if contract else ()),
            *(part for each in (code, contract_model, parser, grader) if each for part in each.dependencies),
            *watched,
            *_settings(spec, model, grading),
        ]
        if grading or (prompt and prompt.uses_rubric):
            parts.append(setting("rubric", self.config.rubric))
        return StageVersion(
            name=spec.name,
            spec=spec,
            revision=self.revision,
            model=model,
            rubric=self.config.rubric,
            self_grade=grading is True,
            prompt=prompt,
            code=code,
            schema=contract.schema if contract else None,
            contract_model=contract_model,
            parser=parser,
            grader=grader,
            source=source,
            salt=salt,
            dependencies=tuple(parts),
        )

    def _watched(self, spec: Stage) -> list[Part]:
        paths = (path for pattern in spec.watch for path in self.workspace.matching(pattern))
        return [self.workspace.file_part(path) for path in paths]

    def _contract(self, spec: Stage, model: Model | None) -> Contract | None:
        if spec.contract is None:
            return None
        path, data = self.workspace.require(spec.contract, *self.workspace.location(spec, "contract"))
        return Contract(self.revision, path, data, ordered=bool(model and model.structured_output))


def read_pipeline(repository: Repository, config: Path, rev: str | None) -> Pipeline:
    path = repository.path_of(config)
    pipeline = Pipeline(with_untracked_config(repository.revision(rev), path), path).checked()
    pipeline.refuse_idle_watches()
    return pipeline


def with_untracked_config(revision: Revision, path: str) -> Revision:
    """A config that git does not track serves every revision, as do the untracked files that come with it."""
    repository = revision.repository
    if path in revision.entries or repository.tracks(path):
        return revision
    working = repository.revision(None)
    if (ignored := repository.ignored.read(path)) is not None:
        working = working.patched({path: ignored})  # so that its folder is the revision's own
    return revision.supplemented(working, [path, *repository.untracked()])


def _with_keys_renamed(case: Case, names: Mapping[str, str]) -> Case:
    if not isinstance(case.expect, dict):
        return case
    return replace(case, expect={names.get(stage, stage): label for stage, label in case.expect.items()})


def _is_function(value: str) -> bool:
    return PYTHON_TARGET.fullmatch(value) is not None


def _settings(spec: Stage, model: Model | None, grading: bool | str) -> Iterator[Part]:
    own = f"stages.{spec.name}."
    values = spec.model_dump(exclude=NOT_SETTINGS) | {"watch": sorted(spec.watch)}
    if spec.contract and _is_function(spec.contract):
        values["contract"] = spec.contract
    yield from (setting(own + key, value, f"setting {key}") for key, value in values.items())
    yield setting(own + "model" if spec.model else "model", model and model.model_dump(), "model")
    yield setting("self_grade" if spec.self_grade is None else own + "self_grade", grading, "self_grade")
