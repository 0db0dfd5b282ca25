"""From one function to every statement that it can reach."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable

from stageblame.changes.python.finder import Finder
from stageblame.changes.python.modules import Module, Statement
from stageblame.changes.python.rehearsal import Rehearsal
from stageblame.changes.python.syntax import Chain, Import
from stageblame.changes.python.targets import Definition
from stageblame.changes.python.uses import Purpose, Reference

_OWN_NAMESPACE = {"globals", "eval", "exec"}
_ANY_NAMESPACE = {"__subclasses__", "__globals__", "f_globals", "getmodule"}


class Walk:
    """Each thing reached keeps the first cause of widening on the way to it, or None if there was none."""

    def __init__(self, finder: Finder, start: Collection[Definition], stops: Collection[Definition]) -> None:
        self.finder = finder
        self.reached: dict[Statement, str | None] = {}
        self.missing: dict[tuple[Module, str], None] = {}
        """Names that code asks of a module which does not define them."""
        self._rehearsal = Rehearsal(finder)
        self.effects = self._rehearsal.effects
        self._stops = {(stop.module, stop.chain) for stop in stops}
        self._stopped_methods = {method for stop in stops for method in stop.methods}
        self._by_method = {each.plain_class for each in start}
        self._words = {word for each in start for word in each.chain}
        self._looks_up_names = False
        self._seen: set[tuple[Module, Chain, Purpose]] = set()
        self._purposes: dict[Statement, set[Purpose]] = defaultdict(set)
        self._whole: set[Module] = set()
        self._all_loaded: str | None = None
        self._queue: deque[Statement] = deque()

    def load(self, steps: list[list[Module]]) -> None:
        for modules in steps:
            self._rehearsal.load(modules)

    def enter(self, steps: list[list[Module]], chain: Chain, why: str | None = None) -> None:
        """Import a module and reach a name in it, or with no name the whole of it."""
        self.load(steps)
        self._attribute(steps[-1], chain, why, "read")
        while self._queue or self._add_indirect():
            self._expand(self._queue.popleft())

    def _include(self, statements: Iterable[Statement], why: str | None) -> None:
        for statement in statements:
            if statement not in self.reached and statement not in self._stopped_methods:
                self.reached[statement] = why
                self._queue.append(statement)

    def _add_indirect(self) -> bool:
        """Add what matters though nothing reached names it. True if there was any."""
        for statement, why in list(self.reached.items()):
            self._include(self._methods_in_use(statement), why)
        if self._queue:
            return True
        for statement in list(self.reached):
            self._add_changes_to(statement)
        for module, (name, *_), _ in sorted(self._seen, key=lambda seen: (seen[0].path, seen[1])):
            self._include(self.effects.rebinders.get((module, name), ()), f"it sets {name} at import")
        for statement, cause in self.effects.everywhere.items():
            self._include([statement], cause)
        for module in list(self.effects.loaded):
            if widened := self._all_loaded if module.parsed else f"{module.path} does not parse":
                self._include_whole(module, widened)
        return bool(self._queue)

    def _add_changes_to(self, statement: Statement) -> None:
        """Code that only adds to a registry does not depend on what else is in it."""
        purposes = self._purposes[statement]
        if purposes != {"store"} or not statement.is_container:
            self._include(self.effects.changers.get(statement, ()), f"it changes {statement.label} at import")
        if purposes != {"decorate"}:
            self._include(self.effects.registrations.get(statement, ()), f"it is added to {statement.label}")

    def _methods_in_use(self, statement: Statement) -> list[Statement]:
        """All of a class's methods, unless the walk began at one and can tell which others that calls."""
        every = statement not in self._by_method or self._looks_up_names
        names = (name for name in statement.methods if every or name in self._words or name.startswith("__"))
        return [method for name in names for method in statement.methods[name]]

    def _expand(self, statement: Statement) -> None:
        why, module, uses = self.reached[statement], statement.module, statement.uses
        self._words |= uses.words
        self._looks_up_names |= uses.looks_up_names and statement.inside in self._by_method
        self._looks_up_names |= "getattr" in uses.words
        self._include(statement.plain_calls.values(), why)
        for wanted in uses.imports:
            self._load(wanted, module)
        for reference in uses.references:
            self._widen_for(reference, statement)
            if reference.imported:
                self._through(reference.imported, module, reference.chain[1:], why, reference.purpose)
            else:
                self._global(module, reference.chain, why, reference.purpose)
        if found := sorted(uses.words & _ANY_NAMESPACE):
            self._all_loaded = f"{statement.label} uses {found[0]}"

    def _widen_for(self, reference: Reference, statement: Statement) -> None:
        name = reference.chain[0]
        at_top = name in {"vars", "locals"} and statement in self.effects.everywhere
        if name in _OWN_NAMESPACE or at_top:
            self._include_whole(statement.module, f"{statement.label} uses {name}()")
        elif reference.chain[:2] == ("sys", "modules"):
            self._all_loaded = f"{statement.label} uses sys.modules"

    def _load(self, wanted: Import, importer: Module) -> list[list[Module]]:
        steps = self.finder.steps_of(wanted, importer)
        self.load([*steps, self.finder.children(steps[-1], wanted.name) if wanted.name else []])
        return steps

    def _through(
        self, wanted: Import, importer: Module, rest: Chain, why: str | None, purpose: Purpose
    ) -> None:
        steps = self._load(wanted, importer)
        if wanted.name:
            self._attribute(steps[-1], (wanted.name, *rest), why, purpose)
        else:
            self._attribute(steps[-1] if wanted.alias else steps[0], rest, why, purpose)

    def _attribute(self, modules: list[Module], chain: Chain, why: str | None, purpose: Purpose) -> None:
        for module in modules:
            if not chain or chain[0] == "__dict__":
                self._include_whole(module, why or f"{module.path} is used as a whole, not by name")
                continue
            self._global(module, chain, why, purpose)
            if children := self.finder.children([module], chain[0]):
                self._rehearsal.load(children)
                self._attribute(children, chain[1:], why, purpose)
            elif not self._offers(module, chain[0], set()):
                self.missing[module, chain[0]] = None
                self._global(module, ("__getattr__",), why, purpose)

    def _global(self, module: Module, chain: Chain, why: str | None, purpose: Purpose) -> None:
        stopped = (module, chain[:1]) in self._stops or (module, chain[:2]) in self._stops
        if stopped or (module, chain, purpose) in self._seen:
            return
        self._seen.add((module, chain, purpose))
        name = chain[0]
        binders = module.binders.get(name, ())
        self._include(binders, why)
        for statement in binders:
            self._purposes[statement].add(purpose)
        for wanted in module.imports.get(name, ()):
            self._through(wanted, module, chain[1:], why, purpose)
        writers = (statement for written, statement in module.global_writers if written == name)
        self._include(writers, why or f"it sets {name} with global")
        for statement, source in self._starred(module):
            offered = self._offers(source, name, set()) or self._offers(source, "__getattr__", set())
            if offered or self.finder.children([source], name):
                cause = f"{module.path} imports * from {source.path}"
                self._include([statement], cause)
                self._include_whole(source, cause)

    def _starred(self, module: Module) -> list[tuple[Statement, Module]]:
        return [
            (statement, source)
            for statement in module.binders.get("*", ())
            for wanted in statement.imports
            if wanted.name == "*"
            for source in self._load(wanted, module)[-1]
        ]

    def _offers(self, module: Module, name: str, asked: set[Module]) -> bool:
        if name in module.binders or (module, name) in self.effects.rebinders:
            return True
        asked.add(module)
        return any(self._offers(each, name, asked) for _, each in self._starred(module) if each not in asked)

    def _include_whole(self, module: Module, why: str) -> None:
        if module in self._whole:
            return
        self._whole.add(module)
        assigned = [name for owner, name in self.effects.rebinders if owner is module]
        for name in [*module.binders, *assigned]:
            if name != "*":
                self._global(module, (name,), why, "read")
        stopped = {
            each for owner, chain in self._stops if owner is module for each in module.binders[chain[0]]
        }
        self._include((each for each in module.statements if each not in stopped), why)
        inner = [
            each
            for each in self.effects.loaded
            if module.folder and each.path.startswith(f"{module.folder}/")
        ]
        for each in [*inner, *(source for _, source in self._starred(module))]:
            self._include_whole(each, why)
