"""What an expression that builds a path or a module's name can come to, as far as its source says."""

import ast
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product

from stageblame.changes.python.finder import Finder
from stageblame.changes.python.modules import Module, Statement
from stageblame.changes.python.syntax import (
    Def,
    Function,
    body_of,
    chain_of,
    in_scope,
    last_name,
    names_bound,
)
from stageblame.changes.python.targets import origins

ANY = "\0"
"""In a pattern, any run of characters."""
ROOT = "/\1"
"""What a pattern starts with when it is anchored at the repository's root."""
Patterns = tuple[str, ...]

_Marker = ast.expr_context | ast.operator | ast.cmpop
_MOST = 64
_JOINS = {"Path", "PurePath", "PosixPath", "PurePosixPath", "join", "joinpath"}
_SAME_PATH = {"str", "fspath", "abspath", "realpath", "normpath", "expanduser", "as_file"}
_SAME_PATH_METHODS = {"resolve", "absolute", "as_posix", "expanduser"}
_OS_CONSTANTS = {"pardir": "..", "curdir": ".", "sep": "/"}
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%(\(\w+\))?[sdr]")
_WILDCARD = re.compile(r"\*\*/?|[*?]|\[[^]]*\]")


@dataclass(frozen=True)
class Place:
    """Where an expression is written."""

    module: Module
    functions: tuple[Function, ...] = ()


@lru_cache(maxsize=65_536)  # stages, and base and head, share most of their statements
def _placed(statement: Statement) -> list[tuple[Statement, ast.AST, Place]]:
    found = []
    stack: list[tuple[ast.AST, Place]] = [(statement.own_code, Place(statement.module))]
    while stack:
        node, place = stack.pop()
        found.append((statement, node, place))
        if isinstance(node, Function):
            place = Place(place.module, (*place.functions, node))
        stack += [(each, place) for each in ast.iter_child_nodes(node) if not isinstance(each, _Marker)]
    return found


def as_glob(pattern: str) -> str:
    return _WILDCARD.sub(ANY, pattern)


