"""Small questions about a syntax tree: what it imports, spells and binds."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

Def = ast.FunctionDef | ast.AsyncFunctionDef
Function = Def | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Chain = tuple[str, ...]
"""`a.b.c` as `("a", "b", "c")`."""

_Literal = ast.List | ast.Tuple | ast.Dict
_OPAQUE = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.Name, ast.Constant)


@dataclass(frozen=True)
class Import:
    level: int
    module: Chain
    name: str | None
    """What `from` takes out of the module."""
    alias: str | None

    @property
    def binds(self) -> str:
        return self.alias or self.name or self.module[0]


def imports_of(node: ast.AST) -> list[Import]:
    match node:
        case ast.Import(names):
            return [Import(0, tuple(each.name.split(".")), None, each.asname) for each in names]
        case ast.ImportFrom(module, names, level):
            chain = tuple(module.split(".")) if module else ()
            return [Import(level, chain, each.name, each.asname) for each in names]
    return []


def chain_of(node: ast.AST) -> Chain:
    """The dotted name that an expression spells, or nothing."""
    match node:
        case ast.Name(name):
            return (name,)
        case ast.Attribute(value, name) | ast.Call(ast.Name("getattr"), [value, ast.Constant(str(name))]):
            start = chain_of(value)
            return (*start, name) if start else ()
    return ()


def last_name(node: ast.AST) -> str:
    """`c` for `a().b.c` or for `c`."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
    return ""


def parameters(function: Function) -> list[ast.arg]:
    spec = function.args
    return [*spec.posonlyargs, *spec.args, *spec.kwonlyargs, *filter(None, [spec.vararg, spec.kwarg])]


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """These nodes and those below them, short of the insides of functions and classes."""
    stack = list(nodes)[::-1]
    while stack:
        yield (node := stack.pop())
        if isinstance(node, ast.comprehension):
            stack += [*node.ifs, node.iter]
        elif not isinstance(node, _OPAQUE):
            stack += list(ast.iter_child_nodes(node))[::-1]


def parts_of(node: ast.expr) -> Iterator[ast.AST]:
    """Nested literals count as one object, so that a long table of examples is cheap."""
    for child in ast.iter_child_nodes(node):
        if isinstance(node, _Literal) and isinstance(child, _Literal):
            yield from parts_of(child)
        else:
            yield child


def names_bound(node: ast.AST) -> list[str]:
    """What this one node binds or deletes."""
    match node:
        case (
            ast.Name(name, ast.Store() | ast.Del())
            | ast.FunctionDef(name)
            | ast.AsyncFunctionDef(name)
            | ast.ClassDef(name)
            | ast.ExceptHandler(name=str(name))
            | ast.MatchAs(name=str(name))
            | ast.MatchStar(str(name))
            | ast.MatchMapping(rest=str(name))
        ):
            return [name]
    return [each.binds for each in imports_of(node)]


def declared(nodes: Iterable[ast.AST], kind: type[ast.Global | ast.Nonlocal]) -> list[str]:
    return [name for node in nodes if isinstance(node, kind) for name in node.names]


class Body:
    """What a function's own scope holds."""

    def __init__(self, function: Function) -> None:
        self.code: list[ast.AST] = (
            [function.body] if isinstance(function, ast.Lambda) else list(function.body)
        )
        self.nodes = list(in_scope(self.code))
        self.parameters = [each.arg for each in parameters(function)]
        self.names = {*self.parameters, *(name for node in self.nodes for name in names_bound(node))}
        self.globals = frozenset(declared(self.nodes, ast.Global))
        self.nonlocals = frozenset(declared(self.nodes, ast.Nonlocal))


body_of = lru_cache(maxsize=65_536)(Body)
