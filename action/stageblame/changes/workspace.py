"""A config in one revision, and the files that it names."""

import posixpath
import re
from collections.abc import Mapping
from functools import cached_property

from pathspec import GitIgnoreSpec

from stageblame.changes.messages import split_key
from stageblame.changes.parts import Part
from stageblame.changes.paths import join, relative
from stageblame.changes.repository import Revision
from stageblame.changes.store import EXECUTABLE
from stageblame.config.load import line_of, load_config
from stageblame.config.renaming import with_stages_renamed
from stageblame.config.schema import Stage
from stageblame.errors import InputError, StageblameError
from stageblame.values import digest

PYTHON_TARGET = re.compile(r"[\w.-]+:[\w.]+")
WILDCARD = re.compile(r"[*?\[]")


class Workspace:
    def __init__(self, revision: Revision, path: str, renamed: Mapping[str, str] | None = None) -> None:
        data = revision.read(path)
        if data is None:
            where = f"commit {revision.commit[:7]}" if revision.commit else "the working tree"
            fix = "Run `stageblame init` to write one, or give the config's path"
            raise StageblameError(f"There is no {path} in {where}. {fix}.")
        self.revision = revision
        self.path = path
        self.folder = posixpath.dirname(path)
        config = load_config(data, path)
        self.config = with_stages_renamed(config, renamed) if renamed else config
        self._data = data

    def resolve(self, written: str) -> str:
        """A path from the config, from the repository's root."""
        return join(self.folder, written).removeprefix(f"{self.revision.checkout}/")

    def require(self, written: str, *location: str | int) -> tuple[str, bytes]:
        path = self.resolve(written)
        data = self.revision.read(path)
        if data is None:
            fix = "Create it, or correct the path, which starts from the config's folder"
            raise self.error(location, f"there is no file {path}", fix)
        return path, data

    def location(self, stage: Stage, setting: str) -> tuple[str | int, ...]:
        return "stages", self.config.stages.index(stage), setting

    def error(self, location: tuple[str | int, ...], problem: str, fix: str) -> InputError:
        return InputError(self.path, line_of(self._data, *location), problem, fix)

    def file_part(self, path: str, why: str | None = None) -> Part:
        """A whole file that code depends on. It is the same part if it moves along with the config."""
        role = f"file {relative(path, self.folder)}"
        real = self.revision.real(path)
        executable = real in self.revision.entries and self.revision.entries[real].mode == EXECUTABLE
        return Part(role, real, digest(self.revision.files[path], executable), why=why, editable=True)

    def matching(self, pattern: str) -> list[str]:
        """The files that a `watch` entry names: one file, a folder or a glob."""
        path = self.resolve(pattern)
        if path in self.revision.files:
            return [path]
        if (inside := self._inside(path)) or not WILDCARD.search(path):
            return inside
        folder = posixpath.dirname(WILDCARD.split(path)[0])
        try:
            glob = GitIgnoreSpec.from_lines([f"/{path[len(folder) :].lstrip('/')}"])
        except (ValueError, re.error):
            return []
        return [file for file in self._inside(folder) if glob.match_file(file[len(folder) :].lstrip("/"))]

    @cached_property
    def fixtures(self) -> dict[str, tuple[str | int, ...]]:
        """Each fixtures path as written, and where in the config."""
        named = {s.fixtures: self.location(s, "fixtures") for s in self.config.stages if s.fixtures}
        if self.config.integration:
            named[self.config.integration.fixtures] = ("integration", "fixtures")
        return named

    @cached_property
    def grades(self) -> str | None:
        """The file that the judge is calibrated against, if there is one yet."""
        path = self.resolve(self.config.judge.grades) if self.config.judge else None
        return path if path and path in self.revision.files else None

    @cached_property
    def yardstick_files(self) -> frozenset[str]:
        return frozenset(filter(None, [self.path, *map(self.resolve, self.fixtures), self.grades]))

    @cached_property
    def stage_files(self) -> frozenset[str]:
        """The prompts and contracts."""
        named = (name for s in self.config.stages for name in (s.prompt, s.system, s.contract) if name)
        return frozenset(self.resolve(split_key(name)[0]) for name in named)

    def _inside(self, folder: str) -> list[str]:
        generated = self.revision.repository.ignored.under(self.revision.real(folder))
        return sorted({*self.revision.under(folder), *generated})
