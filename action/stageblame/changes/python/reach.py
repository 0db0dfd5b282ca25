"""The symbols and files that a Python target depends on, in one revision."""

import posixpath
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from stageblame.changes.python.effects import MAY_NOT_IMPORT
from stageblame.changes.python.finder import Finder, Tree
from stageblame.changes.python.lookups import Lookups, Named
from stageblame.changes.python.modules import Statement
from stageblame.changes.python.rehearsal import Rehearsal
from stageblame.changes.python.targets import definitions, split_target
from stageblame.changes.python.walk import Walk
from stageblame.values import digest


@dataclass(frozen=True)
class Dependency:
    path: str
    symbol: str | None
    """None for the whole file."""
    fingerprint: str
    why: str | None
    """The cause, when the target does not plainly refer to it."""


class Sources:
    """One revision's Python. A file is parsed only when a target's imports lead to it."""

    def __init__(
        self,
        files: Mapping[str, str],
        read: Callable[[str], bytes | None],
        import_paths: Sequence[str],
        cwd: str,
    ) -> None:
        self._tree = Tree(files, read)
        self._import_paths = tuple(import_paths)
        self._cwd = cwd
        self._explored = cache(self._explore)

    def locate(self, target: str) -> str | None:
        """The file of the module in `module:name`."""
        modules = Finder(self._tree, self._import_paths).steps(split_target(target)[0])[-1]
        return next((module.path for module in modules if module.path in self._tree.files), None)

    def imported(self, target: str) -> dict[str, str]:
        """The blob of each file that importing the target runs or may read, whether or not it uses them."""
        finder = Finder(self._tree, self._import_paths)
        rehearsal = Rehearsal(finder)
        try:
            rehearsal.load(module for step in finder.steps(split_target(target)[0]) for module in step)
            run = rehearsal.effects.order
            methods = [method for each in run for group in each.methods.values() for method in group]
            read = Lookups(finder, [*run, *methods], "", self._cwd, Named()).traced
        except RecursionError:
            return dict(self._tree.files)
        paths = [*(module.path for module in rehearsal.effects.loaded), *read]
        return {path: self._tree.files[path] for path in paths if path in self._tree.files}

    def sets_up(self, module: str, target: str) -> bool:
        """Whether importing the module can change what `target` does, as `load_dotenv()` there would."""
        alone = {(each.path, each.symbol) for each in self.reach(target)}
        return any(
            each.why != MAY_NOT_IMPORT and (each.path, each.symbol) not in alone
            for each in self.reach(target, after=module)
        )

    def followed(self, target: str, stop_at: Collection[str], after: str | None) -> frozenset[str]:
        """The modules of which `reach` knows what the target uses, be it nothing."""
        try:
            walk, _ = self._explored(target, tuple(stop_at), after)
        except RecursionError:
            return frozenset()
        return frozenset(module.path for module in walk.effects.loaded)

    def reach(
        self, target: str, stop_at: Collection[str] = (), after: str | None = None
    ) -> tuple[Dependency, ...]:
        """All that can change what `target` does, short of the targets in `stop_at`.

        `after` is a module that is imported first.
        """
        try:
            walk, lookups = self._explored(target, tuple(stop_at), after)
            found = [*_symbols(walk), *self._whole_files(self._files(walk, lookups))]
        except RecursionError:
            found = self._whole_files(
                dict.fromkeys(self._tree.files, "the code is nested too deeply to follow")
            )
        return tuple(sorted(found, key=lambda each: (each.path, each.symbol or "")))

    def _explore(self, target: str, stop_at: Collection[str], after: str | None) -> tuple[Walk, Lookups]:
        """Walk again for as long as the code reached names more modules, or more places to find them."""
        name, chain = split_target(target)
        named = Named()
        while True:
            finder = Finder(self._tree, self._import_paths, list(named.import_paths))
            stops = [each for stop in stop_at if stop != target for each in definitions(finder, stop)]
            walk = Walk(finder, definitions(finder, target), stops)
            if after:
                walk.load(finder.steps(split_target(after)[0]))
            walk.enter(finder.steps(name), chain)
            for package in named.packages:
                walk.enter(finder.steps(tuple(package.split("."))), ("__path__",))
            for path, why in named.modules.items():
                walk.enter(self._tree.steps_to(path), (), why)
            known = named.count()
            lookups = Lookups(finder, walk.reached, chain[-1] if chain else "", self._cwd, named)
            if named.count() == known:
                return walk, lookups

    def _files(self, walk: Walk, lookups: Lookups) -> dict[str, str | None]:
        found = dict(lookups.files)
        for folder in self._import_paths:
            for name in sys.stdlib_module_names:
                # Libraries import it too, whether or not the target does.
                if (path := posixpath.join(folder, f"{name}.py")) in self._tree.files:
                    found[path] = f"it hides the standard library's {name}"
        return found | {
            module.path: "it does not parse" for module in walk.effects.loaded if not module.parsed
        }

    def _whole_files(self, causes: Mapping[str, str | None]) -> list[Dependency]:
        return [Dependency(path, None, self._tree.files[path], why) for path, why in causes.items()]


def _symbols(walk: Walk) -> Iterator[Dependency]:
    turns, unresolved = _turns(walk), walk.effects.unresolved
    groups: dict[tuple[str, str], list[Statement]] = defaultdict(list)
    for statement in walk.reached:
        if statement.module.parsed:
            groups[statement.module.path, statement.label].append(statement)
    for (path, label), group in groups.items():
        prints = [(each.fingerprint, turns.get(each, 0), sorted(unresolved.get(each, ()))) for each in group]
        yield Dependency(path, label, digest(prints), walk.reached[group[0]])
    for module, name in walk.missing:
        if module.path in walk.finder.tree.files and module.parsed and (module.path, name) not in groups:
            yield Dependency(module.path, name, "undefined", None)


def _turns(walk: Walk) -> dict[Statement, int]:
    """For each statement whose place matters, how many changes of state come before it.

    Moving a function changes no count. Moving `TONE += "!"` past `PROMPT = TONE` does.
    """
    ordered = walk.effects.ordered()
    turns, turn = {}, 0
    for statement in walk.effects.order:
        if statement in walk.reached and (statement in ordered or statement in walk.effects.readers):
            turns[statement] = turn
            turn += statement in ordered
    return turns
