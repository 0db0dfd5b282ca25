"""A module as a list of top-level statements, which are the unit of dependency."""

import ast
import copy
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from stageblame.changes.python.syntax import (
    Def,
    Import,
    body_of,
    chain_of,
    declared,
    imports_of,
    in_scope,
    names_bound,
)
from stageblame.changes.python.uses import Uses
from stageblame.values import digest

_IMPORT_LINE = re.compile(r"^[ \t]*(from [\w.]+ import (?:\([^)]*\)|.+)|import .+)", re.MULTILINE)
_QUOTED_PATH = re.compile(r"""["']([\w./-]+\.\w+)["']""")


@dataclass(eq=False)
class Module:
    path: str
    """Its file, or the folder of a namespace package."""
    folder: str | None
    """Where its submodules are, if it is a package."""
    parsed: bool = True
    statements: list["Statement"] = field(default_factory=list)

    @cached_property
    def binders(self) -> dict[str, list["Statement"]]:
        """The statements that give each global its value. Star imports are under `*`."""
        found = defaultdict(list)
        for statement in self.statements:
            for name in statement.binds:
                found[name].append(statement)
        return dict(found)

    @cached_property
    def defined(self) -> frozenset[str]:
        """The globals that something other than an import statement binds."""
        own = (each for each in self.statements if not isinstance(each.node, ast.Import | ast.ImportFrom))
        return frozenset(name for statement in own for name in statement.binds)

    @cached_property
    def imports(self) -> dict[str, list[Import]]:
        """What each imported global stands for. `import a.b` and `import a.c` both give just `a`."""
        found: dict[str, dict[Import, None]] = defaultdict(dict)
        for each in (each for statement in self.statements for each in statement.imports):
            plain = each.name is None and each.alias is None
            found[each.binds][Import(0, each.module[:1], None, None) if plain else each] = None
        return {name: list(group) for name, group in found.items()}

    @cached_property
    def global_writers(self) -> list[tuple[str, "Statement"]]:
        return [(name, each) for each in self.statements for name in each.writes_globals]


@dataclass(eq=False)
class Statement:
    module: Module
    node: ast.stmt
    inside: "Statement | None" = None
    """The class, if this is one of its methods."""
    writes_globals: tuple[str, ...] = ()

    @cached_property
    def binds(self) -> tuple[str, ...]:
        if self is self.module.statements[0] and _is_text(self.node):
            return ("__doc__",)
        return tuple(dict.fromkeys(name for node in in_scope([self.node]) for name in names_bound(node)))

    @cached_property
    def imports(self) -> list[Import]:
        return [each for node in in_scope([self.node]) for each in imports_of(node)]

    @property
    def is_container(self) -> bool:
        node = self.node
        return isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.List | ast.Dict)

    @cached_property
    def methods(self) -> dict[str, list["Statement"]]:
        found = defaultdict(list)
        for node in self.node.body if isinstance(self.node, ast.ClassDef) else []:
            if isinstance(node, Def):
                found[node.name].append(Statement(self.module, node, inside=self))
                for name, call in _predictors(node).values():
                    assignment = ast.Assign([ast.Name(name, ast.Store())], call)
                    found[name].append(Statement(self.module, assignment, inside=self))
        return dict(found)

    @cached_property
    def plain_calls(self) -> dict[ast.Call, "Statement"]:
        """Calls such as `client()` in `Agent(client(), PROMPT)`, whose effects owe nothing to the rest."""
        if not isinstance(self.node, ast.Assign | ast.AnnAssign) or not self.node.value:
            return {}
        return {call: Statement(self.module, ast.Expr(call)) for call in _plain_calls(self.node.value)}

    @cached_property
    def own_code(self) -> ast.stmt:
        """The statement, less the parts that count as statements of their own."""
        shell = copy.copy(self.node)
        if isinstance(shell, ast.ClassDef):
            shell.body = [part for node in shell.body for part in _run_by_class_body(node)]
        elif self.inside and isinstance(shell, Def) and (made := _predictors(self.node)):
            shell.body = [ast.Expr(ast.Constant(f".{made[n][0]}")) if n in made else n for n in shell.body]
        else:
            return self.node
        return shell

    @cached_property
    def uses(self) -> Uses:
        return Uses(self.own_code)

    @cached_property
    def fingerprint(self) -> str:
        return digest(ast.dump(self.own_code))

    @cached_property
    def label(self) -> str:
        """What a person would call it. Edits to its values leave this the same."""
        if self.inside:
            return f"{self.inside.label}.{self.binds[0]}"
        match self.node:
            case ast.Import() | ast.ImportFrom():
                return ast.unparse(self.node)
            case _ if self.binds:
                return ", ".join(self.binds)
            case ast.Expr(ast.Call(callee)) if chain_of(callee):
                return f"{'.'.join(chain_of(callee))}()"
            case ast.Assign([target, *_]) | ast.AugAssign(target):
                return ast.unparse(target)
        return "module-level code"


