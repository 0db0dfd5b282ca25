"""Where the code that a config names as `module:name` is written."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from stageblame.changes.python.finder import Finder
from stageblame.changes.python.modules import Module, Statement
from stageblame.changes.python.syntax import Chain, chain_of


@dataclass(frozen=True)
class Definition:
    module: Module
    chain: Chain
    """The name there, then the method if the target has one."""
    classes: tuple[Statement, ...]
    """The class of that method."""

    @property
    def methods(self) -> list[Statement]:
        return [method for owner in self.classes for method in owner.methods.get(self.chain[1], [])]

    @property
    def plain_class(self) -> Statement | None:
        """The class, unless a base could call its other methods unseen on the target's behalf."""
        match self.classes:
            case (Statement(node=ast.ClassDef(bases=[], keywords=[])) as only,):
                return only
            case (only,) if self.methods and all(isinstance(each.node, ast.Assign) for each in self.methods):
                return only
        return None


def split_target(target: str) -> tuple[Chain, Chain]:
    module, _, name = target.partition(":")
    return tuple(module.split(".")), tuple(name.split(".")) if name else ()


def definitions(finder: Finder, target: str) -> list[Definition]:
    name, chain = split_target(target)
    return [
        Definition(module, rest, tuple(_classes(finder, module, rest[0])) if len(rest) > 1 else ())
        for start in finder.steps(name)[-1]
        for module, rest in origins(finder, start, chain)
    ]


def origins(finder: Finder, module: Module, chain: Chain) -> Iterator[tuple[Module, Chain]]:
    """Follow a dotted name through imports and re-exports to the modules that define it."""
    queue = [(module, chain)]
    for module, chain in queue:
        if not chain:
            continue
        if chain[0] in module.defined:
            yield module, chain
        hops = [(child, chain[1:]) for child in finder.children([module], chain[0])]
        for wanted in [*module.imports.get(chain[0], []), *module.imports.get("*", [])]:
            name = chain[:1] if wanted.name == "*" else (wanted.name,) if wanted.name else ()
            hops += [(source, (*name, *chain[1:])) for source in finder.steps_of(wanted, module)[-1]]
        queue += [hop for hop in hops if hop not in queue]


def _classes(finder: Finder, module: Module, name: str) -> Iterator[Statement]:
    """The class that a global is, or is plainly an instance of."""
    for statement in module.binders[name]:
        match statement.node:
            case ast.ClassDef():
                yield statement
            case ast.Assign(value=ast.Call(callee)) | ast.AnnAssign(value=ast.Call(callee)):
                for owner, chain in origins(finder, module, chain_of(callee)):
                    yield from (each for each in owner.binders[chain[0]] if each.methods)
