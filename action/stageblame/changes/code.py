"""The user's code in one revision, and all that it depends on."""

import sys
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

from stageblame.changes.commands import Command
from stageblame.changes.packaging import import_paths, library_parts
from stageblame.changes.parts import Part, digest_of
from stageblame.changes.paths import is_outside, relative
from stageblame.changes.python.reach import Dependency, Sources
from stageblame.changes.stage import Code
from stageblame.changes.workspace import Workspace
from stageblame.config.schema import Stage
from stageblame.values import digest


class Codebase:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._revision = workspace.revision
        self._sources: dict[tuple[str, ...], Sources] = {}

    def stage(self, stage: Stage, watched: list[Part], salt: str) -> tuple[Code, str | None]:
        """A Python or command stage's code, and its module or script."""
        if stage.python:
            path = self._locate(stage, stage.python)
            setup = self._setup(stage.python, stage.env)
            return self.function(stage.python, stage.env, watched, salt=salt, setup=setup), path
        command = Command(self._workspace, stage, self._paths_for(stage.env))
        return self._code(command.argv, stage.env, command.parts() + watched, salt), command.script

    def function(
        self,
        target: str,
        env: Mapping[str, str],
        watched: Iterable[Part] = (),
        *,
        stop_at: Collection[str] = (),
        salt: str = "",
        setup: str | None = None,
    ) -> Code:
        sources = self._sources_for(env)
        parts = [*map(self._part, sources.reach(target, stop_at, setup)), *watched]
        followed = sources.followed(target, stop_at, setup)
        return replace(self._code(target, env, parts, salt), setup=setup, followed=followed)

    def _setup(self, target: str, env: Mapping[str, str]) -> str | None:
        """The orchestrator's module, if importing it first can change what the target does."""
        integration = self._workspace.config.integration
        module = _module_of(integration.python) if integration and integration.python else None
        if module is None or module == _module_of(target):
            return None
        return module if self._sources_for(env).sets_up(module, target) else None

    def _part(self, found: Dependency) -> Part:
        inner = f":{found.symbol}" if found.symbol else ""
        role = f"python {relative(found.path, self._workspace.folder)}{inner}"
        return Part(role, self._revision.real(found.path), found.fingerprint, inner, found.why, editable=True)

    def _code(
        self, target: str | tuple[str, ...], env: Mapping[str, str], own: list[Part], salt: str
    ) -> Code:
        if self._uses_lfs:
            for path in {part.label for part in own if not part.why}:
                self._revision.read(path)  # fails on a bare pointer, which code would take for the file
        parts = (*own, *self._libraries)
        key = digest(target, sorted(env.items()), digest_of(parts), salt)
        return Code(target, self._revision, self._workspace.folder, self._paths_for(env), env, key, parts)

    def _locate(self, stage: Stage, target: str) -> str | None:
        path = self._sources_for(stage.env).locate(target)
        module = _module_of(target)
        if path is None and not stage.always_run and _top_level(target) not in sys.stdlib_module_names:
            raise self._workspace.error(
                self._workspace.location(stage, "python"),
                f"there is no module {module} in the repository",
                f"Create {self._workspace.resolve(module.replace('.', '/'))}.py, or add the module's folder "
                "to PYTHONPATH in the stage's `env`",
            )
        return path

    def _paths_for(self, env: Mapping[str, str]) -> tuple[str, ...]:
        added = [self._workspace.resolve(path) for path in env.get("PYTHONPATH", "").split(":") if path]
        first, *rest = self._import_paths
        return tuple(dict.fromkeys([first, *(path for path in added if not is_outside(path)), *rest]))

    def _sources_for(self, env: Mapping[str, str]) -> Sources:
        paths = self._paths_for(env)
        if paths not in self._sources:
            self._sources[paths] = Sources(
                self._revision.files, self._revision.read, paths, self._workspace.folder
            )
        return self._sources[paths]

    @cached_property
    def _import_paths(self) -> tuple[str, ...]:
        modules = {_top_level(stage.python) for stage in self._workspace.config.stages if stage.python}
        return import_paths(self._revision, self._workspace.folder, modules)

    @cached_property
    def _libraries(self) -> list[Part]:
        return list(library_parts(self._revision))

    @cached_property
    def _uses_lfs(self) -> bool:
        attributes = (path for path in self._revision.paths if path.endswith(".gitattributes"))
        return any(b"filter=lfs" in (self._revision.read(path) or b"") for path in attributes)


def _module_of(target: str) -> str:
    return target.partition(":")[0]


def _top_level(target: str) -> str:
    return _module_of(target).partition(".")[0]