@lru_cache(maxsize=4096)  # base and head share most of their files
def parse_module(path: str, folder: str | None, source: bytes) -> Module:
    module = Module(path, folder)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
            compile(tree, path, "exec", dont_inherit=True)  # some syntax errors surface only here
        nodes = tree.body
    except (SyntaxError, ValueError, RecursionError):
        module.parsed = False
        nodes = list(_salvage(source.decode(errors="replace")))
    for node in (part for whole in nodes for part in _split(whole)):
        writes = declared(ast.walk(node), ast.Global) if b"global" in source else []
        module.statements.append(Statement(module, node, writes_globals=tuple(writes)))
    return module


def _split(node: ast.stmt) -> Iterator[ast.stmt]:
    """One statement for each imported name, and none for what only runs as a script."""
    match node:
        case ast.Import(names):
            yield from (ast.Import([name]) for name in names)
        case ast.ImportFrom(module, names, level):
            yield from (ast.ImportFrom(module, [name], level) for name in names)
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), _, otherwise):
            yield from otherwise
        case _:
            yield node


def _run_by_class_body(node: ast.stmt) -> list[ast.stmt]:
    if not isinstance(node, Def):
        return [node]
    defaults = filter(None, [*node.args.defaults, *node.args.kw_defaults])
    if not node.decorator_list and all(isinstance(default, ast.Constant) for default in defaults):
        return []
    heading = copy.copy(node)
    heading.body = []
    return [heading]


def _predictors(method: ast.stmt) -> dict[ast.stmt, tuple[str, ast.Call]]:
    """Lines such as `self.classify = dspy.Predict(Classify)`, each of which defines a method in effect."""
    found: dict[ast.stmt, tuple[str, ast.Call]] = {}
    if not isinstance(method, Def) or method.name != "__init__":
        return found
    for node in method.body:
        match node:
            case ast.Assign([ast.Attribute(ast.Name("self"), name)], ast.Call(callee) as call):
                names = {each.id for each in ast.walk(call) if isinstance(each, ast.Name)}
                if chain_of(callee)[:1] == ("dspy",) and not names & body_of(method).names:
                    found[node] = name, call
    return found


def _plain_calls(node: ast.AST) -> Iterator[ast.Call]:
    if not isinstance(node, ast.Call | ast.keyword | ast.BinOp | ast.Attribute | ast.List | ast.Dict):
        return
    for child in ast.iter_child_nodes(node):
        match child:
            case ast.Call(ast.Name(), [], named) if all(isinstance(k.value, ast.Constant) for k in named):
                yield child
            case _:
                yield from _plain_calls(child)


def _salvage(text: str) -> Iterator[ast.stmt]:
    """The imports and paths of a file that does not parse here, but may in a newer Python."""
    for line in _IMPORT_LINE.findall(text):
        with suppress(SyntaxError, ValueError):
            yield from ast.parse(line).body
    for path in _QUOTED_PATH.findall(text):
        yield ast.Expr(ast.Constant(path))


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
