"""A stage as it is in one revision, and the parts that it depends on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from stageblame.changes.parts import Part, digest_of
from stageblame.changes.prompts import Prompt
from stageblame.changes.repository import Revision
from stageblame.config.schema import Model, Stage
from stageblame.values import Json


@dataclass(frozen=True)
class Code:
    """Something that a worker runs."""

    target: str | tuple[str, ...]
    """`module:name`, or a command's arguments."""
    revision: Revision
    folder: str
    """The config's folder, where the worker starts."""
    import_paths: tuple[str, ...]
    env: Mapping[str, str] = field(hash=False)
    digest: str
    """Of all that it depends on: the key to its cached answers."""
    dependencies: tuple[Part, ...] = field(default=(), compare=False, repr=False)
    setup: str | None = None
    """The orchestrator's module, to be imported first, if that can change what the stage does."""
    followed: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """The modules that are covered symbol by symbol. Any other that it is seen to run counts whole."""

    def opener(self, stage: str) -> str:
        """Names the list of files that it opens. Pipelines that share a cache may share stage names."""
        return f"{stage} runs {self.target} in {self.folder or '.'}"


@dataclass(frozen=True, eq=False)
class StageVersion:
    name: str
    spec: Stage
    revision: Revision
    model: Model | None
    """Its own, or for a prompt the default."""
    rubric: Mapping[str, str]
    self_grade: bool
    """Whether the stage itself returns grades."""
    prompt: Prompt | None
    code: Code | None
    schema: Json | None
    contract_model: Code | None
    parser: Code | None
    grader: Code | None
    source: str | None
    """Its prompt file, module or script."""
    salt: str
    """Part of its cache key: new in each run for a stage that must always run, else empty."""
    dependencies: tuple[Part, ...] = field(repr=False)

    @cached_property
    def digest(self) -> str:
        """Of its dependencies. How it is measured, and who owns it, are not among them."""
        return digest_of(self.dependencies)
