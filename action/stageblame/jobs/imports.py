"""Catch an edit that stops a stage from importing, although the stage uses none of the edited code."""

from collections.abc import Hashable, Iterator

from stageblame.changes.change import Change
from stageblame.changes.pipeline import Pipeline
from stageblame.changes.python.reach import Sources
from stageblame.changes.stage import Code
from stageblame.errors import StageblameError
from stageblame.jobs.options import Options

Doubt = tuple[str, tuple[Code, Code]]
"""What to call it, and its code at base and head."""


def refuse_broken_imports(change: Change, options: Options) -> None:
    if (base := change.base) is None:
        return
    if doubtful := dict([*_doubtful_stages(change, base), *_doubtful_orchestrator(change, base)]):
        from stageblame.running.workers.loading import newly_unloadable

        for name, reason in newly_unloadable(doubtful, options.interpreter).items():
            raise StageblameError(
                f"{name} can no longer be imported: {reason.rstrip('.')}. "
                "Fix the code that runs when its module is imported."
            )


def _doubtful_stages(change: Change, base: Pipeline) -> Iterator[Doubt]:
    """One untouched stage for each edited module that the check would not import otherwise."""
    stages = {name: stage for name, stage in change.head.stages.items() if stage.spec.python}
    covered = {
        _module(stage.code)
        for name, stage in stages.items()
        if stage.code and stage.spec.fixtures and name in change.touched
    }
    for name, stage in stages.items():
        before, after = base.stages[name].code if name not in change.touched else None, stage.code
        if before and after and _module(after) not in covered:
            covered.add(_module(after))
            if _imported(before) != _imported(after):
                yield f"The stage {name}", (before, after)


def _doubtful_orchestrator(change: Change, base: Pipeline) -> Iterator[Doubt]:
    """Even when it has changed, if stages import it first: they would be blamed for its failure."""
    before, after = base.orchestrator, change.head.orchestrator
    stages = [stage.code for stage in change.head.stages.values() if stage.code and stage.spec.python]
    if before and after and (not change.wiring or any(code.setup for code in stages)):
        edited = {path for path, _ in _imported(before).items() ^ _imported(after).items()}
        if edited and edited.difference(*map(_imported, stages)):
            yield "The orchestrator", (before, after)


def _module(code: Code) -> Hashable:
    return str(code.target).partition(":")[0], frozenset(code.env.items())


def _imported(code: Code) -> dict[str, str]:
    sources = Sources(code.revision.files, code.revision.read, code.import_paths, code.folder)
    return sources.imported(str(code.target))
