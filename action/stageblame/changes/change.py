"""What a pull request touches."""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from stageblame.changes.parts import Difference, Part, differences, setting
from stageblame.changes.pipeline import Pipeline, with_untracked_config
from stageblame.changes.renames import renamed_stages
from stageblame.changes.repository import Repository, Revision
from stageblame.changes.stage import StageVersion
from stageblame.changes.workspace import Workspace
from stageblame.changes.yardstick import yardstick_changes
from stageblame.errors import InputError, StageblameError

Opened: TypeAlias = Mapping[str, Collection[str]]


@dataclass(frozen=True)
class Touch:
    name: str
    status: Literal["kept", "added", "removed"]
    changed_by: tuple[str, ...]
    """Bare paths and settings."""
    reasons: tuple[str, ...]
    edits: tuple[str, ...]
    """`changed_by` down to the symbol or key, which tells one shared edit from two in a shared file."""


@dataclass(frozen=True)
class Change:
    base: Pipeline | None
    """None if the change first adds the config, or the base's does not load."""
    base_commit: str | None
    base_problem: str | None
    head: Pipeline
    touched: Mapping[str, Touch]
    wiring: tuple[str, ...]
    """What changed the order of the stages, or the orchestrator."""
    yardstick: tuple[str, ...]
    untracked_config: bool


def read_change(
    repository: Repository, config: Path, base: str | None, head: str | None, opened: Opened | None = None
) -> Change:
    """With no `head`, the working tree; with no `base`, where head left the default branch.

    `opened` has, by each stage's `Code.opener`, the files that its workers have been seen to open.
    """
    path = repository.path_of(config)
    revision = repository.revision(head)
    after = Pipeline(with_untracked_config(revision, path), path).checked()
    base_revision = repository.revision(base or _fork_point(repository, head))
    base_path = path if path in base_revision.entries else _moved_from(base_revision, after)
    tracked = repository.tracks(path) if head is None else path in revision.entries
    untracked = base_path is None and not tracked
    if untracked:
        fixtures = after.workspace.yardstick_files  # which the change may be adding
        base_revision = with_untracked_config(base_revision, path).supplemented(after.revision, fixtures)
        base_path = path

    before, problem = None, None
    try:
        before = _read_base(base_revision, base_path, after) if base_path else None
    except InputError as error:
        problem = str(error)
    after.refuse_idle_watches(*filter(None, [before]))
    return Change(
        base=before,
        base_commit=base_revision.commit,
        base_problem=problem,
        head=after,
        touched=_touched(before, after.stages, opened or {}),
        wiring=_wiring_changes(before, after) if before else (),
        yardstick=yardstick_changes(before, after) if before else (),
        untracked_config=untracked,
    )


def _read_base(revision: Revision, path: str, head: Pipeline) -> Pipeline:
    """Fixtures that head has rewritten are read now: if they are broken, the change may be their repair."""
    base = Pipeline(revision, path).checked()
    if renamed := renamed_stages(base, head):
        base = Pipeline(revision, path, renamed)
    at_head = {head.revision.files[file] for file in head.workspace.yardstick_files}
    for written in base.workspace.fixtures:
        if revision.files[base.workspace.resolve(written)] not in at_head:
            base.cases(written)
    _ = base.graded
    return base


def _fork_point(repository: Repository, head: str | None) -> str:
    if head is None and repository.history.find("HEAD") is None:
        raise StageblameError(
            "There is no commit to compare with yet. Commit first, or score the files with `stageblame run`."
        )
    return repository.merge_base(repository.history.default_branch(), head or "HEAD")


def _moved_from(base: Revision, head: Pipeline) -> str | None:
    """Of the configs that are gone at head, the one most like head's."""
    name = posixpath.basename(head.path)
    likeness = {}
    for path in base.entries:
        same_name = posixpath.basename(path) == name
        if (same_name or path.endswith(".toml")) and path not in head.revision.entries:
            try:
                shared = sum(stage.name in head.stages for stage in Workspace(base, path).config.stages)
            except InputError:
                shared = 0
            if shared or same_name:
                likeness[path] = (shared, same_name)
    return max(likeness, key=likeness.__getitem__, default=None)


def _touched(before: Pipeline | None, head: Mapping[str, StageVersion], opened: Opened) -> dict[str, Touch]:
    base = before.stages if before else {}
    old_names = {new: old for old, new in before.renamed.items()} if before else {}
    touched = {}
    for name in dict.fromkeys([*head, *base]):
        if name in base and name in head:
            if found := _stage_changes(base[name], head[name], opened, old_names.get(name)):
                labels, edits, reasons = (_unique(column) for column in zip(*found, strict=True))
                touched[name] = Touch(name, "kept", labels, reasons, edits)
        else:
            status: Literal["added", "removed"] = "added" if name in head else "removed"
            label = (f"stages.{name}",)
            touched[name] = Touch(name, status, label, (f"the stage was {status}",), label)
    return touched


def _stage_changes(
    base: StageVersion, head: StageVersion, opened: Opened, old_name: str | None
) -> list[Difference]:
    found = differences(base.dependencies, head.dependencies)
    sides = ((base.code, old_name or base.name), (head.code, head.name))
    seen = {path for code, name in sides if code for path in opened.get(code.opener(name), ())}
    found += [
        Difference(path, path, f"{path} changed (the stage was seen to open it)")
        for path in sorted(seen - {difference.label for difference in found})
        if base.revision.files.get(path) != head.revision.files.get(path)
    ]
    if head.spec.always_run:
        label = f"stages.{head.name}.always_run"
        found.append(Difference(label, label, "always_run is set"))
    if old_name:
        label = f"stages.{head.name}.name"
        found.append(Difference(label, label, f"it was renamed from {old_name}"))
    return found


def _wiring_changes(base: Pipeline, head: Pipeline) -> tuple[str, ...]:
    return _unique(found.label for found in differences(_wiring(base, head), _wiring(head, base)))


def _wiring(pipeline: Pipeline, other: Pipeline) -> Iterator[Part]:
    yield setting("stages", [name for name in pipeline.stages if name in other.stages])
    yield setting("integration.python", pipeline.orchestrator and pipeline.orchestrator.target)
    if pipeline.orchestrator and other.orchestrator:
        yield from pipeline.orchestrator.dependencies


def _unique(labels: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(labels))
