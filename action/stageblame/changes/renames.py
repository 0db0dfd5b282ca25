"""Follow a renamed stage, so that a new name sheds none of its fixtures and labels."""

from collections import Counter
from collections.abc import Hashable

from stageblame.changes.pipeline import Pipeline


def renamed_stages(base: Pipeline, head: Pipeline) -> dict[str, str]:
    """The new name by the old, where one stage that is gone resembles one that is new, and no other."""
    gone = {name: _traits(base, name) for name in base.stages if name not in head.stages}
    new = {name: _traits(head, name) for name in head.stages if name not in base.stages}
    alike = [(old, name) for old in gone for name in new if gone[old] & new[name]]
    matches = Counter(name for pair in alike for name in pair)
    return {old: name for old, name in alike if matches[old] == matches[name] == 1}


def _traits(pipeline: Pipeline, name: str) -> set[Hashable]:
    """What it runs and what it is tested on, each by name and by content."""
    stage = pipeline.stages[name]
    spec = stage.spec
    traits: set[Hashable] = {spec.prompt or spec.python or tuple(spec.command or ())}
    traits.update(part.fingerprint for part in stage.dependencies if part.role == "prompt")
    if spec.fixtures:
        path = pipeline.workspace.resolve(spec.fixtures)
        traits.update([path, pipeline.revision.files[path]])
    return traits