class Evaluator:
    """A parameter stands for the arguments that the given statements pass to it."""

    def __init__(self, finder: Finder, statements: Iterable[Statement], entry: str) -> None:
        self._finder = finder
        self.nodes = [each for statement in statements for each in _placed(statement)]
        self._calls: dict[str, list[tuple[ast.Call, Place]]] = defaultdict(list)
        self._mentions = Counter([entry])
        self._stored: set[str] = set()
        """Names that are set from afar, or that hide another in a comprehension."""
        for _, node, place in self.nodes:
            self._index(node, place)
        self._known: dict[ast.AST, Patterns] = {}

    def _index(self, node: ast.AST, place: Place) -> None:
        match node:
            case ast.Call(callee):
                self._calls[last_name(callee)].append((node, place))
            case ast.Attribute(_, name, ast.Store()):
                self._stored.add(name)
            case ast.Name(name) | ast.Attribute(_, name) | ast.alias(name, str()) | ast.Constant(str(name)):
                self._mentions[name] += 1
            case ast.Global(names) | ast.Nonlocal(names):
                self._stored.update(names)
            case ast.comprehension(target):
                self._stored.update(name for part in ast.walk(target) for name in names_bound(part))

    def patterns(self, node: ast.AST, place: Place) -> Patterns:
        if node not in self._known:
            self._known[node] = (ANY,)  # what a definition that goes round in a circle comes to
            found = tuple(dict.fromkeys(islice(self._evaluate(node, place), _MOST + 1)))
            self._known[node] = found if 0 < len(found) <= _MOST else (ANY,)
        return self._known[node]

    def _evaluate(self, node: ast.AST, place: Place) -> Iterable[str]:
        match node:
            case ast.Constant(str(text)):
                return [text] if len(text) < 256 and "\n" not in text else []
            case ast.Name(name):
                return self._name(name, place)
            case ast.JoinedStr(parts):
                return self._combine("".join, parts, place)
            case ast.FormattedValue(value, -1, None):
                return self.patterns(value, place)
            case ast.BinOp():
                return self._operation(node, place)
            case ast.IfExp(_, first, second):
                return self._either([first, second], place)
            case ast.BoolOp(_, options):
                return self._either(options, place)
            case ast.Call():
                return self._call(node, place)
        return self._part(node, place)

    def _part(self, node: ast.AST, place: Place) -> Iterable[str]:
        match node:
            case ast.Attribute(_, name) if name in _OS_CONSTANTS and chain_of(node)[:1] == ("os",):
                return [_OS_CONSTANTS[name]]
            case ast.Attribute(path, "parent"):
                return [_up(each, 1) for each in self.patterns(path, place)]
            case ast.Subscript(ast.Attribute(path, "parents"), ast.Constant(int(level))):
                return [_up(each, level + 1) for each in self.patterns(path, place)]
            case ast.Attribute() if chain_of(node) and not self._binder(chain_of(node)[0], place):
                return self._global(chain_of(node), place.module)
        return []

    def _operation(self, node: ast.BinOp, place: Place) -> Iterable[str]:
        match node.op:
            case ast.Div():
                return self._combine(_join, [node.left, node.right], place)
            case ast.Add():
                return self._combine("".join, [node.left, node.right], place)
            case ast.Mod():
                return [_PLACEHOLDER.sub(ANY, each) for each in self.patterns(node.left, place)]
        return []

    def _call(self, node: ast.Call, place: Place) -> Iterable[str]:
        name = last_name(node.func)
        if isinstance(node.func, ast.Attribute) and (found := self._method(node, node.func.value, place)):
            return found
        match name, node.args:
            case "cwd" | "getcwd" | "Path", []:
                return ["."]
            case "dirname", [path]:
                return [_up(each, 1) for each in self.patterns(path, place)]
            case "files", [package]:
                return self.package_folders(package, place)
            case _, [path] if name in _SAME_PATH:
                return self.patterns(path, place)
            case _ if name in _JOINS and (name != "join" or chain_of(node.func)[-2:-1] in {(), ("path",)}):
                return self._combine(_join, node.args, place) if chain_of(node.func) else []
        return []

    def _method(self, node: ast.Call, subject: ast.expr, place: Place) -> Iterable[str]:
        match last_name(node.func), node.args:
            case name, [] if name in _SAME_PATH_METHODS:
                return self.patterns(subject, place)
            case "format", _:
                return [_PLACEHOLDER.sub(ANY, each) for each in self.patterns(subject, place)]
            case "joinpath", parts:
                return self._combine(_join, [subject, *parts], place)
            case "with_name", [name]:
                return self._combine(lambda pair: _join([_up(pair[0], 1), pair[1]]), [subject, name], place)
            case "with_suffix", [suffix]:
                return self._combine(
                    lambda pair: posixpath.splitext(pair[0])[0] + pair[1], [subject, suffix], place
                )
            case "glob", [pattern] if last_name(subject) != "glob":
                return self._combine(
                    lambda pair: _join([pair[0], as_glob(pair[1])]), [subject, pattern], place
                )
            case "rglob", [pattern]:
                return self._combine(
                    lambda pair: _join([pair[0], ANY + as_glob(pair[1])]), [subject, pattern], place
                )
            case "iterdir", []:
                return [_join([each, ANY]) for each in self.patterns(subject, place)]
        return []

    def package_folders(self, package: ast.expr, place: Place) -> list[str]:
        """The folder of a package that is given by name, or as a module, to `importlib.resources`."""
        if last_name(package) in {"__name__", "__package__"}:
            return [_up(f"{ROOT}/{place.module.path}", 1)]
        steps = (self._finder.steps(tuple(name.split(".")))[-1] for name in self.patterns(package, place))
        folders = [
            posixpath.dirname(each.path) if each.folder is None else each.folder
            for step in steps
            for each in step
        ]
        return [f"{ROOT}/{folder}" for folder in folders] or [ANY]

    def _combine(
        self, join: Callable[[tuple[str, ...]], str], nodes: list[ast.expr], place: Place
    ) -> list[str]:
        return [
            join(parts) for parts in islice(product(*(self.patterns(n, place) for n in nodes)), _MOST + 1)
        ]

    def _either(self, nodes: Iterable[ast.AST], place: Place) -> list[str]:
        return [pattern for node in nodes for pattern in self.patterns(node, place)]

    def _name(self, name: str, place: Place) -> Iterable[str]:
        if name == "__file__":
            return [f"{ROOT}/{place.module.path}"]
        if name in self._stored:
            return []
        inner = self._binder(name, place)
        if not inner:
            return self._global((name,), place.module)
        function = inner.functions[-1]
        body = body_of(function)
        passed = self._passed(function, name, inner) if name in body.parameters else []
        return [*passed, *self._assigned(name, body.nodes, inner)]

    def _binder(self, name: str, place: Place) -> Place | None:
        """The inside of the function that has this name as a local."""
        for depth in range(len(place.functions), 0, -1):
            if name in body_of(place.functions[depth - 1]).names:
                return Place(place.module, place.functions[:depth])
        return None

    def _global(self, chain: tuple[str, ...], module: Module) -> list[str]:
        found: list[str] = []
        for owner, (name, *rest) in origins(self._finder, module, chain):
            nodes = in_scope(statement.node for statement in owner.binders[name])
            found += [ANY] if rest or name in self._stored else self._assigned(name, nodes, Place(owner))
        return found

    def _assigned(self, name: str, nodes: Iterable[ast.AST], place: Place) -> list[str]:
        found: list[str] = []
        unexplained = 0
        for node in nodes:
            if isinstance(node, ast.expr) and not isinstance(node, ast.Name):
                continue
            unexplained += name in names_bound(node)
            match node:
                case (
                    ast.Assign([ast.Name(target)], value)
                    | ast.AnnAssign(ast.Name(target), _, ast.expr() as value)
                    | ast.For(
                        ast.Name(target), ast.Call(ast.Attribute(_, "glob" | "rglob" | "iterdir")) as value
                    )
                ) if target == name:
                    found += self.patterns(value, place)
                    unexplained -= 1
        return [*found, ANY] if unexplained else found

    def _passed(self, function: Function, name: str, inside: Place) -> list[str]:
        """Known only for a plain function that is always called by its own name."""
        ordered = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
        if not isinstance(function, Def) or name not in ordered or not _is_plain(function, inside):
            return [ANY]
        calls = self._calls[function.name]
        if not calls or self._mentions[function.name] > len(calls):
            return [ANY]
        defaults = dict(zip(reversed(ordered), reversed(function.args.defaults), strict=False))
        found: list[str] = []
        for call, place in calls:
            named = {each.arg: each.value for each in call.keywords}
            if None in named or any(isinstance(each, ast.Starred) for each in call.args):
                return [ANY]
            given = dict(zip(ordered, call.args, strict=False)) | named
            if name in given:
                found += self.patterns(given[name], place)
            elif name in defaults:
                found += self.patterns(defaults[name], Place(inside.module))
        return found


def _is_plain(function: Def, inside: Place) -> bool:
    decorators = (each.func if isinstance(each, ast.Call) else each for each in function.decorator_list)
    at_top = any(each.node is function for each in inside.module.binders.get(function.name, []))
    return at_top and all(last_name(each) in {"cache", "lru_cache"} for each in decorators)


def _join(parts: Iterable[str]) -> str:
    return posixpath.join("", *parts)


def _up(path: str, levels: int) -> str:
    if ANY in path:
        return ANY
    return posixpath.normpath(_join([path, *[".."] * levels]))
