"""The names outside itself that a piece of Python uses."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from stageblame.changes.python.syntax import (
    Chain,
    Comprehension,
    Def,
    Function,
    Import,
    body_of,
    chain_of,
    imports_of,
    in_scope,
    last_name,
    names_bound,
)

_GENERICS = {"Optional", "Union", "List", "Dict", "Sequence", "Type", "list", "dict", "set", "tuple", "type"}

Purpose = Literal["read", "decorate", "store"]
Scope = dict[str, list[Import | None]]
"""A function's own names, each with the imports that bind it. None marks one declared global."""


@dataclass(frozen=True)
class Reference:
    chain: Chain
    imported: Import | None
    """The import inside a function that gave the first name; None for a global."""
    purpose: Purpose


class Uses(ast.NodeVisitor):
    """Everything that a statement refers to, now or when its functions are called."""

    def __init__(self, node: ast.AST) -> None:
        self.references: dict[Reference, None] = {}
        self.imports: list[Import] = []
        self.words: set[str] = set()
        """Names, attributes and one-word strings: any of them may name a method."""
        self.looks_up_names = False
        """Whether it reaches attributes that it does not spell, or hands `self` to other code."""
        self._scopes: list[Scope] = []
        self._purpose: Purpose = "read"
        self.visit(node)

    def visit_Name(self, node: ast.Name) -> None:
        self.looks_up_names |= node.id in {"self", "cls", "getattr", "attrgetter", "methodcaller", "dir"}
        if not isinstance(node.ctx, ast.Store):
            self._refer((node.id,))

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Name):
            self._refer((node.target.id,))
        self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> None:
        match node.targets:
            case [ast.Subscript(ast.Name(name), key)]:
                self._visit_store(name, key, node.value)
            case _:
                self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> None:
        match node.value:
            case ast.Call(ast.Attribute(ast.Name(name), "append"), [item]):
                self._visit_store(name, item)
            case _:
                self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        self.words.add(node.attr)
        self._visit_chain(node)

    def visit_Call(self, node: ast.Call) -> None:
        self._visit_chain(node)

    def visit_Constant(self, node: ast.Constant) -> None:
        if isinstance(node.value, str) and node.value.isidentifier():
            self.words.add(node.value)

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        if self._scopes:
            self.imports += imports_of(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        self.visit_Import(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self._visit_quoted_types(node.annotation)
        self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> None:
        self._visit_quoted_types(node.annotation)
        self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> None:
        if last_name(node.value) in _GENERICS:
            self._visit_quoted_types(node.slice)
        self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        # A class body falls back on the globals, so its own names hide nothing.
        self._visit_decorators(node)
        own: Scope = {}
        for child in [*node.bases, *node.keywords, *node.body, *getattr(node, "type_params", [])]:
            self._visit_in(own, [child])
        for each in (each for child in in_scope(node.body) for each in imports_of(child)):
            self.references[Reference((each.binds,), each, "read")] = None

    def visit_FunctionDef(self, node: Def) -> None:
        self._visit_decorators(node)
        self._visit_quoted_types(node.returns)
        for child in filter(None, [node.returns, *getattr(node, "type_params", [])]):
            self.visit(child)
        self.visit_Lambda(node)

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> None:
        self.visit_FunctionDef(node)

    def visit_Lambda(self, node: Function) -> None:
        self.visit(node.args)
        body = body_of(node)
        scope: Scope = {name: [] for name in body.names}
        for each in (each for child in body.nodes for each in imports_of(child)):
            scope[each.binds].append(each)
        for name in body.nonlocals:
            scope.pop(name, None)
        for name in sorted(body.globals):
            for origin in scope.get(name, []):
                self.references[Reference((name,), origin, "read")] = None
            scope[name] = [None]
        self._visit_in(scope, body.code)

    def generic_visit(self, node: ast.AST) -> None:
        if not isinstance(node, Comprehension):
            super().generic_visit(node)
            return
        self.visit(node.generators[0].iter)
        targets = in_scope(generator.target for generator in node.generators)
        scope: Scope = {name: [] for target in targets for name in names_bound(target)}
        self._visit_in(scope, ast.iter_child_nodes(node))

    def _visit_in(self, scope: Scope, nodes: Iterable[ast.AST]) -> None:
        self._scopes.append(scope)
        for node in nodes:
            self.visit(node)
        self._scopes.pop()

    def _visit_chain(self, node: ast.expr) -> None:
        if chain := chain_of(node):
            self._refer(chain)
        else:
            self.generic_visit(node)

    def _visit_store(self, container: str, *stored: ast.expr) -> None:
        self.words.add("append")
        self._purpose = "store"
        self._refer((container,))
        self._purpose = "read"
        for node in stored:
            self.visit(node)

    def _visit_decorators(self, node: Def | ast.ClassDef) -> None:
        for decorator in node.decorator_list:
            callee = decorator.func if isinstance(decorator, ast.Call) else decorator
            self._purpose = "decorate" if chain_of(callee) else "read"
            self.visit(callee)
            self._purpose = "read"
            if isinstance(decorator, ast.Call):
                for argument in [*decorator.args, *decorator.keywords]:
                    self.visit(argument)

    def _visit_quoted_types(self, node: ast.expr | None) -> None:
        match node:
            case ast.Constant(str(text)):
                try:
                    self.visit(ast.parse(text.strip(), mode="eval"))
                except (SyntaxError, ValueError):
                    return
            case ast.Subscript(generic, inner) if last_name(generic) != "Literal":
                self._visit_quoted_types(inner)
            case ast.Tuple() | ast.List() | ast.BinOp():
                for child in ast.iter_child_nodes(node):
                    if isinstance(child, ast.expr):
                        self._visit_quoted_types(child)

    def _refer(self, chain: Chain) -> None:
        self.words.update(chain)
        scope = next((scope for scope in reversed(self._scopes) if chain[0] in scope), None)
        for origin in [None] if scope is None else scope[chain[0]]:
            self.references[Reference(chain, origin, self._purpose)] = None
