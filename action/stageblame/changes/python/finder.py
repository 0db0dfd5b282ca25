"""Which of a revision's files an import names."""

import posixpath
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property

from stageblame.changes.python.modules import Module, parse_module
from stageblame.changes.python.syntax import Chain, Import


class Tree:
    """A revision's files. Modules are parsed when first asked for."""

    def __init__(self, files: Mapping[str, str], read: Callable[[str], bytes | None]) -> None:
        self.files = files
        self.read = read
        self._modules: dict[str, Module] = {}
        self.find = cache(self._find)

    @cached_property
    def folders(self) -> frozenset[str]:
        found = {""}
        for path in self.files:
            while (path := path.rpartition("/")[0]) not in found:
                found.add(path)
        return frozenset(found)

    def under(self, folder: str) -> list[str]:
        prefix = posixpath.join(folder, "")
        return [path for path in self.files if path.startswith(prefix)]

    def module(self, path: str) -> Module:
        """The module in a file, or the namespace package that a folder is."""
        if path not in self._modules:
            folder, name = posixpath.split(path)
            self._modules[path] = (
                parse_module(path, folder if name == "__init__.py" else None, self.read(path) or b"")
                if path in self.files
                else Module(path, path)
            )
        return self._modules[path]

    def package(self, folder: str) -> Module:
        init = posixpath.join(folder, "__init__.py")
        return self.module(init if init in self.files else folder)

    def steps_to(self, path: str) -> list[list[Module]]:
        """The packages around a file, outermost first, and then its own module."""
        steps = [[self.module(path)]]
        while path := posixpath.dirname(path):
            steps.insert(0, [self.package(path)])
        return steps

    def _find(self, folders: tuple[str, ...], name: str) -> list[Module]:
        """As Python does: the first package or module, or else every part of a namespace package."""
        parts = []
        for stem in (posixpath.join(folder, name) for folder in folders):
            for path in (f"{stem}/__init__.py", f"{stem}.py"):
                if path in self.files:
                    return [self.module(path)]
            if stem in self.folders:
                parts.append(self.module(stem))
        return parts


class Finder:
    def __init__(self, tree: Tree, import_paths: Sequence[str], added_paths: Sequence[str] = ()) -> None:
        """`added_paths` are those that code may put on `sys.path`: in no known order, so each counts."""
        self.tree = tree
        self.roots = (*import_paths, *added_paths)
        self._searches = [tuple(import_paths), *((path,) for path in added_paths)]

    def steps(self, name: Chain, start: Sequence[Module] = ()) -> list[list[Module]]:
        """What importing `a.b.c` loads: the candidates for `a`, for `a.b`, then for `a.b.c`."""
        steps = [list(start)] if start else []
        for part in name:
            steps.append(self.children(steps[-1], part) if steps else self._top(part))
        return steps

    def steps_of(self, wanted: Import, importer: Module) -> list[list[Module]]:
        if not wanted.level:
            return self.steps(wanted.module)
        folder = importer.path
        for _ in range(wanted.level):
            folder = posixpath.dirname(folder)
        return self.steps(wanted.module, [self.tree.package(folder)])

    def children(self, packages: Iterable[Module], name: str) -> list[Module]:
        folders = [package.folder for package in packages if package.folder is not None]
        return [module for folder in folders for module in self.tree.find((folder,), name)]

    def _top(self, name: str) -> list[Module]:
        found = dict.fromkeys(
            module for folders in self._searches for module in self.tree.find(folders, name)
        )
        # A plain folder loses to the standard library; a module of ours hides it.
        return [each for each in found if each.path in self.tree.files or name not in sys.stdlib_module_names]
