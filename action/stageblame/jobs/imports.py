"""Catch an edit that stops a stage from importing, although the stage uses none of the edited code."""

from collections.abc import Hashable, Iterator

from stageblame.changes.change import Change
from stageblame.changes.python.reach import Sources
from stageblame.changes.stage import Code
from stageblame.errors import StageblameError
from stageblame.jobs.options import Options


def refuse_broken_imports(change: Change, options: Options) -> None:
    if doubtful := _doubtful(change):
        from stageblame.running.workers.loading import newly_unloadable

        for name, reason in newly_unloadable(doubtful, options.interpreter).items():
            raise StageblameError(
                f"{name} can no longer be imported: {reason.rstrip('.')}. "
                "Fix the code that runs when its module is imported."
            )


def _doubtful(change: Change) -> dict[str, tuple[Code, Code]]:
    """One untouched function for each edited module that the check would not import otherwise."""
    covered = {
        _module(stage.code)
        for name, stage in change.head.stages.items()
        if stage.code and stage.spec.fixtures and name in change.touched
    }
    found = {}
    for name, before, after in _untouched(change):
        if before and after and _module(after) not in covered:
            covered.add(_module(after))
            if _imported(before) != _imported(after):
                found[name] = before, after
    return found


def _untouched(change: Change) -> Iterator[tuple[str, Code | None, Code | None]]:
    if change.base is None:
        return
    for name, stage in change.head.stages.items():
        if stage.spec.python and name not in change.touched:
            yield f"The stage {name}", change.base.stages[name].code, stage.code
    if not change.touched and not change.wiring:
        yield "The orchestrator", change.base.orchestrator, change.head.orchestrator


def _module(code: Code) -> Hashable:
    return str(code.target).partition(":")[0], frozenset(code.env.items())


def _imported(code: Code) -> dict[str, str]:
    sources = Sources(code.revision.files, code.revision.read, code.import_paths, code.folder)
    return sources.imported(str(code.target))
