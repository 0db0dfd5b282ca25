"""Stand-ins for the objects that exist while modules are imported."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from stageblame.changes.python.modules import Module, Statement
from stageblame.changes.python.syntax import Function


@dataclass(frozen=True)
class Library:
    """Something from outside the repository. Changing it can change any stage."""

    name: str


@dataclass(eq=False)
class Thing:
    """An object that can be changed, with everything that it may hold."""

    maker: Statement
    kind: Literal["container", "object", "class", "function"]
    holds: "Values" = ()
    classes: "Values" = ()
    """An instance's class, or a class's bases."""
    fields: dict[str, "Values"] = field(default_factory=dict)
    code: "tuple[Function, Frame] | None" = None


@dataclass(frozen=True)
class Method:
    function: Thing
    receiver: Thing


@dataclass(frozen=True)
class LibraryMethod:
    """Such as `RULES.append`, kept to be called later."""

    name: str
    receiver: Thing


Value = Library | Module | Thing | Method | LibraryMethod
Values = tuple[Value, ...]
"""All that an expression may be. Strings and numbers cannot be changed, so they are left out."""


@dataclass(eq=False)
class Frame:
    module: Module
    maker: Statement | None = None
    """The statement whose run opened this frame; None for a module's globals."""
    outer: "Frame | None" = None
    names: dict[str, Values] = field(default_factory=dict)
    globals: frozenset[str] = frozenset()
    nonlocals: frozenset[str] = frozenset()
    returns: Values = ()
    result_unused: bool = False

    def holder(self, name: str) -> "Frame | None":
        if name in self.names:
            return self
        return self.outer.holder(name) if self.outer else None


@dataclass(frozen=True)
class Arguments:
    positional: tuple[Values, ...] = ()
    named: tuple[tuple[str, Values], ...] = ()
    anywhere: Values = ()
    """Those that may land in any parameter."""

    @cached_property
    def all(self) -> Values:
        return union(*self.positional, *(values for _, values in self.named), self.anywhere)

    def after(self, first: Value) -> "Arguments":
        return Arguments(((first,), *self.positional), self.named, self.anywhere)


def union(*groups: Iterable[Value]) -> Values:
    return tuple(dict.fromkeys(value for group in groups for value in group))


def within(values: Values) -> Values:
    """These values, and all that they hold at any depth."""
    found = dict.fromkeys(values)
    queue = list(values)
    for value in queue:
        if isinstance(value, Thing) and value.kind != "function":
            held = union(value.holds, *value.fields.values()) if value.kind != "class" else value.holds
            fresh = [each for each in held if each not in found]
            found.update(dict.fromkeys(fresh))
            queue += fresh
    return tuple(found)


def lineage(thing: Thing) -> list[Thing]:
    """The thing, then its classes and their bases."""
    found = [thing]
    for each in found:
        found += [base for base in each.classes if isinstance(base, Thing) and base not in found]
    return found


def members(thing: Thing, name: str) -> Values:
    """Every definition of an attribute, overridden or not, since `super()` may reach any of them."""
    found: list[Value] = []
    for owner in lineage(thing):
        for value in owner.fields.get(name, ()):
            binds = owner.kind == "class" and isinstance(value, Thing) and value.kind == "function"
            found.append(Method(value, thing) if binds and isinstance(value, Thing) else value)
    return tuple(found)
