"""What a command depends on. It may be in any language, so this errs on the side of too much."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from stageblame.changes.parts import Part
from stageblame.changes.paths import is_outside, join, lineage, relative
from stageblame.changes.workspace import Workspace
from stageblame.config.schema import Stage

SCRIPT_SUFFIXES = (
    *(".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"),
    *(".py", ".rb", ".sh", ".bash", ".pl", ".php", ".lua", ".R", ".jl", ".go", ".java", ".exs"),
)
IMPLIED_ENDINGS = ("", ".js", ".ts", ".mjs", ".cjs", ".tsx", ".json", ".rb", "/index.js", "/index.ts")
QUOTED = re.compile(r"""(?=["'`]([^"'`\n]{1,200})["'`])""")
PATH_LIKE = re.compile(r"(?<![\w.@/-])[\w@-]*[./][\w.@/-]+")
IMPORT = re.compile(r"^[ \t]*(?:from +(\.*)([\w.]*) +)?import +(\([^)]*|.*)", re.MULTILINE)
NOT_RUN = re.compile(r"(?:^|/)(?:\.github/|(?:README|CHANGELOG|CONTRIBUTING|LICENSE)[^/]*$|\.gitignore$)")


class Command:
    def __init__(self, workspace: Workspace, stage: Stage, import_paths: Sequence[str]) -> None:
        self._workspace = workspace
        self._import_paths = import_paths
        self._revision = workspace.revision
        self.argv = tuple(map(self._within_revision, stage.command or ()))
        self._refuse_missing_script(stage)
        words = [*self.argv, *(word for argument in self.argv for word in PATH_LIKE.findall(argument))]
        paths = [path for path in dict.fromkeys(map(workspace.resolve, words)) if not is_outside(path)]
        modules = [f"{module}.__main__" for flag, module in pairwise(self.argv) if flag == "-m"]
        paths += [path for module in modules for path in _module_files(module, import_paths)]
        self._files = [path for path in paths if path in self._revision.files]
        self._folders = [path for path in paths if path and self._revision.under(path)]
        self._scripts = [path for path in self._files if self._is_script(path)]
        self.script = next(iter(self._scripts), None)

    def parts(self) -> list[Part]:
        reasons = dict.fromkeys(self._nearby(), f"{self.script or 'the command'} may load it")
        reasons |= {path: f"{script} names it" for script, path in self._named()}
        return [
            self._workspace.file_part(path, reasons.get(path) if path not in self._files else None)
            for path in dict.fromkeys([*self._files, *reasons])
        ]

    def _within_revision(self, argument: str) -> str:
        """An absolute path into the checkout would run the same file on both sides."""
        path = argument.removeprefix(f"{self._revision.checkout}/")
        if path != argument and path in self._revision.entries:
            return f"./{relative(path, self._workspace.folder)}"
        return argument

    def _refuse_missing_script(self, stage: Stage) -> None:
        for word in self.argv[:2]:
            if word.endswith(SCRIPT_SUFFIXES) and PATH_LIKE.fullmatch(word) and word[0] not in "/-":
                self._workspace.require(word, *self._workspace.location(stage, "command"))

    def _is_script(self, path: str) -> bool:
        if path not in self._revision.paths:
            return False  # built from sources that may be anywhere
        return path.endswith(SCRIPT_SUFFIXES) or path == self._workspace.resolve(self.argv[0])

    def _nearby(self) -> Iterator[str]:
        """Everything beside the script, except what is known to serve another purpose."""
        beside = [posixpath.dirname(self._revision.real(script)) for script in self._scripts]
        others = self._workspace.yardstick_files | self._workspace.stage_files
        for folder in [*(beside or [self._workspace.folder]), *self._folders]:
            yield from (p for p in self._revision.under(folder) if p not in others and not NOT_RUN.search(p))

    def _named(self) -> Iterator[tuple[str, str]]:
        """The files whose paths are written in the script, and in the scripts that it names in turn."""
        scripts, seen = list(self._scripts), set(self._scripts)
        for script in scripts:
            for path in self._paths_in(script):
                if path not in seen and self._revision.real(path) in self._revision.entries:
                    seen.add(path)
                    yield script, path
                    if path.endswith(SCRIPT_SUFFIXES):
                        scripts.append(path)

    def _paths_in(self, script: str) -> Iterator[str]:
        text = (self._revision.read(script) or b"").decode(errors="replace")
        folders = {posixpath.dirname(self._revision.real(script)), self._workspace.folder}
        if script.endswith(".py"):
            yield from self._imported_by(script, text)
        for written in dict.fromkeys([*QUOTED.findall(text), *PATH_LIKE.findall(text)]):
            for path in sorted(join(folder, written.lstrip("/")) for folder in folders):
                yield from (path + ending for ending in IMPLIED_ENDINGS)
                if path.endswith(".js"):
                    yield f"{path.removesuffix('.js')}.ts"  # TypeScript imports a file by its compiled name
                if written.startswith("../") and written.strip("./"):
                    yield from self._revision.under(path)

    def _imported_by(self, script: str, text: str) -> Iterator[str]:
        folder = posixpath.dirname(script)
        for dots, package, names in IMPORT.findall(text):
            roots = [join(folder, "../" * (len(dots) - 1))] if dots else [folder, *self._import_paths]
            for name in re.findall(r"[\w.]+|\*", names):
                yield from _module_files(f"{package}.{name}".strip("."), roots)


def _module_files(module: str, roots: Sequence[str]) -> Iterator[str]:
    """Every file that importing a dotted name could run, its own first."""
    for root in roots:
        for path in lineage(module.replace(".", "/"))[:-1]:
            yield from (join(root, f"{path}.py"), join(root, f"{path}/__init__.py"))
